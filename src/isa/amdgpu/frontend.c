/* AMD's GCN, CDNA and RDNA. */
#include "isa/frontend.h"
#include "isa/amdgpu/fix/repair.h"

#include "isa/amdgpu/inline/dialect.h"
#include "isa/amdgpu/jobs/input.h"

static bool run(job *owner, code_unit *unit, const ifl_launch *asked)
{
    return amd_run(owner, (amd_input *)unit, asked);
}

const frontend amd_frontend = {
    .check = amd_check,
    .disassemble = amd_disassemble,
    .list_kernels = amd_list_kernels,
    .dialect = &amd_asm_dialect,
    .repairer = &amd_repairer,
    .explain = amd_explain,
    .run = run,
};
