#include "isa/amdgpu/text.h"

#include "isa/amdgpu/features.h"
#include "isa/amdgpu/waitcnt.h"

#include <string.h>

typedef struct named_row named_row;

struct named_row {
    const amd_row *row;
    uint32_t isas;
    named_row *next;
};

static size_t stem_length(const char *mnemonic)
{
    static const char *const suffixes[] = {"_dpp", "_sdwa", "_e32", "_e64"};
    size_t length = strlen(mnemonic);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        size_t size = strlen(suffixes[i]);
        length -=
            length > size && memcmp(mnemonic + length - size, suffixes[i], size) == 0 ? size : 0;
    }
    return length;
}

/* The other name that LLVM takes for a row, or NULL. */
static char *alias_of(const named_row *named)
{
    const char *name = named->row->mnemonic;
    if (g_str_equal(name, "v_mul_lo_i32"))
        return g_strdup("v_mul_lo_u32");
    if (!g_str_has_prefix(name, "v_mfma_") ||
        !(named->isas & amd_isas_with(FEATURE_MFMA_NAMES_BLOCKS)))
        return NULL;
    /* gfx90a wrote v_mfma_f32_4x4x4_16b_bf16 as v_mfma_f32_4x4x4bf16_1k. */
    const char *shape = strchr(name + strlen("v_mfma_"), '_') + 1, *type = strrchr(name, '_') + 1;
    int length = (int)(shape + strcspn(shape, "_") - name);
    return g_strdup_printf("%.*s%s%s", length, name, type, g_str_equal(type, "bf16") ? "_1k" : "");
}

static void *index_rows(void *unused)
{
    (void)unused;
    GHashTable *by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    named_row *rows = g_new0(named_row, 2 * amd_row_count);
    for (size_t i = 0; i < amd_encoding_count; i++)
        rows[amd_encodings[i].row].isas |= amd_encodings[i].isas;
    for (size_t i = amd_row_count; i-- > 0;) {
        char *stem = g_strndup(amd_rows[i].mnemonic, stem_length(amd_rows[i].mnemonic));
        rows[i].row = &amd_rows[i];
        rows[i].next = g_hash_table_lookup(by_stem, stem);
        g_hash_table_insert(by_stem, stem, &rows[i]);
        char *alias = alias_of(&rows[i]);
        if (alias) {
            named_row *twin = &rows[amd_row_count + i];
            *twin = (named_row){.row = rows[i].row,
                                .isas = rows[i].isas,
                                .next = g_hash_table_lookup(by_stem, alias)};
            g_hash_table_insert(by_stem, alias, twin);
        }
    }
    return by_stem;
}

static const named_row *rows_named(const char *mnemonic, arena *memory)
{
    static GOnce once = G_ONCE_INIT;
    GHashTable *by_stem = g_once(&once, index_rows, NULL);
    const char *stem = arena_slice(memory, mnemonic, stem_length(mnemonic));
    const named_row *found = g_hash_table_lookup(by_stem, stem);
    /* v_accvgpr_read and its kin may leave out their type. */
    return found ? found : g_hash_table_lookup(by_stem, arena_printf(memory, "%s_b32", stem));
}

