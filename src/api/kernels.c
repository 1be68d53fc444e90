#include "isa/amdgpu/jobs/input.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "job/load.h"

ifl_report *ifl_list_kernels(const ifl_input *input, const ifl_options *options,
                             void (*visit)(void *context, const ifl_kernel *kernel), void *context)
{
    return job_run(&(job){.relocation = IMAGE_RELOCATE_BRANCHES,
                          .in_order = true,
                          .visit_amd = amd_list_kernels,
                          .visit_ptx = ptx_list_kernels,
                          .visit_sass = sass_list_kernel,
                          .visit_cubin = sass_list_cubin,
                          .visit_tesla = tesla_list_kernels,
                          .context = &(kernel_visitor){visit, context}},
                   input, 1, options);
}
