/* What an instruction does beyond reading and writing its operands, in any instruction set. */
#pragma once

#include <stdint.h>

enum {
    EFFECT_READS = 1 << 0, /* memory */
    EFFECT_WRITES = 1 << 1,
    EFFECT_ORDERS = 1 << 2, /* a barrier, a fence or a wait */
    EFFECT_ATOMIC = 1 << 3,
    EFFECT_STRONG = 1 << 4,    /* meant to see, or be seen by, other threads */
    EFFECT_READ_ONLY = 1 << 5, /* of memory that does not change, at an address that may be bad */
    EFFECT_CONSTANT = 1 << 6,  /* of memory that C++ cannot write */
    EFFECT_FENCED = 1 << 7,    /* its accesses are ordered by another instruction */
    EFFECT_GENERIC = 1 << 8,   /* takes a generic address unless it names a state space */
    EFFECT_ASYNCHRONOUS = 1 << 9,
    EFFECT_ACTS = 1 << 10, /* has some other side effect */
    EFFECT_HINT = 1 << 11,
    EFFECT_VARIES = 1 << 12, /* gives a different result each time */
    EFFECT_CLOCK = 1 << 13,
    EFFECT_DRIFTS = 1 << 14,     /* changes only if the thread is moved */
    EFFECT_COLLECTIVE = 1 << 15, /* depends on which threads run it together */
    EFFECT_CARRY_IN = 1 << 16,
    EFFECT_CARRY_OUT = 1 << 17,
    EFFECT_JUMPS = 1 << 18,
    EFFECT_CALLS = 1 << 19,
    EFFECT_ENDS = 1 << 20,
    EFFECT_KEPT = 1 << 21,      /* a load that the assembler keeps even if its result is unused */
    EFFECT_ADDS = 1 << 22,      /* with an integer type, it can be a link of a carry chain */
    EFFECT_SUBTRACTS = 1 << 23, /* the same for a chain of borrows */
    EFFECT_TRUNCATES = 1 << 24, /* every target uses only the low half of its generic address */
    EFFECT_NEWER = 1 << 25,     /* it may have forms that the front end's tables do not list */
};

/* The effects on memory are the first eight. */
enum { EFFECTS_ON_MEMORY = 0xff };

/* Address spaces. */
enum {
    IR_GLOBAL = 1 << 0,
    IR_SHARED = 1 << 1,  /* by the threads of a block, or of a cluster */
    IR_PRIVATE = 1 << 2, /* to one thread */
    IR_CONSTANT_BANK = 1 << 3,
    IR_GENERIC = IR_GLOBAL | IR_SHARED | IR_PRIVATE,
};

/* What one instruction does to memory. */
typedef struct {
    uint8_t effects;
    uint8_t spaces; /* that it may touch */
    uint8_t bytes;  /* the most that one thread moves, or 0 if the instruction alone does not say */
} ir_memory;
