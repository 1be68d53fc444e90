#include "emu/order/evidence.h"

#include "base/pages.h"
#include "emu/memory/precedence.h"
#include "emu/order/sync.h"

/* A fence or an arrival. insn is NULL if there has been none. */
typedef struct {
    const run_insn *insn;
    uint32_t time;
    run_ordering ordering;
} ordering_point;

/* The strong writes of one site, as long as their wave has not synchronised in between. */
typedef struct {
    uint64_t least, most; /* addresses */
    const run_insn *insn;
    uint32_t first_time, time;
    uint32_t wave, lanes;
    uint32_t own_known, learned_at; /* how far its lanes knew each other, and other waves */
    run_ordering ordering;
    ordering_point fence;
} flag_write;

typedef struct {
    const run_insn *insn;
    run_event event;
    run_ordering ordering;
    uint64_t address;
    run_stamp write; /* that it read; zeroed for a wait at a barrier */
} flag_read;

/* A warp may poll a flag in each lane, and the group has other flags besides. */
enum { MOST_READS = 64, MOST_WRITES = 8 };

typedef struct {
    ordering_point release_fence, acquire_fence, weak_arrival;
    flag_write last_write;
} wave_evidence;

struct run_evidence {
    wave_evidence any; /* the latest of all waves */
    uint32_t read_count;
    flag_read reads[MOST_READS]; /* a ring */
    wave_evidence waves[];
};

/* What other groups may ask, also after this one has ended. The last entry is the latest. */
struct run_flag_writes {
    gint lock;
    uint32_t count;
    flag_write *items;
};

/* Keeping */

bool run_evidence_init(run_launch *launch)
{
    if (!launch->program->machine->reads_flags || launch->group_count < 2)
        return true;
    launch->flag_writes = pages_new(launch->group_count * sizeof *launch->flag_writes);
    return launch->flag_writes != NULL;
}

void run_evidence_free(run_launch *launch)
{
    if (!launch->flag_writes)
        return;
    for (uint64_t group = 0; group < MIN(launch->next_group, launch->group_count); group++)
        g_free(launch->flag_writes[group].items);
    pages_free(g_steal_pointer(&launch->flag_writes),
               launch->group_count * sizeof(struct run_flag_writes));
}

static run_evidence *evidence_of(run_wave *wave)
{
    run_group *group = wave->group;
    if (!group->evidence) {
        size_t of_waves = wave->launch->wave_count * sizeof(wave_evidence);
        group->evidence = arena_take(&group->memory, sizeof(run_evidence) + of_waves);
        group->evidence->any = (wave_evidence){0};
        group->evidence->read_count = 0;
        memset(group->evidence->waves, 0, of_waves);
    }
    return group->evidence;
}

void run_note_fence(run_wave *wave, const run_insn *insn, run_ordering ordering)
{
    run_evidence *self = evidence_of(wave);
    ordering_point fence = {.insn = insn, .time = wave->group->time, .ordering = ordering};
    if (run_releases(ordering))
        self->any.release_fence = self->waves[wave->index].release_fence = fence;
    if (run_acquires(ordering))
        self->any.acquire_fence = self->waves[wave->index].acquire_fence = fence;
}

void run_note_weak_arrival(run_wave *wave, const run_insn *insn, run_ordering ordering)
{
    run_evidence *self = evidence_of(wave);
    self->any.weak_arrival = self->waves[wave->index].weak_arrival =
        (ordering_point){.insn = insn, .time = wave->group->time, .ordering = ordering};
}

static void add_read(run_wave *wave, const flag_read *read)
{
    run_evidence *self = evidence_of(wave);
    const flag_read *last = &self->reads[(self->read_count - 1) % MOST_READS];
    bool is_repeat = self->read_count && last->insn == read->insn &&
                     last->event.wave == read->event.wave &&
                     last->event.lanes == read->event.lanes && last->address == read->address &&
                     last->write.time == read->write.time && last->write.group == read->write.group;
    if (!is_repeat)
        self->reads[self->read_count++ % MOST_READS] = *read;
}

static run_event event_now(const run_wave *wave, uint32_t lanes)
{
    return (run_event){.wave = wave->index, .lanes = lanes, .time = wave->group->time};
}

void run_note_weak_wait(run_wave *wave, const run_insn *insn, uint32_t lanes, run_ordering ordering)
{
    add_read(wave,
             &(flag_read){.insn = insn, .event = event_now(wave, lanes), .ordering = ordering});
}

