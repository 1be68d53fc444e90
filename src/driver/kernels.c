/* Describes each kernel from its metadata or, where it has none, from its descriptor. */
#include "amdgpu/catalyst/catalyst.h"
#include "base/demangle.h"
#include "driver/ptx/input.h"
#include "driver/sass/input.h"
#include "driver/tesla/input.h"

typedef struct {
    void (*visit)(void *context, const ifl_kernel *kernel);
    void *context;
} visitor;

static ifl_kernel describe(const module *loaded, const amd_routine *routine, arena *memory)
{
    const amd_kernel_metadata *metadata = routine->metadata;
    ir_allocation files[IR_MAX_ALLOCATIONS];
    amd_descriptor_allocations(&routine->descriptor, NULL, routine->mode.target, files);
    ifl_kernel kernel = {
        .file = loaded->path,
        .name = routine->name,
        .demangled = demangle(memory, routine->name),
        .target = loaded->program.target_name,
        .wave_size = routine->mode.wave_size,
        .vgprs = files[AMD_VGPR_FILE].declared,
        .agprs = files[AMD_AGPR_FILE].allocated,
        .sgprs = routine->mode.target.processor->isa >= ISA_1010 ? AMD_VCC
                                                                 : files[AMD_SGPR_FILE].allocated,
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

static void list_module(job *owner, module *loaded)
{
    const visitor *to = owner->context;
    for (size_t i = 0; i < loaded->program.routines.count; i++) {
        const amd_routine *routine = &loaded->program.routines.items[i];
        if (routine->kind != IR_KERNEL || !job_selects(owner, routine))
            continue;
        ifl_kernel kernel = describe(loaded, routine, &loaded->image.memory);
        to->visit(to->context, &kernel);
        findings_count(owner->found, &(ifl_summary){.kernels = 1});
    }
}

static void list_ptx(job *owner, ptx_input *input)
{
    const visitor *to = owner->context;
    ptx_list_kernels(owner, input, to->visit, to->context);
}

static void list_nvidia_kernel(job *owner, const char *path, unsigned target,
                               const cubin_function *function)
{
    const visitor *to = owner->context;
    arena memory = {0};
    to->visit(to->context, &(ifl_kernel){path, function->name, demangle(&memory, function->name),
                                         arena_printf(&memory, "sm_%u", target), PTX_LANES,
                                         function->registers, .lds_bytes = function->shared_bytes,
                                         .argument_bytes = function->argument_bytes});
    findings_count(owner->found, &(ifl_summary){.kernels = 1});
    arena_free(&memory);
}

static void list_cubin(job *owner, const char *path, const cubin *loaded)
{
    for (size_t i = 0; i < loaded->functions.count; i++)
        if (loaded->functions.items[i].is_kernel &&
            job_selects_name(owner, loaded->functions.items[i].name))
            list_nvidia_kernel(owner, path, loaded->target, &loaded->functions.items[i]);
}

static void list_sass(job *owner, sass_input *input)
{
    const sass_function *function = input->machine.function;
    list_nvidia_kernel(owner, input->path, function->target, &(cubin_function){function->name});
}

static void list_tesla(job *owner, const tesla_input *input)
{
    const visitor *to = owner->context;
    tesla_list_kernels(owner, input, to->visit, to->context);
}

ifl_report *ifl_list_kernels(const ifl_input *input, const ifl_options *options,
                             void (*visit)(void *context, const ifl_kernel *kernel), void *context)
{
    visitor to = {visit, context};
    return job_run(&(job){.relocation = IMAGE_RELOCATE_BRANCHES,
                          .in_order = true,
                          .visit = list_module,
                          .visit_ptx = list_ptx,
                          .visit_sass = list_sass,
                          .visit_tesla = list_tesla,
                          .visit_cubin = list_cubin,
                          .context = &to},
                   input, 1, options);
}
