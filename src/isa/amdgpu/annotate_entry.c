#include "isa/amdgpu/annotate_entry.h"

#include "annotate/phrases.h"
#include "isa/amdgpu/catalyst/catalyst.h"

enum { DISPATCH_SETTING = 1, ARGUMENT_SETTING = 3, PACKET_BLOCK = 4, PACKET_THREADS = 12 };
enum { MOST_NAMED_BYTES = 256 };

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

static void name_arguments(amd_entry_meanings *self, const amd_routine *kernel, arena *memory)
{
    const amd_kernel_metadata *metadata = kernel->metadata;
    for (size_t i = 0; metadata && i < metadata->argument_count; i++) {
        const ifl_argument *argument = &metadata->arguments[i];
        const char *name = argument->name;
        if (argument->kind && g_str_has_prefix(argument->kind, "hidden_")) {
            name = phrase_term("hidden", argument->kind + strlen("hidden_"));
            name = name ? name : argument->kind;
        }
        if (argument->offset > INT32_MAX)
            continue;
        uint32_t offset = (uint32_t)argument->offset;
        /* Catalyst's pointers are offsets into their buffers. */
        uint64_t size = kernel->catalyst && argument->address_space ? 4 : argument->size;
        if (size <= 8)
            area_add(&self->arguments, offset, (uint32_t)size,
                     name ? name : arena_printf(memory, "argument[byte %u]", offset));
        for (uint32_t at = 0; size > 8 && name && at < MIN(size, MOST_NAMED_BYTES); at += 4)
            area_add(&self->arguments, offset + at, 4,
                     arena_printf(memory, "%.80s[byte %u]", name, at));
    }
}

static annotate_area *table_of(amd_entry_meanings *self, uint32_t kind)
{
    return kind == CAL_UAV || kind == CAL_UAV_TABLE ? &self->buffers_table : &self->constants_table;
}

static uint32_t place_in_table(cal_binding binding)
{
    return binding.slot * (binding.kind == CAL_UAV ? CAL_UAV_ENTRY_SIZE : CAL_DESCRIPTOR_SIZE);
}

static annotate_meaning *add_descriptor(amd_entry_meanings *self, cal_binding binding,
                                        const char *text)
{
    annotate_meaning *made =
        area_add(table_of(self, binding.kind), place_in_table(binding), CAL_DESCRIPTOR_SIZE, text);
    made->is_descriptor = true;
    return made;
}

static void name_catalyst_descriptors(amd_entry_meanings *self, const amd_routine *kernel,
                                      arena *memory)
{
    for (size_t i = 0; i < kernel->metadata->argument_count; i++) {
        cal_binding binding = kernel->catalyst->bindings[i];
        bool is_shared =
            area_field(table_of(self, binding.kind), place_in_table(binding), CAL_DESCRIPTOR_SIZE);
        if (binding.kind)
            add_descriptor(self, binding,
                           is_shared ? "the descriptor of several arguments"
                                     : arena_printf(memory, "the descriptor of %s",
                                                    kernel->metadata->arguments[i].name));
    }
    add_descriptor(self, (cal_binding){.kind = CAL_CONSTANTS, .slot = 0},
                   "the descriptor of the launch's sizes")
        ->points_to = &self->dispatch;
    add_descriptor(self, (cal_binding){.kind = CAL_CONSTANTS, .slot = 1},
                   "the descriptor of the arguments")
        ->points_to = &self->arguments;
}

