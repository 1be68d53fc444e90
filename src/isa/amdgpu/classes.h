/* The properties of AMD instructions that tables/amdgpu/classes.txt and the hazard table name. */
#pragma once

#include "base/bits.h"
#include "ir/insn.h"

/* Classes, which the hazard table matches. */
#define C_VALU BIT(0)
#define C_VALU_WORK BIT(1) /* not v_nop */
#define C_SALU BIT(2)
#define C_SALU_WORK BIT(3) /* occupies the scalar ALU, unlike a branch or a wait */
#define C_SMEM BIT(4)
#define C_VMEM BIT(5)
#define C_RESOURCE_VMEM BIT(6) /* through a descriptor */
#define C_SEGMENT_VMEM BIT(7)  /* all but generic flat */
#define C_DS BIT(8)
#define C_EXPORT BIT(9)
#define C_LDS_DIRECT BIT(10)
#define C_BRANCH BIT(11)
#define C_VCC_BRANCH BIT(12)
#define C_RFE BIT(13)
#define C_TRANS BIT(14)
#define C_DOT BIT(15)
#define C_CMPX BIT(16)
#define C_READLANE BIT(17)
#define C_WRITELANE BIT(18)
#define C_PERMLANE BIT(19)
#define C_DIV_FMAS BIT(20)
#define C_FMA64 BIT(21)
#define C_INTERP BIT(22)
#define C_ACC_READ BIT(23)
#define C_ACC_WRITE BIT(24)
#define C_WMMA BIT(25)
#define C_MFMA BIT(26)
#define C_XDL BIT(27)
#define C_SGEMM BIT(28)
#define C_DGEMM BIT(29)
#define C_SETREG BIT(30)
#define C_GETREG BIT(31)
#define C_SETVSKIP BIT(32)
#define C_DENORM_MODE BIT(33)
#define C_SCALAR_BUFFER BIT(34)
#define C_STORE BIT(35) /* or atomic */
#define C_FLOAT_ATOMIC BIT(36)
#define C_M0_INDEX BIT(37)   /* takes an index or an LDS address from m0 */
#define C_M0_MESSAGE BIT(38) /* sends m0 to another unit */
/* These depend on the operands. */
#define C_DPP BIT(39)
#define C_READS_EXEC BIT(40) /* as a scalar source */
#define C_WRITES_EXEC BIT(41)
#define C_WRITES_SGPR BIT(42) /* from the VALU */
#define C_WRITES_WHOLE_VCC BIT(43)
#define C_SETS_TRAPSTS BIT(44)
#define C_SETS_VSKIP BIT(45)
#define C_GETS_MODE BIT(46)
#define C_LONG_IMAGE BIT(47)        /* four words or more */
#define C_ODD_BUFFER_OFFSET BIT(48) /* bit 1 or 2 is set */
#define C_FREES_VGPRS BIT(49)
#define C_WAIT BIT(50) /* on any memory counter */
#define C_VMCNT_ZERO BIT(51)
#define C_VSCNT_ZERO BIT(52)
#define C_LGKMCNT_ZERO BIT(53)
#define C_VM_VSRC_ZERO BIT(54)
#define C_SA_SDST_ZERO BIT(55)
#define C_VA_VDST_ZERO BIT(56)
#define C_VA_SDST_ZERO BIT(57)
#define C_VA_VCC_ZERO BIT(58)
#define C_WRITES_M0 BIT(59)
#define C_ALL_COUNTS_ZERO BIT(60) /* s_waitcnt 0 */
#define C_SGPR_OFFSET BIT(61)     /* a buffer access whose soffset is a register */
#define C_SCRATCH_STORE BIT(62)
#define C_DS_NOP BIT(63)

