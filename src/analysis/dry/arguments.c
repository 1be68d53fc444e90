/* Lays out made-up arguments: a buffer for each pointer, and a guess for everything else. */
#include "analysis/dry/dry.h"

#include "emu/schedule.h"

enum { POINTER = 8, USUAL_SIZE = 256 };

/* Each buffer has a slot of its own, and no memory. */
static uint64_t make_up_buffer(run_launch *launch, const char *name)
{
    uint32_t number = (uint32_t)MAX(launch->regions.count, RUN_FIRST_BUFFER_REGION);
    run_set_region(launch, number, (run_region){.name = name});
    return run_address_of(number);
}

bool dry_make_up_arguments(run_launch *launch, dry_parameters declared, run_inputs *placed)
{
    bool is_size_known = declared.items || declared.bytes;
    uint32_t size = is_size_known ? MIN(declared.bytes, RUN_MOST_ARGUMENT_BYTES) : USUAL_SIZE;
    *placed = run_inputs_for_arguments(size, &launch->memory);
    memset(placed->is_guessed, !declared.items, placed->size / 4);
    placed->is_padding = ARENA_ZEROED(&launch->memory, bool, placed->size / 4);

    bool has_shared = false;
    for (size_t i = 0; declared.items && i < declared.count; i++) {
        const ifl_argument *argument = &declared.items[i];
        if (!range_fits(argument->offset, argument->size, size))
            continue;
        if (run_is_of_kind(argument, "global_buffer") &&
            launch->regions.count < RUN_SHARED_REGION) {
            const char *name =
                argument->name ? argument->name : arena_printf(&launch->memory, "argument %zu", i);
            run_inputs_put(placed, argument->offset, make_up_buffer(launch, name), POINTER, false);
            memset(placed->is_guessed + argument->offset / 4, false, POINTER / 4);
        } else if (run_is_of_kind(argument, "dynamic_shared_pointer")) {
            /* The first such argument starts where the kernel's own shared memory ends. */
            uint64_t unit = RUN_SHARED_ARGUMENT_ALIGNMENT;
            uint64_t start = (declared.first_shared + unit - 1) / unit * unit;
            run_inputs_put(placed, argument->offset, start, 4, has_shared);
            has_shared = true;
        } else {
            size_t words = (argument->offset % 4 + argument->size + 3) / 4;
            memset(placed->is_guessed + argument->offset / 4, true, words);
            memset(placed->is_padding + argument->offset / 4, run_is_padding(argument), words);
        }
    }
    return has_shared;
}
