/* Describes each kernel from its metadata or, where it has none, from its descriptor. */
#include "base/demangle.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/jobs/input.h"

static ifl_kernel describe(const amd_input *loaded, const amd_routine *routine, arena *memory)
{
    const amd_kernel_metadata *metadata = routine->metadata;
    ir_allocation files[IR_MAX_ALLOCATIONS];
    amd_descriptor_allocations(&routine->descriptor, NULL, routine->mode.target, files);
    ifl_kernel kernel = {
        .file = loaded->unit.path,
        .name = routine->name,
        .demangled = demangle(memory, routine->name),
        .target = loaded->program.target_name,
        .wave_size = routine->mode.wave_size,
        .vgprs = files[AMD_VGPR_FILE].declared,
        .agprs = files[AMD_AGPR_FILE].allocated,
        .sgprs = amd_processor_has(routine->mode.target.processor, FEATURE_ALLOCATED_SGPRS)
                     ? files[AMD_SGPR_FILE].allocated
                     : AMD_VCC,
        .lds_bytes = routine->descriptor.lds_bytes,
        .scratch_bytes = routine->descriptor.scratch_bytes,
        .argument_bytes = routine->descriptor.argument_bytes,
    };

    if (metadata) {
        kernel.vgprs = (unsigned)metadata->vgprs;
        kernel.agprs = (unsigned)metadata->agprs;
        kernel.sgprs = (unsigned)metadata->sgprs;
        kernel.argument_bytes = metadata->argument_bytes;
        kernel.max_workgroup_size = (unsigned)metadata->max_workgroup_size;
        kernel.arguments = metadata->arguments;
        kernel.argument_count = metadata->argument_count;
    }
    if (routine->catalyst)
        cal_describe(routine, &kernel, memory);
    return kernel;
}

void amd_list_kernels(job *owner, code_unit *base)
{
    amd_input *loaded = (amd_input *)base;
    for (size_t i = 0; i < loaded->program.routines.count; i++) {
        const amd_routine *routine = &loaded->program.routines.items[i];
        if (routine->kind != IR_KERNEL || !job_selects(owner, routine))
            continue;
        arena memory = {0};
        ifl_kernel kernel = describe(loaded, routine, &memory);
        job_list_kernel(owner, &kernel);
        arena_free(&memory);
    }
}
