#include "base/table.h"

const char *embedded_text(const char *name)
{
    const embedded_file *file = embedded_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    return file->text;
}

table_rows table_split(const text_file *file, arena *memory)
{
    table_rows rows = {0};
    LIST(char *) words = {0};
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *line = file->lines[i];
        char *rest = arena_slice(memory, line, strcspn(line, "#"));
        for (char *word, *start = rest; (word = strtok_r(NULL, " \t", &rest));) {
            if (word == start || !rows.count) {
                *LIST_ADD(memory, rows) = (table_row){.line = i + 1};
                *LIST_ADD(memory, words) = NULL;
            }
            *LIST_ADD(memory, words) = word;
            rows.items[rows.count - 1].count++;
        }
    }
    *LIST_ADD(memory, words) = NULL;
    for (size_t i = 0, at = 1; i < rows.count; at += rows.items[i++].count + 1)
        rows.items[i].words = words.items + at;
    return rows;
}

/* After a mismatch, the last star takes one more letter. */
static bool choice_matches(const char *choice, const char *text)
{
    const char *star = NULL, *taken = NULL;
    for (;;) {
        bool has_ended = !*choice || *choice == '|';
        if (has_ended && (!*text || *text == '.'))
            return true;
        if (*choice == '*') {
            star = ++choice;
            taken = text;
        } else if (!has_ended && *choice == *text) {
            choice++;
            text++;
        } else if (star && *taken) {
            choice = star;
            text = ++taken;
        } else {
            return false;
        }
    }
}

bool table_matches(const char *pattern, const char *opcode)
{
    for (const char *choice = pattern; choice; choice = strchr(choice, '|'))
        if (choice_matches(choice += *choice == '|', opcode))
            return true;
    return false;
}
