#include "isa/nvidia/common/barriers.h"

#include "emu/faults.h"
#include "emu/group.h"
#include "emu/guide.h"
#include "emu/order/sync.h"
#include "emu/taint.h"
#include "isa/nvidia/common/barrier_checks.h"
#include "isa/nvidia/common/paths.h"

/* The kinds of convergence at a barrier. Lanes converge only with those at the same kind. */
enum {
    ARRIVES_AND_WAITS,
    ONLY_ARRIVES,
    COUNTS_VOTES,
    AT_CLUSTER_BARRIER,
    RELAXED_AT_CLUSTER_BARRIER
};

struct nv_barrier {
    nv_arrival_log log;
    uint32_t round;             /* how often it has opened */
    uint32_t arrived, expected; /* warps; 0 expects all that have not ended */
    uint32_t votes_for, voters;
    bool are_votes_guessed;
    run_arrivals gathering;
    /* Of the cluster's barrier, which cannot open again before all warps have got past the wait. */
    run_arrivals opened;
    uint64_t passed_on[SET_WORDS(RUN_MOST_WAVES)]; /* the exited warps that a round has included */
    /* Warps may arrive from different instructions. That is suspect if some then exit a barrier
     * short. */
    const run_insn *first_arrival, *diverged[2];
    uint32_t live_at_divergence;
    bool is_aligned, is_known_skipped;
};

static nv_barrier **slot_of(run_wave *wave, uint32_t number)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    uint32_t blocks = wave->launch->extra_blocks + 1;
    if (!cluster->barriers)
        cluster->barriers =
            ARENA_ZEROED(&wave->group->memory, nv_barrier *, blocks * NV_BARRIERS + 1);
    return &cluster->barriers[number == NV_CLUSTER_BARRIER
                                  ? blocks * NV_BARRIERS
                                  : wave->words[NV_CLUSTER_RANK] * NV_BARRIERS + number];
}

static nv_barrier *barrier_for(run_wave *wave, uint32_t number)
{
    const run_launch *launch = wave->launch;
    arena *memory = &wave->group->memory;
    nv_barrier **slot = slot_of(wave, number);
    if (*slot)
        return *slot;

    nv_arrival_log log = {.number = number, .wave_count = launch->wave_count};
    if (number != NV_CLUSTER_BARRIER) {
        log.first_wave = wave->index - wave->words[NV_WARPID];
        log.wave_count = launch->waves_in_block;
    }
    for (size_t parity = 0; parity < 2; parity++)
        log.arrivals[parity] = ARENA_ZEROED(memory, nv_arrival, log.wave_count);

    nv_barrier *made = *slot = ARENA_ARRAY(memory, nv_barrier, 1);
    *made = (nv_barrier){.log = log};
    run_keep_arrivals(wave->group, &made->gathering);
    run_keep_arrivals(wave->group, &made->opened);
    return made;
}

static bool is_of_cluster(const nv_barrier *barrier)
{
    return barrier->log.number == NV_CLUSTER_BARRIER;
}

/* The warps that can use a barrier. */
#define EACH_WARP(other, wave, barrier)                                                            \
    for (run_wave *other = (wave)->group->waves + (barrier)->log.first_wave,                       \
                  *end_ = other + (barrier)->log.wave_count;                                       \
         other < end_; other++)

static uint32_t live_warps(const run_wave *wave, const nv_barrier *barrier)
{
    uint32_t count = 0;
    EACH_WARP (other, wave, barrier)
        count += nv_warp_of(other)->alive != 0;
    return count;
}

static void check_divergence(run_wave *wave, nv_barrier *barrier, uint32_t live)
{
    if (barrier->diverged[0] && !barrier->live_at_divergence)
        barrier->live_at_divergence = live;
    else if (barrier->diverged[0] && live < barrier->live_at_divergence &&
             barrier->first_arrival == barrier->diverged[1] &&
             !nv_doubts_arrivals(wave, &barrier->log))
        nv_report_divergence(wave, IFL_WARNING, barrier->diverged[0],
                             "only some warps of the block reach this barrier, and the others "
                             "pass the next one in its place",
                             barrier->diverged[1]);
}

static run_ordering ordering_at(const nv_barrier *barrier, run_semantics semantics)
{
    return (run_ordering){semantics, is_of_cluster(barrier) ? RUN_SCOPE_CLUSTER : RUN_SCOPE_BLOCK};
}

