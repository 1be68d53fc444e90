/*
 * The dry run: one group, or two to follow flags, with made-up values for what the file does not
 * say. Whatever depends on them is marked as guessed, and an access at a guessed address is not
 * judged. Several trials with different values take guessed branches both ways. To the emulator it
 * is a guide, an observer and a memory back end.
 */
#pragma once

#include "analysis/dry/flow.h"
#include "emu/inputs.h"
#include "ir/function.h"

/* A word of the arguments that a launch in the source gives as a constant. */
typedef struct {
    uint32_t offset, value;
} run_stated_word;

/* What is known of a launch that stands in the source. */
typedef struct {
    const run_stated_word *words; /* which the first trial uses */
    size_t word_count;
    bool states_all_integers; /* among the arguments */
    bool has_one_group;
} run_source_launch;

typedef struct {
    run_inputs arguments, packet;
    /* The module's constants that have no initial value, and so are set by the host. */
    const byte_range *unset_constants;
    size_t unset_constant_count;
    const run_flow *flow;
    const ir_function *graph;               /* for a machine that follows reads */
    const run_source_launch *source_launch; /* or NULL */
    bool is_size_guessed;                   /* of the group */
    uint64_t step_budget;                   /* for all trials together */
    /* The kernel has nothing to judge but its order in global memory, for which one trial does. */
    bool has_only_global_work;
    /*
     * If not 0, the dry run ends once it sees that the group is too large: by an access past so
     * many bytes, or by waves that repeat one another.
     */
    uint32_t most_reach;
    /* Kept from one size to the next, or NULL: the trials that showed nothing new, to leave out. */
    GHashTable *futile_trials;
    /* Likewise: the end of the furthest access past the declared shared memory. */
    uint32_t *shared_reached;
    /* Likewise: the set of the addresses of instructions that were judged in global memory. */
    GHashTable *global_places;
} run_dry_plan;

/* The bytes of shared memory that one instruction has accessed at known addresses. */
typedef struct {
    uint32_t start, end; /* end is 0 if there are none */
    bool is_store;
} run_extent;

typedef struct {
    /* Of the flow's sites. The last counts those that were judged only early in a guessed loop. */
    uint32_t reached, resolved, resolved_early;
    bool leaves_global_trips;           /* unjudged, in a guessed loop */
    const run_flow_node *first_untried; /* where it says that no input led down a path, or NULL */
    /* The rest tells whether the kernel is written for a group of this size. */
    bool has_finished; /* in some trial */
    bool halts;        /* every trial hangs or traps */
    bool lacks_steps;
    bool reads_unwritten;
    bool stores_collide;       /* those of two waves */
    bool waves_repeat;         /* some wave stores nowhere but where other waves do */
    uint32_t reach;            /* the end of the furthest access that no guessed loop has led to */
    uint32_t threads_awaited;  /* the highest count that a barrier or an mbarrier was given */
    uint64_t pattern;          /* a hash of the shared addresses that each wave uses */
    const run_extent *extents; /* in the launch's memory; an index keeps its meaning */
    size_t extent_count;
} run_dry_outcome;

/* A kernel's parameters, as far as its file describes them. */
typedef struct {
    const ifl_argument *items; /* the explicit ones, or NULL */
    size_t count;
    uint64_t bytes;        /* hidden ones included; 0 if not known */
    uint32_t first_shared; /* where shared memory that arguments ask for starts */
} dry_parameters;

/* Tells whether the kernel has an argument for shared memory, whose size the launch decides. */
bool dry_make_up_arguments(run_launch *launch, dry_parameters declared, run_inputs *placed);

/* Adds the findings, and an unchecked place wherever it had to give up. */
run_dry_outcome run_dry(run_launch *launch, const run_dry_plan *plan, diagnostic_list *results);

/* Makes one trial of so many groups in which flags have real values; see flags.c. */
void run_dry_flags(run_launch *launch, const run_dry_plan *plan, uint32_t group_count,
                   diagnostic_list *results);

/* Tells whether a finding shows that some order was meant, and names the piece that it lacks. */
bool dry_names_missing_order(const diagnostic *diag);
