/* The hazards of GCN and CDNA outside the matrix unit. tables/rules/causes has the sources. */
#include "isa/amdgpu/hazards/rows.h"

/* clang-format off */
#define VALU_WRITES_SGPR WITH(C_VALU, R_SCALAR_RESULT)
#define VALU_WRITES_EXEC IS(C_VALU | C_WRITES_EXEC)
#define SALU_WRITES_M0 IS(C_SALU | C_WRITES_M0)
#define WIDE_STORE BUT(C_VMEM, C_SGPR_OFFSET, R_WIDE_DATA)
#define SET_TWICE .cause = CAUSE_SETREG_SETREG, .what = "a hardware register is set twice"
#define VMEM_SGPR .cause = CAUSE_VMEM_SGPR, \
    .what = "a vector memory instruction reads an SGPR that the VALU wrote"
#define STORE_DATA .cause = CAUSE_STORE_DATA, \
    .what = "the VALU overwrites the data of a store of more than 64 bits"
#define M0_ADDRESS .cause = CAUSE_M0_ADDRESS, \
    .what = "m0 is used as an index or an LDS address after the scalar ALU wrote it"

static const ir_hazard wait_states[] = {
    {GCN, WITH(C_SETREG, R_HARDWARE_REGISTER), WITH(C_GETREG, R_HARDWARE_REGISTER), STATES(2),
     .cause = CAUSE_SETREG_GETREG, .what = "a hardware register is read back after it was set"},
    {ISAS(600, 700), WITH(C_SETREG, R_HARDWARE_REGISTER), WITH(C_SETREG, R_HARDWARE_REGISTER), STATES(1), SET_TWICE},
    {ISAS(803, 950), WITH(C_SETREG, R_HARDWARE_REGISTER), WITH(C_SETREG, R_HARDWARE_REGISTER), STATES(2), SET_TWICE},
    {GCN, IS(C_SETVSKIP), IS(C_GETS_MODE), STATES(2),
     .cause = CAUSE_VSKIP_GETREG, .what = "MODE is read after s_setvskip"},
    {GCN, IS(C_SETS_VSKIP), IS_ANY(C_VALU | MEMORY), STATES(2), .audience = IR_FOR_HAND_WRITTEN,
     .cause = CAUSE_VSKIP_VECTOR, .what = "a vector instruction follows a write to MODE.vskip"},
    {ISAS(803, 950), IS(C_SETS_TRAPSTS), IS(C_RFE), STATES(1),
     .cause = CAUSE_TRAPSTS_RFE, .what = "a trap handler returns after it set TRAPSTS"},

    {GCN, VALU_WRITES_SGPR, WITH(C_VALU, R_ZERO_FLAG), STATES(5),
     .cause = CAUSE_ZERO_FLAG, .what = "the VALU reads vccz or execz after it wrote that mask"},
    {GCN, VALU_WRITES_SGPR, ANY_WITH(C_READLANE | C_WRITELANE, R_LANE_SELECT), STATES(4),
     .cause = CAUSE_LANE_SELECT, .what = "a lane is selected by an SGPR that the VALU wrote"},
    {GCN, VALU_WRITES_SGPR, WITH(C_DIV_FMAS, R_SELECT_MASK), STATES(4),
     .cause = CAUSE_DIV_FMAS, .what = "v_div_fmas reads VCC after the VALU wrote it"},
    {ISA(600), VALU_WRITES_SGPR, WITH(C_SMEM, R_SCALAR_SOURCE), STATES(4), .audience = IR_WARNING_FOR_ALL,
     .cause = CAUSE_SMEM_SGPR, .what = "a scalar load reads an SGPR that the VALU wrote"},
    {ISA(600), WITH(C_SALU, R_SCALAR_RESULT), WITH(C_SCALAR_BUFFER, R_SCALAR_SOURCE), STATES(4), .audience = IR_WARNING_FOR_ALL,
     .cause = CAUSE_SMEM_DESCRIPTOR, .what = "a scalar buffer load reads an SGPR that the scalar ALU wrote"},
    {ISA(600), RESULT(C_INTERP), WITH(C_READLANE, R_VECTOR_SOURCE), STATES(1), .audience = IR_FOR_HAND_WRITTEN,
     .cause = CAUSE_READLANE_INTERP, .what = "one lane of an interpolated value is read"},
    {ISAS(803, 950), VALU_WRITES_SGPR, WITH(C_VMEM, R_SCALAR_SOURCE), STATES(5), VMEM_SGPR},
    {ISAS(600, 700), VALU_WRITES_SGPR, WITH(C_VMEM, R_SCALAR_SOURCE), STATES(5), .audience = IR_FOR_PEDANTS, VMEM_SGPR},
    {ISAS(803, 950), VALU_WRITES_EXEC, IS(C_VMEM), STATES(5), IR_BY_LANE_MASK, IR_FOR_PEDANTS,
     .cause = CAUSE_VMEM_EXEC, .what = "a vector memory instruction follows a VALU write to EXEC"},

    {ISAS(700, 90A), WIDE_STORE, RESULT(C_VALU), STATES(1), STORE_DATA},
    {CDNA3_ON, WIDE_STORE, RESULT(C_VALU), STATES(2), STORE_DATA},
    {CDNA3_ON, WITH(C_VMEM | C_SGPR_OFFSET, R_WIDE_DATA), RESULT(C_VALU), STATES(1), .audience = IR_WARNING_FOR_ALL,
     .cause = CAUSE_STORE_DATA_SOFFSET,
     .what = "the VALU overwrites the data of a buffer store of more than 64 bits, which its SGPR offset does not make safe"},

    {ISAS(803, 950), SALU_WRITES_M0, IS(C_M0_MESSAGE), STATES(1),
     .cause = CAUSE_M0_MESSAGE, .what = "a GDS access or a message uses m0 after the scalar ALU wrote it"},
    {ISAS(900, 950), SALU_WRITES_M0, {.all = C_M0_INDEX, .none = C_RESOURCE_VMEM}, STATES(1), M0_ADDRESS},
    {ISAS(900, 950), SALU_WRITES_M0, IS(C_M0_INDEX | C_RESOURCE_VMEM | C_STORE), STATES(1), M0_ADDRESS},
    {ISAS(900, 950), SALU_WRITES_M0, {.all = C_M0_INDEX | C_RESOURCE_VMEM, .none = C_STORE}, STATES(1),
     .audience = IR_FOR_COMPILED, .cause = CAUSE_M0_BUFFER_LOAD,
     .what = "a buffer load to LDS uses m0 after the scalar ALU wrote it"},

    {ISAS(803, 950), RESULT(C_VALU), WITH(C_DPP, R_SHUFFLED_SOURCE), STATES(2),
     .cause = CAUSE_DPP_VGPR, .what = "DPP reads a VGPR that the VALU wrote"},
    {ISAS(803, 950), ANY_WITH(C_VALU | MEMORY, R_VECTOR_RESULT), WITH(C_DPP, R_VECTOR_SOURCE | R_VECTOR_RESULT), STATES(2),
     .audience = IR_FOR_COMPILED, .cause = CAUSE_DPP_OTHER_OPERAND,
     .what = "DPP uses a VGPR that was just written, though not across lanes"},
    {ISAS(803, 950), VALU_WRITES_EXEC, IS(C_DPP), STATES(5), IR_BY_LANE_MASK,
     .cause = CAUSE_DPP_EXEC, .what = "DPP follows a VALU write to EXEC"},

    {CDNA3_ON, VALU_WRITES_SGPR, WITH(C_VALU, R_SCALAR_DATA), STATES(2),
     .cause = CAUSE_VALU_SGPR, .what = "the VALU reads an SGPR that it wrote"},
    {CDNA3_ON, VALU_WRITES_SGPR, WITH(C_VALU, R_CARRY_IN | R_SELECT_MASK), STATES(2), .audience = IR_FOR_COMPILED,
     .cause = CAUSE_VALU_LANE_MASK, .what = "the VALU reads a lane mask that it wrote"},
    {CDNA3_ON, VALU_WRITES_EXEC, IS_ANY(C_READLANE | C_WRITELANE), STATES(4), IR_BY_LANE_MASK,
     .cause = CAUSE_READLANE_EXEC, .what = "a single lane is read or written after a VALU write to EXEC"},
    {CDNA3_ON, RESULT(C_VALU), WITH(C_READLANE, R_VECTOR_SOURCE), STATES(1),
     .cause = CAUSE_READLANE_VGPR, .what = "one lane is read from a VGPR that the VALU wrote"},
    {CDNA3_ON, RESULT(C_TRANS), BUT(C_VALU, C_TRANS, R_VECTOR_SOURCE), STATES(1), .cause = CAUSE_TRANS_RESULT,
     .what = "the result of a transcendental instruction is used by one of another kind"},
    {CDNA3_ON, WITH(C_VALU, R_SHIFTED_RESULT), WITH(C_VALU, R_VECTOR_SOURCE), STATES(1), IR_NOT_KEPT,
     .cause = CAUSE_SHIFTED_READ, .what = "the VALU reads a result that SDWA or op_sel moved within its register"},
    {CDNA3_ON, WITH(C_VALU, R_SHIFTED_RESULT), RESULT(C_VALU), STATES(1), .audience = IR_FOR_COMPILED,
     .cause = CAUSE_SHIFTED_WRITE, .what = "the VALU writes to a result that SDWA or op_sel moved within its register"},
    {CDNA3_ON, WITH(C_VALU, R_PACKED_RESULT), WITH(C_VALU, R_VECTOR_SOURCE), STATES(1), .audience = IR_FOR_COMPILED,
     .cause = CAUSE_PACKED_READ, .what = "the VALU reads the result of a packed instruction"},
    {CDNA3_ON, WITH(C_VALU, R_PACKED_RESULT), RESULT(C_VALU), STATES(1), .audience = IR_FOR_PEDANTS,
     .cause = CAUSE_PACKED_WRITE, .what = "the VALU overwrites the result of a packed instruction"},
    {ISA(950), IS(C_CMPX), IS(C_PERMLANE), STATES(4), IR_BY_LANE_MASK,
     .cause = CAUSE_PERMLANE_EXEC, .what = "lanes are permuted after v_cmpx"},
    {ISA(950), RESULT(C_VALU), WITH(C_PERMLANE, R_VECTOR_SOURCE), STATES(2),
     .cause = CAUSE_PERMLANE_VGPR, .what = "lanes are permuted in a VGPR that the VALU wrote"},

    {ISAS(600, 700), IS(C_SMEM), IS(C_VCC_BRANCH), UNTIL_CLEARED, .cleared_by = C_WRITES_WHOLE_VCC,
     .between = C_LGKMCNT_ZERO, .between_mode = IR_BETWEEN_ALLOWS_CLEAR, .audience = IR_WARNING_FOR_ALL,
     .remedy = "s_waitcnt lgkmcnt(0)\ns_mov_b64 vcc, vcc", .cause = CAUSE_CORRUPT_VCCZ,
     .what = "a scalar load can corrupt vccz, unless VCC is written after the load has landed"},
};
/* clang-format on */

void amd_add_wait_states(amd_machine *machine)
{
    amd_add_hazard_rows(machine, wait_states, G_N_ELEMENTS(wait_states));
}
