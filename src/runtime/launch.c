#include "runtime/launch.h"

#include "base/error.h"
#include "base/guest.h"
#include "emu/residency.h"
#include "emu/schedule.h"
#include "runtime/device.h"
#include "runtime/parameters.h"
#include "runtime/source.h"
#include "runtime/types.h"
#include "runtime/variables.h"
#include "runtime/watch.h"

enum { USUAL_STEP_LIMIT = 100000000, MOST_THREADS = 1024 };

static bool set_shape(kernel_launch *self, GError **error)
{
    const ifl_launch *asked = self->asked;
    run_launch *run = &self->run;
    bool is_asked = asked->block[0] || asked->block[1] || asked->block[2];
    const uint32_t *block = is_asked ? asked->block : self->kernel->usual_block;
    if (!is_asked && !block[0])
        return fail(error, "%s does not state the size of its workgroups; give it with --block",
                    self->kernel->signature.name);

    uint64_t threads = 1, groups = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        run->block[axis] = MAX(block[axis], 1);
        run->grid[axis] = MAX(asked->grid[axis], 1);
        threads = MIN(threads * run->block[axis], UINT32_MAX);
        groups = MIN(groups * run->grid[axis], UINT32_MAX);
    }
    if (threads > MOST_THREADS)
        return fail(error, "a workgroup has at most %d threads", MOST_THREADS);
    if (groups > INT32_MAX)
        return fail(error, "a grid has fewer than 2^31 workgroups");
    uint64_t threads_before_watched = (uint64_t)asked->watched_wave * run->program->machine->lanes;
    if (asked->watched_group >= groups || threads_before_watched >= threads)
        return fail(error, "the launch has no wave %u in workgroup %u", asked->watched_wave,
                    asked->watched_group);
    return true;
}

/* A driver refuses a cooperative launch whose blocks cannot all be on the GPU at once. */
static bool check_residency(const run_launch *run, GError **error)
{
    uint32_t groups = run->grid[0] * run->grid[1] * run->grid[2];
    uint32_t most = run_most_resident_groups(run);
    const char *noun = run->program->machine->words.group;
    return !run->is_cooperative || groups <= most ||
           fail(error,
                "a cooperative launch needs all of its %u %ss resident, and %s holds at most %u "
                "of this size",
                groups, noun, run->program->machine->residency.gpu, most);
}

/* Appends all of the values that the comparison with a declaration looks at. */
static void append_types(GByteArray *to, const ifl_value *values, size_t count, unsigned depth)
{
    enum { DEEPEST = 2 };
    for (const ifl_value *value = values; value < values + count; value++) {
        uint64_t scalar_size = value->kind == IFL_SCALAR ? value->size : 0;
        uint64_t facts[] = {value->kind, value->type, scalar_size, value->member_count};
        g_byte_array_append(to, (const uint8_t *)facts, sizeof facts);
        if ((value->kind == IFL_STRUCT && depth < DEEPEST) || (value->kind == IFL_BUFFER && !depth))
            append_types(to, value->members, value->member_count, depth + 1);
    }
}

/* Learning the declaration may take a compiler, so arguments like the last ones pass at once. */
static bool check_types(kernel_launch *self, GError **error)
{
    cached_kernel *cached = self->cached;
    const executable_kernel *kernel = self->kernel;
    const ifl_launch *asked = self->asked;
    g_autoptr(GByteArray) types = g_byte_array_sized_new(256);
    append_types(types, asked->arguments, asked->argument_count, 0);
    if (!types->len)
        return true;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cached->lock);
    const GByteArray *last = cached->accepted_types;
    if (!last || last->len != types->len || memcmp(last->data, types->data, types->len) != 0) {
        kernel_declaration declared = {.symbol = self->signature.symbol};
        if (kernel->executable->ops->declare)
            declared =
                kernel->executable->ops->declare(self->job, kernel, asked, &self->run.memory);
        if (!guest_can_take(0, error) || !run_check_types(self, declared.symbol, error))
            return false;

        if (cached->accepted_types)
            g_byte_array_unref(cached->accepted_types);
        cached->accepted_types = g_steal_pointer(&types);
        cached->uncompared_arguments = declared.unknown_count;
    }
    findings_count(self->job->found,
                   &(ifl_summary){.uncompared_arguments = cached->uncompared_arguments});
    return true;
}

