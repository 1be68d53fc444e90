/*
 * A worker takes the next group and runs it to its end. A group that waits for another stays
 * resident, and new ones start beside it until the GPU is full. If then nothing moves, the workers
 * leave their groups to the calling thread, so that the verdict does not depend on threads.
 *
 * A group that only gives way may not be waiting at all, so its results must keep their order. It
 * rests until no more groups can start, and then goes on with the others on the calling thread.
 */
#include "emu/schedule.h"

#include "base/guest.h"
#include "base/limits.h"
#include "base/pages.h"
#include "emu/faults.h"
#include "emu/group.h"
#include "emu/memory/global.h"
#include "emu/order/evidence.h"
#include "emu/order/plain_stores.h"
#include "emu/order/store_buffering.h"
#include "emu/residency.h"
#include "emu/stall.h"
#include "emu/turns.h"

/* About as many instructions as run in the time that it takes to wake a thread. */
enum { STEPS_BEFORE_HELPERS = 2000 };

/* Loops that wait and write run for so many instructions before a stall is suspected. */
enum { MOST_SPIN_STEPS = 1 << 18 };

/* Values of a worker's stalled_at that are no count of the launch's progress. */
#define NOT_STALLED UINT64_MAX
#define ABSENT (UINT64_MAX - 1)

#define NO_MEMORY "there is not enough memory for the run"

void run_launch_init(run_launch *self, run_program *program)
{
    const guest_call *call = guest_current_call();
    self->program = program;
    if (!self->cancellation && call)
        self->cancellation = call->cancellation;
    g_mutex_init(&self->lock);
}

void run_launch_free(run_launch *self)
{
    run_program_unref(self->program);
    g_mutex_clear(&self->lock);
    arena_free(&self->memory);
}

void run_set_region(run_launch *self, uint32_t number, run_region region)
{
    while (self->regions.count <= number)
        *LIST_ADD(&self->memory, self->regions) = (run_region){0};
    region.base = run_address_of(number);
    self->regions.items[number] = region;
}

uint32_t run_waves_in_group(const run_launch *self)
{
    uint32_t lanes = self->program->machine->lanes;
    uint32_t threads = self->block[0] * self->block[1] * self->block[2];
    return (threads + lanes - 1) / lanes * (self->extra_blocks + 1);
}

/* Takes a place on the GPU and the number of the next group, or gives false. */
static bool claim_group(run_worker *worker, uint32_t *number)
{
    run_launch *launch = worker->launch;
    if (launch->stopped_at != UINT32_MAX || launch->next_group >= launch->group_count)
        return false;
    uint32_t resident = launch->resident;
    do {
        if (resident >= launch->most_resident)
            return false;
    } while (!atomic_compare_exchange_weak(&launch->resident, &resident, resident + 1));

    /* Until its number is known, no later group may think that this one has ended. */
    if (worker->oldest_group == UINT32_MAX)
        worker->oldest_group = 0;
    uint64_t next = launch->next_group++;
    if (next >= launch->group_count) {
        launch->resident--;
        return false;
    }
    worker->oldest_group = *number = (uint32_t)next;
    return true;
}

static void note_real_progress(run_launch *launch)
{
    if (launch->spin_steps)
        launch->spin_steps = 0;
}

static void retire(run_worker *worker, run_group *group)
{
    run_launch *launch = worker->launch;
    if (!launch->has_any_ended && !atomic_exchange(&launch->has_any_ended, true)) {
        /* The last to arrive at a barrier passes it at once, but a long group only gives way. */
        bool have_waited = launch->unordered || !group->has_given_way;
        launch->needs_whole_grid =
            launch->has_first_paused && have_waited && launch->next_group >= launch->group_count;
    }
    note_real_progress(launch);
    run_seal_accesses(group);
    if (group->openings && !group->live_waves)
        run_judge_openings(group);
    g_ptr_array_add(worker->spare_groups, group);
    launch->resident--;
}

/*
 * Gives NULL if the group would leave no room for the allocations that cannot fail. Asking costs
 * system calls, which a small launch is spared.
 */
static run_group *new_group(run_worker *worker)
{
    const run_launch *launch = worker->launch;
    uint64_t words = run_offset_of(launch->program, launch->program->register_count);
    uint64_t scratch = (uint64_t)launch->scratch_bytes * launch->program->machine->lanes;
    bool is_large = (words * sizeof(uint32_t) + scratch) * launch->wave_count > MIB(1);

    run_group *group = run_group_new(worker);
    if (group && (is_large || worker->waiting_groups->len) && !guest_has_room(0))
        g_clear_pointer(&group, run_group_free);
    return group;
}

