#include "isa/amdgpu/run/dispatch.h"

#include "emu/build.h"
#include "emu/schedule.h"
#include "isa/amdgpu/run/catalyst.h"

enum {
    PACKET_REGION_SIZE = 512,
    DYNAMIC_STACK = 1 << 16,
    FRAGMENT_SCRATCH = 1 << 10,
    MOST_SCRATCH = 1 << 18,
    PRELOAD_HEADER_SIZE = 256,
};

static bool is_hidden(const ifl_argument *argument)
{
    return argument->kind && g_str_has_prefix(argument->kind, "hidden_");
}

run_signature amd_signature_of(const amd_routine *routine, arena *memory)
{
    const amd_kernel_metadata *metadata = routine->metadata;
    run_signature signature = {.name = routine->name,
                               .bytes = routine->descriptor.argument_bytes,
                               .may_have_more = routine->descriptor.is_old,
                               .first_shared = routine->descriptor.lds_bytes};
    if (!metadata ||
        (!metadata->argument_count && metadata->argument_bytes && !metadata->from_compiler))
        return signature;
    ifl_argument *explicit = ARENA_ARRAY(memory, ifl_argument, metadata->argument_count + 1);
    signature.arguments = explicit;
    signature.bytes = MAX(signature.bytes, metadata->argument_bytes);
    for (const ifl_argument *argument = metadata->arguments;
         argument < metadata->arguments + metadata->argument_count; argument++) {
        signature.bytes = MAX(signature.bytes,
                              MIN(argument->offset, UINT32_MAX) + MIN(argument->size, UINT32_MAX));
        if (!is_hidden(argument))
            explicit[signature.count++] = *argument;
        if (routine->catalyst && g_str_equal(argument->kind, "global_buffer"))
            explicit[signature.count - 1].offset += CAL_ADDRESS_IN_SLOT;
    }
    return signature;
}

uint32_t amd_most_shared_bytes(const amd_routine *routine)
{
    return amd_isas[routine->mode.target.processor->isa].lds.bytes;
}

static unsigned dimensions_of(const run_launch *launch)
{
    if (launch->grid[2] > 1 || launch->block[2] > 1)
        return 3;
    return launch->grid[1] > 1 || launch->block[1] > 1 ? 2 : 1;
}

