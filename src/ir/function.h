/* A kernel or function as a control-flow graph of lowered instructions. */
#pragma once

#include "base/arena.h"
#include "ir/machine.h"

/* The executable bytes of a module. */
struct ir_code {
    const uint8_t *bytes;
    uint32_t address, size;
};

/* Symbols that another module defines are relocated to this address, give or take an addend. */
#define IR_EXTERNAL_ADDRESS UINT32_C(0xf0000000)

static inline bool ir_is_external(uint32_t address)
{
    return address - (IR_EXTERNAL_ADDRESS - 0x1000) < 0x2000;
}

typedef enum {
    IR_KERNEL,   /* starts from the launch state */
    IR_FUNCTION, /* starts from the calling convention, if it returns */
    IR_FRAGMENT, /* everything is defined on entry, and nothing is in flight */
} ir_entry_kind;

/* One of the register files that a kernel declares its share of. */
typedef struct {
    uint32_t first, size;           /* where the file is among the machine's registers */
    uint32_t allocated;             /* using more than this fails */
    uint32_t declared;              /* using more works only by the rounding of the allocation */
    const char *noun;               /* "VGPRs" */
    const char *setting, *declarer; /* what gives each of the two numbers */
    const char *remedy;             /* all that may have to be raised to get more */
    const char *cause;              /* of a register past the allocation */
    /* Other registers that take the top of the allocation once the code names one of them. */
    struct ir_reservation {
        uint32_t first, count, takes;
        const char *name, *setting, *cause;
    } reserved[3];
} ir_allocation;

enum { IR_MAX_ALLOCATIONS = 3 };

typedef struct {
    ir_entry_kind kind;
    uint32_t address;
    uint32_t end;  /* 0 if not known */
    bool compiled; /* by a compiler that keeps the calling convention and uses undef on purpose */
    unsigned llvm_version;   /* of that compiler, or 0 if it is not known */
    const uint64_t *defined; /* of a kernel: the set of registers that hold a value on entry */
    ir_allocation allocations[IR_MAX_ALLOCATIONS];
    uint32_t shared_bytes;
    uint32_t most_threads; /* of a workgroup, or 0 if the kernel does not say */
    bool has_arguments;    /* whose address starts out in argument_pointer */
    uint32_t argument_pointer;
    bool packs_thread_ids; /* the register of the first id has the others in its higher bits */
} ir_entry;

typedef enum { IR_FALLS, IR_TAKEN, IR_ENTERS } ir_edge_kind;

typedef struct {
    uint32_t block;
    ir_edge_kind kind;
} ir_edge;

struct ir_block {
    uint32_t first, count; /* instructions; the copies of a called block share theirs */
    ir_edge *successors, *predecessors;
    uint32_t successor_count, predecessor_count;
    bool returns;      /* to a caller that is not in the graph */
    bool calls_opaque; /* ends in a call that is taken to keep the calling convention */
};

typedef enum {
    IR_GAP_UNDECODED,
    IR_GAP_UNMODELLED,
    IR_GAP_JUMP,
    IR_GAP_CALL,
    IR_GAP_NESTED_CALL, /* recursive, or past the limit on copies of callees */
    IR_GAP_INDEX,
    IR_GAP_MODE, /* a write that may change how later instructions act */
    IR_GAP_OUTSIDE,
    IR_GAP_RUNS_OFF,
} ir_gap_kind;

/* A place past which the code could not be followed. */
typedef struct {
    uint32_t address;
    ir_gap_kind kind;
} ir_gap;

struct ir_function {
    const ir_machine *machine;
    const ir_entry *entry;
    const ir_code *code; /* NULL for the template of an asm statement, which has no bytes */
    const ir_insn *insns;
    uint32_t insn_count;
    ir_block *blocks; /* in reverse postorder, so the entry is first */
    uint32_t block_count;
    LIST(ir_gap) gaps;
    LIST(uint32_t) callees; /* addresses in the module that it calls opaquely */
    /* Of all its instructions together, so that an analysis can tell that it has no work. */
    ir_class_set classes;
    uint32_t roles;
    bool returns; /* itself, or by a tail call */
    /*
     * NULL, but where there is an IR_GAP_NESTED_CALL: the same instructions in a graph in which
     * each callee is there once, and returns to all its callers. It has every real path, and
     * others.
     */
    const ir_function *merged;
};

#define IR_EACH_INSN(insn, function, block)                                                        \
    for (const ir_insn *insn = (function)->insns + (block)->first;                                 \
         insn < (function)->insns + (block)->first + (block)->count; insn++)

static inline const ir_insn *ir_last(const ir_function *function, const ir_block *block)
{
    return &function->insns[block->first + block->count - 1];
}

/* Tells whether control takes this edge only when no lane is active. */
bool ir_edge_has_no_lanes(const ir_function *function, const ir_block *from, ir_edge_kind kind);

void ir_link_predecessors(ir_function *function, arena *memory);

/* Drops the blocks that cannot be reached from entry, and puts the rest in reverse postorder. */
void ir_order_blocks(ir_function *function, uint32_t entry, arena *memory);

/* Lists the instructions in the order of their addresses. */
const ir_insn **ir_by_address(const ir_function *function, arena *memory);

/* The index in that list of the last one at or before an address, or 0. */
size_t ir_index_at(const ir_function *function, const ir_insn *const *by_address, uint32_t address);

/* Gives NULL if none starts there. */
const ir_insn *ir_insn_at(const ir_function *function, const ir_insn *const *by_address,
                          uint32_t address);
