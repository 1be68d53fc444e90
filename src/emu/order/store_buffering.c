#include "emu/order/store_buffering.h"

#include "base/guest.h"
#include "emu/faults.h"
#include "emu/group.h"
#include "emu/guide.h"
#include "emu/memory/race_parties.h"

/* An opening has its thread's last two writes, and the first four places that it reads. */
enum { MOST_WRITES = 2, MOST_PLACES = 4 };

/* Of the threads that write and read the same two places, so many stand for all. */
enum { MOST_ALIKE = 4 };

#define IN_SHARED BIT(63) /* marks an address */

typedef struct {
    const run_insn *insn;
    uint64_t address;
    uint32_t value; /* the low word of what is stored or read */
    run_scope scope;
} flag_access;

/* A write, and what its thread has done since. A scope is RUN_SCOPE_LANE if there is none. */
typedef struct {
    flag_access access;
    uint32_t time;
    bool announces, is_atomic, has_later_atomic, has_fence;
    run_scope sequential_scope; /* of the widest sequentially consistent fence */
    run_scope ordering_scope;   /* of the widest release or acquire */
} opening_write;

/* One thread's half of a cycle. */
typedef struct half_cycle {
    opening_write write; /* as it was at the first read */
    flag_access read;    /* with the last value that it gave */
    bool is_load;
    run_clock *known; /* just before the first read */
    uint32_t group, wave, lane;
    struct half_cycle *next_alike;
} half_cycle;

typedef struct {
    enum { WRITING, READING, CLOSED } state;
    unsigned write_count, place_count;
    opening_write writes[MOST_WRITES];
    struct {
        uint64_t address;
        size_t first_half, half_count;
    } places[MOST_PLACES];
    run_clock *known; /* before the access in hand */
} opening;

struct run_openings {
    LIST(half_cycle) halves;
    opening **by_thread; /* each is NULL until its thread makes a strong access */
};

/* Keeping */

static size_t thread_count(const run_group *group)
{
    return (size_t)group->worker->launch->wave_count * RUN_THREAD_LANES;
}

static opening *opening_of(run_wave *wave, unsigned lane)
{
    run_group *group = wave->group;
    if (!group->openings) {
        group->openings = ARENA_ZEROED(&group->memory, struct run_openings, 1);
        group->openings->by_thread = ARENA_ZEROED(&group->memory, opening *, thread_count(group));
    }
    opening **own = &group->openings->by_thread[wave->index * RUN_THREAD_LANES + lane];
    if (!*own)
        *own = ARENA_ZEROED(&group->memory, opening, 1);
    return *own;
}

void run_clear_group_openings(run_group *group)
{
    struct run_openings *self = g_steal_pointer(&group->openings);
    if (!self)
        return;
    for (size_t i = 0; i < self->halves.count; i++)
        run_clock_unref(self->halves.items[i].known);
    for (size_t i = 0; i < thread_count(group); i++)
        if (self->by_thread[i])
            run_clock_unref(self->by_thread[i]->known);
}

void run_clear_launch_openings(run_launch *launch)
{
    if (launch->half_cycles)
        g_hash_table_unref(g_steal_pointer(&launch->half_cycles));
}

static void note_ordering(opening_write *write, run_ordering ordering)
{
    if (run_acquires(ordering) || run_releases(ordering))
        write->ordering_scope = MAX(write->ordering_scope, ordering.scope);
}

void run_opening_fence(run_wave *wave, uint32_t lanes, run_fence_kind kind)
{
    EACH_LANE (lane, lanes) {
        opening *self = opening_of(wave, lane);
        for (opening_write *write = self->writes; write < self->writes + self->write_count;
             write++) {
            note_ordering(write, kind.ordering);
            write->has_fence = true;
            if (kind.is_sequential)
                write->sequential_scope = MAX(write->sequential_scope, kind.ordering.scope);
        }
    }
}

static bool is_load(const run_operation *operation)
{
    return operation->kind == RUN_LOAD || operation->only_reads;
}

