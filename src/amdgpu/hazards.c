/*
 * The pairs of instructions that software must keep apart. The distances come from AMD's manuals,
 * LLVM's hazard recogniser and Mesa's notes; docs/check.md says where those disagree.
 */
#include "amdgpu/machine.h"

#define GCN ISAS(600, 950)
#define CDNA2_ON ISAS(90A, 950)
#define CDNA3_ON ISAS(942, 950)
#define GFX10_1 ISAS(1010, 1013)

#define MEMORY (C_VMEM | C_DS | C_EXPORT)

/* Selectors: the classes, then the operands that link the pair. */
#define IS(classes)                                                                                \
    {                                                                                              \
        .all = (classes)                                                                           \
    }
#define IS_ANY(classes)                                                                            \
    {                                                                                              \
        .any = (classes)                                                                           \
    }
#define WITH(classes, operands)                                                                    \
    {                                                                                              \
        .all = (classes), .roles = (operands)                                                      \
    }
#define ANY_WITH(classes, operands)                                                                \
    {                                                                                              \
        .any = (classes), .roles = (operands)                                                      \
    }
#define BUT(classes, excluded, operands)                                                           \
    {                                                                                              \
        .any = (classes), .none = (excluded), .roles = (operands)                                  \
    }

#define STATES(count)                                                                              \
    {                                                                                              \
        count, count, count, count                                                                 \
    }
#define UNTIL_CLEARED STATES(IR_UNTIL_CLEARED)

