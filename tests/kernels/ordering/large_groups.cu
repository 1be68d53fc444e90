// Cooperative groups' tiles of several warps, which have barriers of their own in shared memory. This is
// compiled for sm_75: later targets keep those in the reserved part of it.
#include "kernel.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

template <class Work> __device__ void on_large_tiles(const int *in, int *out, Work work)
{
    __shared__ cg::block_tile_memory<THREADS> scratch;
    auto group = cg::tiled_partition<64>(cg::this_thread_block(scratch));
    for_each_tile([&](int tile) { out[tile * THREADS + threadIdx.x] = work(group, in[tile * THREADS + threadIdx.x]); });
}

KERNEL(tile_reduce)
{
    on_large_tiles(in, out, [](auto &group, int item) { return cg::reduce(group, item, cg::plus<int>()); });
}

KERNEL(tile_scan)
{
    on_large_tiles(in, out, [](auto &group, int item) { return cg::inclusive_scan(group, item); });
}
