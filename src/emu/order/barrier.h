/* The one barrier of a group, for machines that have no barriers of their own. */
#pragma once

#include "emu/state.h"

/* A split barrier is these two; a plain one has both as steps of one instruction. */
run_function run_arrive_step, run_await_step;

/* A wave that has ended counts as arrived from then on. */
void run_barrier_leave(run_wave *wave);
