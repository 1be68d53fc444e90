#include "emu/memory/access.h"

#include "emu/faults.h"
#include "emu/memory/backend.h"
#include "emu/memory/global.h"
#include "emu/memory/races.h"
#include "emu/memory/variables.h"
#include "emu/observer.h"
#include "emu/taint.h"

#define EIGHT(from, step)                                                                          \
    (from) * (step), (from + 1) * (step), (from + 2) * (step), (from + 3) * (step),                \
        (from + 4) * (step), (from + 5) * (step), (from + 6) * (step), (from + 7) * (step)
#define MULTIPLES(step)                                                                            \
    {                                                                                              \
        EIGHT(0, step), EIGHT(8, step), EIGHT(16, step), EIGHT(24, step), EIGHT(32, step),         \
            EIGHT(40, step), EIGHT(48, step), EIGHT(56, step)                                      \
    }

const uint32_t *run_consecutive(unsigned bytes)
{
    static const _Alignas(64)
        uint32_t rows[][MOST_LANES] = {MULTIPLES(4), MULTIPLES(8), MULTIPLES(12), MULTIPLES(16)};
    return rows[bytes / 4 - 1];
}

bool run_start_access(run_wave *wave, const run_insn *insn)
{
    wave->last_work = insn;
    bool stamp_fits = ++wave->group->time < RUN_LAST_TIME && insn->site <= RUN_LAST_SITE;
    if (stamp_fits || !wave->launch->checks)
        return true;
    if (insn->site > RUN_LAST_SITE)
        run_fail(wave, insn,
                 "the kernel reaches more instructions than the %d that the checks can follow",
                 RUN_LAST_SITE + 1);
    else
        run_fail(wave, insn, "one %s makes more memory accesses than the checks can follow",
                 run_machine_of(wave)->words.group);
    return false;
}

void run_examine_address(run_wave *wave, run_access *access, run_taint address, run_taint mask)
{
    run_taint_use(wave, access->insn, address, access->lanes, "is used as an address");
    if (access->operation->kind != RUN_LOAD)
        run_taint_use(wave, access->insn, mask, wave->all_lanes, "decides which lanes write here");
    access->unresolved = address.guessed;
    access->doubtful = mask.guessed;
    access->lane_inputs = mask.guessed ? mask.inputs : 0;
    if (mask.inputs & RUN_LOADED_DATA)
        access->unresolved |= mask.guessed;
}

run_taint *run_taints_of(run_access *access)
{
    if (!access->is_tainted)
        memset(access->taints, 0, RUN_MOST_ROWS * sizeof *access->taints);
    access->is_tainted = true;
    return access->taints;
}

void run_lane_data(const run_wave *wave, const run_access *access, unsigned lane, uint8_t *bytes)
{
    unsigned words = MIN(run_words_in(access->operation), RUN_MOST_ROWS);
    for (unsigned word = 0; word < words; word++)
        memcpy(bytes + 4 * word, &access->data[0][word * wave->lanes + lane], 4);
}

void run_set_lane_result(const run_wave *wave, run_access *access, unsigned lane,
                         const uint8_t *bytes)
{
    const run_operation *operation = access->operation;
    if (operation->bytes < 4) {
        uint32_t value = operation->bytes == 1 ? *bytes : read_u16(bytes);
        access->result[lane] =
            operation->is_signed ? (uint32_t)sign_extend(value, 8U * operation->bytes) : value;
        return;
    }
    for (unsigned word = 0; word < operation->bytes / 4U; word++)
        access->result[word * wave->lanes + lane] = read_u32(bytes + 4 * word);
}

void run_clear_results(const run_wave *wave, run_access *access, uint64_t lanes)
{
    static const uint32_t zeros[MOST_LANES];
    for (unsigned word = 0; access->result && word < run_words_in(access->operation); word++)
        wave->simd->blend(access->result + word * wave->lanes, zeros, lanes, wave->lanes);
}

