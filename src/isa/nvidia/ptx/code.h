/* One kernel and all that it calls, with names resolved and memory and registers laid out. */
#pragma once

#include "base/bits.h"
#include "emu/memory/address_space.h"
#include "ir/function.h"
#include "isa/nvidia/ptx/constants.h"
#include "isa/nvidia/ptx/program.h"

typedef enum {
    PTX_IS_SINK,
    PTX_IS_REGISTER,
    PTX_IS_NUMBER, /* written says of which kind */
    PTX_IS_SYMBOL, /* value is its address in its space; in PTX_LOCAL, within the frame */
    PTX_IS_SPECIAL,
    PTX_IS_LABEL,    /* value is the address; parts are those of a list of targets */
    PTX_IS_FUNCTION, /* value is its address, or 0 if it has no body */
    PTX_IS_VECTOR,   /* also a pair, or the list of a call */
    PTX_IS_ADDRESS,  /* the parts are a base, with the offset in its value, and any coordinates */
} ptx_value_kind;

/* The parts of a written operand. A translation has to use each one that is there. */
enum {
    PTX_PART_VALUE = 1,
    PTX_PART_OFFSET = 2,    /* %r1+2; a symbol's offset is in its value */
    PTX_PART_INVERSION = 4, /* !%p1 */
    PTX_PART_NEGATION = 8,  /* -%r1 */
    PTX_PART_SELECTOR = 16, /* %r1.b0 or %tid.x; a vector's element is a register of its own */
};

/* What a .param variable is to a function, unless it is a kernel's argument. */
enum { PTX_NO_PARAMETER, PTX_OWN_INPUT, PTX_OWN_RESULT, PTX_FOR_CALLEE };

enum { PTX_MOST_VALUES = 255 }; /* in one instruction, other than a call */

typedef struct ptx_value ptx_value;

struct ptx_value {
    uint8_t kind;
    uint8_t bits;  /* of a register */
    uint8_t space; /* of a symbol */
    uint8_t role;  /* of a symbol */
    bool is_written;
    bool holds_float; /* a register that is read: a float instruction of its block wrote it last */
    bool holds_tags;  /* a call passes this variable, and the run follows addresses in it */
    uint8_t written_parts;
    uint8_t serial; /* among the values of its instruction, from 1; 0 in a guard or a call */
    uint8_t stride; /* of a symbol with an index, in bytes */
    uint32_t reg;   /* the first of its rows, from 0 */
    uint32_t count; /* of parts, or of a symbol's bytes */
    ptx_value *parts;
    uint64_t value;
    const ptx_operand *written;
    const ptx_type *type; /* as a register or a variable is declared */
    ptx_value *index;     /* the register in table[%r1] */
    /* Of a symbol: its declaration, and its place; one in PTX_LOCAL has a start in the frame. */
    const ptx_variable *variable;
    const ptx_placed *placed;
    uint32_t start_in_frame;
    uint32_t tag;       /* see provenance.h */
    uint32_t tag_owner; /* of a tag that varies: the index of the register whose row has it */
};

static inline unsigned ptx_rows_in(const ptx_value *reg)
{
    return (reg->bits + 31U) / 32;
}

typedef struct ptx_routine ptx_routine;

typedef enum {
    PTX_PLAIN,
    PTX_ENTERS,  /* a function; the operands are its parameters */
    PTX_LEAVES,  /* ret, or the closing brace; the operands are the function's results */
    PTX_CALLS,   /* the operands are the callee and the list of arguments */
    PTX_RESUMES, /* after a call; the operand is the list of results */
} ptx_insn_kind;

/* What becomes of the value that a load or an atomic reads. */
typedef enum {
    PTX_AS_FLAG,   /* it is polled, or we cannot tell */
    PTX_AS_TEST,   /* it decides a branch, and nothing else */
    PTX_AS_DATA,   /* it goes on to memory */
    PTX_NOT_USED,  /* of an atomic */
    PTX_FOR_SWAP,  /* of a plain load: a compare-and-swap may check it */
    PTX_AS_RESULT, /* of a plain load: it is stored or summed, and is no bound to test */
} ptx_value_use;

typedef struct ptx_insn ptx_insn;
typedef struct ptx_tag_rule ptx_tag_rule;

struct ptx_insn {
    const ptx_statement *statement;
    const ptx_routine *routine;
    uint32_t address;
    uint8_t kind;
    bool is_target; /* of a branch */
    bool starts_block;
    ptx_value *guard, *operands;
    uint32_t operand_count;
    const ptx_statement *signature; /* of a call: the callee's head or the prototype, if any */
    /* Of a product that a sum may absorb, and of that sum: registers that keep the factors. */
    ptx_value *factors;
    bool modifies;    /* a store of what arithmetic has made of a load from the same place */
    uint8_t use;      /* a ptx_value_use */
    bool writes_flag; /* a volatile store to a place that is polled, of no loaded value */
    bool announces, only_reads;    /* as in run_operation */
    uint8_t absorbed;              /* which operand of the sum is the product */
    uint8_t unused_bytes;          /* at the end of a load */
    const ptx_tag_rule *tag_rules; /* for the tags that the run has to follow, or NULL */
    /* Diverged lanes run in this order, in which a block comes after all that lead to it. */
    uint32_t rank;
    uint32_t join; /* of a branch: the rank at which its arms have reconverged */
    const ir_insn *lowered;
    const ir_block *ends; /* the block of the routine's graph that it is the last of, or NULL */
};

