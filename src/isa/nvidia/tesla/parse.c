/* Reads an instruction that comes without its words. Lower case is decuda's, upper cuobjdump's. */
#include "isa/nvidia/tesla/text.h"

enum { MOST_OPERANDS = 4 };

typedef struct {
    tesla_insn *insn;
    arena *memory;
    bool is_cuobjdump;
    char *name;
    uint8_t types[MOST_OPERANDS];
    unsigned type_count, count;
    bool negates, takes_absolute, takes_byte;
    tesla_operand operands[MOST_OPERANDS];
    bool is_typed[MOST_OPERANDS]; /* by a suffix of its own */
    const char *label;
} parser;

static bool is_among(const char *word, const char *words)
{
    g_auto(GStrv) all = g_strsplit(words, " ", -1);
    return g_strv_contains((const char *const *)all, word);
}

/* Gives the groups of a pattern that has to match all of the text, with "" for those left out. */
static bool match(parser *self, const char *pattern, const char *text, const char *groups[4])
{
    g_autofree char *anchored = g_strdup_printf("^(?:%s)$", pattern);
    g_autoptr(GRegex) regex = g_regex_new(anchored, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(regex, text, 0, &found))
        return false;
    for (int i = 0; i < 4; i++) {
        g_autofree char *group = g_match_info_fetch(found, i + 1);
        groups[i] = arena_string(self->memory, group ? group : "");
    }
    return true;
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, strstr(text, "0x") ? 16 : 10);
}

static int type_named(const char *word)
{
    for (int type = 0; type < TESLA_TYPES; type++) {
        const char *name = tesla_types[type].name;
        if (g_str_equal(word, name) ||
            (*word == 'b' && *name == 'u' && g_str_equal(word + 1, name + 1)))
            return type;
    }
    return is_among(word, "u128 s128") ? TESLA_B128 : -1;
}

static int condition_named(const char *word)
{
    for (int i = 0; i < TESLA_CONDITIONS; i++)
        if (!g_strcmp0(word, tesla_conditions[i].name))
            return i;
    return -1;
}

static bool read_guard(parser *self, const char *reg, const char *condition)
{
    self->insn->guard = (uint8_t)number(reg);
    self->insn->condition = (uint8_t)condition_named(condition);
    return condition_named(condition) >= 0;
}

static bool read_rounding(tesla_insn *insn, const char *word)
{
    static const char *const names[] = {"rn rni", "rm rmi floor", "rp rpi ceil", "rz rzi trunc"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (is_among(word, names[i])) {
            insn->rounding = (uint8_t)i;
            insn->rounds_to_integer = word[2] == 'i' && *word == 'r';
            return true;
        }
    }
    return false;
}

static bool read_variant(parser *self, const char *word)
{
    tesla_insn *insn = self->insn;
    for (unsigned i = 0; insn->op == TESLA_ATOMIC && i < G_N_ELEMENTS(tesla_atomics); i++) {
        if (!g_strcmp0(word, tesla_atomics[i])) {
            insn->variant = (uint8_t)i;
            return !self->is_cuobjdump;
        }
    }
    for (unsigned op = TESLA_AND; g_str_equal(self->name, "lop") && op <= TESLA_PASS; op++) {
        if (g_str_equal(word, tesla_operations[op].name)) {
            insn->op = (uint8_t)op;
            return true;
        }
    }

    int variant = -1;
    if (insn->op == TESLA_SET)
        variant = condition_named(word);
    else if (insn->op == TESLA_RANGE_REDUCE && is_among(word, "sin ex2"))
        variant = g_str_equal(word, "ex2");
    else if (insn->op == TESLA_VOTE && is_among(word, "any all"))
        variant = g_str_equal(word, "all") ? TESLA_ALL : TESLA_ANY;
    if (variant < 0 || variant > TESLA_ALWAYS)
        return false;
    insn->variant = (uint8_t)variant;
    return true;
}

