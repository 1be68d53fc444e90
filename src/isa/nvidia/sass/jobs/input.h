/* SASS from a listing, from a cubin by way of nvdisasm, or from PTX by way of ptxas. */
#pragma once

#include "isa/nvidia/common/cubin.h"
#include "isa/nvidia/sass/lower.h"
#include "job/job.h"

extern const frontend sass_frontend;
extern const code_reader sass_code_reader;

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

/* From check.c. */
void sass_check(job *owner, code_unit *base);

/* From describe.c. The job's context is a writer for the first. */
void sass_disassemble(job *owner, code_unit *base);
void sass_list_kernels(job *owner, code_unit *base);

/* From timing.c. The job is a timing_job. */
void sass_explain(job *owner, code_unit *base);
