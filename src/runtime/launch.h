/* One launch, from its request to its findings, whatever its instruction set. */
#pragma once

#include "emu/inputs.h"
#include "runtime/module.h"

/* A pointer among the arguments, which gets its value once all the buffers have their addresses. */
typedef struct {
    uint8_t *at; /* where it is to be written */
    const ifl_value *buffer;
    const char *name;
    const ifl_tensor_map *map; /* that is to be written there in its place, or NULL */
    /*
     * Set by launch_map_buffers, but a buffer with members has its region before that. The region
     * is NULL for an address that is in no allocation.
     */
    const run_region *region;
    uint64_t address;
} launch_pointer;

/* A variable that the launch sets, or only reads back. */
typedef struct {
    const executable_variable *variable;
    uint8_t *bytes; /* what its start is to hold; and after the run, what it holds */
    uint64_t size;
    bool is_set;
} launch_variable;

/* A scalar of the caller's, and its copy in memory that the kernel may change. */
typedef struct {
    void *original;
    const uint8_t *copy;
    size_t size;
} launch_copy;

struct kernel_launch {
    job *job;
    const ifl_launch *asked; /* with its arguments in the order of the parameters */
    const ifl_module *module;
    cached_kernel *cached;
    const executable_kernel *kernel;
    const executable_instance *instance;
    run_launch run;

    run_signature signature;       /* the kernel's, less any padding that the launch leaves out */
    const ifl_value *const *bound; /* the caller's own arguments in that order, if any has a name */
    run_inputs arguments;
    uint32_t dynamic_shared_bytes; /* with what the arguments ask for */
    LIST(launch_pointer) pointers;
    LIST(launch_variable) variables;
    LIST(launch_copy) copies;
    GHashTable *device_structs;     /* of values.c, by their members; or NULL */
    LIST(run_region *) own_regions; /* which go when the launch ends */
};

/* Runs a kernel of the module to its end, and adds to the job what it finds. */
void launch_kernel(job *owner, ifl_stream *stream, const ifl_module *module, const char *name,
                   const ifl_launch *asked);

/* Tells what a name would stand for in that launch, or adds a failure to the job. */
void launch_look_up(job *owner, ifl_device *device, const ifl_module *module, const char *kernel,
                    const ifl_launch *asked, ifl_names among, const char *name,
                    ifl_referent *found);

/* For front ends. */

/* Adds memory to the device for as long as the launch lasts. */
run_region *launch_allocate(kernel_launch *self, run_region pattern, GError **error);

/* Puts the host's buffers on the device, in place, and finds the address of each pointer. */
bool launch_map_buffers(kernel_launch *self, GError **error);
