/*
 * Chooses the values of each trial: first some that suit most kernels, then those that the kernel's
 * own comparisons suggest, and last some that make inputs differ from one another.
 */
#include "analysis/dry/guesses.h"

enum { MOST_NULL_POINTERS = 8 };

/* The first is large and round enough to pass the usual guards; the next ones end loops soon. */
static const struct {
    uint32_t argument, first_datum, data_step, group[3];
} first_guesses[] = {
    {.argument = LARGE, .data_step = 1},
    {.argument = 1, .data_step = 1},
    {.argument = 0},
    {.argument = LARGE, .first_datum = LARGE, .data_step = LARGE},
    {.argument = 64, .data_step = 64},
    {.argument = 256, .data_step = 1, .group = {1, 1, 1}},
    {.argument = 7, .first_datum = 7, .data_step = 7, .group = {2, 3, 1}},
    {.argument = LARGE, .first_datum = LARGE * LARGE, .data_step = -1U, .group = {3, 2, 3}},
};

static dry_values uniform_values(uint32_t argument)
{
    dry_values values = {.data_step = 1, .has_large_arguments = argument >= LARGE - 1};
    for (size_t i = 0; i <= NUMBERED_INPUTS; i++)
        values.words[i] = argument;
    return values;
}

static void put_stated_words(dry_state *self)
{
    const run_source_launch *launch = self->plan->source_launch;
    const run_inputs *arguments = &self->plan->arguments;
    for (size_t i = 0; launch && i < launch->word_count; i++)
        if (range_fits(launch->words[i].offset, 4, arguments->size))
            memcpy(arguments->bytes + launch->words[i].offset, &launch->words[i].value, 4);
}

/* A pointer is not guessed: its high word numbers a buffer. Gives NULL past the last. */
static uint8_t *pointer_numbered(const dry_state *self, uint32_t number)
{
    const run_inputs *arguments = &self->plan->arguments;
    for (uint32_t word = 0; word + 1 < arguments->size / 4; word += 2) {
        uint8_t *bytes = arguments->bytes + 4 * word;
        bool is_pointer = !arguments->is_guessed[word] && !arguments->is_guessed[word + 1] &&
                          read_u32(bytes + 4) >> RUN_REGION_SHIFT;
        if (is_pointer && !number--)
            return bytes;
    }
    return NULL;
}

void dry_restore_pointer(dry_state *self)
{
    if (self->null_pointer)
        memcpy(self->null_pointer, &self->pointer_value, sizeof self->pointer_value);
    self->null_pointer = NULL;
}

static void use_values(dry_state *self, dry_values values)
{
    const run_source_launch *launch = self->plan->source_launch;
    const run_inputs *arguments = &self->plan->arguments;
    EACH_LANE (input, self->upper_halves)
        values.words[input] = 0;
    self->values = values;
    self->is_start_kept = false;
    for (size_t axis = 0; axis < 3; axis++)
        self->group_id[axis] = launch && launch->has_one_group ? 0 : values.group[axis];
    for (uint32_t word = 0; word < arguments->size / 4; word++)
        if (arguments->is_guessed[word] && !arguments->is_fixed[word])
            memcpy(arguments->bytes + 4 * word, &values.words[self->input_of_word[word]], 4);
}

static bool choose_first_guess(dry_state *self)
{
    if (!dry_has_first_guesses(self))
        return false;
    dry_values values = uniform_values(first_guesses[self->trial].argument);
    values.first_datum = first_guesses[self->trial].first_datum;
    values.data_step = first_guesses[self->trial].data_step;
    memcpy(values.group, first_guesses[self->trial].group, sizeof values.group);
    use_values(self, values);
    if (!self->trial)
        put_stated_words(self);
    return true;
}

static bool choose_hint(dry_state *self)
{
    if (self->tried.hints == self->hint_count)
        return false;
    dry_hint hint = self->hints[self->tried.hints++];
    dry_values values = uniform_values(LARGE);
    if (hint.input == DATA_INPUT) {
        values.first_datum = hint.value;
        values.data_step = 0;
        values.has_hinted_data = true;
    } else {
        values.words[hint.input] = hint.value;
    }
    use_values(self, values);
    return true;
}

