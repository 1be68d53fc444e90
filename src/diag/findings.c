#include "diag/findings.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "diag/rules.h"

#include <string.h>

typedef struct {
    findings_order order;
    size_t arrival;
    ifl_finding finding;
    ifl_failure failure;      /* in its place, if it has a message */
    const char *template_key; /* of a finding in an asm statement that it would repeat, or NULL */
    uint32_t last_line;       /* of the asm statement that it is at, or 0 */
} entry;

struct findings {
    ifl_report report; /* first, so that the report leads back here */
    GMutex lock;
    arena memory;
    GStringChunk *strings;
    GArray *entries;
    const char *last_line;
    bool is_full; /* findings have been lost for want of memory */
};

findings *findings_new(void)
{
    findings *self = g_new0(findings, 1);
    g_mutex_init(&self->lock);
    self->strings = g_string_chunk_new(4096);
    self->entries = g_array_new(FALSE, FALSE, sizeof(entry));
    return self;
}

static void keep(findings *self, const char **text)
{
    if (*text)
        *text = g_string_chunk_insert_const(self->strings, *text);
}

static void keep_place(findings *self, ifl_place *place)
{
    keep(self, &place->file);
    /* A generated file may be one long line, which is slow to hash for each finding. */
    if (place->text && g_strcmp0(place->text, self->last_line) != 0)
        self->last_line = g_string_chunk_insert_const(self->strings, place->text);
    place->text = place->text ? self->last_line : NULL;
    keep(self, &place->symbol);
    keep(self, &place->demangled);
    keep(self, &place->target);
    keep(self, &place->instruction);
}

/* The list doubles as it grows, and is copied when it is finished. */
static bool has_room_for_more(findings *self)
{
    enum { ASKED_EVERY = 1024 };
    uint64_t count = self->entries->len;
    if (count && count % ASKED_EVERY == 0 && !self->is_full)
        self->is_full = !guest_has_room(count * BUDGET_FINDING);
    return !self->is_full;
}

static ifl_finding copy_of(findings *self, const ifl_finding *finding)
{
    ifl_finding copy = *finding;
    ifl_note *notes =
        arena_copy(&self->memory, finding->notes, finding->note_count * sizeof *notes);
    for (size_t i = 0; i < finding->note_count; i++) {
        keep_place(self, &notes[i].place);
        keep(self, &notes[i].message);
        keep(self, &notes[i].label);
    }
    copy.notes = notes;
    keep_place(self, &copy.place);
    keep(self, &copy.message);
    keep(self, &copy.label);
    keep(self, &copy.fix);
    keep(self, &copy.fix_code);
    keep(self, &copy.kernel);
    if (!finding->cause)
        copy.cause = finding->rule;
    if (finding->lesser) {
        ifl_finding lesser = copy_of(self, finding->lesser);
        copy.lesser = arena_copy(&self->memory, &lesser, sizeof lesser);
    }
    return copy;
}

static void add_finding(findings *self, entry added)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!has_room_for_more(self))
        return;

    added.arrival = self->entries->len;
    added.finding = copy_of(self, &added.finding);
    keep(self, &added.template_key);
    g_array_append_val(self->entries, added);
}

void findings_add(findings *self, findings_order order, const ifl_finding *finding)
{
    add_finding(self, (entry){.order = order, .finding = *finding});
}

void findings_add_of_statement(findings *self, findings_order order, const ifl_finding *finding,
                               uint32_t last_line)
{
    add_finding(self, (entry){.order = order, .finding = *finding, .last_line = last_line});
}

static char *unwritten_key(ifl_place statement, bool is_named_there)
{
    g_autofree char *path = g_canonicalize_filename(statement.file, NULL);
    return g_strdup_printf("%s %u unwritten %d", path, statement.line, is_named_there);
}

void findings_add_unwritten(findings *self, findings_order order, const ifl_finding *finding,
                            ifl_place statement, bool is_named_there)
{
    g_autofree char *key = unwritten_key(statement, is_named_there);
    add_finding(self, (entry){.order = order, .finding = *finding, .template_key = key});
}

static void add_failure(findings *self, findings_order order, ifl_failure failure)
{
    g_mutex_lock(&self->lock);
    entry added = {.order = order, .arrival = self->entries->len, .failure = failure};
    keep(self, &added.failure.file);
    keep(self, &added.failure.message);
    g_array_append_val(self->entries, added);
    self->report.summary.failed++;
    g_mutex_unlock(&self->lock);
}

