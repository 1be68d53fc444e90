/* The part of explain that times kernels. */
#pragma once

#include "job/job.h"
#include "timing/code.h"

#include <jansson.h>

typedef struct {
    job job; /* first, so that the job leads back here */
    uint32_t line;
    json_t *document; /* or NULL for text */
    GString *text;
    size_t kernels;               /* explained so far */
    const char *target;           /* of the first code, where a file has several */
    GHashTable *tables, *sources; /* by name and by path */
    arena memory;
} timing_job;

/* Also sets what the job needs of the loading. */
void timing_job_init(timing_job *self);
void timing_job_free(timing_job *self);

/* table names the GPU to take unless the options name one. */
void timing_job_explain(timing_job *self, const char *path, findings_order order,
                        const timing_code *code, const char *table, arena *memory);
