#include "isa/amdgpu/patch.h"

#include "base/error.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/run/dispatch.h"

static bool read_number(const char *key, const char *text, uint32_t least, uint32_t most,
                        uint32_t *value, GError **error)
{
    guint64 read = 0;
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    const char *digits = is_hex ? text + 2 : text;
    if (!g_ascii_string_to_unsigned(digits, is_hex ? 16 : 10, least, most, &read, NULL))
        return fail(error, "%s takes a number from %u to %u for this kernel, not %s", key, least,
                    most, text);
    *value = (uint32_t)read;
    return true;
}

static bool read_block(amd_patch *self, const char *text, uint32_t most, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ",x", 3);
    uint32_t block[3] = {1, 1, 1}, threads = 1;
    for (size_t axis = 0; !axis || parts[axis]; threads *= block[axis++])
        if (!read_number("workgroup", *parts ? parts[axis] : "", 1, most / threads, &block[axis],
                         error))
            return false;
    if (parts[1])
        memcpy(self->block, block, sizeof block);
    self->is_given[PATCH_WORKGROUP] = true;
    self->values[PATCH_WORKGROUP] = threads;
    return true;
}

bool amd_patch_add(amd_patch *self, const char *setting, const amd_routine *kernel, GError **error)
{
    enum { MOST_CATALYST_SGPRS = 102 }; /* its note leaves VCC out */
    const amd_isa *isa = &amd_isas[kernel->mode.target.processor->isa];
    uint32_t most_sgprs =
        kernel->catalyst ? MOST_CATALYST_SGPRS : isa->sgprs.most + isa->sgprs.reserved;
    const struct {
        const char *name;
        uint32_t least, most;
    } counts[] = {
        [PATCH_LDS] = {"lds", 0, amd_most_shared_bytes(kernel)},
        [PATCH_VGPRS] = {"vgprs", 1, isa->vgprs.most},
        [PATCH_SGPRS] = {"sgprs", 1, most_sgprs},
    };

    g_autofree char *key = g_ascii_strdown(setting, (gssize)strcspn(setting, "="));
    g_autoptr(GString) known = g_string_new("lds, vgprs, sgprs, workgroup");
    const char *text = setting + strlen(key) + (setting[strlen(key)] == '=');
    uint32_t value = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (g_str_equal(key, counts[i].name))
            return self->is_given[i] = read_number(key, text, counts[i].least, counts[i].most,
                                                   &self->values[i], error);
    if (g_strv_contains((const char *const[]){"workgroup", "workgroup_size", "block", NULL}, key))
        return read_block(self, text, AMD_MOST_THREADS, error);

    for (const amd_rsrc2_field *field = amd_rsrc2_fields; field->name; field++) {
        uint32_t most = (uint32_t)BIT(field->width) - 1;
        if (field->low == CAL_LDS_LOW)
            continue;
        g_string_append_printf(known, ", %s", field->name);
        if (!g_str_equal(key, field->name))
            continue;
        if (!read_number(key, text, 0, most, &value, error))
            return false;
        self->rsrc2_mask |= most << field->low;
        self->rsrc2_bits = (self->rsrc2_bits & ~(most << field->low)) | value << field->low;
        return true;
    }
    return fail(error, "there is no setting %s; these are: %s", key, known->str);
}
