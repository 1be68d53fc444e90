#include "isa/nvidia/common/bulk.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/taint.h"
#include "emu/turns.h"

#include <inttypes.h>

static run_operand rows_for(run_builder *builder, run_value value)
{
    return run_operand_of(builder, run_rows(builder, value, 1), 1);
}

nv_bulk_form nv_bulk_form_of(run_builder *builder, run_value mbarrier, run_value multicast_mask)
{
    nv_bulk_form form = {.to_shared = mbarrier.words, .is_multicast = multicast_mask.words};
    if (form.to_shared)
        form.mbarrier = rows_for(builder, mbarrier);
    if (form.is_multicast)
        form.blocks = rows_for(builder, multicast_mask);
    return form;
}

diagnostic *nv_report_operand(run_wave *wave, const run_insn *insn, unsigned lane, cause_id cause)
{
    bool is_doubtful =
        run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH | RUN_AFTER_GUESSED_TRIP) ||
        (wave->index % wave->launch->waves_in_block && run_doubts_path(wave, RUN_IN_GUESSED_GROUP));
    run_fault *fault = is_doubtful ? NULL : run_count_fault(wave, RULE_COPY_OPERAND, insn, NULL, 0);
    if (!fault)
        return NULL;
    diagnostic *diag = run_describe(wave, fault, IFL_ERROR, lane, NULL, NULL);
    diag->cause = cause_name(cause);
    return diag;
}

/* Tells whether an operand that names blocks of the cluster can be judged. */
static bool names_real_blocks(const run_wave *wave, run_operand operand, unsigned lane)
{
    return wave->launch->checks && !nv_machine_of(wave)->is_cluster_guessed &&
           !(run_taint_of_operand(wave, operand).guessed >> lane & 1);
}

/*
 * Gives the address of the mbarrier that counts a copy to the step's first source. An H100 takes
 * the block from the destination, whichever one the operand names.
 */
static uint32_t find_counting_mbarrier(run_wave *wave, const run_step *step, unsigned lane,
                                       run_operand operand)
{
    uint32_t address = run_locate(wave, operand)[lane], named = address / RUN_BLOCK_STRIDE,
             block = run_locate(wave, step->sources[0])[lane] / RUN_BLOCK_STRIDE;
    if (named == block || MAX(named, block) > wave->launch->extra_blocks ||
        run_taint_of_operand(wave, step->sources[0]).guessed >> lane & 1)
        return address;

    diagnostic *diag = names_real_blocks(wave, operand, lane)
                           ? nv_report_operand(wave, step->insn, lane, CAUSE_MBARRIER_APART)
                           : NULL;
    if (diag) {
        diag->severity = IFL_WARNING;
        diag->at.message =
            run_text(wave,
                     "the destination is in block %u, and the mbarrier in block %u; an H100 "
                     "counts the bytes in block %u",
                     block, named, block);
        diag->fix = "apply mapa to the mbarrier as to the destination, and wait in that block";
    }
    return block * RUN_BLOCK_STRIDE + address % RUN_BLOCK_STRIDE;
}

static bool check_multicast_mask(run_wave *wave, const run_step *step, unsigned lane,
                                 run_operand operand)
{
    uint32_t mask = run_locate(wave, operand)[lane] & UINT16_MAX,
             count = wave->launch->extra_blocks + 1;
    if (!(mask >> count) || !names_real_blocks(wave, operand, lane))
        return true;
    diagnostic *diag = nv_report_operand(wave, step->insn, lane, CAUSE_MULTICAST_MASK);
    if (diag) {
        diag->at.message =
            run_text(wave, "the multicast mask 0x%x names block %u, but the cluster has only %u",
                     mask, count + first_lane(mask >> count), count);
        diag->fix = "set only the bits of the cluster's ranks";
    }
    return false;
}

