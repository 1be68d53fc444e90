#include "base/error.h"
#include "isa/amdgpu/catalyst/catalyst.h"

#include <elf.h>

enum {
    FIRST_ADDRESS = 0x100000,
    CODE_ALIGNMENT = 256,
    SLOT_SIZE = 16,
    MOST_ARGUMENT_BYTES = 1 << 16
};

typedef LIST(ifl_argument) argument_list;

static uint32_t number_in(const char *text)
{
    return (uint32_t)MIN(g_ascii_strtoull(text, NULL, 10), MOST_ARGUMENT_BYTES * 16);
}

static uint32_t size_of_value(const char *type, uint32_t count)
{
    uint32_t bytes = 1;
    if (g_str_equal(type, "double"))
        bytes = 8;
    else if (g_str_equal(type, "float"))
        bytes = 4;
    else if (*type == 'i' || *type == 'u')
        bytes = number_in(type + 1) / 8;

    /* A vector of three takes the room of four. */
    return MAX(bytes, 1) * (count == 3 && !g_str_equal(type, "struct") ? 4 : count);
}

/* The space is "hl" for LDS, "hc" for a constant buffer, and otherwise global memory. */
static void read_pointer(const char *space, ifl_argument *argument, cal_binding *binding)
{
    if (g_str_equal(space, "hl")) {
        argument->address_space = "local";
        argument->kind = "dynamic_shared_pointer";
        argument->size = 4;
        return;
    }

    bool is_constant = g_str_equal(space, "hc");
    argument->address_space = is_constant ? "constant" : "global";
    argument->kind = "global_buffer";
    argument->size = 8;
    binding->kind = is_constant ? CAL_CONSTANTS : CAL_UAV;
}

/* Reads ;value:name:type:count:1:OFFSET, ;pointer:name:type:1:1:OFFSET:space:ID or
 * ;image:name:2D:RO:ID:1:OFFSET. */
static bool read_argument(char **words, ifl_argument *argument, cal_binding *binding, arena *memory)
{
    guint count = g_strv_length(words);
    if (count < 6)
        return false;
    *argument = (ifl_argument){.name = arena_string(memory, words[1]),
                               .type = arena_string(memory, words[2]),
                               .address_space = NULL,
                               .kind = "by_value",
                               .offset = number_in(words[5]),
                               .size = size_of_value(words[2], number_in(words[3]))};
    *binding = (cal_binding){0};
    if (g_str_equal(*words, ";image") && count > 6) {
        *argument = (ifl_argument){.name = argument->name,
                                   .type = argument->type,
                                   .address_space = "global",
                                   .kind = "image",
                                   .offset = number_in(words[6]),
                                   .size = 8};
    } else if (g_str_equal(*words, ";pointer") && count > 7) {
        read_pointer(words[6], argument, binding);
        binding->slot = number_in(words[7]);
    } else {
        return g_str_equal(*words, ";value");
    }
    return true;
}

static amd_kernel_metadata read_metadata(amd_catalyst *self, arena *memory)
{
    const cal_kernel *kernel = &self->kernel;
    g_autofree char *text =
        g_strndup((const char *)kernel->file + kernel->metadata.offset, kernel->metadata.size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    argument_list arguments = {0};
    LIST(cal_binding) bindings = {0};
    /* The note leaves VCC out. */
    amd_kernel_metadata metadata = {.from_compiler = true,
                                    .vgprs = cal_get(kernel, CAL_VGPRS),
                                    .agprs = 0,
                                    .sgprs = cal_get(kernel, CAL_SGPRS) + UINT64_C(2),
                                    .max_workgroup_size = 1};

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, ":", -1);
        ifl_argument argument;
        cal_binding binding;
        if (g_str_has_prefix(*line, CAL_STATIC_LDS))
            self->static_lds = number_in(*line + strlen(CAL_STATIC_LDS));
        for (unsigned axis = 0;
             axis < 3 && g_str_has_prefix(*line, CAL_REQUIRED_SIZE) && words[axis + 1]; axis++)
            metadata.required_block[axis] = MIN(number_in(words[axis + 1]), UINT16_MAX);

        if (!read_argument(words, &argument, &binding, memory))
            continue;
        *LIST_ADD(memory, arguments) = argument;
        *LIST_ADD(memory, bindings) = binding;
        self->has_lds_argument |= g_strcmp0(argument.address_space, "local") == 0;
        metadata.argument_bytes =
            MAX(metadata.argument_bytes,
                (argument.offset + argument.size + SLOT_SIZE - 1) / SLOT_SIZE * SLOT_SIZE);
    }

    for (uint32_t axis = 0; axis < 3; axis++)
        metadata.max_workgroup_size *= CLAMP(cal_get(kernel, CAL_GROUP_SIZE + axis), 1, 1024);
    metadata.lds_bytes = cal_get(kernel, CAL_LDS_BYTES);
    metadata.arguments = arguments.items;
    metadata.argument_count = arguments.count;
    self->bindings = bindings.items;
    return metadata;
}

