/*
 * An integer is .s64 or .u64, and becomes unsigned when it meets an unsigned one. Floats are worked
 * out as doubles, and never mix with integers. ptxas does not widen a 0f literal: in an expression,
 * which takes it only in parentheses, its 32 bits are the low half of a double.
 */
#include "isa/nvidia/ptx/constants.h"

#include "emu/lanes/numbers.h"

#include <glib.h>

#include <string.h>

static const char needs_integer[] = "this operator takes only integers";
static const char needs_parentheses[] = "a 0f literal cannot be part of an expression";

static bool is_bare_single(const ptx_operand *number)
{
    return number->kind == PTX_SINGLE && !number->is_in_parentheses;
}

const char *ptx_fold_prefix(ptx_operand *number, char sign)
{
    if (is_bare_single(number))
        return needs_parentheses;
    if (sign == '+')
        return NULL;
    if (number->kind != PTX_INTEGER) {
        number->kind = PTX_DECIMAL_FLOAT;
        number->value ^= UINT64_C(1) << 63;
        return sign == '-' ? NULL : needs_integer;
    }
    if (sign == '-') {
        number->value = -number->value;
    } else {
        number->value = sign == '~' ? ~number->value : !number->value;
        number->is_unsigned = sign == '~';
    }
    return NULL;
}

static bool is_comparison(const char *sign)
{
    return sign[1] == '=' || (!sign[1] && strchr("<>", *sign));
}

static ptx_operand compared(const char *sign, bool is_less, bool is_equal, bool is_greater)
{
    bool holds =
        (*sign == '<' && is_less) || (*sign == '>' && is_greater) || (sign[1] == '=' && is_equal);
    return (ptx_operand){.kind = PTX_INTEGER, .value = *sign == '!' ? !is_equal : holds};
}

static const char *fold_floats(ptx_operand *left, const char *sign, const ptx_operand *right)
{
    double a, b;
    memcpy(&a, &left->value, sizeof a);
    memcpy(&b, &right->value, sizeof b);
    if (is_comparison(sign)) {
        bool is_less = a < b;
        *left = compared(sign, is_less, a == b, a > b);
        return NULL;
    }

    switch (*sign) {
    case '+':
        a += b;
        break;
    case '-':
        a -= b;
        break;
    case '*':
        a *= b;
        break;
    case '/':
        if (b == 0)
            return "division by zero";
        a /= b;
        break;
    default:
        return needs_integer;
    }
    left->kind = PTX_DECIMAL_FLOAT;
    memcpy(&left->value, &a, sizeof a);
    return NULL;
}

static uint64_t fold_arithmetic(char sign, uint64_t a, uint64_t b, bool is_unsigned)
{
    switch (sign) {
    case '|':
        return a | b;
    case '&':
        return a & b;
    case '^':
        return a ^ b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '%':
        g_assert(b);
        return a % b;
    default:
        g_assert(b);
        if (is_unsigned)
            return a / b;
        return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    }
}

static const char *fold_integers(ptx_operand *left, const char *sign, const ptx_operand *right)
{
    uint64_t a = left->value, b = right->value;
    bool is_unsigned = left->is_unsigned || right->is_unsigned || *sign == '%';
    if (!b && strchr("/%", *sign))
        return "division by zero";
    if (is_comparison(sign)) {
        bool is_less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
        *left = compared(sign, is_less, a == b, !is_less && a != b);
    } else if (*sign == '<') {
        left->value = a << (b & 63);
    } else if (*sign == '>') {
        left->value = left->is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63));
    } else if (sign[1]) {
        *left = (ptx_operand){.kind = PTX_INTEGER, .value = *sign == '|' ? a || b : a && b};
    } else {
        left->value = fold_arithmetic(*sign, a, b, is_unsigned);
        left->is_unsigned = is_unsigned;
    }
    return NULL;
}

const char *ptx_fold_infix(ptx_operand *left, const char *sign, const ptx_operand *right)
{
    if (is_bare_single(left) || is_bare_single(right))
        return needs_parentheses;
    if ((left->kind == PTX_INTEGER) != (right->kind == PTX_INTEGER))
        return "an expression cannot mix integers and floats; write 2.0 for 2";
    return (left->kind == PTX_INTEGER ? fold_integers : fold_floats)(left, sign, right);
}

/* ptxas converts nothing but a double to 32 bits. Any other literal gives its bits. */
uint64_t ptx_number_as(const ptx_operand *number, const ptx_type *type)
{
    if (number->kind == PTX_DECIMAL_FLOAT && type->bits == 32)
        return bits_of_float((float)double_of(number->value));
    return type->class == PTX_PREDICATE ? number->value != 0 : number->value;
}
