/* shfl, vote, match, redux and elect. */
#include "isa/nvidia/common/collectives.h"
#include "isa/nvidia/ptx/run/translate.h"

/* Without .sync, which is from before sm_70, the lanes that happen to be there are the members. */
static run_value read_member_mask(ptx_translation *self, uint32_t index)
{
    return HAS(self, "sync") ? READ(self, index, b32) : run_register(NV_ACTIVE, 1);
}

void ptx_run_shuffle(ptx_translation *self)
{
    const ptx_value *results[2];
    ptx_split_pair(self->insn->operands, results);

    nv_shuffle shuffle = {.mode = (nv_shuffle_mode)ptx_choice(self, "up|down|bfly|idx"),
                          .gives_predicate = results[1]->kind != PTX_IS_SINK};
    shuffle.value = READ(self, 1, b32);
    shuffle.lane = READ(self, 2, b32);
    shuffle.limits = READ(self, 3, b32);
    shuffle.member_mask = read_member_mask(self, 4);

    nv_shuffled shuffled = nv_add_shuffle(ptx_emitter(self), &shuffle);
    ptx_write(self, results[0], shuffled.value, PTX_TYPE(b32));
    ptx_write(self, results[1], shuffled.is_in_range, PTX_TYPE(pred));
}

void ptx_run_vote(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_value *result = self->insn->operands;
    run_value predicate = READ(self, 1, pred);
    nv_vote_mode mode = (nv_vote_mode)ptx_choice(self, "all|any|uni|ballot");
    nv_ballot votes = nv_add_vote(ptx_emitter(self), mode, predicate, read_member_mask(self, 2));

    if (mode == NV_VOTE_BALLOT) {
        ptx_write(self, result, votes.yes, PTX_TYPE(b32));
    } else if (mode == NV_VOTE_ANY) {
        ptx_write(self, result, APPLY(builder, nonzero_32, votes.yes), PTX_TYPE(pred));
    } else {
        run_value dissent =
            mode == NV_VOTE_UNIFORM ? APPLY(builder, min_u32, votes.yes, votes.no) : votes.no;
        ptx_write(self, result, APPLY(builder, is_zero_32, dissent), PTX_TYPE(pred));
    }
}

void ptx_run_match(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_type *type = ptx_type_at(self, 0);
    const ptx_value *results[2];
    ptx_split_pair(self->insn->operands, results);

    run_value value = ptx_read(self, &self->insn->operands[1], type);
    bool needs_all = ptx_choice(self, "any|all") == 1;
    nv_ballot matches = nv_add_match(ptx_emitter(self), needs_all, value, ptx_words_in(type),
                                     read_member_mask(self, 2));

    run_value mask = needs_all ? APPLY(builder, select_32, matches.no, run_constant(0), matches.yes)
                               : matches.yes;
    ptx_write_loosely(self, results[0], mask, PTX_TYPE(b32));
    ptx_write(self, results[1], APPLY(builder, is_zero_32, matches.no), PTX_TYPE(pred));
}

void ptx_run_redux(ptx_translation *self)
{
    /* Each row has the unsigned operation and the signed one. */
    static const lane_op operations[][2] = {
        {LANE_add_32, LANE_add_32}, {LANE_min_u32, LANE_min_i32}, {LANE_max_u32, LANE_max_i32},
        {LANE_and_32, LANE_and_32}, {LANE_or_32, LANE_or_32},     {LANE_xor_32, LANE_xor_32}};
    bool is_signed = ptx_type_at(self, 0)->class == PTX_SIGNED;
    lane_op operation = operations[ptx_choice(self, "add|min|max|and|or|xor")][is_signed];

    run_value value = READ(self, 1, b32);
    run_value total =
        nv_add_reduction(ptx_emitter(self), operation, value, read_member_mask(self, 2));
    ptx_write(self, self->insn->operands, total, PTX_TYPE(b32));
}

void ptx_run_elect(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_value *results[2];
    ptx_split_pair(self->insn->operands, results);

    run_value leader = nv_add_election(ptx_emitter(self), read_member_mask(self, 1));
    ptx_write(self, results[1], APPLY(builder, eq_u32, leader, run_lane_numbers(builder)),
              PTX_TYPE(pred));
    ptx_write(self, results[0], leader, PTX_TYPE(b32));
}