static void fill_hidden(const run_launch *launch, const ifl_argument *argument,
                        uint32_t dynamic_shared, run_inputs *arguments)
{
    const char *kind = argument->kind + strlen("hidden_");
    unsigned axis = (unsigned)(kind[strlen(kind) - 1] - 'x') % 3;
    const struct {
        const char *prefix;
        uint64_t value;
        bool is_guessed;
    } known[] = {
        {"block_count_", launch->grid[axis], true},
        {"group_size_", launch->block[axis], false},
        {"grid_dims", dimensions_of(launch), false},
        {"dynamic_lds_size", dynamic_shared, true},
        {"private_base", run_address_of(RUN_PRIVATE_REGION) >> 32, false},
        {"shared_base", run_address_of(RUN_SHARED_REGION) >> 32, false},
        {"queue_ptr", run_address_of(RUN_PACKET_REGION) + AMD_QUEUE_OFFSET, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_has_prefix(kind, known[i].prefix))
            run_inputs_put(arguments, argument->offset, known[i].value, MIN(argument->size, 8),
                           known[i].is_guessed);
}

static void fill_packet(const run_launch *launch, run_inputs *packet)
{
    enum {
        DIMENSIONS = 2,
        BLOCK = 4,
        GRID = 12,
        SCRATCH = 24,
        SHARED = 28,
        ARGUMENTS = 40,
        APERTURES = AMD_QUEUE_OFFSET + 64
    };
    run_inputs_put(packet, DIMENSIONS, dimensions_of(launch), 2, false);
    for (unsigned axis = 0; axis < 3; axis++) {
        run_inputs_put(packet, BLOCK + 2 * axis, launch->block[axis], 2, false);
        run_inputs_put(packet, GRID + 4 * axis, (uint64_t)launch->grid[axis] * launch->block[axis],
                       4, true);
    }
    run_inputs_put(packet, SCRATCH, launch->scratch_bytes, 4, false);
    run_inputs_put(packet, SHARED, launch->shared_declared, 4, true);
    run_inputs_put(packet, ARGUMENTS, run_address_of(RUN_ARGUMENT_REGION), 8, false);
    run_inputs_put(packet, APERTURES,
                   run_address_of(RUN_SHARED_REGION) >> 32 | run_address_of(RUN_PRIVATE_REGION), 8,
                   false);
}

static void allocate(run_launch *launch, const amd_routine *routine, uint32_t dynamic_shared)
{
    const amd_descriptor *descriptor = &routine->descriptor;
    unsigned isa = routine->mode.target.processor->isa;
    uint32_t granule = amd_isas[isa].lds.granule;
    uint32_t most = amd_most_shared_bytes(routine);
    bool is_kernel = routine->kind == IR_KERNEL;
    launch->shared_declared =
        is_kernel || dynamic_shared
            ? (uint32_t)MIN((uint64_t)descriptor->lds_bytes + dynamic_shared, most)
            : most;
    launch->shared_allocated = (launch->shared_declared + granule - 1) / granule * granule;

    uint32_t stack = descriptor->has_dynamic_stack ? DYNAMIC_STACK : 0;
    launch->scratch_bytes =
        is_kernel ? MIN(descriptor->scratch_bytes, MOST_SCRATCH) + stack : FRAGMENT_SCRATCH;
}

void amd_dispatch(run_launch *launch, uint32_t dynamic_shared, run_inputs *arguments,
                  run_inputs *packet)
{
    const amd_routine *routine = ((const amd_kernel *)launch->program->machine)->routine;
    const amd_kernel_metadata *metadata = routine->metadata;
    allocate(launch, routine, dynamic_shared);
    run_will_write(&(run_builder){.program = launch->program}, AMD_V0, 3);
    /* Processors that preload arguments skip the code that would otherwise load them. */
    launch->entry =
        routine->address + (routine->descriptor.preloaded_words ? PRELOAD_HEADER_SIZE : 0);
    for (size_t i = 0; metadata && i < metadata->argument_count; i++)
        if (is_hidden(&metadata->arguments[i]))
            fill_hidden(launch, &metadata->arguments[i], dynamic_shared, arguments);

    if (routine->catalyst) {
        *packet = cal_make_tables(launch, routine, arguments, dimensions_of(launch));
    } else {
        *packet = run_inputs_new(PACKET_REGION_SIZE, &launch->memory);
        fill_packet(launch, packet);
    }
    run_set_region(launch, RUN_ARGUMENT_REGION,
                   (run_region){.name = "the kernel's arguments",
                                .bytes = arguments->bytes,
                                .size = arguments->size,
                                .first_valid = 0,
                                .first_writable = arguments->size});
    run_set_region(launch, RUN_PACKET_REGION,
                   (run_region){.name = "the dispatch packet",
                                .bytes = packet->bytes,
                                .size = packet->size,
                                .first_valid = 0,
                                .first_writable = packet->size});
}

void amd_dispatch_dry(run_launch *launch, const image_mapping *image, uint32_t dynamic_shared,
                      run_inputs *arguments, run_inputs *packet)
{
    amd_dispatch(launch, dynamic_shared, arguments, packet);
    run_set_region(launch, RUN_IMAGE_REGION,
                   (run_region){.name = "the code object",
                                .bytes = image->bytes,
                                .size = image->size,
                                .first_valid = image->first_valid,
                                .first_writable = image->first_writable});
    run_set_region(launch, RUN_DATA_SHARE_REGION,
                   (run_region){.name = "GDS", .size = AMD_GDS_BYTES});
}
