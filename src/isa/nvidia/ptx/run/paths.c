#include "isa/nvidia/ptx/run/paths.h"

#include "emu/faults.h"
#include "emu/flight.h"
#include "emu/guide.h"
#include "emu/order.h"
#include "emu/steps.h"
#include "emu/taint.h"

/* A loop may wait for another path and yet change memory, so in the end any loop yields. */
enum { MOST_LAPS = 1 << 14 };

typedef struct {
    run_target *target; /* NULL for the next step */
    uint32_t rank;
    bool goes_back;
} destination;

typedef struct {
    destination ways[2]; /* if the condition is false, and if it is true */
    uint32_t join;
} fork_in_code;

static destination destination_of(ptx_translation *self, const ptx_insn *to)
{
    return to ? (destination){run_target_in(self->builder, to->address), to->rank,
                              to->rank <= self->insn->rank}
              : (destination){NULL, self->insn->rank};
}

static void park(ptx_warp *warp, ptx_path added)
{
    for (ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->step == added.step && path->meeting == added.meeting && path->key == added.key) {
            path->lanes |= added.lanes;
            path->needed |= added.needed;
            path->has_yielded &= added.has_yielded;
            return;
        }
    }
    warp->paths[warp->path_count++] = added;
}

static ptx_path take_path(ptx_warp *warp, ptx_path *path)
{
    ptx_path taken = *path;
    *path = warp->paths[--warp->path_count];
    return taken;
}

