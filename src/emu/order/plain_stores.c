#include "emu/order/plain_stores.h"

#include "base/pages.h"
#include "emu/flight.h"

enum { MOST_FOR_A_WAVE = 32 };

/* The clock is the group's own, so other threads of the host only copy it, and under the lock. */
typedef struct {
    run_clock *known;
    uint32_t wave;
    uint32_t complete[RUN_EXECUTED]; /* of its wave, by track; the first is the store's own time */
} logged_store;

struct run_store_log {
    gint lock;
    uint32_t count, capacity;
    uint32_t dropped_until;
    logged_store *items; /* in the order of their times */
};

bool run_store_logs_init(run_launch *launch)
{
    const run_machine *machine = launch->program->machine;
    if (machine->marks_atomics || !machine->reads_flags || !launch->checks)
        return true;
    launch->store_logs = pages_new(launch->group_count * sizeof *launch->store_logs);
    return launch->store_logs != NULL;
}

void run_store_logs_free(run_launch *launch)
{
    if (!launch->store_logs)
        return;
    for (uint64_t group = 0; group < MIN(launch->next_group, launch->group_count); group++) {
        struct run_store_log *log = &launch->store_logs[group];
        for (uint32_t i = 0; i < log->count; i++)
            run_clock_unref(log->items[i].known);
        g_free(log->items);
    }
    pages_free(g_steal_pointer(&launch->store_logs),
               launch->group_count * sizeof(struct run_store_log));
}

/* Drops the older half, but for each wave's last store. */
static void make_room(struct run_store_log *log)
{
    uint32_t last_of[RUN_MOST_WAVES] = {0}, kept = 0;
    for (uint32_t i = 0; i < log->count; i++)
        last_of[log->items[i].wave] = i;

    for (uint32_t i = 0; i < log->count; i++) {
        const logged_store *store = &log->items[i];
        if (i >= log->count / 2 || last_of[store->wave] == i) {
            log->items[kept++] = *store;
        } else {
            log->dropped_until = MAX(log->dropped_until, store->complete[RUN_AT_ISSUE]);
            run_clock_unref(store->known);
        }
    }
    log->count = kept;
}

static bool may_be_flag(const run_visit *visit)
{
    const run_access *access = visit->access;
    bool is_global = visit->region != NULL;
    if (access->operation->bytes > sizeof(uint64_t) || access->operation->frees)
        return false;
    return run_machine_of(visit->wave)->awaits_plain_flags[is_global] ||
           (is_global && access->shape.kind == RUN_UNIFORM);
}

void run_log_plain_store(const run_visit *visit)
{
    if (!may_be_flag(visit))
        return;
    run_wave *wave = visit->wave;
    const run_machine *machine = run_machine_of(wave);
    uint32_t now = visit->stamp.time;
    logged_store store = {.known = run_clock_ref(wave->cohorts->view.layers[RUN_KNOWN]),
                          .wave = wave->index,
                          .complete[RUN_AT_ISSUE] = now};
    for (unsigned track = RUN_AT_ISSUE + 1; track < machine->track_count; track++)
        store.complete[track] = run_landed_until(wave, machine->track_queues[track]);
    if (visit->stamp.track == machine->ordered_shared_track)
        store.complete[visit->stamp.track] = now;

    struct run_store_log *log = &wave->launch->store_logs[wave->group->number];
    g_bit_lock(&log->lock, 0);
    if (log->count == MOST_FOR_A_WAVE * wave->launch->wave_count)
        make_room(log);
    if (log->count == log->capacity) {
        log->capacity = log->capacity ? 2 * log->capacity : wave->launch->wave_count;
        log->items = g_renew(logged_store, log->items, log->capacity);
    }
    log->items[log->count++] = store;
    g_bit_unlock(&log->lock, 0);

    wave->epoch_start = now;
    if (visit->region)
        wave->group->released_until = now;
}

static const logged_store *find(const struct run_store_log *log, const run_stamp *stamp)
{
    for (uint32_t i = 0; i < log->count; i++) {
        uint32_t time = log->items[i].complete[RUN_AT_ISSUE];
        if (log->items[i].wave == stamp->wave && time >= stamp->time)
            return time == stamp->time || stamp->time <= log->dropped_until ? &log->items[i] : NULL;
    }
    return NULL;
}

run_clock *run_released_by(const run_launch *launch, const run_stamp *store)
{
    if (!run_epoch_has(&launch->epoch, store->group) || store->has_many_groups)
        return NULL;
    struct run_store_log *log = &launch->store_logs[store->group - launch->epoch.first_group];
    run_clock *clock = NULL;
    g_bit_lock(&log->lock, 0);
    const logged_store *found = find(log, store);
    if (found && found->known) {
        clock = run_clock_snapshot(found->known);
        run_remotes_join(&clock->remote, &found->known->remote);
    }
    for (unsigned track = 0; found && track < launch->program->machine->track_count; track++)
        run_clock_raise(&clock, launch->wave_count,
                        (run_progress){.wave = store->wave,
                                       .track = track,
                                       .lanes = RUN_EVERY_LANE,
                                       .time = found->complete[track]});
    g_bit_unlock(&log->lock, 0);
    return clock;
}
