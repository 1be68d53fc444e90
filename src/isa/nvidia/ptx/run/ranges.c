/* The shared addresses that an instruction uses by other means than a load or a store. */
#include "isa/nvidia/common/ranges.h"
#include "isa/nvidia/ptx/run/tags.h"

enum { MBARRIER_BYTES = 8 };

static void check_operand(ptx_translation *self, uint32_t index, run_access_kind kind,
                          run_value bytes)
{
    const ptx_value *operand = &self->insn->operands[index];
    if (operand->kind == PTX_IS_ADDRESS && operand->parts->tag)
        nv_add_range_check(ptx_emitter(self), kind, ptx_read_address(self, operand, PTX_SHARED),
                           bytes, NV_LANES);
}

void ptx_check_ranges(ptx_translation *self)
{
    const ptx_insn *insn = self->insn;
    const ptx_opcode *opcode = self->opcode;
    if (insn->kind != PTX_PLAIN || !ptx_has_shared_neighbours(self->kernel->code))
        return;

    bool is_bulk = ptx_is(insn, "cp") && ptx_has(opcode, "bulk") && opcode->space_count == 2;
    bool is_remote_store = (ptx_is(insn, "st") || ptx_is(insn, "red")) && ptx_has(opcode, "async");
    for (uint32_t i = 0; is_bulk && !ptx_has(opcode, "tensor") && i < 2; i++)
        if (opcode->spaces[i] == PTX_SHARED)
            check_operand(self, i, i ? RUN_LOAD : RUN_STORE, READ(self, 2, u32));
    if (is_remote_store && opcode->type_count) {
        unsigned count = insn->operands[1].kind == PTX_IS_VECTOR ? insn->operands[1].count : 1;
        check_operand(self, 0, RUN_STORE, run_constant(count * opcode->types[0]->bits / 8));
    }

    /* An mbarrier comes after the destination and the source, where there are those. */
    bool moves_data = is_bulk || is_remote_store;
    if (!moves_data && !ptx_is(insn, "mbarrier") &&
        !(ptx_is(insn, "cp") && ptx_has(opcode, "mbarrier")))
        return;
    run_access_kind kind = ptx_has(opcode, "test_wait|try_wait") ? RUN_LOAD : RUN_STORE;
    for (uint32_t i = moves_data ? 2 : 0; i < insn->operand_count; i++)
        check_operand(self, i, kind, run_constant(MBARRIER_BYTES));
}
