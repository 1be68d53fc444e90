/* Works out the waits that a function needs, by the same analysis that checks them. */
#pragma once

#include "analysis/check.h"

enum { PLAN_MOST_TOKENS = 64 };

/*
 * A token stands for an effect on memory, as a register does for a result. All arrays are by
 * instruction.
 */
typedef struct {
    uint64_t *leaves; /* the tokens that it leaves in flight */
    uint64_t *needs;  /* those that must be done before it */
    uint64_t pinned;  /* those that no wait may stop covering, if it covers them now */
    uint8_t (*waits)[IR_MAX_COUNTERS];
    uint64_t *orders;        /* the tokens among the reasons for its waits */
    uint32_t *latest_issuer; /* the highest address of what it waits for */
} wait_plan;

/* With no tokens, and no waits. */
wait_plan plan_new(const ir_function *function, arena *memory);

/* Finds what has to be added before each instruction: as late and as weak as can be. */
void plan_missing_waits(checker *check, wait_plan *plan);

/* Finds how much of each wait that is there is needed. */
void plan_needed_waits(checker *check, wait_plan *plan);