/* A warp arrives for its exited lanes too, whose accesses have long been issued. */
static void publish(run_wave *wave, const run_insn *insn, nv_barrier *barrier, bool is_relaxed)
{
    run_ordering ordering = ordering_at(barrier, is_relaxed ? RUN_RELAXED : RUN_RELEASE);
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = RUN_ARRIVES,
                                 .insn = insn,
                                 .lanes = wave->live_lanes,
                                 .ordering = ordering,
                                 .barrier = barrier,
                                 .round = barrier->round});
    run_arrive(wave, insn, RUN_EVERY_LANE, ordering,
               is_of_cluster(barrier) ? RUN_WHOLE_CLUSTER : RUN_OWN_BLOCK, &barrier->gathering);
}

/* Ends a warp's wait, with what the arrivals of its round have brought. */
static void learn(run_wave *wave, const run_arrivals *brought)
{
    nv_warp *warp = nv_warp_of(wave);
    run_ordering ordering = ordering_at(warp->awaited, RUN_ACQUIRE);
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = RUN_AWAITS,
                                 .insn = warp->waits_at,
                                 .lanes = wave->live_lanes,
                                 .ordering = ordering,
                                 .barrier = warp->awaited,
                                 .round = warp->awaited_round - 1});
    run_await(wave, warp->waits_at, RUN_EVERY_LANE, ordering, brought);
    wave->passed_barrier_at = wave->group->time;
    warp->waits_at = NULL;
    wave->state = wave->state == WAVE_BLOCKED ? WAVE_READY : wave->state;
}

/* A round with no count has waited for each absent warp to exit, and so follows all that it did. */
static void include_exited(run_wave *wave, nv_barrier *barrier)
{
    const run_insn *judged = NULL;
    EACH_WARP (other, wave, barrier) {
        const nv_warp *warp = nv_warp_of(other);
        bool has_arrived = is_of_cluster(barrier) && warp->cluster_round > barrier->round;
        if (warp->alive || has_arrived || set_has(barrier->passed_on, other->index))
            continue;
        set_put(barrier->passed_on, other->index, true);
        publish(other, NULL, barrier, false);

        if (!barrier->is_aligned || barrier->expected || is_of_cluster(barrier) ||
            barrier->diverged[0] || barrier->is_known_skipped || other->last_work == judged)
            continue;
        judged = other->last_work;
        barrier->is_known_skipped =
            nv_check_skipped_barrier(other, &barrier->log, barrier->first_arrival);
    }
}

static void open_if_complete(run_wave *wave, nv_barrier *barrier)
{
    uint32_t live = live_warps(wave, barrier),
             needed = barrier->expected ? barrier->expected : live;
    /* Exited warps do not make up a count. In a dry run, a made-up value may have let them exit. */
    if (needed == barrier->log.wave_count && live < needed &&
        nv_doubts_arrivals(wave, &barrier->log))
        needed = live;
    if (!barrier->arrived || barrier->arrived < needed)
        return;

    check_divergence(wave, barrier, live);
    if (live < barrier->log.wave_count && (!barrier->expected || needed < barrier->expected))
        include_exited(wave, barrier);
    run_set_floor(wave->group, &barrier->gathering.near);

    /* Waiters learn now, since the barrier may open again before they run. */
    EACH_WARP (other, wave, barrier) {
        nv_warp *warp = nv_warp_of(other);
        if (!warp->waits_at || warp->awaited != barrier)
            continue;
        warp->votes_for = barrier->votes_for;
        warp->voters = barrier->voters;
        warp->are_votes_guessed = barrier->are_votes_guessed;
        learn(other, &barrier->gathering);
    }

    run_arrivals_clear(is_of_cluster(barrier) ? &barrier->opened : &barrier->gathering);
    if (is_of_cluster(barrier))
        barrier->opened = barrier->gathering;
    barrier->gathering = (run_arrivals){0};
    barrier->round++;
    barrier->arrived = barrier->votes_for = barrier->voters = 0;
    barrier->are_votes_guessed = false;
}

static void note_place(nv_barrier *barrier, const run_insn *insn, bool is_aligned)
{
    if (!barrier->arrived) {
        barrier->first_arrival = insn;
        barrier->is_aligned = is_aligned;
    }
    const run_insn *first = barrier->first_arrival;
    bool is_earlier = insn->effects.address < first->effects.address;
    if (insn != first && is_aligned && !barrier->expected && !barrier->diverged[0] &&
        !is_of_cluster(barrier)) {
        barrier->diverged[!is_earlier] = insn;
        barrier->diverged[is_earlier] = first;
    }
}

static void count_votes(run_wave *wave, nv_barrier *barrier, uint32_t lanes)
{
    barrier->votes_for += (uint32_t)__builtin_popcountll(
        wave->simd->nonzero(nv_row_of(wave, NV_COLLECTIVE_IN + 2), NV_LANES) & lanes);
    barrier->voters += (uint32_t)__builtin_popcount(lanes);
    barrier->are_votes_guessed |= (run_taint_of(wave, NV_COLLECTIVE_IN + 2).guessed & lanes) != 0;
}

