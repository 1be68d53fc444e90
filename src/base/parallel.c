/*
 * Whoever runs a loop takes trips itself, and starts a helper whenever a thread is spare and trips
 * are left. A thread that has run out of work is spare again, so an inner loop picks it up.
 */
#include "base/parallel.h"

#include "base/guest.h"

#include <stdbool.h>
#include <sys/resource.h>

/* A thread's stack and heap take addresses, which `ulimit -v` counts even if they are unused. */
enum { MOST_THREADS = 256, ADDRESSES_FOR_A_THREAD = 512 << 20 };

typedef struct {
    thread_budget *budget;
    guest_call *call;
    size_t count;
    atomic_size_t next;
    void (*trip)(void *context, size_t index);
    void *context;
} loop;

unsigned thread_count(unsigned asked)
{
    struct rlimit space = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    unsigned most = CLAMP(space.rlim_cur / ADDRESSES_FOR_A_THREAD, 1, MOST_THREADS);
    return MIN(asked ? asked : g_get_num_processors(), most);
}

GThread *thread_start(GThreadFunc run, void *context)
{
    const guest_call *call = guest_current_call();
    bool has_room = guest_has_room(ADDRESSES_FOR_A_THREAD / 2 + (call ? call->promised : 0));
    return has_room ? g_thread_try_new("inflight", run, context, NULL) : NULL;
}

void thread_budget_init(thread_budget *budget, unsigned threads)
{
    atomic_init(&budget->spare, (int)thread_count(threads) - 1);
}

static bool take_spare(thread_budget *budget)
{
    int spare = atomic_load(&budget->spare);
    return spare > 0 && atomic_compare_exchange_strong(&budget->spare, &spare, spare - 1);
}

static void *help(void *data);

/* Returns the helpers that it started. */
static GSList *take_trips(loop *self)
{
    GSList *helpers = NULL;
    for (size_t index; (index = atomic_fetch_add(&self->next, 1)) < self->count;) {
        if (index + 1 < self->count && take_spare(self->budget)) {
            GThread *helper = thread_start(help, self);
            if (helper)
                helpers = g_slist_prepend(helpers, helper);
        }
        self->trip(self->context, index);
    }
    return helpers;
}

static void rest_until_done(thread_budget *budget, GSList *helpers)
{
    atomic_fetch_add(&budget->spare, 1);
    for (GSList *helper = helpers; helper; helper = helper->next)
        g_thread_join(helper->data);
    g_slist_free(helpers);
}

static void *help(void *data)
{
    loop *self = data;
    GUEST_JOIN(self->call);
    rest_until_done(self->budget, take_trips(self));
    return NULL;
}

void parallel_for(thread_budget *budget, size_t count, void (*trip)(void *context, size_t index),
                  void *context)
{
    loop self = {.budget = budget,
                 .call = guest_current_call(),
                 .count = count,
                 .trip = trip,
                 .context = context};
    GSList *helpers = take_trips(&self);
    if (helpers) {
        rest_until_done(budget, helpers);
        atomic_fetch_sub(&budget->spare, 1);
    }
}
