/*
 * The formats of NVIDIA's binaries. One may hold another, or be made into another, and the front
 * ends hand such code on by parts_load_code, so that none of them knows the others.
 */
#pragma once

#include "container/bundle.h"
#include "job/unit.h"

extern const part_format fatbin_format, cubin_format, embedded_ptx_format, lto_ir_format;

/* A cubin that has been read, and has turned out to be for sm_10 to sm_13. */
extern const part_format tesla_cubin_format;

/* What the entries of one fat binary share. The front end of PTX fills it in. */
typedef struct {
    void *state;
    GDestroyNotify free;
} fatbin_siblings;

/* The details of a code_part that is handed on. */
typedef struct {
    const char *target;        /* by which it has been chosen already */
    fatbin_siblings *siblings; /* for an entry of a fat binary */
    bool is_relocatable;       /* likewise */
    shared_text *ptx;          /* that a cubin was made from, if its line table is of that */
} nvidia_details;
