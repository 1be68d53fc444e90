/*
 * Decides what to check in a module, so that all of its code is covered once.
 *
 * In compiled code every function is checked on its own. In hand-written code a kernel is checked
 * together with what it calls; then come the functions that no kernel reached, and last any code
 * that nothing reached at all.
 */
#include "base/guest.h"
#include "ir/build.h"
#include "isa/amdgpu/catalyst/habits.h"
#include "isa/amdgpu/checks.h"
#include "isa/amdgpu/jobs/dry.h"
#include "isa/amdgpu/jobs/ignore.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/amdgpu/jobs/settings.h"
#include "isa/amdgpu/jobs/slack.h"
#include "isa/amdgpu/jobs/unproved.h"
#include "job/dry_budget.h"

#include <elf.h>

/* Unreached code can lead into the same large body again and again. */
enum { LEFTOVER_INSNS_FOR_EACH_BYTE = 16, LEFTOVER_INSNS_ANYWAY = 1 << 20 };

typedef struct {
    amd_routine routine;
    bool tentative;         /* may be data, and counts only if it all decodes */
    bool is_whole_fragment; /* the start of source that has no kernel */
    bool is_allowed_dry_run, misses_dry_run;
    cxx_launches launches;
    diagnostic_list results;
    uint32_t *callees;
    size_t callee_count;
    uint32_t insn_count;
    ifl_summary shared;                                /* the dry run's counts */
    uint64_t registers[SET_WORDS(AMD_REGISTER_COUNT)]; /* the last one of each operand */
    size_t seen_by;                                    /* 1 + the last kernel found to call it */
} unit;

typedef struct {
    job *job;
    amd_input *module;
    bool pedantic;
    GPtrArray *units;
    size_t first; /* the units before this are done */
    GHashTable *by_address;
    atomic_uchar *marks; /* for each word of hand-written code */
    uint64_t bytes_for_each;
    const image_mapping *mapping; /* if there are dry runs */
} module_check;

enum { REACHED = 1, CALLED = 2 };

static atomic_uchar *mark_at(const module_check *self, uint32_t address)
{
    return &self->marks[(address - self->module->image.code.address) / 4];
}

/* Builds a routine's graph and hands it to use. */
static void with_graph(module_check *self, unit *subject,
                       void (*use)(module_check *self, unit *subject, checker *check,
                                   const void *data),
                       const void *data)
{
    if (!guest_can_take(amd_graph_budget(&subject->routine, &self->module->image.code), NULL))
        return;
    ir_workspace *workspace = job_take_workspace(self->job);
    amd_launch launch;
    amd_launch_init(&launch, &self->module->program, &subject->routine);
    checker check = {.function = ir_build(workspace, &launch.machine.ir, &self->module->image.code,
                                          &launch.entry),
                     .machine = &launch.machine.ir,
                     .scratch = &workspace->memory,
                     .results = &subject->results,
                     .pedantic = self->pedantic};
    use(self, subject, &check, data);
    job_return_workspace(self->job, workspace);
}

