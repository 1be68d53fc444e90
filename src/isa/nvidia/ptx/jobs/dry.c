#include "isa/nvidia/ptx/jobs/dry.h"

#include "emu/schedule.h"
#include "isa/nvidia/ptx/jobs/ids.h"
#include "isa/nvidia/ptx/run/launch.h"
#include "job/launches.h"

enum { MOST_BLOCKS = 16 }; /* of a cluster */

typedef struct {
    ptx_kernel kernel;
    run_launch launch;
    run_dry_plan plan;
} dry_job;

static uint32_t effects_of(const ptx_insn *insn)
{
    return insn->kind == PTX_PLAIN ? insn->statement->opcode.effects : 0;
}

static bool accesses_shared(const ptx_insn *insn)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    bool is_explicit = opcode->space_count || effects_of(insn) & EFFECT_IN_SHARED;
    return is_explicit && insn->lowered->memory.spaces & IR_SHARED &&
           !(effects_of(insn) & EFFECT_MBARRIER);
}

static bool accesses_global(const ptx_insn *insn)
{
    return insn->kind == PTX_PLAIN && insn->lowered->memory.spaces & IR_GLOBAL;
}

static bool writes_global(const ptx_insn *insn)
{
    return accesses_global(insn) && effects_of(insn) & EFFECT_WRITES &&
           !(effects_of(insn) & EFFECT_MBARRIER);
}

/* It may read a flag in global memory, or has a scope there that leaves other blocks out. */
static bool uses_flag(const ptx_insn *insn)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    if (!accesses_global(insn) || effects_of(insn) & EFFECT_MBARRIER)
        return false;
    if (ptx_is(insn, "atom") && insn->use != PTX_NOT_USED)
        return true;
    if (ptx_is(insn, "ld") && ptx_has(opcode, "volatile|cv|relaxed|acquire"))
        return insn->use != PTX_AS_DATA;
    return effects_of(insn) & EFFECT_ATOMIC && ptx_has(opcode, "cta|cluster");
}

static bool has_any(const ptx_code *code, bool (*is_such)(const ptx_insn *insn))
{
    for (size_t i = 0; i < code->insns.count; i++)
        if (is_such(&code->insns.items[i]))
            return true;
    return false;
}

/* A barrier of a block, or of a warp. */
static bool synchronizes(const ptx_insn *insn)
{
    return effects_of(insn) & EFFECT_ORDERS && effects_of(insn) & EFFECT_COLLECTIVE;
}

/* Whether it takes the address of a local array, or of a table that is no string for printf. */
static bool indexes_array(const ptx_insn *insn)
{
    if ((!ptx_is(insn, "mov") && !ptx_is(insn, "cvta")) || insn->operand_count != 2 ||
        insn->operands[1].kind != PTX_IS_SYMBOL)
        return false;
    const ptx_variable *variable = insn->operands[1].variable;
    bool is_string =
        g_str_has_prefix(variable->name, "$str") || g_str_has_prefix(variable->name, "__unnamed");
    return variable->is_array && variable->space != PTX_PARAM && !is_string;
}

static bool is_work_of_block(const ptx_insn *insn)
{
    return accesses_shared(insn) || effects_of(insn) & EFFECT_COLLECTIVE || indexes_array(insn);
}

ptx_dry_work ptx_dry_work_of(const ptx_code *code)
{
    if (code->shared_bytes || code->has_dynamic_shared || has_any(code, is_work_of_block))
        return PTX_WORK_OF_BLOCK;
    return has_any(code, writes_global) ? PTX_GLOBAL_WORK : PTX_NO_DRY_WORK;
}

/* first is the first instruction of the routine. */
static unsigned roles_of(const void *first, const ir_insn *lowered)
{
    const ptx_insn *insn = first;
    insn += lowered - insn->lowered;
    if (insn->kind == PTX_CALLS && insn->operands->kind == PTX_IS_FUNCTION &&
        !insn->operands->value)
        return RUN_FLOW_BUILT_IN;

    uint32_t effects = effects_of(insn);
    unsigned roles = accesses_shared(insn) ? RUN_FLOW_SITE : 0;
    if (effects & EFFECT_MBARRIER)
        roles |= RUN_FLOW_PHASES;
    if (effects & EFFECT_BARRIER)
        roles |= RUN_FLOW_BARRIER;
    if (synchronizes(insn) || effects & EFFECT_PIPELINE)
        roles |= RUN_FLOW_MATTERS;
    return roles;
}

static void describe_flow(const ptx_code *code, run_flow *flow)
{
    for (size_t i = 0; i < code->routines.count; i++) {
        const ptx_routine *routine = code->routines.items[i];
        run_flow_add_function(flow, routine->graph, roles_of, &code->insns.items[routine->first]);
        if (!i)
            run_flow_start_callees(flow);
    }
    run_flow_find_loops(flow);
}

