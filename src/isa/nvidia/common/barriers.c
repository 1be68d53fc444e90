#include "isa/nvidia/common/barriers.h"

#include "emu/faults.h"
#include "emu/group.h"
#include "emu/guide.h"
#include "emu/order/sync.h"
#include "emu/taint.h"
#include "isa/nvidia/common/paths.h"

enum { CLUSTER_BARRIER = NV_BARRIERS };

/* The kinds of convergence at a barrier. Lanes converge only with those at the same kind. */
enum { AT_NAMED_BARRIER, AT_CLUSTER_BARRIER, RELAXED_AT_CLUSTER_BARRIER, COUNTS_VOTES };

struct nv_barrier {
    uint32_t first_wave, wave_count; /* that can use it */
    uint32_t number, round;
    uint32_t arrived, expected; /* warps; 0 expects all that have not ended */
    uint32_t votes_for, voters;
    bool are_votes_guessed;
    run_arrivals gathering, opened;
    /* Warps may arrive from different instructions. That is suspect if some then exit a barrier
     * short. */
    const run_insn *first_arrival, *diverged[2];
    uint32_t live_at_divergence;
};

static nv_barrier **slot_of(run_wave *wave, uint32_t number)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    uint32_t blocks = wave->launch->extra_blocks + 1;
    if (!cluster->barriers)
        cluster->barriers =
            ARENA_ZEROED(&wave->group->memory, nv_barrier *, blocks * NV_BARRIERS + 1);
    return &cluster->barriers[number == CLUSTER_BARRIER
                                  ? blocks * NV_BARRIERS
                                  : wave->words[NV_CLUSTER_RANK] * NV_BARRIERS + number];
}

static nv_barrier *barrier_for(run_wave *wave, uint32_t number)
{
    const run_launch *launch = wave->launch;
    arena *memory = &wave->group->memory;
    nv_barrier **slot = slot_of(wave, number);
    bool is_of_cluster = number == CLUSTER_BARRIER;
    if (*slot)
        return *slot;

    nv_barrier *made = *slot = ARENA_ARRAY(memory, nv_barrier, 1);
    *made = (nv_barrier){.wave_count = launch->wave_count, .number = number};
    if (!is_of_cluster) {
        made->first_wave = wave->index - wave->words[NV_WARPID];
        made->wave_count = launch->waves_in_block;
    }
    run_keep_arrivals(wave->group, &made->gathering);
    run_keep_arrivals(wave->group, &made->opened);
    return made;
}

static uint32_t live_warps(const run_wave *wave, const nv_barrier *barrier)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < barrier->wave_count; i++)
        count += nv_warp_of(&wave->group->waves[barrier->first_wave + i])->alive != 0;
    return count;
}

static void check_divergence(run_wave *wave, nv_barrier *barrier, uint32_t live)
{
    bool is_guessed = false;
    for (uint32_t i = 0; barrier->diverged[0] && i < barrier->wave_count; i++)
        is_guessed |=
            run_doubts_path(&wave->group->waves[barrier->first_wave + i], RUN_AFTER_GUESSED_BRANCH);
    if (barrier->diverged[0] && !barrier->live_at_divergence)
        barrier->live_at_divergence = live;
    else if (barrier->diverged[0] && live < barrier->live_at_divergence &&
             barrier->first_arrival == barrier->diverged[1] && !is_guessed)
        nv_report_divergence(wave, IFL_WARNING, barrier->diverged[0],
                             "only some warps of the block reach this barrier, and the others "
                             "pass the next one in its place",
                             barrier->diverged[1]);
}

