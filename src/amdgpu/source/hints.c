/* Recognises the slips that people make in their first AMD assembly, and shows the right form. */
#include "amdgpu/source/errors.h"
#include "amdgpu/source/statement.h"

enum { DS_FIELDS = 4 };

static const amd_row *find_row(const char *code)
{
    for (size_t i = 0; i < amd_row_count; i++)
        if (statement_is(code, amd_rows[i].mnemonic))
            return &amd_rows[i];
    return NULL;
}

/* The manuals list a DS instruction as vdst, addr, data0, data1, whichever of them it uses. */
static bool hint_ds_fields(ifl_finding *error, const char *code, arena *memory)
{
    static const uint8_t fields[DS_FIELDS] = {F_VDST, F_VADDR, F_DATA0, F_DATA1};
    static const char *const names[DS_FIELDS] = {"vdst", "addr", "data0", "data1"};
    const amd_row *row = find_row(code);
    statement_span last = statement_operand(code, DS_FIELDS - 1);
    if (!row || row->format != AMD_DS || row->operand_count >= DS_FIELDS || !last.length)
        return false;
    g_autoptr(GString) form = g_string_new(row->mnemonic), corrected = g_string_new(row->mnemonic);
    for (unsigned i = 0; i < row->operand_count; i++) {
        const uint8_t *field =
            memchr(fields, amd_operands[row->first_operand + i].field, DS_FIELDS);
        statement_span span = statement_operand(code, (unsigned)(field - fields));
        g_string_append_printf(form, "%s %s", i ? "," : "", names[field - fields]);
        g_string_append_printf(corrected, "%s %.*s", i ? "," : "", (int)span.length,
                               code + span.start);
    }
    error->fix = arena_printf(
        memory,
        "the encoding has four register fields, but the syntax names only those that are used: %s",
        form->str);
    error->fix_code = arena_printf(memory, "%s%s", corrected->str, code + last.start + last.length);
    return true;
}

static char *replaced(const char *code, const char *pattern, const char *replacement, arena *memory)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    const char *start = statement_start(code), *rest = statement_rest(code);
    g_autofree char *changed = g_regex_replace(regex, rest, -1, 0, replacement, 0, NULL);
    return changed && strcmp(changed, rest)
               ? arena_printf(memory, "%.*s%s", (int)(rest - start), start, changed)
               : NULL;
}

static bool hint_spelling(ifl_finding *error, const char *code, arena *memory)
{
    bool is_scalar = g_ascii_strncasecmp(statement_start(code), "s_", 2) == 0;
    const struct {
        const char *pattern, *replacement, *fix;
    } slips[] = {
        {"(?<![\\w.$])\\$([[:xdigit:]]+)\\b", "0x\\1", "a hexadecimal number starts with 0x"},
        {"(?<![\\w.$])([VSA](?=\\d+\\b|\\[)|(VCC|EXEC)(_LO|_HI)?\\b|M0\\b)", "\\L\\1",
         "register names are in lower case"},
        {"(?<![\\w.$])([vsa])\\[(\\d+) *(?:-|\\.\\.|,) *(\\d+)\\]", "\\1[\\2:\\3]",
         "a range of registers has a colon between its ends"},
        {"(?<![\\w.$:])(?!m0\\b|[vsa]\\d|[ad]16\\b|r128\\b|p[12]?0\\b)[a-zA-Z](\\d{1,3})\\b(?![:(]"
         ")",
         is_scalar ? "s\\1" : "v\\1",
         "that is no register: VGPRs are v0 to v255 and SGPRs are s0 and up, so perhaps you meant"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        const char *corrected = replaced(code, slips[i].pattern, slips[i].replacement, memory);
        if (corrected) {
            error->fix = slips[i].fix;
            error->fix_code = corrected;
            return true;
        }
    }
    return false;
}

void errors_add_hint(ifl_finding *error, const char *code, arena *memory)
{
    if (*statement_start(code) == '.' || hint_ds_fields(error, code, memory))
        return;
    if (strcmp(error->message, "invalid instruction") == 0 ||
        strstr(error->message, "unexpected token at start"))
        error->fix = "if this line is not code, start it with ; or put a ``` fence round the code";
    else if (!strstr(error->message, "not supported"))
        hint_spelling(error, code, memory);
}
