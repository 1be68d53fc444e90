/* Makes up the arguments of each trial, and the data that its loads get. */
#include "run/dry/guesses.h"

#include "run/memory/global.h"
#include "run/taint.h"

/*
 * What every made-up argument is in the first trials, and the step between elements of data. The
 * first is large and round enough to pass the usual guards; then come those that end loops soon.
 */
static const struct {
    uint32_t argument, data_step;
    uint32_t group; /* its position on each axis, for code that only some groups run */
} first_guesses[] = {
    {1024, 1, 0}, {1, 1, 0}, {0, 0, 0}, {64, 64, 0}, {256, 1, 1}, {7, 1, 0}, {1024, 1, 3},
};

uint64_t run_input_at(uint32_t high, uint32_t offset)
{
    if (high == RUN_ARGUMENT_REGION << RUN_REGION_SHIFT)
        return BIT(MIN(offset / 4, NUMBERED_INPUTS));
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
    else
        self->has_more_hints = true;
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

/* An argument that is compared with a known number is tried at that number, and just above it. */
void run_guesses_see_comparison(run_wave *wave, const run_step *step)
{
    run_guesses *self = wave->launch->guesses;
    self->has_guessed_branch = true;
    note_order_of_sides(wave, step);
    for (unsigned side = 0; side < 2; side++)
        if (step->sources[side].span)
            self->compared_inputs |=
                run_taint_of(wave, step->sources[side].reg).inputs & (BIT(NUMBERED_INPUTS) - 1);
    for (unsigned side = 0; side < 2 && !self->trial; side++) {
        run_operand own = step->sources[side], other = step->sources[!side];
        run_taint taint = own.span ? run_taint_of(wave, own.reg) : (run_taint){0};
        unsigned input = first_lane(taint.inputs);
        if (!taint.guessed || taint.inputs != BIT(input) || input >= NUMBERED_INPUTS ||
            (other.span && run_taint_of(wave, other.reg).guessed))
            continue;
        uint32_t value = low_word_of(wave, other);
        add_hint(self, (dry_hint){input, value});
        if (step->number != LANE_eq_u32 && step->number != LANE_ne_u32 &&
            step->number != LANE_eq_i32)
            add_hint(self, (dry_hint){input, value + 1});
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

void run_guess_loaded(run_wave *wave, run_access *access, uint64_t lanes, uint32_t high,
                      const uint32_t *offsets)
{
    const run_guesses *self = wave->launch->guesses;
    const run_inputs *inputs = inputs_at(self, high);
    const run_region *region = run_region_at(wave->launch, high);
    unsigned size = access->operation->bytes;
    uint64_t made_up = lanes & ~access->lanes, guessed = made_up | (lanes & access->unresolved);
    uint32_t values[MOST_LANES], shift = MIN(size, 4) / 2,
                                 kept = (uint32_t)(BIT(8 * MIN(size, 4)) - 1);
    /* Data counts up with its address, as a table of row starts does. */
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        for (unsigned lane = 0; lane < wave->lanes; lane++)
            values[lane] = ((offsets[lane] >> shift) + word) * self->loaded_scale & kept;
        wave->kit->blend(access->result + word * wave->lanes, values, made_up, wave->lanes);
    }
    EACH_LANE (lane, inputs ? 0 : access->lanes)
        guessed |= offsets[lane] >= region->first_writable ? BIT(lane) : 0;
    run_mark_guessed(access, guessed);
    for (unsigned word = 0; inputs && word < run_words_in(access->operation); word++) {
        EACH_LANE (lane, access->lanes & ~guessed) {
            if (inputs->is_guessed[offsets[lane] / 4 + word]) {
                run_taints_of(access)[word].guessed |= BIT(lane);
                access->taints[word].inputs |= run_input_at(high, offsets[lane] + 4 * word);
            }
        }
    }
}

static void put_values(run_guesses *self)
{
    const run_inputs *arguments = &self->plan->arguments;
    EACH_LANE (input, self->upper_halves)
        self->values[input] = 0;
    for (uint32_t word = 0; word < arguments->size / 4; word++)
        if (arguments->is_guessed[word] && !arguments->is_fixed[word])
            memcpy(arguments->bytes + 4 * word, &self->values[MIN(word, NUMBERED_INPUTS)], 4);
}

static void put_stated_words(run_guesses *self)
{
    const run_source_launch *launch = self->plan->source_launch;
    const run_inputs *arguments = &self->plan->arguments;
    for (size_t i = 0; launch && i < launch->word_count; i++)
        if (range_fits(launch->words[i].offset, 4, arguments->size))
            memcpy(arguments->bytes + launch->words[i].offset, &launch->words[i].value, 4);
}

static void choose_row(run_guesses *self, size_t row)
{
    const run_source_launch *launch = self->plan->source_launch;
    for (size_t i = 0; i <= NUMBERED_INPUTS; i++)
        self->values[i] = first_guesses[row].argument;
    for (size_t axis = 0; axis < 3; axis++)
        self->group_id[axis] = launch && launch->has_one_group ? 0 : first_guesses[row].group;
    self->loaded_scale = first_guesses[row].data_step;
    self->has_large_arguments = first_guesses[row].argument == first_guesses[0].argument;
}

bool dry_has_first_guesses(const run_guesses *self)
{
    return self->trial < G_N_ELEMENTS(first_guesses);
}

bool dry_has_untried_values(const run_guesses *self)
{
    return self->trial < G_N_ELEMENTS(first_guesses) + self->hint_count || self->has_more_hints;
}

/*
 * No hint helps where two arguments are compared with each other. So the last trials split the
 * compared ones into three sets, and make some sets small while the others stay large.
 */
static bool choose_mixture(run_guesses *self, size_t number)
{
    enum { SETS = 3, MIXTURES = (1 << SETS) - 2 };
    uint64_t compared = self->compared_inputs;
    unsigned rank = 0;
    if (number >= MIXTURES || !(compared & (compared - 1)))
        return false;
    choose_row(self, 0);
    self->has_large_arguments = false;
    EACH_LANE (input, compared)
        if ((number + 1) >> rank++ % SETS & 1)
            self->values[input] = 1;
    put_values(self);
    return true;
}

bool dry_choose_values(run_guesses *self)
{
    size_t rows = G_N_ELEMENTS(first_guesses);
    if (self->trial >= rows + self->hint_count)
        return choose_mixture(self, self->trial - rows - self->hint_count);
    choose_row(self, self->trial < rows ? self->trial : 0);
    if (self->trial >= rows)
        self->values[self->hints[self->trial - rows].input] = self->hints[self->trial - rows].value;
    put_values(self);
    if (!self->trial)
        put_stated_words(self);
    return true;
}

uint64_t dry_identity_of_values(const run_guesses *self)
{
    uint64_t hash = dry_mixed(self->loaded_scale, (uint64_t)self->group_id[0] << 32);
    for (size_t i = 0; i <= NUMBERED_INPUTS; i++)
        hash = dry_mixed(hash + i, self->values[i]);
    return hash;
}

static void choose_for_all(run_guesses *self, uint32_t argument)
{
    choose_row(self, 0);
    for (size_t i = 0; i <= NUMBERED_INPUTS; i++)
        self->values[i] = argument;
    put_values(self);
}

bool dry_choose_remainders(run_guesses *self, size_t number)
{
    /*
     * Divided by any power of two up to 256, these leave 2 or 3 trips over for a loop that is
     * unrolled four times: the first if the quotient is rounded down, and the second if up.
     */
    static const uint32_t counts[] = {1023, 2048 - 0x155};
    if (number >= G_N_ELEMENTS(counts))
        return false;
    choose_for_all(self, counts[number]);
    return true;
}

bool dry_choose_bounds(run_guesses *self, size_t number)
{
    /* Past the whole group; across two waves of a row; and across two waves of a 16 x 16 tile. */
    static const uint32_t bounds[] = {1024, 100, 7};
    if (number >= G_N_ELEMENTS(bounds))
        return false;
    choose_for_all(self, bounds[number]);
    if (!number)
        put_stated_words(self);
    return true;
}

void dry_choose_far_group(run_guesses *self)
{
    choose_row(self, 0);
    put_values(self);
    self->group_id[0] = first_guesses[0].argument;
}
