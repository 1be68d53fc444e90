/*
 * A barrier only counts arrivals, and does not know for which round each is meant. So the rounds
 * are the same in every execution only if each arrival happens after all those of the round before.
 * One that does not could have been counted in that round, whichever came first in this run.
 */
#include "isa/nvidia/common/barrier_checks.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/order/sync.h"
#include "emu/taint.h"

const char *nv_barrier_name(run_wave *wave, uint32_t number)
{
    return number == NV_CLUSTER_BARRIER ? "the cluster's barrier"
                                        : run_text(wave, "barrier %u", number);
}

bool nv_doubts_arrivals(const run_wave *wave, const nv_arrival_log *log)
{
    bool is_doubtful = nv_cluster_of(wave)->has_unsure_arrival;
    for (uint32_t i = 0; run_has_guesses(wave->launch) && i < log->wave_count; i++)
        is_doubtful |=
            run_doubts_path(&wave->group->waves[log->first_wave + i], RUN_AFTER_GUESSED_BRANCH);
    return is_doubtful;
}

/* Operands */

static bool report_operand(run_wave *wave, const run_insn *insn, cause_id cause,
                           const char *message, const char *fix)
{
    rule_id rule = cause == CAUSE_OPERAND_BY_LANE ? RULE_UNEQUAL_OPERAND : RULE_BARRIER_OPERAND;
    run_fault *fault = run_count_fault(wave, rule, insn, NULL, 0);
    if (fault) {
        diagnostic *diag = run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, NULL, message);
        diag->cause = cause_name(cause);
        diag->fix = fix;
    }
    /* The dry run needs to see the rest of the kernel to judge a size that it has guessed. */
    return run_doubts_path(wave, RUN_IN_GUESSED_GROUP);
}

static uint32_t lanes_that_differ(const run_wave *wave, uint32_t reg, uint32_t lanes)
{
    static const _Alignas(64) uint32_t zeros[NV_LANES];
    const uint32_t *row = nv_row_of(wave, reg);
    return lanes & ~(uint32_t)wave->simd->follows(row, zeros, row[first_lane(lanes)], NV_LANES);
}

static bool check_count(run_wave *wave, const nv_arrival *arrival)
{
    uint32_t threads = arrival->threads, in_block = wave->launch->waves_in_block * NV_LANES;
    if (threads % NV_LANES)
        return report_operand(
            wave, arrival->insn, CAUSE_BARRIER_COUNT,
            run_text(wave, "this barrier's count is %u, which is no multiple of 32", threads),
            "count 32 threads for each warp that takes part, however many of its lanes do");
    if (!threads && !arrival->waits)
        return report_operand(wave, arrival->insn, CAUSE_BARRIER_COUNT,
                              "an arrival that does not wait needs a count, and this one's is 0",
                              "count the threads that arrive, and those that wait");
    if (threads > in_block && !run_doubts_path(wave, RUN_IN_GUESSED_GROUP))
        return report_operand(
            wave, arrival->insn, CAUSE_BARRIER_COUNT_TOO_LARGE,
            run_text(wave, "this barrier expects %u threads, but the block's warps have only %u",
                     threads, in_block),
            "count the threads that take part, or launch a larger block");
    return true;
}

bool nv_check_barrier_operands(run_wave *wave, const nv_arrival *arrival, uint32_t lanes)
{
    static const char *const names[] = {"number", "count"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
        run_taint taint = run_taint_within(run_taint_of(wave, NV_COLLECTIVE_IN + i), lanes);
        if (run_is_tainted(taint)) {
            run_taint_use(wave, arrival->insn, taint, lanes, "is an operand of this barrier");
            nv_cluster_of(wave)->has_unsure_arrival = true;
            return true;
        }
    }
    if (run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        return true;

    unsigned first = first_lane(lanes);
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const uint32_t *row = nv_row_of(wave, NV_COLLECTIVE_IN + i);
        uint32_t others = lanes_that_differ(wave, NV_COLLECTIVE_IN + i, lanes);
        if (others)
            return report_operand(
                wave, arrival->insn, CAUSE_OPERAND_BY_LANE,
                run_text(wave, "the barrier's %s is %u in lane %u, but %u in lane %u", names[i],
                         row[first], first, row[first_lane(others)], first_lane(others)),
                "a warp arrives as a whole, so give all its lanes the same value");
    }

    uint32_t number = nv_row_of(wave, NV_COLLECTIVE_IN)[first];
    if (number >= NV_BARRIERS)
        return report_operand(
            wave, arrival->insn, CAUSE_BARRIER_NUMBER,
            run_text(wave, "this names barrier %u, but a block's are 0 to 15", number),
            "use a number from 1 to 15 that nothing else uses then; __syncthreads has 0");
    return check_count(wave, arrival);
}

