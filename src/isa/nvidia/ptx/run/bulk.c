#include "isa/nvidia/ptx/run/bulk.h"

#include "emu/faults.h"
#include "emu/taint.h"
#include "emu/turns.h"

#include <inttypes.h>

static run_operand rows_for(ptx_translation *self, run_value value)
{
    return run_operand_of(self->builder, run_rows(self->builder, value, 1), 1);
}

ptx_bulk_form ptx_read_bulk_form(ptx_translation *self, uint32_t index)
{
    ptx_bulk_form form = {!HAS(self, "bulk_group"), HAS(self, "multicast::cluster")};
    if (form.to_shared)
        form.mbarrier = rows_for(self, ptx_read_shared_address(self, index));
    if (form.is_multicast)
        form.blocks =
            rows_for(self, ptx_read_loosely(self, ptx_operand_at(self, index + 1), PTX_TYPE(b16)));
    return form;
}

bool ptx_bulk_begin(ptx_bulk_copy *self, run_wave *wave, const run_step *step,
                    const ptx_bulk_form *form, unsigned lane)
{
    *self = (ptx_bulk_copy){wave, step->insn, form, form->formula ? form->element_bytes : PTX_PIECE,
                            .pieces.issuer = lane + 1};
    if (!form->to_shared) {
        self->block_count = 1;
        return true;
    }
    uint32_t address = run_locate(wave, form->mbarrier)[lane], own = address / RUN_BLOCK_STRIDE;
    uint64_t blocks = form->is_multicast ? run_locate(wave, form->blocks)[lane] &
                                               lanes_below(wave->launch->extra_blocks + 1)
                                         : BIT(own % 64);
    EACH_LANE (block, blocks) {
        int32_t shift = self->shifts[self->block_count] =
            form->is_multicast ? (int32_t)((block - own) * RUN_BLOCK_STRIDE) : 0;
        self->mbarriers[self->block_count] =
            ptx_mbarrier_at(wave, step->insn, lane, address + (uint32_t)shift);
        if (!self->mbarriers[self->block_count++])
            return false;
    }
    return true;
}

static void finish_loaded(ptx_bulk_copy *self, uint64_t filled)
{
    uint32_t *rows = self->pieces.rows;
    for (size_t i = 0; (self->rounds_to_tf32 || filled) && i < G_N_ELEMENTS(self->pieces.rows);
         i++) {
        bool is_finite = (rows[i] & 0x7f800000) != 0x7f800000;
        if (filled >> i % PTX_LANES & 1)
            rows[i] = self->filler;
        else if (self->rounds_to_tf32 && is_finite)
            rows[i] = (rows[i] + 0xfff + (rows[i] >> 13 & 1)) & ~0x1fffU;
    }
}

static void flush(ptx_bulk_copy *self)
{
    const ptx_bulk_form *form = self->form;
    ptx_pieces *pieces = &self->pieces;
    uint64_t all = lanes_below(self->count);
    /* What a copy between blocks reads is free again once its mbarrier says so. */
    run_operation load = {RUN_LOAD, (uint8_t)self->bytes,
                          .shared_track =
                              form->to_shared ? PTX_SIGNALLED_TRACK : PTX_BULK_READ_TRACK,
                          .is_collective = true};
    run_operation store = {form->formula ? RUN_ATOMIC : RUN_STORE,
                           (uint8_t)self->bytes,
                           .shared_track = PTX_SIGNALLED_TRACK,
                           .global_track = PTX_BULK_WRITE_TRACK,
                           .is_global = !form->to_shared,
                           .is_collective = true,
                           .formula = form->formula};
    pieces->signal = form->to_shared && self->block_count ? ptx_signal_of(self->mbarriers[0]) : 0;
    pieces->unresolved = self->is_unresolved[0] ? all : 0;
    self->has_failed |= !ptx_access_pieces(self->wave, self->insn, &load, pieces);
    finish_loaded(self, all & ~pieces->lanes);
    pieces->lanes = all;
    pieces->unresolved = self->is_unresolved[1] ? all : 0;
    for (uint32_t block = 0; block < self->block_count; block++) {
        for (uint32_t i = 0; i < self->count; i++)
            pieces->addresses[i] = self->destinations[i] + (uint64_t)(int64_t)self->shifts[block];
        pieces->signal = form->to_shared ? ptx_signal_of(self->mbarriers[block]) : 0;
        self->has_failed |= !ptx_access_pieces(self->wave, self->insn, &store, pieces);
    }
    pieces->lanes = self->count = 0;
}

void ptx_bulk_add(ptx_bulk_copy *self, uint64_t destination, uint64_t source)
{
    self->pieces.lanes |= source ? BIT(self->count) : 0;
    self->pieces.addresses[self->count] = source;
    self->destinations[self->count++] = destination;
    if (self->count == PTX_LANES)
        flush(self);
}

bool ptx_bulk_end(ptx_bulk_copy *self, uint32_t bytes)
{
    if (self->count)
        flush(self);
    for (uint32_t block = 0; self->form->to_shared && block < self->block_count; block++) {
        if (bytes == UINT32_MAX)
            ptx_complete_unknown(self->wave, self->mbarriers[block]);
        else
            ptx_complete_bytes(self->wave, self->mbarriers[block], bytes);
    }
    return !self->has_failed;
}

