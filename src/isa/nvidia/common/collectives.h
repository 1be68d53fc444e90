/*
 * The instructions by which the lanes of a warp exchange values. Each waits for the lanes of its
 * member mask, and its results last until the next such instruction.
 */
#pragma once

#include "isa/nvidia/common/steps.h"

typedef enum {
    NV_SHUFFLE_UP,
    NV_SHUFFLE_DOWN,
    NV_SHUFFLE_BUTTERFLY,
    NV_SHUFFLE_INDEXED
} nv_shuffle_mode;

typedef struct {
    nv_shuffle_mode mode;
    run_value value;
    run_value lane;   /* the distance to the source lane, or its index */
    run_value limits; /* the clamp in bits 0 to 4, and the segment mask in bits 8 to 12 */
    run_value member_mask;
    bool gives_predicate;
} nv_shuffle;

typedef struct {
    run_value value;
    run_value is_in_range; /* of the source lane; set only if the shuffle gives a predicate */
} nv_shuffled;

nv_shuffled nv_add_shuffle(nv_emitter out, const nv_shuffle *shuffle);

/* The members of each lane's mask, divided by whether something holds for them. */
typedef struct {
    run_value yes, no;
} nv_ballot;

/* Lanes meet only at votes of one mode, and at matches that agree in needs_all. */
typedef enum {
    NV_VOTE_ALL,
    NV_VOTE_ANY,
    NV_VOTE_UNIFORM,
    NV_VOTE_BALLOT,
    NV_VOTE_MODES
} nv_vote_mode;

nv_ballot nv_add_vote(nv_emitter out, nv_vote_mode mode, run_value predicate,
                      run_value member_mask);

/* Divides the members by whether they have this lane's value, which has one word or two. */
nv_ballot nv_add_match(nv_emitter out, bool needs_all, run_value value, unsigned words,
                       run_value member_mask);

run_value nv_add_reduction(nv_emitter out, lane_op operation, run_value value,
                           run_value member_mask);

/* Gives the number of the leader's lane. */
run_value nv_add_election(nv_emitter out, run_value member_mask);