bool nv_bulk_begin(nv_bulk_copy *self, run_wave *wave, const run_step *step,
                   const nv_bulk_form *form, unsigned lane)
{
    *self = (nv_bulk_copy){.wave = wave,
                           .insn = step->insn,
                           .form = form,
                           .bytes = form->formula ? form->element_bytes : NV_PIECE,
                           .pieces.issuer = lane + 1};
    if (!form->to_shared) {
        self->block_count = 1;
        return true;
    }

    if (form->is_multicast && !check_multicast_mask(wave, step, lane, form->blocks))
        return false;
    nv_cluster_of(wave)->has_guessed_mbarrier |=
        run_taint_of_operand(wave, form->mbarrier).guessed ||
        (form->is_multicast && run_taint_of_operand(wave, form->blocks).guessed);

    uint32_t address = form->is_multicast
                           ? run_locate(wave, form->mbarrier)[lane]
                           : find_counting_mbarrier(wave, step, lane, form->mbarrier);
    uint32_t own = address / RUN_BLOCK_STRIDE;
    uint64_t blocks = form->is_multicast ? run_locate(wave, form->blocks)[lane] &
                                               lanes_below(wave->launch->extra_blocks + 1)
                                         : BIT(own % 64);
    EACH_LANE (block, blocks) {
        int32_t shift = self->shifts[self->block_count] =
            form->is_multicast ? (int32_t)((block - own) * RUN_BLOCK_STRIDE) : 0;
        nv_mbarrier *mbarrier =
            nv_mbarrier_at(wave, step->insn, (uint32_t)BIT(lane), address + (uint32_t)shift);
        if (!mbarrier)
            return false;
        if (!self->block_count || block == wave->words[NV_CLUSTER_RANK])
            self->source_signal = nv_signal_of(mbarrier);
        self->mbarriers[self->block_count++] = mbarrier;
    }
    return true;
}

static void finish_loaded(nv_bulk_copy *self, uint64_t filled)
{
    uint32_t *rows = self->pieces.rows;
    for (size_t i = 0; (self->rounds_to_tf32 || filled) && i < G_N_ELEMENTS(self->pieces.rows);
         i++) {
        bool is_finite = (rows[i] & 0x7f800000) != 0x7f800000;
        if (filled >> i % NV_LANES & 1)
            rows[i] = self->filler;
        else if (self->rounds_to_tf32 && is_finite)
            rows[i] = (rows[i] + 0xfff + (rows[i] >> 13 & 1)) & ~0x1fffU;
    }
}

static void flush(nv_bulk_copy *self)
{
    const nv_bulk_form *form = self->form;
    nv_pieces *pieces = &self->pieces;
    uint64_t all = lanes_below(self->count);
    ir_proxy proxy = run_proxy_of_track(run_machine_of(self->wave), NV_BULK_READ_TRACK);
    /* What a copy between blocks reads is free again once its mbarrier says so. */
    run_operation load = {.kind = RUN_LOAD,
                          .bytes = (uint8_t)self->bytes,
                          .shared_track = form->to_shared ? NV_SIGNALLED_TRACK : NV_BULK_READ_TRACK,
                          .global_track = NV_SIGNALLED_TRACK,
                          .proxy = proxy,
                          .needs_marks = true,
                          .is_collective = true};
    run_operation store = {.kind = form->formula ? RUN_ATOMIC : RUN_STORE,
                           .bytes = (uint8_t)self->bytes,
                           .shared_track = NV_SIGNALLED_TRACK,
                           .global_track = NV_BULK_WRITE_TRACK,
                           .proxy = proxy,
                           .needs_marks = true,
                           .is_global = !form->to_shared,
                           .is_collective = true,
                           .formula = form->formula};
    if (form->formula)
        store.ordering = (run_ordering){RUN_RELAXED, RUN_SCOPE_DEVICE};

    pieces->signal = self->source_signal;
    pieces->unresolved = self->is_unresolved[0] ? all : 0;
    self->has_failed |= !nv_access_pieces(self->wave, self->insn, &load, pieces);
    finish_loaded(self, all & ~pieces->lanes);

    pieces->lanes = all;
    pieces->unresolved = self->is_unresolved[1] ? all : 0;
    for (uint32_t block = 0; block < self->block_count; block++) {
        for (uint32_t i = 0; i < self->count; i++)
            pieces->addresses[i] = self->destinations[i] + (uint64_t)(int64_t)self->shifts[block];
        pieces->signal = form->to_shared ? nv_signal_of(self->mbarriers[block]) : 0;
        self->has_failed |= !nv_access_pieces(self->wave, self->insn, &store, pieces);
    }
    pieces->lanes = self->count = 0;
}

void nv_bulk_add(nv_bulk_copy *self, uint64_t destination, uint64_t source)
{
    self->pieces.lanes |= source ? BIT(self->count) : 0;
    self->pieces.addresses[self->count] = source;
    self->destinations[self->count++] = destination;
    if (self->count == NV_LANES)
        flush(self);
}

