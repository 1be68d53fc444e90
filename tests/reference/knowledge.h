/*
 * Vector clocks. Not every way to synchronise orders every access, so a thread has one clock for
 * each kind of access, and an edge of happens-before is a join of some of them.
 */
#pragma once

#include "emu/memory/semantics.h"

#include <stdint.h>

/* NULL is the clock whose times are all 0. Equal clocks often share their memory. */
typedef struct ref_clock ref_clock;

uint32_t ref_time_at(const ref_clock *self, uint32_t index);
void ref_raise(ref_clock **self, uint32_t index, uint32_t time);
void ref_join_clock(ref_clock **self, ref_clock *other);

/* The clock of REF_COMPLETED goes by stream (see threads.h), and all the others by thread. */
typedef enum {
    REF_SHARED_LOAD,
    REF_SHARED_STORE,
    REF_GLOBAL_LOAD,
    REF_GLOBAL_STORE,
    /* The same four, with a fence.proxy.async on the way. */
    REF_PAST_PROXY,
    /* Stores to global memory, past the first tensormap fence and past both. */
    REF_MAP_RELEASED = 2 * REF_PAST_PROXY,
    REF_MAP_ACQUIRED,
    REF_MBARRIER_INIT,
    REF_COMPLETED, /* asynchronous operations */
    REF_KINDS,
} ref_kind;

/* Sets of kinds. */
enum {
    REF_EVERYTHING = (1 << REF_KINDS) - 1,
    REF_FENCED = (1 << REF_MBARRIER_INIT) - (1 << REF_PAST_PROXY),
    /* What has nothing left to make visible. */
    REF_FINISHED = 1 << REF_SHARED_LOAD | 1 << REF_GLOBAL_LOAD | 1 << REF_COMPLETED | REF_FENCED,
    REF_IN_SHARED = 1 << REF_SHARED_LOAD | 1 << REF_SHARED_STORE | 1 << REF_MBARRIER_INIT |
                    1 << REF_COMPLETED | REF_FENCED,
};

typedef struct {
    ref_clock *clocks[REF_KINDS];
} ref_knowledge;

void ref_join(ref_knowledge *self, const ref_knowledge *other, unsigned kinds);

typedef struct ref_release ref_release;

/* A zeroed one is empty. */
typedef struct {
    uint32_t count;
    ref_release *items;
} ref_releases;

/* It is in the scope of every acquire. */
#define REF_ANY_BLOCK UINT32_MAX

/* Who may acquire a release depends only on its block and scope, so a set merges by those. */
struct ref_release {
    uint32_t block;
    run_scope scope;
    ref_knowledge known;
    ref_releases fenced, observed; /* of an arrival at a barrier: as in ref_thread */
};

/* Adds an empty one if there is none. The pointer lasts until the set next changes. */
ref_release *ref_release_in(ref_releases *self, uint32_t block, run_scope scope);

/* This leaves out what only arrivals have. */
void ref_join_releases(ref_releases *self, const ref_releases *other);
void ref_clear_releases(ref_releases *self);
