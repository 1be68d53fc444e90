/* AMD's GCN, CDNA and RDNA. */
#include "isa/frontend.h"

#include "isa/amdgpu/fix/repair.h"
#include "isa/amdgpu/inline/dialect.h"
#include "isa/amdgpu/jobs/edit.h"

static const kernel_terms terms = {
    .shared_memory = "LDS",
    .private_memory = "scratch",
    .has_register_files = true,
};

static const binary_writer writer = {
    .assembles = AMD_ASSEMBLES,
    .link = amd_link_unit,
    .edits = "a single AMD code object or a Catalyst binary",
    .patch = amd_patch_unit,
    .assemble_into = amd_assemble_into,
};

const frontend amd_frontend = {
    .reader = &amd_code_reader,
    .check = amd_check,
    .disassemble = amd_disassemble,
    .list_kernels = amd_list_kernels,
    .terms = &terms,
    .writer = &writer,
    .dialect = &amd_asm_dialect,
    .repairer = &amd_repairer,
    .explain = amd_explain,
    .executable = &amd_executable_ops,
};
