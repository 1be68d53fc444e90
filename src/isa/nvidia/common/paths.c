#include "isa/nvidia/common/paths.h"

#include "emu/faults.h"
#include "emu/flight.h"
#include "emu/group.h"
#include "emu/guide.h"
#include "emu/steps.h"
#include "emu/taint.h"
#include "isa/nvidia/common/barriers.h"
#include "isa/nvidia/common/copies.h"
#include "isa/nvidia/common/flights.h"
#include "isa/nvidia/common/peers.h"
#include "isa/nvidia/common/warpgroups.h"

/* A loop may wait for another path and yet change memory, so in the end any loop yields. */
enum { MOST_ITERATIONS = 1 << 14 };

typedef struct {
    run_target *target; /* NULL for the next step */
    uint32_t rank;
    bool goes_back;
} destination;

typedef struct {
    destination ways[2]; /* if the condition is false, and if it is true */
    uint32_t join;
} fork_in_code;

/* to may be NULL for the next step. */
static destination destination_of(nv_emitter out, const nv_label *to)
{
    if (!to)
        return (destination){.rank = out.rank};
    return (destination){.target = run_target_in(out.builder, to->address),
                         .rank = to->rank,
                         .goes_back = to->rank <= out.rank};
}

static void park(nv_warp *warp, nv_path added)
{
    for (nv_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->step == added.step && path->convergence == added.convergence &&
            path->key == added.key && path->needed == added.needed) {
            path->lanes |= added.lanes;
            path->has_yielded &= added.has_yielded;
            path->is_computing &= added.is_computing;
            return;
        }
    }
    warp->paths[warp->path_count++] = added;
}

static nv_path take_path(nv_warp *warp, nv_path *path)
{
    nv_path taken = *path;
    *path = warp->paths[--warp->path_count];
    return taken;
}

void nv_report_divergence(run_wave *wave, ifl_severity severity, const run_insn *insn,
                          const char *message, const run_insn *other)
{
    run_fault *fault = run_count_fault(wave, RULE_DIVERGENT_BARRIER, insn, NULL, severity);
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, severity, RUN_NO_LANE, "only some get here", message);
    run_note(diag, other, "others wait here", "the others wait here");
    diag->fix = "move it out of the branch, or let the other threads exit first";
}

static void report_diverged(run_wave *wave, ifl_severity severity, const nv_path *path,
                            const char *rest, const run_insn *other)
{
    if (!nv_warp_of(wave)->is_split_by_guess)
        nv_report_divergence(wave, severity, path->step->insn,
                             run_text(wave, "only lanes %#010x of the warp reach this %s; %s",
                                      path->lanes, run_mnemonic(wave, path->step->insn), rest),
                             other);
}

/* Lets the waiting paths of a set go on. */
static void release(run_wave *wave, uint64_t paths)
{
    nv_warp *warp = nv_warp_of(wave);
    nv_path released[NV_LANES], *first = released;
    uint32_t lanes = 0, count = 0;
    for (uint32_t i = warp->path_count; i-- > 0;) {
        if (paths >> i & 1) {
            released[count] = take_path(warp, &warp->paths[i]);
            lanes |= released[count].lanes;
            first = released[count].rank < first->rank ? &released[count] : first;
            count++;
        }
    }
    if (!count)
        return;

    if (count > 1 && first->convergence->is_aligned)
        report_diverged(wave, IFL_WARNING, first, "the others reach one like it",
                        released[first == released].step->insn);
    else if (count > 1 && first->convergence->has_member_mask &&
             released[0].needed == released[1].needed)
        nv_check_members_converged(wave, first->step->insn, released[first == released].step->insn);
    if (first->convergence->execute)
        first->convergence->execute(wave, first->step, lanes);
    for (uint32_t i = 0; i < count; i++)
        park(warp, (nv_path){.step = released[i].step + 1,
                             .lanes = released[i].lanes,
                             .rank = released[i].rank});
}

static bool are_alike(const nv_path *a, const nv_path *b)
{
    return a->convergence && b->convergence && a->convergence->execute == b->convergence->execute &&
           a->key == b->key;
}

