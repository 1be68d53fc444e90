/*
 * What an instruction does can depend on the wave's state: m0 displaces the registers of a movrel,
 * and under GPR indexing those of any vector ALU instruction; under VSKIP no vector instruction
 * issues.
 */
#pragma once

#include "ir/function.h"
#include "ir/value_sets.h"
#include "isa/amdgpu/machine.h"

/* In the MODE register. */
enum { AMD_INDEXING_BIT = 27, AMD_VSKIP_BIT = 28 };

/* Under GPR indexing, m0 holds an index, and the set of operands that it is added to. */
enum { AMD_INDEX_MASK = 0xff, AMD_INDEXED_SHIFT = 12, AMD_INDEXED_MASK = 0xf << AMD_INDEXED_SHIFT };

enum { AMD_LARGEST_COMPILED_ARRAY = 32 }; /* that LLVM keeps in registers */

static inline bool amd_obeys_vskip(ir_class_set classes)
{
    return classes & (C_VALU | C_VMEM | C_DS | C_EXPORT);
}

static inline bool amd_is_movrel(const amd_row *row)
{
    return row->traits & (T_INDEXED_SOURCE | T_INDEXED_RESULT);
}

/* How m0 gives the number that is added to one operand's register. */
typedef struct {
    uint32_t enable;      /* the bit of m0 that must be set, or 0 */
    uint32_t shift, mask; /* mask is 0 for an operand that is never displaced */
} amd_index_rule;

/* For an instruction other than a movrel, this holds only while GPR indexing is on. */
amd_index_rule amd_index_rule_of(const amd_insn *insn, unsigned operand);

static inline uint32_t amd_index_in(amd_index_rule rule, uint32_t m0)
{
    return (m0 & rule.enable) == rule.enable ? m0 >> rule.shift & rule.mask : 0;
}

/* The register after the last that an index can reach from this one. */
uint32_t amd_end_of_file(uint32_t reg);

enum { AMD_MAY_BE_OFF = 1, AMD_MAY_BE_ON = 2 };

/* What is known of that state before one instruction. */
typedef struct {
    const ir_set *m0;
    uint8_t indexing, vskip; /* 0 if no path was found to get here */
    uint16_t skip_group;
    bool differs_by_caller; /* the instruction is in a subroutine, whose calls set other indices */
    bool writes_unknown_mode; /* after which the modes are taken to stay as they were */
} amd_modes;

/* From mode_flow.c. Gives them for each instruction of the function. */
const amd_modes *amd_find_modes(const ir_function *function, const ir_code *code, arena *memory);

/* Decodes an instruction of the function again, for what its effects do not show. */
amd_insn amd_decode_again(const ir_function *function, const ir_code *code, const ir_insn *insn);

/* The machine's refine: gives each instruction the effects that it has in its modes. */
void amd_apply_modes(ir_function *function, ir_insn *insns, const ir_code *code, arena *memory);
