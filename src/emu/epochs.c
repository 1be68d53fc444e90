#include "emu/epochs.h"

static const run_epoch *numbered(const run_epochs *self, uint64_t number)
{
    return &self->launches[number % RUN_MOST_EPOCHS];
}

bool run_epochs_add(run_epochs *self, run_epoch *launch)
{
    /* With no launch outstanding there is no stamp either, so the groups' numbers start again. */
    uint64_t outstanding = self->latest - self->horizon;
    const run_epoch *before = numbered(self, self->latest);
    uint32_t first_group = outstanding ? before->first_group + before->group_count : 0;
    if (outstanding == RUN_MOST_EPOCHS || launch->group_count > RUN_LAST_GROUP - first_group)
        return false;

    launch->number = ++self->latest;
    launch->first_group = first_group;
    self->launches[launch->number % RUN_MOST_EPOCHS] = *launch;
    return true;
}

void run_epochs_await(run_epochs *self, uint64_t number)
{
    self->horizon = MAX(self->horizon, number);
}

const run_epoch *run_epoch_of(const run_epochs *self, uint32_t group)
{
    for (uint64_t number = self->latest; number > self->horizon; number--)
        if (run_epoch_has(numbered(self, number), group))
            return numbered(self, number);
    return NULL;
}
