/* A change as a patch that `git apply` and `patch -p1` take. */
#include "diag/diff.h"

#include <glib.h>
#include <string.h>

enum { CONTEXT = 3 };

/* git takes only paths below the current folder. */
static void append_header(GString *out, const char *start, const char *side, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *full_path = g_canonicalize_filename(path, here);
    bool is_below = g_str_has_prefix(full_path, here) && full_path[strlen(here)] == '/';
    const char *name = full_path + (is_below ? strlen(here) : 0);
    g_autofree char *escaped = g_strescape(name, NULL);
    if (strcmp(escaped, name) == 0)
        g_string_append_printf(out, "%s %s%s%s\n", start, side, name,
                               strchr(name, ' ') ? "\t" : "");
    else
        g_string_append_printf(out, "%s \"%s%s\"\n", start, side, escaped);
}

static size_t count_without(const diff_line *start, const diff_line *end, char mark)
{
    size_t count = 0;
    for (; start < end; start++)
        count += start->mark != mark;
    return count;
}

static void append_hunks(GString *out, const diff_line *done, const diff_line *last)
{
    size_t old_line = 1, new_line = 1;
    for (const diff_line *at = done; at < last; at++) {
        if (at->mark == ' ')
            continue;
        const diff_line *start = at - MIN(CONTEXT, at - done), *changed = at;
        for (; at < last && at - changed <= 2 * CONTEXT + 1; at++)
            changed = at->mark == ' ' ? changed : at;
        const diff_line *end = changed + MIN(CONTEXT + 1, last - changed);
        old_line += count_without(done, start, '+');
        new_line += count_without(done, start, '-');
        size_t old_count = count_without(start, end, '+'),
               new_count = count_without(start, end, '-');
        g_string_append_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", old_line, old_count, new_line,
                               new_count);
        for (done = start; done < end; done++) {
            g_string_append_len(g_string_append_c(out, done->mark), done->text,
                                (gssize)done->length);
            if (done->text[done->length - 1] != '\n')
                g_string_append(out, "\n\\ No newline at end of file\n");
        }
        old_line += old_count;
        new_line += new_count;
        at = end - 1;
    }
}

void ifl_write_diff(const ifl_change *change, ifl_writer writer)
{
    if (change->before_size == change->after_size &&
        memcmp(change->before, change->after, change->after_size) == 0)
        return;
    arena memory = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    diff_lines marked = diff_compare(change, (text_moves){0}, &memory);
    append_header(out, "---", "a", change->path);
    append_header(out, "+++", "b", change->path);
    if (marked.count)
        append_hunks(out, marked.items, marked.items + marked.count);
    writer.write(writer.context, out->str, out->len);
    arena_free(&memory);
}
