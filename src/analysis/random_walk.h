/* Looks by random walks for a feasible path on which an operation is still in flight at a use. */
#pragma once

#include "analysis/conditions.h"
#include "analysis/distance.h"

enum { WALKER_KEPT_ROUTES = 16 };

typedef struct {
    flight origin;
    const ir_block *block;
    const ir_insn *use; /* in that block */
} walk_goal;

typedef struct {
    conditions *shared;
    path *way, *guide;
    GRand *random;
    GPtrArray *routes; /* the latest that were found */
    /* For each block, as walker_aim found: */
    uint8_t *room; /* the use can be reached in flight with fewer younger operations than this */
    bool *leads_to_origin;
    walk_goal goal;
    bool has_met_origin; /* some walk from the entry has */
    bool follows_loops;  /* to their end, since a shortened one has spoilt a walk */
} random_walker;

void walker_init(random_walker *self, conditions *shared);
void walker_free(random_walker *self);

/* Tells whether a route that was found before shows this goal too. */
bool walker_recall(random_walker *self, walk_goal goal);

void walker_aim(random_walker *self, walk_goal goal);

/* Takes one walk from the start of a block, where start holds. Tells whether it met the goal. */
bool walker_try(random_walker *self, const ir_block *block, const path *start);

/*
 * First walks from the operation, where invariant holds, and then from the entry under the
 * conditions that this met. So the decisions before the operation suit those after it.
 */
bool walker_try_guided(random_walker *self, const path *entry, const path *invariant);
