#include "emu/memory/precedence.h"

/* The clock is that of the stamp's own group. */
static uint32_t lanes_in_clock(const run_visit *visit, const run_clock *clock,
                               const run_question *question)
{
    const run_machine *machine = run_machine_of(visit->wave);
    const run_stamp *stamp = question->stamp;
    unsigned track = question->mark ? question->mark : stamp->track;
    if (track && track == machine->signalled_track) {
        if (stamp->time <= run_clock_signal(clock, stamp->signal))
            return RUN_EVERY_LANE;
        if (!stamp->is_tensor_map)
            return 0;
        track = machine->tensor_map_track;
    }
    if (question->distance < RUN_SCOPE_DEVICE && machine->tracks_in_group_order >> track & 1)
        track = RUN_AT_ISSUE;

    uint32_t lanes = run_clock_lanes(clock, stamp->wave, track, stamp->time);
    if (lanes == RUN_EVERY_LANE || track != RUN_AT_ISSUE)
        return lanes;
    if (!stamp->writes)
        lanes |= run_clock_lanes(clock, stamp->wave, RUN_LOADS, stamp->time);
    if (!visit->region)
        lanes |= run_clock_lanes(clock, stamp->wave, RUN_SHARED_ONLY, stamp->time);
    return lanes;
}

uint32_t run_lanes_known(const run_visit *visit, const run_clock *clock,
                         const run_question *question)
{
    const run_stamp *stamp = question->stamp;
    if (!clock || stamp->has_many_groups)
        return 0;
    if (question->distance < RUN_SCOPE_DEVICE)
        return lanes_in_clock(visit, clock, question);

    const run_remotes *remote = &clock->remote;
    uint32_t lanes = lanes_in_clock(visit, run_remote_find(remote->known, stamp->group), question);
    if (!question->mark)
        return lanes;
    run_question order = {.stamp = stamp, .distance = question->distance};
    const run_remote *marked = remote->marked[question->mark - RUN_FIRST_MARK];
    return lanes | lanes_in_clock(visit, run_remote_find(marked, stamp->group), &order);
}

static bool follows_own(const run_visit *visit, const run_cohort *cohort,
                        const run_question *question)
{
    const run_stamp *stamp = question->stamp;
    const run_machine *machine = run_machine_of(visit->wave);
    if (question->distance != RUN_SCOPE_LANE)
        return false;
    if (!question->mark && machine->followers[stamp->track] >> visit->stamp.track & 1)
        return true;
    unsigned track = question->mark ? question->mark : stamp->track;
    if (stamp->is_tensor_map && !question->mark)
        track = machine->tensor_map_track;
    return stamp->time <= run_own_time(visit->wave, cohort, track);
}

run_knowledge run_knowledge_of(const run_visit *visit, const run_cohort *cohort,
                               const run_question *question)
{
    const run_stamp *stamp = question->stamp;
    run_knowledge known = {.lanes =
                               run_lanes_known(visit, cohort->view.layers[RUN_KNOWN], question)};
    known.has_own = known.lanes != RUN_EVERY_LANE && follows_own(visit, cohort, question);

    /* An access that the whole wave makes as one belongs to each of its lanes. */
    bool has_no_threads = !visit->keeping.lanes_are_threads || visit->stamp.lane == RUN_NO_LANE;
    if ((known.has_own && has_no_threads) ||
        ((known.lanes || known.has_own) && stamp->lane == RUN_NO_LANE))
        known.lanes = RUN_EVERY_LANE;
    return known;
}

static run_lane_sets unordered_in_cohort(const run_visit *visit, const run_cohort *cohort,
                                         run_knowledge known, const run_question *question,
                                         unsigned byte)
{
    uint64_t own = run_lanes_at(&visit->stamp, byte), earlier = run_lanes_at(question->stamp, byte);
    if (known.lanes == RUN_EVERY_LANE)
        return (run_lane_sets){0};
    if (!visit->keeping.lanes_are_threads)
        return (run_lane_sets){.own = own, .earlier = earlier};

    uint64_t unknown = earlier & ~(uint64_t)known.lanes;
    own &= cohort->lanes;
    if (!unknown || (question->needs_one_lane && unknown != earlier))
        return (run_lane_sets){0};
    bool is_one_lane = !(unknown & (unknown - 1));
    if (known.has_own && (is_one_lane || question->needs_one_lane))
        own &= ~unknown;
    return (run_lane_sets){.own = own, .earlier = own ? unknown : 0};
}

