/* A launch, its workgroups and their waves, as they run. */
#pragma once

#include "base/bits.h"
#include "base/pool.h"
#include "diag/diagnostic.h"
#include "emu/memory/address_space.h"
#include "emu/order/view.h"
#include "emu/program.h"

typedef struct run_worker run_worker;
typedef struct run_launch run_launch;
typedef struct run_observer run_observer;
typedef struct run_guide run_guide;
typedef struct run_memory_backend run_memory_backend;
typedef struct run_commit_groups run_commit_groups;
typedef struct run_evidence run_evidence;
typedef struct run_history_pool run_history_pool;

/*
 * What is wrong with a value. The sets are of lanes, or of the bits of a uniform register.
 * An undefined value comes from a read that should not have been made, and is a fault only if it
 * is used. A guessed one depends on input that the launch's guide has made up.
 */
typedef struct {
    uint64_t undefined[2]; /* in the low half of the word, and in the high half */
    uint64_t guessed;
    uint64_t inputs; /* which of the made-up inputs */
    uint32_t origin; /* of what is undefined: see RUN_ORIGINS */
    uint32_t term;   /* the guide's name for a register's guess, until it is overwritten; or 0 */
    /* The bits that are defined even in the undefined halves. All lanes share this mask. */
    uint32_t defined_bits;
} run_taint;

/* What does not fit in the byte of taint, for a byte of memory from an unwritten register. */
typedef struct {
    uint32_t origin : 24, defined_bits : 8;
} run_byte_origin;

/* An operation that has been issued and not yet waited for. */
typedef struct run_pending run_pending;

enum { RUN_MOST_ROWS = 4, RUN_MOST_UNIFORM_WORDS = 16, RUN_QUEUE_LENGTH = 128 };

struct run_pending {
    const run_step *step;
    run_pending *next_free;
    uint32_t time;
    ir_queue_set queues; /* that it is still in */
    /* Its result: the bits to write of count registers, in these lanes. */
    uint32_t reg, count, bits;
    uint64_t lanes;
    bool is_tainted;
    /* Runs as it lands, as for an operation that reads its sources only when it must. */
    void (*late)(run_wave *wave, run_pending *self);
    uint32_t setting;                /* a register that late needs as it was at issue */
    run_taint taints[RUN_MOST_ROWS]; /* of a uniform result, one with a lane for each word */
    uint64_t inputs[RUN_MOST_UNIFORM_WORDS]; /* of a uniform result, by word */
    _Alignas(64) uint32_t rows[RUN_MOST_ROWS * MOST_LANES];
};

typedef struct {
    uint32_t first, count;
    uint32_t issued; /* how many operations have kept order with it */
    struct {
        run_pending *operation;
        uint32_t position; /* the value of issued just after it */
    } entries[RUN_QUEUE_LENGTH];
} run_queue;

/* Memory of one group or wave, with a byte of taint for each byte. */
typedef struct {
    uint8_t *bytes, *taints;
    run_byte_origin *origins; /* of the bytes that say RUN_SOME_REGISTER; NULL until there is one */
    uint32_t *tags;           /* of the words of private memory; NULL until there is one */
    uint32_t size, used;      /* nothing past used has changed */
    uint32_t capacity;        /* of the arrays */
    bool has_taint;
} run_store;

typedef enum { WAVE_READY, WAVE_BLOCKED, WAVE_ENDED } run_wave_state;

/*
 * A register's entry in busy counts the operations in flight on it, and has these bits. An
 * observer may set RUN_WATCHED. It lies within the count, so that a step which touches the register
 * stops to look.
 */
enum { RUN_TAINTED = 0x8000, RUN_IN_FLIGHT = RUN_TAINTED - 1, RUN_WATCHED = 0x4000 };

/* Why a group stops running. */
typedef enum {
    RUN_GROUP_OVER,      /* it has ended, or the launch has stopped */
    RUN_GROUP_WAITS,     /* it does nothing but poll for what only another group could write */
    RUN_GROUP_SPINS,     /* it polls one place, and does other things in between */
    RUN_GROUP_GIVES_WAY, /* it may be waiting, or may only be long */
} run_group_status;

/* A strong read of global memory, which a wave that waits will repeat with the same result. */
typedef struct {
    const run_insn *insn;
    uint32_t address, value;
    uint32_t misses, patience; /* other reads since it last came, and how many it outlasts */
    uint32_t suspicion;
    bool has_worked; /* the wave has made an ordinary global access since it last came */
} run_watched_read;

enum { RUN_FLAG_CREDIT = 4 }; /* after a fence or a barrier */

