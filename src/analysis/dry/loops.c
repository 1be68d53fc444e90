/*
 * Gets a dry run past long loops. To leave one early, a wave copies its registers, makes a trip,
 * and marks all that changed as guessed. After one more trip, whatever depends on the number of
 * trips bears that mark. If the exit's condition does, the exit is taken, as a shorter count might
 * have had it. If no shared access and no other branch does, the skipped trips would only have
 * repeated these, and nothing is lost. Otherwise the trips differ, and trials.c makes up for that.
 */
#include "analysis/dry/guesses.h"

#include "emu/taint.h"

enum {
    /* A loop with a known count is long once it has taken so many trips, and steps of each wave. */
    LONG_TRIPS = 4,
    LONG_STEPS = 3000,
    FEW_TRIPS = 32,
    MOST_GUESSED_TRIPS = 20, /* before it is left, even if its addresses never repeat */
    /* Counted from the copy of the registers. */
    TRIPS_UNTIL_COUNTING_EXIT = 2,
    TRIPS_UNTIL_ANY_EXIT = 4,
    GIVE_UP_TRIPS = MOST_GUESSED_TRIPS + TRIPS_UNTIL_ANY_EXIT + 4,
};

static void drop_copies(dry_stay *stay)
{
    g_clear_pointer(&stay->earlier_words, g_free);
    g_clear_pointer(&stay->earlier_scratch, g_free);
}

void dry_free_stay(void *stay)
{
    drop_copies(stay);
    g_free(stay);
}

static dry_stay *stay_of(dry_state *self, uint32_t loop, const run_wave *wave)
{
    void *key = GSIZE_TO_POINTER((size_t)loop * dry_count_waves(self) + dry_number_of(wave));
    dry_stay *stay = g_hash_table_lookup(self->stays, key);
    if (!stay) {
        stay = g_new0(dry_stay, 1);
        g_hash_table_insert(self->stays, key, stay);
    }
    return stay;
}

static void end_stay(run_wave *wave, dry_stay *stay)
{
    dry_stay **link = &dry_wave_of(wave)->guessed_stay;
    while (*link && *link != stay)
        link = &(*link)->outer;
    if (*link)
        *link = stay->outer;
    dry_wave_of(wave)->loops_being_left -= stay->earlier_words != NULL;
    drop_copies(stay);
    *stay = (dry_stay){.was_left_without_loss = stay->was_left_without_loss};
}

/* An exit may lead out of several loops at once. */
static void leave(run_wave *wave, uint32_t innermost, const run_flow_node *to)
{
    dry_state *self = dry_of(wave);
    const run_flow *flow = self->plan->flow;
    for (uint32_t loop = innermost; loop != RUN_NO_LOOP && !run_flow_is_within(flow, to, loop);
         loop = run_flow_loop_at(flow, loop)->parent)
        end_stay(wave, stay_of(self, loop, wave));
}

void dry_note_differing_trips(run_wave *wave)
{
    dry_state *self = dry_of(wave);
    uint32_t left = dry_wave_of(wave)->loops_being_left;
    for (uint32_t loop = 0; left && loop < self->plan->flow->loops->len; loop++) {
        if (!self->loops[loop].leave_from)
            continue;
        const dry_stay *stay = stay_of(self, loop, wave);
        left -= stay->earlier_words != NULL;
        self->loops[loop].trips_differ |= stay->earlier_words && stay->trips_since_copy;
    }
}

/* Of the machine's registers, without the emulator's temporaries, which lie among and after them.
 */
static size_t register_bytes(const run_wave *wave)
{
    return run_offset_of(wave->program, wave->program->first_row_temporary) * sizeof(uint32_t);
}

static void mark_changed_registers(run_wave *wave, const uint32_t *earlier)
{
    const run_program *program = wave->program;
    const ir_machine *machine = run_machine_of(wave)->ir;
    for (uint32_t reg = 0; reg < program->every_lane; reg++) {
        size_t offset = run_offset_of(program, reg);
        bool is_uniform = run_is_uniform(program, reg);
        size_t width = is_uniform ? 1 : wave->lanes;
        if (reg - machine->lane_mask < machine->lane_mask_size ||
            !memcmp(earlier + offset, wave->words + offset, width * sizeof *earlier))
            continue;
        run_taint changed = {.guessed = is_uniform ? UINT32_MAX : 0, .inputs = DRY_SKIPPED_TRIPS};
        for (size_t lane = 0; !is_uniform && lane < width; lane++)
            changed.guessed |= (uint64_t)(earlier[offset + lane] != wave->words[offset + lane])
                               << lane;
        run_taint_set(wave, reg, run_taint_union(run_taint_of(wave, reg), changed), UINT64_MAX);
    }
}

