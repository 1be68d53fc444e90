/*
 * Repairs one file of assembly in rounds. No text is kept until it has been checked.
 *
 * Some edits are sure to be right, such as a wait whose count an analysis has worked out. All of
 * those are made at once, and the text is checked again, until it has settled. Others can only be
 * tried, such as a place for a barrier. A trial is kept if the settled text is better for it.
 * What is left in the end gets its reasons.
 */
#pragma once

#include "fix/reasons.h"

#include <inflight/inflight.h>

enum { FIX_MOST_ROUNDS = 16 };

/* The lines of a kernel, from 1. It shares none of them with other code. */
typedef struct {
    uint32_t first, last;
    bool has_trials;
} fix_kernel;

/* A text, and what its check has found. One that has only its first two members is unchecked. */
typedef struct {
    GBytes *text;
    size_t repairs;
    bool is_sound; /* the check could read it */
    uint64_t faults, races, unchecked;
    size_t findings; /* notes included */
    bool has_deadlock, has_divergent_barrier;
    LIST(fix_kernel) kernels; /* in order; or none, if they cannot be checked one at a time */
    void *details;            /* the instruction set's own */
    arena memory;             /* for those two */
} fix_version;

typedef struct fix_repairer fix_repairer;

/* Loads inputs and checks them, in a job of the instruction set's making. */
struct job;
typedef ifl_report *fix_checker(struct job *job, const ifl_input *inputs, size_t count,
                                const ifl_options *options);

typedef struct {
    const fix_repairer *repairer;
    fix_checker *checker;
    ifl_options options;
    ifl_change *change;
    fix_reasons *reasons;
    bool is_out_of_trials;
    void *state; /* the instruction set's own, which starts as zeros */
} fix_file;

/* What an instruction set does in the rounds. */
struct fix_repairer {
    size_t state_size;
    unsigned most_trials;
    bool takes_launch; /* its check works with a checker that runs the kernel */

    /*
     * Checks a version, and gives the report. It may fill in the version's kernels and details.
     * If there are sure edits, it sets next to the text with them, and to their number.
     */
    ifl_report *(*check)(fix_file *file, fix_version *version, fix_version *next);

    /* Makes trial number so many of a version, from 0, as next above. Fails past the last. */
    bool (*propose)(fix_file *file, const fix_version *kept, size_t number, fix_version *next);

    /* Tells whether that trial, which has brought no new fault, has done what it was for. */
    bool (*has_gained)(const fix_version *kept, size_t number, const fix_version *tried);

    /* Gives the reasons for the findings that are left. */
    void (*explain)(fix_file *file, const fix_version *kept);

    /* These may be NULL. The first is for a text that is not sound, and gives an unchecked one. */
    fix_version (*correct_syntax)(fix_file *file, GBytes *text);
    void (*tune)(fix_file *file, fix_version *kept); /* for --tighten and --hoist */
};

/* Gives the repaired text, and fills in what was done and what was left. change needs its path. */
GBytes *fix_repair(const fix_repairer *repairer, fix_checker *checker, GBytes *text,
                   const ifl_options *options, ifl_change *change, fix_reasons *reasons);

/* The rest is for the steps of a repair. */

/* Checks a text as if the file had it. */
ifl_report *fix_check(const fix_file *file, struct job *job, GBytes *text);

void fix_version_free(fix_version *self);

/* Frees the one, and puts the other in its place. */
void fix_replace(fix_version *kept, fix_version better);

/* Takes a version, and makes its sure edits until there are no more. Gives the last sound one. */
fix_version fix_settle(fix_file *file, fix_version start);

bool fix_is_no_worse(const fix_version *tried, const fix_version *kept);

/* Keeps each trial that gains, until none does. */
void fix_run_trials(fix_file *file, fix_version *kept);

/* From kernels.c. Runs the trials of each kernel in a text that lacks the other kernels. */
void fix_each_kernel(fix_file *file, fix_version *kept);
