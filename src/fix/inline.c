#include "fix/inline.h"

#include "fix/text_edits.h"

/* Repairs that meet at one place wait for a later round, as do those that a repair uncovers. */
enum { MOST_ROUNDS = 24 };

typedef struct {
    asm_survey *survey;
    size_t count; /* of listed sources */
    text_edits *by_source;
    GPtrArray *chosen;
} fix_round;

static text_edit edit_of(const asm_edit *from)
{
    return (text_edit){
        .offset = from->range.offset, .length = from->range.length, .text = from->text};
}

static void choose(fix_round *self, asm_diagnostic *diag)
{
    if (!diag->edits.count || diag->obstacle || !asm_survey_shows(self->survey, diag))
        return;
    for (size_t i = 0; i < diag->edits.count; i++) {
        const asm_edit *next = &diag->edits.items[i];
        if (next->range.source->index >= self->count ||
            !text_edits_admit(&self->by_source[next->range.source->index], edit_of(next)))
            return;
    }
    for (size_t i = 0; i < diag->edits.count; i++)
        text_edits_add(&self->by_source[diag->edits.items[i].range.source->index],
                       edit_of(&diag->edits.items[i]));
    g_ptr_array_add(self->chosen, diag);
}

static asm_survey survey_edited(const fix_round *self)
{
    asm_survey next = {.options = self->survey->options,
                       .dialects = self->survey->dialects,
                       .threads = self->survey->threads};
    g_autofree cxx_source **sources = g_new(cxx_source *, self->count);
    for (size_t i = 0; i < self->count; i++) {
        const cxx_source *old = self->survey->tree->sources.items[i];
        size_t start = (size_t)(old->text - old->raw);
        GString *text = text_edits_apply(&self->by_source[i], old->raw, start + old->size, start);
        size_t size = text->len;
        sources[i] = cxx_source_new(old->path, g_string_free(text, FALSE), size);
    }
    asm_survey_run(&next, sources, self->count);
    return next;
}

typedef struct {
    GHashTable *diagnostics;
    size_t unread, statements;
} census;

static census take_census(const asm_survey *survey)
{
    census taken = {.diagnostics = g_hash_table_new(asm_diagnostic_hash, asm_diagnostic_equal)};
    for (size_t f = 0; f < survey->tree->listed_count; f++) {
        taken.statements += survey->files[f].statements;
        for (size_t i = 0; i < survey->files[f].diagnostics.count; i++) {
            asm_diagnostic *diag = survey->files[f].diagnostics.items[i];
            taken.unread += diag->rule == RULE_UNREAD_TEMPLATE;
            if (!diag->is_ignored && (!diag->obstacle || diag->rule == RULE_MISPLACED))
                g_hash_table_add(taken.diagnostics, diag);
        }
    }
    return taken;
}

/*
 * A finding that is left and asks for other edits is a further fault, which the repair uncovered.
 */
static bool asks_for_the_same(const asm_diagnostic *left, const asm_diagnostic *repaired)
{
    if (left->cause != repaired->cause || left->edits.count != repaired->edits.count)
        return false;
    for (size_t i = 0; i < left->edits.count; i++)
        if (!g_str_equal(left->edits.items[i].text, repaired->edits.items[i].text))
            return false;
    return true;
}

/* A repair has failed if its finding stays, or if any variant of its statement is now malformed. */
static bool has_failed(const fix_round *self, const asm_diagnostic *diag, const census *before,
                       const census *after)
{
    asm_diagnostic same = *diag;
    if (diag->range.source->index < self->count)
        same.range.offset =
            text_edits_moved(&self->by_source[diag->range.source->index], diag->range.offset);
    asm_diagnostic unread = {.rule = RULE_UNREAD_TEMPLATE, .level = ASM_NOTE, .range = same.range};
    asm_diagnostic misplaced = {.rule = RULE_MISPLACED, .level = ASM_ERROR, .range = diag->range};
    bool was_misplaced = g_hash_table_contains(before->diagnostics, &misplaced);
    misplaced.range = same.range;
    const asm_diagnostic *left = g_hash_table_lookup(after->diagnostics, &same);
    return (left && asks_for_the_same(left, diag)) ||
           g_hash_table_contains(after->diagnostics, &unread) ||
           (!was_misplaced && g_hash_table_contains(after->diagnostics, &misplaced));
}

