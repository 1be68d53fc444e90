/* The fields of COMPUTE_PGM_RSRC2, by AMD's names. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *name, *meaning;
    uint8_t low, width;
} amd_rsrc2_field;

/* Ends with one that has no name. */
extern const amd_rsrc2_field amd_rsrc2_fields[];
