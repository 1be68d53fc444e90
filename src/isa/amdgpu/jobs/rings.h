/*
 * Hand-written code may run a ring of stages in LDS, as MIOpen's Winograd kernels do. A write that
 * is in flight at one of its barriers may well belong to a later one.
 */
#pragma once

#include "ir/function.h"

/*
 * Gives an array by instruction. It is true at a barrier that a write passes in flight, if a wait's
 * count also lets that write pass; and at the other barriers of the same loop.
 */
const bool *rings_find_barriers(const ir_function *function, arena *memory);
