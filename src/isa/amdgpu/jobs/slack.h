/* Waits that are stronger than needed, and what they cost. */
#pragma once

#include "isa/amdgpu/jobs/doubts.h"

/* Tells whether it is a wait on the counters of memory operations, and does nothing else. */
bool slack_is_counted_wait(const ir_insn *insn);

/* The arrays are by instruction. */
typedef struct {
    wait_plan plan; /* how much of each wait has to stay; with orders if not for registers alone */
    const doubt *doubts;
    ir_counter_set *held; /* the counters of each wait that stay only for a doubt */
} slack;

/* Finds what registers, the order of memory and code that is not understood may need. */
slack slack_find(checker *check, const amd_input *loaded);

/* Adds a note for each such wait. */
void slack_check(checker *check, const amd_input *loaded, const amd_routine *routine,
                 const ifl_options *options);

/* The predicted time of one wave. */
double slack_cycles(const amd_input *loaded, const amd_routine *routine,
                    const ifl_options *options);
