/* Benign uses of undefined values: the ways in which production kernels use them on purpose. */
#pragma once

#include "analysis/witness.h"

typedef enum {
    UNDEF_UNINTENDED,
    /*
     * A software pipeline may start with no prologue. Its first trips then store undefined values,
     * to LDS that is not yet read or through a buffer that is still empty.
     */
    UNDEF_PIPELINE_FILL,
    /* The address of an optional argument is not loaded, and its buffer is switched off instead. */
    UNDEF_BUFFER_OFF,
} undef_use;

/* For a value that some paths write, and a witness that was found for it. */
undef_use undef_use_of(const ir_function *function, const ir_insn *insn, const witness *found);

/* The operand that describes the instruction's buffer, or NULL. */
const ir_operand *buffer_descriptor_of(const ir_machine *machine, const ir_insn *insn);

/* Tells whether the buffer is surely off, on a path that has come to its access. */
bool buffer_is_switched_off(conditions *shared, const path *way, const ir_operand *descriptor);
