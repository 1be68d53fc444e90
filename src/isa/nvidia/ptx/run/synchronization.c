/* bar, barrier and mbarrier. */
#include "isa/nvidia/common/barriers.h"
#include "isa/nvidia/common/mbarrier.h"
#include "isa/nvidia/ptx/run/translate.h"

/* The operands are the number and an optional count. A reduction has a result and a predicate too.
 */
static void run_named_barrier(ptx_translation *self, bool is_aligned)
{
    const ptx_insn *insn = self->insn;
    bool reduces = HAS(self, "red");
    uint32_t first = reduces ? 1 : 0;
    bool has_count = insn->operand_count == (reduces ? 4 : 2);

    nv_named_barrier barrier = {
        .number = READ(self, first, u32), .is_aligned = is_aligned, .waits = !HAS(self, "arrive")};
    barrier.thread_count = has_count ? READ(self, first + 1, u32) : run_constant(0);
    if (reduces) {
        barrier.predicate = READ(self, insn->operand_count - 1, pred);
        barrier.reduction = NV_POPC + ptx_choice(self, "popc|and|or");
    }
    nv_barrier_votes votes = nv_add_named_barrier(ptx_emitter(self), &barrier);
    if (!reduces)
        return;

    if (barrier.reduction == NV_POPC)
        ptx_write(self, insn->operands, votes.true_count, PTX_TYPE(u32));
    else if (barrier.reduction == NV_AND)
        ptx_write(self, insn->operands,
                  APPLY(self->builder, eq_u32, votes.true_count, votes.thread_count),
                  PTX_TYPE(pred));
    else
        ptx_write(self, insn->operands, APPLY(self->builder, nonzero_32, votes.true_count),
                  PTX_TYPE(pred));
}

void ptx_run_barrier(ptx_translation *self)
{
    bool is_aligned = ptx_is(self->insn, "bar") || HAS(self, "aligned");
    if (HAS(self, "warp"))
        nv_add_warp_barrier(ptx_emitter(self), READ(self, 0, b32));
    else if (!HAS(self, "cluster"))
        run_named_barrier(self, is_aligned);
    else if (HAS(self, "arrive"))
        nv_add_cluster_arrival(ptx_emitter(self), is_aligned, HAS(self, "relaxed"));
    else
        nv_add_cluster_wait(ptx_emitter(self), is_aligned);
}

/* Unlike an atomic, an operation on an mbarrier has block scope unless it names another. */
static run_ordering ordering_of(ptx_translation *self, run_semantics usual)
{
    return (run_ordering){HAS(self, "relaxed") ? RUN_RELAXED : usual,
                          HAS(self, "cluster") ? RUN_SCOPE_CLUSTER : RUN_SCOPE_BLOCK};
}

/* A generic address keeps its high word, which tells whether it is in shared memory at all. */
static run_value read_mbarrier(ptx_translation *self, uint32_t index)
{
    const ptx_value *operand = ptx_operand_at(self, index);
    const ptx_value *base = operand->kind == PTX_IS_ADDRESS ? operand->parts : operand;
    if (ptx_space_at(self, 0) == PTX_GENERIC && base->kind == PTX_IS_REGISTER && base->bits == 64)
        return ptx_read_address_value(self, index, PTX_GENERIC);
    return ptx_read_shared_address(self, index);
}

static void arrive(ptx_translation *self)
{
    const ptx_value *state = ptx_operand_at(self, 0);
    nv_mbarrier_form form = {.actions = NV_ARRIVES, .ordering = ordering_of(self, RUN_RELEASE)};
    if (HAS(self, "arrive_drop"))
        form.actions |= NV_DROPS_OUT;
    if (HAS(self, "expect_tx"))
        form.actions |= NV_EXPECTS_BYTES;
    if (HAS(self, "noComplete"))
        form.actions |= NV_MUST_NOT_COMPLETE;
    else
        form.may_be_remote = state->kind == PTX_IS_SINK;

    run_value amount = self->insn->operand_count > 2 ? READ(self, 2, u32) : run_constant(1);
    ptx_write(self, state,
              nv_add_mbarrier_change(ptx_emitter(self), form, read_mbarrier(self, 1), amount),
              PTX_TYPE(b64));
}

static void test_phase(ptx_translation *self)
{
    nv_mbarrier_form form = {.ordering = ordering_of(self, RUN_ACQUIRE),
                             .takes_parity = HAS(self, "parity")};
    run_value phase = form.takes_parity ? READ(self, 2, b32) : READ(self, 2, b64);
    ptx_write(self, ptx_operand_at(self, 0),
              nv_add_mbarrier_test(ptx_emitter(self), form, read_mbarrier(self, 1), phase),
              PTX_TYPE(pred));
}

/* For the forms that have no result. */
static void change(ptx_translation *self, unsigned actions, run_value amount)
{
    bool counts_bytes = actions & (NV_EXPECTS_BYTES | NV_COMPLETES_BYTES);
    nv_mbarrier_form form = {.actions = actions,
                             .ordering = ordering_of(self, RUN_RELAXED),
                             .may_be_remote = counts_bytes};
    nv_add_mbarrier_change(ptx_emitter(self), form, read_mbarrier(self, 0), amount);
}

void ptx_run_mbarrier(ptx_translation *self)
{
    if (ptx_is(self->insn, "cp")) {
        change(self, NV_TRACKS_COPIES | NV_ARRIVES, run_constant(HAS(self, "noinc")));
    } else if (HAS(self, "pending_count")) {
        ptx_write(self, ptx_operand_at(self, 0),
                  nv_add_pending_count(ptx_emitter(self), READ(self, 1, b64)), PTX_TYPE(b32));
    } else if (HAS(self, "test_wait|try_wait")) {
        test_phase(self);
    } else if (HAS(self, "arrive|arrive_drop")) {
        arrive(self);
    } else if (HAS(self, "inval")) {
        change(self, NV_INVALIDATES, run_constant(0));
    } else if (HAS(self, "init")) {
        run_value address = read_mbarrier(self, 0);
        nv_add_mbarrier_init(ptx_emitter(self), address, READ(self, 1, u32));
    } else {
        bool expects = ptx_choice(self, "complete_tx|expect_tx") == 1;
        change(self, expects ? NV_EXPECTS_BYTES : NV_COMPLETES_BYTES, READ(self, 1, u32));
    }
}
