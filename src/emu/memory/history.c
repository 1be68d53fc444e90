#include "emu/memory/history.h"

#include "base/limits.h"
#include "emu/group.h"
#include "emu/order/flags.h"

/* Lists hold 4, 16, 32, 64 and so on stamps. */
enum { LEAST_CAPACITY = 4, USUAL_CAPACITY = 16, MOST_CAPACITY = 1 << 14, SIZE_CLASSES = 15 };

/* Once a pool has this much, its long lists grow no more. */
enum { POOL_BUDGET = MIB(256) };

enum { LEAST_CHUNK = 1 << 12, MOST_CHUNK = 1 << 20, HINTS = 1024 };

typedef struct chunk {
    struct chunk *next;
    size_t size;
} chunk;

struct run_history_pool {
    chunk *chunks;
    size_t used, size; /* of the first chunk, and of all */
    run_stamp_list *free_lists[SIZE_CLASSES];
    run_flag *flags;
    /* By a hash of a list and a stamp: where one like it may be. Any value is safe. */
    uint16_t hints[HINTS];
};

/* Memory */

run_history_pool *run_history_pool_new(void)
{
    return g_try_new0(run_history_pool, 1);
}

static void free_chunks(chunk *first)
{
    while (first) {
        chunk *next = first->next;
        g_free(first);
        first = next;
    }
}

/* The newest chunk is the largest, and stays. */
void run_history_pool_reset(run_history_pool *self)
{
    if (!self->chunks)
        return;
    for (run_flag *flag = self->flags; flag; flag = flag->next_in_pool)
        run_remotes_clear(&flag->released);
    self->flags = NULL;
    free_chunks(g_steal_pointer(&self->chunks->next));
    self->used = sizeof(chunk);
    self->size = self->chunks->size;
    memset(self->free_lists, 0, sizeof self->free_lists);
}

void run_history_pool_free(run_history_pool *self)
{
    if (!self)
        return;
    run_history_pool_reset(self);
    free_chunks(self->chunks);
    g_free(self);
}

size_t run_history_pool_size(const run_history_pool *self)
{
    return self->size;
}

static void *take(run_history_pool *self, size_t size)
{
    if (!self->chunks || self->used + size > self->chunks->size) {
        size_t room = MAX(CLAMP(self->size, LEAST_CHUNK, MOST_CHUNK), sizeof(chunk) + size);
        chunk *added = g_try_malloc(room);
        if (!added)
            return NULL;
        *added = (chunk){.next = self->chunks, .size = room};
        self->chunks = added;
        self->used = sizeof(chunk);
        self->size += room;
    }
    self->used += size;
    return (char *)self->chunks + self->used - size;
}

static run_stamp_list *new_list(run_history_pool *pool, uint32_t capacity)
{
    run_stamp_list **spare = &pool->free_lists[__builtin_ctz(capacity)], *list = *spare;
    if (list)
        *spare = list->next_free;
    else if (!(list = take(pool, sizeof *list + capacity * sizeof(run_stamp))))
        return NULL;
    *list = (run_stamp_list){.capacity = capacity, .last_group = UINT32_MAX};
    return list;
}

static void free_list(run_history_pool *pool, run_stamp_list *list)
{
    run_stamp_list **spare = &pool->free_lists[__builtin_ctz(list->capacity)];
    list->next_free = *spare;
    *spare = list;
}

/* Lists */

static void summarise(run_history *self, const run_stamp *stamp)
{
    run_stamp_list *list = self->many.list;
    self->bytes |= stamp->bytes;
    list->has_observers |= stamp->observes;
    if (!stamp->is_coherent) {
        list->incoherent_bytes |= stamp->bytes;
        list->incoherent_time = MAX(list->incoherent_time, stamp->time);
    }
}

static void append(run_history *self, const run_stamp *stamp)
{
    run_stamp_list *list = self->many.list;
    list->items[list->count++] = *stamp;
    summarise(self, stamp);
}

static bool make_list(run_history *self, run_history_pool *pool)
{
    run_stamp_list *list = new_list(pool, LEAST_CAPACITY);
    if (!list)
        return false;
    run_stamp only = self->only;
    *self = (run_history){.many.list = list};
    if (only.bytes)
        append(self, &only);
    return true;
}

