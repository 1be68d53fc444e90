/* The hazards of CDNA's matrix unit. tables/rules/causes has the sources. */
#include "isa/amdgpu/hazards/rows.h"

/* clang-format off */
/* Four distances are for 2, 4, 8 and 16 passes; for DGEMM the middle two are 4x4 and 16x16. */
#define READS_AB WITH(C_MFMA, R_MATRIX_AB)
#define READS_C(classes) ANY_WITH(classes, R_MATRIX_C)
#define VALU_READS BUT(C_VALU, C_MFMA, R_VECTOR_SOURCE)
#define VALU_WRITES BUT(C_VALU, C_MFMA, R_VECTOR_RESULT)
#define OTHER_READS BUT(C_VALU | MEMORY, C_MFMA, R_VECTOR_SOURCE)
#define LOAD_WRITES ANY_WITH(MEMORY, R_VECTOR_RESULT)

#define AS_AB .cause = CAUSE_MFMA_AS_FACTOR, \
    .what = "a matrix result becomes the A or B of another matrix instruction"
#define AS_OTHER_C .link = IR_OTHER_REGISTERS, .cause = CAUSE_MFMA_OVERLAP, \
    .what = "a matrix result overlaps the C of another matrix instruction without matching it"
#define AS_SAME_C .link = IR_SAME_REGISTERS, .cause = CAUSE_MFMA_CHAIN, \
    .what = "a matrix result is accumulated into again"
#define MIXED_CHAIN(links) .link = IR_SAME_REGISTERS | (links), .audience = IR_WARNING_FOR_ALL, \
    .cause = CAUSE_MFMA_MIXED_CHAIN, \
    .what = "a matrix result becomes the C of a matrix instruction with other passes or of another kind"
#define OTHER_OPCODE_CHAIN .link = IR_SAME_REGISTERS | IR_OTHER_OPCODE, .audience = IR_FOR_PEDANTS, \
    .cause = CAUSE_MFMA_OTHER_OPCODE, \
    .what = "a matrix result becomes the C of a matrix instruction with another opcode"
#define IS_READ .cause = CAUSE_MFMA_READ, .what = "the result of a matrix instruction is read"
#define IS_OVERWRITTEN .cause = CAUSE_MFMA_WRITE, .what = "the result of a matrix instruction is overwritten"
#define IS_LOADED_OVER .audience = IR_FOR_COMPILED, .cause = CAUSE_MFMA_LOAD, \
    .what = "a load is issued into a register that a matrix instruction is still using"
#define C_IS_OVERWRITTEN .cause = CAUSE_MFMA_C_WRITE, .what = "the C of a matrix instruction is overwritten"
#define FROM_AGPR .cause = CAUSE_AGPR_TO_MEMORY, \
    .what = "a memory instruction reads a VGPR that was copied from an AGPR"
#define FOR_GFX950(clause) .audience = IR_WARNING_FOR_ALL, .cause = CAUSE_MFMA_GENERIC, \
    .what = "code for gfx9-4-generic also runs on gfx950, where " clause " too soon"

