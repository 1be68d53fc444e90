/*
 * A release writes the L2 cache back, waits, and only then sets its flag. The write-back counts
 * like a load or a store, and the flag can overtake it.
 */
#include "analysis/distance.h"
#include "diag/causes.h"
#include "isa/amdgpu/ordering.h"

static bool writes_back(const ir_insn *insn)
{
    return insn->queues && amd_rows[insn->opcode].traits & T_WRITES_BACK;
}

static bool has_write_back(const ir_function *function)
{
    for (uint32_t i = 0; i < function->insn_count; i++)
        if (writes_back(&function->insns[i]))
            return true;
    return false;
}

static bool may_set_flag(const ir_function *function, const ir_insn *insn)
{
    return insn->classes & (C_VMEM | C_SMEM) && amd_rows[insn->opcode].traits & T_STORES &&
           !(insn->classes & C_M0_INDEX) &&
           !(insn->flags & IR_SPILLS && !(insn->classes & C_RESOURCE_VMEM)) &&
           amd_may_signal(function, function->code, insn);
}

void amd_require_write_backs(wait_plan *plan, const ir_function *function)
{
    if (!has_write_back(function))
        return;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        plan->leaves[i] |= writes_back(insn) ? AMD_WRITE_BACK : 0;
        plan->needs[i] |= may_set_flag(function, insn) ? AMD_WRITE_BACK : 0;
    }
}

/* The write-back that is nearest before a flag, of those that are still in flight there. */
static const ir_insn *nearest_write_back(const ir_function *function, const ir_block *block,
                                         const ir_insn *flag, uint32_t *distance)
{
    const ir_insn *nearest = NULL;
    for (const ir_block *from = function->blocks; from < function->blocks + function->block_count;
         from++) {
        IR_EACH_INSN (insn, function, from) {
            if (!writes_back(insn))
                continue;
            flight origin = {
                .block = from, .insn = insn, .queue = (uint8_t)__builtin_ctz(insn->queues)};
            uint32_t found = flight_distance(function, origin, flight_passes, block, flag);
            if (found && (!nearest || found < *distance)) {
                nearest = insn;
                *distance = found;
            }
        }
    }
    return nearest;
}

/* Tells whether this copy of the instruction has the fault. */
static bool report(checker *check, const ir_block *block, const ir_insn *flag,
                   const uint8_t waits[IR_MAX_COUNTERS])
{
    uint32_t distance = 0;
    const ir_insn *write_back = nearest_write_back(check->function, block, flag, &distance);
    if (!write_back)
        return false;
    diagnostic *diag = check_report(
        check, RULE_PENDING_WRITE_BACK, IFL_ERROR, flag, NULL, "may arrive first",
        check_text(
            check,
            "%s is still in flight at this %s, so whoever sees its value may not yet see the data",
            check_mnemonic(check, write_back), check_mnemonic(check, flag)));
    diag->distance = distance;
    check_note(diag, write_back, NULL, "issued here",
               check_text(check, "the write-back issues %s earlier, and no wait covers it",
                          check_count_text(check, distance, "instruction")));
    diag->fix = "wait before this instruction";
    diag->edit = edit_wait(write_back->address, flag->address, EDIT_AWAITS_ORDER);
    diag->fix_code = check->machine->spell_wait(check->machine, waits, &check->results->memory);
    return true;
}

void amd_check_write_backs(checker *check)
{
    const ir_function *function = check->function;
    if (!amd_isa_has(((const amd_machine *)check->machine)->isa, FEATURE_L2_WRITE_BACK) ||
        !has_write_back(function))
        return;
    wait_plan plan = plan_new(function, check->scratch);
    amd_require_write_backs(&plan, function);
    plan_missing_waits(check, &plan);

    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++)
        for (uint32_t i = block->first; i < block->first + block->count; i++)
            if (plan.orders[i] && report(check, block, &function->insns[i], plan.waits[i]))
                plan.orders[i] = 0;
}
