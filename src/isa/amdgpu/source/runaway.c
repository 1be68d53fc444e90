/*
 * The assembler would work on a runaway .rept or macro until its time is up. This counts only what
 * is sure to be assembled, so it refuses nothing that a condition or a symbol could keep small.
 */
#include "base/limits.h"
#include "isa/amdgpu/source/listing.h"
#include "isa/amdgpu/source/statement.h"

/* The file, or the body of a macro or a repetition. */
typedef struct {
    const listing_line *head;
    double statements;
    size_t open_conditions;
    bool may_have_ended;
} body;

/* Gives 0 for anything but a plain number. */
static double count_in(const listing_line *line)
{
    char *end;
    const char *text = statement_rest(line->code);
    guint64 count = g_ascii_strtoull(text, &end, 0);
    return g_ascii_isdigit(*text) && (!*end || *end == ',') ? (double)count : 0;
}

static double statements_in(const listing_line *line, GHashTable *macros)
{
    if (line->role == LINE_DATA)
        return statement_is(line->code, ".fill") ? count_in(line) : 0;
    if (line->role != LINE_STATEMENT || !g_hash_table_size(macros))
        return line->role == LINE_STATEMENT;
    const char *start = statement_start(line->code);
    g_autofree char *name = g_strndup(start, statement_word_length(start));
    const double *called = g_hash_table_lookup(macros, name);
    return called ? *called : 1;
}

/* Empty for instructions and data, which are most lines and need no comparing. */
static const char *directive_of(const listing_line *line)
{
    const char *start = statement_start(line->code);
    return *start == '.' && line->role != LINE_DATA ? start : "";
}

static bool is_certain(const body *self)
{
    return !self->open_conditions && !self->may_have_ended;
}

/* Returns what the body adds to the one round it. */
static double close_body(const body *closed, const body *outer, GHashTable *macros, arena *memory)
{
    if (closed->head->role != LINE_MACRO)
        return statement_is(closed->head->code, ".rept") && !closed->may_have_ended
                   ? count_in(closed->head) * closed->statements
                   : 0;
    double statements = !outer->head && is_certain(outer) ? closed->statements : 0;
    g_hash_table_insert(macros, (void *)listing_macro_name(closed->head, memory),
                        arena_copy(memory, &statements, sizeof statements));
    return 0;
}

bool listing_check_expansion(listing *self)
{
    g_autoptr(GHashTable) macros = g_hash_table_new(g_str_hash, g_str_equal);
    LIST(body) open = {0};
    *LIST_ADD(&self->memory, open) = (body){0};

    for (size_t i = 0; i < self->lines.count; i++) {
        const listing_line *line = &self->lines.items[i];
        body *inner = &open.items[open.count - 1];
        const char *word = directive_of(line);
        double added = 0;
        if (g_ascii_strncasecmp(word, ".if", strlen(".if")) == 0) {
            inner->open_conditions++;
        } else if (statement_is(word, ".endif")) {
            inner->open_conditions -= inner->open_conditions > 0;
        } else if (statement_is(word, ".exitm .end")) {
            inner->may_have_ended = true;
        } else if (line->role == LINE_MACRO || statement_is(word, ".rept .rep .irp .irpc")) {
            *LIST_ADD(&self->memory, open) = (body){.head = line};
            continue;
        } else if (inner->head && statement_is(word, ".endr .endm .endmacro")) {
            added = close_body(inner, inner - 1, macros, &self->memory);
            line = inner->head;
            inner = &open.items[--open.count - 1];
        } else {
            added = statements_in(line, macros);
        }

        if (is_certain(inner))
            inner->statements += MIN(added, LIMIT_STATEMENTS + 1.0);
        if (open.items->statements > LIMIT_STATEMENTS) {
            self->failed_line = *line;
            self->failure = arena_printf(
                &self->memory, "this takes the source past its limit of %d million statements",
                LIMIT_STATEMENTS / 1000000);
            return false;
        }
    }
    return true;
}