static void run_checks(module_check *self, unit *subject, checker *check, const void *unused)
{
    (void)unused;
    const ir_function *function = check->function;
    subject->insn_count = function->insn_count;
    for (size_t i = 0; subject->tentative && i < function->gaps.count; i++)
        if (function->gaps.items[i].kind == IR_GAP_UNDECODED)
            return;

    bool may_have_lds = subject->routine.kind != IR_KERNEL || dry_declares_lds(&subject->routine) ||
                        self->job->options.shared_bytes;
    amd_check_function(check, &subject->routine, may_have_lds);
    if (subject->routine.catalyst)
        cal_excuse_habits(check);

    dry_subject dry = {.options = &self->job->options,
                       .module = self->module,
                       .image = self->mapping,
                       .routine = &subject->routine,
                       .graph = function,
                       .launches = &subject->launches};
    uint32_t lds_reach = 0;
    if (self->mapping && subject->routine.kind == IR_KERNEL && subject->is_allowed_dry_run)
        lds_reach = dry_check(&dry, &subject->results, &subject->shared);
    else if (self->mapping && self->module->source && subject->is_whole_fragment)
        dry_check_fragment(&dry, &subject->results, &subject->shared);
    else if (subject->routine.kind == IR_KERNEL && !subject->is_allowed_dry_run)
        subject->misses_dry_run = dry_has_work(&dry);

    if (subject->routine.kind == IR_KERNEL)
        amd_check_settings(check, self->module, &subject->routine, lds_reach);
    if (self->module->source)
        unproved_check(check, &self->module->image.code,
                       subject->shared.shared_resolved == subject->shared.shared_accesses);
    if (self->job->visit_checked)
        self->job->visit_checked(self->job, &(checked_routine){.module = self->module,
                                                               .routine = &subject->routine,
                                                               .check = check,
                                                               .shared = &subject->shared});
    else if (self->pedantic && self->module->source)
        slack_check(check, self->module, &subject->routine, &self->job->options);

    subject->callee_count = function->callees.count;
    subject->callees =
        g_memdup2(function->callees.items, function->callees.count * sizeof(uint32_t));
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        if (self->marks) {
            atomic_fetch_or_explicit(mark_at(self, insn->address), REACHED, memory_order_relaxed);
        } else if (subject->routine.kind == IR_KERNEL) {
            break;
        }
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access)
                set_put(subject->registers, operand->reg + operand->count - 1, true);
        }
    }
}

static void check_unit(void *context, size_t index)
{
    module_check *self = context;
    unit *subject = self->units->pdata[self->first + index];
    with_graph(self, subject, run_checks, NULL);
    job_advance(self->job, self->bytes_for_each, subject->routine.kind == IR_KERNEL);
}

static unit *add_unit(module_check *self, amd_routine routine)
{
    unit *added = g_new0(unit, 1);
    added->routine = routine;
    added->is_whole_fragment = routine.kind == IR_FRAGMENT && !self->units->len;
    added->is_allowed_dry_run =
        self->module->source || self->module->unit.compiled_from ||
        self->job->needs.skips_dry_run ||
        dry_budget_take(self->job, self->module->unit.order, amd_dry_run_cost(&routine));
    g_ptr_array_add(self->units, added);
    g_hash_table_insert(self->by_address, GUINT_TO_POINTER(routine.address), added);
    return added;
}

static void check_new_units(module_check *self)
{
    size_t count = self->units->len - self->first;
    self->bytes_for_each = count ? self->module->bytes / count : 0;
    self->module->bytes -= self->bytes_for_each * count;
    parallel_for(&self->job->threads, count, check_unit, self);
    self->first += count;
}

static amd_routine routine_at(const module_check *self, uint32_t address, ir_entry_kind kind)
{
    const amd_routine *around = amd_routine_at(&self->module->program, address);
    if (around && around->address == address)
        return *around;
    return (amd_routine){.name = "",
                         .kind = kind,
                         .address = address,
                         .mode = around ? around->mode : self->module->program.mode};
}

/* Callees that have no symbol, or that --kernel left out. */
static void check_callees(module_check *self)
{
    for (size_t i = 0; i < self->units->len; i++) {
        const unit *caller = self->units->pdata[i];
        for (size_t c = 0; c < caller->callee_count; c++)
            if (!g_hash_table_contains(self->by_address, GUINT_TO_POINTER(caller->callees[c])))
                add_unit(self, routine_at(self, caller->callees[c], IR_FUNCTION));
        if (i + 1 == self->first)
            check_new_units(self);
    }
}

static void check_against_kernel(module_check *self, unit *callee, checker *check,
                                 const void *kernel)
{
    (void)callee;
    amd_launch launch;
    amd_launch_init(&launch, &self->module->program, kernel);
    check_callee_registers(check, &launch.entry, ((const amd_routine *)kernel)->name);
}

static bool may_exceed(const unit *callee, const ir_allocation files[IR_MAX_ALLOCATIONS])
{
    for (const ir_allocation *file = files; file < files + IR_MAX_ALLOCATIONS; file++)
        if (file->allocated < file->size &&
            set_count_range(callee->registers, file->first + file->allocated,
                            file->size - file->allocated))
            return true;
    return false;
}

