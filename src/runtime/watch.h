/* Sets registers at a wave's start, and shows them as it runs. */
#pragma once

#include "emu/observer.h"
#include "runtime/executable.h"

typedef struct {
    const char *name;
    uint32_t reg;
    uint8_t type; /* one of watch.c's */
    bool is_mask;
    const uint64_t *values; /* to set, in turn */
    size_t value_count;
    bool counts_up;
} watched_register;

typedef LIST(watched_register) register_list;

typedef struct {
    run_observer observer;
    const executable_kernel *kernel;
    const ifl_launch *asked;
    register_list traced, shown, set;
    bool traces_changes;
    uint32_t *before; /* the wave's words at the last instruction */
} watch;

/* Reads the names in the request, and joins the launch's observers. */
bool watch_start(watch *self, run_launch *launch, const executable_kernel *kernel,
                 const ifl_launch *asked, GError **error);
