#include "isa/nvidia/common/copies.h"

#include "emu/commit_groups.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/common/pieces.h"

void nv_leave_copies(run_wave *wave, const run_insn *exit, uint32_t lanes)
{
    const run_insn *copy;
    uint64_t reading = run_lanes_in_commit_groups(wave, NV_BULK_READ_QUEUE, &copy) & lanes;
    run_leave_commit_groups(wave, lanes);
    if (!reading || !wave->launch->checks)
        return;

    run_fault *fault = run_count_fault(wave, RULE_PENDING_AT_EXIT, exit, NULL, 0);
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

/* Loads the first bytes of each lane's source, and zeros for the rest. number is the full size. */
static const run_step *partial_load_step(run_wave *wave, const run_step *step)
{
    const uint32_t *sizes = run_locate(wave, step->sources[1]);
    uint64_t lanes = run_lanes_of(wave, step),
             full = lanes & ~wave->simd->below(sizes, step->number, NV_LANES);
    run_taint taint = nv_examine(wave, step);

    nv_pieces pieces = {.lanes = full, .unresolved = taint.guessed};
    EACH_LANE (lane, full)
        pieces.addresses[lane] = nv_lane_value(wave, step->sources[0], (unsigned)lane);
    if (!nv_access_pieces(
            wave, step->insn,
            &(run_operation){.kind = RUN_LOAD, .bytes = (uint8_t)step->number, .is_global = true},
            &pieces))
        return NULL;

    EACH_LANE (lane, lanes & ~full) {
        for (uint32_t at = 0; at < sizes[lane]; at++)
            pieces.rows[at / 4 * NV_LANES + lane] |=
                (uint32_t)nv_peek(wave, step->insn, (unsigned)lane,
                                  nv_lane_value(wave, step->sources[0], (unsigned)lane) + at, 1,
                                  NULL)
                << 8 * (at % 4);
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
        return nv_load(out, (run_operation){.bytes = (uint8_t)copy->size}, copy->source);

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
