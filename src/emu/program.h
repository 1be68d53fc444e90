/*
 * Code as the emulator runs it. A front end translates a block of instructions, when a wave first
 * gets there, into steps. Most steps are one lane operation on whole rows; the others have
 * functions of their own.
 */
#pragma once

#include "emu/lanes/lanes.h"
#include "emu/memory/stamp.h"
#include "ir/machine.h"

#include <glib.h>
#include <stdatomic.h>

typedef struct run_wave run_wave;
typedef struct run_group run_group;
typedef struct run_step run_step;
typedef struct run_program run_program;
typedef struct run_builder run_builder;
typedef struct run_access run_access;
typedef struct run_visit run_visit;
typedef struct run_race run_race;
typedef struct run_caches run_caches;

typedef struct {
    ir_insn effects;
    uint32_t site; /* its number in the program */
    bool is_atomic;
    uint8_t address_evidence; /* for memory/sentinels.c, under the program's lock */
} run_insn;

typedef struct {
    uintptr_t at; /* a constant's address, or a register's offset in the wave */
    uint32_t reg;
    uint32_t span; /* 16 ones for each register that it takes; 0 for a constant */
} run_operand;

/* Floating-point modes. Each is for 32-bit numbers; shifted by 2, it is for 16 and 64 bits. */
enum {
    RUN_ROUND_UP = 1,
    RUN_ROUND_DOWN = 2,
    RUN_ROUND_TO_ZERO = 3,
    RUN_ROUNDING = 3,
    RUN_FLUSH_SOURCES = 1 << 4,
    RUN_FLUSH_RESULT = 1 << 5,
    RUN_NOT_SINGLE = 2,
};

/* Returns the next step, or NULL after it has set the wave's state. */
typedef const run_step *run_function(run_wave *wave, const run_step *step);

struct run_step {
    run_function *execute;
    union {
        lane_function *function;
        const void *detail;
    };
    run_operand result, sources[3];
    const run_insn *insn;
    uint32_t mask;   /* the uniform register that holds the lanes to act on */
    uint32_t number; /* the lane operation, or as execute likes */
    uint8_t mode;
    uint8_t modes_heeded; /* of the wave's own */
};

/* The start of a block. */
typedef struct {
    uint32_t address;
    uint32_t number;                 /* in the program */
    _Atomic(const run_step *) first; /* NULL until it is translated */
    const uint32_t *sites;           /* of its instructions, once it is translated */
    uint32_t site_count;
} run_target;

/*
 * Memory accesses are ordered along tracks. Those on RUN_AT_ISSUE count as done once issued, and
 * the next tracks are those of the rows of ir/async.h. Only clocks have the rest.
 */
enum {
    RUN_AT_ISSUE,
    /* The weak tracks stand for RUN_AT_ISSUE, where less than everything was released. */
    RUN_EXECUTED = 8, /* nothing was, so it only says how far the wave had got */
    RUN_LOADS,
    RUN_SHARED_ONLY,
    RUN_INITS, /* of mbarriers */
    /* A mark says that accesses have passed some fence, such as one between proxies. */
    RUN_FIRST_MARK,
    RUN_MARK_COUNT = IR_MAX_TRACKS - RUN_FIRST_MARK,
    RUN_TRACKS_OF_ISSUE = 1 << RUN_AT_ISSUE | ((1 << IR_MAX_TRACKS) - (1 << RUN_FIRST_MARK)),
};

typedef struct {
    const char *wave, *group, *shared; /* "wave", "workgroup", "LDS" */
    const char *bound;                 /* the register that limits shared addresses */
    const char *barrier[2];          /* the lines to write for one: for shared memory, for global */
    const char *shared_size_setting; /* advice */
    const char *shared_size_field;   /* that declares the size, or NULL if arrays do */
    const char *lane_barrier, *cluster_barrier;
    const char *fences[3]; /* for a block, a cluster and the device */
    const char *sequential_fences[3];
    const char *read_only_advice; /* how to read through a cache that stores update */
} run_words;

/* The lanes that are served together by an access of one kind, as sets of the first 32. */
typedef struct {
    uint8_t banks; /* 0 if conflicts are not known */
    bool whole_wave;
    uint32_t groups[4];
} run_bank_rule;

enum { RUN_BANK_WIDTHS = 3 }; /* 4 bytes or fewer, 8, and more */

