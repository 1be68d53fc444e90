/* What the emulator knows of a machine's tracks, all of which follows from the rows of ir/async.h.
 */
#include "base/bits.h"
#include "emu/program.h"

static void add_track(run_machine *self, unsigned queue)
{
    const ir_queue *row = &self->ir->queues[queue];
    g_assert(row->track < RUN_EXECUTED);
    ir_track_set track = (ir_track_set)BIT(row->track);
    self->track_count = MAX(self->track_count, row->track + 1);
    if (self->track_queues[row->track] == IR_NO_QUEUE)
        self->track_queues[row->track] = (uint8_t)queue;

    if (!(row->completion & IR_BY_COUNTER))
        self->awaited_tracks |= track;
    if (row->completion & IR_BY_MBARRIER_BYTES)
        self->signalled_track = row->track;
    if (row->is_copy)
        self->copy_tracks |= track;
    if (row->proxy != IR_GENERIC_PROXY)
        self->proxy_tracks |= track;
}

static bool keep_order(const run_machine *self, unsigned earlier, unsigned later)
{
    if (!(self->awaited_tracks >> earlier & 1))
        return earlier == later || !(self->copy_tracks & (BIT(earlier) | BIT(later)));

    unsigned first = self->track_queues[earlier], second = self->track_queues[later];
    return first != IR_NO_QUEUE && second != IR_NO_QUEUE &&
           self->ir->queues[first].ordered_with >> second & 1;
}

static void derive_followers(run_machine *self)
{
    for (unsigned earlier = 0; earlier < self->track_count; earlier++)
        for (unsigned later = 0; later < self->track_count; later++)
            self->followers[earlier] |= keep_order(self, earlier, later) ? BIT(later) : 0;
}

void run_derive_tracks(run_machine *self)
{
    memset(self->track_queues, IR_NO_QUEUE, sizeof self->track_queues);
    self->track_count = RUN_AT_ISSUE + 1;

    for (unsigned queue = 0; queue < self->ir->queue_count; queue++) {
        const ir_queue *row = &self->ir->queues[queue];
        if (row->completion & IR_BY_COUNTER)
            self->counted_queues |= BIT(queue);
        if (row->completion & IR_BY_COMMIT_GROUP)
            self->grouped_queues |= BIT(queue);
        if (row->track != RUN_AT_ISSUE)
            add_track(self, queue);
    }
    derive_followers(self);
}

void run_add_counted_track(run_machine *self, unsigned track, unsigned queue)
{
    g_assert(track < RUN_EXECUTED);
    self->track_count = (uint8_t)MAX(self->track_count, track + 1);
    self->track_queues[track] = (uint8_t)queue;
    derive_followers(self);
}

const char *run_awaited_operation(const run_machine *self, unsigned track)
{
    unsigned queue = self->track_queues[track];
    if (queue == IR_NO_QUEUE || !(self->awaited_tracks >> track & 1))
        return NULL;
    return self->ir->queues[queue].operation;
}