/* Tells whether there was one to start. */
static bool start_group(run_worker *worker)
{
    run_launch *launch = worker->launch;
    GPtrArray *spare = worker->spare_groups;
    uint32_t number;
    if (!claim_group(worker, &number)) {
        worker->oldest_group = UINT32_MAX;
        return false;
    }
    run_group *group =
        spare->len ? g_ptr_array_steal_index_fast(spare, spare->len - 1) : new_group(worker);
    if (!group) {
        run_stop_launch(launch, number, NULL, IFL_STATUS_NO_MEMORY, NO_MEMORY);
        return false;
    }
    run_group_start(group, number, launch->first_step);
    run_group_status status = run_advance(group);
    if (status == RUN_GROUP_OVER) {
        retire(worker, group);
        return true;
    }

    g_ptr_array_add(worker->waiting_groups, group);
    note_real_progress(launch);
    if (!number)
        launch->has_first_paused = true;
    if (status != RUN_GROUP_GIVES_WAY)
        launch->unordered = true;
    return true;
}

/* A loop that writes while it waits always seems to move, so its steps are counted. */
static void count_spinning(run_group *group, uint64_t steps)
{
    run_launch *launch = group->worker->launch;
    if (run_has_stored_anew(group))
        note_real_progress(launch);
    else if (group->slice.has_written && group->slice.pause != RUN_GROUP_WAITS)
        launch->spin_steps += steps;
}

/* Gives each waiting group a turn. Tells whether one has ended, or written to global memory. */
static bool poll_waiting(run_worker *worker)
{
    GPtrArray *waiting = worker->waiting_groups;
    bool has_moved = false;
    guint kept = 0;
    for (guint i = 0; i < waiting->len; i++) {
        run_group *group = waiting->pdata[i];
        uint64_t before = worker->instructions;
        bool is_over = run_advance(group) == RUN_GROUP_OVER;
        has_moved |= is_over || group->slice.has_written;
        if (is_over) {
            retire(worker, group);
        } else {
            count_spinning(group, worker->instructions - before);
            waiting->pdata[kept++] = group;
        }
    }
    g_ptr_array_set_size(waiting, (int)kept);
    return has_moved;
}

/* A wrong yes is harmless: the calling thread then runs the rest alone. */
static bool are_all_stalled(const run_launch *launch)
{
    uint64_t progress = launch->progress;
    for (unsigned i = 0; i < launch->worker_count; i++) {
        uint64_t stalled_at = launch->workers[i].stalled_at;
        if (stalled_at != progress && stalled_at != ABSENT)
            return false;
    }
    return true;
}

static bool can_start_group(const run_launch *launch)
{
    return launch->next_group < launch->group_count && launch->resident < launch->most_resident;
}

static bool has_work(const run_worker *worker)
{
    const run_launch *launch = worker->launch;
    return worker->waiting_groups->len ||
           (launch->stopped_at == UINT32_MAX && launch->next_group < launch->group_count);
}

/* Runs until the worker has nothing left to do, or no worker can get further. */
static void work(run_worker *worker, bool is_alone)
{
    run_launch *launch = worker->launch;
    worker->stalled_at = NOT_STALLED;
    while (has_work(worker) && !launch->is_stalled) {
        uint64_t progress = launch->progress;
        bool has_moved = start_group(worker);
        guint waiting = worker->waiting_groups->len;

        /* While groups can start, those that wait are polled only as often as they double. */
        bool is_time_to_poll = !has_moved || !(waiting & (waiting - 1));
        if (!launch->unordered)
            is_time_to_poll = is_alone && !has_moved;
        if (waiting && is_time_to_poll)
            has_moved |= poll_waiting(worker);
        if (launch->spin_steps > MOST_SPIN_STEPS && !can_start_group(launch))
            launch->is_stalled = true;
        if (!has_moved) {
            worker->stalled_at = progress;
            if (are_all_stalled(launch) && has_work(worker))
                launch->is_stalled = true;
            g_thread_yield();
        } else if (launch->unordered) {
            worker->stalled_at = NOT_STALLED;
            launch->progress++;
        }
    }
    worker->oldest_group = UINT32_MAX;
    worker->stalled_at = ABSENT;
}

static void help(void *context, unsigned number)
{
    run_launch *launch = context;
    work(&launch->workers[number], false);
}

void run_invite_helpers(run_worker *worker)
{
    run_launch *launch = worker->launch;
    worker->invites_helpers_at = UINT64_MAX;
    thread_pool_invite(launch->pool, launch->worker_count - 1, help, launch);
}

