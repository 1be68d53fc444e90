/*
 * Follows the integer arithmetic that branches and addresses depend on. Thread numbers and
 * constants are known. All else is guessed: arguments are round numbers, and loaded data is 0.
 */
#pragma once

#include "isa/nvidia/sass/lower.h"
#include "timing/code.h"

enum { SASS_LANES = 32 };

typedef struct {
    uint32_t lanes[SASS_LANES]; /* a predicate has 0 or 1 */
    bool is_guessed;
} sass_value;

typedef struct {
    uint32_t meaning, modifiers;
} sass_form;

typedef struct {
    const sass_machine *machine;
    sass_form *forms; /* by instruction */
    unsigned warp;
    uint32_t block[3];
    sass_value registers[SASS_REGISTER_COUNT];
} sass_values;

sass_values *sass_values_new(const sass_machine *machine, arena *memory);
void sass_values_start(sass_values *self, unsigned warp, const uint32_t block[3]);

/* The low word of an address, or any other operand. */
sass_value sass_value_of(const sass_values *self, const sass_operand *operand);

/* Which of the lanes the instruction's guard lets through. */
timing_outcome sass_test_guard(const sass_values *self, uint32_t index, uint32_t lanes);
void sass_evaluate(sass_values *self, uint32_t index, uint32_t running, timing_outcome guard);