static void count_repairs(const fix_round *self, size_t *repairs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(asm_diagnostic_hash, asm_diagnostic_equal);
    for (guint i = 0; i < self->chosen->len; i++) {
        const asm_diagnostic *diag = self->chosen->pdata[i];
        bool is_new = g_hash_table_add(seen, self->chosen->pdata[i]);
        for (size_t n = 0; n < diag->edits.count; n++) {
            size_t *count = &repairs[diag->edits.items[n].range.source->index];
            *count += (is_new && !n) || !*count;
        }
    }
}

/* Returns false if nothing more can be done. */
static bool try_round(fix_round *self, size_t *repairs)
{
    for (size_t f = 0; f < self->count; f++)
        for (size_t i = 0; i < self->survey->files[f].diagnostics.count; i++)
            choose(self, self->survey->files[f].diagnostics.items[i]);
    if (!self->chosen->len)
        return false;

    asm_survey next = survey_edited(self);
    census before = take_census(self->survey), after = take_census(&next);
    bool any_failed = false;
    for (guint i = 0; i < self->chosen->len; i++) {
        asm_diagnostic *diag = self->chosen->pdata[i];
        bool fails = has_failed(self, diag, &before, &after);
        asm_decline(diag, fails,
                    "the edit that was tried did not put it right, or spoilt the statement in "
                    "another build");
        any_failed |= fails;
    }

    bool is_sound =
        !any_failed && after.unread <= before.unread && after.statements == before.statements;
    g_hash_table_destroy(before.diagnostics);
    g_hash_table_destroy(after.diagnostics);
    if (is_sound)
        count_repairs(self, repairs);
    asm_survey_free(is_sound ? self->survey : &next);
    if (is_sound)
        *self->survey = next;
    return is_sound || any_failed;
}

/* Gives NULL for a finding that never has an edit. */
static const char *obstacle_to(const asm_diagnostic *diag, size_t listed_count)
{
    if (diag->obstacle || !diag->edits.count)
        return diag->obstacle;
    for (size_t i = 0; i < diag->edits.count; i++)
        if (diag->edits.items[i].range.source->index >= listed_count)
            return "the edit belongs in a macro of a file that was not named; name that file too";
    return "the edit could not be made together with the others in the file";
}

static void explain(asm_survey *survey, fix_reasons *reasons)
{
    size_t count = survey->tree->listed_count;
    for (size_t f = 0; f < count; f++) {
        for (size_t i = 0; i < survey->files[f].diagnostics.count; i++) {
            const asm_diagnostic *diag = survey->files[f].diagnostics.items[i];
            const char *obstacle = obstacle_to(diag, count);
            if (obstacle && diag->range.source->index < count && asm_survey_shows(survey, diag))
                reasons_add(&reasons[diag->range.source->index],
                            asm_survey_place(survey, asm_shown_range(diag)).line,
                            rule_name(diag->rule), obstacle);
        }
    }
}

void fix_inline(asm_survey *survey, size_t *repairs, fix_reasons *reasons)
{
    size_t count = survey->tree->listed_count;
    g_autofree text_edits *by_source = g_new0(text_edits, count);
    bool goes_on = true;
    for (int n = 0; goes_on && n < MOST_ROUNDS; n++) {
        g_autoptr(GPtrArray) chosen = g_ptr_array_new();
        goes_on = try_round(
            &(fix_round){
                .survey = survey, .count = count, .by_source = by_source, .chosen = chosen},
            repairs);
        for (size_t i = 0; i < count; i++)
            text_edits_clear(&by_source[i]);
    }
    explain(survey, reasons);
}
