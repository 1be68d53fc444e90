/* Each run of changed lines in the unified diff becomes one replacement. */
#include "report/sarif_fix.h"

#include "report/json.h"

#include <glib.h>

static void collect(void *context, const char *text, size_t size)
{
    g_string_append_len(context, text, (gssize)size);
}

/* Takes the run that begins at *rows, and moves *line past what it deletes. */
static json_t *take_run(char ***rows, json_int_t *line)
{
    g_autoptr(GString) inserted = g_string_new(NULL);
    json_int_t first = *line, end_column = 1;
    char **row = *rows;
    for (; *row && (**row == '-' || **row == '+'); row++) {
        bool is_deleted = **row == '-', has_end = !row[1] || *row[1] != '\\';
        /* Regions do not count a byte order mark. */
        const char *text = *row + (g_str_has_prefix(*row + 1, "\xef\xbb\xbf") ? 4 : 1);
        if (!is_deleted)
            g_string_append(g_string_append(inserted, text), has_end ? "\n" : "");
        else if (has_end)
            ++*line;
        else
            end_column += g_utf8_strlen(text, -1);
        row += !has_end;
    }
    *rows = row;
    return report_json_pack("{s:{sIsisIsI}s:{so}}", "deletedRegion", "startLine", first,
                            "startColumn", 1, "endLine", *line, "endColumn", end_column,
                            "insertedContent", "text", report_json_text(inserted->str));
}

json_t *sarif_replacements(const ifl_change *change)
{
    g_autoptr(GString) diff = g_string_new(NULL);
    ifl_write_diff(change, (ifl_writer){.write = collect, .context = diff});
    const char *hunks = strstr(diff->str, "\n@@ -");
    if (!hunks || !g_utf8_validate(hunks, diff->str + diff->len - hunks, NULL))
        return NULL;
    g_auto(GStrv) rows = g_strsplit(hunks + 1, "\n", -1);
    json_t *replacements = report_json_pack("[]");
    json_int_t line = 1;
    for (char **row = rows; *row;) {
        if (**row == '-' || **row == '+') {
            report_json_append(replacements, take_run(&row, &line));
            continue;
        }
        line = **row == '@' ? g_ascii_strtoll(*row + strlen("@@ -"), NULL, 10) : line + 1;
        row++;
    }
    return replacements;
}