/* Drops the stamps that have no bytes left, and works out the summaries again. */
static void close_gaps(run_history *self)
{
    run_stamp_list *list = self->many.list;
    uint32_t count = list->count;
    list->count = list->incoherent_time = 0;
    list->incoherent_bytes = 0;
    list->has_observers = false;
    self->bytes = list->forgotten_bytes;
    for (uint32_t i = 0; i < count; i++)
        if (list->items[i].bytes)
            append(self, &list->items[i]);
}

void run_history_tidy(run_history *self, run_history_pool *pool)
{
    run_stamp_list *list = run_list_of(self);
    if (!list) {
        if (!self->bytes)
            *self = (run_history){0};
        return;
    }

    close_gaps(self);
    if (list->count > 1 || list->flags || list->forgotten_bytes)
        return;
    *self = list->count ? (run_history){.only = list->items[0]} : (run_history){0};
    free_list(pool, list);
}

void run_history_remove(run_history *self, uint64_t bytes, run_history_pool *pool)
{
    run_stamp_list *list = run_list_of(self);
    if (!(self->bytes & bytes))
        return;
    self->bytes &= ~bytes;
    if (!list) {
        run_history_tidy(self, pool);
        return;
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        uint64_t left = list->items[i].bytes & ~bytes;
        if (left && kept != i)
            list->items[kept] = list->items[i];
        if (left)
            list->items[kept++].bytes = left;
    }
    list->count = kept;
    list->forgotten_bytes &= ~bytes;
    list->incoherent_bytes &= ~bytes;
    self->many.final_bytes &= ~bytes;
    if (!kept)
        run_history_tidy(self, pool);
}

run_flag *run_history_add_flag(run_history *self, run_history_pool *pool)
{
    run_flag *flag = take(pool, sizeof *flag);
    if (!flag || (!run_list_of(self) && !make_list(self, pool)))
        return NULL;
    *flag = (run_flag){.next = self->many.list->flags, .next_in_pool = pool->flags};
    return self->many.list->flags = pool->flags = flag;
}

/* Redundant stamps */

/* Tells whether two accesses conflict with the same others, and complete in the same way. */
static bool are_of_one_kind(const run_stamp *a, const run_stamp *b)
{
    return a->track == b->track && a->strength == b->strength && a->scope == b->scope &&
           a->writes == b->writes && a->signal == b->signal && a->observes == b->observes &&
           a->repeats == b->repeats && a->keeps_value == b->keeps_value;
}

static bool are_of_one_wave(const run_stamp *a, const run_stamp *b)
{
    return a->wave == b->wave && a->group == b->group && are_of_one_kind(a, b);
}

/* Tells whether the older stamp has come to stand for both. */
static bool absorb(run_stamp *older, const run_stamp *newer, const run_keeping *keeping)
{
    bool may_merge = newer->track == RUN_AT_ISSUE || (keeping->merges_loads && !newer->writes);
    bool is_same_time =
        older->time == newer->time ||
        (may_merge && older->time > keeping->epoch_start && older->time < newer->time);
    if (older->site != newer->site || !is_same_time || !are_of_one_wave(older, newer))
        return false;

    if (run_have_same_lanes(older, newer)) {
        older->bytes |= newer->bytes;
    } else if (older->bytes == newer->bytes && !older->stride && !newer->stride &&
               older->lane != RUN_NO_LANE && newer->lane != RUN_NO_LANE &&
               (!newer->writes || run_is_atomic(newer) || newer->repeats)) {
        uint64_t lanes = keeping->lanes_are_threads ? run_lanes_at(newer, 0) : 0;
        older->mates |= (uint32_t)(lanes & ~BIT(older->lane));
    } else {
        return false;
    }
    if (newer->track == RUN_AT_ISSUE)
        older->time = newer->time;
    return true;
}

