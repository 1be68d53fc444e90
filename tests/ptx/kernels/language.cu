#include "kernel.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <mma.h>

namespace cg = cooperative_groups;

__device__ __noinline__ u32 ackermann(u32 m, u32 n)
{
    return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1) + (m & n & 8);
}
KERNEL(recursion, u32, u32) { out[THREAD] = ackermann(in[THREAD] % 3, in[THREAD] >> 30); }

struct Shape {
    __device__ virtual double area(float scale) const = 0;
};
struct Square : Shape {
    u32 side;
    __device__ double area(float scale) const { return side * side * scale; }
};
struct Line : Shape {
    __device__ double area(float scale) const { return -scale; }
};
struct Odd {
    char letters[7];
    double number;
};
__device__ __noinline__ Odd twice(Odd x) { return x.letters[3] *= 2, x.number *= 2, x; }
__device__ __noinline__ Odd negate(Odd x) { return x.number = -x.number, x; }
__device__ Odd (*changes[])(Odd) = {twice, negate};
__constant__ short weights[] = {3, -1, 4, -1, 5};
__device__ const char *words[] = {"flight", "warp", "barrier"};

KERNEL(indirect_calls, u32, double)
{
    Square square;
    Line line;
    square.side = in[THREAD] % 100;
    const Shape *volatile shape = in[THREAD] & 256 ? (Shape *)&square : &line;
    Odd odd = changes[in[THREAD] >> 31]({{1, 2, 3, words[THREAD % 3][2]}, shape->area(0.5f)});
    out[THREAD] = odd.number + odd.letters[3] * weights[THREAD % 5];
}

__device__ __noinline__ void bump(u32 *where) { *where = *where * 3 + __isShared(where) + 2 * __isLocal(where) + 4 * __isGlobal(where); }

KERNEL(generic_addresses, u32, u32)
{
    __shared__ u32 tile[128];
    u32 own[9], *more = (u32 *)alloca(4 * (in[0] % 8 + 1)), *heap = (u32 *)malloc(8);
    for (int i = 0; i < 9; i++)
        own[i] = in[THREAD + i];
    *more = heap[1] = tile[threadIdx.x] = THREAD;
    u32 *places[] = {&tile[threadIdx.x], &own[in[THREAD] % 9], &out[THREAD], more, heap + 1};
    bump(places[in[THREAD + 9] % 5]);
    out[THREAD] += tile[threadIdx.x] + own[in[THREAD] % 9] + *more + heap[1];
    free(heap);
}

KERNEL(divergent_loops, u32, u32)
{
    u32 x = in[THREAD] % 1000 + 1, steps = 0;
    for (; x != 1; steps++) {
        switch (x % 8) {
        case 0: x /= 8; continue;
        case 1: steps += 3; break;
        case 3: steps ^= 5; break;
        case 5: if (steps > 99) return; break;
        case 7: steps *= 2; break;
        }
        x = x % 2 ? 3 * x + 1 : x / 2;
    }
    out[THREAD] = steps;
}

KERNEL(spin_lock, u32, u32)
{
    while (atomicCAS(&out[0], 0, 1))
        continue;
    __threadfence();
    out[1] += in[THREAD];
    __threadfence();
    atomicExch(&out[0], 0);
}

KERNEL(ticket_in_shared, u32, u32)
{
    __shared__ volatile u32 turn, sum;
    if (!threadIdx.x)
        turn = 127, sum = 0;
    __syncthreads();
    while (turn != threadIdx.x)
        continue;
    out[THREAD] = sum = sum * 3 + in[THREAD];
    turn = threadIdx.x - 1;
}

KERNEL(last_block_sums, u32, u32)
{
    __shared__ bool is_last;
    out[1 + THREAD] = in[THREAD];
    __threadfence();
    __syncthreads();
    if (!threadIdx.x)
        is_last = atomicInc(out, 3) == 3;
    __syncthreads();
    __threadfence();
    if (is_last)
        out[1024 + threadIdx.x] = __ldcg(&out[1 + threadIdx.x]) + __ldcg(&out[385 + threadIdx.x]);
}

KERNEL(shuffles_in_branches, u32, u32)
{
    u32 value = in[THREAD];
    if (value & 1)
        out[THREAD] = __shfl_xor_sync(~0u, value * 3, 1);
    else
        out[THREAD + 512] = __shfl_xor_sync(~0u, value >> 1, 2);
    if (threadIdx.x % 32 > 20)
        return;
    out[THREAD + 1024] = __ballot_sync(~0u, value & 2) + __syncthreads_count(value & 4);
}

KERNEL(groups, u32, u32)
{
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    auto alike = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), in[THREAD] % 3);
    out[THREAD] = cg::reduce(tile, in[THREAD], cg::greater<u32>()) + cg::inclusive_scan(alike, in[THREAD]) + alike.size();
}

KERNEL(named_barriers, u32, u32)
{
    __shared__ u32 box[64];
    u32 sum = 0;
    for (int round = 0; round < 3; round++) {
        if (threadIdx.x < 64) {
            box[threadIdx.x] = in[THREAD + 512 * round];
            asm volatile("bar.arrive 1, 128; bar.sync 2, 128;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 128;" ::: "memory");
            sum += box[127 - threadIdx.x];
            asm volatile("bar.arrive 2, 128;" ::: "memory");
        }
    }
    out[THREAD] = sum;
}

KERNEL(pipeline, u32, u32)
{
    __shared__ u32 stages[2][128];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    u32 sum = 0;
    for (int used = 0, fetched = 0; used < 6; used++) {
        for (; fetched < min(used + 2, 6); fetched++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, stages[fetched % 2], in + 128 * (blockIdx.x + fetched), cuda::aligned_size_t<4>(512), pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        sum = sum * 5 + stages[used % 2][127 - threadIdx.x];
        pipe.consumer_release();
    }
    out[THREAD] = sum;
}

KERNEL(barrier_with_copy, u32, u32)
{
    __shared__ alignas(16) u32 tile[256];
    __shared__ cuda::barrier<cuda::thread_scope_block> ready;
    auto block = cg::this_thread_block();
    if (!threadIdx.x)
        init(&ready, 128);
    block.sync();
    cuda::memcpy_async(block, tile, in + 256 * blockIdx.x, cuda::aligned_size_t<16>(512), ready);
    cg::memcpy_async(block, tile + 128, in + 1, 512);
    ready.arrive_and_wait();
    cg::wait(block);
    out[THREAD] = tile[255 - threadIdx.x] ^ tile[threadIdx.x ^ 65];
}

KERNEL(cluster_histogram, u32, u32) // --cluster=4
{
    __shared__ u32 counts[128];
    auto cluster = cg::this_cluster();
    counts[threadIdx.x] = 0;
    cluster.sync();
    atomicAdd(cluster.map_shared_rank(counts, in[THREAD] >> 30) + in[THREAD] % 128, cluster.block_rank() + 1);
    cluster.sync();
    out[THREAD] = counts[threadIdx.x];
}

KERNEL(wmma_tiles, u32, float)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half tile[64][72];
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    for (int i = threadIdx.x; i < 4096; i += 128)
        tile[i / 64][i % 64] = (int)in[i + blockIdx.x] * 0x1p-30f;
    __syncthreads();
    fill_fragment(sum, 1);
    for (int k = 0; k < 64; k += 16) {
        load_matrix_sync(a, &tile[threadIdx.x / 32 * 16][k], 72);
        load_matrix_sync(b, &tile[k][16], 72);
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(out + THREAD / 32 * 256, sum, 16, mem_col_major);
}
