#include "isa/nvidia/ptx/opcode.h"

#include "ir/insn.h"

#include <glib.h>
#include <string.h>

static const ptx_type types[] = {
    {"b32", PTX_BITS, 32},      {"u32", PTX_UNSIGNED, 32},   {"s32", PTX_SIGNED, 32},
    {"f32", PTX_FLOAT, 32},     {"b64", PTX_BITS, 64},       {"u64", PTX_UNSIGNED, 64},
    {"s64", PTX_SIGNED, 64},    {"f64", PTX_FLOAT, 64},      {"b16", PTX_BITS, 16},
    {"u16", PTX_UNSIGNED, 16},  {"s16", PTX_SIGNED, 16},     {"f16", PTX_FLOAT, 16},
    {"b8", PTX_BITS, 8},        {"u8", PTX_UNSIGNED, 8},     {"s8", PTX_SIGNED, 8},
    {"pred", PTX_PREDICATE, 1}, {"b128", PTX_BITS, 128},     {"bf16", PTX_FLOAT, 16},
    {"f16x2", PTX_FLOAT, 32},   {"bf16x2", PTX_FLOAT, 32},   {"tf32", PTX_FLOAT, 32},
    {"f32x2", PTX_FLOAT, 64},   {"u16x2", PTX_UNSIGNED, 32}, {"s16x2", PTX_SIGNED, 32},
    {"u8x4", PTX_UNSIGNED, 32}, {"s8x4", PTX_SIGNED, 32},    {"e4m3x2", PTX_FLOAT, 16},
    {"e5m2x2", PTX_FLOAT, 16},  {"e2m3x2", PTX_FLOAT, 16},   {"e3m2x2", PTX_FLOAT, 16},
    {"e2m1x2", PTX_FLOAT, 8},   {"ue8m0x2", PTX_FLOAT, 16},  {"e4m3x4", PTX_FLOAT, 32},
    {"e5m2x4", PTX_FLOAT, 32},  {"e2m3x4", PTX_FLOAT, 32},   {"e3m2x4", PTX_FLOAT, 32},
    {"e2m1x4", PTX_FLOAT, 16},  {"s2f6x2", PTX_FLOAT, 16},   {"e4m3", PTX_FLOAT, 0},
    {"e5m2", PTX_FLOAT, 0},     {"e2m3", PTX_FLOAT, 0},      {"e3m2", PTX_FLOAT, 0},
    {"e2m1", PTX_FLOAT, 0},     {"u4", PTX_UNSIGNED, 0},     {"s4", PTX_SIGNED, 0},
    {"u2", PTX_UNSIGNED, 0},    {"s2", PTX_SIGNED, 0},       {"b1", PTX_BITS, 0},
    {"texref", PTX_OPAQUE, 64}, {"surfref", PTX_OPAQUE, 64}, {"samplerref", PTX_OPAQUE, 64},
};

static bool same(const char *left, const char *right)
{
    return *left == *right && strcmp(left, right) == 0;
}

const ptx_type *ptx_type_named(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (same(types[i].name, word))
            return &types[i];
    return NULL;
}

ptx_space ptx_space_named(const char *word)
{
    static const char *const names[] = {
        [PTX_REG] = "reg",     [PTX_GLOBAL] = "global", [PTX_SHARED] = "shared",
        [PTX_LOCAL] = "local", [PTX_CONST] = "const",   [PTX_PARAM] = "param",
        [PTX_TEX] = "tex"};
    for (ptx_space space = PTX_REG; space <= PTX_TEX; space++) {
        const char *name = names[space];
        if (*word == *name && g_str_has_prefix(word, name) && strchr(":", word[strlen(name)]))
            return space;
    }
    return PTX_GENERIC;
}

bool ptx_has(const ptx_opcode *opcode, const char *choices)
{
    for (const char *choice = choices; *choice; choice = ptx_next_choice(choice))
        for (size_t i = 0; i < opcode->modifiers.count; i++)
            if (ptx_is_choice(opcode->modifiers.items[i], choice))
                return true;
    return false;
}

static const ptx_row *first_row(const char *base)
{
    size_t low = 0, high = ptx_row_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(ptx_rows[middle].base, base) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ptx_row_count && same(ptx_rows[low].base, base) ? &ptx_rows[low] : NULL;
}

bool ptx_base_is_known(const char *base)
{
    return first_row(base) != NULL;
}

