#include "diag/diff.h"

#include <string.h>

enum { FARTHEST_MATCH = 64 };

static diff_lines split(const char *text, size_t size, arena *memory)
{
    diff_lines lines = {0};
    for (const char *at = text, *end = text + size; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        stop = stop ? stop + 1 : end;
        *LIST_ADD(memory, lines) =
            (diff_line){.text = at, .length = (size_t)(stop - at), .mark = ' '};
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
            *LIST_ADD(memory, marked) = (diff_line){
                .text = old->items[i].text, .length = old->items[i].length, .mark = '-'};
        for (; added && j < new->count; added--, j++)
            *LIST_ADD(memory, marked) = (diff_line){
                .text = new->items[j].text, .length = new->items[j].length, .mark = '+'};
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
        if (old.items && new.items && move.line <= old.count &&move.new_line <= new.count) {
            old.items[move.line - 1].mark = '-';
            new.items[move.new_line - 1].mark = '+';
        }
    }
    diff_lines shifted = compare(&old, &new, false, memory);
    diff_lines in_step = old.count == new.count ? compare(&old, &new, true, memory) : shifted;
    return in_step.count <= shifted.count ? in_step : shifted;
}
