/* Checks that each function can be translated, and gives each kernel the dry run. */
#include "driver/ptx/input.h"
#include "driver/sizes.h"
#include "ptx/run/launch.h"
#include "run/schedule.h"

/* More PTX than this in a binary waits for --deep. */
enum { SMALL_BYTES = 1 << 20, MOST_BLOCKS = 16 };

typedef struct {
    const ptx_function *function;
    check_results results;
    ptx_error error;
    ifl_summary summary;
} unit;

typedef struct {
    job *job;
    ptx_input *input;
    bool has_dry_runs;
    unit *units;
    GMutex lock;
    GHashTable *reached; /* functions */
} module_check;

typedef struct {
    ptx_kernel kernel;
    run_launch launch;
    run_dry_plan plan;
    uint32_t dynamic_bytes;
} dry_job;

static bool accesses_shared(const ptx_insn *insn)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    if (insn->kind != PTX_PLAIN || ptx_is(insn, "mbarrier") || ptx_has(opcode, "mbarrier") ||
        !(opcode->effects & (EFFECT_READS | EFFECT_WRITES)))
        return false;
    return opcode->spaces[0] == PTX_SHARED || opcode->spaces[1] == PTX_SHARED ||
           ptx_is(insn, "wgmma") || ptx_is(insn, "ldmatrix") || ptx_is(insn, "stmatrix");
}

static bool reads_other_axis(const ptx_insn *insn)
{
    const ptx_value *source = insn->operand_count == 2 ? &insn->operands[1] : NULL;
    return source && source->kind == PTX_IS_SPECIAL && strcmp(source->written->name, "%tid") == 0 &&
           g_strcmp0(source->written->selector, "x") != 0;
}

static run_dry_outcome try_block(void *context, const uint32_t block[3], check_results *results)
{
    dry_job *self = context;
    run_launch *launch = &self->launch;
    memcpy(launch->block, block, sizeof launch->block);
    ptx_dispatch(launch, &self->kernel, self->dynamic_bytes, &self->plan.arguments);
    if ((block[0] * block[1] * block[2] + PTX_LANES - 1) / PTX_LANES * (launch->extra_blocks + 1) >
        RUN_MOST_WAVES)
        return (run_dry_outcome){0};
    return run_dry(launch, &self->plan, results);
}

static void dry_check(const ifl_options *options, const ptx_code *code, unit *subject)
{
    const ptx_function *function = subject->function;
    const uint32_t *cluster = function->cluster[0] ? function->cluster : options->cluster,
                   *largest = function->largest_block;
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bool meets = false, has_axes = false, fits = volume_of(cluster) <= MOST_BLOCKS;
    for (const ptx_insn *insn = code->insns.items; insn < code->insns.items + code->insns.count;
         insn++) {
        if (accesses_shared(insn))
            g_array_append_val(sites, insn->address);
        meets |= ptx_is(insn, "bar") || ptx_is(insn, "barrier") || ptx_is(insn, "shfl");
        has_axes |= reads_other_axis(insn);
    }
    if (!sites->len && !meets && !code->shared_bytes && !code->has_dynamic_shared)
        return;
    dry_job self = {
        .launch = {.grid = {MADE_UP_GRID, MADE_UP_GRID, MADE_UP_GRID},
                   .pedantic = options->pedantic,
                   .is_dry = true,
                   .shared_severity = options->has_shared_bytes ? IFL_ERROR : IFL_WARNING},
        .plan = {.sites = (uint32_t *)(void *)sites->data, .site_count = sites->len},
        .dynamic_bytes = options->has_shared_bytes || !code->has_dynamic_shared
                             ? options->shared_bytes
                             : PTX_MOST_SHARED_BYTES};
    ptx_kernel_init(&self.kernel, code, fits ? cluster : (const uint32_t[3]){0});
    self.kernel.is_cluster_guessed = self.kernel.uses_clusters && (!cluster[0] || !fits);
    run_launch_init(&self.launch, &self.kernel.run);
    run_signature signature = ptx_guess_pointers(code, &self.launch.memory);
    run_guess_arguments(&self.launch, &signature, &self.plan.arguments);
    block_sizes sizes = {
        function->required_block[0] ? function->required_block : options->block, PTX_LANES,
        largest[0] ? (uint32_t)MIN(volume_of(largest), PTX_MOST_THREADS) : PTX_MOST_THREADS,
        try_block, &self};
    self.plan.shape_is_guessed = has_axes && !sizes_are_stated(&sizes);
    subject->summary.shared_accesses = sites->len;
    subject->summary.shared_resolved = sizes_try(&sizes, &subject->results);
    run_launch_free(&self.launch);
}

