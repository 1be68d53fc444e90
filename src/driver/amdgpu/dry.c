#include "driver/amdgpu/dry.h"

#include "amdgpu/run/dispatch.h"
#include "container/cal.h"
#include "driver/sizes.h"
#include "run/schedule.h"

typedef struct {
    const ifl_options *options;
    const amd_input *module;
    const image_mapping *image;
    const amd_routine *routine;
    run_dry_plan plan;
    run_launch launch;
    uint32_t dynamic_shared;
} dry_job;

bool dry_is_wanted(const ifl_options *options, const amd_input *loaded)
{
    return loaded->source || options->deep || options->kernel ||
           is_cal(loaded->object.bytes, loaded->object.size);
}

static bool accesses_shared(const ir_insn *insn)
{
    if (insn->classes & C_VMEM)
        return insn->classes & C_M0_INDEX;
    return insn->queues == 1 << Q_LDS && ir_with_role(insn, IR_ADDRESS | IR_SETTING);
}

static int compare_addresses(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Tells whether there is anything for a dry run to judge. */
static bool find_sites(const ir_function *graph, GArray *sites)
{
    bool has_barrier = false;
    guint kept = 0;
    for (const ir_insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
        if (accesses_shared(insn))
            g_array_append_val(sites, insn->address);
        has_barrier |= amd_rows[insn->opcode].traits & T_ORDERS && insn->classes & C_SALU;
    }
    g_array_sort(sites, compare_addresses);
    for (guint i = 0; i < sites->len; i++)
        if (!kept || g_array_index(sites, uint32_t, kept - 1) != g_array_index(sites, uint32_t, i))
            g_array_index(sites, uint32_t, kept++) = g_array_index(sites, uint32_t, i);
    g_array_set_size(sites, kept);
    return kept || has_barrier;
}

static run_dry_outcome try_block(void *context, const uint32_t block[3], check_results *results)
{
    dry_job *self = context;
    run_launch *launch = &self->launch;
    memcpy(launch->block, block, sizeof launch->block);
    amd_dispatch(launch, self->image, self->dynamic_shared, &self->plan.arguments,
                 &self->plan.packet, self->plan.shape_is_guessed);
    /* What lies past the declared size may be the launch's, so it has to work as memory. */
    if (launch->shared_severity != IFL_ERROR)
        launch->shared_allocated = amd_most_shared_bytes(self->routine);
    return run_dry(launch, &self->plan, results);
}

static size_t try_sizes(dry_job *self, check_results *results)
{
    const amd_kernel_metadata *metadata = self->routine->metadata;
    block_sizes sizes = {self->options->block[0] || !metadata ? self->options->block
                                                              : metadata->required_block,
                         self->routine->mode.wave_size,
                         metadata && metadata->max_workgroup_size
                             ? (uint32_t)MIN(metadata->max_workgroup_size, AMD_MOST_THREADS)
                             : AMD_MOST_THREADS,
                         try_block, self};
    self->plan.shape_is_guessed =
        !sizes_are_stated(&sizes) && bit_field(self->routine->descriptor.rsrc2, 11, 2);
    return sizes_try(&sizes, results);
}

void dry_check(const ifl_options *options, const amd_input *loaded, const image_mapping *image,
               const amd_routine *kernel, const ir_function *graph, check_results *results,
               ifl_summary *summary)
{
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!find_sites(graph, sites))
        return;
    amd_kernel machine;
    dry_job self = {options,
                    loaded,
                    image,
                    kernel,
                    {.sites = (uint32_t *)(void *)sites->data, .site_count = sites->len},
                    {.grid = {MADE_UP_GRID, MADE_UP_GRID, MADE_UP_GRID},
                     .pedantic = options->pedantic,
                     .is_dry = true},
                    options->shared_bytes};
    amd_kernel_init(&machine, &loaded->program, kernel);
    run_launch_init(&self.launch, &machine.run);
    run_signature signature = amd_signature_of(kernel, &self.launch.memory);
    if (run_guess_arguments(&self.launch, &signature, &self.plan.arguments) &&
        !options->has_shared_bytes)
        self.dynamic_shared = amd_most_shared_bytes(kernel);
    self.launch.shared_severity = options->has_shared_bytes || kernel->catalyst ? IFL_ERROR
                                  : loaded->program.compiled || !loaded->source ? IFL_NOTE
                                                                                : IFL_WARNING;
    summary->shared_accesses += sites->len;
    summary->shared_resolved += try_sizes(&self, results);
    for (size_t i = 0; i < results->drafts.count && !options->has_shared_bytes; i++)
        if (results->drafts.items[i].rule == rule_name(RULE_SHARED_SIZE))
            results->drafts.items[i].amount = self.launch.shared_reached;
    run_launch_free(&self.launch);
}
