#include "shared.cuh"

static __device__ int own = 20;
static __device__ __noinline__ int helper(int x) { return x * own++; }
__device__ int total = 7;
__constant__ int weights[4] = {10, 20, 30, 40};

struct Square : Shape {
    __device__ int corners() const override { return 4; }
};

__device__ int from_second(int x) { return helper(x); }
__device__ int ticket_of_second() { return next_ticket<int>(); }
__device__ const Shape *square() { return new Square; }

__device__ int neighbour(int value)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = value;
    return tile[threadIdx.x ^ 32]; // with no barrier
}

__device__ void store_far(int *out) { out[1000] = 1; }