static uint32_t lanes_of(const run_visit *visit)
{
    const run_access *access = visit->access;
    return access->operation->is_collective ? 0 : (uint32_t)access->lanes;
}

void run_opening_begin_access(const run_visit *visit)
{
    run_wave *wave = visit->wave;
    /* What a poll reads must not depend on the host's threads. */
    if (visit->region && visit->access->operation->announces)
        run_take_turn(wave);

    RUN_EACH_COHORT (cohort, wave) {
        EACH_LANE (lane, cohort->lanes & lanes_of(visit)) {
            opening *self = opening_of(wave, lane);
            run_clock_unref(self->known);
            self->known = run_clock_ref(cohort->view.layers[RUN_KNOWN]);
        }
    }
}

static bool has_written(const opening *self, uint64_t address)
{
    for (unsigned i = 0; i < self->write_count; i++)
        if (self->writes[i].access.address == address)
            return true;
    return false;
}

static void add_read(opening *self, const run_visit *visit, unsigned lane, flag_access read)
{
    run_group *group = visit->wave->group;
    struct run_openings *all = group->openings;
    for (unsigned i = 0; i < self->place_count; i++) {
        if (self->places[i].address != read.address)
            continue;
        for (size_t n = 0; n < self->places[i].half_count; n++)
            all->halves.items[self->places[i].first_half + n].read.value = read.value;
        return;
    }
    if (!self->write_count || self->place_count == MOST_PLACES || has_written(self, read.address))
        return;

    self->places[self->place_count].address = read.address;
    self->places[self->place_count].first_half = all->halves.count;
    self->places[self->place_count++].half_count = self->write_count;
    for (unsigned i = 0; i < self->write_count; i++)
        *LIST_ADD(&group->memory, all->halves) = (half_cycle){
            .write = self->writes[i],
            .read = read,
            .is_load = is_load(visit->access->operation),
            .known = run_clock_ref(self->known),
            .group = group->number,
            .wave = visit->wave->index,
            .lane = lane,
        };
}

static void add_write(opening *self, const run_visit *visit, flag_access access)
{
    const run_operation *operation = visit->access->operation;
    unsigned kept = 0;
    for (unsigned i = 0; i < self->write_count; i++)
        if (self->writes[i].access.address != access.address)
            self->writes[kept++] = self->writes[i];
    if (kept == MOST_WRITES)
        memmove(self->writes, self->writes + 1, --kept * sizeof *self->writes);

    self->writes[kept] = (opening_write){.access = access,
                                         .time = visit->stamp.time,
                                         .announces = operation->announces,
                                         .is_atomic = operation->kind == RUN_ATOMIC};
    note_ordering(&self->writes[kept], operation->ordering);
    self->write_count = kept + 1;
}

static uint32_t value_in(const uint32_t *row, unsigned lane, const run_operation *operation)
{
    return row ? row[lane] & (uint32_t)lanes_below(8U * MIN(operation->bytes, 4)) : 0;
}

static void follow_access(opening *self, const run_visit *visit, unsigned lane, uint64_t address)
{
    const run_access *access = visit->access;
    const run_operation *operation = access->operation;
    flag_access own = {.insn = access->insn, .address = address, .scope = visit->stamp.scope};
    for (unsigned i = 0; operation->kind == RUN_ATOMIC && i < self->write_count; i++) {
        self->writes[i].has_later_atomic = true;
        note_ordering(&self->writes[i], operation->ordering);
    }

    /* An assignment to a volatile may read its own value back. */
    if (is_load(operation) && has_written(self, address))
        return;
    if (self->state == READING && !is_load(operation)) {
        self->state = CLOSED;
        return;
    }
    if (visit->stamp.observes) {
        own.value = value_in(access->result, lane, operation);
        add_read(self, visit, lane, own);
    }
    if (is_load(operation)) {
        self->state = READING;
    } else {
        own.value = value_in(access->data[0], lane, operation);
        add_write(self, visit, own);
    }
}

