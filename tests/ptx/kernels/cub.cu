#include "kernel.cuh"
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>

using namespace cub;

template <class Tool, class T, class Work> __device__ void on_items(const T *in, T *out, Work work)
{
    __shared__ typename Tool::TempStorage room;
    T items[4];
    LoadDirectBlocked(threadIdx.x, in + blockIdx.x * 512, items);
    work(Tool(room), items);
    StoreDirectBlocked(threadIdx.x, out + blockIdx.x * 512, items);
}
#define ON(work, ...) on_items<__VA_ARGS__>(in, out, [](auto tool, auto &items) { work; })
#define BOTH(method) tool.method(items, items)
#define WITH(method, ...) tool.method(items, __VA_ARGS__)

KERNEL(radix_sort, u32, u32) { ON(tool.Sort(items), BlockRadixSort<u32, 128, 4>); }
KERNEL(radix_sort_64, u64, u64) { ON(tool.SortDescending(items), BlockRadixSort<u64, 128, 4, NullType, 5>); }
KERNEL(radix_sort_floats, float, float) { ON(tool.SortBlockedToStriped(items), BlockRadixSort<float, 128, 4>); }
KERNEL(radix_sort_shorts, short, short) { ON(tool.Sort(items), BlockRadixSort<short, 128, 4>); }
KERNEL(merge_sort, int, int) { ON(WITH(Sort, cuda::std::less<>()), BlockMergeSort<int, 128, 4>); }
KERNEL(scan_raking, u32, u32) { ON(BOTH(ExclusiveSum), BlockScan<u32, 128, BLOCK_SCAN_RAKING>); }
KERNEL(scan_memoized, u64, u64) { ON(BOTH(InclusiveSum), BlockScan<u64, 128, BLOCK_SCAN_RAKING_MEMOIZE>); }
KERNEL(scan_by_warps, int, int) { ON(WITH(InclusiveScan, items, cuda::maximum<>()), BlockScan<int, 128, BLOCK_SCAN_WARP_SCANS>); }
KERNEL(exchange, u32, u32) { ON(BOTH(BlockedToWarpStriped), BlockExchange<u32, 128, 4>); }
KERNEL(differences, u32, u32) { ON(WITH(SubtractLeft, items, cuda::std::minus<>()), BlockAdjacentDifference<u32, 128>); }

KERNEL(reduce, u32, u64)
{
    __shared__ BlockReduce<u32, 128>::TempStorage by_warps;
    __shared__ BlockReduce<u64, 128, BLOCK_REDUCE_RAKING>::TempStorage raking;
    u32 sum = BlockReduce<u32, 128>(by_warps).Sum(in[THREAD]);
    u64 most = BlockReduce<u64, 128, BLOCK_REDUCE_RAKING>(raking).Reduce(in[THREAD], cuda::maximum<>(), 77);
    if (!threadIdx.x)
        out[blockIdx.x] = most << 32 | sum;
}

template <BlockHistogramAlgorithm How> __device__ void histogram(const unsigned char *in, u32 *out)
{
    using Histogram = BlockHistogram<unsigned char, 128, 4, 256, How>;
    __shared__ typename Histogram::TempStorage room;
    __shared__ u32 counts[256];
    unsigned char items[4];
    LoadDirectBlocked(threadIdx.x, in + blockIdx.x * 512, items);
    Histogram(room).Histogram(items, counts);
    __syncthreads();
    atomicAdd(&out[threadIdx.x], counts[threadIdx.x] + 1000 * counts[threadIdx.x + 128]);
}
KERNEL(histogram_sorted, unsigned char, u32) { histogram<BLOCK_HISTO_SORT>(in, out); }
KERNEL(histogram_atomic, unsigned char, u32) { histogram<BLOCK_HISTO_ATOMIC>(in, out); }

KERNEL(small_warps, u32, u32)
{
    __shared__ WarpScan<u32, 8>::TempStorage scans[16];
    __shared__ WarpMergeSort<u32, 2, 16>::TempStorage sorts[8];
    u32 items[2] = {in[THREAD] >> 8, in[THREAD + 512]};
    WarpScan<u32, 8>(scans[threadIdx.x / 8]).InclusiveSum(items[0], items[0]);
    WarpMergeSort<u32, 2, 16>(sorts[threadIdx.x / 16]).Sort(items, cuda::std::less<>());
    StoreDirectBlocked(THREAD, out, items);
}

KERNEL(run_lengths, u32, u32)
{
    using Decoder = BlockRunLengthDecode<u32, 128, 2, 4>;
    __shared__ Decoder::TempStorage room;
    u32 runs[2] = {THREAD, ~THREAD}, lengths[2] = {in[THREAD] % 4 + 2, in[THREAD + 512] % 3 + 2}, total, items[4];
    Decoder(room, runs, lengths, total).RunLengthDecode(items, 0);
    StoreDirectBlocked(THREAD, out, items);
}

// The single pass of DeviceScan: each block looks back at what the earlier ones have published.
KERNEL(scan_across_blocks, u32, u32) // --grid=24 =99
{
    using Scan = BlockScan<u32, 128>;
    using LookBack = TilePrefixCallbackOp<u32, cuda::std::plus<>, ScanTileState<u32>>;
    __shared__ Scan::TempStorage room;
    __shared__ LookBack::TempStorage more;
    ScanTileState<u32> tiles;
    tiles.d_tile_descriptors = (ScanTileState<u32>::TxnWord *)(out + 8192);
    u32 value = in[THREAD], total;
    if (blockIdx.x) {
        LookBack before(tiles, more, {}, blockIdx.x);
        Scan(room).InclusiveSum(value, value, before);
    } else {
        Scan(room).InclusiveSum(value, value, total);
        if (threadIdx.x < 32)
            tiles.SetPartial((int)threadIdx.x - 32, 0);
        if (!threadIdx.x)
            tiles.SetInclusive(0, total);
    }
    out[THREAD] = value;
}