/* clang-format off */
static const ir_hazard wait_states[] = {
    {GCN, WITH(C_SETREG, R_HARDWARE_REGISTER), WITH(C_GETREG, R_HARDWARE_REGISTER), STATES(2),
     .what = "a hardware register is read back after it was set"},
    {ISAS(600, 700), WITH(C_SETREG, R_HARDWARE_REGISTER), WITH(C_SETREG, R_HARDWARE_REGISTER), STATES(1),
     .what = "a hardware register is set twice"},
    {ISAS(803, 950), WITH(C_SETREG, R_HARDWARE_REGISTER), WITH(C_SETREG, R_HARDWARE_REGISTER), STATES(2),
     .what = "a hardware register is set twice"},
    {GCN, IS(C_SETVSKIP), IS(C_GETS_MODE), STATES(2),
     .what = "MODE is read after s_setvskip"},
    {GCN, IS(C_SETS_VSKIP), IS_ANY(C_VALU | MEMORY), STATES(2), .audience = IR_FOR_HAND_WRITTEN,
     .what = "a vector instruction follows a write to MODE.vskip"},
    {ISAS(803, 950), IS(C_SETS_TRAPSTS), IS(C_RFE), STATES(1),
     .what = "a trap handler returns after it set TRAPSTS"},

    {GCN, WITH(C_VALU, R_SCALAR_RESULT), WITH(C_VALU, R_ZERO_FLAG), STATES(5),
     .what = "the VALU reads vccz or execz after it wrote that mask"},
    {GCN, WITH(C_VALU, R_SCALAR_RESULT), ANY_WITH(C_READLANE | C_WRITELANE, R_LANE_SELECT), STATES(4),
     .what = "a lane is selected by an SGPR that the VALU wrote"},
    {GCN, WITH(C_VALU, R_SCALAR_RESULT), WITH(C_DIV_FMAS, R_SELECT_MASK), STATES(4),
     .what = "v_div_fmas reads VCC after the VALU wrote it"},
    {ISA(600), WITH(C_VALU, R_SCALAR_RESULT), WITH(C_SMEM, R_SCALAR_SOURCE), STATES(4),
     .what = "a scalar load reads an SGPR that the VALU wrote"},
    {ISA(600), WITH(C_SALU, R_SCALAR_RESULT), WITH(C_SCALAR_BUFFER, R_SCALAR_SOURCE), STATES(4),
     .what = "a scalar buffer load reads an SGPR that the scalar ALU wrote"},
    {ISA(600), WITH(C_INTERP, R_VECTOR_RESULT), WITH(C_READLANE, R_VECTOR_SOURCE), STATES(1),
     .audience = IR_FOR_HAND_WRITTEN, .what = "one lane of an interpolated value is read"},
    {ISAS(803, 950), WITH(C_VALU, R_SCALAR_RESULT), WITH(C_VMEM, R_SCALAR_SOURCE), STATES(5),
     .what = "a vector memory instruction reads an SGPR that the VALU wrote"},
    {ISAS(600, 700), WITH(C_VALU, R_SCALAR_RESULT), WITH(C_VMEM, R_SCALAR_SOURCE), STATES(5),
     .audience = IR_FOR_PEDANTS,
     .what = "a vector memory instruction reads an SGPR that the VALU wrote"},
    {ISAS(803, 950), IS(C_VALU | C_WRITES_EXEC), IS(C_VMEM), STATES(5), .audience = IR_FOR_PEDANTS,
     .what = "a vector memory instruction follows a VALU write to EXEC"},

    {ISAS(700, 90A), WITH(C_VMEM, R_WIDE_DATA), WITH(C_VALU, R_VECTOR_RESULT), STATES(1),
     .what = "the VALU overwrites the data of a store of more than 64 bits"},
    {CDNA3_ON, WITH(C_VMEM, R_WIDE_DATA), WITH(C_VALU, R_VECTOR_RESULT), STATES(2),
     .what = "the VALU overwrites the data of a store of more than 64 bits"},
    {ISAS(803, 950), IS(C_SALU | C_WRITES_M0), IS(C_M0_MESSAGE), STATES(1),
     .what = "a GDS access or a message uses m0 after the scalar ALU wrote it"},
    {ISAS(900, 950), IS(C_SALU | C_WRITES_M0), IS(C_M0_INDEX), STATES(1),
     .what = "m0 is used as an index or an LDS address after the scalar ALU wrote it"},

    {ISAS(803, 950), WITH(C_VALU, R_VECTOR_RESULT), WITH(C_DPP, R_SHUFFLED_SOURCE), STATES(2),
     .what = "DPP reads a VGPR that the VALU wrote"},
    {ISAS(803, 950), ANY_WITH(C_VALU | MEMORY, R_VECTOR_RESULT), WITH(C_DPP, R_VECTOR_SOURCE | R_VECTOR_RESULT), STATES(2),
     .audience = IR_FOR_COMPILED, .what = "DPP uses a VGPR that was just written, though not across lanes"},
    {ISAS(803, 950), IS(C_VALU | C_WRITES_EXEC), IS(C_DPP), STATES(5),
     .what = "DPP follows a VALU write to EXEC"},

    {CDNA3_ON, WITH(C_VALU, R_SCALAR_RESULT), WITH(C_VALU, R_SCALAR_DATA), STATES(2),
     .what = "the VALU reads an SGPR that it wrote"},
    {CDNA3_ON, WITH(C_VALU, R_SCALAR_RESULT), WITH(C_VALU, R_CARRY_IN | R_SELECT_MASK), STATES(2),
     .audience = IR_FOR_COMPILED, .what = "the VALU reads a lane mask that it wrote"},
    {CDNA3_ON, IS(C_VALU | C_WRITES_EXEC), IS_ANY(C_READLANE | C_WRITELANE), STATES(4),
     .what = "a single lane is read or written after a VALU write to EXEC"},
    {CDNA3_ON, WITH(C_VALU, R_VECTOR_RESULT), WITH(C_READLANE, R_VECTOR_SOURCE), STATES(1),
     .what = "one lane is read from a VGPR that the VALU wrote"},
    {CDNA3_ON, WITH(C_TRANS, R_VECTOR_RESULT), BUT(C_VALU, C_TRANS, R_VECTOR_SOURCE), STATES(1),
     .what = "the result of a transcendental instruction is used by one of another kind"},
    {CDNA3_ON, WITH(C_VALU, R_SHIFTED_RESULT), WITH(C_VALU, R_VECTOR_SOURCE), STATES(1),
     .what = "the VALU reads a result that SDWA or op_sel moved within its register"},
    {CDNA3_ON, WITH(C_VALU, R_SHIFTED_RESULT), WITH(C_VALU, R_VECTOR_RESULT), STATES(1),
     .what = "the VALU writes to a result that SDWA or op_sel moved within its register"},
    {CDNA3_ON, WITH(C_VALU, R_PACKED_RESULT), WITH(C_VALU, R_VECTOR_SOURCE), STATES(1),
     .audience = IR_FOR_COMPILED, .what = "the VALU reads the result of a packed instruction"},
    {CDNA3_ON, WITH(C_VALU, R_PACKED_RESULT), WITH(C_VALU, R_VECTOR_RESULT), STATES(1),
     .audience = IR_FOR_PEDANTS, .what = "the VALU overwrites the result of a packed instruction"},
    {ISA(950), IS(C_CMPX), IS(C_PERMLANE), STATES(4),
     .what = "lanes are permuted after v_cmpx"},
    {ISA(950), WITH(C_VALU, R_VECTOR_RESULT), WITH(C_PERMLANE, R_VECTOR_SOURCE), STATES(2),
     .what = "lanes are permuted in a VGPR that the VALU wrote"},
};