void run_gather(const run_wave *wave, run_access *access, const uint8_t *base,
                const uint32_t *offsets, uint64_t lanes)
{
    for (unsigned word = 0; word < access->operation->bytes / 4U; word++)
        wave->simd->gather(access->result + word * wave->lanes, base + 4 * word, offsets, lanes,
                           wave->lanes);
    EACH_LANE (lane, access->operation->bytes < 4 ? lanes : 0)
        run_set_lane_result(wave, access, lane, base + offsets[lane]);
}

void run_lane_update(const run_wave *wave, const run_access *access, unsigned lane,
                     const uint8_t *old, uint8_t *updated)
{
    const run_operation *operation = access->operation;
    uint64_t sources[3] = {0};
    if (operation->kind == RUN_STORE) {
        run_lane_data(wave, access, lane, updated);
        return;
    }
    memcpy(sources, old, operation->bytes);
    for (unsigned i = 0; i < 2 && access->data[i]; i++)
        sources[i + 1] =
            access->data[i][lane] |
            (operation->bytes > 4 ? (uint64_t)access->data[i][wave->lanes + lane] << 32 : 0);
    uint64_t value = run_evaluate(wave->simd, operation->formula, sources);
    memcpy(updated, &value, sizeof value);
}

void run_store_taints(const run_access *access, unsigned lane, uint8_t *taints)
{
    unsigned size = access->operation->bytes;
    for (unsigned at = 0; at < size; at += 4) {
        uint32_t bytes = access->is_tainted ? run_taint_to_bytes(access->taints[at / 4], lane) : 0;
        memcpy(taints + at, &bytes, MIN(size, 4));
    }
}

bool run_load_taints(run_access *access, unsigned lane, const uint8_t *taints,
                     const run_byte_origin *origins)
{
    unsigned size = access->operation->bytes;
    bool written = true;
    for (unsigned at = 0; at < size; at += 4)
        written &= run_taint_add_bytes(&run_taints_of(access)[at / 4], lane, taints + at,
                                       origins ? origins + at : NULL, MIN(size, 4),
                                       access->operation->is_signed);
    return written;
}

void run_mark_undefined(run_wave *wave, run_access *access, uint64_t lanes, rule_id rule,
                        uint32_t address)
{
    run_origin origin = {.insn = access->insn,
                         .rule = rule,
                         .address = address,
                         .wave = wave->index,
                         .lane = first_lane(lanes)};
    run_taint taint = {.undefined = {lanes, lanes}, .origin = run_origin_for(wave, origin)};
    for (unsigned word = 0; word < run_words_in(access->operation); word++)
        access->taints[word] = run_taint_union(run_taints_of(access)[word], taint);
}

void run_mark_guessed(run_access *access, uint64_t lanes)
{
    for (unsigned word = 0; lanes && word < run_words_in(access->operation); word++) {
        run_taint *taint = &run_taints_of(access)[word];
        *taint = run_taint_within(*taint, ~lanes);
        taint->guessed |= lanes;
        taint->inputs |= RUN_LOADED_DATA;
    }
}

void run_check_alignment(run_wave *wave, const run_access *access, const uint32_t *offsets,
                         const char *memory)
{
    unsigned size = access->operation->bytes;
    EACH_LANE (lane, access->lanes & ~access->unresolved) {
        if (offsets[lane] % size == 0)
            continue;
        run_fault *fault = run_count_fault(wave, RULE_MISALIGNED, access->insn, NULL, 0);
        if (fault)
            run_describe(
                wave, fault, IFL_ERROR, lane, NULL,
                run_text(wave,
                         "this accesses %u bytes at offset %u of %s, which is no multiple of %u",
                         size, offsets[lane], memory, size));
        return;
    }
}

