#include "knowledge.h"

#include <glib.h>

/* It has the times of a range of indices, and 0 for the others. */
struct ref_clock {
    uint32_t holders, first, end;
    uint32_t times[];
};

uint32_t ref_time_at(const ref_clock *self, uint32_t index)
{
    return self && index >= self->first && index < self->end ? self->times[index - self->first] : 0;
}

static void replace(ref_clock **self, ref_clock *other)
{
    if (other)
        other->holders++;
    if (*self && !--(*self)->holders)
        g_free(*self);
    *self = other;
}

/* Gives the times from first to end, in a clock that nobody else holds. */
static uint32_t *times_to_change(ref_clock **self, uint32_t first, uint32_t end)
{
    const ref_clock *old = *self;
    if (!old || old->holders > 1 || first < old->first || end > old->end) {
        uint32_t from = old ? MIN(first, old->first) : first, to = old ? MAX(end, old->end) : end;
        ref_clock *copy = g_malloc0(sizeof *copy + (to - from) * sizeof(uint32_t));
        copy->first = from;
        copy->end = to;
        if (old)
            memcpy(copy->times + (old->first - from), old->times,
                   (old->end - old->first) * sizeof(uint32_t));
        replace(self, copy);
    }
    return (*self)->times + (first - (*self)->first);
}

void ref_raise(ref_clock **self, uint32_t index, uint32_t time)
{
    if (time > ref_time_at(*self, index))
        *times_to_change(self, index, index + 1) = time;
}

static bool includes(const ref_clock *self, const ref_clock *other)
{
    if (!other || self == other)
        return true;
    if (!self || other->first < self->first || other->end > self->end)
        return false;

    const uint32_t *times = self->times + (other->first - self->first);
    uint32_t later = 0;
    for (size_t i = 0; i < other->end - other->first; i++)
        later += other->times[i] > times[i];
    return !later;
}

void ref_join_clock(ref_clock **self, ref_clock *other)
{
    if (includes(other, *self)) {
        replace(self, other);
    } else if (!includes(*self, other)) {
        size_t count = other->end - other->first;
        uint32_t *times = times_to_change(self, other->first, other->end);
        for (size_t i = 0; i < count; i++)
            times[i] = MAX(times[i], other->times[i]);
    }
}

void ref_join(ref_knowledge *self, const ref_knowledge *other, unsigned kinds)
{
    for (unsigned kind = 0; kind < REF_KINDS; kind++)
        if (kinds >> kind & 1)
            ref_join_clock(&self->clocks[kind], other->clocks[kind]);
}

ref_release *ref_release_in(ref_releases *self, uint32_t block, run_scope scope)
{
    for (uint32_t i = 0; i < self->count; i++)
        if (self->items[i].block == block && self->items[i].scope == scope)
            return &self->items[i];
    self->items = g_renew(ref_release, self->items, self->count + 1);
    self->items[self->count] = (ref_release){.block = block, .scope = scope};
    return &self->items[self->count++];
}

void ref_join_releases(ref_releases *self, const ref_releases *other)
{
    for (uint32_t i = 0; i < other->count; i++) {
        const ref_release *added = &other->items[i];
        ref_join(&ref_release_in(self, added->block, added->scope)->known, &added->known,
                 REF_EVERYTHING);
    }
}

void ref_clear_releases(ref_releases *self)
{
    for (uint32_t i = 0; i < self->count; i++) {
        for (unsigned kind = 0; kind < REF_KINDS; kind++)
            replace(&self->items[i].known.clocks[kind], NULL);
        ref_clear_releases(&self->items[i].fenced);
        ref_clear_releases(&self->items[i].observed);
    }
    g_free(self->items);
    *self = (ref_releases){0};
}