static const ir_hazard cdna1[] = {
    {ISA(908), IS(C_VALU | C_WRITES_EXEC), IS_ANY(C_MFMA | C_ACC_WRITE), STATES(4), IR_BY_LANE_MASK,
     .cause = CAUSE_MFMA_EXEC, .what = "the matrix unit starts after a VALU write to EXEC"},
    {ISA(908), BUT(C_VALU, C_MFMA | C_ACC_WRITE, R_VECTOR_RESULT), ANY_WITH(C_MFMA | C_ACC_WRITE, R_VECTOR_SOURCE), STATES(2),
     .cause = CAUSE_MFMA_SOURCE, .what = "the matrix unit reads a VGPR that the VALU wrote"},
    {ISA(908), RESULT(C_MFMA), READS_C(C_MFMA), STATES(2), AS_OTHER_C},
    {ISA(908), RESULT(C_MFMA), READS_AB, STATES(4), AS_AB},
    {ISA(908), RESULT(C_MFMA), WITH(C_ACC_READ, R_VECTOR_SOURCE), {4, 0, 10, 18}, IS_READ},
    {ISA(908), RESULT(C_MFMA), RESULT(C_ACC_WRITE), {1, 0, 7, 15}, IS_OVERWRITTEN},
    {ISA(908), READS_C(C_MFMA), RESULT(C_ACC_WRITE), {0, 0, 5, 13}, C_IS_OVERWRITTEN},
    {ISA(908), RESULT(C_ACC_WRITE), READS_C(C_MFMA), STATES(1), .cause = CAUSE_AGPR_WRITE,
     .what = "an AGPR that was just written becomes the C of a matrix instruction"},
    {ISA(908), RESULT(C_ACC_WRITE), READS_AB, STATES(3), .cause = CAUSE_AGPR_WRITE,
     .what = "an AGPR that was just written becomes the A or B of a matrix instruction"},
    {ISA(908), RESULT(C_ACC_WRITE), WITH(C_ACC_READ, R_VECTOR_SOURCE), STATES(3), .cause = CAUSE_AGPR_WRITE,
     .what = "an AGPR that was just written is read back"},
    {ISA(908), RESULT(C_ACC_READ), WITH(C_VMEM, R_VECTOR_SOURCE), STATES(2), FROM_AGPR},
    {ISA(908), RESULT(C_ACC_READ), WITH(C_DS, IR_ADDRESS), STATES(2), FROM_AGPR},
    {ISA(908), RESULT(C_ACC_READ), WITH(C_DS, R_VECTOR_SOURCE), STATES(2), .audience = IR_FOR_COMPILED, FROM_AGPR},
    {ISA(908), BUT(C_VALU, C_MFMA | C_ACC_READ | C_ACC_WRITE, R_VECTOR_RESULT), ANY_WITH(C_VMEM | C_DS, R_VECTOR_SOURCE), STATES(2),
     .between = C_ACC_READ | C_ACC_WRITE, .cause = CAUSE_AGPR_MOVE_BETWEEN,
     .what = "a memory instruction reads a VALU result with only an AGPR move between"},
};

