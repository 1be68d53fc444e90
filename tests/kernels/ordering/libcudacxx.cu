// libcu++'s barriers, latches, semaphores, pipelines and atomics.
#include "kernel.cuh"
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#pragma nv_diag_suppress static_var_with_dynamic_init

using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;
using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;

__device__ void store_reversed(int *out, const int *staged)
{
    for (int i = threadIdx.x; i < TILE; i += THREADS)
        out[i] = staged[TILE - 1 - i];
}

KERNEL(barrier_block)
{
    __shared__ BlockBarrier barrier;
    __shared__ int staged[TILE];
    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    __syncthreads();
    for_each_tile([&](int tile) {
        for (int i = threadIdx.x; i < TILE; i += THREADS)
            staged[i] = in[tile * TILE + i];
        barrier.arrive_and_wait();
        store_reversed(out + tile * TILE, staged);
        barrier.arrive_and_wait();
    });
}

// With this alignment, the copy is a bulk copy that completes on the barrier.
KERNEL(barrier_memcpy_async)
{
    __shared__ BlockBarrier barrier;
    __shared__ alignas(16) int staged[TILE];
    auto block = cooperative_groups::this_thread_block();
    if (threadIdx.x == 0) {
        init(&barrier, THREADS);
        cuda::device::experimental::fence_proxy_async_shared_cta();
    }
    block.sync();
    for_each_tile([&](int tile) {
        cuda::memcpy_async(block, staged, in + tile * TILE, cuda::aligned_size_t<16>(sizeof staged), barrier);
        barrier.arrive_and_wait();
        store_reversed(out + tile * TILE, staged);
        block.sync();
    });
}

KERNEL(pipeline)
{
    constexpr int STAGES = 2, STEPS = ROUNDS * ITEMS;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> shared_state;
    __shared__ int staged[STAGES][THREADS];
    auto block = cooperative_groups::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &shared_state);
    int first = blockIdx.x * STEPS * THREADS;
#pragma unroll 1
    for (int step = 0, fetched = 0; step < STEPS; step++) {
#pragma unroll 1
        for (; fetched < STEPS && fetched < step + STAGES; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, staged[fetched % STAGES], in + first + fetched * THREADS,
                               cuda::aligned_size_t<4>(sizeof staged[0]), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[first + step * THREADS + threadIdx.x] = staged[step % STAGES][THREADS - 1 - threadIdx.x];
        pipeline.consumer_release();
    }
}

// One thread takes part for its block.
template <class Work> __device__ void as_block(Work work)
{
    __syncthreads();
    if (threadIdx.x == 0)
        work();
    __syncthreads();
}

__device__ cuda::barrier<cuda::thread_scope_device> all_blocks(BLOCKS);

// Each round, every block takes the values of the next.
KERNEL(barrier_device)
{
    int own = blockIdx.x * THREADS + threadIdx.x, item = in[own];
    for_each_tile([&](int) {
        state[own] = item;
        as_block([] { all_blocks.arrive_and_wait(); });
        item = state[(own + THREADS) % (BLOCKS * THREADS)];
        as_block([] { all_blocks.arrive_and_wait(); });
    });
    out[own] = item;
}

__device__ cuda::latch<cuda::thread_scope_device> all_stored(BLOCKS);

KERNEL(latch)
{
    int own = blockIdx.x * THREADS + threadIdx.x;
    state[own] = in[own];
    as_block([] { all_stored.arrive_and_wait(); });
    out[own] = state[(own + THREADS) % (BLOCKS * THREADS)];
}

// The blocks add their tiles to `out` with plain loads and stores, under a lock.
template <class Lock, class Unlock> __device__ void add_under_lock(const int *in, int *out, Lock lock, Unlock unlock)
{
    for_each_tile([&](int tile) {
        as_block(lock);
        out[threadIdx.x] += in[tile * THREADS + threadIdx.x];
        as_block(unlock);
    });
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> is_free(1);

KERNEL(semaphore)
{
    add_under_lock(in, out, [] { is_free.acquire(); }, [] { is_free.release(); });
}

KERNEL(ticket_lock)
{
    DeviceAtomic next(state[0]), serving(state[1]);
    auto lock = [&] {
        int ticket = next.fetch_add(1, cuda::memory_order_relaxed);
        while (serving.load(cuda::memory_order_acquire) != ticket) {}
    };
    add_under_lock(in, out, lock, [&] { serving.fetch_add(1, cuda::memory_order_release); });
}

// The block that finishes last adds up what all have stored. Fences make the relaxed counter carry the order.
KERNEL(last_block)
{
    __shared__ bool is_last;
    int *stored = state + THREADS;
    stored[blockIdx.x * THREADS + threadIdx.x] = in[blockIdx.x * THREADS + threadIdx.x];
    as_block([&] {
        cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
        is_last = DeviceAtomic(state[0]).fetch_add(1, cuda::memory_order_relaxed) == BLOCKS - 1;
        cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    });
    for (int block = 0; is_last && block < BLOCKS; block++)
        out[threadIdx.x] += stored[block * THREADS + threadIdx.x];
}
