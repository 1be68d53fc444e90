#include "emu/order/flags.h"

#include "base/guest.h"
#include "emu/flight.h"
#include "emu/memory/precedence.h"
#include "emu/order/evidence.h"
#include "emu/order/plain_stores.h"
#include "emu/order/sync.h"

/* One group's part of a flag. */
typedef struct {
    uint64_t chain; /* the clocks count only while the flag has the same */
    /* The group's last release operation on it, which that thread's later writes there pass on. */
    struct {
        run_clock *clock;
        run_scope scope;
        uint32_t wave, lanes;
    } last_release;
    uint32_t block_count;
    run_clock *for_cluster;
    run_clock *for_block[];
} local_part;

static void clear_clocks(local_part *self)
{
    run_clock_clear(&self->for_cluster);
    for (uint32_t block = 0; block < self->block_count; block++)
        run_clock_clear(&self->for_block[block]);
}

static void free_local_part(void *data)
{
    local_part *self = data;
    clear_clocks(self);
    run_clock_unref(self->last_release.clock);
    g_free(self);
}

void run_flags_clear(run_group *group)
{
    if (group->flags)
        g_hash_table_unref(g_steal_pointer(&group->flags));
}

static local_part *find_local_part(const run_group *group, const run_flag *flag)
{
    local_part *part = group->flags ? g_hash_table_lookup(group->flags, flag) : NULL;
    if (part && part->chain != flag->chain) {
        clear_clocks(part);
        part->chain = flag->chain;
    }
    return part;
}

static local_part *make_local_part(run_group *group, run_flag *flag)
{
    local_part *part = find_local_part(group, flag);
    if (part)
        return part;
    if (!group->flags)
        group->flags = g_hash_table_new_full(NULL, NULL, NULL, free_local_part);

    uint32_t block_count = group->worker->launch->extra_blocks + 1;
    part = g_malloc0(sizeof *part + block_count * sizeof(run_clock *));
    part->chain = flag->chain;
    part->block_count = block_count;
    g_hash_table_insert(group->flags, flag, part);
    return part;
}

/* Which accesses take part */

/*
 * Machine code that does not mark its atomics releases and acquires with each of them. Where it
 * looks after its caches, the acquire is left to run_acquire_landed.
 */
static run_ordering ordering_of(const run_visit *visit)
{
    const run_machine *machine = run_machine_of(visit->wave);
    if (machine->marks_atomics)
        return visit->access->operation->ordering;
    return (run_ordering){machine->caches ? RUN_RELEASE : RUN_ACQ_REL, RUN_SCOPE_DEVICE};
}

/*
 * A plain store after a fence passes data on as well as a strong one does, and the race on the flag
 * itself is the one finding. Only the next few stores count, so that data does not become flags.
 */
static bool may_be_plain_flag(run_visit *visit)
{
    run_wave *wave = visit->wave;
    const run_access *access = visit->access;
    bool has_shape = access->shape.kind == RUN_UNIFORM || wave->first_exchange;
    if (!wave->group->has_fences || !wave->flag_credit || !has_shape ||
        access->operation->kind != RUN_STORE || access->operation->bytes > sizeof(uint64_t) ||
        access->operation->is_collective || access->operation->frees)
        return false;
    wave->flag_credit--;
    return true;
}

static bool has_something_to_release(const run_visit *visit, uint32_t lanes)
{
    if (run_releases(ordering_of(visit)))
        return true;
    RUN_EACH_COHORT (cohort, visit->wave) {
        for (unsigned layer = RUN_RELEASED; cohort->lanes & lanes && layer < RUN_OBSERVED; layer++)
            if (cohort->view.layers[layer] || cohort->own_tracks[layer])
                return true;
    }
    return false;
}

/*
 * Where each lane releases for itself, each needs a clock of its own, and random atomics soon make
 * all of those long. That is how Triton's atomics and cuda::atomic behave by default, though they
 * are seldom flags. So only the first groups do it exactly, for their first so many lanes.
 */
