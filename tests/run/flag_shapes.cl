/*
 * Flags whose loads do not look like a short poll. Each kernel runs as 3 workgroups of 128 threads,
 * on buffers of zeros.
 */
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define KERNEL(name) kernel void name(global uint *data, global uint *flags, global uint *out)

#define AGENT __MEMORY_SCOPE_DEVICE
#define WORKGROUP __MEMORY_SCOPE_WRKGRP
#define LOAD(place, order, scope) __scoped_atomic_load_n(place, __ATOMIC_##order, scope)
#define STORE(place, value, order, scope)                                                          \
    __scoped_atomic_store_n(place, value, __ATOMIC_##order, scope)

static void synchronise(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* One thread reads a semaphore, and tells the others through LDS. */
KERNEL(broadcast)
{
    local uint told;
    uint turn;
    do {
        if (THREAD == 0)
            told = LOAD(flags, RELAXED, AGENT);
        synchronise();
        turn = told;
        synchronise();
    } while (turn != GROUP);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
    data[THREAD]++;
    synchronise();
    if (THREAD == 0)
        STORE(flags, GROUP + 1, RELEASE, AGENT);
}

/* The flag's value is only stored, so nothing but its invalidate shows the acquire. */
KERNEL(untested)
{
    if (THREAD)
        return;
    if (GROUP == 0) {
        data[0] = 1;
        STORE(flags, 1, RELEASE, AGENT);
    } else if (GROUP == 1) {
        uint is_ready = LOAD(flags, ACQUIRE, AGENT);
        out[0] = is_ready;
        out[64] = data[!is_ready];
    }
}

/* Thread 64 passes a value to thread 0, which runs the given statement to get it. */
#define PASSES_IN_LDS(name, receive)                                                               \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        local uint ready, value;                                                                   \
        uint own = GROUP * 128, state = GROUP;                                                     \
        if (THREAD == 0)                                                                           \
            ready = value = 0;                                                                     \
        synchronise();                                                                             \
        if (THREAD == 64) {                                                                        \
            value = data[0] + 1;                                                                   \
            STORE(&ready, 1, RELEASE, WORKGROUP);                                                  \
        } else if (THREAD == 0) {                                                                  \
            receive;                                                                               \
        }                                                                                          \
    }

#define STIR state = state * state + (state >> 7);
#define WORK STIR STIR STIR STIR STIR STIR STIR STIR STIR STIR out[own + 1] = state;

PASSES_IN_LDS(working, while (!LOAD(&ready, ACQUIRE, WORKGROUP)){WORK} out[own] = value)
PASSES_IN_LDS(once, if (LOAD(&ready, ACQUIRE, WORKGROUP)) out[own] = value)
PASSES_IN_LDS(plain, if (ready) out[own] = state)

/* Data that is written and read past the caches needs no fence, but still a wait. */
#define WRITES_THROUGH(name, wait, await)                                                          \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        if (THREAD == 0 && GROUP == 0) {                                                           \
            STORE(data, 1, RELAXED, AGENT);                                                        \
            wait;                                                                                  \
            STORE(flags, 1, RELAXED, AGENT);                                                       \
        } else if (THREAD == 0) {                                                                  \
            await;                                                                                 \
            out[GROUP] = LOAD(data, RELAXED, AGENT);                                               \
        }                                                                                          \
    }

WRITES_THROUGH(awaited, __builtin_amdgcn_s_waitcnt(0), while (!LOAD(flags, RELAXED, AGENT)))
WRITES_THROUGH(unawaited, , while (!LOAD(flags, RELAXED, AGENT)))
WRITES_THROUGH(relaxed, , if (!LOAD(flags, RELAXED, AGENT)) return )

/* These two lack a barrier, and their loads only look like those of flags. */
#define READS_OTHER_WAVE(name, read)                                                               \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        local uint values[128];                                                                    \
        uint own = GROUP * 128 + THREAD, other = THREAD ^ 64;                                      \
        values[THREAD] = 0;                                                                        \
        synchronise();                                                                             \
        values[THREAD] = data[0] + THREAD;                                                         \
        read;                                                                                      \
    }

#define FENCE __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup")

READS_OTHER_WAVE(fenced, FENCE; uint value = values[other]; FENCE; if (value > 3) out[own] = 1)
READS_OTHER_WAVE(guarded, for (uint i = 0; i < data[1] + 3; i++) if (!flags[i] && values[other] > i)
                              out[own] += i)

KERNEL(fence_as_barrier)
{
    volatile global uint *sums = data;
    sums[GROUP * 128 + THREAD] = THREAD + 1;
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    out[GROUP * 128 + THREAD] = sums[(GROUP + 1) % 3 * 128 + THREAD];
}
