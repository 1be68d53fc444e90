/*
 * Fills in what the decoder would have given, so that amd_lower alone knows what instructions do.
 * Only the fields that bear on waits and hazards are set.
 */
#include "isa/amdgpu/text_lower.h"

#include "isa/amdgpu/operands.h"
#include "isa/amdgpu/waitcnt.h"

#include <string.h>

enum { FILE_SIZE = 256 };

static void set_field(amd_insn *insn, unsigned name, uint32_t value)
{
    amd_field field = insn->format->fields[name];
    if (!field.width)
        return;
    uint32_t mask = (uint32_t)(BIT(field.width) - 1) << field.low % 32;
    uint32_t *word = &insn->words[field.low / 32];
    *word = (*word & ~mask) | (value / field.scale << field.low % 32 & mask);
}

/*
 * Reads a number, or two with an operator between them, as in 1 << 27. Gives what follows, which is
 * the whole text if it starts with no number.
 */
static const char *read_number(const char *text, int64_t *value)
{
    char *end, *second_end;
    *value = g_ascii_strtoll(text, &end, 0);
    const char *mark = end + strspn(end, " ");
    size_t length = g_str_has_prefix(mark, "<<") ? 2 : *mark && strchr("+-*|", *mark);
    if (end == text || !length)
        return end;
    uint64_t left = (uint64_t)*value, right = g_ascii_strtoull(mark + length, &second_end, 0);
    if (second_end == mark + length)
        return end;

    if (*mark == '<')
        *value = (int64_t)(left << right % 64);
    else if (*mark == '*')
        *value = (int64_t)(left * right);
    else if (*mark == '|')
        *value = (int64_t)(left | right);
    else
        *value = (int64_t)(*mark == '+' ? left + right : left - right);
    return second_end;
}

static uint32_t number_at(const char *text)
{
    int64_t value;
    read_number(text, &value);
    return (uint32_t)value;
}

/* The value of "name:3" or "name(3)", of "name:[1,0,1]" as bits from the lowest, or 1 for "name".
 */
static uint32_t modifier_value(const amd_text_insn *text, const char *name, uint32_t otherwise)
{
    const char *at = amd_text_modifier(text, name);
    if (!at)
        return otherwise;
    at += strlen(name);
    if (!*at)
        return 1;
    at += strspn(at, ":( ");
    if (*at != '[')
        return number_at(at);
    uint32_t bits = 0;
    for (unsigned place = 0; *at && place < 4; at++)
        if (g_ascii_isdigit(*at))
            bits |= (uint32_t)(*at != '0') << place++;
    return bits;
}

bool amd_text_register(const char *text, uint32_t *first, unsigned *count)
{
    static const struct {
        const char *name;
        uint32_t first;
        unsigned count;
    } named[] = {{"vcc", AMD_VCC, 2},   {"vcc_lo", AMD_VCC, 1},   {"vcc_hi", AMD_VCC + 1, 1},
                 {"exec", AMD_EXEC, 2}, {"exec_lo", AMD_EXEC, 1}, {"exec_hi", AMD_EXEC + 1, 1},
                 {"m0", AMD_M0, 1}};
    static const struct {
        const char *prefix;
        uint32_t first, size;
    } files[] = {{"v", AMD_V0, FILE_SIZE},
                 {"a", AMD_A0, FILE_SIZE},
                 {"acc", AMD_A0, FILE_SIZE},
                 {"s", 0, AMD_VCC},
                 {"ttmp", AMD_TTMP0, AMD_M0 - AMD_TTMP0}};

    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz_0123456789");
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (*text == *named[i].name && strlen(named[i].name) == length &&
            g_str_has_prefix(text, named[i].name)) {
            *first = named[i].first;
            *count = named[i].count;
            return true;
        }
    }

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (*text != *files[i].prefix || !g_str_has_prefix(text, files[i].prefix))
            continue;
        const char *at = text + strlen(files[i].prefix);
        bool is_range = *at == '[';
        at += is_range ? strspn(at, "[ ") : 0;
        if (!g_ascii_isdigit(*at))
            continue;

        char *end;
        uint64_t low = g_ascii_strtoull(at, &end, 10), high = low;
        end += is_range ? strspn(end, " ") : 0;
        if (is_range && *end == ':')
            high = g_ascii_strtoull(end + 1, &end, 10);
        if (low > high || high >= files[i].size || (is_range && end[strspn(end, " ")] != ']'))
            return false;
        *first = files[i].first + (uint32_t)low;
        *count = is_range ? (unsigned)MIN(high - low + 1, UINT8_MAX) : 0;
        return true;
    }
    return false;
}