static const ir_hazard cdna2_on[] = {
    {CDNA2_ON, IS(C_VALU | C_WRITES_EXEC), IS(C_MFMA), STATES(4), IR_BY_LANE_MASK,
     .cause = CAUSE_MFMA_EXEC, .what = "a matrix instruction follows a VALU write to EXEC"},
    {CDNA2_ON, BUT(C_VALU, C_MFMA | C_DOT, R_VECTOR_RESULT), WITH(C_MFMA, R_VECTOR_SOURCE), STATES(2),
     .cause = CAUSE_MFMA_SOURCE, .what = "a matrix instruction reads a register that the VALU wrote"},
    {CDNA2_ON, RESULT(C_DOT), WITH(C_DOT, R_MATRIX_AB), STATES(3), IR_SAME_OPCODE,
     .cause = CAUSE_DOT_RESULT, .what = "the result of a dot product becomes a factor of the next"},
    {CDNA2_ON, RESULT(C_DOT), BUT(C_VALU | MEMORY, C_MFMA, R_VECTOR_SOURCE | R_VECTOR_RESULT), STATES(3), IR_OTHER_OPCODE,
     .cause = CAUSE_DOT_RESULT, .what = "the result of a dot product is read or overwritten by another instruction"},
    {CDNA2_ON, RESULT(C_DOT), WITH(C_MFMA, R_VECTOR_SOURCE), STATES(3), .audience = IR_FOR_HAND_WRITTEN,
     .cause = CAUSE_DOT_TO_MFMA, .what = "a matrix instruction reads the result of a dot product"},
    {CDNA2_ON, READS_C(C_XDL), VALU_WRITES, {1, 3, 7, 15}, C_IS_OVERWRITTEN},
    {CDNA2_ON, READS_C(C_XDL), LOAD_WRITES, {1, 3, 7, 15}, IS_LOADED_OVER},

    {ISA(90A), RESULT(C_XDL), READS_C(C_XDL), {2, 0, 8, 16}, AS_OTHER_C},
    {ISA(90A), RESULT(C_XDL), READS_C(C_DGEMM), {3, 0, 9, 17}, AS_OTHER_C},
    {ISA(90A), RESULT(C_XDL), READS_AB, {5, 0, 11, 19}, AS_AB},
    {ISA(90A), RESULT(C_XDL), OTHER_READS, {5, 0, 11, 19}, IS_READ},
    {ISA(90A), RESULT(C_XDL), VALU_WRITES, {5, 0, 11, 19}, IS_OVERWRITTEN},
    {ISA(90A), RESULT(C_XDL), LOAD_WRITES, {5, 0, 11, 19}, IS_LOADED_OVER},

    {ISA(942), RESULT(C_XDL), READS_C(C_MFMA), {3, 5, 9, 17}, AS_OTHER_C},
    {ISA(942), RESULT(C_XDL), READS_C(C_XDL), {3, 5, 9, 17}, MIXED_CHAIN(IR_OTHER_WEIGHT)},
    {ISA(942), RESULT(C_XDL), READS_C(C_SGEMM | C_DGEMM), {3, 5, 9, 17}, MIXED_CHAIN(0)},
    {ISA(942), RESULT(C_XDL), READS_C(C_XDL), {3, 5, 9, 17}, OTHER_OPCODE_CHAIN},
    {ISA(942), RESULT(C_XDL), READS_AB, {5, 7, 11, 19}, AS_AB},
    {ISA(942), RESULT(C_XDL), OTHER_READS, {5, 7, 11, 19}, IS_READ},
    {ISA(942), RESULT(C_XDL), VALU_WRITES, {5, 7, 11, 19}, IS_OVERWRITTEN},
    {ISA(942), RESULT(C_XDL), LOAD_WRITES, {5, 7, 11, 19}, IS_LOADED_OVER},

    {ISA(950), RESULT(C_XDL), READS_C(C_XDL), {4, 6, 10, 18}, AS_OTHER_C},
    {ISA(950), RESULT(C_XDL), READS_C(C_SGEMM | C_DGEMM), {3, 6, 10, 18}, AS_OTHER_C},
    {ISA(950), RESULT(C_XDL), READS_C(C_XDL), {4, 6, 10, 18}, MIXED_CHAIN(IR_OTHER_WEIGHT)},
    {ISA(950), RESULT(C_XDL), READS_C(C_SGEMM | C_DGEMM), {3, 6, 10, 18}, MIXED_CHAIN(0)},
    {ISA(950), RESULT(C_XDL), READS_C(C_XDL), {4, 6, 10, 18}, OTHER_OPCODE_CHAIN},
    {ISA(950), RESULT(C_XDL), READS_AB, {5, 8, 12, 20}, AS_AB},
    {ISA(950), RESULT(C_XDL), OTHER_READS, {5, 8, 12, 20}, IS_READ},
    {ISA(950), RESULT(C_XDL), VALU_WRITES, {5, 8, 12, 20}, IS_OVERWRITTEN},
    {ISA(950), RESULT(C_XDL), LOAD_WRITES, {5, 8, 12, 20}, IS_LOADED_OVER},

    {CDNA3_ON, RESULT(C_SGEMM), READS_C(C_SGEMM | C_DGEMM), {2, 4, 8, 16}, AS_OTHER_C},
    {CDNA3_ON, RESULT(C_SGEMM), READS_C(C_SGEMM), {2, 4, 8, 16}, MIXED_CHAIN(IR_OTHER_WEIGHT)},
    {ISA(942), RESULT(C_SGEMM), READS_C(C_XDL), {2, 4, 8, 16}, IR_OTHER_REGISTERS, IR_FOR_PEDANTS,
     .cause = CAUSE_SGEMM_OVERLAP, .what = "an f32 matrix result overlaps the C of a matrix instruction with narrower inputs"},
    {CDNA3_ON, RESULT(C_SGEMM), READS_AB, {4, 6, 10, 18}, AS_AB},
    {CDNA3_ON, RESULT(C_SGEMM), OTHER_READS, {4, 6, 10, 18}, IS_READ},
    {CDNA3_ON, RESULT(C_SGEMM), VALU_WRITES, {4, 6, 10, 18}, IS_OVERWRITTEN},
    {CDNA3_ON, RESULT(C_SGEMM), LOAD_WRITES, {4, 6, 10, 18}, IS_LOADED_OVER},
    {CDNA3_ON, RESULT(C_MFMA), READS_C(C_MFMA), {2, 0, 0, 0}, AS_SAME_C},

    {CDNA2_ON, RESULT(C_DGEMM), READS_C(C_DGEMM), {0, 4, 0, 0}, AS_SAME_C},
    {ISAS(90A, 942), RESULT(C_DGEMM), READS_C(C_SGEMM | C_DGEMM), {0, 4, 9, 0}, AS_OTHER_C},
    {ISA(950), RESULT(C_DGEMM), READS_C(C_SGEMM | C_DGEMM), {0, 4, 17, 0}, AS_OTHER_C},
    {ISAS(90A, 942), RESULT(C_DGEMM), WITH(C_VALU, R_MATRIX_AB), {0, 6, 11, 0}, AS_AB},
    {ISA(950), RESULT(C_DGEMM), WITH(C_VALU, R_MATRIX_AB), {0, 6, 19, 0}, AS_AB},
    {ISAS(90A, 942), RESULT(C_DGEMM), VALU_READS, {0, 6, 11, 0}, IS_READ},
    {ISA(950), RESULT(C_DGEMM), VALU_READS, {0, 6, 19, 0}, IS_READ},
    {CDNA2_ON, RESULT(C_DGEMM), ANY_WITH(MEMORY, R_VECTOR_SOURCE), {0, 9, 18, 0}, IS_READ},
    {CDNA2_ON, RESULT(C_DGEMM), VALU_WRITES, {0, 6, 11, 0}, IS_OVERWRITTEN},
    {CDNA2_ON, RESULT(C_DGEMM), LOAD_WRITES, {0, 6, 11, 0}, IS_LOADED_OVER},
    {CDNA2_ON, IS(C_DGEMM), IS(C_FMA64), STATES(2), .audience = IR_FOR_COMPILED,
     .cause = CAUSE_DGEMM_FMA, .what = "a 64-bit FMA follows a 64-bit matrix instruction"},
    {ISA(90A), RESULT(C_VALU), ANY_WITH(C_VMEM | C_DS, R_VECTOR_SOURCE), STATES(2), .between = C_DGEMM,
     .audience = IR_FOR_COMPILED, .cause = CAUSE_DGEMM_BETWEEN,
     .what = "a memory instruction reads a VALU result with only a 64-bit matrix instruction between"},
};

