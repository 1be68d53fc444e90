// CUB leaves the items past the end of a partial tile unwritten, and computes with them.
#include <cstdio>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

KERNEL scan_good(int *o, int n)
{
    int items[4];
    cub::LoadDirectBlocked(T, o, items, n);
    cub::BlockScan<int, 64>().InclusiveSum(items, items);
    cub::StoreDirectBlocked(T, o + 256, items, n);
}

// Only run can tell that these lanes are past the end.
KERNEL scan_bad(int *o, int n)
{
    int items[4];
    cub::LoadDirectBlocked(T, o, items, n);
    cub::BlockScan<int, 64>().InclusiveSum(items, items);
    cub::StoreDirectBlocked(T, o + 256, items, n + 1);
}

KERNEL reduce_good(int *o, int n)
{
    int item;
    if (T < n) item = o[T] + 1;
    int sum = cub::BlockReduce<int, 64>().Sum(item, n);
    if (T == 0) o[256] = sum;
}

KERNEL heads_good(int *o, int n)
{
    int items[4], flags[4];
    cub::LoadDirectBlocked(T, o, items, n + 9);
    cub::BlockDiscontinuity<int, 64>().FlagHeads(flags, items, [](int a, int b) { return a != b; });
    cub::StoreDirectBlocked(T, o + 256, flags, n + 9);
}

KERNEL print_bad(int *o, int n)
{
    int item;
    if (T < n) item = o[T];
    if (T == o[50]) printf("%d\n", item);
}
