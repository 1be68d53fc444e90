/* Whether the access that left a stamp happens before the one that is being checked. */
#pragma once

#include "emu/memory/races.h"

/* The least scope that has both. Gives false if an earlier launch made it, which this one follows.
 */
static inline bool run_find_distance(const run_wave *wave, const run_stamp *stamp,
                                     run_scope *distance)
{
    const run_launch *launch = wave->launch;
    if (stamp->group != launch->epoch.first_group + wave->group->number) {
        *distance = RUN_SCOPE_DEVICE;
        return !run_is_bygone(launch->epochs, &launch->epoch, stamp->group);
    }
    if (stamp->wave == wave->index)
        *distance = RUN_SCOPE_LANE;
    else if (launch->extra_blocks &&
             stamp->wave / launch->waves_in_block != wave->index / launch->waves_in_block)
        *distance = RUN_SCOPE_CLUSTER;
    else
        *distance = RUN_SCOPE_BLOCK;
    return true;
}

/* What is asked of an earlier access. */
typedef struct {
    const run_stamp *stamp;
    run_scope distance;
    unsigned mark;       /* that it has to have; or RUN_AT_ISSUE, to ask only for order */
    bool needs_one_lane; /* of the lanes at one address, any will do */
} run_question;

/* The lanes of the stamp's wave for which a clock of the visit's group says yes. */
uint32_t run_lanes_known(const run_visit *visit, const run_clock *clock,
                         const run_question *question);

/* What one cohort of the visit's wave knows of the earlier access. */
typedef struct {
    uint32_t lanes; /* of that access's wave */
    bool has_own;   /* each lane also knows itself there */
} run_knowledge;

run_knowledge run_knowledge_of(const run_visit *visit, const run_cohort *cohort,
                               const run_question *question);

/* The lanes at one byte for which the answer is no: of the visit, and of the earlier access. */
typedef struct {
    uint64_t own, earlier;
} run_lane_sets;

run_lane_sets run_unordered_lanes(const run_visit *visit, const run_question *question,
                                  unsigned byte);

/* Those of the bytes at which the answer is no for some lane of the visit's piece. */
uint64_t run_unordered_bytes(run_visit *visit, const run_question *question, uint64_t bytes);

/* Tells whether all lanes of the stamp's wave come before all of the visit, whatever the bytes. */
bool run_precedes_wholly(const run_visit *visit, const run_stamp *stamp);

/* Tells whether each thread of the visit follows its own accesses that are like this one. */
bool run_follows_own(const run_visit *visit, const run_stamp *stamp);
