#include "base/pool.h"

#include "base/guest.h"
#include "base/parallel.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct thread_pool {
    unsigned size;
    GPtrArray *threads;

    GMutex lock; /* for the rest */
    GCond has_invitation, has_no_helper;
    unsigned invited, accepted, helping;
    void (*help)(void *context, unsigned number);
    void *context;
    bool is_closing;
};

thread_pool *thread_pool_new(unsigned threads)
{
    thread_pool *self = g_new0(thread_pool, 1);
    self->size = thread_count(threads);
    self->threads = g_ptr_array_new();
    g_mutex_init(&self->lock);
    g_cond_init(&self->has_invitation);
    g_cond_init(&self->has_no_helper);
    return self;
}

void thread_pool_free(thread_pool *self)
{
    g_mutex_lock(&self->lock);
    self->is_closing = true;
    g_cond_broadcast(&self->has_invitation);
    g_mutex_unlock(&self->lock);
    for (guint i = 0; i < self->threads->len; i++)
        g_thread_join(self->threads->pdata[i]);

    g_ptr_array_unref(self->threads);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->has_invitation);
    g_cond_clear(&self->has_no_helper);
    g_free(self);
}

unsigned thread_pool_size(const thread_pool *self)
{
    return self ? self->size : 1;
}

static void *serve(void *data)
{
    GUEST_JOIN(NULL);
    thread_pool *self = data;
    g_mutex_lock(&self->lock);
    while (!self->is_closing) {
        if (self->accepted == self->invited) {
            g_cond_wait(&self->has_invitation, &self->lock);
            continue;
        }
        unsigned number = ++self->accepted;
        self->helping++;
        g_mutex_unlock(&self->lock);
        self->help(self->context, number);
        g_mutex_lock(&self->lock);
        if (!--self->helping)
            g_cond_signal(&self->has_no_helper);
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

/* The program's signals are for its own threads, so ours start with those blocked. */
static void start_threads(thread_pool *self, unsigned count)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    for (GThread *thread; self->threads->len < count && (thread = thread_start(serve, self));)
        g_ptr_array_add(self->threads, thread);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

void thread_pool_invite(thread_pool *self, unsigned count,
                        void (*help)(void *context, unsigned number), void *context)
{
    if (self->threads->len < count)
        start_threads(self, count);
    g_mutex_lock(&self->lock);
    self->help = help;
    self->context = context;
    self->invited = count;
    self->accepted = 0;
    g_cond_broadcast(&self->has_invitation);
    g_mutex_unlock(&self->lock);
}

void thread_pool_finish(thread_pool *self)
{
    g_mutex_lock(&self->lock);
    self->invited = self->accepted;
    while (self->helping)
        g_cond_wait(&self->has_no_helper, &self->lock);
    g_mutex_unlock(&self->lock);
}
