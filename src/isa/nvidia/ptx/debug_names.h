/* The names of local variables, which only the debug information of nvcc -G has. */
#pragma once

#include "isa/nvidia/ptx/module.h"

typedef struct {
    uint32_t offset;  /* in the function's depot */
    const char *name; /* or NULL */
} ptx_local_name;

/* Gives an array of ptx_local_name that lasts as long as the module, or NULL. */
const GArray *ptx_names_in_depot(const ptx_module *module, const char *depot);
