#include "isa/nvidia/common/flights.h"

#include "diag/causes.h"
#include "emu/commit_groups.h"
#include "emu/faults.h"
#include "isa/nvidia/common/warpgroups.h"

static const char FENCE[] = "wgmma.fence.sync.aligned;";

static nv_wgmma_registers *registers_of(const run_wave *wave)
{
    return &nv_warp_of(wave)->wgmma;
}

static const nv_flight *flight_of(const run_wave *wave, uint32_t reg)
{
    return wave->busy[reg] & RUN_IN_FLIGHT ? &registers_of(wave)->flights[reg] : NULL;
}

/* flight may be NULL. */
static void set_flight(run_wave *wave, uint32_t reg, const nv_flight *flight)
{
    nv_wgmma_registers *self = registers_of(wave);
    wave->busy[reg] = (wave->busy[reg] & RUN_TAINTED) | (flight != NULL);
    if (!flight)
        return;
    if (!self->flights)
        self->flights =
            ARENA_ZEROED(&wave->group->memory, nv_flight, wave->program->register_count);
    if (!self->flights[reg].is_listed)
        *LIST_ADD(&wave->group->memory, self->listed) = reg;
    self->flights[reg] = *flight;
    self->flights[reg].is_listed = true;
}

static unsigned queue_of(const nv_flight *flight)
{
    return flight->is_source ? NV_WGMMA_SOURCES_QUEUE : NV_WGMMA_QUEUE;
}

static const char *wait_for(const run_wave *wave, const nv_flight *flight, arena *memory)
{
    uint32_t commits = run_last_commit_group(wave, queue_of(flight)) + 1 - flight->commit_group;
    return ir_spell_wait_for(run_machine_of(wave)->ir, queue_of(flight), commits, memory);
}

static rule_id rule_for(const nv_flight *flight, bool writes)
{
    if (flight->is_source)
        return RULE_SOURCE_OVERWRITTEN;
    return writes ? RULE_EARLY_WRITE : RULE_EARLY_READ;
}

static void report(run_wave *wave, const run_insn *insn, const nv_register *reg,
                   const nv_flight *flight, bool writes)
{
    run_fault *fault = run_count_fault(wave, rule_for(flight, writes), insn, NULL, 0);
    if (!fault)
        return;

    const char *verb = writes ? "overwritten" : "read";
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, run_text(wave, "%s here", verb),
                     run_text(wave, "%s is %s %s", reg->name, verb,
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

bool nv_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival)
{
    const nv_flight *flight = flight_of(wave, reg);
    *arrival =
        (run_arrival){.issuer = flight->issuer,
                      .operation = run_machine_of(wave)->ir->queues[queue_of(flight)].operation,
                      .wait = wait_for(wave, flight, &wave->group->memory),
                      .is_held_early = true};
    return !flight->is_source;
}

void nv_touch_register(run_wave *wave, const run_insn *insn, const nv_register *reg, bool writes)
{
    for (uint32_t row = reg->first_row; row < reg->first_row + reg->row_count; row++) {
        const nv_flight *flight = flight_of(wave, row);
        if (flight && writes && flight->is_copy)
            set_flight(wave, row, NULL);
        else if (flight && (writes || !flight->is_source))
            report(wave, insn, reg, flight, writes);
    }
}

typedef struct {
    nv_registers to, from;
} move;

static const run_step *move_step(run_wave *wave, const run_step *step)
{
    const move *self = step->detail;
    if (!registers_of(wave)->listed.count || !run_lanes_of(wave, step))
        return step + 1;

    nv_flight passed = {0};
    for (uint32_t i = 0; i < self->from.count; i++) {
        const nv_flight *flight = flight_of(wave, self->from.items[i].first_row);
        if (flight && !flight->is_source)
            passed = *flight;
    }
    passed.is_copy = true;

    for (uint32_t i = 0; i < self->to.count; i++) {
        const nv_register *to = &self->to.items[i];
        for (uint32_t row = to->first_row; row < to->first_row + to->row_count; row++) {
            const nv_flight *flight = flight_of(wave, row);
            if (flight && !flight->is_copy && !flight->is_source && !passed.issuer)
                report(wave, step->insn, to, flight, true);
            set_flight(wave, row, passed.issuer ? &passed : NULL);
        }
    }
    return step + 1;
}

void nv_add_move_in_flight(nv_emitter out, nv_registers to, nv_registers from)
{
    move sides = {.to = to, .from = from};
    nv_add_step(out, move_step, run_keep(out.builder, &sides, sizeof sides), RUN_NONE, RUN_NONE,
                RUN_NONE);
}

/* Only wgmma of one shape are ordered on an accumulator with no fence between them. */
static void check_shapes(run_wave *wave, const nv_register *reg, const nv_flight *earlier,
                         const nv_flight *issued)
{
    if (earlier->shape == issued->shape || earlier->fences != issued->fences)
        return;
    run_fault *fault = run_count_fault(wave, RULE_EARLY_WRITE, issued->issuer, NULL, 0);
    if (!fault)
        return;

    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, RUN_NO_LANE, "accumulates here",
        run_text(wave, "%s is an accumulator of a wgmma of another shape, which is still in flight",
                 reg->name));
    diag->cause = cause_name(CAUSE_WGMMA_SHAPES);
    run_note(diag, earlier->issuer, "issued here", "that wgmma is issued here");
    diag->fix = "put a fence between the two";
    diag->fix_code = FENCE;
}

