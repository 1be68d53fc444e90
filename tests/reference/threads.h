/*
 * The state of the reference detector. It is for one launch in one process, and is never freed.
 *
 * The numbers in brackets are sections of the PTX manual. "Departure" marks a row of the tables in
 * docs/ordering.md.
 */
#pragma once

#include "emu/observer.h"
#include "isa/nvidia/common/machine.h"
#include "knowledge.h"

/*
 * Asynchronous operations are no part of their thread [8.9.1.1]. Each has a number in a stream, and
 * is complete for a thread whose REF_COMPLETED has reached that. Those that a thread waits for by
 * commit groups form one stream for each track. One that an mbarrier counts has a stream to itself.
 */
typedef struct {
    uint32_t index, issued;
    LIST(uint32_t) commits; /* how many had been issued at each */
} ref_stream;

typedef struct ref_access ref_access;

typedef struct {
    uint32_t index, block; /* in the launch */
    bool has_exited;
    ref_knowledge known;
    ref_releases fenced;   /* by its release fences, for a later strong write to pass on */
    ref_releases observed; /* by its strong reads, for a later acquire fence to take */
    ref_stream streams[IR_MAX_TRACKS];
    const ref_access *last; /* its last access, or NULL if it has synchronised since */
} ref_thread;

/* What one thread does to some bytes. */
struct ref_access {
    const run_insn *insn;
    run_operation operation;
    ref_thread *threads; /* of which there are several if a warp makes it as one */
    uint32_t thread_count;
    ref_kind kind;
    uint32_t stream, time; /* only an asynchronous one has a stream */
    bool is_shared, compares;
    bool is_alone; /* no other lane executes the instruction with it */
    uint64_t address;
    uint8_t value[16];    /* of a store */
    ref_releases carried; /* by a write, to the reads that observe it */
    GPtrArray *observers; /* those reads, or NULL */
};

typedef struct {
    const run_launch *launch;
    ref_thread *threads;
    uint32_t time;
    LIST(const ref_thread *) issuers; /* of each stream, from 1 */
    /* These are for ref_find. */
    GHashTable *pages, *barriers, *open_copies, *patterns;
    arena memory;

    void (*report)(const ref_access *a, const ref_access *b, const char *lack);
} ref_detector;

void ref_start(ref_detector *self, const run_launch *launch);

GHashTable *ref_new_table(void);

/* Gives what a table has for a key of two words, which is zeroed at first. */
void *ref_find(ref_detector *self, GHashTable *table, uint64_t high, uint64_t low, size_t size);

ref_thread *ref_thread_of(const ref_detector *self, const run_wave *wave, unsigned lane);

/* Tells whether each of two blocks lies in the scope that the other gives [8.5]. */
bool ref_are_in_scope(const ref_detector *self, uint32_t block, run_scope scope,
                      uint32_t other_block, run_scope other_scope);

/* These give an access its place in the order of its threads, or in a stream. */
void ref_issue(ref_detector *self, ref_access *access, ref_kind kind);
void ref_issue_async(ref_detector *self, ref_access *access, unsigned track, uint32_t signal);

/* The stream of a thread's copy that has yet to be counted by the mbarrier of this signal, or 0. */
uint32_t *ref_open_copy(ref_detector *self, const ref_thread *thread, uint32_t signal);

/* Base causality order [8.9.5], as the clock of one kind has it. later is being issued. */
bool ref_precedes(const ref_access *earlier, ref_kind kind, const ref_access *later);

/* Joins some kinds. If that is not all of them, it leaves out the accesses of other clusters. */
void ref_pass(const ref_detector *self, const ref_thread *thread, ref_knowledge *to,
              const ref_knowledge *from, unsigned kinds);

/* A strong read has brought these: takes what it acquires, and keeps the rest for a fence [8.8]. */
void ref_observe(const ref_detector *self, ref_thread *thread, const ref_releases *releases,
                 run_ordering ordering);

/* Takes the releases that are morally strong with an acquire of this scope [8.9.4]. */
void ref_acquire(const ref_detector *self, ref_thread *thread, const ref_releases *releases,
                 run_scope scope, unsigned kinds);

/* The callbacks of the observer, in accesses.c and synchronisation.c. */
void ref_accesses(void *context, run_wave *wave, const run_access *access, run_addresses at);
void ref_synchronises(void *context, run_wave *wave, const run_sync_event *event);
