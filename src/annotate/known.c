/*
 * One pass in address order, with one state, so that time is linear. A jump's target keeps what
 * was learnt before the jump and has survived since: that holds on both paths. Loops that overlap
 * are taken as one, and whatever is written in them is forgotten before they start.
 */
#include "annotate/known.h"

static void forget_since(known_values *self, uint32_t since)
{
    while (self->learnt.count && self->learnt.items[self->learnt.count - 1].since >= since)
        self->meanings[self->learnt.items[--self->learnt.count].reg] = NULL;
}

static void forget_effects(known_values *self, const annotate_step *step)
{
    for (size_t i = 0; i < step->writes.count; i++) {
        annotate_range range = step->writes.items[i];
        for (uint32_t reg = range.reg;
             reg < MIN(range.reg + range.count, self->code->register_count); reg++)
            self->meanings[reg] = NULL;
    }
    if (step->forgets)
        forget_since(self, 0);
    self->lanes_changed |= step->lanes != LANES_KEPT;
    while (step->lanes == LANES_CHANGED && self->partial.count)
        self->meanings[self->partial.items[--self->partial.count]] = NULL;
}

static void remember(known_values *self, known_entry entry, const annotate_meaning *meaning)
{
    if (self->is_blind || !meaning || entry.reg >= self->code->register_count)
        return;
    self->meanings[entry.reg] = meaning;
    *LIST_ADD(self->code->memory, self->learnt) = entry;
    if (self->lanes_changed && (entry.reg >= self->code->first_per_lane || *meaning->addends))
        *LIST_ADD(self->code->memory, self->partial) = entry.reg;
}

void known_start(known_values *self, const annotate_code *code)
{
    size_t count = code->steps.count;
    *self = (known_values){
        .code = code,
        .meanings = ARENA_ZEROED(code->memory, const annotate_meaning *, code->register_count + 1),
        .first_source = ARENA_ZEROED(code->memory, uint32_t, count + 1),
        .last_source = ARENA_ZEROED(code->memory, uint32_t, count + 1)};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t target = code->steps.items[i].target;
        self->is_blind |= code->steps.items[i].escapes;
        if (target && target - 1 <= i)
            self->last_source[target - 1] = i + 1;
        else if (target && target <= count && !self->first_source[target - 1])
            self->first_source[target - 1] = i + 1;
    }
    for (uint32_t reg = 0; code->at_entry && reg < code->register_count; reg++)
        remember(self, (known_entry){.reg = reg, .since = 0}, code->at_entry[reg]);
}

static void join(known_values *self, uint32_t index)
{
    bool is_cut_off = index && self->code->steps.items[index - 1].stops;
    if (is_cut_off && !self->first_source[index] && !self->last_source[index])
        forget_since(self, 0);
    else if (self->first_source[index])
        forget_since(self, self->first_source[index]);
}

void known_arrive(known_values *self, uint32_t index)
{
    join(self, index);
    if (!self->last_source[index])
        return;
    if (index < self->loop_end) {
        forget_since(self, self->loop_start + 1);
        return;
    }
    self->loop_start = index;
    self->loop_end = index + 1;
    for (uint32_t i = index; i < self->loop_end; i++) {
        self->loop_end = MAX(self->loop_end, self->last_source[i]);
        join(self, i);
        forget_effects(self, &self->code->steps.items[i]);
    }
}

void known_leave(known_values *self, uint32_t index)
{
    forget_effects(self, &self->code->steps.items[index]);
}

void known_learn(known_values *self, uint32_t index, uint32_t reg, const annotate_meaning *meaning)
{
    remember(self, (known_entry){.reg = reg, .since = index + 1}, meaning);
}

static const annotate_meaning *in_each(const known_values *self, annotate_range place)
{
    if (!place.count || place.reg + place.count > self->code->register_count)
        return NULL;
    for (uint32_t i = 1; i < place.count; i++)
        if (self->meanings[place.reg + i] != self->meanings[place.reg])
            return NULL;
    return self->meanings[place.reg];
}

static const annotate_meaning *word_in(const known_values *self, uint32_t reg)
{
    const annotate_meaning *word = in_each(self, (annotate_range){.reg = reg, .count = 1});
    return word && !word->is_descriptor && !*word->addends ? word : NULL;
}

const annotate_meaning *known_of(const known_values *self, const annotate_slot *slot)
{
    if (slot->fixed || !slot->count)
        return slot->fixed;
    if (slot->count == 1)
        return word_in(self, slot->reg);
    if (slot->count == 2)
        return meaning_pair(self->code->memory, word_in(self, slot->reg),
                            word_in(self, slot->reg + 1));
    const annotate_meaning *all =
        in_each(self, (annotate_range){.reg = slot->reg, .count = slot->count});
    return all && all->is_descriptor && slot->count == MEANING_DESCRIPTOR_WORDS ? all : NULL;
}

const annotate_meaning *known_carry(const known_values *self, annotate_range place)
{
    const annotate_meaning *carry = in_each(self, place);
    return carry && *carry->addends ? carry : NULL;
}
