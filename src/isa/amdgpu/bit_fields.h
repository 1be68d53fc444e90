/*
 * The fields of words that are not in tables/amdgpu/formats.txt, by the names in AMD's manuals:
 * those of kernel and buffer descriptors, of the SDWA and DPP words, and of some immediates.
 */
#pragma once

#include "isa/amdgpu/tables.h"

typedef struct {
    uint8_t low, width;
} amd_bits;

static inline uint32_t amd_extract(uint32_t word, amd_bits field)
{
    return bit_field(word, field.low, field.width);
}

/* For a field that is repeated. number counts the copies, which are stride bits apart. */
static inline uint32_t amd_extract_nth(uint32_t word, amd_bits first, unsigned number,
                                       unsigned stride)
{
    return bit_field(word, first.low + number * stride, first.width);
}

static inline uint32_t amd_mask_of(amd_bits field)
{
    return (uint32_t)(BIT(field.width) - 1) << field.low;
}

/* Gives a word that has the value in this field, and zeros elsewhere. */
static inline uint32_t amd_place(uint32_t value, amd_bits field)
{
    return value << field.low & amd_mask_of(field);
}

#define FIELD(name, first, count) static const amd_bits name = {.low = (first), .width = (count)}

/* COMPUTE_PGM_RSRC1. Its counts are in granules, less one. */
FIELD(RSRC1_VGPRS, 0, 6);
FIELD(RSRC1_SGPRS, 6, 4);
FIELD(RSRC1_FLOAT_MODE, 12, 8);
FIELD(RSRC1_DENORMAL_RESULTS, 17, 1); /* for f32, and 2 bits on for the other sizes */
FIELD(RSRC1_DX10_CLAMP, 21, 1);
FIELD(RSRC1_IEEE_MODE, 23, 1);
FIELD(RSRC1_WGP_MODE, 29, 1);
FIELD(RSRC1_MEM_ORDERED, 30, 1);

/* COMPUTE_PGM_RSRC2. */
FIELD(RSRC2_SCRATCH_EN, 0, 1);
FIELD(RSRC2_USER_SGPR, 1, 5);
FIELD(RSRC2_TGID_EN, 7, 3); /* a bit for each axis */
FIELD(RSRC2_TGID_X_EN, 7, 1);
FIELD(RSRC2_TGID_Y_EN, 8, 1);
FIELD(RSRC2_TG_SIZE_EN, 10, 1);
FIELD(RSRC2_TIDIG_COMP_CNT, 11, 2);
FIELD(RSRC2_USER_SGPR_MSB, 27, 1);

/* COMPUTE_PGM_RSRC3, whose layout depends on the instruction set. */
FIELD(RSRC3_ACCUM_OFFSET, 0, 6);
FIELD(RSRC3_TG_SPLIT, 16, 1);
FIELD(RSRC3_SHARED_VGPR_COUNT, 0, 4);

/* The MODE register. */
FIELD(MODE_FLOAT_MODE, 0, 8);
FIELD(MODE_DX10_CLAMP, 8, 1);
FIELD(MODE_IEEE, 9, 1);

/* A buffer descriptor. The digit is the number of the word. */
FIELD(BUFFER1_STRIDE, 16, 14);
FIELD(BUFFER1_SWIZZLE_ENABLE, 30, 2);
FIELD(BUFFER3_ELEMENT_SIZE, 19, 2);
FIELD(BUFFER3_INDEX_STRIDE, 21, 2);
FIELD(BUFFER3_ADD_TID_ENABLE, 23, 1);
FIELD(BUFFER3_OOB_SELECT, 28, 2);

/* The SDWA word. The fields of the second source are those of the first, a byte higher. */
enum { SDWA_SOURCE_STRIDE = 8 };
FIELD(SDWA_DST_SEL, 8, 3);
FIELD(SDWA_DST_UNUSED, 11, 2);
FIELD(SDWA_CLAMP, 13, 1);
FIELD(SDWA_OMOD, 14, 2);
FIELD(SDWA_SDST, 8, 7); /* of a comparison, in the place of the four above */
FIELD(SDWA_SD, 15, 1);  /* SDST is in use */
FIELD(SDWA_SRC0_SEL, 16, 3);
FIELD(SDWA_SRC0_SEXT_NEG_ABS, 19, 3);
FIELD(SDWA_S0, 23, 1); /* the source is scalar */

/* The DPP word. */
FIELD(DPP_CTRL, 8, 9);
FIELD(DPP_FI, 18, 1);
FIELD(DPP_BOUND_CTRL, 19, 1);
FIELD(DPP_SRC0_NEG_ABS, 20, 2); /* those of the second source follow */
FIELD(DPP_BANK_MASK, 24, 4);
FIELD(DPP_ROW_MASK, 28, 4);
FIELD(DPP8_LANE_SEL, 8, 3); /* of lane 0, and those of the other seven follow */

/* The two words before a scaled MFMA. Each field has a bit for A and one for B. */
FIELD(SCALE0_OP_SEL, 11, 2);
FIELD(SCALE1_OP_SEL_HI, 27, 2);

/* The immediate of s_getreg and s_setreg. */
FIELD(HWREG_ID, 0, 6);
FIELD(HWREG_OFFSET, 6, 5);
FIELD(HWREG_SIZE, 11, 5); /* less one */

/* The offset of ds_swizzle. Its mode is the last of these that it is not below. */
enum { SWIZZLE_QUAD_MODE = 0x8000, SWIZZLE_ROTATE_MODE = 0xc000, SWIZZLE_FFT_MODE = 0xe000 };
FIELD(SWIZZLE_AND_MASK, 0, 5);
FIELD(SWIZZLE_OR_MASK, 5, 5);
FIELD(SWIZZLE_XOR_MASK, 10, 5);
FIELD(SWIZZLE_ROTATE_SIZE, 5, 5);
FIELD(SWIZZLE_ROTATE_DIRECTION, 10, 1);

/* The immediates of s_sendmsg and s_delay_alu. */
FIELD(MESSAGE_ID, 0, 4);
FIELD(MESSAGE_OPERATION, 4, 3);
FIELD(MESSAGE_STREAM, 8, 2);
FIELD(DELAY_INSTID0, 0, 4);
FIELD(DELAY_INSTSKIP, 4, 3);
FIELD(DELAY_INSTID1, 7, 9); /* with the bits above it, which have to be 0 */

#undef FIELD