static bool has_scalar_base(const amd_text_insn *text)
{
    for (size_t i = 0; i < text->words.count; i++) {
        const amd_word *word = &text->words.items[i];
        if (word->spec && word->spec->type == AMD_FLAT_BASE)
            return !g_str_equal(word->text, "off") && !g_str_equal(word->text, "null");
    }
    return false;
}

unsigned amd_text_width(const amd_text_insn *text, const amd_word *word)
{
    enum { WIDEST_MATRIX = 8, MOST_TEXELS = 4 };
    bool is_scratch = g_str_has_prefix(text->mnemonic, "scratch_");
    switch (word->spec->type) {
    case AMD_MASK:
        return 2;
    case AMD_MATRIX:
        return WIDEST_MATRIX;
    case AMD_TEXELS:
        return MOST_TEXELS;
    case AMD_BUFFER_ADDRESS:
        return amd_text_modifier(text, "addr64") ||
                       (amd_text_modifier(text, "idxen") && amd_text_modifier(text, "offen"))
                   ? 2
                   : 1;
    case AMD_FLAT_ADDRESS:
        return is_scratch || has_scalar_base(text) ? 1 : 2;
    case AMD_FLAT_BASE:
        return is_scratch ? 1 : 2;
    default:
        return word->spec->type <= AMD_VGPR_OR_AGPR ? MAX(word->spec->count, 1) : 1;
    }
}

bool amd_text_is_dpp(const amd_text_insn *text)
{
    static const char *const controls[] = {"row_", "wave_", "quad_perm", "dpp8"};
    if (!(text->row->classes & C_VALU))
        return false;
    for (size_t i = 0; i < text->words.count; i++)
        for (size_t n = 0; n < G_N_ELEMENTS(controls); n++)
            if (g_str_has_prefix(text->words.items[i].text, controls[n]))
                return true;
    return g_str_has_suffix(text->mnemonic, "_dpp");
}

/* The place of a modifier's value among names, or the last place if it is left out. */
static uint32_t choice_of(const amd_text_insn *text, const char *modifier, const char *const *names,
                          uint32_t count)
{
    const char *given = amd_text_modifier(text, modifier);
    for (uint32_t i = 0; given && i < count; i++)
        if (g_str_has_suffix(given, names[i]))
            return i;
    return count - 1;
}

static void set_extension(amd_insn *insn, const amd_text_insn *text)
{
    static const char *const parts[] = {"byte_0", "byte_1", "byte_2", "byte_3",
                                        "word_0", "word_1", "dword"};
    static const char *const rests[] = {"pad", "sext", "preserve"};
    if (amd_text_is_dpp(text)) {
        insn->extension = amd_text_modifier(text, "dpp8") ? AMD_DPP8 : AMD_DPP;
    } else if (amd_text_modifier(text, "dst_sel") || amd_text_modifier(text, "src0_sel") ||
               amd_text_modifier(text, "src1_sel")) {
        insn->extension = AMD_SDWA;
        uint32_t first = choice_of(text, "src0_sel", parts, G_N_ELEMENTS(parts));
        uint32_t second = choice_of(text, "src1_sel", parts, G_N_ELEMENTS(parts));
        insn->extra[0] =
            amd_place(choice_of(text, "dst_sel", parts, G_N_ELEMENTS(parts)), SDWA_DST_SEL) |
            amd_place(choice_of(text, "dst_unused", rests, G_N_ELEMENTS(rests)), SDWA_DST_UNUSED) |
            amd_place(first, SDWA_SRC0_SEL) |
            amd_place(second, SDWA_SRC0_SEL) << SDWA_SOURCE_STRIDE;
    }
}

