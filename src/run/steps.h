/* The steps that the builder adds. */
#pragma once

#include "run/program.h"

run_function run_uniform_step, run_whole_step, run_masked_step;
run_function run_fill_step, run_ballot_step, run_expand_step, run_shuffle_step, run_pick_step;

/* detail is one target, or two for a branch; number counts the block's instructions. */
run_function run_jump_step, run_indirect_step, run_branch_step, run_end_step;

/* detail is the message. */
run_function run_refusal_step;
