#include "run/dry.h"

#include "run/memory/global.h"
#include "run/schedule.h"
#include "run/taint.h"

enum {
    NUMBERED_INPUTS = 62, /* words of the arguments; the next stands for the rest */
    MOST_TRIALS = 16,
    MOST_HINTS = 64,
    /* A guessed loop may run further than any real input allows, so only its start is judged. */
    TRIPS_JUDGED = 3,
    STEPS_WITHOUT_NEWS = 20000,
    MOST_TRIPS = 20,     /* of a guessed loop, before the trial is given up */
    MOST_STEPS = 400000, /* of all trials */
};

/* Large and round enough to pass the usual guards; then what ends loops soon. */
static const uint32_t first_guesses[] = {1024, 1, 0, 64};

typedef struct {
    bool is_reached, is_resolved;
    uint32_t trial;           /* that the rest is for */
    uint32_t trips, branches; /* of the first wave to get here */
    uint32_t wave;
} site;

typedef struct {
    unsigned input;
    uint32_t value;
} hint;

struct run_guesses {
    const run_dry_plan *plan;
    GArray *sites;
    uint32_t trial;
    uint32_t values[NUMBERED_INPUTS + 1], loaded_scale;
    hint hints[MOST_HINTS];
    size_t hint_count;
    bool has_guessed_branch; /* or lane mask */
    uint64_t steps, steps_at_news, spent;
    uint32_t most_trips;
};

uint64_t run_input_at(uint32_t high, uint32_t offset)
{
    if (high == RUN_ARGUMENT_REGION << RUN_REGION_SHIFT)
        return BIT(MIN(offset / 4, NUMBERED_INPUTS));
    return high == RUN_PACKET_REGION << RUN_REGION_SHIFT ? BIT(NUMBERED_INPUTS) : RUN_LOADED_DATA;
}

bool run_shape_is_guessed(const run_launch *launch)
{
    return launch->guesses && launch->guesses->plan->shape_is_guessed;
}

bool run_argument_is_guessed(const run_launch *launch, uint32_t offset)
{
    return launch->guesses && launch->guesses->plan->arguments.is_guessed[offset / 4];
}

bool run_guesses_go_on(run_guesses *self, uint64_t steps)
{
    self->steps = steps;
    return steps - self->steps_at_news < STEPS_WITHOUT_NEWS && self->most_trips < MOST_TRIPS &&
           self->spent + steps < MOST_STEPS;
}

static void add_hint(run_guesses *self, hint added)
{
    for (size_t i = 0; i < self->hint_count; i++)
        if (self->hints[i].input == added.input && self->hints[i].value == added.value)
            return;
    if (self->hint_count < MOST_HINTS)
        self->hints[self->hint_count++] = added;
}

/* An argument that is compared with a known number is tried at that number, and just above it. */
void run_guesses_see_comparison(run_wave *wave, const run_step *step)
{
    run_guesses *self = wave->launch->guesses;
    self->has_guessed_branch = true;
    for (unsigned side = 0; side < 2 && !self->trial; side++) {
        run_operand own = step->sources[side], other = step->sources[!side];
        run_taint taint = own.span ? run_taint_of(wave, own.reg) : (run_taint){0};
        unsigned input = first_lane(taint.inputs);
        if (!taint.guessed || taint.inputs != BIT(input) || input >= NUMBERED_INPUTS ||
            (other.span && run_taint_of(wave, other.reg).guessed))
            continue;
        uint32_t value = other.at || other.span ? *run_locate(wave, other) : 0;
        add_hint(self, (hint){input, value});
        if (step->number != LANE_eq_u32 && step->number != LANE_ne_u32 &&
            step->number != LANE_eq_i32)
            add_hint(self, (hint){input, value + 1});
    }
}

static site *site_of(run_guesses *self, const run_insn *insn)
{
    if (insn->site >= self->sites->len)
        g_array_set_size(self->sites, insn->site + 1);
    return &g_array_index(self->sites, site, insn->site);
}

/* Counts how often a wave has come round to a site by way of guessed branches. */
static uint32_t trips_to(run_wave *wave, const run_insn *insn)
{
    run_guesses *self = wave->launch->guesses;
    site *here = site_of(self, insn);
    if (here->trial != self->trial + 1)
        *here = (site){here->is_reached,       here->is_resolved, self->trial + 1, 0,
                       wave->guessed_branches, wave->index};
    if (here->wave == wave->index && here->branches != wave->guessed_branches) {
        here->trips++;
        self->most_trips = MAX(self->most_trips, here->trips);
        here->branches = wave->guessed_branches;
    }
    if (!here->trips)
        self->steps_at_news = self->steps;
    return here->trips;
}

