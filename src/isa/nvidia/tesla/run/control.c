/*
 * The divergence stack. Each entry is a set of lanes and the place where they go on. When no lane
 * is left running, the top entry is resumed.
 */
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/steps.h"
#include "emu/taint.h"
#include "isa/nvidia/tesla/run/machine.h"

enum { DEEPEST = 4096 };

static const run_step *go(run_wave *wave, const run_step *step, uint32_t lanes, uint32_t address)
{
    wave->words[TESLA_ACTIVE] = lanes;
    wave->jumped_from = step->insn;
    return run_go_to(wave, step, run_target_at(wave->program, address));
}

static const run_step *resume(run_wave *wave, const run_step *step)
{
    tesla_warp *self = wave->own;
    while (self->stack.items && self->stack.count) {
        tesla_stack_entry top = self->stack.items[--self->stack.count];
        self->has_joined = top.pushed_by == TESLA_PUSH_JOIN;
        if (top.lanes)
            return go(wave, step, top.lanes, top.address);
    }
    return run_end_step(wave, step);
}

static tesla_stack_entry *innermost(tesla_warp *self, tesla_op pushed_by)
{
    for (size_t i = self->stack.count; i-- > 0;)
        if (self->stack.items[i].pushed_by == pushed_by)
            return &self->stack.items[i];
    return NULL;
}

/* The lanes stop running until that entry is resumed. If it is NULL, they have exited. */
static const run_step *leave(run_wave *wave, const run_step *step, uint32_t lanes,
                             const tesla_stack_entry *until)
{
    tesla_warp *self = wave->own;
    const tesla_insn *insn = step->detail;
    uint32_t rest = wave->words[TESLA_ACTIVE] & ~lanes;
    for (size_t i = self->stack.count; i-- > 0 && &self->stack.items[i] != until;)
        self->stack.items[i].lanes &= ~lanes;
    return rest ? go(wave, step, rest, insn->address + insn->size) : resume(wave, step);
}

const run_step *tesla_exit_step(run_wave *wave, const run_step *step)
{
    return leave(wave, step, wave->words[TESLA_ACTIVE], NULL);
}

const run_step *tesla_join_step(run_wave *wave, const run_step *step)
{
    tesla_warp *self = wave->own;
    tesla_stack_entry *join = innermost(self, TESLA_PUSH_JOIN);
    if (self->has_joined) {
        self->has_joined = false;
        return step + 1;
    }
    if (!join)
        return run_fail(wave, step->insn, "this joins threads, but no join point was pushed");
    join->address = step->insn->effects.address;
    return leave(wave, step, wave->words[TESLA_ACTIVE], join);
}

static uint32_t guarded_lanes(run_wave *wave, const run_step *step)
{
    if (((const tesla_insn *)step->detail)->condition == TESLA_ALWAYS)
        return wave->words[TESLA_ACTIVE];
    run_taint taint = run_taint_by_lane(wave, TESLA_GUARDED, 1);
    run_taint_use(wave, step->insn, taint, wave->words[TESLA_ACTIVE], "decides this branch");
    RUN_NOTIFY(jumps, wave, step->insn, taint);
    return wave->words[TESLA_GUARDED];
}

const run_step *tesla_control_step(run_wave *wave, const run_step *step)
{
    tesla_warp *self = wave->own;
    const tesla_insn *insn = step->detail;
    uint32_t active = wave->words[TESLA_ACTIVE], lanes = guarded_lanes(wave, step),
             next = insn->address + insn->size;
    bool jumps = insn->op == TESLA_BRANCH || insn->op == TESLA_CALL;

    if (!lanes)
        return go(wave, step, active, next);
    if (insn->op == TESLA_RETURN)
        return leave(wave, step, lanes, innermost(self, TESLA_CALL));
    if (insn->op == TESLA_BREAK)
        return innermost(self, TESLA_PUSH_BREAK)
                   ? leave(wave, step, lanes, innermost(self, TESLA_PUSH_BREAK))
                   : run_fail(wave, step->insn, "this breaks, but no target was pushed");
    if (insn->op == TESLA_TRAP)
        return run_fail(wave, step->insn, "the kernel traps");
    if (self->stack.count == DEEPEST)
        return run_fail(wave, step->insn, "the divergence stack is over %d entries deep", DEEPEST);

    /* A branch pushes the lanes that do not take it, if there are any. The others push them all. */
    tesla_stack_entry entry = {
        .pushed_by = insn->op, .lanes = active, .address = jumps ? next : insn->target};
    if (insn->op == TESLA_BRANCH)
        entry.lanes &= ~lanes;
    if (insn->op != TESLA_BRANCH || lanes != active)
        *LIST_ADD(&wave->group->memory, self->stack) = entry;
    return go(wave, step, lanes, jumps ? insn->target : next);
}

static bool only_exits(const tesla_kernel *kernel, uint32_t address)
{
    const tesla_insn *insn = tesla_insn_at(kernel, address);
    while (insn && insn->op == TESLA_NOP && !insn->exits)
        insn = tesla_insn_at(kernel, insn->address + insn->size);
    return !insn || insn->op == TESLA_NOP ||
           (insn->op == TESLA_RETURN && insn->condition == TESLA_ALWAYS);
}

/* Each barrier needs every warp, so while one is waited at, no other can open. */
static bool another_is_awaited(const run_wave *wave, uint32_t barrier)
{
    for (uint32_t i = 0; i < wave->launch->wave_count; i++) {
        const run_wave *other = &wave->group->waves[i];
        if (other->is_at_barrier && ((const tesla_warp *)other->own)->barrier != barrier)
            return true;
    }
    return false;
}

/* A barrier counts warps, so it does not wait for the lanes that are parked. */
const run_step *tesla_barrier_step(run_wave *wave, const run_step *step)
{
    tesla_warp *self = wave->own;
    self->barrier = ((const tesla_insn *)step->detail)->sources[0].value;
    if (another_is_awaited(wave, self->barrier))
        return run_block(wave, step);

    uint32_t active = wave->words[TESLA_ACTIVE], seen = active, parked = 0;
    for (size_t i = self->stack.count; i-- > 0; seen |= self->stack.items[i].lanes)
        if (!only_exits(tesla_machine_of(wave)->kernel, self->stack.items[i].address))
            parked |= self->stack.items[i].lanes & ~seen;

    run_fault *fault =
        parked && wave->launch->checks && !run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH)
            ? run_count_fault(wave, RULE_DIVERGENT_BARRIER, step->insn, NULL, 0)
            : NULL;
    if (fault)
        run_describe(wave, fault, IFL_WARNING, RUN_NO_LANE, "only some get here",
                     run_text(wave,
                              "only lanes %#010x of the warp reach this barrier, and it does not "
                              "wait for lanes %#010x",
                              active, parked))
            ->fix = "move it out of the branch, or let the other threads exit first";
    return step + 1;
}
