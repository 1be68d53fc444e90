/* A code object as the runtime launches it: its kernels, its fragments and its variables. */
#include "base/demangle.h"
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/amdgpu/jobs/variables.h"
#include "isa/amdgpu/run/catalyst.h"
#include "isa/amdgpu/run/dispatch.h"
#include "isa/amdgpu/run/gws.h"
#include "runtime/launch.h"

const amd_routine *amd_choose_kernel(job *owner, const amd_program *program, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < program->routines.count; i++)
        if (program->routines.items[i].kind == IR_KERNEL &&
            job_selects(owner, &program->routines.items[i]))
            g_ptr_array_add(names, (void *)program->routines.items[i].name);
    const char *name = choose_kernel(owner->options.kernel, names, error);
    for (size_t i = 0; name && i < program->routines.count; i++)
        if (program->routines.items[i].name == name)
            return &program->routines.items[i];
    return NULL;
}

typedef struct {
    executable_kernel base;
    amd_kernel machine;
} prepared_kernel;

static const amd_input *input_of(const executable *self)
{
    return (const amd_input *)self->unit;
}

static void link_unit(job *owner, code_unit *const *units, size_t count, GPtrArray *executables)
{
    (void)owner;
    (void)count;
    executable *self = g_new(executable, 1);
    *self = (executable){.ops = &amd_executable_ops, .unit = code_unit_ref(*units)};
    const amd_input *input = input_of(self);
    entry_kind of_others = input->source ? ENTRY_FRAGMENT : ENTRY_FUNCTION;
    for (size_t i = 0; i < input->program.routines.count; i++) {
        const amd_routine *routine = &input->program.routines.items[i];
        *LIST_ADD(&self->memory, self->entries) =
            (executable_entry){.symbol = routine->name,
                               .kind = routine->kind == IR_KERNEL ? ENTRY_KERNEL : of_others,
                               .code = routine};
    }
    g_ptr_array_add(executables, self);
}

/* All code objects on a device share its GDS. */
static bool add_gds(run_address_space *space, GError **error)
{
    run_region gds = {
        .name = "GDS", .size = AMD_GDS_BYTES, .base = run_address_of(RUN_DATA_SHARE_REGION)};
    return run_space_find(space, gds.base) || run_space_add(space, gds) ||
           fail_with(error, IFL_STATUS_NO_MEMORY, "there is not enough memory for the run");
}

static void list_variables(const executable *self, executable_instance *instance)
{
    const image *object = &input_of(self)->image;
    const run_region *region = instance->image;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < object->symbols.count; i++) {
        const image_symbol *symbol = &object->symbols.items[i];
        /* A symbol may be in both of a code object's tables. */
        if (amd_is_variable(symbol) && range_fits(symbol->address, symbol->size, region->size) &&
            g_hash_table_add(listed, (void *)symbol->name))
            *LIST_ADD(&instance->memory, instance->variables) =
                (executable_variable){.symbol = symbol->name,
                                      .address = region->base + symbol->address,
                                      .size = symbol->size,
                                      .bytes = region->bytes + symbol->address,
                                      .source = self->unit->compiled_from};
    }
}

static bool instantiate(const executable *self, executable_instance *instance, GError **error)
{
    image_mapping mapping;
    if (!image_measure(&mapping, &input_of(self)->image, error) || !add_gds(instance->space, error))
        return false;
    run_region pattern = {.name = "the code object",
                          .size = mapping.size,
                          .first_valid = mapping.first_valid,
                          .first_writable = mapping.first_writable};
    amd_bound_variables(&input_of(self)->image, &pattern, &instance->memory);
    const run_region *region = instance_allocate(instance, pattern, true, error);
    if (!region)
        return false;
    mapping.bytes = region->bytes;
    image_write(&mapping, &input_of(self)->image, region->base);
    list_variables(self, instance);
    return true;
}

