#include "emu/memory/global_limits.h"

#include "emu/faults.h"
#include "emu/memory/global.h"
#include "emu/memory/variables.h"
#include "ir/function.h"

#include <inttypes.h>

/* The lanes whose address is below the limit. */
static uint64_t lanes_before(const run_wave *wave, uint32_t high, const uint32_t *low,
                             uint64_t limit)
{
    if (limit >> 32 != high)
        return limit >> 32 > high ? UINT64_MAX : 0;
    return wave->simd->below(low, (uint32_t)limit, wave->lanes);
}

uint64_t run_lanes_within(const run_wave *wave, const run_access *access, const run_region *region,
                          uint32_t high, const uint32_t *low)
{
    const run_operation *operation = access->operation;
    if (region->size < operation->bytes)
        return 0;
    uint64_t start = region->base + run_first_allowed(region, operation);
    uint64_t end = region->base + region->size - operation->bytes + 1;
    return access->lanes & lanes_before(wave, high, low, end) &
           ~lanes_before(wave, high, low, start);
}

static const run_region *nearest_region(const run_launch *launch, uint64_t address)
{
    uint64_t slot = (address + run_address_of(1) / 2) / run_address_of(1);
    const run_region *own = run_region_at(launch, (uint32_t)slot << RUN_REGION_SHIFT);
    return own || !launch->space ? own : run_space_nearest(launch->space, address);
}

/* Gives one with no base unless the address is in or near a block that has been freed. */
static run_heap_block freed_block_at(const run_launch *launch, uint64_t address)
{
    if (!launch->space || !run_is_in_heap(address))
        return (run_heap_block){0};
    run_heap_block block = run_heap_block_at(run_space_heap(launch->space), address);
    return block.region ? (run_heap_block){0} : block;
}

static void note_free(const run_wave *wave, diagnostic *diag, run_heap_block block)
{
    if (block.base && block.freed_in == (uint32_t)wave->launch->epoch.number)
        run_note(diag, block.freed_by, "freed here", "the block is freed here");
}

void run_report_bad_free(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address)
{
    run_fault *fault = run_count_fault(wave, RULE_OUTSIDE_BUFFER, insn, NULL, 0);
    if (fault)
        note_free(wave,
                  run_describe(wave, fault, IFL_ERROR, lane, NULL,
                               "this frees a block twice, or an address that malloc did not give"),
                  freed_block_at(wave->launch, address));
}

/* A symbol that the code does not define has no memory, and that is no fault of the access. */
static bool refuse_undefined(run_wave *wave, const run_insn *insn, uint64_t address)
{
    const run_machine *machine = run_machine_of(wave);
    uint64_t offset = address - machine->image_address;
    if (!machine->undefined_symbols || offset < IR_EXTERNAL_ADDRESS || offset > UINT32_MAX)
        return false;
    run_fail(wave, insn, "%s", machine->undefined_symbols);
    run_end_turn(wave);
    return true;
}

void run_report_outside(run_wave *wave, const run_access *access, uint32_t high,
                        const uint32_t *low, uint64_t lanes)
{
    unsigned lane = first_lane(lanes), size = access->operation->bytes;
    uint64_t address = (uint64_t)high << 32 | low[lane];
    if (refuse_undefined(wave, access->insn, address))
        return;
    run_fault *fault = run_count_fault(wave, RULE_OUTSIDE_BUFFER, access->insn, NULL, 0);
    if (!fault)
        return;

    run_heap_block freed = freed_block_at(wave->launch, address);
    const run_region *region = nearest_region(wave->launch, address);
    int64_t offset = region ? (int64_t)(address - region->base) : 0;
    const char *verb = access->operation->kind == RUN_LOAD ? "reads" : "writes", *message;

    const run_variable *overrun = region ? run_variable_overrun(region, offset, size) : NULL;
    if (freed.base)
        message =
            run_text(wave,
                     "this %s %u byte%s at offset %" PRId64 " of a block of %" PRIu64
                     " bytes from malloc, which has been freed",
                     verb, size, size == 1 ? "" : "s", (int64_t)(address - freed.base), freed.size);
    else if (overrun)
        message = run_overrun_text(wave, access, overrun, offset);
    else if (!region)
        message =
            run_text(wave, "this %s address %#" PRIx64 ", which is in no buffer", verb, address);
    else if (offset >= (int64_t)region->first_valid && range_fits(offset, size, region->size))
        message = run_text(wave, "this writes to %s, which is read-only", region->name);
    else
        message = run_text(
            wave, "this %s %u byte%s at offset %" PRId64 " of %s, which has %" PRIu64 " bytes",
            verb, size, size == 1 ? "" : "s", offset, region->name, region->size);
    diagnostic *diag = run_describe(wave, fault, IFL_ERROR, lane, NULL, message);
    note_free(wave, diag, freed);
    if (address < wave->launch->missing_barrier_bytes)
        diag->fix = "if this is a grid barrier, only a cooperative launch has its memory: add "
                    "--cooperative";
}