static bool exceeds_budget(const run_visit *visit)
{
    enum { FIRST_GROUPS = 32, LANES_OF_FIRST = 4096, NEXT_GROUPS = 256, LANES_OF_NEXT = 256 };
    run_group *group = visit->wave->group;
    uint32_t budget = group->number < FIRST_GROUPS ? LANES_OF_FIRST : LANES_OF_NEXT;
    const run_access *access = visit->access;
    unsigned lanes = (unsigned)__builtin_popcountll(access->lanes);
    bool has_one_address = access->shape.kind == RUN_UNIFORM;
    bool takes_turns = visit->stamp.observes && visit->keeping.lanes_are_threads;
    if (lanes == 1 || (has_one_address && !takes_turns) ||
        !has_something_to_release(visit, visit->threads))
        return false;
    if (group->number < NEXT_GROUPS && group->lane_releases < budget) {
        group->lane_releases += lanes;
        return false;
    }

    group->released_until = group->skipped_release_at = group->time;
    if (!visit->wave->launch->has_skipped_release)
        visit->wave->launch->has_skipped_release = true;
    return true;
}

bool run_may_lack_order(const run_race *race)
{
    const run_wave *wave = race->visit->wave;
    const run_group *group = wave->group;
    if (race->distance < RUN_SCOPE_DEVICE)
        return race->earlier->time < group->skipped_release_at;
    bool may_have_acquired = group->skipped_release_at || run_has_read_flag(group);
    return wave->launch->has_skipped_release && may_have_acquired &&
           !run_is_final(wave->launch, race->earlier);
}

/* Floats that are added with no result are a flag only if one lane does it, with a release. */
static bool is_sum(const run_visit *visit)
{
    const run_access *access = visit->access;
    if (!access->operation->is_float || visit->stamp.observes)
        return false;
    bool has_one_lane = !(access->lanes & (access->lanes - 1));
    return !has_one_lane || !has_something_to_release(visit, visit->threads);
}

bool run_may_be_flag(run_visit *visit)
{
    const run_operation *operation = visit->access->operation;
    if (!run_is_strong(&visit->stamp) && run_machine_of(visit->wave)->marks_atomics)
        return may_be_plain_flag(visit);
    if (!run_is_strong(&visit->stamp)) {
        if (visit->stamp.writes)
            run_log_plain_store(visit);
        return false;
    }
    if (operation->is_collective && visit->keeping.lanes_are_threads)
        return false;
    if (!visit->stamp.writes)
        return visit->stamp.observes;
    return !is_sum(visit) && !exceeds_budget(visit);
}

/*
 * By the letter, a flag whose own scope is too narrow passes nothing on. But what is lost then
 * depends on the order of its accesses, and their race is reported, so that is the one finding.
 */
static bool is_of_this_launch(const run_visit *visit, const run_stamp *write)
{
    run_scope distance;
    return run_find_distance(visit->wave, write, &distance);
}

/* Between groups */

/*
 * Where a group's accesses keep order in one cache, a wave's wait also covers those of other waves
 * that it follows. Compilers rely on that: they put no wait before such a group's barriers.
 */
static void complete_followed(run_clock **clock, const run_machine *machine, unsigned waiter)
{
    unsigned wave_count = (*clock)->wave_count;
    IR_EACH_MEMBER (track, machine->tracks_in_group_order) {
        uint32_t waited = run_clock_time(*clock, waiter, track);
        for (unsigned wave = 0; wave < wave_count; wave++) {
            uint32_t issued = run_clock_time(*clock, wave, RUN_AT_ISSUE);
            run_clock_raise(clock, wave_count,
                            (run_progress){wave, track, RUN_EVERY_LANE, MIN(issued, waited)});
        }
    }
}

/* The clock is what one wave of that group releases. */
static void add_to_maps(const run_machine *machine, uint32_t group, unsigned wave,
                        const run_clock *clock, run_remotes *to)
{
    if (machine->caches)
        run_remote_join(&to->known, clock->remote.known);
    else
        run_remotes_join(to, &clock->remote);
    run_clock *snapshot = run_clock_snapshot(clock);
    complete_followed(&snapshot, machine, wave);
    run_remote_add(&to->known, group, snapshot);
    run_clock_unref(snapshot);
}