static executable_kernel *prepare(job *owner, const executable *code, const kernel_variant *variant)
{
    (void)owner;
    const amd_routine *routine = variant->entry->code;
    prepared_kernel *self = g_new0(prepared_kernel, 1);
    executable_kernel *kernel = &self->base;
    arena *memory = &kernel->notes.memory;
    amd_kernel_init(&self->machine, &input_of(code)->program, routine);
    self->machine.run.image_address = variant->image_address;
    self->machine.run.undefined_symbols =
        amd_describe_undefined(&input_of(code)->image, routine, memory);
    kernel->program = run_program_new(&self->machine.run);

    const char *name = demangle(memory, routine->name);
    kernel->signature = amd_signature_of(routine, memory);
    kernel->source = code->unit->compiled_from;
    kernel->signature.symbol = routine->name;
    kernel->signature.name = arena_slice(memory, name, strcspn(name, "("));
    if (routine->metadata)
        memcpy(kernel->usual_block, routine->metadata->required_block, sizeof kernel->usual_block);
    else if (routine->kind != IR_KERNEL)
        kernel->usual_block[0] = routine->mode.wave_size;
    return kernel;
}

/* What ROCm refuses to dispatch. A packet gives each axis of the grid in 32 bits of work-items. */
static bool check_shape(const run_launch *launch, const amd_routine *routine, GError **error)
{
    const amd_kernel_metadata *metadata = routine->metadata;
    const uint32_t *block = launch->block, *required = metadata ? metadata->required_block : NULL;
    for (size_t axis = 0; axis < 3; axis++)
        if ((uint64_t)launch->grid[axis] * block[axis] > UINT32_MAX)
            return fail(error, "a grid has fewer than 2^32 work-items along %c", "xyz"[axis]);
    if (required && required[0] && required[1] && required[2] &&
        memcmp(required, block, sizeof launch->block) != 0)
        return fail(error, "the kernel requires --block %u,%u,%u", required[0], required[1],
                    required[2]);
    /* A Catalyst binary states a size only where it requires one. */
    if (metadata && metadata->max_workgroup_size && !routine->catalyst &&
        (uint64_t)block[0] * block[1] * block[2] > metadata->max_workgroup_size)
        return fail(error,
                    "the kernel allows at most %" G_GUINT64_FORMAT
                    " threads in a workgroup, by its .max_flat_workgroup_size",
                    metadata->max_workgroup_size);
    return true;
}

bool amd_check_lds(const amd_routine *routine, uint32_t dynamic_bytes, GError **error)
{
    uint32_t most = amd_most_shared_bytes(routine);
    return (uint64_t)routine->descriptor.lds_bytes + dynamic_bytes <= most ||
           fail(error,
                "the kernel's %u bytes of LDS and the launch's %u are more than the %u that a "
                "workgroup can have",
                routine->descriptor.lds_bytes, dynamic_bytes, most);
}

/* Code with no descriptor has the LDS that the launch gives it, or else all, and is told its need.
 */
static void give_lds_to_fragment(run_launch *launch, const ifl_launch *asked, bool is_stated)
{
    bool is_given = asked->shared_bytes;
    for (size_t i = 0; i < asked->argument_count; i++)
        is_given |= asked->arguments[i].kind == IFL_SHARED && asked->arguments[i].size;
    if (is_stated && !is_given)
        launch->shared_declared = 0;
    launch->shared_allocated = launch->shared_declared;
    launch->tells_shared_need = !is_stated && !is_given;
}

/*
 * ROCm's device library finds the state of the grid barrier through a hidden argument, which the
 * runtime fills in for a cooperative launch alone (mg_info in its ockl/src/cg.cl).
 */
typedef struct {
    uint64_t barrier_of_all_grids;
    uint32_t grid_id, grid_count;
    uint64_t earlier_work_items, all_work_items;
    uint32_t barrier[2];
    uint32_t workgroup_count, padding;
} grid_info;

