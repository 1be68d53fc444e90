/*
 * A block's shared memory lasts from its start until its last thread exits. So a warp that touches
 * a peer's has to know that some warp there has started, and some warp there has to know of the
 * access before it exits. Neither needs a release, so any chain of barriers will do.
 *
 * Whoever knows of a warp's last access to a block knows of its earlier ones, so only that is kept.
 */
#include "isa/nvidia/common/peers.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/shared_limits.h"
#include "emu/order/sync.h"

/* An access to a peer. */
typedef struct {
    const run_insn *insn;
    uint32_t wave, time;
    bool knows_start; /* of that block */
} visit;

struct nv_peer {
    visit *by_wave;
    LIST(visit) by_signal; /* the writes that an mbarrier of this block counts */
    const run_insn *exit;  /* of its last warp so far */
};

static uint32_t own_rank(const run_wave *wave)
{
    return wave->words[NV_CLUSTER_RANK];
}

static nv_peer *peer_at(run_wave *wave, uint32_t rank)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    const run_launch *launch = wave->launch;
    if (!cluster->peers) {
        cluster->peers = ARENA_ZEROED(&wave->group->memory, nv_peer, launch->extra_blocks + 1);
        for (uint32_t i = 0; i <= launch->extra_blocks; i++)
            cluster->peers[i].by_wave =
                ARENA_ZEROED(&wave->group->memory, visit, launch->wave_count);
    }
    return &cluster->peers[rank];
}

/* Addresses */

static void report_rank(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t rank)
{
    run_fault *fault = run_count_fault(wave, RULE_CLUSTER_RANK, insn, NULL, 0);
    if (!fault)
        return;
    uint32_t blocks = wave->launch->extra_blocks + 1;
    const char *block = rank == NV_LAST_RANK ? "a block whose rank is negative or huge"
                                             : run_text(wave, "the block of rank %u", rank);
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, lane, NULL,
                     run_text(wave, "this address is in %s, but the cluster has %u block%s", block,
                              blocks, blocks == 1 ? "" : "s"));
    diag->fix = blocks == 1 ? "launch the kernel in clusters; --cluster gives their size"
                            : "use the rank within the cluster, which is below its size, and not "
                              "the block's index in the grid";
}

static void report_as_own(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t rank)
{
    run_fault *fault = run_count_fault(wave, RULE_PEER_AS_OWN, insn, NULL, 0);
    if (!fault)
        return;
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, lane, NULL,
        run_text(wave,
                 "block %u gives this %s an address in block %u, where only its own shared memory "
                 "is allowed",
                 own_rank(wave), run_mnemonic(wave, insn), rank));
    diag->fix = "reach a peer with a .shared::cluster instruction, or through the generic pointer "
                "that cluster.map_shared_rank gives; the source of a copy cannot be a peer";
}

/* Lifetime */

/* A loop that the dry run has left early may leave phases of a pipeline that nothing awaits. */
static bool doubts_order(const run_wave *wave)
{
    const run_group *group = wave->group;
    bool is_doubtful = nv_cluster_of(wave)->has_unknown_copy;
    for (uint32_t i = 0; group->last_signalled.count && i < wave->launch->wave_count; i++)
        is_doubtful |= run_doubts_path(&group->waves[i], RUN_AFTER_GUESSED_BRANCH);
    return is_doubtful;
}

/* waiter is a warp of the block that lacks the knowledge. Gives NULL if there is nothing to say. */
static diagnostic *begin_report(run_wave *waiter, const visit *access, const run_insn *exit)
{
    run_wave *wave = &waiter->group->waves[access->wave];
    if (doubts_order(wave))
        return NULL;
    if (nv_has_polled_since(waiter, exit ? access->time : 0)) {
        run_report_unmodelled(wave, access->insn,
                              "only a flag with no release can keep this access within the life "
                              "of its peer; whether it does is unchecked");
        return NULL;
    }

    run_fault *fault = run_count_fault(wave, RULE_PEER_LIFETIME, access->insn, exit, 0);
    if (!fault)
        return NULL;
    diagnostic *diag = run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "reaches the peer", NULL);
    diag->cause = cause_name(exit ? CAUSE_PEER_EXITED : CAUSE_PEER_NOT_STARTED);
    diag->fix_code = run_machine_of(wave)->words.cluster_barrier;
    return diag;
}

static void check_start(run_wave *wave, visit *access, uint32_t rank)
{
    uint32_t waves = wave->launch->waves_in_block;
    for (uint32_t i = 0; i < waves && !access->knows_start; i++)
        access->knows_start =
            run_wave_follows(wave, (run_event){.wave = rank * waves + i, .time = 1});
    diagnostic *diag = access->knows_start ? NULL : begin_report(wave, access, NULL);

    /* One barrier before the warp's first access mends the later ones too. */
    access->knows_start = true;
    if (!diag)
        return;
    diag->at.message =
        run_text(wave, "block %u reaches the shared memory of block %u, which may not have started",
                 own_rank(wave), rank);
    diag->fix = "let all threads pass a barrier of the cluster before this, such as cluster.sync()";
}

static void report_exit(run_wave *first_of_peer, const visit *access, bool is_signalled)
{
    run_wave *wave = &first_of_peer->group->waves[access->wave];
    uint32_t rank = own_rank(first_of_peer);
    const run_insn *exit = peer_at(wave, rank)->exit;
    diagnostic *diag = begin_report(first_of_peer, access, exit);
    if (!diag)
        return;
    diag->at.message =
        run_text(wave, "block %u reaches the shared memory of block %u, which may exit before %s",
                 own_rank(wave), rank, is_signalled ? "the data has arrived" : "that");
    run_note(diag, exit, "the peer exits", run_text(wave, "block %u exits here", rank));
    diag->fix = "let all threads pass a barrier of the cluster before they exit, such as "
                "cluster.sync()";
    if (is_signalled) {
        diag->fix = "let the peer wait for its mbarrier before it exits";
        diag->fix_code = NULL;
    }
}