static void open_if_complete(run_wave *wave, nv_barrier *barrier)
{
    uint32_t live = live_warps(wave, barrier);
    bool expects_some = barrier->expected && barrier->expected != barrier->wave_count;
    uint32_t needed = expects_some ? barrier->expected : live;
    if (!barrier->arrived || barrier->arrived < needed)
        return;

    check_divergence(wave, barrier, live);
    run_arrivals_clear(&barrier->opened);
    barrier->opened = barrier->gathering;
    barrier->gathering = (run_arrivals){0};
    run_set_floor(wave->group, &barrier->opened.near);
    for (uint32_t i = 0; i < barrier->wave_count; i++) {
        run_wave *other = &wave->group->waves[barrier->first_wave + i];
        nv_warp *warp = nv_warp_of(other);
        if (warp->awaited != barrier || warp->awaited_round != barrier->round + 1)
            continue;
        warp->votes_for = barrier->votes_for;
        warp->voters = barrier->voters;
        warp->are_votes_guessed = barrier->are_votes_guessed;
        other->state = other->state == WAVE_BLOCKED ? WAVE_READY : other->state;
    }

    barrier->round++;
    barrier->arrived = barrier->votes_for = barrier->voters = 0;
    barrier->are_votes_guessed = false;
}

static void note_arrival(nv_barrier *barrier, const run_insn *insn, bool is_aligned)
{
    const run_insn *first = barrier->first_arrival =
        barrier->arrived ? barrier->first_arrival : insn;
    bool is_earlier = insn->effects.address < first->effects.address;
    if (insn != first && is_aligned && !barrier->expected && !barrier->diverged[0] &&
        barrier->number != CLUSTER_BARRIER) {
        barrier->diverged[!is_earlier] = insn;
        barrier->diverged[is_earlier] = first;
    }
}

static void notify(run_wave *wave, unsigned kind, const run_insn *insn, run_ordering ordering)
{
    const nv_warp *warp = nv_warp_of(wave);
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = kind,
                                 .insn = insn,
                                 .lanes = wave->live_lanes,
                                 .ordering = ordering,
                                 .barrier = warp->awaited,
                                 .round = warp->awaited_round - 1});
}

static run_ordering ordering_at(const nv_barrier *barrier, run_semantics semantics)
{
    return (run_ordering){semantics,
                          barrier->number == CLUSTER_BARRIER ? RUN_SCOPE_CLUSTER : RUN_SCOPE_BLOCK};
}

/* A warp arrives for its exited lanes too, whose accesses have long been issued. */
static void publish(run_wave *wave, const run_insn *insn, nv_barrier *barrier, bool is_relaxed)
{
    run_ordering ordering = ordering_at(barrier, is_relaxed ? RUN_RELAXED : RUN_RELEASE);
    notify(wave, RUN_ARRIVES, insn, ordering);
    run_arrive(wave, insn, RUN_EVERY_LANE, ordering,
               barrier->number == CLUSTER_BARRIER ? RUN_WHOLE_CLUSTER : RUN_OWN_BLOCK,
               &barrier->gathering);
}

static void arrive(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const nv_convergence *convergence = step->detail;
    const uint32_t *inputs = nv_row_of(wave, NV_COLLECTIVE_IN) + first_lane(lanes);
    nv_warp *warp = nv_warp_of(wave);
    nv_barrier *barrier =
        barrier_for(wave, convergence->is_numbered ? *inputs % NV_BARRIERS : CLUSTER_BARRIER);
    barrier->expected = convergence->is_numbered ? (inputs[NV_LANES] + NV_LANES - 1) / NV_LANES : 0;
    RUN_NOTIFY(uses_barrier, wave,
               (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL,
                                   .insn = step->insn,
                                   .threads = barrier->expected * NV_LANES});

    note_arrival(barrier, step->insn, convergence->is_aligned);
    barrier->arrived++;
    if (convergence->kind == COUNTS_VOTES) {
        barrier->votes_for += (uint32_t)__builtin_popcountll(
            wave->simd->nonzero(nv_row_of(wave, NV_COLLECTIVE_IN + 2), NV_LANES) & lanes);
        barrier->voters += (uint32_t)__builtin_popcount(lanes);
        barrier->are_votes_guessed |=
            (run_taint_of(wave, NV_COLLECTIVE_IN + 2).guessed & lanes) != 0;
    }

    if (!convergence->is_numbered)
        warp->cluster_round = barrier->round + 1;
    warp->awaited = barrier;
    warp->awaited_round = barrier->round + 1;
    wave->last_barrier = step->insn;
    publish(wave, step->insn, barrier, convergence->kind == RELAXED_AT_CLUSTER_BARRIER);
    run_make_progress(wave);
    open_if_complete(wave, barrier);
}

