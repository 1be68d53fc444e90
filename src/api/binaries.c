/* The public functions that make or edit a binary. */
#include "api/load.h"
#include "base/guest.h"

typedef struct {
    const char *const *settings; /* to patch with, or NULL */
    replacement *source;         /* to assemble into the binary, or NULL */
    GBytes *made;
} request;

static bool edits_binary(const request *self)
{
    return self->settings || self->source;
}

static void write_unit(job *owner, code_unit *unit)
{
    request *self = owner->context;
    const binary_writer *writer = unit->frontend->writer;
    g_autoptr(GError) error = NULL;
    if (!writer || self->made)
        return;
    if (self->settings)
        self->made = writer->patch(owner, unit, self->settings, &error);
    else if (self->source)
        self->made = writer->assemble_into(owner, unit, self->source, &error);
    else
        self->made = writer->link(unit, &error);
    if (error)
        findings_add_failure(owner->found, unit->order, unit->path, error->message);
}

static void link_and_check(job *owner, code_unit *unit)
{
    write_unit(owner, unit);
    unit->frontend->check(owner, unit);
}

static void check_something_was_made(job *owner, const char *path)
{
    const request *self = owner->context;
    if (self->made)
        return;
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (const code_reader *const *reader = owner->readers; *reader; reader++) {
        const binary_writer *writer = (*reader)->frontend->writer;
        if (!writer)
            continue;
        g_string_append(kinds, kinds->len ? " or " : "");
        g_string_append(kinds, edits_binary(self) ? writer->edits : writer->assembles);
    }
    g_autofree char *message = g_strdup_printf(
        edits_binary(self) ? "only a kernel in %s can be edited" : "only %s can be assembled",
        kinds->str);
    job_fail_idle(owner, path, message);
}

/* The writer gets the new file unless something has failed. */
static ifl_report *make(request *self, const ifl_input *input, const ifl_options *options,
                        ifl_writer writer)
{
    bool edits = edits_binary(self);
    job making = {.needs = {.form = edits ? FORM_SYMBOLS : FORM_ANY,
                            .in_order = true,
                            .is_partial = edits,
                            .compiles_nothing = true},
                  .visit = edits ? write_unit : link_and_check,
                  .conclude = check_something_was_made,
                  .context = self};
    ifl_report *report = job_run(&making, input, 1, options);
    if (!report->failure_count)
        writer.write(writer.context, g_bytes_get_data(self->made, NULL),
                     g_bytes_get_size(self->made));
    return report;
}

ifl_report *ifl_patch(const ifl_input *input, const ifl_options *options,
                      const char *const *settings, ifl_writer writer)
{
    GUEST_JOB(options);
    request self = {.settings = settings};
    ifl_report *report = make(&self, input, options, writer);
    g_bytes_unref(self.made);
    return report;
}

ifl_report *ifl_assemble(const ifl_input *input, const ifl_input *into, const ifl_options *options,
                         ifl_writer writer)
{
    GUEST_JOB(options);
    replacement source = {.input = input, .options = options ? *options : (ifl_options){0}};
    request self = {.source = into ? &source : NULL};
    ifl_report *report = make(&self, into ? into : input, options, writer);
    g_autoptr(GBytes) made = self.made;

    if (source.report && source.report->failure_count) {
        ifl_report_free(report);
        return source.report;
    }
    ifl_report_free(source.report);
    if (!into || report->failure_count)
        return report;

    /* Only in the binary has the code its sizes and arguments, so that is what gets checked. */
    ifl_report_free(report);
    ifl_input edited = {.path = into->path};
    edited.data = g_bytes_get_data(made, &edited.size);
    return ifl_check(&edited, 1, options);
}