bool amd_text_is_plausible(const char *word)
{
    static const char *const starts[] = {"v_",       "s_",      "ds_",      "buffer_",
                                         "tbuffer_", "global_", "scratch_", "image_",
                                         "flat_",    "lds_",    "tensor_",  "cluster_"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_ascii_strncasecmp(word, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Commas are optional, so a space ends a word unless a bracket or an operator holds it together. */
static const char *word_end(const char *at)
{
    bool in_bars = false;
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        in_bars ^= *at == '|';
        if (depth > 0 || in_bars || !g_ascii_isspace(*at))
            continue;
        const char *next = at + strspn(at, " \t");
        bool is_joined = strchr("+-*/<>:", at[-1]) || (*next && strchr("+*/<>:(", *next)) ||
                         (*next == '-' && g_ascii_isspace(next[1]));
        if (!is_joined || next == at)
            break;
        at = next - 1;
    }
    return at;
}

static bool is_modifier(const char *mnemonic, const char *word)
{
    static const char *const flags[] = {
        "glc",   "slc",    "dlc",    "nt",    "sc0",  "sc1",   "lds",        "offen",
        "idxen", "addr64", "gds",    "clamp", "tfe",  "unorm", "row_mirror", "row_half_mirror",
        "da",    "lwe",    "d16",    "r128",  "high", "done",  "compr",      "vm",
        "nv",    "swz",    "row_en", "noglc", "noslc"};
    /* Elsewhere that is the name of an AGPR. */
    if (g_str_equal(word, "a16"))
        return g_str_has_prefix(mnemonic, "image_");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (*word == *flags[i] && strcmp(word, flags[i]) == 0)
            return true;
    return word[strcspn(word, ":[(")] == ':';
}

const char *amd_text_modifier(const amd_text_insn *insn, const char *name)
{
    for (size_t i = 0; i < insn->words.count; i++) {
        const char *text = insn->words.items[i].text;
        if (*text == *name && g_str_has_prefix(text, name) && strchr(":( ", text[strlen(name)]))
            return text;
    }
    return NULL;
}

/* Gives the words their roles. Short encodings may leave their vcc out. */
static bool fits(amd_text_insn *insn, const amd_row *row, size_t count, bool may_omit_vcc)
{
    const amd_operand_spec *spec = &amd_operands[row->first_operand];
    const amd_operand_spec *end = spec + row->operand_count;
    if (spec < end && count < row->operand_count &&
        (spec->access == AMD_WRITE_IF_RETURNS ||
         (spec->access == AMD_WRITE && amd_text_modifier(insn, "lds"))))
        spec++;

    bool omits_vcc = may_omit_vcc && count < (size_t)(end - spec);
    size_t taken = 0;
    insn->implicit = row->implicit;
    for (; spec < end; spec++) {
        if (spec->field == F_VCC && omits_vcc) {
            insn->implicit |= spec->access & AMD_WRITE ? AMD_WRITES_VCC : AMD_READS_VCC;
        } else if (taken < count) {
            if (spec->field == F_VCC && !g_str_has_prefix(insn->words.items[taken].text, "vcc"))
                return false;
            insn->words.items[taken++].spec = spec;
        } else if (spec->type != AMD_OPTIONAL && spec->type != AMD_SCALAR_OFFSET) {
            return false;
        }
    }
    /* The operand of a wait has several words. */
    return taken == count || (taken && end[-1].type >= AMD_WAITCNT && end[-1].type <= AMD_DELAY);
}

static void choose_row(amd_text_insn *insn, const named_row *first, size_t count, uint32_t isas,
                       bool may_omit_vcc)
{
    for (const named_row *next = first; next; next = next->next) {
        if (next->isas & isas && fits(insn, next->row, count, may_omit_vcc)) {
            insn->row = insn->row ? insn->row : next->row;
            insn->isas |= next->isas & isas;
        }
    }
    for (size_t i = 0; i < count; i++)
        insn->words.items[i].spec = NULL;
    if (insn->row)
        fits(insn, insn->row, count, may_omit_vcc);
}

amd_text_insn amd_text_read(const char *line, uint32_t isas, arena *memory)
{
    g_autofree char *lowered = g_ascii_strdown(line, -1);
    const char *at = lowered + strcspn(lowered, " \t(");
    amd_text_insn insn = {.mnemonic = arena_slice(memory, lowered, (size_t)(at - lowered))};
    while (*(at += strspn(at, " \t\r\f\v,&"))) {
        const char *end = word_end(at);
        /* The assembler reads s_nop(1) as s_nop 1. */
        size_t brackets = *at == '(' && at + 1 + strcspn(at + 1, "()") == end - 1 && end[-1] == ')';
        *LIST_ADD(memory, insn.words) = (amd_word){
            .text = arena_slice(memory, at + brackets, (size_t)(end - at) - 2 * brackets),
            .offset = (uint32_t)(at + brackets - lowered)};
        at = end;
    }

    size_t count = 0;
    const named_row *first = rows_named(insn.mnemonic, memory);
    /* A label may have the name of a modifier, such as "done". */
    bool takes_label = first && first->row->flow != IR_NEXT;
    while (count < insn.words.count &&
           (takes_label || !is_modifier(insn.mnemonic, insn.words.items[count].text)))
        count++;
    insn.is_known = first != NULL;
    for (int attempt = 0; attempt < 4 && !insn.row; attempt++)
        choose_row(&insn, first, count, attempt % 2 ? UINT32_MAX : isas, attempt >= 2);

    const char *temporal = amd_text_modifier(&insn, "th");
    insn.returns = amd_text_modifier(&insn, "glc") || amd_text_modifier(&insn, "sc0") ||
                   (temporal && strstr(temporal, "return"));
    return insn;
}

static bool is_number(const char *text, int *value)
{
    char *end;
    *value = (int)MIN(g_ascii_strtoull(text, &end, 0), UINT16_MAX);
    bool is_plain = end > text && strchr(")", *end);
    *value = is_plain ? *value : 0;
    return is_plain;
}

void amd_text_waits(const amd_text_insn *insn, unsigned isa, int counts[AMD_COUNTER_COUNT])
{
    static const unsigned joint[] = {AMD_LOAD_COUNTER, AMD_DS_COUNTER, AMD_EXPORT_COUNTER};
    const char *last = insn->words.count ? insn->words.items[insn->words.count - 1].text : "";
    unsigned kind = insn->row->kind;
    int number;
    bool is_plain = is_number(last, &number);
    for (unsigned i = 0; i < AMD_COUNTER_COUNT; i++)
        counts[i] = kind == AMD_KIND_WAIT_IDLE ? 0 : -1;
    if (kind == AMD_KIND_WAIT_ONE)
        counts[insn->row->detail] = number;
    if (kind == AMD_KIND_WAIT_WITH_DS) {
        counts[insn->row->detail] = number >> 8;
        counts[AMD_DS_COUNTER] = number & 0xff;
    }
    for (size_t i = 0; kind == AMD_KIND_WAITCNT && i < G_N_ELEMENTS(joint); i++) {
        const char *named = amd_text_modifier(insn, amd_waitcnt_name(joint[i]));
        if (named && strchr(named, '('))
            is_number(strchr(named, '(') + 1, &counts[joint[i]]);
        else if (is_plain || !strstr(last, "cnt"))
            counts[joint[i]] = (int)amd_waitcnt_field(isa, (uint32_t)number, joint[i]);
    }
}
