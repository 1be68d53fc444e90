#include "emu/memory/global_limits.h"

#include "emu/faults.h"
#include "emu/memory/global.h"

#include <inttypes.h>

static void report_outside(run_wave *wave, const run_access *access, uint32_t high,
                           const uint32_t *offsets, uint64_t lanes)
{
    unsigned lane = first_lane(lanes), size = access->operation->bytes;
    uint32_t nearest = (high + (1U << RUN_REGION_SHIFT) / 2) >> RUN_REGION_SHIFT
                                                                    << RUN_REGION_SHIFT;
    const run_region *region = run_region_at(wave->launch, nearest);
    int64_t offset = (int64_t)((uint64_t)(high - nearest) << 32 | offsets[lane]);
    const char *verb = access->operation->kind == RUN_LOAD ? "reads" : "writes", *message;
    run_fault *fault = run_count_fault(wave, RULE_OUTSIDE_BUFFER, access->insn, NULL, 0);
    if (!fault)
        return;
    if (region && offset >= region->first_valid && range_fits((uint64_t)offset, size, region->size))
        message = run_text(wave, "this writes to %s, which is read-only", region->name);
    else if (region && nearest)
        message =
            run_text(wave, "this %s %u byte%s at offset %" PRId64 " of %s, which has %u bytes",
                     verb, size, size == 1 ? "" : "s", offset, region->name, region->size);
    else
        message = run_text(wave, "this %s address %#" PRIx64 ", which is in no buffer", verb,
                           (uint64_t)high << 32 | offsets[lane]);
    run_describe(wave, fault, IFL_ERROR, lane, NULL, message);
}

void run_clip_to_region(run_wave *wave, run_access *access, uint32_t high, const uint32_t *offsets)
{
    const run_region *region = run_region_at(wave->launch, high);
    unsigned size = access->operation->bytes;
    uint64_t inside = 0;
    if (region && region->size >= size)
        inside = wave->simd->below(offsets, region->size - size + 1, wave->lanes) &
                 ~wave->simd->below(offsets,
                                    access->operation->kind == RUN_LOAD ? region->first_valid
                                                                        : region->first_writable,
                                    wave->lanes);
    if (access->lanes & ~inside && !wave->launch->guesses)
        report_outside(wave, access, high, offsets, access->lanes & ~inside);
    run_clear_results(wave, access, access->lanes & ~inside);
    access->lanes &= inside;
}