static void name_catalyst_registers(amd_entry_meanings *self, const amd_routine *kernel,
                                    uint32_t count, arena *memory)
{
    const cal_kernel *notes = &kernel->catalyst->kernel;
    area_add_axes(&self->dispatch, CAL_GLOBAL_SIZE, 4, "globalSize", memory);
    area_add_axes(&self->dispatch, CAL_LOCAL_SIZE, 4, "blockDim", memory);
    area_add_axes(&self->dispatch, CAL_GROUP_COUNT, 4, "gridDim", memory);
    area_add_axes(&self->dispatch, CAL_GLOBAL_OFFSET, 4, "globalOffset", memory);
    area_add_axes(&self->dispatch, CAL_GROUP_OFFSET, 4, "blockOffset", memory);
    area_add(&self->dispatch, CAL_DIMENSIONS, 4, "the number of dimensions");
    name_catalyst_descriptors(self, kernel, memory);

    for (uint32_t i = 0; i < MIN(cal_get(notes, CAL_USER_ELEMENTS), CAL_MOST_USER_ELEMENTS); i++) {
        cal_binding binding = {.kind = cal_user_element(notes, i, 0),
                               .slot = cal_user_element(notes, i, 1)};
        uint32_t first = cal_user_element(notes, i, 2);
        const annotate_area *table = table_of(self, binding.kind);
        if ((binding.kind == CAL_CONSTANTS || binding.kind == CAL_UAV) &&
            range_fits(first, MEANING_DESCRIPTOR_WORDS, count)) {
            for (uint32_t word = 0; word < MEANING_DESCRIPTOR_WORDS; word++)
                self->registers[first + word] =
                    area_field(table, place_in_table(binding), CAL_DESCRIPTOR_SIZE);
        } else if ((binding.kind == CAL_CONSTANTS_TABLE || binding.kind == CAL_UAV_TABLE) &&
                   range_fits(first, 2, count)) {
            annotate_meaning *pointer =
                meaning_new(memory, arena_printf(memory, "the address of %s", table->name));
            pointer->points_to = table;
            for (uint32_t word = 0; word < 2; word++)
                self->registers[first + word] = meaning_half(memory, pointer, word);
        }
    }
}

static void name_user_registers(amd_entry_meanings *self, const amd_descriptor *descriptor,
                                uint32_t count, arena *memory)
{
    uint32_t next = 0;
    area_add_axes(&self->dispatch, PACKET_BLOCK, 2, "blockDim", memory);
    area_add_axes(&self->dispatch, PACKET_THREADS, 4, "globalSize", memory);
    for (unsigned bit = 0; bit < G_N_ELEMENTS(user_registers); bit++) {
        uint32_t words = bit_field(descriptor->user_settings, bit, 1) * user_registers[bit].words;
        if (words && user_registers[bit].name && next + words <= count) {
            annotate_meaning *whole = meaning_new(memory, user_registers[bit].name);
            if (bit == ARGUMENT_SETTING)
                whole->points_to = &self->arguments;
            else if (bit == DISPATCH_SETTING)
                whole->points_to = &self->dispatch;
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
    return arena_copy(memory, &(annotate_meaning){.text = text, .low_mask = mask, .low = low},
                      sizeof(annotate_meaning));
}

void amd_entry_open(amd_entry_meanings *self, const amd_routine *kernel, arena *memory)
{
    *self = (amd_entry_meanings){.arguments = area_open("argument"),
                                 .dispatch = area_open("dispatch"),
                                 .constants_table = area_open("constantDescriptors"),
                                 .buffers_table = area_open("bufferDescriptors")};
    if (!kernel)
        return;
    unsigned isa = kernel->mode.target.processor->isa;
    uint32_t rsrc2 = kernel->descriptor.rsrc2;
    uint32_t next = amd_user_sgpr_count(&kernel->descriptor, isa);
    name_arguments(self, kernel, memory);
    if (kernel->catalyst)
        name_catalyst_registers(self, kernel, next, memory);
    else
        name_user_registers(self, &kernel->descriptor, next, memory);

    if (amd_isa_has(isa, FEATURE_GROUP_IDS_IN_SGPRS)) {
        for (unsigned axis = 0; axis < 3; axis++)
            if (amd_extract_nth(rsrc2, RSRC2_TGID_X_EN, axis, 1))
                self->registers[next++] = meaning_new(memory, group_ids[axis]);
    } else {
        self->registers[AMD_TTMP0 + 9] = meaning_new(memory, group_ids[0]);
        if (amd_extract(rsrc2, RSRC2_TGID_Y_EN))
            self->registers[AMD_TTMP0 + 7] =
                packed("blockIdx.y | blockIdx.z << 16", "0xffff", group_ids[1], memory);
    }

    unsigned axes = amd_thread_id_axes(&kernel->descriptor);
    if (axes > 1 && amd_isa_has(isa, FEATURE_PACKED_THREAD_IDS))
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
    area_close(&self->constants_table);
    area_close(&self->buffers_table);
}
