#include "emu/memory/transfer.h"

#include "emu/flight.h"
#include "emu/taint.h"

static uint64_t base_of(const run_wave *wave, const run_transfer *self)
{
    const uint32_t *base = run_locate(wave, self->base);
    return self->base.span == UINT16_MAX ? *base : run_pair(base);
}

void run_reach_anywhere(run_wave *wave, const run_transfer *self, run_access *access,
                        uint64_t offset)
{
    static const _Alignas(64) uint32_t zeros[MOST_LANES];
    _Alignas(64) uint32_t low[MOST_LANES], high[MOST_LANES];
    const uint32_t *rows = run_locate(wave, self->address);
    const uint32_t *given_high = self->address.span == UINT32_MAX ? rows + wave->lanes : zeros;
    uint64_t added = base_of(wave, self) + offset, lanes = access->lanes;
    uint32_t first_high = given_high[first_lane(lanes)];
    wave->simd->offset(low, rows, (uint32_t)added, wave->lanes);
    uint64_t carries =
        (uint32_t)added ? wave->simd->below(low, (uint32_t)added, wave->lanes) & lanes : 0;
    if ((!carries || carries == lanes) &&
        (given_high == zeros ||
         !(lanes & ~wave->simd->follows(given_high, zeros, first_high, wave->lanes)))) {
        run_access_within(wave, access, first_high + (uint32_t)(added >> 32) + (carries != 0), low);
        return;
    }
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        high[lane] = given_high[lane] + (uint32_t)(added >> 32) + (carries >> lane & 1);
    run_access_anywhere(wave, access, high, low);
}

static const uint32_t *offsets_of(run_wave *wave, const run_transfer *self, uint64_t offset,
                                  uint32_t *room)
{
    const uint32_t *rows = run_locate(wave, self->address);
    uint32_t added = (uint32_t)(base_of(wave, self) + offset);
    if (added)
        wave->simd->offset(room, rows, added, wave->lanes);
    return added ? room : rows;
}

void run_reach_shared(run_wave *wave, const run_transfer *self, run_access *access, uint64_t offset)
{
    _Alignas(64) uint32_t room[MOST_LANES];
    run_access_shared(wave, access, offsets_of(wave, self, offset, room),
                      self->bound.span ? *run_locate(wave, self->bound) : UINT32_MAX);
}

void run_reach_private(run_wave *wave, const run_transfer *self, run_access *access,
                       uint64_t offset)
{
    _Alignas(64) uint32_t room[MOST_LANES];
    if (access->lanes)
        run_access_private(wave, access, offsets_of(wave, self, offset, room));
}

void run_set_address(run_builder *builder, run_transfer *self, run_value address, run_value base)
{
    address = address.words ? address : run_rows(builder, run_constant(0), 1);
    base = base.words ? base : run_constant(0);
    self->address = run_operand_of(builder, address, address.words);
    self->base = run_operand_of(builder, base, base.words);
}

run_taint run_taint_of_address(const run_wave *wave, const run_insn *insn)
{
    run_taint taint = {0};
    IR_EACH_OPERAND (operand, &insn->effects) {
        if (operand->roles & (IR_ADDRESS | IR_SETTING) && !(operand->roles & IR_BOUND))
            taint = run_taint_union(taint, run_taint_by_lane(wave, operand->reg, operand->count));
    }
    return taint;
}

static void take_taints(run_wave *wave, const run_step *step, run_access *access,
                        const uint32_t data[2])
{
    const run_transfer *self = step->detail;
    run_examine_address(wave, access,
                        self->stands_alone ? run_taint_of_operand(wave, self->address)
                                           : run_taint_of_address(wave, step->insn),
                        run_taint_of_mask(wave, step));
    for (unsigned i = 0; i < 2 && data[i]; i++) {
        for (unsigned word = 0; word < run_words_in(access->operation); word++) {
            run_taint taint = run_taint_within(run_taint_of(wave, data[i] + word), access->lanes);
            if (run_is_tainted(taint))
                access->taints[word] = run_taint_union(run_taints_of(access)[word], taint);
        }
    }
}

static void keep_taints(run_pending *operation, const run_access *access, unsigned first)
{
    if (!operation->is_tainted)
        memset(operation->taints, 0, sizeof operation->taints);
    operation->is_tainted = true;
    memcpy(operation->taints + first, access->taints,
           run_words_in(access->operation) * sizeof(run_taint));
}