/* Takes from an older stamp what the same threads have since done again. */
static void supersede(run_stamp *older, const run_stamp *newer, const run_keeping *keeping)
{
    if (!(older->bytes & newer->bytes) || older->time > newer->time ||
        !are_of_one_wave(older, newer))
        return;
    bool covers_lanes = !keeping->lanes_are_threads || run_have_same_lanes(older, newer) ||
                        (!older->stride && !newer->stride && older->lane != RUN_NO_LANE &&
                         !(run_lanes_at(older, 0) & ~run_lanes_at(newer, 0)));
    if (covers_lanes)
        older->bytes &= ~newer->bytes;
}

static uint64_t hash_of(const run_stamp *stamp, bool with_lanes)
{
    uint64_t lanes = with_lanes ? (uint64_t)stamp->lane << 32 | stamp->mates : stamp->site;
    return run_mix(run_mix(stamp->bytes, (uint64_t)stamp->group << 8 | stamp->wave), lanes);
}

/* In a long list, a stamp is compared only with the latest that has its hash. */
static void supersede_by_hash(run_stamp_list *list, const run_keeping *keeping)
{
    uint32_t slot_count = 4 * list->capacity;
    g_autofree uint16_t *latest = g_new0(uint16_t, slot_count); /* 1 + an index */
    for (uint32_t i = list->count; i-- > 0;) {
        run_stamp *stamp = &list->items[i];
        uint16_t *slot = &latest[hash_of(stamp, keeping->lanes_are_threads) % slot_count];
        if (*slot)
            supersede(stamp, &list->items[*slot - 1], keeping);
        if (stamp->bytes)
            *slot = (uint16_t)(i + 1);
    }
}

static void compact(run_history *self, const run_stamp *added, const run_keeping *keeping)
{
    run_stamp_list *list = self->many.list;
    for (uint32_t i = 0; i < list->count; i++) {
        run_stamp *stamp = &list->items[i];
        stamp->bytes = stamp->time > keeping->floor ? stamp->bytes : 0;
        supersede(stamp, added, keeping);
    }
    if (list->count >= USUAL_CAPACITY)
        supersede_by_hash(list, keeping);
    close_gaps(self);
}

static bool grow(run_history *self, run_history_pool *pool)
{
    run_stamp_list *old = self->many.list;
    uint32_t capacity = MAX(2 * old->capacity, USUAL_CAPACITY);
    run_stamp_list *grown = new_list(pool, capacity);
    if (!grown)
        return false;
    memcpy(grown, old, sizeof *old + old->count * sizeof(run_stamp));
    grown->capacity = capacity;
    self->many.list = grown;
    free_list(pool, old);
    return true;
}

/* Forgets the older half, for a list that cannot grow. */
static void forget(run_history *self)
{
    run_stamp_list *list = self->many.list;
    for (uint32_t i = 0; i < list->count / 2; i++) {
        list->forgotten_bytes |= list->items[i].bytes;
        list->items[i].bytes = 0;
    }
    close_gaps(self);
}

static bool make_room(run_history *self, const run_stamp *added, const run_keeping *keeping)
{
    run_stamp_list *list = self->many.list;
    compact(self, added, keeping);
    if (list->count <= list->capacity / 2 + 1)
        return true;

    bool is_over_budget = list->capacity > USUAL_CAPACITY && keeping->pool->size > POOL_BUDGET;
    if (list->capacity < MOST_CAPACITY && !is_over_budget)
        return grow(self, keeping->pool);
    forget(self);
    return true;
}

static bool add_to_list(run_history *self, const run_stamp *stamp, const run_keeping *keeping)
{
    run_stamp_list *list = self->many.list;
    run_stamp *alike = list->count ? &list->items[list->count - 1] : NULL;
    if (alike && absorb(alike, stamp, keeping)) {
        summarise(self, alike);
        return true;
    }

    /* A stamp may join any other like it, unless it matters which write came last. */
    uint16_t unused, *hint = &unused;
    bool may_move = !stamp->writes || (stamp->is_coherent && !list->has_observers && !list->flags);
    if (list->count >= LEAST_CAPACITY && may_move && !stamp->repeats) {
        hint = &keeping->pool->hints[(hash_of(stamp, false) ^ (uintptr_t)self >> 5) % HINTS];
        if (*hint < list->count && absorb(&list->items[*hint], stamp, keeping)) {
            summarise(self, &list->items[*hint]);
            return true;
        }
    }

    if (list->count == list->capacity && !make_room(self, stamp, keeping))
        return false;
    *hint = (uint16_t)self->many.list->count;
    append(self, stamp);
    return true;
}