/* Asks the front end about the instructions that have been translated since the last time. */
static void learn_caveats(cached_kernel *cached)
{
    const executable_kernel *kernel = cached->kernel;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernel->program->lock);
    const GPtrArray *insns = kernel->program->insns;
    while (cached->caveats.count < insns->len) {
        const run_insn *next = insns->pdata[cached->caveats.count];
        ifl_summary own = {0};
        kernel->executable->ops->count_caveats(kernel, &next->effects, &own);
        *LIST_ADD(&cached->memory, cached->caveats) =
            (insn_caveats){.approximations = (uint8_t)own.approximations,
                           .fused_sums = (uint8_t)own.fused_sums,
                           .unwritten_partly_checked = own.unwritten_partly_checked};
    }
}

/* Counts each instruction of the blocks that this launch has reached once, though blocks overlap.
 */
static ifl_summary count_reached_caveats(cached_kernel *cached, run_launch *run)
{
    ifl_summary total = {0};
    *LIST_ADD(&run->memory, run->reached) = run_target_at(run->program, run->entry);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cached->lock);
    learn_caveats(cached);

    bool *is_counted = ARENA_ZEROED(&run->memory, bool, cached->caveats.count + 1);
    for (size_t i = 0; i < run->reached.count; i++) {
        const run_target *block = run->reached.items[i];
        for (const uint32_t *site = block->sites; site < block->sites + block->site_count; site++) {
            if (is_counted[*site])
                continue;
            is_counted[*site] = true;
            insn_caveats own = cached->caveats.items[*site];
            total.approximations += own.approximations;
            total.fused_sums += own.fused_sums;
            total.unwritten_partly_checked |= own.unwritten_partly_checked;
        }
    }
    return total;
}

static ifl_summary caveats_of(cached_kernel *cached, run_launch *run)
{
    ifl_summary caveats = {0};
    if (cached->kernel->executable->ops->count_caveats)
        caveats = count_reached_caveats(cached, run);

    caveats.unwritten_partly_checked =
        run->checks && (caveats.unwritten_partly_checked || run->has_assumed_cancellation);
    caveats.arrays_partly_checked = run->checks && run->has_unbounded_arrays;
    caveats.flags_partly_checked = run->checks && run->has_read_flag;
    caveats.barriers_partly_checked = run->checks && run->has_watched_object;
    return caveats;
}

static void report(const kernel_launch *self, diagnostic_list *results)
{
    const executable_kernel *kernel = self->kernel;
    for (size_t i = 0; i < kernel->notes.diagnostics.count; i++)
        *LIST_ADD(&results->memory, results->diagnostics) = kernel->notes.diagnostics.items[i];
    if (results->diagnostics.count)
        kernel->executable->ops->report(self->job, kernel, results->diagnostics.items,
                                        results->diagnostics.count);
}

/* A cancelled call skips all its work, so this takes a call of its own. */
static void report_despite_cancellation(const kernel_launch *self, diagnostic_list *results)
{
    GUEST_CALL(NULL);
    report(self, results);
    self->job->has_stopped_soundly = !guest_must_stop();
}

static bool emulate(kernel_launch *self, ifl_device *device, GError **error)
{
    run_launch *run = &self->run;
    watch watcher;
    if (self->kernel->variant.shows_registers &&
        !watch_start(&watcher, run, self->kernel, self->asked, error))
        return false;

    if (device->attend)
        device->attend(run, self->kernel);

    diagnostic_list results = {0};
    variables_store(self);
    run_execute(run, device->pool, &results);
    /* A launch is over when its call returns, so the host has awaited it. */
    run_space_await(device->space, run->epoch.number);
    variables_load(self);
    if (run->status == IFL_STATUS_CANCELLED)
        report_despite_cancellation(self, &results);
    else
        report(self, &results);
    arena_free(&results.memory);

    ifl_summary summary = caveats_of(self->cached, run);
    summary.kernels = 1;
    summary.executed = run->instructions;
    summary.workgroups =
        MIN(run->group_count, (uint64_t)run->stopped_at + 1) * (run->extra_blocks + 1);
    findings_count(self->job->found, &summary);

    if (!run->failure)
        return true;
    if (!run->failed_at || !run->failed_at->effects.size)
        return fail_with(error, run->status, "%s", run->failure);
    const char *place = self->kernel->executable->ops->locate(
        self->kernel, run->failed_at->effects.address, &run->memory);
    return fail_with(error, run->status, "%s: %s", place, run->failure);
}

