/* Runs a kernel that was compiled for the host: each thread is a coroutine, and yields at barriers.
 */
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

enum { MOST_THREADS = 128, STACK_SIZE = 1 << 16 };

typedef void kernel_function(const unsigned *in, unsigned *out);

unsigned host_thread, host_group;

static ucontext_t scheduler, threads[MOST_THREADS];
static bool ended[MOST_THREADS];
static kernel_function *kernel;
static const unsigned *input;
static unsigned *output;

void host_barrier(void)
{
    swapcontext(&threads[host_thread], &scheduler);
}

static void run_thread(void)
{
    kernel(input, output);
    ended[host_thread] = true;
}

static void run_group(void)
{
    static char stacks[MOST_THREADS][STACK_SIZE];
    for (size_t i = 0; i < MOST_THREADS; i++) {
        getcontext(&threads[i]);
        threads[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE};
        threads[i].uc_link = &scheduler;
        makecontext(&threads[i], run_thread, 0);
        ended[i] = false;
    }
    for (bool any = true; any;) {
        any = false;
        for (host_thread = 0; host_thread < MOST_THREADS; host_thread++) {
            if (!ended[host_thread])
                swapcontext(&scheduler, &threads[host_thread]);
            any |= !ended[host_thread];
        }
    }
}

void host_launch(kernel_function *function, unsigned groups, const unsigned *in, unsigned *out)
{
    kernel = function;
    input = in;
    output = out;
    for (host_group = 0; host_group < groups; host_group++)
        run_group();
}