/* Unoptimised code keeps its counters here. Tells whether anything has changed. */
static bool mark_changed_scratch(run_wave *wave, const uint8_t *earlier)
{
    run_store *store = &wave->scratch;
    bool has_changed = false;
    for (uint32_t at = 0; at < store->size; at += 4) {
        if (read_u32(earlier + at) == read_u32(store->bytes + at))
            continue;
        memset(store->taints + at, RUN_BYTE_GUESSED, 4);
        has_changed = store->has_taint = true;
    }
    return has_changed;
}

/* A wave that left a loop before the others did would take its barriers out of step. */
static bool can_be_left(run_wave *wave, const dry_stay *stay)
{
    dry_state *self = dry_of(wave);
    unsigned roles = run_flow_loop_at(self->plan->flow, stay->loop)->roles;
    for (uint32_t i = 0; roles & RUN_FLOW_BARRIER && i < self->wave_count; i++)
        if (wave->group->waves[i].state != WAVE_ENDED &&
            !stay_of(self, stay->loop, &wave->group->waves[i])->number)
            return false;
    return !(roles & RUN_FLOW_PHASES);
}

static bool has_run_long_enough(const run_wave *wave, const dry_stay *stay)
{
    const dry_state *self = dry_of(wave);
    const dry_loop *loop = &self->loops[stay->loop];
    uint64_t steps = (wave->group->steps - stay->first_step) / self->wave_count;
    if (stay->is_guessed) {
        /* A loop whose trips differ gets every chance to end by itself, in the later trials. */
        if (dry_is_lossy(loop) && !loop->has_ended)
            return stay->trips >= MOST_GUESSED_TRIPS;
        /* The second lap of a ring of addresses is the first that is judged whole. */
        return stay->trips >=
                   CLAMP(2 * loop->last_new_trip + 1, TRIPS_JUDGED, MOST_GUESSED_TRIPS) ||
               (loop->last_new_trip <= 1 && steps >= LONG_STEPS);
    }
    if (self->runs_counted_loops && loop->was_rerun)
        return false;
    /* Leaving a loop that matters may call for another trial, which a few more trips can save. */
    bool may_end_soon = loop->matters && stay->trips <= FEW_TRIPS;
    return stay->trips >= LONG_TRIPS && steps >= (may_end_soon ? 3 * LONG_STEPS : LONG_STEPS);
}

/* Once a loop has been left with no loss, the trips that show that are all that it needs. */
static uint32_t first_trip_of_leaving(const dry_loop *loop, const dry_stay *stay)
{
    return stay->was_left_without_loss ? 1 : loop->leave_from;
}

static void count_trip(run_wave *wave, dry_stay *stay)
{
    dry_loop *loop = &dry_of(wave)->loops[stay->loop];
    stay->trips++;
    loop->has_repeated_widely |= stay->trips > 1 && dry_of(wave)->values.has_large_arguments;
    /* No wave is past the next trip yet, if the loop has a barrier. */
    if (!loop->leave_from && has_run_long_enough(wave, stay) && can_be_left(wave, stay))
        loop->leave_from = stay->trips + 1;
    if (stay->earlier_words) {
        stay->trips_since_copy++;
        mark_changed_registers(wave, stay->earlier_words);
        /* Memory does not record which input a guess came from. */
        if (stay->earlier_scratch && mark_changed_scratch(wave, stay->earlier_scratch))
            loop->trips_differ = true;
    } else if (loop->leave_from && stay->trips >= first_trip_of_leaving(loop, stay)) {
        stay->earlier_words = g_memdup2(wave->words, register_bytes(wave));
        stay->earlier_scratch = g_memdup2(wave->scratch.bytes, wave->scratch.size);
        dry_wave_of(wave)->loops_being_left++;
    }
}

/* The exit that counts the trips is likelier to be the usual one than an exit that data decides. */
static bool may_force(const dry_state *self, const dry_stay *stay, run_taint condition,
                      const run_flow_node *exit)
{
    if (!condition.guessed ||
        (run_flow_loop_at(self->plan->flow, stay->loop)->has_exit_to_work && !exit->leads_to_work))
        return false;
    return stay->trips_since_copy >= (condition.inputs & DRY_SKIPPED_TRIPS
                                          ? TRIPS_UNTIL_COUNTING_EXIT
                                          : TRIPS_UNTIL_ANY_EXIT);
}