/* The driver makes COMPUTE_PGM_RSRC1 from the notes. */
static amd_descriptor descriptor_of(const amd_catalyst *self, const amd_kernel_metadata *metadata,
                                    amd_target target)
{
    const cal_kernel *kernel = &self->kernel;
    uint32_t rsrc2 = cal_get(kernel, CAL_RSRC2),
             allocated = bit_field(rsrc2, CAL_LDS_LOW, CAL_LDS_WIDTH) * cal_lds_granule(target);
    uint32_t vgpr_granules = (uint32_t)(CLAMP(metadata->vgprs, 1, 256) - 1) / 4;
    uint32_t sgpr_granules = (uint32_t)(MIN(metadata->sgprs, 128) - 1) / 8;
    uint32_t rsrc1 = amd_place(vgpr_granules, RSRC1_VGPRS) | amd_place(sgpr_granules, RSRC1_SGPRS) |
                     amd_place(cal_get(kernel, CAL_FLOAT_MODE), RSRC1_FLOAT_MODE) |
                     amd_place(1, RSRC1_DX10_CLAMP) |
                     amd_place(cal_get(kernel, CAL_IEEE_MODE), RSRC1_IEEE_MODE);

    return (amd_descriptor){.is_of_catalyst = true,
                            .lds_bytes = self->has_lds_argument
                                             ? self->static_lds
                                             : (uint32_t)MIN(metadata->lds_bytes, allocated),
                            .scratch_bytes = 4 * cal_get(kernel, CAL_SCRATCH_WORDS),
                            .argument_bytes = (uint32_t)metadata->argument_bytes,
                            .rsrc1 = rsrc1,
                            .rsrc2 = rsrc2};
}

static uint32_t padded(uint32_t size)
{
    return (size + CODE_ALIGNMENT - 1) / CODE_ALIGNMENT * CODE_ALIGNMENT;
}

static void add_kernel(amd_program *program, const cal_kernel *kernel, uint32_t address,
                       uint32_t constants_address)
{
    image *into = program->image;
    arena *memory = &into->memory;
    amd_catalyst *self = arena_copy(
        memory, &(amd_catalyst){.kernel = *kernel, .constants_address = constants_address},
        sizeof *self);
    amd_kernel_metadata metadata = read_metadata(self, memory);
    *LIST_ADD(memory, into->code_sections) =
        (image_section){.name = ".text", .address = address, .size = kernel->code.size};
    *LIST_ADD(memory, into->symbols) = (image_symbol){.name = kernel->name,
                                                      .address = address,
                                                      .size = kernel->code.size,
                                                      .type = STT_FUNC,
                                                      .in_code = true};
    *LIST_ADD(memory, program->routines) =
        (amd_routine){.name = kernel->name,
                      .kind = IR_KERNEL,
                      .address = address,
                      .end = address + kernel->code.size,
                      .mode = program->mode,
                      .descriptor = descriptor_of(self, &metadata, program->mode.target),
                      .metadata = arena_copy(memory, &metadata, sizeof metadata),
                      .catalyst = self};
}

bool cal_program_read(amd_program *program, image *into, const uint8_t *bytes, size_t size,
                      GError **error)
{
    cal_binary binary;
    amd_target target;
    *into = (image){0};
    if (!cal_read(&binary, bytes, size, &into->memory, error) ||
        !amd_target_parse(binary.target, &target, error))
        return false;
    *program = (amd_program){
        .image = into, .mode = {.target = target, .wave_size = 64}, .target_name = binary.target};

    uint32_t total = 0, used = 0;
    for (size_t i = 0; i < binary.kernels.count; i++)
        total += padded(binary.kernels.items[i].code.size);
    uint8_t *code = arena_zeroed(&into->memory, total);
    into->code = (ir_code){.bytes = code, .address = FIRST_ADDRESS, .size = total};
    *LIST_ADD(&into->memory, into->segments) =
        (image_segment){.address = FIRST_ADDRESS, .size = total, .bytes = code};
    *LIST_ADD(&into->memory, into->segments) =
        (image_segment){.address = FIRST_ADDRESS + total,
                        .size = binary.constants.size,
                        .bytes = bytes + binary.constants.offset};

    for (const cal_kernel *kernel = binary.kernels.items;
         kernel < binary.kernels.items + binary.kernels.count; kernel++) {
        memcpy(code + used, bytes + kernel->code.offset, kernel->code.size);
        add_kernel(program, kernel, FIRST_ADDRESS + used,
                   binary.constants.size ? FIRST_ADDRESS + total : 0);
        used += padded(kernel->code.size);
    }
    return true;
}
