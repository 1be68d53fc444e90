/* A kernel's parameters, as its file describes them. */
#pragma once

#include <inflight/inflight.h>

/* What some front ends know of a parameter, beyond its ifl_argument. */
typedef struct {
    const char *symbol; /* another name for it, such as k_param_3; or NULL */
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
