#include "kernel.cuh"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <curand_kernel.h>

template <class State, class T, class Draw> __device__ void draw(u32 seed, T *out, Draw next)
{
    State state;
    curand_init(seed, THREAD, 5, &state);
    for (int i = 0; i < 8; i++)
        out[8 * THREAD + i] = next(&state);
}
#define DRAW(State, function) draw<State>(*in, out, [](State *state) { return function(state); })

KERNEL(xorwow, u32, u32) { DRAW(curandStateXORWOW, curand); }
KERNEL(philox, u32, u32) { DRAW(curandStatePhilox4_32_10, curand); }
KERNEL(mrg32k3a, u32, double) { DRAW(curandStateMRG32k3a, curand_uniform_double); }
KERNEL(normal_doubles, u32, double) { DRAW(curandStatePhilox4_32_10, curand_normal_double); }
KERNEL(normal_floats, u32, float) { DRAW(curandStatePhilox4_32_10, curand_normal); } // f32 1e-6 4e-6

KERNEL(sobol, u32, float)
{
    curandStateScrambledSobol32 state;
    curand_init((u32 *)in, in[99], 1000 * THREAD, &state);
    for (int i = 0; i < 8; i++)
        out[8 * THREAD + i] = curand_uniform(&state);
}

// x lies in (-4, 4), and y in (0, 8).
#define APPLY(T, expression)                                                                       \
    for (int i = THREAD; i < 4096; i += 512) {                                                     \
        T x = (int)in[i] * (T)0x1p-29, y = in[i + 4096] * (T)0x1p-29;                              \
        out[i] = expression;                                                                       \
    }

KERNEL(sine_float, u32, float) { APPLY(float, sinf(x * 1e9f) + cosf(y)) }
KERNEL(logarithm_float, u32, float) { APPLY(float, logf(y) + log1pf(x + 4)) }
KERNEL(quotient_float, u32, float) { APPLY(float, x / y + sqrtf(y) + fmodf(x * 100, y)) }
KERNEL(exponential_float, u32, float) { APPLY(float, expf(x) + powf(y, x) + tanhf(y)) } // f32 5e-7 0
KERNEL(special_float, u32, float) { APPLY(float, erfcf(x) + tgammaf(y) + cbrtf(y)) } // f32 1e-6 0
KERNEL(sine_double, u32, double) { APPLY(double, sin(x * 1e30) + cospi(y)) }
KERNEL(exponential_double, u32, double) { APPLY(double, exp(x) + expm1(y) + erf(x)) } // f64 5e-16 0
KERNEL(power_double, u32, double) { APPLY(double, pow(y, x) + log2(y + 1)) } // f64 5e-16 0
KERNEL(special_double, u32, double) { APPLY(double, atan2(y, x) + hypot(x, y) + tgamma(y) + j0(y) + 1) } // f64 1e-15 0
KERNEL(halves, u32, __half2) { APPLY(float, __hfma2(__floats2half2_rn(x, y), __floats2half2_rn(y, 3), __habs2(__float2half2_rn(x)))) }
KERNEL(small_floats, u32, float) { APPLY(float, (float)__nv_fp8_e4m3(x * 99) + (float)(__nv_bfloat16(x) * __nv_bfloat16(y))) }

KERNEL(wide_integers, u64, u64)
{
    unsigned __int128 a = (unsigned __int128)in[THREAD] << 64 | in[THREAD + 512], b = in[THREAD + 1024] >> THREAD % 60;
    out[THREAD] = (u64)(a / b >> 9) ^ (u64)(a * a >> 64) ^ (long long)a % (int)(b | 1);
}

KERNEL(packed_integers, u32, u32)
{
    u32 a = in[THREAD], b = in[THREAD + 512];
    out[THREAD] = __vabsdiffu4(a, b) + __vaddss2(a, b) + __vcmpgtu4(a, b) + __vsadu2(a, b) + __vimax3_s16x2(a, b, ~a) + __byte_perm(a, b, a) + __dp4a(a, b, a);
}
