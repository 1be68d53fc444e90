/*
 * The hazards of gfx10 and later, most of which a particular instruction must clear.
 *
 * The manuals have few of them. A fault of the hardware that both LLVM and Mesa work round is a
 * warning, unless nearly every kernel in AMD's own libraries has it.
 */
#include "isa/amdgpu/hazards/rows.h"

/* clang-format off */
#define VM_VSRC "s_waitcnt_depctr 0xffe3"
#define SA_SDST "s_waitcnt_depctr 0xfffe"
#define VA_VDST "s_waitcnt_depctr 0x0fff"
#define GFX11_ON ISAS(1100, 1200)
#define ERRATUM(id) .cause = CAUSE_##id, .audience = IR_WARNING_FOR_ALL
#define NEW_ERRATUM(id) .cause = CAUSE_##id, .audience = IR_NEW_IN_LLVM_22
#define COMPILERS_ONLY(id) .cause = CAUSE_##id, .audience = IR_FOR_COMPILED

/* What shows that a memory instruction of each kind has read its sources. */
#define SOURCE_READ (C_VALU | C_VM_VSRC_ZERO)
#define LOAD_READ (SOURCE_READ | C_VMCNT_ZERO)
#define STORE_READ (SOURCE_READ | C_VSCNT_ZERO | C_ALL_COUNTS_ZERO)
#define DS_READ (SOURCE_READ | C_LGKMCNT_ZERO)

#define SCALAR_OVERWRITE ANY_WITH(C_SALU | C_SMEM, R_SCALAR_RESULT)
#define EXEC_OVERWRITE WITH(C_SALU, R_NAMED_EXEC_RESULT)
#define OF_MEMORY_SOURCE ERRATUM(MEMORY_SGPR_OVERWRITTEN), .remedy = VM_VSRC, \
    .what = "a scalar instruction overwrites a register that a memory instruction may not have read"

#define ACROSS_BRANCH UNTIL_CLEARED, .between = C_BRANCH, \
    .cleared_by = C_DS | C_VMEM | C_VSCNT_ZERO, .remedy = "s_waitcnt_vscnt null, 0"
/* A load to LDS counts as an LDS access. */
#define LOAD_TO_LDS IS(C_VMEM | C_M0_INDEX)
#define OTHER_VMEM {.all = C_VMEM, .none = C_M0_INDEX}
#define SEGMENT_VMEM {.all = C_SEGMENT_VMEM, .none = C_M0_INDEX}
#define FLAT {.all = C_VMEM, .none = C_SEGMENT_VMEM}

#define PARAMETER_OVERWRITE BUT(C_LDS_DIRECT, C_VM_VSRC_ZERO, R_VECTOR_RESULT)
#define OF_PARAMETER_LOAD ERRATUM(PARAMETER_LOAD_MEMORY), .remedy = VM_VSRC, \
    .what = "a parameter load overwrites a VGPR that a memory instruction may not have read"

