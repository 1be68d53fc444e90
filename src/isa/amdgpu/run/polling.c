/*
 * A volatile LDS read has no mark, so a loop that waits on a flag is known by its shape. Other
 * loads have one mark for volatile and for atomic, so a load of data is known by where its value
 * goes.
 */
#include "isa/amdgpu/run/memory.h"

enum { LONGEST_LOOP = 96, LONGEST_WAY = 256 }; /* in bytes */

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
        if (!lower_at(self->kernel, at, &insn, operands) && at != load)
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

/* Gives the roles in which an instruction reads the derived registers, and updates that set. */
static uint32_t follow(const ir_insn *insn, GHashTable *derived)
{
    uint32_t roles = 0;
    bool reads = false;
    IR_EACH_OPERAND (operand, insn) {
        for (uint32_t i = 0; operand->access & IR_READ && i < operand->count; i++) {
            bool is_derived = g_hash_table_contains(derived, GUINT_TO_POINTER(operand->reg + i));
            reads |= is_derived;
            roles |= is_derived ? (uint32_t)operand->roles : 0;
        }
    }
    IR_EACH_OPERAND (operand, insn) {
        for (uint32_t i = 0; operand->access & IR_WRITE && i < operand->count; i++) {
            if (reads)
                g_hash_table_add(derived, GUINT_TO_POINTER(operand->reg + i));
            else
                g_hash_table_remove(derived, GUINT_TO_POINTER(operand->reg + i));
        }
    }
    return roles;
}

bool amd_loads_data(const amd_translation *self)
{
    const ir_operand *result = ir_result(self->effects);
    g_autoptr(GHashTable) derived = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; result && i < result->count; i++)
        g_hash_table_add(derived, GUINT_TO_POINTER(result->reg + i));

    ir_operand operands[IR_MAX_OPERANDS];
    ir_insn effects;
    amd_insn insn;
    bool is_stored = false;
    for (uint32_t at = self->next;
         at - self->next < LONGEST_WAY && amd_kernel_decode(self->kernel, at, &insn);
         at += effects.size) {
        amd_lower(&insn, at, &effects, operands);
        uint32_t roles = follow(&effects, derived);
        bool is_tested = roles & R_VECTOR_SOURCE && effects.classes & (C_WRITES_SGPR | C_CMPX);
        if (is_tested || (roles & IR_STORED && insn.row->traits & T_COMPARE_SWAP))
            return false;
        is_stored |= (roles & IR_STORED) != 0;
        if (effects.flow != IR_NEXT)
            break;
    }
    return is_stored;
}
