/*
 * The effects of one instruction: what it reads, writes and leaves in flight, and where control
 * goes next. Every front end lowers to this form, and analyses see nothing else.
 *
 * Registers are numbered in one flat space of 32-bit units, which the front end lays out.
 * Virtual registers have one number each, whatever their width.
 */
#pragma once

#include "ir/effects.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { IR_MAX_OPERANDS = 24, IR_MAX_CLASSES = 128, IR_MAX_COUNTERS = 12, IR_MAX_QUEUES = 32 };

/* A front end numbers the members of these sets with enums, and asserts that they fit. */
typedef unsigned __int128 ir_class_set __attribute__((aligned(8)));
typedef uint16_t ir_counter_set;
typedef uint32_t ir_queue_set;

_Static_assert(IR_MAX_CLASSES <= 8 * sizeof(ir_class_set), "a set must hold every class");
_Static_assert(IR_MAX_COUNTERS <= 8 * sizeof(ir_counter_set), "a set must hold every counter");
_Static_assert(IR_MAX_QUEUES <= 8 * sizeof(ir_queue_set), "a set must hold every queue");

enum { IR_READ = 1, IR_WRITE = 2 };
enum { IR_LOW_HALF = 1, IR_HIGH_HALF = 2, IR_BOTH_HALVES = 3 };

/* The position of an operand that the instruction's text does not show. */
enum { IR_IMPLICIT = 0xff };

/* What an operand is for. A front end adds its own roles above these, for its hazard table. */
enum {
    IR_CONSTANT = 1 << 0, /* no register: reg is the value, and count is 0 */
    IR_ADDRESS = 1 << 1,
    IR_STORED = 1 << 2,
    IR_CONDITION = 1 << 3,  /* decides where control goes */
    IR_HELD = 1 << 4,       /* read some time after issue; or a result that is there by then */
    IR_KEPT = 1 << 5,       /* read only so that part of it survives the write */
    IR_UNUSED = 1 << 6,     /* named, but its value may not matter */
    IR_BOUND = 1 << 7,      /* its low `detail` bits limit the addresses of this access */
    IR_SETTING = 1 << 8,    /* a register that steers the instruction and must be set up first */
    IR_INDEXED = 1 << 9,    /* an index decides at run time whether these registers are touched */
    IR_UNBOUNDED = 1 << 10, /* with IR_INDEXED: nothing says that the index gets this far */
    /* A load fills this half of its register and clears the other. */
    IR_FILLS_LOW = 1 << 11,
    IR_FILLS_HIGH = 1 << 12,
    IR_FIRST_OWN_ROLE = 13,
};

typedef struct {
    uint32_t reg;
    uint32_t roles;
    uint8_t count;
    uint8_t access;
    uint8_t halves;
    uint8_t position; /* among the operands as written, from 0 */
} ir_operand;

typedef enum {
    IR_NEXT,
    IR_JUMP,       /* to value */
    IR_IF_ZERO,    /* to value, on the condition operand */
    IR_IF_NONZERO, /* likewise */
    IR_IF_OTHER,   /* to value, on something that we do not track */
    IR_CALL,       /* to value; the result is the return address */
    IR_JUMP_INDIRECT,
    IR_CALL_INDIRECT,
    IR_END,
    IR_UNDECODED,
} ir_flow;

/* The arithmetic that analyses follow through uniform registers. */
typedef enum {
    IR_OP_OTHER,
    IR_OP_MOVE,
    IR_OP_ADD,      /* its condition code is the carry, or with IR_SIGNED in detail the overflow */
    IR_OP_SUBTRACT, /* likewise */
    IR_OP_MULTIPLY,
    IR_OP_SHIFT_LEFT,
    IR_OP_SHIFT_RIGHT,
    IR_OP_SHIFT_SIGNED, /* right */
    IR_OP_FIELD,   /* the second source has its first bit in bits 4:0, and its width in 22:16 */
    IR_OP_MINIMUM, /* detail may be IR_SIGNED */
    IR_OP_MAXIMUM, /* likewise */
    IR_OP_ABSOLUTE,
    IR_OP_BITWISE,  /* detail is the truth table: bit 2a + b is the result for sources a, b */
    IR_OP_SELECT,   /* the first source if the third is set, else the second */
    IR_OP_MOVE_IF,  /* the second source if the third is set, else the first, which is its result */
    IR_OP_COMPARE,  /* detail is the outcomes that give true */
    IR_OP_BIT_TEST, /* true if the first source's bit, which the second numbers, equals detail */
    IR_OP_BIT_SET,  /* gives that bit the value detail */
    IR_OP_REPEATABLE,     /* we know only that the same sources, at most 3, give the same result */
    IR_OP_NEXT_ADDRESS,   /* of the instruction that follows */
    IR_OP_WRAPPING_COUNT, /* from a counter in memory that wraps at the first source */
} ir_op;

enum { IR_LESS = 1, IR_EQUAL = 2, IR_GREATER = 4, IR_SIGNED = 8 };

