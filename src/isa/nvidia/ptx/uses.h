/* What uses.c has found out about a kernel's values, which roles.c builds on. */
#pragma once

#include "isa/nvidia/ptx/code.h"

/* Where a register's value may go, as a set. */
enum {
    PTX_IS_READ = 1,
    PTX_TO_BRANCH = 2,
    PTX_TO_MEMORY = 4,    /* as data or as an address */
    PTX_OUT_OF_SIGHT = 8, /* to another function, to the stack, or to a compare-and-swap */
    PTX_TO_RESULT = 16,   /* as the data of a store, or of an atomic sum */
    /* These two are of the loop in hand. */
    PTX_TO_LOOP_EXIT = 32,
    PTX_VARIES = 64,
};

typedef struct {
    ptx_code *code;
    uint8_t *marks;               /* by register */
    const ptx_insn **definitions; /* by register; NULL unless just one instruction writes it */
    ptx_insn **order;             /* by rank; NULL for a rank that no instruction has */
    uint32_t rank_count;
    uint32_t
        swaps_until;   /* a compare-and-swap may follow the ranks below this; 0 if there is none */
    bool moves_bounds; /* it has an atomic whose steps are all valid values, such as a minimum */
} ptx_survey;

/* Where the results of an instruction may go. */
uint8_t ptx_uses_of(const ptx_survey *self, const ptx_insn *insn);

/* Tells whether two accesses have the same base and offset, as far as copies and sums show. */
bool ptx_share_place(const ptx_survey *self, const ptx_insn *access, const ptx_insn *other);

void ptx_find_roles(const ptx_survey *self);

/* The base of the address of a load, a store or an atom, or NULL if the instruction is malformed.
 */
static inline const ptx_value *ptx_place_of(const ptx_insn *access)
{
    bool has_result = ptx_is(access, "ld") || ptx_is(access, "atom");
    const ptx_value *address = access->operand_count > 1 ? &access->operands[has_result] : NULL;
    return address && address->kind == PTX_IS_ADDRESS && address->count ? address->parts : NULL;
}

static inline bool ptx_are_one_address(const ptx_value *a, const ptx_value *b)
{
    return a && b && !a->index && !b->index && a->kind == b->kind && a->reg == b->reg &&
           a->space == b->space && a->value == b->value;
}

static inline bool ptx_has_effect(const ptx_insn *insn, uint32_t effects)
{
    return insn->kind == PTX_PLAIN && insn->statement->opcode.effects & effects;
}

static inline bool ptx_is_private(const ptx_insn *insn)
{
    ptx_space space = insn->statement->opcode.spaces[0];
    return space == PTX_PARAM || space == PTX_LOCAL;
}

static inline bool ptx_stores_for_others(const ptx_insn *insn)
{
    return ptx_is(insn, "st") && !ptx_is_private(insn);
}
