/* What the search for hazards in hazard.c tells hazard_report.c. */
#pragma once

#include "analysis/check.h"

/* Wider ranges are those that an index selects from, which no one instruction replaces. */
enum { HAZARD_WIDEST_RESULT = 32 };

/* The first instruction of a pair, and how far control has gone since. */
typedef struct {
    const ir_insn *insn;
    const ir_operand *operand; /* NULL if the hazard links no operands */
    uint32_t replaced;         /* the set of its registers that have a later writer */
    uint16_t instructions;     /* between it and here */
    uint8_t rule;
    uint8_t distance;  /* as the row counts it */
    uint8_t betweens;  /* whether an instruction of the row's class between has come since */
    uint8_t elapsed;   /* the distance, with the time that MFMAs have stalled for their pipe */
    uint8_t pipe_free; /* the value of elapsed at which that pipe is free again */
    uint8_t pipe;      /* which pipe that is, or 0 */
} open_hazard;

/* Why a pair that is too close by the table's count works all the same. */
typedef enum { HAZARD_UNEXCUSED, HAZARD_COVERED_BY_PASSES, HAZARD_REPLACED } hazard_excuse;

typedef struct {
    const ir_hazard *rule; /* NULL for no violation */
    open_hazard open;
    const ir_insn *insn;
    const ir_operand *operand;
    unsigned needed;
    hazard_excuse excuse;
    ifl_severity severity;
} hazard_violation;

/* The wait states that the pair lacks. */
static inline unsigned hazard_missing(const hazard_violation *violation)
{
    return violation->needed - violation->open.distance;
}

/* The wait states that mend all of these violations but the notes, and those that have a remedy. */
unsigned hazard_wait_states(const hazard_violation *violations, size_t count);

/* Makes one diagnostic of the violations at one instruction, which are in order from the worst. */
void hazard_report(checker *check, const hazard_violation *violations, size_t count);

/* The pair is too close only if an index that we do not know makes their registers meet. */
void hazard_report_doubt(checker *check, const hazard_violation *violation);