void run_guesses_see_branch(run_wave *wave, const run_step *step)
{
    wave->guessed_branches++;
    wave->guessed_loops |= trips_to(wave, step->insn) > 0;
    if (wave->launch->guesses->most_trips >= MOST_TRIPS)
        run_end_turn(wave);
    wave->launch->guesses->has_guessed_branch = true;
}

void run_guesses_see_shared(run_wave *wave, run_access *access)
{
    run_guesses *self = wave->launch->guesses;
    if (trips_to(wave, access->insn) >= TRIPS_JUDGED)
        access->unresolved = UINT64_MAX;
    site *here = site_of(self, access->insn);
    here->is_reached |= access->lanes != 0;
    here->is_resolved |= (access->lanes & ~access->unresolved) != 0;
}

bool run_guesses_see_global(run_wave *wave, const run_access *access)
{
    return wave->launch->wave_count > 1 && !wave->has_read_flag &&
           trips_to(wave, access->insn) < TRIPS_JUDGED;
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

/* Returns false when there is nothing left to try. */
static bool choose_values(run_guesses *self)
{
    size_t hint_number = self->trial - G_N_ELEMENTS(first_guesses);
    bool follows_hint = self->trial >= G_N_ELEMENTS(first_guesses);
    const run_inputs *arguments = &self->plan->arguments;
    if (follows_hint && hint_number >= self->hint_count)
        return false;
    for (size_t i = 0; i <= NUMBERED_INPUTS; i++)
        self->values[i] = first_guesses[follows_hint ? 0 : self->trial];
    if (follows_hint)
        self->values[self->hints[hint_number].input] = self->hints[hint_number].value;
    self->loaded_scale = self->trial == 2 ? 0 : self->trial == 3 ? 64 : 1;
    for (uint32_t word = 0; word < arguments->size / 4; word++)
        if (arguments->is_guessed[word] && !arguments->is_fixed[word])
            memcpy(arguments->bytes + 4 * word, &self->values[MIN(word, NUMBERED_INPUTS)], 4);
    return true;
}

static size_t count_sites(const run_launch *launch, run_guesses *self, bool resolved)
{
    size_t count = 0;
    for (size_t i = 0; i < self->plan->site_count; i++) {
        const run_insn *insn = g_hash_table_lookup(launch->program.insns_by_address,
                                                   GUINT_TO_POINTER(self->plan->sites[i]));
        count +=
            insn && (resolved ? site_of(self, insn)->is_resolved : site_of(self, insn)->is_reached);
    }
    return count;
}

static bool is_claimed(const check_draft *draft)
{
    static const rule_id rules[] = {RULE_PENDING_AT_BARRIER, RULE_PENDING_COPY,
                                    RULE_PENDING_AT_EXIT,    RULE_SHARED_RACE,
                                    RULE_GLOBAL_RACE,        RULE_SHARED_SIZE,
                                    RULE_BANK_CONFLICT,      RULE_M0_LOW,
                                    RULE_DEADLOCK,           RULE_EARLY_READ,
                                    RULE_EARLY_WRITE,        RULE_SOURCE_OVERWRITTEN,
                                    RULE_LANE_RACE,          RULE_DIVERGENT_BARRIER,
                                    RULE_PROXY_FENCE,        RULE_MISALIGNED,
                                    RULE_MBARRIER_UNSET};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (draft->rule == rule_name(rules[i]))
            return true;
    return false;
}

run_dry_outcome run_dry(run_launch *launch, const run_dry_plan *plan, check_results *results)
{
    g_autoptr(GArray) sites = g_array_new(FALSE, TRUE, sizeof(site));
    run_guesses self = {plan, sites};
    run_dry_outcome outcome = {.is_plausible = true};
    size_t first = results->drafts.count, kept = first;
    launch->guesses = &self;
    launch->checks = true;
    launch->step_limit = UINT64_MAX;
    for (; self.trial < MOST_TRIALS && self.spent < MOST_STEPS && choose_values(&self);
         self.trial++) {
        self.steps = self.steps_at_news = self.most_trips = 0;
        run_execute(launch, 1, results);
        self.spent += launch->instructions;
        /* One more trial than reaches everything, for the other way of a branch round a barrier. */
        if (!self.has_guessed_branch ||
            (self.trial && count_sites(launch, &self, false) == plan->site_count))
            break;
    }
    for (size_t i = first; i < results->drafts.count; i++) {
        const check_draft *draft = &results->drafts.items[i];
        outcome.is_plausible &= draft->rule != rule_name(RULE_SHARED_UNWRITTEN) &&
                                draft->rule != rule_name(RULE_SHARED_SIZE) &&
                                draft->rule != rule_name(RULE_DEADLOCK);
        if (is_claimed(draft))
            results->drafts.items[kept++] = *draft;
    }
    results->drafts.count = kept;
    outcome.resolved = count_sites(launch, &self, true);
    launch->guesses = NULL;
    return outcome;
}