/* For `if (mode == 3 && kind == 7)`. Each argument takes its first hint. */
static bool choose_hints_together(dry_state *self)
{
    dry_values values = uniform_values(LARGE);
    uint64_t inputs = 0;
    for (const dry_hint *hint = self->hints; hint < self->hints + self->hint_count; hint++) {
        if (hint->is_of_equality && hint->input != DATA_INPUT && !(inputs & BIT(hint->input))) {
            values.words[hint->input] = hint->value;
            inputs |= BIT(hint->input);
        }
    }
    if (self->tried.hints_together || !(inputs & (inputs - 1)))
        return false;
    self->tried.hints_together = true;
    use_values(self, values);
    return true;
}

/*
 * No hint helps where two arguments are compared with each other, or one divides the other. So the
 * compared ones are split into three sets, and some sets are small while the others stay large.
 */
static bool choose_mixture(dry_state *self)
{
    enum { SETS = 3 };
    unsigned sets = MIN((unsigned)__builtin_popcountll(self->compared_inputs), SETS), rank = 0;
    if (self->tried.mixtures + 2 >= BIT(sets))
        return false;
    unsigned small_sets = ++self->tried.mixtures;
    dry_values values = uniform_values(LARGE);
    values.has_large_arguments = false;
    EACH_LANE (input, self->compared_inputs)
        values.words[input] = small_sets >> rank++ % SETS & 1 ? 1 : UNEVEN;
    use_values(self, values);
    return true;
}

static bool choose_null_pointer(dry_state *self)
{
    uint8_t *pointer = pointer_numbered(self, self->tried.null_pointers);
    if (!pointer || self->tried.null_pointers == MOST_NULL_POINTERS)
        return false;
    dry_values values = uniform_values(LARGE);
    values.null_pointer = ++self->tried.null_pointers;
    use_values(self, values);
    self->null_pointer = pointer;
    memcpy(&self->pointer_value, pointer, sizeof self->pointer_value);
    memset(pointer, 0, sizeof self->pointer_value);
    return true;
}

bool dry_has_first_guesses(const dry_state *self)
{
    return self->trial < G_N_ELEMENTS(first_guesses);
}

bool dry_choose_values(dry_state *self)
{
    return choose_first_guess(self) || choose_mixture(self) || choose_hint(self) ||
           choose_hints_together(self) || choose_null_pointer(self);
}

uint64_t dry_identity_of_values(const dry_state *self)
{
    const dry_values *values = &self->values;
    uint64_t hash = dry_mixed(values->first_datum, (uint64_t)values->data_step << 32);
    hash = dry_mixed(hash + values->null_pointer, (uint64_t)self->group_id[0] << 32);
    for (size_t i = 0; i <= NUMBERED_INPUTS; i++)
        hash = dry_mixed(hash + i, values->words[i]);
    return hash;
}

bool dry_choose_remainders(dry_state *self, size_t number)
{
    /*
     * Divided by any power of two up to 256, these leave 2 or 3 trips over for a loop that is
     * unrolled four times: the first if the quotient is rounded down, and the second if up. The
     * third repeats the unrolled loop itself, even where each trip takes a large tile. In the
     * last the arguments rise, for a loop that runs from one to the next.
     */
    static const struct {
        uint32_t count, rise;
    } rows[] = {{.count = 1023}, {.count = 1707}, {.count = 65535}, {.count = 1023, .rise = 683}};
    if (number >= G_N_ELEMENTS(rows))
        return false;
    dry_values values = uniform_values(rows[number].count);
    values.first_datum = values.data_step = rows[number].count;
    for (uint32_t i = 0; i <= NUMBERED_INPUTS; i++)
        values.words[i] += i * rows[number].rise;
    use_values(self, values);
    return true;
}

bool dry_choose_aimed(dry_state *self)
{
    dry_values values;
    if (!dry_aim_values(self, &values))
        return false;
    use_values(self, values);
    return true;
}

bool dry_choose_bounds(dry_state *self, size_t number)
{
    /* Past the whole group; across two waves of a row; and across two waves of a 16 x 16 tile. */
    static const uint32_t bounds[] = {LARGE, 100, 7};
    if (number >= G_N_ELEMENTS(bounds))
        return false;
    use_values(self, uniform_values(bounds[number]));
    if (!number)
        put_stated_words(self);
    return true;
}

void dry_choose_far_group(dry_state *self)
{
    use_values(self, uniform_values(LARGE));
    self->group_id[0] = LARGE;
}