/* Acquiring */

/* Gives a clock of the wave's group that knows what the maps do, its own group included. */
static run_clock *import(const run_wave *wave, const run_remotes *from)
{
    const run_launch *launch = wave->launch;
    uint32_t own = launch->epoch.first_group + wave->group->number;
    run_clock *clock = NULL;
    if (!from->known)
        return NULL;

    run_remotes_join(run_clock_remotes(&clock, launch->wave_count), from);
    run_clock_join_snapshot(&clock, run_remote_find(from->known, own));
    for (unsigned mark = 0; mark < RUN_MARK_COUNT; mark++)
        run_clock_join_track(&clock, RUN_FIRST_MARK + mark,
                             run_remote_find(from->marked[mark], own), RUN_AT_ISSUE);
    return clock;
}

void run_acquire_from_device(run_wave *wave, const run_remotes *from)
{
    run_clock *clock = import(wave, from);
    run_learn_layer(wave, RUN_EVERY_LANE, RUN_KNOWN, clock);
    run_clock_unref(clock);
}

static void take_in(const run_visit *visit, uint32_t lanes, run_scope needed, run_clock *clock)
{
    run_ordering ordering = ordering_of(visit);
    bool acquires = run_acquires(ordering) && ordering.scope >= needed;
    if (clock)
        run_learn_layer(visit->wave, lanes, acquires ? RUN_KNOWN : run_layer(RUN_OBSERVED, needed),
                        clock);
}

static void observe(const run_visit *visit, uint32_t lanes, const run_flag *flag)
{
    run_wave *wave = visit->wave;
    if (!flag->chain || !is_of_this_launch(visit, &flag->write))
        return;

    const local_part *part = find_local_part(wave->group, flag);
    if (part) {
        take_in(visit, lanes, RUN_SCOPE_BLOCK,
                part->for_block[wave->index / wave->launch->waves_in_block]);
        take_in(visit, lanes, RUN_SCOPE_CLUSTER, part->for_cluster);
    }
    run_clock *remote = import(wave, &flag->released);
    take_in(visit, lanes, RUN_SCOPE_DEVICE, remote);
    run_clock_unref(remote);
}

void run_acquire_landed(run_wave *wave, run_pending *read)
{
    (void)read;
    for (unsigned layer = RUN_OBSERVED; layer < RUN_LAYERS; layer++) {
        run_clock *observed = g_steal_pointer(&wave->cohorts->view.layers[layer]);
        run_learn_layer(wave, RUN_EVERY_LANE, RUN_KNOWN, observed);
        run_clock_unref(observed);
    }
}

/* Whoever knows that a store has been issued knows all that it releases. */
static bool has_heard_of(const run_wave *wave, const run_stamp *store, run_scope distance)
{
    const unsigned layers[] = {RUN_KNOWN, run_layer(RUN_OBSERVED, distance)};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        const run_clock *clock = wave->cohorts->view.layers[layers[i]];
        if (clock && distance == RUN_SCOPE_DEVICE)
            clock = run_remote_find(clock->remote.known, store->group);
        if (store->time <= run_clock_time(clock, store->wave, RUN_AT_ISSUE))
            return true;
    }
    return false;
}

static void observe_plain_store(const run_visit *visit, const run_stamp *store)
{
    run_wave *wave = visit->wave;
    run_scope distance;
    if (!run_find_distance(wave, store, &distance) || distance == RUN_SCOPE_LANE ||
        has_heard_of(wave, store, distance))
        return;

    run_clock *clock = run_released_by(wave->launch, store);
    if (clock && distance == RUN_SCOPE_DEVICE) {
        run_remotes maps = {0};
        add_to_maps(run_machine_of(wave), store->group, store->wave, clock, &maps);
        run_clock_unref(clock);
        clock = import(wave, &maps);
        run_remotes_clear(&maps);
    }
    take_in(visit, RUN_EVERY_LANE, distance, clock);
    run_clock_unref(clock);
}

