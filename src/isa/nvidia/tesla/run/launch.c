/* Lays out the memory of a launch: arguments, buffers at 32-bit addresses, and constant banks. */
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/nvidia/tesla/run/machine.h"
#include "runtime/variables.h"

/* An address this far before a buffer still counts as a stray from that buffer. */
enum { MARGIN = 1 << 22, FIRST_START = 4 * MARGIN };
enum { BANK_BYTES = 1 << 16, MOST_LOCAL_BYTES = 16384 };

static const tesla_kernel *kernel_of(const run_launch *launch)
{
    return ((const tesla_machine *)launch->program->machine)->kernel;
}

static uint64_t address_on_device(const tesla_launch *self, uint32_t address, uint32_t offset)
{
    size_t after = self->windows.count;
    while (after && address < self->windows.items[after - 1].start - MARGIN)
        after--;
    uint32_t accessed = address + offset;
    if (!after)
        return accessed;
    const tesla_window *window = &self->windows.items[after - 1];
    return window->base + accessed - window->start;
}

void tesla_reach_global(run_wave *wave, const run_transfer *self, run_access *access,
                        uint64_t offset)
{
    const uint32_t *addresses = run_locate(wave, self->address);
    _Alignas(64) uint32_t low[MOST_LANES], high[MOST_LANES];
    for (unsigned lane = 0; lane < TESLA_LANES; lane++) {
        uint64_t address = address_on_device(wave->launch->own, addresses[lane], (uint32_t)offset);
        low[lane] = (uint32_t)address;
        high[lane] = (uint32_t)(address >> 32);
    }
    run_access_anywhere(wave, access, high, low);
}

/* Gives the allocation's start among Tesla's addresses, or 0 if there is no room for it. */
static uint32_t start_of(run_launch *launch, const run_region *region, GError **error)
{
    tesla_launch *self = launch->own;
    for (size_t i = 0; i < self->windows.count; i++)
        if (self->windows.items[i].base == region->base)
            return self->windows.items[i].start;
    if (!range_fits(self->next_start, region->size, UINT32_MAX)) {
        (void)fail(error, "the buffers do not fit in Tesla's 4 GiB of addresses");
        return 0;
    }
    tesla_window window = {.start = (uint32_t)self->next_start, .base = region->base};
    *LIST_ADD(&launch->memory, self->windows) = window;
    self->next_start = round_up(self->next_start + region->size, MARGIN) + 2 * MARGIN;
    return window.start;
}

static bool place(const value_owner *owner, const ifl_value *value, GError **error)
{
    run_inputs *placed = &((tesla_launch *)owner->launch->run.own)->arguments;
    value_shape shape = value_shape_of(value, owner->rules);
    uint64_t at = round_up(placed->size, shape.alignment);
    if (value->kind > IFL_STRUCT)
        return fail(error, "argument %zu is of a kind that a Tesla kernel cannot take",
                    owner->position);
    if (!range_fits(at, shape.size, TESLA_ARGUMENTS_END - TESLA_HEADER_BYTES))
        return fail(error, "a Tesla kernel takes at most 256 bytes of arguments");
    placed->size = (uint32_t)(at + shape.size);
    return value_place(owner, value, placed->bytes + at, error);
}

static bool write_pointers(kernel_launch *launch, GError **error)
{
    if (!launch_map_buffers(launch, error))
        return false;
    for (size_t i = 0; i < launch->pointers.count; i++) {
        const launch_pointer *pointer = &launch->pointers.items[i];
        if (!pointer->region)
            return fail(error, "%s is in no allocation of the device", pointer->name);
        uint32_t start = start_of(&launch->run, pointer->region, error);
        if (!start)
            return false;
        uint32_t address = start + (uint32_t)(pointer->address - pointer->region->base);
        memcpy(pointer->at, &address, sizeof address);
    }
    return true;
}

static uint32_t room_for_arguments(const cubin_function *facts)
{
    if (facts->argument_bytes)
        return facts->argument_bytes;
    return facts->shared_bytes >= TESLA_HEADER_BYTES ? facts->shared_bytes - TESLA_HEADER_BYTES
                                                     : UINT32_MAX;
}

static bool place_arguments(kernel_launch *launch, GError **error)
{
    const ifl_launch *asked = launch->asked;
    run_inputs *placed = &((tesla_launch *)launch->run.own)->arguments;
    unsigned pointer = asked->pointer_bytes ? asked->pointer_bytes : sizeof(uint64_t);
    uint32_t room = room_for_arguments(&kernel_of(&launch->run)->facts);
    if (pointer != sizeof(uint32_t) && pointer != sizeof(uint64_t))
        return fail(error, "--pointer-size is 4 or 8");

    placed->size = 0;
    value_owner owner = {.launch = launch, .rules = VALUE_PLAIN_LAYOUT};
    owner.rules.pointer_bytes = pointer;
    for (; owner.position < asked->argument_count; owner.position++)
        if (!place(&owner, &asked->arguments[owner.position], error))
            return false;
    if (placed->size > room)
        return fail(error, "the arguments take %u bytes, and the kernel has room for %u%s",
                    placed->size, room,
                    pointer == sizeof(uint64_t) ? "; code for a 32-bit host needs --pointer-size 4"
                                                : "");
    return variables_place(launch, owner.rules, error) && write_pointers(launch, error);
}

