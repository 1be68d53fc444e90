#include "isa/nvidia/common/fatbin_load.h"

#include "isa/nvidia/common/fatbin.h"
#include "isa/nvidia/common/formats.h"
#include "isa/nvidia/common/targets.h"
#include "job/coverage.h"
#include "job/parts.h"

enum { BEST_KNOWN_TARGET = 90 };

typedef struct {
    job *job;
    const char *path;
    findings_order order;
    size_t number; /* in its file */
    fatbin_siblings *siblings;
} fatbin_loader;

static char *target_of(const fatbin_entry *entry)
{
    return g_strdup_printf("sm_%u%s", entry->target, entry->suffix);
}

/* The newest that we know well, or else the oldest. As for the driver, sm_90a goes before sm_90. */
static bool is_better(const fatbin_entry *entry, const fatbin_entry *best)
{
    if (!best)
        return true;
    if (entry->target == best->target)
        return *entry->suffix && !*best->suffix;
    return MAX(entry->target, best->target) <= BEST_KNOWN_TARGET ? entry->target > best->target
                                                                 : entry->target < best->target;
}

static bool is_just_as_asked(const char *asked, const fatbin_entry *entry)
{
    g_autofree char *own = target_of(entry);
    return asked && g_str_equal(strchr(asked, '_'), strchr(own, '_'));
}

/* Code for sm_90 stands in for sm_90a only where there is none for that. */
static GPtrArray *wanted_entries(const fatbin_loader *self, GArray *entries)
{
    const char *asked = nvidia_asked_target(&self->job->options);
    GPtrArray *wanted = g_ptr_array_new();
    bool has_exact[FATBIN_OTHER + 1] = {false};
    for (guint i = 0; i < entries->len; i++) {
        const fatbin_entry *entry = &g_array_index(entries, fatbin_entry, i);
        has_exact[entry->kind] |= is_just_as_asked(asked, entry);
    }
    for (guint i = 0; i < entries->len; i++) {
        fatbin_entry *entry = &g_array_index(entries, fatbin_entry, i);
        g_autofree char *target = target_of(entry);
        if (coverage_admits(self->job, self->order, target, CODE_ONE_OF_SEVERAL) &&
            (!has_exact[entry->kind] || is_just_as_asked(asked, entry)))
            g_ptr_array_add(wanted, entry);
    }
    return wanted;
}

static void load_entry(const fatbin_loader *self, const fatbin_entry *entry)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) contents = fatbin_contents(entry, &error);
    g_autofree char *target = target_of(entry);
    code_part code = {.path = self->path,
                      .order = self->order,
                      .number = self->number,
                      .is_embedded = true,
                      .details = &(nvidia_details){.target = target,
                                                   .siblings = self->siblings,
                                                   .is_relocatable = entry->is_relocatable}};
    if (contents) {
        code.bytes = g_bytes_get_data(contents, &code.size);
        parts_load_code(self->job, entry->kind == FATBIN_PTX ? &embedded_ptx_format : &cubin_format,
                        &code, &error);
    }
    if (error)
        findings_add_failure(self->job->found, self->order, self->path, error->message);
}

/* LTO-IR beside PTX for the same target is the same code. Other kinds come with a cubin. */
static void note_unread_entries(const fatbin_loader *self, const GPtrArray *wanted, bool has_code)
{
    g_autoptr(GHashTable) ptx_targets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < wanted->len; i++)
        if (((const fatbin_entry *)wanted->pdata[i])->kind == FATBIN_PTX)
            g_hash_table_add(ptx_targets, target_of(wanted->pdata[i]));
    for (guint i = 0; i < wanted->len; i++) {
        const fatbin_entry *entry = wanted->pdata[i];
        g_autofree char *target = target_of(entry);
        if (entry->kind == FATBIN_LTO && (self->job->needs.accounts_for_kernels || !has_code) &&
            !g_hash_table_contains(ptx_targets, target))
            coverage_note_unread(self->job, self->order,
                                 "a fat binary holds LTO-IR, which is not read; check the source, "
                                 "or what the device link makes of it");
        else if (entry->kind == FATBIN_OTHER && !has_code)
            coverage_note_unread(self->job, self->order,
                                 "a fat binary holds code that is neither PTX nor a cubin; check "
                                 "the source");
    }
}

bool fatbin_load(job *owner, code_part *fatbin, GError **error)
{
    g_autoptr(GArray) entries = fatbin_entries(fatbin->bytes, fatbin->size, error);
    if (!entries)
        return false;
    fatbin_siblings siblings = {0};
    fatbin_loader self = {.job = owner,
                          .path = fatbin->path,
                          .order = fatbin->order,
                          .number = fatbin->number,
                          .siblings = &siblings};
    g_autoptr(GPtrArray) wanted = wanted_entries(&self, entries);
    const fatbin_entry *best[FATBIN_OTHER + 1] = {NULL};
    for (guint i = 0; i < wanted->len; i++) {
        const fatbin_entry *entry = wanted->pdata[i];
        if (is_better(entry, best[entry->kind]))
            best[entry->kind] = entry;
    }

    bool wants_machine_code = owner->needs.form == FORM_MACHINE_CODE;
    bool has_ptx = best[FATBIN_PTX] && !(wants_machine_code && best[FATBIN_CUBIN]);
    /* PTX says more of a kernel's arguments than the symbols do. */
    bool needs_cubins = !has_ptx || owner->needs.form == FORM_ANY;
    if (has_ptx)
        load_entry(&self, best[FATBIN_PTX]);
    for (guint i = 0; i < wanted->len; i++) {
        const fatbin_entry *entry = wanted->pdata[i];
        bool is_best = entry == best[entry->kind];
        if ((entry->kind == FATBIN_PTX && !is_best && owner->needs.accounts_for_kernels) ||
            (entry->kind == FATBIN_CUBIN && needs_cubins && (is_best || !wants_machine_code)))
            load_entry(&self, entry);
    }
    note_unread_entries(&self, wanted, best[FATBIN_PTX] || best[FATBIN_CUBIN]);
    if (siblings.state)
        siblings.free(siblings.state);
    return true;
}