/* Four distances are for 2, 4, 8 and 16 passes; for DGEMM the middle two are 4x4 and 16x16. */
#define RESULT(classes) WITH(classes, R_VECTOR_RESULT)
#define READS_AB WITH(C_MFMA, R_MATRIX_AB)
#define READS_C(classes) ANY_WITH(classes, R_MATRIX_C)
#define OTHER_USE BUT(C_VALU | MEMORY, C_MFMA, R_VECTOR_SOURCE | R_VECTOR_RESULT)
#define AS_AB .what = "a matrix result becomes the A or B of another matrix instruction"
#define AS_OTHER_C .link = IR_OTHER_REGISTERS, \
    .what = "a matrix result overlaps the C of another matrix instruction without matching it"
#define AS_SAME_C .link = IR_SAME_REGISTERS, .what = "a matrix result is accumulated into again"
#define FROM_AGPR .what = "a memory instruction reads a VGPR that was copied from an AGPR"
#define AS_OTHER_USE .what = "the result of a matrix instruction is read or overwritten"

static const ir_hazard matrix[] = {
    {ISA(908), IS(C_VALU | C_WRITES_EXEC), IS_ANY(C_MFMA | C_ACC_WRITE), STATES(4),
     .cleared_by = C_WRITES_EXEC, .what = "the matrix unit starts after a VALU write to EXEC"},
    {ISA(908), BUT(C_VALU, C_MFMA | C_ACC_WRITE, R_VECTOR_RESULT), ANY_WITH(C_MFMA | C_ACC_WRITE, R_VECTOR_SOURCE), STATES(2),
     .what = "the matrix unit reads a VGPR that the VALU wrote"},
    {ISA(908), RESULT(C_MFMA), READS_C(C_MFMA), STATES(2), AS_OTHER_C},
    {ISA(908), RESULT(C_MFMA), READS_AB, STATES(4), AS_AB},
    {ISA(908), RESULT(C_MFMA), WITH(C_ACC_READ, R_VECTOR_SOURCE), {4, 0, 10, 18}, AS_OTHER_USE},
    {ISA(908), RESULT(C_MFMA), RESULT(C_ACC_WRITE), {1, 0, 7, 15}, AS_OTHER_USE},
    {ISA(908), READS_C(C_MFMA), RESULT(C_ACC_WRITE), {0, 0, 5, 13},
     .what = "the C of a matrix instruction is overwritten"},
    {ISA(908), RESULT(C_ACC_WRITE), READS_C(C_MFMA), STATES(1),
     .what = "an AGPR that was just written becomes the C of a matrix instruction"},
    {ISA(908), RESULT(C_ACC_WRITE), READS_AB, STATES(3),
     .what = "an AGPR that was just written becomes the A or B of a matrix instruction"},
    {ISA(908), RESULT(C_ACC_WRITE), WITH(C_ACC_READ, R_VECTOR_SOURCE), STATES(3),
     .what = "an AGPR that was just written is read back"},
    {ISA(908), RESULT(C_ACC_READ), WITH(C_VMEM, R_VECTOR_SOURCE), STATES(2), FROM_AGPR},
    {ISA(908), RESULT(C_ACC_READ), WITH(C_DS, IR_ADDRESS), STATES(2), FROM_AGPR},
    {ISA(908), RESULT(C_ACC_READ), WITH(C_DS, R_VECTOR_SOURCE), STATES(2), .audience = IR_FOR_COMPILED, FROM_AGPR},
    {ISA(908), BUT(C_VALU, C_MFMA | C_ACC_READ | C_ACC_WRITE, R_VECTOR_RESULT), ANY_WITH(C_VMEM | C_DS, R_VECTOR_SOURCE), STATES(2),
     .between = C_ACC_READ | C_ACC_WRITE,
     .what = "a memory instruction reads a VALU result with only an AGPR move between"},

    {CDNA2_ON, IS(C_VALU | C_WRITES_EXEC), IS(C_MFMA), STATES(4),
     .cleared_by = C_WRITES_EXEC, .what = "a matrix instruction follows a VALU write to EXEC"},
    {CDNA2_ON, BUT(C_VALU, C_MFMA | C_DOT, R_VECTOR_RESULT), WITH(C_MFMA, R_VECTOR_SOURCE), STATES(2),
     .what = "a matrix instruction reads a register that the VALU wrote"},
    {CDNA2_ON, RESULT(C_DOT), WITH(C_DOT, R_MATRIX_AB), STATES(3), IR_SAME_OPCODE,
     .what = "the result of a dot product becomes a factor of the next"},
    {CDNA2_ON, RESULT(C_DOT), OTHER_USE, STATES(3), IR_OTHER_OPCODE,
     .what = "the result of a dot product is read or overwritten by another instruction"},
    {CDNA2_ON, RESULT(C_DOT), WITH(C_MFMA, R_VECTOR_SOURCE), STATES(3), .audience = IR_FOR_HAND_WRITTEN,
     .what = "a matrix instruction reads the result of a dot product"},
    {CDNA2_ON, READS_C(C_XDL), BUT(C_VALU | MEMORY, C_MFMA, R_VECTOR_RESULT), {1, 3, 7, 15},
     .what = "the C of a matrix instruction is overwritten"},

    {ISA(90A), RESULT(C_XDL), READS_C(C_XDL), {2, 0, 8, 16}, AS_OTHER_C},
    {ISA(90A), RESULT(C_XDL), READS_C(C_DGEMM), {3, 0, 9, 17}, AS_OTHER_C},
    {ISA(90A), RESULT(C_XDL), READS_AB, {5, 0, 11, 19}, AS_AB},
    {ISA(90A), RESULT(C_XDL), OTHER_USE, {5, 0, 11, 19}, AS_OTHER_USE},

    {ISA(942), RESULT(C_XDL), READS_C(C_MFMA), {3, 5, 9, 17}, AS_OTHER_C},
    {ISA(942), RESULT(C_XDL), READS_AB, {5, 7, 11, 19}, AS_AB},
    {ISA(942), RESULT(C_XDL), OTHER_USE, {5, 7, 11, 19}, AS_OTHER_USE},
    {ISA(950), RESULT(C_XDL), READS_C(C_XDL), {4, 6, 10, 18}, AS_OTHER_C},
    {ISA(950), RESULT(C_XDL), READS_C(C_SGEMM | C_DGEMM), {3, 6, 10, 18}, AS_OTHER_C},
    {ISA(950), RESULT(C_XDL), READS_AB, {5, 8, 12, 20}, AS_AB},
    {ISA(950), RESULT(C_XDL), OTHER_USE, {5, 8, 12, 20}, AS_OTHER_USE},
    {CDNA3_ON, RESULT(C_SGEMM), READS_C(C_SGEMM | C_DGEMM), {2, 4, 8, 16}, AS_OTHER_C},
    {CDNA3_ON, RESULT(C_SGEMM), READS_AB, {4, 6, 10, 18}, AS_AB},
    {CDNA3_ON, RESULT(C_SGEMM), OTHER_USE, {4, 6, 10, 18}, AS_OTHER_USE},
    {CDNA3_ON, RESULT(C_MFMA), READS_C(C_MFMA), {2, 0, 0, 0}, AS_SAME_C},

    {CDNA2_ON, RESULT(C_DGEMM), READS_C(C_DGEMM), {0, 4, 0, 0}, AS_SAME_C},
    {ISAS(90A, 942), RESULT(C_DGEMM), READS_C(C_SGEMM | C_DGEMM), {0, 4, 9, 0}, AS_OTHER_C},
    {ISA(950), RESULT(C_DGEMM), READS_C(C_SGEMM | C_DGEMM), {0, 4, 17, 0}, AS_OTHER_C},
    {ISAS(90A, 942), RESULT(C_DGEMM), WITH(C_VALU, R_MATRIX_AB), {0, 6, 11, 0}, AS_AB},
    {ISA(950), RESULT(C_DGEMM), WITH(C_VALU, R_MATRIX_AB), {0, 6, 19, 0}, AS_AB},
    {CDNA2_ON, RESULT(C_DGEMM), OTHER_USE, {0, 6, 11, 0}, AS_OTHER_USE},
    {ISA(950), RESULT(C_DGEMM), BUT(C_VALU, C_MFMA, R_VECTOR_SOURCE), {0, 6, 19, 0}, AS_OTHER_USE},
    {CDNA2_ON, RESULT(C_DGEMM), ANY_WITH(MEMORY, R_VECTOR_SOURCE), {0, 9, 18, 0}, AS_OTHER_USE},
    {CDNA2_ON, IS(C_DGEMM), IS(C_FMA64), STATES(2),
     .what = "a 64-bit FMA follows a 64-bit matrix instruction"},
    {ISA(90A), RESULT(C_VALU), ANY_WITH(C_VMEM | C_DS, R_VECTOR_SOURCE), STATES(2), .between = C_DGEMM,
     .what = "a memory instruction reads a VALU result with only a 64-bit matrix instruction between"},
};

