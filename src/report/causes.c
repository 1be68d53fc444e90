#include "report/causes.h"

#include "diag/findings.h"
#include "report/severity.h"

#include <inttypes.h>

static void clear_group(void *group)
{
    g_ptr_array_unref(((cause_group *)group)->instances);
}

/* Unchecked places of one cause can have different reasons, which only the message gives. */
static char *group_key(const ifl_finding *finding)
{
    bool is_unchecked = ifl_rule_matches(finding->rule, "unchecked");
    return g_strdup_printf("%" PRIu64 " %s %s", finding->kernel_id, cause_of(finding),
                           is_unchecked ? finding->message : "");
}

GArray *causes_group(const ifl_finding *findings, size_t count, bool is_folded)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(cause_group));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        const ifl_finding *finding = &findings[i];
        g_autofree char *key = is_folded && finding->kernel_id ? group_key(finding) : NULL;
        void *index;
        if (!key || !g_hash_table_lookup_extended(indices, key, NULL, &index)) {
            index = GUINT_TO_POINTER(groups->len);
            cause_group added = {.worst = finding, .instances = g_ptr_array_new()};
            g_array_append_val(groups, added);
            if (key)
                g_hash_table_insert(indices, g_steal_pointer(&key), index);
        }

        cause_group *group = &g_array_index(groups, cause_group, GPOINTER_TO_UINT(index));
        g_ptr_array_add(group->instances, (void *)finding);
        if (finding_is_more_dangerous(finding->severity, finding->distance, group->worst->severity,
                                      group->worst->distance))
            group->worst = finding;
    }
    return groups;
}

typedef struct {
    const char *cause;
    ifl_severity severity; /* the gravest */
    size_t instances, kernels;
} table_row;

static int compare_rows(const void *left, const void *right)
{
    const table_row *a = *(table_row *const *)left, *b = *(table_row *const *)right;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    if (a->kernels != b->kernels)
        return a->kernels > b->kernels ? -1 : 1;
    if (a->instances != b->instances)
        return a->instances > b->instances ? -1 : 1;
    return strcmp(a->cause, b->cause);
}

static GPtrArray *rows_of(const ifl_report *report)
{
    g_autoptr(GArray) groups = causes_group(report->findings, report->finding_count, true);
    g_autoptr(GHashTable) by_cause = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < groups->len; i++) {
        const cause_group *group = &g_array_index(groups, cause_group, i);
        table_row *row = g_hash_table_lookup(by_cause, cause_of(group->worst));
        if (!row) {
            row = g_new0(table_row, 1);
            row->cause = cause_of(group->worst);
            g_hash_table_insert(by_cause, (void *)row->cause, row);
            g_ptr_array_add(rows, row);
        }
        row->severity = MAX(row->severity, group->worst->severity);
        row->instances += group->instances->len;
        row->kernels += group->worst->kernel_id != 0;
    }
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}

void causes_append_table(GString *out, const ifl_report *report)
{
    g_autoptr(GPtrArray) rows = rows_of(report);
    g_string_append(out, "findings  kernels  severity  cause\n");
    for (guint i = 0; i < rows->len; i++) {
        const table_row *row = rows->pdata[i];
        g_autofree char *kernels =
            row->kernels ? g_strdup_printf("%zu", row->kernels) : g_strdup("-");
        g_string_append_printf(out, "%8zu  %7s  %-8s  %s\n", row->instances, kernels,
                               severity_name(row->severity), row->cause);
    }
    g_string_append(out, "`inflight rules CAUSE` explains one\n\n");
}
