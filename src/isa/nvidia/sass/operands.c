#include "isa/nvidia/sass/listing.h"

/* Returns what follows the register, or NULL. */
static const char *read_register(const char *text, uint16_t *reg, uint8_t *kind)
{
    static const struct {
        const char *prefix;
        char constant;
        uint16_t first, count;
        uint8_t kind;
    } files[] = {{"R", 'Z', SASS_R0, 255, SASS_IS_REGISTER},
                 {"P", 'T', SASS_P0, 7, SASS_IS_PREDICATE},
                 {"UR", 'Z', SASS_UR0, 255, SASS_IS_REGISTER},
                 {"UP", 'T', SASS_UP0, 7, SASS_IS_PREDICATE},
                 {"B", 'Z', SASS_B0, 16, SASS_IS_REGISTER}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        size_t length = strlen(files[i].prefix);
        if (strncmp(text, files[i].prefix, length) != 0)
            continue;
        char *end = (char *)text + length;
        unsigned long number = g_ascii_isdigit(*end) ? strtoul(end, &end, 10) : ULONG_MAX;
        if (number == ULONG_MAX ? *end++ != files[i].constant : number >= files[i].count)
            return NULL;
        *reg = number == ULONG_MAX ? SASS_NONE : (uint16_t)(files[i].first + number);
        *kind = files[i].kind;
        return end;
    }
    return NULL;
}

/* The terms between one pair of brackets. */
static void read_sum(sass_operand *operand, const char *text, const char *end)
{
    for (; text < end && *text != ']'; text += strcspn(text, "+]"), text += *text == '+') {
        uint16_t reg;
        uint8_t kind;
        const char *suffix = read_register(text, &reg, &kind);
        if (!suffix) {
            operand->value += (uint32_t)g_ascii_strtoll(text, NULL, 0);
        } else if (*text == 'U') {
            operand->uniform = reg;
        } else {
            operand->reg = reg;
            operand->is_wide = g_str_has_prefix(suffix, ".64");
            operand->is_narrow = g_str_has_prefix(suffix, ".U32");
            operand->scale =
                g_str_has_prefix(suffix, ".X") ? (uint8_t)strtoul(suffix + 2, NULL, 10) : 1;
        }
    }
}

static void read_brackets(sass_operand *operand, const char *text, const char *first,
                          const char *end)
{
    const char *second = memchr(first + 1, '[', (size_t)(end - first - 1));
    operand->kind = *text == 'c' ? SASS_IS_CONSTANT : SASS_IS_ADDRESS;
    if (second) {
        sass_operand selector = {0};
        read_sum(&selector, first + 1, second);
        operand->bank = (uint8_t)selector.value;
        operand->descriptor = selector.uniform;
    }
    read_sum(operand, (second ? second : first) + 1, end);
}

void sass_read_operand(sass_operand *operand, const char *text, size_t length)
{
    const char *end = text + length, *start = text + strspn(text, "-~!|"),
               *bracket = *text == '`' || *text == '(' ? NULL : memchr(text, '[', length);
    *operand = (sass_operand){text, .length = (uint16_t)length, .is_negated = *text == '-',
                              .is_inverted = *text == '~' || *text == '!',
                              .is_reused = g_strstr_len(text, (gssize)length, ".reuse") != NULL};
    if (bracket) {
        read_brackets(operand, start, bracket, end);
    } else if (g_ascii_isdigit(*start)) {
        operand->kind = SASS_IS_NUMBER;
        operand->value = (uint32_t)g_ascii_strtoull(start, NULL, 16);
    } else {
        read_register(start, &operand->reg, &operand->kind);
    }
}
