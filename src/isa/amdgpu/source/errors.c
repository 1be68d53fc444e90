#include "isa/amdgpu/source/errors.h"

#include "isa/amdgpu/source/includes.h"
#include "isa/amdgpu/source/preprocess.h"
#include "isa/amdgpu/source/statement.h"

#include <stdlib.h>

/* Far more errors are kept than are shown, so that fix can correct many at once. */
enum { MOST_NOTES = 24, MOST_ERRORS = 2000 };

static ifl_finding error_at(const listing_line *line, const char *message, arena *memory)
{
    return (ifl_finding){.rule = "assembler/error",
                         .severity = IFL_ERROR,
                         .message = message,
                         .place = listing_place(line, memory)};
}

static source_error *add_error(error_list *errors, const listing_line *line, ifl_finding finding,
                               arena *memory)
{
    source_error *added = LIST_ADD(memory, *errors);
    *added = (source_error){.finding = finding, .statement = listing_place(line, memory)};
    added->is_statement = added->statement.text && line->role == LINE_STATEMENT &&
                          *statement_start(line->code) != '.';
    return added;
}

void errors_of_preprocessor(const listing *source, error_list *errors, arena *memory)
{
    const listing_line *line = &source->failed_line;
    add_error(errors, line, error_at(line, source->failure, memory), memory)->is_statement = false;
    errors->items[errors->count - 1].may_lack_flags =
        strstr(source->failure, "#error") || strstr(source->failure, "No such file");
}

/* One message of llvm-mc: "file:line:column: kind: text", and under it the line that it quotes. */
typedef struct {
    const char *text;
    const listing_line *line; /* NULL if it quotes none of ours */
    const char *quoted;
    uint32_t column;
} complaint;

static bool read_complaint(const listing *source, char **at, const char *kind, complaint *found,
                           arena *memory)
{
    const char *head_end = strstr(*at, kind), *tag = at[1] ? g_strrstr(at[1], ASSEMBLER_TAG) : NULL;
    if (!head_end || strstr(*at, ASSEMBLER_TAG))
        return false;
    const char *column = head_end;
    while (column > *at && g_ascii_isdigit(column[-1]))
        column--;
    size_t index = tag ? strtoul(tag + strlen(ASSEMBLER_TAG), NULL, 10) : SIZE_MAX;
    *found = (complaint){.text = arena_string(memory, head_end + strlen(kind)),
                         .column = (uint32_t)strtoul(column, NULL, 10)};
    found->line = index < source->lines.count ? &source->lines.items[index] : NULL;
    found->quoted = tag ? arena_slice(memory, at[1], (size_t)(tag - at[1])) : "";
    return true;
}

/* The file in "Could not find include file 'NAME'", or NULL for another message. */
static const char *unopened_file(const complaint *found, arena *memory)
{
    const char *quote = strchr(found->text, '\'');
    return g_str_has_prefix(found->text, "Could not find inc") && quote && quote[1]
               ? arena_slice(memory, quote + 1, strlen(quote + 1) - 1)
               : NULL;
}

bool errors_learn_includes(const listing *source, const char *messages, GHashTable *names)
{
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    arena memory = {0};
    bool has_learnt = false;
    for (char **at = lines; *at; at++) {
        complaint found;
        if (!read_complaint(source, at, ": error: ", &found, &memory) || !found.line)
            continue;
        const char *name = unopened_file(&found, &memory);
        if (name && statement_is(found.line->code, ".include .incbin"))
            has_learnt |= includes_learn_name(names, found.line, found.quoted, name);
    }
    arena_free(&memory);
    return has_learnt;
}

/* Tells whether this is the first time that the line has the message. */
static bool is_new(GHashTable *seen, const listing_line *line, const char *message, arena *memory)
{
    return g_hash_table_add(
        seen, arena_printf(memory, "%p %u %s", (const void *)line->file, line->number, message));
}

/* Points at the assembler's column if it saw the line as the user wrote it, or shows what it saw.
 */
static size_t narrow_place(ifl_finding *error, const complaint *found, ifl_note *notes,
                           arena *memory)
{
    bool in_comment = false;
    const char *written =
        statement_strip(memory, error->place.text ? error->place.text : "", &in_comment);
    if (strcmp(written, found->line->code) == 0 &&
        strcmp(statement_start(written), statement_start(found->quoted)) == 0) {
        uint32_t start = statement_whole(found->quoted).start;
        uint32_t into = found->column > start ? found->column - 1 - start : 0;
        if (into < error->place.length) {
            error->place.column += into;
            error->place.length =
                (uint32_t)MAX(strcspn(written + error->place.column - 1, ", \t"), 1);
        }
        return 0;
    }
    if (statement_is(found->quoted, ".error") || !*found->quoted)
        return 0;
    notes[0] = (ifl_note){
        .place = error->place,
        .message = arena_printf(memory, "the assembler sees: %s", statement_start(found->quoted))};
    return 1;
}

