/* Private memory. Word w of lane l is at word w * lanes + l of its wave's scratch memory. */
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/backend.h"
#include "emu/memory/global.h"
#include "emu/memory/tags.h"
#include "emu/memory/variables.h"
#include "emu/observer.h"
#include "emu/taint.h"

void run_scratch_reset(run_wave *wave)
{
    run_store *store = &wave->scratch;
    if (store->used)
        memset(store->bytes, 0, store->used);
    if (store->has_taint)
        memset(store->taints, 0, store->used);
    if (store->tags)
        memset(store->tags, 0, store->used);
    store->used = 0;
    store->has_taint = false;
}

static void report_outside(run_wave *wave, const run_access *access, unsigned lane, uint32_t offset)
{
    /* Made-up data leads here in correct code. */
    if (run_has_guesses(wave->launch))
        return;
    run_fault *fault = run_count_fault(wave, RULE_OUTSIDE_SCRATCH, access->insn, NULL, 0);
    if (fault)
        run_describe(wave, fault, IFL_ERROR, lane, NULL,
                     run_text(wave,
                              "this %s private address %d, outside the %u bytes that each lane has",
                              access->operation->kind == RUN_LOAD ? "reads" : "writes",
                              (int32_t)offset, wave->launch->scratch_bytes));
}

static size_t place_of(const run_wave *wave, unsigned lane, uint32_t offset)
{
    return ((size_t)(offset / 4) * wave->lanes + lane) * 4 + offset % 4;
}

static bool has_word(const run_wave *wave, uint32_t offset)
{
    return offset % 4 == 0 && (uint64_t)offset * wave->lanes < wave->scratch.used;
}

static const _Alignas(64) uint32_t no_tags[MOST_LANES];

void run_store_private_tags(run_wave *wave, uint64_t lanes, uint32_t offset, const uint32_t *tags)
{
    run_store *store = &wave->scratch;
    if (!has_word(wave, offset))
        return;
    if (!store->tags)
        store->tags = g_try_malloc0(store->capacity);
    if (store->tags)
        wave->simd->blend(store->tags + place_of(wave, 0, offset) / 4, tags, lanes, wave->lanes);
}

void run_load_private_tags(const run_wave *wave, uint64_t lanes, uint32_t offset, uint32_t *tags)
{
    const uint32_t *all = wave->scratch.tags;
    const uint32_t *row =
        all && has_word(wave, offset) ? all + place_of(wave, 0, offset) / 4 : no_tags;
    wave->simd->blend(tags, row, lanes, wave->lanes);
}

/* is_reported tells that the access has left its variable, and so has a finding already. */
static void access_lane(run_wave *wave, run_access *access, unsigned lane, unsigned owner,
                        uint32_t offset, bool is_reported)
{
    run_store *store = &wave->scratch;
    unsigned size = access->operation->bytes;
    uint8_t bytes[16] = {0}, taints[16] = {0}, updated[16];
    run_byte_origin origins[16];
    if (!range_fits(offset, size, store->size / wave->lanes)) {
        if (!is_reported)
            report_outside(wave, access, lane, offset);
        run_clear_results(wave, access, BIT(lane));
        return;
    }

    unsigned unit = (offset | size) % 4 ? 1 : 4;
    for (unsigned at = 0; access->result && at < size; at += unit) {
        memcpy(bytes + at, store->bytes + place_of(wave, owner, offset + at), unit);
        if (store->has_taint)
            memcpy(taints + at, store->taints + place_of(wave, owner, offset + at), unit);
        if (store->origins)
            memcpy(origins + at, store->origins + place_of(wave, owner, offset + at),
                   unit * sizeof *origins);
    }
    if (access->result)
        run_set_lane_result(wave, access, lane, bytes);

    if (access->operation->kind == RUN_LOAD) {
        if (store->has_taint)
            run_load_taints(access, lane, taints, store->origins ? origins : NULL);
        return;
    }

    run_lane_update(wave, access, lane, bytes, updated);
    run_store_taints(access, lane, taints);
    store->has_taint |= access->is_tainted;
    store->used =
        MAX(store->used, (uint32_t)place_of(wave, wave->lanes, offset + size - 1) / 4 * 4);
    for (unsigned at = 0; at < size; at += unit) {
        memcpy(store->bytes + place_of(wave, owner, offset + at), updated + at, unit);
        if (store->tags)
            store->tags[place_of(wave, owner, offset + at) / 4] = RUN_NUMBER_TAG;
        if (store->has_taint)
            memcpy(store->taints + place_of(wave, owner, offset + at), taints + at, unit);
        if (access->is_tainted)
            run_store_origin(store, place_of(wave, owner, offset + at), unit,
                             &access->taints[at / 4], at % 4);
    }
}