enum {
    IR_WAITS = 1 << 0,
    IR_SAVES_LANES = 1 << 1, /* the result is the old lane mask; op gives the new one */
    IR_MASKS = 1 << 2,       /* one source can hide parts of another */
    IR_PER_LANE = 1 << 3,    /* acts on the active lanes alone */
    IR_MIXES = 1 << 4,       /* the result takes parts of its sources, perhaps of one alone */
    IR_CHOOSES = 1 << 5,     /* the result is one of the first two sources */
    IR_CANCELS = 1 << 6,     /* the result does not depend on the sources, as in x ^ x */
    IR_SPILLS = 1 << 7,      /* stores to the thread's own stack */
    IR_UNMODELLED = 1 << 8,  /* has effects that this form does not give */
    IR_PAIRED = 1 << 9,      /* two operations; detail is the first position of the second */
    IR_PREFIX = 1 << 10,     /* before certain others, it would have been part of them */
    IR_GUARDED = 1 << 11,    /* it may do nothing, and control then goes on to the next one */
    IR_BLOCKS = 1 << 13,     /* the wave goes on only once it has passed through its queue */
    IR_NEEDS_ALL_DONE = 1 << 14,
    IR_ABORTS = 1 << 15, /* a call that reports a failure, so what follows it does not matter */
    IR_UNLESS = 1 << 12, /* it acts where its guard is false */
};

enum { IR_NO_WAIT = 0xff };

/* A skip_group that says nothing of other instructions. */
enum { IR_SKIPPED_ALONE = UINT16_MAX };

typedef struct {
    ir_class_set classes; /* the front end's own, matched against its hazard table */
    const ir_operand *operands;
    uint32_t address;
    uint32_t value; /* a branch's target, or the least offset that a bounded access reaches */
    uint32_t roles; /* of all operands together */
    uint8_t waits[IR_MAX_COUNTERS]; /* with IR_WAITS: how many may stay in flight on each counter */
    ir_queue_set queues;            /* that it joins */
    ir_queue_set drains;            /* that are empty after it, whatever their counters say */
    /* The scoreboards that it raises until it is done, and until it has read its sources. A commit
     * raises the counter of its commit groups in the same way. */
    ir_counter_set result_counters, source_counters;
    uint16_t opcode; /* the same for instructions of one mnemonic */
    uint16_t flags;
    uint8_t operand_count;
    uint8_t size;
    uint8_t flow;
    uint8_t op, detail;
    uint8_t wait_states; /* that it gives to the instructions around it */
    uint8_t weight;      /* selects a distance in a hazard that this instruction opens */
    /* If not 0, the wave may skip it, and then skips all others that have this number too. */
    uint16_t skip_group;
    ir_memory memory;
} ir_insn;

#define IR_EACH_OPERAND(operand, insn)                                                             \
    for (const ir_operand *operand = (insn)->operands;                                             \
         operand < (insn)->operands + (insn)->operand_count; operand++)

static inline bool ir_covers(const ir_operand *operand, uint32_t reg)
{
    return reg - operand->reg < operand->count;
}

static inline bool ir_overlaps(const ir_operand *operand, uint32_t reg, uint32_t count)
{
    return operand->count && operand->reg < reg + count && reg < operand->reg + operand->count;
}

static inline const ir_operand *ir_with_role(const ir_insn *insn, uint32_t roles)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->roles & roles)
            return operand;
    }
    return NULL;
}

/*
 * The predicate that decides whether an IR_GUARDED instruction acts, or NULL if that is not known.
 * It is the last operand, with the role IR_CONDITION and the position IR_IMPLICIT.
 */
static inline const ir_operand *ir_guard(const ir_insn *insn)
{
    if (!(insn->flags & IR_GUARDED) || !insn->operand_count)
        return NULL;
    const ir_operand *last = &insn->operands[insn->operand_count - 1];
    return last->roles & IR_CONDITION && last->position == IR_IMPLICIT ? last : NULL;
}

/* The operand through which the instruction writes reg, or NULL. */
static inline const ir_operand *ir_writer(const ir_insn *insn, uint32_t reg)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE && ir_covers(operand, reg))
            return operand;
    }
    return NULL;
}

/* The first operand that is written, which is the one that op describes; or NULL. */
static inline const ir_operand *ir_result(const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE)
            return operand;
    }
    return NULL;
}

/* Source number n of op, counting constants. An instruction has all that its op takes. */
static inline const ir_operand *ir_source(const ir_insn *insn, unsigned n)
{
    IR_EACH_OPERAND (operand, insn) {
        if ((operand->access & IR_READ || operand->roles & IR_CONSTANT) && n-- == 0)
            return operand;
    }
    return NULL;
}

/* The queues that insn is sure to join, given that earlier was issued. earlier may be NULL. */
static inline ir_queue_set ir_queues_joined_after(const ir_insn *insn, const ir_insn *earlier)
{
    bool is_issued = !insn->skip_group || (earlier && insn->skip_group == earlier->skip_group &&
                                           insn->skip_group != IR_SKIPPED_ALONE);
    return is_issued ? insn->queues : 0;
}

/* Tells whether op gives the result from the sources alone. */
static inline bool ir_is_arithmetic(const ir_insn *insn)
{
    return insn->op != IR_OP_OTHER && insn->op != IR_OP_NEXT_ADDRESS &&
           insn->op != IR_OP_WRAPPING_COUNT;
}

static inline bool ir_is_call(const ir_insn *insn)
{
    return insn->flow == IR_CALL || insn->flow == IR_CALL_INDIRECT;
}

static inline bool ir_is_conditional(const ir_insn *insn)
{
    return insn->flow == IR_IF_ZERO || insn->flow == IR_IF_NONZERO || insn->flow == IR_IF_OTHER;
}
