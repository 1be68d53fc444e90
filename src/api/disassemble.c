#include "isa/amdgpu/jobs/input.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "job/load.h"

ifl_report *ifl_disassemble(const ifl_input *input, const ifl_options *options, ifl_writer writer)
{
    return job_run(&(job){.relocation = IMAGE_RELOCATE_BRANCHES,
                          .in_order = true,
                          .text_suffices = true,
                          .visit_amd = amd_disassemble,
                          .visit_ptx = ptx_disassemble,
                          .visit_sass = sass_disassemble,
                          .visit_tesla = tesla_disassemble,
                          .context = &writer},
                   input, 1, options);
}
