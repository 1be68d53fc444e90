#include "common.h"

kernel void divide(global double *x, global const double *y, global float *z, global long *n)
{
    uint i = GLOBAL_ID;
    x[i] = __builtin_sqrt(x[i]) / y[i];
    z[i] = __builtin_exp2f(z[i]) / __builtin_sqrtf(z[i + 1]) + __builtin_amdgcn_sinf(z[i + 2]);
    n[i] = n[i] / n[i + 1] + (ulong)n[i + 2] % (ulong)n[0];
}

kernel void wide_vectors(global float_4 *a, global const float_4 *b, constant float *weights, int rounds)
{
    float_4 value = a[GLOBAL_ID];
    for (int i = 0; i < rounds; i++) {
        a[GLOBAL_ID + i * 256] = value;
        value = value.yzwx * b[i + LOCAL_ID] + weights[i];
    }
}

kernel void narrow_types(global uchar_4 *pixels, global short *levels, global half *scale)
{
    uint i = GLOBAL_ID;
    uchar_4 pixel = pixels[i] + pixels[i + 1].wzyx;
    levels[i] = (short)(levels[i] * pixel.x - (levels[i + 9] >> (pixel.y & 7)));
    scale[i] = (half)1 / (scale[i] + (half)pixel.z);
    pixels[i] = pixel;
}

kernel void hash(global ulong *state, ulong seed)
{
    ulong value = state[GLOBAL_ID] ^ seed;
    for (int round = 0; round < 4; round++)
        value = (value ^ value >> 31) * 0x9e3779b97f4a7c15 + __builtin_popcountl(value);
    state[GLOBAL_ID] = value;
}

kernel void across_lanes(global int *values, global const int *table)
{
    int value = values[GLOBAL_ID];
    int first = __builtin_amdgcn_readfirstlane(value * 3);
    value += table[first] + __builtin_amdgcn_readlane(value + 1, first & 31);
    value += __builtin_amdgcn_ds_swizzle(value, 0x041f);
#if !defined(__GFX6__) && !defined(__GFX7__)
    value += __builtin_amdgcn_update_dpp(0, value, 0x111, 15, 15, true);
    value += __builtin_amdgcn_update_dpp(0, value, 0x112, 15, 15, true);
    value ^= __builtin_amdgcn_ds_bpermute(value * 4, value);
#endif
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
    if (value > 9)
        value += __builtin_amdgcn_permlanex16(value, value, 0x76543210, 0xfedcba98, false, false);
#endif
    values[GLOBAL_ID] = value + (int)__builtin_amdgcn_ballot_w64(value > 5);
}

#if defined(__GFX11__) || defined(__GFX12__)
#define CLOCK() __builtin_amdgcn_s_getreg(29 | 19 << 11)
#else
#define CLOCK() __builtin_amdgcn_s_memtime()
#endif

kernel void timed(global ulong *out)
{
    ulong start = CLOCK();
    __builtin_amdgcn_s_setreg(1 | 3 << 11, 3);
    out[LOCAL_ID] = __builtin_amdgcn_s_getreg(1 | 3 << 11) + CLOCK() - start;
}
