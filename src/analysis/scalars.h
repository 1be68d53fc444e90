/* What an instruction does to the uniform registers of a path. Only conditions.c uses this. */
#pragma once

#include "analysis/conditions.h"

enum { LOOP_SLOTS = 16 };

struct path {
    const fact *facts;
    /* The latest that a search has met. It settles tests of its value with no new diagrams. */
    term_equality equality;
    /* No instruction comes twice in one epoch, so the two together name an unknown result. */
    uint32_t epoch;
    unsigned merges;
    /* NULL, or the registers that stand for any value, since the merged paths differ in them. */
    uint64_t *merged;
    /* Of loops with a constant count, by a hash of their test's block: */
    uint16_t trips[LOOP_SLOTS];
    bool is_shortened[LOOP_SLOTS];
    bool has_guessed;
    term *lengths[2]; /* the latest counts that are an end less a start, or NULL */
    term *registers[];
};

static inline uint32_t register_count(const conditions *self)
{
    return self->function->machine->uniform_count;
}

/* Tells whether an instruction has an op, and only uniform operands of at most 64 bits. */
bool scalar_is_followed(const conditions *self, const ir_insn *insn);

void scalar_step(conditions *self, path *way, const ir_insn *insn);

/* The outcome that a comparison, which must be followed, would have now. */
term *scalar_comparison(conditions *self, const path *way, const ir_insn *insn);

/* One term that is nonzero if the operand is. */
term *scalar_any_bit(conditions *self, const path *way, const ir_operand *operand);