void findings_add_failure(findings *self, findings_order order, const char *file,
                          const char *message)
{
    add_failure(self, order,
                (ifl_failure){.file = file, .message = message, .status = IFL_STATUS_INVALID});
}

void findings_add_error(findings *self, findings_order order, const char *file, const GError *error)
{
    add_failure(self, order,
                (ifl_failure){.file = file, .message = error->message, .status = status_of(error)});
}

void findings_replace_all(findings *self, const GError *error)
{
    g_array_set_size(self->entries, 0);
    self->report.summary = (ifl_summary){0};
    self->is_full = false;
    findings_add_error(self, (findings_order){0}, NULL, error);
}

bool findings_has_failure(const findings *self)
{
    return self->report.summary.failed != 0;
}

void findings_count(findings *self, const ifl_summary *more)
{
    g_mutex_lock(&self->lock);
    ifl_summary *summary = &self->report.summary;
    summary->files += more->files;
    summary->kernels += more->kernels;
    summary->functions += more->functions;
    summary->instructions += more->instructions;

    summary->statements += more->statements;
    summary->without_memory += more->without_memory;

    summary->shared_accesses += more->shared_accesses;
    summary->shared_resolved += more->shared_resolved;
    summary->dry_runs += more->dry_runs;
    summary->guessed_sizes += more->guessed_sizes;
    summary->single_waves += more->single_waves;
    summary->global_judged_early += more->global_judged_early;
    summary->without_pointers += more->without_pointers;
    summary->shared_unreached += more->shared_unreached;
    summary->shared_resolved_early += more->shared_resolved_early;
    summary->shared_fragments += more->shared_fragments;
    summary->sass_functions += more->sass_functions;
    summary->global_partly_checked += more->global_partly_checked;
    summary->barriers_partly_checked += more->barriers_partly_checked;
    summary->flags_partly_checked += more->flags_partly_checked;
    summary->arrays_partly_checked += more->arrays_partly_checked;
    summary->unwritten_partly_checked += more->unwritten_partly_checked;
    summary->approximations += more->approximations;
    summary->fused_sums += more->fused_sums;
    summary->tensor_copies += more->tensor_copies;
    summary->untyped_statements += more->untyped_statements;
    summary->numbered_statements += more->numbered_statements;
    summary->unfollowed_carries += more->unfollowed_carries;
    summary->other_targets += more->other_targets;
    summary->uncompared_arguments += more->uncompared_arguments;

    summary->workgroups += more->workgroups;
    summary->executed += more->executed;
    g_mutex_unlock(&self->lock);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int by_order = findings_compare_orders(a->order, b->order);
    if (by_order)
        return by_order;
    return a->arrival < b->arrival ? -1 : 1;
}

static void count_severity(ifl_summary *summary, ifl_severity severity)
{
    summary->errors += severity == IFL_ERROR;
    summary->warnings += severity == IFL_WARNING;
    summary->notes += severity == IFL_NOTE;
}

static bool repeats_earlier_file(GHashTable *first_files, const entry *next)
{
    const ifl_finding *finding = &next->finding;
    if (!next->order.is_compiled || !finding->place.line)
        return false;
    g_autofree char *path = g_canonicalize_filename(finding->place.file, NULL);
    g_autofree char *key = g_strdup_printf("%s %u %u %s %s", path, finding->place.line,
                                           finding->place.column, finding->rule, finding->message);
    const entry *first = g_hash_table_lookup(first_files, key);
    if (!first)
        g_hash_table_insert(first_files, g_steal_pointer(&key), (void *)next);
    return first && first->order.file != next->order.file;
}

static char *hazard_key(const ifl_finding *finding)
{
    g_autofree char *path = g_canonicalize_filename(finding->place.file, NULL);
    return g_strdup_printf("%s %u %s %d", path, finding->place.line, finding->cause,
                           (int)finding->severity);
}

static bool is_hazard_at_line(const entry *next)
{
    return !next->failure.message && next->finding.place.line &&
           ifl_rule_matches(next->finding.rule, "hazard");
}

static bool is_unwritten_in_template(const entry *next)
{
    static const rule_id rules[] = {RULE_UNSET_REGISTER, RULE_OUTPUT_READ, RULE_OUTPUT_UNSET};
    for (size_t i = 0; !next->failure.message && i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(next->finding.rule, rule_name(rules[i])))
            return true;
    return false;
}