static void run_prepared(kernel_launch *self, ifl_device *device, void *stream, GError **error)
{
    const ifl_launch *asked = self->asked;
    const executable_ops *ops = self->kernel->executable->ops;
    self->dynamic_shared_bytes = asked->shared_bytes;
    self->run = (run_launch){.space = device->space,
                             .stream = stream,
                             .is_cooperative = asked->is_cooperative,
                             .output = asked->writer,
                             .shared_severity = IFL_ERROR,
                             .checks = !asked->no_checks,
                             .pedantic = self->job->options.pedantic,
                             .step_limit = asked->max_steps ? asked->max_steps : USUAL_STEP_LIMIT};
    run_launch_init(&self->run, run_program_ref(self->kernel->program));

    if (set_shape(self, error) && parameters_bind(self, error) && ops->dispatch(self, error) &&
        check_types(self, error)) {
        if (asked->on_gpu)
            ops->run_on_gpu(self, error);
        else if (check_residency(&self->run, error))
            emulate(self, device, error);
        values_copy_back(self);
    }

    for (size_t i = 0; i < self->own_regions.count; i++)
        run_space_release(device->space, self->own_regions.items[i]);
    g_clear_pointer(&self->device_structs, g_hash_table_unref);
    run_launch_free(&self->run);
}

/* If it gives false with no error, it has added a failure to the job. */
static bool prepare(kernel_launch *self, ifl_device *device, module_entry found, GError **error)
{
    const ifl_launch *asked = self->asked;
    self->instance = device_instance(device, self->module, found.executable, error);
    if (!self->instance)
        return false;
    kernel_variant variant = {.entry = found.entry,
                              .image_address = instance_image_address(self->instance),
                              .cluster = {asked->cluster[0], asked->cluster[1], asked->cluster[2]},
                              .shows_registers =
                                  asked->trace || (asked->show && *asked->show) || asked->settings,
                              .reports_instructions = asked->trace != NULL,
                              .on_gpu = asked->on_gpu};
    self->cached = module_kernel(self->module, self->job, found.executable, &variant);
    self->kernel = self->cached ? self->cached->kernel : NULL;
    return self->kernel;
}

typedef void launch_action(kernel_launch *self, ifl_device *device, void *context, GError **error);

/* Prepares the kernel, and acts on it while it has the device. */
static void with_kernel(kernel_launch *self, ifl_device *device, const char *name,
                        launch_action *act, void *context)
{
    g_autoptr(GError) error = NULL;
    module_entry found;
    if (!module_find_entry(self->module, name, &found, &error)) {
        findings_add_error(self->job->found, (findings_order){0}, module_path(self->module), error);
        return;
    }
    g_autoptr(taken_device) taken = device_take(device, self->asked->cancellation);
    if (!taken)
        (void)fail_with(&error, IFL_STATUS_CANCELLED, "the run was cancelled");
    else if (prepare(self, device, found, &error))
        act(self, device, context, &error);
    if (error)
        findings_add_error(self->job->found, found.executable->unit->order,
                           found.executable->unit->path, error);
}

void launch_kernel(job *owner, ifl_stream *stream, const ifl_module *module, const char *name,
                   const ifl_launch *asked)
{
    kernel_launch self = {.job = owner, .asked = asked, .module = module};
    with_kernel(&self, stream->device, name, run_prepared, stream);
}

typedef struct {
    ifl_names among;
    const char *name;
    ifl_referent *found;
} question;

static void find_name(kernel_launch *self, const question *asked, GError **error)
{
    g_autoptr(GError) no_parameter = NULL;
    if (asked->among != IFL_VARIABLES) {
        if (!parameters_bind(self, error))
            return;
        asked->found->argument = parameters_find(self, asked->name, &no_parameter);
        if (!no_parameter)
            return;
        if (asked->among == IFL_PARAMETERS || status_of(no_parameter) != IFL_STATUS_NOT_FOUND) {
            g_propagate_error(error, g_steal_pointer(&no_parameter));
            return;
        }
    }

    const executable_variable *variable = variables_find(self->instance, asked->name, error);
    if (variable)
        *asked->found =
            (ifl_referent){.address = variable->address,
                           .size = variable->size,
                           .type = run_type_named(source_variable_type(self, variable))};
    else if (no_parameter && status_of(*error) == IFL_STATUS_NOT_FOUND)
        g_prefix_error(error, "%s; and ", no_parameter->message);
}

static void answer(kernel_launch *self, ifl_device *device, void *context, GError **error)
{
    (void)device;
    find_name(self, context, error);
    arena_free(&self->run.memory);
}

void launch_look_up(job *owner, ifl_device *device, const ifl_module *module, const char *kernel,
                    const ifl_launch *asked, ifl_names among, const char *name, ifl_referent *found)
{
    kernel_launch self = {.job = owner, .asked = asked, .module = module};
    *found = (ifl_referent){0};
    with_kernel(&self, device, kernel, answer,
                &(question){.among = among, .name = name, .found = found});
}
