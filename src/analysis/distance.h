/*
 * How soon after an operation its registers are used, which tells how likely the fault is to show.
 */
#pragma once

#include "ir/function.h"

/* An operation in flight. A block is one copy of its instructions, as in ir_block. */
typedef struct {
    const ir_block *block;
    const ir_insn *insn;
    uint8_t queue;
} flight;

/*
 * Carries an operation past a later instruction. younger counts those that cannot finish before it.
 * Returns false if it is done by the time that the instruction issues.
 */
typedef bool flight_rule(const ir_machine *machine, flight origin, const ir_insn *insn,
                         unsigned *younger);

/* The rule of a machine whose queues each have a counter. */
flight_rule flight_passes;

/*
 * Counts the instructions from origin to use, which is in block, along the shortest path on which
 * it stays in flight: 1 for the next one. Gives 0 if there is no such path.
 */
uint32_t flight_distance(const ir_function *function, flight origin, flight_rule *passes,
                         const ir_block *block, const ir_insn *use);
