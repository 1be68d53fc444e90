#include "emu/turns.h"

#include "base/cancellation.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/schedule.h"

#include <inttypes.h>

enum { TURN = 20000 }; /* instructions */

/* In instructions: how long a group that could be waiting runs before it gives way. */
enum { LONGEST_SLICE = 50000000, SHORT_SLICE = TURN };

/* So many rounds of nothing but polling for a signal of the group's own mean that none will come.
 */
enum { MOST_IDLE_ROUNDS = 1024 };

void run_stop_launch(run_launch *launch, uint32_t group, const run_insn *insn, ifl_status status,
                     const char *failure)
{
    g_mutex_lock(&launch->lock);
    if (group < launch->stopped_at) {
        launch->stopped_at = group;
        launch->status = status;
        launch->failure = arena_string(&launch->memory, failure);
        launch->failed_at = insn;
    }
    g_mutex_unlock(&launch->lock);
}

const run_step *run_stop(run_wave *wave)
{
    run_stop_launch(wave->launch, wave->group->number, NULL, IFL_STATUS_OK, NULL);
    return NULL;
}

const run_step *run_fail(run_wave *wave, const run_insn *insn, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run_stop_launch(wave->launch, wave->group->number, insn, IFL_STATUS_UNSUPPORTED, message);
    return NULL;
}

/*
 * Groups before the one that stopped go on, in case they stop for a reason that comes first. Those
 * that may be waiting for it do not.
 */
static bool is_stopped(const run_group *group)
{
    run_launch *launch = group->worker->launch;
    if (is_cancelled(launch->cancellation))
        run_stop_launch(launch, group->number, NULL, IFL_STATUS_CANCELLED, "the run was cancelled");
    uint32_t stopped_at = atomic_load_explicit(&launch->stopped_at, memory_order_relaxed);
    return stopped_at <= group->number ||
           (stopped_at != UINT32_MAX && (launch->unordered || group->has_given_way));
}

bool run_yields_to_cancellation(run_wave *wave, const run_step *step)
{
    if (!is_cancelled(wave->launch->cancellation))
        return false;
    wave->resume = step;
    return true;
}

void run_take_turn(run_wave *wave)
{
    run_launch *launch = wave->launch;
    run_group *group = wave->group;
    for (unsigned i = 0; !group->has_turn && i < launch->worker_count; i++)
        while (&launch->workers[i] != group->worker &&
               launch->workers[i].oldest_group < group->number && !launch->unordered &&
               !is_stopped(group))
            g_thread_yield();
    group->has_turn = true;
}

/* Returns how many instructions it executed. */
static uint64_t take_turn(run_wave *wave)
{
    int64_t budget = wave->launch->turn_length ? wave->launch->turn_length : TURN;
    wave->state = WAVE_READY;
    wave->budget = budget;
    wave->instructions_spared = 0;
    for (const run_step *step = wave->resume; step; step = step->execute(wave, step))
        continue;
    return (uint64_t)(budget - wave->budget - wave->instructions_spared);
}

static void report_endless(run_wave *wave)
{
    run_fault *fault = run_count_fault(wave, RULE_STEP_LIMIT, wave->resume->insn, NULL, 0);
    if (fault) {
        const char *message = run_text(wave,
                                       "the %s has not ended after %" PRIu64
                                       " instructions, so this loop may be endless",
                                       run_machine_of(wave)->words.group, wave->launch->step_limit);
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "still running here", message)->fix =
            "if it is only long, raise --max-steps";
    }
    run_stop(wave);
}

static const run_insn *awaited_by(const run_wave *wave)
{
    if (wave->state == WAVE_BLOCKED)
        return wave->resume->insn;
    return wave->state == WAVE_READY ? wave->polled_by : NULL;
}

static void report_deadlock(run_group *group, run_wave *wave)
{
    const run_machine *machine = run_machine_of(wave);
    RUN_NOTIFY(halts, wave, awaited_by(wave), RUN_HANGS);
    const char *cause = machine->describe_wait
                            ? machine->describe_wait(wave)
                            : run_text(wave, "only %u of %u have signalled the barrier",
                                       group->barrier.arrived, group->live_waves);
    run_fault *fault =
        cause ? run_count_fault(wave, RULE_DEADLOCK, awaited_by(wave), NULL, 0) : NULL;
    if (fault) {
        diagnostic *diag =
            run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "waits for ever",
                         run_text(wave, "every %s is waiting, and %s", machine->words.wave, cause));
        for (uint32_t i = 0; i < wave->launch->wave_count && !diag->note_count; i++)
            if (awaited_by(&group->waves[i]) != awaited_by(wave))
                run_note(diag, awaited_by(&group->waves[i]), NULL,
                         run_text(wave, "%s %u waits here", machine->words.wave, i));
    }
    run_stop(wave);
}

