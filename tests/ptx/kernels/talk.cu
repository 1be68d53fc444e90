#include <cassert>
#include <cstdio>

__global__ void talk(int limit)
{
    printf("thread %u: %5.2f %s %llx\n", threadIdx.x, threadIdx.x / 4.0, "of", 1ULL << 40);
    assert(threadIdx.x < limit);
}

template <int SIZE> __global__ void reverse(int *values)
{
    __shared__ int tile[SIZE];
    tile[threadIdx.x] = values[threadIdx.x];
    values[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
}

template __global__ void reverse<64>(int *);
