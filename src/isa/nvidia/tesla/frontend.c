/* Tesla, the machine code of NVIDIA's sm_10 to sm_13. */
#include "isa/frontend.h"

#include "isa/nvidia/tesla/jobs/input.h"

const frontend tesla_frontend = {
    .reader = &tesla_code_reader,
    .check = tesla_check,
    .disassemble = tesla_disassemble,
    .list_kernels = tesla_list_kernels,
    .executable = &tesla_executable_ops,
};