/* A result that is on its way to a register. */
typedef struct {
    const run_insn *issuer;
    const char *operation; /* a noun: "load" */
    const char *wait;      /* the lines that wait for it */
    bool is_held_early;    /* the emulator has put it in the register already */
} run_arrival;

/* Where a front end has not counted a kernel's registers into the waves that a processor holds. */
typedef struct {
    uint32_t files, size; /* on each processor; the size is in registers for each lane */
    uint32_t granule;     /* of a wave's allocation */
    /* If registers are allocated to whole blocks: the granules of its waves and of their sum. */
    uint32_t wave_granule, block_granule;
    uint32_t least, most; /* that the kernel takes; they differ if it has yet to be compiled */
} run_register_files;

/* What limits the blocks that are on a GPU at once. */
typedef struct {
    const char *gpu;     /* the largest that runs the code, for messages: "an H100" */
    uint32_t processors; /* SMs or CUs */
    uint32_t blocks, waves, shared_bytes; /* on each */
    uint32_t shared_bytes_reserved;       /* for each block, beside its own */
    uint32_t shared_granule;              /* that a block's share is rounded up to, or 0 */
    run_register_files registers;         /* or zeros */
} run_residency;

struct diagnostic;

/* What the emulator needs to know of a processor and of one kernel's code. */
typedef struct {
    const ir_machine *ir;
    uint32_t first_row; /* registers below this are uniform */
    unsigned lanes;
    run_words words;
    run_bank_rule banks[2][RUN_BANK_WIDTHS]; /* of reads, then of writes */

    /* run_derive_tracks works these out from the rows of ir. */
    ir_queue_set counted_queues, grouped_queues; /* kept by flight.c, and by commit_groups.c */
    uint8_t track_count;                         /* with RUN_AT_ISSUE */
    uint8_t track_queues[IR_MAX_TRACKS];
    /* For each track, those on which the same wave's later accesses follow it with no wait. */
    ir_track_set followers[IR_MAX_TRACKS];
    ir_track_set copy_tracks;    /* whose shared accesses keep no order with the wave's others */
    ir_track_set awaited_tracks; /* on which only a wait moves the wave's own clock */
    /* An access on this track is complete when the clock's entry for its signal says so. */
    uint8_t signalled_track;
    uint8_t tensor_map_track;  /* a wait on this one also completes such a read of a tensor map */
    ir_track_set proxy_tracks; /* whose accesses go through another proxy */

    /* The other waves of a group see an access on these tracks as soon as it has been issued. */
    ir_track_set tracks_in_group_order;
    /* Or RUN_AT_ISSUE. A flag on this track needs no wait to follow its wave's others there. */
    uint8_t ordered_shared_track;
    bool lanes_are_threads; /* so they have to synchronise before they share memory */
    bool has_narrow_scopes; /* the kernel has a strong access with less than the device's scope */
    bool has_acquire_loads;
    bool reads_flags; /* the kernel may have a strong read, without which nothing is acquired */
    /* For order/store_buffering.h: some operation announces, and some loop may wait for a flag. */
    bool has_announcements, may_poll;
    bool has_own_barriers; /* in place of order/barrier.h */
    bool marks_shared;     /* it may have an access to shared memory that needs marks */
    /* Otherwise an atomic load or store may look like a plain one, or like a volatile one. */
    bool marks_atomics;
    /* If so: the kernel may wait for any plain store to shared memory, and to global memory. */
    bool awaits_plain_flags[2];
    const run_caches *caches; /* if the code has to look after them; or NULL */
    bool doubts_caches;       /* they may come between any global accesses, not just read-only */
    bool follows_reads; /* operands list all that is read, so the uses of a load can be followed */
    bool is_strict;     /* a misaligned access, or one past shared memory, is a fault */

    run_residency residency;
    uint64_t image_address; /* of the module's code and variables: a multiple of 4 GiB */
    const struct run_variable *tagged_variables; /* by the index in a tag; see memory/tags.h */
    bool tags_shared;                            /* some of those are in shared memory */
    /* Why a run ends that reaches IR_EXTERNAL_ADDRESS in the image, or NULL if none can. */
    const char *undefined_symbols;

    /* Adds one instruction's steps. Returns the next address, or RUN_BLOCK_ENDS. */
    uint32_t (*translate)(run_builder *builder, uint32_t address);
    /* Sets the registers of a new wave, which are zeroed. */
    void (*start)(run_wave *wave);
    /* For results that complete by commit groups: a step touches a register that it has marked as
     * in flight. */
    void (*touch_in_flight)(run_wave *wave, const run_step *step);
    /* Does the work of run_find_arrival for a register that is marked in that way. */
    bool (*find_arrival)(run_wave *wave, uint32_t reg, run_arrival *arrival);
    /* For a machine with barriers of its own: why the wave cannot go on, or NULL if not known. */
    const char *(*describe_wait)(run_wave *wave);
    /*
     * For an operation that needs marks: those that an earlier access has to have, beyond being
     * ordered before it. The second function reports one that is missing.
     */
    ir_track_set (*marks_needed)(const run_visit *visit, const run_stamp *earlier,
                                 run_scope distance);
    void (*report_unmarked)(const run_race *race, unsigned mark);
    /* An access by this lane meets an object that memory/objects.h watches. */
    void (*touch_object)(run_wave *wave, const run_access *access, unsigned lane, uint32_t offset);
    /* Adds to the finding of a race with the group's own signalled copy. diag may be NULL. */
    void (*explain_unawaited)(const run_race *race, struct diagnostic *diag);
    /*
     * For a kernel that may reach the shared memory of other blocks; otherwise NULL. It sees each
     * shared access before its limits are checked, and gives the lanes that are to go on.
     */
    uint64_t (*check_peers)(run_wave *wave, run_access *access, const uint32_t *offsets);
    /* Mixes in what decides a group's future and is in no register. It may be NULL. */
    uint64_t (*hash_own_state)(const run_group *group, uint64_t hash);
} run_machine;

