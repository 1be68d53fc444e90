/* Changes a kernel's settings in a copy of its file, in every place that holds them. */
#pragma once

#include "isa/amdgpu/program.h"
#include "isa/amdgpu/rsrc2.h"

enum { PATCH_LDS, PATCH_VGPRS, PATCH_SGPRS, PATCH_WORKGROUP, PATCH_KINDS };

typedef struct {
    bool is_given[PATCH_KINDS];
    uint32_t values[PATCH_KINDS]; /* for the workgroup, its threads */
    uint32_t block[3];            /* zeros if the workgroup's size is only a limit */
    uint32_t rsrc2_mask, rsrc2_bits;
} amd_patch;

/* Adds a setting such as "lds=1024", if the kernel's target allows it. */
bool amd_patch_add(amd_patch *self, const char *setting, const amd_routine *kernel, GError **error);

void amd_patch_catalyst(const amd_patch *self, const amd_routine *kernel, GByteArray *file);
bool amd_patch_code_object(const amd_patch *self, const amd_routine *kernel, GByteArray *file,
                           GError **error);

static inline void patch_bits(uint8_t *word, uint32_t mask, uint32_t bits)
{
    uint32_t value = GUINT32_TO_LE((read_u32(word) & ~mask) | (bits & mask));
    memcpy(word, &value, sizeof value);
}
