#include "emu/memory/shared_limits.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/sentinels.h"
#include "emu/memory/variables.h"
#include "emu/taint.h"

enum { SAID_NO_MEMORY = 1, SAID_UNSET_BOUND = 2 };

/* Where one cause spoils every access, the first of them says so. */
static bool is_first_to_say(run_wave *wave, unsigned cause)
{
    bool first = !(wave->group->reported_once & cause);
    wave->group->reported_once |= cause;
    return first;
}

static void report_sentinel(run_wave *wave, const run_access *access, uint32_t address,
                            unsigned lane)
{
    run_fault *fault = run_count_fault(wave, RULE_SHARED_SIZE, access->insn, NULL, 0);
    if (!fault)
        return;
    const char *effect = access->operation->kind == RUN_LOAD ? "reads 0" : "writes nothing";
    run_describe(wave, fault, IFL_NOTE, lane, NULL,
                 run_text(wave,
                          "this %s at %s address 0x%x, which the code puts out of range on purpose",
                          effect, run_machine_of(wave)->words.shared, address));
}

static const char *describe_overrun(run_wave *wave, bool reads, uint32_t offset)
{
    const run_launch *launch = wave->launch;
    const run_words *words = &run_machine_of(wave)->words;
    const char *verb = reads ? "reads" : "writes";
    if (run_machine_of(wave)->is_strict)
        return run_text(wave, "this %s %s address %u, past the %u bytes that the block has", verb,
                        words->shared, offset, launch->shared_declared);
    if (!launch->shared_declared)
        return run_text(
            wave, "this %s %s address %u, but the %s has no %s%s: writes vanish and reads give 0",
            verb, words->shared, offset, words->group, words->shared, run_size_field_text(wave));

    const char *outcome = offset >= launch->shared_allocated
                              ? "such writes vanish"
                              : "only the rounding of the allocation saves it";
    return run_text(wave, "this writes %s address %u, past the %u bytes that the %s has%s; %s",
                    words->shared, offset, launch->shared_declared, words->group,
                    run_size_field_text(wave), outcome);
}

static void report_size(run_wave *wave, run_access *access, const uint32_t *offsets, uint64_t lanes)
{
    const run_launch *launch = wave->launch;
    const run_words *words = &run_machine_of(wave)->words;
    unsigned lane = first_lane(lanes);
    bool reads = access->operation->kind == RUN_LOAD;
    bool is_strict = run_machine_of(wave)->is_strict;

    if (run_is_sentinel(wave, access, offsets, lanes)) {
        report_sentinel(wave, access, offsets[lane], lane);
        return;
    }
    if (!launch->shared_declared && !is_first_to_say(wave, SAID_NO_MEMORY))
        return;
    /* Compilers let idle lanes read past the end, and drop what they get. */
    if (reads && launch->shared_declared && !is_strict) {
        run_mark_undefined(wave, access, lanes, RULE_SHARED_SIZE, offsets[lane]);
        return;
    }

    run_fault *fault = run_count_fault(wave, RULE_SHARED_SIZE, access->insn, NULL, 1);
    if (!fault)
        return;
    const char *message = describe_overrun(wave, reads, offsets[lane]);

    if (launch->shared_severity != IFL_ERROR)
        message = run_text(wave, "%s, unless the launch adds %s", message, words->shared);

    /* More shared memory would not help an access that has left its array. */
    const run_variable *array = run_shared_array_of(wave, access, lane);
    int32_t offset = (int32_t)offsets[lane];
    if (array && offset > 0 && launch->extra_blocks)
        offset %= RUN_BLOCK_STRIDE;
    if (array &&
        (offset < (int64_t)array->start || (int64_t)offset + access->operation->bytes > array->end))
        message = run_overrun_text(wave, access, array, offset);
    else
        array = NULL;

    diagnostic *diag = run_describe(wave, fault, launch->shared_severity, lane, NULL, message);
    diag->for_everyone = true;
    diag->fix = array ? RUN_OVERRUN_ADVICE : words->shared_size_setting;
}

