/* Translates LDS, GDS, flat and buffer instructions into transfers. */
#include "isa/amdgpu/run/memory.h"

#include "emu/faults.h"
#include "emu/flight.h"
#include "emu/order/flags.h"
#include "emu/taint.h"
#include "isa/amdgpu/run/polling.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

static run_value register_in(const amd_translation *self, unsigned field)
{
    const amd_operand *operand = amd_operand_in(self, field);
    return operand && operand->kind == AMD_IS_REGISTER
               ? run_register(operand->value, operand->count)
               : RUN_NONE;
}

static void set_data(amd_translation *self, run_transfer *transfer, run_value first,
                     run_value second)
{
    if (first.words && self->row->traits & T_HIGH_DATA)
        first = DO(high_u16, first);
    transfer->data[0] = first.reg;
    transfer->data[1] = second.reg;
    /* A compare-and-swap has both in one operand. */
    if (self->row->traits & T_COMPARE_SWAP)
        transfer->data[1] = first.reg + first.words / 2U;
}

static bool moves_data(const amd_translation *self, const run_operation *operation)
{
    bool is_volatile = operation->ordering.semantics == RUN_VOLATILE;
    if (operation->kind == RUN_LOAD)
        return is_volatile && amd_stores_untested(self->kernel, self->effects);
    /* Hand-written code gives cache bits to its data too. */
    bool is_wide = operation->bytes > sizeof(uint64_t) && !self->kernel->program->compiled;
    return is_volatile || (is_wide && run_is_strong_ordering(operation->ordering));
}

static void make_atomic_load(const amd_translation *self, run_operation *operation)
{
    if (self->insn->format->kind == AMD_DS)
        operation->ordering = amd_data_share_ordering(self->insn);
    if (!run_is_strong_ordering(operation->ordering))
        operation->ordering.semantics = RUN_RELAXED;
}

/* A load with no cache bits may be an atomic one of a narrow scope, which only its loop shows. */
static void describe_poll(const amd_translation *self, run_operation *operation, amd_poll poll)
{
    operation->purpose = RUN_SPINS;
    if (operation->kind != RUN_LOAD)
        return;
    make_atomic_load(self, operation);

    /* There are no scalar atomic loads, so to invalidate on each trip is as good a way as any. */
    if (operation->caches & poll.invalidated & AMD_SCALAR_CACHE)
        operation->ordering.scope = RUN_SCOPE_DEVICE;
}

static void describe_acquire(const amd_translation *self, run_operation *operation)
{
    amd_acquire_sign sign = amd_acquire_sign_of(self->kernel, self->effects);
    if (sign != AMD_NO_SIGN)
        make_atomic_load(self, operation);
    if (sign == AMD_INVALIDATE)
        operation->purpose = RUN_MAY_BE_PLAIN;
}

static unsigned global_track_of(const amd_translation *self, unsigned kind)
{
    ir_queue_set queues = self->effects->queues;
    if (self->kernel->run.track_count == AMD_TRACK_COUNT)
        return kind == RUN_STORE ? AMD_STORE_TRACK : RUN_AT_ISSUE;
    if (queues >> Q_SMEM & 1)
        return kind == RUN_LOAD ? RUN_AT_ISSUE : AMD_SCALAR_STORE_TRACK;
    if (queues >> Q_FLAT_MEMORY & 1)
        return AMD_FLAT_MEMORY_TRACK;
    if (queues >> Q_STORE & 1)
        return AMD_STORE_TRACK;
    return queues >> Q_LOAD & 1 ? AMD_LOAD_TRACK : RUN_AT_ISSUE;
}

