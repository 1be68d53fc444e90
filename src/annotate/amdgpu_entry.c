#include "annotate/amdgpu_entry.h"

#include "annotate/phrases.h"

enum { DISPATCH_SETTING = 1, ARGUMENT_SETTING = 3, PACKET_BLOCK = 4, PACKET_THREADS = 12 };

/* By bit of user_settings. */
static const struct {
    uint8_t words;
    const char *name;
} user_registers[] = {
    {4, NULL},
    {2, "the address of the dispatch packet"},
    {2, "the address of the queue"},
    {2, "the address of the arguments"},
    {2, "the dispatch id"},
    {2, NULL},
    {1, "the size of scratch"},
};

static const char *const group_ids[] = {"blockIdx.x", "blockIdx.y", "blockIdx.z"};
static const char *const thread_ids[] = {"threadIdx.x", "threadIdx.y", "threadIdx.z"};

static void name_fields(amd_entry_meanings *self, const amd_kernel_metadata *metadata,
                        arena *memory)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        area_add(&self->dispatch, PACKET_BLOCK + 2 * axis, 2,
                 arena_printf(memory, "blockDim.%c", "xyz"[axis]));
        area_add(&self->dispatch, PACKET_THREADS + 4 * axis, 4,
                 arena_printf(memory, "globalSize.%c", "xyz"[axis]));
    }
    for (size_t i = 0; metadata && i < metadata->argument_count; i++) {
        const ifl_argument *argument = &metadata->arguments[i];
        const char *name = argument->name;
        if (argument->kind && g_str_has_prefix(argument->kind, "hidden_")) {
            name = phrase_term("hidden", argument->kind + strlen("hidden_"));
            name = name ? name : argument->kind;
        }
        if (argument->offset > UINT32_MAX || argument->size > 8)
            continue;
        area_add(&self->arguments, (uint32_t)argument->offset, (uint32_t)argument->size,
                 name ? name
                      : arena_printf(memory, "argument[byte %u]", (uint32_t)argument->offset));
    }
}

static void name_user_registers(amd_entry_meanings *self, const amd_descriptor *descriptor,
                                uint32_t count, arena *memory)
{
    uint32_t next = 0;
    for (unsigned bit = 0; bit < G_N_ELEMENTS(user_registers); bit++) {
        uint32_t words = bit_field(descriptor->user_settings, bit, 1) * user_registers[bit].words;
        if (words && user_registers[bit].name && next + words <= count) {
            annotate_meaning *whole = meaning_new(memory, user_registers[bit].name);
            whole->points_to = bit == ARGUMENT_SETTING   ? &self->arguments
                               : bit == DISPATCH_SETTING ? &self->dispatch
                                                         : NULL;
            for (uint32_t i = 0; i < words; i++)
                self->registers[next + i] = words == 1 ? whole : meaning_half(memory, whole, i);
        }
        next += words;
    }
    for (uint32_t i = 0; i < descriptor->preloaded_words && next + i < count; i++)
        self->registers[next + i] =
            area_read(&self->arguments, 4 * (descriptor->first_preloaded_word + i), 4, memory);
}

static const annotate_meaning *packed(const char *text, const char *mask, const char *low,
                                      arena *memory)
{
    return arena_copy(memory, &(annotate_meaning){text, .low_mask = mask, .low = low},
                      sizeof(annotate_meaning));
}

void amd_entry_open(amd_entry_meanings *self, const amd_routine *kernel, arena *memory)
{
    *self = (amd_entry_meanings){area_open("argument"), area_open("dispatch")};
    if (!kernel)
        return;
    unsigned isa = kernel->mode.target.processor->isa;
    uint32_t rsrc2 = kernel->descriptor.rsrc2, next = bit_field(rsrc2, 1, 5);
    next += isa >= ISA_900 && isa < ISA_1200 ? 32 * bit_field(rsrc2, 27, 1) : 0;
    name_fields(self, kernel->metadata, memory);
    name_user_registers(self, &kernel->descriptor, next, memory);
    for (unsigned axis = 0; axis < 3 && isa < ISA_1200; axis++)
        if (bit_field(rsrc2, 7 + axis, 1))
            self->registers[next++] = meaning_new(memory, group_ids[axis]);
    if (isa >= ISA_1200)
        self->registers[AMD_TTMP0 + 9] = meaning_new(memory, group_ids[0]);
    if (isa >= ISA_1200 && bit_field(rsrc2, 8, 1))
        self->registers[AMD_TTMP0 + 7] =
            packed("blockIdx.y | blockIdx.z << 16", "0xffff", group_ids[1], memory);

    unsigned axes = MIN(bit_field(rsrc2, 11, 2), 2) + 1;
    if (axes > 1 && amd_isa_in(isa, ISAS(90A, 950) | ISAS(1100, 1200)))
        self->registers[AMD_V0] =
            packed(axes > 2 ? "threadIdx.x | threadIdx.y << 10 | threadIdx.z << 20"
                            : "threadIdx.x | threadIdx.y << 10",
                   "0x3ff", thread_ids[0], memory);
    else
        for (unsigned axis = 0; axis < axes; axis++)
            self->registers[AMD_V0 + axis] = meaning_new(memory, thread_ids[axis]);
}

void amd_entry_close(amd_entry_meanings *self)
{
    area_close(&self->arguments);
    area_close(&self->dispatch);
}
