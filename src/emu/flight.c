#include "emu/flight.h"

#include "emu/faults.h"
#include "emu/observer.h"
#include "emu/taint.h"

static const ir_queue *row_of(const run_wave *wave, unsigned queue)
{
    return &run_machine_of(wave)->ir->queues[queue];
}

run_pending *run_prepare(run_wave *wave, const run_step *step)
{
    run_worker *worker = wave->group->worker;
    run_pending *operation = worker->spare_operations;
    if (operation) {
        worker->spare_operations = operation->next_free;
    } else {
        char *piece = arena_take(&worker->memory, sizeof *operation + _Alignof(run_pending));
        operation = (run_pending *)(void *)(piece + -(uintptr_t)piece % _Alignof(run_pending));
    }
    operation->step = step;
    operation->time = wave->group->time + 1;
    operation->queues = step->insn->effects.queues & run_machine_of(wave)->counted_queues;
    operation->count = 0;
    operation->bits = UINT32_MAX;
    operation->lanes = run_lanes_of(wave, step);
    operation->is_tainted = false;
    operation->late = NULL;
    return operation;
}

static void recycle(run_wave *wave, run_pending *operation)
{
    operation->next_free = wave->group->worker->spare_operations;
    wave->group->worker->spare_operations = operation;
}

static ir_queue_set result_queues(const run_wave *wave, ir_queue_set queues)
{
    IR_EACH_MEMBER (queue, queues) {
        if (row_of(wave, queue)->holds_sources)
            queues &= ~BIT(queue);
    }
    return queues;
}

/* Tells whether the half of the register that a load does not fill is cleared. */
static bool clears_other_half(const run_pending *operation)
{
    return operation->step->insn->effects.roles & (IR_FILLS_LOW | IR_FILLS_HIGH);
}

static void land_taint(run_wave *wave, const run_pending *operation, unsigned row, bool uniform)
{
    uint32_t reg = operation->reg + row;
    unsigned taint_row = uniform ? 0 : row;
    run_taint taint = operation->is_tainted ? operation->taints[taint_row] : (run_taint){0};
    if (uniform) {
        taint =
            run_taint_within(run_taint_everywhere(run_taint_within(taint, BIT(row))), UINT32_MAX);
        taint.inputs = operation->is_tainted ? operation->inputs[row] : 0;
    } else if (operation->bits != UINT32_MAX) {
        run_taint kept = clears_other_half(operation) ? (run_taint){0} : run_taint_of(wave, reg);
        unsigned half = operation->bits != 0xffff;
        taint.defined_bits = 0;
        taint.undefined[half] = taint.undefined[0];
        taint.undefined[!half] = kept.undefined[half] = 0;
        taint = run_taint_union(taint, kept);
    }
    run_taint_set(wave, reg, taint, uniform ? UINT64_MAX : operation->lanes);
}

static void land_result(run_wave *wave, run_pending *operation)
{
    bool uniform = run_is_uniform(wave->program, operation->reg);
    uint32_t lanes = uniform ? 1 : wave->lanes, *to = run_words_of(wave, operation->reg);
    for (unsigned row = 0; row < operation->count; row++, to += lanes) {
        uint32_t *from = operation->rows + row * lanes;
        for (unsigned lane = 0; operation->bits != UINT32_MAX && lane < lanes; lane++) {
            uint32_t kept = clears_other_half(operation) ? 0 : to[lane] & ~operation->bits;
            from[lane] = (from[lane] & operation->bits) | kept;
        }
        if (uniform)
            *to = *from;
        else
            wave->simd->blend(to, from, operation->lanes, lanes);
        if (--wave->busy[operation->reg + row] & RUN_TAINTED || operation->is_tainted)
            land_taint(wave, operation, row, uniform);
    }
    operation->count = 0;
}

static void hold_sources(run_wave *wave, const run_pending *operation, unsigned queue, int change)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    IR_EACH_OPERAND (operand, &operation->step->insn->effects) {
        for (unsigned i = 0; operand->roles & IR_HELD && i < operand->count; i++)
            wave->busy[operand->reg + i] += change;
    }
    for (unsigned i = 0; machine->queues[queue].holds_lanes && i < machine->lane_mask_size; i++)
        wave->busy[machine->lane_mask + i] += change;
}

static run_pending *take_oldest(run_wave *wave, unsigned queue)
{
    run_queue *line = &wave->queues[queue];
    run_pending *operation = line->entries[line->first].operation;
    line->first = (line->first + 1) % RUN_QUEUE_LENGTH;
    if (!--line->count)
        wave->queues_in_use &= ~BIT(queue);
    operation->queues &= ~BIT(queue);
    return operation;
}