/* Sets what the memory model needs to know. */
static void describe_ordering(const amd_translation *self, run_transfer *transfer)
{
    const amd_kernel *kernel = self->kernel;
    run_operation *operation = &transfer->operation;
    operation->ordering = amd_ordering_of(self->insn, operation->kind, kernel->is_split);
    operation->caches = operation->kind == RUN_LOAD ? (uint8_t)amd_caches_of_load(self->insn) : 0;
    operation->global_track = (uint8_t)global_track_of(self, operation->kind);

    bool may_poll = operation->kind == RUN_LOAD || (operation->exchanges && operation->returns);
    amd_poll poll;
    if (may_poll && kernel->run.reads_flags && amd_find_poll(kernel, self->effects, &poll))
        describe_poll(self, operation, poll);
    else if (operation->kind != RUN_ATOMIC && moves_data(self, operation))
        operation->purpose = RUN_MOVES_DATA;
    else if (operation->kind == RUN_LOAD && kernel->run.reads_flags)
        describe_acquire(self, operation);
    if (!kernel->run.reads_flags || !run_reads_flag(operation))
        return;
    transfer->lands = run_acquire_landed;
    operation->may_be_data = operation->kind == RUN_LOAD && operation->purpose != RUN_SPINS &&
                             amd_use_of(kernel, self->effects) != AMD_IS_TESTED;
}

static unsigned data_field_of(const amd_insn *insn)
{
    if (insn->format->kind == AMD_DS)
        return F_DATA0;
    return insn->format->kind == AMD_SMEM ? F_SDATA : F_VDATA;
}

static unsigned kind_of(const amd_translation *self)
{
    if (self->meaning->value.terms)
        return RUN_ATOMIC;
    return ir_with_role(self->effects, IR_STORED) ? RUN_STORE : RUN_LOAD;
}

/* Sets all but the address. */
static amd_transfer describe(amd_translation *self)
{
    const amd_meaning *meaning = self->meaning;
    const amd_insn *insn = self->insn;
    const ir_operand *result = ir_result(self->effects);
    amd_trait_set traits = self->row->traits;
    run_value data = register_in(self, data_field_of(insn));
    unsigned kind = kind_of(self);
    unsigned words = 1;
    if (kind != RUN_LOAD)
        words = MAX((unsigned)data.words >> !!(traits & T_COMPARE_SWAP), 1U);
    else if (result)
        words = (unsigned)result->count >> !!meaning->stride;

    amd_transfer made = {
        .transfer = {.operation = {.kind = (uint8_t)kind,
                                   .bytes = (uint8_t)(meaning->bytes ? meaning->bytes : 4 * words),
                                   .is_signed = meaning->is_signed,
                                   .returns = kind == RUN_ATOMIC && result,
                                   .exchanges = meaning->exchanges,
                                   .is_float = meaning->is_float,
                                   .commutes = meaning->commutes,
                                   .formula = meaning->value.terms},
                     .is_pair = meaning->stride,
                     .result_bits = UINT32_MAX},
        .isa = insn->isa,
        .transposed_bits = meaning->transposed_bits,
        .transposed_lanes = meaning->transposed_lanes};
    if (result) {
        made.transfer.result = result->reg;
        made.transfer.result_count = result->count;
        if (traits & (T_LOW_DATA | T_HIGH_DATA) && !(traits & T_WHOLE_REGISTERS))
            made.transfer.result_bits = traits & T_HIGH_DATA ? 0xffff0000 : 0xffff;
    }

    describe_ordering(self, &made.transfer);
    if (kind != RUN_LOAD && insn->format->kind != AMD_SMEM)
        set_data(self, &made.transfer, data, register_in(self, F_DATA1));
    return made;
}