/* The plain store that the bytes hold, or that started their chain of atomics; or NULL. */
static const run_stamp *plain_store_at(run_history *writes, uint64_t bytes)
{
    const run_stamp_list *list = run_list_of(writes);
    if (list && !(list->incoherent_bytes & bytes))
        return NULL;
    run_stamps stamps = run_stamps_of(writes);
    for (const run_stamp *stamp = stamps.end; stamp-- > stamps.first;)
        if (stamp->bytes & bytes && !stamp->observes && !run_is_atomic(stamp))
            return run_is_strong(stamp) ? NULL : stamp;
    return NULL;
}

static void note_read(const run_visit *visit, uint32_t lanes, uint64_t bytes, run_history *writes)
{
    run_stamps stamps = run_stamps_of(writes);
    const run_stamp *write = stamps.end;
    while (write-- > stamps.first && !(write->writes && write->bytes & bytes))
        continue;
    run_scope distance;
    if (write < stamps.first || !run_find_distance(visit->wave, write, &distance))
        return;
    if (distance != RUN_SCOPE_LANE || run_is_atomic(write) ||
        (visit->keeping.lanes_are_threads && !(run_lanes_at(write, first_lane(bytes)) & lanes)))
        run_note_flag_read(visit, lanes, first_lane(bytes), write);

    const run_stamp *store = visit->wave->launch->store_logs ? plain_store_at(writes, bytes) : NULL;
    if (store)
        observe_plain_store(visit, store);
}

/* Releasing */

static void export(run_wave *wave, const run_clock *clock, run_remotes *to)
{
    add_to_maps(run_machine_of(wave), wave->launch->epoch.first_group + wave->group->number,
                wave->index, clock, to);
    wave->group->released_until = wave->group->time;
}

/* For complete_followed, a release tells how far its wave has waited even where it has no access.
 */
static void publish_release(run_wave *wave, uint32_t lanes, run_clock **to)
{
    const run_machine *machine = run_machine_of(wave);
    run_publish_layer(wave, lanes, RUN_KNOWN, to);
    IR_EACH_MEMBER (track, machine->tracks_in_group_order)
        run_clock_raise(to, wave->launch->wave_count,
                        (run_progress){wave->index, track, RUN_EVERY_LANE,
                                       run_landed_until(wave, machine->track_queues[track])});
}

void run_release_to_device(run_wave *wave, run_remotes *to)
{
    run_clock *clock = NULL;
    publish_release(wave, RUN_EVERY_LANE, &clock);
    export(wave, clock, to);
    run_clock_unref(clock);
}

static void end_chain(run_flag *flag)
{
    flag->chain = 0;
    run_remotes_clear(&flag->released);
}

static void remember_release(const run_visit *visit, uint32_t lanes, local_part *part)
{
    run_clock_clear(&part->last_release.clock);
    publish_release(visit->wave, lanes, &part->last_release.clock);
    unsigned track = visit->stamp.track;
    if (track != RUN_AT_ISSUE && track == run_machine_of(visit->wave)->ordered_shared_track)
        run_publish_track(visit->wave, lanes, track, &part->last_release.clock);
    part->last_release.scope = MIN(ordering_of(visit).scope, RUN_SCOPE_DEVICE);
    part->last_release.wave = visit->wave->index;
    part->last_release.lanes = lanes;
}

static void release(const run_visit *visit, uint32_t lanes, run_flag *flag)
{
    static _Atomic uint64_t last_chain;
    run_wave *wave = visit->wave;
    const run_launch *launch = wave->launch;
    flag->chain = flag->chain ? flag->chain : ++last_chain;
    local_part *part = make_local_part(wave->group, flag);
    if (run_releases(ordering_of(visit)))
        remember_release(visit, lanes, part);
    bool has_release = part->last_release.wave == wave->index && part->last_release.lanes & lanes;

    /* What a wide scope may take, a narrow one may too. */
    run_clock *clock = NULL;
    for (run_scope scope = RUN_SCOPE_DEVICE; scope >= RUN_SCOPE_BLOCK; scope--) {
        run_publish_layer(wave, lanes, run_layer(RUN_RELEASED, scope), &clock);
        if (has_release && part->last_release.scope == scope)
            run_clock_join(&clock, part->last_release.clock);

        if (scope == RUN_SCOPE_DEVICE && clock && visit->region)
            export(wave, clock, &flag->released);
        else if (scope == RUN_SCOPE_CLUSTER && launch->extra_blocks)
            run_clock_join(&part->for_cluster, clock);
        else if (scope == RUN_SCOPE_BLOCK)
            run_clock_join(&part->for_block[wave->index / launch->waves_in_block], clock);
    }
    run_clock_unref(clock);
}

