// From sm_80 on, tiles of several warps keep their barriers in the reserved part of shared memory.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void sums(int *out)
{
    __shared__ int staged[128];
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    staged[threadIdx.x] = threadIdx.x;
    tile.sync();
    int sum = cg::reduce(tile, staged[threadIdx.x ^ 32], cg::plus<int>());
    if (tile.thread_rank() == 0)
        out[2 * blockIdx.x + tile.meta_group_rank()] = sum;
}
