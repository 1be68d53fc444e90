/* The part of a function with virtual registers that bears on its unwritten values. */
#pragma once

#include "ir/function.h"

/*
 * It has few registers and no guards, so the searches of undefined.c can treat it as machine code.
 * Those that decide branches count as uniform, since a path is that of one thread.
 */
typedef struct {
    const ir_function *function;     /* NULL if no unwritten value can reach a use */
    const ir_insn *const *originals; /* by instruction */
    /*
     * By instruction: in compiled code, whether it runs depends on a value from other threads, from
     * a callee or from the stack. Such a test may screen out the unwritten values in a way that we
     * cannot see, as when a prefix sum puts the items past the end of a tile out of range.
     * All instructions count as screened in a function that passes unwritten values to other
     * threads. It works on partial tiles, and one thread's path does not show which are valid.
     */
    const bool *is_screened;
    const uint32_t *origins; /* by register that is undefined on entry: its old number */
    const uint64_t *live; /* a set for each block: the registers that may be read from its start */
    /* An unwritten value may go to memory, another function or another thread, or be mixed with
     * a written one. It is not followed from there. */
    bool loses_sight;
    bool lacks_paths;  /* a branch depends on an instruction that is only approximated */
    bool is_too_large; /* to be searched, and then function is NULL */
} reduction;

reduction reduce_function(const ir_function *function, arena *memory);

/* The operand that one of a reduced instruction stands for. */
static inline const ir_operand *reduced_original(const ir_insn *insn, const ir_operand *operand)
{
    return operand + insn->operand_count;
}
