/* Scalar loads that bring the same data as others. */
#include "base/table.h"
#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/ordering.h"

static bool have_same_address_registers(const ir_insn *a, const ir_insn *b)
{
    if (a->operand_count != b->operand_count)
        return false;
    for (unsigned i = 0; i < a->operand_count; i++) {
        const ir_operand *one = &a->operands[i], *other = &b->operands[i];
        bool is_same = one->reg == other->reg && one->count == other->count;
        if ((one->roles | other->roles) & IR_ADDRESS && !is_same)
            return false;
    }
    return true;
}

/* Tells whether the address, or what it points to, may change from earlier on. */
static bool is_disturbed(const ir_insn *earlier, const ir_insn *later)
{
    for (const ir_insn *insn = earlier; insn < later; insn++) {
        if (amd_rows[insn->opcode].traits & (T_STORES | T_ORDERS))
            return true;
        IR_EACH_OPERAND (address, later) {
            for (uint32_t i = 0; address->roles & IR_ADDRESS && i < address->count; i++)
                if (ir_writer(insn, address->reg + i))
                    return true;
        }
    }
    return false;
}

static bool loads_whole_words(const ir_insn *insn)
{
    return table_matches("s_load_dword*|s_load_b*|s_buffer_load_dword*|s_buffer_load_b*",
                         amd_rows[insn->opcode].mnemonic);
}

/* Tells whether the offsets of two scalar loads differ by as much as their first registers do. */
static bool are_in_step(const ir_function *function, const ir_insn *earlier, const ir_insn *later)
{
    amd_insn first = amd_decode_again(function, function->code, earlier);
    amd_insn second = amd_decode_again(function, function->code, later);
    /* An offset that counts words may also be a literal, which no field shows. */
    if (amd_isas[first.isa].encoding.smem_offset_unit != 1)
        return first.size == second.size && memcmp(first.words, second.words, first.size) == 0;
    uint32_t registers_apart = ir_result(later)->reg - ir_result(earlier)->reg;
    return amd_get(&second, F_OFFSET) - amd_get(&first, F_OFFSET) == 4 * registers_apart;
}

bool amd_loads_arguments(const ir_function *function, const ir_insn *insn, uint32_t *offset)
{
    if (!(insn->classes & C_SMEM) || insn->classes & C_SCALAR_BUFFER || !loads_whole_words(insn))
        return false;
    unsigned address_count = 0;
    IR_EACH_OPERAND (operand, insn)
        address_count += (operand->roles & IR_ADDRESS) != 0;
    if (address_count != 1 ||
        ir_with_role(insn, IR_ADDRESS)->reg != function->entry->argument_pointer)
        return false;
    amd_insn decoded = amd_decode_again(function, function->code, insn);
    *offset = amd_get(&decoded, F_OFFSET);
    return amd_isas[decoded.isa].encoding.smem_offset_unit == 1;
}

bool amd_loads_again(const ir_function *function, const ir_block *block, const ir_insn *earlier,
                     const ir_insn *later)
{
    bool is_straight = earlier >= function->insns + block->first && earlier < later;
    if (!is_straight || !(later->classes & C_SMEM) || !loads_whole_words(earlier) ||
        !loads_whole_words(later))
        return false;
    /* A load that goes past the cache is meant to see changes. */
    if (amd_may_signal(function, function->code, earlier) ||
        amd_may_signal(function, function->code, later))
        return false;
    return have_same_address_registers(earlier, later) && !is_disturbed(earlier, later) &&
           are_in_step(function, earlier, later);
}
