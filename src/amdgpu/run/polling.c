/* A volatile LDS read has no mark, so a loop that waits on a flag is known by its shape. */
#include "amdgpu/run/memory.h"

enum { LONGEST_LOOP = 96 }; /* in bytes */

static bool lower_at(const amd_kernel *kernel, uint32_t address, ir_insn *effects,
                     ir_operand *operands)
{
    amd_insn insn;
    if (!amd_kernel_decode(kernel, address, &insn))
        return false;
    amd_lower(&insn, address, effects, operands);
    bool only_loads = !(insn.row->traits & (T_STORES | T_ORDERS)) || !insn.operand_count;
    return only_loads && amd_meaning_of(insn.row)->translate != amd_run_barrier;
}

bool amd_polls(const amd_translation *self)
{
    const ir_operand *address = ir_with_role(self->effects, IR_ADDRESS);
    uint32_t load = self->effects->address, end = self->next;
    ir_operand operands[IR_MAX_OPERANDS];
    ir_insn insn = {0};
    bool is_tested = false;
    do {
        if (!address || end - load > LONGEST_LOOP || !lower_at(self->kernel, end, &insn, operands))
            return false;
        end += insn.size;
    } while (!ir_is_conditional(&insn) || insn.value > load);
    if (end - insn.value > LONGEST_LOOP)
        return false;
    for (uint32_t at = insn.value; at < end; at += insn.size) {
        if (!lower_at(self->kernel, at, &insn, operands))
            return false;
        /* A constant address may be set again each time round. */
        bool is_constant = !ir_with_role(&insn, R_SCALAR_DATA | R_VECTOR_SOURCE | IR_ADDRESS);
        if (ir_writer(&insn, address->reg) && !is_constant && at != load)
            return false;
        const ir_operand *source = ir_with_role(&insn, R_VECTOR_SOURCE);
        is_tested |= at > load && insn.classes & (C_WRITES_SGPR | C_CMPX) && source;
    }
    return is_tested && !ir_writer(self->effects, address->reg);
}
