/* PTX from a file of its own, from a fat binary, or from CUDA source by way of nvcc. */
#pragma once

#include "analysis/check.h"
#include "isa/nvidia/ptx/jobs/modules.h"
#include "isa/nvidia/ptx/jobs/siblings.h"
#include "isa/nvidia/ptx/run/kernel.h"
#include "job/compiler.h"
#include "job/job.h"
#include "runtime/executable.h"

typedef enum { PTX_AS_WRITTEN, PTX_EMBEDDED, PTX_COMPILED } ptx_origin;

extern const frontend ptx_frontend;
extern const code_reader ptx_code_reader;

/* One module. */
typedef struct ptx_input {
    code_unit unit;
    ptx_origin origin;
    ptx_file *file;
    ptx_extent extent;
    bool is_relocatable; /* it may be linked, since nothing says that it was built without -rdc */
    ptx_module module;
    ptx_program *alone; /* made by ptx_program_alone */

    /* Only a check has these, and either may be NULL. */
    ptx_siblings *siblings;
    const ptx_program *linked; /* with the modules of its file */
} ptx_input;

/* The program that has only this module. In any program, a unit's source is its ptx_input. */
const ptx_program *ptx_program_alone(const ptx_input *self);

static inline ptx_unit ptx_unit_for(const ptx_input *self)
{
    return (ptx_unit){.module = &self->module, .name = self->file->path, .source = self};
}

static inline const ptx_input *ptx_input_of(const ptx_program *program, const ptx_module *module)
{
    return ptx_unit_of(program, module)->source;
}

/* An address of a program, as a statement of one of its inputs. */
typedef struct {
    const ptx_input *input;
    const ptx_statement *statement;
} ptx_site;

ptx_site ptx_site_at(const ptx_program *program, uint32_t address);

/* Where some PTX comes from. */
typedef struct {
    const char *path; /* of the file that the user knows */
    findings_order order;
    ptx_origin origin;
    bool is_relocatable;
    const kernel_source *compiled_from; /* or NULL */
    ptx_siblings *siblings;             /* or NULL */
} ptx_request;

/* What a kernel takes of the dry runs' budget. One that seems to use no shared memory takes none.
 */
uint64_t ptx_dry_run_cost(const ptx_input *input, const ptx_function *kernel);

/* Hands the modules in the bytes to the job. shown is the name for the lines of the PTX. */
void ptx_load_module(job *owner, const ptx_request *request, const char *shown, const char *bytes,
                     size_t size);

/* From report.c. */
ifl_place ptx_place_at(const ptx_input *self, uint32_t offset, uint32_t length);
void ptx_report_malformed(job *owner, const ptx_input *self, ptx_error error);

/*
 * Sorts the diagnostics, drops repeats and those that comments silence, and adds the rest to the
 * job. subject is the input whose functions were checked or run, and they may be in any other.
 */
void ptx_report(job *owner, const ptx_program *program, const ptx_input *subject,
                diagnostic *diagnostics, size_t count);

/* "line 12", and the instruction there. */
const char *ptx_locate_briefly(const ptx_program *program, uint32_t address, arena *memory);
const char *ptx_text_at(const ptx_program *program, uint32_t address, arena *memory);

/* From explain.c. The job is a timing_job. */
void ptx_explain(job *owner, code_unit *base);

/* From check.c. */
void ptx_check(job *owner, code_unit *base);

/* From describe.c. The job's context is a writer for ptx_disassemble. */
void ptx_disassemble(job *owner, code_unit *base);
void ptx_list_kernels(job *owner, code_unit *base);

/* From run.c. */
extern const executable_ops ptx_executable_ops;
