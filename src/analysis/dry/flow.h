/* The control flow of a kernel and its loops, as far as the dry run needs them. */
#pragma once

#include "ir/function.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What an instruction does. A call does whatever any callee may do. */
enum {
    RUN_FLOW_SITE = 1 << 0,    /* it is one of the shared accesses that the summary counts */
    RUN_FLOW_MATTERS = 1 << 1, /* it accesses shared memory, or orders such accesses */
    RUN_FLOW_BARRIER = 1 << 2,
    RUN_FLOW_PHASES = 1 << 3,   /* it uses an mbarrier, whose phase counts the trips of a loop */
    RUN_FLOW_ORDERS = 1 << 4,   /* it may order accesses; run_flow_add derives this one */
    RUN_FLOW_BUILT_IN = 1 << 5, /* a call that runs none of the callees; no node keeps this role */
};

#define RUN_NO_LOOP UINT32_MAX

typedef struct {
    uint32_t address;
    uint32_t loop;         /* the innermost one, or RUN_NO_LOOP */
    uint32_t next_barrier; /* the index of the first from here on in that loop, or UINT32_MAX */
    uint8_t roles;
    bool leads_to_work; /* an instruction that matters can follow, or this is one */
    bool precedes_work; /* one can follow */
} run_flow_node;

typedef struct {
    uint32_t parent; /* or RUN_NO_LOOP; an inner loop has the lower number */
    uint8_t roles;   /* of all its instructions together */
    bool has_exit_to_work;
} run_flow_loop;

typedef struct {
    GArray *nodes, *edges, *loops;
    GArray *calls;          /* indices of nodes */
    uint32_t first_callee;  /* the nodes before it are those of the kernel itself */
    GHashTable *by_address; /* gives 1 + the index of a node */
    unsigned roles;         /* of all nodes together */
    uint32_t site_count;
} run_flow;

void run_flow_init(run_flow *self);
void run_flow_free(run_flow *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_flow, run_flow_free)

/* The entry of a function is added before the rest of it. An address may be added again. */
void run_flow_add(run_flow *self, uint32_t address, unsigned roles);
void run_flow_link(run_flow *self, uint32_t from_address, uint32_t to_address);

typedef unsigned run_flow_roles(const void *context, const ir_insn *insn);

/* Adds the nodes and edges of a graph. The edge of an opaque call leads to where it returns. */
void run_flow_add_function(run_flow *self, const ir_function *graph, run_flow_roles *roles_of,
                           const void *context);

/* The nodes that follow are those of callees. */
void run_flow_start_callees(run_flow *self);

/* Call this once all nodes and edges have been added. */
void run_flow_find_loops(run_flow *self);

/* Gives NULL for code that is not in the graph. */
const run_flow_node *run_flow_at(const run_flow *self, uint32_t address);

static inline run_flow_loop *run_flow_loop_at(const run_flow *self, uint32_t loop)
{
    return &g_array_index(self->loops, run_flow_loop, loop);
}

/* Code that is not in the graph counts as a callee's. */
static inline bool run_flow_is_in_callee(const run_flow *self, const run_flow_node *node)
{
    return !node || node - &g_array_index(self->nodes, run_flow_node, 0) >= self->first_callee;
}

/* Tells whether a branch jumps forward over a barrier of its own loop, to more work. */
bool run_flow_skips_barrier(const run_flow *self, const run_flow_node *branch, uint32_t target);

/* Both arrays are by node. Marks all that a marked node leads to, short of the stops. */
void run_flow_spread(const run_flow *self, bool *is_marked, const bool *is_stop);

/* Likewise marks all that leads to a marked node. */
void run_flow_spread_back(const run_flow *self, bool *is_marked, const bool *is_stop);

/* node may be NULL, which is in no loop. */
bool run_flow_is_within(const run_flow *self, const run_flow_node *node, uint32_t loop);
