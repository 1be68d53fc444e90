/* Checks that each instruction is understood, and gives the dry run to what uses shared memory. */
#include "analysis/dry/sizes.h"
#include "emu/schedule.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "isa/nvidia/tesla/run/machine.h"

typedef struct {
    tesla_machine machine;
    run_launch launch;
    run_dry_plan plan;
} dry_job;

static void add(diagnostic_list *results, rule_id rule, ifl_severity severity,
                const tesla_insn *insn, const char *message)
{
    *LIST_ADD(&results->memory, results->diagnostics) =
        (diagnostic){.rule = rule_name(rule),
                     .severity = severity,
                     .at = {.address = insn->address, .position = IR_IMPLICIT, .message = message}};
}

/* The highest register that an operand covers, or 0 if it is not in registers. */
static uint32_t last_register_of(tesla_operand operand)
{
    if (operand.kind == TESLA_HALF)
        return operand.value / 2;
    return operand.kind == TESLA_REGISTER ? operand.value + tesla_words_in(operand) - 1 : 0;
}

static void check_insn(const tesla_kernel *kernel, const tesla_insn *insn, diagnostic_list *results)
{
    arena *memory = &results->memory;
    const char *obstacle = tesla_obstacle(insn, memory);
    const tesla_insn *end = kernel->insns.items + kernel->insns.count;
    uint32_t next = insn->address + insn->size;
    bool lacks_next =
        insn + 1 < end ? insn[1].address != next : !kernel->hides_exits && insn->op != TESLA_NOP;
    if (obstacle)
        add(results, tesla_why_unknown(insn, memory) ? RULE_UNDECODED : RULE_UNMODELLED, IFL_NOTE,
            insn, obstacle);
    else if (tesla_has_target(insn) && !tesla_insn_at(kernel, insn->target))
        add(results, RULE_UNFOLLOWED, IFL_NOTE, insn,
            arena_printf(memory, "there is no instruction at 0x%x", insn->target));
    else if (tesla_falls_through(insn) && lacks_next)
        add(results, RULE_UNFOLLOWED, IFL_NOTE, insn,
            arena_printf(memory, "the code goes on to 0x%x, where there is no instruction", next));

    /* Compilers write to the register that stands for zero when they want only the flags. */
    uint32_t allocated = kernel->facts.registers, last = last_register_of(insn->result);
    if (allocated && last >= allocated && !insn->sets_flags)
        add(results, RULE_PAST_ALLOCATION, IFL_ERROR, insn,
            arena_printf(memory,
                         "this writes $r%u, but the kernel has %u registers, so the value is lost",
                         last, allocated));
}

/* A read of the launch's sizes or of an argument does not count. */
static bool accesses_shared(const tesla_insn *insn)
{
    const tesla_operand *source = insn->sources;
    return insn->result.kind == TESLA_SHARED ||
           (source->kind == TESLA_SHARED &&
            (source->index || source->value >= TESLA_ARGUMENTS_END));
}

/* threadIdx.y and z come in the high half of $r0, until something else is put there. */
static bool reads_other_axes(const tesla_kernel *kernel)
{
    TESLA_EACH_INSN (insn, kernel) {
        for (size_t i = 0; i <= 3; i++) {
            tesla_operand operand = i < 3 ? insn->sources[i] : insn->result;
            if ((operand.kind == TESLA_HALF && operand.value == 1) ||
                (operand.kind == TESLA_REGISTER && !operand.value))
                return i < 3;
        }
    }
    return false;
}

static bool dry_check(const ifl_options *options, const tesla_kernel *kernel,
                      diagnostic_list *results, ifl_summary *summary, GError **error)
{
    g_auto(run_flow) flow;
    run_flow_init(&flow);
    TESLA_EACH_INSN (insn, kernel) {
        unsigned roles = accesses_shared(insn) ? RUN_FLOW_SITE : 0;
        if (insn->op == TESLA_BARRIER)
            roles |= RUN_FLOW_BARRIER;
        run_flow_add(&flow, insn->address, roles);
    }
    if (!flow.roles)
        return true;

    dry_job self = {.launch = {.grid = {MADE_UP_GRID, MADE_UP_GRID, 1},
                               .pedantic = options->pedantic,
                               .shared_severity = IFL_ERROR},
                    .plan = {.flow = &flow}};
    dry_kernel sizes = {.options = options,
                        .launch = &self.launch,
                        .plan = &self.plan,
                        .most_threads = TESLA_MOST_THREADS,
                        .axes = reads_other_axes(kernel) ? 2 : 1};

    tesla_machine_init(&self.machine, kernel, true);
    run_launch_init(&self.launch, run_program_new(&self.machine.run));
    bool is_well = tesla_dispatch_dry(&self.launch, options->shared_bytes, error);
    /* A cubin does not say whether the launch adds shared memory. */
    if (!options->has_shared_bytes)
        self.launch.shared_declared = self.launch.shared_allocated = TESLA_SHARED_BYTES;

    self.plan.arguments = ((const tesla_launch *)self.launch.own)->arguments;
    if (is_well)
        sizes_check(&sizes, results, summary);
    run_launch_free(&self.launch);
    return is_well;
}

void tesla_check(job *owner, code_unit *base)
{
    const tesla_input *input = (const tesla_input *)base;
    for (const tesla_kernel *kernel = input->kernels; kernel < input->kernels + input->count;
         kernel++) {
        g_autoptr(GError) error = NULL;
        diagnostic_list results = {0};
        ifl_summary summary = {.kernels = 1, .instructions = kernel->insns.count};
        for (size_t i = 0; i < kernel->insns.count; i++)
            check_insn(kernel, &kernel->insns.items[i], &results);
        const ifl_options *options = &owner->options;
        if (tesla_check_block(&kernel->facts, options->block, options->shared_bytes, &error) &&
            !owner->needs.skips_dry_run && !options->no_dry_run)
            dry_check(options, kernel, &results, &summary, &error);
        if (error)
            findings_add_failure(owner->found, input->unit.order, input->unit.path, error->message);
        tesla_report(owner, input, kernel, results.diagnostics.items, results.diagnostics.count);
        findings_count(owner->found, &summary);
        job_advance(owner, 0, 1);
        arena_free(&results.memory);
    }
}
