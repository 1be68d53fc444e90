#include "fix/log.h"

#include "diag/diff.h"
#include "diag/findings.h"
#include "diag/rules.h"

#include <string.h>

static void free_reasons(void *reasons)
{
    reasons_free(reasons);
    g_free(reasons);
}

void fix_log_open(fix_log *self)
{
    *self =
        (fix_log){.reasons = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_reasons)};
}

static const char *trimmed(const diff_line *line, arena *memory)
{
    return g_strstrip(arena_slice(memory, line->text, line->length));
}

/* Turns the insertion into a move, and empties the removal. */
static void join_move(ifl_edit *removal, ifl_edit *insertion)
{
    insertion->kind = IFL_MOVED;
    insertion->line = removal->line;
    insertion->before = g_steal_pointer(&removal->before);
}

static void join_known_moves(ifl_edit *edits, size_t count, text_moves moves)
{
    g_autoptr(GHashTable) removals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) insertions = g_hash_table_new(NULL, NULL);
    for (ifl_edit *next = edits; next < edits + count; next++) {
        if (next->kind == IFL_REMOVED)
            g_hash_table_insert(removals, GUINT_TO_POINTER(next->line), next);
        else
            g_hash_table_insert(insertions, GUINT_TO_POINTER(next->new_line), next);
    }
    for (size_t i = 0; i < moves.count; i++) {
        ifl_edit *removal = g_hash_table_lookup(removals, GUINT_TO_POINTER(moves.items[i].line));
        ifl_edit *insertion =
            g_hash_table_lookup(insertions, GUINT_TO_POINTER(moves.items[i].new_line));
        if (removal && insertion)
            join_move(removal, insertion);
    }
}

/* Any other line that goes in one place and comes in another, such as a wait, has moved too. */
static void join_other_moves(ifl_edit *edits, size_t count)
{
    g_autoptr(GHashTable) inserted =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    for (ifl_edit *next = edits; next < edits + count; next++) {
        const char *text = next->after ? next->after : next->before;
        if (!text || next->kind == IFL_MOVED)
            continue;
        GQueue *alike = g_hash_table_lookup(inserted, text);
        if (!alike)
            g_hash_table_insert(inserted, (char *)text, alike = g_queue_new());
        ifl_edit *other = g_queue_peek_tail(alike);
        if (!other || other->kind == next->kind) {
            g_queue_push_tail(alike, next);
            continue;
        }
        g_queue_pop_tail(alike);
        if (other->after)
            join_move(next, other);
        else
            join_move(other, next);
    }
}

/* In one run of changed lines, the first removal and the first insertion are a replacement. */
static void join_replacements(ifl_edit *edits, size_t count)
{
    for (size_t first = 0, end; first < count; first = MAX(end, first + 1)) {
        for (end = first;
             end < count && !edits[end].after && edits[end].new_line == edits[first].new_line;)
            end++;
        uint32_t line = edits[first].line + (uint32_t)(end - first);
        for (size_t gone = first, come = end; gone < end && come < count; gone++) {
            if (!edits[gone].before || edits[come].kind != IFL_INSERTED || edits[come].line != line)
                continue;
            edits[come].kind = IFL_REPLACED;
            edits[come].line = edits[gone].line;
            edits[come++].before = g_steal_pointer(&edits[gone].before);
        }
    }
}

static void add_edits(fix_log *self, const char *path, const ifl_change *change, text_moves moves)
{
    arena scratch = {0};
    LIST(ifl_edit) edits = {0};
    diff_lines lines = diff_compare(change, moves, &scratch);
    uint32_t line = 1, new_line = 1;
    for (size_t i = 0; i < lines.count; i++) {
        char mark = lines.items[i].mark;
        if (mark != ' ') {
            const char *text = trimmed(&lines.items[i], &self->memory);
            ifl_edit edit = {.file = path, .line = line, .new_line = new_line};
            if (mark == '+') {
                edit.kind = IFL_INSERTED;
                edit.after = text;
            } else {
                edit.kind = IFL_REMOVED;
                edit.before = text;
            }
            *LIST_ADD(&scratch, edits) = edit;
        }
        line += mark != '+';
        new_line += mark != '-';
    }

    join_known_moves(edits.items, edits.count, moves);
    if (change->hoisted)
        join_other_moves(edits.items, edits.count);
    join_replacements(edits.items, edits.count);

    for (size_t i = 0; i < edits.count; i++)
        if (edits.items[i].before || edits.items[i].after)
            *LIST_ADD(&self->memory, self->edits) = edits.items[i];
    arena_free(&scratch);
}

