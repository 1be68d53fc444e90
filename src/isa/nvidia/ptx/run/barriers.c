/* The barriers of a block and of a cluster. A warp arrives as a whole, once its lanes have met. */
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/order.h"
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/paths.h"

enum { CLUSTER_BARRIER = PTX_BARRIERS, COUNTS_VOTES = 2 };

struct ptx_barrier {
    uint32_t first_wave, wave_count; /* that can use it */
    uint32_t number, round;
    uint32_t arrived, expected; /* warps; 0 expects all that have not ended */
    uint32_t votes_for, voters;
    bool are_votes_guessed;
    uint32_t *gathering, *opened; /* clocks */
    uint32_t floor;               /* of the opened clock, from before any warp went on */
    /* Warps may meet from different instructions. It is suspect if some then end a barrier short.
     */
    const run_insn *first_arrival, *parted[2];
    uint32_t live_when_parted;
};

static ptx_barrier **slot_of(run_wave *wave, uint32_t number)
{
    ptx_cluster *cluster = ptx_cluster_of(wave);
    uint32_t blocks = wave->launch->extra_blocks + 1;
    if (!cluster->barriers)
        cluster->barriers =
            ARENA_ZEROED(&wave->group->memory, ptx_barrier *, blocks * PTX_BARRIERS + 1);
    return &cluster->barriers[number == CLUSTER_BARRIER
                                  ? blocks * PTX_BARRIERS
                                  : wave->words[PTX_CLUSTER_RANK] * PTX_BARRIERS + number];
}

static ptx_barrier *barrier_for(run_wave *wave, uint32_t number)
{
    const run_launch *launch = wave->launch;
    arena *memory = &wave->group->memory;
    ptx_barrier **slot = slot_of(wave, number);
    bool is_wide = number == CLUSTER_BARRIER;
    if (*slot)
        return *slot;

    ptx_barrier *made = *slot = ARENA_ARRAY(memory, ptx_barrier, 1);
    *made = (ptx_barrier){is_wide ? 0 : wave->index - wave->words[PTX_WARPID],
                          is_wide ? launch->wave_count : launch->waves_in_block, number};
    run_add_clock(wave->group, &made->gathering);
    run_add_clock(wave->group, &made->opened);
    return made;
}

static uint32_t live_warps(const run_wave *wave, const ptx_barrier *barrier)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < barrier->wave_count; i++)
        count += ptx_warp_of(&wave->group->waves[barrier->first_wave + i])->alive != 0;
    return count;
}

static void check_parting(run_wave *wave, ptx_barrier *barrier, uint32_t live)
{
    bool is_guessed = false;
    for (uint32_t i = 0; barrier->parted[0] && i < barrier->wave_count; i++)
        is_guessed |=
            run_doubts_path(&wave->group->waves[barrier->first_wave + i], RUN_AFTER_GUESSED_BRANCH);
    if (barrier->parted[0] && !barrier->live_when_parted)
        barrier->live_when_parted = live;
    else if (barrier->parted[0] && live < barrier->live_when_parted &&
             barrier->first_arrival == barrier->parted[1] && !is_guessed)
        ptx_report_divergence(wave, IFL_WARNING, barrier->parted[0],
                              "only some warps of the block reach this barrier, and the others "
                              "pass the next one in its place",
                              barrier->parted[1]);
}