static const ptx_row *find_row(const ptx_opcode *opcode, const char *base)
{
    for (const ptx_row *row = first_row(base);
         row && row < ptx_rows + ptx_row_count && same(row->base, base); row++) {
        bool matches = true;
        for (size_t i = 0; i < PTX_MAX_NEEDS && row->needs[i]; i++)
            matches = matches && ptx_has(opcode, row->needs[i]);
        if (matches)
            return row;
    }
    return NULL;
}

static void add_modifier(ptx_opcode *opcode, const char *word, arena *memory)
{
    /* ptxas takes these any number of times. */
    static const char *const flags[] = {"sat",  "satfinite", "cc",  "shiftamt", "relu", "approx",
                                        "full", "NaN",       "uni", "sync",     NULL};
    if (ptx_has(opcode, word) && g_strv_contains(flags, word))
        return;
    const ptx_type *type = ptx_type_named(word);
    ptx_space space = type ? PTX_GENERIC : ptx_space_named(word);
    *LIST_ADD(memory, opcode->modifiers) = word;
    if (type && opcode->type_count < PTX_MAX_TYPES)
        opcode->types[opcode->type_count++] = type;
    if (space && opcode->space_count < PTX_MAX_SPACES)
        opcode->spaces[opcode->space_count++] = space;
    for (size_t i = 0; i < ptx_modifier_count; i++)
        if (same(ptx_modifiers[i].name, word))
            opcode->effects |= ptx_modifiers[i].effects;
}

ptx_opcode ptx_opcode_read(const char *text, arena *memory)
{
    enum { USUAL_MODIFIERS = 16 };
    char *words = arena_slice(memory, text, strlen(text));
    const char *usual[USUAL_MODIFIERS];
    ptx_opcode opcode = {.text = text,
                         .base = words,
                         .modifiers = LIST_IN(usual),
                         .has_gaps = strchr(text, '%') != NULL};
    g_assert(words);
    for (char *word; (word = strsep(&words, "."));) {
        if (opcode.has_gaps)
            word[strcspn(word, "%")] = '\0';
        if (word != opcode.base)
            add_modifier(&opcode, word, memory);
    }
    LIST_KEEP(memory, opcode.modifiers, usual);

    opcode.row = find_row(&opcode, opcode.base);
    opcode.effects |= opcode.row ? opcode.row->effects : 0;
    return opcode;
}

ptx_role ptx_role_of(const ptx_opcode *opcode, size_t index)
{
    const ptx_row *row = opcode->row;
    ptx_role role = index < row->role_count ? row->roles[index] : (ptx_role){0};
    if (role.bits < PTX_AS_TYPE)
        return role;
    /* With more types than the row speaks of, as in add.f32.f16, the widths are mixed. */
    unsigned expected = 1;
    for (size_t i = 0; i < row->role_count; i++)
        expected = row->roles[i].bits == PTX_AS_SECOND_TYPE ? 2 : expected;
    if (opcode->type_count != expected || opcode->has_gaps)
        role.bits = 0;
    else if (role.bits == PTX_AS_DOUBLE_TYPE)
        role.bits = (uint8_t)(2 * opcode->types[0]->bits);
    else
        role.bits = opcode->types[role.bits - PTX_AS_TYPE]->bits;
    return role;
}

uint32_t ptx_special_effects(const char *name)
{
    for (size_t i = 0; *name == '%' && i < ptx_special_count; i++) {
        const char *special = ptx_specials[i].name;
        size_t length = strcspn(special, "*");
        if (strncmp(name + 1, special, length) == 0 && (special[length] || !name[1 + length]))
            return ptx_specials[i].effects;
    }
    return 0;
}

uint8_t ptx_outcomes_of(const ptx_opcode *self)
{
    static const struct {
        const char *modifiers;
        uint8_t outcomes;
    } comparisons[] = {{"eq|equ", IR_EQUAL},      {"ne|neu", IR_LESS | IR_GREATER},
                       {"lt|ltu|lo", IR_LESS},    {"le|leu|ls", IR_LESS | IR_EQUAL},
                       {"gt|gtu|hi", IR_GREATER}, {"ge|geu|hs", IR_GREATER | IR_EQUAL}};
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        if (ptx_has(self, comparisons[i].modifiers))
            return comparisons[i].outcomes;
    return 0;
}