void run_access_within(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low)
{
    if (!access->lanes)
        return;
    /* A made-up address may fall in the window by chance. */
    if (access->unresolved & access->lanes && !wave->launch->shared_declared &&
        high == RUN_SHARED_REGION << RUN_REGION_SHIFT)
        high++;
    switch (access->operation->is_global ? 0 : high) {
    case RUN_SHARED_REGION << RUN_REGION_SHIFT:
        run_access_shared(wave, access, low, UINT32_MAX);
        break;
    case RUN_PRIVATE_REGION << RUN_REGION_SHIFT:
        run_access_private(wave, access, low);
        break;
    case RUN_SCRATCH_REGION << RUN_REGION_SHIFT:
        run_access_scratch(wave, access, low);
        break;
    default:
        run_access_global(wave, access, high, low);
    }
}

void run_access_anywhere(run_wave *wave, run_access *access, const uint32_t *high,
                         const uint32_t *low)
{
    static const _Alignas(64) uint32_t zeros[MOST_LANES];
    uint64_t all = access->lanes;
    for (uint64_t left = all; left;) {
        uint32_t part = high[first_lane(left)];
        access->lanes = left & wave->simd->follows(high, zeros, part, wave->lanes);
        left &= ~access->lanes; /* now, since a faulty access may lose lanes */
        run_access_within(wave, access, part, low);
    }
    access->lanes = all;
}

void run_load_uniform(run_wave *wave, run_pending *into, const run_operation *operation,
                      uint64_t address, unsigned valid, run_taint address_taint)
{
    const run_insn *insn = into->step->insn;
    const run_memory_backend *backend = wave->launch->backend;
    _Alignas(64) uint32_t offsets[MOST_LANES];
    run_access access = {.operation = operation,
                         .insn = insn,
                         .lanes = lanes_below(valid),
                         .is_widened = true,
                         .result = into->rows,
                         .taints = into->taints};
    uint32_t high = (uint32_t)(address >> 32), low = (uint32_t)address;
    const run_region *region = run_find_region(wave, address);
    uint64_t offset = region ? address - region->base : 0;
    memset(into->rows, 0, into->count * sizeof *into->rows);

    if (region && valid && !backend && !run_is_tainted(address_taint) && operation->bytes == 4 &&
        offset >= region->first_valid && range_fits(offset, 4 * valid, region->first_writable)) {
        if (wave->is_attended) {
            wave->simd->offset(offsets, run_consecutive(4), low, wave->lanes);
            access.shape = run_shape_of(wave, offsets, access.lanes);
        }
        RUN_NOTIFY(accesses, wave, &access,
                   (run_addresses){.memory = RUN_IN_GLOBAL, .high = high, .low = offsets});
        if (region->variable_count && run_variable_holding(region, offset, 1))
            run_doubt_variable(wave, region);
        memcpy(into->rows, region->bytes + offset, 4 * valid);
        return;
    }

    run_examine_address(wave, &access, address_taint, (run_taint){0});
    /* Compilers widen these loads, so only the first word has to lie in the buffer. */
    unsigned inside = region && region->bytes && offset < region->size
                          ? MIN(valid, (region->size - offset) / operation->bytes)
                          : valid;
    access.lanes = lanes_below(inside);
    wave->simd->offset(offsets, run_consecutive(4), low, wave->lanes);
    run_access_within(wave, &access, high, offsets);
    if (inside < valid) {
        unsigned rest = MIN(region->size - offset - 4 * inside, 3);
        memcpy(into->rows + inside, region->bytes + offset + 4 * inside, rest);
        run_mark_undefined(wave, &access, lanes_below(valid) & ~lanes_below(inside + (rest > 0)),
                           RULE_OUTSIDE_BUFFER, (uint32_t)region->size);
    }

    into->is_tainted = access.is_tainted;
    for (unsigned word = 0; access.is_tainted && word < into->count; word++)
        into->inputs[word] = backend ? backend->taint_at(wave, high, low + 4 * word).inputs : 0;
}