/* One wave of each kind, after each has had its turn. */
typedef struct {
    run_wave *running, *blocked;
    run_wave *polling, *polling_own_group;
} round_outcome;

static round_outcome run_round(run_group *group)
{
    run_worker *worker = group->worker;
    round_outcome round = {0};
    bool has_used_its_turn = false;
    for (run_wave *wave = group->waves; wave < group->waves + worker->launch->wave_count; wave++) {
        if (wave->state != WAVE_READY || is_stopped(group)) {
            round.blocked = !round.blocked && wave->state == WAVE_BLOCKED ? wave : round.blocked;
            continue;
        }
        uint32_t progress = wave->progress;
        uint64_t steps = take_turn(wave);
        worker->instructions += steps;
        wave->unclocked += steps;
        if (worker->instructions >= worker->invites_helpers_at)
            run_invite_helpers(worker);

        if (wave->polls >= RUN_POLLS_WHEN_WAITING && wave->progress == progress &&
            wave->state == WAVE_READY) {
            run_wave **kind = wave->polls_own_group ? &round.polling_own_group : &round.polling;
            *kind = *kind ? *kind : wave;
        } else {
            group->steps += steps;
            round.running = has_used_its_turn ? round.running : wave;
            has_used_its_turn |= wave->state == WAVE_READY;
        }
    }
    return round;
}

/* What a group does while it only waits does not count towards its limit of steps. */
static run_group_status pause_group(run_group *group, uint64_t steps_before)
{
    if (!group->slice.has_written)
        group->steps = steps_before;
    if (group->slice.pause != RUN_GROUP_GIVES_WAY)
        return group->slice.pause;

    /* It goes on only on one thread, or once order is lost, so it need never wait for its turn. */
    group->has_given_way = group->has_turn = true;
    _Atomic uint32_t *first = &group->worker->launch->first_to_give_way;
    for (uint32_t now = *first;
         group->number < now && !atomic_compare_exchange_weak(first, &now, group->number);)
        continue;
    return RUN_GROUP_GIVES_WAY;
}

/*
 * The first group to give way has used half of its steps, and the later ones need not. Only a group
 * that has its turn may ask about the earlier ones, or the answer would depend on threads.
 */
static uint64_t slice_length(const run_group *group, uint64_t steps_before)
{
    const run_launch *launch = group->worker->launch;
    bool is_short =
        (group->has_turn || launch->unordered) && launch->first_to_give_way <= group->number;
    uint64_t left = launch->step_limit - MIN(steps_before, launch->step_limit);
    return MIN(left / 2, is_short ? SHORT_SLICE : LONGEST_SLICE);
}

static void ask_for_pause(run_slice *slice, run_wave *wave, const run_insn *read,
                          run_group_status reason)
{
    slice->spinner = wave;
    slice->spins_at = read;
    slice->pause = reason;
}

bool run_has_stored_anew(const run_group *group)
{
    const run_slice *now = &group->slice, *before = &group->last_slice;
    return now->stored_to &&
           (now->stored_to != before->stored_to || now->stored_from != before->stored_from);
}

run_group_status run_advance(run_group *group)
{
    run_launch *launch = group->worker->launch;
    run_slice *slice = &group->slice;
    uint64_t steps_before = group->steps;
    group->last_slice = *slice;
    *slice = (run_slice){0};
    group->slices++;

    for (unsigned idle = 0; group->live_waves && !is_stopped(group);) {
        round_outcome round = run_round(group);
        if (is_stopped(group) || !group->live_waves)
            break;

        idle = round.running ? 0 : idle + 1;
        if (launch->guide && !launch->guide->goes_on(group, round.polling ? idle : 0)) {
            run_stop(group->waves);
        } else if (round.running) {
            if (slice->reader && !slice->spinner &&
                group->steps - steps_before >= slice_length(group, steps_before))
                ask_for_pause(slice, slice->reader, slice->read_at, RUN_GROUP_GIVES_WAY);
            if (round.running->state != WAVE_ENDED && group->steps >= launch->step_limit)
                report_endless(round.running);
            else if (slice->spinner)
                return pause_group(group, steps_before);
        } else if (round.polling && launch->guide && launch->group_count == 1) {
            continue; /* until the guide gives up */
        } else if (round.polling) {
            ask_for_pause(slice, round.polling, round.polling->polled_by, RUN_GROUP_WAITS);
            return pause_group(group, steps_before);
        } else if (round.polling_own_group) {
            if (idle == MOST_IDLE_ROUNDS)
                report_deadlock(group, round.polling_own_group);
        } else if (round.blocked) {
            report_deadlock(group, round.blocked);
        }
    }
    return RUN_GROUP_OVER;
}
