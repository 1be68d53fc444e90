/* The first warp's timeline. A load's cycle is exposed if the warp then sleeps for a load. */
#include "timing/account.h"

enum { MOST_REGISTERS = 1024 };

/* By step: the later one that first reads what it has loaded, or 0. */
static uint32_t *find_uses(const timing_account *self)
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

static uint32_t sleep_of(const timing_account *self, const timing_step *step, uint32_t until)
{
    const timing_step *blamed = &self->paths->steps.items[step->blamed];
    const timing_insn *insn = &self->model.code->insns[blamed->insn];
    return insn->role == TIMING_LOAD || insn->op->drains
               ? CLAMP(until, step->slept_from, step->slept_until) - step->slept_from
               : 0;
}

/* asleep has, by step, all the sleep up to its issue. */
static uint32_t exposed_of(const timing_account *self, const uint32_t *asleep, uint32_t load)
{
    const timing_step *steps = self->paths->steps.items;
    uint32_t low = load, high = (uint32_t)self->paths->steps.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(steps[middle].issued <= steps[load].done ? &low : &high) = middle;
    }
    return asleep[low] - asleep[load] +
           (high < self->paths->steps.count ? sleep_of(self, &steps[high], steps[load].done) : 0);
}

void timing_find_rows(timing_account *self)
{
    const timing_step *steps = self->paths->steps.items;
    const timing_insn *insns = self->model.code->insns;
    uint32_t count = (uint32_t)self->paths->steps.count, *uses = find_uses(self),
             *asleep = ARENA_ARRAY(self->memory, uint32_t, count), cycle = 0;
    for (uint32_t i = 0; i < count; i++)
        asleep[i] = i ? asleep[i - 1] + sleep_of(self, &steps[i], UINT32_MAX) : 0;
    for (uint32_t i = 0; i < count; i++) {
        const timing_step *step = &steps[i];
        if (step->is_hidden)
            continue;
        uint32_t gap = i ? step->issued - step[-1].issued : 0;
        timing_row row = {&insns[step->insn], step, cycle += gap, gap ? gap - 1 : 0,
                          step->slept_until > step->slept_from ? &insns[steps[step->blamed].insn]
                                                               : NULL};
        if (row.insn->role == TIMING_LOAD && !step->is_off) {
            row.latency = step->done - step->issued;
            row.exposed = exposed_of(self, asleep, i);
            row.use = uses[i] ? &insns[steps[uses[i]].insn] : NULL;
        }
        *LIST_ADD(self->memory, self->rows) = row;
    }
}
