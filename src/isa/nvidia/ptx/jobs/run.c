/* PTX as the runtime launches it, on the CPU or on a GPU. */
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/nvidia/ptx/jobs/caveats.h"
#include "isa/nvidia/ptx/jobs/declaration.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/ptx/jobs/limits.h"
#include "isa/nvidia/ptx/jobs/programs.h"
#include "isa/nvidia/ptx/run/cuda.h"
#include "isa/nvidia/ptx/run/launch.h"

typedef struct {
    executable base;
    ptx_program program; /* which has a reference to each of its inputs */
} linked_program;

typedef struct {
    executable_kernel base;
    ptx_code code;
    ptx_kernel emulated;
    bool frees_blocks;
} prepared_kernel;

static const ptx_program *program_of(const executable *self)
{
    return &((const linked_program *)self)->program;
}

static const prepared_kernel *prepared(const executable_kernel *kernel)
{
    return (const prepared_kernel *)kernel;
}

static const ptx_input *input_of(const executable_kernel *kernel)
{
    const ptx_function *function = kernel->variant.entry->code;
    return ptx_input_of(program_of(kernel->executable), function->module);
}

/* Of the weak copies of a kernel, this adds only the one that the link has taken. */
static void add_entries(linked_program *self, const ptx_module *module)
{
    for (size_t i = 0; i < module->functions.count; i++) {
        const ptx_function *function = module->functions.items[i];
        if (function->is_kernel && ptx_function_definition(&self->program, function) == function)
            *LIST_ADD(&self->base.memory, self->base.entries) = (executable_entry){
                .symbol = function->name, .kind = ENTRY_KERNEL, .code = function};
    }
}

static void link_group(job *owner, const GPtrArray *group, GPtrArray *executables)
{
    g_autoptr(GError) error = NULL;
    g_autofree linked_program *self = g_new0(linked_program, 1);
    code_unit *first = group->pdata[0];
    if (!ptx_link_inputs(&self->program, group, &error)) {
        findings_add_failure(owner->found, first->order, first->path, error->message);
        ptx_program_free(&self->program);
        return;
    }

    self->base = (executable){.ops = &ptx_executable_ops, .unit = code_unit_ref(first)};
    for (guint i = 0; i < group->len; i++) {
        ptx_input *input = group->pdata[i];
        code_unit_ref(&input->unit);
        add_entries(self, &input->module);
    }
    g_ptr_array_add(executables, g_steal_pointer(&self));
}

static bool is_linkable(const code_unit *unit)
{
    return ((const ptx_input *)unit)->is_relocatable;
}

static void link_units(job *owner, code_unit *const *units, size_t count, GPtrArray *executables)
{
    g_autoptr(GPtrArray) groups = ptx_group_inputs((ptx_input *const *)units, count);
    for (guint i = 0; i < groups->len; i++)
        link_group(owner, groups->pdata[i], executables);
}

static void clear(executable *self)
{
    ptx_program *program = &((linked_program *)self)->program;
    for (size_t i = 0; i < program->unit_count; i++)
        code_unit_unref((code_unit *)program->units[i].source);
    ptx_program_free(program);
}

static void list_variables(const ptx_program *program, executable_instance *instance)
{
    for (size_t i = 0; i < program->image.variables.count; i++) {
        const ptx_placed *placed = program->image.variables.items[i];
        const ptx_variable *variable = placed->variable;
        if (variable->linkage != PTX_EXTERN)
            *LIST_ADD(&instance->memory, instance->variables) = (executable_variable){
                .symbol = variable->name,
                .address = instance->image->base + placed->offset,
                .size = ptx_size_of(variable),
                .bytes = instance->image->bytes + placed->offset,
                .type = variable->type->name,
                .source = ptx_input_of(program, placed->module)->unit.compiled_from,
                .is_exported = variable->linkage != PTX_INTERNAL};
    }
}

static void bound_variables(const ptx_image *image, run_region *region, arena *memory)
{
    run_variable *bounds = ARENA_ARRAY(memory, run_variable, image->variables.count + 1);
    for (size_t i = 0; i < image->variables.count; i++) {
        const ptx_placed *placed = image->variables.items[i];
        bounds[i] = (run_variable){.symbol = placed->variable->name,
                                   .start = placed->offset,
                                   .end = placed->offset + ptx_size_of(placed->variable),
                                   .is_padded_before = true,
                                   .is_padded_after = true};
    }
    region->variables = bounds;
    region->variable_count = image->variables.count;
}

static bool instantiate(const executable *self, executable_instance *instance, GError **error)
{
    const ptx_program *program = program_of(self);
    run_region pattern = {.name = "the module's variables",
                          .size = program->image.size,
                          .first_valid = PTX_FIRST_DATA,
                          .first_writable = program->image.first_writable};
    bound_variables(&program->image, &pattern, &instance->memory);
    const run_region *region = instance_allocate(instance, pattern, true, error);
    if (!region)
        return false;
    ptx_image_write(program, region->bytes, region->base);
    list_variables(program, instance);
    return true;
}

static ptx_error find_malformed(const ptx_code *code, diagnostic_list *notes)
{
    ptx_note_initial_values(code->program, NULL, notes);
    g_autoptr(GArray) obstacles = ptx_find_obstacles(code, notes);
    for (guint i = 0; i < obstacles->len; i++)
        if (g_array_index(obstacles, ptx_obstacle, i).is_malformed)
            return g_array_index(obstacles, ptx_obstacle, i).error;
    return (ptx_error){0};
}

static void clear_kernel(executable_kernel *kernel)
{
    ptx_code_free(&((prepared_kernel *)kernel)->code);
}

