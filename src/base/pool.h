/* Threads that sleep between tasks, so that a task does not pay for starting them. */
#pragma once

typedef struct thread_pool thread_pool;

/* threads counts the caller, and 0 means one for each processor. None starts until it is needed. */
thread_pool *thread_pool_new(unsigned threads);
void thread_pool_free(thread_pool *self);

/* With the caller. self may be NULL, and then the caller is alone. */
unsigned thread_pool_size(const thread_pool *self);

/*
 * Invites up to count threads to help with the caller's task. Each that comes gets its own number,
 * from 1. Some may come late or never, so the caller must be able to do all of the task itself.
 */
void thread_pool_invite(thread_pool *self, unsigned count,
                        void (*help)(void *context, unsigned number), void *context);

/* Withdraws the invitation, and waits for those that have taken it. */
void thread_pool_finish(thread_pool *self);