bool run_history_add_to_others(run_history *self, const run_stamp *stamp,
                               const run_keeping *keeping)
{
    if (run_list_of(self))
        return add_to_list(self, stamp, keeping);

    run_stamp *only = &self->only;
    if (absorb(only, stamp, keeping))
        return true;
    supersede(only, stamp, keeping);
    if (!only->bytes || only->time <= keeping->floor) {
        *only = *stamp;
        return true;
    }
    if (!make_list(self, keeping->pool))
        return false;
    append(self, stamp);
    return true;
}

/* Final stamps */

bool run_is_final(const run_launch *launch, const run_stamp *stamp)
{
    uint32_t group = stamp->group - launch->epoch.first_group;
    if (group >= launch->epoch.group_count)
        return false;
    uint32_t from = atomic_load_explicit(&launch->final_from[group], memory_order_relaxed);
    return from && stamp->time >= from;
}

static void blur(run_stamp *into, const run_stamp *other)
{
    into->bytes |= other->bytes;
    into->has_many_waves |= other->has_many_waves || other->wave != into->wave;
    into->has_many_groups |= other->has_many_groups || other->group != into->group;
    into->lane = RUN_NO_LANE;
    into->mates = 0;
    into->stride = 0;
    into->phase = 0;
}

/* Merges each final stamp into the newest of its site. */
static void merge_final(run_stamp_list *list, const run_launch *launch)
{
    enum { MOST_SITES = 16 };
    run_stamp *newest[MOST_SITES];
    unsigned site_count = 0;
    for (uint32_t i = list->count; i-- > 0;) {
        run_stamp *stamp = &list->items[i];
        if (!run_is_final(launch, stamp))
            continue;
        unsigned n = 0;
        while (n < site_count &&
               (newest[n]->site != stamp->site || newest[n]->repeats != stamp->repeats))
            n++;

        if (n < site_count) {
            blur(newest[n], stamp);
            stamp->bytes = 0;
        } else if (site_count < MOST_SITES) {
            newest[site_count++] = stamp;
        }
    }
}

/* Tells whether one final read is all that the list needs, and if so leaves only that. */
static bool keep_widest_read(run_history *self, const run_launch *launch)
{
    run_stamp_list *list = self->many.list;
    for (uint32_t i = 0; i < list->count; i++) {
        const run_stamp *stamp = &list->items[i];
        if (stamp->bytes == self->bytes && stamp->strength == RUN_PLAIN &&
            run_is_final(launch, stamp)) {
            list->items[0] = *stamp;
            list->count = 1;
            list->forgotten_bytes = 0;
            return true;
        }
    }
    return false;
}

void run_history_seal(run_history *self, run_side side, const run_launch *launch,
                      run_history_pool *pool)
{
    run_stamp_list *list = run_list_of(self);
    if (!list || list->flags || (side == RUN_WRITES && list->has_observers))
        return;
    /* Where groups release their accesses, lists grow long and have nothing to merge. */
    if (list->count > USUAL_CAPACITY && !run_is_final(launch, &list->items[list->count - 1]))
        return;

    /* In a small launch, a few stores keep their lanes for the sake of messages. */
    enum { SMALL_LAUNCH = 64 };
    bool keeps_lanes = list->count <= LEAST_CAPACITY && list->incoherent_bytes &&
                       launch->group_count <= SMALL_LAUNCH;
    bool merges = side == RUN_READS ? !keep_widest_read(self, launch) : !keeps_lanes;
    if (merges)
        merge_final(list, launch);

    for (uint32_t i = 0; i < list->count; i++) {
        const run_stamp *stamp = &list->items[i];
        bool stands_for_all = side == RUN_READS ? stamp->strength == RUN_PLAIN : stamp->is_coherent;
        if (stands_for_all && run_is_final(launch, stamp))
            self->many.final_bytes |= stamp->bytes;
    }
    run_history_tidy(self, pool);
}