static bool calls_free(const ptx_code *code)
{
    for (const ptx_insn *insn = code->insns.items; insn < code->insns.items + code->insns.count;
         insn++)
        if (insn->kind == PTX_CALLS && g_strcmp0(insn->operands->written->name, "free") == 0)
            return true;
    return false;
}

static executable_kernel *prepare(job *owner, const executable *code, const kernel_variant *variant)
{
    const ptx_function *function = variant->entry->code;
    prepared_kernel *self = g_new0(prepared_kernel, 1);
    executable_kernel *kernel = &self->base;
    ptx_link_mode mode = variant->shows_registers ? PTX_LINK_TO_WATCH : PTX_LINK_TO_RUN;
    ptx_error fault = ptx_link(&self->code, program_of(code), function, mode);
    if (!fault.message && !variant->on_gpu)
        fault = find_malformed(&self->code, &kernel->notes);
    if (fault.message) {
        ptx_report_malformed(owner, ptx_input_of(program_of(code), fault.module), fault);
        clear_kernel(kernel);
        arena_free(&kernel->notes.memory);
        g_free(self);
        return NULL;
    }

    kernel->source = ptx_input_of(program_of(code), function->module)->unit.compiled_from;
    kernel->signature = ptx_signature_of(&self->code, &kernel->notes.memory);
    kernel->signature.first_shared = self->code.shared_bytes;
    memcpy(kernel->usual_block, function->required_block, sizeof kernel->usual_block);
    ptx_kernel_init(&self->emulated, &self->code,
                    function->cluster[0] ? function->cluster : variant->cluster);
    self->emulated.machine.run.image_address = variant->image_address;
    self->emulated.argument_bytes = (uint32_t)MIN(kernel->signature.bytes, RUN_MOST_ARGUMENT_BYTES);
    self->frees_blocks = calls_free(&self->code);
    kernel->program = run_program_new(&self->emulated.machine.run);
    return kernel;
}

static kernel_declaration declare(const job *owner, const executable_kernel *kernel,
                                  const ifl_launch *asked, arena *memory)
{
    const ptx_function *function = kernel->variant.entry->code;
    if (!kernel->source)
        return (kernel_declaration){.symbol = function->name};
    declaration found = declaration_of(owner, kernel->source, function->name, asked, memory);
    return (kernel_declaration){.symbol = found.symbol, .unknown_count = found.unknown_count};
}

/*
 * The driver gives a cooperative launch a few bytes, in which cooperative groups keep their grid
 * barrier (grid_workspace in CUDA's cooperative_groups/details/driver_abi.h).
 */
static bool add_grid_workspace(kernel_launch *launch, GError **error)
{
    const uint32_t size = 2 * sizeof(uint32_t);
    const run_region *region =
        launch_allocate(launch, (run_region){.name = "the grid barrier", .size = size}, error);
    if (!region)
        return false;
    memcpy(region->bytes, &size, sizeof size);
    ((nv_launch *)launch->run.own)->grid_workspace = region->base;
    return true;
}

static bool dispatch(kernel_launch *launch, GError **error)
{
    const ptx_kernel *kernel = &prepared(launch->kernel)->emulated;
    run_launch *run = &launch->run;
    if (!run_place_arguments(launch, error) ||
        !ptx_check_launch(run, kernel, launch->asked->cluster, launch->kernel->signature.bytes,
                          launch->dynamic_shared_bytes, error))
        return false;

    for (size_t axis = 0; axis < 3; axis++)
        run->grid[axis] /= kernel->machine.cluster[axis];
    ptx_dispatch(run, kernel, launch->dynamic_shared_bytes, &launch->arguments);
    run->has_unbounded_arrays = kernel->code->has_unbounded_arrays;
    run->frees_blocks = prepared(launch->kernel)->frees_blocks;
    return !run->is_cooperative || add_grid_workspace(launch, error);
}

static bool run_on_gpu(kernel_launch *launch, GError **error)
{
    const ptx_function *function = launch->kernel->variant.entry->code;
    const uint32_t *grid = launch->run.grid;
    if (program_of(launch->kernel->executable)->unit_count > 1 && ptx_has_imports(function->module))
        return fail_with(error, IFL_STATUS_UNSUPPORTED,
                         "only a module that needs no other can run on a GPU");
    bool has_run = ptx_run_on_cuda(launch, function->module->text,
                                   prepared(launch->kernel)->emulated.machine.cluster, error);
    uint64_t groups = has_run ? (uint64_t)grid[0] * grid[1] * grid[2] : 0;
    findings_count(launch->job->found, &(ifl_summary){.kernels = 1, .workgroups = groups});
    return has_run;
}

static const char *locate(const executable_kernel *kernel, uint32_t address, arena *memory)
{
    return ptx_locate_briefly(program_of(kernel->executable), address, memory);
}

static const char *spell(const executable_kernel *kernel, uint32_t address, arena *memory)
{
    return ptx_text_at(program_of(kernel->executable), address, memory);
}

static void report(job *owner, const executable_kernel *kernel, diagnostic *diagnostics,
                   size_t count)
{
    ptx_report(owner, program_of(kernel->executable), input_of(kernel), diagnostics, count);
}

static void count_caveats(const executable_kernel *kernel, const ir_insn *insn,
                          ifl_summary *caveats)
{
    ptx_count_caveats(ptx_insn_at(&prepared(kernel)->code, insn->address), caveats);
}

const executable_ops ptx_executable_ops = {
    .is_linkable = is_linkable,
    .link = link_units,
    .clear = clear,
    .instantiate = instantiate,
    .prepare = prepare,
    .clear_kernel = clear_kernel,
    .declare = declare,
    .dispatch = dispatch,
    .run_on_gpu = run_on_gpu,
    .locate = locate,
    .spell = spell,
    .report = report,
    .count_caveats = count_caveats,
};