/* Reports one access at most, since one barrier mends them all. */
static void check_exit(run_wave *first_of_peer, const nv_peer *peer)
{
    const run_launch *launch = first_of_peer->launch;
    const run_wave *end = first_of_peer + launch->waves_in_block;
    for (uint32_t signal = 0; signal < peer->by_signal.count; signal++) {
        const visit *copy = &peer->by_signal.items[signal];
        bool is_known = !copy->insn;
        for (const run_wave *wave = first_of_peer; wave < end && !is_known; wave++)
            is_known = run_wave_follows_signal(wave, signal, copy->time);
        if (!is_known) {
            report_exit(first_of_peer, copy, true);
            return;
        }
    }

    for (const visit *last = peer->by_wave; last < peer->by_wave + launch->wave_count; last++) {
        bool is_known = !last->insn;
        for (const run_wave *wave = first_of_peer; wave < end && !is_known; wave++)
            is_known = run_wave_follows(wave, (run_event){.wave = last->wave, .time = last->time});
        if (!is_known) {
            report_exit(first_of_peer, last, false);
            return;
        }
    }
}

void nv_leave_cluster(run_wave *wave, const run_insn *exit)
{
    const run_launch *launch = wave->launch;
    if (!launch->extra_blocks || !launch->checks)
        return;
    peer_at(wave, own_rank(wave))->exit = exit;
    for (uint32_t rank = 0; wave->group->live_waves == 1 && rank <= launch->extra_blocks; rank++)
        check_exit(&wave->group->waves[(size_t)rank * launch->waves_in_block], peer_at(wave, rank));
}

/* Accesses */

/* Gives the warp's record for that block, which is now of this instruction. */
static visit *begin_visit(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t rank)
{
    visit *last = &peer_at(wave, rank)->by_wave[wave->index];
    if (last->insn != insn && !nv_machine_of(wave)->reaches_peers(wave, insn))
        report_as_own(wave, insn, lane, rank);
    last->insn = insn;
    last->wave = wave->index;
    return last;
}

static void note_access(run_wave *wave, const run_access *access, unsigned lane, uint32_t rank)
{
    const run_operation *operation = access->operation;
    bool is_signalled = operation->shared_track == NV_SIGNALLED_TRACK;
    if (is_signalled && operation->kind == RUN_LOAD) {
        report_as_own(wave, access->insn, lane, rank);
        return;
    }
    if (!is_signalled) {
        visit *last = begin_visit(wave, access->insn, lane, rank);
        last->time = wave->group->time;
        check_start(wave, last, rank);
        return;
    }

    /* The use of its mbarrier has been checked, and shows that the peer has started. */
    nv_peer *peer = peer_at(wave, rank);
    while (peer->by_signal.count <= access->signal)
        *LIST_ADD(&wave->group->memory, peer->by_signal) = (visit){0};
    peer->by_signal.items[access->signal] =
        (visit){.insn = access->insn, .wave = wave->index, .time = wave->group->time};
}

/* Otherwise the address has only run past the block's own memory, and that is its finding. */
static bool is_mapped(const run_wave *wave, uint32_t address)
{
    return address % RUN_BLOCK_STRIDE < wave->launch->shared_declared;
}

uint64_t nv_check_peers(run_wave *wave, run_access *access, const uint32_t *offsets)
{
    const nv_machine *machine = nv_machine_of(wave);
    lane_span span = access->shape.span;
    uint64_t kept = access->lanes, seen_ranks = BIT(own_rank(wave));
    if (span.least / RUN_BLOCK_STRIDE == own_rank(wave) &&
        span.most / RUN_BLOCK_STRIDE == own_rank(wave))
        return kept;

    EACH_LANE (lane, access->lanes & ~access->unresolved) {
        uint32_t rank = offsets[lane] / RUN_BLOCK_STRIDE;
        if (!is_mapped(wave, offsets[lane]))
            continue;
        if (rank <= wave->launch->extra_blocks) {
            if (wave->launch->checks && !(seen_ranks >> rank & 1))
                note_access(wave, access, (unsigned)lane, rank);
            seen_ranks |= BIT(rank);
        } else if (machine->is_cluster_guessed) {
            access->unresolved |= BIT(lane);
        } else if (machine->reaches_peers(wave, access->insn)) {
            if (kept == access->lanes && run_lanes_sure_to_overrun(wave, access) >> lane & 1)
                report_rank(wave, access->insn, (unsigned)lane, rank);
            kept &= ~BIT(lane);
        }
    }
    return kept;
}

bool nv_check_peer_mbarrier(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t address)
{
    uint32_t rank = address / RUN_BLOCK_STRIDE;
    if (rank == own_rank(wave) || !wave->launch->checks || !is_mapped(wave, address) ||
        !run_machine_of(wave)->check_peers)
        return true;
    if (rank > wave->launch->extra_blocks) {
        if (!nv_machine_of(wave)->is_cluster_guessed &&
            !run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
            report_rank(wave, insn, lane, rank);
        return false;
    }

    begin_visit(wave, insn, lane, rank)->time = run_make_event(wave, 0).time;
    return true;
}