/* This is the fast path for a spill, in which every lane has whole words at the same offset. */
static bool access_rows(run_wave *wave, run_access *access, uint32_t offset)
{
    run_store *store = &wave->scratch;
    unsigned size = access->operation->bytes, kind = access->operation->kind;
    if ((offset | size) % 4 || kind == RUN_ATOMIC || access->is_tainted || store->has_taint ||
        !range_fits(offset, size, store->size / wave->lanes))
        return false;
    uint32_t *rows = (uint32_t *)(void *)(store->bytes + place_of(wave, 0, offset));
    for (size_t at = 0; at < size / 4 * wave->lanes; at += wave->lanes)
        if (kind == RUN_LOAD)
            wave->simd->blend(access->result + at, rows + at, access->lanes, wave->lanes);
        else
            wave->simd->blend(rows + at, access->data[0] + at, access->lanes, wave->lanes);
    for (size_t at = 0; store->tags && kind == RUN_STORE && at < size / 4 * wave->lanes;
         at += wave->lanes)
        wave->simd->blend(store->tags + place_of(wave, 0, offset) / 4 + at, no_tags, access->lanes,
                          wave->lanes);
    store->used = MAX(store->used, (offset + size) * wave->lanes);
    return true;
}

static void finish(run_wave *wave, run_access *access)
{
    if (wave->launch->backend)
        wave->launch->backend->after_private(wave, access);
}

static bool may_leave_variable(const run_operation *operation, lane_span span)
{
    const run_variable *variable = operation->variable;
    return operation->tags ||
           (variable && (span.least < variable->start ||
                         !range_fits(span.most, operation->bytes, variable->end)));
}

void run_access_private(run_wave *wave, run_access *access, const uint32_t *offsets)
{
    access->shape = run_shape_of(wave, offsets, access->lanes);
    RUN_NOTIFY(accesses, wave, access, (run_addresses){.memory = RUN_IN_PRIVATE, .low = offsets});
    lane_span span = access->shape.span;
    if (span.any & (access->operation->bytes - 1U) && run_machine_of(wave)->is_strict)
        run_check_alignment(wave, access, offsets, "private memory");

    uint64_t reported = 0;
    if (wave->launch->checks && may_leave_variable(access->operation, span))
        reported = run_check_local_variable(wave, access, offsets);
    else if (access->operation->variable && access->unresolved & access->lanes)
        run_doubt_bounds(wave);
    if (access->shape.kind != RUN_UNIFORM || !access_rows(wave, access, span.least))
        EACH_LANE (lane, access->lanes)
            access_lane(wave, access, lane, lane, offsets[lane], reported >> lane & 1);
    finish(wave, access);
}

void run_access_scratch(run_wave *wave, run_access *access, const uint32_t *offsets)
{
    access->shape = run_shape_of(wave, offsets, access->lanes);
    RUN_NOTIFY(accesses, wave, access, (run_addresses){.memory = RUN_IN_SCRATCH, .low = offsets});

    /* In a spill, each lane goes to its own word of one row. */
    const run_shape *shape = &access->shape;
    uint32_t row = 4 * wave->lanes, lane_0 = shape->span.least - 4 * first_lane(access->lanes);
    bool is_one_lane = !(access->lanes & (access->lanes - 1));
    bool is_spill = (is_one_lane || shape->stride == 4) && lane_0 % row == 0;
    if (!is_spill || !access_rows(wave, access, lane_0 / row * 4))
        EACH_LANE (lane, access->lanes)
            access_lane(wave, access, lane, offsets[lane] % row / 4,
                        offsets[lane] / row * 4 + offsets[lane] % 4, false);
    finish(wave, access);
}
