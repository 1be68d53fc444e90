#include "isa/nvidia/common/collectives.h"

#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/common/paths.h"

/* The convergence point's kind tells apart those that share a function. */
static void converge(nv_emitter out, nv_convergence convergence, run_value member_mask)
{
    run_assign(out.builder, run_register(NV_MEMBER_MASK, 1), member_mask, NV_ACTIVE);
    convergence.has_member_mask = true;
    convergence.names_all_lanes =
        member_mask.is_constant && (uint32_t)member_mask.constant == UINT32_MAX;
    nv_add_convergence(out, convergence);
}

static nv_ballot ballot_of_results(void)
{
    return (nv_ballot){.yes = run_register(NV_COLLECTIVE_OUT, 1),
                       .no = run_register(NV_COLLECTIVE_OUT + 1, 1)};
}

static uint32_t kind_of(const run_step *step)
{
    return ((const nv_convergence *)step->detail)->kind;
}

/* A taint in any member's input spoils every result. Equal values may hide it, so it is not
 * reported. */
static void share_taint(run_wave *wave, uint32_t lanes, unsigned words)
{
    run_taint taint = run_taint_everywhere(
        run_taint_within(run_taint_by_lane(wave, NV_COLLECTIVE_IN, words), lanes));
    for (unsigned word = 0; word < 2; word++)
        run_taint_set(wave, NV_COLLECTIVE_OUT + word, taint, lanes);
}