void run_note_flag_read(const run_visit *visit, uint32_t lanes, unsigned byte,
                        const run_stamp *write)
{
    uint64_t base = visit->region ? visit->region->base + visit->origin : 0;
    add_read(visit->wave, &(flag_read){.insn = visit->access->insn,
                                       .event = event_now(visit->wave, lanes),
                                       .ordering = visit->access->operation->ordering,
                                       .address = base + visit->start + byte,
                                       .write = *write});
}

static void tell_other_groups(const run_wave *wave, const flag_write *write)
{
    struct run_flag_writes *log = &wave->launch->flag_writes[wave->group->number];
    g_bit_lock(&log->lock, 0);
    uint32_t place = 0;
    while (place < log->count && log->items[place].first_time != write->first_time)
        place++;
    if (place == log->count && log->count < MOST_WRITES)
        log->items = g_renew(flag_write, log->items, ++log->count);
    log->items[MIN(place, log->count - 1)] = *write;
    g_bit_unlock(&log->lock, 0);
}

void run_note_flag_write(const run_visit *visit, uint64_t address)
{
    run_wave *wave = visit->wave;
    const run_access *access = visit->access;
    run_evidence *self = evidence_of(wave);
    wave_evidence *own = &self->waves[wave->index];
    flag_write write = {
        .least = address + access->shape.span.least,
        .most = address + access->shape.span.most,
        .insn = access->insn,
        .first_time = visit->stamp.time,
        .time = visit->stamp.time,
        .wave = wave->index,
        .lanes = visit->threads,
        .own_known = run_clock_time(wave->cohorts->view.layers[RUN_KNOWN], wave->index, 0),
        .learned_at = wave->learned_at,
        .ordering = access->operation->ordering,
        .fence = own->release_fence.insn ? own->release_fence : self->any.release_fence,
    };

    const flag_write *last = &own->last_write;
    if (last->insn == write.insn && last->learned_at == write.learned_at &&
        last->fence.time == write.fence.time) {
        write.least = MIN(write.least, last->least);
        write.most = MAX(write.most, last->most);
        write.first_time = last->first_time;
    }
    own->last_write = write;
    if (visit->region && wave->launch->flag_writes)
        tell_other_groups(wave, &write);
}

/* Asking */

bool run_has_read_flag(const run_group *group)
{
    return group->evidence && group->evidence->read_count;
}

static uint32_t lanes_of(unsigned lane)
{
    return lane < RUN_THREAD_LANES ? UINT32_C(1) << lane : RUN_EVERY_LANE;
}

static uint32_t later_lanes(const run_race *race)
{
    return race->visit->keeping.lanes_are_threads ? lanes_of(race->lane) : RUN_EVERY_LANE;
}

static uint32_t earlier_lanes(const run_race *race)
{
    return race->visit->keeping.lanes_are_threads ? lanes_of(race->earlier_lane) : RUN_EVERY_LANE;
}

static const run_cohort *cohort_of(const run_wave *wave, uint32_t lanes)
{
    const run_cohort *cohort = wave->cohorts;
    while (!(cohort->lanes & lanes))
        cohort++;
    return cohort;
}

static uint32_t lanes_in_layer(const run_race *race, const run_cohort *cohort, unsigned layer)
{
    run_question question = {.stamp = race->earlier, .distance = race->distance};
    return run_lanes_known(race->visit, cohort->view.layers[layer], &question);
}

/* The first of the layers that may come to be known in which a cohort has the earlier access. */
static bool find_layer(const run_race *race, const run_cohort *cohort, unsigned *found)
{
    for (*found = 0; *found < RUN_LAYERS; *found = *found ? *found + 1 : RUN_OBSERVED)
        if (lanes_in_layer(race, cohort, *found) & earlier_lanes(race))
            return true;
    return false;
}

static bool has_in_any_cohort(const run_race *race, const run_wave *wave)
{
    unsigned layer;
    RUN_EACH_COHORT (cohort, wave) {
        if (find_layer(race, cohort, &layer))
            return true;
    }
    return false;
}

static uint32_t lanes_executed(const run_race *race)
{
    const run_stamp *earlier = race->earlier;
    const run_clock *clock =
        cohort_of(race->visit->wave, later_lanes(race))->view.layers[RUN_KNOWN];
    if (clock && race->distance == RUN_SCOPE_DEVICE)
        clock = run_remote_find(clock->remote.known, earlier->group);
    return earlier->has_many_groups ? 0 : run_lanes_executed(clock, earlier->wave, earlier->time);
}

