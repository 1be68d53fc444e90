/* How a front end says what an instruction does. */
#pragma once

#include "emu/program.h"

/* A register, a temporary or a constant, of one word or two. */
typedef struct {
    uint64_t constant;
    uint32_t reg;
    uint8_t words; /* 0 for no value */
    bool is_constant;
} run_value;

#define RUN_NONE ((run_value){0})

struct run_builder {
    run_program *program;
    GArray *steps;
    const run_insn *insn;
    uint32_t insn_count; /* in the block so far */
    uint32_t next_uniform, next_row;
    /* For the floating-point operations that follow. Reset for each instruction. */
    uint8_t mode, modes_heeded;
    bool is_half; /* f32 stands in for f16, and takes its rounding mode */
};

static inline run_value run_register(uint32_t reg, unsigned words)
{
    return (run_value){.reg = reg, .words = (uint8_t)words};
}

static inline run_value run_constant(uint64_t value)
{
    return (run_value){.constant = value, .words = 2, .is_constant = true};
}

/* One word of a register pair or a constant. */
static inline run_value run_word(run_value value, unsigned word)
{
    return value.is_constant ? run_constant((uint32_t)(value.constant >> 32 * word))
                             : run_register(value.reg + word, 1);
}

/* Starts an instruction. Copies the effects. */
void run_begin(run_builder *self, const ir_insn *effects);

/* Memory that lasts as long as the program. */
void *run_keep(run_builder *self, const void *data, size_t size);

run_value run_temporary(run_builder *self, unsigned words, bool uniform);
bool run_value_is_uniform(const run_builder *self, run_value value);

/* The result is uniform if all the sources are. */
run_value run_apply(run_builder *self, lane_op op, run_value a, run_value b, run_value c);

#define RUN_THREE(a, b, c, ...) a, b, c
#define APPLY(self, op, ...)                                                                       \
    run_apply(self, LANE_##op, RUN_THREE(__VA_ARGS__, RUN_NONE, RUN_NONE, ))

/* mask is a uniform register with the lanes to write, and means nothing for a uniform result. */
void run_assign(run_builder *self, run_value to, run_value value, uint32_t mask);

/* The value in a register with a word for each lane. */
run_value run_rows(run_builder *self, run_value value, unsigned words);
run_value run_copy(run_builder *self, run_value value);

/* Sets a uniform register to the lanes of the mask where the condition holds. */
void run_ballot(run_builder *self, run_value to, run_value condition, uint32_t mask);

/* Turns a mask with a bit for each lane into a condition in each lane. */
run_value run_expand(run_builder *self, run_value bits);

/* A constant with a value for each lane. */
run_value run_table(run_builder *self, const uint32_t values[MOST_LANES]);
run_value run_lane_numbers(run_builder *self);

/* Each lane gets the value of the lane that it names. Uniform if from is. */
run_value run_shuffle(run_builder *self, run_value value, run_value from);

/* Adds a step of the front end's own, which is valid until the next is added. */
run_step *run_add(run_builder *self, run_function *execute, const void *detail);
run_operand run_operand_of(run_builder *self, run_value value, unsigned words);

/* Notes that a step of the front end's own writes these registers. */
void run_will_write(run_builder *self, uint32_t reg, unsigned count);

/* Adds a step that may leave the block. Its number counts the instructions so far. */
run_step *run_add_last(run_builder *self, run_function *execute, const void *detail);

/* These end the block, and give RUN_BLOCK_ENDS. */
uint32_t run_jump(run_builder *self, uint32_t address);
uint32_t run_jump_indirect(run_builder *self, run_value address);
uint32_t run_branch(run_builder *self, run_value condition, uint32_t if_nonzero, uint32_t if_zero);
uint32_t run_end(run_builder *self);
uint32_t run_refuse(run_builder *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Formulas, which tools/formulas.py compiles from the tables, in postfix order. */
typedef struct {
    enum { TERM_END, TERM_OP, TERM_SOURCE, TERM_INTEGER, TERM_FLOAT } kind;
    uint64_t value; /* a lane operation, a source's number, or a constant's bits as a double */
} run_term;

run_value run_formula(run_builder *self, const run_term *terms, const run_value *sources);

/* Works out a formula of integers and f32 or f64 sources at once, for one lane. */
uint64_t run_evaluate(const simd_backend *simd, const run_term *terms, const uint64_t *sources);
