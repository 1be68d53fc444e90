/* Numbers the made-up inputs, and learns from the kernel which values are worth a trial. */
#include "analysis/dry/guesses.h"

#include "emu/taint.h"

/* As an integer it is negative too. */
#define MINUS_ONE_AS_FLOAT 0xbf800000U

static bool needs_number(const run_inputs *arguments, uint32_t word)
{
    return arguments->is_guessed[word] && !arguments->is_fixed[word] &&
           !(arguments->is_padding && arguments->is_padding[word]);
}

uint8_t *dry_number_inputs(const run_inputs *arguments)
{
    uint32_t count = arguments->size / 4, spare = 0;
    uint8_t *numbers = g_new(uint8_t, count + 1);
    for (uint32_t word = 0; word < count; word++) {
        numbers[word] = (uint8_t)MIN(word, NUMBERED_INPUTS);
        if (word < NUMBERED_INPUTS || !needs_number(arguments, word))
            continue;
        while (spare < NUMBERED_INPUTS && needs_number(arguments, spare))
            spare++;
        numbers[word] = (uint8_t)spare;
        spare += spare < NUMBERED_INPUTS;
    }
    return numbers;
}

static void add_hint(dry_state *self, dry_hint added)
{
    for (size_t i = 0; i < self->hint_count; i++)
        if (self->hints[i].input == added.input && self->hints[i].value == added.value)
            return;
    if (self->hint_count < MOST_HINTS)
        self->hints[self->hint_count++] = added;
}

/* Of the first lane. */
static uint32_t low_word_of(run_wave *wave, run_operand operand)
{
    return operand.at || operand.span ? *run_locate(wave, operand) : 0;
}

static void note_order_of_sides(run_wave *wave, const run_step *step)
{
    uint32_t left = low_word_of(wave, step->sources[0]),
             right = low_word_of(wave, step->sources[1]);
    unsigned order = SIDES_ARE_EQUAL + (left > right) - (left < right);
    dry_site_of(dry_of(wave), step->insn)->outcomes |= (uint8_t)BIT(order);
}

/* An input that is compared with a known number is tried at that number, and next to it. */
static void add_hints(run_wave *wave, const run_step *step, unsigned side)
{
    dry_state *self = dry_of(wave);
    run_operand own = step->sources[side], other = step->sources[!side];
    run_taint taint = own.span ? run_taint_of(wave, own.reg) : (run_taint){0};
    unsigned input = first_lane(taint.inputs);
    bool is_data = taint.inputs == RUN_LOADED_DATA;
    if (!taint.guessed || taint.inputs != BIT(input) || (input >= NUMBERED_INPUTS && !is_data) ||
        (other.span && run_taint_of(wave, other.reg).guessed))
        return;
    dry_hint hint = {.input = is_data ? DATA_INPUT : input,
                     .value = low_word_of(wave, other),
                     .is_of_equality = step->number == LANE_eq_u32 || step->number == LANE_ne_u32 ||
                                       step->number == LANE_eq_i32};
    add_hint(self, hint);
    if (hint.is_of_equality)
        return;
    add_hint(self, (dry_hint){.input = hint.input, .value = hint.value + 1});
    /* Data may be negative, which a size is not. */
    if (is_data && !hint.value)
        add_hint(self, (dry_hint){.input = hint.input, .value = MINUS_ONE_AS_FLOAT});
}

void dry_note_comparison(run_wave *wave, const run_step *step)
{
    dry_state *self = dry_of(wave);
    dry_site *site = dry_site_of(self, step->insn);
    bool is_first_visit = !site->has_compared;
    site->has_compared = true;
    self->has_guessed_branch = true;
    note_order_of_sides(wave, step);
    for (unsigned side = 0; side < 2; side++) {
        run_operand source = step->sources[side];
        run_taint taint = source.span ? run_taint_of(wave, source.reg) : (run_taint){0};
        self->compared_inputs |= taint.inputs & (BIT(NUMBERED_INPUTS) - 1);
        if (!taint.guessed)
            self->last_compared_with = low_word_of(wave, source);
        if (is_first_visit)
            add_hints(wave, step, side);
    }
}

/*
 * Nothing declares which words of the arguments form a size_t, but arithmetic on 64 bits shows it.
 * Unless its high word is 0, such a count is never small, and a loop over it never ends.
 */
void dry_note_wide_arithmetic(run_wave *wave, const run_step *step)
{
    const uint64_t even_inputs = UINT64_MAX / 3 & (BIT(NUMBERED_INPUTS) - 1);
    dry_state *self = dry_of(wave);
    for (unsigned side = 0; side < 2 && !self->trial; side++) {
        run_operand source = step->sources[side];
        if (source.span != UINT32_MAX)
            continue;
        uint64_t low = run_taint_of(wave, source.reg).inputs;
        uint64_t high = run_taint_of(wave, source.reg + 1).inputs;
        self->upper_halves |= (low & even_inputs) << 1 & high & ~low;
    }
}

bool dry_trusts_choice(run_wave *wave, const run_step *step, run_taint chooser)
{
    dry_state *self = dry_of(wave);
    /* The last group of a grid may be cut short. The dry run's is a whole one. */
    bool is_minimum = step->number == LANE_min_i32 || step->number == LANE_min_u32;
    if (is_minimum && chooser.inputs == DRY_GRID_SIZE)
        return true;

    bool is_clamp = lane_signatures[step->number].dependence != LANE_SELECTS;
    if (is_clamp && run_is_uniform(wave->program, step->result.reg))
        return false;
    bool is_by_argument = !(chooser.inputs & (RUN_LOADED_DATA | DRY_SKIPPED_TRIPS));
    self->has_guessed_choice |= is_by_argument;
    return is_by_argument && self->trusts_choices;
}