static bool read_suffix(parser *self, const char *word)
{
    tesla_insn *insn = self->insn;
    const struct {
        const char *words;
        bool *flag;
    } marks[] = {
        {"end", &insn->exits},       {"join s", &insn->joins}, {"sat", &insn->saturates},
        {"hi", &insn->is_high},      {"neg", &self->negates},  {"abs", &self->takes_absolute},
        {"bext", &self->takes_byte}, {"lock", &insn->locks},   {"unlock", &insn->unlocks}};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (is_among(word, marks[i].words))
            return *marks[i].flag = true;

    if (type_named(word) >= 0 && self->type_count < MOST_OPERANDS) {
        self->types[self->type_count++] = (uint8_t)type_named(word);
    } else if (is_among(word, "u24 s24") && self->type_count < MOST_OPERANDS) {
        self->types[self->type_count++] = *word == 'u' ? TESLA_U32 : TESLA_S32;
    } else if (is_among(word, "c0 c1 c2 c3")) {
        insn->sets_flags = true;
        insn->flags = (uint8_t)number(word + 1);
    } else if (is_among(word, "carry0 carry1 carry2 carry3")) {
        insn->carries = true;
        insn->guard = (uint8_t)number(word + strlen("carry"));
    } else if (g_str_equal(word, "half")) {
        insn->size = 4;
    } else {
        return is_among(word, "lo label sync arv wait noinc") || read_rounding(insn, word) ||
               read_variant(self, word);
    }
    return true;
}

static bool read_mnemonic(parser *self, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, ".", -1);
    char *name = self->name = arena_string(self->memory, *words);
    if (self->is_cuobjdump && (g_str_has_suffix(name, "32") || g_str_has_suffix(name, "32i"))) {
        self->insn->size = g_str_has_suffix(name, "32") ? 4 : 8;
        *strrchr(name, '3') = '\0';
    }
    for (unsigned op = 1; op < TESLA_OPS; op++)
        if (g_str_equal(name, tesla_operations[op].name) ||
            is_among(name, tesla_operations[op].aliases))
            self->insn->op = (uint8_t)op;
    bool is_well = self->insn->op && self->insn->op != TESLA_TEXTURE;
    for (char **word = words + 1; *word; word++)
        is_well &= read_suffix(self, *word);
    return is_well;
}

/* cuobjdump writes shared memory as g[], so any other letter stands for that. */
static tesla_kind space_named(char letter)
{
    if (letter == 'c')
        return TESLA_CONSTANT;
    return letter == 'l' ? TESLA_LOCAL : TESLA_SHARED;
}

static bool read_memory(parser *self, tesla_operand *operand, const char *space, const char *inside)
{
    const char *part[4];
    uint32_t bank = number(space + strcspn(space, "0123456789"));
    operand->bank = (uint8_t)bank;
    if (*space == 'g' && match(self, "\\$?r(\\d{1,3})", inside, part)) {
        operand->kind = TESLA_GLOBAL;
        operand->bank = space[1] ? operand->bank : TESLA_GLOBAL_SEGMENT;
        operand->value = number(part[0]);
        return bank < TESLA_BANKS && operand->value < TESLA_REGISTERS;
    }
    if (!match(self, "(?:(?:\\$ofs|a)([0-7])\\+(=|\\+\\+)?)?(-?0x[0-9a-f]{1,8})", inside, part))
        return false;
    operand->kind = space_named(*space);
    operand->index = (uint8_t)number(part[0]);
    operand->post_increments = *part[1] && operand->index;
    operand->value = number(part[2]);
    return bank < TESLA_BANKS;
}

static bool read_named(tesla_operand *operand, const char *text)
{
    for (uint32_t i = 0; i < G_N_ELEMENTS(tesla_header); i++) {
        bool is_field = !g_strcmp0(text, tesla_header[i].misnomer);
        if (is_field || !g_strcmp0(text, tesla_specials[i])) {
            operand->kind = is_field ? TESLA_SHARED : TESLA_SPECIAL;
            operand->value = is_field ? 2 * i : i;
            return true;
        }
    }
    return false;
}

static bool read_bare_operand(parser *self, tesla_operand *operand, const char *text)
{
    const char *part[4];
    if (match(self, "\\$?r(\\d{1,3})(?:\\.?([lh])[oi]?)?", text, part)) {
        operand->kind = *part[1] ? TESLA_HALF : TESLA_REGISTER;
        operand->value = *part[1] ? 2 * number(part[0]) + (*part[1] == 'h') : number(part[0]);
        /* decuda takes a modifier of the short form for a part of the register's number. */
        operand->value %= self->insn->size == 4 ? TESLA_REGISTERS / 2 : UINT32_MAX;
        return operand->value < TESLA_REGISTERS;
    }
    if (match(self, "(?:\\$ofs|a)([0-7])|(?:\\$p|c)([0-3])|b(\\d)|(0x[0-9a-f]{1,8}|\\d{1,9})", text,
              part)) {
        operand->kind = TESLA_IMMEDIATE;
        if (*part[0])
            operand->kind = TESLA_ADDRESS;
        else if (*part[1])
            operand->kind = TESLA_FLAGS;
        /* Only one of the groups has matched, and the others are empty. */
        operand->value = number(part[0]) + number(part[1]) + number(part[2]) + number(part[3]);
        return true;
    }
    if (is_among(text, "$o127 o[0x7f]")) {
        operand->kind = TESLA_DISCARD;
        return true;
    }

    if (match(self, "c\\[(0x[0-9a-f])\\]\\[(.*)\\]", text, part))
        return read_memory(self, operand, arena_printf(self->memory, "c%u", number(part[0])),
                           part[1]);
    if (match(self, "(s|l|local|(?:c|g|global)\\d{0,2})\\[(.*)\\]", text, part))
        return read_memory(self, operand, part[0], part[1]);
    return read_named(operand, text);
}

