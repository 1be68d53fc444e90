/* Bulk copies, plain or by a tensor map. One thread issues a copy, which is made in pieces. */
#pragma once

#include "diag/causes.h"
#include "isa/nvidia/common/mbarrier.h"
#include "isa/nvidia/common/pieces.h"

enum { NV_PIECE = 16, NV_MOST_BLOCKS = 16 };

typedef struct {
    bool to_shared, is_multicast;
    bool from_shared;
    const run_term *formula; /* of a reduction, or NULL */
    uint8_t element_bytes;   /* of a reduction */
    run_operand mbarrier, blocks;
} nv_bulk_form;

typedef struct {
    run_wave *wave;
    const run_insn *insn;
    const nv_bulk_form *form;
    unsigned bytes;        /* of each piece */
    bool is_unresolved[2]; /* the source's address, and the destination's */
    /* A copy to shared memory goes to one or more blocks, each with an mbarrier. */
    uint32_t block_count;
    int32_t shifts[NV_MOST_BLOCKS];
    nv_mbarrier *mbarriers[NV_MOST_BLOCKS];
    uint32_t source_signal; /* of the one whose phase frees the source: its own, if it has one */
    uint32_t count;         /* of the pieces that wait */
    nv_pieces pieces;
    uint64_t destinations[NV_LANES];
    uint32_t filler;
    bool rounds_to_tf32, has_failed;
    bool is_faulty; /* it has had a finding */
} nv_bulk_copy;

/*
 * mbarrier is the shared address of what counts a copy to shared memory, or RUN_NONE for a copy to
 * global memory. multicast_mask is a set of the cluster's blocks, or RUN_NONE.
 */
nv_bulk_form nv_bulk_form_of(run_builder *builder, run_value mbarrier, run_value multicast_mask);

/* The addresses are generic. */
void nv_add_bulk_copy(nv_emitter out, const nv_bulk_form *form, run_value destination,
                      run_value source, run_value size);

/* It changes nothing, but an H100 stops if the address is misaligned. */
void nv_add_bulk_prefetch(nv_emitter out, run_value address);

/* A store or a reduction in another block's shared memory, which an mbarrier there counts. */
typedef struct {
    run_operation operation;
    run_value data;              /* consecutive rows */
    run_value address, mbarrier; /* shared addresses */
} nv_remote_store;

void nv_add_remote_store(nv_emitter out, const nv_remote_store *store);

/* The rest is for steps that make a bulk copy. */

/*
 * Starts one lane's copy. The step's first source is the address of the destination, if that is in
 * shared memory. Returns false if the run has to stop.
 */
bool nv_bulk_begin(nv_bulk_copy *self, run_wave *wave, const run_step *step,
                   const nv_bulk_form *form, unsigned lane);

/* The addresses are generic. A source of 0 stands for the filler. */
void nv_bulk_add(nv_bulk_copy *self, uint64_t destination, uint64_t source);

/* bytes may be NV_UNKNOWN_BYTES. */
bool nv_bulk_end(nv_bulk_copy *self, uint32_t bytes);

/* Reports the value if it is no multiple, and tells whether it is one. */
bool nv_check_multiple(run_wave *wave, const run_insn *insn, unsigned lane, const char *what,
                       uint64_t value, unsigned unit);

/* The same for an address. what is a noun: "source". */
bool nv_check_alignment(run_wave *wave, const run_insn *insn, unsigned lane, const char *what,
                        uint64_t address, unsigned unit);

/* Starts the finding of an operand that a copy does not allow. Gives NULL if it is only counted. */
diagnostic *nv_report_operand(run_wave *wave, const run_insn *insn, unsigned lane, cause_id cause);