static const ir_hazard uncleared[] = {
    {GFX10_1, BUT(C_VMEM, C_STORE, R_SCALAR_SOURCE), SCALAR_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = LOAD_READ, OF_MEMORY_SOURCE},
    {GFX10_1, WITH(C_VMEM | C_STORE, R_SCALAR_SOURCE), SCALAR_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = STORE_READ, OF_MEMORY_SOURCE},
    {GFX10_1, WITH(C_DS, R_SCALAR_SOURCE), SCALAR_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = DS_READ, OF_MEMORY_SOURCE},
    {GFX10_1, {.any = C_VMEM, .none = C_STORE}, EXEC_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = LOAD_READ, OF_MEMORY_SOURCE},
    {GFX10_1, IS(C_VMEM | C_STORE), EXEC_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = STORE_READ, OF_MEMORY_SOURCE},
    {GFX10_1, IS(C_DS), EXEC_OVERWRITE, UNTIL_CLEARED, .cleared_by = DS_READ, OF_MEMORY_SOURCE},
    {GFX10_1, WITH(C_SMEM, R_SCALAR_SOURCE), WITH(C_VALU, R_SCALAR_RESULT), UNTIL_CLEARED,
     ERRATUM(SMEM_SGPR_OVERWRITTEN), .cleared_by = C_SALU_WORK | C_LGKMCNT_ZERO, .remedy = "s_mov_b32 null, 0",
     .what = "the VALU overwrites an SGPR that a scalar memory instruction may not have read"},
    {GFX10_1, IS(C_SALU | C_READS_EXEC), IS(C_VALU | C_WRITES_EXEC), UNTIL_CLEARED,
     ERRATUM(EXEC_OVERWRITTEN), .cleared_by = C_WRITES_SGPR | C_SA_SDST_ZERO, .remedy = SA_SDST,
     .what = "the VALU overwrites EXEC, which a scalar instruction may not have read"},
    {GFX10_1, IS_ANY(MEMORY), IS(C_VALU | C_WRITES_EXEC), UNTIL_CLEARED,
     .cause = CAUSE_EXEC_OVERWRITTEN_AFTER_MEMORY, .audience = IR_FOR_PEDANTS,
     .cleared_by = C_WRITES_SGPR | C_SA_SDST_ZERO, .remedy = SA_SDST,
     .what = "the VALU overwrites EXEC after a memory instruction"},
    {GFX10_1, IS(C_DS), SEGMENT_VMEM, ACROSS_BRANCH, ERRATUM(LDS_BRANCH_VMEM),
     .what = "a vector memory instruction follows an LDS access and a branch"},
    {GFX10_1, SEGMENT_VMEM, IS(C_DS), ACROSS_BRANCH, ERRATUM(LDS_BRANCH_VMEM),
     .what = "an LDS access follows a vector memory instruction and a branch"},
    {GFX10_1, IS(C_DS), FLAT, ACROSS_BRANCH, NEW_ERRATUM(LDS_BRANCH_FLAT),
     .what = "a flat access follows an LDS access and a branch"},
    {GFX10_1, FLAT, IS(C_DS), ACROSS_BRANCH, NEW_ERRATUM(LDS_BRANCH_FLAT),
     .what = "an LDS access follows a flat access and a branch"},
    {GFX10_1, LOAD_TO_LDS, OTHER_VMEM, ACROSS_BRANCH, NEW_ERRATUM(LDS_BRANCH_FLAT),
     .what = "a vector memory instruction follows a load to LDS and a branch"},
    {GFX10_1, OTHER_VMEM, LOAD_TO_LDS, ACROSS_BRANCH, NEW_ERRATUM(LDS_BRANCH_FLAT),
     .what = "a load to LDS follows a vector memory instruction and a branch"},
    {GFX10_1, IS(C_LONG_IMAGE), IS(C_ODD_BUFFER_OFFSET), STATES(1), ERRATUM(LONG_IMAGE),
     .what = "a buffer access with bit 1 or 2 of its offset set follows a long image instruction"},
    {GFX10_1, IS(C_FLOAT_ATOMIC), IS(C_DENORM_MODE), STATES(3), COMPILERS_ONLY(ATOMIC_DENORM_MODE),
     .cleared_by = C_VALU | C_WAIT,
     .what = "the denormal mode changes after a floating-point atomic"},

    {GFX10_1 | GFX11_ON, IS(C_CMPX), IS(C_PERMLANE), UNTIL_CLEARED, ERRATUM(PERMLANE_AFTER_CMPX),
     .cleared_by = C_VALU_WORK, .remedy = "v_mov_b32 v0, v0",
     .what = "lanes are permuted straight after v_cmpx"},
    {ISA(1100), RESULT(C_TRANS), WITH(C_VALU, R_VECTOR_SOURCE), STATES(6), IR_SAME_HALF | IR_BY_VALUE,
     COMPILERS_ONLY(TRANS_USE), .counted = C_VALU, .cleared_by = MEMORY | C_VA_VDST_ZERO,
     .between = C_TRANS, .between_mode = IR_BETWEEN_TWO_CLEAR, .remedy = VA_VDST,
     .what = "a transcendental result is used within 6 VALU and 2 transcendental instructions"},
    {GFX11_ON, RESULT(C_WMMA), WITH(C_WMMA, R_MATRIX_AB), UNTIL_CLEARED, IR_BY_VALUE,
     .cause = CAUSE_WMMA_OPERAND, .cleared_by = C_VALU, .remedy = "v_nop",
     .what = "a WMMA result becomes the A, B or index of the next with no VALU instruction between"},
    {GFX11_ON, BUT(C_VMEM, C_STORE, R_VECTOR_SOURCE), PARAMETER_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = LOAD_READ | C_EXPORT, OF_PARAMETER_LOAD},
    {GFX11_ON, WITH(C_VMEM | C_STORE, R_VECTOR_SOURCE), PARAMETER_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = STORE_READ | C_EXPORT, OF_PARAMETER_LOAD},
    {GFX11_ON, WITH(C_DS, R_VECTOR_SOURCE), PARAMETER_OVERWRITE, UNTIL_CLEARED,
     .cleared_by = DS_READ | C_EXPORT, OF_PARAMETER_LOAD},
    {GFX11_ON, WITH(C_VALU, R_VECTOR_SOURCE | R_VECTOR_RESULT), RESULT(C_LDS_DIRECT), STATES(15), IR_SECOND_WAITS,
     ERRATUM(PARAMETER_LOAD_VALU), .counted = C_VALU, .cleared_by = MEMORY | C_VA_VDST_ZERO, .remedy = VA_VDST,
     .what = "a parameter load overwrites a VGPR that the VALU is using, and its own wait falls short"},
    {GFX11_ON, IS_ANY(C_VALU | MEMORY), IS(C_FREES_VGPRS), STATES(1),
     .cause = CAUSE_FREED_VGPRS, .audience = IR_FOR_PEDANTS,
     .what = "the VGPRs are freed straight after a vector instruction"},
};

