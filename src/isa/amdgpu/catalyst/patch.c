#include "isa/amdgpu/patch.h"

#include "isa/amdgpu/catalyst/catalyst.h"

static void put(GByteArray *file, const cal_kernel *kernel, uint32_t key, uint32_t mask,
                uint32_t bits)
{
    if (cal_offset_of(kernel, key))
        patch_bits(file->data + cal_offset_of(kernel, key), mask, bits);
}

typedef struct {
    cal_range old;
    char text[40];
} rewording;

void amd_patch_catalyst(const amd_patch *self, const amd_routine *kernel, GByteArray *file)
{
    static const uint32_t keys[] = {
        [PATCH_LDS] = CAL_LDS_BYTES, [PATCH_VGPRS] = CAL_VGPRS, [PATCH_SGPRS] = CAL_SGPRS};
    const cal_kernel *notes = &kernel->catalyst->kernel;
    uint32_t lds = self->values[PATCH_LDS], granule = cal_lds_granule(kernel->mode.target);
    rewording texts[2] = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        put(file, notes, keys[i], self->is_given[i] ? UINT32_MAX : 0, self->values[i]);
    put(file, notes, CAL_RSRC2, self->rsrc2_mask, self->rsrc2_bits);

    if (self->is_given[PATCH_LDS]) {
        put(file, notes, CAL_RSRC2, ((1U << CAL_LDS_WIDTH) - 1) << CAL_LDS_LOW,
            (lds + granule - 1) / granule << CAL_LDS_LOW);
        /* The text gives only the static part, and an argument's LDS follows that. */
        texts[0].old = cal_find_text(notes, CAL_STATIC_LDS);
        g_snprintf(texts[0].text, sizeof texts[0].text, "%u",
                   kernel->catalyst->has_lds_argument ? MIN(lds, kernel->catalyst->static_lds)
                                                      : lds);
    }

    if (self->is_given[PATCH_WORKGROUP]) {
        texts[1].old = cal_find_text(notes, CAL_REQUIRED_SIZE);
        const uint32_t unused = texts[1].old.size > 0,
                       limit[3] = {self->values[PATCH_WORKGROUP], unused, unused},
                       *block = *self->block ? self->block : limit;
        for (uint32_t axis = 0; axis < 3; axis++)
            put(file, notes, CAL_GROUP_SIZE + axis, UINT32_MAX, block[axis]);
        g_snprintf(texts[1].text, sizeof texts[1].text, "%u:%u:%u", block[0], block[1], block[2]);
    }

    /* From the back, so that the other's place stays. */
    for (size_t left = 2, i = texts[1].old.offset > texts[0].old.offset; left--; i = !i)
        if (texts[i].old.size)
            cal_replace(file, notes, texts[i].old, texts[i].text, (uint32_t)strlen(texts[i].text));
}