void errors_of_assembler(const listing *source, const char *messages, error_list *errors,
                         arena *memory)
{
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    const listing_line *metadata = listing_find(source, ".amdgpu_metadata");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **at = lines; *at && errors->count < MOST_ERRORS; at++) {
        complaint found, call;
        if (!read_complaint(source, at, ": error: ", &found, memory))
            continue;
        /* After one error in a descriptor the assembler has left it, and refuses its other lines.
         */
        if (errors->count && strcmp(found.text, "unknown directive") == 0 &&
            strstr(found.quoted, "amdhsa_"))
            continue;
        if (!found.line)
            found.line = g_str_has_prefix(*at, "YAML") && metadata ? metadata : source->lines.items;
        if (!found.line || !is_new(seen, found.line, found.text, memory))
            continue;

        ifl_finding error = error_at(found.line, found.text, memory);
        ifl_note *notes = ARENA_ARRAY(memory, ifl_note, MOST_NOTES);
        error.notes = notes;
        error.note_count = narrow_place(&error, &found, notes, memory);
        if (unopened_file(&found, memory))
            error.fix = "a file is included only where the line itself says .include or .incbin";

        /* Each note is three lines: its text, the line that it quotes, and a caret. */
        for (; at[1] && at[2] && at[3] && read_complaint(source, at + 3, ": note: ", &call, memory);
             at += 3)
            if (call.line && call.line->role == LINE_STATEMENT && error.note_count < MOST_NOTES)
                notes[error.note_count++] = (ifl_note){
                    .place = listing_place(call.line, memory),
                    .message = strstr(call.text, "macro") ? "in this macro call" : call.text,
                    .label = "in this macro call"};
        add_error(errors, found.line, error, memory)->may_lack_flags =
            unopened_file(&found, memory) || statement_is(found.quoted, ".error .err") ||
            strstr(found.text, "absolute expression") || strstr(found.text, "in '.rept' directive");
    }
}

static GHashTable *declared_symbols(const listing *source, arena *memory)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < source->lines.count; i++) {
        const char *code = source->lines.items[i].code;
        if (!statement_is(code, ".globl .global .extern .weak .hidden .protected .amdgpu_lds"))
            continue;
        g_auto(GStrv) words = g_strsplit_set(statement_rest(code), ", \t", -1);
        for (char **word = words; *word; word++)
            g_hash_table_add(names, arena_string(memory, *word));
    }
    return names;
}

static ifl_finding undefined_symbol(const listing *source, const trace_origin *origin,
                                    const char *symbol, arena *memory)
{
    ifl_finding error = error_at(
        origin->line,
        arena_printf(memory, "%s is not a register, a number or a defined symbol", symbol), memory);
    ifl_note *notes = ARENA_ARRAY(memory, ifl_note, MOST_NOTES);
    const char *statement = error.place.text ? error.place.text + error.place.column - 1 : "";
    const char *use = g_strrstr_len(statement, error.place.length, symbol);
    if (use) {
        error.place.column += (uint32_t)(use - statement);
        error.place.length = (uint32_t)strlen(symbol);
    }
    error.notes = notes;
    error.note_count = trace_call_notes(source, origin, notes, MOST_NOTES, memory);
    /* With a .S file -D defines a macro, which a file that .include brings in does not see. */
    bool takes_option = origin->line->file == source->files.items[0] ||
                        !preprocess_is_implied(source->files.items[0]->path);
    error.fix = arena_printf(
        memory, "define %s with .set%s, or declare it with .globl if the linker is to supply it",
        symbol, takes_option ? " or -D" : "");
    return error;
}

void errors_of_symbols(const listing *source, const image *object, const trace *origins,
                       error_list *errors, arena *memory)
{
    if (!object->unresolved.count)
        return;
    g_autoptr(GHashTable) declared = declared_symbols(source, memory);
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < object->unresolved.count && errors->count < MOST_ERRORS; i++) {
        const char *symbol = object->unresolved.items[i].symbol;
        const trace_origin *origin = trace_at(origins, object->unresolved.items[i].address);
        if (!origin || g_hash_table_contains(declared, symbol) ||
            !is_new(uses, origin->line, symbol, memory))
            continue;
        source_error *added = add_error(errors, origin->line,
                                        undefined_symbol(source, origin, symbol, memory), memory);
        /* Settings are written in capitals, and mistyped registers and numbers are not. */
        added->may_lack_flags = g_regex_match_simple("^_*[A-Z][A-Z0-9_]*$", symbol, G_REGEX_RAW, 0);
        added->is_repeat = !g_hash_table_add(symbols, (void *)symbol);
    }
}