static void await(run_wave *wave, const run_insn *insn, nv_barrier *barrier, uint32_t round)
{
    nv_warp *warp = nv_warp_of(wave);
    warp->awaited = barrier;
    warp->awaited_round = round;
    warp->waits_at = insn;
}

static void arrive(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const nv_convergence *convergence = step->detail;
    const uint32_t *inputs = nv_row_of(wave, NV_COLLECTIVE_IN) + first_lane(lanes);
    bool is_named = convergence->is_numbered;
    nv_warp *warp = nv_warp_of(wave);
    nv_barrier *barrier = barrier_for(wave, is_named ? *inputs % NV_BARRIERS : NV_CLUSTER_BARRIER);
    nv_arrival arrival = {.insn = step->insn,
                          .round = barrier->round + 1,
                          .threads = is_named ? inputs[NV_LANES] : 0,
                          .reduction = convergence->reduction,
                          .waits = is_named && convergence->kind != ONLY_ARRIVES};
    barrier->expected = (arrival.threads + NV_LANES - 1) / NV_LANES;
    RUN_NOTIFY(uses_barrier, wave,
               (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL,
                                   .insn = step->insn,
                                   .threads = barrier->expected * NV_LANES});
    /* Lanes that come without the others have had their finding, and spoil the count. */
    nv_cluster_of(wave)->has_unsure_arrival |= lanes != warp->alive;
    bool has_operands_to_check = is_named && !convergence->is_plain_barrier;
    if (wave->launch->checks &&
        ((has_operands_to_check && !nv_check_barrier_operands(wave, &arrival, lanes)) ||
         !nv_log_arrival(wave, &barrier->log, arrival))) {
        warp->has_broken_barrier = true;
        return;
    }

    note_place(barrier, step->insn, convergence->is_aligned);
    barrier->arrived++;
    if (arrival.reduction)
        count_votes(wave, barrier, lanes);
    if (arrival.waits)
        await(wave, step->insn, barrier, arrival.round);
    if (!is_named) {
        warp->cluster_round = arrival.round;
        warp->owes_cluster_wait = true;
        wave->last_cluster_barrier = step->insn;
    }

    wave->last_barrier = step->insn;
    publish(wave, step->insn, barrier, convergence->kind == RELAXED_AT_CLUSTER_BARRIER);
    run_make_progress(wave);
    open_if_complete(wave, barrier);
}

/* With no arrival before it, an H100 does not wait. */
static void await_cluster(run_wave *wave, const run_step *step, uint32_t lanes)
{
    nv_warp *warp = nv_warp_of(wave);
    nv_barrier *barrier = barrier_for(wave, NV_CLUSTER_BARRIER);
    (void)lanes;
    if (!warp->owes_cluster_wait) {
        nv_report_needless_wait(wave, &barrier->log, step->insn);
        return;
    }
    warp->owes_cluster_wait = false;
    await(wave, step->insn, barrier, warp->cluster_round);
    if (barrier->round >= warp->cluster_round)
        learn(wave, &barrier->opened);
}

/* Follows each arrival and each wait. After a fault, what the barrier would do is not defined. */
static const run_step *pass_step(run_wave *wave, const run_step *step)
{
    const nv_warp *warp = nv_warp_of(wave);
    if (warp->has_broken_barrier)
        return run_stop(wave);
    if (warp->waits_at)
        return run_block(wave, step);

    for (unsigned word = 0; step->number == COUNTS_VOTES && word < 2; word++) {
        wave->simd->fill(nv_row_of(wave, NV_COLLECTIVE_OUT + word),
                         word ? warp->voters : warp->votes_for, NV_LANES);
        run_taint_set(wave, NV_COLLECTIVE_OUT + word,
                      (run_taint){.guessed = warp->are_votes_guessed ? UINT32_MAX : 0}, UINT64_MAX);
    }
    return step + 1;
}

static void add_barrier(nv_emitter out, nv_convergence convergence)
{
    nv_add_convergence(out, convergence);
    run_add(out.builder, pass_step, NULL)->number = convergence.kind;
}

void nv_leave_barriers(run_wave *wave)
{
    if (!nv_cluster_of(wave)->barriers || wave->group->live_waves == 1)
        return;
    for (uint32_t number = 0; number <= NV_CLUSTER_BARRIER; number++) {
        nv_barrier *barrier = *slot_of(wave, number);
        if (!barrier || !barrier->arrived)
            continue;
        /* The cluster's barrier compares its arrivals with the warps that have not exited. */
        if (is_of_cluster(barrier) && nv_warp_of(wave)->cluster_round > barrier->round)
            barrier->arrived--;
        open_if_complete(wave, barrier);
    }
}