static void open_if_complete(run_wave *wave, ptx_barrier *barrier)
{
    uint32_t live = live_warps(wave, barrier);
    if (!barrier->arrived ||
        barrier->arrived < (barrier->expected && barrier->expected != barrier->wave_count
                                ? barrier->expected
                                : live))
        return;
    check_parting(wave, barrier, live);
    memcpy(barrier->opened, barrier->gathering, wave->group->clock_size * sizeof *barrier->opened);
    barrier->floor = run_floor_of(wave->group, barrier->opened, wave->group->clock_size);
    for (uint32_t i = 0; i < barrier->wave_count; i++) {
        run_wave *other = &wave->group->waves[barrier->first_wave + i];
        ptx_warp *warp = ptx_warp_of(other);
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

static void note_arrival(ptx_barrier *barrier, const run_insn *insn, bool is_aligned)
{
    const run_insn *first = barrier->first_arrival =
        barrier->arrived ? barrier->first_arrival : insn;
    bool is_earlier = insn->effects.address < first->effects.address;
    if (insn != first && is_aligned && !barrier->expected && !barrier->parted[0] &&
        barrier->number != CLUSTER_BARRIER) {
        barrier->parted[!is_earlier] = insn;
        barrier->parted[is_earlier] = first;
    }
}

static void arrive(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const ptx_convergence *meeting = step->detail;
    const uint32_t *brought = ptx_row_of(wave, PTX_BROUGHT) + first_lane(lanes);
    ptx_warp *warp = ptx_warp_of(wave);
    ptx_barrier *barrier =
        barrier_for(wave, meeting->is_numbered ? *brought % PTX_BARRIERS : CLUSTER_BARRIER);
    barrier->expected = meeting->is_numbered ? (brought[PTX_LANES] + PTX_LANES - 1) / PTX_LANES : 0;
    RUN_NOTIFY(uses_barrier, wave,
               (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL,
                                   .insn = step->insn,
                                   .threads = barrier->expected * PTX_LANES});
    note_arrival(barrier, step->insn, meeting->is_aligned);
    barrier->arrived++;
    if (meeting->kind & COUNTS_VOTES) {
        barrier->votes_for += (uint32_t)__builtin_popcountll(
            wave->simd->nonzero(ptx_row_of(wave, PTX_BROUGHT + 2), PTX_LANES) & lanes);
        barrier->voters += (uint32_t)__builtin_popcount(lanes);
        barrier->are_votes_guessed |= (run_taint_of(wave, PTX_BROUGHT + 2).guessed & lanes) != 0;
    }
    if (!meeting->is_numbered)
        warp->cluster_round = barrier->round + 1;
    warp->awaited = barrier;
    warp->awaited_round = barrier->round + 1;
    wave->last_barrier = step->insn;
    run_publish(wave, barrier->gathering);
    run_make_progress(wave);
    open_if_complete(wave, barrier);
}

static const run_step *await_step(run_wave *wave, const run_step *step)
{
    ptx_warp *warp = ptx_warp_of(wave);
    if (step->number == CLUSTER_BARRIER) {
        warp->awaited = barrier_for(wave, CLUSTER_BARRIER);
        warp->awaited_round = warp->cluster_round ? warp->cluster_round : UINT32_MAX;
    }
    if (warp->awaited->round < warp->awaited_round)
        return run_block(wave, step);
    run_learn(wave, warp->awaited->opened);
    wave->floor = MAX(wave->floor, warp->awaited->floor);
    for (unsigned word = 0; step->number == COUNTS_VOTES && word < 2; word++) {
        wave->simd->fill(ptx_row_of(wave, PTX_TAKEN + word), word ? warp->voters : warp->votes_for,
                         PTX_LANES);
        run_taint_set(wave, PTX_TAKEN + word,
                      (run_taint){.guessed = warp->are_votes_guessed ? UINT32_MAX : 0}, UINT64_MAX);
    }
    return step + 1;
}

void ptx_leave_barriers(run_wave *wave)
{
    for (uint32_t number = 0; number <= CLUSTER_BARRIER && wave->group->live_waves > 1; number++) {
        /* What it has done is ordered before the next barrier of the whole block or cluster. */
        bool is_whole = !number || (number == CLUSTER_BARRIER && wave->launch->extra_blocks);
        ptx_barrier *barrier = is_whole ? barrier_for(wave, number) : *slot_of(wave, number);
        if (!barrier)
            continue;
        run_publish(wave, barrier->gathering);
        barrier->arrived -=
            number == CLUSTER_BARRIER && ptx_warp_of(wave)->cluster_round > barrier->round;
        open_if_complete(wave, barrier);
    }
}

const char *ptx_describe_barrier(run_wave *wave)
{
    const ptx_barrier *barrier = ptx_warp_of(wave)->awaited;
    if (!barrier || barrier->round >= ptx_warp_of(wave)->awaited_round)
        return "the other warps of its warpgroup have not committed their wgmma";
    return run_text(wave, "only %u of the %u warps that %s expects have arrived", barrier->arrived,
                    barrier->expected ? barrier->expected : live_warps(wave, barrier),
                    barrier->number == CLUSTER_BARRIER
                        ? "the cluster's barrier"
                        : run_text(wave, "barrier %u", barrier->number));
}

static void bring(ptx_translation *self, unsigned slot, run_value value)
{
    run_assign(self->builder, run_register(PTX_BROUGHT + slot, 1), value, PTX_ACTIVE);
}

static void run_block_barrier(ptx_translation *self, bool is_aligned)
{
    uint32_t votes = HAS(self, "red");
    run_value yes = run_register(PTX_TAKEN, 1), all = run_register(PTX_TAKEN + 1, 1);
    bring(self, 0, READ(self, votes, u32));
    bring(self, 1,
          self->insn->operand_count == 2 + 2 * votes ? READ(self, votes + 1, u32)
                                                     : run_constant(0));
    if (votes)
        bring(self, 2, READ(self, self->insn->operand_count - 1, pred));
    ptx_add_convergence(self, (ptx_convergence){arrive, votes ? COUNTS_VOTES : 0,
                                                .is_aligned = is_aligned, .is_numbered = true});
    if (!HAS(self, "arrive"))
        run_add(self->builder, await_step, NULL)->number = votes ? COUNTS_VOTES : 0;
    if (HAS(self, "popc"))
        ptx_write(self, self->insn->operands, yes, PTX_TYPE(u32));
    else if (votes)
        ptx_write(self, self->insn->operands,
                  HAS(self, "and") ? APPLY(self->builder, eq_u32, yes, all)
                                   : APPLY(self->builder, nonzero_32, yes),
                  PTX_TYPE(pred));
}

void ptx_run_barrier(ptx_translation *self)
{
    bool is_aligned = ptx_is(self->insn, "bar") || HAS(self, "aligned");
    if (HAS(self, "warp")) {
        run_assign(self->builder, run_register(PTX_MEMBERS, 1), READ(self, 0, b32), PTX_ACTIVE);
        ptx_add_convergence(self, (ptx_convergence){.has_members = true});
    } else if (!HAS(self, "cluster")) {
        run_block_barrier(self, is_aligned);
    } else if (HAS(self, "arrive")) {
        ptx_add_convergence(self, (ptx_convergence){arrive, 1, .is_aligned = is_aligned});
    } else {
        run_add(self->builder, await_step, NULL)->number = CLUSTER_BARRIER;
    }
}
