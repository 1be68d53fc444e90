/*
 * A shadow is a tree, as a page table is, and no deeper than its allocation needs. Its nodes,
 * pages and lines are cut from chunks, so to empty it is to drop the root and hand back the chunks.
 * Lines are never cleared: a page's set of touched lines says which of them are valid.
 */
#include "emu/memory/shadow.h"

#include "base/bits.h"
#include "base/pages.h"

#include <glib.h>
#include <stdatomic.h>
#include <string.h>

enum { PAGE_BITS = 12, PAGE_LINES = (1 << PAGE_BITS) / RUN_LINE, NODE_BITS = 6 };
_Static_assert(PAGE_LINES == 64, "a set of a page's lines has 64 bits");

/* A shadow's chunks double in size up to this. Only those of full size are used again. */
enum { LEAST_CHUNK = 256, FULL_CHUNK = 1 << 18 };

/*
 * The stamps of lines that consecutive threads have touched at one site. From one line to the next
 * the lane moves on, and carries into the wave and the group. The waves of a group take turns to do
 * the same, so their times lie evenly apart. A line joins only if it is just as this predicts.
 */
typedef struct {
    run_stamp origin;    /* of the first line that was touched */
    int32_t time_step;   /* from one wave to the next */
    uint16_t wave_count; /* of a group */
    uint8_t lane_bits;   /* of a lane's number */
    uint8_t origin_line;
    bool has_time_step; /* not until a line has come from a wave of another number */
} range;

typedef struct {
    _Atomic uint64_t touched;     /* a set of lines */
    _Atomic(run_history *) lines; /* NULL for as long as the range describes them */
    range range;
} page_side;

typedef struct run_shadow_page {
    atomic_bool is_locked;
    _Atomic uint64_t sealed; /* a set of lines */
    page_side sides[RUN_SIDES];
} page;

typedef struct {
    _Atomic(void *) children[1 << NODE_BITS];
} node;

typedef struct chunk {
    struct chunk *next;
    size_t size;
} chunk;

struct run_shadow_pool {
    GMutex lock;
    GQueue in_use; /* the shadows that have stamps */
    chunk *spare;
    GPtrArray *history_pools;
    _Atomic size_t size;
};

struct run_shadow {
    _Atomic(void *) root;
    uint8_t depth;         /* of nodes above a page */
    uint8_t lines_in_page; /* fewer than PAGE_LINES in a small allocation */
    /* The first and the last launch to open it since it was empty, or 0. */
    uint64_t oldest;
    _Atomic uint64_t newest;
    run_shadow_pool *pool;
    GList link; /* in the pool's in_use */

    GMutex lock; /* for the rest, and for adding to the tree */
    chunk *chunks;
    size_t used; /* of the first chunk */
};

/* Memory */

static chunk *new_chunk(run_shadow_pool *pool, size_t size)
{
    chunk *made = NULL;
    if (size == FULL_CHUNK) {
        g_mutex_lock(&pool->lock);
        made = pool->spare;
        pool->spare = made ? made->next : NULL;
        g_mutex_unlock(&pool->lock);
    }
    if (made)
        return made;

    made = size == FULL_CHUNK ? pages_new(size) : g_try_malloc(size);
    if (made) {
        made->size = size;
        pool->size += size;
    }
    return made;
}

static void free_chunk(run_shadow_pool *pool, chunk *unused)
{
    pool->size -= unused->size;
    if (unused->size == FULL_CHUNK)
        pages_free(unused, FULL_CHUNK);
    else
        g_free(unused);
}

static void free_spare_chunks(run_shadow_pool *pool)
{
    while (pool->spare) {
        chunk *first = pool->spare;
        pool->spare = first->next;
        free_chunk(pool, first);
    }
}

