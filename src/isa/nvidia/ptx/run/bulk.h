/* Bulk copies, plain or by a tensor map. One thread issues a copy, which is made in pieces. */
#pragma once

#include "isa/nvidia/ptx/run/mbarrier.h"
#include "isa/nvidia/ptx/run/pieces.h"

enum { PTX_PIECE = 16, PTX_MOST_BLOCKS = 16 };

typedef struct {
    bool to_shared, is_multicast;
    const run_term *formula; /* of a reduction, or NULL */
    uint8_t element_bytes;   /* likewise */
    run_operand mbarrier, blocks;
} ptx_bulk_form;

typedef struct {
    run_wave *wave;
    const run_insn *insn;
    const ptx_bulk_form *form;
    unsigned bytes;        /* of each piece */
    bool is_unresolved[2]; /* the source's address, and the destination's */
    /* A copy to shared memory goes to one or more blocks, each with an mbarrier. */
    uint32_t block_count;
    int32_t shifts[PTX_MOST_BLOCKS];
    ptx_mbarrier *mbarriers[PTX_MOST_BLOCKS];
    uint32_t count; /* of the pieces that wait */
    ptx_pieces pieces;
    uint64_t destinations[PTX_LANES];
    uint32_t filler;
    bool rounds_to_tf32, has_failed;
} ptx_bulk_copy;

/* Reads the mbarrier and the blocks, if the form has them, from the operand at index on. */
ptx_bulk_form ptx_read_bulk_form(ptx_translation *self, uint32_t index);

/* Returns false if the run has to stop. */
bool ptx_bulk_begin(ptx_bulk_copy *self, run_wave *wave, const run_step *step,
                    const ptx_bulk_form *form, unsigned lane);

/* The addresses are generic. A source of 0 stands for the filler. */
void ptx_bulk_add(ptx_bulk_copy *self, uint64_t destination, uint64_t source);

/* bytes is UINT32_MAX if it is not known. */
bool ptx_bulk_end(ptx_bulk_copy *self, uint32_t bytes);

/* Reports the value if it is no multiple, and tells whether it is one. */
bool ptx_check_multiple(run_wave *wave, const run_insn *insn, unsigned lane, const char *what,
                        uint64_t value, unsigned unit);

void ptx_run_bulk_copy(ptx_translation *self);
