#include "fix/inline.h"

#include "fix/edits.h"

/* Repairs that meet at one place wait for a later round, as do those that a repair uncovers. */
enum { MOST_ROUNDS = 24 };

typedef struct {
    asm_survey *survey;
    size_t count; /* of listed sources */
    edits *by_source;
    GPtrArray *chosen;
} fix_round;

static edit edit_of(const asm_edit *from)
{
    return (edit){from->spot.offset, from->spot.length, from->text};
}

static void choose(fix_round *self, asm_draft *draft)
{
    if (!draft->edits.count || draft->is_unrepairable || !asm_survey_shows(self->survey, draft))
        return;
    for (size_t i = 0; i < draft->edits.count; i++) {
        const asm_edit *next = &draft->edits.items[i];
        if (next->spot.source->index >= self->count ||
            !edits_admit(&self->by_source[next->spot.source->index], edit_of(next)))
            return;
    }
    for (size_t i = 0; i < draft->edits.count; i++)
        edits_add(&self->by_source[draft->edits.items[i].spot.source->index],
                  edit_of(&draft->edits.items[i]));
    g_ptr_array_add(self->chosen, draft);
}

static asm_survey survey_edited(const fix_round *self)
{
    asm_survey next = {self->survey->options, self->survey->isas, self->survey->threads};
    g_autofree cxx_source **sources = g_new(cxx_source *, self->count);
    for (size_t i = 0; i < self->count; i++) {
        const cxx_source *old = self->survey->tree->sources.items[i];
        size_t start = (size_t)(old->text - old->whole);
        GString *text = edits_apply(&self->by_source[i], old->whole, start + old->size, start);
        size_t size = text->len;
        sources[i] = cxx_source_new(old->path, g_string_free(text, FALSE), size);
    }
    asm_survey_run(&next, sources, self->count);
    return next;
}

typedef struct {
    GHashTable *drafts;
    size_t unread, statements;
} census;

static census take_census(const asm_survey *survey)
{
    census taken = {g_hash_table_new(asm_draft_hash, asm_draft_equal)};
    for (size_t f = 0; f < survey->tree->listed_count; f++) {
        taken.statements += survey->files[f].statements;
        for (size_t i = 0; i < survey->files[f].drafts.count; i++) {
            asm_draft *draft = survey->files[f].drafts.items[i];
            taken.unread += draft->rule == RULE_UNREAD_TEMPLATE;
            if (!draft->is_ignored && !draft->is_unrepairable)
                g_hash_table_add(taken.drafts, draft);
        }
    }
    return taken;
}

/* A repair has failed if its finding stays, or if its statement can no longer be read. */
static bool has_failed(const fix_round *self, const asm_draft *draft, const census *after)
{
    asm_draft same = *draft;
    if (draft->spot.source->index < self->count)
        same.spot.offset =
            edits_moved(&self->by_source[draft->spot.source->index], draft->spot.offset);
    asm_draft unread = {.rule = RULE_UNREAD_TEMPLATE, .level = ASM_NOTE, .spot = same.spot};
    const asm_draft *left = g_hash_table_lookup(after->drafts, &same);
    return (left && strcmp(left->message, draft->message) == 0) ||
           g_hash_table_contains(after->drafts, &unread);
}

static void count_repairs(const fix_round *self, size_t *repairs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(asm_draft_hash, asm_draft_equal);
    for (guint i = 0; i < self->chosen->len; i++) {
        const asm_draft *draft = self->chosen->pdata[i];
        bool is_new = g_hash_table_add(seen, self->chosen->pdata[i]);
        for (size_t n = 0; n < draft->edits.count; n++) {
            size_t *count = &repairs[draft->edits.items[n].spot.source->index];
            *count += (is_new && !n) || !*count;
        }
    }
}

/* Returns false if nothing more can be done. */
static bool try_round(fix_round *self, size_t *repairs)
{
    for (size_t f = 0; f < self->count; f++)
        for (size_t i = 0; i < self->survey->files[f].drafts.count; i++)
            choose(self, self->survey->files[f].drafts.items[i]);
    if (!self->chosen->len)
        return false;
    asm_survey next = survey_edited(self);
    census before = take_census(self->survey), after = take_census(&next);
    bool any_failed = false;
    for (guint i = 0; i < self->chosen->len; i++) {
        asm_draft *draft = self->chosen->pdata[i];
        any_failed |= draft->is_unrepairable = has_failed(self, draft, &after);
    }
    bool is_sound =
        !any_failed && after.unread <= before.unread && after.statements == before.statements;
    g_hash_table_destroy(before.drafts);
    g_hash_table_destroy(after.drafts);
    if (is_sound)
        count_repairs(self, repairs);
    asm_survey_free(is_sound ? self->survey : &next);
    if (is_sound)
        *self->survey = next;
    return is_sound || any_failed;
}

void fix_inline(asm_survey *survey, size_t *repairs)
{
    size_t count = survey->tree->listed_count;
    g_autofree edits *by_source = g_new0(edits, count);
    bool goes_on = true;
    for (int n = 0; goes_on && n < MOST_ROUNDS; n++) {
        g_autoptr(GPtrArray) chosen = g_ptr_array_new();
        goes_on = try_round(&(fix_round){survey, count, by_source, chosen}, repairs);
        for (size_t i = 0; i < count; i++)
            edits_clear(&by_source[i]);
    }
}
