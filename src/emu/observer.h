/*
 * Observers watch a launch and do not change its course; guide.h is for that. A launch may have
 * several. Without one, an event costs a test of a pointer, and an instruction costs nothing.
 *
 * Any callback may be NULL. The events of one group come in order and on one thread at a time, but
 * those of different groups may come on several threads at once.
 */
#pragma once

#include "emu/memory/access.h"

typedef enum {
    RUN_IN_GLOBAL,  /* with the arguments and the module's variables */
    RUN_IN_SHARED,  /* the addresses are offsets, as in the next two */
    RUN_IN_PRIVATE, /* each lane's own memory */
    RUN_IN_SCRATCH, /* the private memory of the whole wave, with the lanes' words interleaved */
} run_memory_kind;

/* Lane i of an access goes to high << 32 | low[i]. */
typedef struct {
    run_memory_kind memory;
    uint32_t high;
    const uint32_t *low;
} run_addresses;

/* A conditional branch. Its two ways are numbered by the value of its condition. */
typedef struct {
    const run_insn *insn;
    uint32_t targets[2]; /* addresses */
    unsigned ways;       /* the set of those that some lanes take */
    run_taint condition;
} run_fork;

typedef struct {
    enum { RUN_BARRIER_ARRIVAL, RUN_BARRIER_INITIALISATION } kind;
    const run_insn *insn;
    uint32_t threads; /* that the barrier is told to wait for, or 0 if this does not say */
} run_barrier_event;

/* What some lanes do that orders memory, as their instruction has it. */
typedef struct {
    enum {
        RUN_SYNCHRONISES_LANES, /* these, with each other */
        RUN_ARRIVES,            /* at a round of a barrier, or a phase of an mbarrier */
        RUN_AWAITS,             /* that round has ended */
        RUN_FENCES,
        RUN_MARKS,                 /* a proxy fence */
        RUN_FOLLOWS_COMMIT_GROUPS, /* the instruction's effects say how */
        RUN_TIES_COPIES,           /* to the phase: the lanes' earlier ones on a track */
        RUN_COMPLETES_BYTES,       /* in the phase: the accesses so far with a signal */
        RUN_EXITS,
    } kind;
    const run_insn *insn;
    uint64_t lanes;
    run_ordering ordering;
    const void *barrier; /* tells those of one group apart */
    uint32_t round;      /* from 0 */
    bool is_mbarrier;
    bool is_remote; /* the mbarrier is another block's */
    /*
     * A fence's track, a mark, the track of copies, or a signal. For a wait on an mbarrier, the
     * time up to which it completes the accesses with its signal: a phase may end without its
     * copies.
     */
    uint32_t detail;
} run_sync_event;

typedef enum {
    RUN_HANGS,
    RUN_TRAPS,
    RUN_MEETS_OBSTACLE, /* an instruction that the static checks, too, report as unchecked */
} run_halt;

struct run_observer {
    void *context;

    /* The wave's registers are set, and the observer may set them anew. */
    void (*wave_starts)(void *context, run_wave *wave);
    /* What it has not waited for is still in flight. */
    void (*wave_ends)(void *context, run_wave *wave);
    /*
     * After each instruction, but before one that leaves its block does so. Only a program with
     * reports_instructions has the steps for this. A front end may branch round an instruction
     * whose guard holds in no lane, and then it is not reported.
     */
    void (*executed)(void *context, run_wave *wave, const run_insn *insn);
    /*
     * Before an access takes effect, and before its addresses are checked. One instruction may make
     * several. In a load of uniform registers, the lanes stand for its words.
     */
    void (*accesses)(void *context, run_wave *wave, const run_access *access, run_addresses at);
    void (*branches)(void *context, run_wave *wave, const run_fork *fork);
    /* Any other change of control that a value decides, such as an indirect jump. */
    void (*jumps)(void *context, run_wave *wave, const run_insn *insn, run_taint decider);
    void (*uses_barrier)(void *context, run_wave *wave, run_barrier_event event);
    void (*synchronises)(void *context, run_wave *wave, const run_sync_event *event);
    /* An instruction touches a register that is in flight, or that is marked as RUN_WATCHED. */
    void (*touches_busy)(void *context, run_wave *wave, const run_insn *insn);

    /* Each occurrence of a fault that counts. other is the second place of a race, or NULL. */
    void (*faults)(void *context, run_wave *wave, rule_id rule, const run_insn *insn,
                   const run_insn *other);
    /* The group cannot go on. insn may be NULL. */
    void (*halts)(void *context, run_wave *wave, const run_insn *insn, run_halt cause);

    /* The rest gives details of faults in shared memory. time is the group's, at the read. */
    void (*read_races)(void *context, run_wave *wave, const run_insn *reader, uint32_t time,
                       const run_insn *writer);
    /* Two waves store different values in one place, with no order between them. */
    void (*stores_collide)(void *context, run_wave *wave);
    void (*leaves_variable)(void *context, run_wave *wave, const run_insn *insn);
    /* An access ends at this offset, which the launch has allocated and the kernel not declared. */
    void (*exceeds_declared)(void *context, run_wave *wave, uint32_t end);

    run_observer *next; /* of the launch */
};

/* The observer has to last until it is removed, or until the launch has run. */
static inline void run_add_observer(run_launch *launch, run_observer *observer)
{
    observer->next = launch->observers;
    launch->observers = observer;
}

static inline void run_remove_observer(run_launch *launch, const run_observer *observer)
{
    run_observer **link = &launch->observers;
    while (*link != observer)
        link = &(*link)->next;
    *link = observer->next;
}

#define RUN_WAVE_AMONG(wave, ...) (wave)

/* Calls one callback of each observer. The arguments start with the wave. */
#define RUN_NOTIFY(event, ...)                                                                     \
    do {                                                                                           \
        for (const run_observer *each_ = RUN_WAVE_AMONG(__VA_ARGS__, )->launch->observers;         \
             G_UNLIKELY(each_); each_ = each_->next)                                               \
            if (each_->event)                                                                      \
                each_->event(each_->context, __VA_ARGS__);                                         \
    } while (0)
