/*
 * An atomic load within a workgroup may have no mark, so a loop that waits on a flag is known by
 * its shape. Other loads have one mark for volatile and for atomic, so a load of data is known by
 * where its value goes.
 */
#pragma once

#include "isa/amdgpu/run/kernel.h"

enum { AMD_LONGEST_POLL = 1024 }; /* in bytes */

typedef struct {
    unsigned invalidated; /* the caches that the loop invalidates on each trip */
} amd_poll;

/* Tells whether a load or an exchange is part of a loop that only another wave can end. */
bool amd_find_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found);

/* Tells whether a compiler may have made the load of an atomic or volatile one, to test a flag. */
bool amd_may_test_flag(const amd_kernel *kernel, const ir_insn *load);

/*
 * An acquire from LDS has no bits, but may show by what follows it. An invalidate is the weaker
 * sign, since a plain load before a fence has one too.
 */
typedef enum { AMD_NO_SIGN, AMD_INVALIDATE, AMD_EARLY_WAIT } amd_acquire_sign;

amd_acquire_sign amd_acquire_sign_of(const amd_kernel *kernel, const ir_insn *load);

/*
 * What the straight code after a load does with its value. A test outweighs a store, and a value
 * that goes to the stack is taken to be tested. A narrow one that goes to LDS is broadcast: it may
 * be a flag that one thread reads for its workgroup.
 */
typedef enum { AMD_IS_UNSEEN, AMD_IS_STORED, AMD_IS_BROADCAST, AMD_IS_TESTED } amd_use;

amd_use amd_use_of(const amd_kernel *kernel, const ir_insn *load);

/* Tells whether a load only moves data. One that an invalidate follows at once is an acquire. */
bool amd_stores_untested(const amd_kernel *kernel, const ir_insn *load);