/* The caller holds the shadow's lock. The memory is not cleared. */
static void *take_locked(run_shadow *self, size_t size)
{
    if (!self->chunks || self->used + size > self->chunks->size) {
        size_t doubled = self->chunks ? 2 * self->chunks->size : LEAST_CHUNK;
        chunk *added = new_chunk(self->pool, CLAMP(doubled, sizeof(chunk) + size, FULL_CHUNK));
        if (!added)
            return NULL;
        added->next = self->chunks;
        self->chunks = added;
        self->used = sizeof(chunk);
    }
    self->used += size;
    return (char *)self->chunks + self->used - size;
}

static void *take(const run_shadow_cursor *cursor, size_t size)
{
    run_shadow *self = cursor->shadow;
    if (!cursor->user.has_threads)
        return take_locked(self, size);
    g_mutex_lock(&self->lock);
    void *taken = take_locked(self, size);
    g_mutex_unlock(&self->lock);
    return taken;
}

/* The caller holds the pool's lock. */
static void empty(run_shadow *self)
{
    run_shadow_pool *pool = self->pool;
    while (self->chunks) {
        chunk *first = self->chunks;
        self->chunks = first->next;
        if (first->size == FULL_CHUNK) {
            first->next = pool->spare;
            pool->spare = first;
        } else {
            free_chunk(pool, first);
        }
    }
    if (self->newest)
        g_queue_unlink(&pool->in_use, &self->link);
    self->root = NULL;
    self->oldest = self->newest = 0;
}

run_shadow_pool *run_shadow_pool_new(void)
{
    run_shadow_pool *self = g_new0(run_shadow_pool, 1);
    g_mutex_init(&self->lock);
    self->history_pools = g_ptr_array_new_with_free_func((GDestroyNotify)run_history_pool_free);
    return self;
}

void run_shadow_pool_free(run_shadow_pool *self)
{
    g_ptr_array_unref(self->history_pools);
    free_spare_chunks(self);
    g_mutex_clear(&self->lock);
    g_free(self);
}

/* Expired chunks stay for one more launch, which is likely to need as many. */
void run_shadow_expire(run_shadow_pool *self, uint64_t horizon)
{
    g_mutex_lock(&self->lock);
    free_spare_chunks(self);
    for (GList *link = self->in_use.head; link;) {
        run_shadow *shadow = link->data;
        link = link->next;
        if (shadow->newest <= horizon)
            empty(shadow);
    }
    if (!self->in_use.head)
        g_ptr_array_set_size(self->history_pools, 0);
    g_mutex_unlock(&self->lock);
}

run_history_pool *run_shadow_lend_pool(run_shadow *self)
{
    run_history_pool *lent = run_history_pool_new();
    g_mutex_lock(&self->pool->lock);
    g_ptr_array_add(self->pool->history_pools, lent);
    g_mutex_unlock(&self->pool->lock);
    return lent;
}

run_shadow *run_shadow_new(run_shadow_pool *pool, uint64_t size)
{
    run_shadow *self = g_try_new0(run_shadow, 1);
    if (!self)
        return NULL;
    uint64_t last = size ? size - 1 : 0;
    for (uint64_t pages = last >> PAGE_BITS; pages; pages >>= NODE_BITS)
        self->depth++;
    self->lines_in_page = (uint8_t)MIN(last / RUN_LINE + 1, PAGE_LINES);
    self->pool = pool;
    self->link.data = self;
    g_mutex_init(&self->lock);
    return self;
}

void run_shadow_free(run_shadow *self)
{
    if (!self)
        return;
    g_mutex_lock(&self->pool->lock);
    empty(self);
    /* Whoever releases a large allocation wants its memory back now. */
    if (self->depth > 1)
        free_spare_chunks(self->pool);
    g_mutex_unlock(&self->pool->lock);
    g_mutex_clear(&self->lock);
    g_free(self);
}

size_t run_shadow_memory(const run_shadow *self)
{
    return self->pool->size;
}

/* Finding a line */

