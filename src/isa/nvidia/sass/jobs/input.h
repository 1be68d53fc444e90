/* SASS from a listing, from a cubin by way of nvdisasm, or from PTX by way of ptxas. */
#pragma once

#include "isa/nvidia/sass/lower.h"
#include "job/job.h"

extern const frontend sass_frontend;

/* One function. For a job that asks only for symbols, a cubin's function has no instructions. */
typedef struct {
    code_unit unit;
    shared_text *listing;  /* if that is the user's file */
    shared_text *ptx;      /* if the line information is that of PTX */
    cubin_function symbol; /* with no code; for a listing it has only the name */
    bool is_from_cubin;
    sass_function function;
    arena function_memory;
    sass_machine machine;
} sass_input;

/* Where some SASS comes from. */
typedef struct {
    const char *path; /* of the file that the user knows */
    findings_order order;
    bool is_embedded;   /* so what cannot be read is unchecked, and no failure */
    const char *target; /* as a fat binary names it, or NULL */
    shared_text *listing, *ptx;
} sass_request;

/* Tells whether it could be read. */
bool sass_load_listing(job *owner, const char *path, findings_order order, const char *bytes,
                       size_t size);

bool sass_load_cubin(job *owner, sass_request *request, const uint8_t *bytes, size_t size,
                     GError **error);
void sass_load_ptx(job *owner, code_unit *base);

/* From check.c. */
void sass_check(job *owner, code_unit *base);

/* From describe.c. The job's context is a writer for the first. */
void sass_disassemble(job *owner, code_unit *base);
void sass_list_kernels(job *owner, code_unit *base);

/* From timing.c. The job is a timing_job. */
void sass_explain(job *owner, code_unit *base);
