#include "common.h"

/* A chain that accumulates, feeds the VALU, feeds itself, and is stored. */
#define CHAIN(name, Input, Sum, multiply)                                                          \
    kernel void name(global const Input *in, global Sum *out, int rounds)                          \
    {                                                                                              \
        Input a = in[LOCAL_ID], b = in[LOCAL_ID + 64];                                             \
        Sum sum = out[LOCAL_ID];                                                                   \
        for (int i = 0; i < rounds; i++) {                                                         \
            sum = multiply(a, b, sum);                                                             \
            b = in[LOCAL_ID + i * 64];                                                             \
        }                                                                                          \
        sum = multiply(a, a, multiply(b, b, sum + sum));                                           \
        union {                                                                                    \
            Sum sum;                                                                               \
            Input input;                                                                           \
        } result = {sum};                                                                          \
        out[LOCAL_ID] = multiply(result.input, b, sum);                                            \
    }

#define MFMA(shape, a, b, c) __builtin_amdgcn_mfma_##shape(a, b, c, 0, 0, 0)

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#define F32_4(a, b, c) MFMA(f32_4x4x1f32, a, b, c)
#define F32_16(a, b, c) MFMA(f32_16x16x4f32, a, b, c)
#define F32_32(a, b, c) MFMA(f32_32x32x1f32, a, b, c)
#define F16_4(a, b, c) MFMA(f32_4x4x4f16, a, b, c)
#define F16_16(a, b, c) MFMA(f32_16x16x16f16, a, b, c)
#define F16_32(a, b, c) MFMA(f32_32x32x8f16, a, b, c)
#define F16_BLOCKS(a, b, c) MFMA(f32_32x32x4f16, a, b, c)
#define I8_16(a, b, c) MFMA(i32_16x16x4i8, a, b, c)
CHAIN(f32_4, float, float_4, F32_4)
CHAIN(f32_16, float, float_4, F32_16)
CHAIN(f32_32, float, float_32, F32_32)
CHAIN(f16_4, half_4, float_4, F16_4)
CHAIN(f16_16, half_4, float_4, F16_16)
CHAIN(f16_32, half_4, float_16, F16_32)
CHAIN(f16_blocks, half_4, float_32, F16_BLOCKS)
CHAIN(i8_16, int, int_16, I8_16)
#define DOT(a, b, c) __builtin_amdgcn_fdot2(a, b, c, false)
CHAIN(dot_products, half_2, float, DOT)
#endif

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#define F64_4(a, b, c) MFMA(f64_4x4x4f64, a, b, c)
#define F64_16(a, b, c) MFMA(f64_16x16x4f64, a, b, c)
CHAIN(f64_4, double, double, F64_4)
CHAIN(f64_16, double, double_4, F64_16)
#endif

#if defined(__gfx942__) || defined(__gfx950__)
#define FP8(a, b, c) MFMA(f32_32x32x16_fp8_fp8, a, b, c)
#define SPARSE(a, b, c) __builtin_amdgcn_smfmac_f32_16x16x32_f16(a, b.xyzwxyzw, c, LOCAL_ID, 0, 0)
CHAIN(fp8_32, long, float_16, FP8)
CHAIN(sparse, half_4, float_4, SPARSE)

kernel void straight_to_lds(global int *data, global const int *kept)
{
    local int tile[256];
    __builtin_amdgcn_global_load_lds(data + GLOBAL_ID, tile + (LOCAL_ID & ~63), 4, 0, 0);
    group_barrier();
    int packed = __builtin_amdgcn_cvt_pk_fp8_f32(tile[255 - LOCAL_ID], 2, *kept, true);
    data[GLOBAL_ID] = packed * 3;
}
#endif

#ifdef __gfx950__
#define DEEP(a, b, c) MFMA(f32_16x16x32_f16, a, b, c)
#define SCALED(a, b, c) __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(a, b, c, 0, 0, 0, LOCAL_ID, 0, LOCAL_ID)
#define FP4(a, b, c) __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(a, b, c, 4, 4, 0, 0, 0, 0)
CHAIN(deep, half_8, float_4, DEEP)
CHAIN(scaled, int_8, float_16, SCALED)
#ifdef __OPTIMIZE__ /* at -O0 LLVM prints this one in a form that it cannot assemble */
CHAIN(fp4, int_8, float_16, FP4)
#endif
#endif

#if defined(__GFX11__) && !defined(WAVE64)
CHAIN(wmma, half_16, float_8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
#elif defined(__GFX11__)
#define WMMA(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w64(a, b, c)
CHAIN(wmma, half_16, float_4, WMMA)
#elif defined(__GFX12__) && !defined(WAVE64)
CHAIN(wmma, half_8, float_8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#elif defined(__GFX12__)
CHAIN(wmma, half_4, float_4, __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12)
#endif

kernel void present_on_every_target(global float *out)
{
    out[GLOBAL_ID] *= 2;
}
