/*
 * Ways to use memory, each of which strains the race checks in another way. A kernel has blocks of
 * 256 threads, and two buffers with a word for each thread.
 */
#ifdef __CUDACC__
#define GLOBAL
#define SHARED __shared__
#define FUNCTION static __device__
#define KERNEL extern "C" __global__
#define LOCAL_X threadIdx.x
#define GROUP_X blockIdx.x
#define BARRIER() __syncthreads()
#define WAVE_BARRIER() __syncwarp()
#define ADD(place, value) atomicAdd(place, value)
#define FENCE() __threadfence()
typedef unsigned char uchar;
#else
#include "kernels.cl"
#define GLOBAL global
#define SHARED local
#define FUNCTION static
#define KERNEL kernel
#define WAVE_BARRIER() __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront")
#define ADD(place, value)                                                                          \
    __scoped_atomic_fetch_add(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define FENCE() __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent")
#endif

#define THREADS 256
#define ID (GROUP_X * THREADS + LOCAL_X)
#define PATTERN(name) KERNEL void name(GLOBAL const uint *in, GLOBAL uint *out, uint n)

FUNCTION uint scrambled(uint x)
{
    x *= 0x9e3779b1;
    return (x ^ x >> 15) * 0x85ebca6b >> 7;
}

PATTERN(copy)
{
    out[ID] = in[ID] + 1;
}

PATTERN(in_place)
{
    out[ID] += in[ID];
}

PATTERN(bytes)
{
    for (uint i = 0; i < 4; i++)
        ((GLOBAL uchar *)out)[i * n + ID] = ((GLOBAL const uchar *)in)[i * n + ID];
}

PATTERN(stencil)
{
    uint sum = 0;
    for (int i = -2; i <= 2; i++)
        sum += in[(ID + i) & (n - 1)];
    out[ID] = sum;
}

PATTERN(stencil_2d)
{
    uint last = n - 1;
    out[ID] = in[ID] + in[(ID - 1) & last] + in[(ID + 1) & last] + in[(ID - 1024) & last] +
              in[(ID + 1024) & last];
}

PATTERN(pairs)
{
    out[ID] = in[ID ^ 1] + in[ID / 2];
}

PATTERN(gather)
{
    out[ID] = in[scrambled(ID) & (n - 1)];
}

PATTERN(scatter)
{
    out[ID * 40503U & (n - 1)] = in[ID];
}

PATTERN(transpose)
{
    SHARED uint tile[16][17];
    uint x = LOCAL_X % 16, y = LOCAL_X / 16, across = GROUP_X % 64 * 16, down = GROUP_X / 64 * 16;
    tile[y][x] = in[(down + y) * 1024 + across + x];
    BARRIER();
    out[(across + y) * (n / 1024) + down + x] = tile[x][y];
}

PATTERN(naive_product)
{
    uint sum = 0;
    for (uint k = 0; k < 16; k++)
        sum += in[ID / 512 * 16 + k] * in[65536 + k * 512 + ID % 512];
    out[ID] = sum;
}

PATTERN(reduction)
{
    SHARED uint sums[THREADS];
    sums[LOCAL_X] = in[ID];
    for (uint half_way = THREADS / 2; half_way; half_way /= 2) {
        BARRIER();
        if (LOCAL_X < half_way)
            sums[LOCAL_X] += sums[LOCAL_X + half_way];
    }
    if (!LOCAL_X)
        out[GROUP_X] = sums[0];
}

PATTERN(table)
{
    SHARED uint table[THREADS];
    table[LOCAL_X] = scrambled(in[ID] + LOCAL_X);
    BARRIER();
    uint x = ID;
    for (uint i = 0; i < 160; i++)
        x = table[x % THREADS] + (x >> 3);
    out[ID] = x;
}

PATTERN(within_warps)
{
    SHARED uint values[THREADS];
    uint x = in[ID] + ID;
    for (uint i = 0; i < 8; i++) {
        values[LOCAL_X] = x;
        WAVE_BARRIER();
        x += values[(LOCAL_X & ~31) + (x + i) % 32];
        WAVE_BARRIER();
    }
    out[ID] = x;
}

PATTERN(own_counters)
{
    SHARED uint counters[8][THREADS];
    for (uint i = 0; i < 8; i++)
        counters[i][LOCAL_X] = 0;
    for (uint i = 0; i < 8; i++)
        counters[scrambled(in[ID] + ID + i) % 8][LOCAL_X]++;
    out[ID] = counters[ID % 8][LOCAL_X];
}

PATTERN(shared_histogram)
{
    SHARED uint bins[THREADS];
    bins[LOCAL_X] = 0;
    BARRIER();
    for (uint i = 0; i < 4; i++)
        ADD(&bins[scrambled(in[ID] + ID + i * n) % THREADS], 1);
    BARRIER();
    ADD(&out[LOCAL_X], bins[LOCAL_X]);
}

PATTERN(global_histogram)
{
    ADD(&out[scrambled(in[ID] + ID) % 4096], 1);
}

PATTERN(compaction)
{
    if (scrambled(ID) & 1)
        out[1 + ADD(out, 1)] = in[ID];
}

PATTERN(last_block)
{
    SHARED uint is_last;
    if (ID > 1)
        out[ID] = in[ID];
    FENCE();
    BARRIER();
    if (!LOCAL_X)
        is_last = ADD(out, 1) == n / THREADS - 1;
    FENCE();
    BARRIER();
    if (is_last && !LOCAL_X)
        out[1] = out[n / 2];
}
