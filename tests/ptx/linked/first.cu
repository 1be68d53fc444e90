#include "shared.cuh"

static __device__ int own = 1;
static __device__ __noinline__ int helper(int x) { return x + own++; }
__device__ int *volatile pointer = &total;

__global__ void gather(int *out)
{
    out[0] = helper(10);      // 11
    out[1] = from_second(10); // 200
    out[2] = helper(10);      // 12
    out[3] = next_ticket<int>();
    out[4] = ticket_of_second();
    out[5] = *pointer + weights[2]; // 7 + 30
    out[6] = square()->corners();
}

__global__ void exchange(int *out) { out[threadIdx.x] = neighbour(threadIdx.x); }

__global__ void overrun(int *out) { store_far(out); }

int main() {}
