/* One instruction's access to memory. Stores take effect, and loads take their values, at once. */
#pragma once

#include "emu/build.h"
#include "emu/memory/shape.h"

typedef enum { RUN_LOAD, RUN_STORE, RUN_ATOMIC } run_access_kind;

/* What a strong access is for, as far as the code around it shows. */
typedef enum {
    RUN_SYNCHRONIZES,  /* an atomic, an atomic load or store, or a volatile load that polls */
    RUN_MOVES_DATA,    /* a volatile store, or a volatile load whose value goes on to memory */
    RUN_TESTS_ONCE,    /* a volatile load that only decides a branch, and is no poll */
    RUN_ONLY_UPDATES,  /* an atomic whose result nothing reads, so that it acquires nothing */
    RUN_SPINS,         /* a load or an exchange, repeated until another wave changes the word */
    RUN_PRECEDES_SWAP, /* a plain load whose value a compare-and-swap may check */
    RUN_MAY_BE_PLAIN,  /* a load that counts as an atomic one only if its lanes have one address */
    RUN_GIVES_RESULT,  /* a plain load whose value is stored or summed, and is no bound to test */
} run_purpose;

#define RUN_NO_END UINT32_MAX /* of dynamic shared memory */

/* How far compilers and libraries let an access pass the end of its variable on purpose. */
typedef struct {
    uint8_t unused_bytes;  /* at the end of a load, which nothing reads */
    uint8_t element_bytes; /* of a load; its last element may be widened, if that is aligned */
    bool may_straddle;     /* it may be for the word around a narrower atomic */
} run_slack;

/*
 * The variable that an address is derived from. If there is none, tags may name a register with
 * each lane's tag. For a callee's variable, it names the register with each lane's frame.
 */
typedef struct {
    const run_variable *variable;
    uint32_t tags;
    run_slack slack;
} run_bounds;

/* What an instruction does to memory, as far as its translation can tell. */
typedef struct {
    uint8_t kind;
    uint8_t bytes; /* for each lane: 1, 2, or up to 16 in whole words */
    bool is_signed;
    uint8_t shared_track, global_track;
    run_ordering ordering; /* of an atomic, at least relaxed */
    ir_proxy proxy;
    bool is_global;     /* its addresses cannot be those of shared or private memory */
    bool is_collective; /* the lanes stand for no threads */
    bool is_matrix;     /* the lanes make it together, and each moves its part of a fragment */
    bool needs_marks;   /* order alone may not show it earlier accesses: see run_machine */
    bool is_tensor_map; /* it reads one */
    bool has_no_banks;
    bool may_be_data; /* a strong load that has to be judged even against coherent writes */
    uint8_t caches;   /* the front end's set of those that it may hit in: see caches.h */
    /* Of an atomic: */
    bool returns;
    bool exchanges;          /* it may replace the value, as a lock or a flag does */
    bool is_float;           /* so it is no flag */
    bool commutes;           /* the order of several does not matter to what is left in memory */
    const run_term *formula; /* of the old value and the two data */
    bool only_reads;         /* it adds 0, or the like, and so stands for an atomic load */
    uint8_t purpose;
    /* A strong store or an exchange of a value that was not loaded, just before a load of a flag.
     */
    bool announces;
    bool modifies; /* a store of a value that the lane has worked out from the old one */
    bool frees;    /* a store that stands for the release of a block of the heap */
    /* As in run_bounds: */
    const run_variable *variable;
    uint32_t tags;
    run_slack slack;
} run_operation;

