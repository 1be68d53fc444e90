#include "job/dry_budget.h"

#include "base/demangle.h"
#include "base/limits.h"
#include "diag/rules.h"
#include "job/load.h"

#include <inttypes.h>

struct dry_budget {
    const ifl_input *inputs;
    size_t input_count;
    GMutex lock; /* for the rest */
    bool is_surveyed, runs_out;
    findings_order last; /* the module in which it does */
    uint64_t left;       /* bytes, at the start of that module */
    /* The kernels that went without, and the first of them. */
    uint64_t missed;
    findings_order first_order;
    char *first_path, *first_name;
};

dry_budget *dry_budget_new(const ifl_input *inputs, size_t count)
{
    dry_budget *self = g_new0(dry_budget, 1);
    self->inputs = inputs;
    self->input_count = count;
    g_mutex_init(&self->lock);
    return self;
}

typedef struct {
    dry_budget *dry_budget;
    uint64_t spent;
} survey;

static void spend(job *counter, code_unit *unit)
{
    survey *self = counter->context;
    dry_budget *budget = self->dry_budget;
    if (counter->is_over || !unit->type->dry_run_cost)
        return;
    /* The entries of one fat binary count as one module. */
    if (findings_compare_orders(unit->order, budget->last)) {
        budget->last = unit->order;
        budget->left = MIB(LIMIT_DRY_RUN_MIB) - self->spent;
    }
    self->spent += unit->type->dry_run_cost(unit);
    counter->is_over = budget->runs_out = self->spent > MIB(LIMIT_DRY_RUN_MIB);
}

static void survey_inputs(dry_budget *self, const job *owner)
{
    survey counts = {.dry_budget = self};
    ifl_options options = owner->options;
    job counter = {.needs = {.form = FORM_SYMBOLS, .in_order = true, .reads_only_binaries = true},
                   .visit = spend,
                   .context = &counts};
    options.progress = NULL;
    self->last.file = UINT32_MAX;
    ifl_report_free(
        load_inputs(&counter, owner->readers, self->inputs, self->input_count, &options));
    self->is_surveyed = true;
}

bool dry_budget_take(job *owner, findings_order module, uint64_t bytes)
{
    dry_budget *self = owner->dry_budget;
    if (owner->options.deep || owner->options.kernel || owner->options.no_dry_run)
        return true;
    g_mutex_lock(&self->lock);
    if (!self->is_surveyed && bytes)
        survey_inputs(self, owner);
    int side = self->runs_out && bytes ? findings_compare_orders(module, self->last) : -1;
    bool is_granted = side < 0 || (side == 0 && bytes <= self->left);
    if (side == 0)
        self->left = is_granted ? self->left - bytes : 0;
    g_mutex_unlock(&self->lock);
    return is_granted;
}

void dry_budget_note_missed(job *owner, findings_order module, const char *path, const char *name)
{
    dry_budget *self = owner->dry_budget;
    g_mutex_lock(&self->lock);
    if (!self->missed++ || findings_compare_orders(module, self->first_order) < 0) {
        g_free(self->first_path);
        g_free(self->first_name);
        self->first_order = module;
        self->first_path = g_strdup(path);
        self->first_name = g_strdup(name);
    }
    g_mutex_unlock(&self->lock);
}

static void report_missed(job *owner, const dry_budget *self)
{
    arena memory = {0};
    const char *name = demangle(&memory, self->first_name);
    const char *message = arena_printf(
        &memory,
        "%" PRIu64
        " kernel%s shared memory got no dry run, from %.*s on: one command gives that to "
        "%d MiB of code in binaries; --deep gives it to all, and --kernel to one",
        self->missed, self->missed == 1 ? " that uses" : "s that use", (int)MIN(strlen(name), 80),
        name, LIMIT_DRY_RUN_MIB);
    findings_add(owner->found, (findings_order){.file = self->first_order.file, .part = UINT64_MAX},
                 &(ifl_finding){.rule = rule_name(RULE_UNCHECKED_KERNEL),
                                .message = message,
                                .place.file = self->first_path});
    arena_free(&memory);
}

void dry_budget_finish(job *owner)
{
    dry_budget *self = g_steal_pointer(&owner->dry_budget);
    if (self->missed)
        report_missed(owner, self);
    g_mutex_clear(&self->lock);
    g_free(self->first_path);
    g_free(self->first_name);
    g_free(self);
}