static void note_forced_exit(run_wave *wave, dry_stay *stay, const run_insn *branch)
{
    dry_loop *loop = &dry_of(wave)->loops[stay->loop];
    /* The first wave to leave decides for all, which keeps their barriers in step. */
    if (!loop->is_left_early)
        loop->seems_lossless = !loop->trips_differ || !loop->matters;
    stay->was_left_without_loss = loop->seems_lossless;
    loop->left_at = branch;
    dry_of(wave)->has_left_a_loop = loop->is_left_early = true;
    loop->was_counted |= !stay->is_guessed;
    if (loop->matters)
        dry_forget_shared(wave);
}

static void note_guessed_count(run_wave *wave, dry_stay *stay)
{
    dry_stay **innermost = &dry_wave_of(wave)->guessed_stay;
    stay->is_guessed = true;
    stay->outer = *innermost;
    *innermost = stay;
}

static void give_up_in_loop(run_wave *wave, const run_insn *branch)
{
    dry_end_trial(dry_of(wave), DRY_IN_LOOP, branch);
    run_end_turn(wave);
}

static unsigned steer_at_exit(run_wave *wave, const run_fork *branch, uint32_t loop,
                              unsigned exit_way, const run_flow_node *exit)
{
    dry_state *self = dry_of(wave);
    dry_stay *stay = stay_of(self, loop, wave);
    if (!stay->number)
        *stay = (dry_stay){.loop = loop,
                           .number = ++self->stay_count,
                           .counter = branch->insn,
                           .first_step = wave->group->steps,
                           .was_left_without_loss = stay->was_left_without_loss};

    bool is_guessed = branch->condition.guessed && !stay->trips_since_copy;
    self->loops[loop].has_guessed_count |= is_guessed && branch->condition.inputs;
    if (branch->ways == BIT(exit_way)) {
        self->loops[loop].has_ended |= (is_guessed || stay->is_guessed) && !stay->trips_since_copy;
        leave(wave, loop, exit);
        return branch->ways;
    }

    self->loops[loop].has_repeated = true;
    if (self->loops[loop].reads_flag)
        return branch->ways;
    if (self->loops[loop].takes_lock && branch->condition.inputs & RUN_LOADED_DATA)
        return branch->ways;
    if (is_guessed && !stay->is_guessed)
        note_guessed_count(wave, stay);
    dry_wave_of(wave)->has_made_guessed_trip |= stay->is_guessed && stay->trips;

    /* A loop that polls shared memory ends when another wave lets it. */
    if (self->loops[loop].matters && wave->polls > 1)
        return branch->ways;
    if (branch->insn == stay->counter)
        count_trip(wave, stay);
    if (may_force(self, stay, branch->condition, exit)) {
        note_forced_exit(wave, stay, branch->insn);
        leave(wave, loop, exit);
        return (unsigned)BIT(exit_way);
    }
    if (stay->is_guessed && stay->trips >= GIVE_UP_TRIPS)
        give_up_in_loop(wave, branch->insn);
    return branch->ways;
}

void dry_note_jump(void *context, run_wave *wave, const run_insn *insn, run_taint decider)
{
    dry_state *self = context;
    if (!decider.guessed)
        return;
    dry_wave_of(wave)->guessed_branches++;
    dry_wave_of(wave)->has_branched_on_data |= (decider.inputs & RUN_LOADED_DATA) != 0;
    self->has_guessed_branch = true;
    uint32_t trips = dry_count_visit(wave, insn);
    dry_wave_of(wave)->has_made_guessed_trip |= trips > 0;
    if (trips >= MOST_GUESSED_TRIPS)
        give_up_in_loop(wave, insn);
}

unsigned dry_doubt_path(const run_wave *wave)
{
    const dry_wave *own = dry_wave_of(wave);
    unsigned doubts = own->guessed_branches ? RUN_AFTER_GUESSED_BRANCH : 0;
    doubts |= dry_of(wave)->plan->is_size_guessed ? RUN_IN_GUESSED_GROUP : 0;
    doubts |= own->has_read_flag ? RUN_AFTER_GUESSED_FLAG : 0;
    return doubts | (own->has_made_guessed_trip ? RUN_AFTER_GUESSED_TRIP : 0);
}

static void note_ways(const run_flow *flow, dry_site *site, const run_fork *branch)
{
    bool is_new = branch->ways << FIRST_WAY & ~site->outcomes;
    site->outcomes |= (uint8_t)(branch->ways << FIRST_WAY);
    site->is_guessed |= branch->condition.guessed != 0;
    for (unsigned way = 0; is_new && site->node && way < 2; way++) {
        site->targets[way] = branch->targets[way];
        if (run_flow_skips_barrier(flow, site->node, branch->targets[way]))
            site->barrier_skips |= (uint8_t)BIT(FIRST_WAY + way);
    }
}

