#include "isa/amdgpu/catalyst/habits.h"

#include "isa/amdgpu/machine.h"

static bool is_habit(const diagnostic *diag, const ir_insn **from, const ir_insn **to)
{
    const ir_insn *first = *from, *second = *to;
    bool passes_lane_test = false, replaces_vcc = false;
    for (from++; from < to; from++) {
        const ir_insn *insn = *from;
        passes_lane_test |= g_str_equal(amd_rows[insn->opcode].mnemonic, "s_cbranch_execz");
        replaces_vcc |= insn->classes & C_SALU && ir_writer(insn, AMD_VCC);
    }
    /* Its compiler relies on a wait that s_cbranch_execz skips, and tracks lanes in nested ifs. */
    if (diag->rule == rule_name(RULE_SOURCE_OVERWRITTEN))
        return passes_lane_test;
    if (diag->rule == rule_name(RULE_UNCLEARED))
        return first->classes & C_SMEM;
    /* LLVM's hazard is known for the descriptor of a scalar buffer load, and not for its offset. */
    bool is_offset =
        first->classes & C_SALU && second->classes & C_SCALAR_BUFFER && diag->at.position == 2;
    return diag->rule == rule_name(RULE_WAIT_STATES) &&
           (is_offset || (second->classes & C_DIV_FMAS && replaces_vcc));
}

void cal_excuse_habits(checker *check)
{
    const ir_function *function = check->function;
    const ir_insn **by_address = ir_by_address(function, check->scratch);
    for (size_t i = 0; i < check->results->diagnostics.count; i++) {
        diagnostic *diag = &check->results->diagnostics.items[i];
        size_t first = ir_index_at(function, by_address, diag->notes->address),
               second = ir_index_at(function, by_address, diag->at.address);
        if (diag->note_count && is_habit(diag, by_address + first, by_address + second))
            diag->severity = IFL_NOTE;
    }
}
