#include "elements.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* NumPy has no bfloat16, so its files hold the bits. */
static const element_type types[] = {
    {"i8", "i1", 'i', 1, IFL_TYPE_I8},       {"u8", "u1", 'u', 1, IFL_TYPE_U8},
    {"i16", "i2", 'i', 2, IFL_TYPE_I16},     {"u16", "u2", 'u', 2, IFL_TYPE_U16},
    {"i32", "i4", 'i', 4, IFL_TYPE_I32},     {"u32", "u4", 'u', 4, IFL_TYPE_U32},
    {"i64", "i8", 'i', 8, IFL_TYPE_I64},     {"u64", "u8", 'u', 8, IFL_TYPE_U64},
    {"f16", "f2", 'f', 2, IFL_TYPE_F16, 10}, {"bf16", "u2", 'f', 2, IFL_TYPE_BF16, 7},
    {"f32", "f4", 'f', 4, IFL_TYPE_F32, 23}, {"f64", "f8", 'f', 8, IFL_TYPE_F64, 52},
    {"bool", "b1", 'u', 1, IFL_TYPE_BOOL},   {"bf16", "V2", 'f', 2, IFL_TYPE_BF16, 7},
};

const element_type *element_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

const element_type *element_of_numpy(const char *dtype)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strcmp(types[i].numpy, dtype) == 0)
            return &types[i];
    return NULL;
}

const element_type *element_of_type(ifl_type number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].number == number)
            return &types[i];
    return NULL;
}

static uint64_t bits_in(const element_type *type, const void *from)
{
    uint64_t bits = 0;
    unsigned unused = 64 - 8U * type->size;
    memcpy(&bits, from, type->size);
    return type->kind == 'i' ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits;
}

static int bias_of(const element_type *type)
{
    return (1 << (14 - type->fraction_bits)) - 1;
}

static uint64_t narrow_bits(const element_type *type, double value)
{
    int bias = bias_of(type),
        exponent = value == 0 || !isfinite(value) ? 1 - bias : MAX(ilogb(value), 1 - bias);
    double one = 1 << type->fraction_bits, infinity = (2 * bias + 1) * one;
    double magnitude =
        (exponent + bias - 1) * one + nearbyint(ldexp(fabs(value), type->fraction_bits - exponent));
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    return sign | (uint64_t)(isnan(value) ? infinity + one / 2 : fmin(magnitude, infinity));
}

static double value_of_narrow(const element_type *type, uint64_t bits)
{
    int one = 1 << type->fraction_bits, exponent = (int)(bits & 0x7fff) / one,
        fraction = (int)bits % one;
    int significand = fraction + (exponent ? one : 0);
    double magnitude = ldexp(significand, MAX(exponent, 1) - bias_of(type) - type->fraction_bits);
    if (exponent == 2 * bias_of(type) + 1)
        magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

void element_set(const element_type *type, double value, void *to)
{
    float single = (float)value;
    if (type->kind == 'f' && type->size > 2) {
        memcpy(to, type->size == 4 ? (void *)&single : &value, type->size);
        return;
    }
    uint64_t bits = type->kind == 'f' ? narrow_bits(type, value) : (uint64_t)(int64_t)value;
    memcpy(to, &bits, type->size);
}

double element_get(const element_type *type, const void *from)
{
    uint64_t bits = bits_in(type, from);
    float single;
    double value;
    memcpy(&single, &bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    if (type->kind != 'f')
        return type->kind == 'i' ? (double)(int64_t)bits : (double)bits;
    if (type->size == 8)
        return value;
    return type->size == 4 ? single : value_of_narrow(type, bits);
}

uint64_t element_distance(const element_type *type, const void *one, const void *other)
{
    uint64_t a = bits_in(type, one), b = bits_in(type, other);
    bool is_less = type->kind == 'i' ? (int64_t)a < (int64_t)b : a < b;
    return is_less ? b - a : a - b;
}

static bool parse_float(const element_type *type, const char *text, void *to)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    element_set(type, value, to);
    /* Whoever writes 0x3f800000 means the bits, and strtod would give a billion. */
    bool is_bits = strpbrk(text, "xX") && !strpbrk(text, "pP");
    bool overflows = isinf(element_get(type, to)) && !strpbrk(text, "iI");
    return end != text && !*end && !is_bits && !overflows;
}

bool element_parse(const element_type *type, const char *text, void *to)
{
    if (type->kind == 'f')
        return parse_float(type, text, to);
    bool is_true = g_ascii_strcasecmp(text, "true") == 0;
    if (type->number == IFL_TYPE_BOOL && (is_true || g_ascii_strcasecmp(text, "false") == 0))
        text = is_true ? "1" : "0";

    char *end;
    errno = 0;
    bool is_hex = strpbrk(text, "xX"), is_negative = *text == '-';
    uint64_t magnitude = g_ascii_strtoull(text + is_negative, &end, is_hex ? 16 : 10);
    uint64_t most = type->number == IFL_TYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * type->size);
    uint64_t bits = is_negative ? -magnitude : magnitude;
    memcpy(to, &bits, type->size);

    /* Hex gives the bits, so it may have the sign bit set. */
    if (is_negative)
        most = type->kind == 'i' ? most / 2 + 1 : 0;
    else if (type->kind == 'i' && !is_hex)
        most /= 2;
    return g_ascii_isdigit(text[is_negative]) && !*end && !errno && magnitude <= most;
}

void element_print(GString *out, const element_type *type, const void *from)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], format[16];
    uint64_t bits = bits_in(type, from), again = ~bits;
    double value = element_get(type, from);
    if (type->kind != 'f') {
        g_string_append_printf(out, type->kind == 'i' ? "%" PRId64 : "%" PRIu64, bits);
        return;
    }
    int integer_digits = fabs(value) >= 1 && fabs(value) < 1e15 ? (int)log10(fabs(value)) + 1 : 1;
    for (int digits = integer_digits; digits <= 17 && again != bits; digits++) {
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        g_ascii_formatd(text, sizeof text, format, value);
        again = 0;
        element_parse(type, text, &again);
    }
    g_string_append(out, text);
}
