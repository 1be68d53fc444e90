/* Tesla kernels, from a cubin of either kind or from a listing. */
#pragma once

#include "analysis/check.h"
#include "isa/nvidia/tesla/text.h"
#include "job/job.h"
#include "runtime/executable.h"

extern const frontend tesla_frontend;
extern const code_reader tesla_code_reader;

typedef struct {
    code_unit unit;
    const text_file *listing; /* NULL for a cubin */
    tesla_listing read;
    const tesla_kernel *kernels;
    size_t count; /* of those that the options leave in */
} tesla_input;

/* From describe.c. The job's context is a writer for the first. */
void tesla_disassemble(job *owner, code_unit *base);
void tesla_list_kernels(job *owner, code_unit *base);

/* From report.c. */
void tesla_report(job *owner, const tesla_input *input, const tesla_kernel *kernel,
                  diagnostic *diagnostics, size_t count);

/* From check.c. */
void tesla_check(job *owner, code_unit *base);

/* From run.c. */
extern const executable_ops tesla_executable_ops;

/* Also from run.c. Fails for a block that no Tesla GPU takes. Sizes that are not given are 0. */
bool tesla_check_block(const cubin_function *kernel, const uint32_t block[3],
                       uint32_t dynamic_bytes, GError **error);