struct run_wave {
    uint32_t *words;
    uint16_t *busy;
    const simd_backend *simd;
    uint64_t all_lanes;
    int64_t budget; /* of instructions, until another wave's turn */
    uint32_t lanes;
    uint8_t mode;
    bool is_attended; /* its launch has a guide or an observer */
    run_wave_state state;
    const run_step *resume;

    run_program *program;
    run_launch *launch;
    run_group *group;
    uint32_t index;
    uint64_t live_lanes; /* that it started with */
    run_taint *taints;   /* by register, where busy says so */
    const run_step *last_examined;
    const run_insn *jumped_from;

    run_queue *queues;
    ir_queue_set queues_in_use;
    run_commit_groups *commit_groups; /* by queue; NULL until the first is needed */
    const run_insn *last_wait[IR_MAX_COUNTERS];
    uint32_t last_wait_time[IR_MAX_COUNTERS];

    /* order/knowledge.h keeps these. */
    run_cohort *cohorts;
    uint8_t cohort_count, cohort_capacity;
    uint8_t flag_credit;   /* so many more of its plain stores may be flags */
    uint32_t absent_lanes; /* that it never had, or that have exited */
    /* By track, the lanes that have made accesses; on the first, since it was last fully known. */
    uint32_t accessors[RUN_EXECUTED];
    uint32_t floor; /* it has seen every shared access up to this time */
    /* When it last made an access, told others of its accesses, and learned of theirs. */
    uint32_t last_access, epoch_start, learned_at;
    uint32_t exchanged_lanes;  /* of its last shuffle or vote, unless it has learned since */
    uint32_t last_poll;        /* when it last made a strong read that may wait for a flag */
    const run_insn *last_work; /* its last access or prefetch, or NULL */

    uint32_t awaited_round, arrived_for; /* of the barrier */
    bool is_at_barrier;
    const run_insn *last_barrier, *last_cluster_barrier;
    uint32_t passed_barrier_at; /* a time, or 0 */
    /* A wave that reads one place again and again, and changes nothing, waits for another. */
    const run_insn *polled_by;
    uint32_t polled_address, polls, other_polls;
    uint32_t progress;       /* goes up whenever it does something else */
    bool polls_own_group;    /* for a signal that only its own group can give */
    bool has_polled_memory;  /* in this turn, as other lanes than those may have */
    bool is_at_grid_barrier; /* one of the hardware's, which it polls in place of memory */
    /* The same for a loop that does other things between its reads of global memory. */
    const run_insn *reread_by;
    uint32_t reread_address, rereads, other_reads;
    run_watched_read watched;
    uint32_t flag_writes;         /* strong ones, since it last asked to pause */
    uint32_t writes_before_pause; /* or 0 if no pause is due */
    run_group_status due_pause;
    uint64_t unclocked; /* instructions of its past turns that no clock has counted yet */
    run_store scratch;
    int64_t instructions_spared;      /* of the budget, by ending its turn early */
    void *own;                        /* the front end's */
    uint32_t first_exchange;          /* when, or 0; from then on it may hold a lock */
    ir_track_set tracks_just_awaited; /* since it last told others */
};

typedef struct {
    uint32_t round; /* how often it has opened */
    uint32_t arrived;
    run_view gathering, opened;
} run_barrier;

/* Where an undefined value came from. */
typedef struct {
    const run_insn *insn;
    rule_id rule;
    uint32_t address, wave, lane;
    const char *name; /* of a register that nothing wrote, for which there is no insn */
} run_origin;

/*
 * The origin of a taint is one of the group's first few faulty reads, or from RUN_FIRST_REGISTER on
 * a register that nothing wrote. A byte of taint in memory has room only to say RUN_SOME_REGISTER.
 */
enum { RUN_ORIGINS = 61, RUN_SOME_REGISTER = RUN_ORIGINS, RUN_FIRST_REGISTER };

typedef struct run_shared run_shared;

/* What a group has done to global memory in one call of run_advance. */
typedef struct {
    bool has_written;
    uint32_t stored_from, stored_to; /* the span of its ordinary stores, by the low word */
    run_wave *reader;                /* of the last value that another group could change */
    const run_insn *read_at;
    run_wave *spinner; /* a wave that asks for the group to pause, or NULL; and its read */
    const run_insn *spins_at;
    run_group_status pause;
} run_slice;

/* A line of global memory whose list of stamps a group has added to. */
typedef struct {
    run_shadow *shadow;
    uint64_t offset_and_side;
} run_listed_line;

struct run_group {
    run_worker *worker;
    uint32_t number;
    uint32_t id[3];
    run_wave *waves;
    void *register_block; /* that the words of all its waves lie in, as sweep.h shows */
    uint32_t live_waves;
    uint32_t time; /* goes up with each memory access */
    uint64_t steps;
    bool has_turn;
    bool has_given_way;
    uint32_t slices; /* how often the scheduler has come to it */
    run_slice slice, last_slice;
    uint32_t reported_once; /* the set of causes that affect every shared access */
    run_barrier barrier;

