#include "isa/amdgpu/source/hints.h"

#include "isa/amdgpu/source/statement.h"

enum { DS_FIELDS = 4, DS_OFFSET_BITS = 8 };

/* A statement, as the typos that have been found in it so far are corrected. */
typedef struct {
    const char *code;
    GString *reasons;
    bool is_guess;
    GHashTable *defined;
    arena *memory;
} correction;

static void correct(correction *self, const char *code, const char *reason)
{
    self->code = arena_string(self->memory, code);
    g_string_append_printf(self->reasons, "%s%s", self->reasons->len ? "; " : "", reason);
}

static const amd_row *find_ds_row(const char *code)
{
    for (size_t i = 0; i < amd_row_count; i++)
        if (amd_rows[i].format == AMD_DS && statement_is(code, amd_rows[i].mnemonic))
            return &amd_rows[i];
    return NULL;
}

/* The manuals list a DS instruction as vdst, addr, data0, data1, whichever of them it uses. */
static void correct_ds_fields(correction *self, const amd_row *row)
{
    static const uint8_t fields[DS_FIELDS] = {F_VDST, F_VADDR, F_DATA0, F_DATA1};
    static const char *const names[DS_FIELDS] = {"vdst", "addr", "data0", "data1"};
    const char *code = self->code;
    statement_span last = statement_operand(code, DS_FIELDS - 1);
    /* A modifier may follow a comma too, and is no fourth register. */
    if (row->operand_count >= DS_FIELDS || !last.length ||
        g_regex_match_simple("^(offset[01]?\\s*:|gds\\b)", code + last.start, G_REGEX_RAW, 0))
        return;

    g_autoptr(GString) corrected = g_string_new_len(code, (gssize)statement_word_length(code));
    g_autoptr(GString) reason = g_string_new(
        "the encoding has four register fields, but the syntax names only those that are used: ");
    g_string_append(reason, row->mnemonic);
    for (unsigned i = 0; i < row->operand_count; i++) {
        const uint8_t *field =
            memchr(fields, amd_operands[row->first_operand + i].field, DS_FIELDS);
        if (!field)
            return;
        statement_span span = statement_operand(code, (unsigned)(field - fields));
        g_string_append_printf(reason, "%s %s", i ? "," : "", names[field - fields]);
        g_string_append_printf(corrected, "%s %.*s", i ? "," : "", (int)span.length,
                               code + span.start);
    }
    correct(self, g_string_append(corrected, code + last.start + last.length)->str, reason->str);
}

/* With one address, the manuals' offset0 and offset1 are the low and the high byte of offset. */
static void correct_ds_offset(correction *self, const amd_row *row)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "\\boffset([01]):(0x[[:xdigit:]]+|\\d+)(?=$|,|\\s+[a-z])", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);
    guint64 offset = 0;
    unsigned seen = 0;
    int done = 0;
    if (row->modifiers >> F_OFFSET0 & 1 || strstr(self->code, "offset:"))
        return;

    for (g_regex_match(pattern, self->code, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        unsigned byte = self->code[start + strlen("offset")] == '1';
        guint64 value = g_ascii_strtoull(self->code + start + strlen("offset0:"), NULL, 0);
        self->is_guess |= value >> DS_OFFSET_BITS || seen >> byte & 1;
        offset += value << DS_OFFSET_BITS * byte;
        if (!seen)
            g_string_append_len(before, self->code, start);
        else
            g_string_append_len(after, self->code + done, MAX(start - 1 - done, 0));
        seen |= 1U << byte;
        done = end;
    }

    if (!seen)
        return;
    g_string_append_printf(before, "offset:%" G_GUINT64_FORMAT "%s%s", offset, after->str,
                           self->code + done);
    correct(self, before->str, "with one address there is one offset, of 16 bits");
}

typedef struct {
    const char *pattern, *replacement, *reason;
    bool is_guess;
} typo;

typedef struct {
    const typo *kind;
    GHashTable *defined;
} replacer;

static gboolean replace_unless_defined(const GMatchInfo *match, GString *out, void *context)
{
    const replacer *self = context;
    g_autofree char *found = g_match_info_fetch(match, 0),
                    *low = g_match_info_fetch_named(match, "low"),
                    *high = g_match_info_fetch_named(match, "high");
    g_autofree char *replaced =
        g_match_info_expand_references(match, self->kind->replacement, NULL);
    /* v[3-1] is a register, worked out as v2. */
    bool is_meant = g_hash_table_contains(self->defined, found) ||
                    (low && high && text_first_number(low) >= text_first_number(high));
    g_string_append(out, is_meant ? found : replaced);
    return FALSE;
}

