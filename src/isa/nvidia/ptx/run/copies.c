/* cp.async, and the commits and waits of all copies. */
#include "emu/commit_groups.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/bulk.h"

void ptx_leave_copies(run_wave *wave, const run_insn *exit, uint32_t lanes)
{
    const run_insn *copy;
    uint64_t reading = run_lanes_in_commit_groups(wave, PTX_BULK_READ_QUEUE, &copy) & lanes;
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
    diag->fix_code = run_wait_text(wave, PTX_BULK_READ_QUEUE, 0);
}

/* Loads the first bytes of each lane's source, and zeros for the rest. number is the whole size. */
static const run_step *partial_load_step(run_wave *wave, const run_step *step)
{
    const uint32_t *sizes = run_locate(wave, step->sources[1]);
    uint64_t lanes = run_lanes_of(wave, step),
             whole = lanes & ~wave->simd->below(sizes, step->number, PTX_LANES);
    run_taint taint = ptx_examine(wave, step);
    ptx_pieces pieces = {whole, .unresolved = taint.guessed};
    EACH_LANE (lane, whole)
        pieces.addresses[lane] = ptx_lane_value(wave, step->sources[0], (unsigned)lane);
    if (!ptx_access_pieces(wave, step->insn,
                           &(run_operation){RUN_LOAD, (uint8_t)step->number, .is_global = true},
                           &pieces))
        return NULL;
    EACH_LANE (lane, lanes & ~whole) {
        for (uint32_t at = 0; at < sizes[lane]; at++)
            pieces.rows[at / 4 * PTX_LANES + lane] |=
                (uint32_t)ptx_peek(wave, step->insn, (unsigned)lane,
                                   ptx_lane_value(wave, step->sources[0], (unsigned)lane) + at, 1)
                << 8 * (at % 4);
    }
    memcpy(run_locate(wave, step->result), pieces.rows, (size_t)step->number * PTX_LANES);
    for (unsigned word = 0; word < step->number / 4; word++)
        run_taint_set(wave, step->result.reg + word,
                      run_has_guesses(wave->launch)
                          ? (run_taint){.guessed = lanes, .inputs = RUN_LOADED_DATA}
                          : (run_taint){0},
                      UINT64_MAX);
    return step + 1;
}

/* The optional fourth operand is a number of bytes, or a predicate that says to read none. */
static run_value read_source_size(ptx_translation *self, uint32_t size)
{
    if (self->insn->operand_count <= 3U + HAS(self, "L2::cache_hint"))
        return run_constant(size);
    const ptx_value *given = &self->insn->operands[3];
    if (given->kind == PTX_IS_REGISTER && given->bits == 1)
        return APPLY(self->builder, select_32, READ(self, 3, pred), run_constant(0),
                     run_constant(size));
    return READ(self, 3, u32);
}

static run_value load_source(ptx_translation *self, ptx_address source, uint32_t size)
{
    run_builder *builder = self->builder;
    run_value sizes = read_source_size(self, size);
    if (sizes.is_constant && sizes.constant == size)
        return ptx_load(self, (run_operation){.bytes = (uint8_t)size}, source);
    run_value result = run_temporary(builder, size / 4, false);
    run_step *step = ptx_add_step(self, partial_load_step, NULL, ptx_whole_address(self, source),
                                  sizes, RUN_NONE);
    step->result = run_operand_of(builder, result, 1);
    step->number = size;
    return result;
}

static void run_small_copy(ptx_translation *self)
{
    const ptx_value *operands = self->insn->operands;
    uint64_t size = ptx_immediate(self, &operands[2]);
    run_value data =
        load_source(self, ptx_read_address(self, &operands[1], PTX_GLOBAL), (uint32_t)size);
    ptx_store(self, (run_operation){.bytes = (uint8_t)size, .shared_track = PTX_COPY_TRACK},
              ptx_read_address(self, operands, PTX_SHARED), data);
}

void ptx_use_wait_operands(ptx_translation *self)
{
    if (!HAS(self, "wait_group"))
        return;
    HAS(self, "read");
    ptx_immediate(self, ptx_operand_at(self, 0));
}

void ptx_run_copy(ptx_translation *self)
{
    bool is_bulk = HAS(self, "bulk");
    if (HAS(self, "prefetch"))
        return;
    if (HAS(self, "mbarrier")) {
        ptx_run_mbarrier(self);
        return;
    }

    if (HAS(self, "commit_group|wait_group|wait_all"))
        ptx_use_wait_operands(self);
    else if (!is_bulk)
        run_small_copy(self);
    else if (HAS(self, "tensor"))
        ptx_run_tensor_copy(self);
    else
        ptx_run_bulk_copy(self);
    ptx_add_step(self, run_commit_groups_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}
