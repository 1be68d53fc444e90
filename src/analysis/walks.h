/* Looks for a path that control can really take, and on which an operation is in flight at a use.
 */
#pragma once

#include "analysis/conditions.h"
#include "analysis/distance.h"

enum { WALKS_KEPT_ROUTES = 16 };

typedef struct {
    flight origin;
    const ir_block *block;
    const ir_insn *use; /* in that block */
} walk_goal;

typedef struct {
    conditions *shared;
    path *way, *guide;
    GRand *random;
    GPtrArray *routes; /* the latest that were found, each a GPtrArray of blocks */
    /* For each block, as walks_aim found: */
    uint8_t *room; /* the use can be reached in flight with fewer younger operations than this */
    bool *leads_to_origin;
    walk_goal goal;
    bool has_met_origin; /* some walk from the entry has */
    bool follows_loops;  /* to their end, since a shortened one has spoilt a walk */
} walks;

void walks_init(walks *self, conditions *shared);
void walks_free(walks *self);

/* Tells whether a route that was found before shows this goal too. */
bool walks_recall(walks *self, walk_goal goal);

void walks_aim(walks *self, walk_goal goal);

/* Takes one walk from the start of a block, where start holds. Tells whether it met the goal. */
bool walks_try(walks *self, const ir_block *block, const path *start);

/*
 * First walks from the operation, where invariant holds, and then from the entry under the
 * conditions that this met. So the decisions before the operation suit those after it.
 */
bool walks_try_guided(walks *self, const path *entry, const path *invariant);
