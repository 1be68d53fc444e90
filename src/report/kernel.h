/* One kernel as `inflight info` shows it. */
#pragma once

#include <inflight/inflight.h>

/* What a maker's manuals call the things that a kernel takes up. */
typedef struct {
    const char *shared_memory, *private_memory;
    bool has_register_files; /* VGPRs, AGPRs and SGPRs, and more than one size of wave */
} kernel_terms;

/* terms may be NULL, for CUDA's. */
void report_kernel(const ifl_kernel *kernel, const kernel_terms *terms, ifl_writer writer);
