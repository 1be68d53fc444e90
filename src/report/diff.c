/* A change as a patch that `git apply` and `patch -p1` take. */
#include "report/diff.h"

#include <glib.h>
#include <string.h>

enum { CONTEXT = 3, FARTHEST_MATCH = 64 };

static diff_lines split(const char *text, size_t size, arena *memory)
{
    diff_lines lines = {0};
    for (const char *at = text, *end = text + size; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        stop = stop ? stop + 1 : end;
        *LIST_ADD(memory, lines) = (diff_line){at, (size_t)(stop - at), ' '};
        at = stop;
    }
    return lines;
}

static bool match(const diff_lines *old, size_t i, const diff_lines *new, size_t j)
{
    if (i >= old->count || j >= new->count)
        return i == old->count && j == new->count;
    const diff_line *one = &old->items[i], *other = &new->items[j];
    return one->mark == other->mark && one->length == other->length &&
           memcmp(one->text, other->text, one->length) == 0;
}

/* Repairs are small, so the texts meet again soon. Where they do not, the patch is only longer. */
static void find_convergence(const diff_lines *old, size_t i, const diff_lines *new, size_t j,
                             bool in_step, size_t *removed, size_t *added)
{
    for (size_t sum = 1; sum < FARTHEST_MATCH; sum++)
        for (*removed = 0; *removed <= sum; ++*removed)
            if (*added = sum - *removed,
                (!in_step || *added == *removed) && match(old, i + *removed, new, j + *added))
                return;
    *removed = i < old->count;
    *added = j < new->count;
}

static diff_lines compare(const diff_lines *old, const diff_lines *new, bool in_step, arena *memory)
{
    diff_lines marked = {0};
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        size_t removed = 0, added = 0;
        if (match(old, i, new, j)) {
            *LIST_ADD(memory, marked) = old->items[i++];
            j++;
            continue;
        }
        find_convergence(old, i, new, j, in_step, &removed, &added);
        for (; removed && i < old->count; removed--, i++)
            *LIST_ADD(memory, marked) = (diff_line){old->items[i].text, old->items[i].length, '-'};
        for (; added && j < new->count; added--, j++)
            *LIST_ADD(memory, marked) = (diff_line){new->items[j].text, new->items[j].length, '+'};
    }
    return marked;
}

/* Texts of one length often differ only within lines, and are then best compared in step. */
diff_lines diff_compare(const ifl_change *change, text_moves moves, arena *memory)
{
    diff_lines old = split(change->before, change->before_size, memory);
    diff_lines new = split(change->after, change->after_size, memory);
    for (size_t i = 0; i < moves.count; i++) {
        text_move move = moves.items[i];
        if (move.line <= old.count && move.new_line <= new.count) {
            old.items[move.line - 1].mark = '-';
            new.items[move.new_line - 1].mark = '+';
        }
    }
    diff_lines shifted = compare(&old, &new, false, memory);
    diff_lines in_step = old.count == new.count ? compare(&old, &new, true, memory) : shifted;
    return in_step.count <= shifted.count ? in_step : shifted;
}

/* git takes only paths below the current folder. */
static void append_header(GString *out, const char *start, const char *side, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *whole = g_canonicalize_filename(path, here);
    bool is_below = g_str_has_prefix(whole, here) && whole[strlen(here)] == '/';
    const char *name = whole + (is_below ? strlen(here) : 0);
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