#define ANY_SGPR .first = 0, .count = AMD_M0
#define BELOW_VCC .first = 0, .count = AMD_VCC
#define VCC .first = AMD_VCC, .count = 2
#define MASK_FROM_VALU .writer = C_VALU, .readers = C_VALU, \
    .cause = CAUSE_LANE_MASK_FROM_VALU, .audience = IR_FOR_PEDANTS

static const ir_stale_reads gfx11_lane_masks = {
    .watcher = C_VALU, .watch_roles = R_SELECT_MASK | R_CARRY_IN,
    .kinds = {
        {.writer = C_SALU, .readers = C_SALU | C_VALU, ANY_SGPR, .cleared_by = C_SA_SDST_ZERO,
         .remedy = SA_SDST, NEW_ERRATUM(LANE_MASK_FROM_SALU)},
        {MASK_FROM_VALU, BELOW_VCC, .cleared_by = C_VA_SDST_ZERO | C_VA_VDST_ZERO,
         .remedy = "s_waitcnt_depctr 0xf1ff"},
        {MASK_FROM_VALU, VCC, .cleared_by = C_VA_VCC_ZERO | C_VA_VDST_ZERO,
         .remedy = "s_waitcnt_depctr 0xfffd"},
    },
};

#define SETTLES (C_RESOURCE_VMEM | C_SMEM)
#define SGPR_FROM_VALU .writer = C_VALU, .readers = C_VALU, .cleared_by_reader = C_SALU
#define GFX12_SGPRS(nops) { \
    .watcher = C_VALU, .watch_roles = R_SCALAR_SOURCE, .in_pairs = true, \
    .culler = C_DS_NOP, .cull_length = (nops), \
    .kinds = { \
        {.writer = C_SALU, .readers = C_SALU | C_VALU, ANY_SGPR, .cleared_by = SETTLES | C_SA_SDST_ZERO, \
         .remedy = "s_wait_alu 0xfffe", .cause = CAUSE_SGPR_FROM_SALU}, \
        {SGPR_FROM_VALU, BELOW_VCC, .cleared_by = SETTLES | C_VA_SDST_ZERO, \
         .remedy = "s_wait_alu 0xf1ff", .cause = CAUSE_SGPR_FROM_VALU}, \
        {SGPR_FROM_VALU, VCC, .cleared_by = SETTLES | C_VA_VCC_ZERO, \
         .remedy = "s_wait_alu 0xfffd", .cause = CAUSE_VCC_FROM_VALU}, \
    }}

static const ir_stale_reads gfx12_wave32_sgprs = GFX12_SGPRS(4), gfx12_wave64_sgprs = GFX12_SGPRS(8);

static const ir_split_forwarding gfx11_partial_forwarding = {
    .unit = C_VALU, .mask_writer = C_SALU | C_WRITES_EXEC, .cleared_by = MEMORY | C_VA_VDST_ZERO,
    .source_role = R_VECTOR_SOURCE, .apart = 2, .recent = 4, .remedy = VA_VDST,
};
/* clang-format on */

void amd_add_rdna_hazards(amd_machine *machine, amd_mode mode)
{
    amd_add_hazard_rows(machine, uncleared, G_N_ELEMENTS(uncleared));
    bool is_wave64 = mode.wave_size == 64;
    if (amd_isa_has(machine->isa, FEATURE_SGPR_READ_HAZARD))
        machine->ir.stale_reads = is_wave64 ? &gfx12_wave64_sgprs : &gfx12_wave32_sgprs;
    if (is_wave64 && amd_isa_has(machine->isa, FEATURE_LANE_MASK_HAZARD))
        machine->ir.stale_reads = &gfx11_lane_masks;
    if (is_wave64 && amd_isa_has(machine->isa, FEATURE_PARTIAL_FORWARDING_HAZARD))
        machine->ir.split_forwarding = &gfx11_partial_forwarding;
}
