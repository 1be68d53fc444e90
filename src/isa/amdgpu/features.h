/*
 * What each instruction set has, by name. Code asks for the feature or the quantity that is its
 * reason, and never compares generations, so a new GPU is a row in features.c.
 */
#pragma once

#include "isa/amdgpu/classes.h"
#include "isa/amdgpu/tables.h"

typedef enum {
    FEATURE_NONE, /* which every instruction set has, so a table's row that needs none always
                     applies */
#define FEATURE(name, llvm_name) FEATURE_##name,
#include "isa/amdgpu/features.def"
#undef FEATURE
    AMD_FEATURE_COUNT
} amd_feature;

/* Which lanes LDS serves together. run/kernel.c has the sets of lanes. */
typedef enum {
    AMD_32_BANKS_CROSSED, /* a 16-byte read pairs lanes from both halves of 32 */
    AMD_32_BANKS,
    AMD_64_BANKS,
    AMD_BANK_LAYOUTS,
} amd_bank_layout;

typedef struct {
    const char *name; /* of its first processor */
    bool has[AMD_FEATURE_COUNT];
    struct {
        uint32_t bytes;   /* that a workgroup can have */
        uint32_t granule; /* of an allocation, in bytes */
        uint8_t m0_bits;  /* that give the address of a load to LDS */
        amd_bank_layout banks;
    } lds;
    struct {
        uint8_t most;     /* that a kernel can ask for */
        uint8_t reserved; /* which the assembler adds for VCC, the XNACK mask and flat scratch */
        uint8_t granule;  /* of an allocation */
    } sgprs;
    struct {
        uint16_t most;   /* that a kernel can ask for, with its AGPRs if the file is unified */
        uint8_t granule; /* of the descriptor's count, in a wave of 64 */
    } vgprs;
    uint8_t counter_maxima[AMD_COUNTER_COUNT]; /* 0 for a counter that is not there */
    struct {
        uint8_t longest_nop;        /* in wait states */
        uint8_t smem_offset_unit;   /* the bytes that one step of a scalar load's offset is */
        uint8_t buffer_format_bits; /* of a descriptor's FORMAT, or 0 if it has DFMT and NFMT */
        uint8_t wave_id_shift;      /* in the SGPR that TG_SIZE_EN fills */
    } encoding;
    struct {
        const char *table;    /* in tables/timing */
        uint8_t issue_lanes;  /* that one pass of a vector instruction covers */
        uint8_t issue_cycles; /* that a pass or a wait state takes */
    } timing;
    /* The largest GPU that runs it, so that no launch is refused which some GPU takes. */
    struct {
        const char *name;
        uint16_t compute_units;
        uint8_t waves;   /* on each */
        uint8_t lds_kib; /* of each */
    } largest_gpu;
    /* What limits the waves on one SIMD of that GPU. */
    struct {
        uint8_t simds;         /* of a CU */
        uint16_t vgprs;        /* for waves of 64 */
        uint8_t vgpr_granule;  /* of their allocation */
        uint8_t sgpr_steps[5]; /* each that a kernel's SGPRs exceed takes one from 10 waves */
    } occupancy;
} amd_isa;

extern const amd_isa amd_isas[ISA_COUNT];

static inline bool amd_isa_has(unsigned isa, amd_feature feature)
{
    return amd_isas[isa].has[feature];
}

/* The set of the instruction sets that have it. */
uint32_t amd_isas_with(amd_feature feature);