/* Rounds */

/* Two arrivals that are in one round, or could have been. The later is the running warp's. */
typedef struct {
    run_wave *wave;
    const nv_arrival_log *log;
    const nv_arrival *earlier, *later;
} arrival_pair;

/* In its block, or for the cluster's barrier in the cluster. */
static uint32_t warp_of(const nv_arrival_log *log, const nv_arrival *arrival)
{
    return (uint32_t)(arrival - log->arrivals[arrival->round % 2]);
}

/* Gives NULL if the fault is only to be counted. */
static diagnostic *begin_report(run_wave *wave, cause_id cause, ifl_severity severity,
                                const run_insn *insn, const run_insn *other)
{
    run_fault *fault = run_count_fault(wave, RULE_BARRIER_ARRIVAL, insn, other, severity);
    if (!fault)
        return NULL;
    fault->diag.cause = cause_name(cause);
    return run_describe(wave, fault, severity, RUN_NO_LANE, NULL, NULL);
}

/* absent is an arrival that need not have come between the two, or NULL. */
static void report_twice(run_wave *wave, const nv_arrival_log *log, const nv_arrival *second,
                         const run_insn *first, const nv_arrival *absent)
{
    diagnostic *diag = begin_report(wave, CAUSE_ARRIVES_TWICE, IFL_ERROR, second->insn, first);
    if (!diag)
        return;
    diag->at.label = "arrives again";
    diag->at.message = run_text(
        wave, "warp %u can arrive at %s a second time before %s, and is then counted twice",
        warp_of(log, second), nv_barrier_name(wave, log->number),
        absent ? run_text(wave, "warp %u has arrived once", warp_of(log, absent)) : "it opens");
    if (first != second->insn)
        run_note(diag, first, "arrives first", "its first arrival is here");
    diag->fix = log->number == NV_CLUSTER_BARRIER
                    ? "wait with barrier.cluster.wait between the two arrivals"
                    : "give each arrival that can be outstanding a barrier of its own, such as one "
                      "for each stage";
}

/* FlashAttention 3 lets its first warpgroup through in this way, before any other can arrive. */
static void note_own_signal(run_wave *wave, const nv_arrival_log *log, const nv_arrival *second)
{
    diagnostic *diag =
        begin_report(wave, CAUSE_ARRIVES_AND_WAITS, IFL_NOTE, second->insn, second->repeats);
    if (!diag)
        return;
    diag->at.message =
        run_text(wave, "warp %u waits at %s in the round in which it has arrived, and counts twice",
                 warp_of(log, second), nv_barrier_name(wave, log->number));
    run_note(diag, second->repeats, "arrives first", "its first arrival is here");
}

static const char *count_text(run_wave *wave, const nv_arrival *arrival)
{
    return arrival->threads ? run_text(wave, "a count of %u", arrival->threads) : "no count";
}

static bool agree(const nv_arrival *a, const nv_arrival *b)
{
    return a->threads == b->threads && a->reduction == b->reduction;
}

