/* The ways in which production kernels use unwritten values on purpose. */
#pragma once

#include "analysis/witness.h"

typedef enum {
    JUNK_UNMEANT,
    /*
     * A software pipeline may start with no prologue. Its first turns then store junk, to LDS that
     * is not yet read or through a buffer that is still empty.
     */
    JUNK_FIRST_TURN,
    /* The address of an optional argument is not loaded, and its buffer is switched off instead. */
    JUNK_BUFFER_OFF,
} junk_use;

/* For a value that some paths write, and a witness that was found for it. */
junk_use junk_use_of(const ir_function *function, const ir_insn *insn, const witness *found);

/* The operand that describes the instruction's buffer, or NULL. */
const ir_operand *junk_descriptor_of(const ir_machine *machine, const ir_insn *insn);

/* Tells whether the buffer is surely off, on a path that has come to its access. */
bool junk_is_switched_off(conditions *shared, const path *way, const ir_operand *descriptor);
