/* What the wait check knows of an operation in flight, and how it reports one. */
#pragma once

#include "analysis/check.h"

/* One way to know that an operation is done with its registers. */
typedef struct {
    uint8_t queue;
    uint8_t younger; /* as ir/async.h counts them */
} proof;

typedef struct {
    uint32_t reg;
    uint16_t count;
    uint8_t halves;
    proof proofs[2]; /* the second is for a held source: its operation has finished altogether */
    bool stands_for_others; /* operations on the same registers that came by other paths */
    bool may_be_earlier;    /* it may have been skipped, leaving an earlier one in flight */
    bool passed_skippable;  /* later operations were not counted, since they may be skipped */
    bool is_folded;         /* older operations on the same registers were left out for it */
    const ir_insn *insn;    /* NULL for what a caller may have left */
    const ir_operand *operand;
    const ir_block *block;
    /* For the message: on the path with the smallest number, the last wait and the last branch. */
    const ir_insn *wait, *branch;
    const ir_insn *proved_by; /* the last wait that covers it, if proved entries are kept */
    proof then;               /* as it was at that wait */
} pending;

/* The conflicts of one instruction: the one to show, and the wait that would cure them all. */
typedef struct {
    pending worst;
    const ir_operand *operand;
    uint8_t needed[IR_MAX_COUNTERS];
    bool found;
} conflict;

void wait_report_conflict(checker *check, const ir_block *block, const ir_insn *insn,
                          const conflict *all);

/* For an operand that conflicts with the operation only if an unknown index gets that far. */
void wait_report_doubt(checker *check, const ir_insn *insn, const ir_operand *operand,
                       const pending *entry);

/* For a conflict on a path that was neither found nor ruled out. */
void wait_report_unsettled(checker *check, const ir_insn *insn, const ir_operand *operand,
                           const pending *entry);
