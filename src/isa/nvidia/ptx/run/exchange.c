/* The instructions by which the lanes of a warp exchange values. */
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/paths.h"

static void bring(ptx_translation *self, unsigned slot, run_value value, unsigned words)
{
    run_assign(self->builder, run_register(PTX_BROUGHT + slot, words), value, PTX_ACTIVE);
}

/* Without .sync, which is from before sm_70, the lanes that happen to be there are the members. */
static void meet(ptx_translation *self, ptx_convergence meeting, uint32_t members)
{
    run_assign(self->builder, run_register(PTX_MEMBERS, 1),
               HAS(self, "sync") ? READ(self, members, b32) : run_register(PTX_ACTIVE, 1),
               PTX_ACTIVE);
    meeting.has_members = true;
    ptx_add_convergence(self, meeting);
}

static uint32_t kind_of(const run_step *step)
{
    return ((const ptx_convergence *)step->detail)->kind;
}

/* What any member brings spoils what all take. Equal values may hide it, so it is not reported. */
static void share_taint(run_wave *wave, uint32_t lanes, unsigned words)
{
    run_taint taint =
        run_taint_everywhere(run_taint_within(run_taint_by_lane(wave, PTX_BROUGHT, words), lanes));
    for (unsigned word = 0; word < 2; word++)
        run_taint_set(wave, PTX_TAKEN + word, taint, lanes);
}

