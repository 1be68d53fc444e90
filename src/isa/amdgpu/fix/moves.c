/*
 * No edit adds a load, removes one, or takes one past another. So "the second of the three lines
 * with this statement" names the same load in every version of the text, wherever it stands.
 */
#include "isa/amdgpu/fix/moves.h"

#include "isa/amdgpu/source/statement.h"

typedef LIST(const char *) line_names;

/* Gives such a name for each line, from the first; NULL for a line that can have no load. */
static line_names name_lines(GBytes *text, arena *memory)
{
    size_t size;
    const char *bytes = g_bytes_get_data(text, &size);
    const text_file *file = text_split(memory, "", bytes, size, NULL);
    line_names names = {0};
    if (!file)
        return names;

    g_autoptr(GHashTable) totals = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned *ordinals = ARENA_ARRAY(memory, unsigned, file->line_count + 1);
    for (uint32_t i = 0; i < file->line_count; i++) {
        bool in_comment = false;
        const char *code = statement_strip(memory, file->lines[i], &in_comment);
        char *statement = g_strstrip(arena_string(memory, statement_start(code)));
        ordinals[i] = GPOINTER_TO_UINT(g_hash_table_lookup(totals, statement)) + 1;
        g_hash_table_insert(totals, statement, GUINT_TO_POINTER(ordinals[i]));
        *LIST_ADD(memory, names) = statement;
    }
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *statement = names.items[i];
        unsigned total = GPOINTER_TO_UINT(g_hash_table_lookup(totals, statement));
        names.items[i] = *statement && *statement != '.'
                             ? arena_printf(memory, "%u/%u %s", ordinals[i], total, statement)
                             : NULL;
    }
    return names;
}

GHashTable *moves_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void moves_add(GHashTable *loads, GBytes *text, const GArray *moves)
{
    arena memory = {0};
    line_names names = name_lines(text, &memory);
    for (guint i = 0; i < moves->len; i++) {
        const fix_move *move = &g_array_index(moves, fix_move, i);
        for (uint32_t line = move->first; move->loads && line <= MIN(move->last, names.count);
             line++)
            if (names.items[line - 1])
                g_hash_table_add(loads, g_strdup(names.items[line - 1]));
    }
    arena_free(&memory);
}

text_moves moves_locate(GHashTable *loads, GBytes *before, GBytes *after, arena *memory)
{
    arena scratch = {0};
    line_names old = name_lines(before, &scratch), new = name_lines(after, &scratch);
    g_autoptr(GHashTable) old_lines = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < old.count; i++)
        if (old.items[i] && g_hash_table_contains(loads, old.items[i]))
            g_hash_table_insert(old_lines, (void *)old.items[i], GUINT_TO_POINTER(i + 1));

    text_moves found = {0};
    for (uint32_t i = 0; i < new.count; i++) {
        void *line = new.items[i] ? g_hash_table_lookup(old_lines, new.items[i]) : NULL;
        if (line)
            *LIST_ADD(memory, found) =
                (text_move){.line = GPOINTER_TO_UINT(line), .new_line = i + 1};
    }
    arena_free(&scratch);
    return found;
}