static void set_selects(amd_insn *insn, const amd_text_insn *text)
{
    enum { RESULT_BIT = 3, ALL_HIGH = 7 };
    if (insn->row->modifiers & BIT(F_OP_SEL_HI)) {
        uint32_t high =
            modifier_value(text, "op_sel_hi", insn->row->traits & T_MIXED_PRECISION ? 0 : ALL_HIGH);
        set_field(insn, F_OP_SEL_HI, high);
        set_field(insn, F_OP_SEL_HI2, high >> 2);
    }
    const char *list = amd_text_modifier(text, "op_sel");
    if (!list)
        return;
    uint32_t bits = modifier_value(text, "op_sel", 0);
    unsigned last = 0;
    for (; *list; list++)
        last += *list == ',';
    /* In VOP3 the last entry is for the result, however many sources there are. */
    if (insn->format->kind == AMD_VOP3 && last < RESULT_BIT && bits >> last & 1)
        bits ^= 1U << last | 1U << RESULT_BIT;
    set_field(insn, F_OP_SEL, bits);
}

static void set_modifiers(amd_insn *insn, const amd_text_insn *text)
{
    static const struct {
        const char *name;
        uint8_t field;
    } modifiers[] = {{"lds", F_LDS},
                     {"gds", F_GDS},
                     {"glc", F_GLC},
                     {"sc0", F_SC0},
                     {"sc1", F_SC1},
                     {"addr64", F_ADDR64},
                     {"offset0", F_OFFSET0},
                     {"offset1", F_OFFSET1},
                     {"offen", F_OFFEN},
                     {"idxen", F_IDXEN},
                     {"offset", F_OFFSET},
                     {"cbsz", F_CBSZ},
                     {"blgp", F_BLGP},
                     {"wait_exp", F_WAIT_EXP},
                     {"wait_vdst", F_WAIT_VDST},
                     {"wait_va_vdst", F_WAIT_VA_VDST},
                     {"wait_vm_vsrc", F_WAIT_VM_VSRC}};

    /* Fields of one format may share bits, so those that the text leaves out are not written. */
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++)
        if (insn->format->fields[modifiers[i].field].width &&
            amd_text_modifier(text, modifiers[i].name))
            set_field(insn, modifiers[i].field, modifier_value(text, modifiers[i].name, 0));
    if (amd_text_modifier(text, "scope")) {
        static const char *const scopes[] = {"scope_cu", "scope_se", "scope_dev", "scope_sys"};
        set_field(insn, F_SCOPE, choice_of(text, "scope", scopes, G_N_ELEMENTS(scopes)));
    }

    if (text->returns)
        set_field(insn, F_RETURNS, 1);
    if (insn->row->traits & T_THROUGH_LDS && insn->format->kind == AMD_BUFFER)
        set_field(insn, F_LDS, 1);
    if (insn->format->kind == AMD_FLAT && insn->row->classes & C_SEGMENT_VMEM)
        set_field(insn, F_OPCODE_HIGH,
                  g_str_has_prefix(text->mnemonic, "scratch_") ? AMD_SCRATCH : AMD_GLOBAL);
    if (insn->row->classes & C_VALU) {
        set_extension(insn, text);
        set_selects(insn, text);
    }
}

/* Tries each bit of the word, so that the layout of the counters stays in waitcnt.c. */
static uint32_t waitcnt_immediate(const amd_text_insn *text, unsigned isa)
{
    static const unsigned counters[] = {AMD_LOAD_COUNTER, AMD_DS_COUNTER, AMD_EXPORT_COUNTER};
    int counts[AMD_COUNTER_COUNT];
    amd_text_waits(text, isa, counts);
    uint32_t immediate = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
        for (uint32_t bit = 1; bit <= UINT16_MAX; bit <<= 1)
            if (amd_waitcnt_field(isa, bit, counters[i]) & (unsigned)counts[counters[i]])
                immediate |= bit;
    return immediate;
}

static uint32_t depctr_immediate(const amd_text_insn *text)
{
    uint32_t immediate = UINT16_MAX;
    for (size_t i = 0; i < AMD_DEPCTR_FIELDS; i++) {
        const amd_depctr_field *field = &amd_depctr_fields[i];
        uint32_t most = (1U << field->width) - 1;
        immediate ^= (~modifier_value(text, field->name, most) & most) << field->low;
    }
    return immediate;
}

