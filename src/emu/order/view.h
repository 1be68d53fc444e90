/*
 * A view is all that a thread could pass on. Beside what it knows, it has what fences have released
 * and what relaxed reads have observed, by the scope that is involved.
 *
 * Barriers pass on whole views. So a fence may stand in another thread than its flag, if a barrier
 * lies between them. By the letter it has to be one thread, but the vendors' own samples do this.
 */
#pragma once

#include "emu/memory/semantics.h"
#include "emu/order/clock.h"

/* One launch has no use for a scope wider than the device. */
enum { RUN_SCOPES = RUN_SCOPE_DEVICE - RUN_SCOPE_BLOCK + 1 };

enum {
    RUN_KNOWN,
    /* What was known at the last release fence of each scope. A strong write passes it on. */
    RUN_RELEASED,
    /* What strong reads have brought. It becomes known at an acquire fence of that scope. */
    RUN_OBSERVED = RUN_RELEASED + RUN_SCOPES,
    RUN_LAYERS = RUN_OBSERVED + RUN_SCOPES,
};

/* first is RUN_RELEASED or RUN_OBSERVED. */
static inline unsigned run_layer(unsigned first, run_scope scope)
{
    return first + MIN(scope, RUN_SCOPE_DEVICE) - RUN_SCOPE_BLOCK;
}

/* A zeroed one is empty. */
typedef struct {
    run_clock *layers[RUN_LAYERS];
} run_view;

static inline void run_view_join(run_view *self, const run_view *other)
{
    for (unsigned layer = 0; layer < RUN_LAYERS; layer++)
        if (other->layers[layer] && other->layers[layer] != self->layers[layer])
            run_clock_join(&self->layers[layer], other->layers[layer]);
}

static inline void run_view_clear(run_view *self)
{
    for (unsigned layer = 0; layer < RUN_LAYERS; layer++)
        run_clock_clear(&self->layers[layer]);
}

/*
 * Lanes of one wave that know the same. A wave is one cohort until only some of its lanes
 * synchronise, and is one again after the next barrier.
 */
typedef struct {
    uint32_t lanes; /* RUN_EVERY_LANE where lanes are not threads */
    run_view view;
    /*
     * Beyond that, each lane knows its own accesses up to these times, in the layers that have any.
     * On RUN_AT_ISSUE it always knows them all, which is program order and is not written down.
     */
    ir_track_set own_tracks[RUN_OBSERVED];
    uint32_t own[RUN_OBSERVED][IR_MAX_TRACKS]; /* valid on own_tracks */
} run_cohort;
