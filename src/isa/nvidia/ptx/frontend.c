/* PTX, NVIDIA's portable assembly. */
#include "isa/frontend.h"

#include "isa/nvidia/ptx/fix/repair.h"
#include "isa/nvidia/ptx/inline/dialect.h"
#include "isa/nvidia/ptx/jobs/input.h"

const frontend ptx_frontend = {
    .reader = &ptx_code_reader,
    .check = ptx_check,
    .disassemble = ptx_disassemble,
    .list_kernels = ptx_list_kernels,
    .dialect = &ptx_asm_dialect,
    .repairer = &ptx_repairer,
    .explain = ptx_explain,
    .executable = &ptx_executable_ops,
};
