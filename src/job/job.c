#include "job/job.h"

#include "base/demangle.h"
#include "base/guest.h"
#include "diag/rules.h"

void job_advance(job *self, uint64_t bytes, uint64_t kernels)
{
    if (!self->options.progress)
        return;
    g_mutex_lock(&self->lock);
    self->progress.bytes_done += bytes;
    self->progress.kernels += kernels;
    self->options.progress(self->options.progress_context, &self->progress);
    g_mutex_unlock(&self->lock);
}

bool job_selects_name(job *self, const char *symbol)
{
    const char *wanted = self->options.kernel;
    if (guest_must_stop())
        return false;
    if (!wanted || self->is_over)
        return !self->is_over;
    bool selected = demangle_is_named(symbol, wanted);
    if (selected)
        self->has_kernel = true;
    return selected;
}

const target_scheme *job_target_scheme(const job *self, const char *name)
{
    for (const code_reader *const *reader = self->readers; *reader; reader++)
        if ((*reader)->targets && (*reader)->targets->knows(name, NULL))
            return (*reader)->targets;
    return NULL;
}

void job_note_unchecked_at(job *self, ifl_place place, findings_order order, const char *message)
{
    findings_add(self->found, order,
                 &(ifl_finding){
                     .rule = rule_name(RULE_UNCHECKED_KERNEL), .message = message, .place = place});
    self->has_code = true;
}

void job_note_unchecked(job *self, const char *path, findings_order order, const char *message)
{
    job_note_unchecked_at(self, (ifl_place){.file = path}, order, message);
}

void job_note_kernels(job *self, ifl_place place, findings_order order, const char *const *names,
                      size_t count, const char *rest)
{
    enum { MOST_NAMES = 3 };
    arena memory = {0};
    const char *shown[MOST_NAMES + 2] = {NULL};
    size_t shown_count = 0;
    for (size_t i = 0; i < count && shown_count <= MOST_NAMES; i++) {
        const char *name = demangle_briefly(&memory, names[i]);
        if (!g_strv_contains(shown, name)) {
            shown[shown_count] = shown_count < MOST_NAMES ? name : "...";
            shown_count++;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)shown);
    job_note_unchecked_at(
        self, place, order,
        arena_printf(&memory, "%zu kernel%s (%s) %s", count, count == 1 ? "" : "s", list, rest));
    arena_free(&memory);
}

void job_fail_idle(job *self, const char *path, const char *message)
{
    if (!findings_has_failure(self->found))
        findings_add_failure(self->found, (findings_order){.file = UINT32_MAX, .part = 0}, path,
                             message);
}

ifl_report *job_finish(job *self)
{
    g_autoptr(GError) error = NULL;
    if (!self->has_stopped_soundly && !guest_can_take(0, &error))
        findings_replace_all(self->found, error);
    return findings_finish(self->found);
}

void job_list_kernel(job *self, const ifl_kernel *kernel)
{
    const kernel_visitor *to = self->context;
    to->visit(to->context, kernel);
    findings_count(self->found, &(ifl_summary){.kernels = 1});
}

ir_workspace *job_take_workspace(job *self)
{
    ir_workspace *workspace = g_async_queue_try_pop(self->workspaces);
    return workspace ? workspace : g_new0(ir_workspace, 1);
}

void job_return_workspace(job *self, ir_workspace *workspace)
{
    g_async_queue_push(self->workspaces, workspace);
}

void job_free_workspaces(job *self)
{
    for (ir_workspace *next; (next = g_async_queue_try_pop(self->workspaces));) {
        ir_workspace_free(next);
        g_free(next);
    }
    g_clear_pointer(&self->workspaces, g_async_queue_unref);
}