/* Each lane gets one element from each of several lanes of its group. */
static void transpose(run_wave *wave, const run_transfer *transfer, run_access *access)
{
    const amd_transfer *self = amd_transfer_of(transfer);
    unsigned bits = self->transposed_bits, group = self->transposed_lanes,
             words = run_words_in(access->operation);
    unsigned each = 32 * words / bits;
    uint32_t rows[RUN_MOST_ROWS * MOST_LANES] = {0};
    run_taint taints[RUN_MOST_ROWS] = {0};

    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        for (unsigned to = 0; to < 32 * words; to += bits) {
            unsigned sender =
                lane - lane % group + to / bits * (group / each) + lane % group / each;
            unsigned from = lane % each * bits;
            rows[to / 32 * wave->lanes + lane] |=
                bit_field(access->result[from / 32 * wave->lanes + sender], from % 32, bits)
                << to % 32;
            if (access->is_tainted)
                taints[to / 32] = run_taint_union(
                    taints[to / 32], run_taint_within(run_taint_everywhere(run_taint_within(
                                                          access->taints[from / 32], BIT(sender))),
                                                      BIT(lane)));
        }
    }
    memcpy(access->result, rows, sizeof(uint32_t) * words * wave->lanes);
    memcpy(access->taints, taints, sizeof taints);
}

static uint32_t add(amd_translation *self, amd_transfer *made)
{
    if (made->transposed_bits)
        made->transfer.finish = transpose;
    if (made->transposed_bits &&
        made->transposed_lanes * made->transposed_bits < 8 * made->transfer.operation.bytes)
        return amd_refuse(self);
    run_add_transfer(self->builder, &made->transfer, sizeof *made, self->mask);
    return self->next;
}

static void reach_gds(run_wave *wave, const run_transfer *self, run_access *access, uint64_t offset)
{
    _Alignas(64) uint32_t offsets[MOST_LANES];
    uint32_t window = wave->words[AMD_GDS_WINDOW], size = window & 0xffff,
             bytes = self->operation.bytes;
    uint64_t all = access->lanes;
    wave->simd->offset(offsets, run_locate(wave, self->address), (uint32_t)offset, wave->lanes);
    access->lanes &= size < bytes ? 0 : wave->simd->below(offsets, size - bytes + 1, wave->lanes);
    run_clear_results(wave, access, all & ~access->lanes);
    wave->simd->offset(offsets, offsets, window >> 16, wave->lanes);
    run_access_within(wave, access, RUN_DATA_SHARE_REGION << RUN_REGION_SHIFT, offsets);
    access->lanes = all;
}

static void perform_gds(run_wave *wave, run_pending *operation)
{
    wave->words[AMD_GDS_WINDOW] = operation->setting;
    run_perform_transfer(wave, operation);
    run_acquire_landed(wave, operation);
}

/* GDS reads its registers as late as the program allows. */
static const run_step *gds_step(run_wave *wave, const run_step *step)
{
    run_check_operands(wave, step);
    run_taint_use(wave, step->insn, run_taint_by_lane(wave, AMD_M0, 1), UINT64_MAX,
                  "is used as an address");
    run_pending *operation = run_prepare_transfer(wave, step);
    operation->setting = wave->words[AMD_M0];
    operation->late = perform_gds;
    run_send(wave, operation);
    return step + 1;
}

static run_value consecutive_words(amd_translation *self)
{
    return run_table(self->builder, run_consecutive(4));
}

static uint32_t add_ds(amd_translation *self, amd_transfer *made, run_value address, run_value base)
{
    const amd_insn *insn = self->insn;
    run_transfer *transfer = &made->transfer;
    uint32_t unit = (uint32_t)self->meaning->stride * transfer->operation.bytes;
    transfer->offsets[0] = unit ? unit * amd_get(insn, F_OFFSET0) : amd_get(insn, F_OFFSET);
    transfer->offsets[1] = (uint64_t)unit * amd_get(insn, F_OFFSET1);
    transfer->operation.shared_track = AMD_LDS_TRACK;
    transfer->operation.global_track = RUN_AT_ISSUE;
    transfer->reach = amd_modifier(insn, F_GDS) ? reach_gds : run_reach_shared;
    run_set_address(self->builder, transfer, address, base);
    if (ir_with_role(self->effects, IR_BOUND))
        transfer->bound = run_operand_of(self->builder, run_register(AMD_M0, 1), 1);
    if (transfer->reach == run_reach_shared)
        return add(self, made);
    run_add_transfer(self->builder, transfer, sizeof *made, self->mask)->execute = gds_step;
    return self->next;
}

