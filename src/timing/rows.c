/* The first warp's timeline. A load's cycle is exposed if the warp then sleeps for it. */
#include "timing/prediction.h"

enum { MOST_REGISTERS = 1024 };

/* By step: the later one that first reads what it has loaded, or 0. */
static uint32_t *find_uses(const timing_prediction *self)
{
    const timing_path *path = self->paths;
    uint32_t *uses = ARENA_ZEROED(self->memory, uint32_t, path->steps.count),
             loaders[MOST_REGISTERS] = {0};
    for (uint32_t i = 0; i < path->steps.count; i++) {
        const timing_insn *insn = &self->model.code->insns[path->steps.items[i].insn];
        for (unsigned access = IR_READ; access <= IR_WRITE && !path->steps.items[i].is_off;
             access++) {
            IR_EACH_OPERAND (operand, insn->effects) {
                for (uint32_t reg = operand->reg;
                     operand->access & access &&
                     reg < MIN(operand->reg + operand->count, MOST_REGISTERS);
                     reg++) {
                    if (access == IR_WRITE)
                        loaders[reg] = insn->role == TIMING_LOAD ? i + 1 : 0;
                    else if (loaders[reg] && !uses[loaders[reg] - 1])
                        uses[loaders[reg] - 1] = i;
                }
            }
        }
    }
    return uses;
}

static bool waits_for(const timing_prediction *self, const timing_step *step, uint32_t load)
{
    const timing_step *steps = self->paths->steps.items;
    const timing_insn *insns = self->model.code->insns, *blamed = &insns[steps[step->blamed].insn];
    const timing_insn *own = &insns[steps[load].insn];
    /* One that raises no counter is covered by a later one in its queue. */
    bool is_covered = !own->raised.results && step->blamed > load &&
                      blamed->op->queue == own->op->queue &&
                      (blamed->reach == own->reach || blamed->op->drains);
    bool is_awaited = false;
    IR_EACH_MEMBER (counter, own->raised.results)
        is_awaited |= ir_count_allowed(insns[step->insn].effects, counter) != IR_NO_WAIT;
    return step->blamed == load || is_covered || is_awaited;
}

/* From when the warp falls asleep for the load, until it lands. */
static uint32_t exposed_of(const timing_prediction *self, uint32_t load)
{
    const timing_step *steps = self->paths->steps.items;
    uint32_t low = load, high = (uint32_t)self->paths->steps.count, done = steps[load].done;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (steps[middle].issued < done)
            low = middle;
        else
            high = middle;
    }
    if (high >= self->paths->steps.count)
        return 0;

    /* This is the first step to issue once the load has landed. */
    const timing_step *next = &steps[high];
    bool sleeps_through = next->slept_from < done && next->slept_until >= done;
    return sleeps_through && waits_for(self, next, load) ? done - next->slept_from : 0;
}

void timing_find_rows(timing_prediction *self)
{
    const timing_step *steps = self->paths->steps.items;
    const timing_insn *insns = self->model.code->insns;
    uint32_t count = (uint32_t)self->paths->steps.count, *uses = find_uses(self), cycle = 0,
             interval = (uint32_t)MAX(self->model.gpu->interval, 1);
    for (uint32_t i = 0; i < count; i++) {
        const timing_step *step = &steps[i];
        if (step->is_hidden)
            continue;
        uint32_t gap = i ? step->issued - step[-1].issued : 0;
        bool has_slept = step->slept_until > step->slept_from;
        cycle += gap;
        timing_row row = {.insn = &insns[step->insn],
                          .step = step,
                          .cycle = cycle,
                          .stall = gap - MIN(gap, interval),
                          .blamed = has_slept ? &insns[steps[step->blamed].insn] : NULL};
        if (row.insn->role == TIMING_LOAD && !step->is_off) {
            row.latency = step->done - step->issued;
            row.exposed = exposed_of(self, i);
            row.use = uses[i] ? &insns[steps[uses[i]].insn] : NULL;
        }
        *LIST_ADD(self->memory, self->rows) = row;
    }
}
