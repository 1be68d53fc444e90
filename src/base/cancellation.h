/* A request to stop, which any thread or a signal handler may make. */
#pragma once

#include <inflight/inflight.h>
#include <stdatomic.h>

struct ifl_cancellation {
    atomic_bool is_requested;
};

/* cancellation may be NULL. */
static inline bool is_cancelled(const ifl_cancellation *cancellation)
{
    return cancellation && atomic_load_explicit(&cancellation->is_requested, memory_order_relaxed);
}
