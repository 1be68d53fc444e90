/*
 * While no group writes to global memory, each group's future depends on its own state alone. So a
 * group that comes back to an earlier state spins for ever, and that takes only a few trips to see.
 * Where the loops write, it is all the groups and the memory together that have to come back.
 *
 * A loop that counts its trips never repeats a state. The first such group leads: it runs for as
 * long as all the others together, until it has had the launch's limit of steps.
 */
#include "emu/stall.h"

#include "emu/faults.h"
#include "emu/group.h"
#include "emu/turns.h"

#include <inttypes.h>

/* A fingerprint costs far more than a short slice, so only so many follow each remembered one. */
enum { MOST_COMPARISONS = 64 };

/* The rounds of all groups before their state is remembered, and the least that they run for. */
enum { SETTLING_ROUNDS = RUN_PAUSE_POINTS, LEAST_ROUNDS = 3 * RUN_PAUSE_POINTS };

/* The slices before a group's first fingerprint, and the least that a search runs for. */
enum { SETTLING_SLICES = 8, LEAST_SLICES = 32 };

typedef enum { MOVES_ON, REPEATS_ITSELF, UNDECIDED } spin_outcome;

typedef struct {
    run_launch *launch;
    run_group *const *groups;
    size_t count;
    uint64_t *steps; /* of each group, since the stall was suspected */
    uint64_t all_steps;
    size_t leader;    /* the groups before it repeat themselves while nothing is written */
    bool has_written; /* some group has, since the first of those was seen to */
} stall_search;

/* Tells whether the group has got further. */
static bool advance(stall_search *self, size_t index)
{
    run_group *group = self->groups[index];
    uint64_t before = group->worker->instructions;
    run_group_status status = run_advance(group);
    uint64_t steps = MAX(group->worker->instructions - before, 1);
    self->steps[index] += steps;
    self->all_steps += steps;
    self->has_written |= group->slice.has_written;

    /* One that writes and then only polls has arrived at another barrier. */
    return status == RUN_GROUP_OVER || (status == RUN_GROUP_WAITS && group->slice.has_written) ||
           run_has_stored_anew(group);
}

static uint64_t steps_of_others(const stall_search *self)
{
    return self->all_steps - self->steps[self->leader];
}

static bool is_out_of_steps(const stall_search *self)
{
    return self->steps[self->leader] >= self->launch->step_limit;
}

/* Brent's search for a cycle: it remembers a state each time that the slices have doubled. */
static spin_outcome run_leader(stall_search *self)
{
    run_group *group = self->groups[self->leader];
    uint64_t remembered = 0, remembered_at = 0;
    bool has_written = false;
    for (uint64_t slice = 1; !is_out_of_steps(self); slice++) {
        if (slice > LEAST_SLICES && self->steps[self->leader] >= steps_of_others(self))
            break;
        if (advance(self, self->leader))
            return MOVES_ON;
        has_written |= group->slice.has_written;
        if (has_written || slice < SETTLING_SLICES)
            continue;

        if (slice >= 2 * remembered_at) {
            remembered = run_group_fingerprint(group);
            remembered_at = slice;
        } else if (slice - remembered_at <= MOST_COMPARISONS &&
                   run_group_fingerprint(group) == remembered) {
            return REPEATS_ITSELF;
        }
    }
    return UNDECIDED;
}

static uint64_t fingerprint_of_all(const stall_search *self)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < self->count; i++)
        hash = run_mix(hash, run_group_fingerprint(self->groups[i]));
    return hash;
}

