#include "common.h"

kernel void tiled_gemm(global const float *a, global const float *b, global float *c, int n)
{
    local float tile_a[16][17], tile_b[16][17];
    int x = LOCAL_ID % 16, y = LOCAL_ID / 16;
    int row = __builtin_amdgcn_workgroup_id_y() * 16 + y, column = GROUP_ID * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        tile_a[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        tile_b[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        group_barrier();
        for (int k = 0; k < 16; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        group_barrier();
    }
    if (row < n && column < n)
        c[row * n + column] = sum;
}

kernel void scan(global const int *in, global int *out)
{
    local int sums[2][256];
    int from = 0;
    sums[0][LOCAL_ID] = in[GLOBAL_ID];
    for (int step = 1; step < 256; step *= 2, from ^= 1) {
        group_barrier();
        sums[from ^ 1][LOCAL_ID] = sums[from][LOCAL_ID] + (LOCAL_ID >= step ? sums[from][LOCAL_ID - step] : 0);
    }
    out[GLOBAL_ID] = sums[from][LOCAL_ID];
}

kernel void bitonic_sort(global long *keys)
{
    local long tile[256];
    tile[LOCAL_ID] = keys[GLOBAL_ID];
    for (uint size = 2; size <= 256; size *= 2) {
        for (uint stride = size / 2; stride; stride /= 2) {
            group_barrier();
            uint other = LOCAL_ID ^ stride;
            if (other > LOCAL_ID && (tile[LOCAL_ID] > tile[other]) == !(LOCAL_ID & size)) {
                long held = tile[other];
                tile[other] = tile[LOCAL_ID];
                tile[LOCAL_ID] = held;
            }
        }
    }
    group_barrier();
    keys[GLOBAL_ID] = tile[LOCAL_ID];
}

kernel void histogram(global const uchar *bytes, global uint *counts, local uint *bins, uint n)
{
    bins[LOCAL_ID] = 0;
    group_barrier();
    for (uint i = GLOBAL_ID; i < n; i += 65536)
        __atomic_fetch_add(&bins[bytes[i]], 1, __ATOMIC_RELAXED);
    group_barrier();
    __atomic_fetch_add(&counts[LOCAL_ID], bins[LOCAL_ID], __ATOMIC_RELAXED);
}

kernel void transpose_halves(global const half *in, global half_2 *out, int stride)
{
    local half tile[512];
    tile[LOCAL_ID] = in[GLOBAL_ID];
    tile[LOCAL_ID + 256] = in[GLOBAL_ID + stride];
    group_barrier();
    half_2 pair = {tile[LOCAL_ID * 7 % 512], tile[LOCAL_ID * 13 % 512]};
    half_2 more = {in[LOCAL_ID * 3], in[LOCAL_ID * 5]};
    out[GLOBAL_ID] = pair * more + out[GLOBAL_ID];
}

/* More loads in a row than the counters of older targets hold. */
kernel void many_loads(global const float *in, global float *out, local float *staged)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 24; i++)
        sum += in[GLOBAL_ID + i * 4096] * staged[LOCAL_ID * (i + 3)];
    out[GLOBAL_ID] = sum;
}
