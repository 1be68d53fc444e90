#include "isa/amdgpu/run/catalyst.h"

#include "isa/amdgpu/catalyst/catalyst.h"

enum { MOST_CONSTANT_BUFFERS = 16, MOST_UAVS = 256 };
enum {
    CONSTANTS_TABLE = 256,
    UAV_TABLE = CONSTANTS_TABLE + MOST_CONSTANT_BUFFERS * CAL_DESCRIPTOR_SIZE,
    TABLES_SIZE = UAV_TABLE + MOST_UAVS * CAL_UAV_ENTRY_SIZE,
};

/* Gives the binding's place in the tables, or 0 if they have no such entry. */
static uint32_t place_of(cal_binding binding)
{
    if (binding.kind == CAL_CONSTANTS && binding.slot < MOST_CONSTANT_BUFFERS)
        return CONSTANTS_TABLE + binding.slot * CAL_DESCRIPTOR_SIZE;
    return binding.kind == CAL_UAV && binding.slot < MOST_UAVS
               ? UAV_TABLE + binding.slot * CAL_UAV_ENTRY_SIZE
               : 0;
}

/* It has no limit, so that an access past a buffer is reported and not cut off. */
static void put_descriptor(run_inputs *tables, cal_binding binding, uint64_t address)
{
    const uint64_t plain_words = 0x27fac;
    if (!place_of(binding))
        return;
    run_inputs_put(tables, place_of(binding), address, 8, false);
    run_inputs_put(tables, place_of(binding) + 8, plain_words << 32 | UINT32_MAX, 8, false);
}

run_inputs cal_make_tables(run_launch *launch, const amd_routine *routine, run_inputs *arguments,
                           unsigned dimensions)
{
    run_inputs tables = run_inputs_new(TABLES_SIZE, &launch->memory);
    run_inputs_put(&tables, CAL_DIMENSIONS, dimensions, 4, false);
    for (uint32_t axis = 0; axis < 3; axis++) {
        run_inputs_put(&tables, CAL_GLOBAL_SIZE + 4 * axis,
                       (uint64_t)launch->grid[axis] * launch->block[axis], 4, true);
        run_inputs_put(&tables, CAL_LOCAL_SIZE + 4 * axis, launch->block[axis], 4, false);
        run_inputs_put(&tables, CAL_GROUP_COUNT + 4 * axis, launch->grid[axis], 4, true);
    }

    for (uint32_t slot = 0; slot < MOST_UAVS; slot++) {
        put_descriptor(&tables, (cal_binding){.kind = CAL_UAV, .slot = slot}, 0);
        put_descriptor(&tables, (cal_binding){.kind = CAL_CONSTANTS, .slot = slot}, 0);
    }
    put_descriptor(&tables, (cal_binding){.kind = CAL_CONSTANTS, .slot = 0},
                   run_address_of(RUN_PACKET_REGION));
    put_descriptor(&tables, (cal_binding){.kind = CAL_CONSTANTS, .slot = 1},
                   run_address_of(RUN_ARGUMENT_REGION));
    put_descriptor(&tables, (cal_binding){.kind = CAL_CONSTANTS, .slot = 2},
                   launch->program->machine->image_address + routine->catalyst->constants_address);

    for (size_t i = 0; i < routine->metadata->argument_count; i++) {
        uint64_t offset = routine->metadata->arguments[i].offset + CAL_ADDRESS_IN_SLOT;
        if (range_fits(offset, 8, arguments->size))
            put_descriptor(&tables, routine->catalyst->bindings[i],
                           read_u64(arguments->bytes + offset));
    }
    return tables;
}

void cal_set_user_registers(const amd_routine *routine, run_wave *wave)
{
    const cal_kernel *kernel = &routine->catalyst->kernel;
    const uint8_t *tables = wave->launch->regions.items[RUN_PACKET_REGION].bytes;
    for (uint32_t i = 0; i < MIN(cal_get(kernel, CAL_USER_ELEMENTS), CAL_MOST_USER_ELEMENTS); i++) {
        cal_binding binding = {.kind = cal_user_element(kernel, i, 0),
                               .slot = cal_user_element(kernel, i, 1)};
        uint32_t *words =
            wave->words + MIN(cal_user_element(kernel, i, 2), 2 * CAL_MOST_USER_ELEMENTS);
        if (place_of(binding))
            memcpy(words, tables + place_of(binding), CAL_DESCRIPTOR_SIZE);
        else if (binding.kind == CAL_CONSTANTS_TABLE || binding.kind == CAL_UAV_TABLE)
            run_set_pair(words, run_address_of(RUN_PACKET_REGION) +
                                    (binding.kind == CAL_UAV_TABLE ? UAV_TABLE : CONSTANTS_TABLE));
    }
}

const char *cal_obstacle(const amd_routine *routine)
{
    const cal_binding *bindings = routine->catalyst->bindings;
    uint64_t taken[SET_WORDS(TABLES_SIZE / CAL_DESCRIPTOR_SIZE)] = {0};
    for (size_t i = 0; i < routine->metadata->argument_count; i++) {
        uint32_t entry = place_of(bindings[i]) / CAL_DESCRIPTOR_SIZE;
        if (g_str_equal(routine->metadata->arguments[i].kind, "image"))
            return "takes an image";
        if (entry && set_has(taken, entry))
            return "reaches two buffers through one descriptor";
        set_put(taken, entry, true);
    }
    return routine->descriptor.scratch_bytes ? "uses Catalyst's scratch memory" : NULL;
}