void run_shadow_open(run_shadow_cursor *self, run_shadow *shadow, run_shadow_user user)
{
    *self = (run_shadow_cursor){.shadow = shadow, .user = user};
    if (shadow->newest >= user.number)
        return;

    g_mutex_lock(&shadow->pool->lock);
    if (!shadow->newest) {
        shadow->oldest = user.number;
        g_queue_push_tail_link(&shadow->pool->in_use, &shadow->link);
    }
    shadow->newest = user.number;
    g_mutex_unlock(&shadow->pool->lock);
}

void run_shadow_close(run_shadow_cursor *self)
{
    if (self->is_locked)
        atomic_store_explicit(&self->page->is_locked, false, memory_order_release);
    self->is_locked = false;
}

void run_shadow_lock(run_shadow_cursor *self)
{
    enum { SPINS_BEFORE_YIELDING = 256 };
    if (self->is_locked || !self->user.has_threads)
        return;
    atomic_bool *lock = &self->page->is_locked;
    while (atomic_exchange_explicit(lock, true, memory_order_acquire))
        for (unsigned spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++)
            if (spins >= SPINS_BEFORE_YIELDING)
                g_thread_yield();
    self->is_locked = true;
}

__attribute__((noinline)) static void *add_child(run_shadow *self, _Atomic(void *) *slot,
                                                 size_t size)
{
    g_mutex_lock(&self->lock);
    void *child = *slot;
    if (!child && (child = take_locked(self, size)))
        *slot = memset(child, 0, size);
    g_mutex_unlock(&self->lock);
    return child;
}

static unsigned child_number(uint64_t page_number, unsigned depth)
{
    return (page_number >> NODE_BITS * (depth - 1)) % BIT(NODE_BITS);
}

static page *find_page(run_shadow *self, uint64_t number)
{
    _Atomic(void *) *slot = &self->root;
    for (unsigned depth = self->depth; depth > 0; depth--) {
        node *parent = atomic_load_explicit(slot, memory_order_acquire);
        if (!parent && !(parent = add_child(self, slot, sizeof(node))))
            return NULL;
        slot = &parent->children[child_number(number, depth)];
    }
    page *found = atomic_load_explicit(slot, memory_order_acquire);
    return found ? found : add_child(self, slot, sizeof(page));
}

bool run_shadow_seek(run_shadow_cursor *self, uint64_t offset)
{
    self->line = offset / RUN_LINE % PAGE_LINES;
    if (self->page && self->page_number == offset >> PAGE_BITS)
        return true;
    run_shadow_close(self);
    self->page_number = offset >> PAGE_BITS;
    self->page = find_page(self->shadow, self->page_number);
    return self->page != NULL;
}

/* Only the holder of a page's lock changes its sets, but others may read them. */
static uint64_t members(const _Atomic uint64_t *set)
{
    return atomic_load_explicit(set, memory_order_relaxed);
}

static void add_member(_Atomic uint64_t *set, unsigned line)
{
    atomic_store_explicit(set, members(set) | BIT(line), memory_order_relaxed);
}

void run_shadow_seal(run_shadow_cursor *self)
{
    add_member(&self->page->sealed, self->line);
}

bool run_shadow_is_sealed(const run_shadow_cursor *self)
{
    const page *own = self->page;
    uint64_t lines = members(&own->sealed) & ~members(&own->sides[RUN_WRITES].touched);
    return lines >> self->line & 1 && self->shadow->oldest == self->user.number;
}

static const page *existing_page(const run_shadow *self, uint64_t number)
{
    void *found = self->root;
    for (unsigned depth = self->depth; found && depth > 0; depth--)
        found = ((node *)found)->children[child_number(number, depth)];
    return found;
}

/* It takes no lock, since a wrong address does a prefetch no harm. */
void run_shadow_prefetch(const run_shadow *shadow, uint64_t origin, const uint32_t *offsets,
                         uint64_t lanes)
{
    EACH_LANE (lane, lanes) {
        uint64_t offset = origin + offsets[lane];
        const page *found = existing_page(shadow, offset >> PAGE_BITS);
        for (run_side side = RUN_WRITES; found && side < RUN_SIDES; side++) {
            const run_history *lines = found->sides[side].lines;
            if (lines)
                __builtin_prefetch(&lines[offset / RUN_LINE % PAGE_LINES]);
        }
    }
}