/*
 * Lanes that came to one instruction with different masks may still meet, if some were on their way
 * to a later one. It is a fault only once those have exited instead.
 */
static void check_dissenters(run_wave *wave, const nv_path *path)
{
    if (path->dissenters && !(nv_warp_of(wave)->alive >> first_lane(path->dissenters) & 1))
        nv_report_unequal_masks(wave, path, first_lane(path->dissenters), path->other_mask,
                                path->step->insn);
}

/* Lanes wait for all that they need to give the same mask to the same kind of instruction. */
static bool release_one_if_complete(run_wave *wave)
{
    const nv_warp *warp = nv_warp_of(wave);
    for (const nv_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        uint32_t present = 0;
        uint64_t paths = 0;
        for (uint32_t n = 0; n < warp->path_count; n++) {
            if (are_alike(path, &warp->paths[n]) && path->needed == warp->paths[n].needed) {
                paths |= BIT(n);
                present |= warp->paths[n].lanes;
            }
        }
        if (paths && !(path->needed & warp->alive & ~present)) {
            check_dissenters(wave, path);
            release(wave, paths);
            return true;
        }
    }
    return false;
}

static nv_path *first_path(nv_warp *warp, bool waits, bool has_yielded)
{
    nv_path *first = NULL;
    for (nv_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if ((path->convergence != NULL) == waits && path->has_yielded == has_yielded &&
            (!first || path->rank < first->rank))
            first = path;
    return first;
}

static void forget_yields(nv_warp *warp)
{
    for (uint32_t i = 0; i < warp->path_count; i++)
        warp->paths[i].has_yielded = false;
}

/* If the path waits for lanes that differ only in their mask, reports that and gives them all. */
static uint64_t find_unequal_masks(run_wave *wave, const nv_path *path)
{
    const nv_warp *warp = nv_warp_of(wave);
    const nv_path *dissenter = NULL;
    uint64_t alike = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const nv_path *other = &warp->paths[i];
        if (!are_alike(path, other))
            continue;
        alike |= BIT(i);
        if (other->needed != path->needed && other->lanes & path->needed)
            dissenter = other;
    }
    if (!dissenter)
        return 0;
    nv_report_unequal_masks(wave, path, first_lane(dissenter->lanes & path->needed),
                            dissenter->needed, dissenter->step->insn);
    return alike;
}

