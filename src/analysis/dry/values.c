/* Gives a trial its made-up data, and learns from the kernel which values are worth a trial. */
#include "analysis/dry/guesses.h"

#include "emu/memory/global.h"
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

uint64_t run_input_at(const run_launch *launch, uint32_t high, uint32_t offset)
{
    const run_guesses *self = launch->guesses;
    if (high == RUN_ARGUMENT_REGION << RUN_REGION_SHIFT) {
        bool is_numbered = self && offset / 4 < self->plan->arguments.size / 4;
        return BIT(is_numbered ? self->input_of_word[offset / 4] : NUMBERED_INPUTS);
    }
    return high == RUN_PACKET_REGION << RUN_REGION_SHIFT ? RUN_GRID_SIZE : RUN_LOADED_DATA;
}

bool run_argument_is_guessed(const run_launch *launch, uint32_t offset)
{
    return launch->guesses && launch->guesses->plan->arguments.is_guessed[offset / 4];
}

const uint32_t *run_guessed_group(const run_guesses *self)
{
    return self->group_id;
}

static void add_hint(run_guesses *self, dry_hint added)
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
    dry_site_of(wave->launch->guesses, step->insn)->outcomes |= (uint8_t)BIT(order);
}

/* An input that is compared with a known number is tried at that number, and next to it. */
static void add_hints(run_wave *wave, const run_step *step, unsigned side)
{
    run_guesses *self = wave->launch->guesses;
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

void run_guesses_see_comparison(run_wave *wave, const run_step *step)
{
    run_guesses *self = wave->launch->guesses;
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
void run_guesses_see_arithmetic(run_wave *wave, const run_step *step)
{
    const uint64_t even_inputs = UINT64_MAX / 3 & (BIT(NUMBERED_INPUTS) - 1);
    run_guesses *self = wave->launch->guesses;
    for (unsigned side = 0; side < 2 && !self->trial; side++) {
        run_operand source = step->sources[side];
        if (source.span != UINT32_MAX)
            continue;
        uint64_t low = run_taint_of(wave, source.reg).inputs;
        uint64_t high = run_taint_of(wave, source.reg + 1).inputs;
        self->upper_halves |= (low & even_inputs) << 1 & high & ~low;
    }
}

bool run_guesses_trust_choice(run_guesses *self, run_taint chooser)
{
    bool is_by_argument =
        chooser.guessed && !(chooser.inputs & (RUN_LOADED_DATA | RUN_SKIPPED_TRIPS));
    self->has_guessed_choice |= is_by_argument;
    return is_by_argument && self->trusts_choices;
}

static const run_inputs *inputs_at(const run_guesses *self, uint32_t high)
{
    uint32_t region = high >> RUN_REGION_SHIFT;
    return region == RUN_ARGUMENT_REGION ? &self->plan->arguments
           : region == RUN_PACKET_REGION ? &self->plan->packet
                                         : NULL;
}

/* Tells whether the host or an earlier launch may have changed a byte of the module's variables. */
static bool may_be_set(const run_guesses *self, const run_region *region, uint32_t offset)
{
    /* A null pointer leads into the module. */
    if (offset >= region->first_writable || self->null_pointer)
        return true;
    for (size_t i = 0; i < self->plan->unset_constant_count; i++)
        if (offset >= self->plan->unset_constants[i].start &&
            offset < self->plan->unset_constants[i].end)
            return true;
    return false;
}

void run_guess_loaded(run_wave *wave, run_access *access, uint64_t lanes, uint32_t high,
                      const uint32_t *offsets)
{
    const run_guesses *self = wave->launch->guesses;
    const run_inputs *inputs = inputs_at(self, high);
    const run_region *region = run_region_at(wave->launch, high);
    unsigned size = access->operation->bytes;
    uint64_t made_up = lanes & ~access->lanes;
    EACH_LANE (lane, inputs ? 0 : access->lanes)
        made_up |= may_be_set(self, region, offsets[lane]) ? BIT(lane) : 0;
    uint32_t values[MOST_LANES], shift = MIN(size, 4) / 2,
                                 kept = (uint32_t)(BIT(8 * MIN(size, 4)) - 1);
    uint32_t first_datum = self->values.first_datum;
    /* Data counts up with its address, as a table of row starts does. */
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        for (unsigned lane = 0; lane < wave->lanes; lane++)
            values[lane] =
                (first_datum + ((offsets[lane] >> shift) + word) * self->values.data_step) & kept;
        wave->simd->blend(access->result + word * wave->lanes, values, made_up, wave->lanes);
    }
    uint64_t guessed = made_up | (lanes & access->unresolved);
    run_mark_guessed(access, guessed);
    for (unsigned word = 0; inputs && word < run_words_in(access->operation); word++) {
        EACH_LANE (lane, access->lanes & ~guessed) {
            if (inputs->is_guessed[offsets[lane] / 4 + word]) {
                run_taints_of(access)[word].guessed |= BIT(lane);
                access->taints[word].inputs |=
                    run_input_at(wave->launch, high, offsets[lane] + 4 * word);
            }
        }
    }
}
