/*
 * Where what is in flight, or what depends on it, is not all known. A wait may be weakened or
 * removed only where there is no doubt about its counter.
 */
#pragma once

#include "analysis/plan.h"
#include "isa/amdgpu/jobs/input.h"

typedef enum {
    DOUBT_BUILDS,      /* other builds have other code */
    DOUBT_INSTRUCTION, /* one that is not among those whose effects are all known */
    DOUBT_OUTSIDE,     /* the code before or after a fragment, a caller or a callee */
    DOUBT_GAP,         /* some of the routine could not be followed */
    DOUBT_KINDS,
} doubt_kind;

/* What is in doubt at one instruction. The sets have a bit for each counter. */
typedef struct {
    ir_counter_set counters[DOUBT_KINDS];
    ir_counter_set ordering; /* counters on which a count above 0 may be meant to order memory */
    /* Bit n is set if a path has issued n operations on the counter since unseen code. */
    uint64_t issued[IR_MAX_COUNTERS];
    const ir_insn *cause; /* one that gives DOUBT_INSTRUCTION */
    bool is_opaque;       /* the instruction is itself a source of doubt */
    bool is_near_seam;    /* so that a hazard may reach unseen code */
} doubt;

/* Gives one for each instruction. order has the tokens of amd_preserve_order. */
doubt *doubts_find(const checker *check, const amd_input *loaded, const wait_plan *order);

/* The counters that are in doubt for any reason. */
ir_counter_set doubt_counters(const doubt *self);

/* A clause that says why, for the given counters. */
const char *doubt_reason(const doubt *self, ir_counter_set counters, checker *check);
