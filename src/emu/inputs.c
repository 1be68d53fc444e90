#include "emu/inputs.h"

run_inputs run_inputs_new(uint32_t size, arena *memory)
{
    return (run_inputs){.bytes = arena_zeroed(memory, size),
                        .size = size,
                        .is_guessed = ARENA_ZEROED(memory, bool, size / 4 + RUN_MOST_ROWS),
                        .is_fixed = ARENA_ZEROED(memory, bool, size / 4 + RUN_MOST_ROWS)};
}

run_inputs run_inputs_for_arguments(uint32_t size, arena *memory)
{
    enum { PADDING = 128 };
    return run_inputs_new((size + PADDING - 1) / PADDING * PADDING + PADDING, memory);
}

void run_inputs_put(run_inputs *self, uint64_t offset, uint64_t value, size_t size, bool is_guessed)
{
    if (!range_fits(offset, size, self->size))
        return;
    memcpy(self->bytes + offset, &value, size);
    for (uint64_t word = offset / 4; is_guessed && word < (offset + size + 3) / 4; word++)
        self->is_guessed[word] = self->is_fixed[word] = true;
}