/* As in hwreg(HW_REG_MODE, 0, 4) or sendmsg(MSG_INTERRUPT). */
static uint32_t named_immediate(const char *word, unsigned kind, unsigned isa)
{
    enum { WHOLE_REGISTER = 32 };
    const char *open = strchr(word, '(');
    g_auto(GStrv) parts = g_strsplit_set(open ? open + 1 : word, ",)", -1);
    if (!parts[0])
        return 0;
    uint32_t id = (uint32_t)g_ascii_strtoull(g_strstrip(parts[0]), NULL, 0);
    for (size_t i = 0; i < amd_name_count; i++)
        if (amd_names[i].kind == kind && amd_isa_in(isa, amd_names[i].isas) &&
            g_ascii_strcasecmp(amd_names[i].name, parts[0]) == 0)
            id = amd_names[i].number;
    if (kind != AMD_HWREG_NAME)
        return id;
    bool has_field = g_strv_length(parts) > 3;
    uint32_t start = has_field ? (uint32_t)g_ascii_strtoull(parts[1], NULL, 0) : 0;
    uint32_t width = has_field ? (uint32_t)g_ascii_strtoull(parts[2], NULL, 0) : WHOLE_REGISTER;
    return id | amd_place(start, HWREG_OFFSET) | amd_place(width - 1, HWREG_SIZE);
}

/* As in gpr_idx(SRC0,DST). */
static uint32_t index_mode_immediate(const char *word)
{
    static const char *const names[] = {"src0", "src1", "src2", "dst"};
    uint32_t mode = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        mode |= strstr(word, names[i]) ? 1U << i : 0;
    return mode;
}

static uint32_t immediate_of(const amd_text_insn *text, const amd_word *word, unsigned isa)
{
    if (g_ascii_isdigit(*word->text) || *word->text == '-')
        return number_at(word->text);
    switch (word->spec->type) {
    case AMD_WAITCNT:
        return waitcnt_immediate(text, isa);
    case AMD_DEPCTR:
        return depctr_immediate(text);
    case AMD_HWREG:
        return named_immediate(word->text, AMD_HWREG_NAME, isa);
    case AMD_INDEX_MODE:
        return index_mode_immediate(word->text);
    case AMD_MESSAGE:
        return named_immediate(word->text, AMD_MESSAGE_NAME, isa);
    default:
        return 0;
    }
}

/* A source that is no register. One that is not a plain integer counts as a literal of no value. */
static void read_constant(const char *text, amd_operand *operand)
{
    enum { LEAST_INLINE = -16, MOST_INLINE = 64 };
    static const struct {
        const char *name;
        amd_operand_kind kind;
        uint32_t code;
    } named[] = {{"off", AMD_IS_OFF},
                 {"null", AMD_IS_NULL},
                 {"vccz", AMD_IS_CODE, AMD_CODE_VCCZ},
                 {"execz", AMD_IS_CODE, AMD_CODE_EXECZ},
                 {"scc", AMD_IS_CODE, AMD_CODE_SCC},
                 {"lds_direct", AMD_IS_CODE, AMD_CODE_LDS_DIRECT}};
    text += g_str_has_prefix(text, "src_") ? strlen("src_") : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (g_str_equal(text, named[i].name)) {
            operand->kind = named[i].kind;
            operand->value = named[i].code;
            return;
        }
    }

    int64_t number;
    const char *end = read_number(text, &number);
    operand->kind = AMD_IS_CODE;
    if (*end) {
        operand->value = AMD_CODE_FIRST_FLOAT;
    } else if (number >= LEAST_INLINE && number <= MOST_INLINE) {
        operand->value =
            (uint32_t)(number < 0 ? AMD_CODE_LAST_POSITIVE - number : AMD_CODE_ZERO + number);
    } else {
        operand->kind = AMD_IS_LITERAL;
        operand->value = (uint32_t)number;
    }
}

static const char *without_marks(const char *text)
{
    static const char *const wrappers[] = {"neg(", "abs(", "sext("};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        text += strspn(text, "-| ");
        text += g_str_has_prefix(text, wrappers[i]) ? strlen(wrappers[i]) : 0;
    }
    return text + strspn(text, "[");
}

