/* SASS, NVIDIA's machine code from sm_70 on. */
#include "isa/frontend.h"

#include "isa/nvidia/sass/jobs/input.h"

const frontend sass_frontend = {
    .reader = &sass_code_reader,
    .check = sass_check,
    .disassemble = sass_disassemble,
    .list_kernels = sass_list_kernels,
    .explain = sass_explain,
};