static void give_to_all(run_wave *wave, const run_transfer *self, run_access *access)
{
    (void)self;
    wave->simd->fill(access->result, access->result[first_lane(access->lanes)], wave->lanes);
    if (access->is_tainted)
        access->taints[0] = run_taint_everywhere(access->taints[0]);
}

/* The wave makes one atomic, and each lane gets its result. */
static void reach_once(run_wave *wave, const run_transfer *self, run_access *access,
                       uint64_t offset)
{
    access->lanes &= -access->lanes;
    run_reach_shared(wave, self, access, offset);
}

/*
 * LLVM puts the counter's address in the low half of m0. MIOpen's Winograd kernels use the layout
 * of GDS, with a size there and the base above it, of which the low two bits do not count.
 */
static run_value counter_base(amd_translation *self)
{
    run_value m0 = run_register(AMD_M0, 1), high = DO(high_u16, m0);
    return DO(select_32, high, DO(and_32, high, run_constant(~3U)), DO(low_u16, m0));
}

uint32_t amd_run_count_lanes(amd_translation *self)
{
    amd_transfer made = describe(self);
    run_value exec = amd_exec(self);
    if (amd_modifier(self->insn, F_GDS))
        return amd_refuse(self);
    made.transfer.data[0] =
        run_rows(self->builder, exec.words == 1 ? DO(count_ones_32, exec) : DO(count_ones_64, exec),
                 1)
            .reg;
    made.transfer.reach = reach_once;
    made.transfer.finish = give_to_all;
    made.transfer.offsets[0] = amd_get(self->insn, F_OFFSET);
    made.transfer.operation.shared_track = AMD_LDS_TRACK;
    run_set_address(self->builder, &made.transfer, RUN_NONE, counter_base(self));
    return add(self, &made);
}

/* Each lane writes a word, or 16 bytes if it loads more, at its own place after m0. */
static void copy_to_lds(run_wave *wave, const run_transfer *transfer, run_access *loaded)
{
    static const run_operation stores[] = {
        {.kind = RUN_STORE, .bytes = 4, .shared_track = AMD_COPY_TRACK},
        {.kind = RUN_STORE, .bytes = 12, .shared_track = AMD_COPY_TRACK},
        {.kind = RUN_STORE, .bytes = 16, .shared_track = AMD_COPY_TRACK}};
    const amd_transfer *self = amd_transfer_of(transfer);
    _Alignas(64) uint32_t offsets[MOST_LANES];
    unsigned bytes = transfer->operation.bytes;
    run_access store = *loaded;
    store.operation = &stores[bytes > 4 ? bytes / 4 - 2 : 0];
    store.data[0] = loaded->result;
    store.result = NULL;
    store.unresolved = run_taint_by_lane(wave, AMD_M0, 1).guessed;
    uint32_t start = bit_field(wave->words[AMD_M0], 0, amd_isas[self->isa].lds.m0_bits);
    wave->simd->offset(offsets, run_consecutive(bytes > 4 ? 16 : 4), start + self->shared_offset,
                       wave->lanes);
    run_access_shared(wave, &store, offsets, UINT32_MAX);
}

static uint32_t add_vector_access(amd_translation *self, amd_transfer *made)
{
    const amd_insn *insn = self->insn;
    uint32_t offset = amd_get(insn, F_OFFSET);
    bool is_signed = amd_isa_has(insn->isa, FEATURE_SIGNED_VMEM_OFFSETS) ||
                     (insn->format->kind == AMD_FLAT && amd_flat_segment(insn) != AMD_GENERIC);
    made->transfer.offsets[0] =
        is_signed ? (uint64_t)sign_extend(offset, insn->format->fields[F_OFFSET].width) : offset;
    made->transfer.operation.shared_track =
        amd_isa_has(insn->isa, FEATURE_GLOBAL_INSTRUCTIONS) ? AMD_FLAT_TRACK : RUN_AT_ISSUE;
    if (self->effects->classes & C_M0_INDEX) {
        if (made->transfer.operation.kind != RUN_LOAD || self->meaning->is_typed ||
            made->transfer.operation.bytes == 8)
            return amd_refuse(self);
        made->shared_offset = (uint32_t)made->transfer.offsets[0];
        made->transfer.finish = copy_to_lds;
    }
    return add(self, made);
}