bool ptx_check_multiple(run_wave *wave, const run_insn *insn, unsigned lane, const char *what,
                        uint64_t value, unsigned unit)
{
    run_fault *fault = value % unit ? run_count_fault(wave, RULE_MISALIGNED, insn, NULL, 0) : NULL;
    if (fault)
        run_describe(
            wave, fault, IFL_ERROR, lane, NULL,
            run_text(wave, "%s is %" PRIu64 ", which is no multiple of %u", what, value, unit));
    return value % unit == 0;
}

static const run_step *bulk_step(run_wave *wave, const run_step *step)
{
    if (run_yields_to_cancellation(wave, step))
        return NULL;
    ptx_examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint64_t to = ptx_lane_value(wave, step->sources[0], (unsigned)lane),
                 from = ptx_lane_value(wave, step->sources[1], (unsigned)lane);
        uint32_t size = run_locate(wave, step->sources[2])[lane];
        bool is_guessed[3];
        ptx_bulk_copy copy;
        for (size_t i = 0; i < 3; i++)
            is_guessed[i] = run_taint_of_operand(wave, step->sources[i]).guessed >> lane & 1;
        if (!ptx_bulk_begin(&copy, wave, step, step->detail, (unsigned)lane) ||
            (!is_guessed[2] && !ptx_check_multiple(wave, step->insn, (unsigned)lane,
                                                   "the size of the copy", size, PTX_PIECE)))
            return run_stop(wave);
        copy.is_unresolved[0] = is_guessed[1] || is_guessed[2];
        copy.is_unresolved[1] = is_guessed[0] || is_guessed[2];
        /* One end is shared memory, so a longer copy has had its finding by then. */
        for (uint32_t at = 0; at < MIN(size, RUN_BLOCK_STRIDE); at += copy.bytes)
            ptx_bulk_add(&copy, to + at, from + at ? from + at : PTX_PIECE);
        if (!ptx_bulk_end(&copy, size))
            return NULL;
    }
    return step + 1;
}

static run_value read_generic(ptx_translation *self, uint32_t index, ptx_space space)
{
    if (space != PTX_SHARED)
        return ptx_whole_address(self, ptx_read_address(self, ptx_operand_at(self, index), space));
    return APPLY(self->builder, join, ptx_read_shared_address(self, index),
                 run_constant(ptx_generic(0) >> 32));
}

void ptx_run_bulk_copy(ptx_translation *self)
{
    const ptx_space spaces[] = {ptx_space_at(self, 0), ptx_space_at(self, 1)};
    ptx_bulk_form form = ptx_read_bulk_form(self, 3);
    if (HAS(self, "reduce")) {
        run_operation reduction = ptx_atomic_operation(self, ptx_type_at(self, 0), false);
        form.formula = reduction.formula;
        form.element_bytes = reduction.bytes;
    }
    ptx_add_step(self, bulk_step, run_keep(self->builder, &form, sizeof form),
                 read_generic(self, 0, spaces[0]), read_generic(self, 1, spaces[1]),
                 READ(self, 2, u32));
}

typedef struct {
    run_operation operation;
    uint32_t data; /* the first of its rows */
} remote_store;

static const run_step *remote_store_step(run_wave *wave, const run_step *step)
{
    const remote_store *self = step->detail;
    ptx_pieces piece = {.unresolved = ptx_examine(wave, step).guessed, .is_tainted = true};
    memcpy(piece.rows, ptx_row_of(wave, self->data),
           run_words_in(&self->operation) * sizeof(uint32_t) * PTX_LANES);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        ptx_mbarrier *mbarrier = ptx_mbarrier_at(wave, step->insn, (unsigned)lane,
                                                 run_locate(wave, step->sources[1])[lane]);
        if (!mbarrier)
            return run_stop(wave);
        for (unsigned word = 0; word < run_words_in(&self->operation); word++)
            piece.taints[word] = run_taint_of(wave, self->data + word);
        piece.lanes = BIT(lane);
        piece.addresses[lane] = ptx_generic(run_locate(wave, step->sources[0])[lane]);
        piece.signal = ptx_signal_of(mbarrier);
        if (!ptx_access_pieces(wave, step->insn, &self->operation, &piece))
            return NULL;
        ptx_complete_bytes(wave, mbarrier, self->operation.bytes);
    }
    return step + 1;
}

void ptx_run_remote_store(ptx_translation *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    unsigned count = 1U << (ptx_choice(self, "v2|v4") + 1), words = ptx_words_in(type);
    const ptx_value *elements = ptx_elements(self, ptx_operand_at(self, 1), count);
    if (!HAS(self, "mbarrier::complete_tx::bytes") || count * words > RUN_MOST_ROWS ||
        type->bits < 32)
        ptx_lacking(self);
    if (!elements || self->obstacle.insn)
        return;
    remote_store made = {ptx_is(self->insn, "red")
                             ? ptx_atomic_operation(self, type, true)
                             : (run_operation){RUN_STORE, (uint8_t)(4 * count * words)},
                         run_temporary(self->builder, count * words, false).reg};
    made.operation.shared_track = PTX_SIGNALLED_TRACK;
    made.operation.is_collective = true;
    made.operation.coherent = false;
    for (unsigned i = 0; i < count; i++)
        run_assign(self->builder, run_register(made.data + i * words, words),
                   ptx_read(self, &elements[i], type), self->mask);
    ptx_add_step(self, remote_store_step, run_keep(self->builder, &made, sizeof made),
                 ptx_read_shared_address(self, 0), ptx_read_shared_address(self, 2), RUN_NONE);
}
