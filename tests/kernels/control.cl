#include "common.h"

kernel void sparse_rows(global const int *starts, global const int *columns, global const double *values, global const double *x, global double *y)
{
    double sum = 0;
    for (int i = starts[GLOBAL_ID]; i < starts[GLOBAL_ID + 1]; i++) {
        if (columns[i] < 0)
            break;
        if (values[i] != 0)
            sum += values[i] * x[columns[i]];
    }
    y[GLOBAL_ID] = sum;
}

kernel void private_array(global int *data, int uniform_index)
{
    int small[8], large[80];
    for (int i = 0; i < 8; i++)
        small[i] = data[GLOBAL_ID + i * 64];
    for (int i = 0; i < 80; i++)
        large[i] = data[i] + i;
    small[uniform_index & 7] = 1;
    large[data[GLOBAL_ID] % 80] = small[data[GLOBAL_ID] & 7];
    data[GLOBAL_ID] = large[data[GLOBAL_ID + 1] % 80] + small[(uniform_index + 1) & 7];
}

/* result is set on exactly the paths that use it, which a compiler leaves to the branches. */
kernel void set_when_used(global int *data, int mode)
{
    int result;
    if (mode > 2)
        result = data[GLOBAL_ID] * 5;
    switch (data[LOCAL_ID + 300]) {
    case 1:
        data[0] = 7;
        break;
    case 4:
        data[1] = data[9];
        break;
    case 9:
        __builtin_trap();
    }
    if (mode > 2)
        data[GLOBAL_ID] = result;
}

kernel void lock_free(global uint *head, global float *total, global ulong *largest)
{
    uint seen = __atomic_load_n(head, __ATOMIC_ACQUIRE);
    while (!__atomic_compare_exchange_n(head, &seen, seen * 3 + LOCAL_ID, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        __builtin_amdgcn_s_sleep(1);
    __atomic_fetch_add(total, (float)seen, __ATOMIC_RELAXED);
    largest[1] = __atomic_fetch_max(largest, seen, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static int gather(global const int *table, int index)
{
    return table[index] + table[index * 2];
}

__attribute__((noinline)) int in_tail_position(global const int *table, int index)
{
    return gather(table, index + table[0]);
}

__attribute__((noinline)) void fill(private int *slots, local int *from, int count)
{
    for (int i = 0; i < count; i++)
        slots[i] = from[i] * 2;
}

int defined_elsewhere(int value);

kernel void calls(global int *data, local int *staged, int count)
{
    int slots[16], early = data[GLOBAL_ID];
    fill(slots, staged, count);
    if (slots[count & 15] > 0)
        early += in_tail_position(data, LOCAL_ID);
    data[GLOBAL_ID] = early + gather(data, early);
}

kernel void calls_outside(global int *data)
{
    int early = data[GLOBAL_ID];
    data[GLOBAL_ID] = defined_elsewhere(early + gather(data, early));
}

#ifndef __GFX6__
__attribute__((noinline)) static float through_generic(float *either, int index)
{
    either[3 * index + 257] = 1;
    return either[3 * index + 256] + either[3 * index + 258];
}

kernel void generic_pointers(global float *far, local float *near, int choice)
{
    float *either = choice ? (float *)far : (float *)near;
    far[GLOBAL_ID * 4096 + 4096] = either[LOCAL_ID] + through_generic(either, LOCAL_ID);
}
#endif
