/* What the registers of an AMD kernel mean when it starts. */
#pragma once

#include "annotate/meaning.h"
#include "isa/amdgpu/program.h"

typedef struct {
    annotate_area arguments, dispatch;
    annotate_area constants_table, buffers_table; /* Catalyst's, of descriptors */
    const annotate_meaning *registers[AMD_REGISTER_COUNT];
} amd_entry_meanings;

/* With a NULL kernel nothing is known. */
void amd_entry_open(amd_entry_meanings *self, const amd_routine *kernel, arena *memory);
void amd_entry_close(amd_entry_meanings *self);
