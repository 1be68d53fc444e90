/*
 * The queues that complete by a counter. Each operation lands as late as the program allows: at the
 * wait that completes it.
 */
#pragma once

#include "emu/state.h"

/* Returns an operation with no result, to be filled in and then given to run_send. */
run_pending *run_prepare(run_wave *wave, const run_step *step);

/* Puts it in its instruction's queues. */
void run_send(run_wave *wave, run_pending *operation);

/* Lands the operations that an instruction with IR_WAITS waits for. */
run_function run_wait_step;

/* Lands the operations in the queues that the instruction drains. */
run_function run_drain_step;

void run_land_all(run_wave *wave);

/* Forgets what is in flight. */
void run_abandon(run_wave *wave);

/* Every operation of the queue that was issued by the time returned has landed. */
uint32_t run_landed_until(const run_wave *wave, unsigned queue);

/* Reports each operand of the step's instruction that it is too early to touch. */
void run_check_in_flight(run_wave *wave, const run_step *step);

/* Tells whether a result is on its way to the register, and if so describes it. */
bool run_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival);

/* For a step that is a whole instruction. Tells whether any of its registers is tainted. */
bool run_check_operands(run_wave *wave, const run_step *step);