/* A register that some path through its routine reads before any write. */
typedef struct {
    uint32_t reg;       /* in the graph */
    uint32_t number;    /* among those of all routines */
    bool is_read_first; /* no write of it comes earlier in the text */
} ptx_unwritten;

struct ptx_routine {
    const ptx_function *function;
    uint32_t base;         /* of its unit: what the program adds to the module's addresses */
    uint32_t first, count; /* of the instructions */
    uint32_t first_row, row_count; /* of its registers */
    uint32_t first_register;
    const ir_function *graph;
    LIST(ptx_unwritten) unwritten;
    uint32_t frame_bytes;
    uint32_t depot_start;                /* in the frame */
    uint32_t first_object, object_count; /* of its depot, among the variables */
    LIST(ptx_routine *) callees;
    bool calls_indirectly, is_reentrant;
};

/* Each frame starts with the address to return to; then come the results and the parameters. */
enum { PTX_FRAME_HEAD = 16, PTX_FRAME_ALIGNMENT = 16 };

typedef struct {
    const char *name;
    uint32_t reg;
    uint8_t bits;
    bool is_kept; /* its rows are its own for the whole run */
    bool has_tag_row;
    uint32_t tag_owner; /* the register whose row has its tag */
} ptx_register;

typedef struct {
    const ptx_program *program;
    const ptx_module *module; /* of the kernel; a callee may have another */
    LIST(ptx_insn) insns;
    LIST(ptx_routine *) routines; /* the first is the kernel */
    LIST(ptx_register) registers;
    uint32_t row_count;
    uint32_t unwritten_count;         /* of all routines together */
    GHashTable *by_address;           /* gives 1 + the index of an instruction */
    bool uses_image;                  /* it names a global or constant variable */
    LIST(byte_range) unset_constants; /* which have no initial value */
    uint32_t shared_bytes;            /* dynamic shared memory starts here */
    bool has_dynamic_shared;
    LIST(uint32_t) shared_ends;   /* of the variables */
    bool has_unbounded_arrays;    /* an access may run from one into the next, and not be seen to */
    LIST(run_variable) variables; /* by the index in a tag */
    bool has_subword_atomics;     /* it may make them of accesses to whole words */
    bool may_poll;                /* a loop has a strong read or a call */
    /* With PTX_LINK_ALONE: the functions that it calls or takes the address of. */
    LIST(const ptx_function *) named;
    uint32_t stack_bytes;
    arena memory;
} ptx_code;

typedef enum {
    PTX_LINK_TO_RUN,
    PTX_LINK_TO_WATCH, /* no two registers share rows, so all can be shown */
    /* Symbols may be undefined, and pointers to functions that other kernels make are left out. */
    PTX_LINK_TO_CHECK,
    PTX_LINK_ALONE, /* without its callees, so it can be examined but not run */
} ptx_link_mode;

/* Needs to be freed after an error too. */
ptx_error ptx_link(ptx_code *self, const ptx_program *program, const ptx_function *kernel,
                   ptx_link_mode mode);
void ptx_code_free(ptx_code *self);

static inline ptx_insn *ptx_insn_at(const ptx_code *self, uint64_t address)
{
    size_t number =
        GPOINTER_TO_SIZE(g_hash_table_lookup(self->by_address, GSIZE_TO_POINTER(address)));
    return number ? &self->insns.items[number - 1] : NULL;
}

static inline uint32_t ptx_address_in(const ptx_routine *routine, const ptx_statement *statement)
{
    return routine->base + ptx_address_of(statement);
}

static inline const ptx_module *ptx_module_of(const ptx_insn *insn)
{
    return insn->routine->function->module;
}

static inline bool ptx_is(const ptx_insn *insn, const char *base)
{
    const char *own = insn->statement->opcode.base;
    return insn->kind == PTX_PLAIN && *own == *base && strcmp(own, base) == 0;
}

/* Gives a variable's offset in its space. All of dynamic shared memory is one variable. */
static inline uint32_t ptx_start_of(const ptx_code *self, const ptx_placed *placed)
{
    if (placed->variable->space == PTX_SHARED && !ptx_size_of(placed->variable))
        return self->shared_bytes;
    return placed->offset;
}

static inline bool ptx_has_shared_neighbours(const ptx_code *self)
{
    return self->shared_ends.count + self->has_dynamic_shared > 1;
}

/* Calls visit for each register that an instruction names, those that it reads first. */
void ptx_each_register(const ptx_insn *insn, void (*visit)(void *context, ptx_value *reg),
                       void *context);

/* The offset of a kernel's next parameter, or of a function's next within its frame. */
uint32_t ptx_place_parameter(uint64_t *end, uint32_t size, uint32_t alignment);

/* Whether it is a 0f literal that loses its value because a double is wanted. */
static inline bool ptx_is_single_as_double(const ptx_operand *number, const ptx_type *type)
{
    return number->kind == PTX_SINGLE && number->value && strcmp(type->name, "f64") == 0;
}

/* The instructions that can come after one, in turn. Gives NULL past the last. */
ptx_insn *ptx_successor(const ptx_code *self, ptx_insn *insn, uint32_t number);

/* The passes of ptx_link. Until the last, a register's reg is its index in registers. */
void ptx_order_blocks(ptx_code *self);
void ptx_find_uses(ptx_code *code);
void ptx_find_modifying_stores(ptx_code *code);
void ptx_trace_addresses(ptx_code *code);
void ptx_contract_products(ptx_code *self);
void ptx_mark_floats(ptx_code *self);
void ptx_allocate_registers(ptx_code *self);
void ptx_size_stack(ptx_code *self);