/* Nothing says where the arguments end, so any word that is read at a fixed place may be one. */
static void guess_arguments(run_launch *launch)
{
    tesla_launch *self = launch->own;
    const tesla_kernel *kernel = kernel_of(launch);
    for (size_t i = 0; i < 3 * kernel->insns.count; i++) {
        tesla_operand source = kernel->insns.items[i / 3].sources[i % 3];
        if (source.kind == TESLA_SHARED && !source.index && source.value >= TESLA_HEADER_BYTES &&
            source.value < TESLA_ARGUMENTS_END)
            self->arguments.is_guessed[(source.value - TESLA_HEADER_BYTES) / 4] = true;
    }
    run_set_region(launch, TESLA_DRY_REGION, (run_region){.name = "global memory"});
    *LIST_ADD(&launch->memory, self->windows) =
        (tesla_window){.start = MARGIN, .base = run_address_of(TESLA_DRY_REGION)};
}

const run_region *tesla_find_variable(const executable_instance *instance, const char *symbol)
{
    for (size_t i = 0; i < instance->regions.count; i++)
        if (strcmp(instance->regions.items[i]->name, symbol) == 0)
            return instance->regions.items[i];
    return NULL;
}

/* instance is NULL in a dry run. */
static bool add_segment(run_launch *launch, const executable_instance *instance,
                        const cubin_segment *segment, GError **error)
{
    if (segment->bank >= TESLA_BANKS || !range_fits(segment->offset, segment->size, BANK_BYTES))
        return fail(error, "the file has constants outside the 16 banks of 64 KiB");
    /* The host may fill any bank but that of the literals. */
    if (!instance && segment->bank != 1)
        return true;

    uint64_t address = 0;
    if (segment->variable && instance)
        address = start_of(launch, tesla_find_variable(instance, segment->variable), error);
    run_region *bank = &launch->regions.items[TESLA_FIRST_BANK_REGION + segment->bank];
    bank->bytes = bank->bytes ? bank->bytes : arena_zeroed(&launch->memory, BANK_BYTES);
    bank->size = bank->first_writable = MAX(bank->size, segment->offset + segment->size);
    if (segment->bytes)
        memcpy(bank->bytes + segment->offset, segment->bytes, segment->size);
    else if (segment->variable)
        memcpy(bank->bytes + segment->offset, &address, MIN(segment->size, sizeof address));
    return true;
}

static bool uses_local_memory(const tesla_kernel *kernel)
{
    for (size_t i = 0; i < kernel->insns.count; i++)
        if (kernel->insns.items[i].result.kind == TESLA_LOCAL)
            return true;
    return false;
}

static void begin(run_launch *launch)
{
    tesla_launch *self = launch->own = ARENA_ZEROED(&launch->memory, tesla_launch, 1);
    self->next_start = FIRST_START;
    self->arguments = run_inputs_new(TESLA_ARGUMENTS_END - TESLA_HEADER_BYTES, &launch->memory);
    for (uint32_t bank = 0; bank < TESLA_BANKS; bank++)
        run_set_region(
            launch, TESLA_FIRST_BANK_REGION + bank,
            (run_region){.name = arena_printf(&launch->memory, "constant bank %u", bank)});
}

static bool finish(run_launch *launch, const executable_instance *instance, uint32_t dynamic_bytes,
                   GError **error)
{
    const tesla_kernel *kernel = kernel_of(launch);
    for (size_t i = 0; i < kernel->module->segments.count; i++)
        if (cubin_segment_serves(&kernel->module->segments.items[i], &kernel->facts) &&
            !add_segment(launch, instance, &kernel->module->segments.items[i], error))
            return false;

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

bool tesla_dispatch(kernel_launch *launch, GError **error)
{
    const executable_instance *instance = launch->instance;
    begin(&launch->run);
    /* The variables come first, so that they have the same addresses in every launch. */
    for (size_t i = 0; i < instance->regions.count; i++)
        if (!start_of(&launch->run, instance->regions.items[i], error))
            return false;
    return place_arguments(launch, error) &&
           finish(&launch->run, instance, launch->dynamic_shared_bytes, error);
}

bool tesla_dispatch_dry(run_launch *launch, uint32_t dynamic_bytes, GError **error)
{
    begin(launch);
    guess_arguments(launch);
    return finish(launch, NULL, dynamic_bytes, error);
}
