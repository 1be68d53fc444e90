/* What a descriptor's fields are called, and which SGPRs they fill. */
#include "isa/amdgpu/descriptor.h"

/* A binary's descriptor is disassembled to the same directives. */
static const struct {
    const char *directive, *old_field;
} setting_names[] = {
    [AMD_SETS_VGPRS] = {".amdhsa_next_free_vgpr", "granulated_workitem_vgpr_count"},
    [AMD_SETS_SGPRS] = {".amdhsa_next_free_sgpr", "granulated_wavefront_sgpr_count"},
    [AMD_SETS_LDS] = {".amdhsa_group_segment_fixed_size", "workgroup_group_segment_byte_size"},
    [AMD_SETS_SCRATCH] = {".amdhsa_private_segment_fixed_size",
                          "workitem_private_segment_byte_size"},
    [AMD_SETS_ARGUMENTS] = {".amdhsa_kernarg_size", "kernarg_segment_byte_size"},
    [AMD_SETS_USER_SGPRS] = {".amdhsa_user_sgpr_count", "user_sgpr_count"},
    [AMD_SETS_WAVE32] = {".amdhsa_wavefront_size32", "enable_wavefront_size32"},
    [AMD_SETS_THREAD_IDS] = {".amdhsa_system_vgpr_workitem_id", "enable_vgpr_workitem_id"},
};

const char *amd_setting_name(const amd_descriptor *descriptor, amd_setting setting)
{
    if (descriptor->is_of_catalyst)
        return setting <= AMD_SETS_SGPRS ? "its note's count" : "COMPUTE_PGM_RSRC2";
    return descriptor->is_old ? setting_names[setting].old_field : setting_names[setting].directive;
}

typedef struct {
    const char *directive, *old_field;
    uint8_t count;
    bool is_usual;
} sgpr_setting;

#define USER(name, ...)                                                                            \
    {                                                                                              \
        ".amdhsa_user_sgpr_" name, "enable_sgpr_" name, __VA_ARGS__                                \
    }
#define SYSTEM(name, ...)                                                                          \
    {                                                                                              \
        ".amdhsa_system_sgpr_" name, "enable_sgpr_" name, __VA_ARGS__                              \
    }

/* Each in the order of its bits, which is that of the registers. */
static const sgpr_setting user_settings[] = {
    USER("private_segment_buffer", .count = 4),
    USER("dispatch_ptr", .count = 2, .is_usual = true),
    USER("queue_ptr", .count = 2),
    USER("kernarg_segment_ptr", .count = 2, .is_usual = true),
    USER("dispatch_id", .count = 2),
    USER("flat_scratch_init", .count = 2),
    USER("private_segment_size", .count = 1),
};
static const sgpr_setting group_ids[] = {
    SYSTEM("workgroup_id_x", .count = 1, .is_usual = true),
    SYSTEM("workgroup_id_y", .count = 1, .is_usual = true),
    SYSTEM("workgroup_id_z", .count = 1, .is_usual = true),
};

uint32_t amd_user_sgpr_count(const amd_descriptor *descriptor, unsigned isa)
{
    bool has_high_bit = amd_isa_has(isa, FEATURE_USER_SGPR_COUNT_MSB);
    return amd_extract(descriptor->rsrc2, RSRC2_USER_SGPR) +
           (has_high_bit ? amd_extract(descriptor->rsrc2, RSRC2_USER_SGPR_MSB) * 32 : 0);
}

uint32_t amd_enabled_user_sgprs(const amd_descriptor *descriptor)
{
    uint32_t count = descriptor->preloaded_words;
    for (size_t i = 0; i < G_N_ELEMENTS(user_settings); i++)
        count += descriptor->user_settings >> i & 1 ? user_settings[i].count : 0;
    return count;
}

static amd_initial_sgpr place_setting(const amd_descriptor *descriptor, const sgpr_setting *setting,
                                      bool is_enabled, uint32_t *next)
{
    amd_initial_sgpr placed = {.name = descriptor->is_old ? setting->old_field : setting->directive,
                               .first = *next,
                               .count = setting->count,
                               .is_enabled = is_enabled,
                               .is_usual = setting->is_usual};
    *next += is_enabled ? setting->count : 0;
    return placed;
}

size_t amd_initial_sgprs(const amd_descriptor *descriptor, unsigned isa,
                         amd_initial_sgpr all[AMD_MOST_INITIAL_SETTINGS])
{

    size_t count = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(user_settings); i++)
        all[count++] =
            place_setting(descriptor, &user_settings[i], descriptor->user_settings >> i & 1, &next);

    next = amd_user_sgpr_count(descriptor, isa);
    for (unsigned axis = 0;
         amd_isa_has(isa, FEATURE_GROUP_IDS_IN_SGPRS) && axis < G_N_ELEMENTS(group_ids); axis++)
        all[count++] =
            place_setting(descriptor, &group_ids[axis],
                          amd_extract_nth(descriptor->rsrc2, RSRC2_TGID_X_EN, axis, 1), &next);
    return count;
}
