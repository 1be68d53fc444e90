// CUB's collectives of a warp and of a block, and the agents that its device-wide algorithms launch.
#include "kernel.cuh"
#include <cub/cub.cuh>

using namespace cub;
using Items = int[ITEMS];

template <class Work> __device__ void on_items(const int *in, int *out, Work work)
{
    for_each_tile([&](int tile) {
        Items items;
        LoadDirectBlocked(threadIdx.x, in + tile * TILE, items);
        work(items);
        StoreDirectBlocked(threadIdx.x, out + tile * TILE, items);
    });
}

// CUB goes through shared memory, and not shuffles, where a logical warp is no power of two.
constexpr int ODD_LANES = 24;
constexpr unsigned ODD_MASK = (1u << ODD_LANES) - 1;

KERNEL(warp_scan)
{
    using Scan = WarpScan<int, ODD_LANES>;
    __shared__ Scan::TempStorage storage[WARPS];
    if (threadIdx.x % 32 < ODD_LANES)
        for_each_tile([&](int tile) {
            int i = tile * THREADS + threadIdx.x, total;
            Scan(storage[threadIdx.x / 32]).InclusiveSum(in[i], out[i], total);
            out[i] += total;
            __syncwarp(ODD_MASK);
        });
}

KERNEL(warp_reduce)
{
    using Reduce = WarpReduce<int, ODD_LANES>;
    __shared__ Reduce::TempStorage storage[WARPS];
    if (threadIdx.x % 32 < ODD_LANES)
        for_each_tile([&](int tile) {
            int sum = Reduce(storage[threadIdx.x / 32]).Sum(in[tile * THREADS + threadIdx.x]);
            if (threadIdx.x % 32 == 0)
                out[tile * WARPS + threadIdx.x / 32] = sum;
            __syncwarp(ODD_MASK);
        });
}

KERNEL(warp_merge_sort)
{
    using Sort = WarpMergeSort<int, ITEMS, 16>;
    __shared__ Sort::TempStorage storage[THREADS / 16];
    on_items(in, out, [&](Items &items) {
        Sort(storage[threadIdx.x / 16]).Sort(items, cuda::std::less<>());
        __syncwarp();
    });
}

KERNEL(warp_exchange)
{
    using Load = WarpLoad<int, ITEMS, WARP_LOAD_TRANSPOSE>;
    using Store = WarpStore<int, ITEMS, WARP_STORE_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Store::TempStorage store;
    } storage[WARPS];
    for_each_tile([&](int tile) {
        int warp = threadIdx.x / 32, first = tile * TILE + warp * 32 * ITEMS;
        Items items;
        Load(storage[warp].load).Load(in + first, items);
        for (int i = 1; i < ITEMS; i++)
            items[i] += items[i - 1];
        __syncwarp();
        Store(storage[warp].store).Store(out + first, items);
        __syncwarp();
    });
}

template <class Collective, class Work> __device__ void with_block(const int *in, int *out, Work work)
{
    __shared__ typename Collective::TempStorage storage;
    on_items(in, out, [&](Items &items) {
        work(Collective(storage), items);
        __syncthreads();
    });
}

KERNEL(block_scan_raking)
{
    with_block<BlockScan<int, THREADS, BLOCK_SCAN_RAKING>>(in, out, [](auto scan, Items &items) { scan.InclusiveSum(items, items); });
}

KERNEL(block_scan_warps)
{
    with_block<BlockScan<int, THREADS, BLOCK_SCAN_WARP_SCANS>>(in, out, [](auto scan, Items &items) { scan.InclusiveSum(items, items); });
}

KERNEL(block_radix_sort)
{
    with_block<BlockRadixSort<int, THREADS, ITEMS>>(in, out, [](auto sort, Items &items) { sort.Sort(items, 0, 12); });
}

KERNEL(block_merge_sort)
{
    with_block<BlockMergeSort<int, THREADS, ITEMS>>(in, out, [](auto sort, Items &items) { sort.Sort(items, cuda::std::less<>()); });
}

KERNEL(block_exchange)
{
    with_block<BlockExchange<int, THREADS, ITEMS>>(in, out, [](auto exchange, Items &items) {
        exchange.BlockedToWarpStriped(items, items);
        __syncthreads();
        exchange.StripedToBlocked(items, items);
    });
}

template <BlockReduceAlgorithm Algorithm> __device__ void reduce(const int *in, int *out)
{
    using Reduce = BlockReduce<int, THREADS, Algorithm>;
    __shared__ typename Reduce::TempStorage storage;
    for_each_tile([&](int tile) {
        Items items;
        LoadDirectBlocked(threadIdx.x, in + tile * TILE, items);
        int sum = Reduce(storage).Sum(items);
        if (threadIdx.x == 0)
            out[tile] = sum;
        __syncthreads();
    });
}
KERNEL(block_reduce_raking) { reduce<BLOCK_REDUCE_RAKING>(in, out); }
KERNEL(block_reduce_warps) { reduce<BLOCK_REDUCE_WARP_REDUCTIONS>(in, out); }

