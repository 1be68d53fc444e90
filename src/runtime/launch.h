/* One launch, from its request to its findings, whatever its instruction set. */
#pragma once

#include "emu/inputs.h"
#include "runtime/executable.h"

/* A pointer among the arguments, which gets its value once all the buffers have their addresses. */
typedef struct {
    uint8_t *at; /* where it is to be written */
    const ifl_value *buffer;
    const char *name;
    const ifl_tensor_map *map; /* that is to be written there in its place, or NULL */
    /* Set by launch_map_buffers. The region is NULL for an address that is in no allocation. */
    const run_region *region;
    uint64_t address;
} launch_pointer;

struct kernel_launch {
    job *job;
    const ifl_launch *asked;
    const executable_kernel *kernel;
    const executable_instance *instance;
    run_launch run;

    run_inputs arguments;
    uint32_t dynamic_shared_bytes; /* with what the arguments ask for */
    LIST(launch_pointer) pointers;
    LIST(run_region *) own_regions; /* which go when the launch ends */
};

/* Runs a kernel of the module to its end, and adds to the job what it finds. */
void launch_kernel(job *owner, ifl_device *device, const ifl_module *module, const char *name,
                   const ifl_launch *asked);

/* For front ends. */

/* Adds memory to the device for as long as the launch lasts. */
run_region *launch_allocate(kernel_launch *self, run_region pattern, GError **error);

/* Puts the host's buffers on the device, in place, and finds the address of each pointer. */
bool launch_map_buffers(kernel_launch *self, GError **error);
