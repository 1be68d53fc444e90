/*
 * Code may add an argument to an index for global memory, and take it off again for shared memory.
 * So a guessed register is seen as a known part plus a numbered term. Copies, and sums with what is
 * known, keep the term. Two registers with one term differ by an amount that is no guess.
 */
#include "analysis/dry/guesses.h"

#include "emu/taint.h"

uint32_t dry_term_of(run_wave *wave, uint32_t reg)
{
    run_taint *taint = &wave->taints[reg];
    if (!(wave->busy[reg] & RUN_TAINTED) || run_undefined(*taint))
        return 0;
    if (!taint->term)
        taint->term = ++dry_wave_of(wave)->term_count;
    return taint->term;
}

/* The set of sources that a step adds to its result just as they are. */
static unsigned addends_of(const run_step *step)
{
    switch (step->number) {
    case LANE_move_32:
    case LANE_sub_32:
        return 1;
    case LANE_add_32:
        return 3;
    case LANE_add3:
        return 7;
    case LANE_shift_add:
        return 4;
    default:
        return 0;
    }
}

static bool has_common_term(run_wave *wave, const run_step *step)
{
    uint32_t term = dry_term_of(wave, step->sources[0].reg);
    return term && term == wave->taints[step->sources[1].reg].term;
}

static bool follow_term(run_wave *wave, const run_step *step, uint64_t lanes)
{
    unsigned addends = addends_of(step), tainted = 0;
    for (unsigned i = 0; addends && i < 3; i++)
        if (step->sources[i].span && wave->busy[step->sources[i].reg] & RUN_TAINTED)
            tainted |= 1U << i;
    uint32_t result = step->result.reg;
    bool writes_all_lanes = lanes == wave->all_lanes || run_is_uniform(wave->program, result);
    if (step->number == LANE_sub_32 && tainted == 3 && has_common_term(wave, step)) {
        run_taint_set(wave, result, (run_taint){0}, writes_all_lanes ? UINT64_MAX : lanes);
        return true;
    }
    if (!writes_all_lanes || !(tainted & addends) || tainted & (tainted - 1))
        return false;
    uint32_t source = step->sources[__builtin_ctz(tainted)].reg, term = dry_term_of(wave, source);
    if (!term)
        return false;
    run_taint taint = wave->taints[source];
    if (step->number != LANE_move_32 && run_is_uniform(wave->program, result))
        taint.guessed = UINT32_MAX;
    run_taint_set(wave, result, taint, UINT64_MAX);
    wave->taints[result].term = term;
    return true;
}

bool dry_taint_result(run_wave *wave, const run_step *step, uint64_t lanes)
{
    if (follow_term(wave, step, lanes))
        return true;
    if (step->sources[0].span == UINT32_MAX || step->sources[1].span == UINT32_MAX) {
        unsigned dependence = lane_signatures[step->number].dependence;
        if (dependence == LANE_MIXES || dependence == LANE_COMPARES ||
            dependence == LANE_MULTIPLIES)
            dry_note_wide_arithmetic(wave, step);
    }
    return false;
}
