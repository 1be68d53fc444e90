/*
 * An atomic load within a workgroup may have no mark, so a loop that waits on a flag is known by
 * its shape. Other loads have one mark for volatile and for atomic, so a load of data is known by
 * where its value goes.
 */
#pragma once

#include "isa/amdgpu/run/kernel.h"

enum { AMD_LONGEST_POLL = 128 }; /* in bytes */

typedef struct {
    unsigned invalidated; /* the caches that the loop invalidates on each trip */
} amd_poll;

/* Tells whether a load or an exchange is part of a short loop that only another wave can end. */
bool amd_find_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found);

/*
 * What the straight code after a load does with its value. A test outweighs a store, and a value
 * that goes to the stack is taken to be tested.
 */
typedef enum { AMD_IS_UNSEEN, AMD_IS_STORED, AMD_IS_TESTED } amd_use;

amd_use amd_use_of(const amd_kernel *kernel, const ir_insn *load);
