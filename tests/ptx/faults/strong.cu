// Volatile accesses and atomics, in blocks of four warps.
#include <cuda/atomic>
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

KERNEL volatile_sum_bad(int *o)
{
    __shared__ volatile int part[128];
    part[T] = o[T];
    __syncthreads();
    for (int half = 64; half >= 32; half /= 2)
        if (T < half) part[T] += part[T + half]; // expect: barrier/lds-race
    if (T < 32) o[T] = part[T];
}

KERNEL volatile_maximum_bad(int *o)
{
    __shared__ volatile int best[128];
    best[T] = T;
    __syncthreads();
#pragma unroll 1
    for (int half = blockDim.x / 2; half >= 32; half /= 2)
        if (T < half && best[T + half] > best[T]) best[T] = best[T + half]; // expect: barrier/lds-race
    if (T < 32) o[T] = best[T];
}

KERNEL volatile_broadcast_bad(int *o)
{
    __shared__ volatile bool is_wanted;
    if (T == 0) is_wanted = true;
    if (is_wanted) o[T] = 1; // expect: barrier/lds-race
}

KERNEL volatile_stores_bad(int *o)
{
    __shared__ volatile int part[32];
    part[T % 32] = T; // expect: barrier/lds-race
    __syncthreads();
    o[T] = part[0];
}

KERNEL plain_then_volatile_bad(int *o)
{
    __shared__ int part[128];
    part[T] = o[T];
    if (T < 32) o[T] = ((volatile int *)part)[T + 96]; // expect: barrier/lds-race
}

KERNEL volatile_then_plain_bad(int *o)
{
    __shared__ int part[128];
    ((volatile int *)part)[T] = o[T];
    if (T >= 96) o[T] = part[T - 96]; // expect: barrier/lds-race
}

KERNEL volatile_global_bad(volatile int *o)
{
    __syncthreads();
    o[T] = T;
    o[128 + T] = o[127 - T]; // expect: barrier/global-race
}

KERNEL warp_tail(int *o)
{
    __shared__ int part[128];
    part[T] = o[T];
    __syncthreads();
    if (T < 64) part[T] += part[T + 64];
    __syncthreads();
    volatile int *tail = part;
    for (int half = 32; half && T < 32; half /= 2) tail[T] += tail[T + half];
    if (T == 0) *o = part[0];
}

KERNEL one_value(int *o)
{
    __shared__ volatile int any;
    if (T == 0) any = 0;
    __syncthreads();
    if (T % 3 == 0) any = 1;
    __syncthreads();
    o[T] = any;
}

// The flag is set by the last warp for the first, and by the first for the last.
template <class Data> __device__ void hand_over(int *o, unsigned from, unsigned to)
{
    __shared__ Data data[32];
    __shared__ volatile int ready;
    if (T == 0) ready = 0;
    __syncthreads();
    if (T / 32 == from) {
        data[T % 32] = o[T];
        __threadfence_block();
        __syncwarp();
        if (T % 32 == 0) ready = 1;
    } else if (T / 32 == to) {
        while (!ready) {}
        __threadfence_block();
        o[T] = data[31 - T % 32] + ready;
    }
}
KERNEL flag_down(int *o) { hand_over<int>(o, 3, 0); }
KERNEL flag_up(int *o) { hand_over<volatile int>(o, 0, 3); }

KERNEL flag_too_early_bad(int *o)
{
    __shared__ volatile int data, ready;
    if (T == 0) ready = data = 0;
    __syncthreads();
    if (T == 0) {
        ready = 1;
        data = 7; // expect: barrier/lds-race
    } else if (T == 64) {
        while (!ready) {}
        *o = data;
    }
}

// One thread tells of what two warps have written.
KERNEL flag_after_named_barrier(int *o)
{
    __shared__ volatile int data[64], ready;
    if (T == 0) ready = 0;
    __syncthreads();
    if (T < 64) {
        data[T] = T;
        asm volatile("bar.sync 1, 64;" ::: "memory");
        __threadfence_block();
        if (T == 0) ready = 1;
    } else {
        while (!ready) {}
        __threadfence_block();
        o[T] = data[T - 64];
    }
}

