#include "analysis/dry/fitting.h"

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
                         (smaller->threads > kernel->launch->program->machine->lanes ||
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

bool fitting_needs_only_part(const size_attempt *part, const size_attempt *full_wave)
{
    const run_dry_outcome *few = &part->outcome, *all = &full_wave->outcome;
    if (part->overruns || fitting_may_be_too_small(part) || few->reached < all->reached)
        return false;
    for (size_t i = 0; i < MIN(few->extent_count, all->extent_count); i++)
        if (runs_into_next_array(few, all, i))
            return true;
    return full_wave->overruns;
}

/* With as many threads, the other shape keeps an access within a variable that this one leaves. */
static bool keeps_within_variables(const dry_kernel *kernel, const size_attempt *attempt,
                                   const size_attempt *than)
{
    const run_dry_outcome *own = &attempt->outcome, *other = &than->outcome;
    if (attempt->block[0] >= than->block[0] || attempt->threads < than->threads)
        return false;
    for (size_t i = 0; i < MIN(own->extent_count, other->extent_count); i++)
        if (leaves_its_variable(kernel, own->extents[i], other->extents[i]))
            return true;
    return false;
}

static bool is_better(const dry_kernel *kernel, const size_attempt *attempt,
                      const size_attempt *than)
{
    if (attempt->fits && than->outcome.halts && attempt->outcome.lacks_steps)
        return true;
    if (!attempt->fits || !attempt->outcome.has_finished)
        return false;
    return than->outcome.halts || keeps_within_variables(kernel, attempt, than) ||
           (than->outcome.reads_unwritten && !attempt->outcome.reads_unwritten &&
            attempt->threads >= than->threads);
}

/* Its rows overlap, and those of a narrower shape with as many threads do not. */
static bool is_too_wide(const size_attempt *shape, const size_attempt *attempts, size_t count)
{
    if (shape->block[1] == 1 || !shape->outcome.stores_collide)
        return false;
    for (const size_attempt *other = attempts; other < attempts + count; other++)
        if (other->fits && other->block[0] < shape->block[0] && other->threads >= shape->threads &&
            other->outcome.resolved >= shape->outcome.resolved && !fitting_may_be_too_small(other))
            return true;
    return false;
}

void fitting_compare(const dry_kernel *kernel, size_attempt *attempts, size_t count)
{
    size_attempt *end = attempts + count;
    for (size_attempt *attempt = attempts; attempt < end; attempt++)
        for (const size_attempt *other = attempts; other < end; other++)
            attempt->fits = attempt->fits && !is_better(kernel, other, attempt);
    /* One row of a width that is too large has no second row to collide with. */
    for (const size_attempt *shape = attempts; shape < end; shape++)
        for (size_attempt *row = attempts; row < end; row++)
            if (row->block[1] == 1 && row->block[0] >= shape->block[0] &&
                is_too_wide(shape, attempts, count))
                row->fits = false;
}