/* On gfx7 and gfx8 the queues take a flat access to be to global memory, so one that is not says
 * so. */
static void reach_by_old_flat(run_wave *wave, const run_transfer *self, run_access *access,
                              uint64_t offset)
{
    const uint32_t *high = run_locate(wave, self->address) + wave->lanes;
    bool reaches_lds = false;
    EACH_LANE (lane, access->lanes)
        reaches_lds |= high[lane] == RUN_SHARED_REGION << RUN_REGION_SHIFT;
    if (reaches_lds)
        run_report_unmodelled(
            wave, access->insn,
            "this flat access reaches LDS, where it needs lgkmcnt(0) and a limit in m0; on "
            "gfx7 and gfx8 neither is checked");
    run_reach_anywhere(wave, self, access, offset);
}

static uint32_t add_flat(amd_translation *self, amd_transfer *made)
{
    run_value address =
        amd_operand_in(self, F_VADDR) ? register_in(self, F_VADDR) : consecutive_words(self);
    made->transfer.reach =
        amd_flat_segment(self->insn) == AMD_SCRATCH ? run_reach_private : run_reach_anywhere;
    if (!amd_isa_has(self->insn->isa, FEATURE_GLOBAL_INSTRUCTIONS) &&
        !self->kernel->program->compiled)
        made->transfer.reach = reach_by_old_flat;
    run_set_address(self->builder, &made->transfer, address, register_in(self, F_SADDR));
    return add_vector_access(self, made);
}

static uint32_t add_buffer(amd_translation *self, amd_transfer *made)
{
    const amd_insn *insn = self->insn;
    const char *name = self->row->mnemonic;
    run_value offset = amd_value(self, amd_operand_in(self, F_SOFFSET), AMD_AS_BITS);
    if (!register_in(self, F_SRSRC).words)
        return amd_refuse(self);
    made->resource = register_in(self, F_SRSRC).reg;
    made->has_index = amd_get(insn, F_IDXEN);
    made->has_offset = amd_get(insn, F_OFFEN);
    made->is_addr64 = amd_get(insn, F_ADDR64);
    made->transfer.reach = self->meaning->is_typed ? amd_reach_typed : amd_reach_buffer;
    if (self->meaning->is_typed) {
        made->format = (int16_t)(amd_has(insn, F_FORMAT) ? (int)amd_get(insn, F_FORMAT) : -1);
        made->channels = (uint8_t)strlen(strrchr(name, 'x'));
        made->channel_bits = strstr(name, "d16") ? 16 : 32;
        /* Three halves leave the rest of the last register alone, which we do not model. */
        made->transfer.result_bits = made->channels == 1 ? made->transfer.result_bits : UINT32_MAX;
    }
    run_set_address(self->builder, &made->transfer, register_in(self, F_VADDR),
                    run_word(offset, 0));
    return add_vector_access(self, made);
}

uint32_t amd_run_transfer(amd_translation *self)
{
    amd_transfer made = describe(self);
    switch (self->insn->format->kind) {
    case AMD_SMEM:
        return amd_run_scalar_access(self, &made);
    case AMD_DS:
        if (amd_operand_in(self, F_VADDR))
            return add_ds(self, &made, register_in(self, F_VADDR), RUN_NONE);
        return add_ds(self, &made, consecutive_words(self), DO(low_u16, run_register(AMD_M0, 1)));
    case AMD_FLAT:
        return add_flat(self, &made);
    default:
        return add_buffer(self, &made);
    }
}

uint32_t amd_run_atomic(amd_translation *self)
{
    return amd_run_transfer(self);
}
