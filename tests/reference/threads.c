#include "threads.h"

typedef struct {
    uint64_t high, low;
} table_key;

static guint hash_key(const void *data)
{
    const table_key *key = data;
    return (guint)(key->low ^ key->low >> 32) + 65599 * (guint)key->high;
}

static gboolean are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(table_key)) == 0;
}

GHashTable *ref_new_table(void)
{
    return g_hash_table_new(hash_key, are_equal);
}

void *ref_find(ref_detector *self, GHashTable *table, uint64_t high, uint64_t low, size_t size)
{
    table_key key = {.high = high, .low = low};
    void *found = g_hash_table_lookup(table, &key);
    if (!found)
        g_hash_table_insert(table, arena_copy(&self->memory, &key, sizeof key),
                            found = g_malloc0(size));
    return found;
}

void ref_start(ref_detector *self, const run_launch *launch)
{
    uint32_t count = launch->group_count * launch->wave_count * NV_LANES;
    self->launch = launch;
    self->threads = g_new0(ref_thread, count);
    for (uint32_t i = 0; i < count; i++)
        self->threads[i] = (ref_thread){.index = i, .block = i / NV_LANES / launch->waves_in_block};

    self->pages = ref_new_table();
    self->barriers = ref_new_table();
    self->open_copies = ref_new_table();
    self->patterns = ref_new_table();
}

ref_thread *ref_thread_of(const ref_detector *self, const run_wave *wave, unsigned lane)
{
    size_t warp = (size_t)wave->group->number * self->launch->wave_count + wave->index;
    return &self->threads[warp * NV_LANES + lane];
}

bool ref_are_in_scope(const ref_detector *self, uint32_t block, run_scope scope,
                      uint32_t other_block, run_scope other_scope)
{
    uint32_t in_cluster = self->launch->extra_blocks + 1;
    run_scope needed = RUN_SCOPE_DEVICE;
    if (block == other_block || other_block == REF_ANY_BLOCK)
        needed = RUN_SCOPE_BLOCK;
    else if (block / in_cluster == other_block / in_cluster)
        needed = RUN_SCOPE_CLUSTER;
    return scope >= needed && other_scope >= needed;
}

void ref_issue(ref_detector *self, ref_access *access, ref_kind kind)
{
    access->kind = kind;
    access->time = ++self->time;

    /* The clocks of loads also say how far a thread has got, which a proxy fence goes by. */
    for (ref_thread *it = access->threads; it < access->threads + access->thread_count; it++) {
        ref_raise(&it->known.clocks[kind], it->index, access->time);
        ref_raise(&it->known.clocks[access->is_shared ? REF_SHARED_LOAD : REF_GLOBAL_LOAD],
                  it->index, access->time);
    }
}

uint32_t *ref_open_copy(ref_detector *self, const ref_thread *thread, uint32_t signal)
{
    return ref_find(self, self->open_copies, signal, thread->index, sizeof(uint32_t));
}

void ref_issue_async(ref_detector *self, ref_access *access, unsigned track, uint32_t signal)
{
    ref_stream *grouped = &access->threads->streams[track];
    bool is_counted = track == NV_SIGNALLED_TRACK;
    uint32_t *stream = is_counted ? ref_open_copy(self, access->threads, signal) : &grouped->index;
    if (!*stream) {
        *LIST_ADD(&self->memory, self->issuers) = access->threads;
        *stream = (uint32_t)self->issuers.count;
    }

    access->kind = REF_COMPLETED;
    access->stream = *stream;
    access->time = is_counted ? 1 : ++grouped->issued;
}

/* Departure: what a warp does as one belongs to each of its lanes. */
bool ref_precedes(const ref_access *earlier, ref_kind kind, const ref_access *later)
{
    for (uint32_t i = 0; i < later->thread_count; i++) {
        const ref_clock *clock = later->threads[i].known.clocks[kind];
        if (earlier->stream && ref_time_at(clock, earlier->stream) >= earlier->time)
            return true;
        for (uint32_t j = 0; !earlier->stream && j < earlier->thread_count; j++)
            if (ref_time_at(clock, earlier->threads[j].index) >= earlier->time)
                return true;
    }
    return false;
}

void ref_pass(const ref_detector *self, const ref_thread *thread, ref_knowledge *to,
              const ref_knowledge *from, unsigned kinds)
{
    if (kinds == REF_EVERYTHING || self->launch->group_count == 1) {
        ref_join(to, from, kinds);
        return;
    }

    uint32_t size = self->launch->wave_count * NV_LANES, first = thread->index / size * size;
    for (unsigned kind = 0; kind < REF_KINDS; kind++) {
        if (!(kinds >> kind & 1) || !from->clocks[kind])
            continue;
        for (uint32_t i = first; kind != REF_COMPLETED && i < first + size; i++)
            ref_raise(&to->clocks[kind], i, ref_time_at(from->clocks[kind], i));
        for (uint32_t i = 1; kind == REF_COMPLETED && i <= self->issuers.count; i++)
            if (self->issuers.items[i - 1]->index - first < size)
                ref_raise(&to->clocks[kind], i, ref_time_at(from->clocks[kind], i));
    }
}

void ref_acquire(const ref_detector *self, ref_thread *thread, const ref_releases *releases,
                 run_scope scope, unsigned kinds)
{
    for (uint32_t i = 0; i < releases->count; i++) {
        const ref_release *release = &releases->items[i];
        if (ref_are_in_scope(self, thread->block, scope, release->block, release->scope))
            ref_pass(self, thread, &thread->known, &release->known, kinds);
    }
}

void ref_observe(const ref_detector *self, ref_thread *thread, const ref_releases *releases,
                 run_ordering ordering)
{
    for (uint32_t i = 0; i < releases->count; i++) {
        const ref_release *release = &releases->items[i];
        bool is_acquired =
            run_acquires(ordering) &&
            ref_are_in_scope(self, thread->block, ordering.scope, release->block, release->scope);
        ref_knowledge *to =
            is_acquired ? &thread->known
                        : &ref_release_in(&thread->observed, release->block, release->scope)->known;
        ref_join(to, &release->known, REF_EVERYTHING);
    }
}
