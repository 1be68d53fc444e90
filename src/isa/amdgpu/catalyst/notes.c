#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/rsrc2.h"

enum { MOST_WORDS_SHOWN = 32, UAV_MASK_WORDS = 32 };
#define FIRST_UAV_MASK 0x80001843U

static const struct {
    uint32_t key;
    const char *name, *meaning;
} keys[] = {
    {CAL_USER_ELEMENTS, "user_elements", "things that the driver puts in SGPRs"},
    {CAL_VGPRS, "vgprs", "VGPRs"},
    {CAL_SGPRS, "sgprs", "SGPRs, without VCC"},
    {CAL_FLOAT_MODE, "float_mode", "rounding and denormals"},
    {CAL_IEEE_MODE, "ieee_mode", "signalling NaNs are made quiet"},
    {CAL_SCRATCH_WORDS, "scratch_words", "scratch memory of each thread"},
    {CAL_GROUP_SIZE, "workgroup_x", "workgroup size; the limit, if y and z are 0"},
    {CAL_GROUP_SIZE + 1, "workgroup_y", "workgroup size"},
    {CAL_GROUP_SIZE + 2, "workgroup_z", "workgroup size"},
    {0x8000001f, "uav_mask", "the UAVs below 32 that are used"},
    {0x80000078, "wave_size", "threads in a wave"},
    {0x80000081, "lds_available", "LDS bytes that a workgroup can have"},
    {CAL_LDS_BYTES, "lds", "LDS bytes"},
    {0x80001863, "sgprs_available", "SGPRs that a wave can have"},
    {0x80001864, "vgprs_available", "VGPRs that a wave can have"},
    {CAL_RSRC2, "rsrc2", "COMPUTE_PGM_RSRC2"},
};

static const char *const note_names[] = {NULL,
                                         "proginfo",
                                         "inputs",
                                         "outputs",
                                         "condout",
                                         "float_constants",
                                         "int_constants",
                                         "bool_constants",
                                         "early_exit",
                                         "global_buffers",
                                         "constant_buffers",
                                         "samplers",
                                         "persistent_buffers",
                                         "scratch_buffers",
                                         "sub_constant_buffers",
                                         "uav_mailbox_size",
                                         "uavs",
                                         "uav_op_mask"};

static const char *const element_classes[] = {"resource",
                                              "sampler",
                                              [CAL_CONSTANTS] = "constant buffer",
                                              [CAL_UAV] = "UAV",
                                              [17] = "pointer to the resource table",
                                              [19] = "pointer to the sampler table",
                                              [CAL_CONSTANTS_TABLE] =
                                                  "pointer to the constant buffer table",
                                              [CAL_UAV_TABLE] = "pointer to the UAV table",
                                              [24] = "pointer to the internal table"};

typedef struct {
    const cal_kernel *kernel;
    arena *memory;
    LIST(ifl_setting) found;
} describer;

static void add(describer *self, ifl_setting setting)
{
    *LIST_ADD(self->memory, self->found) = setting;
}

static const char *element_text(describer *self, uint32_t element)
{
    uint32_t kind = cal_user_element(self->kernel, element, 0),
             first = cal_user_element(self->kernel, element, 2);
    const char *name = kind < G_N_ELEMENTS(element_classes) && element_classes[kind]
                           ? element_classes[kind]
                           : "unknown class";
    return arena_printf(self->memory, kind <= CAL_UAV ? "s[%u:%u]: %s %u" : "s[%u:%u]: %s", first,
                        first + cal_user_element(self->kernel, element, 3) - 1, name,
                        cal_user_element(self->kernel, element, 1));
}