static void add_unwritten_key(GHashTable *keys, const ifl_finding *finding, ifl_place place)
{
    g_hash_table_add(keys, unwritten_key(place, true));
    if (g_str_equal(finding->rule, rule_name(RULE_OUTPUT_UNSET)))
        g_hash_table_add(keys, unwritten_key(place, false));
}

/* Compiled code gives any line of the statement, or of a macro's call, which a note has. */
static void add_unwritten_keys(GHashTable *keys, const entry *next)
{
    const ifl_finding *finding = &next->finding;
    for (ifl_place at = finding->place; at.line <= MAX(next->last_line, finding->place.line);
         at.line++)
        add_unwritten_key(keys, finding, at);
    for (size_t i = 0; i < finding->note_count; i++)
        add_unwritten_key(keys, finding, finding->notes[i].place);
}

static GHashTable *find_template_faults(const findings *self)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; self->report.summary.statements && i < self->entries->len; i++) {
        const entry *next = &g_array_index(self->entries, entry, i);
        if (next->order.is_compiled || next->finding.kernel)
            continue;
        if (is_hazard_at_line(next))
            g_hash_table_add(keys, hazard_key(&next->finding));
        else if (is_unwritten_in_template(next))
            add_unwritten_keys(keys, next);
    }
    return keys;
}

/* A fault within an asm statement is in the compiled code too, but without the source's names. */
static bool repeats_template(GHashTable *template_faults, const entry *next)
{
    if (!g_hash_table_size(template_faults))
        return false;
    if (next->template_key)
        return g_hash_table_contains(template_faults, next->template_key);
    if (!next->order.is_compiled || !is_hazard_at_line(next))
        return false;
    g_autofree char *key = hazard_key(&next->finding);
    return g_hash_table_contains(template_faults, key);
}

/* Numbers the kernels in the order of their first findings. The entries must be sorted. */
static void number_kernels(findings *self)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL); /* by name, within one part */
    findings_order part = {0};
    size_t count = 0;
    for (guint i = 0; i < self->entries->len; i++) {
        entry *next = &g_array_index(self->entries, entry, i);
        if (next->order.file != part.file || next->order.part != part.part)
            g_hash_table_remove_all(ids);
        part = next->order;

        const char *name = next->finding.kernel; /* keep() made equal names one pointer */
        if (name && !g_hash_table_contains(ids, name))
            g_hash_table_insert(ids, (void *)name, GSIZE_TO_POINTER(++count));
        next->finding.kernel_id = GPOINTER_TO_SIZE(g_hash_table_lookup(ids, name));
    }
}

ifl_report *findings_finish(findings *self)
{
    if (self->is_full) {
        g_autoptr(GError) error = NULL;
        (void)fail_with(&error, IFL_STATUS_NO_MEMORY, "out of memory after %u findings",
                        self->entries->len);
        findings_replace_all(self, error);
    }

    LIST(ifl_finding) found = {0}, unchecked = {0};
    LIST(ifl_failure) failures = {0};
    ifl_summary summary = self->report.summary;
    g_autoptr(GHashTable) first_files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) template_faults = find_template_faults(self);

    g_array_sort(self->entries, compare_entries);
    number_kernels(self);
    for (guint i = 0; i < self->entries->len; i++) {
        const entry *next = &g_array_index(self->entries, entry, i);
        if (repeats_earlier_file(first_files, next) || repeats_template(template_faults, next))
            continue;
        if (next->failure.message) {
            *LIST_ADD(&self->memory, failures) = next->failure;
        } else if (ifl_rule_matches(next->finding.rule, "unchecked")) {
            *LIST_ADD(&self->memory, unchecked) = next->finding;
        } else {
            *LIST_ADD(&self->memory, found) = next->finding;
            count_severity(&summary, next->finding.severity);
        }
    }

    g_array_free(self->entries, TRUE);
    summary.unchecked = unchecked.count;
    self->report = (ifl_report){.findings = found.items,
                                .finding_count = found.count,
                                .unchecked = unchecked.items,
                                .unchecked_count = unchecked.count,
                                .failures = failures.items,
                                .failure_count = failures.count,
                                .summary = summary};
    return &self->report;
}

