/* A kernel as the issue model sees it. A front end makes it. */
#pragma once

#include "ir/machine.h"
#include "timing/gpu.h"

enum { TIMING_SLOTS = 3 };

#define TIMING_NOWHERE UINT32_MAX

typedef enum {
    TIMING_PLAIN,
    TIMING_LOAD,
    TIMING_STORE,
    TIMING_CLOCK,
    TIMING_BARRIER,
    TIMING_LAZY_BARRIER, /* the warp goes on until its next queued instruction */
    TIMING_ARRIVAL,      /* at a barrier, with no wait */
} timing_role;

typedef enum { TIMING_ON_CHIP, TIMING_CACHED, TIMING_PAST_L1 } timing_reach;

typedef struct {
    const ir_insn *effects;
    const char *opcode, *text;
    const char *label;          /* by which the user finds it: "0x00f0" or "line 12" */
    const source_frame *source; /* or NULL */
    uint32_t line;              /* in the file that the user gave, or 0 */
    const timing_op *op;        /* set by timing_explain */
    uint32_t target;            /* the index that a direct branch or call leads to */
    uint8_t flow;               /* IR_JUMP_INDIRECT returns, if there is a call to return from */
    bool is_guarded;            /* control may go on to the next instruction, whatever flow says */
    uint8_t role, reach;
    uint8_t barrier, barrier_warps; /* 0 warps stands for all */
    uint8_t stall;
    bool yields;
    ir_raised raised;
    /* The registers that it reads through the banks. reused has a bit for each slot with .reuse. */
    uint16_t slots[TIMING_SLOTS];
    uint8_t widths[TIMING_SLOTS], reused;
} timing_insn;

/* What one execution of an instruction comes to. */
typedef struct {
    uint32_t lanes; /* that its guard or its condition lets through */
    bool is_guessed;
    uint8_t passes, sectors;
} timing_outcome;

typedef struct timing_code timing_code;

struct timing_code {
    const char *name, *target;
    timing_insn *insns;
    uint32_t count;
    uint32_t register_count; /* in the IR's numbering, if results are interlocked; else 0 */
    uint32_t registers, shared_bytes, bytes, lanes;
    const char *warp; /* the word for one */
    /* Follows the values that branches and addresses depend on, for one warp at a time. */
    void (*start)(const timing_code *self, unsigned warp, const uint32_t block[3]);
    timing_outcome (*evaluate)(const timing_code *self, uint32_t index, uint32_t lanes);
    void *values;
    const ir_machine *machine;
    bool lacks_waits; /* so its times are too short */
};
