/*
 * Correct ways to pass data, each with the least order that it needs. Every kernel runs as 3
 * workgroups of 128 threads, on buffers of zeros.
 */
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define KERNEL(name) kernel void name(global uint *data, global uint *flags, global uint *out)
enum { GROUPS = 3, THREADS = 128, WAVE = 32 };

#define AGENT __MEMORY_SCOPE_DEVICE
#define WORKGROUP __MEMORY_SCOPE_WRKGRP
#define RELEASE(flag, value, scope) __scoped_atomic_store_n(flag, value, __ATOMIC_RELEASE, scope)
#define AWAIT(flag, scope) while (!__scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, scope))

static void synchronise(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL(message)
{
    if (THREAD >= WAVE)
        return;
    if (GROUP == 2) {
        data[THREAD] = THREAD + 1;
        RELEASE(flags, 1, AGENT);
    } else {
        AWAIT(flags, AGENT);
        out[GROUP * THREADS + THREAD] = data[THREAD];
    }
}

KERNEL(fences)
{
    if (THREAD >= WAVE)
        return;
    if (GROUP == 1) {
        data[THREAD] = THREAD + 1;
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
        __scoped_atomic_store_n(flags, 1, __ATOMIC_RELAXED, AGENT);
    } else {
        while (!__scoped_atomic_load_n(flags, __ATOMIC_RELAXED, AGENT))
            __builtin_amdgcn_s_sleep(1);
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
        out[GROUP * THREADS + THREAD] = data[THREAD];
    }
}

KERNEL(lane_flags)
{
    if (GROUP == 1) {
        data[THREAD] = THREAD + 1;
        RELEASE(flags + THREAD, THREAD + 1, AGENT);
    } else {
        AWAIT(flags + THREAD, AGENT);
        out[GROUP * THREADS + THREAD] = data[THREAD];
    }
}

/* The flag says that the data has been read, and may be overwritten. */
KERNEL(consumed)
{
    if (GROUP == 0) {
        uint value = data[THREAD];
        RELEASE(flags + THREAD, 1, AGENT);
        out[THREAD] = value;
    } else if (GROUP == 1) {
        while (!__scoped_atomic_load_n(flags + THREAD, __ATOMIC_RELAXED, AGENT))
            continue;
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
        data[THREAD] = 1;
    }
}

KERNEL(counter)
{
    if (GROUP) {
        data[GROUP * THREADS + THREAD] = THREAD + 1;
        __scoped_atomic_fetch_add(flags + THREAD, 1, __ATOMIC_RELEASE, AGENT);
    } else {
        while (__scoped_atomic_load_n(flags + THREAD, __ATOMIC_ACQUIRE, AGENT) < GROUPS - 1)
            continue;
        out[THREAD] = data[THREADS + THREAD] + data[2 * THREADS + THREAD];
    }
}

KERNEL(lock)
{
    if (THREAD % 64)
        return;
    while (__scoped_atomic_exchange_n(flags, 1, __ATOMIC_ACQUIRE, AGENT))
        continue;
    data[0]++;
    RELEASE(flags, 0, AGENT);
}

KERNEL(barrier_in_group)
{
    data[GROUP * THREADS + THREAD] = THREAD + 1;
    synchronise();
    out[GROUP * THREADS + THREAD] = data[GROUP * THREADS + (THREAD ^ 64)];
}

KERNEL(flag_in_group)
{
    uint own = GROUP * THREADS + THREAD % 64;
    if (THREAD / 64 == GROUP % 2) {
        data[own] = THREAD;
        RELEASE(flags + own, 1, WORKGROUP);
    } else {
        AWAIT(flags + own, WORKGROUP) __builtin_amdgcn_s_sleep(1);
        out[own] = data[own];
    }
}

/* One thread releases and acquires for its workgroup in the next three. */
KERNEL(group_message)
{
    if (GROUP == 0) {
        if (THREAD >= 64)
            data[THREAD - 64] = THREAD;
        synchronise();
        if (THREAD == 0) {
            data[64] = 1;
            RELEASE(flags, 1, AGENT);
        }
    } else {
        if (THREAD == 0)
            AWAIT(flags, AGENT);
        synchronise();
        out[GROUP * THREADS + THREAD] = data[THREAD];
    }
}

KERNEL(grid_barrier)
{
    uint own = GROUP * THREADS + THREAD;
    _Pragma("nounroll") for (uint round = 0; round < 4; round++)
    {
        if (round % 2)
            out[own] += data[(own + THREADS + 64) % (GROUPS * THREADS)];
        else
            data[own] = own + round;
        synchronise();
        if (THREAD == 0) {
            out[GROUPS * THREADS + GROUP] = round;
            __scoped_atomic_fetch_add(flags, 1, __ATOMIC_RELEASE, AGENT);
            while (__scoped_atomic_load_n(flags, __ATOMIC_ACQUIRE, AGENT) < GROUPS * (round + 1))
                continue;
        }
        synchronise();
    }
}

/* With tgsplit there is no LDS. */
#ifndef TGSPLIT
KERNEL(last_group)
{
    local uint is_last;
    data[GROUP * THREADS + THREAD] = THREAD + 1;
    synchronise();
    if (THREAD == 0)
        is_last = __scoped_atomic_fetch_add(flags, 1, __ATOMIC_ACQ_REL, AGENT) == GROUPS - 1;
    synchronise();
    if (is_last)
        out[THREAD] = data[THREAD] + data[THREADS + THREAD] + data[2 * THREADS + THREAD];
}

KERNEL(flag_in_lds)
{
    local uint ready[64], values[64];
    uint lane = THREAD % 64, own = GROUP * THREADS + lane;
    if (THREAD < 64)
        ready[lane] = 0;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    if (THREAD >= 64) {
        data[own] = values[lane] = THREAD;
        RELEASE(ready + lane, 1, WORKGROUP);
    } else {
        AWAIT(ready + lane, WORKGROUP);
        out[own] = data[own] + values[lane];
    }
}
#endif