run_lane_sets run_unordered_lanes(const run_visit *visit, const run_question *question,
                                  unsigned byte)
{
    run_lane_sets all = {0};
    RUN_EACH_COHORT (cohort, visit->wave) {
        if (!(cohort->lanes & visit->threads))
            continue;
        run_lane_sets own = unordered_in_cohort(
            visit, cohort, run_knowledge_of(visit, cohort, question), question, byte);
        if (!own.own && visit->stamp.lane == RUN_NO_LANE)
            return own;
        all.own |= own.own;
        all.earlier |= own.earlier;
    }
    return all;
}

static bool has_whole_words(const run_stamp *stamp)
{
    return !((stamp->stride | stamp->phase) & 3);
}

static uint64_t unordered_bytes_in_cohort(const run_visit *visit, const run_cohort *cohort,
                                          run_knowledge known, const run_question *question,
                                          uint64_t bytes)
{
    const run_stamp *own = &visit->stamp, *earlier = question->stamp;
    if (known.has_own && run_have_same_lanes(own, earlier) &&
        (!own->mates || question->needs_one_lane))
        return 0;

    /* The lanes stay the same for so many bytes. */
    unsigned step = has_whole_words(own) && has_whole_words(earlier) ? 4 : 1;
    if (!own->stride && !earlier->stride)
        step = RUN_LINE;
    uint64_t unordered = 0;
    while (bytes) {
        unsigned byte = first_lane(bytes);
        uint64_t alike = bytes & lanes_below(step) << (byte & ~(step - 1));
        if (unordered_in_cohort(visit, cohort, known, question, byte).own)
            unordered |= alike;
        bytes &= ~alike;
    }
    return unordered;
}

/* The stamp's lanes from the first of these bytes to the last. */
static uint64_t lanes_spanning(const run_stamp *stamp, uint64_t bytes)
{
    unsigned first = run_lane_of(stamp, first_lane(bytes));
    unsigned last = run_lane_of(stamp, RUN_LINE - 1 - (unsigned)__builtin_clzll(bytes));
    return (lanes_below(MAX(first, last) + 1) & ~lanes_below(MIN(first, last))) | stamp->mates;
}

uint64_t run_unordered_bytes(run_visit *visit, const run_question *question, uint64_t bytes)
{
    const run_stamp *stamp = question->stamp;
    bool is_remembered = stamp->time == visit->ordered_time &&
                         stamp->group == visit->ordered_group && stamp->writes && !question->mark;
    if (is_remembered)
        return 0;

    /* Where each lane has a cohort of its own, most of them have nothing to do with these bytes. */
    uint32_t threads = visit->threads;
    bool is_wholly_ordered = visit->wave->cohort_count == 1;
    if (!is_wholly_ordered && visit->stamp.lane != RUN_NO_LANE && bytes)
        threads = (uint32_t)lanes_spanning(&visit->stamp, bytes);

    uint64_t unordered = 0;
    RUN_EACH_COHORT (cohort, visit->wave) {
        if (!(cohort->lanes & threads))
            continue;
        run_knowledge known = run_knowledge_of(visit, cohort, question);
        if (known.lanes == RUN_EVERY_LANE && visit->stamp.lane == RUN_NO_LANE)
            return 0;
        if (known.lanes == RUN_EVERY_LANE)
            continue;
        is_wholly_ordered = false;
        unordered |= unordered_bytes_in_cohort(visit, cohort, known, question, bytes);
    }

    /* The writes of one time are all of one wave, track and signal. */
    if (is_wholly_ordered && !question->mark && stamp->writes) {
        visit->ordered_time = stamp->time;
        visit->ordered_group = stamp->group;
    }
    return unordered;
}

bool run_precedes_wholly(const run_visit *visit, const run_stamp *stamp)
{
    run_question question = {.stamp = stamp};
    if (!run_find_distance(visit->wave, stamp, &question.distance))
        return true;
    RUN_EACH_COHORT (cohort, visit->wave) {
        if (cohort->lanes & visit->threads &&
            run_knowledge_of(visit, cohort, &question).lanes != RUN_EVERY_LANE)
            return false;
    }
    return true;
}

bool run_follows_own(const run_visit *visit, const run_stamp *stamp)
{
    run_question question = {.stamp = stamp};
    run_find_distance(visit->wave, stamp, &question.distance);
    RUN_EACH_COHORT (cohort, visit->wave) {
        if (cohort->lanes & visit->threads && !follows_own(visit, cohort, &question))
            return false;
    }
    return true;
}
