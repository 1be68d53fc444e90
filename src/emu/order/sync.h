/* Fences, and the barriers whose arrivals and waits have semantics and a scope. */
#pragma once

#include "emu/order/knowledge.h"

typedef struct {
    run_ordering ordering;
    /* RUN_AT_ISSUE, or the weak track that a restricted fence releases on. */
    uint8_t track;
    /* Such fences have a total order. Which comes first is chance, so it orders no accesses. */
    bool is_sequential;
} run_fence_kind;

void run_fence(run_wave *wave, const run_insn *insn, uint32_t lanes, run_fence_kind kind);

/* Puts a mark on all the accesses of a track that these lanes know. */
void run_mark(run_wave *wave, uint32_t lanes, unsigned mark, unsigned track);

/* Adds to a clock what fences of at least this scope have released for these lanes. */
void run_publish_released(run_wave *wave, uint32_t lanes, run_scope scope, run_clock **to);

/* What the arrivals at a barrier have brought. A zeroed one is empty. */
typedef struct {
    run_view near; /* for any wait that acquires */
    run_view far;  /* from other blocks, for a wait at cluster scope */
} run_arrivals;

/* They are cleared when the group ends, and have to last that long. */
void run_keep_arrivals(run_group *group, run_arrivals *self);
void run_arrivals_clear(run_arrivals *self);
void run_arrivals_join(run_arrivals *self, const run_arrivals *other);

/* Whom an arrival is for. */
typedef enum { RUN_OWN_BLOCK, RUN_OTHER_BLOCK, RUN_WHOLE_CLUSTER } run_audience;

void run_arrive(run_wave *wave, const run_insn *insn, uint32_t lanes, run_ordering ordering,
                run_audience audience, run_arrivals *to);

/* For a wait that has succeeded. */
void run_await(run_wave *wave, const run_insn *insn, uint32_t lanes, run_ordering ordering,
               const run_arrivals *from);

/*
 * For the end of an asynchronous operation that these lanes issued, which releases none of their
 * stores. The caller adds the operation itself to the known layer of near.
 */
void run_arrive_for_copy(run_wave *wave, uint32_t lanes, run_arrivals *to);

/* Something that some lanes did, which is no access. */
typedef struct {
    uint32_t wave, lanes, time;
} run_event;

run_event run_make_event(run_wave *wave, uint32_t lanes);

/*
 * Gives those of the lanes that are not known to come after all of the event. track is RUN_EXECUTED
 * to ask for any chain of barriers and of flags that release, RUN_INITS for one that releases
 * mbarrier.init, or RUN_AT_ISSUE for one that releases everything.
 */
uint32_t run_lanes_not_after(const run_wave *wave, uint32_t lanes, run_event event, unsigned track);

/*
 * For what a wave does as a whole, where only the order of execution matters: whether any of its
 * lanes knows that any lane of the event's wave has got so far, or that a signal has.
 */
bool run_wave_follows(const run_wave *wave, run_event event);
bool run_wave_follows_signal(const run_wave *wave, uint32_t signal, uint32_t time);

/* The lanes of a wave that a clock has seen execute up to a time, whatever they released. */
uint32_t run_lanes_executed(const run_clock *clock, unsigned wave, uint32_t time);
