/* What the analyses need to know of a processor. A front end fills it in from its tables. */
#pragma once

#include "ir/async.h"

enum { IR_MAX_HAZARDS = 128, IR_WEIGHTS = 4 };

/* Instructions with all of one set of classes, one of a second, none of a third, and a role. */
typedef struct {
    ir_class_set all, any, none;
    uint32_t roles; /* where both of a pair have roles, operands with them must overlap */
} ir_selector;

/* What must hold of the pair besides overlapping operands. */
enum {
    IR_SAME_REGISTERS = 1 << 0,
    IR_OTHER_REGISTERS = 1 << 1,
    IR_SAME_OPCODE = 1 << 2,
    IR_OTHER_OPCODE = 1 << 3,
    IR_SAME_HALF = 1 << 4,
    IR_OTHER_WEIGHT = 1 << 5,
    IR_NOT_KEPT = 1 << 6, /* the second does not merely keep a part of the register */
    /* They are linked by the lane mask that the first writes, which the second need not name. */
    IR_BY_LANE_MASK = 1 << 7,
    /* It has a remedy, and yet ends like other hazards when the first one's result is replaced. */
    IR_BY_VALUE = 1 << 8,
    /* The second waits for all but the last `detail` of the counted instructions. */
    IR_SECOND_WAITS = 1 << 9,
};

/* What an instruction of the class `between` does to an open hazard. */
typedef enum {
    IR_BETWEEN_ARMS,         /* there is no hazard without one */
    IR_BETWEEN_TWO_CLEAR,    /* the second one clears it */
    IR_BETWEEN_ALLOWS_CLEAR, /* cleared_by works only after one */
} ir_between;

/* How severe a hazard is, which follows from the evidence for it. */
typedef enum {
    IR_FOR_ALL,          /* an error: it breaks the manual, and can give a wrong result */
    IR_WARNING_FOR_ALL,  /* it has gone wrong in public, but the vendor's own code has it too */
    IR_FOR_HAND_WRITTEN, /* a warning there, and else a note: the manual has it, the compiler not */
    IR_FOR_COMPILED,     /* a warning there, and else a note: only the compiler guards against it */
    IR_NEW_IN_LLVM_22,   /* a warning, but a note in the output of an older LLVM, which has it */
    IR_FOR_PEDANTS,      /* a note */
} ir_audience;

/* A pair of instructions that must be kept apart by software. */
typedef struct {
    uint32_t targets; /* the front end's own mask */
    ir_selector first, second;
    uint8_t distance[IR_WEIGHTS]; /* by the first one's weight; IR_UNTIL_CLEARED never runs out */
    uint16_t link;
    uint8_t audience;
    uint8_t between_mode;
    ir_class_set counted; /* the classes that make distance; 0 for wait states */
    ir_class_set cleared_by;
    ir_class_set between;
    uint16_t cause;     /* a cause_id, whose name gives the rule too */
    const char *what;   /* a clause that describes the pair */
    const char *remedy; /* the instruction that clears it, where wait states do not */
} ir_hazard;

enum { IR_UNTIL_CLEARED = 0xff };

/* A register that one unit has read goes stale for later readers when it is rewritten. */
typedef struct {
    ir_class_set writer;  /* the class that leaves the register stale */
    ir_class_set readers; /* the classes that then see the old value */
    ir_class_set cleared_by;
    ir_class_set cleared_by_reader; /* a read of any watched register by these clears it too */
    uint32_t first, count;          /* the registers */
    const char *remedy;
    uint16_t cause; /* a cause_id */
    uint8_t audience;
} ir_stale_kind;

typedef struct {
    ir_class_set watcher; /* the class whose reads start the watch */
    uint32_t watch_roles; /* of those reads */
    bool in_pairs;        /* a watch covers an aligned pair, and never ends by a write */
    ir_class_set culler;  /* so many of this class in a row end every watch */
    uint8_t cull_length;
    ir_stale_kind kinds[3];
} ir_stale_reads;

/* An instruction reads results from either side of a write to the lane mask, all close together. */
typedef struct {
    ir_class_set unit; /* 0 if the processor has no such hazard */
    ir_class_set mask_writer, cleared_by;
    uint32_t source_role;
    uint8_t apart, recent; /* at most so many of unit between the results, and after the second */
    const char *remedy;
} ir_split_forwarding;

/* With replay on, a run of memory instructions of one class may be issued again. */
typedef struct {
    ir_class_set classes[2];
    ir_class_set stores;
    uint8_t audience;
} ir_replay;

typedef struct {
    uint32_t reg, count;
    uint8_t queue;
} ir_inherited;

typedef struct ir_function ir_function;
typedef struct ir_block ir_block;
typedef struct ir_code ir_code;

struct ir_machine {
    uint32_t register_count;
    uint32_t uniform_count; /* registers below this hold one value for the whole wave */
    uint32_t lane_mask, lane_mask_size;
    uint32_t bound;          /* the register that IR_BOUND and IR_SETTING operands name */
    uint32_t return_address; /* by the calling convention */
    uint8_t instruction_alignment;
    /* Each function declares its own registers, any number of them, and calls leave them alone. */
    bool has_virtual_registers;

    ir_counter counters[IR_MAX_COUNTERS];
    ir_queue queues[IR_MAX_QUEUES];
    uint8_t queue_count;
    /* What a caller may leave in flight, by the calling convention. */
    const ir_inherited *inherited;
    size_t inherited_count;

    const ir_hazard *hazards[IR_MAX_HAZARDS];
    size_t hazard_count;
    /* Classes whose instructions keep the next of their class from issuing, for 2 << weight wait
     * states with their own. No instruction is in two. */
    ir_class_set matrix_pipes;
    /* Classes whose op gives some of the results that the hardware can give, but not all. */
    ir_class_set approximated;
    const ir_stale_reads *stale_reads;
    const ir_split_forwarding *split_forwarding;
    ir_replay replay;

    ir_class_set
        range_checked; /* the classes of accesses to LDS and buffers, which may be discarded */

    const void *dialect; /* the same for machines that decode alike */

    /* Always gives an instruction, if only an IR_UNDECODED one. */
    void (*decode)(const ir_machine *machine, const uint8_t *bytes, size_t size, uint32_t address,
                   ir_insn *insn, ir_operand operands[IR_MAX_OPERANDS]);

    /* May be NULL. Rewrites the function's insns where their effects depend on the path there. */
    void (*refine)(ir_function *function, ir_insn *insns, const ir_code *code, arena *memory);

    /* For the wait and value checks, which ask only once there is a finding to excuse. */
    bool (*bounds_result)(const ir_function *function, const ir_insn *insn, uint32_t *largest);
    /* Tells whether it loads whole words at a constant offset, in bytes, from argument_pointer. */
    bool (*loads_arguments)(const ir_function *function, const ir_insn *insn, uint32_t *offset);
    /* Tells whether a later load, in this block, brings the same data to the registers of both. */
    bool (*loads_again)(const ir_function *function, const ir_block *block, const ir_insn *earlier,
                        const ir_insn *later);

    /* Words for messages, in the syntax that users write. */
    const char *(*mnemonic)(const ir_machine *machine, const ir_insn *insn, arena *memory);
    const char *(*spell_registers)(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory);
    const char *(*spell_wait)(const ir_machine *machine, const uint8_t waits[IR_MAX_COUNTERS],
                              arena *memory);
    const char *(*spell_wait_states)(unsigned wait_states, arena *memory);
    const char *unbounded; /* the instruction that lifts the bound */
};
