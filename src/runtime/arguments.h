/* Lays out a kernel's arguments: those that the user gives, or made-up ones for a dry run. */
#pragma once

#include "analysis/dry/dry.h"

/* What PTX tells of a parameter, beyond its ifl_argument. */
typedef struct {
    uint32_t alignment;
    bool is_read_as_float; /* as a whole */
} run_parameter;

typedef struct {
    const char *name;
    const ifl_argument *arguments; /* the explicit ones; NULL if the file does not say */
    size_t count;
    uint64_t bytes;        /* hidden ones included; 0 if not known */
    bool may_have_more;    /* bytes counts hidden arguments that are not described */
    uint32_t first_shared; /* where shared memory that arguments ask for starts */
    size_t optional;       /* so many at the end may be left out, and are then null */
    /* NULL if the machine has no tensor maps. */
    bool (*encode_map)(const ifl_tensor_map *given, uint64_t address, uint8_t *to,
                       const char **fault);
    const char *symbol;              /* which names the types if it is mangled; or NULL */
    const run_parameter *parameters; /* one for each argument, or NULL */
} run_signature;

enum { RUN_MOST_ARGUMENT_BYTES = 1 << 20, RUN_MAP_BYTES = 128 };

run_inputs run_inputs_new(uint32_t size, arena *memory);

/* Writes what lies inside. A guess is the same in each trial of a dry run. */
void run_inputs_put(run_inputs *self, uint64_t offset, uint64_t value, size_t size,
                    bool is_guessed);

/* Makes each buffer a region. Adds to shared_bytes what the arguments ask for. */
bool run_place_arguments(run_launch *launch, const run_signature *signature,
                         const ifl_launch *given, run_inputs *placed, uint32_t *shared_bytes,
                         GError **error);

/* Tells whether the kernel has an argument for shared memory, whose size the launch decides. */
bool run_guess_arguments(run_launch *launch, const run_signature *signature, run_inputs *placed);