/* For an earlier access of the same group. */
static bool has_its_lane_waited(const run_race *race)
{
    const run_stamp *earlier = race->earlier;
    const run_wave *wave = &race->visit->wave->group->waves[earlier->wave];
    return earlier->time <=
           run_own_time(wave, cohort_of(wave, earlier_lanes(race)), earlier->track);
}

bool run_is_unawaited(const run_race *race)
{
    const run_wave *wave = race->visit->wave;
    const run_machine *machine = run_machine_of(wave);
    unsigned track = race->earlier->track;
    if (track == RUN_AT_ISSUE)
        return false;
    if (race->distance == RUN_SCOPE_DEVICE)
        return lanes_executed(race) & earlier_lanes(race);
    if (track == machine->signalled_track)
        return true;
    if (race->distance == RUN_SCOPE_LANE)
        return !machine->lanes_are_threads || !has_its_lane_waited(race);

    /* If this wave has just waited, the other will have too, and what is missing is the barrier. */
    bool lacks_only_lanes = machine->lanes_are_threads && has_its_lane_waited(race) &&
                            lanes_in_layer(race, cohort_of(wave, later_lanes(race)), RUN_KNOWN);
    return lanes_executed(race) && !lacks_only_lanes && !(wave->tracks_just_awaited >> track & 1);
}

static const flag_read *read_before(const run_evidence *self, uint32_t age)
{
    bool exists = self && age < MIN(self->read_count, MOST_READS);
    return exists ? &self->reads[(self->read_count - 1 - age) % MOST_READS] : NULL;
}

static bool follows_read(const run_race *race, const flag_read *read)
{
    const run_wave *wave = race->visit->wave;
    run_event event = read->event;
    if (event.wave == wave->index && event.lanes & later_lanes(race))
        return true;
    event.lanes &= -event.lanes;
    return !run_lanes_not_after(wave, later_lanes(race), event, RUN_EXECUTED);
}

static bool is_of_earlier_group(const run_race *race, const run_stamp *write)
{
    return write->group == race->earlier->group && write->time > race->earlier->time;
}

/* The read that is likeliest to have been meant to order the two accesses, or NULL. */
static const flag_read *likeliest_read(const run_race *race, bool must_precede)
{
    const flag_read *found = NULL, *read;
    for (uint32_t age = 0; (read = read_before(race->visit->wave->group->evidence, age)); age++) {
        if (must_precede && !follows_read(race, read))
            continue;
        if (is_of_earlier_group(race, &read->write))
            return read;
        found = found ? found : read;
    }
    return found;
}

static const run_insn *insn_of_write(const run_race *race, const run_stamp *write)
{
    const run_wave *wave = race->visit->wave;
    bool is_known = write->time && run_epoch_has(&wave->launch->epoch, write->group);
    return is_known ? run_insn_at_site(wave->program, write->site) : NULL;
}

static run_gap gap_at_read(const run_race *race, run_gap_kind kind, const flag_read *read)
{
    return (run_gap){.kind = kind,
                     .flag_write = read ? insn_of_write(race, &read->write) : NULL,
                     .flag_read = read ? read->insn : NULL,
                     .is_barrier = read && !read->write.time,
                     .needed_scope = MAX(race->distance, RUN_SCOPE_BLOCK)};
}

static run_gap acquire_gap(const run_race *race, unsigned layer)
{
    const run_wave *wave = race->visit->wave;
    const flag_read *read = likeliest_read(race, true);
    run_gap gap = gap_at_read(race, RUN_GAP_NO_ACQUIRE, read);
    gap.needed_scope = RUN_SCOPE_BLOCK + layer - RUN_OBSERVED;
    if (!read)
        return gap;

    ordering_point fence = wave->group->evidence->waves[read->event.wave].acquire_fence;
    if (run_acquires(read->ordering))
        fence = (ordering_point){read->insn, read->event.time, read->ordering};
    if (fence.insn && fence.time >= read->event.time && fence.ordering.scope < gap.needed_scope) {
        gap.kind = RUN_GAP_NARROW_ACQUIRE;
        gap.narrow = fence.insn;
        gap.narrow_scope = fence.ordering.scope;
    }
    return gap;
}

static run_gap narrowed(run_gap gap, run_gap_kind kind, const run_insn *insn, run_scope scope)
{
    gap.kind = kind;
    gap.narrow = insn;
    gap.narrow_scope = scope;
    return gap;
}

