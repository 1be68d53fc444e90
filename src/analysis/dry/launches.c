#include "analysis/dry/launches.h"

void dry_prepare_launch(const dry_kernel *self, const dry_launch *wanted, uint64_t steps)
{
    for (size_t axis = 0; axis < 3; axis++)
        self->launch->block[axis] = MAX(wanted->block[axis], 1);
    if (self->prepare)
        self->prepare(self->context, wanted);
    self->plan->source_launch = wanted->source;
    self->plan->step_budget = self->options->deep ? steps * DEEP_FACTOR : steps;
}

uint64_t dry_waves_in(const dry_kernel *self, const uint32_t block[3])
{
    uint32_t lanes = self->launch->program->machine->lanes;
    return ((uint64_t)volume_of(block) + lanes - 1) / lanes;
}

run_dry_outcome dry_run_at(const dry_kernel *self, const dry_launch *wanted, uint64_t steps,
                           diagnostic_list *results)
{
    if (self->plan->has_only_global_work)
        steps = STEPS_OF_GLOBAL_WORK * dry_waves_in(self, wanted->block);
    dry_prepare_launch(self, wanted, steps);
    return run_dry(self->launch, self->plan, results);
}

dry_launch dry_launch_from_options(const ifl_options *options, const uint32_t block[3])
{
    return (dry_launch){.block = {block[0], block[1], block[2]},
                        .has_shared_bytes = options->has_shared_bytes,
                        .shared_bytes = options->shared_bytes};
}

const char *dry_shape_text(const uint32_t block[3], arena *memory)
{
    if (block[2] > 1)
        return arena_printf(memory, "%u x %u x %u", block[0], block[1], block[2]);
    return block[1] > 1 ? arena_printf(memory, "%u x %u", block[0], block[1])
                        : arena_printf(memory, "%u", block[0]);
}

void dry_name_size(const dry_kernel *kernel, diagnostic *diag, const uint32_t block[3],
                   arena *memory)
{
    diag->severity = MIN(diag->severity, IFL_WARNING);
    diag->at.message = arena_printf(
        memory, "%s, if the %s has %s threads; --block gives the real size", diag->at.message,
        kernel->launch->program->machine->words.group, dry_shape_text(block, memory));
}

void dry_name_source_launch(const dry_launch *wanted, diagnostic *diag, arena *memory)
{
    diag->at.message = arena_printf(memory, "%s; it is launched with %s threads", diag->at.message,
                                    dry_shape_text(wanted->block, memory));
}

bool dry_has_like(const diagnostic_list *results, size_t first, size_t end, const diagnostic *diag)
{
    for (size_t i = first; i < end; i++) {
        const diagnostic *other = &results->diagnostics.items[i];
        if (other->rule == diag->rule &&
            (other->at.address == diag->at.address || other->partner == diag->at.address))
            return true;
    }
    return false;
}