/* One execution of an operation by one wave. */
struct run_access {
    const run_operation *operation;
    const run_insn *insn;
    uint64_t lanes;
    const uint32_t *data[2]; /* rows; only an atomic has a second */
    uint32_t *result;        /* rows */
    /* For each word: of the data before, and of the result after. Valid only with is_tainted. */
    bool is_tainted;
    run_taint *taints;
    /* The lanes whose address, or whose taking part, depends on a guess. */
    uint64_t unresolved, doubtful;
    uint32_t signal;      /* on the signalled track */
    uint32_t issuer;      /* of a collective access: 1 + the one lane that it is made for, or 0 */
    uint64_t lane_inputs; /* the made-up inputs that the doubtful lanes depend on */
    bool is_widened; /* the lanes are the words of one load, and only the first is surely meant */
    run_shape shape; /* set when it reaches a memory, of the addresses or offsets there */
};

static inline unsigned run_words_in(const run_operation *operation)
{
    return (operation->bytes + 3U) / 4;
}

/* Once for each instruction, before its accesses. Returns false if the run has failed. */
bool run_start_access(run_wave *wave, const run_insn *insn);

/* Reports an undefined address or lane mask, and notes what is guessed. */
void run_examine_address(run_wave *wave, run_access *access, run_taint address, run_taint mask);

/* Gives the taints to add to, which are cleared if they were not valid. */
run_taint *run_taints_of(run_access *access);

/* bound is a further limit to the offsets, or UINT32_MAX. */
void run_access_shared(run_wave *wave, run_access *access, const uint32_t *offsets, uint32_t bound);
void run_access_private(run_wave *wave, run_access *access, const uint32_t *offsets);

/* These take generic addresses. In the first, all lanes share the high word. */
void run_access_within(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low);
void run_access_anywhere(run_wave *wave, run_access *access, const uint32_t *high,
                         const uint32_t *low);

/* Reads words into the uniform result of an operation; those from valid on are 0. */
void run_load_uniform(run_wave *wave, run_pending *into, const run_operation *operation,
                      uint64_t address, unsigned valid, run_taint address_taint);

/* Only the files of this folder use the rest. */

/* These two copy one lane's bytes, in the order that they have in memory. */
void run_lane_data(const run_wave *wave, const run_access *access, unsigned lane, uint8_t *bytes);
void run_set_lane_result(const run_wave *wave, run_access *access, unsigned lane,
                         const uint8_t *bytes);
void run_clear_results(const run_wave *wave, run_access *access, uint64_t lanes);

/* Reads each lane's bytes at an offset below 2 GiB. */
void run_gather(const run_wave *wave, run_access *access, const uint8_t *base,
                const uint32_t *offsets, uint64_t lanes);

/* What a lane's store or atomic would leave in place of these bytes. */
void run_lane_update(const run_wave *wave, const run_access *access, unsigned lane,
                     const uint8_t *old, uint8_t *updated);

/* Tells whether that changes them. */
static inline bool run_replace_bytes(uint8_t *bytes, const uint8_t *updated, unsigned size)
{
    bool changes =
        size == 4 ? read_u32(bytes) != read_u32(updated) : memcmp(bytes, updated, size) != 0;
    if (size == 4)
        memcpy(bytes, updated, 4);
    else
        memcpy(bytes, updated, size);
    return changes;
}

/* Between a lane's taints and those of the bytes. The load is false if a word was never written. */
void run_store_taints(const run_access *access, unsigned lane, uint8_t *taints);
bool run_load_taints(run_access *access, unsigned lane, const uint8_t *taints,
                     const run_byte_origin *origins);

void run_mark_undefined(run_wave *wave, run_access *access, uint64_t lanes, rule_id rule,
                        uint32_t address);
void run_check_alignment(run_wave *wave, const run_access *access, const uint32_t *offsets,
                         const char *memory);
void run_mark_guessed(run_access *access, uint64_t lanes);

/* Tells the scheduler whether the wave is getting anywhere. */
void run_note_progress(run_wave *wave, const run_access *access, uint32_t address, bool changed);

/* Likewise, and whether its group waits for another while it keeps busy with other things. */
void run_note_global_progress(run_wave *wave, const run_access *access, uint32_t address,
                              bool changed);

/* Lane i holds i times the size: of 4, 8, 12 or 16 bytes. */
const uint32_t *run_consecutive(unsigned bytes);