static void prepare(void *context, const dry_launch *wanted)
{
    dry_job *self = context;
    bool is_open = self->kernel.code->has_dynamic_shared && !wanted->has_shared_bytes;
    self->launch.shared_severity = wanted->has_shared_bytes ? IFL_ERROR : IFL_WARNING;
    ptx_dispatch(&self->launch, &self->kernel,
                 is_open ? NV_MOST_SHARED_BYTES : wanted->shared_bytes, &self->plan.arguments);
}

/* A dry run stores nothing, and makes up what it loads from global variables. */
static void map_constants(run_launch *launch, const ptx_program *program)
{
    run_set_region(launch, RUN_IMAGE_REGION,
                   (run_region){.name = "the module's variables",
                                .bytes = (uint8_t *)ptx_image_constants(program),
                                .size = program->image.known_size,
                                .first_valid = PTX_FIRST_DATA,
                                .first_writable = program->image.known_size});
}

static void note_unknown_cluster(const ptx_code *code, diagnostic_list *results)
{
    *LIST_ADD(&results->memory, results->diagnostics) = (diagnostic){
        .rule = rule_name(RULE_DRY_RUN_LIMIT),
        .severity = IFL_NOTE,
        .at = {.address = code->insns.items->address,
               .position = IR_IMPLICIT,
               .message =
                   "the kernel reaches other blocks of its cluster, and the dry run has only "
                   "one block; what passes between blocks is unchecked"},
        .fix = "give the cluster's size, of up to 16 blocks, with --cluster"};
}

void ptx_dry_check(const ifl_options *options, const ptx_code *code, const cxx_launches *launches,
                   diagnostic_list *results, ifl_summary *summary)
{
    const ptx_function *function = code->routines.items[0]->function;
    const uint32_t *cluster = function->cluster[0] ? function->cluster : options->cluster,
                   *largest = function->largest_block;
    bool fits = volume_of(cluster) <= MOST_BLOCKS;
    g_auto(run_flow) flow;
    run_flow_init(&flow);
    describe_flow(code, &flow);
    dry_job self = {.launch = {.grid = {MADE_UP_GRID, MADE_UP_GRID, MADE_UP_GRID},
                               .pedantic = options->pedantic},
                    .plan = {.flow = &flow,
                             .has_only_global_work = ptx_dry_work_of(code) != PTX_WORK_OF_BLOCK,
                             .unset_constants = code->unset_constants.items,
                             .unset_constant_count = code->unset_constants.count}};
    ptx_kernel_init(&self.kernel, code, fits ? cluster : (const uint32_t[3]){0});
    self.kernel.machine.is_cluster_guessed = self.kernel.uses_clusters && (!cluster[0] || !fits);
    run_launch_init(&self.launch, run_program_new(&self.kernel.machine.run));
    run_signature signature = ptx_guess_pointers(code, &self.launch.memory);
    run_signature declared = ptx_signature_of(code, &self.launch.memory);
    dry_make_up_arguments(&self.launch,
                          (dry_parameters){.items = signature.arguments,
                                           .count = signature.count,
                                           .bytes = signature.bytes},
                          &self.plan.arguments);
    map_constants(&self.launch, code->program);

    dry_kernel kernel = {
        .options = options,
        .launch = &self.launch,
        .plan = &self.plan,
        .required = function->required_block,
        .in_source =
            launches_for_dry_run(launches, declared.arguments, declared.count, &self.launch.memory),
        .most_threads =
            largest[0] ? (uint32_t)MIN(volume_of(largest), NV_MOST_THREADS) : NV_MOST_THREADS,
        .axes = ptx_axes_read_by(code),
        .tells_threads_apart = ptx_depends_on(code, "%tid|%laneid"),
        .tells_groups_apart =
            ptx_depends_on(code, cluster[0] || self.kernel.uses_clusters ? "%clusterid|%nclusterid"
                                                                         : "%ctaid|%nctaid"),
        .uses_flags = has_any(code, uses_flag),
        .variable_ends = code->shared_ends.items,
        .variable_count = code->shared_ends.count,
        .prepare = prepare,
        .context = &self};
    sizes_check(&kernel, results, summary);
    for (size_t i = 0; i < code->insns.count; i++) {
        const ptx_insn *insn = &code->insns.items[i];
        const ptx_opcode *opcode = &insn->statement->opcode;
        summary->tensor_copies +=
            ptx_is(insn, "cp") && ptx_has(opcode, "tensor") && !ptx_has(opcode, "prefetch");
    }
    summary->global_partly_checked += has_any(code, writes_global);
    summary->flags_partly_checked += kernel.uses_flags;
    summary->barriers_partly_checked += self.launch.has_unjudged_barriers;
    summary->arrays_partly_checked +=
        code->has_unbounded_arrays || self.launch.has_unbounded_arrays;
    if (self.kernel.machine.is_cluster_guessed)
        note_unknown_cluster(code, results);
    run_launch_free(&self.launch);
}