bool nv_bulk_end(nv_bulk_copy *self, uint32_t bytes)
{
    if (self->count)
        flush(self);
    nv_counted_copy counted = {.insn = self->insn,
                               .lane = self->pieces.issuer - 1,
                               .bytes = bytes,
                               .reads_shared = self->form->from_shared,
                               .is_faulty = self->is_faulty};
    for (uint32_t block = 0; self->form->to_shared && block < self->block_count; block++)
        nv_count_copy(self->wave, self->mbarriers[block], &counted);
    return !self->has_failed;
}

bool nv_check_multiple(run_wave *wave, const run_insn *insn, unsigned lane, const char *what,
                       uint64_t value, unsigned unit)
{
    run_fault *fault = value % unit ? run_count_fault(wave, RULE_MISALIGNED, insn, NULL, 0) : NULL;
    if (fault)
        run_describe(
            wave, fault, IFL_ERROR, lane, NULL,
            run_text(wave, "%s is %" PRIu64 ", which is no multiple of %u", what, value, unit));
    return value % unit == 0;
}

bool nv_check_alignment(run_wave *wave, const run_insn *insn, unsigned lane, const char *what,
                        uint64_t address, unsigned unit)
{
    unsigned excess = (unsigned)(address % unit);
    run_fault *fault = excess ? run_count_fault(wave, RULE_MISALIGNED, insn, NULL, 0) : NULL;
    if (fault)
        run_describe(wave, fault, IFL_ERROR, lane, NULL,
                     run_text(wave, "the address of the %s is %u bytes past a multiple of %u", what,
                              excess, unit));
    return !excess;
}

static bool are_ends_aligned(run_wave *wave, const run_step *step, unsigned lane)
{
    static const char *const ends[] = {"destination", "source"};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (!(run_taint_of_operand(wave, step->sources[i]).guessed >> lane & 1) &&
            !nv_check_alignment(wave, step->insn, lane, ends[i],
                                nv_lane_value(wave, step->sources[i], lane), NV_PIECE))
            return false;
    }
    return true;
}

/* The step's first source is the address of the destination. */
static void note_own_destination(run_wave *wave, const run_step *step, unsigned lane)
{
    uint32_t block = run_locate(wave, step->sources[0])[lane] / RUN_BLOCK_STRIDE;
    if (!wave->launch->pedantic || block != wave->words[NV_CLUSTER_RANK] ||
        !names_real_blocks(wave, step->sources[0], lane))
        return;
    diagnostic *diag = nv_report_operand(wave, step->insn, lane, CAUSE_OWN_DESTINATION);
    if (!diag)
        return;
    diag->severity = IFL_NOTE;
    diag->at.message = "the destination is in the thread's own block, and has to be in another";
    diag->fix = "use ordinary accesses within a block";
}

static const run_step *bulk_step(run_wave *wave, const run_step *step)
{
    if (run_yields_to_cancellation(wave, step))
        return NULL;
    nv_examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint64_t to = nv_lane_value(wave, step->sources[0], (unsigned)lane),
                 from = nv_lane_value(wave, step->sources[1], (unsigned)lane);
        uint32_t size = run_locate(wave, step->sources[2])[lane];
        bool is_guessed[3];
        nv_bulk_copy copy;
        for (size_t i = 0; i < 3; i++)
            is_guessed[i] = run_taint_of_operand(wave, step->sources[i]).guessed >> lane & 1;

        if (!nv_bulk_begin(&copy, wave, step, step->detail, (unsigned)lane) ||

            (!is_guessed[2] && !nv_check_multiple(wave, step->insn, (unsigned)lane,
                                                  "the size of the copy", size, NV_PIECE)))
            return run_stop(wave);

        nv_cluster_of(wave)->has_guessed_mbarrier |= is_guessed[2] && copy.form->to_shared;
        if (copy.form->from_shared && copy.form->to_shared)
            note_own_destination(wave, step, (unsigned)lane);
        copy.is_faulty = !are_ends_aligned(wave, step, (unsigned)lane);
        copy.is_unresolved[0] = is_guessed[1] || is_guessed[2];
        copy.is_unresolved[1] = is_guessed[0] || is_guessed[2];
        /* One end is shared memory, so a longer copy has had its finding by then. */
        for (uint32_t at = 0; at < MIN(size, RUN_BLOCK_STRIDE); at += copy.bytes)
            nv_bulk_add(&copy, to + at, from + at ? from + at : NV_PIECE);
        /* An empty copy has nothing for a phase to wait for. */
        if ((size || is_guessed[2]) && !nv_bulk_end(&copy, size))
            return NULL;
    }
    return step + 1;
}

