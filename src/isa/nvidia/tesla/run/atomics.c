/* Atomic operations on global memory, and the lock that stands in for them in shared memory. */
#include "emu/taint.h"
#include "isa/nvidia/tesla/run/translate.h"

run_value tesla_atomic(tesla_translation *self, run_value data, run_value more)
{
    /* clang-format off */
#define OLD {TERM_SOURCE, 0}
#define DATA {TERM_SOURCE, 1}
#define NUMBER(n) {TERM_INTEGER, n}
#define OP(name) {TERM_OP, LANE_##name}
    static const run_term formulas[16][13] = {
        {OLD, DATA, OP(add_32)},
        {DATA},
        {OLD, DATA, OP(eq_u32), {TERM_SOURCE, 2}, OLD, OP(select_32)},
        [4] = {OLD, DATA, OP(lt_u32), OLD, NUMBER(1), OP(add_32), NUMBER(0), OP(select_32)},
        {OLD, NUMBER(1), OP(sub_32), DATA, OP(min_u32)},
        {OLD, DATA, OP(max_u32)},
        {OLD, DATA, OP(min_u32)},
        [10] = {OLD, DATA, OP(and_32)},
        {OLD, DATA, OP(or_32)},
        {OLD, DATA, OP(xor_32)},
    }, wide_formulas[][7] = {
        {OLD, DATA, OP(add_64)},
        {DATA},
        {OLD, DATA, OP(eq_u64), {TERM_SOURCE, 2}, OLD, OP(select_64)},
    }, signed_bounds[][4] = {{OLD, DATA, OP(max_i32)}, {OLD, DATA, OP(min_i32)}};
    /* clang-format on */

    tesla_operand place = self->insn->sources[0];
    unsigned kind = self->insn->variant, bound = kind - TESLA_ATOMIC_MAXIMUM;
    bool is_signed = tesla_types[place.type].is_signed && bound < G_N_ELEMENTS(signed_bounds),
         commutes = kind == TESLA_ATOMIC_ADD || kind >= TESLA_ATOMIC_MAXIMUM;
    const run_term *formula = formulas[kind];
    if (tesla_words_in(place) == 2)
        formula = wide_formulas[kind];
    else if (is_signed)
        formula = signed_bounds[bound];

    return tesla_access(
        self, place,
        (run_operation){.kind = RUN_ATOMIC,
                        .ordering = {RUN_RELAXED, RUN_SCOPE_DEVICE},
                        .returns = true,
                        .exchanges = kind == TESLA_ATOMIC_EXCHANGE || kind == TESLA_ATOMIC_CAS,
                        .commutes = commutes && self->insn->result.kind == TESLA_DISCARD,
                        .formula = formula},
        data, more);
}

static bool can_lock(const run_wave *wave, uint32_t word)
{
    for (uint32_t i = 0; i < wave->launch->wave_count; i++) {
        const tesla_warp *other = wave->group->waves[i].own;
        if (other->holds_lock && (i == wave->index || other->locked_word == word))
            return false;
    }
    return true;
}

/* A warp has one lock, which goes to the first lane that asks. The step's number is the mask. */
static const run_step *lock_step(run_wave *wave, const run_step *step)
{
    tesla_warp *warp = wave->own;
    uint32_t asking = wave->words[step->number];
    wave->words[TESLA_LOCKING] = 0;
    run_taint_set(wave, TESLA_LOCKING, run_taint_by_lane(wave, step->number, 1), UINT64_MAX);
    if (!asking)
        return step + 1;
    uint32_t word = run_locate(wave, step->sources[0])[first_lane(asking)] / 4;
    if (can_lock(wave, word)) {
        warp->holds_lock = true;
        warp->locked_word = word;
        wave->words[TESLA_LOCKING] = (uint32_t)BIT(first_lane(asking));
    } else {
        run_end_turn(wave);
    }
    return step + 1;
}

static const run_step *unlock_step(run_wave *wave, const run_step *step)
{
    tesla_warp *warp = wave->own;
    warp->holds_lock &= !wave->words[step->number];
    return step + 1;
}

/* To the race checks, both ends of the locked stretch are atomic operations. */
void tesla_load_and_lock(tesla_translation *self)
{
    static const run_term keeps[] = {{TERM_SOURCE, 0}, {TERM_END}};
    const tesla_insn *insn = self->insn;
    run_builder *builder = self->builder;
    run_operand address =
        run_operand_of(builder, run_rows(builder, tesla_address_of(self, insn->sources[0]), 1), 1);
    run_step *step = run_add(builder, lock_step, NULL);
    step->sources[0] = address;
    step->number = self->mask;
    tesla_set_truth(self, insn->flags, run_expand(builder, run_register(TESLA_LOCKING, 1)),
                    self->mask);
    self->mask = TESLA_LOCKING;
    run_operation load = {.kind = RUN_ATOMIC,
                          .ordering = {RUN_ACQUIRE, RUN_SCOPE_BLOCK},
                          .returns = true,
                          .formula = keeps};
    tesla_write(self, insn->result, tesla_access(self, insn->sources[0], load, RUN_NONE, RUN_NONE));
}

void tesla_store_and_unlock(tesla_translation *self)
{
    static const run_term replaces[] = {{TERM_SOURCE, 1}, {TERM_END}};
    run_operation store = {.kind = RUN_ATOMIC,
                           .ordering = {RUN_RELEASE, RUN_SCOPE_BLOCK},
                           .returns = true,
                           .formula = replaces};
    tesla_access(self, self->insn->result, store, tesla_read(self, self->insn->sources[0]),
                 RUN_NONE);
    run_add(self->builder, unlock_step, NULL)->number = self->mask;
}