static bool read_operand(parser *self, const char *text, const char *as_written)
{
    tesla_insn *insn = self->insn;
    const char *part[4];
    if (match(self, "(.*)\\(c([0-3])\\.(\\w+)\\)", text, part) &&
        read_guard(self, part[1], part[2]))
        text = part[0];
    if (match(self, "c([0-3])\\.(\\w+)", text, part))
        return read_guard(self, part[0], part[1]);
    if (match(self, "\\$p([0-3])\\|(.*)", text, part)) {
        insn->sets_flags = true;
        insn->flags = (uint8_t)number(part[0]);
        text = part[1];
    }

    if (tesla_has_target(insn)) {
        self->label = arena_string(self->memory, as_written);
        return true;
    }
    if (self->is_cuobjdump &&
        (read_variant(self, text) || (insn->op == TESLA_BARRIER && g_str_equal(text, "0xfff"))))
        return true;

    if (self->count == MOST_OPERANDS ||
        !match(self, "([-~]?)(\\|?)(.+?)(?:\\.([us]\\d+))?\\2", text, part))
        return false;
    self->is_typed[self->count] = type_named(part[3]) >= 0;
    tesla_operand *operand = &self->operands[self->count++];
    *operand = (tesla_operand){.type = (uint8_t)MAX(type_named(part[3]), 0),
                               .negated = *part[0] == '-',
                               .inverted = *part[0] == '~',
                               .absolute = *part[1]};
    return read_bare_operand(self, operand, part[2]);
}

/* cuobjdump leaves most types to the mnemonic. */
static tesla_type type_in_cuobjdump(const parser *self, unsigned position)
{
    tesla_op op = self->insn->op;
    bool is_float = *self->name == 'f' || (op >= TESLA_RCP && op <= TESLA_RANGE_REDUCE);
    tesla_type usual = is_float ? TESLA_F32 : TESLA_U32;
    if (*self->name == 'd')
        usual = TESLA_F64;
    if (!self->type_count)
        return op == TESLA_SET && !position ? TESLA_U32 : usual;
    if (!tesla_multiplies(self->insn))
        return self->types[MIN(position, self->type_count - 1)];

    /* The suffixes of a multiply are for its factors. The result and the addend have 32 bits. */
    if (position == 1 || position == 2)
        return self->types[MIN(position, self->type_count) - 1];
    return TESLA_U32 + tesla_types[*self->types].is_signed;
}

/* The last of decuda's suffixes stands for all the operands that follow. */
static tesla_type type_in_decuda(const parser *self, unsigned position)
{
    return self->type_count ? self->types[MIN(position, self->type_count - 1)] : TESLA_U32;
}

static void give_types(parser *self)
{
    for (unsigned i = 0; i < self->count; i++) {
        tesla_operand *operand = &self->operands[i];
        if (!self->is_typed[i])
            operand->type =
                self->is_cuobjdump ? type_in_cuobjdump(self, i) : type_in_decuda(self, i);
        if (self->is_cuobjdump &&
            (operand->kind == TESLA_SHARED || operand->kind == TESLA_CONSTANT))
            operand->value *= tesla_types[operand->type].bytes;
        /* decuda prints halves where these take full registers. */
        if (self->insn->op == TESLA_SELECT || self->operands[1].kind == TESLA_FLAGS ||
            self->operands[0].kind == TESLA_FLAGS) {
            operand->kind = operand->kind == TESLA_HALF ? TESLA_REGISTER : operand->kind;
            operand->type = self->insn->op == TESLA_SELECT ? TESLA_F32 : TESLA_U32;
        }
    }
}

