/*
 * A guide runs a kernel whose inputs are not all known. It makes values up, and marks them as
 * guessed in their taint. The emulator passes that mark on, and asks the guide wherever a guess
 * affects what it does or reports. A guide has to give every callback.
 */
#pragma once

#include "emu/observer.h"

/* Why a wave may be where no real input would have led it. */
typedef enum {
    RUN_AFTER_GUESSED_BRANCH = 1,
    RUN_AFTER_GUESSED_TRIP = 2,
    RUN_IN_GUESSED_GROUP = 4,   /* the real size may leave no such wave or lane */
    RUN_AFTER_GUESSED_FLAG = 8, /* it has gone past a flag that may not have been raised */
} run_doubt;

struct run_guide {
    /* Gives the set of ways to take in place of the fork's own. */
    unsigned (*steer)(run_wave *wave, const run_fork *fork);
    /* Tells whether a fault counts. other may be NULL. */
    bool (*allows_fault)(run_wave *wave, rule_id rule, const run_insn *insn, const run_insn *other);
    /* After each round of turns. In the last idle_rounds, the waves have only polled memory. */
    bool (*goes_on)(run_group *group, unsigned idle_rounds);
    /* Gives a set of run_doubt. */
    unsigned (*doubts_path)(const run_wave *wave);

    /*
     * A guess decides a selection, a minimum or a maximum. Tells whether the result is as sure as
     * the source that it takes.
     */
    bool (*trusts_choice)(run_wave *wave, const run_step *step, run_taint chooser);
    /* Before a lane operation on tainted registers. Tells whether it has set the result's taint. */
    bool (*taints_result)(run_wave *wave, const run_step *step, uint64_t lanes);
    /* Gives the term for the taint of a copy of this register. */
    uint32_t (*term_of)(run_wave *wave, uint32_t reg);
    /* Before a comparison whose outcome is guessed. */
    void (*compares_guess)(run_wave *wave, const run_step *step);
};

/* Tells whether some values are made up, so that data means nothing and only addresses matter. */
static inline bool run_has_guesses(const run_launch *launch)
{
    return launch->guide;
}

static inline bool run_doubts_path(const run_wave *wave, run_doubt doubt)
{
    const run_guide *guide = wave->launch->guide;
    return guide && guide->doubts_path(wave) & doubt;
}

/* For a wave that is_attended: shows a branch to its guide and observers, and gives the ways. */
static inline unsigned run_present_fork(run_wave *wave, run_fork fork)
{
    if (wave->launch->guide)
        fork.ways = wave->launch->guide->steer(wave, &fork);
    RUN_NOTIFY(branches, wave, &fork);
    return fork.ways;
}
