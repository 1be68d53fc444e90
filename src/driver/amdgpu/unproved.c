#include "driver/amdgpu/unproved.h"

#include "amdgpu/ordering.h"

bool unproved_require(wait_plan *plan, const checker *check, const ir_code *code, bool is_resolved)
{
    const ir_function *function = check->function;
    uint64_t any = 0;
    amd_require_order(plan, function, code, false,
                      check->pedantic && function->entry->kind == IR_FUNCTION);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        if (function->insns[i].flow != IR_NEXT)
            plan->needs[i] &= function->insns[i].flow == IR_JUMP_INDIRECT ? AMD_SHARED_WRITE : 0;
        else if (!amd_is_barrier(&function->insns[i]))
            plan->needs[i] = check->pedantic ? plan->needs[i] : 0;
        else if (is_resolved)
            plan->needs[i] = 0;
        else if (!check->pedantic)
            plan->needs[i] &= AMD_SHARED_WRITE;
        any |= plan->needs[i];
    }
    return any;
}

void unproved_check(checker *check, const ir_code *code, bool is_resolved)
{
    enum { MOST_REPORTED = 64 };
    const ir_function *function = check->function;
    for (size_t i = 0; i < check->results->drafts.count; i++)
        is_resolved |= check->results->drafts.items[i].rule == rule_name(RULE_PENDING_AT_BARRIER);
    if (is_resolved && !check->pedantic)
        return;
    wait_plan plan = plan_new(function, check->scratch);
    if (!unproved_require(&plan, check, code, is_resolved))
        return;
    plan_missing_waits(check, &plan);
    const ir_insn **by_address = ir_by_address(function, check->scratch);
    for (uint32_t i = 0, reported = 0; i < function->insn_count && reported < MOST_REPORTED; i++) {
        const ir_insn *insn = &function->insns[i];
        if (!plan.orders[i])
            continue;
        bool is_barrier = amd_is_barrier(insn);
        check_draft *draft = check_report(
            check, RULE_UNPROVED_ORDER,
            is_barrier && plan.orders[i] & AMD_SHARED_WRITE ? IFL_WARNING : IFL_NOTE, insn, NULL,
            "does not wait for it",
            is_barrier ? "an access is in flight at this barrier, and not all LDS addresses are "
                         "known, so another wave may depend on it"
            : insn->flow != IR_NEXT
                ? "a write that may go to LDS is in flight at the return, and a barrier may follow"
                : "a store is in flight at this instruction, which may tell another "
                  "workgroup of it");
        check_note(draft, ir_insn_at(function, by_address, plan.latest_issuer[i]), NULL,
                   "issued here", "the access is issued here");
        draft->fix = "wait before it";
        draft->fix_code =
            check->machine->spell_wait(check->machine, plan.waits[i], &check->results->memory);
        reported++;
    }
}
