/*
 * Tells from a wave's accesses that it may be waiting, so that its group pauses early. Nothing here
 * is needed for progress: run_advance makes any group that could be waiting give way in the end.
 */
#include "emu/memory/access.h"

enum { MOST_PLACES = 64, REREADS_WHEN_WAITING = 256 };

/* A repeated read adds 1 to the suspicion, or IDLE_REPEAT if no ordinary access came between. */
enum { IDLE_REPEAT = 64, ENOUGH_SUSPICION = 64 * IDLE_REPEAT };

/* So many strong writes between two pauses belong to the loop, and not to what came before it. */
enum { WRITES_OF_A_LOOP = 8 };

/* While a stall is being proved, each repeat counts for more, so that slices are short. */
static uint32_t weight_of_repeat(const run_wave *wave)
{
    enum { HURRIED = 8 };
    return wave->launch->hashes_memory ? HURRIED : 1;
}

/* Tells whether the access gives the wave a value that another may be about to change. */
static bool may_poll(const run_operation *operation)
{
    return operation->kind == RUN_LOAD ? run_is_strong_ordering(operation->ordering)
                                       : operation->returns;
}

void run_note_progress(run_wave *wave, const run_access *access, uint32_t address, bool changed)
{
    const run_operation *operation = access->operation;
    /* One loop may poll several places, so the first of them stands for it. */
    bool is_first = wave->polled_by == access->insn;
    if (changed || !may_poll(operation) ||
        (wave->polls && is_first && wave->polled_address != address)) {
        run_make_progress(wave);
    } else if (!wave->polls || wave->polls_own_group ||
               (!is_first && ++wave->other_polls > MOST_PLACES)) {
        wave->polled_by = access->insn;
        wave->polled_address = address;
        wave->polls = 1;
        wave->other_polls = 0;
        wave->polls_own_group = false;
    } else if (is_first) {
        wave->other_polls = 0;
        if (++wave->polls >= RUN_POLLS_WHEN_WAITING)
            run_end_turn(wave);
    }
}

static void pause_now(run_wave *wave)
{
    run_slice *slice = &wave->group->slice;
    if (!slice->spinner) {
        slice->spinner = wave;
        slice->spins_at = wave->due_pause == RUN_GROUP_SPINS ? wave->reread_by : wave->watched.insn;
        slice->pause = wave->due_pause;
    }
    wave->writes_before_pause = 0;
    run_end_turn(wave);
}

/*
 * A loop that takes a lock, tests a flag and unlocks would starve the others if it always paused at
 * the test. So one that writes flags pauses after a different write each time.
 */
static void ask_to_pause(run_wave *wave, run_group_status reason)
{
    bool can_delay = wave->flag_writes >= WRITES_OF_A_LOOP && !wave->writes_before_pause;
    wave->writes_before_pause = can_delay ? wave->group->slices % RUN_PAUSE_POINTS : 0;
    wave->due_pause = reason;
    wave->flag_writes = wave->rereads = wave->watched.suspicion = 0;
    if (!wave->writes_before_pause)
        pause_now(wave);
}

/* Tells whether the instruction has read the same address as it did last time. */
static bool follow_one_place(run_wave *wave, const run_insn *insn, uint32_t address)
{
    bool is_same = wave->reread_by == insn;
    if (is_same && wave->reread_address == address) {
        wave->other_reads = 0;
        wave->rereads += weight_of_repeat(wave);
        if (wave->rereads >= REREADS_WHEN_WAITING)
            ask_to_pause(wave, RUN_GROUP_SPINS);
        return true;
    }
    if (is_same || !wave->reread_by || ++wave->other_reads > MOST_PLACES) {
        wave->reread_by = insn;
        wave->reread_address = address;
        wave->rereads = wave->other_reads = 0;
    }
    return false;
}

/* Each read that is picked is watched for twice as long as the last, so a scan may be of any size.
 */
static void follow_any_place(run_wave *wave, const run_access *access, uint32_t address)
{
    run_watched_read *watched = &wave->watched;
    uint32_t value = access->result ? access->result[first_lane(access->lanes)] : 0;
    if (watched->insn != access->insn || watched->address != address || watched->value != value) {
        if (watched->misses++ >= watched->patience)
            *watched = (run_watched_read){.insn = access->insn,
                                          .address = address,
                                          .value = value,
                                          .patience = 2 * watched->patience + 1};
        return;
    }

    bool is_idle = !watched->has_worked && access->operation->purpose != RUN_MOVES_DATA;
    watched->suspicion += weight_of_repeat(wave) * (is_idle ? IDLE_REPEAT : 1);
    if (watched->suspicion >= ENOUGH_SUSPICION) {
        watched->patience = 2 * watched->misses + MOST_PLACES;
        ask_to_pause(wave, RUN_GROUP_GIVES_WAY);
    }
    watched->misses = 0;
    watched->has_worked = false;
}

void run_note_global_progress(run_wave *wave, const run_access *access, uint32_t address,
                              bool changed)
{
    const run_operation *operation = access->operation;
    run_slice *slice = &wave->group->slice;
    run_note_progress(wave, access, address, changed);
    slice->has_written |= changed;
    if (operation->kind != RUN_ATOMIC && !run_is_strong_ordering(operation->ordering)) {
        wave->watched.has_worked = true;
        if (changed) {
            slice->stored_from = slice->stored_to ? MIN(slice->stored_from, address) : address;
            slice->stored_to = MAX(slice->stored_to, address | 1);
        }
        return;
    }

    wave->flag_writes += changed;
    if (changed && wave->writes_before_pause && !--wave->writes_before_pause)
        pause_now(wave);
    if (!may_poll(operation))
        return;
    bool is_followed = !changed && follow_one_place(wave, access->insn, address);
    if (operation->purpose == RUN_ONLY_UPDATES)
        return;

    wave->has_polled_memory = true;
    slice->reader = wave;
    slice->read_at = access->insn;
    if (!is_followed)
        follow_any_place(wave, access, address);
}