static const ifl_argument *grid_info_argument(const amd_routine *routine)
{
    for (size_t i = 0; routine->metadata && i < routine->metadata->argument_count; i++)
        if (g_strcmp0(routine->metadata->arguments[i].kind, "hidden_multigrid_sync_arg") == 0)
            return &routine->metadata->arguments[i];
    return NULL;
}

static bool add_grid_barriers(kernel_launch *launch, const amd_routine *routine, GError **error)
{
    run_launch *run = &launch->run;
    const ifl_argument *argument = grid_info_argument(routine);
    if (!run->is_cooperative) {
        run->missing_barrier_bytes = argument ? sizeof(grid_info) : 0;
        return true;
    }

    uint32_t groups = run->grid[0] * run->grid[1] * run->grid[2];
    amd_add_gws(run, groups);
    if (!argument)
        return true;

    grid_info info = {.grid_count = 1,
                      .all_work_items =
                          (uint64_t)groups * run->block[0] * run->block[1] * run->block[2],
                      .workgroup_count = groups};
    const run_region *region = launch_allocate(
        launch, (run_region){.name = "the grid barrier", .size = sizeof info}, error);
    if (!region)
        return false;
    memcpy(region->bytes, &info, sizeof info);
    run_inputs_put(&launch->arguments, argument->offset, region->base, 8, false);
    return true;
}

static bool dispatch(kernel_launch *launch, GError **error)
{
    const amd_routine *routine = launch->kernel->variant.entry->code;
    const ifl_launch *asked = launch->asked;
    run_launch *run = &launch->run;
    if (asked->on_gpu)
        return fail(error, "--device cuda runs PTX, and this is AMD code");
    if (routine->catalyst && cal_obstacle(routine))
        return fail_with(error, IFL_STATUS_UNSUPPORTED, "%s %s, which is not emulated",
                         routine->name, cal_obstacle(routine));
    if (!run_place_arguments(launch, error) || !check_shape(run, routine, error) ||
        !amd_check_lds(routine, launch->dynamic_shared_bytes, error) ||
        !add_grid_barriers(launch, routine, error))
        return false;

    run_inputs packet;
    amd_dispatch(run, launch->dynamic_shared_bytes, &launch->arguments, &packet);
    if (routine->kind != IR_KERNEL)
        give_lds_to_fragment(run, asked, asked->has_shared_bytes);
    /* Machine code does not show where one array in LDS or in private memory ends and the next
     * starts. */
    run->has_unbounded_arrays =
        routine->kind == IR_KERNEL && (run->shared_declared || routine->descriptor.scratch_bytes);
    return true;
}

static const char *locate(const executable_kernel *kernel, uint32_t address, arena *memory)
{
    return amd_locate_briefly(input_of(kernel->executable), address, memory);
}

static const char *spell(const executable_kernel *kernel, uint32_t address, arena *memory)
{
    return amd_text_at(input_of(kernel->executable), address, memory);
}

static void report(job *owner, const executable_kernel *kernel, diagnostic *diagnostics,
                   size_t count)
{
    amd_report(owner, input_of(kernel->executable), diagnostics, count);
}

/* Hardware may give other last bits for transcendentals, and for MMAs of floats. */
static void count_caveats(const executable_kernel *kernel, const ir_insn *insn,
                          ifl_summary *caveats)
{
    (void)kernel;
    bool is_float_mma =
        insn->classes & (C_MFMA | C_WMMA) && !strstr(amd_rows[insn->opcode].mnemonic, "_i32_");
    caveats->approximations += insn->classes & C_TRANS || is_float_mma;
}

const executable_ops amd_executable_ops = {
    .link = link_unit,
    .instantiate = instantiate,
    .prepare = prepare,
    .dispatch = dispatch,
    .locate = locate,
    .spell = spell,
    .report = report,
    .count_caveats = count_caveats,
};
