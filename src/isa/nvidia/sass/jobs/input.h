/* SASS from a listing, from a cubin by way of nvdisasm, or from PTX by way of ptxas. */
#pragma once

#include "isa/nvidia/sass/lower.h"
#include "job/job.h"

struct sass_input {
    const char *path; /* of the file that the user knows */
    findings_order order;
    bool is_embedded;             /* so what cannot be read is unchecked, and no failure */
    const char *target;           /* as a fat binary names it, or NULL */
    const text_file *listing;     /* if that is the user's file */
    const text_file *ptx;         /* if the line information is that of PTX */
    const cubin_function *symbol; /* or NULL */
    sass_machine machine;
    arena *memory; /* lasts as long as the function */
};

/* Tells whether it could be read. */
bool sass_load_listing(job *owner, const char *path, findings_order order, const char *bytes,
                       size_t size);

/* These take an input with its first members set. */
bool sass_load_cubin(job *owner, sass_input *input, const uint8_t *bytes, size_t size,
                     GError **error);
void sass_load_ptx(job *owner, ptx_input *input);

/* From check.c. */
void sass_check(job *owner, sass_input *input);

/* From describe.c. The job's context is a writer for the first. */
void sass_disassemble(job *owner, sass_input *input);
void sass_list_kernel(job *owner, sass_input *input);
void sass_list_cubin(job *owner, const char *path, const cubin *loaded);

/* From timing.c. The job is a timing_job. */
void sass_explain(job *owner, sass_input *input);