/* Which warp comes first is chance, so the finding stands at the later place in the code. */
static void report_pair(arrival_pair pair)
{
    run_wave *wave = pair.wave;
    const nv_arrival *here = pair.later, *there = pair.earlier;
    if (here->insn->effects.address < there->insn->effects.address) {
        here = pair.earlier;
        there = pair.later;
    }
    cause_id cause = CAUSE_TOO_MANY_ARRIVE;
    if (!agree(here, there))
        cause = here->threads != there->threads ? CAUSE_COUNTS_DIFFER : CAUSE_MIXED_REDUCTION;
    diagnostic *diag = begin_report(wave, cause, IFL_ERROR, here->insn, there->insn);
    if (!diag)
        return;

    const char *name = nv_barrier_name(wave, pair.log->number);
    uint32_t own = warp_of(pair.log, here), other = warp_of(pair.log, there);
    if (cause == CAUSE_COUNTS_DIFFER) {
        diag->at.message =
            run_text(wave, "warp %u gives %s %s, and warp %u can give it %s in the same round", own,
                     name, count_text(wave, here), other, count_text(wave, there));
        diag->fix = "give the same count in all warps that meet, and other warps another barrier";
    } else if (cause == CAUSE_MIXED_REDUCTION && here->reduction && there->reduction) {
        diag->at.message =
            run_text(wave, "warps %u and %u can reduce with different operators in one round of %s",
                     own, other, name);
        diag->fix = "give the same operator in all warps that meet";
    } else if (cause == CAUSE_MIXED_REDUCTION) {
        diag->at.message = run_text(
            wave, "warp %u reduces at %s, and warp %u can join that round without reducing",
            here->reduction ? own : other, name, here->reduction ? other : own);
        diag->fix = "let all the warps that meet reduce, or none";
    } else {
        diag->at.message = run_text(wave,
                                    "more threads can come to %s than the %u that it counts: warp "
                                    "%u can take the place of warp %u in a round",
                                    name, here->threads, warp_of(pair.log, pair.later),
                                    warp_of(pair.log, pair.earlier));
        diag->fix = "count all the threads that meet, or give each set of warps its own barrier";
    }
    if (there->insn != here->insn)
        run_note(diag, there->insn, "the other arrival",
                 run_text(wave, "warp %u arrives here", other));
}

/* Gives an arrival of the round before that this warp is not known to follow, or NULL. */
static const nv_arrival *find_unordered(run_wave *wave, const nv_arrival_log *log,
                                        const nv_arrival *arrival)
{
    const nv_arrival *before = log->arrivals[(arrival->round - 1) % 2];
    for (uint32_t i = 0; i < log->wave_count; i++) {
        run_event event = {.wave = log->first_wave + i, .time = before[i].time};
        if (!before[i].insn || before[i].round != arrival->round - 1 ||
            run_wave_follows(wave, event))
            continue;
        if (!nv_has_polled_since(wave, event.time))
            return &before[i];
        run_report_unmodelled(wave, arrival->insn,
                              "only a flag with no release can keep this arrival out of the "
                              "barrier's last round; whether it does is unchecked");
    }
    return NULL;
}

static void report_unordered(arrival_pair pair)
{
    const nv_arrival_log *log = pair.log;
    const nv_arrival *own_before =
        &log->arrivals[pair.earlier->round % 2][warp_of(log, pair.later)];
    if (own_before->insn && own_before->round == pair.earlier->round)
        report_twice(pair.wave, log, pair.later, own_before->insn, pair.earlier);
    else if (pair.earlier->repeats)
        report_twice(pair.wave, log, pair.earlier, pair.earlier->repeats, pair.later);
    else
        report_pair(pair);
}

static bool check_round(run_wave *wave, const nv_arrival_log *log, const nv_arrival *arrival,
                        const nv_arrival *fellow)
{
    if (fellow && !agree(fellow, arrival)) {
        report_pair((arrival_pair){.wave = wave, .log = log, .earlier = fellow, .later = arrival});
        return false;
    }
    if (arrival->repeats && !arrival->waits) {
        report_twice(wave, log, arrival, arrival->repeats, NULL);
        return false;
    }
    if (arrival->repeats)
        note_own_signal(wave, log, arrival);

    /* All warps have waited for a round of a block's barrier that had no count. */
    bool has_waited = log->number == NV_CLUSTER_BARRIER ? !nv_warp_of(wave)->owes_cluster_wait
                                                        : !log->was_counted;
    const nv_arrival *unordered = has_waited ? NULL : find_unordered(wave, log, arrival);
    if (unordered)
        report_unordered(
            (arrival_pair){.wave = wave, .log = log, .earlier = unordered, .later = arrival});
    return !unordered;
}