/* Ranges and lines */

static void predict(const range *self, unsigned line, run_stamp *stamp)
{
    const run_stamp *origin = &self->origin;
    unsigned distance = (unsigned)abs(origin->stride);
    *stamp = *origin;
    if (line == self->origin_line || !distance || distance & (distance - 1))
        return;

    int lines_on =
        origin->stride > 0 ? (int)line - self->origin_line : self->origin_line - (int)line;
    int lanes_on = lines_on * (RUN_LINE >> __builtin_ctz(distance));
    int lane = origin->lane + lanes_on, wave = origin->wave + (lane >> self->lane_bits);
    int groups_on = wave / self->wave_count - (wave % self->wave_count < 0); /* rounded down */
    wave -= groups_on * self->wave_count;
    stamp->lane = (uint8_t)((unsigned)lane % (1U << self->lane_bits));
    stamp->wave = (uint8_t)wave;
    stamp->group += (uint32_t)groups_on;
    stamp->time += (uint32_t)(wave - origin->wave) * (uint32_t)self->time_step;
}

/* Tells whether the range now describes this line too. */
static bool join_range(const run_shadow_cursor *cursor, page_side *side, const run_history *line)
{
    range *own = &side->range;
    const run_stamp *stamp = &line->only;
    if (!stamp->time)
        return false;
    if (!(members(&side->touched) & ~BIT(cursor->line))) {
        *own = (range){.origin = *stamp,
                       .lane_bits = (uint8_t)__builtin_ctz(cursor->user.lanes),
                       .wave_count = cursor->user.wave_count,
                       .origin_line = (uint8_t)cursor->line};
        return true;
    }

    int waves_on = stamp->wave - own->origin.wave;
    if (waves_on && !own->has_time_step) {
        own->time_step = (int32_t)(((int64_t)stamp->time - own->origin.time) / waves_on);
        own->has_time_step = true;
    }
    run_stamp predicted;
    predict(own, cursor->line, &predicted);
    return !memcmp(&predicted, stamp, sizeof predicted);
}

static bool refine_to_lines(const run_shadow_cursor *cursor, page_side *side)
{
    run_history *lines = take(cursor, cursor->shadow->lines_in_page * sizeof *lines);
    if (!lines)
        return false;
    EACH_LANE (number, members(&side->touched))
        predict(&side->range, number, &lines[number].only);
    atomic_store_explicit(&side->lines, lines, memory_order_release);
    return true;
}

bool run_shadow_is_touched(const run_shadow_cursor *self)
{
    const page_side *sides = self->page->sides;
    uint64_t lines = members(&sides[RUN_READS].touched) | members(&sides[RUN_WRITES].touched);
    return lines >> self->line & 1;
}

bool run_shadow_is_written(const run_shadow_cursor *self)
{
    return members(&self->page->sides[RUN_WRITES].touched) >> self->line & 1;
}

run_history *run_shadow_get(const run_shadow_cursor *self, run_side side, run_history *room)
{
    const page_side *own = &self->page->sides[side];
    run_history *lines = atomic_load_explicit(&own->lines, memory_order_relaxed);
    if (!(members(&own->touched) >> self->line & 1))
        *room = (run_history){0};
    else if (lines)
        return &lines[self->line];
    else
        predict(&own->range, self->line, &room->only);
    return room;
}

bool run_shadow_put(run_shadow_cursor *self, run_side side, const run_history *history)
{
    page_side *own = &self->page->sides[side];
    if (!own->lines && !join_range(self, own, history) && !refine_to_lines(self, own))
        return false;
    run_history *lines = atomic_load_explicit(&own->lines, memory_order_relaxed);
    if (lines && history != &lines[self->line])
        lines[self->line] = *history;
    add_member(&own->touched, self->line);
    return true;
}
