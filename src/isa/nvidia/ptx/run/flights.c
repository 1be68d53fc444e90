/*
 * The registers of a wgmma are in flight until a wait completes its commit group. Compilers copy
 * such registers freely, and ptxas makes the copies one, so a move passes the state on.
 */
#include "emu/commit_groups.h"
#include "emu/faults.h"
#include "isa/nvidia/ptx/run/fragments.h"

enum { WARPS = 4 }; /* in a warpgroup */

static ptx_wgmma_registers *registers_of(const run_wave *wave)
{
    return &ptx_warp_of(wave)->wgmma;
}

static const ptx_flight *flight_of(const run_wave *wave, uint32_t reg)
{
    return wave->busy[reg] & RUN_IN_FLIGHT ? &registers_of(wave)->flights[reg] : NULL;
}

/* flight may be NULL. */
static void set_flight(run_wave *wave, uint32_t reg, const ptx_flight *flight)
{
    ptx_wgmma_registers *self = registers_of(wave);
    wave->busy[reg] = (wave->busy[reg] & RUN_TAINTED) | (flight != NULL);
    if (!flight)
        return;
    if (!self->flights)
        self->flights =
            ARENA_ZEROED(&wave->group->memory, ptx_flight, wave->program->register_count);
    if (!self->flights[reg].is_listed)
        *LIST_ADD(&wave->group->memory, self->listed) = reg;
    self->flights[reg] = *flight;
    self->flights[reg].is_listed = true;
}

typedef struct {
    run_wave *wave;
    const run_insn *insn;
} toucher;

static unsigned queue_of(const ptx_flight *flight)
{
    return flight->is_source ? PTX_WGMMA_SOURCES_QUEUE : PTX_WGMMA_QUEUE;
}

static const char *wait_for(const run_wave *wave, const ptx_flight *flight, arena *memory)
{
    uint32_t commits = run_last_commit_group(wave, queue_of(flight)) + 1 - flight->commit_group;
    return ir_spell_wait_for(run_machine_of(wave)->ir, queue_of(flight), commits, memory);
}

static rule_id rule_for(const ptx_flight *flight, bool writes)
{
    if (flight->is_source)
        return RULE_SOURCE_OVERWRITTEN;
    return writes ? RULE_EARLY_WRITE : RULE_EARLY_READ;
}

static void report(const toucher *by, const ptx_value *reg, const ptx_flight *flight, bool writes)
{
    run_wave *wave = by->wave;
    run_fault *fault = run_count_fault(wave, rule_for(flight, writes), by->insn, NULL, 0);
    if (!fault)
        return;

    const char *verb = writes ? "overwritten" : "read";
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, run_text(wave, "%s here", verb),
                     run_text(wave, "%s is %s %s", reg->written->name, verb,
                              flight->is_source ? "before the wgmma has read it"
                                                : "while the wgmma to it is still in flight"));
    run_note(diag, flight->issuer, "issued here", "the wgmma is issued here");
    run_note(diag, run_wait_after_commit(wave, queue_of(flight), flight->commit_group),
             "falls short", "this wait leaves the wgmma in flight");
    diag->fix = "wait before this instruction";
    diag->edit =
        edit_wait(flight->issuer->effects.address, diag->at.address, EDIT_AWAITS_REGISTERS);
    diag->fix_code = wait_for(wave, flight, &wave->group->worker->faults.memory);
}

bool ptx_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival)
{
    const ptx_flight *flight = flight_of(wave, reg);
    *arrival =
        (run_arrival){.issuer = flight->issuer,
                      .operation = run_machine_of(wave)->ir->queues[queue_of(flight)].operation,
                      .wait = wait_for(wave, flight, &wave->group->memory),
                      .is_held_early = true};
    return !flight->is_source;
}

static void check_register(void *context, ptx_value *reg)
{
    const toucher *by = context;
    for (unsigned row = 0; row < ptx_rows_in(reg); row++) {
        const ptx_flight *flight = flight_of(by->wave, ptx_rows_of(reg).reg + row);
        if (flight && reg->is_written && flight->is_copy)
            set_flight(by->wave, ptx_rows_of(reg).reg + row, NULL);
        else if (flight && (reg->is_written || !flight->is_source))
            report(by, reg, flight, reg->is_written);
    }
}

void ptx_touch_in_flight(run_wave *wave, const run_step *step)
{
    const ptx_insn *insn = ptx_insn_at(ptx_kernel_of(wave)->code, step->insn->effects.address);
    if (insn->kind == PTX_PLAIN && !ptx_is(insn, "mov") && !ptx_is(insn, "wgmma") &&
        run_lanes_of(wave, step))
        ptx_each_register(insn, check_register, &(toucher){wave, step->insn});
}

static const ptx_value *registers_in(const ptx_value *operand, uint32_t *count)
{
    *count = operand->kind == PTX_IS_VECTOR ? operand->count : 1;
    return operand->kind == PTX_IS_VECTOR ? operand->parts : operand;
}