bool nv_log_arrival(run_wave *wave, nv_arrival_log *log, nv_arrival arrival)
{
    bool is_of_cluster = log->number == NV_CLUSTER_BARRIER;
    nv_arrival *own = &log->arrivals[arrival.round % 2][wave->index - log->first_wave];
    const nv_arrival *fellow = log->latest;
    if (fellow && fellow->round != arrival.round) {
        log->was_counted = fellow->threads;
        fellow = NULL;
    }
    if (own->insn && own->round == arrival.round)
        arrival.repeats = own->insn;
    if (arrival.threads || is_of_cluster)
        arrival.time = run_make_event(wave, 0).time;

    /* A warp's earlier arrival makes room for this one, so a difference has to be seen first. */
    bool contradicts_itself = fellow == own && !agree(own, &arrival);
    *own = arrival;
    log->latest = own;

    /* Counts are written for one size of block, and say nothing at another. */
    if (nv_doubts_arrivals(wave, log) ||
        (!is_of_cluster && run_doubts_path(wave, RUN_IN_GUESSED_GROUP))) {
        if (run_has_guesses(wave->launch) && (arrival.threads || is_of_cluster))
            wave->launch->has_unjudged_barriers = true;
        return true;
    }
    if (contradicts_itself)
        report_twice(wave, log, own, own->repeats, NULL);
    return !contradicts_itself && check_round(wave, log, own, fellow);
}

void nv_report_needless_wait(run_wave *wave, const nv_arrival_log *log, const run_insn *wait)
{
    bool has_arrived = nv_warp_of(wave)->cluster_round;
    diagnostic *diag =
        nv_doubts_arrivals(wave, log)
            ? NULL
            : begin_report(wave, has_arrived ? CAUSE_SECOND_WAIT : CAUSE_WAIT_WITHOUT_ARRIVAL,
                           has_arrived ? IFL_WARNING : IFL_ERROR, wait, NULL);
    if (!diag)
        return;
    diag->at.message =
        has_arrived ? "the warp has not arrived at the cluster's barrier since its last wait, so "
                      "this one orders nothing"
                    : "the warp waits for the cluster's barrier, but has not arrived at it";
    diag->fix =
        "let every thread of the cluster execute one barrier.cluster.arrive before each wait";
}

/*
 * To leave at a bounds check is common, and harmless. What has hung in public is a barrier in the
 * code of one role: the other warps do work of their own, and it opens only because they then exit.
 */
bool nv_check_skipped_barrier(run_wave *exited, const nv_arrival_log *log, const run_insn *barrier)
{
    const nv_machine *machine = nv_machine_of(exited);
    const run_insn *work = exited->last_work;
    if (!work || !exited->launch->checks || !machine->is_of_other_role ||
        !machine->is_of_other_role(exited, work, barrier))
        return false;

    run_fault *fault = run_count_fault(exited, RULE_DIVERGENT_BARRIER, barrier, NULL, IFL_WARNING);
    if (!fault)
        return true;
    diagnostic *diag = run_describe(
        exited, fault, IFL_WARNING, RUN_NO_LANE, "only some warps get here",
        run_text(exited,
                 "this barrier is for the whole block, but warp %u branches round it to other "
                 "work; it opens only once that warp has exited",
                 exited->index - log->first_wave));
    diag->cause = cause_name(CAUSE_SKIPPED_BY_ROLE);
    run_note(diag, work, "the others work here", "that warp works here");
    diag->fix = "move it out of the branch, or use a barrier that counts only the threads in it";
    return true;
}
