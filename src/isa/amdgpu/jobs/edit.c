#include "isa/amdgpu/jobs/edit.h"

#include "base/error.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/elf.h"

static bool can_be_read(const GByteArray *file, GError **error)
{
    image opened;
    amd_program program;
    bool is_read =
        is_cal(file->data, file->len)
            ? cal_program_read(&program, &opened, file->data, file->len, error)
            : image_open(&opened, &amd_image_abi, file->data, file->len, IMAGE_RELOCATE_ALL, error);
    image_close(&opened);
    return is_read;
}

GBytes *amd_edit_kernel(job *owner, const amd_input *loaded, kernel_editor edit, void *context,
                        GError **error)
{
    const amd_routine *kernel =
        loaded->is_whole_file ? amd_choose_kernel(owner, &loaded->program, error) : NULL;
    if (!kernel)
        return NULL;
    g_autoptr(GByteArray) file =
        g_byte_array_append(g_byte_array_new(), loaded->object.bytes, (guint)loaded->object.size);
    if (!edit(context, kernel, file, error) || !can_be_read(file, error))
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&file));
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

GBytes *amd_patch_unit(job *owner, code_unit *unit, const char *const *settings, GError **error)
{
    return amd_edit_kernel(owner, (const amd_input *)unit, apply_settings, (void *)settings, error);
}
