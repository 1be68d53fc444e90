#include "driver/fitting.h"

/* Tells whether an access that stayed below a boundary at the smaller size now runs across it. */
static bool crosses(run_extent before, run_extent now, uint32_t boundary)
{
    return before.end && before.end <= boundary && now.start < boundary && now.end > boundary;
}

static bool leaves_its_variable(const dry_kernel *kernel, run_extent before, run_extent now)
{
    for (size_t i = 0; i < kernel->variable_count; i++)
        if (crosses(before, now, kernel->variable_ends[i]))
            return true;
    return false;
}

/*
 * Machine code and dynamic shared memory do not show where an array ends. But if a store filled the
 * space up to where another store starts, but for some padding, then that is where.
 */
static bool runs_into_next_array(const run_dry_outcome *smaller, const run_dry_outcome *larger,
                                 size_t index)
{
    run_extent before = smaller->extents[index], now = larger->extents[index];
    if (!now.is_store || now.end <= before.end)
        return false;
    for (size_t i = 0; i < MIN(smaller->extent_count, larger->extent_count); i++) {
        run_extent next = smaller->extents[i];
        if (next.is_store && next.start == larger->extents[i].start &&
            crosses(before, now, next.start) &&
            next.start - before.end <= (next.start - before.start) / 8)
            return true;
    }
    return false;
}

static bool overflows_an_array(const dry_kernel *kernel, const size_attempt *attempt,
                               const size_attempt *smaller)
{
    const run_dry_outcome *before = &smaller->outcome, *now = &attempt->outcome;
    /* Stores that collide as soon as there is a second wave are likelier to be a race. */
    bool infers_arrays = now->stores_collide && !before->stores_collide &&
                         (smaller->threads > kernel->launch->program.machine->lanes ||
                          before->reach == kernel->launch->shared_declared);
    for (size_t i = 0; i < MIN(before->extent_count, now->extent_count); i++)
        if (leaves_its_variable(kernel, before->extents[i], now->extents[i]) ||
            (infers_arrays && runs_into_next_array(before, now, i)))
            return true;
    return false;
}

bool fitting_may_be_too_small(const size_attempt *attempt)
{
    return attempt->outcome.reads_unwritten || attempt->outcome.halts;
}

/* A barrier that counts all threads of the smaller size, and no more now, is made for that size. */
static bool outgrows_its_barriers(const size_attempt *attempt, const size_attempt *smaller)
{
    return smaller->outcome.threads_awaited == smaller->threads &&
           attempt->outcome.threads_awaited == smaller->threads &&
           !fitting_may_be_too_small(smaller);
}

bool fitting_is_too_large(const dry_kernel *kernel, const size_attempt *attempt,
                          const size_attempt *smaller)
{
    return attempt->overruns || attempt->outcome.waves_repeat ||
           (smaller && (overflows_an_array(kernel, attempt, smaller) ||
                        outgrows_its_barriers(attempt, smaller)));
}

static bool is_better(const size_attempt *attempt, const size_attempt *than)
{
    if (!attempt->fits || !attempt->outcome.has_finished)
        return false;
    return than->outcome.halts ||
           (than->outcome.reads_unwritten && !attempt->outcome.reads_unwritten &&
            attempt->threads >= than->threads);
}

void fitting_compare(size_attempt *attempts, size_t count)
{
    for (size_attempt *attempt = attempts; attempt < attempts + count; attempt++)
        for (const size_attempt *other = attempts; other < attempts + count; other++)
            attempt->fits = attempt->fits && !is_better(other, attempt);
}
