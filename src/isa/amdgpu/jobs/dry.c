#include "isa/amdgpu/jobs/dry.h"

#include "emu/observer.h"
#include "emu/schedule.h"
#include "emu/taint.h"
#include "ir/build.h"
#include "isa/amdgpu/ordering.h"
#include "isa/amdgpu/run/dispatch.h"

enum { MOST_PLACED = 16 }; /* `local` arguments */

typedef struct {
    const dry_subject *subject;
    amd_kernel machine;
    run_flow flow;
    run_dry_plan plan;
    run_launch launch;
    bool has_shared_argument; /* whose size the launch decides */
    bool knows_pointers;
    uint32_t shared_reached;
    run_signature signature;
    dry_launches in_source;
} dry_job;

/* Only the address of a flat access says where it goes. Parameter loads have no address. */
static bool accesses_shared(const ir_insn *insn)
{
    return insn->memory.spaces & IR_SHARED && insn->memory.spaces != IR_GENERIC &&
           !(insn->classes & C_LDS_DIRECT) && ir_with_role(insn, IR_ADDRESS | IR_SETTING);
}

static unsigned roles_of(const ir_insn *insn)
{
    bool orders_waves = amd_rows[insn->opcode].traits & T_ORDERS && insn->classes & C_SALU;
    unsigned roles = accesses_shared(insn) ? RUN_FLOW_SITE : 0;
    return orders_waves ? roles | RUN_FLOW_BARRIER : roles;
}

static bool calls_opaquely(const ir_function *graph)
{
    for (uint32_t i = 0; i < graph->block_count; i++)
        if (graph->blocks[i].calls_opaque)
            return true;
    return false;
}

bool dry_declares_lds(const amd_routine *kernel)
{
    const amd_kernel_metadata *metadata = kernel->metadata;
    for (size_t i = 0; metadata && i < metadata->argument_count; i++)
        if (!g_strcmp0(metadata->arguments[i].kind, "dynamic_shared_pointer") ||
            !g_strcmp0(metadata->arguments[i].kind, "hidden_dynamic_lds_size"))
            return true;
    return kernel->descriptor.lds_bytes;
}

/* Flat accesses and callees can use LDS that no instruction of the graph shows. */
static bool may_hide_accesses(const dry_subject *subject)
{
    bool has_shared = dry_declares_lds(subject->routine) || subject->options->shared_bytes;
    bool has_flat = false;
    for (uint32_t i = 0; has_shared && i < subject->graph->insn_count; i++)
        has_flat |= subject->graph->insns[i].queues >> Q_FLAT_LDS & 1;
    return has_shared && (has_flat || calls_opaquely(subject->graph));
}

bool dry_has_work(const dry_subject *subject)
{
    for (uint32_t i = 0; i < subject->graph->insn_count; i++)
        if (roles_of(&subject->graph->insns[i]))
            return true;
    return may_hide_accesses(subject);
}

static unsigned roles_in_flow(const void *context, const ir_insn *insn)
{
    (void)context;
    return roles_of(insn);
}

static void describe_flow(const dry_subject *subject, run_flow *flow)
{
    g_autoptr(GArray) callees = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    ir_workspace workspace = {0};
    run_flow_init(flow);
    run_flow_add_function(flow, subject->graph, roles_in_flow, NULL);
    run_flow_start_callees(flow);
    g_array_append_vals(callees, subject->graph->callees.items,
                        (guint)subject->graph->callees.count);
    for (guint i = 0; i < callees->len; i++) {
        uint32_t address = g_array_index(callees, uint32_t, i);
        const amd_routine *callee = amd_routine_at(&subject->module->program, address);
        if (!callee || callee->address != address || run_flow_at(flow, address))
            continue;
        amd_launch launch;
        amd_launch_init(&launch, &subject->module->program, callee);
        const ir_function *graph =
            ir_build(&workspace, &launch.machine.ir, &subject->module->image.code, &launch.entry);
        run_flow_add_function(flow, graph, roles_in_flow, NULL);
        g_array_append_vals(callees, graph->callees.items, (guint)graph->callees.count);
    }
    ir_workspace_free(&workspace);
    run_flow_find_loops(flow);
}

static bool is_shared_argument(const dry_job *self, const ifl_argument *argument)
{
    return !g_strcmp0(argument->kind, "dynamic_shared_pointer") &&
           range_fits(argument->offset, 4, self->plan.arguments.size);
}

static uint32_t count_shared_arguments(const dry_job *self)
{
    uint32_t count = 0;
    for (size_t i = 0; self->signature.arguments && i < self->signature.count; i++)
        count += is_shared_argument(self, &self->signature.arguments[i]);
    return count;
}

/*
 * Nothing says how large each of OpenCL's `local` arguments is, so each gets as much as the whole
 * LDS. In code that may set a limit in m0, they get equal shares of it.
 */
