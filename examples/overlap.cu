// A warp goes on past a load, and sleeps only when it first needs the value.
//
//   inflight explain examples/overlap.cu --kernel fmas_24
//
// Each kernel times one load from L2 and its use, with a chain of dependent FMAs in between.
template <int FMAS>
__device__ void timed(const float *data, float *sink, uint2 *times, int rounds)
{
    float x = data[32], factor = data[33];
    unsigned start = 0, end = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        __syncthreads();
        start = clock();
        float loaded = __ldcg(data + threadIdx.x);
#pragma unroll
        for (int i = 0; i < FMAS; i++)
            x = fmaf(x, factor, 0.5f);
        x += loaded;
        end = clock();
    }
    times[threadIdx.x] = {start, end};
    sink[threadIdx.x] = x;
}

// The arguments are those of tools/timing/measure.py, which gives the measured cycles.
#define KERNEL(fmas)                                                                               \
    extern "C" __global__ void fmas_##fmas(const float *data, void *, float *sink, uint2 *times,   \
                                           int rounds)                                             \
    {                                                                                              \
        timed<fmas>(data, sink, times, rounds);                                                    \
    }

KERNEL(0)
KERNEL(24)
KERNEL(120)
