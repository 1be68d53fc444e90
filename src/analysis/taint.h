/*
 * How undefined values pass through one instruction. A set of registers holds the undefined ones.
 */
#pragma once

#include "base/bits.h"
#include "ir/function.h"

typedef enum {
    TAINT_POSSIBLE, /* any part of a value may be undefined */
    TAINT_CERTAIN,  /* all of it is */
} taint_mode;

/* The roles in which an undefined value matters. */
enum { TAINT_SINKS = IR_ADDRESS | IR_STORED | IR_CONDITION | IR_SETTING };

/* The source that makes a result undefined, or NULL. */
const ir_operand *taint_source(const ir_insn *insn, const ir_operand *result, const uint64_t *set,
                               taint_mode mode);

/* The undefined operand that is stored, is an address, or steers control; or NULL. */
const ir_operand *taint_sink(const ir_machine *machine, const ir_insn *insn, const uint64_t *set,
                             taint_mode mode);

/* A sink counts as defined afterwards, so that one fault gives one finding. */
void taint_step(const ir_machine *machine, const ir_insn *insn, uint64_t *set, taint_mode mode);

/*
 * Most instructions read nothing undefined, and simply define their results. Tells if it was one.
 */
static inline bool taint_step_if_defined(const ir_insn *insn, uint64_t *set)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && set_has_any(set, operand->reg, operand->count))
            return false;
    }
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE)
            set_put_range(set, operand->reg, operand->count, false);
    }
    return true;
}

/*
 * Tells whether an edge skips code because no lane is active, which leaves no lane's value unset.
 */
bool taint_edge_skips_lanes(const ir_function *function, const ir_block *from, ir_edge edge);

/* Puts or removes all the registers that hold a value for each lane. */
void taint_put_lanes(const ir_machine *machine, uint64_t *set, bool present);