static void place_shared_arguments(dry_job *self, uint32_t most)
{
    enum { SHARE_ALIGNMENT = 256 };
    const amd_routine *routine = self->subject->routine;
    const ifl_argument *arguments = self->signature.arguments;
    run_inputs *placed = &self->plan.arguments;
    uint32_t count = MIN(count_shared_arguments(self), MOST_PLACED), first = 0, share = most;
    bool is_limited = routine->catalyst ||
                      (amd_processor_has(routine->mode.target.processor, FEATURE_M0_BOUNDS_LDS) &&
                       !routine->metadata->from_compiler);
    if (is_limited) {
        first = (MIN(routine->descriptor.lds_bytes, most) + SHARE_ALIGNMENT - 1) & -SHARE_ALIGNMENT;
        share = (most - first) / MAX(count, 1) / SHARE_ALIGNMENT * SHARE_ALIGNMENT;
    } else {
        self->launch.shared_declared = self->launch.shared_allocated = MAX(count, 1) * most;
    }

    for (uint32_t i = 0, number = 0; share && i < self->signature.count && number < count; i++) {
        if (!is_shared_argument(self, &arguments[i]))
            continue;
        if (number)
            run_inputs_put(placed, arguments[i].offset, first + (uint64_t)number * share, 4, false);
        placed->is_guessed[arguments[i].offset / 4] = false;
        number++;
    }
}

static void prepare(void *context, const dry_launch *wanted)
{
    dry_job *self = context;
    const dry_subject *subject = self->subject;
    run_launch *launch = &self->launch;
    uint32_t most = amd_most_shared_bytes(subject->routine);
    bool is_open = self->has_shared_argument && !wanted->has_shared_bytes;
    amd_dispatch_dry(launch, subject->image, is_open ? most : wanted->shared_bytes,
                     &self->plan.arguments, &self->plan.packet);
    if (wanted->has_shared_bytes || subject->routine->catalyst) {
        launch->shared_severity = IFL_ERROR;
    } else {
        /* What lies past the declared size may be the launch's, so it has to work as memory. */
        launch->shared_allocated = most;
        launch->shared_severity =
            subject->module->program.compiled || !subject->module->source ? IFL_NOTE : IFL_WARNING;
    }
    if (is_open)
        place_shared_arguments(self, most);
}

static void start_job(dry_job *self, const dry_subject *subject)
{
    *self = (dry_job){.subject = subject,
                      .plan = {.flow = &self->flow,
                               .graph = subject->graph,
                               .shared_reached = &self->shared_reached},
                      .launch = {.grid = {MADE_UP_GRID, MADE_UP_GRID, MADE_UP_GRID},
                                 .pedantic = subject->options->pedantic}};
    describe_flow(subject, &self->flow);
    amd_kernel_init(&self->machine, &subject->module->program, subject->routine);
    run_launch_init(&self->launch, run_program_new(&self->machine.run));
    self->signature = amd_signature_of(subject->routine, &self->launch.memory);
    dry_parameters declared = {.items = self->signature.arguments,
                               .count = self->signature.count,
                               .bytes = self->signature.bytes,
                               .first_shared = self->signature.first_shared};
    self->has_shared_argument =
        dry_make_up_arguments(&self->launch, declared, &self->plan.arguments);
    self->in_source = launches_for_dry_run(subject->launches, self->signature.arguments,
                                           self->signature.count, &self->launch.memory);
    self->knows_pointers = self->signature.arguments || !(subject->graph->classes & C_VMEM);
}

static void end_job(dry_job *self)
{
    run_launch_free(&self->launch);
    run_flow_free(&self->flow);
}

static dry_kernel kernel_of(dry_job *self)
{
    const amd_routine *routine = self->subject->routine;
    const amd_kernel_metadata *metadata = routine->metadata;
    bool has_most = metadata && metadata->max_workgroup_size;
    uint32_t most_threads =
        has_most ? (uint32_t)MIN(metadata->max_workgroup_size, AMD_MOST_THREADS) : AMD_MOST_THREADS;
    return (dry_kernel){
        .options = self->subject->options,
        .launch = &self->launch,
        .plan = &self->plan,
        .required = metadata && !self->subject->options->block[0] ? metadata->required_block : NULL,
        .in_source = self->in_source,
        .most_threads = most_threads,
        .axes = amd_thread_id_axes(&routine->descriptor),
        .prepare = prepare,
        .context = self};
}

static void note_unplaced_arguments(const dry_job *self, diagnostic_list *results)
{
    bool has_total = self->subject->options->has_shared_bytes;
    if (count_shared_arguments(self) <= (has_total ? 1 : MOST_PLACED))
        return;
    *LIST_ADD(&results->memory, results->diagnostics) = (diagnostic){
        .rule = rule_name(RULE_DRY_RUN_LIMIT),
        .severity = IFL_NOTE,
        .at = {.address = self->launch.entry,
               .position = IR_IMPLICIT,
               .message = "the dry run does not know where this kernel's later `local` arguments "
                          "start, so their races are unchecked"},
        .fix = has_total ? "without --shared, each argument gets room of its own"
                         : "`inflight run` checks it with real arguments"};
}