static void add_word(amd_insn *insn, const amd_text_insn *text, const amd_word *word)
{
    const amd_operand_spec *spec = word->spec;
    amd_operand operand = {.spec = spec, .kind = AMD_IS_REGISTER, .access = spec->access};
    if (spec->access & AMD_WRITE_IF_RETURNS)
        operand.access = (spec->access & AMD_READ) | (text->returns ? AMD_WRITE : 0);

    unsigned count;
    if (spec->type > AMD_EXPORT_SOURCE) {
        operand.kind = AMD_IS_NUMBER;
        operand.value = immediate_of(text, word, insn->isa);
        set_field(insn, spec->field, operand.value);
    } else if (amd_text_register(without_marks(word->text), &operand.value, &count)) {
        unsigned width =
            spec->type == AMD_MASK ? insn->wave_size / 32U : amd_text_width(text, word);
        operand.count = (uint8_t)(count && spec->type != AMD_MASK ? count : width);
        /* With no dimension to go by, the assembler takes more registers than may be read. */
        if (spec->type == AMD_IMAGE_ADDRESS && !amd_isa_has(insn->isa, FEATURE_IMAGE_DIMENSION))
            operand.count = (uint8_t)amd_image_address_size(insn);
        operand.marks = g_str_has_suffix(word->text, ".h") ? AMD_HIGH : 0;
    } else {
        read_constant(word->text, &operand);
        if (spec->type == AMD_SCALAR_OFFSET)
            set_field(insn, F_OFFSET, number_at(word->text));
    }

    if (spec->field == F_SOFFSET && operand.kind != AMD_IS_REGISTER)
        set_field(insn, F_SOFFSET, AMD_CODE_ZERO);
    insn->operands[insn->operand_count++] = operand;
}

/* From gfx10 on, an image's address may be a list of registers, as in [v4, v9, v2]. */
static void add_list(amd_insn *insn, const amd_text_insn *text, const amd_word *word)
{
    enum { OPERANDS_AFTER = 2, SLOTS_IN_A_WORD = 4 };
    g_auto(GStrv) parts = g_strsplit(word->text + 1, ",", -1);
    unsigned count = 0;
    for (; parts[count] && insn->operand_count < AMD_MAX_OPERANDS - OPERANDS_AFTER; count++)
        add_word(insn, text, &(amd_word){.text = g_strstrip(parts[count]), .spec = word->spec});
    set_field(insn, F_NSA, (count + SLOTS_IN_A_WORD - 2) / SLOTS_IN_A_WORD);
}

/* The operands in the order of the row, with a vcc that the text has left out. */
static void add_operands(amd_insn *insn, const amd_text_insn *text)
{
    const amd_operand_spec *specs = &amd_operands[text->row->first_operand];
    for (const amd_operand_spec *spec = specs; spec < specs + text->row->operand_count; spec++) {
        const amd_word *given = NULL;
        for (size_t i = 0; i < text->words.count; i++)
            given = text->words.items[i].spec == spec ? &text->words.items[i] : given;
        if (given && *given->text == '[' &&
            (spec->type == AMD_IMAGE_ADDRESS || spec->type == AMD_RAY))
            add_list(insn, text, given);
        else if (given || spec->field == F_VCC)
            add_word(insn, text, given ? given : &(amd_word){.text = "vcc", .spec = spec});
    }
}

amd_insn amd_text_decode(const amd_text_insn *text, const amd_text_insn *second,
                         const amd_machine *machine)
{
    amd_insn decoded = {
        .row = text->row, .isa = machine->isa, .wave_size = machine->wave_size, .size = 4};
    for (size_t i = 0; i < amd_format_count; i++)
        if (amd_formats[i].kind == text->row->format &&
            (!decoded.format || amd_isa_in(machine->isa, amd_formats[i].isas)))
            decoded.format = &amd_formats[i];
    g_assert(decoded.format);
    set_modifiers(&decoded, text);
    add_operands(&decoded, text);
    if (second && decoded.operand_count + second->row->operand_count <= AMD_MAX_OPERANDS) {
        decoded.second_row = second->row;
        decoded.first_of_second = decoded.operand_count;
        add_operands(&decoded, second);
    }
    return decoded;
}
