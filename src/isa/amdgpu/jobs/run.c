/* Chooses the kernel or the fragment to run, and sets its launch up. */
#include "base/demangle.h"
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/amdgpu/run/catalyst.h"
#include "isa/amdgpu/run/dispatch.h"
#include "runtime/launch.h"

const amd_routine *amd_choose_kernel(job *owner, const amd_program *program, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < program->routines.count; i++)
        if (program->routines.items[i].kind == IR_KERNEL &&
            job_selects(owner, &program->routines.items[i]))
            g_ptr_array_add(names, (void *)program->routines.items[i].name);
    const char *name = launch_choose(owner, names, error);
    for (size_t i = 0; name && i < program->routines.count; i++)
        if (program->routines.items[i].name == name)
            return &program->routines.items[i];
    return NULL;
}

/* Other code runs if its symbol is asked for, or if there is no kernel. */
static const amd_routine *choose_routine(job *owner, const amd_input *loaded, GError **error)
{
    const amd_routine *other = NULL;
    for (size_t i = 0; i < loaded->program.routines.count; i++) {
        const amd_routine *routine = &loaded->program.routines.items[i];
        if (!job_selects(owner, routine))
            continue;
        if (g_strcmp0(routine->name, owner->options.kernel) == 0)
            return routine;
        if (!other && routine->kind != IR_KERNEL && (loaded->source || owner->options.kernel))
            other = routine;
    }
    const amd_routine *kernel = amd_choose_kernel(owner, &loaded->program, error);
    return kernel || *error ? kernel : other;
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

static bool set_up(run_launch *launch, const amd_routine *routine, const ifl_launch *asked,
                   const image_mapping *image, GError **error)
{
    const uint32_t one_wave[3] = {routine->kind == IR_KERNEL ? 0 : routine->mode.wave_size};
    run_signature signature = amd_signature_of(routine, &launch->memory);
    run_inputs arguments, packet;
    uint32_t shared = asked->shared_bytes;
    signature.symbol = routine->name;
    signature.name = demangle(&launch->memory, routine->name);
    signature.name = arena_slice(&launch->memory, signature.name, strcspn(signature.name, "("));
    if (asked->on_gpu)
        return fail(error, "--device cuda runs PTX, and this is AMD code");
    if (routine->catalyst && cal_obstacle(routine))
        return fail(error, "%s %s, which is not emulated", routine->name, cal_obstacle(routine));
    if (!run_place_arguments(launch, &signature, asked, &arguments, &shared, error) ||
        !launch_set_shape(launch, asked, routine->name,
                          routine->metadata ? routine->metadata->required_block : one_wave,
                          error) ||
        !check_shape(launch, routine, error) || !amd_check_lds(routine, shared, error))
        return false;
    amd_dispatch(launch, image, shared, &arguments, &packet);
    return true;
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

static const char *locate(const void *loaded, uint32_t address, arena *memory)
{
    return amd_locate_briefly(loaded, address, memory);
}

static const char *spell(const void *loaded, uint32_t address, arena *memory)
{
    return amd_text_at(loaded, address, memory);
}

static void report(job *owner, void *loaded, diagnostic *diagnostics, size_t count)
{
    amd_report(owner, loaded, diagnostics, count);
}

/* Of those that a wave got to, the instructions whose last bits hardware may give otherwise. */
static uint64_t count_approximations(const run_launch *launch)
{
    uint64_t count = 0;
    for (guint i = 0; i < launch->program->insns->len; i++) {
        const ir_insn *insn = &((const run_insn *)launch->program->insns->pdata[i])->effects;
        count += insn->classes & C_TRANS || (insn->classes & (C_MFMA | C_WMMA) &&
                                             !strstr(amd_rows[insn->opcode].mnemonic, "_i32_"));
    }
    return count;
}

static void run_routine(job *owner, amd_input *loaded, const amd_routine *routine,
                        const ifl_launch *asked, GError **error)
{
    amd_kernel kernel;
    run_launch launch = {0};
    image_mapping image;
    amd_kernel_init(&kernel, &loaded->program, routine);
    run_launch_init(&launch, run_program_new(&kernel.run));
    if (image_map(&image, &loaded->image, error) &&
        set_up(&launch, routine, asked, &image, error)) {
        if (routine->kind != IR_KERNEL)
            give_lds_to_fragment(&launch, asked, owner->options.has_shared_bytes);
        launch_execute(owner, &launch, asked, (code_view){loaded, locate, spell, report}, error);
        /* Machine code does not show where one array in LDS ends and the next starts. */
        bool has_arrays = routine->kind == IR_KERNEL && launch.shared_declared;
        findings_count(owner->found,
                       &(ifl_summary){.approximations = count_approximations(&launch),
                                      .arrays_partly_checked = launch.checks && has_arrays});
    }
    run_launch_free(&launch);
    image_unmap(&image);
}

bool amd_run(job *owner, amd_input *loaded, const ifl_launch *asked)
{
    g_autoptr(GError) error = NULL;
    const amd_routine *routine = choose_routine(owner, loaded, &error);
    if (routine)
        run_routine(owner, loaded, routine, asked, &error);
    if (error)
        findings_add_failure(owner->found, loaded->unit.order, loaded->unit.path, error->message);
    return routine || error;
}
