/* Loops whose trips run on several threads. Loops may nest, and then share one count of threads. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    atomic_int spare; /* how many more threads may run */
} thread_budget;

/* 0 asks for one thread for each processor. A cap on memory may allow fewer than asked. */
unsigned thread_count(unsigned asked);

/* Gives NULL if no thread can start, or if memory is too short to spend on one. */
GThread *thread_start(GThreadFunc run, void *context);

void thread_budget_init(thread_budget *budget, unsigned threads);

void parallel_for(thread_budget *budget, size_t count, void (*trip)(void *context, size_t index),
                  void *context);