    LIST(run_view *) views; /* beside those of its waves */
    bool has_fences;        /* or else its views have only their first layer */
    /* The time of the last shared access: by track and wave, and by signal. */
    uint32_t *last_shared;
    LIST(uint32_t) last_signalled;
    ir_track_set shared_tracks;
    uint32_t shared_forgotten_until;            /* when a write there was last skipped, or 0 */
    GHashTable *flags;                          /* its own part of each, or NULL */
    uint32_t released_until;                    /* when it last released anything to other groups */
    uint32_t lane_releases, skipped_release_at; /* see exceeds_budget in order/flags.c */
    run_evidence *evidence;                     /* or NULL */
    struct run_openings *openings;              /* of order/store_buffering.h, or NULL */
    LIST(run_listed_line) listed_lines;

    run_store shared_store;
    run_shared *shared;
    uint64_t *watched_objects;                  /* a set, of memory/objects.c; or NULL */
    struct run_stored_pointer *stored_pointers; /* of memory/tags.c, or NULL */
    run_origin origins[RUN_ORIGINS];
    uint32_t origin_count;
    LIST(run_origin) register_origins;
    void *own;    /* the front end's */
    arena memory; /* lasts until the group ends */
};

/* The findings of one thread. */
typedef struct {
    arena memory;
    GHashTable *by_key;
    struct run_fault *last;
} run_faults;

enum { RUN_RECENT_REGIONS = 16 };

struct run_worker {
    _Alignas(64) _Atomic uint32_t oldest_group; /* that it has not finished */
    _Atomic uint64_t stalled_at; /* the launch's progress when it last found nothing to do */
    char rest_of_line[48];       /* other threads poll these */
    run_launch *launch;
    run_pending *spare_operations;
    arena memory;
    run_faults faults;
    GPtrArray *bank_memos;       /* by site */
    run_history_pool *histories; /* for global memory, or NULL until it is needed */
    uint32_t flag_count;
    uint64_t instructions;
    uint64_t invites_helpers_at; /* this many instructions */
    GPtrArray *waiting_groups, *spare_groups;
    run_region *recent_regions[RUN_RECENT_REGIONS]; /* by a hash of the address */
    bool *has_reached;                              /* by the number of a target */
    uint32_t reached_capacity;
};

enum { RUN_BLOCK_STRIDE = 1 << 18 };

struct run_launch {
    run_program *program;
    uint32_t entry;
    uint32_t grid[3], block[3];
    /* A group may be a cluster of blocks. The shared memory of each lies RUN_BLOCK_STRIDE further.
     */
    uint32_t extra_blocks;
    uint32_t shared_declared, shared_allocated; /* in bytes, for each block */
    byte_range shared_reserved;   /* lies past those, and starts as zeros; or it is empty */
    ifl_severity shared_severity; /* of an access past what is declared */
    /* Nothing declares shared memory, so the run says how much is needed. */
    bool tells_shared_need;
    _Atomic uint64_t
        shared_need;          /* the bytes, and below them the address of the access, inverted */
    uint32_t scratch_bytes;   /* of each lane */
    LIST(run_region) regions; /* its own, by slot */
    run_address_space *space; /* of the device; NULL with a back end */
    const void *stream;       /* tells the streams of a device apart */
    bool is_cooperative;
    /* So many bytes at address 0 would be a grid barrier's if the launch were cooperative. */
    uint32_t missing_barrier_bytes;
    /* An access may run from one into the next, and not be seen to. The run may set it too. */
    atomic_bool has_unbounded_arrays;
    /* A guess has kept the conditions of a barrier, or of a member mask, from being judged. */
    atomic_bool has_unjudged_barriers;
    bool frees_blocks;                    /* the kernel has a call of free */
    const ifl_cancellation *cancellation; /* or NULL */
    ifl_writer output;                    /* of printf */
    void *own;                            /* the front end's */
    uint64_t step_limit;                  /* for one group */
    uint32_t turn_length;                 /* in instructions, or 0 for the usual */
    const uint32_t *only_group; /* the position on each axis of the one group to run, or NULL */
    bool checks, pedantic;
    bool skips_counted_waits; /* registers that are in flight in a counted queue are not reported */

    /* Each of these may be NULL. */
    run_observer *observers;
    const run_guide *guide;
    const run_memory_backend *backend;