static const run_step *await_step(run_wave *wave, const run_step *step)
{
    nv_warp *warp = nv_warp_of(wave);
    if (step->number == AT_CLUSTER_BARRIER) {
        warp->awaited = barrier_for(wave, CLUSTER_BARRIER);
        warp->awaited_round = warp->cluster_round ? warp->cluster_round : UINT32_MAX;
    }
    if (warp->awaited->round < warp->awaited_round)
        return run_block(wave, step);

    run_ordering ordering = ordering_at(warp->awaited, RUN_ACQUIRE);
    notify(wave, RUN_AWAITS, step->insn, ordering);
    run_await(wave, step->insn, RUN_EVERY_LANE, ordering, &warp->awaited->opened);
    for (unsigned word = 0; step->number == COUNTS_VOTES && word < 2; word++) {
        wave->simd->fill(nv_row_of(wave, NV_COLLECTIVE_OUT + word),
                         word ? warp->voters : warp->votes_for, NV_LANES);
        run_taint_set(wave, NV_COLLECTIVE_OUT + word,
                      (run_taint){.guessed = warp->are_votes_guessed ? UINT32_MAX : 0}, UINT64_MAX);
    }
    return step + 1;
}

static void leave_behind(run_wave *wave, nv_barrier *barrier)
{
    nv_warp *warp = nv_warp_of(wave);
    warp->awaited = barrier;
    warp->awaited_round = barrier->round + 1;
    publish(wave, NULL, barrier, false);
    warp->awaited = NULL;
}

void nv_leave_barriers(run_wave *wave)
{
    for (uint32_t number = 0; number <= CLUSTER_BARRIER && wave->group->live_waves > 1; number++) {
        /* What it has done is ordered before the next barrier of the whole block or cluster. */
        bool expects_all = !number || (number == CLUSTER_BARRIER && wave->launch->extra_blocks);
        nv_barrier *barrier = expects_all ? barrier_for(wave, number) : *slot_of(wave, number);
        if (!barrier)
            continue;
        if (expects_all)
            leave_behind(wave, barrier);
        barrier->arrived -=
            number == CLUSTER_BARRIER && nv_warp_of(wave)->cluster_round > barrier->round;
        open_if_complete(wave, barrier);
    }
}

const char *nv_describe_barrier(run_wave *wave)
{
    const nv_barrier *barrier = nv_warp_of(wave)->awaited;
    if (!barrier || barrier->round >= nv_warp_of(wave)->awaited_round)
        return "the other warps of its warpgroup have not committed their wgmma";

    uint32_t expected = barrier->expected ? barrier->expected : live_warps(wave, barrier);
    const char *name = barrier->number == CLUSTER_BARRIER
                           ? "the cluster's barrier"
                           : run_text(wave, "barrier %u", barrier->number);
    return run_text(wave, "only %u of the %u warps that %s expects have arrived", barrier->arrived,
                    expected, name);
}

nv_barrier_votes nv_add_named_barrier(nv_emitter out, const nv_named_barrier *barrier)
{
    uint32_t kind = barrier->predicate.words ? COUNTS_VOTES : AT_NAMED_BARRIER;
    nv_set_collective_input(out, 0, barrier->number, 1);
    nv_set_collective_input(out, 1, barrier->thread_count, 1);
    if (kind == COUNTS_VOTES)
        nv_set_collective_input(out, 2, barrier->predicate, 1);

    nv_add_convergence(out, (nv_convergence){.execute = arrive,
                                             .kind = kind,
                                             .is_aligned = barrier->is_aligned,
                                             .is_numbered = true});
    if (barrier->waits)
        run_add(out.builder, await_step, NULL)->number = kind;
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
    nv_add_convergence(out,
                       (nv_convergence){.execute = arrive, .kind = kind, .is_aligned = is_aligned});
}

void nv_add_cluster_wait(nv_emitter out)
{
    run_add(out.builder, await_step, NULL)->number = AT_CLUSTER_BARRIER;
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
        uint32_t state[] = {warp->awaited && warp->awaited_round > warp->awaited->round,
                            of_cluster && warp->cluster_round > of_cluster->round, warp->votes_for,
                            warp->voters};
        hash = run_mix_bytes(hash, state, sizeof state);
    }
    return hash;
}
