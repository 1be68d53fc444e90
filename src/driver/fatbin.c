#include "driver/fatbin.h"

#include "container/fatbin.h"
#include "driver/ptx/input.h"
#include "driver/sass/input.h"

enum { BEST_KNOWN_TARGET = 90 };

/* The newest that we know well, or else the oldest. */
static bool is_better(const fatbin_entry *entry, const fatbin_entry *best)
{
    return !best ||
           (MAX(entry->target, best->target) <= BEST_KNOWN_TARGET ? entry->target > best->target
                                                                  : entry->target < best->target);
}

static bool is_wanted(job *owner, const fatbin_entry *entry)
{
    const char *asked = owner->options.target;
    bool fits =
        !asked || (entry->target == text_first_number(asked) && job_nvidia_target(&owner->options));
    owner->has_other_target |= !fits;
    return fits;
}

static void load_entry(job *owner, const char *path, findings_order order,
                       const fatbin_entry *entry, size_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) contents = fatbin_contents(entry, &error);
    g_autofree char *shown = g_strdup_printf("%s(%zu.sm_%u.ptx)", path, number + 1, entry->target);
    gsize size = 0;
    const void *bytes = contents ? g_bytes_get_data(contents, &size) : NULL;
    if (contents && entry->is_ptx)
        ptx_load_embedded(owner, path, order, shown, bytes, size);
    else if (contents)
        sass_load_cubin(owner, &(sass_input){path, order, .is_embedded = true}, bytes, size,
                        &error);
    if (error)
        findings_add_failure(owner->found, order, path, error->message);
}

void load_fatbin(job *owner, const char *path, findings_order order, const part *fatbin,
                 size_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) entries = fatbin_entries(fatbin, &error);
    const fatbin_entry *best[2] = {NULL}; /* machine code, and PTX */
    if (!entries) {
        findings_add_failure(owner->found, order, path, error->message);
        return;
    }
    for (guint i = 0; i < entries->len; i++) {
        const fatbin_entry *entry = &g_array_index(entries, fatbin_entry, i);
        if (is_wanted(owner, entry) && is_better(entry, best[entry->is_ptx]))
            best[entry->is_ptx] = entry;
    }
    bool has_ptx = best[1] && !(owner->wants_sass && best[0]);
    if (has_ptx)
        load_entry(owner, path, order, best[1], number);
    for (guint i = 0; i < entries->len; i++) {
        const fatbin_entry *entry = &g_array_index(entries, fatbin_entry, i);
        /* PTX says more of a kernel's arguments than the symbols do. */
        if (!entry->is_ptx && is_wanted(owner, entry) && (!owner->wants_sass || entry == best[0]) &&
            !(has_ptx && (owner->visit_cubin || !owner->visit_sass)))
            load_entry(owner, path, order, entry, number);
    }
}