    /* Set by run_execute. */
    uint32_t wave_count, waves_in_block;
    uint32_t group_count;
    run_epoch epoch;
    const run_epochs *epochs; /* of its device */
    const run_step *first_step;
    thread_pool *pool;
    run_worker *workers;
    unsigned worker_count;
    _Atomic uint64_t next_group;
    _Atomic uint32_t stopped_at; /* the first group that cannot go on */
    uint32_t most_resident;
    _Atomic uint32_t resident; /* groups that have started and not ended */
    _Atomic uint64_t progress; /* goes up whenever a worker gets further, once groups wait */
    atomic_bool is_stalled;    /* no worker could */
    atomic_bool unordered;     /* groups wait for each other, so none can wait for its turn */
    _Atomic uint32_t first_to_give_way; /* of the groups, or UINT32_MAX */
    _Atomic uint64_t spin_steps; /* of loops that wait and write, since a group last got further */
    /* Before any group has ended: the first has paused, and the last has started. */
    atomic_bool has_first_paused, has_any_ended, needs_whole_grid;
    /* While one thread looks for a stall, this follows every change to global memory. */
    bool hashes_memory;
    uint64_t memory_hash;
    /* By group. Once it has ended, its accesses from this time on are final; until then it is 0. */
    _Atomic uint32_t *final_from;
    atomic_bool has_skipped_release;
    atomic_bool has_read_flag, has_watched_object; /* for the report's caveats */
    struct run_flag_writes *flag_writes;           /* by group, or NULL */
    struct run_store_log *store_logs;              /* likewise */
    GHashTable *half_cycles; /* of order/store_buffering.h, or NULL; under the lock */
    /* What has been released at a barrier of the hardware's that spans the grid. */
    struct {
        run_remotes gathering, opened;
    } grid_barrier;
    atomic_bool has_assumed_cancellation; /* of two unwritten values: see undefined_bits.c */
    uint64_t instructions;
    GMutex lock;
    LIST(const run_target *) reached; /* by jumps, once for each worker; only on a device */
    const char *failure;              /* why the run could not be done */
    const run_insn *failed_at;
    ifl_status status;
    arena memory;
};

static inline uint32_t *run_words_of(const run_wave *wave, uint32_t reg)
{
    return wave->words + run_offset_of(wave->program, reg);
}

static inline uint32_t *run_locate(const run_wave *wave, run_operand operand)
{
    return (uint32_t *)(operand.at + (operand.span ? (uintptr_t)wave->words : 0));
}

static inline uint64_t run_pair(const uint32_t *words)
{
    return words[0] | (uint64_t)words[1] << 32;
}

static inline void run_set_pair(uint32_t *words, uint64_t value)
{
    words[0] = (uint32_t)value;
    words[1] = (uint32_t)(value >> 32);
}

/* The lanes that a step acts on. */
static inline uint64_t run_lanes_of(const run_wave *wave, const run_step *step)
{
    return run_pair(wave->words + step->mask) & wave->all_lanes;
}

static inline uint32_t run_busy(const run_wave *wave, run_operand operand)
{
    uint32_t both;
    memcpy(&both, wave->busy + operand.reg, sizeof both);
    return both & operand.span;
}

static inline const run_machine *run_machine_of(const run_wave *wave)
{
    return wave->program->machine;
}

/* Ends the whole run with a failure. Gives NULL, for a step to return. */
const run_step *run_fail(run_wave *wave, const run_insn *insn, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Ends the whole run, after a finding that says why. */
const run_step *run_stop(run_wave *wave);

/* Lets other waves run, and tries the step again. */
static inline const run_step *run_block(run_wave *wave, const run_step *step)
{
    wave->state = WAVE_BLOCKED;
    wave->resume = step;
    return NULL;
}

/* Lets other waves run when this one reaches the end of its block. */
static inline void run_end_turn(run_wave *wave)
{
    wave->instructions_spared += MAX(wave->budget, 0);
    wave->budget = MIN(wave->budget, 0);
}

/* Gives the ticks to add to a clock, so that time passes in a loop that seldom reads it. */
static inline uint64_t run_take_elapsed(run_wave *wave)
{
    uint64_t elapsed = wave->unclocked;
    wave->unclocked = 0;
    return elapsed;
}

enum { RUN_POLLS_WHEN_WAITING = 4 };

/* A loop that waits and writes pauses at so many different points in turn. */
enum { RUN_PAUSE_POINTS = 8 };

static inline void run_make_progress(run_wave *wave)
{
    wave->polls = 0;
    wave->progress++;
}

/* Lets other groups run, and tries the step again. The step clears is_at_grid_barrier. */
static inline const run_step *run_wait_at_grid_barrier(run_wave *wave, const run_step *step)
{
    wave->is_at_grid_barrier = true;
    wave->polls = RUN_POLLS_WHEN_WAITING;
    wave->polls_own_group = false;
    wave->polled_by = step->insn;
    wave->resume = step;
    return NULL;
}

/* Waits until every earlier group has ended or given way, so that results do not depend on threads.
 */
void run_take_turn(run_wave *wave);
