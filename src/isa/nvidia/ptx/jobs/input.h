/* PTX from a file of its own, from a fat binary, or from CUDA source by way of nvcc. */
#pragma once

#include "analysis/check.h"
#include "isa/nvidia/ptx/jobs/siblings.h"
#include "isa/nvidia/ptx/run/kernel.h"
#include "job/compiler.h"
#include "job/job.h"

typedef enum { PTX_AS_WRITTEN, PTX_EMBEDDED, PTX_COMPILED } ptx_origin;

extern const frontend ptx_frontend;
extern const code_reader ptx_code_reader;

/* One module. */
typedef struct ptx_input {
    code_unit unit;
    ptx_origin origin;
    shared_text *text;
    const text_file *lines; /* of the text, up to the module's end; its path is the name to show */
    uint32_t first_line;    /* from 0; the lines before it are those of other modules */
    uint32_t *line_starts;  /* in the module's text, of the lines from first_line on */
    ptx_siblings *siblings; /* while a check visits it; or NULL */
    ptx_module module;
} ptx_input;

/* Where some PTX comes from. */
typedef struct {
    const char *path; /* of the file that the user knows */
    findings_order order;
    ptx_origin origin;
    const kernel_source *compiled_from; /* or NULL */
    ptx_siblings *siblings;             /* or NULL */
} ptx_request;

/* What a kernel takes of the job's allowance. One that seems to use no shared memory takes none. */
uint64_t ptx_dry_run_cost(const ptx_input *input, const ptx_function *kernel);

/* Hands the modules in the bytes to the job. shown is the name for the lines of the PTX. */
void ptx_load_module(job *owner, const ptx_request *request, const char *shown, const char *bytes,
                     size_t size);

/* From report.c. */
ifl_place ptx_place_at(const ptx_input *self, uint32_t offset, uint32_t length);
void ptx_report_malformed(job *owner, const ptx_input *self, ptx_error error);

/* Sorts the diagnostics, drops repeats and those that comments silence, and adds the rest to the
 * job. */
void ptx_report(job *owner, const ptx_input *input, diagnostic *diagnostics, size_t count);

/* "line 12", and the instruction there. */
const char *ptx_locate_briefly(const ptx_input *self, uint32_t address, arena *memory);
const char *ptx_text_at(const ptx_input *self, uint32_t address, arena *memory);

/* From explain.c. The job is a timing_job. */
void ptx_explain(job *owner, code_unit *base);

/* From check.c. */
void ptx_check(job *owner, code_unit *base);

/* From describe.c. The job's context is a writer for the first. */
void ptx_disassemble(job *owner, code_unit *base);
void ptx_list_kernels(job *owner, code_unit *base);

/* From run.c. Tells whether it has dealt with the launch, if only by failing. */
bool ptx_run(job *owner, ptx_input *input, const ifl_launch *asked);
