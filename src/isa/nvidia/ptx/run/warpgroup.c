/* The instructions of a warpgroup: wgmma, with its fence, commit and wait, and setmaxnreg. */
#include "isa/nvidia/common/warpgroups.h"
#include "isa/nvidia/common/wgmma.h"
#include "isa/nvidia/ptx/run/matrices.h"
#include "isa/nvidia/ptx/run/tags.h"

static void read_a(ptx_translation *self, nv_wgmma *wgmma)
{
    const ptx_value *a = ptx_operand_at(self, 1);
    if (a->kind != PTX_IS_VECTOR) {
        wgmma->a_descriptor = READ(self, 1, b64);
        wgmma->a_bounds = ptx_bounds_of(self, a);
        return;
    }

    const ptx_value *elements = ptx_elements(self, a, NV_WGMMA_A_REGISTERS);
    for (unsigned i = 0; elements && i < NV_WGMMA_A_REGISTERS; i++)
        wgmma->a_values[i] = ptx_read(self, &elements[i], PTX_TYPE(b32));
    wgmma->a_registers = ptx_list_registers(self, a);
}

static void read_accumulators(ptx_translation *self, nv_wgmma *wgmma)
{
    unsigned count = nv_accumulator_count(wgmma);
    const ptx_value *elements = ptx_elements(self, self->insn->operands, count);
    for (unsigned i = 0; elements && i < count; i++)
        ptx_expect_result(self, &elements[i], PTX_TYPE(b32));
    wgmma->accumulators = ptx_list_registers(self, self->insn->operands);
}

/*
 * After scale-d, floats have imm-scale-a and imm-scale-b. Those of 16 bits then have imm-trans-a,
 * if A is in shared memory, and imm-trans-b.
 */
static void read_options(ptx_translation *self, nv_wgmma *wgmma)
{
    const ptx_value *operands = self->insn->operands;
    bool has_scales = wgmma->mma.a.element < RUN_SIGNED;
    bool has_trans_b = wgmma->mma.a.bits == 16;
    bool has_trans_a = has_trans_b && wgmma->a_descriptor.words;
    uint32_t count = 4 + 2 * has_scales + has_trans_a + has_trans_b;
    wgmma->scale_d = READ(self, 3, pred);
    if (!ptx_expect_operands(self, count, count))
        return;

    if (has_scales) {
        bool negates_a = (int32_t)ptx_immediate(self, &operands[4]) < 0;
        bool negates_b = (int32_t)ptx_immediate(self, &operands[5]) < 0;
        wgmma->is_negated = negates_a != negates_b;
    }
    wgmma->is_a_transposed = has_trans_a && ptx_immediate(self, &operands[count - 2]);
    wgmma->is_b_transposed = has_trans_b && ptx_immediate(self, &operands[count - 1]);
}

static void multiply(ptx_translation *self)
{
    nv_wgmma wgmma = {
        .mma = {.saturates = HAS(self, "satfinite"), .counts_differences = HAS(self, "xor")},
        .shape = ptx_shape_of(self)};
    if (!ptx_set_element(self, &wgmma.mma.d, ptx_type_at(self, 0)) ||
        !ptx_set_element(self, &wgmma.mma.a, ptx_type_at(self, 1)) ||
        !ptx_set_element(self, &wgmma.mma.b, ptx_type_at(self, 2)))
        return;
    if (!nv_wgmma_exists(&wgmma)) {
        ptx_lacking(self);
        return;
    }

    read_a(self, &wgmma);
    read_accumulators(self, &wgmma);
    read_options(self, &wgmma);
    wgmma.b_descriptor = READ(self, 2, b64);
    wgmma.b_bounds = ptx_bounds_of(self, ptx_operand_at(self, 2));
    wgmma.unfenced = ptx_find_unfenced(self, wgmma.accumulators, wgmma.a_registers);
    if (!self->obstacle.insn)
        nv_add_wgmma(ptx_emitter(self), &wgmma);
}

void ptx_run_wgmma(ptx_translation *self)
{
    bool is_fence = HAS(self, "fence");
    nv_converge_warpgroup(ptx_emitter(self), is_fence ? NV_WGMMA_FENCE : NV_WGMMA_OTHER);
    if (is_fence) {
        nv_add_wgmma_fence(ptx_emitter(self));
    } else if (HAS(self, "commit_group")) {
        nv_add_wgmma_commit(ptx_emitter(self));
    } else if (HAS(self, "wait_group")) {
        ptx_use_wait_operands(self);
        nv_add_wgmma_wait(ptx_emitter(self));
    } else {
        multiply(self);
    }
}

void ptx_run_setmaxnreg(ptx_translation *self)
{
    uint32_t count = (uint32_t)ptx_immediate(self, ptx_operand_at(self, 0));
    nv_add_setmaxnreg(ptx_emitter(self), ptx_choice(self, "dec|inc") == 1, count);
}
