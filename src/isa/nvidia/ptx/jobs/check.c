/*
 * Checks that each function can be translated, and gives each kernel the dry run. A function is
 * examined once, alone, however many kernels call it. Only a dry run links a kernel with its
 * callees. Those may be in other modules of the same file, if it was built with -rdc.
 */
#include "isa/nvidia/ptx/jobs/caveats.h"
#include "isa/nvidia/ptx/jobs/dry.h"
#include "isa/nvidia/ptx/jobs/limits.h"
#include "job/allowance.h"
#include "job/launches.h"

/* How many statements of callees the dry runs of a module may link, over and over, without --deep.
 */
enum { RELINKED_ANYWAY = 200000, RELINKED_FOR_EACH_STATEMENT = 4 };

typedef struct unit unit;

struct unit {
    const ptx_function *function;
    bool is_wanted;            /* it is selected, or something that is selected reaches it */
    bool is_checked_elsewhere; /* with its own module, so only its callees and its work matter */
    diagnostic_list results;
    ptx_error error;
    ifl_summary summary;
    LIST(const ptx_function *) named;
    LIST(unit *) callees, callers;
    bool has_dry_work;     /* itself, or in a callee */
    uint32_t shared_bytes; /* that it declares itself */
    const unit *seen_from;
    cxx_launches launches;
};

typedef struct {
    job *job;
    ptx_input *input;
    const ptx_program *program;
    unit *units; /* the module's functions, and then those of other modules that are reached */
    size_t count;
    GHashTable *by_function;
    GPtrArray *batch; /* of units */
} module_check;

static void add_unchecked(unit *subject, rule_id rule, uint32_t address, const char *message)
{
    *LIST_ADD(&subject->results.memory, subject->results.diagnostics) =
        (diagnostic){rule_name(rule), IFL_NOTE, {address, IR_IMPLICIT, NULL, message}};
}

static void note_reach(const ptx_code *code, unit *subject)
{
    for (size_t i = 0; i < code->named.count; i++)
        *LIST_ADD(&subject->results.memory, subject->named) = code->named.items[i];
    subject->has_dry_work = ptx_has_dry_work(code);
    subject->shared_bytes = code->shared_bytes;
}

static void examine_code(const ptx_code *code, unit *subject)
{
    g_autoptr(GArray) obstacles = ptx_find_obstacles(code, &subject->results);
    const ptx_function *function = subject->function;
    for (guint i = 0; i < obstacles->len && !subject->error.message; i++) {
        const ptx_obstacle *obstacle = &g_array_index(obstacles, ptx_obstacle, i);
        if (obstacle->is_malformed)
            subject->error = obstacle->error;
        else
            add_unchecked(subject, RULE_UNMODELLED, obstacle->insn->address,
                          obstacle->error.message);
    }
    subject->summary.kernels = function->is_kernel;
    subject->summary.functions = !function->is_kernel;
    for (const ptx_statement *at = function->body; at < function->end; at++)
        subject->summary.instructions += at->kind == PTX_INSTRUCTION;
}

static bool link_unit(const module_check *self, unit *subject, ptx_link_mode mode, ptx_code *code)
{
    subject->error = ptx_link(code, self->program, subject->function, mode);
    subject->error.message = arena_string(&subject->results.memory, subject->error.message);
    return !subject->error.message;
}

static void examine_unit(void *context, size_t index)
{
    const module_check *self = context;
    unit *subject = self->batch->pdata[index];
    ptx_code code;
    bool is_linked = link_unit(self, subject, PTX_LINK_ALONE, &code);
    if (is_linked)
        note_reach(&code, subject);
    if (is_linked && !subject->is_checked_elsewhere)
        examine_code(&code, subject);
    ptx_code_free(&code);
}

static unit *unit_for(module_check *self, const ptx_function *function)
{
    unit *found = g_hash_table_lookup(self->by_function, function);
    if (found)
        return found;
    found = &self->units[self->count++];
    found->function = function;
    found->is_checked_elsewhere =
        function->module != &self->input->module && job_selects_name(self->job, function->name);
    g_hash_table_insert(self->by_function, (void *)function, found);
    return found;
}

static void examine_wanted(module_check *self)
{
    for (unit *subject = self->units; subject < self->units + self->count; subject++)
        if ((subject->is_wanted = job_selects_name(self->job, subject->function->name)))
            g_ptr_array_add(self->batch, subject);
    while (self->batch->len) {
        parallel_for(&self->job->threads, self->batch->len, examine_unit, self);
        guint done = self->batch->len;
        for (guint i = 0; i < done; i++) {
            unit *caller = self->batch->pdata[i];
            for (size_t c = 0; c < caller->named.count; c++) {
                unit *callee = unit_for(self, caller->named.items[c]);
                *LIST_ADD(&caller->results.memory, caller->callees) = callee;
                *LIST_ADD(&callee->results.memory, callee->callers) = caller;
                if (!callee->is_wanted)
                    g_ptr_array_add(self->batch, callee);
                callee->is_wanted = true;
            }
        }
        g_ptr_array_remove_range(self->batch, 0, done);
    }
}

static void pass_work_to_callers(module_check *self)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (unit *subject = self->units; subject < self->units + self->count; subject++)
        if (subject->has_dry_work)
            g_ptr_array_add(open, subject);
    while (open->len) {
        const unit *callee = g_ptr_array_steal_index_fast(open, open->len - 1);
        for (size_t i = 0; i < callee->callers.count; i++) {
            if (!callee->callers.items[i]->has_dry_work)
                g_ptr_array_add(open, callee->callers.items[i]);
            callee->callers.items[i]->has_dry_work = true;
        }
    }
}