/* Runs the groups in turn, until the steps so far have doubled. */
static spin_outcome run_all(stall_search *self)
{
    const run_group *leader = self->groups[self->leader];
    uint64_t goal = 2 * self->all_steps, memory = 0, of_leader = 0, of_all = 0;
    for (uint32_t round = 1; round <= LEAST_ROUNDS || self->all_steps < goal; round++) {
        self->launch->hashes_memory = round <= RUN_PAUSE_POINTS * MOST_COMPARISONS;
        for (size_t i = 0; i < self->count; i++) {
            self->groups[i]->slices = round;
            if (advance(self, i))
                return MOVES_ON;
        }
        if (is_out_of_steps(self) || steps_of_others(self) >= self->launch->step_limit)
            break;

        /* Between two states that are compared, each loop has paused at each of its points. */
        if (round % RUN_PAUSE_POINTS || !self->launch->hashes_memory)
            continue;
        if (round == SETTLING_ROUNDS) {
            memory = self->launch->memory_hash;
            of_leader = run_group_fingerprint(leader);
            of_all = fingerprint_of_all(self);
        } else if (self->launch->memory_hash == memory &&
                   run_group_fingerprint(leader) == of_leader &&
                   fingerprint_of_all(self) == of_all) {
            return REPEATS_ITSELF;
        }
    }
    return UNDECIDED;
}

static spin_outcome search(stall_search *self)
{
    for (;;) {
        spin_outcome outcome = run_leader(self);
        if (outcome == REPEATS_ITSELF && self->leader + 1 < self->count) {
            self->leader++;
            continue;
        }
        if (outcome == MOVES_ON || (outcome == REPEATS_ITSELF && !self->has_written))
            return outcome;

        if (outcome == UNDECIDED) {
            if (is_out_of_steps(self))
                return UNDECIDED;
            outcome = run_all(self);
            self->launch->hashes_memory = false;
            if (outcome != UNDECIDED)
                return outcome;
        }
        if (self->has_written)
            self->leader = 0;
        self->has_written = false;
    }
}

static void report_closed_barrier(run_wave *wave, const run_insn *barrier)
{
    run_fault *fault = run_count_fault(wave, RULE_DEADLOCK, barrier, NULL, 0);
    if (!fault)
        return;
    const char *message =
        run_text(wave, "this grid barrier never opens: too few %ss arrive, and no other can go on",
                 run_machine_of(wave)->words.wave);
    run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "waits for ever", message);
}

static void report_spin(const run_group *group, size_t resident, bool is_certain)
{
    run_wave *wave = group->slice.spinner;
    const run_launch *launch = wave->launch;
    const char *noun = run_machine_of(wave)->words.group;
    uint64_t unstarted = launch->group_count - MIN(launch->next_group, launch->group_count);
    run_fault *fault = run_count_fault(wave, RULE_STEP_LIMIT, group->slice.spins_at, NULL, 0);
    if (!fault)
        return;

    const char *message = "this loop waits for a value that nothing is left to write";
    const char *fix = NULL;
    if (!is_certain) {
        message = run_text(
            wave, "this loop has not ended after %" PRIu64 " instructions, and may wait for ever",
            launch->step_limit);
        fix = "if it is only long, raise --max-steps";
    }
    if (unstarted) {
        message = run_text(wave,
                           "%s: %zu %ss fill the GPU, and the other %" PRIu64
                           " cannot start until one of them ends",
                           is_certain ? "every resident thread spins or waits" : message, resident,
                           noun, unstarted);
        const char *advice =
            run_text(wave,
                     "%ss that wait for later ones must all be resident: launch at most %zu, "
                     "cooperatively, and let each loop over its share of the work",
                     noun, resident);
        fix = fix ? run_text(wave, "%s; %s", fix, advice) : advice;
    }
    const char *label = is_certain ? "spins for ever" : "still spinning here";
    run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, label, message)->fix = fix;
}

void run_resolve_stall(run_group *const *groups, size_t count)
{
    g_autofree uint64_t *steps = g_new0(uint64_t, count);
    stall_search self = {
        .launch = groups[0]->worker->launch, .groups = groups, .count = count, .steps = steps};
    spin_outcome outcome = search(&self);
    if (outcome == MOVES_ON)
        return;

    bool is_certain = outcome == REPEATS_ITSELF;
    const run_group *group = groups[is_certain ? 0 : self.leader];
    if (is_certain && group->slice.spinner->is_at_grid_barrier)
        report_closed_barrier(group->slice.spinner, group->slice.spins_at);
    else
        report_spin(group, count, is_certain);
    run_stop(group->waves);
}