const char *nv_describe_barrier(run_wave *wave)
{
    const nv_barrier *barrier = nv_warp_of(wave)->awaited;
    if (!nv_warp_of(wave)->waits_at)
        return "the other warps of its warpgroup have not committed their wgmma";
    if (run_has_guesses(wave->launch) && nv_doubts_arrivals(wave, &barrier->log))
        return NULL;

    uint32_t live = live_warps(wave, barrier),
             expected = barrier->expected ? barrier->expected : live;
    bool lacks_exited = expected > live && live < barrier->log.wave_count;
    return run_text(wave, "only %u of the %u warps that %s expects have arrived%s",
                    barrier->arrived, expected, nv_barrier_name(wave, barrier->log.number),
                    lacks_exited ? "; warps that have exited do not make up a count" : "");
}

nv_barrier_votes nv_add_named_barrier(nv_emitter out, const nv_named_barrier *barrier)
{
    uint32_t kind = barrier->waits ? ARRIVES_AND_WAITS : ONLY_ARRIVES;
    nv_set_collective_input(out, 0, barrier->number, 1);
    nv_set_collective_input(out, 1, barrier->thread_count, 1);
    if (barrier->predicate.words) {
        kind = COUNTS_VOTES;
        nv_set_collective_input(out, 2, barrier->predicate, 1);
    }

    bool is_plain = barrier->waits && barrier->number.is_constant &&
                    barrier->number.constant < NV_BARRIERS && barrier->thread_count.is_constant &&
                    !barrier->thread_count.constant;
    add_barrier(out, (nv_convergence){.execute = arrive,
                                      .kind = kind,
                                      .is_plain_barrier = is_plain,
                                      .reduction = barrier->reduction,
                                      .is_aligned = barrier->is_aligned,
                                      .is_numbered = true});
    return (nv_barrier_votes){.true_count = run_register(NV_COLLECTIVE_OUT, 1),
                              .thread_count = run_register(NV_COLLECTIVE_OUT + 1, 1)};
}

/* Lanes with different masks may pass in one step, and each set synchronises by itself. */
static void synchronise_members(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *masks = nv_row_of(wave, NV_MEMBER_MASK);
    for (uint32_t left = lanes, members; left; left &= ~members) {
        unsigned first = first_lane(left);
        members = (masks[first] & (left | wave->absent_lanes)) | UINT32_C(1) << first;
        RUN_NOTIFY(synchronises, wave,
                   &(run_sync_event){
                       .kind = RUN_SYNCHRONISES_LANES, .insn = step->insn, .lanes = members});
        run_converge(wave, members);
    }
}

void nv_add_warp_barrier(nv_emitter out, run_value member_mask)
{
    run_assign(out.builder, run_register(NV_MEMBER_MASK, 1), member_mask, NV_ACTIVE);
    nv_add_convergence(out,
                       (nv_convergence){.execute = synchronise_members, .has_member_mask = true});
}

void nv_add_cluster_arrival(nv_emitter out, bool is_aligned, bool is_relaxed)
{
    uint32_t kind = is_relaxed ? RELAXED_AT_CLUSTER_BARRIER : AT_CLUSTER_BARRIER;
    add_barrier(out, (nv_convergence){.execute = arrive, .kind = kind, .is_aligned = is_aligned});
}

void nv_add_cluster_wait(nv_emitter out, bool is_aligned)
{
    add_barrier(out, (nv_convergence){.execute = await_cluster, .is_aligned = is_aligned});
}

uint64_t nv_hash_barriers(const run_group *group, uint64_t hash)
{
    const run_launch *launch = group->worker->launch;
    const nv_cluster *cluster = group->own;
    if (!cluster->barriers)
        return hash;

    uint32_t last = (launch->extra_blocks + 1) * NV_BARRIERS;
    for (uint32_t i = 0; i <= last; i++) {
        const nv_barrier *barrier = cluster->barriers[i];
        if (!barrier)
            continue;
        uint32_t state[] = {i, barrier->arrived, barrier->expected, barrier->votes_for,
                            barrier->voters};
        hash = run_mix_bytes(hash, state, sizeof state);
    }

    const nv_barrier *of_cluster = cluster->barriers[last];
    for (uint32_t i = 0; i < launch->wave_count; i++) {
        const nv_warp *warp = nv_warp_of(&group->waves[i]);
        uint32_t state[] = {warp->waits_at != NULL, warp->owes_cluster_wait,
                            of_cluster && warp->cluster_round > of_cluster->round, warp->votes_for,
                            warp->voters};
        hash = run_mix_bytes(hash, state, sizeof state);
    }
    return hash;
}
