/* Finds the constants that a uniform register can hold, by walking back to what wrote it. */
#pragma once

#include "ir/function.h"

enum { IR_MAX_VALUES = 64 };

typedef struct {
    uint32_t constants[IR_MAX_VALUES];
    uint32_t count;
    bool unknown;
    bool return_address; /* it may hold what the call that led here left in it */
    bool from_entry;     /* it may hold, unchanged, what entry_register held at the start */
    uint32_t entry_register;
    uint32_t anchor; /* a code address that it may be worked out from, or 0 */
    bool several_anchors;
} ir_values;

/*
 * What the operand of an instruction in this block can be. Block 0 must be the entry.
 * answers, if not NULL, holds for each indirect jump or call what was found for its target so far,
 * which saves walking further back from there.
 */
ir_values ir_values_of(const ir_function *function, const ir_block *block, const ir_insn *insn,
                       const ir_operand *operand, const ir_values *const *answers);

/* The same from a short walk, for callers that ask often and can do with part of the answer. */
ir_values ir_values_nearby(const ir_function *function, const ir_block *block, const ir_insn *insn,
                           const ir_operand *operand);

/* Applies an instruction's op to constants. Returns false for an op that is not arithmetic. */
bool ir_evaluate(const ir_insn *insn, uint32_t a, uint32_t b, uint32_t *result);