void run_opening_finish_access(const run_visit *visit, uint64_t address, const uint32_t *offsets)
{
    const run_access *access = visit->access;
    bool is_guessed = run_doubts_path(visit->wave, RUN_AFTER_GUESSED_BRANCH);
    EACH_LANE (lane, lanes_of(visit)) {
        opening *self = opening_of(visit->wave, lane);
        if (is_guessed || (access->unresolved | access->doubtful) >> lane & 1)
            self->state = CLOSED;
        if (self->state != CLOSED)
            follow_access(self, visit, lane, (visit->region ? address : IN_SHARED) + offsets[lane]);
        run_clock_clear(&self->known);
    }
}

/* Judging */

static run_scope distance_between(const run_launch *launch, const half_cycle *a,
                                  const half_cycle *b)
{
    if (a->group != b->group)
        return RUN_SCOPE_DEVICE;
    bool share_block = a->wave / launch->waves_in_block == b->wave / launch->waves_in_block;
    return share_block ? RUN_SCOPE_BLOCK : RUN_SCOPE_CLUSTER;
}

static bool reads_after(const run_launch *launch, const half_cycle *reader,
                        const half_cycle *writer)
{
    const run_clock *clock = reader->known;
    if (clock && reader->group != writer->group)
        clock = run_remote_find(clock->remote.known, launch->epoch.first_group + writer->group);
    return run_clock_lanes(clock, writer->wave, RUN_AT_ISSUE, writer->write.time) >> writer->lane &
           1;
}

/* Of two atomics on one place, the later acquires what the earlier has released. */
static bool are_linked_by_atomics(const opening_write *a, const opening_write *b,
                                  run_scope distance)
{
    bool may_meet = (a->has_later_atomic && (b->has_later_atomic || b->is_atomic)) ||
                    (b->has_later_atomic && a->is_atomic);
    return may_meet && MIN(a->ordering_scope, b->ordering_scope) >= distance;
}

static bool is_announcement(const half_cycle *self)
{
    return self->write.announces && self->is_load;
}

/*
 * A stale value only keeps a poll waiting, unless it is one with which the thread goes on. In a
 * lock, both threads go on with the value of an idle flag, which is not the one that they write.
 */
static bool may_take_part(const run_wave *wave, const half_cycle *self)
{
    if (!run_machine_of(wave)->may_poll)
        return true;
    return is_announcement(self) && self->read.value != self->write.access.value &&
           !run_has_guesses(wave->launch);
}

static bool may_both_miss(const run_wave *wave, const half_cycle *a, const half_cycle *b)
{
    const run_launch *launch = wave->launch;
    run_scope distance = distance_between(launch, a, b);
    bool is_one_thread = a->group == b->group && a->wave == b->wave && a->lane == b->lane;
    if (is_one_thread || (!is_announcement(a) && !is_announcement(b)))
        return false;
    if (run_machine_of(wave)->may_poll && a->read.value != b->read.value)
        return false;

    /* Accesses of too narrow a scope race, and are reported as that. */
    run_scope narrowest =
        MIN(MIN(a->write.access.scope, a->read.scope), MIN(b->write.access.scope, b->read.scope));
    return narrowest >= distance &&
           MIN(a->write.sequential_scope, b->write.sequential_scope) < distance &&
           !are_linked_by_atomics(&a->write, &b->write, distance) && !reads_after(launch, a, b) &&
           !reads_after(launch, b, a);
}

static const char *thread_text(run_wave *wave, const half_cycle *self)
{
    return run_text(wave, "%s (%s %u, lane %u)", run_group_text(wave, self->group),
                    run_machine_of(wave)->words.wave, self->wave, self->lane);
}