static void add_unchecked(unit *subject, uint32_t address, const char *message)
{
    *LIST_ADD(&subject->results.memory, subject->results.drafts) =
        (check_draft){rule_name(RULE_UNMODELLED), IFL_NOTE, {address, IR_IMPLICIT, NULL, message}};
}

static void check_code(module_check *self, const ptx_code *code, unit *subject)
{
    g_autoptr(GArray) obstacles = ptx_find_obstacles(code, &subject->results.memory);
    for (guint i = 0; i < obstacles->len && !subject->error.message; i++) {
        const ptx_obstacle *obstacle = &g_array_index(obstacles, ptx_obstacle, i);
        if (obstacle->is_malformed)
            subject->error = obstacle->error;
        else
            add_unchecked(subject, obstacle->insn->address, obstacle->error.message);
    }
    g_mutex_lock(&self->lock);
    for (size_t i = 0; i < code->routines.count; i++) {
        const ptx_function *function = code->routines.items[i]->function;
        bool is_new = g_hash_table_add(self->reached, (void *)function);
        *(function->head->is_kernel ? &subject->summary.kernels : &subject->summary.functions) +=
            is_new;
        for (const ptx_statement *at = function->body; is_new && at < function->end; at++)
            subject->summary.instructions += at->kind == PTX_INSTRUCTION;
    }
    g_mutex_unlock(&self->lock);
    if (!subject->error.message && subject->function->head->is_kernel && self->has_dry_runs)
        dry_check(&self->job->options, code, subject);
}

static void check_unit(module_check *self, unit *subject)
{
    ptx_code code;
    subject->error = ptx_link(&code, &self->input->module, subject->function, false);
    subject->error.message = arena_string(&subject->results.memory, subject->error.message);
    if (!subject->error.message)
        check_code(self, &code, subject);
    ptx_code_free(&code);
}

static void check_kernel(void *context, size_t index)
{
    module_check *self = context;
    unit *subject = &self->units[index];
    if (subject->function && subject->function->head->is_kernel) {
        check_unit(self, subject);
        job_advance(self->job, 0, 1);
    }
}

void ptx_check(job *owner, ptx_input *input)
{
    size_t count = input->module.functions.count;
    g_autofree unit *units = g_new0(unit, count + 1);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) drafts = g_array_new(FALSE, FALSE, sizeof(check_draft));
    module_check self = {owner, input,
                         input->origin != PTX_EMBEDDED || owner->options.deep ||
                             owner->options.kernel || strlen(input->module.text) < SMALL_BYTES,
                         units, .reached = reached};
    ptx_error error = {0};
    g_mutex_init(&self.lock);
    for (size_t i = 0; i < count; i++)
        units[i].function = job_selects_name(owner, input->module.functions.items[i]->name)
                                ? input->module.functions.items[i]
                                : NULL;
    parallel_for(&owner->threads, count, check_kernel, &self);
    if (!self.has_dry_runs && count)
        add_unchecked(units, ptx_address_of(&input->module, input->module.functions.items[0]->head),
                      "so much PTX in a binary gets the dry run only with --deep or --kernel");
    for (size_t i = count; i-- > 0;)
        if (units[i].function && !units[i].function->head->is_kernel &&
            !g_hash_table_contains(reached, units[i].function))
            check_unit(&self, &units[i]);
    for (unit *done = units; done < units + count; done++) {
        error = error.message ? error : done->error;
        g_array_append_vals(drafts, done->results.drafts.items, (guint)done->results.drafts.count);
        findings_count(owner->found, &done->summary);
    }
    if (error.message)
        ptx_report_malformed(owner, input, error);
    else
        ptx_report(owner, input, (check_draft *)(void *)drafts->data, drafts->len);
    for (size_t i = 0; i < count; i++)
        arena_free(&units[i].results.memory);
    g_mutex_clear(&self.lock);
}
