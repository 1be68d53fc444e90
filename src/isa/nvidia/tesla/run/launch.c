/* Lays out the memory of a launch: arguments, buffers at 32-bit addresses, and constant banks. */
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/nvidia/tesla/run/machine.h"

/* An address this far before a buffer still counts as a stray from that buffer. */
enum { MARGIN = 1 << 22, FIRST_BASE = 4 * MARGIN };
enum {
    BANK_BYTES = 1 << 16,
    MOST_LOCAL_BYTES = 16384,
    MOST_VARIABLE_BYTES = 1 << 28,
    DEEPEST_STRUCT = 16
};

static uint64_t aligned(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

void tesla_reach_global(run_wave *wave, const run_transfer *self, run_access *access,
                        uint64_t offset)
{
    const tesla_machine *machine = tesla_machine_of(wave);
    const uint32_t *addresses = run_locate(wave, self->address);
    _Alignas(64) uint32_t low[MOST_LANES], high[MOST_LANES];
    for (unsigned lane = 0; lane < TESLA_LANES; lane++) {
        size_t after = machine->bases.count;
        while (after && addresses[lane] < machine->bases.items[after - 1] - MARGIN)
            after--;
        low[lane] =
            addresses[lane] + (uint32_t)offset - (after ? machine->bases.items[after - 1] : 0);
        high[lane] =
            after ? (uint32_t)(TESLA_FIRST_BUFFER_REGION + after - 1) << RUN_REGION_SHIFT : 0;
    }
    run_access_anywhere(wave, access, high, low);
}

static bool add_buffer(tesla_machine *self, run_launch *launch, const char *name, void *bytes,
                       uint64_t size, uint32_t *address, GError **error)
{
    for (size_t i = 0; i < self->bases.count; i++) {
        const run_region *known = &launch->regions.items[TESLA_FIRST_BUFFER_REGION + i];
        *address = self->bases.items[i];
        if (known->bytes == bytes && known->size == size)
            return true;
    }
    if (!range_fits(self->next_base, size, UINT32_MAX))
        return fail(error, "the buffers do not fit in Tesla's 4 GiB of addresses");
    run_set_region(launch, (uint32_t)(TESLA_FIRST_BUFFER_REGION + self->bases.count),
                   (run_region){name, bytes, (uint32_t)size});
    *address = *LIST_ADD(&launch->memory, self->bases) = (uint32_t)self->next_base;
    self->next_base = aligned(self->next_base + size, MARGIN) + 2 * MARGIN;
    return true;
}

static uint64_t alignment_of(const ifl_value *value, unsigned pointer, unsigned depth)
{
    uint64_t most = value->kind == IFL_BUFFER ? pointer
                    : value->kind == IFL_SCALAR
                        ? CLAMP(value->size & -value->size, 1, sizeof(uint64_t))
                        : 1;
    for (size_t i = 0;
         value->kind == IFL_STRUCT && depth < DEEPEST_STRUCT && i < value->member_count; i++) {
        uint64_t own = alignment_of(&value->members[i], pointer, depth + 1);
        most = MAX(most, own);
    }
    return most;
}

static bool place(tesla_machine *self, run_launch *launch, const ifl_value *value, const char *name,
                  unsigned pointer, unsigned depth, GError **error)
{
    run_inputs *placed = &self->arguments;
    uint64_t alignment = alignment_of(value, pointer, depth), at = aligned(placed->size, alignment);
    uint64_t size = value->kind == IFL_BUFFER   ? pointer
                    : value->kind == IFL_SCALAR ? value->size
                                                : 0;
    uint32_t address = 0;
    if (value->kind > IFL_STRUCT || depth > DEEPEST_STRUCT)
        return fail(error, "%s is of a kind that a Tesla kernel cannot take", name);
    if (!range_fits(at, size, TESLA_ARGUMENTS_END - TESLA_HEADER_BYTES))
        return fail(error, "a Tesla kernel takes at most 256 bytes of arguments");
    placed->size = (uint32_t)(at + size);
    if (value->kind == IFL_SCALAR && size)
        memcpy(placed->bytes + at, value->data, size);
    if (value->kind == IFL_BUFFER &&
        !add_buffer(self, launch, name, value->size ? value->data : placed->bytes, value->size,
                    &address, error))
        return false;
    run_inputs_put(placed, at, address, address ? sizeof address : 0, false);
    for (size_t i = 0; value->kind == IFL_STRUCT && i < value->member_count; i++)
        if (!place(self, launch, &value->members[i],
                   arena_printf(&launch->memory, "member %zu of %s", i, name), pointer, depth + 1,
                   error))
            return false;
    placed->size = (uint32_t)aligned(placed->size, value->kind == IFL_STRUCT ? alignment : 1);
    return true;
}

static bool place_arguments(tesla_machine *self, run_launch *launch, const ifl_launch *asked,
                            GError **error)
{
    const cubin_function *facts = &self->kernel->facts;
    unsigned pointer = asked->pointer_bytes ? asked->pointer_bytes : sizeof(uint64_t);
    uint32_t room = facts->argument_bytes ? facts->argument_bytes
                    : facts->shared_bytes >= TESLA_HEADER_BYTES
                        ? facts->shared_bytes - TESLA_HEADER_BYTES
                        : UINT32_MAX;
    if (pointer != sizeof(uint32_t) && pointer != sizeof(uint64_t))
        return fail(error, "--pointer-size is 4 or 8");
    self->arguments.size = 0;
    for (size_t i = 0; i < asked->argument_count; i++)
        if (!place(self, launch, &asked->arguments[i],
                   arena_printf(&launch->memory, "argument %zu", i), pointer, 0, error))
            return false;
    return self->arguments.size <= room ||
           fail(error, "the arguments take %u bytes, and the kernel has room for %u%s",
                self->arguments.size, room,
                pointer == sizeof(uint64_t) ? "; code for a 32-bit host needs --pointer-size 4"
                                            : "");
}

/* Nothing says where the arguments end, so any word that is read at a fixed place may be one. */
static void guess_arguments(tesla_machine *self, run_launch *launch)
{
    for (size_t i = 0; i < 3 * self->kernel->insns.count; i++) {
        tesla_operand source = self->kernel->insns.items[i / 3].sources[i % 3];
        if (source.kind == TESLA_SHARED && !source.index && source.value >= TESLA_HEADER_BYTES &&
            source.value < TESLA_ARGUMENTS_END)
            self->arguments.is_guessed[(source.value - TESLA_HEADER_BYTES) / 4] = true;
    }
    run_set_region(launch, TESLA_FIRST_BUFFER_REGION, (run_region){"global memory"});
    *LIST_ADD(&launch->memory, self->bases) = MARGIN;
}

static bool add_segment(tesla_machine *self, run_launch *launch, const cubin_segment *segment,
                        GError **error)
{
    uint32_t address = 0;
    if (segment->bank >= TESLA_BANKS || !range_fits(segment->offset, segment->size, BANK_BYTES))
        return fail(error, "the file has constants outside the 16 banks of 64 KiB");
    /* The host may fill any bank but that of the literals. */
    if (launch->is_dry && segment->bank != 1)
        return true;
    if (segment->variable_bytes > MOST_VARIABLE_BYTES)
        return fail(error, "the variable %s is larger than 256 MiB", segment->variable);
    if (segment->variable && !launch->is_dry &&
        !add_buffer(self, launch, segment->variable,
                    arena_zeroed(&launch->memory, segment->variable_bytes + 1),
                    segment->variable_bytes, &address, error))
        return false;
    run_region *bank = &launch->regions.items[TESLA_FIRST_BANK_REGION + segment->bank];
    bank->bytes = bank->bytes ? bank->bytes : arena_zeroed(&launch->memory, BANK_BYTES);
    bank->size = bank->first_writable = MAX(bank->size, segment->offset + segment->size);
    if (segment->bytes || segment->variable)
        memcpy(bank->bytes + segment->offset, segment->bytes ? segment->bytes : (uint8_t *)&address,
               segment->size);
    self->banks |= BIT(segment->bank);
    return true;
}

static bool uses_local_memory(const tesla_kernel *kernel)
{
    for (size_t i = 0; i < kernel->insns.count; i++)
        if (kernel->insns.items[i].result.kind == TESLA_LOCAL)
            return true;
    return false;
}

bool tesla_dispatch(tesla_machine *self, run_launch *launch, const ifl_launch *asked,
                    uint32_t dynamic_bytes, GError **error)
{
    const tesla_kernel *kernel = self->kernel;
    self->next_base = FIRST_BASE;
    self->arguments = run_inputs_new(TESLA_ARGUMENTS_END - TESLA_HEADER_BYTES, &launch->memory);
    for (uint32_t bank = 0; bank < TESLA_BANKS; bank++)
        run_set_region(launch, TESLA_FIRST_BANK_REGION + bank,
                       (run_region){arena_printf(&launch->memory, "constant bank %u", bank)});
    if (!asked)
        guess_arguments(self, launch);
    else if (!place_arguments(self, launch, asked, error))
        return false;
    for (size_t i = 0; i < kernel->module->segments.count; i++)
        if (cubin_segment_serves(&kernel->module->segments.items[i], &kernel->facts) &&
            !add_segment(self, launch, &kernel->module->segments.items[i], error))
            return false;
    self->banks = asked ? self->banks : UINT16_MAX;
    uint64_t shared =
        kernel->facts.shared_bytes
            ? (uint64_t)MAX(kernel->facts.shared_bytes, TESLA_HEADER_BYTES) + dynamic_bytes
            : TESLA_SHARED_BYTES;
    if (shared > TESLA_SHARED_BYTES || kernel->facts.local_bytes > MOST_LOCAL_BYTES)
        return fail(error,
                    "a block has at most 16 KiB of shared memory, and a thread as much of local");
    launch->entry = kernel->insns.items->address;
    launch->shared_declared = launch->shared_allocated = (uint32_t)shared;
    launch->scratch_bytes = kernel->is_listed && uses_local_memory(kernel)
                                ? MOST_LOCAL_BYTES
                                : kernel->facts.local_bytes;
    run_will_write(&(run_builder){launch->program}, TESLA_FIRST_ROW,
                   TESLA_ROWS_END - TESLA_FIRST_ROW);
    return true;
}