void nv_add_bulk_copy(nv_emitter out, const nv_bulk_form *form, run_value destination,
                      run_value source, run_value size)
{
    nv_add_step(out, bulk_step, run_keep(out.builder, form, sizeof *form), destination, source,
                size);
}

static const run_step *prefetch_step(run_wave *wave, const run_step *step)
{
    uint64_t guessed = run_taint_of_operand(wave, step->sources[0]).guessed;
    if (!wave->launch->checks || run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        return step + 1;
    EACH_LANE (lane, run_lanes_of(wave, step) & ~guessed)
        nv_check_alignment(wave, step->insn, (unsigned)lane, "prefetch",
                           nv_lane_value(wave, step->sources[0], (unsigned)lane), NV_PIECE);
    return step + 1;
}

void nv_add_bulk_prefetch(nv_emitter out, run_value address)
{
    nv_add_step(out, prefetch_step, NULL, address, RUN_NONE, RUN_NONE);
}

typedef struct {
    run_operation operation;
    uint32_t data; /* the first of its rows */
} remote_store;

/*
 * The manual asks for two blocks, but an H100 needs only a launch that names a cluster. A dry run
 * does not know whether the launch does.
 */
static void check_has_cluster(run_wave *wave, const run_step *step)
{
    uint64_t lanes = run_lanes_of(wave, step);
    if (!lanes || nv_machine_of(wave)->has_cluster || run_has_guesses(wave->launch))
        return;
    diagnostic *diag = nv_report_operand(wave, step->insn, first_lane(lanes), CAUSE_NO_CLUSTER);
    if (!diag)
        return;
    diag->at.message = "this instruction is illegal in a launch that has no cluster";
    diag->fix = "launch with a cluster, which --cluster gives, or use an ordinary store and arrive";
}

static const run_step *remote_store_step(run_wave *wave, const run_step *step)
{
    const remote_store *self = step->detail;
    nv_pieces piece = {.unresolved = nv_examine(wave, step).guessed, .is_tainted = true};
    nv_cluster_of(wave)->has_guessed_mbarrier |= piece.unresolved != 0;
    check_has_cluster(wave, step);
    memcpy(piece.rows, nv_row_of(wave, self->data),
           run_words_in(&self->operation) * sizeof(uint32_t) * NV_LANES);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint32_t address = find_counting_mbarrier(wave, step, (unsigned)lane, step->sources[1]);
        nv_mbarrier *mbarrier = nv_mbarrier_at(wave, step->insn, (uint32_t)BIT(lane), address);
        if (!mbarrier)
            return run_stop(wave);
        if (self->operation.kind == RUN_ATOMIC && nv_machine_of(wave)->has_cluster)
            note_own_destination(wave, step, (unsigned)lane);
        for (unsigned word = 0; word < run_words_in(&self->operation); word++)
            piece.taints[word] = run_taint_of(wave, self->data + word);

        piece.lanes = BIT(lane);
        piece.addresses[lane] = nv_generic(run_locate(wave, step->sources[0])[lane]);
        piece.signal = nv_signal_of(mbarrier);
        if (!nv_access_pieces(wave, step->insn, &self->operation, &piece))
            return NULL;
        nv_count_copy(wave, mbarrier,
                      &(nv_counted_copy){.insn = step->insn,
                                         .lane = (unsigned)lane,
                                         .bytes = self->operation.bytes,
                                         .releases = true});
    }
    return step + 1;
}

void nv_add_remote_store(nv_emitter out, const nv_remote_store *store)
{
    remote_store made = {.operation = store->operation, .data = store->data.reg};
    made.operation.shared_track = NV_SIGNALLED_TRACK;
    made.operation.proxy = run_proxy_of_track(out.builder->program->machine, NV_SIGNALLED_TRACK);
    nv_add_step(out, remote_store_step, run_keep(out.builder, &made, sizeof made), store->address,
                store->mbarrier, RUN_NONE);
}
