/*
 * What completes an asynchronous operation. A front end gives one row for each kind of operation,
 * and the static checks, the emulator and the timing model all ask the functions here.
 *
 * Most waits give a count, and let that many operations stay in flight on a counter. So all that
 * has to be known of an operation is how many are `younger`: issued after it, and unable to finish
 * before it. A counter of commit groups counts commits instead. The first commit after an
 * operation closes the operation's own group, and so a wait needs one more of them.
 */
#pragma once

#include "base/arena.h"
#include "ir/insn.h"

#include <limits.h>

typedef struct ir_machine ir_machine;

enum { IR_NO_QUEUE = 0xff, IR_LARGEST_COUNT = IR_NO_WAIT - 1 };

/*
 * Accesses to memory that complete together are ordered along one track. A front end numbers its
 * tracks from 1, since those on track 0 count as complete once they are issued.
 */
enum { IR_MAX_TRACKS = 16 };
typedef uint16_t ir_track_set;
_Static_assert(IR_MAX_TRACKS <= CHAR_BIT * sizeof(ir_track_set), "a set must hold every track");

typedef struct {
    const char *name;
    uint8_t maximum; /* issue stalls rather than pass it; 0 if it has none */
} ir_counter;

/* The ways in which an operation completes. A row has one, and may have the last besides. */
enum {
    /* It raises the row's counter. */
    IR_BY_COUNTER = 1 << 0,
    /* It raises the counters that its instruction names, or relies on a later one that does. */
    IR_BY_SCOREBOARD = 1 << 1,
    /* It joins the open commit group. A commit closes that group and raises the row's counter. */
    IR_BY_COMMIT_GROUP = 1 << 2,
    /* It counts its bytes on an mbarrier that it names, and is complete when that phase is. */
    IR_BY_MBARRIER_BYTES = 1 << 3,
    /* A later instruction arrives at an mbarrier once all earlier ones of its thread are done. */
    IR_BY_MBARRIER_ARRIVAL = 1 << 4,

    IR_BY_COUNT = IR_BY_COUNTER | IR_BY_SCOREBOARD | IR_BY_COMMIT_GROUP,
};

/* The way by which an operation reaches memory. It sees stores by another only after a fence. */
typedef enum { IR_GENERIC_PROXY, IR_ASYNC_PROXY } ir_proxy;

/* One kind of operation. Those of a kind that are in flight form a queue. */
typedef struct {
    const char *operation; /* a noun for messages: "load" */

    /* How it completes. Several queues may raise one counter. */
    uint8_t completion;
    uint8_t counter;
    ir_queue_set ordered_with; /* the queues whose later operations cannot finish before this one */
    ir_queue_set reads_before; /* the queues whose later operations read their sources after it */
    /* The lines that complete one that was just issued, where a wait for 0 does not. */
    const char *wait;

    /*
     * The registers that it keeps busy. Unless it completes by a scoreboard, an operation that
     * holds both results and sources is in two queues.
     */
    bool holds_results;
    bool holds_sources; /* those with the role IR_HELD */
    bool holds_lanes;   /* the lane mask, along with the sources */
    bool ignores_lanes; /* writing other lanes of its registers is not safe either */
    bool disturbs_half; /* a load of one half can disturb the other: see ir_halves_at_risk */
    bool doubtful;      /* it holds them only for some addresses */
    bool chains;        /* later operations in its queue may read its results at once */
    ir_queue_set
        lands_before; /* the queues whose later results cannot be overwritten by this one */
    ir_queue_set safe_writers; /* other queues whose later results may replace its sources */
    /* Each a cause_id, or 0, for a use of its registers while it is in flight. */
    uint16_t read_cause, write_cause;

    /* The memory that it keeps busy. */
    uint8_t track;
    uint8_t proxy;
    bool is_copy; /* its accesses to shared memory keep no order with the wave's others */
} ir_queue;

/* Gives the machine its rows. */
void ir_set_queues(ir_machine *machine, const ir_queue *rows, size_t count);

