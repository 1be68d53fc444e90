/* A region's bottleneck is a resource that is nearly always busy, or else the commonest stall. */
#include "timing/prediction.h"

#include <math.h>

#define NEARLY_ALWAYS 0.75

enum { ISSUE_SLOTS = 0, PATH_TO_L2 = TIMING_MOST_RESOURCES, LOAD_WAIT = TIMING_CAUSE_COUNT };

typedef struct {
    double cycles; /* for one warp */
    bool is_shared;
    const char *name;
} demand;

/* The cycles that a resource needs if each scheduler has one warp. A shared one serves them all. */
static double load_on(const timing_gpu *gpu, const demand *resource)
{
    return resource->cycles * (resource->is_shared ? gpu->schedulers : 1);
}

static demand greatest_demand(const timing_prediction *self, const timing_region *region)
{
    const timing_gpu *gpu = self->model.gpu;
    demand all[PATH_TO_L2 + 1] = {
        [ISSUE_SLOTS] = {.cycles = region->end - region->first,
                         .name = "the scheduler's issue slots"},
        [PATH_TO_L2] = {.is_shared = true, .name = "the path to L2"},
    };
    for (const timing_step *step = self->paths->steps.items + region->first;
         step < self->paths->steps.items + region->end; step++) {
        const timing_op *op = self->model.code->insns[step->insn].op;
        timing_cost cost = timing_cost_of(&self->model, step);
        uint8_t pipe = op->pipes[all[op->pipes[1]].cycles < all[op->pipes[0]].cycles];
        all[pipe].cycles += pipe ? cost.pipe : 0;
        all[op->unit].cycles += op->unit ? cost.unit : 0;
        all[op->unit].is_shared = op->unit;
        all[PATH_TO_L2].cycles += cost.l2;
    }

    const demand *greatest = all;
    for (demand *each = all + 1; each <= all + PATH_TO_L2; each++) {
        each->name = each->name ? each->name : gpu->resources[each - all].description;
        if (load_on(gpu, each) > load_on(gpu, greatest))
            greatest = each;
    }
    return *greatest;
}

/* Why a step could not issue straight after the one before, whatever it then waited for. */
static timing_cause cause_of_gap(const timing_step *step)
{
    if (step[-1].is_taken)
        return TIMING_BRANCH;
    return step->cause == TIMING_BANKS ? TIMING_BANKS : TIMING_FIXED;
}

static void find_commonest_stall(const timing_prediction *self, timing_region *region,
                                 uint32_t last, double span)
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
    double cycles[LOAD_WAIT + 1] = {0};
    double interval = MAX(self->model.gpu->interval, 1);
    for (const timing_step *step = steps + region->first + 1; step <= steps + last; step++) {
        const timing_insn *blamed = &self->model.code->insns[steps[step->blamed].insn];
        cycles[TIMING_NO_STALL] += interval;
        cycles[cause_of_gap(step)] += step->slept_from - step[-1].issued - interval;
        cycles[blamed->role == TIMING_LOAD || blamed->op->drains ? LOAD_WAIT : TIMING_WAIT] +=
            step->slept_until - step->slept_from;
        cycles[step->cause] += step->issued - step->slept_until;
    }

    double *most = cycles;
    for (double *each = cycles; each <= cycles + LOAD_WAIT; each++)
        most = *each > *most ? each : most;
    region->limit = names[most - cycles];
    region->limit_percent = (unsigned)lround(100 * *most / span);
}

void timing_find_bottleneck(timing_prediction *self, timing_region *region,
                            const timing_step *alone)
{
    const timing_step *steps = self->paths->steps.items;
    uint32_t last =
        MIN(region->end - (region->kind != TIMING_LOOP), (uint32_t)self->paths->steps.count - 1);
    double schedulers = self->model.gpu->schedulers,
           span = MAX(steps[last].issued - steps[region->first].issued, 1);
    demand busiest = greatest_demand(self, region);
    double competing_warps = busiest.is_shared ? self->warps : ceil(self->warps / schedulers);
    double share = busiest.cycles * competing_warps / span;
    if (share >= NEARLY_ALWAYS) {
        region->limit = arena_printf(self->memory, "the throughput of %s", busiest.name);
        region->limit_percent = (unsigned)lround(100 * MIN(share, 1));
        return;
    }

    /* The latency is hidden once other warps keep the busiest resource full meanwhile. */
    find_commonest_stall(self, region, last, span);
    double cycles_alone = alone[last].issued - alone[region->first].issued;
    double needed = ceil(cycles_alone / busiest.cycles) * (busiest.is_shared ? 1 : schedulers);
    if (needed <= self->warps)
        needed = ceil(self->warps / share / schedulers) * schedulers;
    region->warps_to_hide = (unsigned)needed;
}