/*
 * In a binary from a kernel generator there is no source line to pad, and most kernels would get a
 * note on bank conflicts. So those show only with --pedantic.
 */
static void make_bank_conflicts_pedantic(diagnostic_list *results)
{
    for (size_t i = 0; i < results->diagnostics.count; i++)
        if (results->diagnostics.items[i].rule == rule_name(RULE_BANK_CONFLICT))
            results->diagnostics.items[i].for_everyone = false;
}

uint32_t dry_check(const dry_subject *subject, diagnostic_list *results, ifl_summary *summary)
{
    if (!dry_has_work(subject))
        return 0;
    dry_job self;
    start_job(&self, subject);
    dry_kernel kernel = kernel_of(&self);
    uint32_t reach = sizes_check(&kernel, results, summary);
    note_unplaced_arguments(&self, results);
    if (!subject->module->source && !subject->module->program.compiled &&
        !subject->routine->catalyst)
        make_bank_conflicts_pedantic(results);
    summary->without_pointers += !self.knows_pointers;
    summary->arrays_partly_checked +=
        self.launch.shared_declared || subject->routine->descriptor.scratch_bytes;
    for (size_t i = 0; i < results->diagnostics.count && !subject->options->has_shared_bytes; i++)
        if (results->diagnostics.items[i].rule == rule_name(RULE_SHARED_SIZE) &&
            results->diagnostics.items[i].for_everyone && self.shared_reached)
            results->diagnostics.items[i].edit =
                edit_setting(EDIT_SETS_SHARED_BYTES, self.shared_reached);
    end_job(&self);
    return reach;
}

/* A fragment's registers are set by code that we do not see. */
static void guess_registers(void *context, run_wave *wave)
{
    (void)context;
    for (uint32_t reg = 0; reg < wave->program->every_lane; reg++) {
        bool is_vector = !run_is_uniform(wave->program, reg);
        bool is_unknown = is_vector ? reg != AMD_V0 : reg < AMD_VCC;
        if (is_unknown)
            run_taint_set(wave, reg,
                          (run_taint){.guessed = is_vector ? wave->all_lanes : UINT32_MAX},
                          UINT64_MAX);
    }
}

static void prepare_fragment(void *context, const dry_launch *wanted)
{
    dry_job *self = context;
    prepare(context, wanted);
    if (wanted->has_shared_bytes)
        self->launch.shared_declared = self->launch.shared_allocated =
            MIN(wanted->shared_bytes, self->launch.shared_declared);
}

const ir_insn *dry_first_access(const ir_function *graph)
{
    for (const ir_insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
        if (accesses_shared(insn))
            return insn;
    return NULL;
}

void dry_check_fragment(const dry_subject *subject, diagnostic_list *results, ifl_summary *summary)
{
    const ir_insn *access = dry_first_access(subject->graph);
    if (!access)
        return;
    dry_job self;
    ifl_options options = *subject->options;
    bool has_block = options.block[0];
    size_t first = results->diagnostics.count, kept = first;
    options.block[0] = has_block ? options.block[0] : subject->routine->mode.wave_size;
    start_job(&self, subject);
    run_observer guesser = {.wave_starts = guess_registers};
    run_add_observer(&self.launch, &guesser);
    dry_kernel kernel = kernel_of(&self);
    kernel.options = &options;
    kernel.prepare = prepare_fragment;
    uint32_t reach = sizes_check(&kernel, results, has_block ? summary : &(ifl_summary){0});
    for (size_t i = first; i < results->diagnostics.count; i++)
        if (has_block || (options.has_shared_bytes &&
                          results->diagnostics.items[i].rule == rule_name(RULE_SHARED_SIZE)))
            results->diagnostics.items[kept++] = results->diagnostics.items[i];
    results->diagnostics.count = kept;
    summary->shared_fragments += !has_block;

    /* Code that ends within a word takes v0 for an address, and not for the lane number. */
    bool is_credible = reach && reach % 4 == 0 && reach <= amd_most_shared_bytes(subject->routine);
    if (is_credible && !options.has_shared_bytes)
        *LIST_ADD(&results->memory, results->diagnostics) = (diagnostic){
            .rule = rule_name(RULE_SHARED_SIZE),
            .severity = IFL_NOTE,
            .at = {.address = access->address,
                   .position = IR_IMPLICIT,
                   .message = arena_printf(&results->memory,
                                           "with the lane number in v0, this code needs at least "
                                           "%u bytes of LDS, and no descriptor here declares any",
                                           reach)},
            .fix = "declare that much in the kernel's descriptor, or give its size with --shared",
            .fix_code =
                arena_printf(&results->memory, ".amdhsa_group_segment_fixed_size %u", reach),
            .for_everyone = true};
    end_job(&self);
}
