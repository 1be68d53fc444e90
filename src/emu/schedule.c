#include "emu/schedule.h"

#include "analysis/dry/dry.h"
#include "base/parallel.h"
#include "emu/faults.h"
#include "emu/group.h"
#include "emu/memory/global.h"

#include <inttypes.h>
#include <sys/mman.h>

enum { TURN = 20000, MOST_RESIDENT_WAVES = 8192 };

/* What a round of nothing but polling counts for, and how many mean that no signal will come. */
enum { IDLE_STEPS = 500, MOST_IDLE_ROUNDS = 1024 };

/* A dry run has no other group to wait for, but the lanes of a warp may need a round each. */
enum { MOST_DRY_IDLE_ROUNDS = 64 };

void run_launch_init(run_launch *self, run_program *program)
{
    self->program = program;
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
    self->regions.items[number] = region;
}

static void stop_at(run_wave *wave, const run_insn *insn, const char *failure)
{
    run_launch *launch = wave->launch;
    g_mutex_lock(&launch->lock);
    if (wave->group->number < launch->stopped_at) {
        launch->stopped_at = wave->group->number;
        launch->failure = arena_string(&launch->memory, failure);
        launch->failed_at = insn;
    }
    g_mutex_unlock(&launch->lock);
}

const run_step *run_stop(run_wave *wave)
{
    stop_at(wave, NULL, NULL);
    return NULL;
}

const run_step *run_fail(run_wave *wave, const run_insn *insn, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    stop_at(wave, insn, message);
    return NULL;
}

/* Groups before the one that stopped go on, in case they stop for a reason that comes first. */
static bool is_stopped(const run_group *group)
{
    const run_launch *launch = group->worker->launch;
    uint32_t stopped_at = atomic_load_explicit(&launch->stopped_at, memory_order_relaxed);
    return stopped_at <= group->number || (stopped_at != UINT32_MAX && launch->unordered);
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
    int64_t budget = wave->launch->guesses ? TURN / 10 : TURN;
    wave->state = WAVE_READY;
    wave->budget = budget;
    wave->instructions_spared = 0;
    for (const run_step *step = wave->resume; step; step = step->execute(wave, step))
        continue;
    return (uint64_t)(budget - wave->budget - wave->instructions_spared);
}

static void report_endless(run_group *group, run_wave *wave, bool waits)
{
    const run_words *words = &run_machine_of(wave)->words;
    run_fault *fault = run_count_fault(wave, RULE_STEP_LIMIT,
                                       waits ? wave->polled_by : wave->resume->insn, NULL, 0);
    if (fault && waits)
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, NULL,
                     "this loop waits for a value that nothing is left to write");
    else if (fault)
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "still running here",
                     run_text(wave,
                              "the %s has not ended after %" PRIu64
                              " instructions, so this loop may be endless",
                              words->group, group->worker->launch->step_limit))
            ->fix = "if it is only long, raise --max-steps";
    run_stop(wave);
}

static const run_insn *awaited_by(const run_wave *wave)
{
    return wave->state == WAVE_BLOCKED ? wave->resume->insn
           : wave->state == WAVE_READY ? wave->polled_by
                                       : NULL;
}