static void hold_registers(run_wave *wave, nv_flight issued, nv_registers held)
{
    issued.commit_group = run_last_commit_group(wave, queue_of(&issued)) + 1;
    for (uint32_t i = 0; i < held.count; i++) {
        const nv_register *reg = &held.items[i];
        const nv_flight *earlier = flight_of(wave, reg->first_row);
        if (earlier && earlier->is_source != issued.is_source) {
            report(wave, issued.issuer, reg, earlier, !issued.is_source);
            continue;
        }
        if (earlier && !issued.is_source)
            check_shapes(wave, reg, earlier, &issued);
        set_flight(wave, reg->first_row, &issued);
    }
}

static void check_fence(run_wave *wave, const run_insn *wgmma, const char *unfenced)
{
    nv_wgmma_registers *self = registers_of(wave);
    bool lacks_first = !self->fences && !self->has_issued;
    self->has_issued = true;
    run_fault *fault = wave->launch->pedantic && (lacks_first || unfenced)
                           ? run_count_fault(wave, RULE_WGMMA_FENCE, wgmma, NULL, 0)
                           : NULL;
    if (!fault)
        return;

    const char *message =
        lacks_first ? "no wgmma.fence comes before the first wgmma"
                    : run_text(wave, "%s is written after the last wgmma.fence", unfenced);
    diagnostic *diag = run_describe(wave, fault, IFL_NOTE, RUN_NO_LANE, NULL, message);
    diag->cause =
        cause_name(lacks_first ? CAUSE_FIRST_WGMMA_UNFENCED : CAUSE_WGMMA_REGISTER_UNFENCED);
    diag->fix = "put a fence before this instruction";
    diag->fix_code = FENCE;
}

/* A wgmma, its commit and its wait are those of the whole warp, whichever lanes are active. */
static const run_step *issue_step(run_wave *wave, const run_step *step)
{
    const nv_wgmma_issue *issue = step->detail;
    run_follow_commit_groups(wave, step->insn, wave->all_lanes);
    if (!wave->launch->checks)
        return step + 1;

    check_fence(wave, step->insn, issue->unfenced);
    nv_flight issued = {
        .issuer = step->insn, .shape = issue->shape, .fences = registers_of(wave)->fences};
    hold_registers(wave, issued, issue->accumulators);
    issued.is_source = true;
    hold_registers(wave, issued, issue->sources);
    return step + 1;
}

void nv_add_wgmma_issue(nv_emitter out, const nv_wgmma_issue *issue)
{
    run_add(out.builder, issue_step, run_keep(out.builder, issue, sizeof *issue));
}

static const run_step *fence_step(run_wave *wave, const run_step *step)
{
    registers_of(wave)->fences++;
    return step + 1;
}

void nv_add_wgmma_fence(nv_emitter out)
{
    run_add(out.builder, fence_step, NULL);
}

void nv_leave_wgmma(run_wave *wave, const run_insn *exit)
{
    const nv_wgmma_registers *self = registers_of(wave);
    const nv_flight *flight = NULL;
    for (size_t i = 0; !flight && i < self->listed.count; i++)
        flight = flight_of(wave, self->listed.items[i]);
    run_fault *fault = flight && wave->launch->pedantic
                           ? run_count_fault(wave, RULE_PENDING_AT_EXIT, exit, flight->issuer, 0)
                           : NULL;
    if (!fault)
        return;

    diagnostic *diag = run_describe(wave, fault, IFL_NOTE, RUN_NO_LANE, "ends here",
                                    "the warp ends while its wgmma is still in flight");
    diag->cause = cause_name(CAUSE_WGMMA_AT_EXIT);
    run_note(diag, flight->issuer, "issued here", "the wgmma is issued here");
    diag->fix = "wait before this instruction";
    diag->fix_code = wait_for(wave, flight, &wave->group->worker->faults.memory);
}

static const run_step *commit_step(run_wave *wave, const run_step *step)
{
    run_follow_commit_groups(wave, step->insn, wave->all_lanes);
    nv_wake_warpgroup(wave);
    return step + 1;
}

void nv_add_wgmma_commit(nv_emitter out)
{
    run_add(out.builder, commit_step, NULL);
}

static void land(run_wave *wave, uint32_t last_group)
{
    nv_wgmma_registers *self = registers_of(wave);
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
    uint32_t last_group = run_last_group_completed_by(wave, NV_WGMMA_QUEUE, step->insn);
    uint32_t count;
    run_wave *first = nv_warpgroup_of(wave, &count);
    for (run_wave *other = first; other < first + count; other++)
        if (run_last_commit_group(other, NV_WGMMA_QUEUE) < last_group && nv_warp_of(other)->alive &&
            !nv_warpgroup_has_diverged(wave))
            return run_block(wave, step);

    run_follow_commit_groups(wave, step->insn, wave->all_lanes);
    for (run_wave *other = first; other < first + count; other++)
        run_see_commit_group(wave, other, NV_WGMMA_QUEUE, last_group);
    land(wave, last_group);
    return step + 1;
}

void nv_add_wgmma_wait(nv_emitter out)
{
    run_add(out.builder, wait_step, NULL);
}