KERNEL ring(int *o)
{
    __shared__ volatile int slots[4], head, tail;
    if (T == 0) head = tail = 0;
    __syncthreads();
    for (int i = 0; i < 12 && T == 32; i++) {
        while (head - tail == 4) {}
        slots[i % 4] = i;
        __threadfence_block();
        head = head + 1;
    }
    for (int i = 0; i < 12 && T == 0; i++) {
        while (head == tail) {}
        __threadfence_block();
        o[i] = slots[i % 4];
        __threadfence_block();
        tail = tail + 1;
    }
}

// The word is both the flag and the data.
KERNEL chain(int *o)
{
    __shared__ volatile int sums[4];
    if (T < 4) sums[T] = 0;
    __syncthreads();
    if (T % 32) return;
    int before = T < 96 ? sums[T / 32 + 1] : 1;
    while (!before) before = sums[T / 32 + 1];
    sums[T / 32] = o[T] = before + 1;
}

template <class Unlock> __device__ void add_under_lock(int *o, Unlock unlock)
{
    __shared__ int lock, sum;
    if (T == 0) lock = sum = 0;
    __syncthreads();
    if (T % 32 == 0) {
        while (*(volatile int *)&lock || atomicCAS(&lock, 0, 1)) {}
        __threadfence_block();
        sum += T;
        __threadfence_block();
        unlock(lock);
    }
    __syncthreads();
    o[T] = sum;
}
KERNEL lock_exchange(int *o) { add_under_lock(o, [](int &lock) { atomicExch(&lock, 0); }); }
KERNEL lock_volatile(int *o) { add_under_lock(o, [](volatile int &lock) { lock = 0; }); }
KERNEL lock_release(int *o)
{
    add_under_lock(o, [](int &lock) {
        cuda::atomic_ref<int, cuda::thread_scope_block>(lock).store(0, cuda::memory_order_release);
    });
}

KERNEL look_before_atomic(int *o)
{
    __shared__ int most, product;
    if (T == 0) most = product = 1;
    __syncthreads();
    if (T > *(volatile int *)&most) atomicMax(&most, T);
    for (int seen = product, old; T % 32 == 0; seen = old)
        if ((old = atomicCAS(&product, seen, seen * 3)) == seen) break;
    __syncthreads();
    o[T] = most + product;
}

#define COUNTER(name, owner, between, update)                                                      \
    KERNEL name(int *o) { __shared__ int n; if (T == owner) n = 0; between; update; __syncthreads(); o[T] = n; }
COUNTER(first_clears_bad, 0, , atomicAdd(&n, T)) // expect: barrier/lds-race
COUNTER(last_clears_bad, 127, , atomicAdd(&n, T)) // expect: barrier/lds-race
COUNTER(ticket_bad, 0, , o[128 + T] = atomicAdd(&n, 1)) // expect: barrier/lds-race
COUNTER(exchange_bad, 0, , atomicExch(&n, T)) // expect: barrier/lds-race
COUNTER(swap_bad, 0, , atomicCAS(&n, 0, T)) // expect: barrier/lds-race
COUNTER(other_atomic_bad, 0, atomicAdd(o + 200, 1), atomicAdd(&n, T)) // expect: barrier/lds-race
COUNTER(counter, 0, __syncthreads(), atomicAdd(&n, T))
COUNTER(exchange, 0, __syncthreads(), atomicExch(&n, T))

#define TOTAL(name, owner, between)                                                                \
    KERNEL name(int *o) { __syncthreads(); if (T == owner) *o = 0; between; atomicAdd(o, T); }
TOTAL(global_first_bad, 0, ) // expect: barrier/global-race
TOTAL(global_last_bad, 127, ) // expect: barrier/global-race
TOTAL(global_total, 0, __syncthreads())