static run_flag *flags_of(const run_history *writes)
{
    const run_stamp_list *list = run_list_of(writes);
    return list ? list->flags : NULL;
}

static run_flag *add_flag(const run_visit *visit, uint64_t bytes, run_history *writes)
{
    /* The memory of clocks cannot be refused, so room for it is asked for now and then. */
    enum { FLAGS_BETWEEN_TESTS = 4096 };
    if (++visit->wave->group->worker->flag_count % FLAGS_BETWEEN_TESTS == 0 && !guest_has_room(0))
        return NULL;
    run_flag *flag = run_history_add_flag(writes, visit->keeping.pool);
    if (flag)
        flag->bytes = bytes;
    return flag;
}

static bool write_flags(const run_visit *visit, uint32_t lanes, uint64_t bytes, run_history *writes)
{
    bool is_atomic = visit->access->operation->kind == RUN_ATOMIC;
    run_flag *own = NULL;
    for (run_flag *flag = flags_of(writes); flag; flag = flag->next) {
        if (!(flag->bytes & bytes))
            continue;
        if (!is_atomic || !is_of_this_launch(visit, &flag->write))
            end_chain(flag);
        flag->write = visit->stamp;
        own = flag->bytes == bytes ? flag : own;
    }

    if (!visit->may_be_flag || (!own && !has_something_to_release(visit, lanes)))
        return true;
    if (!own && !(own = add_flag(visit, bytes, writes)))
        return false;
    own->write = visit->stamp;
    release(visit, lanes, own);
    return true;
}

/* Pieces */

static bool pass_at_address(const run_visit *visit, uint32_t lanes, uint64_t bytes,
                            run_history *writes)
{
    const run_stamp *own = &visit->stamp;
    bool takes_in = own->observes && visit->may_be_flag;
    if (takes_in && writes->bytes & bytes)
        note_read(visit, lanes, bytes, writes);
    if (!flags_of(writes) && !(own->writes && has_something_to_release(visit, lanes)))
        return true;

    /* Atomics that observe take turns. Of stores to one address, only the last lane's stays. */
    bool takes_turns = takes_in && own->writes && visit->keeping.lanes_are_threads;
    if (visit->keeping.lanes_are_threads && visit->access->operation->kind == RUN_STORE)
        lanes = UINT32_C(1) << (RUN_THREAD_LANES - 1 - __builtin_clz(lanes));
    for (uint32_t left = lanes, now; left; left &= ~now) {
        now = takes_turns ? left & -left : left;
        for (const run_flag *flag = flags_of(writes); takes_in && flag; flag = flag->next)
            if (flag->bytes & bytes)
                observe(visit, now, flag);
        if (own->writes && !write_flags(visit, now, bytes, writes))
            return false;
    }
    return true;
}

bool run_pass_flags(run_visit *visit, const run_piece *piece, run_history *writes)
{
    const run_stamp *own = &visit->stamp;
    bool may_release = own->writes && has_something_to_release(visit, visit->threads);
    if (!may_release && !flags_of(writes) && !(own->observes && writes->bytes & own->bytes))
        return true;

    /* The lanes of a piece have one address, or each has its own. */
    bool has_threads = visit->keeping.lanes_are_threads && own->lane != RUN_NO_LANE;
    for (uint64_t left = piece->bytes, bytes; left; left &= ~bytes) {
        unsigned first = first_lane(left);
        bytes = left & lanes_below(visit->access->operation->bytes) << first;
        uint32_t lanes = has_threads ? (uint32_t)run_lanes_at(own, first) : RUN_EVERY_LANE;
        if (!pass_at_address(visit, lanes, bytes, writes))
            return false;
    }
    return true;
}