static const run_step *move_step(run_wave *wave, const run_step *step)
{
    const ptx_value *const *sides = step->detail;
    uint32_t counts[2];
    const ptx_value *to = registers_in(sides[0], &counts[0]),
                    *from = registers_in(sides[1], &counts[1]);
    ptx_flight passed = {0};
    if (!registers_of(wave)->listed.count || !run_lanes_of(wave, step))
        return step + 1;
    for (uint32_t i = 0; i < counts[1]; i++) {
        const ptx_flight *flight =
            from[i].kind == PTX_IS_REGISTER ? flight_of(wave, ptx_rows_of(&from[i]).reg) : NULL;
        passed = flight && !flight->is_source ? *flight : passed;
    }
    passed.is_copy = true;
    for (uint32_t i = 0; i < counts[0]; i++) {
        for (unsigned row = 0; to[i].kind == PTX_IS_REGISTER && row < ptx_rows_in(&to[i]); row++) {
            const ptx_flight *flight = flight_of(wave, ptx_rows_of(&to[i]).reg + row);
            if (flight && !flight->is_copy && !flight->is_source && !passed.issuer)
                report(&(toucher){wave, step->insn}, &to[i], flight, true);
            set_flight(wave, ptx_rows_of(&to[i]).reg + row, passed.issuer ? &passed : NULL);
        }
    }
    return step + 1;
}

void ptx_pass_flight(ptx_translation *self, const ptx_value *to, const ptx_value *from)
{
    const ptx_value *sides[] = {to, from};
    ptx_add_step(self, move_step, run_keep(self->builder, sides, sizeof sides), RUN_NONE, RUN_NONE,
                 RUN_NONE);
}

static void hold_registers(run_wave *wave, const run_insn *wgmma, const ptx_value *operand,
                           bool is_source)
{
    ptx_flight issued = {.issuer = wgmma, .is_source = is_source};
    issued.commit_group = run_last_commit_group(wave, queue_of(&issued)) + 1;

    uint32_t count;
    const ptx_value *registers = registers_in(operand, &count);
    for (const ptx_value *reg = registers; reg < registers + count; reg++) {
        if (reg->kind != PTX_IS_REGISTER)
            continue;
        const ptx_flight *earlier = flight_of(wave, ptx_rows_of(reg).reg);
        if (earlier && is_source && !earlier->is_source)
            report(&(toucher){wave, wgmma}, reg, earlier, false);
        else
            set_flight(wave, ptx_rows_of(reg).reg, &issued);
    }
}

typedef struct {
    const ptx_value *accumulators, *a; /* a is NULL if A is in shared memory */
} held_operands;

/* A wgmma, its commit and its wait are those of the whole warp, whichever lanes are active. */
static const run_step *issue_step(run_wave *wave, const run_step *step)
{
    const held_operands *held = step->detail;
    run_follow_commit_groups(wave, step->insn, wave->all_lanes);
    if (!wave->launch->checks)
        return step + 1;

    hold_registers(wave, step->insn, held->accumulators, false);
    if (held->a)
        hold_registers(wave, step->insn, held->a, true);
    return step + 1;
}

void ptx_mark_in_flight(ptx_translation *self, const ptx_value *accumulators, const ptx_value *a)
{
    held_operands held = {.accumulators = accumulators, .a = a};
    run_add(self->builder, issue_step, run_keep(self->builder, &held, sizeof held));
}

static run_wave *warpgroup_of(const run_wave *wave, uint32_t *count)
{
    uint32_t within = wave->words[PTX_WARPID] % WARPS;
    *count = MIN(WARPS, wave->launch->waves_in_block - (wave->words[PTX_WARPID] - within));
    return &wave->group->waves[wave->index - within];
}

/* Lets the others of the warpgroup try their wait again. */
void ptx_leave_wgmma(run_wave *wave)
{
    uint32_t count;
    run_wave *first = warpgroup_of(wave, &count);
    for (run_wave *other = first; other < first + count && ptx_kernel_of(wave)->has_wgmma; other++)
        other->state = other->state == WAVE_BLOCKED ? WAVE_READY : other->state;
}

static const run_step *commit_step(run_wave *wave, const run_step *step)
{
    run_follow_commit_groups(wave, step->insn, wave->all_lanes);
    ptx_leave_wgmma(wave);
    return step + 1;
}

void ptx_add_wgmma_commit(ptx_translation *self)
{
    run_add(self->builder, commit_step, NULL);
}

static void land(run_wave *wave, uint32_t last_group)
{
    ptx_wgmma_registers *self = registers_of(wave);
    size_t kept = 0;
    for (size_t i = 0; i < self->listed.count; i++) {
        uint32_t reg = self->listed.items[i];
        self->flights[reg].is_listed =
            wave->busy[reg] & RUN_IN_FLIGHT && self->flights[reg].commit_group > last_group;
        if (self->flights[reg].is_listed)
            self->listed.items[kept++] = reg;
        else
            set_flight(wave, reg, NULL);
    }
    self->listed.count = kept;
}

/* A wgmma is the work of all four warps, so the wait covers what the others have read too. */
static const run_step *wait_step(run_wave *wave, const run_step *step)
{
    uint32_t last_group = run_last_group_completed_by(wave, PTX_WGMMA_QUEUE, step->insn);
    uint32_t count;
    run_wave *first = warpgroup_of(wave, &count);
    for (run_wave *other = first; other < first + count; other++)
        if (run_last_commit_group(other, PTX_WGMMA_QUEUE) < last_group && ptx_warp_of(other)->alive)
            return run_block(wave, step);

    run_follow_commit_groups(wave, step->insn, wave->all_lanes);
    for (run_wave *other = first; other < first + count; other++)
        run_see_commit_group(wave, other, PTX_WGMMA_QUEUE, last_group);
    land(wave, last_group);
    return step + 1;
}

void ptx_add_wgmma_wait(ptx_translation *self)
{
    ptx_use_wait_operands(self);
    run_add(self->builder, wait_step, NULL);
}
