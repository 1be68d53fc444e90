#include "emu/commit_groups.h"

#include "emu/observer.h"
#include "emu/order/knowledge.h"

/* Past so many that are in flight, the oldest group becomes part of the next. */
enum { MOST_GROUPS = 64 };

typedef struct {
    uint64_t committers, unfinished; /* sets of lanes */
    uint32_t time;
} commit_group;

struct run_commit_groups {
    uint64_t open; /* the lanes that have operations in no group yet */
    const run_insn *last_issued, *last_wait;
    /* Each is the number of a group. Those after retired, up to committed, are in flight. */
    uint32_t retired, committed, committed_at_last_wait;
    commit_group *ring; /* made by the first commit */
};

static const run_commit_groups *groups_of(const run_wave *wave, unsigned queue)
{
    static const run_commit_groups none;
    return wave->commit_groups ? &wave->commit_groups[queue] : &none;
}

static commit_group *group_at(const run_commit_groups *self, uint32_t number)
{
    return &self->ring[number % MOST_GROUPS];
}

static const ir_queue *row_of(const run_wave *wave, unsigned queue)
{
    return &run_machine_of(wave)->ir->queues[queue];
}

static void commit(run_wave *wave, run_commit_groups *self, uint64_t lanes)
{
    if (!self->ring)
        self->ring = ARENA_ARRAY(&wave->group->memory, commit_group, MOST_GROUPS);
    if (self->committed - self->retired == MOST_GROUPS) {
        const commit_group *oldest = group_at(self, ++self->retired);
        commit_group *next = group_at(self, self->retired + 1);
        next->committers |= oldest->committers;
        next->unfinished |= oldest->unfinished;
    }

    *group_at(self, ++self->committed) = (commit_group){
        .committers = lanes, .unfinished = self->open & lanes, .time = wave->group->time};
    self->open &= ~lanes;
}

void run_see_commit_group(run_wave *wave, const run_wave *other, unsigned queue, uint32_t group)
{
    const run_commit_groups *groups = groups_of(other, queue);
    unsigned track = row_of(wave, queue)->track;
    group = MIN(group, groups->committed);
    if (!group || track == RUN_AT_ISSUE)
        return;
    run_learn_progress(wave, (run_progress){.wave = other->index,
                                            .track = track,
                                            .lanes = RUN_EVERY_LANE,
                                            .time = group_at(groups, group)->time});
}

/* Each lane completes the newest group that the wait does not leave in flight, and those before. */
static void finish_groups(run_wave *wave, unsigned queue, const run_insn *wait, uint64_t lanes)
{
    const ir_queue *rows = run_machine_of(wave)->ir->queues;
    const run_commit_groups *self = &wave->commit_groups[queue];
    unsigned track = rows[queue].track;
    uint8_t younger[MOST_LANES] = {0};
    uint64_t finished = 0;
    for (uint32_t number = self->committed; number > self->retired; number--) {
        commit_group *group = group_at(self, number);
        uint64_t finishing = 0;
        EACH_LANE (lane, group->committers & lanes & ~finished) {
            if (ir_insn_completes(rows, queue, &wait->effects, ++younger[lane]))
                finishing |= BIT(lane);
        }

        finished |= finishing;
        group->unfinished &= ~finished;
        if (finishing && track != RUN_AT_ISSUE)
            run_complete_own(wave, run_threads_among(wave, finishing), track, group->time);
    }
}

static void wait_for(run_wave *wave, unsigned queue, const run_insn *wait, uint64_t lanes)
{
    const ir_queue *rows = run_machine_of(wave)->ir->queues;
    run_commit_groups *self = &wave->commit_groups[queue];
    finish_groups(wave, queue, wait, lanes);
    self->last_wait = wait;
    self->committed_at_last_wait = self->committed;

    uint32_t retired_before = self->retired;
    while (self->retired < self->committed && !group_at(self, self->retired + 1)->unfinished)
        self->retired++;
    if (self->retired == retired_before)
        return;
    if (self->retired == self->committed && !self->open && rows[queue].track != RUN_AT_ISSUE)
        wave->tracks_just_awaited |= BIT(rows[queue].track);
}

void run_follow_commit_groups(run_wave *wave, const run_insn *insn, uint64_t lanes)
{
    const run_machine *machine = run_machine_of(wave);
    const ir_insn *effects = &insn->effects;
    if (!lanes)
        return;
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = RUN_FOLLOWS_COMMIT_GROUPS, .insn = insn, .lanes = lanes});
    if (!wave->commit_groups)
        wave->commit_groups =
            ARENA_ZEROED(&wave->group->memory, run_commit_groups, machine->ir->queue_count);

    IR_EACH_MEMBER (queue, machine->grouped_queues) {
        run_commit_groups *self = &wave->commit_groups[queue];
        unsigned counter = machine->ir->queues[queue].counter;
        bool drains = effects->drains >> queue & 1;
        if (effects->queues >> queue & 1) {
            self->open |= lanes;
            self->last_issued = insn;
        }
        if (drains || effects->result_counters >> counter & 1)
            commit(wave, self, lanes);
        if (drains || ir_count_allowed(effects, counter) != IR_NO_WAIT)
            wait_for(wave, queue, insn, lanes);
    }
}

const run_step *run_commit_groups_step(run_wave *wave, const run_step *step)
{
    run_follow_commit_groups(wave, step->insn, run_lanes_of(wave, step));
    return step + 1;
}

uint32_t run_last_commit_group(const run_wave *wave, unsigned queue)
{
    return groups_of(wave, queue)->committed;
}

uint32_t run_last_group_completed_by(const run_wave *wave, unsigned queue, const run_insn *wait)
{
    const ir_queue *row = row_of(wave, queue);
    uint32_t committed = run_last_commit_group(wave, queue);
    unsigned needed = ir_younger_needed(row, ir_count_allowed(&wait->effects, row->counter));
    /* The commit of the last group is the one younger operation of its members. */
    return committed < needed ? 0 : committed + 1 - needed;
}

const run_insn *run_wait_after_commit(const run_wave *wave, unsigned queue, uint32_t group)
{
    const run_commit_groups *self = groups_of(wave, queue);
    return self->committed_at_last_wait >= group ? self->last_wait : NULL;
}

uint64_t run_lanes_in_commit_groups(const run_wave *wave, unsigned queue, const run_insn **last)
{
    const run_commit_groups *self = groups_of(wave, queue);
    uint64_t lanes = self->open;
    for (uint32_t number = self->committed; number > self->retired; number--)
        lanes |= group_at(self, number)->unfinished;
    *last = self->last_issued;
    return lanes;
}

void run_leave_commit_groups(run_wave *wave, uint64_t lanes)
{
    IR_EACH_MEMBER (queue, run_machine_of(wave)->grouped_queues) {
        const run_commit_groups *self = groups_of(wave, queue);
        for (uint32_t number = self->committed; number > self->retired; number--)
            group_at(self, number)->unfinished &= ~lanes;
    }
}
