/*
 * The dry run: one group, with made-up values for what the file does not say. Whatever depends on
 * them is marked as guessed, and an access at a guessed address is not judged. Several trials with
 * different values take guessed branches both ways. Its parts are in dry/.
 */
#pragma once

#include "analysis/dry/flow.h"
#include "emu/memory/access.h"
#include "ir/function.h"

/* Memory that describes the launch, and which of its words are made up. */
typedef struct {
    uint8_t *bytes;
    bool *is_guessed, *is_fixed; /* by word; a fixed guess is the same in each trial */
    uint32_t size;
    bool *is_padding; /* by word, of made-up arguments */
} run_inputs;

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
    uint64_t step_budget;                   /* for all trials together */
    /*
     * If not 0, the dry run ends once it sees that the group is too large: by an access past so
     * many bytes, or by waves that repeat one another.
     */
    uint32_t most_reach;
    /* Kept from one size to the next, or NULL: the trials that showed nothing new, to leave out. */
    GHashTable *futile_trials;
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

/* Adds the findings, and an unchecked place wherever it had to give up. */
run_dry_outcome run_dry(run_launch *launch, const run_dry_plan *plan, diagnostic_list *results);

/* For the emulator. */

/* After each round of turns. */
bool run_guesses_go_on(run_guesses *self, run_group *group, bool is_polling);

/* The group cannot go on, or this wave has trapped. */
void run_guesses_see_halt(run_wave *wave, const run_insn *insn, bool is_trap);

/* The emulator lacks this instruction, and the static checks have said so. */
void run_guesses_see_obstacle(run_wave *wave, const run_insn *insn);

/* The position of the one group along each axis. */
const uint32_t *run_guessed_group(const run_guesses *self);

bool run_argument_is_guessed(const run_launch *launch, uint32_t offset);
void run_guesses_see_comparison(run_wave *wave, const run_step *step);
void run_guesses_see_arithmetic(run_wave *wave, const run_step *step);
void run_guesses_see_thread_count(run_wave *wave, uint32_t threads);
void run_guesses_see_collision(run_wave *wave);

/* A read of shared memory is issued; an instruction touches a busy register; a read races. */
void run_guesses_see_read(run_wave *wave, const run_insn *insn);
void run_guesses_see_operands(run_wave *wave, const ir_insn *insn);
void run_guesses_see_raced_read(run_wave *wave, const run_insn *reader, uint32_t time,
                                const run_insn *writer);

/* An access leaves its array. That stands only once the trials that have it are compared. */
void run_guesses_see_overrun(run_wave *wave, const run_insn *insn);

/* A guess chooses between two values. Tells whether the result is as sure as the one it takes. */
bool run_guesses_trust_choice(run_guesses *self, run_taint chooser);

/* A conditional branch. Its two ways are numbered by the value of its condition. */
typedef struct {
    const run_insn *insn;
    uint32_t targets[2]; /* addresses */
    unsigned ways;       /* the set of those that some lanes would take */
    run_taint condition;
} run_dry_branch;

/* Gives the set of ways to take, which differs where the dry run leaves a loop early. */
unsigned run_guesses_steer(run_wave *wave, const run_dry_branch *branch);

/* Tells whether a fault is one that skipped trips cannot account for. other may be NULL. */
bool run_guesses_allow_fault(run_wave *wave, rule_id rule, const run_insn *insn,
                             const run_insn *other);

/* For any other change of control that a guess decides. */
void run_guesses_see_branch(run_wave *wave, const run_insn *insn);

/* These may mark the access as unresolved. The second tells whether to judge it at all. */
void run_guesses_see_shared(run_wave *wave, run_access *access, const uint32_t *offsets);
bool run_guesses_see_global(run_wave *wave, const run_access *access);

/* Makes up the result of a load for the lanes that are not in access, and marks what is guessed. */
void run_guess_loaded(run_wave *wave, run_access *access, uint64_t lanes, uint32_t high,
                      const uint32_t *offsets);

/* The input that a word of memory is, as a set. */
uint64_t run_input_at(const run_launch *launch, uint32_t high, uint32_t offset);