static void land_oldest(run_wave *wave, unsigned queue)
{
    run_pending *operation = take_oldest(wave, queue);
    if (operation->late)
        operation->late(wave, operation);
    operation->late = NULL;
    if (row_of(wave, queue)->holds_sources)
        hold_sources(wave, operation, queue, -1);
    if (operation->count && !result_queues(wave, operation->queues))
        land_result(wave, operation);
    /* What has finished has read its sources. */
    while (operation->queues && !result_queues(wave, operation->queues) &&
           !row_of(wave, queue)->holds_sources) {
        unsigned holder = first_lane(operation->queues);
        if (wave->queues[holder].entries[wave->queues[holder].first].operation == operation) {
            land_oldest(wave, holder);
            return;
        }
        land_oldest(wave, holder);
    }
    if (!operation->queues)
        recycle(wave, operation);
}

/* Lands those that have at least so many younger ones in order behind them. */
static void land_behind(run_wave *wave, unsigned queue, uint32_t younger)
{
    const run_queue *line = &wave->queues[queue];
    while (line->count && line->issued - line->entries[line->first].position >= younger)
        land_oldest(wave, queue);
}

void run_send(run_wave *wave, run_pending *operation)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    ir_queue_set joined = operation->queues;
    for (unsigned row = 0; row < operation->count; row++)
        wave->busy[operation->reg + row]++;
    if (!joined) {
        land_result(wave, operation);
        recycle(wave, operation);
        return;
    }

    IR_EACH_MEMBER (queue, wave->queues_in_use) {
        const ir_queue *row = &machine->queues[queue];
        if (ir_is_younger(row, &operation->step->insn->effects, joined)) {
            wave->queues[queue].issued++;
            land_behind(wave, queue, ir_younger_when_full(&machine->counters[row->counter]));
        }
    }

    IR_EACH_MEMBER (queue, joined) {
        run_queue *line = &wave->queues[queue];
        if (line->count == RUN_QUEUE_LENGTH)
            land_oldest(wave, queue);
        line->first = line->count ? line->first : 0;
        uint32_t last = (line->first + line->count++) % RUN_QUEUE_LENGTH;
        line->entries[last].operation = operation;
        line->entries[last].position = line->issued;
        wave->queues_in_use |= BIT(queue);
        if (machine->queues[queue].holds_sources)
            hold_sources(wave, operation, queue, 1);
    }
}

const run_step *run_wait_step(run_wave *wave, const run_step *step)
{
    const uint8_t *waits = step->insn->effects.waits;
    IR_EACH_MEMBER (queue, wave->queues_in_use) {
        const ir_queue *row = row_of(wave, queue);
        unsigned counter = row->counter;
        if (waits[counter] != IR_NO_WAIT) {
            land_behind(wave, queue, ir_younger_needed(row, waits[counter]));
            wave->last_wait[counter] = step->insn;
            wave->last_wait_time[counter] = wave->group->time;
        }
    }
    return step + 1;
}

const run_step *run_drain_step(run_wave *wave, const run_step *step)
{
    IR_EACH_MEMBER (queue, wave->queues_in_use & step->insn->effects.drains)
        land_behind(wave, queue, 0);
    return step + 1;
}

void run_land_all(run_wave *wave)
{
    IR_EACH_MEMBER (queue, wave->queues_in_use)
        land_behind(wave, queue, 0);
}

void run_abandon(run_wave *wave)
{
    while (wave->queues_in_use) {
        run_pending *operation = take_oldest(wave, first_lane(wave->queues_in_use));
        if (!operation->queues)
            recycle(wave, operation);
    }
}

uint32_t run_landed_until(const run_wave *wave, unsigned queue)
{
    if (queue == IR_NO_QUEUE || !(wave->queues_in_use >> queue & 1))
        return wave->group->time;
    const run_queue *line = &wave->queues[queue];
    return line->entries[line->first].operation->time - 1;
}

static unsigned halves_of(uint32_t bits)
{
    unsigned low = bits & 0xffff ? IR_LOW_HALF : 0;
    unsigned high = bits >> 16 ? IR_HIGH_HALF : 0;
    return low | high;
}

/* The lanes of its registers that an instruction touches. */
static uint64_t lanes_touched(const run_wave *wave, const ir_insn *insn, const ir_operand *operand)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    if (run_is_uniform(wave->program, operand->reg) || !(insn->flags & IR_PER_LANE))
        return UINT64_MAX;
    return run_pair(run_words_of(wave, machine->lane_mask)) & wave->all_lanes;
}

