/* Tesla, the machine code of NVIDIA's sm_10 to sm_13. */
#include "isa/frontend.h"

#include "isa/nvidia/tesla/jobs/input.h"

static bool run(job *owner, code_unit *unit, const ifl_launch *asked)
{
    return tesla_run(owner, (tesla_input *)unit, asked);
}

const frontend tesla_frontend = {
    .reader = &tesla_code_reader,
    .check = tesla_check,
    .disassemble = tesla_disassemble,
    .list_kernels = tesla_list_kernels,
    .run = run,
};