KERNEL(block_histogram)
{
    using Histogram = BlockHistogram<unsigned char, THREADS, ITEMS, 256, BLOCK_HISTO_SORT>;
    __shared__ Histogram::TempStorage storage;
    __shared__ int counts[256];
    for_each_tile([&](int tile) {
        unsigned char items[ITEMS];
        LoadDirectBlocked(threadIdx.x, in + tile * TILE, items);
        Histogram(storage).Histogram(items, counts);
        __syncthreads();
        for (int bin = threadIdx.x; bin < 256; bin += THREADS)
            atomicAdd(&out[bin], counts[bin]);
        __syncthreads();
    });
}

// The device-wide algorithms take one block for each tile, and `state` as their first kernel leaves it.
template <class T> struct TileShape {
    static constexpr int BLOCK_THREADS = THREADS, ITEMS_PER_THREAD = ITEMS * sizeof(int) / sizeof(T);
};

template <class T, class Add> __device__ void scan_tiles(T *in, T *out, int count, ScanTileState<T> tiles, Add add)
{
    using Policy = AgentScanPolicy<THREADS, ITEMS, T, BLOCK_LOAD_WARP_TRANSPOSE, LOAD_DEFAULT, BLOCK_STORE_WARP_TRANSPOSE,
                                   BLOCK_SCAN_WARP_SCANS, TileShape<T>>;
    using Agent = detail::scan::AgentScan<Policy, T *, T *, Add, NullType, int, T>;
    __shared__ typename Agent::TempStorage storage;
    Agent(storage, in, out, add, {}).ConsumeRange(count, tiles, 0);
}

// A tile's status and its sum share one word.
__device__ ScanTileState<int> packed_tiles(int *state)
{
    ScanTileState<int> tiles;
    tiles.d_tile_descriptors = (ScanTileState<int>::TxnWord *)state;
    return tiles;
}

KERNEL(device_scan) { scan_tiles(in, out, COUNT, packed_tiles(state), cuda::std::plus<>()); }

// This is too large to share a word with the status, which is then a flag that releases it.
struct Quad {
    int parts[4];
};

KERNEL(device_scan_struct)
{
    ScanTileState<Quad> tiles;
    tiles.d_tile_status = (unsigned *)state;
    tiles.d_tile_partial = (Quad *)(state + 256);
    tiles.d_tile_inclusive = (Quad *)(state + 512);
    scan_tiles((Quad *)in, (Quad *)out, COUNT / 4, tiles, [](Quad sum, Quad next) {
        for (int i = 0; i < 4; i++)
            sum.parts[i] += next.parts[i];
        return sum;
    });
}

// In place, the look-back also orders a tile's stores after the earlier tiles' loads.
KERNEL(device_select)
{
    auto is_odd = [](int item) { return item % 2 != 0; };
    using Policy = AgentSelectIfPolicy<THREADS, ITEMS, BLOCK_LOAD_DIRECT, LOAD_DEFAULT, BLOCK_SCAN_WARP_SCANS>;
    using Context = detail::select::streaming_context_t<int, false>;
    using Agent = detail::select::AgentSelectIf<Policy, int *, NullType *, int *, decltype(is_odd), NullType, int, Context,
                                                SelectImpl::SelectPotentiallyInPlace>;
    __shared__ typename Agent::TempStorage storage;
    ScanTileState<int> tiles = packed_tiles(state);
    Context context(nullptr, nullptr, COUNT, true);
    Agent(storage, in, nullptr, in, is_odd, {}, COUNT, context).ConsumeRange(gridDim.x, tiles, out);
}

// One pass, over the low 8 bits. `state` starts with the place of each digit's first key.
KERNEL(device_onesweep)
{
    using Policy = AgentRadixSortOnesweepPolicy<THREADS, ITEMS, int, 1, RADIX_RANK_MATCH_EARLY_COUNTS_ANY,
                                                BLOCK_SCAN_RAKING_MEMOIZE, RADIX_SORT_STORE_DIRECT, 8, TileShape<int>>;
    using Agent = detail::radix_sort::AgentRadixSortOnesweep<Policy, false, int, NullType, int, int>;
    __shared__ Agent::TempStorage storage;
    int *next_tile = state + 256, *look_back = state + 512;
    Agent(storage, look_back, next_tile, nullptr, state, out, in, nullptr, nullptr, COUNT, 0, 8).Process();
}
