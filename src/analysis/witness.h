/* Looks for a path that control can really take and on which an undefined value reaches a sink. */
#pragma once

#include "analysis/check.h"
#include "analysis/conditions.h"

typedef struct {
    bool suspected, certain; /* certain: wholly undefined on every path */
    const ir_operand *sink;
    /* Filled in if such a path is found: */
    bool found;
    uint32_t origin;       /* the register that nothing wrote */
    const ir_insn *reader; /* what first read it, if not the sink itself */
    const ir_insn *branch; /* the last branch that the path took before that */
    const ir_block *block; /* of the sink */
    bool is_switched_off;  /* the sink is an access to a buffer that this path leaves empty */
} witness;

/*
 * witnesses has one item for each instruction. undefined is the set on entry. Returns false if the
 * search left some paths out.
 */
bool find_witnesses(checker *check, conditions *shared, const uint64_t *undefined,
                    witness *witnesses);

/*
 * From acquittal.c. Gives the first suspect with no witness that some path may still reach with an
 * undefined value, or NULL. watched has the registers that the code may read while undefined.
 */
const ir_insn *find_unacquitted(checker *check, conditions *shared, const uint64_t *undefined,
                                const uint64_t *watched, const witness *witnesses);