static run_gap weak_arrival_gap(const run_race *race)
{
    const run_evidence *self = race->visit->wave->group->evidence;
    const wave_evidence *own = &self->waves[race->earlier->wave];
    ordering_point arrival =
        own->weak_arrival.time >= race->earlier->time ? own->weak_arrival : self->any.weak_arrival;
    run_gap gap = {.kind = RUN_GAP_NO_RELEASE,
                   .flag_write = arrival.insn,
                   .is_barrier = true,
                   .needed_scope = MAX(race->distance, RUN_SCOPE_BLOCK)};
    ordering_point release = run_releases(arrival.ordering) ? arrival : own->release_fence;
    if (release.insn && release.time >= race->earlier->time &&
        release.ordering.scope < gap.needed_scope)
        return narrowed(gap, RUN_GAP_NARROW_RELEASE, release.insn, release.ordering.scope);
    return gap;
}

static bool is_behind_read(const run_race *race, const flag_write *write, const flag_read *read)
{
    bool is_direct = is_of_earlier_group(race, &read->write) && read->write.wave == write->wave &&
                     read->write.time >= write->first_time;
    return write->time > race->earlier->time && (is_direct || run_is_atomic(&read->write)) &&
           write->least <= read->address && read->address <= write->most;
}

/* Finds a write to the flag that was read, which the earlier access's group made after that one. */
static bool find_write(const run_race *race, const flag_read *read, flag_write *found)
{
    const run_launch *launch = race->visit->wave->launch;
    const run_stamp *earlier = race->earlier;
    *found = (flag_write){0};
    if (race->distance < RUN_SCOPE_DEVICE) {
        const wave_evidence *waves = race->visit->wave->group->evidence->waves;
        if (is_behind_read(race, &waves[earlier->wave].last_write, read))
            *found = waves[earlier->wave].last_write;
        else if (read->write.group == earlier->group &&
                 is_behind_read(race, &waves[read->write.wave].last_write, read))
            *found = waves[read->write.wave].last_write;
    } else if (launch->flag_writes && run_epoch_has(&launch->epoch, earlier->group)) {
        struct run_flag_writes *log =
            &launch->flag_writes[earlier->group - launch->epoch.first_group];
        g_bit_lock(&log->lock, 0);
        for (uint32_t i = 0; i < log->count && !found->insn; i++)
            if (is_behind_read(race, &log->items[i], read))
                *found = log->items[i];
        g_bit_unlock(&log->lock, 0);
    }
    if (found->insn || !is_of_earlier_group(race, &read->write))
        return found->insn != NULL;

    /* The writer has gone on since, so only the stamp is left. */
    *found = (flag_write){.insn = insn_of_write(race, &read->write),
                          .wave = read->write.wave,
                          .lanes = RUN_EVERY_LANE,
                          .own_known = read->write.time,
                          .ordering = {read->write.semantics, read->write.scope}};
    return true;
}

static run_gap release_gap(const run_race *race, const flag_read *read, const flag_write *write)
{
    const run_stamp *earlier = race->earlier;
    run_gap gap = gap_at_read(race, RUN_GAP_NO_RELEASE, read);
    gap.flag_write = write->insn;
    bool is_same_wave = write->wave == earlier->wave || earlier->has_many_waves;
    if (!is_same_wave && write->learned_at < earlier->time) {
        gap.kind = RUN_GAP_BEFORE_FLAG;
        return gap;
    }

    ordering_point release = write->fence;
    bool has_wide_fence =
        release.time >= earlier->time && release.ordering.scope >= gap.needed_scope;
    if (run_releases(write->ordering) && !has_wide_fence)
        release = (ordering_point){write->insn, write->time, write->ordering};
    if (!release.insn || release.time < earlier->time)
        return gap;

    if (release.ordering.scope < gap.needed_scope)
        return narrowed(gap, RUN_GAP_NARROW_RELEASE, release.insn, release.ordering.scope);

    /* The fence is wide enough, so it is in the wrong thread. */
    if (is_same_wave && write->own_known < earlier->time && write->lanes != earlier_lanes(race))
        gap.kind = RUN_GAP_EARLIER_LANES;
    else if (!is_same_wave)
        gap.kind = RUN_GAP_BEFORE_FLAG;
    return gap;
}

/* Within a wave, only a flag that one lane stores or swaps, and another reads, can be meant as one.
 */
