#include "amdgpu/catalyst/habits.h"

#include "amdgpu/machine.h"

static bool is_habit(const check_draft *draft, const ir_insn *first, const ir_insn *second)
{
    bool passes_lane_test = false, replaces_vcc = false;
    for (const ir_insn *insn = first + 1; insn < second; insn++) {
        passes_lane_test |= g_str_equal(amd_rows[insn->opcode].mnemonic, "s_cbranch_execz");
        replaces_vcc |= insn->classes & C_SALU && ir_writer(insn, AMD_VCC);
    }
    /* It counts a wait as done though no lane takes it, and keeps track of lanes in nested ifs. */
    if (draft->rule == rule_name(RULE_SOURCE_OVERWRITTEN))
        return passes_lane_test;
    if (draft->rule == rule_name(RULE_UNCLEARED))
        return first->classes & C_SMEM;
    /* LLVM's hazard is known for the descriptor of a scalar buffer load, and not for its offset. */
    bool is_offset =
        first->classes & C_SALU && second->classes & C_SCALAR_BUFFER && draft->at.position == 2;
    return draft->rule == rule_name(RULE_WAIT_STATES) &&
           (is_offset || (second->classes & C_DIV_FMAS && replaces_vcc));
}

static int compare_addresses(const void *left, const void *right)
{
    uint32_t a = ((const ir_insn *)left)->address, b = ((const ir_insn *)right)->address;
    return (a > b) - (a < b);
}

void cal_excuse_habits(checker *check)
{
    size_t count = check->function->insn_count;
    if (!count)
        return;
    ir_insn *insns = arena_copy(check->scratch, check->function->insns, count * sizeof *insns);
    qsort(insns, count, sizeof *insns, compare_addresses);
    for (size_t i = 0; i < check->results->drafts.count; i++) {
        check_draft *draft = &check->results->drafts.items[i];
        const ir_insn *first = bsearch(&(ir_insn){.address = draft->notes->address}, insns, count,
                                       sizeof *insns, compare_addresses),
                      *second = bsearch(&(ir_insn){.address = draft->at.address}, insns, count,
                                        sizeof *insns, compare_addresses);
        if (draft->note_count && first && second && is_habit(draft, first, second))
            draft->severity = IFL_NOTE;
    }
}
