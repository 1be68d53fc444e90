// Cooperative groups, from a part of a warp up to the grid.
#include "kernel.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>

namespace cg = cooperative_groups;

// The CUDA guide's tree reduction, in tiles of half a warp.
KERNEL(tile_tree)
{
    __shared__ int sums[THREADS];
    auto group = cg::tiled_partition<16>(cg::this_thread_block());
    for_each_tile([&](int tile) {
        int i = tile * THREADS + threadIdx.x, sum = in[i];
        for (int step = group.size() / 2; step; step /= 2) {
            sums[threadIdx.x] = sum;
            group.sync();
            if (group.thread_rank() < step)
                sum += sums[threadIdx.x + step];
            group.sync();
        }
        if (group.thread_rank() == 0)
            out[i / group.size()] = sum;
    });
}

KERNEL(block_memcpy_async)
{
    __shared__ alignas(16) int staged[TILE];
    cg::thread_block block = cg::this_thread_block();
    for_each_tile([&](int tile) {
        cg::memcpy_async(block, staged, in + tile * TILE, cuda::aligned_size_t<16>(sizeof staged));
        cg::wait(block);
        for (int i = threadIdx.x; i < TILE; i += THREADS)
            out[tile * TILE + i] = staged[TILE - 1 - i];
        block.sync();
    });
}

// Each round, every block takes the values of the next.
KERNEL(grid_sync)
{
    cg::grid_group grid = cg::this_grid();
    int own = grid.thread_rank(), item = in[own];
    for_each_tile([&](int) {
        state[own] = item;
        grid.sync();
        item = state[(own + THREADS) % grid.size()];
        grid.sync();
    });
    out[own] = item;
}

// The two blocks of a cluster read each other's shared memory.
KERNEL(cluster_swap)
{
    __shared__ int staged[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    for_each_tile([&](int tile) {
        staged[threadIdx.x] = in[tile * THREADS + threadIdx.x];
        cluster.sync();
        out[tile * THREADS + threadIdx.x] = cluster.map_shared_rank(staged, cluster.block_rank() ^ 1)[threadIdx.x];
        cluster.sync();
    });
}

// Each block of a cluster keeps half of the bins.
KERNEL(cluster_histogram)
{
    __shared__ int counts[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    counts[threadIdx.x] = 0;
    auto token = cluster.barrier_arrive();
    int first = blockIdx.x * ROUNDS * TILE;
    cluster.barrier_wait(static_cast<decltype(token) &&>(token));
    for (int i = threadIdx.x; i < ROUNDS * TILE; i += THREADS) {
        int bin = in[first + i] % (2 * THREADS);
        atomicAdd(cluster.map_shared_rank(counts, bin / THREADS) + bin % THREADS, 1);
    }
    cluster.sync();
    atomicAdd(&out[cluster.block_rank() * THREADS + threadIdx.x], counts[threadIdx.x]);
}