static void check_result(run_wave *wave, const run_insn *insn, const ir_operand *operand,
                         const run_pending *operation, unsigned queue)
{
    const ir_queue *facts = row_of(wave, queue);
    const ir_operand *loaded = ir_writer(&operation->step->insn->effects, operation->reg);
    bool reads = operand->access & IR_READ && !(operand->roles & (IR_KEPT | IR_UNUSED));
    unsigned filled = loaded ? loaded->halves : halves_of(operation->bits);
    uint64_t lanes = lanes_touched(wave, &insn->effects, operand);
    if (!operation->count || !ir_overlaps(operand, operation->reg, operation->count) ||
        !(operand->halves & ir_halves_at_risk(facts, filled, &insn->effects, operand)) ||
        !operation->lanes)
        return;
    if (reads || !facts->ignores_lanes)
        lanes &= operation->lanes;
    uint32_t fills =
        (operand->roles | (loaded ? loaded->roles : 0)) & (IR_FILLS_LOW | IR_FILLS_HIGH);
    if (lanes && fills == (IR_FILLS_LOW | IR_FILLS_HIGH)) {
        run_report_lost_half(wave, insn, operand, operation->step->insn, first_lane(lanes));
        return;
    }
    if (!lanes ||
        (!reads && (!(operand->access & IR_WRITE) || facts->lands_before & insn->effects.queues)))
        return;
    run_report_early(wave, reads ? RULE_EARLY_READ : RULE_EARLY_WRITE, insn, operand, operation,
                     queue, first_lane(lanes));
}

static void check_held(run_wave *wave, const run_insn *insn, const ir_operand *operand,
                       const run_pending *operation, unsigned queue)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    uint64_t lanes = lanes_touched(wave, &insn->effects, operand) & operation->lanes;
    bool held = machine->queues[queue].holds_lanes &&
                ir_overlaps(operand, machine->lane_mask, machine->lane_mask_size);
    IR_EACH_OPERAND (source, &operation->step->insn->effects)
        held |= source->roles & IR_HELD && ir_overlaps(operand, source->reg, source->count);
    if (held && lanes && operand->access & IR_WRITE)
        run_report_early(wave, RULE_SOURCE_OVERWRITTEN, insn, operand, operation, queue,
                         first_lane(lanes));
}

static uint32_t busy_of(const run_wave *wave, const ir_operand *operand)
{
    uint32_t busy = 0;
    for (unsigned i = 0; i < operand->count; i++)
        busy |= wave->busy[operand->reg + i];
    return busy;
}

void run_check_in_flight(run_wave *wave, const run_step *step)
{
    const run_insn *insn = step->insn;
    bool seen = wave->last_examined && wave->last_examined->insn == insn;
    wave->last_examined = step;
    if (seen || !wave->launch->checks || insn->effects.flags & IR_CANCELS)
        return;
    if (run_machine_of(wave)->touch_in_flight)
        run_machine_of(wave)->touch_in_flight(wave, step);
    RUN_NOTIFY(touches_busy, wave, insn);
    if (wave->launch->skips_counted_waits)
        return;
    IR_EACH_OPERAND (operand, &insn->effects) {
        IR_EACH_MEMBER (queue, busy_of(wave, operand) & RUN_IN_FLIGHT ? wave->queues_in_use : 0) {
            const run_queue *line = &wave->queues[queue];
            for (uint32_t i = 0; i < line->count; i++)
                (row_of(wave, queue)->holds_sources ? check_held : check_result)(
                    wave, insn, operand,
                    line->entries[(line->first + i) % RUN_QUEUE_LENGTH].operation, queue);
        }
    }
}

bool run_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    uint8_t waits[IR_MAX_COUNTERS];
    *arrival = (run_arrival){0};
    if (!(wave->busy[reg] & RUN_IN_FLIGHT))
        return false;
    if (run_machine_of(wave)->find_arrival)
        return run_machine_of(wave)->find_arrival(wave, reg, arrival);

    memset(waits, IR_NO_WAIT, sizeof waits);
    IR_EACH_MEMBER (queue, result_queues(wave, wave->queues_in_use)) {
        const run_queue *line = &wave->queues[queue];
        uint8_t *count = &waits[row_of(wave, queue)->counter];
        for (uint32_t i = 0; i < line->count; i++) {
            uint32_t at = (line->first + i) % RUN_QUEUE_LENGTH;
            const run_pending *operation = line->entries[at].operation;
            if (reg - operation->reg >= operation->count || !operation->lanes)
                continue;
            unsigned younger = line->issued - line->entries[at].position;
            *count = MIN(*count, ir_count_needed(row_of(wave, queue), younger));
            arrival->issuer = operation->step->insn;
            arrival->operation = row_of(wave, queue)->operation;
        }
    }
    if (arrival->issuer)
        arrival->wait = machine->spell_wait(machine, waits, &wave->group->memory);
    return arrival->issuer;
}

bool run_check_operands(run_wave *wave, const run_step *step)
{
    uint32_t busy = 0;
    IR_EACH_OPERAND (operand, &step->insn->effects)
        busy |= busy_of(wave, operand);
    if (busy & RUN_IN_FLIGHT)
        run_check_in_flight(wave, step);
    return busy & RUN_TAINTED;
}