static void report_bound(run_wave *wave, const run_access *access, const uint32_t *offsets,
                         uint64_t lanes, uint32_t bound)
{
    const run_machine *machine = run_machine_of(wave);
    if (run_undefined(run_taint_of(wave, machine->ir->bound))) {
        if (is_first_to_say(wave, SAID_UNSET_BOUND))
            run_report_unset_bound(wave, access->insn);
        return;
    }
    run_fault *fault = run_count_fault(wave, RULE_M0_LOW, access->insn, NULL, 0);
    if (!fault)
        return;
    unsigned lane = first_lane(lanes);
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, lane, NULL,
        run_text(wave, "%s address %u is past the limit of %u in %s, so %s", machine->words.shared,
                 offsets[lane], bound, machine->words.bound,
                 access->operation->kind == RUN_LOAD ? "the read gives 0" : "the write vanishes"));
    diag->fix = "lift the limit before this instruction";
    diag->fix_code = machine->ir->unbounded;
    diag->edit = edit_lift_bound(EDIT_NO_ADDRESS, diag->at.address);
}

static uint64_t lanes_within(const run_wave *wave, const uint32_t *offsets, unsigned size,
                             uint32_t limit)
{
    uint64_t within = 0;
    _Alignas(64) uint32_t own[MOST_LANES];
    for (uint32_t block = 0; limit >= size && block <= wave->launch->extra_blocks; block++) {
        wave->simd->offset(own, offsets, -(block * RUN_BLOCK_STRIDE), wave->lanes);
        within |= wave->simd->below(own, limit - size + 1, wave->lanes);
    }
    return within;
}

static uint64_t reserved_lanes(const run_wave *wave, const run_access *access,
                               const uint32_t *offsets)
{
    const run_launch *launch = wave->launch;
    byte_range reserved = launch->shared_reserved;
    uint64_t within = 0;
    EACH_LANE (lane, reserved.end ? access->lanes : 0) {
        uint32_t offset = offsets[lane] % RUN_BLOCK_STRIDE;
        if (offsets[lane] / RUN_BLOCK_STRIDE <= launch->extra_blocks && offset >= reserved.start &&
            range_fits(offset, access->operation->bytes, reserved.end))
            within |= BIT(lane);
    }
    return within;
}

uint64_t run_check_peers(run_wave *wave, run_access *access, const uint32_t *offsets)
{
    uint64_t lost = access->lanes & ~run_machine_of(wave)->check_peers(wave, access, offsets);
    if (lost) {
        run_clear_results(wave, access, lost);
        access->lanes &= ~lost;
        access->shape = run_shape_of(wave, offsets, access->lanes);
    }
    return access->lanes;
}

uint64_t run_lanes_sure_to_overrun(const run_wave *wave, const run_access *access)
{
    uint64_t known = access->lanes & ~access->unresolved;
    /* What a guessed input lets a lane do may be ruled out by the kernel's contract. */
    if (wave->launch->shared_severity == IFL_ERROR)
        return known;
    return run_doubts_path(wave, RUN_AFTER_GUESSED_TRIP) ? 0 : known & ~access->doubtful;
}

uint64_t run_check_shared_limits(run_wave *wave, run_access *access, const uint32_t *offsets,
                                 uint32_t bound)
{
    const run_launch *launch = wave->launch;
    unsigned size = access->operation->bytes;
    uint64_t known = access->lanes & ~access->unresolved;
    uint64_t reserved = reserved_lanes(wave, access, offsets);
    uint64_t allocated = reserved | lanes_within(wave, offsets, size, launch->shared_allocated);
    uint64_t unbounded =
        bound == UINT32_MAX ? UINT64_MAX : lanes_within(wave, offsets, size, bound);
    uint64_t undeclared =
        access->lanes & ~reserved & ~lanes_within(wave, offsets, size, launch->shared_declared);
    run_clear_results(wave, access, access->lanes & ~(allocated & unbounded));
    /* A peer that a dry run lacks could hold any value. */
    if (access->result && run_machine_of(wave)->check_peers)
        run_mark_guessed(access, access->lanes & access->unresolved & ~allocated);
    if (launch->shared_declared)
        undeclared &= run_lanes_sure_to_overrun(wave, access);
    EACH_LANE (lane, undeclared & known & allocated)
        RUN_NOTIFY(exceeds_declared, wave, offsets[lane] + size);
    if (undeclared)
        report_size(wave, access, offsets, undeclared);
    known &= ~unbounded & ~access->doubtful & (bound ? allocated : UINT64_MAX);
    /* Among guesses, a limit of 0 may only mean that the code which sets it was not seen. */
    if (known && (bound || !run_has_guesses(launch)))
        report_bound(wave, access, offsets, known, bound);
    return access->lanes & allocated & unbounded;
}
