/* Sets up the dry runs of a PTX kernel. */
#pragma once

#include "cxx/launches.h"
#include "isa/nvidia/ptx/jobs/input.h"

/* What a dry run could judge in some code. Each includes the one before. */
typedef enum {
    PTX_NO_DRY_WORK,
    PTX_GLOBAL_WORK,   /* it writes global memory */
    PTX_WORK_OF_BLOCK, /* it uses shared memory, an array, or an instruction of several lanes */
} ptx_dry_work;

ptx_dry_work ptx_dry_work_of(const ptx_code *code);

/* The code is linked with its callees. launches are those in the CUDA source, if there is any. */
void ptx_dry_check(const ifl_options *options, const ptx_code *code, const cxx_launches *launches,
                   diagnostic_list *results, ifl_summary *summary);
