/* Proves that two instructions run on different lanes, as on the two sides of a divergent if. */
#pragma once

#include "ir/function.h"

/*
 * Tells whether every lane that was active for first, which is in block and joined queue, is off
 * whenever second is reached with first still in flight.
 */
bool lanes_are_disjoint(const ir_function *function, const ir_block *block, const ir_insn *first,
                        uint8_t queue, const ir_insn *second);

/* Tells whether a lane that is on after insn was on before it. */
bool lanes_only_narrow(const ir_function *function, const ir_insn *insn);