static int compare_groups(const void *left, const void *right)
{
    const run_group *a = *(run_group *const *)left, *b = *(run_group *const *)right;
    return (a->number > b->number) - (a->number < b->number);
}

static void finish_alone(run_launch *self)
{
    run_worker *alone = self->workers;
    GPtrArray *waiting = alone->waiting_groups;
    alone->invites_helpers_at = UINT64_MAX;
    for (run_worker *other = alone + 1; other < alone + self->worker_count; other++) {
        while (other->waiting_groups->len) {
            run_group *group = g_ptr_array_steal_index_fast(other->waiting_groups, 0);
            group->worker = alone;
            g_ptr_array_add(waiting, group);
        }
    }
    g_ptr_array_sort(waiting, compare_groups);

    /* A worker may have been moving on just as the others gave up, so this starts by working. */
    for (;;) {
        self->is_stalled = false;
        self->spin_steps = 0;
        work(alone, true);
        if (!waiting->len)
            return;
        run_resolve_stall((run_group *const *)waiting->pdata, waiting->len);
    }
}

static void run_workers(run_launch *self, diagnostic_list *results)
{
    run_worker *end = self->workers + self->worker_count;
    for (run_worker *worker = self->workers; worker < end; worker++) {
        worker->launch = self;
        worker->oldest_group = UINT32_MAX;
        worker->stalled_at = ABSENT;
        worker->invites_helpers_at = UINT64_MAX;
        worker->bank_memos = g_ptr_array_new();
        worker->waiting_groups = g_ptr_array_new();
        worker->spare_groups = g_ptr_array_new_with_free_func(run_group_free);
    }
    if (self->worker_count > 1)
        self->workers->invites_helpers_at = STEPS_BEFORE_HELPERS;

    work(self->workers, false);
    if (self->worker_count > 1)
        thread_pool_finish(self->pool);
    if (self->is_stalled)
        finish_alone(self);

    run_collect_faults(self, results);
    run_tell_register_need(self, results);
    for (run_worker *worker = self->workers; worker < end; worker++) {
        self->instructions += worker->instructions;
        g_ptr_array_unref(worker->waiting_groups);
        g_ptr_array_unref(worker->spare_groups);
        g_ptr_array_unref(worker->bank_memos);
        run_faults_free(&worker->faults);
        arena_free(&worker->memory);
    }
}

static void prepare(run_launch *self, thread_pool *pool)
{
    run_program *program = self->program;
    self->wave_count = run_waves_in_group(self);
    self->waves_in_block = self->wave_count / (self->extra_blocks + 1);
    self->group_count = self->only_group ? 1 : self->grid[0] * self->grid[1] * self->grid[2];
    self->most_resident = run_most_resident_groups(self);
    self->first_step = run_translate(program, run_target_at(program, self->entry));

    self->pool = pool;
    self->worker_count = MIN(thread_pool_size(pool), self->group_count);
    self->next_group = self->instructions = self->progress = self->spin_steps = 0;
    self->resident = 0;
    self->has_skipped_release = self->has_read_flag = self->has_watched_object = false;
    self->stopped_at = self->first_to_give_way = UINT32_MAX;
    self->has_first_paused = self->has_any_ended = self->needs_whole_grid = false;
    self->unordered = self->is_stalled = false;
    self->status = IFL_STATUS_OK;
    self->failure = NULL;
    self->failed_at = NULL;
}

static void begin_epoch(run_launch *self)
{
    static const run_epochs no_device;
    self->epoch = (run_epoch){.number = 1,
                              .stream = self->stream,
                              .kernel = self->program,
                              .group_count = self->group_count};
    self->epochs = self->space ? run_space_epochs(self->space) : &no_device;
    if (self->space)
        run_space_begin_launch(self->space, &self->epoch);
}

void run_execute(run_launch *self, thread_pool *pool, diagnostic_list *results)
{
    prepare(self, pool);
    begin_epoch(self);

    g_autofree void *block = NULL;
    size_t times_size = ((size_t)self->group_count + 1) * sizeof *self->final_from;
    self->final_from = pages_new(times_size);
    self->workers = run_aligned_zeros(self->worker_count * sizeof(run_worker), &block);
    if (run_evidence_init(self) && run_store_logs_init(self) && self->final_from && self->workers)
        run_workers(self, results);
    else
        run_stop_launch(self, 0, NULL, IFL_STATUS_NO_MEMORY, NO_MEMORY);
    pages_free(self->final_from, times_size);
    run_evidence_free(self);
    run_store_logs_free(self);
    run_clear_launch_openings(self);
    run_remotes_clear(&self->grid_barrier.gathering);
    run_remotes_clear(&self->grid_barrier.opened);
}