#define VM_VSRC "s_waitcnt_depctr 0xffe3"
#define SA_SDST "s_waitcnt_depctr 0xfffe"
#define VA_VDST "s_waitcnt_depctr 0x0fff"
#define SOURCE_READ (C_VALU | C_VM_VSRC_ZERO)
#define SCALAR_OVERWRITE ANY_WITH(C_SALU | C_SMEM, R_SCALAR_RESULT)
#define OF_MEMORY_SOURCE .remedy = VM_VSRC, \
    .what = "a scalar instruction overwrites a register that a memory instruction may not have read"

static const ir_hazard uncleared[] = {
    {ISAS(600, 700), IS(C_SMEM), IS(C_VCC_BRANCH), UNTIL_CLEARED, .cleared_by = C_WRITES_WHOLE_VCC,
     .between = C_LGKMCNT_ZERO, .between_mode = IR_BETWEEN_ALLOWS_CLEAR,
     .remedy = "s_waitcnt lgkmcnt(0)\ns_mov_b64 vcc, vcc",
     .what = "a scalar load can corrupt vccz, unless VCC is written after the load has landed"},

    {GFX10_1, BUT(C_VMEM, C_STORE, R_SCALAR_SOURCE), SCALAR_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_VMCNT_ZERO, OF_MEMORY_SOURCE},
    {GFX10_1, WITH(C_VMEM | C_STORE, R_SCALAR_SOURCE), SCALAR_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_VSCNT_ZERO | C_ALL_COUNTS_ZERO, OF_MEMORY_SOURCE},
    {GFX10_1, WITH(C_DS, R_SCALAR_SOURCE), SCALAR_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_LGKMCNT_ZERO, OF_MEMORY_SOURCE},
    {GFX10_1, {.any = C_VMEM, .none = C_STORE}, WITH(C_SALU, R_NAMED_EXEC_RESULT), UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_VMCNT_ZERO, OF_MEMORY_SOURCE},
    {GFX10_1, IS(C_VMEM | C_STORE), WITH(C_SALU, R_NAMED_EXEC_RESULT), UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_VSCNT_ZERO | C_ALL_COUNTS_ZERO, OF_MEMORY_SOURCE},
    {GFX10_1, IS(C_DS), WITH(C_SALU, R_NAMED_EXEC_RESULT), UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_LGKMCNT_ZERO, OF_MEMORY_SOURCE},
    {GFX10_1, WITH(C_SMEM, R_SCALAR_SOURCE), WITH(C_VALU, R_SCALAR_RESULT), UNTIL_CLEARED,
     .cleared_by = C_SALU_WORK | C_LGKMCNT_ZERO, .remedy = "s_mov_b32 null, 0",
     .what = "the VALU overwrites an SGPR that a scalar memory instruction may not have read"},
    {GFX10_1, IS(C_SALU | C_READS_EXEC), IS(C_VALU | C_WRITES_EXEC), UNTIL_CLEARED,
     .cleared_by = C_WRITES_SGPR | C_SA_SDST_ZERO, .remedy = SA_SDST,
     .what = "the VALU overwrites EXEC, which a scalar instruction may not have read"},
    {GFX10_1, IS(C_DS), IS(C_SEGMENT_VMEM), UNTIL_CLEARED, .between = C_BRANCH,
     .cleared_by = C_DS | C_VMEM | C_VSCNT_ZERO, .remedy = "s_waitcnt_vscnt null, 0",
     .what = "a vector memory instruction follows an LDS access and a branch"},
    {GFX10_1, IS(C_SEGMENT_VMEM), IS(C_DS), UNTIL_CLEARED, .between = C_BRANCH,
     .cleared_by = C_DS | C_VMEM | C_VSCNT_ZERO, .remedy = "s_waitcnt_vscnt null, 0",
     .what = "an LDS access follows a vector memory instruction and a branch"},
    {GFX10_1, IS(C_LONG_IMAGE), IS(C_ODD_BUFFER_OFFSET), STATES(1),
     .what = "a buffer access with bit 1 or 2 of its offset set follows a long image instruction"},
    {GFX10_1, IS(C_FLOAT_ATOMIC), IS(C_DENORM_MODE), STATES(3), .cleared_by = C_VALU | C_WAIT,
     .what = "the denormal mode changes after a floating-point atomic"},

    {GFX10_1 | ISAS(1100, 1200), IS(C_CMPX), IS(C_PERMLANE), UNTIL_CLEARED, .cleared_by = C_VALU_WORK,
     .remedy = "v_mov_b32 v0, v0", .what = "lanes are permuted straight after v_cmpx"},
    {ISA(1100), RESULT(C_TRANS), WITH(C_VALU, R_VECTOR_SOURCE), STATES(6), IR_SAME_HALF, .counted = C_VALU,
     .cleared_by = MEMORY | C_VA_VDST_ZERO, .between = C_TRANS, .between_mode = IR_BETWEEN_TWO_CLEAR,
     .remedy = VA_VDST,
     .what = "a transcendental result is used within 6 VALU and 2 transcendental instructions"},
    {ISAS(1100, 1200), RESULT(C_WMMA), WITH(C_WMMA, R_MATRIX_AB), UNTIL_CLEARED, .cleared_by = C_VALU,
     .remedy = "v_nop",
     .what = "a WMMA result becomes the A, B or index of the next with no VALU instruction between"},
    {ISAS(1100, 1200), ANY_WITH(C_VMEM | C_DS, R_VECTOR_SOURCE), BUT(C_LDS_DIRECT, C_VM_VSRC_ZERO, R_VECTOR_RESULT), UNTIL_CLEARED,
     .cleared_by = SOURCE_READ | C_EXPORT | C_ALL_COUNTS_ZERO, .remedy = VM_VSRC,
     .what = "a parameter load overwrites a VGPR that a memory instruction may not have read"},
    {ISAS(1100, 1200), WITH(C_VALU, R_VECTOR_SOURCE | R_VECTOR_RESULT), BUT(C_LDS_DIRECT, C_VA_VDST_ZERO, R_VECTOR_RESULT), STATES(15),
     .counted = C_VALU, .cleared_by = MEMORY | C_VA_VDST_ZERO, .remedy = VA_VDST,
     .what = "a parameter load that does not wait overwrites a VGPR that the VALU is using"},
    {ISAS(1100, 1200), IS_ANY(C_VALU | MEMORY), IS(C_FREES_VGPRS), STATES(1), .audience = IR_FOR_PEDANTS,
     .what = "the VGPRs are freed straight after a vector instruction"},
};

