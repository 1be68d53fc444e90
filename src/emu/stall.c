/*
 * While no group writes to global memory, each group's future depends on its own state alone. So a
 * group that comes back to an earlier state spins for ever, and that takes only a few trips to see.
 * A loop that counts its trips never repeats a state, and is given the launch's limit of steps.
 */
#include "emu/stall.h"

#include "emu/faults.h"
#include "emu/group.h"
#include "emu/turns.h"

#include <inttypes.h>

/* What one round of polling counts for at least, and the steps before states are compared. */
enum { ROUND_STEPS = 500, SETTLING_STEPS = 16 * ROUND_STEPS };

/* So many of the states after each remembered one are compared with it. */
enum { LONGEST_PERIOD = 64 };

typedef enum { MOVES_ON, REPEATS_ITSELF, OUT_OF_STEPS } spin_outcome;

static spin_outcome spin(run_group *group, uint64_t most_steps)
{
    uint64_t remembered = 0, remembered_round = 0, steps = 0;
    for (uint64_t round = 1; steps < most_steps; round++) {
        uint64_t before = group->worker->instructions;
        if (run_advance(group) == RUN_GROUP_OVER || group->has_written)
            return MOVES_ON;
        steps += MAX(group->worker->instructions - before, ROUND_STEPS);
        if (steps < SETTLING_STEPS)
            continue;

        /* Brent's search for a cycle: remember a state each time that the rounds have doubled. */
        if (round >= 2 * remembered_round) {
            remembered = run_group_fingerprint(group);
            remembered_round = round;
        } else if (round - remembered_round <= LONGEST_PERIOD &&
                   run_group_fingerprint(group) == remembered) {
            return REPEATS_ITSELF;
        }
    }
    return OUT_OF_STEPS;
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
    run_wave *wave = group->spinner;
    const run_launch *launch = wave->launch;
    const char *noun = run_machine_of(wave)->words.group;
    uint64_t unstarted = launch->group_count - MIN(launch->next_group, launch->group_count);
    run_fault *fault = run_count_fault(wave, RULE_STEP_LIMIT, group->spins_at, NULL, 0);
    if (!fault)
        return;

    const char *message = "this loop waits for a value that nothing is left to write";
    const char *fix = is_certain ? NULL : "if it gives up in the end, raise --max-steps";
    if (unstarted) {
        message = run_text(wave,
                           "every resident thread spins or waits: %zu %ss fill the GPU, and the "
                           "other %" PRIu64 " cannot start until one of them ends",
                           resident, noun, unstarted);
        fix = run_text(wave,
                       "%ss that wait for later ones must all be resident: launch at most %zu, "
                       "cooperatively, and let each loop over its share of the work",
                       noun, resident);
    }
    const char *label = is_certain ? "spins for ever" : "still spinning here";
    run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, label, message)->fix = fix;
}

void run_resolve_stall(run_group *const *groups, size_t count)
{
    uint64_t limit = groups[0]->worker->launch->step_limit;
    bool is_certain = true;
    for (size_t i = 0; i < count; i++) {
        /* The groups run the same code, so the first that does not repeat stands for the rest. */
        uint64_t steps = is_certain ? limit : limit / count;
        spin_outcome outcome = spin(groups[i], MAX(steps, 4 * SETTLING_STEPS));
        if (outcome == MOVES_ON)
            return;
        is_certain &= outcome == REPEATS_ITSELF;
    }

    if (is_certain && groups[0]->spinner->is_at_grid_barrier)
        report_closed_barrier(groups[0]->spinner, groups[0]->spins_at);
    else
        report_spin(groups[0], count, is_certain);
    run_stop(groups[0]->waves);
}