static bool may_be_meant(const run_race *race, const flag_read *read)
{
    const run_stamp *write = &read->write;
    if (race->distance != RUN_SCOPE_LANE)
        return write->time;
    return race->visit->keeping.lanes_are_threads && race->earlier->track == RUN_AT_ISSUE &&
           is_of_earlier_group(race, write) && write->wave == race->earlier->wave &&
           write->strength != RUN_COMBINING && !(read->event.lanes & earlier_lanes(race)) &&
           run_lanes_at(write, read->address % RUN_LINE) & earlier_lanes(race);
}

/*
 * Volatile data may pass along several flags, as a turn does from thread to thread. No stamp shows
 * the whole way, so any flag of the group that was written after the earlier access counts.
 */
static run_gap relayed_gap(const run_race *race)
{
    const flag_read *read;
    if (race->distance == RUN_SCOPE_DEVICE || !run_is_strong(race->earlier) ||
        !run_is_strong(&race->visit->stamp))
        return (run_gap){0};
    for (uint32_t age = 0; (read = read_before(race->visit->wave->group->evidence, age)); age++)
        if (is_of_earlier_group(race, &read->write) && follows_read(race, read))
            return gap_at_read(race, RUN_GAP_NO_RELEASE, read);
    return (run_gap){0};
}

static run_gap flag_gap(const run_race *race)
{
    const flag_read *read;
    flag_write write;
    for (uint32_t age = 0; (read = read_before(race->visit->wave->group->evidence, age)); age++) {
        if (may_be_meant(race, read) && follows_read(race, read) &&
            find_write(race, read, &write)) {
            run_gap gap = release_gap(race, read, &write);
            /* Within a group, the barrier could as well stand between the two accesses. */
            if (gap.kind != RUN_GAP_BEFORE_FLAG || race->distance == RUN_SCOPE_DEVICE)
                return gap;
        }
    }
    return relayed_gap(race);
}

run_flag_passing run_find_flag(const run_race *race)
{
    const flag_read *read;
    flag_write write;
    for (uint32_t age = 0; (read = read_before(race->visit->wave->group->evidence, age)); age++) {
        if (!read->write.time || !follows_read(race, read) || !find_write(race, read, &write))
            continue;
        return (run_flag_passing){
            .write = write.insn,
            .read = read->insn,
            .is_of_other_wave = write.wave != race->earlier->wave,
            .fence = write.fence.time >= race->earlier->time ? write.fence.insn : NULL,
            .fence_scope = write.fence.ordering.scope};
    }
    return (run_flag_passing){0};
}

static run_gap later_lanes_gap(const run_race *race)
{
    const run_wave *wave = race->visit->wave;
    run_gap gap = gap_at_read(race, RUN_GAP_LATER_LANES, likeliest_read(race, false));
    if (!(wave->exchanged_lanes & later_lanes(race)))
        return gap;
    RUN_EACH_COHORT (cohort, wave) {
        gap.is_exchanged |= cohort->lanes & wave->exchanged_lanes &&
                            lanes_in_layer(race, cohort, RUN_KNOWN) & earlier_lanes(race);
    }
    return gap;
}

run_gap run_find_gap(const run_race *race)
{
    const run_wave *wave = race->visit->wave;
    const run_cohort *own = cohort_of(wave, later_lanes(race));
    const run_evidence *self = wave->group->evidence;
    unsigned layer;
    if (race->earlier->has_many_groups)
        return (run_gap){0};
    if (find_layer(race, own, &layer) && layer != RUN_KNOWN)
        return acquire_gap(race, layer);
    if (race->distance == RUN_SCOPE_LANE)
        return flag_gap(race);

    if (race->distance < RUN_SCOPE_DEVICE && self && self->any.weak_arrival.insn &&
        race->earlier->track == RUN_AT_ISSUE && lanes_executed(race) & earlier_lanes(race))
        return weak_arrival_gap(race);
    if (lanes_in_layer(race, own, RUN_KNOWN))
        return (run_gap){.kind = RUN_GAP_EARLIER_LANES};
    if (has_in_any_cohort(race, wave))
        return later_lanes_gap(race);

    for (uint32_t i = 0; race->distance == RUN_SCOPE_DEVICE && i < wave->launch->wave_count; i++)
        if (has_in_any_cohort(race, &wave->group->waves[i]))
            return gap_at_read(race, RUN_GAP_AFTER_FLAG, likeliest_read(race, false));
    return flag_gap(race);
}
