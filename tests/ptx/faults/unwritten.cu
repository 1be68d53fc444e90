// Variables with no initial value, in correct kernels and in faulty ones.
#include <cassert>
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

KERNEL skipped_bad(float *o, int n)
{
    float sum;
    if (T < n) sum = o[T + 128];
    o[T] = sum + o[T]; // expect: uninitialized/some-paths
}

KERNEL skipped_good(float *o, int n)
{
    float sum;
    if (T < n) sum = o[T + 128];
    __syncthreads();
    if (T < n) o[T] = sum + 1;
}

KERNEL flag_good(float *o, int n)
{
    float best;
    bool found = false;
    for (int i = 0; i < n; i++)
        if (o[i + 128] > 0) best = o[i + 128], found = true;
    if (found) o[T] = best;
}

KERNEL wide_good(float *o, int count)
{
    float x;
    size_t n = (size_t)count * count;
    float limit = o[255];
    if (T < n && limit > 1) x = o[T + 128];
    __syncthreads();
    if (T >= n || !(limit > 2)) return;
    o[T] = x;
}

KERNEL broadcast_good(float *o, int n)
{
    float ticket;
    if (T % 32 == 0) ticket = atomicAdd(o + 128, n);
    o[T] = __shfl_sync(~0u, ticket, 0);
}

KERNEL tile_good(float *o, int n)
{
    __shared__ float tile[128];
    float x;
    if (T < n) x = o[T + 128];
    tile[T] = x;
    __syncthreads();
    if ((T ^ 1) < n) o[T] = tile[T ^ 1];
}

KERNEL compact_good(float *o, int n)
{
    __shared__ int place[128];
    float x;
    if (T < n) x = o[T + 128];
    place[T ^ 1] = T ^ 1;
    __syncthreads();
    if (place[T] < n) o[place[T]] = x;
}

__device__ bool is_inside(unsigned i, int n)
{
    return i < n;
}

KERNEL helper_good(float *o, int n)
{
    float x;
    if (is_inside(T, n)) x = o[T + 128];
    __syncthreads();
    if (is_inside(T, n)) o[T] = x;
}

KERNEL switch_good(float *o, int n)
{
    float x;
    switch (n) {
    case 0: x = o[128]; break;
    case 100: x = o[T + 128]; break;
    default: assert(false);
    }
    o[T] = x;
}

__device__ __noinline__ void put(float *o, int n)
{
    float x;
    if (T < n) x = o[T + 128];
    o[T] *= x; // expect: uninitialized/some-paths
}

KERNEL callee_bad(float *o, int n)
{
    put(o, n);
}