static const ir_stale_reads gfx11_lane_masks = {
    C_VALU, R_SELECT_MASK | R_CARRY_IN, R_SCALAR_DATA | R_LITERAL, false,
    {{C_SALU, C_SALU | C_VALU, C_SA_SDST_ZERO, 0, 0, AMD_M0, SA_SDST},
     {C_VALU, C_SALU | C_VALU, C_VA_SDST_ZERO, 0, 0, AMD_VCC, "s_waitcnt_depctr 0xf1ff", IR_FOR_PEDANTS},
     {C_VALU, C_SALU | C_VALU, C_VA_VCC_ZERO, 0, AMD_VCC, 2, "s_waitcnt_depctr 0xfffd", IR_FOR_PEDANTS}},
};

#define SETTLES (C_RESOURCE_VMEM | C_SMEM)

static const ir_stale_reads gfx12_sgprs = {
    C_VALU, R_SCALAR_SOURCE, 0, true,
    {{C_SALU, C_SALU | C_VALU, SETTLES | C_SA_SDST_ZERO, 0, 0, AMD_M0, "s_wait_alu 0xfffe"},
     {C_VALU, C_VALU, SETTLES | C_VA_SDST_ZERO, C_SALU, 0, AMD_VCC, "s_wait_alu 0xf1ff"},
     {C_VALU, C_VALU, SETTLES | C_VA_VCC_ZERO, C_SALU, AMD_VCC, 2, "s_wait_alu 0xfffd"}},
};