/* gfx9-4-generic has gfx942's instructions, and so its rows. These are where gfx950 needs more. */
static const ir_hazard generic[] = {
    {ISA(942), RESULT(C_XDL), READS_C(C_XDL), {4, 6, 10, 18}, IR_OTHER_REGISTERS, FOR_GFX950("this overlapping C is read")},
    {ISA(942), RESULT(C_XDL), READS_C(C_SGEMM | C_DGEMM), {0, 6, 10, 18}, FOR_GFX950("this C is read")},
    {ISA(942), RESULT(C_XDL), READS_C(C_XDL), {4, 6, 10, 18}, IR_OTHER_WEIGHT, FOR_GFX950("this C is read")},
    {ISA(942), RESULT(C_XDL), READS_AB, {0, 8, 12, 20}, FOR_GFX950("this matrix result becomes an A or B")},
    {ISA(942), RESULT(C_XDL), OTHER_READS, {0, 8, 12, 20}, FOR_GFX950("this matrix result is read")},
    {ISA(942), RESULT(C_XDL), VALU_WRITES, {0, 8, 12, 20}, FOR_GFX950("this matrix result is overwritten")},
    {ISA(942), RESULT(C_DGEMM), READS_C(C_SGEMM | C_DGEMM), {0, 0, 17, 0}, IR_OTHER_REGISTERS, FOR_GFX950("this overlapping C is read")},
    {ISA(942), RESULT(C_DGEMM), READS_AB, {0, 0, 19, 0}, FOR_GFX950("this matrix result becomes an A or B")},
    {ISA(942), RESULT(C_DGEMM), VALU_READS, {0, 0, 19, 0}, FOR_GFX950("this matrix result is read")},
};
/* clang-format on */

void amd_add_matrix_hazards(amd_machine *machine, amd_mode mode)
{
    amd_add_hazard_rows(machine, cdna1, G_N_ELEMENTS(cdna1));
    amd_add_hazard_rows(machine, cdna2_on, G_N_ELEMENTS(cdna2_on));
    if (amd_processor_has(mode.target.processor, FEATURE_RUNS_ON_SLOWER_MFMA))
        amd_add_hazard_rows(machine, generic, G_N_ELEMENTS(generic));
    machine->ir.matrix_pipes = C_XDL | C_SGEMM | C_DGEMM;
}
