/*
 * The dry run: one group, with made-up values for what the file does not say. Whatever depends on
 * them is marked as guessed, and an access at a guessed address is not judged. Several trials with
 * different values take guessed branches both ways.
 */
#pragma once

#include "run/memory/access.h"

/* Memory that describes the launch, and which of its words are made up. */
typedef struct {
    uint8_t *bytes;
    bool *is_guessed, *is_fixed; /* by word; a fixed guess is the same in each trial */
    uint32_t size;
} run_inputs;

typedef struct {
    run_inputs arguments, packet;
    bool shape_is_guessed; /* of the group, and so the threads' ids */
    /* The addresses of the instructions that access shared memory, as the code shows them. */
    const uint32_t *sites;
    size_t site_count;
} run_dry_plan;

typedef struct {
    size_t resolved;   /* of the sites */
    bool is_plausible; /* no value that was used came from memory that nothing wrote */
} run_dry_outcome;

run_dry_outcome run_dry(run_launch *launch, const run_dry_plan *plan, check_results *results);

/* For the emulator. */

bool run_guesses_go_on(run_guesses *self, uint64_t steps);
bool run_shape_is_guessed(const run_launch *launch);
bool run_argument_is_guessed(const run_launch *launch, uint32_t offset);
void run_guesses_see_comparison(run_wave *wave, const run_step *step);
void run_guesses_see_branch(run_wave *wave, const run_step *step);

/* These may mark the access as unresolved. The second tells whether to judge it at all. */
void run_guesses_see_shared(run_wave *wave, run_access *access);
bool run_guesses_see_global(run_wave *wave, const run_access *access);

/* Makes up the result of a load for the lanes that are not in access, and marks what is guessed. */
void run_guess_loaded(run_wave *wave, run_access *access, uint64_t lanes, uint32_t high,
                      const uint32_t *offsets);

/* The input that a word of memory is, as a set. */
uint64_t run_input_at(uint32_t high, uint32_t offset);
