/* What limits a stretch: a resource that is nearly always busy, or else the commonest stall. */
#include "timing/account.h"

#include <math.h>

#define NEARLY_ALWAYS 0.75

enum { ISSUE_SLOTS = 0, WAY_TO_L2 = TIMING_MOST_RESOURCES, LOAD_WAIT = TIMING_CAUSE_COUNT };

typedef struct {
    double cycles; /* for one warp */
    bool is_shared;
    const char *name;
} demand;

static demand greatest_demand(const timing_account *self, const timing_stretch *stretch)
{
    const timing_gpu *gpu = self->model.gpu;
    demand all[WAY_TO_L2 + 1] = {[ISSUE_SLOTS] = {stretch->end - stretch->first, false,
                                                  "the scheduler's issue slots"},
                                 [WAY_TO_L2] = {0, true, "the way to L2"}},
                           *greatest = all;
    for (const timing_step *step = self->paths->steps.items + stretch->first;
         step < self->paths->steps.items + stretch->end; step++) {
        const timing_op *op = self->model.code->insns[step->insn].op;
        timing_cost cost = timing_cost_of(&self->model, step);
        uint8_t pipe = op->pipes[all[op->pipes[1]].cycles < all[op->pipes[0]].cycles];
        all[pipe].cycles += pipe ? cost.pipe : 0;
        all[op->unit].cycles += op->unit ? cost.unit : 0;
        all[op->unit].is_shared = op->unit;
        all[WAY_TO_L2].cycles += cost.l2;
    }
    for (demand *each = all + 1; each <= all + WAY_TO_L2; each++) {
        each->name = each->name ? each->name : gpu->resources[each - all].description;
        if (each->cycles * (each->is_shared ? gpu->schedulers : 1) >
            greatest->cycles * (greatest->is_shared ? gpu->schedulers : 1))
            greatest = each;
    }
    return *greatest;
}

static void find_commonest_stall(const timing_account *self, timing_stretch *stretch, uint32_t last,
                                 double span)
{
    static const char *const names[] = {[TIMING_NO_STALL] = "the rate of issue",
                                        [TIMING_FIXED] = "the fixed waits between instructions",
                                        [TIMING_BRANCH] = "taken branches",
                                        [TIMING_WAIT] = "waiting for slow instructions",
                                        [TIMING_AT_BARRIER] = "waiting at barriers",
                                        [TIMING_PIPE] = "waiting for busy pipes",
                                        [TIMING_QUEUE] = "waiting for room in a queue",
                                        [TIMING_BANKS] = "conflicts in the register banks",
                                        [TIMING_OTHER_WARPS] = "waiting for other warps to issue",
                                        [LOAD_WAIT] = "waiting for loads"};
    const timing_step *steps = self->paths->steps.items;
    double cycles[LOAD_WAIT + 1] = {0}, *most = cycles,
                              interval = MAX(self->model.gpu->interval, 1);
    for (const timing_step *step = steps + stretch->first + 1; step <= steps + last; step++) {
        const timing_insn *blamed = &self->model.code->insns[steps[step->blamed].insn];
        cycles[TIMING_NO_STALL] += interval;
        cycles[step[-1].is_taken             ? TIMING_BRANCH
               : step->cause == TIMING_BANKS ? TIMING_BANKS
                                             : TIMING_FIXED] +=
            step->slept_from - step[-1].issued - interval;
        cycles[blamed->role == TIMING_LOAD || blamed->op->drains ? LOAD_WAIT : TIMING_WAIT] +=
            step->slept_until - step->slept_from;
        cycles[step->cause] += step->issued - step->slept_until;
    }
    for (double *each = cycles; each <= cycles + LOAD_WAIT; each++)
        most = *each > *most ? each : most;
    stretch->limit = names[most - cycles];
    stretch->limit_percent = (unsigned)lround(100 * *most / span);
}

void timing_find_limit(timing_account *self, timing_stretch *stretch, const timing_step *alone)
{
    const timing_step *steps = self->paths->steps.items;
    uint32_t last =
        MIN(stretch->end - (stretch->kind != TIMING_LOOP), (uint32_t)self->paths->steps.count - 1);
    double schedulers = self->model.gpu->schedulers,
           span = MAX(steps[last].issued - steps[stretch->first].issued, 1);
    demand busiest = greatest_demand(self, stretch);
    double share = busiest.cycles *
                   (busiest.is_shared ? self->warps : ceil(self->warps / schedulers)) / span,
           needed = ceil((alone[last].issued - alone[stretch->first].issued) / busiest.cycles) *
                    (busiest.is_shared ? 1 : schedulers);
    if (share >= NEARLY_ALWAYS) {
        stretch->limit = arena_printf(self->memory, "the throughput of %s", busiest.name);
        stretch->limit_percent = (unsigned)lround(100 * MIN(share, 1));
    } else {
        find_commonest_stall(self, stretch, last, span);
        stretch->warps_to_hide =
            (unsigned)(needed > self->warps ? needed
                                            : ceil(self->warps / share / schedulers) * schedulers);
    }
}
