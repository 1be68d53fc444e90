/* cp.async, and the batches that commit_group closes and wait_group waits for. */
#include "emu/faults.h"
#include "emu/order.h"
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/bulk.h"

static ptx_commit_groups *commit_groups_of(const run_wave *wave, unsigned track)
{
    return &ptx_warp_of(wave)->batches[track - PTX_COPY_TRACK];
}

void ptx_open_commit_group(run_wave *wave, const run_insn *copy, unsigned track, uint32_t lanes)
{
    commit_groups_of(wave, track)->last_copy = copy;
    commit_groups_of(wave, track)->open |= lanes;
}

void ptx_check_copies_at_exit(run_wave *wave, const run_insn *exit, uint32_t lanes)
{
    const ptx_commit_groups *self = commit_groups_of(wave, PTX_BULK_READ_TRACK);
    uint32_t pending = self->open;
    for (uint32_t i = 0; i < self->count; i++)
        pending |= self->items[i].unfinished;
    run_fault *fault = pending & lanes && wave->launch->checks
                           ? run_count_fault(wave, RULE_PENDING_AT_EXIT, exit, NULL, 0)
                           : NULL;
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_WARNING, first_lane(pending & lanes), "ends here",
                     "the thread ends while its bulk store may still be reading shared memory");
    run_note(diag, self->last_copy, "issued here", "the copy is issued here");
    diag->fix = "wait before this instruction";
    diag->edit = edit_wait(self->last_copy->effects.address, diag->at.address, EDIT_AWAITS_READ);
    diag->fix_code = run_machine_of(wave)->words.waits[PTX_BULK_READ_TRACK];
}

static void drop_commit_groups(ptx_commit_groups *self, uint32_t count)
{
    self->count -= count;
    memmove(self->items, self->items + count, self->count * sizeof *self->items);
}

/* number is a set of tracks. */
static const run_step *commit_step(run_wave *wave, const run_step *step)
{
    uint32_t lanes = (uint32_t)run_lanes_of(wave, step);
    EACH_LANE (track, lanes ? step->number : 0) {
        ptx_commit_groups *self = commit_groups_of(wave, (unsigned)track);
        if (self->count == PTX_MOST_COMMIT_GROUPS) {
            self->items[1].committers |= self->items[0].committers;
            self->items[1].unfinished |= self->items[0].unfinished;
            drop_commit_groups(self, 1);
        }
        self->items[self->count++] =
            (ptx_commit_group){wave->group->time, lanes, self->open & lanes};
        self->open &= ~lanes;
    }
    return step + 1;
}

/* Each thread counts its own batches. The warp's clock moves past those that all have waited for.
 */
static void wait_on(run_wave *wave, unsigned track, uint32_t lanes, uint32_t left)
{
    ptx_commit_groups *self = commit_groups_of(wave, track);
    uint8_t younger[PTX_LANES] = {0};
    uint32_t done = 0;
    for (uint32_t i = self->count; i-- > 0;) {
        EACH_LANE (lane, self->items[i].committers & lanes) {
            if (younger[lane]++ >= left)
                self->items[i].unfinished &= ~(1U << lane);
        }
    }
    for (; done < self->count && !(self->items[done].unfinished & ptx_warp_of(wave)->alive);
         done++) {
        uint32_t *seen = run_seen(wave, wave->index, track);
        *seen = MAX(*seen, self->items[done].time);
    }
    drop_commit_groups(self, done);
    wave->tracks_just_awaited |= done && !self->count && !self->open ? BIT(track) : 0;
}

static const run_step *wait_step(run_wave *wave, const run_step *step)
{
    uint32_t lanes = (uint32_t)run_lanes_of(wave, step);
    EACH_LANE (track, lanes ? step->number : 0)
        wait_on(wave, (unsigned)track, lanes, *run_locate(wave, step->sources[0]));
    return step + 1;
}

static const run_step *open_step(run_wave *wave, const run_step *step)
{
    ptx_open_commit_group(wave, step->insn, PTX_COPY_TRACK, (uint32_t)run_lanes_of(wave, step));
    return step + 1;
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
                      wave->launch->guesses
                          ? (run_taint){.guessed = lanes, .inputs = RUN_LOADED_DATA}
                          : (run_taint){0},
                      UINT64_MAX);
    return step + 1;
}

static run_value load_source(ptx_translation *self, ptx_address source, uint32_t size)
{
    run_builder *builder = self->builder;
    const ptx_value *given = self->insn->operand_count > 3U + HAS(self, "L2::cache_hint")
                                 ? &self->insn->operands[3]
                                 : NULL;
    run_value sizes =
        !given ? run_constant(size)
        : given->kind == PTX_IS_REGISTER && given->bits == 1
            ? APPLY(builder, select_32, READ(self, 3, pred), run_constant(0), run_constant(size))
            : READ(self, 3, u32);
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
    ptx_add_step(self, open_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}

void ptx_run_copy(ptx_translation *self)
{
    uint32_t tracks = !HAS(self, "bulk") ? BIT(PTX_COPY_TRACK)
                                         : BIT(PTX_BULK_READ_TRACK) |
                                               (HAS(self, "read") ? 0 : BIT(PTX_BULK_WRITE_TRACK));
    if (HAS(self, "commit_group|wait_all"))
        ptx_add_step(self, commit_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE)->number = tracks;
    if (HAS(self, "wait_group|wait_all"))
        ptx_add_step(
            self, wait_step, NULL,
            run_constant(HAS(self, "wait_all") ? 0 : ptx_immediate(self, ptx_operand_at(self, 0))),
            RUN_NONE, RUN_NONE)
            ->number = tracks;
    if (HAS(self, "commit_group|wait_group|wait_all|prefetch"))
        return;
    if (HAS(self, "mbarrier"))
        ptx_run_mbarrier(self);
    else if (!HAS(self, "bulk"))
        run_small_copy(self);
    else
        (HAS(self, "tensor") ? ptx_run_tensor_copy : ptx_run_bulk_copy)(self);
}