static inline ir_proxy run_proxy_of_track(const run_machine *self, unsigned track)
{
    return self->proxy_tracks >> track & 1 ? IR_ASYNC_PROXY : IR_GENERIC_PROXY;
}

/* A front end calls this once it has filled in the rest, and the queues of ir. */
void run_derive_tracks(run_machine *self);

/* After that, it may add a track for ordinary accesses that complete with a counted queue. */
void run_add_counted_track(run_machine *self, unsigned track, unsigned queue);

/* The noun for the operations on an awaited track. Gives NULL for any other track. */
const char *run_awaited_operation(const run_machine *self, unsigned track);

#define RUN_BLOCK_ENDS UINT32_MAX

/* Temporaries follow the machine's registers, and last for one instruction. */
enum { RUN_UNIFORM_TEMPORARIES = 96, RUN_ROW_TEMPORARIES = 96 };

enum { RUN_BANK_OF_ROWS = 256 };

struct run_program {
    const run_machine *machine;
    const simd_backend *simd;
    bool reports_instructions; /* to observers; to be set before anything is translated */
    uint32_t every_lane;       /* a uniform register pair that is all ones */
    uint32_t first_uniform_temporary, first_row_temporary, register_count;
    uint32_t uniform_words;
    size_t wave_stride; /* in words, from one wave's registers to the next one's */
    /* For each bank of registers, how many of them a new wave has to clear. */
    _Atomic uint32_t *rows_written;

    GMutex lock; /* for the rest */
    arena memory;
    GHashTable *targets, *constants, *insns_by_address;
    GPtrArray *insns;
    GArray *block_sites; /* of the block that is being translated, or NULL */
};

/* A program is shared by all launches of its kernel, on any threads. */
run_program *run_program_new(const run_machine *machine);
run_program *run_program_ref(run_program *self);
void run_program_unref(run_program *self);

/* A translator calls this one, since it holds the lock already. */
run_target *run_target_in(run_builder *builder, uint32_t address);

/* These take the lock. */
run_target *run_target_at(run_program *self, uint32_t address);
const run_step *run_translate(run_program *self, run_target *target);
const run_insn *run_insn_at_site(run_program *self, uint32_t site);

static inline bool run_is_uniform(const run_program *self, uint32_t reg)
{
    return reg < self->machine->first_row ||
           (reg >= self->every_lane && reg < self->first_row_temporary);
}

/* In words. The machine's uniform registers are at their own numbers. */
static inline size_t run_offset_of(const run_program *self, uint32_t reg)
{
    uint32_t first_row = self->machine->first_row;
    if (run_is_uniform(self, reg))
        return reg < first_row ? reg : reg - self->every_lane + first_row;
    uint32_t skipped = reg < self->every_lane ? 0 : self->first_row_temporary - self->every_lane;
    return self->uniform_words + (size_t)(reg - first_row - skipped) * self->machine->lanes;
}
