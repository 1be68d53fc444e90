/*
 * Happens-before only says that two accesses race. To tell which piece is missing, this keeps a
 * little of what the threads did that would have ordered them: fences, flags and weak arrivals.
 * It decides how a race is reported, and never whether there is one.
 */
#pragma once

#include "emu/memory/races.h"

void run_note_fence(run_wave *wave, const run_insn *insn, run_ordering ordering);
void run_note_weak_arrival(run_wave *wave, const run_insn *insn, run_ordering ordering);
void run_note_weak_wait(run_wave *wave, const run_insn *insn, uint32_t lanes,
                        run_ordering ordering);

/* address is what the visit's offsets count from. */
void run_note_flag_write(const run_visit *visit, uint64_t address);
void run_note_flag_read(const run_visit *visit, uint32_t lanes, unsigned byte,
                        const run_stamp *write);

bool run_has_read_flag(const run_group *group);

/* Returns false if there is no memory. It has to be freed either way. */
bool run_evidence_init(run_launch *launch);
void run_evidence_free(run_launch *launch);

typedef enum {
    RUN_GAP_UNKNOWN, /* no order is in sight */
    /* One lane is ordered, and nothing passes that on within its wave. */
    RUN_GAP_EARLIER_LANES,
    RUN_GAP_LATER_LANES,
    /* A flag passes between the two groups, but another wave writes it, or reads it. */
    RUN_GAP_BEFORE_FLAG,
    RUN_GAP_AFTER_FLAG,
    RUN_GAP_NO_RELEASE,
    RUN_GAP_NO_ACQUIRE,
    /* These have the right kind of instruction, with too narrow a scope. */
    RUN_GAP_NARROW_RELEASE,
    RUN_GAP_NARROW_ACQUIRE,
} run_gap_kind;

/* Any of the instructions may be NULL. */
typedef struct {
    run_gap_kind kind;
    const run_insn *flag_write, *flag_read;
    bool is_barrier;   /* those two are an arrival and a wait */
    bool is_exchanged; /* the lane that waited has met the later one in a shuffle or a vote */
    const run_insn *narrow;
    run_scope narrow_scope, needed_scope;
} run_gap;

run_gap run_find_gap(const run_race *race);

/* A flag that the earlier access's group wrote after it, and that the later one follows a read of.
 */
typedef struct {
    const run_insn *write, *read; /* both are NULL if there is none */
    bool is_of_other_wave;        /* than that of the earlier access */
    const run_insn *fence;        /* the last release fence between that access and the flag */
    run_scope fence_scope;
} run_flag_passing;

run_flag_passing run_find_flag(const run_race *race);

/* Tells whether the earlier access is known to have been issued, and has not been waited for. */
bool run_is_unawaited(const run_race *race);