static void perform(run_wave *wave, run_pending *operation, bool is_tainted)
{
    const run_step *step = operation->step;
    const run_transfer *self = step->detail;
    bool has_result = self->operation.kind == RUN_LOAD || self->operation.returns;
    for (unsigned part = 0; part <= self->is_pair; part++) {
        unsigned first = part * run_words_in(&self->operation);
        uint32_t data[2] = {self->data[part], self->is_pair ? 0 : self->data[1]};
        run_taint taints[RUN_MOST_ROWS];
        run_access access = {.operation = &self->operation,
                             .insn = step->insn,
                             .lanes = operation->lanes,
                             .result =
                                 has_result ? operation->rows + (size_t)first * wave->lanes : NULL,
                             .taints = taints};
        for (unsigned i = 0; i < 2; i++)
            access.data[i] = data[i] ? run_words_of(wave, data[i]) : NULL;

        if (is_tainted)
            take_taints(wave, step, &access, data);
        self->reach(wave, self, &access, self->offsets[part]);
        if (self->finish)
            self->finish(wave, self, &access);
        if (access.is_tainted && operation->count)
            keep_taints(operation, &access, first);
    }
    for (unsigned lane = 0; !(operation->bits & 1) && lane < wave->lanes; lane++)
        operation->rows[lane] <<= 16;
}

void run_perform_transfer(run_wave *wave, run_pending *operation)
{
    if (run_start_access(wave, operation->step->insn))
        perform(wave, operation, true);
}

run_pending *run_prepare_transfer(run_wave *wave, const run_step *step)
{
    const run_transfer *self = step->detail;
    run_pending *operation = run_prepare(wave, step);
    operation->reg = self->result;
    operation->count = self->result_count;
    operation->bits = self->result_bits;
    operation->late = self->lands;
    return operation;
}

/* A uniform result is the first lane of its rows. */
static void make_uniform(const run_wave *wave, run_pending *operation)
{
    for (unsigned word = 1; word < operation->count; word++)
        operation->rows[word] = operation->rows[(size_t)word * wave->lanes];
    if (operation->is_tainted)
        operation->taints[0] = run_taint_everywhere(operation->taints[0]);
    operation->inputs[0] = operation->inputs[1] = RUN_LOADED_DATA;
}

static bool check_own_operands(run_wave *wave, const run_step *step)
{
    const run_transfer *self = step->detail;
    uint32_t busy = run_busy(wave, self->address);
    busy |= busy >> 16;
    for (unsigned word = 0; word < run_words_in(&self->operation); word++)
        busy |= wave->busy[self->data[0] + word] | wave->busy[self->data[1] + word] |
                (wave->busy[self->result + word] & RUN_IN_FLIGHT);
    if (busy & RUN_IN_FLIGHT)
        run_check_in_flight(wave, step);
    return busy & RUN_TAINTED;
}

static const run_step *transfer_step(run_wave *wave, const run_step *step)
{
    const run_transfer *self = step->detail;
    bool is_tainted = (self->stands_alone ? check_own_operands : run_check_operands)(wave, step) ||
                      (wave->busy[step->number] | wave->busy[step->number + 1]) & RUN_TAINTED;
    run_pending *operation = run_prepare_transfer(wave, step);
    if (!run_start_access(wave, step->insn))
        return NULL;
    perform(wave, operation, is_tainted);
    if (operation->count && run_is_uniform(wave->program, operation->reg))
        make_uniform(wave, operation);
    run_send(wave, operation);
    return step + 1;
}

run_step *run_add_transfer(run_builder *builder, const run_transfer *self, size_t size,
                           uint32_t mask)
{
    run_step *step = run_add(builder, transfer_step, run_keep(builder, self, size));
    step->mask = (uint32_t)run_offset_of(builder->program, mask);
    step->number = mask;
    /* The first translation sets this, before any wave can have run the instruction. */
    if (self->operation.kind == RUN_ATOMIC && !builder->insn->is_atomic)
        ((run_insn *)builder->insn)->is_atomic = true;
    run_will_write(builder, self->result, self->result_count);
    return step;
}

static const run_step *delivery_step(run_wave *wave, const run_step *step)
{
    run_check_operands(wave, step);
    run_pending *operation = run_prepare(wave, step);
    run_operand value = step->sources[0];
    bool is_uniform = run_is_uniform(wave->program, step->result.reg);
    operation->reg = step->result.reg;
    operation->count = step->number;
    if (operation->count)
        memcpy(operation->rows, run_locate(wave, value),
               sizeof(uint32_t) * operation->count * (is_uniform ? 1 : wave->lanes));
    operation->is_tainted = !is_uniform && run_busy(wave, value);
    for (unsigned word = 0; operation->is_tainted && word < operation->count; word++)
        operation->taints[word] = run_taint_of(wave, value.reg + word);
    run_send(wave, operation);
    return step + 1;
}

void run_deliver(run_builder *builder, run_value to, run_value value, uint32_t mask)
{
    if (!run_value_is_uniform(builder, to))
        value = run_rows(builder, value, to.words);
    run_step *step = run_add(builder, delivery_step, NULL);
    step->result = run_operand_of(builder, to, to.words);
    step->sources[0] = run_operand_of(builder, value, to.words);
    step->mask = (uint32_t)run_offset_of(builder->program, mask);
    step->number = to.words;
    run_will_write(builder, to.reg, to.words);
}
