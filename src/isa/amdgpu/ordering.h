/* The waits that other waves and the host depend on, which no register shows. */
#pragma once

#include "analysis/plan.h"
#include "isa/amdgpu/machine.h"

/* As masks of tokens. */
enum { AMD_SHARED_READ = 1, AMD_SHARED_WRITE = 2, AMD_GLOBAL_READ = 4, AMD_GLOBAL_WRITE = 8 };
enum { AMD_WRITE_BACK = 256, AMD_FIRST_FREE_TOKEN = 9 };

bool amd_is_barrier(const ir_insn *insn);

/* An atomic, or an access that goes past a cache, may be how waves signal each other. */
bool amd_may_signal(const ir_function *function, const ir_code *code, const ir_insn *insn);

/* Plans the waits that barriers, fences and atomics need. Copies to LDS may be left to the dry run.
 */
void amd_require_order(wait_plan *plan, const ir_function *function, const ir_code *code,
                       bool awaits_copies, bool has_barrier);

/* Plans every order that an existing wait may have been meant for, so that none of it is lost. */
void amd_preserve_order(wait_plan *plan, const ir_function *function, const ir_code *code);

/* From write_backs.c. A store or an atomic that may be a flag must wait for a cache write-back. */
void amd_require_write_backs(wait_plan *plan, const ir_function *function);
void amd_check_write_backs(checker *check);
