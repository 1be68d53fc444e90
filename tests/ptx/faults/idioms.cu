// Ways to synchronise, as CUDA's users write them: each is right, or lacks one piece.
// They run in four blocks of two warps, on a buffer of zeros.
#include <cuda/atomic>
#define KERNEL extern "C" __global__ void
#define T threadIdx.x
#define B blockIdx.x
using cuda::memory_order_acquire, cuda::memory_order_relaxed;
using cuda::memory_order_release, cuda::memory_order_seq_cst;
using atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;

// The last block adds up, as in the programming guide's example of a fence.
template <bool fences> __device__ void last_block(int *o)
{
    __shared__ bool is_last;
    volatile int *sums = o + 8;
    if (T == 0) {
        sums[B] = B + 1;
        if (fences) __threadfence();
        is_last = atomicInc((unsigned *)o, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && T < gridDim.x) o[16 + T] = sums[T];
    if (is_last && T == 0) *o = 0;
}
KERNEL last_block_adds(int *o) { last_block<true>(o); }
KERNEL last_block_adds_bad(int *o) { last_block<false>(o); }

template <bool acquires, bool releases> __device__ void spin_lock(int *o)
{
    if (T % 16) return;
    while (atomicCAS(o, 0, 1)) {}
    if (acquires) __threadfence();
    o[1] += 1;
    if (releases) __threadfence();
    atomicExch(o, 0);
}
KERNEL lock(int *o) { spin_lock<true, true>(o); }
KERNEL lock_no_acquire_bad(int *o) { spin_lock<false, true>(o); }
KERNEL lock_no_release_bad(int *o) { spin_lock<true, false>(o); }

template <cuda::memory_order unlock> __device__ void ticket_lock(int *o)
{
    if (T % 16) return;
    int ticket = atomic(o[0]).fetch_add(1, memory_order_relaxed);
    while (atomic(o[1]).load(memory_order_acquire) != ticket) {}
    o[2] += 1;
    atomic(o[1]).store(ticket + 1, unlock);
}
KERNEL tickets(int *o) { ticket_lock<memory_order_release>(o); }
KERNEL tickets_bad(int *o) { ticket_lock<memory_order_relaxed>(o); }

KERNEL volatile_tickets(int *o)
{
    volatile int *serving = o + 1;
    if (T % 16) return;
    int ticket = atomicAdd(o, 1);
    while (*serving != ticket) {}
    __threadfence();
    o[2] += 1;
    __threadfence();
    *serving = ticket + 1;
}

// The reader may see torn data, and then tries again.
template <class Data> __device__ void seqlock(int *o)
{
    volatile int *sequence = o;
    Data *data = o + 1;
    for (int i = 1; B == 1 && T == 0 && i < 4; i++) {
        *sequence = 2 * i - 1;
        __threadfence();
        data[0] = data[1] = i;
        __threadfence();
        *sequence = 2 * i;
    }
    if (B == 1 || T) return;
    int before, sum;
    do {
        before = *sequence;
        __threadfence();
        sum = data[0] + data[1];
        __threadfence();
    } while (before & 1 || before != *sequence);
    o[8 + B] = sum;
}
KERNEL sequence_lock(int *o) { seqlock<volatile int>(o); }
KERNEL sequence_lock_bad(int *o) { seqlock<int>(o); }

// One look at a flag, whose value is kept too.
KERNEL look_once(int *o)
{
    volatile int *flag = o;
    if (B == 0 && T == 0) o[1] = 7, __threadfence(), *flag = 1;
    if (B != 3 || T) return;
    int seen = o[2] = *flag;
    if (seen) __threadfence(), o[3] = o[1];
}

KERNEL published_index(int *o)
{
    volatile int *index = o;
    if (B == 0 && T == 0) o[5] = 7, __threadfence(), *index = 4;
    if (B != 3 || T) return;
    int at = *index;
    __threadfence();
    o[8] = o[1 + at];
}

template <bool fences> __device__ void pass_items(int *o)
{
    volatile int *is_full = o + 16;
    if (T % 32) return;
    int slot = atomicAdd(o + T / 32, 1);
    if (T == 0) {
        o[8 + slot] = B;
        if (fences) __threadfence();
        is_full[slot] = 1;
    } else {
        while (!is_full[slot]) {}
        __threadfence();
        o[32 + B] = o[8 + slot];
    }
}
KERNEL queue(int *o) { pass_items<true>(o); }
KERNEL queue_bad(int *o) { pass_items<false>(o); }

KERNEL found(int *o)
{
    if (T % 7 == 0) *o = 1;
}

KERNEL stop_early(volatile int *o)
{
    for (int i = 0; i < 8 && !*o; i++)
        if (B * 64 + T + i == 150) *o = 1;
}

KERNEL flag_barrier(int *o)
{
    volatile int *arrived = o;
    if (T == 0) {
        o[8 + B] = B;
        __threadfence();
        arrived[B] = 1;
    }
    while (T < gridDim.x && !arrived[T]) {}
    __threadfence();
    __syncthreads();
    o[16 + 64 * B + T] = o[8 + T % 4];
}

// Each thread takes a ticket from two counters, in either order. That is no store buffering.
KERNEL two_counters(int *o)
{
    o[8 + 64 * B + T] = atomicAdd(o + T % 2, 1) + atomicAdd(o + 1 - T % 2, 1);
}

template <cuda::memory_order store, cuda::memory_order load> __device__ void peterson(int *o)
{
    if (B > 1 || T) return;
    for (int i = 0; i < 3; i++) {
        atomic(o[B]).store(1, store);
        atomic(o[2]).store(1 - B, store);
        while (atomic(o[1 - B]).load(load) && atomic(o[2]).load(load) != B) {}
        o[3] += 1;
        atomic(o[B]).store(0, store);
    }
}
KERNEL peterson_lock(int *o) { peterson<memory_order_seq_cst, memory_order_seq_cst>(o); }
KERNEL peterson_lock_bad(int *o) { peterson<memory_order_release, memory_order_acquire>(o); }

template <bool fences> __device__ void dekker(int *o)
{
    __shared__ volatile int wants[2], turn;
    if (T < 2) wants[T] = turn = 0;
    __syncthreads();
    int me = T / 32;
    for (int i = 0; i < 3 && T % 32 == 0; i++) {
        wants[me] = 1;
        if (fences) __threadfence_block();
        while (wants[1 - me]) {
            if (turn == me) continue;
            wants[me] = 0;
            while (turn != me) {}
            wants[me] = 1;
            if (fences) __threadfence_block();
        }
        __threadfence_block();
        o[B] += 1;
        __threadfence_block();
        turn = 1 - me;
        wants[me] = 0;
    }
}
KERNEL dekker_lock(int *o) { dekker<true>(o); }
KERNEL dekker_lock_bad(int *o) { dekker<false>(o); }

// A fence is no barrier, although it has the shape of store buffering.
KERNEL fence_for_barrier_bad(int *o)
{
    __shared__ volatile int part[64];
    part[T] = o[T];
    __threadfence_block();
    o[64 + 64 * B + T] = part[T ^ 32];
}

KERNEL insert_key(int *o)
{
    int key = T % 8 + 1, slot = key % 4;
    while (o[slot] != key && (o[slot] || (atomicCAS(o + slot, 0, key) | key) != key))
        slot++;
}

KERNEL add_to_byte(int *o)
{
    int shift = 8 * (T % 4), old = *o;
    for (int seen = ~old; T < 4 && seen != old;)
        seen = old, old = atomicCAS(o, seen, seen + (1 << shift));
}

// The compare-and-swap does not check what this load has read.
KERNEL read_during_swap_bad(int *o)
{
    if (T == 0) atomicCAS(o, 0, B + 1);
    if (T == 32) o[8 + B] = *o;
}

// libcu++ takes generic addresses.
KERNEL flag_in_shared(int *o)
{
    __shared__ int data, flag;
    cuda::atomic_ref<int, cuda::thread_scope_block> ready(flag);
    if (T == 0) flag = 0;
    __syncthreads();
    if (T == 32) data = 7, ready.store(1, memory_order_release);
    if (T) return;
    while (!ready.load(memory_order_acquire)) {}
    o[B] = data;
}
