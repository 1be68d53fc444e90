#include "api/patch.h"

#include "base/error.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/jobs/input.h"
#include "job/load.h"

typedef struct {
    kernel_editor edit;
    void *context;
    GByteArray *file;
} request;

static bool can_be_read(const GByteArray *file, GError **error)
{
    image opened;
    amd_program program;
    bool is_read = is_cal(file->data, file->len)
                       ? cal_program_read(&program, &opened, file->data, file->len, error)
                       : image_open(&opened, file->data, file->len, IMAGE_RELOCATE_ALL, error);
    image_close(&opened);
    return is_read;
}

static void edit_module(job *owner, code_unit *unit)
{
    if (unit->frontend != &amd_frontend)
        return;
    const amd_input *loaded = (const amd_input *)unit;
    request *self = owner->context;
    g_autoptr(GError) error = NULL;
    const amd_routine *kernel =
        loaded->is_whole_file ? amd_choose_kernel(owner, &loaded->program, &error) : NULL;
    g_autoptr(GByteArray) file = kernel
                                     ? g_byte_array_append(g_byte_array_new(), loaded->object.bytes,
                                                           (guint)loaded->object.size)
                                     : NULL;
    if (kernel && self->edit(self->context, kernel, file, &error) && can_be_read(file, &error))
        self->file = g_steal_pointer(&file);
    if (error)
        findings_add_failure(owner->found, loaded->unit.order, loaded->unit.path, error->message);
}

static void check_something_was_edited(job *owner, const char *path)
{
    if (!((request *)owner->context)->file)
        job_fail_idle(
            owner, path,
            "only a kernel in a single AMD code object or a Catalyst binary can be edited");
}

ifl_report *patch_kernel(const ifl_input *input, const ifl_options *options, kernel_editor edit,
                         void *context, GByteArray **edited)
{
    request self = {edit, context};
    ifl_report *report;
    job editing = {.needs.in_order = true,
                   .needs.is_partial = true,
                   .needs.compiles_nothing = true,
                   .needs.form = FORM_SYMBOLS,
                   .visit = edit_module,
                   .conclude = check_something_was_edited,
                   .context = &self};
    report = job_run(&editing, input, 1, options);
    if (report->failure_count)
        g_clear_pointer(&self.file, g_byte_array_unref);
    *edited = self.file;
    return report;
}

static bool apply_settings(void *context, const amd_routine *kernel, GByteArray *file,
                           GError **error)
{
    amd_patch patch = {0};
    for (const char *const *setting = context; *setting; setting++)
        if (!amd_patch_add(&patch, *setting, kernel, error))
            return false;
    if (kernel->catalyst)
        amd_patch_catalyst(&patch, kernel, file);
    return kernel->catalyst || amd_patch_code_object(&patch, kernel, file, error);
}

ifl_report *ifl_patch(const ifl_input *input, const ifl_options *options,
                      const char *const *settings, ifl_writer writer)
{
    g_autoptr(GByteArray) file = NULL;
    ifl_report *report = patch_kernel(input, options, apply_settings, (void *)settings, &file);
    if (file)
        writer.write(writer.context, (const char *)file->data, file->len);
    return report;
}
