/* Which of a function's virtual registers may be read before they are written. */
#pragma once

#include "ir/function.h"

/*
 * Gives the set of registers that some path through the graph reads before it writes them, or NULL
 * if there is none. The answer may have too many, since
 * it does not ask which paths can be taken, and relates guards only within a block.
 */
uint64_t *find_unwritten_registers(const ir_function *function, arena *memory);