/* A kernel's allocation has to hold the registers of all that it calls. */
static void check_allocation_of_callees(module_check *self, size_t index)
{
    unit *kernel = self->units->pdata[index];
    ir_allocation files[IR_MAX_ALLOCATIONS];
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    amd_descriptor_allocations(&kernel->routine.descriptor, kernel->routine.metadata,
                               kernel->routine.mode.target, files);
    g_ptr_array_add(open, kernel);
    while (open->len) {
        unit *next = g_ptr_array_steal_index_fast(open, open->len - 1);
        if (may_exceed(next, files))
            with_graph(self, next, check_against_kernel, &kernel->routine);
        for (size_t c = 0; c < next->callee_count; c++) {
            unit *callee =
                g_hash_table_lookup(self->by_address, GUINT_TO_POINTER(next->callees[c]));
            if (callee->seen_by != index + 1)
                g_ptr_array_add(open, callee);
            callee->seen_by = index + 1;
        }
    }
}

static void mark_called(module_check *self, unit *subject, checker *check, const void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < check->function->insn_count; i++)
        if (check->function->insns[i].address != subject->routine.address)
            *mark_at(self, check->function->insns[i].address) |= CALLED;
}

static void check_uncalled_functions(module_check *self)
{
    const amd_program *program = &self->module->program;
    for (size_t i = 0; i < program->routines.count; i++)
        if (!(*mark_at(self, program->routines.items[i].address) & REACHED))
            with_graph(self, &(unit){.routine = program->routines.items[i]}, mark_called, NULL);
    for (size_t i = 0; i < program->routines.count; i++)
        if (!*mark_at(self, program->routines.items[i].address))
            add_unit(self, program->routines.items[i]);
    check_new_units(self);
}

/* Returns false once the budget is spent. */
static bool check_leftover(module_check *self, uint32_t address, bool tentative, uint64_t *budget)
{
    const ir_code *code = &self->module->image.code;
    if (address - code->address >= code->size || address % 4 || *mark_at(self, address) & REACHED)
        return true;
    unit *added = add_unit(self, routine_at(self, address, IR_FRAGMENT));
    added->tentative = tentative && added->routine.kind == IR_FRAGMENT;
    if (guest_must_stop())
        return false;
    if (!*budget) {
        checker check = {.results = &added->results};
        check_report(&check, RULE_UNFOLLOWED, IFL_NOTE, &(ir_insn){.address = address}, NULL, NULL,
                     "there are too many pieces of code that nothing is known to reach; from here "
                     "on they are unchecked");
        return false;
    }
    check_new_units(self);
    *budget -= MIN(*budget, added->insn_count);
    return true;
}

static void check_leftovers(module_check *self)
{
    const amd_input *loaded = self->module;
    const line_table *rows = &loaded->trace.rows;
    uint64_t budget =
        (uint64_t)loaded->image.code.size * LEFTOVER_INSNS_FOR_EACH_BYTE + LEFTOVER_INSNS_ANYWAY;
    bool more = true;
    /* Source says where its instructions are. In a binary a label may as well be one of data. */
    for (size_t i = 0; more && i + 1 < rows->count; i++) {
        const trace_origin *origin = loaded->trace.origins[i];
        if (origin && origin->line->role == LINE_STATEMENT &&
            rows->items[i + 1].address > rows->items[i].address)
            more =
                check_leftover(self, rows->items[i].address, *origin->line->code == '.', &budget);
    }
    for (size_t i = 0; more && !loaded->source && i < loaded->image.symbols.count; i++) {
        const image_symbol *symbol = &loaded->image.symbols.items[i];
        if (symbol->in_code && (symbol->type == STT_NOTYPE || symbol->type == STT_FUNC))
            more = check_leftover(self, symbol->address, true, &budget);
    }
}

