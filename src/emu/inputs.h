/* Memory that describes a launch to its kernel, such as the arguments. */
#pragma once

#include "emu/state.h"

enum { RUN_MOST_ARGUMENT_BYTES = 1 << 20, RUN_SHARED_ARGUMENT_ALIGNMENT = 16 };

/* The marks are by word, and matter only to a launch with a guide. */
typedef struct {
    uint8_t *bytes;
    uint32_t size;
    bool *is_guessed;
    bool *is_fixed;   /* a guess that the guide must not vary */
    bool *is_padding; /* may be NULL */
} run_inputs;

run_inputs run_inputs_new(uint32_t size, arena *memory);

/* Compilers widen loads of arguments past their end, so this has room for that. */
run_inputs run_inputs_for_arguments(uint32_t size, arena *memory);

/* Writes the value if it lies inside. A guess is marked as fixed. */
void run_inputs_put(run_inputs *self, uint64_t offset, uint64_t value, size_t size,
                    bool is_guessed);

static inline bool run_is_of_kind(const ifl_argument *argument, const char *kind)
{
    return g_strcmp0(argument->kind, kind) == 0;
}

/* Hand-written metadata may fill the gaps between arguments with entries of this name. */
static inline bool run_is_padding(const ifl_argument *argument)
{
    return run_is_of_kind(argument, "by_value") && g_strcmp0(argument->name, "pad") == 0;
}