void ptx_report_divergence(run_wave *wave, ifl_severity severity, const run_insn *insn,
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

static void report_parted(run_wave *wave, ifl_severity severity, const ptx_path *path,
                          const char *rest, const run_insn *other)
{
    if (!ptx_warp_of(wave)->is_split_by_guess)
        ptx_report_divergence(wave, severity, path->step->insn,
                              run_text(wave, "only lanes %#010x of the warp reach this %s; %s",
                                       path->lanes, run_mnemonic(wave, path->step->insn), rest),
                              other);
}

/* Lets the waiting paths of a set go on. */
static void release(run_wave *wave, uint64_t paths)
{
    ptx_warp *warp = ptx_warp_of(wave);
    ptx_path released[PTX_LANES], *first = released;
    uint32_t lanes = 0, count = 0;
    for (uint32_t i = warp->path_count; i-- > 0;) {
        if (paths >> i & 1) {
            lanes |= (released[count] = take_path(warp, &warp->paths[i])).lanes;
            first = released[count].rank < first->rank ? &released[count] : first;
            count++;
        }
    }
    if (!count)
        return;
    if (count > 1 && first->meeting->is_aligned)
        report_parted(wave, IFL_WARNING, first, "the others reach one like it",
                      released[first == released].step->insn);
    run_lanes_converge(wave);
    if (first->meeting->hold)
        first->meeting->hold(wave, first->step, lanes);
    for (uint32_t i = 0; i < count; i++)
        park(warp, (ptx_path){released[i].step + 1, released[i].lanes, released[i].rank});
}

static bool are_alike(const ptx_path *a, const ptx_path *b)
{
    return a->meeting && b->meeting && a->meeting->hold == b->meeting->hold && a->key == b->key;
}

static bool release_one_if_complete(run_wave *wave)
{
    const ptx_warp *warp = ptx_warp_of(wave);
    for (uint32_t i = 0; i < warp->path_count; i++) {
        uint32_t needed = warp->paths[i].needed | warp->paths[i].lanes, present = 0;
        uint64_t paths = 0;
        for (uint32_t n = 0; n < warp->path_count; n++) {
            const ptx_path *other = &warp->paths[n];
            if (!(paths >> n & 1) && other->lanes & needed && are_alike(&warp->paths[i], other)) {
                paths |= BIT(n);
                present |= other->lanes;
                needed |= other->needed;
                n = UINT32_MAX;
            }
        }
        if (paths && !(needed & warp->alive & ~present)) {
            release(wave, paths);
            return true;
        }
    }
    return false;
}

static ptx_path *first_path(ptx_warp *warp, bool waits, bool has_yielded)
{
    ptx_path *first = NULL;
    for (ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if ((path->meeting != NULL) == waits && path->has_yielded == has_yielded &&
            (!first || path->rank < first->rank))
            first = path;
    return first;
}

static void forget_yields(ptx_warp *warp)
{
    for (uint32_t i = 0; i < warp->path_count; i++)
        warp->paths[i].has_yielded = false;
}

/* Every path waits for another. After the finding, the first goes on alone. */
static bool break_deadlock(run_wave *wave)
{
    ptx_warp *warp = ptx_warp_of(wave);
    ptx_path *first = first_path(warp, true, false);
    if (!first || warp->is_split_by_guess)
        return false;
    report_parted(wave, IFL_ERROR, first, "the others wait elsewhere, so it may hang",
                  warp->paths[first == warp->paths].step->insn);
    release(wave, BIT(first - warp->paths));
    return true;
}

static const run_step *run_next_path(run_wave *wave, const run_step *last)
{
    ptx_warp *warp = ptx_warp_of(wave);
    if (wave->progress != warp->progress_at_yield || !first_path(warp, false, false))
        forget_yields(warp);
    ptx_path *next = first_path(warp, false, false);
    if (!next && break_deadlock(wave))
        return run_next_path(wave, last);
    if (!next) {
        RUN_NOTIFY(halts, wave, last->insn, RUN_HANGS);
        return run_stop(wave);
    }
    ptx_path chosen = take_path(warp, next);
    const ptx_path *waiting = first_path(warp, true, false);
    if (waiting && waiting->meeting->is_aligned && chosen.rank >= warp->join &&
        waiting->rank < warp->join && !warp->skipped) {
        warp->skipped = waiting->step->insn;
        warp->progress_at_skip = wave->progress;
    }
    if (!warp->path_count) {
        warp->join = warp->laps = 0;
        warp->is_split_by_guess = false;
        warp->skipped = NULL;
    }
    wave->words[PTX_ACTIVE] = chosen.lanes;
    return run_go_on(wave, last, chosen.step);
}

static void send(run_wave *wave, const run_step *step, destination to, uint32_t lanes)
{
    ptx_warp *warp = ptx_warp_of(wave);
    bool yields =
        to.goes_back && (wave->polls >= RUN_POLLS_WHEN_WAITING || ++warp->laps % MOST_LAPS == 0);
    if (!lanes)
        return;
    park(warp, (ptx_path){to.target ? run_first_step(wave, to.target) : step + 1, lanes, to.rank,
                          .has_yielded = yields});
    if (!yields)
        return;
    warp->progress_at_yield = wave->progress;
    /* The warp is idle only once all its paths are. */
    if (first_path(warp, false, false)) {
        wave->polls = 0;
        wave->budget += wave->instructions_spared;
        wave->instructions_spared = 0;
    }
}

static const run_step *jump_step(run_wave *wave, const run_step *step)
{
    const destination *to = step->detail;
    if (!ptx_warp_of(wave)->path_count)
        return run_go_to(wave, step, to->target);
    send(wave, step, *to, wave->words[PTX_ACTIVE]);
    return run_next_path(wave, step);
}

void ptx_add_jump(ptx_translation *self, const ptx_insn *to)
{
    destination way = destination_of(self, to);
    run_add_last(self->builder, jump_step, run_keep(self->builder, &way, sizeof way));
    self->ends_block = true;
}

static run_taint examine_condition(run_wave *wave, const run_step *step)
{
    run_taint taint =
        run_taint_within(run_taint_of_operand(wave, step->sources[0]), wave->words[PTX_ACTIVE]);
    run_taint_use(wave, step->insn, taint, UINT64_MAX, "decides this branch");
    return taint;
}

/* Gives the lanes for which the condition is to hold, which the launch's guide may change. */
static uint32_t steer(run_wave *wave, const run_step *step, run_taint condition, uint32_t holds)
{
    const fork_in_code *fork = step->detail;
    uint32_t active = wave->words[PTX_ACTIVE];
    run_fork branch = {.insn = step->insn,
                       .ways = (holds != active) | (unsigned)(holds != 0) << 1,
                       .condition = condition};
    for (unsigned way = 0; way < 2; way++)
        branch.targets[way] =
            fork->ways[way].target ? fork->ways[way].target->address : step->insn->effects.address;
    unsigned ways = run_present_fork(wave, branch);
    if (ways == branch.ways)
        return holds;
    return ways == BIT(1) ? active : 0;
}

static const run_step *fork_step(run_wave *wave, const run_step *step)
{
    const fork_in_code *fork = step->detail;
    ptx_warp *warp = ptx_warp_of(wave);
    uint32_t active = wave->words[PTX_ACTIVE],
             holds = active &
                     (uint32_t)wave->simd->nonzero(run_locate(wave, step->sources[0]), PTX_LANES);
    bool is_guessed = false;
    if (run_busy(wave, step->sources[0]) || wave->is_attended) {
        run_taint condition = examine_condition(wave, step);
        is_guessed = condition.guessed;
        holds = steer(wave, step, condition, holds);
    }
    bool parts = holds && holds != active;
    run_target *target = fork->ways[holds != 0].target;
    if (!parts && (!target || !warp->path_count))
        return target ? run_go_to(wave, step, target) : step + 1;
    if (parts) {
        warp->join = MAX(warp->join, fork->join);
        warp->is_split_by_guess |= is_guessed;
    }
    /* Forward first, so that a path which yields finds the other there. */
    for (unsigned i = 0, way = fork->ways[0].goes_back; i < 2; i++, way = !way)
        send(wave, step, fork->ways[way], way ? holds : active & ~holds);
    return run_next_path(wave, step);
}

void ptx_add_fork(ptx_translation *self, const ptx_value *condition, const ptx_insn *taken,
                  const ptx_insn *others)
{
    bool is_inverted = condition->written->inverted;
    fork_in_code fork = {.join = self->insn->join};
    fork.ways[is_inverted] = destination_of(self, others);
    fork.ways[!is_inverted] = destination_of(self, taken);
    run_operand operand = run_operand_of(self->builder, ptx_rows_of(condition), 1);
    const fork_in_code *kept = run_keep(self->builder, &fork, sizeof fork);
    (taken ? run_add_last : run_add)(self->builder, fork_step, kept)->sources[0] = operand;
    self->ends_block = taken;
}

typedef struct {
    ptx_insn_kind kind;
    uint32_t join;
} indirect_jump;

static const run_step *indirect_step(run_wave *wave, const run_step *step)
{
    const indirect_jump *jump = step->detail;
    const ptx_code *code = ptx_kernel_of(wave)->code;
    ptx_warp *warp = ptx_warp_of(wave);
    const uint32_t *addresses = run_locate(wave, step->sources[0]);
    run_taint decider = examine_condition(wave, step);
    warp->is_split_by_guess |= decider.guessed != 0;
    RUN_NOTIFY(jumps, wave, step->insn, decider);
    warp->join = MAX(warp->join, jump->join);
    for (uint32_t left = wave->words[PTX_ACTIVE], lanes; left; left &= ~lanes) {
        uint32_t address = addresses[first_lane(left)];
        const ptx_insn *to = ptx_insn_at(code, address);
        if (!to || !to->starts_block || (jump->kind != PTX_PLAIN && to->kind != jump->kind) ||
            to == code->insns.items)
            return run_fail(wave, step->insn,
                            jump->kind == PTX_ENTERS ? "this calls an address that is no function's"
                            : jump->kind == PTX_RESUMES
                                ? "a stray store to local memory has overwritten the return address"
                                : "the index is past the list of targets");
        lanes = 0;
        EACH_LANE (lane, left)
            lanes |= (uint32_t)(addresses[lane] == address) << lane;
        send(wave, step, (destination){run_target_at(wave->program, to->address), to->rank}, lanes);
    }
    return run_next_path(wave, step);
}

void ptx_add_indirect_jump(ptx_translation *self, run_value address, ptx_insn_kind kind)
{
    run_builder *builder = self->builder;
    run_operand operand = run_operand_of(builder, run_rows(builder, address, 1), 1);
    run_add_last(builder, indirect_step,
                 run_keep(builder, &(indirect_jump){kind, self->insn->join}, sizeof(indirect_jump)))
        ->sources[0] = operand;
    self->ends_block = true;
}

static const run_step *convergence_step(run_wave *wave, const run_step *step)
{
    const ptx_convergence *meeting = step->detail;
    ptx_warp *warp = ptx_warp_of(wave);
    uint32_t lanes = wave->words[PTX_ACTIVE];
    uint32_t needed = meeting->has_members && warp->path_count
                          ? wave->simd->span(ptx_row_of(wave, PTX_MEMBERS), lanes, PTX_LANES).any
                          : UINT32_MAX;
    if (!(needed & warp->alive & ~lanes)) {
        run_lanes_converge(wave);
        if (meeting->hold)
            meeting->hold(wave, step, lanes);
        return step + 1;
    }
    uint64_t number = meeting->is_numbered ? ptx_row_of(wave, PTX_BROUGHT)[first_lane(lanes)] : 0;
    park(warp,
         (ptx_path){step, lanes, meeting->rank, meeting, needed, number << 32 | meeting->kind});
    release_one_if_complete(wave);
    return run_next_path(wave, step);
}

void ptx_add_convergence(ptx_translation *self, ptx_convergence meeting)
{
    meeting.rank = self->insn->rank;
    run_add(self->builder, convergence_step, run_keep(self->builder, &meeting, sizeof meeting));
}

static const run_step *exit_step(run_wave *wave, const run_step *step)
{
    ptx_warp *warp = ptx_warp_of(wave);
    ptx_leave_copies(wave, step->insn, wave->words[PTX_ACTIVE]);
    warp->alive &= ~wave->words[PTX_ACTIVE];
    if (!warp->alive) {
        ptx_leave_barriers(wave);
        ptx_leave_wgmma(wave);
        return run_end_step(wave, step);
    }
    const ptx_path *waiting = first_path(warp, true, false);
    if (waiting && waiting->step->insn == warp->skipped && wave->progress != warp->progress_at_skip)
        report_parted(wave, IFL_WARNING, waiting, "the others go past it, and on with their work",
                      NULL);
    warp->skipped = NULL;
    while (release_one_if_complete(wave))
        continue;
    return run_next_path(wave, step);
}

void ptx_run_exit(ptx_translation *self)
{
    run_add_last(self->builder, exit_step, NULL);
    self->ends_block = true;
}

void ptx_run_branch(ptx_translation *self)
{
    const ptx_insn *insn = self->insn;
    run_builder *builder = self->builder;
    uint32_t is_indexed = ptx_is(insn, "brx");
    const ptx_value *label = ptx_operand_at(self, is_indexed);
    if (label->kind != PTX_IS_LABEL || (label->parts != NULL) != is_indexed)
        ptx_malformed(self, label,
                      is_indexed ? "a .branchtargets list is wanted here"
                                 : "a label is wanted here");
    if (self->obstacle.insn)
        return;
    ptx_use(self, label, PTX_PART_VALUE);
    if (!is_indexed && insn->guard) {
        ptx_add_fork(self, insn->guard, ptx_insn_at(self->kernel->code, label->value), insn + 1);
    } else if (!is_indexed) {
        ptx_add_jump(self, ptx_insn_at(self->kernel->code, label->value));
    } else if (label->parts) {
        run_value index = READ(self, 0, u32), address = run_temporary(builder, 1, false);
        run_assign(builder, address, run_constant(0), PTX_ACTIVE);
        for (uint32_t i = 0, mark = ptx_mark(self); i < label->count; i++, ptx_rewind(self, mark))
            run_assign(builder, address,
                       APPLY(builder, select_32, APPLY(builder, eq_u32, index, run_constant(i)),
                             run_constant(label->parts[i].value), address),
                       PTX_ACTIVE);
        ptx_add_indirect_jump(self, address, PTX_PLAIN);
    }
}