static void report_units(module_check *self)
{
    g_autoptr(GArray) diagnostics = g_array_new(FALSE, FALSE, sizeof(diagnostic));
    ifl_summary summary = {0};
    for (guint i = 0; i < self->units->len; i++) {
        const unit *done = self->units->pdata[i];
        g_array_append_vals(diagnostics, done->results.diagnostics.items,
                            (guint)done->results.diagnostics.count);
        summary.kernels += done->routine.kind == IR_KERNEL;
        summary.functions += done->routine.kind == IR_FUNCTION;
        findings_count(self->job->found, &done->shared);
        if (done->misses_dry_run)
            dry_budget_note_missed(self->job, self->module->unit.order, self->module->unit.path,
                                   done->routine.name);
        if (!self->marks)
            summary.instructions += done->insn_count;
    }
    for (uint32_t word = 0; self->marks && word <= self->module->image.code.size / 4; word++)
        summary.instructions += self->marks[word] & REACHED;
    findings_count(self->job->found, &summary);
    amd_report(self->job, self->module, (diagnostic *)(void *)diagnostics->data, diagnostics->len);
}

static void free_unit(void *data)
{
    unit *done = data;
    arena_free(&done->results.memory);
    g_free(done->callees);
    g_free(done);
}

static bool wants_dry_runs(const module_check *self)
{
    if (self->job->needs.skips_dry_run || self->job->options.no_dry_run)
        return false;
    for (guint i = 0; i < self->units->len; i++)
        if (((const unit *)self->units->pdata[i])->is_allowed_dry_run)
            return true;
    return self->module->source;
}

static cxx_launch_finder *find_launches(module_check *self)
{
    const amd_program *program = &self->module->program;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (size_t i = 0; i < program->routines.count; i++)
        if (program->routines.items[i].kind == IR_KERNEL)
            g_ptr_array_add(kernels, (void *)program->routines.items[i].name);
    cxx_launch_finder *finder = launches_find(self->job, self->module->unit.compiled_from, kernels);
    for (guint i = 0; i < self->units->len; i++) {
        unit *subject = self->units->pdata[i];
        subject->launches = launches_of(finder, subject->routine.name);
    }
    return finder;
}

/* --shared is for all the kernels of a module, so it is enough that one can be launched so. */
static bool check_launch(const module_check *self, GError **error)
{
    const amd_routine *smallest = NULL;
    for (guint i = 0; i < self->units->len; i++) {
        const amd_routine *next = &((const unit *)self->units->pdata[i])->routine;
        if (next->kind != IR_FUNCTION &&
            (!smallest || next->descriptor.lds_bytes < smallest->descriptor.lds_bytes))
            smallest = next;
    }
    uint32_t asked = self->job->options.shared_bytes;
    return !asked || !smallest || amd_check_lds(smallest, asked, error);
}

void amd_check(job *owner, code_unit *base)
{
    amd_input *loaded = (amd_input *)base;
    const amd_program *program = &loaded->program;
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(free_unit);
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    g_autofree atomic_uchar *marks =
        program->compiled ? NULL : g_new0(atomic_uchar, loaded->image.code.size / 4 + 1);
    /* A comment that silences a pedantic finding is in use, even when those are not shown. */
    module_check self = {.job = owner,
                         .module = loaded,
                         .pedantic = owner->options.pedantic || ignores_are_in(loaded->source),
                         .units = units,

                         .by_address = by_address,
                         .marks = marks};

    for (size_t i = 0; i < program->routines.count; i++) {
        const amd_routine *routine = &program->routines.items[i];
        bool comes_later = marks && routine->kind == IR_FUNCTION && !owner->options.kernel;
        if (!comes_later && job_selects(owner, routine))
            add_unit(&self, *routine);
    }

    image_mapping mapping = {0};
    g_autoptr(GError) error = NULL;
    if (check_launch(&self, &error) && wants_dry_runs(&self) &&
        image_map(&mapping, &loaded->image, &error))
        self.mapping = &mapping;
    if (error)
        findings_add_error(owner->found, loaded->unit.order, loaded->unit.path, error);
    cxx_launch_finder *finder =
        self.mapping && loaded->unit.compiled_from ? find_launches(&self) : NULL;

    check_new_units(&self);
    if (program->compiled) {
        check_callees(&self);
        for (size_t i = 0; i < units->len; i++)
            if (((unit *)units->pdata[i])->routine.kind == IR_KERNEL &&
                ((unit *)units->pdata[i])->callee_count)
                check_allocation_of_callees(&self, i);
    } else if (!owner->options.kernel) {
        check_uncalled_functions(&self);
        check_leftovers(&self);
    }

    report_units(&self);
    launches_free(finder);
    image_unmap(&mapping);
}
