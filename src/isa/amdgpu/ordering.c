#include "isa/amdgpu/ordering.h"

#include "base/table.h"
#include "isa/amdgpu/modes.h"

enum {
    LOAD = AMD_GLOBAL_READ,
    STORE = AMD_GLOBAL_WRITE,
    COPY = 16,
    SIGNAL = 32,
    OTHER = 64,
    SCALAR_READ = 128,
    ALL = 255
};

bool amd_may_signal(const ir_function *function, const ir_code *code, const ir_insn *insn)
{
    amd_trait_set traits = amd_rows[insn->opcode].traits;
    if (traits & T_LOADS && traits & T_STORES &&
        !(insn->classes & C_VMEM && insn->classes & C_M0_INDEX))
        return true;
    if (!(insn->classes & (C_VMEM | C_SMEM)) || traits & T_WRITES_BACK)
        return false;
    amd_insn decoded = amd_decode_again(function, code, insn);
    return amd_get(&decoded, F_GLC) || amd_get(&decoded, F_SC0) || amd_get(&decoded, F_SC1) ||
           amd_get(&decoded, F_SCOPE);
}

static uint64_t tokens_of(const ir_insn *insn)
{
    amd_trait_set traits = amd_rows[insn->opcode].traits;
    bool stores = traits & (T_STORES | T_ORDERS);
    if (insn->classes & C_VMEM) {
        if (insn->classes & C_M0_INDEX)
            return COPY;
        if (insn->flags & IR_SPILLS)
            return 0;
        return stores ? STORE : LOAD;
    }
    if (insn->classes & C_DS) {
        if (stores)
            return AMD_SHARED_WRITE;
        return traits & T_LOADS ? AMD_SHARED_READ : 0;
    }
    return insn->classes & C_SMEM && !stores ? 0 : OTHER;
}

bool amd_is_barrier(const ir_insn *insn)
{
    return amd_rows[insn->opcode].traits & T_ORDERS &&
           table_matches("s_barrier|s_barrier_signal*", amd_rows[insn->opcode].mnemonic);
}

/* The address past which no access to global memory can follow. */
static uint32_t end_of_global_accesses(const ir_function *function)
{
    uint32_t end = 0;
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++)
        end = insn->classes & C_VMEM || ir_is_call(insn) || insn->flow == IR_JUMP_INDIRECT
                  ? MAX(end, insn->address)
                  : end;
    for (uint32_t before = 0; before != end;) {
        before = end;
        for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
             insn++)
            end = (insn->flow == IR_JUMP || ir_is_conditional(insn)) && insn->value <= end
                      ? MAX(end, insn->address)
                      : end;
    }
    return end;
}

void amd_require_order(wait_plan *plan, const ir_function *function, const ir_code *code,
                       bool awaits_copies, bool has_barrier)
{

    bool stores_keep_order = amd_isa_has(((const amd_machine *)function->machine)->isa,
                                         FEATURE_WORKGROUP_CACHE_KEEPS_ORDER);
    uint32_t end = end_of_global_accesses(function);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        amd_trait_set traits = amd_rows[insn->opcode].traits;
        bool signals = insn->classes & C_VMEM && amd_may_signal(function, code, insn);
        plan->leaves[i] = insn->queues ? tokens_of(insn) : 0;
        /* Atomics need no order among themselves, but for a fence. */
        if (signals)
            plan->leaves[i] = SIGNAL;
        if (insn->queues && traits & T_WRITES_BACK)
            plan->leaves[i] |= AMD_WRITE_BACK;
        if (insn->queues >> Q_FLAT_LDS & 1 && traits & T_STORES)
            plan->leaves[i] |= AMD_SHARED_WRITE;

        uint64_t copies = awaits_copies ? COPY : 0;
        uint64_t stores = stores_keep_order || insn->address > end ? 0 : STORE | SIGNAL;
        /* The flag may be another wave's, which cannot wait for this one's write-back. */
        stores |= insn->address > end ? 0 : AMD_WRITE_BACK;
        /* A barrier may lie on the other side of a call or a return. */
        if (amd_is_barrier(insn) ||
            (has_barrier && (ir_is_call(insn) || insn->flow == IR_JUMP_INDIRECT)))
            plan->needs[i] = AMD_SHARED_READ | AMD_SHARED_WRITE | copies | stores;
        else if (traits & T_ORDERS && insn->classes & C_VMEM)
            plan->needs[i] = STORE | SIGNAL;
        else if (signals && traits & T_STORES)
            plan->needs[i] = STORE;
        else if (awaits_copies && plan->leaves[i] == COPY)
            plan->needs[i] = AMD_SHARED_READ | AMD_SHARED_WRITE;
        else if (awaits_copies && insn->classes & C_DS)
            plan->needs[i] = COPY;
    }
}

void amd_preserve_order(wait_plan *plan, const ir_function *function, const ir_code *code)
{
    plan->pinned = STORE | COPY | SIGNAL | OTHER;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        amd_trait_set traits = amd_rows[insn->opcode].traits;
        bool signals = insn->queues && amd_may_signal(function, code, insn);
        bool may_reach_lds = insn->queues >> Q_FLAT_LDS & 1;
        plan->leaves[i] = insn->queues ? tokens_of(insn) : 0;
        if (signals || insn->classes & C_M0_MESSAGE)
            plan->leaves[i] = SIGNAL;
        else if (insn->classes & C_SMEM && !plan->leaves[i])
            plan->leaves[i] = SCALAR_READ;
        else if (insn->flags & IR_SPILLS && insn->classes & C_RESOURCE_VMEM)
            plan->leaves[i] = STORE; /* the buffer need not be the stack */

        /* LDS, the vector cache and the scalar cache keep no order with one another. */
        if (signals || traits & (T_ORDERS | T_CLOCK) || insn->classes & (C_GETREG | C_M0_MESSAGE) ||
            (insn->classes & C_SMEM && traits & T_STORES))
            plan->needs[i] = ALL;
        else if (plan->leaves[i] == COPY || may_reach_lds)
            plan->needs[i] =
                AMD_SHARED_WRITE | (plan->leaves[i] == LOAD ? 0 : AMD_SHARED_READ | SCALAR_READ);
        else if (plan->leaves[i] == STORE)
            plan->needs[i] = AMD_SHARED_WRITE | SCALAR_READ;
    }
}