/* Runs its statement for each member of a set of queues, counters or tracks. */
#define IR_EACH_MEMBER(member, set)                                                                \
    for (uint32_t member##_left = (set), member;                                                   \
         member##_left && (member = (uint32_t)__builtin_ctz(member##_left), true);                 \
         member##_left &= member##_left - 1)

/* The counters that stay raised until an instruction is done, and until it has read its sources. */
typedef struct {
    ir_counter_set results, sources;
} ir_raised;

ir_raised ir_counters_raised(const ir_machine *machine, const ir_insn *insn);

/* How many operations an instruction lets stay in flight on a counter, or IR_NO_WAIT. */
static inline unsigned ir_count_allowed(const ir_insn *insn, unsigned counter)
{
    return insn->flags & IR_WAITS ? insn->waits[counter] : IR_NO_WAIT;
}

/* Tells whether a later instruction, which is sure to join these queues, counts as younger. */
static inline bool ir_is_younger(const ir_queue *queue, const ir_insn *later, ir_queue_set joined)
{
    if (queue->completion & IR_BY_COMMIT_GROUP)
        return later->result_counters >> queue->counter & 1 && !(later->flags & IR_GUARDED);
    return joined & queue->ordered_with;
}

/*
 * The same for IR_BY_SCOREBOARD: the counters that a later instruction raises, and that cannot fall
 * until this operation is done with a register. is_held tells whether that has the role IR_HELD.
 */
static inline ir_counter_set ir_counters_covering(const ir_queue *queue, bool is_held,
                                                  const ir_insn *later)
{
    if (is_held && later->queues & queue->reads_before)
        return later->result_counters | later->source_counters;
    return later->queues & queue->ordered_with ? later->result_counters : 0;
}

/* The fewest younger ones with which a wait for this count completes an operation, or UINT_MAX. */
static inline unsigned ir_younger_needed(const ir_queue *queue, unsigned count)
{
    if (count == IR_NO_WAIT || !(queue->completion & IR_BY_COUNT))
        return UINT_MAX;
    return queue->completion & IR_BY_COMMIT_GROUP ? count + 1 : count;
}

/* Does a wait for this count, on a counter that covers the operation, complete it? */
static inline bool ir_count_completes(const ir_queue *queue, unsigned count, unsigned younger)
{
    return younger >= ir_younger_needed(queue, count);
}

/* Does this instruction complete an operation in the queue with this number, before it issues? */
static inline bool ir_insn_completes(const ir_queue *queues, unsigned number, const ir_insn *insn,
                                     unsigned younger)
{
    const ir_queue *queue = &queues[number];
    return insn->drains >> number & 1 ||
           ir_count_completes(queue, ir_count_allowed(insn, queue->counter), younger);
}

/* With so many younger ones an operation is complete with no wait, or they could not issue. */
static inline unsigned ir_younger_when_full(const ir_counter *counter)
{
    return counter->maximum ? counter->maximum : UINT_MAX;
}

/* Which wait would complete it? This is the largest count that does, or IR_NO_WAIT if none does. */
static inline uint8_t ir_count_needed(const ir_queue *queue, unsigned younger)
{
    unsigned least = ir_younger_needed(queue, 0);
    if (younger < least)
        return IR_NO_WAIT;
    return younger - least < IR_LARGEST_COUNT ? (uint8_t)(younger - least) : IR_LARGEST_COUNT;
}

/* The same as lines of code, with a commit if one is needed. Gives NULL if there are none to give.
 */
const char *ir_spell_wait_for(const ir_machine *machine, unsigned queue, unsigned younger,
                              arena *memory);

/* Tells whether an operation keeps this operand of its own instruction busy. */
static inline bool ir_holds(const ir_queue *queue, const ir_operand *operand)
{
    return (queue->holds_results && operand->access & IR_WRITE) ||
           (queue->holds_sources && operand->roles & IR_HELD);
}

/*
 * The halves of its register that a load, which fills the given ones, keeps from an operand of a
 * later instruction. Even where it disturbs the other half, that is safe for memory instructions to
 * read, and for those in order with it to load (LLVM's determineVGPR16Dependency).
 */
static inline unsigned ir_halves_at_risk(const ir_queue *queue, unsigned filled,
                                         const ir_insn *insn, const ir_operand *operand)
{
    bool is_safe = operand->access & IR_WRITE ? insn->queues & queue->ordered_with : insn->queues;
    return queue->disturbs_half && !is_safe ? IR_BOTH_HALVES : filled;
}
