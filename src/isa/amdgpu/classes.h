/* The properties of AMD instructions that tables/amdgpu/classes.txt and the hazard table name. */
#pragma once

#include "base/bits.h"
#include "ir/insn.h"

typedef unsigned __int128 amd_trait_set __attribute__((aligned(8)));

/* An enum gives each name its bit, so that no two can share one. */
enum {
#define CLASS(name) name##_BIT,
#include "isa/amdgpu/classes.def"
#undef CLASS
    AMD_CLASS_COUNT
};

enum {
#define TRAIT(name) name##_BIT,
#include "isa/amdgpu/traits.def"
#undef TRAIT
    AMD_TRAIT_COUNT
};

G_STATIC_ASSERT(+AMD_CLASS_COUNT <= +IR_MAX_CLASSES);
G_STATIC_ASSERT(AMD_TRAIT_COUNT <= 8 * sizeof(amd_trait_set));

/* The name itself is the set of that one member. GCC and Clang take these for constants. */
#define CLASS(name) static const ir_class_set name = (ir_class_set)1 << name##_BIT;
#include "isa/amdgpu/classes.def"
#undef CLASS

#define TRAIT(name) static const amd_trait_set name = (amd_trait_set)1 << name##_BIT;
#include "isa/amdgpu/traits.def"
#undef TRAIT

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

G_STATIC_ASSERT(+AMD_COUNTER_COUNT <= +IR_MAX_COUNTERS);
