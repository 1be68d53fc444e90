/* Looks for a feasible path on which an undefined value reaches a sink. */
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

/* What the dataflow has found, for the searches. */
typedef struct {
    const uint64_t *undefined; /* on entry */
    const uint64_t *watched;   /* the registers that the code may read while they are undefined */
    const uint64_t *live;      /* NULL, or a set for each block: what may be read from its start */
    witness *witnesses;        /* one for each instruction */
} suspicion;

/* Takes a set of undefined registers along an edge. from is NULL for the entry. */
void suspicion_cross(const suspicion *self, const ir_function *function, const ir_block *from,
                     ir_edge edge, uint64_t *undefined);

/* Returns false if the search left some paths out. */
bool find_witnesses(checker *check, conditions *shared, const suspicion *suspects);

/*
 * From property_simulation.c. Gives the first suspect with no witness that some path may still
 * reach with an undefined value, or NULL.
 */
const ir_insn *first_unsettled_suspect(checker *check, conditions *shared,
                                       const suspicion *suspects);

/*
 * Clears the suspects that no feasible path reaches with such a value. Tells whether any is left.
 */
bool rule_out_suspects(checker *check, conditions *shared, const suspicion *suspects);
