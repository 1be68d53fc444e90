/* Decodes machine words to an instruction with its operands resolved. It never allocates or aborts.
 */
#pragma once

#include "isa/amdgpu/bit_fields.h"
#include "isa/amdgpu/classes.h"
#include "isa/amdgpu/target.h"

/* Registers, as the IR numbers them. Scalar ones keep the numbers that gfx10 encodes them by. */
enum {
    AMD_FLAT_SCRATCH = 102, /* on gfx8 and gfx9; gfx7 has it at 104 */
    AMD_XNACK_MASK = 104,
    AMD_VCC = 106,
    AMD_TTMP0 = 108,
    AMD_M0 = 124,
    AMD_EXEC = 126,
    AMD_SCC = 128,
    AMD_HWREG0 = 192,
    AMD_V0 = 256,
    AMD_A0 = 512,
    AMD_REGISTER_COUNT = 768,
};

/* Encodings of sources that are not registers. */
enum {
    AMD_CODE_ZERO = 128,
    AMD_CODE_LAST_POSITIVE = 192,
    AMD_CODE_LAST_NEGATIVE = 208,
    AMD_CODE_DPP8 = 233,
    AMD_CODE_DPP8_FETCH_INACTIVE = 234,
    AMD_CODE_SHARED_BASE = 235,
    AMD_CODE_FIRST_FLOAT = 240,
    AMD_CODE_INVERSE_TWO_PI = 248,
    AMD_CODE_SDWA = 249,
    AMD_CODE_DPP = 250,
    AMD_CODE_VCCZ = 251,
    AMD_CODE_EXECZ = 252,
    AMD_CODE_SCC = 253,
    AMD_CODE_LDS_DIRECT = 254,
    AMD_CODE_LITERAL = 255,
};

typedef enum {
    AMD_IS_REGISTER,
    AMD_IS_NULL,
    AMD_IS_OFF,
    AMD_IS_CODE, /* an inline constant or a special source; value is its encoding */
    AMD_IS_LITERAL,
    AMD_IS_NUMBER, /* printed as its type says */
} amd_operand_kind;

enum {
    AMD_NEG = 1 << 0,
    AMD_ABS = 1 << 1,
    AMD_SEXT = 1 << 2,
    AMD_HIGH = 1 << 3,   /* the operand names a half, and it is the high one */
    AMD_LISTED = 1 << 4, /* one of an image's separate address registers */
};

typedef struct {
    uint32_t value; /* a register's number, or as kind says */
    const amd_operand_spec *spec;
    uint8_t kind, count, access, marks;
} amd_operand;

typedef enum { AMD_PLAIN, AMD_SDWA, AMD_DPP, AMD_DPP8, AMD_SCALED } amd_extension;

enum { AMD_MAX_WORDS = 5, AMD_MAX_OPERANDS = 18, AMD_SDWA_DWORD = 6 };

typedef struct amd_decoder amd_decoder;

typedef struct {
    const amd_format *format;
    const amd_row *row;
    const amd_row *second_row; /* of a dual-issue pair, or NULL */
    uint32_t words[AMD_MAX_WORDS];
    uint32_t extra[2]; /* the SDWA or DPP word, or the scale prefix of a matrix instruction */
    uint8_t isa, wave_size, size, extension;
    uint8_t operand_count, first_of_second;
    amd_operand operands[AMD_MAX_OPERANDS];
} amd_insn;

/* Decoders are built on first use and last for ever. wave_size matters from gfx10 on. */
const amd_decoder *amd_decoder_for(unsigned isa, unsigned wave_size);

/* Returns false for bytes that are no instruction, or one that is cut short. */
bool amd_decode(const amd_decoder *decoder, const uint8_t *bytes, size_t size, amd_insn *insn);

/* A field that the format lacks reads as 0. */
static inline uint32_t amd_get(const amd_insn *insn, unsigned name)
{
    amd_field field = insn->format->fields[name];
    return bit_field(insn->words[field.low / 32], field.low % 32, field.width) * field.scale;
}

static inline bool amd_has(const amd_insn *insn, unsigned name)
{
    return insn->format->fields[name].width != 0;
}

/* A modifier that the row does not take reads as 0: its bits belong to something else. */
static inline uint32_t amd_modifier(const amd_insn *insn, unsigned name)
{
    return insn->row->modifiers & BIT(name) ? amd_get(insn, name) : 0;
}

static inline uint32_t amd_op_sel(const amd_insn *insn)
{
    return amd_modifier(insn, F_OP_SEL) | amd_modifier(insn, F_HALF_SEL);
}

static inline uint32_t amd_op_sel_hi(const amd_insn *insn)
{
    return amd_get(insn, F_OP_SEL_HI) | amd_get(insn, F_OP_SEL_HI2) << 2;
}

/* 0, 1 or 2 for src0 to src2, and -1 for other operands. */
static inline int amd_source_number(const amd_operand_spec *spec)
{
    switch (spec->field) {
    case F_SRC0:
        return 0;
    case F_SRC1:
        return 1;
    case F_SRC2:
        return 2;
    default:
        return -1;
    }
}

/* Which part of source 0 or 1 SDWA takes: bytes 0 to 3, words 0 and 1, or AMD_SDWA_DWORD. */
static inline uint32_t amd_sdwa_source_select(const amd_insn *insn, int source)
{
    return amd_extract_nth(insn->extra[0], SDWA_SRC0_SEL, (unsigned)source, SDWA_SOURCE_STRIDE);
}

static inline uint32_t amd_sdwa_result_select(const amd_insn *insn)
{
    return insn->row->traits & T_NO_RESULT_SELECT ? AMD_SDWA_DWORD
                                                  : amd_extract(insn->extra[0], SDWA_DST_SEL);
}

/* The bits that s_getreg or s_setreg names. */
typedef struct {
    uint32_t id, start, width;
} amd_hardware_field;

enum { AMD_HWREG_MODE = 1, AMD_HWREG_TRAPSTS = 3 };

static inline amd_hardware_field amd_hardware_field_in(uint32_t immediate)
{
    return (amd_hardware_field){.id = amd_extract(immediate, HWREG_ID),
                                .start = amd_extract(immediate, HWREG_OFFSET),
                                .width = amd_extract(immediate, HWREG_SIZE) + 1};
}

static inline amd_hardware_field amd_hardware_field_of(const amd_insn *insn)
{
    return amd_hardware_field_in(amd_get(insn, F_SIMM));
}

typedef enum { AMD_GENERIC, AMD_SCRATCH, AMD_GLOBAL } amd_segment;

static inline amd_segment amd_flat_segment(const amd_insn *insn)
{
    return (amd_segment)amd_get(insn, F_OPCODE_HIGH);
}

static inline uint32_t amd_branch_target(const amd_insn *insn, uint32_t address)
{
    return address + insn->size + (uint32_t)sign_extend(amd_get(insn, F_SIMM), 16) * 4;
}

static inline bool amd_is_integer_code(uint32_t code)
{
    return code >= AMD_CODE_ZERO && code <= AMD_CODE_LAST_NEGATIVE;
}

static inline int32_t amd_integer_of_code(uint32_t code)
{
    return code <= AMD_CODE_LAST_POSITIVE ? (int32_t)code - AMD_CODE_ZERO
                                          : AMD_CODE_LAST_POSITIVE - (int32_t)code;
}
