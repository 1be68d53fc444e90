/* What running a kernel takes, whatever its instruction set. */
#pragma once

#include "emu/state.h"
#include "job/job.h"

/* The code that runs, as messages name it. */
typedef struct {
    void *input;
    const char *(*locate)(const void *input, uint32_t address, arena *memory); /* "line 12" */
    const char *(*spell)(const void *input, uint32_t address, arena *memory);
    void (*report)(job *owner, void *input, diagnostic *diagnostics, size_t count);
} code_view;

/* Of the kernels that the options leave in. Gives NULL with no error if there is none. */
const char *launch_choose(const job *owner, const GPtrArray *names, GError **error);

/* usual is the block to take if none is asked for, or zeros. */
bool launch_set_shape(run_launch *launch, const ifl_launch *asked, const char *name,
                      const uint32_t usual[3], GError **error);

bool launch_execute(job *owner, run_launch *launch, const ifl_launch *asked, code_view view,
                    GError **error);
