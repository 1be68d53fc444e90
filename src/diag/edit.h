/*
 * An edit says what would repair a fault, and where, in terms of the code and not of its text. The
 * analysis or the run that finds the fault makes the edit, since only it knows the facts. A repair
 * spells the edit in its instruction set and finds it a line, so it never reads a message, and
 * messages can be reworded freely.
 *
 * A diagnostic has one edit. Where a fault needs two, such as a barrier and a wait before it, the
 * check of the edited code asks for the second.
 */
#pragma once

#include <stdint.h>

typedef enum {
    EDIT_NONE,          /* the repair depends on what the code is meant to do */
    EDIT_DECLINE,       /* there is a known reason to leave the code alone */
    EDIT_WAIT,          /* for the operation that `after` issues, by a new wait or a lower count */
    EDIT_WAIT_STATES,   /* insert so many */
    EDIT_INSERT,        /* these instructions */
    EDIT_LIFT_BOUND,    /* on the addresses of shared memory */
    EDIT_BARRIER,       /* somewhere between the two places, where all of its scope come by */
    EDIT_FENCE,         /* somewhere between the two places, in the threads that run `after` */
    EDIT_WIDEN_SCOPE,   /* of the instruction at `before` */
    EDIT_COHERENT_LOAD, /* in place of the read-only load at `before` */
    EDIT_SETTING,       /* of the kernel that the diagnostic is in */
} edit_kind;

/* How far an operation has to get. A repair chooses the count, as one wait may serve many edits. */
typedef enum {
    EDIT_AWAITS_REGISTERS, /* it has written its results and read its source registers */
    EDIT_AWAITS_READ,      /* it has read memory */
    EDIT_AWAITS_WRITE,     /* it has written memory */
    EDIT_AWAITS_ORDER,     /* it has finished, though no access was seen to depend on that */
} edit_awaited;

/* The threads that a barrier or a fence has to order. */
typedef enum {
    EDIT_SCOPE_WAVE,
    EDIT_SCOPE_GROUP,
    EDIT_SCOPE_CLUSTER,
    EDIT_SCOPE_DEVICE
} edit_scope;

typedef enum {
    EDIT_FENCE_RELEASE, /* orders a write before the flag that announces it */
    EDIT_FENCE_ACQUIRE, /* orders an access after the read of that flag */
    EDIT_FENCE_PROXY,   /* orders an ordinary access before an asynchronous one */
} edit_fence_kind;

/* The wave size is set to the amount. The others are raised to it. */
typedef enum {
    EDIT_SETS_REGISTERS,
    EDIT_SETS_SHARED_BYTES,
    EDIT_SETS_SCRATCH_BYTES,
    EDIT_SETS_ARGUMENT_BYTES,
    EDIT_SETS_WAVE_SIZE,
} edit_setting_kind;

#define EDIT_NO_ADDRESS UINT32_MAX

/* A zeroed one is EDIT_NONE. Its strings are literals, or last as long as its diagnostic's. */
typedef struct {
    edit_kind kind;
    /*
     * New code has to run after the first of these instructions and before the second. One that is
     * not known is EDIT_NO_ADDRESS.
     */
    uint32_t after, before;
    /* One instruction on each line: those to insert, or a wait that is enough here, if known. */
    const char *code;
    union {
        const char *reason; /* a clause that can follow "because" */
        edit_awaited awaited;
        uint32_t wait_states;
        struct {
            edit_scope scope;
            edit_fence_kind fence;
        };
        struct {
            edit_setting_kind setting;
            uint32_t amount;
            uint8_t file; /* of registers: the index of their allocation */
        };
    };
} code_edit;

static inline code_edit edit_decline(const char *reason)
{
    return (code_edit){.kind = EDIT_DECLINE, .reason = reason};
}

static inline code_edit edit_wait(uint32_t issuer, uint32_t before, edit_awaited awaited)
{
    return (code_edit){.kind = EDIT_WAIT, .after = issuer, .before = before, .awaited = awaited};
}

static inline code_edit edit_wait_states(uint32_t after, uint32_t before, uint32_t count)
{
    return (code_edit){
        .kind = EDIT_WAIT_STATES, .after = after, .before = before, .wait_states = count};
}

static inline code_edit edit_insert(uint32_t after, uint32_t before, const char *code)
{
    return (code_edit){.kind = EDIT_INSERT, .after = after, .before = before, .code = code};
}

static inline code_edit edit_lift_bound(uint32_t after, uint32_t before)
{
    return (code_edit){.kind = EDIT_LIFT_BOUND, .after = after, .before = before};
}

static inline code_edit edit_barrier(uint32_t after, uint32_t before, edit_scope scope)
{
    return (code_edit){.kind = EDIT_BARRIER, .after = after, .before = before, .scope = scope};
}

static inline code_edit edit_fence(uint32_t after, uint32_t before, edit_fence_kind fence,
                                   edit_scope scope)
{
    return (code_edit){
        .kind = EDIT_FENCE, .after = after, .before = before, .scope = scope, .fence = fence};
}

static inline code_edit edit_widen_scope(uint32_t address, edit_scope scope)
{
    return (code_edit){
        .kind = EDIT_WIDEN_SCOPE, .after = EDIT_NO_ADDRESS, .before = address, .scope = scope};
}

static inline code_edit edit_coherent_load(uint32_t address)
{
    return (code_edit){.kind = EDIT_COHERENT_LOAD, .after = EDIT_NO_ADDRESS, .before = address};
}

static inline code_edit edit_setting(edit_setting_kind setting, uint32_t amount)
{
    return (code_edit){.kind = EDIT_SETTING, .setting = setting, .amount = amount};
}
