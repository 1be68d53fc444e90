/* What an instruction says of how other threads are to see its access to memory. */
#pragma once

#include <stdbool.h>

typedef enum {
    RUN_WEAK,
    RUN_READ_ONLY, /* a weak load that may use a cache which no store updates */
    /* The rest are strong. */
    RUN_VOLATILE,
    RUN_RELAXED,
    RUN_ACQUIRE,
    RUN_RELEASE,
    RUN_ACQ_REL,
} run_semantics;

/*
 * The threads with which a strong access is coherent. A weak one has the scope of its own lane,
 * except as caches.h says. As the distance between two accesses, it is the least scope that has
 * both; and then RUN_SCOPE_LANE stands for one wave.
 */
typedef enum {
    RUN_SCOPE_LANE,
    RUN_SCOPE_BLOCK,
    RUN_SCOPE_CLUSTER,
    RUN_SCOPE_DEVICE,
    RUN_SCOPE_SYSTEM,
} run_scope;

typedef struct {
    run_semantics semantics;
    run_scope scope;
} run_ordering;

static inline bool run_is_strong_ordering(run_ordering ordering)
{
    return ordering.semantics >= RUN_VOLATILE;
}

static inline bool run_acquires(run_ordering ordering)
{
    return ordering.semantics == RUN_ACQUIRE || ordering.semantics == RUN_ACQ_REL;
}

static inline bool run_releases(run_ordering ordering)
{
    return ordering.semantics == RUN_RELEASE || ordering.semantics == RUN_ACQ_REL;
}