/* The finding stands at the read of a thread that lacks the fence. */
static void report(run_group *group, const half_cycle *later, const half_cycle *earlier)
{
    run_wave *wave = &group->waves[later->wave];
    run_scope distance = distance_between(wave->launch, later, earlier);
    bool both_lack = MAX(later->write.sequential_scope, earlier->write.sequential_scope) < distance;
    bool blames_later =
        both_lack ? later->read.insn->effects.address >= earlier->read.insn->effects.address
                  : later->write.sequential_scope < distance;
    const half_cycle *own = blames_later ? later : earlier, *other = blames_later ? earlier : later;
    run_fault *fault =
        run_count_fault(wave, RULE_STORE_BUFFERING, own->read.insn, other->read.insn, IFL_WARNING);
    if (!fault)
        return;

    const char *missing = "no fence lies between this write and read";
    if (own->write.sequential_scope)
        missing = run_text(wave, "the fence between this write and read has only %s scope",
                           run_scope_name(own->write.sequential_scope));
    else if (own->write.has_fence)
        missing = "the fence between this write and read is not sequentially consistent";
    diagnostic *diag =
        run_describe(wave, fault, IFL_WARNING, later->lane, "read here",
                     run_text(wave,
                              "%s and %s each write a flag and then read the other's, and both "
                              "may read the old value; %s",
                              thread_text(wave, own), thread_text(wave, other), missing));
    if (other->read.insn != own->read.insn)
        run_note(diag, other->read.insn, "read here", "the other thread reads here");
    run_note(diag, own->write.access.insn, "written here", "this thread writes its flag here");
    diag->fix = both_lack ? "put this between the write and the read, in both threads"
                          : "put this between the write and the read";
    diag->fix_code = run_machine_of(wave)->words.sequential_fences[distance - RUN_SCOPE_BLOCK];
}

/* A table has a list of halves for each pair of addresses. */

static guint hash_places(const void *key)
{
    const half_cycle *self = key;
    return (guint)run_mix(run_mix(0, self->write.access.address), self->read.address);
}

static gboolean have_same_places(const void *left, const void *right)
{
    const half_cycle *a = left, *b = right;
    return a->write.access.address == b->write.access.address && a->read.address == b->read.address;
}

static void free_halves(void *first)
{
    for (half_cycle *self = first, *next; self; self = next) {
        next = self->next_alike;
        run_clock_unref(self->known);
        g_free(self);
    }
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(hash_places, have_same_places, free_halves, NULL);
}

static void keep_half(GHashTable *table, const half_cycle *half)
{
    half_cycle *last = g_hash_table_lookup(table, half);
    for (unsigned count = 1; last && last->next_alike; last = last->next_alike)
        if (++count == MOST_ALIKE)
            return;

    half_cycle *copy = g_memdup2(half, sizeof *half);
    run_clock_ref(copy->known);
    if (last)
        last->next_alike = copy;
    else
        g_hash_table_add(table, copy);
}

static void judge_half(run_group *group, GHashTable *table, const half_cycle *half)
{
    half_cycle mirror = {.write.access.address = half->read.address,
                         .read.address = half->write.access.address};
    const half_cycle *other = g_hash_table_lookup(table, &mirror);
    while (other && !may_both_miss(group->waves, half, other))
        other = other->next_alike;
    if (other)
        report(group, half, other);

    /* A table's memory cannot be refused, so room for it is asked for now and then. */
    enum { PAIRS_BETWEEN_TESTS = 4096 };
    if ((g_hash_table_size(table) + 1) % PAIRS_BETWEEN_TESTS || guest_has_room(0))
        keep_half(table, half);
    else
        run_report_unmodelled(&group->waves[half->wave], half->read.insn,
                              "there is not enough memory to look for store buffering");
}

void run_judge_openings(run_group *group)
{
    run_launch *launch = group->worker->launch;
    g_autoptr(GHashTable) in_group = new_table();
    g_mutex_lock(&launch->lock);
    if (!launch->half_cycles)
        launch->half_cycles = new_table();

    for (size_t i = 0; i < group->openings->halves.count; i++) {
        const half_cycle *half = &group->openings->halves.items[i];
        bool uses_shared = (half->write.access.address | half->read.address) & IN_SHARED;
        if (may_take_part(group->waves, half))
            judge_half(group, uses_shared ? in_group : launch->half_cycles, half);
    }
    g_mutex_unlock(&launch->lock);
}
