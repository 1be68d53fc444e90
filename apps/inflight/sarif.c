/* SARIF's fixes are exact edits, so they come from a run of the fixer that writes nothing. */
#include "team.h"

typedef struct {
    GArray *changes;
    GStringChunk *texts;
} repairs;

static void keep_change(void *context, const ifl_change *change)
{
    repairs *self = context;
    if (!change->repairs)
        return;
    ifl_change kept = *change;
    kept.path = g_string_chunk_insert(self->texts, change->path);
    kept.before = g_string_chunk_insert_len(self->texts, change->before, (gssize)kept.before_size);
    kept.after = g_string_chunk_insert_len(self->texts, change->after, (gssize)kept.after_size);
    g_array_append_val(self->changes, kept);
}

/* The source files that have advice. A pipe cannot be read again. */
static GArray *repairable_files(const ifl_report *report)
{
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(ifl_input));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < report->finding_count; i++) {
        const ifl_finding *finding = &report->findings[i];
        ifl_input input = {.path = finding->place.file};
        /* A place with no text may be outside the project, and to name it would have it read. */
        if (finding->fix && finding->place.text && finding->place.line && input.path &&
            !finding->place.symbol && g_hash_table_add(seen, (char *)input.path) &&
            g_file_test(input.path, G_FILE_TEST_IS_REGULAR))
            g_array_append_val(inputs, input);
    }
    return inputs;
}

void cli_write_sarif(const ifl_report *report, const cli_request *request, FILE *stream)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(ifl_change));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GArray) inputs = repairable_files(report);
    ifl_options options = request->options;
    options.progress = NULL;
    options.target_is_default = true; /* the check has judged that, by what the user named */
    if (request->offers_fixes && inputs->len)
        ifl_report_free(ifl_fix((ifl_input *)inputs->data, inputs->len, &options, keep_change,
                                &(repairs){.changes = changes, .texts = texts}));
    ifl_write_sarif(report, (ifl_change *)changes->data, changes->len, cli_writer(stream));
}