static void report_deadlock(run_group *group, run_wave *wave)
{
    const run_machine *machine = run_machine_of(wave);
    run_guesses_see_halt(wave, awaited_by(wave), false);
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
    round_outcome round = {0};
    bool has_used_its_turn = false;
    for (run_wave *wave = group->waves; wave < group->waves + group->worker->launch->wave_count;
         wave++) {
        if (wave->state != WAVE_READY || is_stopped(group)) {
            round.blocked = !round.blocked && wave->state == WAVE_BLOCKED ? wave : round.blocked;
            continue;
        }
        uint32_t progress = wave->progress;
        uint64_t steps = take_turn(wave);
        group->worker->instructions += steps;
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

/* Runs until the group ends, or until it waits for another. Tells whether it is over. */
static bool advance(run_group *group)
{
    run_launch *launch = group->worker->launch;
    for (unsigned idle = 0; group->live_waves && !is_stopped(group);) {
        round_outcome round = run_round(group);
        if (is_stopped(group) || !group->live_waves)
            break;
        idle = round.running ? 0 : idle + 1;
        if (launch->guesses && !run_guesses_go_on(launch->guesses, group,
                                                  round.polling && idle >= MOST_DRY_IDLE_ROUNDS)) {
            run_stop(group->waves);
        } else if (round.running) {
            if (round.running->state != WAVE_ENDED && group->steps >= launch->step_limit)
                report_endless(group, round.running, false);
        } else if (round.polling && launch->guesses) {
            continue;
        } else if (round.polling) {
            /* Polling counts towards the limit only while no other thread can end the wait. */
            group->steps += launch->working ? 0 : IDLE_STEPS;
            if (group->steps < launch->step_limit)
                return false;
            report_endless(group, round.polling, true);
        } else if (round.polling_own_group) {
            if (idle == MOST_IDLE_ROUNDS)
                report_deadlock(group, round.polling_own_group);
        } else if (round.blocked) {
            report_deadlock(group, round.blocked);
        }
    }
    return true;
}

/* Groups that wait for others stay resident, and new ones start beside them. */
static void *work(void *data)
{
    run_worker *worker = data;
    run_launch *launch = worker->launch;
    g_autoptr(GPtrArray) waiting = g_ptr_array_new(),
                         spare = g_ptr_array_new_with_free_func(run_group_free);
    const run_step *first =
        run_translate(launch->program, run_target_at(launch->program, launch->entry));
    bool is_working = true;
    for (;;) {
        bool has_room = (waiting->len + 1) * launch->wave_count <= MOST_RESIDENT_WAVES;
        uint64_t number =
            has_room && launch->stopped_at == UINT32_MAX ? launch->next_group++ : UINT64_MAX;
        bool starts = number < launch->group_count;
        if (starts != is_working)
            launch->working += starts ? 1U : -1U;
        is_working = starts;
        if (starts) {
            run_group *group =
                spare->len ? g_ptr_array_steal_index_fast(spare, 0) : run_group_new(worker);
            worker->oldest_group = (uint32_t)number;
            run_group_start(group, (uint32_t)number, first);
            bool is_over = advance(group);
            g_ptr_array_add(is_over ? spare : waiting, group);
            if (is_over)
                continue;
            launch->unordered = true;
            if (has_room && launch->next_group < launch->group_count &&
                waiting->len & (waiting->len - 1))
                continue;
        }
        if (!waiting->len)
            break;
        for (guint i = 0; i < waiting->len;) {
            if (advance(waiting->pdata[i]))
                g_ptr_array_add(spare, g_ptr_array_steal_index(waiting, i));
            else
                i++;
        }
        g_thread_yield();
    }
    worker->oldest_group = UINT32_MAX;
    return NULL;
}

static size_t released_size(const run_launch *self)
{
    return ((size_t)self->group_count + 1) * sizeof *self->released;
}

uint32_t run_waves_in_group(const run_launch *self)
{
    uint32_t lanes = self->program->machine->lanes;
    uint32_t threads = self->block[0] * self->block[1] * self->block[2];
    return (threads + lanes - 1) / lanes * (self->extra_blocks + 1);
}

static bool prepare(run_launch *self, unsigned threads)
{
    self->wave_count = run_waves_in_group(self);
    self->waves_in_block = self->wave_count / (self->extra_blocks + 1);
    self->group_count = self->guesses ? 1 : self->grid[0] * self->grid[1] * self->grid[2];
    threads = thread_count(threads);
    self->working = self->worker_count = MIN(threads, self->group_count);
    self->next_group = self->instructions = 0;
    self->stopped_at = UINT32_MAX;
    self->unordered = false;
    self->failure = NULL;
    self->failed_at = NULL;
    self->released = mmap(NULL, released_size(self), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool mapped = self->released != MAP_FAILED;
    for (size_t i = 0; i < self->regions.count && !self->guesses; i++)
        if (self->regions.items[i].first_writable < self->regions.items[i].size)
            mapped = mapped && run_region_open(&self->regions.items[i]);
    return mapped;
}

static void run_workers(run_launch *self, diagnostic_list *results)
{
    g_autofree void *block = NULL;
    g_autofree GThread **threads = g_new0(GThread *, self->worker_count);
    self->workers = run_aligned_zeros(self->worker_count * sizeof(run_worker), &block);
    for (unsigned i = 0; i < self->worker_count; i++) {
        self->workers[i].launch = self;
        self->workers[i].bank_memos = g_ptr_array_new();
    }
    for (unsigned i = 1; i < self->worker_count; i++) {
        threads[i] = g_thread_try_new("inflight", work, &self->workers[i], NULL);
        if (!threads[i]) {
            self->workers[i].oldest_group = UINT32_MAX;
            self->working--;
        }
    }
    work(self->workers);
    for (unsigned i = 1; i < self->worker_count; i++)
        if (threads[i])
            g_thread_join(threads[i]);
    run_collect_faults(self, results);
    for (run_worker *worker = self->workers; worker < self->workers + self->worker_count;
         worker++) {
        self->instructions += worker->instructions;
        g_ptr_array_unref(worker->bank_memos);
        run_faults_free(&worker->faults);
        arena_free(&worker->memory);
    }
}

void run_execute(run_launch *self, unsigned threads, diagnostic_list *results)
{
    g_autoptr(GHashTable) sparse_lines = g_hash_table_new(g_int64_hash, g_int64_equal);
    self->sparse_lines = sparse_lines;
    if (prepare(self, threads))
        run_workers(self, results);
    else
        self->failure = "there is not enough memory for the run";
    if (self->released != MAP_FAILED)
        munmap(self->released, released_size(self));
    for (size_t i = 0; i < self->regions.count; i++)
        run_region_close(&self->regions.items[i]);
}
