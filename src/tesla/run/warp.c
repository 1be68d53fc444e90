/* What belongs to a warp as a whole: its special registers, its votes and its lock. */
#include "run/taint.h"
#include "tesla/run/machine.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

enum { PLACE_WARP_SHIFT = 8, LEAST_TICKS = 32 };

void tesla_start_specials(run_wave *wave)
{
    wave->words[TESLA_CLOCK] = wave->words[TESLA_EVENTS] = 0;
    wave->words[TESLA_WARP_PLACE] = wave->index << PLACE_WARP_SHIFT;
    for (uint32_t reg = TESLA_CLOCK; wave->launch->guesses && reg <= TESLA_EVENTS; reg++)
        run_taint_set(wave, reg, (run_taint){.guessed = UINT32_MAX}, UINT64_MAX);
}

/* Time passes faster with each look at it, so that a loop which waits for a deadline ends soon. */
static const run_step *clock_step(run_wave *wave, const run_step *step)
{
    tesla_warp *warp = wave->own;
    wave->words[TESLA_CLOCK] += LEAST_TICKS + warp->clock_reads++;
    return step + 1;
}

run_value tesla_read_special(tesla_translation *self, uint32_t number)
{
    if (number == TESLA_PLACE_REGISTER)
        return DO(or_32, run_register(TESLA_WARP_PLACE, 1), run_lane_numbers(self->builder));
    if (number != TESLA_CLOCK_REGISTER)
        return run_register(TESLA_EVENTS, 1);
    run_add(self->builder, clock_step, NULL);
    return run_register(TESLA_CLOCK, 1);
}

/* The flags that `set` leaves: those of all ones, or of zero. */
static void set_truth(tesla_translation *self, uint32_t flags, run_value condition, uint32_t mask)
{
    run_assign(self->builder, run_register(TESLA_FIRST_FLAGS + flags, 1),
               DO(select_32, condition, run_constant(TESLA_SIGN), run_constant(TESLA_ZERO)), mask);
}

void tesla_vote(tesla_translation *self)
{
    run_value ayes = run_register(self->mask, 1);
    set_truth(self, self->insn->result.value,
              self->insn->variant == TESLA_ALL ? DO(eq_u32, ayes, run_register(TESLA_ACTIVE, 1))
                                               : DO(nonzero_32, ayes),
              TESLA_ACTIVE);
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
    set_truth(self, insn->flags, run_expand(builder, run_register(TESLA_LOCKING, 1)), self->mask);
    self->mask = TESLA_LOCKING;
    run_operation load = {RUN_ATOMIC, .coherent = true, .returns = true, .formula = keeps};
    tesla_write(self, insn->result, tesla_access(self, insn->sources[0], load, RUN_NONE, RUN_NONE));
}

void tesla_store_and_unlock(tesla_translation *self)
{
    static const run_term replaces[] = {{TERM_SOURCE, 1}, {TERM_END}};
    run_operation store = {RUN_ATOMIC, .coherent = true, .returns = true, .formula = replaces};
    tesla_access(self, self->insn->result, store, tesla_read(self, self->insn->sources[0]),
                 RUN_NONE);
    run_add(self->builder, unlock_step, NULL)->number = self->mask;
}
