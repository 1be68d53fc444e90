#include "isa/amdgpu/understood.h"

#include "base/table.h"

static const char scalar_arithmetic[] =
    "s_mov_*|s_movk_*|s_cmov*|s_cselect_*|s_add*|s_sub_*|s_subb_*|s_mul*|s_abs*|s_min*|s_max*|"
    "s_and*|s_or*|s_xor*|s_not_*|s_nand*|s_nor*|s_xnor*|s_lsh*|s_ashr_*|s_cmp*|s_bf*|s_bit*|"
    "s_bcnt*|s_brev_*|s_ff*|s_flbit_*|s_clz_*|s_cls_*|s_ctz_*|s_pack_*|s_sext_*|s_wqm_*|"
    "s_quadmask_*|s_cvt_*|s_ceil_*|s_floor_*|s_trunc_*|s_rndne_*|s_fma*";

/* Where a call or a computed jump is not followed, the graph says so. */
static const char control[] =
    "s_nop|s_delay_alu|s_clause|s_branch|s_cbranch_scc*|s_cbranch_vcc*|s_cbranch_exec*|s_endpgm|"
    "s_getpc_b64|s_setpc_b64|s_swappc_b64|s_call_b64|s_waitcnt*|s_wait_*cnt|s_wait_alu|s_setprio|"
    "s_inst_prefetch|s_set_inst_prefetch_distance|s_barrier|s_barrier_signal|s_barrier_wait";

bool amd_is_understood(const ir_insn *insn)
{
    const amd_row *row = &amd_rows[insn->opcode];
    /* What m0 selects is in no operand. A load to LDS has a token for that. */
    bool goes_by_m0 = row->traits & T_NEEDS_M0 || insn->classes & C_M0_MESSAGE ||
                      (insn->classes & C_M0_INDEX && !(insn->classes & C_VMEM));
    if (insn->flags & IR_UNMODELLED || insn->flow == IR_UNDECODED || insn->roles & IR_INDEXED ||
        goes_by_m0)
        return false;
    if (insn->classes & C_VALU)
        return true;
    if (insn->classes & C_SALU)
        return table_matches(scalar_arithmetic, row->mnemonic) ||
               table_matches(control, row->mnemonic);
    return insn->classes & (C_SMEM | C_VMEM | C_DS) && insn->queues &&
           row->traits & (T_LOADS | T_STORES | T_SHUFFLE) && !(row->traits & (T_ORDERS | T_CLOCK));
}