/* The lanes that read one which is absent, has exited or is not in their mask. */
static run_taint taint_of_absent(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *members = ptx_row_of(wave, PTX_MEMBERS),
                   *from = ptx_row_of(wave, PTX_BROUGHT + 1);
    static const _Alignas(64) uint32_t zeros[PTX_LANES];
    uint32_t misled = 0;
    if (lanes == UINT32_MAX &&
        (uint32_t)wave->simd->follows(members, zeros, lanes, PTX_LANES) == lanes)
        return (run_taint){0};
    /* A guess may have sent lanes away that the real input keeps. */
    if (!wave->launch->checks || run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        return (run_taint){0};
    for (unsigned lane = 0; lane < PTX_LANES; lane++)
        misled |= (~(members[lane] & lanes) >> from[lane] % PTX_LANES & 1) << lane;
    misled &= lanes & ~(uint32_t)(run_taint_of(wave, PTX_MEMBERS).guessed |
                                  run_taint_of(wave, PTX_BROUGHT + 1).guessed);
    if (!misled)
        return (run_taint){0};
    unsigned lane = first_lane(misled);
    run_origin origin = {step->insn, RULE_ABSENT_LANE, from[lane] % PTX_LANES, wave->index, lane};
    return (run_taint){{misled, misled}, .origin = run_origin_for(wave, origin)};
}

static void hold_shuffle(run_wave *wave, const run_step *step, uint32_t lanes)
{
    run_taint absent = taint_of_absent(wave, step, lanes);
    const uint32_t *values = ptx_row_of(wave, PTX_BROUGHT), *from = values + PTX_LANES;
    uint32_t *taken = ptx_row_of(wave, PTX_TAKEN);
    EACH_LANE (lane, lanes)
        taken[lane] = values[from[lane] % PTX_LANES];
    if (!run_undefined(absent) &&
        !((wave->busy[PTX_BROUGHT] | wave->busy[PTX_BROUGHT + 1] | wave->busy[PTX_TAKEN]) &
          RUN_TAINTED))
        return;
    run_taint given = run_taint_within(run_taint_of(wave, PTX_BROUGHT), lanes),
              moved = {.inputs = given.inputs, .origin = given.origin};
    EACH_LANE (lane, lanes) {
        for (unsigned half = 0; half < 2; half++)
            moved.undefined[half] |= (given.undefined[half] >> from[lane] % PTX_LANES & 1) << lane;
        moved.guessed |= (given.guessed >> from[lane] % PTX_LANES & 1) << lane;
    }
    moved = run_taint_union(moved, absent);
    run_taint_set(wave, PTX_TAKEN, run_taint_union(moved, run_taint_of(wave, PTX_BROUGHT + 1)),
                  lanes);
}

void ptx_run_shuffle(ptx_translation *self)
{
    enum { UP, DOWN, BUTTERFLY, INDEXED };
    static const lane_op moves[] = {LANE_sub_32, LANE_add_32, LANE_xor_32};
    run_builder *builder = self->builder;
    int mode = ptx_choice(self, "up|down|bfly|idx");
    const ptx_value *results[2];
    run_value lane = run_lane_numbers(builder), last = run_constant(PTX_LANES - 1),
              limits = READ(self, 3, b32);
    run_value distance = APPLY(builder, and_32, READ(self, 2, b32), last);
    run_value segment = APPLY(builder, extract_u32, limits, run_constant(8), run_constant(5));
    run_value limit = APPLY(builder, insert, segment, lane, APPLY(builder, and_32, limits, last));
    run_value from = mode == INDEXED ? APPLY(builder, insert, segment, lane, distance)
                                     : run_apply(builder, moves[mode], lane, distance, RUN_NONE);
    run_value is_inside =
        mode == UP ? APPLY(builder, le_i32, limit, from) : APPLY(builder, le_i32, from, limit);
    ptx_split_pair(self->insn->operands, results);
    bring(self, 1, APPLY(builder, select_32, is_inside, from, lane), 1);
    bring(self, 0, READ(self, 1, b32), 1);
    if (results[1]->kind != PTX_IS_SINK)
        bring(self, 2, is_inside, 1);
    meet(self, (ptx_convergence){hold_shuffle, (uint32_t)mode}, 4);
    ptx_write(self, results[0], run_register(PTX_TAKEN, 1), PTX_TYPE(b32));
    ptx_write(self, results[1], run_register(PTX_BROUGHT + 2, 1), PTX_TYPE(pred));
}

/* Each lane takes the members that say yes, and those that say no. */
static void hold_vote(run_wave *wave, const run_step *step, uint32_t lanes)
{
    (void)step;
    const uint32_t *members = ptx_row_of(wave, PTX_MEMBERS);
    uint32_t yes = (uint32_t)wave->simd->nonzero(ptx_row_of(wave, PTX_BROUGHT), PTX_LANES),
             *taken = ptx_row_of(wave, PTX_TAKEN);
    EACH_LANE (lane, lanes) {
        taken[lane] = members[lane] & lanes & yes;
        taken[PTX_LANES + lane] = members[lane] & lanes & ~yes;
    }
    share_taint(wave, lanes, 1);
}

void ptx_run_vote(ptx_translation *self)
{
    run_builder *builder = self->builder;
    run_value yes = run_register(PTX_TAKEN, 1), no = run_register(PTX_TAKEN + 1, 1);
    bring(self, 0, READ(self, 1, pred), 1);
    meet(self, (ptx_convergence){hold_vote}, 2);
    if (HAS(self, "ballot"))
        ptx_write(self, self->insn->operands, yes, PTX_TYPE(b32));
    else if (HAS(self, "any"))
        ptx_write(self, self->insn->operands, APPLY(builder, nonzero_32, yes), PTX_TYPE(pred));
    else
        ptx_write(
            self, self->insn->operands,
            APPLY(builder, is_zero_32, HAS(self, "uni") ? APPLY(builder, min_u32, yes, no) : no),
            PTX_TYPE(pred));
}

/* Each lane takes the members that have its value, and those that do not. */
static void hold_match(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *members = ptx_row_of(wave, PTX_MEMBERS),
                   *values = ptx_row_of(wave, PTX_BROUGHT);
    uint32_t *taken = ptx_row_of(wave, PTX_TAKEN), words = kind_of(step);
    EACH_LANE (lane, lanes) {
        uint32_t same = 0;
        for (unsigned other = 0, high = (words - 1) * PTX_LANES; other < PTX_LANES; other++)
            same |= (uint32_t)(values[other] == values[lane] &&
                               values[high + other] == values[high + lane])
                    << other;
        taken[lane] = members[lane] & lanes & same;
        taken[PTX_LANES + lane] = members[lane] & lanes & ~same;
    }
    share_taint(wave, lanes, words);
}

void ptx_run_match(ptx_translation *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    const ptx_value *results[2];
    run_value same = run_register(PTX_TAKEN, 1), others = run_register(PTX_TAKEN + 1, 1);
    bool needs_all = ptx_choice(self, "any|all") == 1;
    ptx_split_pair(self->insn->operands, results);
    bring(self, 0, ptx_read(self, &self->insn->operands[1], type), ptx_words_in(type));
    meet(self, (ptx_convergence){hold_match, ptx_words_in(type)}, 2);
    ptx_write_loosely(self, results[0],
                      needs_all ? APPLY(self->builder, select_32, others, run_constant(0), same)
                                : same,
                      PTX_TYPE(b32));
    ptx_write(self, results[1], APPLY(self->builder, is_zero_32, others), PTX_TYPE(pred));
}

static void hold_reduction(run_wave *wave, const run_step *step, uint32_t lanes)
{
    const uint32_t *members = ptx_row_of(wave, PTX_MEMBERS),
                   *values = ptx_row_of(wave, PTX_BROUGHT);
    uint32_t *taken = ptx_row_of(wave, PTX_TAKEN), set = 0, total = 0;
    EACH_LANE (lane, lanes) {
        if (set != (members[lane] & lanes)) {
            set = members[lane] & lanes;
            total = values[first_lane(set)];
            EACH_LANE (other, set & (set - 1))
                wave->simd->uniform[kind_of(step)](&total, &total, &values[other], NULL, 1);
        }
        taken[lane] = total;
    }
    share_taint(wave, lanes, 1);
}

void ptx_run_redux(ptx_translation *self)
{
    static const lane_op operations[][2] = {
        {LANE_add_32, LANE_add_32}, {LANE_min_u32, LANE_min_i32}, {LANE_max_u32, LANE_max_i32},
        {LANE_and_32, LANE_and_32}, {LANE_or_32, LANE_or_32},     {LANE_xor_32, LANE_xor_32}};
    const ptx_type *type = ptx_type_at(self, 0);
    int choice = ptx_choice(self, "add|min|max|and|or|xor");
    bring(self, 0, READ(self, 1, b32), 1);
    meet(self, (ptx_convergence){hold_reduction, operations[choice][type->class == PTX_SIGNED]}, 2);
    ptx_write(self, self->insn->operands, run_register(PTX_TAKEN, 1), PTX_TYPE(b32));
}

void ptx_run_elect(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_value *results[2];
    ptx_split_pair(self->insn->operands, results);
    bring(self, 0, run_constant(1), 1);
    meet(self, (ptx_convergence){hold_vote, 1}, 1);
    run_value leader = APPLY(builder, first_low_32, run_register(PTX_TAKEN, 1));
    ptx_write(self, results[1], APPLY(builder, eq_u32, leader, run_lane_numbers(builder)),
              PTX_TYPE(pred));
    ptx_write(self, results[0], leader, PTX_TYPE(b32));
}
