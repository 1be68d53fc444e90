/*
 * A template as a function of the IR, in terms of its operands and its own names. This form is the
 * same for every target, and for whatever registers the compiler chooses.
 */
#pragma once

#include "inline/code.h"
#include "ir/function.h"

typedef enum {
    ASM_GLUE,      /* gives registers their first values, or is an earlier part of a step */
    ASM_STEP_DONE, /* each step but a label ends in one of these */
    ASM_PROBE,     /* a step needs the value of a register that starts without one */
    ASM_HAND_BACK, /* the C++ after the statement does */
    ASM_EXIT,
} asm_part_kind;

/* What an instruction of the function stands for. */
typedef struct {
    asm_part_kind kind;
    const asm_step *step;
    uint32_t reg;  /* of a probe, or one that is handed back */
    asm_span span; /* of a probe: where the step names the register */
} asm_part;

typedef struct asm_graph {
    const asm_code *code;
    const ir_function *function;
    const asm_part *parts; /* by the address of an instruction, which is its index */
    bool has_unwritten;    /* some register starts without a value */
} asm_graph;

asm_graph asm_build_graph(const asm_code *code, arena *memory);