static void add_key(describer *self, uint32_t offset)
{
    static const char *const parts[] = {"class", "slot", "first_sgpr", "sgpr_count"};
    uint32_t key = read_u32(self->kernel->file + offset), part = key - CAL_USER_ELEMENTS - 1;
    ifl_setting setting = {.name = "unknown",
                           .meaning = "",
                           .key = key,
                           .value = read_u32(self->kernel->file + offset + 4),
                           .offset = offset + 4};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].key == key)
            setting = (ifl_setting){.name = keys[i].name,
                                    .meaning = keys[i].meaning,
                                    .key = key,
                                    .value = setting.value,
                                    .offset = setting.offset};

    if (part < 4 * CAL_MOST_USER_ELEMENTS) {
        bool is_used = part / 4 < cal_get(self->kernel, CAL_USER_ELEMENTS);
        setting.name = arena_printf(self->memory, "user_element_%u.%s", part / 4, parts[part % 4]);
        if (!is_used)
            setting.meaning = NULL;
        else
            setting.meaning = part % 4 ? "" : element_text(self, part / 4);
    } else if (key - FIRST_UAV_MASK < UAV_MASK_WORDS) {
        setting.name = arena_printf(self->memory, "uav_mask_%u", key - FIRST_UAV_MASK);
        setting.meaning = setting.value ? "the UAVs that are used, 32 to a word" : NULL;
    }

    add(self, setting);
    for (const amd_rsrc2_field *field = amd_rsrc2_fields; key == CAL_RSRC2 && field->name; field++)
        add(self,
            (ifl_setting){.name = field->name,
                          .meaning = field->meaning,
                          .key = key,
                          .value = bit_field((uint32_t)setting.value, field->low, field->width),
                          .offset = setting.offset});
}

static void add_note(describer *self, const cal_note *note)
{
    g_autoptr(GString) words = g_string_new("bytes in the note");
    bool lists_keys =
        note->type == CAL_SETTINGS_NOTE && note->payload.offset == self->kernel->settings.offset;
    uint32_t shown = lists_keys ? 0 : MIN(note->payload.size / 4, MOST_WORDS_SHOWN);
    const uint8_t *bytes = self->kernel->file + note->payload.offset;
    while (shown > 1 && !read_u32(bytes + 4 * (shown - 1)))
        shown--;
    for (uint32_t i = 0; i < shown; i++)
        g_string_append_printf(words, "%s %u", i ? "" : ":", read_u32(bytes + 4 * i));
    g_string_append(words, shown && 4 * shown < note->payload.size ? " ..." : "");
    add(self, (ifl_setting){.name = note->type && note->type < G_N_ELEMENTS(note_names)
                                        ? note_names[note->type]
                                        : "unknown_note",
                            .meaning = arena_string(self->memory, words->str),
                            .key = note->type,
                            .value = note->payload.size,
                            .offset = note->payload.offset});
    for (uint32_t at = 0; lists_keys && at + 8 <= MIN(note->payload.size, 1 << 13); at += 8)
        add_key(self, note->payload.offset + at);
}

void cal_describe(const amd_routine *routine, ifl_kernel *kernel, arena *memory)
{
    describer self = {.kernel = &routine->catalyst->kernel, .memory = memory};
    cal_range text = cal_find_text(self.kernel, CAL_STATIC_LDS);
    add(&self, (ifl_setting){.name = "code",
                             .meaning = "bytes of machine code",
                             .key = 0,
                             .value = self.kernel->code.size,
                             .offset = self.kernel->code.offset});
    if (text.size)
        add(&self, (ifl_setting){.name = "hwlocal",
                                 .meaning = "static LDS bytes, in the metadata's text",
                                 .key = 0,
                                 .value = routine->catalyst->static_lds,
                                 .offset = text.offset});
    for (size_t i = 0; i < self.kernel->notes.count; i++)
        add_note(&self, &self.kernel->notes.items[i]);
    kernel->sgprs = cal_get(self.kernel, CAL_SGPRS);
    kernel->lds_bytes = routine->metadata->lds_bytes;
    kernel->settings = self.found.items;
    kernel->setting_count = self.found.count;
}
