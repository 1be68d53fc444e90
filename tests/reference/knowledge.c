#include "knowledge.h"

#include <glib.h>

uint32_t ref_time_at(const ref_clock *self, uint32_t index)
{
    return index - self->first < self->count ? self->times[index - self->first] : 0;
}

static void make_room(ref_clock *self, uint32_t first, uint32_t end)
{
    if (self->count) {
        first = MIN(first, self->first);
        end = MAX(end, self->first + self->count);
    }
    if (end - first == self->count)
        return;

    uint32_t *times = g_new0(uint32_t, end - first);
    if (self->count)
        memcpy(times + (self->first - first), self->times, self->count * sizeof *times);
    g_free(self->times);
    *self = (ref_clock){.first = first, .count = end - first, .times = times};
}

void ref_raise(ref_clock *self, uint32_t index, uint32_t time)
{
    ref_join_clock(self, &(ref_clock){.first = index, .count = 1, .times = &time});
}

void ref_join_clock(ref_clock *self, const ref_clock *other)
{
    size_t count = other->count;
    if (!count)
        return;
    make_room(self, other->first, other->first + other->count);
    uint32_t *times = self->times + (other->first - self->first);
    for (size_t i = 0; i < count; i++)
        times[i] = MAX(times[i], other->times[i]);
}

void ref_join(ref_knowledge *self, const ref_knowledge *other, unsigned kinds)
{
    for (unsigned kind = 0; kind < REF_KINDS; kind++)
        if (kinds >> kind & 1)
            ref_join_clock(&self->clocks[kind], &other->clocks[kind]);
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
            g_free(self->items[i].known.clocks[kind].times);
        ref_clear_releases(&self->items[i].fenced);
        ref_clear_releases(&self->items[i].observed);
    }
    g_free(self->items);
    *self = (ref_releases){0};
}
