#include "isa/nvidia/common/copies.h"

#include "emu/commit_groups.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/common/bulk.h"

static void report_bulk_store(run_wave *wave, const run_insn *exit, uint32_t lanes)
{
    const run_insn *copy;
    uint64_t reading = run_lanes_in_commit_groups(wave, NV_BULK_READ_QUEUE, &copy) & lanes;
    run_fault *fault =
        reading ? run_count_fault(wave, RULE_PENDING_AT_EXIT, exit, NULL, IFL_WARNING) : NULL;
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_WARNING, first_lane(reading), "ends here",
                     "the thread ends while its bulk store may still be reading shared memory");
    run_note(diag, copy, "issued here", "the copy is issued here");
    diag->fix = "wait before this instruction";
    diag->edit = edit_wait(copy->effects.address, diag->at.address, EDIT_AWAITS_READ);
    diag->fix_code = run_wait_text(wave, NV_BULK_READ_QUEUE, 0);
}

/* A pipeline may end with copies that have run past its last tile. No harm is known of that. */
static void report_small_copy(run_wave *wave, const run_insn *exit, uint32_t lanes)
{
    const run_insn *copy;
    uint64_t writing = run_lanes_in_commit_groups(wave, NV_COPY_QUEUE, &copy) & lanes &
                       ~nv_warp_of(wave)->tied_lanes;
    run_fault *fault =
        writing ? run_count_fault(wave, RULE_PENDING_AT_EXIT, exit, copy, IFL_NOTE) : NULL;
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_NOTE, first_lane(writing), "ends here",
                     "the thread ends while its cp.async may still be writing shared memory");
    run_note(diag, copy, "issued here", "the copy is issued here");
    diag->cause = cause_name(CAUSE_CP_ASYNC_AT_EXIT);
    diag->fix = "wait before this instruction";
    diag->fix_code = run_wait_text(wave, NV_COPY_QUEUE, 0);
}

static bool ends_block(const run_wave *wave, uint32_t lanes)
{
    uint32_t count = wave->launch->waves_in_block, first = wave->index - wave->index % count;
    bool is_last = !(nv_warp_of(wave)->alive & ~lanes);
    for (uint32_t i = first + count; is_last && i-- > first;)
        is_last = i == wave->index || wave->group->waves[i].state == WAVE_ENDED;
    return is_last;
}

void nv_leave_copies(run_wave *wave, const run_insn *exit, uint32_t lanes)
{
    if (wave->launch->checks) {
        report_bulk_store(wave, exit, lanes);
        if (wave->launch->pedantic)
            report_small_copy(wave, exit, lanes);
        if (nv_cluster_of(wave)->mbarriers_by_signal.count && ends_block(wave, lanes))
            nv_leave_mbarriers(wave, exit, first_lane(lanes));
    }
    run_leave_commit_groups(wave, lanes);
}

static void check_source_sizes(run_wave *wave, const run_step *step, uint64_t lanes)
{
    const uint32_t *sizes = run_locate(wave, step->sources[1]);
    uint64_t excessive = lanes & ~wave->simd->below(sizes, step->number + 1, NV_LANES);
    diagnostic *diag =
        excessive ? nv_report_operand(wave, step->insn, first_lane(excessive), CAUSE_SOURCE_SIZE)
                  : NULL;
    if (!diag)
        return;
    diag->at.message = run_text(wave, "src-size is %u, but the copy has only %u bytes",
                                sizes[first_lane(excessive)], step->number);
    diag->fix = run_text(wave, "clamp src-size to the range from 0 to %u", step->number);
}

static bool load_pieces(run_wave *wave, const run_step *step, unsigned bytes, uint32_t offset,
                        nv_pieces *pieces)
{
    run_operation load = {.kind = RUN_LOAD,
                          .bytes = (uint8_t)bytes,
                          .global_track = NV_COPY_TRACK,
                          .is_global = true};
    EACH_LANE (lane, pieces->lanes)
        pieces->addresses[lane] = nv_lane_value(wave, step->sources[0], (unsigned)lane) + offset;
    return nv_access_pieces(wave, step->insn, &load, pieces);
}

/* Loads the first bytes of each lane's source, and zeros for the rest. number is the full size. */
static const run_step *partial_load_step(run_wave *wave, const run_step *step)
{
    const uint32_t *sizes = run_locate(wave, step->sources[1]);
    uint64_t lanes = run_lanes_of(wave, step),
             full = lanes & ~wave->simd->below(sizes, step->number, NV_LANES),
             partial = lanes & ~full & ~wave->simd->below(sizes, 1, NV_LANES);
    run_taint taint = nv_examine(wave, step);
    check_source_sizes(wave, step, full & ~run_taint_of_operand(wave, step->sources[1]).guessed);
    EACH_LANE (lane, partial & ~taint.guessed)
        nv_check_alignment(wave, step->insn, (unsigned)lane, "source",
                           nv_lane_value(wave, step->sources[0], (unsigned)lane), step->number);

    nv_pieces pieces = {.lanes = full, .unresolved = taint.guessed};
    if (!load_pieces(wave, step, step->number, 0, &pieces))
        return NULL;
    for (uint32_t at = 0; partial; at++) {
        nv_pieces bytes = {.lanes = partial, .unresolved = taint.guessed};
        if (!load_pieces(wave, step, 1, at, &bytes))
            return NULL;
        EACH_LANE (lane, partial)
            pieces.rows[at / 4 * NV_LANES + lane] |= bytes.rows[lane] << 8 * (at % 4);
        partial &= ~wave->simd->below(sizes, at + 2, NV_LANES);
    }

    memcpy(run_locate(wave, step->result), pieces.rows, (size_t)step->number * NV_LANES);
    for (unsigned word = 0; word < step->number / 4; word++)
        run_taint_set(wave, step->result.reg + word,
                      run_has_guesses(wave->launch)
                          ? (run_taint){.guessed = lanes, .inputs = RUN_LOADED_DATA}
                          : (run_taint){0},
                      UINT64_MAX);
    return step + 1;
}

static run_value load_source(nv_emitter out, const nv_async_copy *copy)
{
    if (copy->source_size.is_constant && copy->source_size.constant == copy->size)
        return nv_load(out,
                       (run_operation){.bytes = (uint8_t)copy->size, .global_track = NV_COPY_TRACK},
                       copy->source);

    run_value result = run_temporary(out.builder, copy->size / 4, false);
    run_value address = nv_address_value(out.builder, copy->source);
    run_step *step =
        nv_add_step(out, partial_load_step, NULL, address, copy->source_size, RUN_NONE);
    step->result = run_operand_of(out.builder, result, 1);
    step->number = copy->size;
    return result;
}

void nv_add_async_copy(nv_emitter out, const nv_async_copy *copy)
{
    run_operation store = {.bytes = (uint8_t)copy->size, .shared_track = NV_COPY_TRACK};
    nv_store(out, store, copy->destination, load_source(out, copy));
}