static int compare_remarks(const void *left, const void *right)
{
    const fix_remark *a = left, *b = right;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : strcmp(a->message, b->message);
}

void fix_log_add(fix_log *self, const ifl_change *change, fix_reasons *reasons)
{
    char *path = arena_string(&self->memory, change->path);
    if (change->repairs)
        add_edits(self, path, change, reasons->moves);
    if (reasons->remarks.count)
        qsort(reasons->remarks.items, reasons->remarks.count, sizeof(fix_remark), compare_remarks);
    for (size_t i = 0; i < reasons->remarks.count; i++) {
        const fix_remark *remark = &reasons->remarks.items[i];
        if (i && compare_remarks(remark - 1, remark) == 0)
            continue;
        *LIST_ADD(&self->memory, self->remarks) =
            (ifl_refusal){.place = {.file = path, .line = remark->line},
                          .message = arena_string(&self->memory, remark->message)};
    }
    g_hash_table_insert(self->reasons, path, g_memdup2(reasons, sizeof *reasons));
}

static const char *reason_for(const fix_log *self, const ifl_options *options,
                              const ifl_finding *finding)
{
    const fix_reasons *reasons =
        finding->place.file ? g_hash_table_lookup(self->reasons, finding->place.file) : NULL;
    if (finding->place.symbol || !finding->place.line)
        return "fix edits only source, and this is compiled code";
    if (!reasons)
        return "fix edits only the assembly and the asm statements of the files that it is given, "
               "and this line is in none of them";
    if (reasons->for_all)
        return reasons->for_all;
    const char *given = reasons_find(reasons, finding->place.line, finding->rule);
    if (given)
        return given;
    if (finding->rule == rule_name(RULE_TOO_STRONG))
        return options->tightens ? "--tighten could not weaken this line in every use of it"
                                 : "waits are weakened only with --tighten";
    if (finding->severity == IFL_NOTE && !options->pedantic)
        return "notes are repaired only with --pedantic";
    return "the right repair depends on what the code is meant to do, so it is left to you";
}

void fix_log_close(fix_log *self, const ifl_options *options, ifl_report *report)
{
    arena *memory = findings_memory(report);
    size_t count = report->finding_count + self->remarks.count;
    ifl_refusal *refusals = ARENA_ARRAY(memory, ifl_refusal, count + 1);
    for (size_t i = 0; i < report->finding_count; i++) {
        const ifl_finding *finding = &report->findings[i];
        refusals[i] =
            (ifl_refusal){.place = finding->place,
                          .rule = finding->rule,
                          .message = arena_string(memory, reason_for(self, options, finding))};
    }
    for (size_t i = 0; i < self->remarks.count; i++) {
        ifl_refusal *refusal = &refusals[report->finding_count + i];
        *refusal = self->remarks.items[i];
        refusal->place.file = arena_string(memory, refusal->place.file);
        refusal->message = arena_string(memory, refusal->message);
    }

    ifl_edit *edits = ARENA_ARRAY(memory, ifl_edit, self->edits.count + 1);
    for (size_t i = 0; i < self->edits.count; i++) {
        edits[i] = self->edits.items[i];
        edits[i].file = arena_string(memory, edits[i].file);
        edits[i].before = arena_string(memory, edits[i].before);
        edits[i].after = arena_string(memory, edits[i].after);
    }
    report->edits = edits;
    report->edit_count = self->edits.count;
    report->refusals = refusals;
    report->refusal_count = count;
    g_hash_table_destroy(self->reasons);
    arena_free(&self->memory);
}