static const ir_split_forwarding gfx11_partial_forwarding = {
    C_VALU, C_SALU | C_WRITES_EXEC, MEMORY | C_VA_VDST_ZERO, R_VECTOR_SOURCE, 2, 4, VA_VDST,
};
/* clang-format on */

static void add_table(amd_machine *machine, const ir_hazard *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (amd_isa_in(machine->isa, table[i].targets))
            machine->ir.hazards[machine->ir.hazard_count++] = &table[i];
}

void amd_add_hazards(amd_machine *machine, amd_mode mode)
{
    add_table(machine, wait_states, G_N_ELEMENTS(wait_states));
    add_table(machine, matrix, G_N_ELEMENTS(matrix));
    add_table(machine, uncleared, G_N_ELEMENTS(uncleared));
    machine->ir.matrix_classes = C_MFMA | C_WMMA | C_ACC_READ | C_ACC_WRITE | C_DOT;
    if (machine->isa >= ISA_1200) {
        machine->ir.stale_reads = &gfx12_sgprs;
    } else if (machine->isa >= ISA_1100 && mode.wave_size == 64) {
        machine->ir.stale_reads = &gfx11_lane_masks;
        machine->ir.split_forwarding = &gfx11_partial_forwarding;
    }
    /* A compiler makes code for "any" safe with replay on; people mean it for their own machine. */
    if (amd_can_replay(mode.target))
        machine->ir.replay =
            (ir_replay){{C_SMEM, machine->isa <= ISA_950 ? C_VMEM : 0},
                        C_STORE,
                        mode.target.xnack == AMD_FEATURE_ON ? IR_FOR_ALL : IR_FOR_COMPILED};
}
