/*
 * Path conditions: the symbolic values of a path's uniform registers, and what its branches imply.
 */
#pragma once

#include "analysis/facts.h"
#include "analysis/loops.h"
#include "analysis/slice.h"

/* What all the paths through one function share. */
typedef struct {
    const ir_function *function;
    terms algebra; /* whose memory holds the paths too */
    slice deciding, counting;
    loop_table loops;
    uint64_t most_work;   /* CONDITIONS_MOST_WORK, unless the caller changes it */
    bool keeps_arguments; /* nothing changes the low half of their address */
} conditions;

/* One path, or what several have in common. */
typedef struct path path;

/* asked is as for slice_of. */
void conditions_init(conditions *self, const ir_function *function, const bool *asked);
/*
 * Compilers turn i + 1 < n into i < n - 1, as the source's sums cannot overflow. After this, what
 * goes into a sum that decides a branch is a count, of which only ordinary values are evidence.
 */
void conditions_distrust_overflow(conditions *self);

void conditions_free(conditions *self);

/* The work that a function is allowed, in the units of algebra.work. */
enum { CONDITIONS_MOST_WORK = 1 << 24, CONDITIONS_MOST_NODES = 1 << 21 };

static inline bool conditions_out_of_budget(const conditions *self)
{
    return self->algebra.work > self->most_work ||
           self->algebra.diagrams.count > CONDITIONS_MOST_NODES;
}

/* Gives a path of which nothing is known. */
path *path_new(conditions *self);

/* into may be NULL, for a new one. Returns the copy. */
path *path_copy(conditions *self, path *into, const path *from);

/* Replaces what the path knows of the inputs by what another does. */
void path_take_facts(path *way, const path *from);

void path_step(conditions *self, path *way, const ir_block *block);

/* Steps only the instructions before end. */
void path_step_until(conditions *self, path *way, const ir_block *block, const ir_insn *end);

/* Tells whether a register must be 0. */
bool path_has_zero_in(conditions *self, const path *way, uint32_t reg);

/*
 * Leaves a block that has been stepped. Returns false, and changes nothing, if that is ruled out.
 */
bool path_take(conditions *self, path *way, const ir_block *from, ir_edge edge);

/*
 * The same for a path that is to show a fault. It is no evidence if it needs the count of a loop to
 * be negative or to overflow, unless a branch tests for just that. Sets *was_refused if so.
 */
bool path_take_ordinary(conditions *self, path *way, const ir_block *from, ir_edge edge,
                        bool *was_refused);

/*
 * For a search, before it leaves a block. Once a loop with a constant count has kept the path for
 * so many trips, its counters are forgotten, so that the search can get out.
 */
void path_shorten_loop(conditions *self, path *way, const ir_block *block, unsigned trips);

/* So many trips are followed where a shortened loop gave no evidence. */
enum { PATH_TRIPS_IN_FULL = 512 };

/* Tells whether the path may be infeasible, since a branch outside the test of a shortened loop
 * has read the counters that were forgotten. */
bool path_has_guessed(const path *way);

/* Makes a path that has come to the head of a loop stand for the start of every trip. */
void path_enter_loop(conditions *self, path *way, const loop *around);

/* Tells whether, at the start of a block, all that known says is plainly true of way. */
bool path_covers(const conditions *self, const path *known, const path *way, uint32_t block);

/*
 * Forgets in known, which is at the start of a block, what does not hold on way too. Tells whether
 * there was any, which happens only a limited number of times.
 */
bool path_merge(conditions *self, path *known, const path *way, uint32_t block);