/* A path that holds lanes which this one waits for. */
static const nv_path *awaited_path(const nv_warp *warp, const nv_path *path)
{
    for (const nv_path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (other->lanes & path->needed && !are_alike(path, other))
            return other;
    return path;
}

/* Every path waits for another. After the finding, the first goes on alone. */
static bool break_deadlock(run_wave *wave)
{
    nv_warp *warp = nv_warp_of(wave);
    nv_path *first = first_path(warp, true, false);
    if (!first || warp->is_split_by_guess)
        return false;

    uint64_t unequal = find_unequal_masks(wave, first);
    if (unequal) {
        release(wave, unequal);
        return true;
    }

    const char *rest = "the others wait elsewhere, so it may hang";
    if (first->convergence->has_member_mask)
        rest = run_text(wave,
                        "its member mask 0x%08x names others, which wait at a different "
                        "instruction, so it may hang",
                        first->needed);
    report_diverged(wave, IFL_ERROR, first, rest, awaited_path(warp, first)->step->insn);
    release(wave, BIT(first - warp->paths));
    return true;
}

static const run_step *run_next_path(run_wave *wave, const run_step *last)
{
    nv_warp *warp = nv_warp_of(wave);
    if (wave->progress != warp->progress_at_yield || !first_path(warp, false, false))
        forget_yields(warp);
    nv_path *next = first_path(warp, false, false);
    if (!next && break_deadlock(wave))
        return run_next_path(wave, last);
    if (!next) {
        RUN_NOTIFY(halts, wave, last->insn, RUN_HANGS);
        return run_stop(wave);
    }

    nv_path chosen = take_path(warp, next);
    const nv_path *waiting = first_path(warp, true, false);
    if (waiting && waiting->convergence->is_aligned && chosen.rank >= warp->join &&
        waiting->rank < warp->join && !warp->skipped) {
        warp->skipped = waiting->step->insn;
        warp->progress_at_skip = wave->progress;
        warp->skipped_rank = waiting->rank;
        warp->lapping = 0;
    }

    if (!warp->path_count) {
        warp->join = warp->iterations = 0;
        warp->is_split_by_guess = false;
        warp->skipped = NULL;
    }
    wave->words[NV_ACTIVE] = chosen.lanes;
    return run_go_on(wave, last, chosen.step);
}

static void send(run_wave *wave, const run_step *step, destination to, uint32_t lanes)
{
    nv_warp *warp = nv_warp_of(wave);
    bool polls = to.goes_back && wave->polls >= RUN_POLLS_WHEN_WAITING;
    bool pauses = to.goes_back && !polls && wave->budget <= 0 && wave->group->slice.spinner == wave;
    bool computes = to.goes_back && !polls && !pauses && ++warp->iterations % MOST_ITERATIONS == 0;
    bool yields = polls || pauses || computes;
    if (!lanes)
        return;

    if (to.goes_back && warp->skipped && to.rank <= warp->skipped_rank)
        warp->lapping |= lanes;
    const run_step *first = to.target ? run_first_step(wave, to.target) : step + 1;
    park(warp, (nv_path){.step = first,
                         .lanes = lanes,
                         .rank = to.rank,
                         .has_yielded = yields,
                         .is_computing = computes});
    if (!yields)
        return;

    warp->progress_at_yield = wave->progress;
    warp->iterations = 0;
    if (pauses)
        return;

    /* The warp is idle only once all its paths are, which one that computes is not. */
    for (uint32_t i = 0; polls && i < warp->path_count; i++)
        warp->paths[i].has_yielded &= !warp->paths[i].is_computing;
    if (first_path(warp, false, false)) {
        wave->polls = 0;
        wave->budget += wave->instructions_spared;
        wave->instructions_spared = 0;
    }
}

static const run_step *jump_step(run_wave *wave, const run_step *step)
{
    const destination *to = step->detail;
    if (!nv_warp_of(wave)->path_count)
        return run_go_to(wave, step, to->target);
    send(wave, step, *to, wave->words[NV_ACTIVE]);
    return run_next_path(wave, step);
}

void nv_add_jump(nv_emitter out, nv_label to)
{
    destination way = destination_of(out, &to);
    run_add_last(out.builder, jump_step, run_keep(out.builder, &way, sizeof way));
}

static run_taint examine_condition(run_wave *wave, const run_step *step)
{
    run_taint taint =
        run_taint_within(run_taint_of_operand(wave, step->sources[0]), wave->words[NV_ACTIVE]);
    run_taint_use(wave, step->insn, taint, UINT64_MAX, "decides this branch");
    return taint;
}

/* Gives the lanes for which the condition is to hold, which the launch's guide may change. */
static uint32_t steer(run_wave *wave, const run_step *step, run_taint condition, uint32_t holds)
{
    const fork_in_code *fork = step->detail;
    uint32_t active = wave->words[NV_ACTIVE];
    run_fork branch = {.insn = step->insn,
                       .ways = (holds != active) | (unsigned)(holds != 0) << 1,
                       .condition = condition};
    for (unsigned way = 0; way < 2; way++)
        branch.targets[way] =
            fork->ways[way].target ? fork->ways[way].target->address : step->insn->effects.address;
    unsigned ways = run_present_fork(wave, branch);
    if (ways == branch.ways)
        return holds;
    nv_warp_of(wave)->was_steered = true;
    return ways == BIT(1) ? active : 0;
}

static const run_step *fork_step(run_wave *wave, const run_step *step)
{
    const fork_in_code *fork = step->detail;
    nv_warp *warp = nv_warp_of(wave);
    uint32_t active = wave->words[NV_ACTIVE],
             holds = active &
                     (uint32_t)wave->simd->nonzero(run_locate(wave, step->sources[0]), NV_LANES);
    bool is_guessed = false;
    if (run_busy(wave, step->sources[0]) || wave->is_attended) {
        run_taint condition = examine_condition(wave, step);
        is_guessed = condition.guessed;
        holds = steer(wave, step, condition, holds);
    }

    bool diverges = holds && holds != active;
    run_target *target = fork->ways[holds != 0].target;
    if (!diverges && (!target || !warp->path_count))
        return target ? run_go_to(wave, step, target) : step + 1;

    if (diverges) {
        warp->join = MAX(warp->join, fork->join);
        warp->is_split_by_guess |= is_guessed;
    }
    /* Forward first, so that a path which yields finds the other there. */
    for (unsigned i = 0, way = fork->ways[0].goes_back; i < 2; i++, way = !way)
        send(wave, step, fork->ways[way], way ? holds : active & ~holds);
    return run_next_path(wave, step);
}

void nv_add_branch(nv_emitter out, const nv_branch *branch)
{
    fork_in_code fork = {.join = branch->join};
    fork.ways[branch->is_inverted] = destination_of(out, &branch->not_taken);
    fork.ways[!branch->is_inverted] = destination_of(out, branch->taken);

    run_operand condition = run_operand_of(out.builder, branch->condition, 1);
    const fork_in_code *kept = run_keep(out.builder, &fork, sizeof fork);
    run_step *step = branch->taken ? run_add_last(out.builder, fork_step, kept)
                                   : run_add(out.builder, fork_step, kept);
    step->sources[0] = condition;
}

static const run_step *indirect_step(run_wave *wave, const run_step *step)
{
    const nv_indirect_jump *jump = step->detail;
    nv_warp *warp = nv_warp_of(wave);
    const uint32_t *addresses = run_locate(wave, step->sources[0]);
    run_taint decider = examine_condition(wave, step);
    warp->is_split_by_guess |= decider.guessed != 0;
    RUN_NOTIFY(jumps, wave, step->insn, decider);
    warp->join = MAX(warp->join, jump->join);

    for (uint32_t left = wave->words[NV_ACTIVE], lanes; left; left &= ~lanes) {
        uint32_t address = addresses[first_lane(left)];
        nv_label to;
        if (!jump->find_label(wave, jump->kind, address, &to))
            return run_fail(wave, step->insn, "%s", jump->failure);

        lanes = 0;
        EACH_LANE (lane, left)
            lanes |= (uint32_t)(addresses[lane] == address) << lane;
        send(wave, step,
             (destination){.target = run_target_at(wave->program, to.address), .rank = to.rank},
             lanes);
    }
    return run_next_path(wave, step);
}

void nv_add_indirect_jump(nv_emitter out, run_value address, const nv_indirect_jump *jump)
{
    run_builder *builder = out.builder;
    run_operand operand = run_operand_of(builder, run_rows(builder, address, 1), 1);
    run_add_last(builder, indirect_step, run_keep(builder, jump, sizeof *jump))->sources[0] =
        operand;
}

/*
 * Checks the member masks of the lanes that run. Tells whether each names just the live lanes that
 * give it, as the masks of a partition do, so that none has to wait.
 */
static bool are_members_present(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *masks = nv_row_of(wave, NV_MEMBER_MASK);
    uint32_t alive = nv_warp_of(wave)->alive, awaited = 0;
    run_taint taint = run_taint_within(run_taint_of(wave, NV_MEMBER_MASK), lanes);
    run_taint_use(wave, step->insn, taint, lanes, "is a member mask");

    for (uint32_t left = lanes, givers; left; left &= ~givers) {
        uint32_t mask = masks[first_lane(left)];
        givers = nv_lanes_with_mask(wave, left, mask);
        if (!run_undefined(taint))
            nv_check_own_lanes(wave, step->insn, givers, mask);
        awaited |= mask & alive & ~givers;
    }

    /* Masks that are made up or undefined need not agree. */
    if (run_is_tainted(taint))
        awaited &= ~lanes;
    nv_warp_of(wave)->is_split_by_guess |= awaited && taint.guessed;
    return !awaited;
}

/* Makes a path of the lanes that give each mask. */
static void park_by_mask(run_wave *wave, nv_path all)
{
    const uint32_t *masks = nv_row_of(wave, NV_MEMBER_MASK);
    nv_path part = all;
    for (uint32_t left = all.lanes; left; left &= ~part.lanes) {
        part.needed = masks[first_lane(left)];
        part.lanes = nv_lanes_with_mask(wave, left, part.needed);
        part.dissenters = part.needed & all.lanes & ~part.lanes;
        part.other_mask = part.dissenters ? masks[first_lane(part.dissenters)] : 0;
        park(nv_warp_of(wave), part);
    }
}

static const run_step *convergence_step(run_wave *wave, const run_step *step)
{
    const nv_convergence *convergence = step->detail;
    nv_warp *warp = nv_warp_of(wave);
    uint32_t lanes = wave->words[NV_ACTIVE];
    bool reads_masks = convergence->has_member_mask && !convergence->names_all_lanes;
    if (reads_masks ? are_members_present(wave, step, lanes) : lanes == warp->alive) {
        if (convergence->execute)
            convergence->execute(wave, step, lanes);
        return step + 1;
    }

    uint64_t number =
        convergence->is_numbered ? nv_row_of(wave, NV_COLLECTIVE_IN)[first_lane(lanes)] : 0;
    nv_path waiting = {.step = step,
                       .lanes = lanes,
                       .rank = convergence->rank,
                       .convergence = convergence,
                       .needed = UINT32_MAX,
                       .key = number << 32 | convergence->kind};
    if (reads_masks)
        park_by_mask(wave, waiting);
    else
        park(warp, waiting);
    while (release_one_if_complete(wave))
        continue;
    return run_next_path(wave, step);
}

void nv_add_convergence(nv_emitter out, nv_convergence convergence)
{
    convergence.rank = out.rank;
    run_add(out.builder, convergence_step, run_keep(out.builder, &convergence, sizeof convergence));
}

static const run_step *exit_step(run_wave *wave, const run_step *step)
{
    nv_warp *warp = nv_warp_of(wave);
    nv_leave_copies(wave, step->insn, wave->words[NV_ACTIVE]);
    warp->alive &= ~wave->words[NV_ACTIVE];
    wave->absent_lanes = ~warp->alive;
    RUN_NOTIFY(
        synchronises, wave,
        &(run_sync_event){.kind = RUN_EXITS, .insn = step->insn, .lanes = wave->words[NV_ACTIVE]});
    if (!warp->alive) {
        nv_leave_barriers(wave);
        nv_leave_cluster(wave, step->insn);
        nv_leave_wgmma(wave, step->insn);
        nv_leave_warpgroup(wave);
        return run_end_step(wave, step);
    }

    warp->has_guessed_exit |= warp->is_split_by_guess;
    /* An instruction that needs the whole warp reports exited lanes itself. */
    const nv_path *waiting = first_path(warp, true, false);
    if (waiting && waiting->step->insn == warp->skipped &&
        waiting->convergence->execute != nv_check_whole_warp &&
        wave->progress != warp->progress_at_skip)
        report_diverged(wave, IFL_WARNING, waiting, "the others go past it, and on with their work",
                        NULL);
    warp->skipped = NULL;

    while (release_one_if_complete(wave))
        continue;
    return run_next_path(wave, step);
}

void nv_add_exit(nv_emitter out)
{
    run_add_last(out.builder, exit_step, NULL);
}

uint64_t nv_hash_paths(const run_wave *wave, uint64_t hash)
{
    const nv_warp *warp = nv_warp_of(wave);
    uint64_t of_paths = 0; /* a sum, since their order means nothing */
    bool can_switch = false;
    for (const nv_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        uint64_t place = run_mix(run_mix(path->key, (uintptr_t)path->step), path->has_yielded);
        of_paths += run_mix(place, (uint64_t)path->needed << 32 | path->lanes);
        can_switch |= !path->convergence;
    }
    hash = run_mix(run_mix(hash, of_paths), warp->alive);
    return can_switch ? run_mix(hash, warp->iterations) : hash;
}
