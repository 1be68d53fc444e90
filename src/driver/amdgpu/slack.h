/* Waits that are stronger than needed, and what they cost. */
#pragma once

#include "check/plan.h"
#include "driver/amdgpu/input.h"

/* One that counts memory operations, and does nothing else. */
bool slack_is_counted_wait(const ir_insn *insn);

/* How much of each wait is needed, by registers or by the order of memory. */
wait_plan slack_plan(checker *check, const ir_code *code);

/* Adds a note for each such wait. */
void slack_check(checker *check, const amd_input *loaded, const amd_routine *routine,
                 const ifl_options *options);

/* The predicted time of one wave. */
double slack_cycles(const amd_input *loaded, const amd_routine *routine,
                    const ifl_options *options);