/* A trip need not pass any test of an exit, as in a loop that hands work to specialised warps. */
static void note_return_to_branch(run_wave *wave, dry_site *site)
{
    dry_state *self = dry_of(wave);
    uint32_t loop = site->node ? site->node->loop : RUN_NO_LOOP;
    if (loop != RUN_NO_LOOP && run_flow_loop_at(self->plan->flow, loop)->parent == RUN_NO_LOOP)
        self->loops[loop].has_repeated |= site->last_wave == wave;
    site->last_wave = site->last_wave ? site->last_wave : wave;
}

unsigned dry_steer(run_wave *wave, const run_fork *branch)
{
    dry_state *self = dry_of(wave);
    const run_flow *flow = self->plan->flow;
    dry_site *site = dry_site_of(self, branch->insn);
    const run_flow_node *node = site->node;
    note_ways(flow, site, branch);
    dry_note_aim(self, site, branch);
    note_return_to_branch(wave, site);

    bool follows_trips = branch->condition.guessed && branch->condition.inputs & DRY_SKIPPED_TRIPS;
    bool ends_known_loop = false;
    unsigned ways = branch->ways, way = 0;
    for (; node && node->loop != RUN_NO_LOOP && way < 2; way++) {
        const run_flow_node *to = run_flow_at(flow, branch->targets[way]);
        if (!to || run_flow_is_within(flow, to, node->loop))
            continue;
        /* An inner loop's count may follow the trips of an outer one. */
        const dry_stay *stay = stay_of(self, node->loop, wave);
        ends_known_loop = stay->trips_since_copy && !stay->is_guessed;
        follows_trips &= !stay->trips_since_copy;
        if (follows_trips)
            dry_note_differing_trips(wave);
        follows_trips = false;
        ways = steer_at_exit(wave, branch, node->loop, way, to);
        break;
    }

    if (follows_trips)
        dry_note_differing_trips(wave);
    if (!ends_known_loop)
        dry_note_jump(self, wave, branch->insn, branch->condition);
    return ways;
}

/* Tells whether a place outside a loop that was left early can be reached after it. */
static bool may_follow(dry_state *self, const run_flow_node *node, uint32_t loop)
{
    const run_flow *flow = self->plan->flow;
    const run_flow_node *exit = dry_site_of(self, self->loops[loop].left_at)->node;
    if (run_flow_is_in_callee(flow, node) || run_flow_is_in_callee(flow, exit) || node > exit)
        return true;
    while (run_flow_loop_at(flow, loop)->parent != RUN_NO_LOOP)
        loop = run_flow_loop_at(flow, loop)->parent;
    return run_flow_is_within(flow, node, loop);
}

/*
 * The last trip of a loop may differ from the others, for instance by starting no further copy.
 * Once it has been skipped, what seems to lie between the loop and the code after it may not be
 * there.
 */
bool dry_survives_skipped_trips(run_wave *wave, rule_id rule, const run_insn *insn,
                                const run_insn *other)
{
    dry_state *self = dry_of(wave);
    const run_flow *flow = self->plan->flow;
    bool has_unnamed_cause = rule == RULE_EARLY_READ || rule == RULE_EARLY_WRITE ||
                             rule == RULE_SOURCE_OVERWRITTEN || rule == RULE_PENDING_AT_EXIT ||
                             rule == RULE_PROXY_FENCE;
    if (!self->has_left_a_loop || !(other || has_unnamed_cause))
        return true;
    const run_flow_node *own = dry_site_of(self, insn)->node;
    const run_flow_node *earlier = other ? dry_site_of(self, other)->node : NULL;
    for (uint32_t loop = 0; loop < flow->loops->len; loop++) {
        const dry_loop *state = &self->loops[loop];
        /* Skipped trips of plain accesses could not have ordered two waves. */
        bool may_order = run_flow_loop_at(flow, loop)->roles & RUN_FLOW_ORDERS;
        if (!state->is_left_early || !state->trips_differ ||
            (rule == RULE_SHARED_RACE && !may_order))
            continue;
        bool has_cause_inside = other ? run_flow_is_within(flow, earlier, loop) : state->matters;
        bool is_inside = run_flow_is_within(flow, own, loop);
        if (is_inside != has_cause_inside && may_follow(self, is_inside ? earlier : own, loop))
            return false;
    }
    return true;
}