static uint64_t statements_of_callees(unit *kernel)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    uint64_t count = 0;
    g_ptr_array_add(open, kernel);
    while (open->len) {
        const unit *caller = g_ptr_array_steal_index_fast(open, open->len - 1);
        for (size_t i = 0; i < caller->callees.count; i++) {
            unit *callee = caller->callees.items[i];
            if (callee->seen_from == kernel)
                continue;
            callee->seen_from = kernel;
            count += (uint64_t)(callee->function->end - callee->function->body);
            g_ptr_array_add(open, callee);
        }
    }
    return count;
}

static void choose_dry_runs(module_check *self)
{
    job *owner = self->job;
    const ptx_input *input = self->input;
    g_autoptr(GPtrArray) too_late = g_ptr_array_new();
    uint64_t relinked = 0, most = RELINKED_ANYWAY;
    for (const unit *subject = self->units; subject < self->units + self->count; subject++)
        most += RELINKED_FOR_EACH_STATEMENT * subject->function->statement_count;
    for (unit *subject = self->units; subject < self->units + self->count; subject++) {
        const ptx_function *function = subject->function;
        bool is_allowed =
            input->origin != PTX_EMBEDDED ||
            allowance_take(owner, input->unit.order, ptx_dry_run_cost(input, function));
        if (!function->is_kernel || !subject->has_dry_work)
            continue;
        if (is_allowed && relinked <= most && !owner->options.deep)
            relinked += statements_of_callees(subject);
        if (!is_allowed)
            allowance_note_missed(owner, input->unit.order, input->unit.path, function->name);
        else if (relinked > most && subject->callees.count)
            g_ptr_array_add(too_late, (void *)function->name);
        else
            g_ptr_array_add(self->batch, subject);
    }
    if (too_late->len)
        job_note_kernels(owner, (ifl_place){.file = input->unit.path}, input->unit.order,
                         (const char *const *)too_late->pdata, too_late->len,
                         "with no dry run: too many kernels call the same large functions; --deep "
                         "gives it to all, and --kernel to one");
}

static void dry_run_unit(void *context, size_t index)
{
    const module_check *self = context;
    unit *subject = self->batch->pdata[index];
    ptx_code code;
    if (link_unit(self, subject, PTX_LINK_TO_CHECK, &code))
        ptx_dry_check(&self->job->options, &code, &subject->launches, &subject->results,
                      &subject->summary);
    ptx_code_free(&code);
}

static void run_dry_runs(module_check *self)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    pass_work_to_callers(self);
    choose_dry_runs(self);
    if (!self->batch->len)
        return;
    for (const unit *subject = self->units; subject < self->units + self->count; subject++)
        if (subject->function->is_kernel)
            g_ptr_array_add(kernels, (void *)subject->function->name);
    cxx_launch_finder *finder = launches_find(self->job, self->input->unit.compiled_from, kernels);
    for (guint i = 0; i < self->batch->len; i++) {
        unit *subject = self->batch->pdata[i];
        subject->launches = launches_of(finder, subject->function->name);
    }
    parallel_for(&self->job->threads, self->batch->len, dry_run_unit, self);
    launches_free(finder);
}

static ptx_error first_error(const module_check *self)
{
    for (const unit *done = self->units; done < self->units + self->count; done++)
        if (done->error.message && !done->is_checked_elsewhere)
            return done->error;
    return (ptx_error){0};
}

/* The options are for all the kernels of a module, so it is enough that one can be launched so. */
static bool check_launch(const module_check *self)
{
    g_autoptr(GError) error = NULL;
    const unit *smallest = NULL;
    for (const unit *next = self->units; next < self->units + self->count; next++)
        if (next->summary.kernels && (!smallest || next->shared_bytes < smallest->shared_bytes))
            smallest = next;
    if (smallest && !ptx_check_options(&self->job->options, smallest->shared_bytes, &error))
        findings_add_failure(self->job->found, self->input->unit.order, self->input->unit.path,
                             error->message);
    return !error;
}

void ptx_check(job *owner, code_unit *base)
{
    ptx_input *input = (ptx_input *)base;
    const ptx_program *program = input->linked ? input->linked : ptx_program_alone(input);
    size_t room = 1;
    for (size_t i = 0; i < program->unit_count; i++)
        room += program->units[i].module->functions.count;
    g_autofree unit *units = g_new0(unit, room);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    g_autoptr(GArray) diagnostics = g_array_new(FALSE, FALSE, sizeof(diagnostic));
    module_check self = {.job = owner,
                         .input = input,
                         .program = program,
                         .units = units,
                         .by_function = by_function,
                         .batch = batch};
    for (size_t i = 0; i < input->module.functions.count; i++)
        unit_for(&self, input->module.functions.items[i]);

    examine_wanted(&self);
    if (!first_error(&self).message && check_launch(&self) && !owner->options.no_dry_run)
        run_dry_runs(&self);

    diagnostic_list outside = {0};
    ptx_note_initial_values(program, &input->module, &outside);
    g_array_append_vals(diagnostics, outside.diagnostics.items, (guint)outside.diagnostics.count);
    for (unit *done = units; done < units + self.count; done++) {
        g_array_append_vals(diagnostics, done->results.diagnostics.items,
                            (guint)done->results.diagnostics.count);
        findings_count(owner->found, &done->summary);
        job_advance(owner, 0, done->summary.kernels);
    }
    if (first_error(&self).message)
        ptx_report_malformed(owner, ptx_input_of(program, first_error(&self).module),
                             first_error(&self));
    else
        ptx_report(owner, program, input, (diagnostic *)(void *)diagnostics->data,
                   diagnostics->len);
    for (size_t i = 0; i < self.count; i++)
        arena_free(&units[i].results.memory);
    arena_free(&outside.memory);
}