/* Traits, which steer decoding and lowering. */
#define T_NEEDS_M0 BIT(0)
#define T_ONE_SOURCE BIT(1) /* of an op that takes two */
#define T_UNSIGNED_IMMEDIATE BIT(2)
#define T_CANCELS BIT(3)       /* when both sources are one register */
#define T_ZERO_ABSORBS BIT(58) /* gives 0 when a source is 0 */
#define T_KEEPS_RESULT BIT(4)  /* reads its result only to leave part of it alone */
#define T_HALF_RESULT BIT(5)
#define T_HIGH_RESULT BIT(6)
#define T_BYTE_RESULT BIT(7)
#define T_NIBBLE_RESULT BIT(8)
#define T_MIXED_PRECISION BIT(9) /* op_sel_hi tells which sources are halves */
#define T_INDEXED_SOURCE BIT(10)
#define T_INDEXED_RESULT BIT(11)
#define T_LANE_OPTIONS BIT(12) /* op_sel holds options, not halves */
#define T_CARRY_IN BIT(13)
#define T_MATRIX_FORMATS BIT(14) /* cbsz and blgp give the input types */
#define T_UNCOUNTED BIT(15)      /* raises no counter */
#define T_COMPARE_SWAP BIT(16)   /* returns half as much as it takes */
#define T_LOW_DATA BIT(17)
#define T_HIGH_DATA BIT(18)
#define T_WHOLE_REGISTERS BIT(19) /* overrides LOW_DATA */
#define T_THROUGH_LDS BIT(20)
#define T_UNBOUNDED BIT(21)    /* m0 is no limit on its address */
#define T_SHUFFLE BIT(22)      /* moves data between lanes and stores nothing */
#define T_MASKED_BLOCK BIT(23) /* m0 tells which registers move */
#define T_IMAGE_OFFSET BIT(24)
#define T_IMAGE_BIAS BIT(25)
#define T_IMAGE_COMPARE BIT(26)
#define T_IMAGE_GRADIENTS BIT(27)
#define T_IMAGE_HALF_GRADIENTS BIT(28)
#define T_IMAGE_LEVEL BIT(29)
#define T_IMAGE_NO_COORDINATES BIT(30)
#define T_IMAGE_FOUR_TEXELS BIT(31)
#define T_SAMPLES BIT(32)
#define T_TRACES_RAY BIT(33)
#define T_WIDE_NODE BIT(34)
#define T_RAY_INSTANCE BIT(35)
#define T_TWO_NODES BIT(36)
#define T_ALWAYS_NAMES_HALVES BIT(37)
#define T_LANE_SWAP BIT(38)           /* spells the bits of op_sel as DPP does */
#define T_ONE_PART_EACH BIT(39)       /* of its packed sources */
#define T_NO_RESULT_SELECT BIT(40)    /* its SDWA form has no dst_sel */
#define T_IMAGE_SAMPLES BIT(41)       /* gives four from gfx11 on */
#define T_HIDDEN_THIRD_SOURCE BIT(42) /* op_sel has a place for the accumulator */
#define T_LOADS BIT(43)
#define T_STORES BIT(44)
#define T_ORDERS BIT(45) /* a barrier or a cache operation */
#define T_CLOCK BIT(46)
#define T_WRITES_BACK BIT(47)    /* a cache; a flag must wait for it as for a store */
#define T_TWO_INDICES BIT(48)    /* m0 has one for the source and one for the result */
#define T_LITERAL_FACTOR BIT(49) /* its second register is the addend, and is indexed as src2 */
#define T_WIDE_SHIFT BIT(50)     /* of 64 bits, by its first source */
#define T_SUMS BIT(51)           /* can be a link of a wide addition or subtraction */
#define T_SETS_PREFETCH BIT(59)
#define T_PACKED_F32 BIT(60)    /* arithmetic on two floats at once */
#define T_WIDE_MULTIPLY BIT(61) /* adds a product of two words to 64 bits */
/* On gfx12 these run in the pipe for doubles, or LLVM is not consistent about whether they do. */
#define T_DOUBLE_PIPE BIT(62)
#define T_CORE_OR_DOUBLE_PIPE BIT(63)

/* Roles of operands, which the hazard table matches. */
enum {
    R_SCALAR_RESULT = 1 << IR_FIRST_OWN_ROLE,
    R_VECTOR_RESULT = R_SCALAR_RESULT << 1,
    R_SCALAR_SOURCE = R_SCALAR_RESULT << 2,
    R_VECTOR_SOURCE = R_SCALAR_RESULT << 3,
    R_NAMED_EXEC_RESULT = R_SCALAR_RESULT << 4,
    R_SCALAR_DATA = R_SCALAR_RESULT << 5, /* a scalar source of the VALU that is not a lane mask */
    R_SELECT_MASK = R_SCALAR_RESULT << 6,
    R_CARRY_IN = R_SCALAR_RESULT << 7,
    R_LANE_SELECT = R_SCALAR_RESULT << 8,
    R_ZERO_FLAG = R_SCALAR_RESULT << 9, /* vccz or execz as a source */
    R_MATRIX_AB = R_SCALAR_RESULT << 10,
    R_MATRIX_C = R_SCALAR_RESULT << 11,
    R_WIDE_DATA = R_SCALAR_RESULT << 12,
    R_SHIFTED_RESULT = R_SCALAR_RESULT << 13, /* lands in part of a register other than its start */
    R_PACKED_RESULT = R_SCALAR_RESULT << 14,
    R_SHUFFLED_SOURCE = R_SCALAR_RESULT << 15, /* the one that DPP moves between lanes */
    R_HARDWARE_REGISTER = R_SCALAR_RESULT << 16,
};

/* Instructions that are lowered in a way of their own. */
enum {
    AMD_KIND_PLAIN,
    AMD_KIND_NOP,
    AMD_KIND_TRAP,
    AMD_KIND_WAITCNT,
    AMD_KIND_WAIT_ONE,
    AMD_KIND_WAIT_WITH_DS,
    AMD_KIND_WAIT_IDLE,
    AMD_KIND_WAIT_ALU,
    AMD_KIND_MESSAGE,
    AMD_KIND_HARDWARE_REGISTER,
    AMD_KIND_INDEX_ON,
    AMD_KIND_INDEX_OFF,
    AMD_KIND_SET_INDEX,
    AMD_KIND_SET_INDEXED, /* which operands are */
    AMD_KIND_MATRIX_SCALE,
    AMD_KIND_SIGNAL_IF_FIRST,
    AMD_KIND_BARRIER_WAIT,
};

/* Before gfx12 the first four are vmcnt, vscnt, lgkmcnt and expcnt, and the rest are not there. */
enum {
    AMD_LOAD_COUNTER,
    AMD_STORE_COUNTER,
    AMD_DS_COUNTER,
    AMD_EXPORT_COUNTER,
    AMD_SAMPLE_COUNTER,
    AMD_BVH_COUNTER,
    AMD_SCALAR_COUNTER,
    AMD_COUNTER_COUNT,
};
