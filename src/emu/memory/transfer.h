/* The steps that move rows between registers and memory, and leave the result in flight. */
#pragma once

#include "emu/memory/access.h"

typedef struct run_transfer run_transfer;

/* Makes the access, with offset added to each lane's address. */
typedef void run_reach(run_wave *wave, const run_transfer *self, run_access *access,
                       uint64_t offset);

/* A front end may put one at the start of a larger structure, for its own functions. */
struct run_transfer {
    run_operation operation;
    run_reach *reach;
    /* Works on what was loaded, or is NULL. */
    void (*finish)(run_wave *wave, const run_transfer *self, run_access *access);
    void (*lands)(run_wave *wave, run_pending *operation); /* or NULL */
    run_operand address;                                   /* rows, of one word or two */
    run_operand base;                                      /* uniform, and added to it */
    run_operand bound; /* uniform; the limit of shared addresses */
    /* A pair is two accesses, each with one of the data and half of the result. */
    bool is_pair;
    bool stands_alone; /* its own operands say what it reads, and the instruction's do not */
    uint64_t offsets[2];
    uint32_t data[2]; /* the first register of each, or 0 */
    uint32_t result, result_count, result_bits;
};

run_reach run_reach_anywhere, run_reach_shared, run_reach_private;

/* Sets the address and the base. Either may be RUN_NONE. */
void run_set_address(run_builder *builder, run_transfer *self, run_value address, run_value base);

/* Copies size bytes of the transfer. */
run_step *run_add_transfer(run_builder *builder, const run_transfer *self, size_t size,
                           uint32_t mask);

/* For a transfer that reads its registers only when it must: does it, to be the operation's late.
 */
void run_perform_transfer(run_wave *wave, run_pending *operation);
run_pending *run_prepare_transfer(run_wave *wave, const run_step *step);

/* Gives the taint of the registers that the instruction takes its addresses from. */
run_taint run_taint_of_address(const run_wave *wave, const run_insn *insn);

/* Sends a value through the instruction's queues to a register. Both may be RUN_NONE. */
void run_deliver(run_builder *builder, run_value to, run_value value, uint32_t mask);