/* Some mnemonics imply an operand, or a modifier of one. */
static void complete_operands(parser *self)
{
    tesla_insn *insn = self->insn;
    tesla_operand *operands = self->operands;
    if (self->count == 3 && insn->op == TESLA_MULTIPLY_ADD) {
        operands[self->count++] = operands[0];
    } else if (self->count == 2 && g_str_equal(self->name, "not")) {
        operands[self->count] = operands[1];
        operands[self->count++].inverted = true;
    } else if (self->count == 2 && insn->op == TESLA_SHIFT_ADDRESS) {
        operands[self->count++] = tesla_word_operand(TESLA_IMMEDIATE, 0);
    }
    operands[1].negated |= self->negates || g_str_equal(self->name, "subr");
    operands[2].negated |= g_str_equal(self->name, "sub");
    operands[1].absolute |= self->takes_absolute;
    if (self->takes_byte)
        operands[1].type = TESLA_U8 + tesla_types[operands[1].type].is_signed;
    insn->carries |= is_among(self->name, "addc mad24c1");
    if (g_str_equal(self->name, "mad24c1"))
        operands[1].negated = operands[3].negated = false;
    insn->rounds_to_integer |= g_str_equal(self->name, "f2i");
}

static bool moves_shared_word(const parser *self, unsigned position)
{
    tesla_operand place = self->operands[position];
    return self->insn->op == TESLA_MOVE && place.kind == TESLA_SHARED && place.type == TESLA_U32;
}

/* Text can say what no encoding can, and the emulator relies on the sizes. */
static bool is_possible(const parser *self)
{
    const tesla_insn *insn = self->insn;
    unsigned sources = tesla_operations[insn->op].sources;
    bool has_result = insn->op < TESLA_NOP,
         is_short_atomic = insn->op == TESLA_ATOMIC && insn->variant != TESLA_ATOMIC_CAS;
    if (self->count != sources + has_result - is_short_atomic ||
        tesla_has_target(insn) != (self->label != NULL))
        return false;
    for (unsigned i = 0; i < self->count; i++) {
        tesla_operand operand = self->operands[i];
        bool is_plain = operand.kind == TESLA_REGISTER || operand.kind >= TESLA_SHARED;
        if ((tesla_words_in(operand) > 1 && !is_plain && operand.kind != TESLA_DISCARD) ||
            (i && operand.kind == TESLA_DISCARD))
            return false;
    }
    tesla_kind kind = self->operands->kind;
    if ((insn->op == TESLA_VOTE && kind != TESLA_FLAGS) ||
        (insn->op == TESLA_ATOMIC && (self->operands[1].kind != TESLA_GLOBAL ||
                                      !tesla_has_atomic(insn->variant, self->operands[1].type))) ||
        (insn->locks && !(insn->sets_flags && moves_shared_word(self, 1))) ||
        (insn->unlocks && !moves_shared_word(self, 0)))
        return false;
    return !has_result ||
           (kind != TESLA_IMMEDIATE && kind != TESLA_SPECIAL && kind != TESLA_CONSTANT);
}

const char *tesla_parse(tesla_insn *insn, const char *text, arena *memory)
{
    parser self = {.insn = insn, .memory = memory, .is_cuobjdump = g_ascii_isupper(*text)};
    const char *part[4];
    const tesla_insn unknown = {
        .address = insn->address, .line = insn->line, .size = 8, .condition = TESLA_ALWAYS};
    *insn = unknown;

    bool is_well =
        match(&self, "(?:@\\$p([0-3])\\.(\\w+) +)?([\\w.?]+)((?: [^;]*)?);?", text, part);
    g_autofree char *mnemonic = is_well ? g_ascii_strdown(part[2], -1) : NULL;
    is_well = is_well && read_mnemonic(&self, mnemonic) &&
              (!*part[0] || read_guard(&self, part[0], part[1]));

    g_auto(GStrv) operands = g_strsplit(is_well ? part[3] : "", ",", -1);
    for (char **next = operands; is_well && *next; next++) {
        g_auto(GStrv) pieces = g_strsplit(*next, " ", -1);
        g_autofree char *joined = g_strjoinv("", pieces), *lower = g_ascii_strdown(joined, -1);
        is_well = !*lower || read_operand(&self, lower, joined);
    }
    if (is_well) {
        give_types(&self);
        complete_operands(&self);
    }

    if (!is_well || !is_possible(&self)) {
        uint8_t size = insn->size;
        *insn = unknown;
        insn->size = size;
        insn->text = arena_string(memory, text);
        return NULL;
    }

    bool has_result = insn->op != TESLA_BARRIER;
    insn->result = has_result ? self.operands[0] : insn->result;
    memcpy(insn->sources, self.operands + has_result, sizeof insn->sources);
    if (insn->op >= TESLA_NOP && !tesla_is_guarded_jump(insn))
        insn->condition = TESLA_ALWAYS;
    return self.label;
}
