/* Looks for a path that control can really take and on which an undefined value reaches a sink. */
#pragma once

#include "check/check.h"

typedef struct {
    bool suspected, certain; /* certain: wholly undefined on every path */
    const ir_operand *sink;
    /* Filled in if such a path is found: */
    bool found;
    uint32_t origin;       /* the register that nothing wrote */
    const ir_insn *reader; /* what first read it, if not the sink itself */
    const ir_insn *branch; /* the last branch that the path took before that */
} witness;

/* What a search left out. */
typedef enum {
    WITNESS_ALL_PATHS,
    WITNESS_SKIPPED_REPEATS, /* paths that brought a block no unwritten register that others had not
                              */
    WITNESS_GAVE_UP,
} witness_coverage;

/* witnesses has one item for each instruction. undefined is the set on entry. */
witness_coverage find_witnesses(checker *check, const uint64_t *undefined, witness *witnesses);
