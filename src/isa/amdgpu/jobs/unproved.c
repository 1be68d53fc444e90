#include "isa/amdgpu/jobs/unproved.h"

#include "isa/amdgpu/jobs/rings.h"
#include "isa/amdgpu/ordering.h"

/* The address of the last store or atomic that may be a flag for other workgroups, or 0. */
static uint32_t last_flag_write(const ir_function *function, const ir_code *code)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        if (insn->classes & C_VMEM && amd_rows[insn->opcode].traits & T_STORES &&
            amd_may_signal(function, code, insn))
            last = MAX(last, insn->address);
    }
    return last;
}

bool unproved_require(wait_plan *plan, const checker *check, const ir_code *code, bool is_resolved)
{
    const ir_function *function = check->function;
    uint64_t any = 0;
    /* The dry run has one workgroup, so it cannot clear a store that a later flag may announce. */
    uint32_t last_flag = check->pedantic ? last_flag_write(function, code) : 0;
    amd_require_order(plan, function, code, false,
                      check->pedantic && function->entry->kind == IR_FUNCTION);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        if (function->insns[i].flow != IR_NEXT)
            plan->needs[i] &= function->insns[i].flow == IR_JUMP_INDIRECT ? AMD_SHARED_WRITE : 0;
        else if (!amd_is_barrier(&function->insns[i]))
            plan->needs[i] = check->pedantic ? plan->needs[i] : 0;
        else if (is_resolved)
            plan->needs[i] &=
                function->insns[i].address < last_flag ? AMD_GLOBAL_WRITE | AMD_WRITE_BACK : 0;
        else if (!check->pedantic)
            plan->needs[i] &= AMD_SHARED_WRITE;
        any |= plan->needs[i];
    }
    return any;
}

static bool covers(const ir_insn *insn, const uint8_t needed[IR_MAX_COUNTERS])
{
    for (unsigned counter = 0; insn->flags & IR_WAITS && counter < IR_MAX_COUNTERS; counter++)
        if (insn->waits[counter] > needed[counter])
            return false;
    return insn->flags & IR_WAITS;
}

static bool may_read_lds(const ir_insn *insn)
{
    return insn->queues & (BIT(Q_LDS) | BIT(Q_FLAT_LDS)) && ir_result(insn);
}

/* A place on a path from the barrier, and whether that path has had the missing wait by then. */
typedef struct {
    uint32_t block, insn;
    bool has_waited;
} path_point;

/* Follows a path to the end of its block. Gives false at a read, and says if a barrier ends it. */
static bool follow_block(const ir_function *function, path_point *point, const uint8_t *needed,
                         bool *is_ordered)
{
    const ir_block *block = &function->blocks[point->block];
    for (uint32_t i = point->insn; i < block->first + block->count && !*is_ordered; i++) {
        const ir_insn *insn = &function->insns[i];
        if (may_read_lds(insn))
            return false;
        *is_ordered = point->has_waited && amd_is_barrier(insn);
        point->has_waited |= covers(insn, needed);
    }
    return *is_ordered || (block->successor_count && !block->calls_opaque);
}

/*
 * A scheduler may move some writes of a tile above the barrier that ends the reads of the last one.
 * That barrier is not theirs if every path has their wait and another barrier before any read.
 */
static bool is_ordered_later(const ir_function *function, uint32_t barrier, const uint8_t *needed)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(path_point));
    g_autofree bool *is_seen = g_new0(bool, 2 * (size_t)function->block_count);
    for (uint32_t i = 0; i < function->block_count; i++) {
        path_point start = {.block = i, .insn = barrier + 1};
        if (barrier - function->blocks[i].first < function->blocks[i].count)
            g_array_append_val(open, start);
    }

    for (guint next = 0; next < open->len; next++) {
        path_point point = g_array_index(open, path_point, next);
        const ir_block *block = &function->blocks[point.block];
        bool is_ordered = false;
        if (!follow_block(function, &point, needed, &is_ordered))
            return false;
        for (uint32_t i = 0; !is_ordered && i < block->successor_count; i++) {
            point.block = block->successors[i].block;
            point.insn = function->blocks[point.block].first;
            bool *seen = &is_seen[2 * point.block + point.has_waited];
            if (!*seen)
                g_array_append_val(open, point);
            *seen = true;
        }
    }
    return true;
}

static bool has_write_back_finding(const checker *check, const ir_insn *insn)
{
    for (size_t i = 0; i < check->results->diagnostics.count; i++) {
        const diagnostic *diag = &check->results->diagnostics.items[i];
        if (diag->rule == rule_name(RULE_PENDING_WRITE_BACK) && diag->at.address == insn->address)
            return true;
    }
    return false;
}

static const char *message_at(const ir_insn *insn, bool is_resolved)
{
    if (amd_is_barrier(insn) && is_resolved)
        return "a store is in flight at this barrier, after which another wave may signal to "
               "another workgroup that the store is done";
    if (amd_is_barrier(insn))
        return "an access is in flight at this barrier, and not all LDS addresses are known, so "
               "another wave may depend on it";
    if (insn->flow != IR_NEXT)
        return "a write that may go to LDS is in flight at the return, and a barrier may follow";
    return "a store is in flight at this instruction, which may signal to another workgroup that "
           "the store is done";
}

void unproved_check(checker *check, const ir_code *code, bool is_resolved)
{
    enum { MOST_REPORTED = 64 };
    const ir_function *function = check->function;
    for (size_t i = 0; i < check->results->diagnostics.count; i++)
        is_resolved |=
            check->results->diagnostics.items[i].rule == rule_name(RULE_PENDING_AT_BARRIER);
    if (is_resolved && !check->pedantic)
        return;

    wait_plan plan = plan_new(function, check->scratch);
    if (!unproved_require(&plan, check, code, is_resolved))
        return;
    plan_missing_waits(check, &plan);

    const bool *is_pipelined = rings_find_barriers(function, check->scratch);
    const ir_insn **by_address = ir_by_address(function, check->scratch);
    for (uint32_t i = 0, reported = 0; i < function->insn_count && reported < MOST_REPORTED; i++) {
        const ir_insn *insn = &function->insns[i];
        if (!plan.orders[i] || has_write_back_finding(check, insn))
            continue;

        bool is_barrier = amd_is_barrier(insn);
        bool may_be_read = is_barrier && plan.orders[i] & AMD_SHARED_WRITE &&
                           !is_ordered_later(function, i, plan.waits[i]);
        ifl_severity severity = may_be_read && !is_pipelined[i] ? IFL_WARNING : IFL_NOTE;
        diagnostic *diag = check_report(check, RULE_UNPROVED_ORDER, severity, insn, NULL,
                                        "does not wait for it", message_at(insn, is_resolved));
        check_note(diag, ir_insn_at(function, by_address, plan.latest_issuer[i]), NULL,
                   "issued here", "the access is issued here");
        diag->for_everyone = may_be_read;
        diag->fix = "wait before it";
        diag->edit = edit_wait(plan.latest_issuer[i], insn->address, EDIT_AWAITS_ORDER);
        diag->fix_code =
            check->machine->spell_wait(check->machine, plan.waits[i], &check->results->memory);
        reported += diag->severity != IFL_NOTE; /* notes must not crowd out a warning */
    }
}
