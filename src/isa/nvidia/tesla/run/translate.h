/* What the parts of one instruction's translation share. */
#pragma once

#include "isa/nvidia/tesla/run/machine.h"

typedef struct {
    run_builder *builder;
    const tesla_machine *machine;
    const tesla_insn *insn;
    uint32_t mask;
} tesla_translation;

/* These use the caller's self, is_double and is_signed. */
#define DO(...) APPLY(self->builder, __VA_ARGS__)
#define FLOAT(op, ...) (is_double ? DO(op##_f64, __VA_ARGS__) : DO(op##_f32, __VA_ARGS__))
#define INTEGER(op, ...) (is_signed ? DO(op##_i32, __VA_ARGS__) : DO(op##_u32, __VA_ARGS__))
#define N run_constant

/*
 * From operands.c. A narrow value is widened to a word as its type says. Modifiers are left to the
 * caller.
 */
run_value tesla_read(tesla_translation *self, tesla_operand operand);
void tesla_write(tesla_translation *self, tesla_operand operand, run_value value);
run_value tesla_address_of(tesla_translation *self, tesla_operand place);
run_value tesla_access(tesla_translation *self, tesla_operand place, run_operation operation,
                       run_value data, run_value more);

/* From compute.c. tesla_set_truth gives the flags that `set` would for the condition. */
void tesla_compute(tesla_translation *self);
run_value tesla_compare(tesla_translation *self, run_value a, run_value b);
void tesla_set_truth(tesla_translation *self, uint32_t flags, run_value condition, uint32_t mask);

/* From floats.c. */
run_value tesla_compute_float(tesla_translation *self);
run_value tesla_convert(tesla_translation *self);

/* From atomics.c. */
run_value tesla_atomic(tesla_translation *self, run_value data, run_value more);
void tesla_load_and_lock(tesla_translation *self);
void tesla_store_and_unlock(tesla_translation *self);

/* From warp.c. */
run_value tesla_read_special(tesla_translation *self, uint32_t number);
void tesla_vote(tesla_translation *self);