/* Neither inside a longer name, nor the name of a macro's argument. */
#define WORD_START "(?<![\\w.$\\\\])"

static void correct_spelling(correction *self)
{
    bool is_scalar = g_ascii_strncasecmp(self->code, "s_", 2) == 0;
    const typo typos[] = {
        {WORD_START "\\$([[:xdigit:]]+)\\b", "0x\\1", "a hexadecimal number starts with 0x"},
        {WORD_START "([VSA](\\d+\\b|(?=\\[))|(VCC|EXEC)(_LO|_HI)?\\b|M0\\b)", "\\L\\1",
         "register names are in lower case"},
        {WORD_START "([vsa])\\[(?<low>\\d+) *(?:-|\\.\\.|,) *(?<high>\\d+)\\]", "\\1[\\2:\\3]",
         "a range of registers has a colon between its ends"},
        {WORD_START
         "(?<!:)(?!m0\\b|[vsa]\\d|[ad]16\\b|r128\\b|p[12]?0\\b)[a-zA-Z](\\d{1,3})\\b(?![:(])",
         is_scalar ? "s\\1" : "v\\1",
         "that is no register: VGPRs are v0 to v255 and SGPRs are s0 and up, so perhaps you meant",
         .is_guess = true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(typos); i++) {
        g_autoptr(GRegex) regex = g_regex_new(typos[i].pattern, G_REGEX_RAW, 0, NULL);
        int operands = (int)(statement_rest(self->code) - self->code);
        g_autofree char *changed =
            g_regex_replace_eval(regex, self->code + operands, -1, 0, 0, replace_unless_defined,
                                 &(replacer){.kind = &typos[i], .defined = self->defined}, NULL);
        if (!changed || g_str_equal(changed, self->code + operands))
            continue;
        correct(self, arena_printf(self->memory, "%.*s%s", operands, self->code, changed),
                typos[i].reason);
        self->is_guess |= typos[i].is_guess;
    }
}

GHashTable *hints_defined_names(listing *source)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) definition = g_regex_new(
        "^\\s*(?|(?:\\.(?:set|equ|equiv|globl|global|extern|weak)|#\\s*define)\\s+([\\w.$]+)"
        "|([\\w.$]+)\\s*[:=])",
        G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    for (size_t f = 0; f < source->files.count; f++) {
        const text_file *file = source->files.items[f];
        for (uint32_t i = 0; i < file->line_count; i++) {
            g_autoptr(GMatchInfo) match = NULL;
            if (g_regex_match(definition, file->lines[i], 0, &match))
                g_hash_table_add(names, g_match_info_fetch(match, 1));
        }
    }
    for (const char *const *define = source->options->defines; define && *define; define++)
        g_hash_table_add(names, g_strndup(*define, strcspn(*define, "=")));
    return names;
}

void hints_add(source_error *error, GHashTable *defined, arena *memory)
{
    ifl_finding *finding = &error->finding;
    const ifl_place *whole = &error->statement;
    if (strcmp(finding->message, "invalid instruction") == 0 ||
        strstr(finding->message, "unexpected token at start")) {
        finding->fix =
            "if this line is not code, start it with ; or put a ``` fence round the code";
        return;
    }
    if (strstr(finding->message, "not supported"))
        return;

    g_autoptr(GString) reasons = g_string_new(NULL);
    bool in_comment = false;
    const char *written = arena_slice(memory, whole->text + whole->column - 1, whole->length);
    correction self = {.code = statement_strip(memory, written, &in_comment),
                       .reasons = reasons,
                       .defined = defined,
                       .memory = memory};
    /* To apply the correction would lose a comment that stands among the operands. */
    self.is_guess = strstr(written, "/*");
    const amd_row *row = g_ascii_strncasecmp(self.code, "ds_", 3) ? NULL : find_ds_row(self.code);
    if (row) {
        correct_ds_fields(&self, row);
        correct_ds_offset(&self, row);
    }
    correct_spelling(&self);
    if (!reasons->len)
        return;
    error->plain_fix = finding->fix;
    error->correction = self.is_guess ? NULL : self.code;
    finding->fix = arena_string(memory, reasons->str);
    finding->fix_code = self.code;
}
