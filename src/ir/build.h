/* Builds a function's graph, from machine code or from instructions that are already lowered. */
#pragma once

#include "ir/decode_cache.h"
#include "ir/function.h"

/* Memory that one thread reuses from function to function. A zeroed one is ready for use. */
typedef struct {
    arena memory; /* holds the function, until the next is built */
    decode_cache cache;
    ir_insn *insns;
    size_t insn_room;
    uint32_t *decoded_at; /* for each place in the code: 1 + the instruction there, or 0 */
    size_t place_room;
} ir_workspace;

/* Follows control from the entry, which must lie in the code, so data is never decoded. */
ir_function *ir_build(ir_workspace *workspace, const ir_machine *machine, const ir_code *code,
                      const ir_entry *entry);

void ir_workspace_free(ir_workspace *workspace);

/* The value of a jump or call whose target is unknown, or is given by a jump table. */
#define IR_NO_TARGET UINT32_MAX

typedef struct {
    const uint32_t *targets; /* addresses; IR_NO_TARGET for one that is unknown */
    uint32_t count;
} ir_jump_table;

/*
 * The code of one function, for a front end that reads text. Addresses need only increase, and the
 * first instruction is the entry. Control falls from each instruction to the next in the array.
 *
 * - A jump, a branch or a call has the address of its target in value. A jump to an address that is
 *   not in the listing is a gap.
 * - A call of an address in the listing leads there. Any other call is opaque.
 * - IR_JUMP_INDIRECT returns: to all the calls of its subroutine, or out of the function.
 * - Any instruction may have a guard: see ir_guard.
 */
typedef struct {
    const ir_insn *insns; /* the function goes on pointing to them */
    uint32_t count;
    /* Each of these may be NULL, and otherwise has an item for each instruction. */
    const ir_jump_table *tables; /* of the IR_JUMPs that have several targets */
    const bool *starts_block;    /* even if no jump leads there */
    /* Code that nothing is known to reach is kept, and an empty first block leads to it. */
    bool keeps_unreached;
    bool copies_callees; /* as for machine code, so that each returns to its own call alone */
} ir_listing;

/* The listing may be empty only if it keeps_unreached. */
ir_function *ir_build_listing(const ir_listing *listing, const ir_machine *machine,
                              const ir_entry *entry, arena *memory);