/* The lanes that read one which is absent, has exited or is not in their mask. */
static run_taint taint_of_absent(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *members = nv_row_of(wave, NV_MEMBER_MASK),
                   *from = nv_row_of(wave, NV_COLLECTIVE_IN + 1);
    uint32_t misled = 0;
    if (lanes == UINT32_MAX && nv_lanes_with_mask(wave, lanes, lanes) == lanes)
        return (run_taint){0};
    /* A guess may have sent lanes away that the true input keeps. */
    if (!wave->launch->checks || run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        return (run_taint){0};

    /* A lane that is not in its own mask has been reported already. */
    for (unsigned lane = 0; lane < NV_LANES; lane++)
        misled |= (~(members[lane] & lanes) >> from[lane] % NV_LANES & 1) << lane & members[lane];
    misled &= lanes & ~(uint32_t)(run_taint_of(wave, NV_MEMBER_MASK).guessed |
                                  run_taint_of(wave, NV_COLLECTIVE_IN + 1).guessed);
    if (!misled)
        return (run_taint){0};

    unsigned lane = first_lane(misled);
    run_origin origin = {.insn = step->insn,
                         .rule = RULE_ABSENT_LANE,
                         .address = from[lane] % NV_LANES,
                         .wave = wave->index,
                         .lane = lane};
    return (run_taint){.undefined = {misled, misled}, .origin = run_origin_for(wave, origin)};
}

static void execute_shuffle(run_wave *wave, const run_step *step, uint32_t lanes)
{
    wave->exchanged_lanes = lanes;
    run_taint absent = taint_of_absent(wave, step, lanes);
    const uint32_t *values = nv_row_of(wave, NV_COLLECTIVE_IN), *from = values + NV_LANES;
    uint32_t *results = nv_row_of(wave, NV_COLLECTIVE_OUT);
    EACH_LANE (lane, lanes)
        results[lane] = values[from[lane] % NV_LANES];
    if (!run_undefined(absent) &&
        !((wave->busy[NV_COLLECTIVE_IN] | wave->busy[NV_COLLECTIVE_IN + 1] |
           wave->busy[NV_COLLECTIVE_OUT]) &
          RUN_TAINTED))
        return;

    run_taint given = run_taint_within(run_taint_of(wave, NV_COLLECTIVE_IN), lanes),
              moved = {.inputs = given.inputs,
                       .origin = given.origin,
                       .defined_bits = given.defined_bits};
    EACH_LANE (lane, lanes) {
        for (unsigned half = 0; half < 2; half++)
            moved.undefined[half] |= (given.undefined[half] >> from[lane] % NV_LANES & 1) << lane;
        moved.guessed |= (given.guessed >> from[lane] % NV_LANES & 1) << lane;
    }
    moved = run_taint_union(moved, absent);
    run_taint_set(wave, NV_COLLECTIVE_OUT,
                  run_taint_union(moved, run_taint_of(wave, NV_COLLECTIVE_IN + 1)), lanes);
}

nv_shuffled nv_add_shuffle(nv_emitter out, const nv_shuffle *shuffle)
{
    static const lane_op moves[] = {[NV_SHUFFLE_UP] = LANE_sub_32,
                                    [NV_SHUFFLE_DOWN] = LANE_add_32,
                                    [NV_SHUFFLE_BUTTERFLY] = LANE_xor_32};
    run_builder *builder = out.builder;
    nv_shuffle_mode mode = shuffle->mode;
    run_value lane = run_lane_numbers(builder), last = run_constant(NV_LANES - 1);

    run_value distance = APPLY(builder, and_32, shuffle->lane, last);
    run_value segment =
        APPLY(builder, extract_u32, shuffle->limits, run_constant(8), run_constant(5));
    run_value limit =
        APPLY(builder, insert, segment, lane, APPLY(builder, and_32, shuffle->limits, last));
    run_value from = mode == NV_SHUFFLE_INDEXED
                         ? APPLY(builder, insert, segment, lane, distance)
                         : run_apply(builder, moves[mode], lane, distance, RUN_NONE);
    run_value is_in_range = mode == NV_SHUFFLE_UP ? APPLY(builder, le_i32, limit, from)
                                                  : APPLY(builder, le_i32, from, limit);

    /* Temporaries do not last while other paths run, so the predicate is kept among the inputs. */
    nv_set_collective_input(out, 1, APPLY(builder, select_32, is_in_range, from, lane), 1);
    nv_set_collective_input(out, 0, shuffle->value, 1);
    if (shuffle->gives_predicate)
        nv_set_collective_input(out, 2, is_in_range, 1);
    converge(out, (nv_convergence){.execute = execute_shuffle, .kind = mode}, shuffle->member_mask);
    return (nv_shuffled){.value = run_register(NV_COLLECTIVE_OUT, 1),
                         .is_in_range = run_register(NV_COLLECTIVE_IN + 2, 1)};
}

/* Each lane gets the members that say yes, and those that say no. */
static void execute_vote(run_wave *wave, const run_step *step, uint32_t lanes)
{
    (void)step;
    wave->exchanged_lanes = lanes;
    const uint32_t *members = nv_row_of(wave, NV_MEMBER_MASK);
    uint32_t yes = (uint32_t)wave->simd->nonzero(nv_row_of(wave, NV_COLLECTIVE_IN), NV_LANES),
             *results = nv_row_of(wave, NV_COLLECTIVE_OUT);
    EACH_LANE (lane, lanes) {
        results[lane] = members[lane] & lanes & yes;
        results[NV_LANES + lane] = members[lane] & lanes & ~yes;
    }
    share_taint(wave, lanes, 1);
}

nv_ballot nv_add_vote(nv_emitter out, nv_vote_mode mode, run_value predicate, run_value member_mask)
{
    nv_set_collective_input(out, 0, predicate, 1);
    converge(out, (nv_convergence){.execute = execute_vote, .kind = mode}, member_mask);
    return ballot_of_results();
}

/* The kind of a match is its number of words, and this flag. */
enum { MATCHES_ALL = 4 };

/* Each lane gets the members that have its value, and those that do not. */
static void execute_match(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *members = nv_row_of(wave, NV_MEMBER_MASK),
                   *values = nv_row_of(wave, NV_COLLECTIVE_IN);
    uint32_t *results = nv_row_of(wave, NV_COLLECTIVE_OUT), words = kind_of(step) & ~MATCHES_ALL;
    EACH_LANE (lane, lanes) {
        uint32_t same = 0;
        for (unsigned other = 0, high = (words - 1) * NV_LANES; other < NV_LANES; other++)
            same |= (uint32_t)(values[other] == values[lane] &&
                               values[high + other] == values[high + lane])
                    << other;
        results[lane] = members[lane] & lanes & same;
        results[NV_LANES + lane] = members[lane] & lanes & ~same;
    }
    share_taint(wave, lanes, words);
}

nv_ballot nv_add_match(nv_emitter out, bool needs_all, run_value value, unsigned words,
                       run_value member_mask)
{
    nv_set_collective_input(out, 0, value, words);
    converge(
        out,
        (nv_convergence){.execute = execute_match, .kind = needs_all ? words | MATCHES_ALL : words},
        member_mask);
    return ballot_of_results();
}

static void execute_reduction(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *members = nv_row_of(wave, NV_MEMBER_MASK),
                   *values = nv_row_of(wave, NV_COLLECTIVE_IN);
    uint32_t *results = nv_row_of(wave, NV_COLLECTIVE_OUT), set = 0, total = 0;
    EACH_LANE (lane, lanes) {
        if (set != (members[lane] & lanes)) {
            set = members[lane] & lanes;
            total = values[first_lane(set)];
            EACH_LANE (other, set & (set - 1))
                wave->simd->uniform[kind_of(step)](&total, &total, &values[other], NULL, 1);
        }
        results[lane] = total;
    }
    share_taint(wave, lanes, 1);
}

run_value nv_add_reduction(nv_emitter out, lane_op operation, run_value value,
                           run_value member_mask)
{
    nv_set_collective_input(out, 0, value, 1);
    converge(out, (nv_convergence){.execute = execute_reduction, .kind = operation}, member_mask);
    return run_register(NV_COLLECTIVE_OUT, 1);
}

/* An election is a vote in which all say yes. Its own kind keeps it apart from true votes. */
run_value nv_add_election(nv_emitter out, run_value member_mask)
{
    nv_set_collective_input(out, 0, run_constant(1), 1);
    converge(out, (nv_convergence){.execute = execute_vote, .kind = NV_VOTE_MODES}, member_mask);
    return APPLY(out.builder, first_low_32, ballot_of_results().yes);
}
