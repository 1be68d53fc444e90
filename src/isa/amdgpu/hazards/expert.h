/*
 * gfx12's expert scheduling mode, in which the hardware no longer orders the VGPR accesses of the
 * VALU with those of memory instructions. expert.c follows the accesses, and expert_report.c judges
 * the pairs that it finds.
 */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/machine.h"

/* Instructions of one pipe finish with their VGPRs in order. Those of different pipes do not. */
enum {
    PIPE_CORE = 1 << 0,
    PIPE_DOUBLE = 1 << 1,
    PIPE_TRANS = 1 << 2,
    PIPE_MATRIX = 1 << 3,
    PIPE_FLAT = 1 << 4, /* flat, global and scratch */
    PIPE_LDS = 1 << 5,
    PIPE_RESOURCE = 1 << 6, /* buffers and images */
    ALU_PIPES = PIPE_CORE | PIPE_DOUBLE | PIPE_TRANS | PIPE_MATRIX,
    MEMORY_PIPES = PIPE_FLAT | PIPE_LDS | PIPE_RESOURCE,
};

/* The values of va_vdst and vm_vsrc that wait for nothing. */
enum { VA_VDST_NO_WAIT = 15, VM_VSRC_NO_WAIT = 7 };

/* The counts of an s_wait_alu: how many VALU instructions may still run, and how many memory
 * instructions may still have their sources to read. */
typedef struct {
    uint8_t va_vdst, vm_vsrc;
} expert_wait;

/* A read or a write of one VGPR that may not have happened yet. */
typedef struct {
    const ir_insn *insn;
    uint16_t reg;
    uint8_t halves, pipes;
    bool is_write;
    bool is_doubtful;  /* it depends on an index that is not known */
    uint8_t modes;     /* the set of scheduling modes on the paths where it is pending */
    uint8_t younger;   /* instructions of its pipe, so a count up to this one waits for it */
    uint16_t distance; /* 1 at the next instruction */
    /* For each memory counter, how many counts from 0 up show that the access has happened. */
    uint8_t covering_counts[AMD_COUNTER_COUNT];
} expert_access;

/* An instruction that can overtake an access. */
typedef struct {
    expert_access earlier;
    const ir_insn *insn;
    const ir_operand *operand;
    bool is_same_pipe;
    bool follows_memory_wait; /* the waits straight before it include one on a memory counter */
} expert_conflict;

ifl_severity expert_severity(const checker *check, const expert_conflict *conflict);

/* Tells whether it has gone wrong in public, so that even a note shows without --pedantic. */
bool expert_is_always_shown(const expert_conflict *conflict);

/* needed is the wait that settles all conflicts of the instruction. */
void expert_report(checker *check, const expert_conflict *conflict, expert_wait needed);

/* insn leaves for other code, in expert mode. */
void expert_report_left_on(checker *check, const ir_insn *insn);

/* insn returns while the access is pending. */
void expert_report_pending(checker *check, const ir_insn *insn, const expert_access *access);

/* Gives an instruction that sets the scheduling mode, or NULL if there is none. */
const ir_insn *amd_sched_mode_write(const ir_function *function);

void amd_check_expert_mode(checker *check, const ir_code *code);
