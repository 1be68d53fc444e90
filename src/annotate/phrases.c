#include "annotate/phrases.h"

static const char *const kinds[] = {"-",       "exact",     "widens",  "sums",   "carries",
                                    "fetches", "fetches16", "forgets", "escapes"};

typedef struct {
    GHashTable *rows; /* by the name of a table */
    GHashTable *terms;
    arena memory;
} library;

static void read_tables(library *self)
{
    self->rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (const embedded_file *file = embedded_files; file->name; file++) {
        if (!g_str_has_prefix(file->name, "annotate/"))
            continue;
        const text_file *text = text_split(&self->memory, "", file->text, strlen(file->text), NULL);
        table_rows rows = table_split(text, &self->memory);
        g_hash_table_insert(self->rows, (void *)file->name,
                            arena_copy(&self->memory, &rows, sizeof rows));
    }
}

static const library *the_library(void)
{
    static library tables;
    static gsize is_read;
    if (g_once_init_enter(&is_read)) {
        read_tables(&tables);
        tables.terms = g_hash_table_new(g_str_hash, g_str_equal);
        const table_rows *terms = g_hash_table_lookup(tables.rows, "annotate/terms.txt");
        for (const table_row *row = terms->items; row < terms->items + terms->count; row++) {
            g_auto(GStrv) words = g_strsplit(row->words[1], "|", 0);
            for (char **word = words; *word; word++)
                g_hash_table_insert(tables.terms, g_strconcat(row->words[0], " ", *word, NULL),
                                    g_strjoinv(" ", row->words + 2));
        }
        g_once_init_leave(&is_read, 1);
    }
    return &tables;
}

const char *phrase_term(const char *kind, const char *word)
{
    g_autofree char *key = g_strconcat(kind, " ", word, NULL);
    return g_hash_table_lookup(the_library()->terms, key);
}

/* The term for the first part of the opcode that has one, or for the last after a minus. */
static const char *term_in(const char *opcode, const char *kind)
{
    bool takes_last = *kind == '-';
    g_autofree char *lower = g_ascii_strdown(opcode, -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, "._:", 0);
    const char *found = NULL;
    kind += takes_last;
    for (char **part = parts; *part && (takes_last || !found); part++) {
        const char *term = phrase_term(kind, *part);
        found = term ? term : found;
    }
    found = found ? found : phrase_term(kind, "*");
    return found ? found : "";
}

static phrase read_phrase(const table_row *row, const char *opcode, arena *memory)
{
    phrase made = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        made.kind = g_str_equal(row->words[1], kinds[i]) ? (phrase_kind)i : made.kind;
    g_autofree char *joined = g_strjoinv(" ", row->words + 2);
    g_auto(GStrv) pieces = g_strsplit(joined, "%", 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; pieces[i]; i++)
        g_string_append(text, i % 2 ? term_in(opcode, pieces[i]) : pieces[i]);
    g_string_replace(text, "  ", " ", 0);
    made.text = arena_string(memory, text->str);
    return made;
}

phrase_book phrase_book_open(const char *table, arena *memory)
{
    return (phrase_book){.rows = g_hash_table_lookup(the_library()->rows, table),
                         .by_opcode = g_hash_table_new(g_str_hash, g_str_equal),
                         .memory = memory};
}

void phrase_book_close(phrase_book *self)
{
    g_hash_table_destroy(self->by_opcode);
}

const phrase *phrase_for(phrase_book *self, const char *opcode)
{
    phrase *found = g_hash_table_lookup(self->by_opcode, opcode);
    if (found)
        return found;
    const table_rows *rows = self->rows;
    phrase made = {.kind = PHRASE_FORGETS, .text = "no description is known"};
    for (const table_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (table_matches(row->words[0], opcode)) {
            made = read_phrase(row, opcode, self->memory);
            break;
        }
    }
    found = arena_copy(self->memory, &made, sizeof made);
    g_hash_table_insert(self->by_opcode, arena_string(self->memory, opcode), found);
    return found;
}
