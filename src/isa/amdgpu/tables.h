/* The shapes of the tables that are compiled from tables/amdgpu. */
#pragma once

#include "amdgpu_ids.h"
#include "isa/amdgpu/classes.h"

#include <stddef.h>

/* Sets of instruction sets, for the rows of tables. Code asks features.h instead. */
G_STATIC_ASSERT(ISA_COUNT < 32);
#define ISA(name) (UINT32_C(1) << ISA_##name)
#define ISAS(first, last) ((ISA(last) << 1) - ISA(first))
#define AMD_ALL_ISAS ((UINT32_C(1) << ISA_COUNT) - 1)

typedef struct {
    uint8_t low, width; /* width is 0 where a format lacks the field */
    uint8_t scale;
} amd_field;

typedef struct {
    uint32_t isas, mask, match;
    uint8_t kind, words;
    uint8_t modifiers[14]; /* in printed order, up to F_NONE */
    amd_field fields[F_COUNT];
} amd_format;

typedef enum {
    /* A register or a constant. */
    AMD_I16,
    AMD_F16,
    AMD_BF16,
    AMD_I16X2,
    AMD_F16X2,
    AMD_BF16X2,
    AMD_I32,
    AMD_F32,
    AMD_I32X2,
    AMD_F32X2,
    AMD_I64,
    AMD_F64,
    /* A register. */
    AMD_SGPR,
    AMD_MASK, /* one bit for each lane */
    AMD_VGPR,
    AMD_AGPR,
    AMD_VGPR_OR_AGPR,
    /* Whether these are there, and how wide, follows from other fields. */
    AMD_MATRIX,
    AMD_SCALAR_OFFSET,
    AMD_BUFFER_ADDRESS,
    AMD_FLAT_ADDRESS,
    AMD_FLAT_BASE,
    AMD_TEXELS,
    AMD_IMAGE_ADDRESS,
    AMD_RAY,
    AMD_EXPORT_SOURCE,
    /* A number, by how it is printed. */
    AMD_K16,
    AMD_K32,
    AMD_HEX,
    AMD_SIGNED,
    AMD_DECIMAL,
    AMD_SMALL,
    AMD_OPTIONAL,
    AMD_LABEL,
    AMD_WAITCNT,
    AMD_DEPCTR,
    AMD_DELAY,
    AMD_MESSAGE,
    AMD_HWREG,
    AMD_INDEX_MODE,
    AMD_ATTRIBUTE,
    AMD_PARAMETER,
    AMD_EXPORT_TARGET,
} amd_type;

enum { AMD_READ = 1, AMD_WRITE = 2, AMD_WRITE_IF_RETURNS = 4 };
enum { AMD_IS_16_BIT = 1, AMD_NAMES_HALF = 2, AMD_TAKES_NEG_ABS = 4, AMD_TAKES_SEXT = 8 };

typedef struct {
    uint8_t field, type, count, access, flags;
} amd_operand_spec;

enum {
    AMD_READS_SCC = 1 << 0,
    AMD_READS_VCC = 1 << 1,
    AMD_READS_EXEC = 1 << 2,
    AMD_WRITES_SCC = 1 << 3,
    AMD_WRITES_VCC = 1 << 4,
    AMD_WRITES_EXEC = 1 << 5,
    AMD_WRITES_M0 = 1 << 6,
};

typedef struct {
    const char *mnemonic;
    uint64_t modifiers; /* for the formats in which rows differ in them */
    ir_class_set classes;
    amd_trait_set traits;
    uint32_t sdwa_isas, dpp_isas, dpp8_isas;
    uint16_t first_of_name; /* the first row with this mnemonic, _e32 and _e64 aside */
    uint16_t first_operand;
    uint16_t flags;
    uint8_t operand_count, format, implicit;
    uint8_t wave_size; /* 0 for both */
    uint8_t kind, flow, op, detail, weight;
} amd_row;

typedef struct {
    uint32_t isas;
    uint16_t row, opcode;
} amd_encoding;

enum { AMD_HWREG_NAME, AMD_MESSAGE_NAME, AMD_FORMAT_NAME };

typedef struct {
    uint32_t isas;
    uint16_t kind, number;
    const char *name;
} amd_name;

extern const amd_format amd_formats[]; /* those with more fixed bits first */
extern const amd_operand_spec amd_operands[];
extern const amd_row amd_rows[];
extern const amd_encoding amd_encodings[];
extern const amd_name amd_names[];
extern const size_t amd_format_count, amd_operand_count, amd_row_count, amd_encoding_count,
    amd_name_count;