static void add_report(findings *self, uint32_t number, ifl_report *report)
{
    findings_order order = {.file = number};
    const ifl_finding *lists[] = {report->findings, report->unchecked};
    const size_t counts[] = {report->finding_count, report->unchecked_count};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < counts[list]; i++)
            findings_add(self, order, &lists[list][i]);
    for (size_t i = 0; i < report->failure_count; i++)
        add_failure(self, order, report->failures[i]);
    findings_count(self, &report->summary);
    self->report.summary.dropped += report->summary.dropped;
    ifl_report_free(report);
}

ifl_report *ifl_report_join(ifl_report *first, ifl_report *second)
{
    findings *joined = findings_new();
    add_report(joined, 0, first);
    add_report(joined, 1, second);
    return findings_finish(joined);
}

arena *findings_memory(ifl_report *report)
{
    return &((findings *)report)->memory;
}

typedef bool reviser(void *context, const ifl_finding *finding, ifl_severity *severity);

typedef struct {
    reviser *keeps;
    void *context;
    uint64_t dropped; /* of those that were listed */
} revision;

/* Links what is kept of a finding and its lesser ones, from the gravest, and gives the first. */
static const ifl_finding *revise_chain(revision *self, ifl_finding *listed)
{
    const ifl_finding *first = NULL;
    for (ifl_finding *next = listed, *rest; next; next = rest) {
        rest = (ifl_finding *)next->lesser;
        ifl_severity severity = next->severity;
        if (!self->keeps(self->context, next, &severity)) {
            self->dropped += next == listed;
            continue;
        }

        const ifl_finding **link = &first;
        while (*link && (*link)->severity >= severity)
            link = &((ifl_finding *)*link)->lesser;
        next->severity = severity;
        next->kernel_id = listed->kernel_id;
        next->lesser = *link;
        *link = next;
    }
    return first;
}

/* The findings are the report's own, and constant only to its readers. */
static size_t revise_list(revision *self, const ifl_finding *list, size_t count, arena *memory)
{
    ifl_finding *kept = (ifl_finding *)list;
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        /* It may become the lesser one, and so needs a place outside the list. */
        ifl_finding *listed =
            kept[i].lesser ? arena_copy(memory, &kept[i], sizeof *kept) : &kept[i];
        const ifl_finding *first = revise_chain(self, listed);
        if (first)
            kept[kept_count++] = *first;
    }
    return kept_count;
}

/* A hazard may have given way to a lesser one, which has the same repair. */
static bool is_refused_by(const ifl_finding *finding, const ifl_refusal *refusal)
{
    const ifl_place *own = &finding->place, *other = &refusal->place;
    bool are_hazards =
        ifl_rule_matches(finding->rule, "hazard") && ifl_rule_matches(refusal->rule, "hazard");
    return (finding->rule == refusal->rule || are_hazards) && own->file == other->file &&
           own->line == other->line && own->symbol == other->symbol && own->offset == other->offset;
}

/* The findings that are left are in the order of their refusals, and share their strings. */
static void revise_refusals(ifl_report *report)
{
    ifl_refusal *kept = (ifl_refusal *)report->refusals;
    size_t count = 0;
    for (size_t i = 0; i < report->refusal_count; i++) {
        const ifl_finding *next = count < report->finding_count ? &report->findings[count] : NULL;
        if (!kept[i].rule || (next && is_refused_by(next, &kept[i])))
            kept[count++] = kept[i];
    }
    report->refusal_count = count;
}

void ifl_report_revise(ifl_report *report, reviser *keep, void *context)
{
    ifl_summary *summary = &report->summary;
    revision self = {.keeps = keep, .context = context};
    arena *memory = findings_memory(report);
    report->finding_count = revise_list(&self, report->findings, report->finding_count, memory);
    report->unchecked_count =
        revise_list(&self, report->unchecked, report->unchecked_count, memory);
    revise_refusals(report);

    summary->dropped += self.dropped;
    summary->unchecked = report->unchecked_count;
    summary->errors = summary->warnings = summary->notes = 0;
    for (size_t i = 0; i < report->finding_count; i++)
        count_severity(summary, report->findings[i].severity);
}

void ifl_report_free(ifl_report *report)
{
    findings *self = (findings *)report;
    if (!self)
        return;
    g_mutex_clear(&self->lock);
    g_string_chunk_free(self->strings);
    arena_free(&self->memory);
    g_free(self);
}

bool ifl_rule_matches(const char *rule, const char *name)
{
    return g_str_has_prefix(rule, name) &&
           (rule[strlen(name)] == '\0' || rule[strlen(name)] == '/');
}
