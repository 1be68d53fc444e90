// Timed regions that take no part in calibration. tools/timing/gpu.py gives the arguments.
// Plain loads hit L1, and __ldcg goes to L2.
#include <cuda_fp16.h>

#define REPEAT(count) _Pragma("unroll") for (int i = 0; i < count; i++)
#define LOOP(count) _Pragma("unroll 1") for (int trip = 0; trip < count; trip++)
#define REGION(name, ...)                                                                          \
    extern "C" __global__ void __launch_bounds__(512)                                              \
        name(const float *data, const Link *ring, float *sink, uint2 *times, int rounds)           \
    {                                                                                              \
        __shared__ __align__(16) float tile[4096];                                                 \
        const unsigned t = threadIdx.x, lane = t % 32;                                             \
        float f[8], a = data[t + 9000], b = data[t + 9600];                                        \
        double d[4], e = data[t + 10200];                                                          \
        unsigned u[8], k = __float_as_uint(data[t + 11000]), start, end, *words = (unsigned *)tile; \
        REPEAT(8) f[i] = data[t + 512 * i], u[i] = __float_as_uint(data[t + 512 * i + 4096]) + t;  \
        REPEAT(4) d[i] = data[t + 512 * i + 12000];                                                \
        for (unsigned i = t; i < 4096; i += blockDim.x)                                            \
            words[i] = (i + 32) % 4096;                                                            \
        LOOP(rounds) {                                                                             \
            __syncthreads();                                                                       \
            start = clock();                                                                       \
            __VA_ARGS__;                                                                           \
            end = clock();                                                                         \
        }                                                                                          \
        times[t] = {start, end};                                                                   \
        REPEAT(8) sink[t + 512 * i] = f[i] + __uint_as_float(u[i]) + d[i % 4];                     \
    }

struct Link {
    const Link *next;
};

__device__ inline const Link *follow_in_l2(const Link *link)
{
    return (const Link *)__ldcg((const unsigned long long *)link);
}

__device__ inline void mma(float *sum, const unsigned *a, unsigned b0, unsigned b1)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ inline void load_tiles(unsigned *to, const float *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row)) : "memory");
}

__device__ inline __half2 &halves(unsigned &word) { return *(__half2 *)&word; }

REGION(congruential, REPEAT(60) u[0] = u[0] * u[0] + 1013904223)
REGION(xorshift, REPEAT(20) u[0] ^= u[0] << 13, u[0] ^= u[0] >> 17, u[0] ^= u[0] << 5)
REGION(xorshift_wide, REPEAT(40) u[i % 8] ^= u[i % 8] << 13, u[i % 8] ^= u[i % 8] >> 7)
REGION(murmur, REPEAT(24) u[i % 3] = __funnelshift_l(u[i % 3] * k, u[i % 3] * k, 15) * 5 + 0xe6546b64)
REGION(quarter_rounds, REPEAT(32) u[i % 4] += u[4 + i % 4], u[4 + (i + 1) % 4] = __funnelshift_l(u[4 + (i + 1) % 4] ^ u[i % 4], u[4 + (i + 1) % 4] ^ u[i % 4], 7))
REGION(philox, REPEAT(10) { unsigned x = u[0], y = u[2]; u[0] = __umulhi(y, 0xcd9e8d57) ^ u[1] ^ k; u[1] = y * 0xcd9e8d57; u[2] = __umulhi(x, 0xd2511f53) ^ u[3] ^ (k + i); u[3] = x * 0xd2511f53; })
REGION(splitmix, { unsigned long long z = (unsigned long long)u[1] << 32 | u[0]; REPEAT(12) z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9; u[0] = z, u[1] = z >> 32; })
REGION(integer_division, REPEAT(6) u[i % 2] = u[i % 2] / (k >> 20) + u[2])
REGION(bit_counts, REPEAT(24) u[i % 4] += __popc(u[i % 4]) + __clz(u[(i + 1) % 4]))
REGION(sorting_network, REPEAT(40) { unsigned x = u[i % 8], y = u[(i * 3 + 1) % 8]; u[i % 8] = min(x, y); u[(i * 3 + 1) % 8] = max(x, y); })
REGION(horner, REPEAT(100) f[0] = f[0] * a + 1.0f / (i + 1))
REGION(two_chains, REPEAT(120) f[i % 2] = f[i % 2] * a + b)
REGION(outer_product, REPEAT(192) f[i % 8] += __uint_as_float(u[i / 8 % 8]) * (i & 1 ? a : b))
REGION(kahan, REPEAT(24) { float y = f[2 + i % 6] - f[1], s = f[0] + y; f[1] = (s - f[0]) - y; f[0] = s; })
REGION(mandelbrot_loop, LOOP(40) { float x = f[0] * f[0] - f[1] * f[1] + a; f[1] = 2 * f[0] * f[1] + b; f[0] = x; })
REGION(clamped, REPEAT(48) f[i % 4] = fminf(fmaxf(f[i % 4] * a, -3.0f), b))
REGION(half_pairs, REPEAT(96) halves(u[i % 6]) = __hfma2(halves(u[i % 6]), halves(u[6]), halves(u[7])))
REGION(double_horner, REPEAT(48) d[0] = d[0] * e + 0.5)
REGION(double_wide, REPEAT(96) d[i % 4] = d[i % 4] * e + d[(i + 2) % 4])
REGION(double_and_single, REPEAT(48) d[i % 2] = d[i % 2] * e + e, f[i % 4] = f[i % 4] * a + b, u[i % 2] ^= u[i % 2] >> 3)
REGION(double_division, REPEAT(4) d[0] = d[0] / e)
REGION(widen_and_narrow, REPEAT(16) f[i % 2] = (float)(f[i % 2] * e))
REGION(to_integer_and_back, REPEAT(32) f[i % 4] = (float)((int)(f[i % 4] * a) ^ 1))
REGION(to_half_and_back, REPEAT(32) f[i % 4] = __half2float(__float2half(f[i % 4])) * a)
REGION(floors, REPEAT(32) f[i % 8] -= floorf(f[i % 8] * b))
REGION(exponentials, REPEAT(16) f[0] = __expf(-f[0]))
REGION(sigmoids, REPEAT(24) f[i % 8] = __fdividef(1, 1 + __expf(-f[i % 8])))
REGION(rotations, REPEAT(16) f[i % 4] = __sinf(f[i % 4]) * a + __cosf(f[i % 4]) * b)
REGION(gravity, REPEAT(12) { float x = f[i % 4] - a, y = f[4 + i % 2] - b, r = rsqrtf(x * x + y * y + 0.01f); f[6] += x * r * r * r; f[7] += y * r * r * r; f[i % 4] += f[6]; })
REGION(logarithms, REPEAT(4) f[i % 2] = logf(f[i % 2] + 2))
REGION(exact_roots, REPEAT(8) f[0] = sqrtf(f[0] + a))
REGION(warp_sums, REPEAT(15) f[0] += __shfl_xor_sync(~0u, f[0], 1 << i % 5))
REGION(warp_scan, REPEAT(20) { unsigned x = __shfl_up_sync(~0u, u[i % 4], 1 << i / 4); if (lane >= 1 << i / 4) u[i % 4] += x; })
REGION(broadcasts, REPEAT(32) f[i % 4] += __shfl_sync(~0u, f[7], i) * a; f[7] = f[0])
REGION(ballots, REPEAT(16) u[0] += __popc(__ballot_sync(~0u, u[0] & 1 << i)))
REGION(shared_sum, REPEAT(32) f[i % 4] += tile[t + 96 * i])
REGION(shared_columns, REPEAT(16) f[0] += tile[lane * 32 + i * 33 % 32 * 65])
REGION(shared_pairs, REPEAT(24) f[i % 2] += tile[t * 2 + 67 * i])
REGION(shared_vectors, REPEAT(16) { float4 v = ((float4 *)tile)[t + 32 * i]; f[0] += v.x, f[1] += v.y, f[2] += v.z, f[3] += v.w; })
REGION(shared_chase, { unsigned at = t; REPEAT(24) at = words[at]; u[0] += at; })
REGION(shared_exchange, REPEAT(6) { tile[t + i % 2 * 512] = f[0]; __syncthreads(); f[0] += tile[(t ^ 1) + i % 2 * 512]; })
REGION(tile_product, LOOP(8) { REPEAT(8) { float x = tile[t / 16 * 17 + i + trip * 8], y = tile[2048 + (i + trip * 8) * 16 + t % 16]; f[i % 2] += x * y; } })
REGION(stencil, REPEAT(6) f[i] += tile[t + i * 520] + tile[t + i * 520 + 2] - 2 * tile[t + i * 520 + 1])
REGION(global_sum, REPEAT(16) f[i % 2] += data[t + 512 * i])
REGION(global_vectors, REPEAT(8) { float4 v = ((const float4 *)data)[t + 512 * i]; f[0] += v.x * v.y, f[1] += v.z * v.w; })
REGION(global_strided, REPEAT(8) f[0] += data[lane * 8 + 256 * i])
REGION(l2_sum, REPEAT(8) f[0] += __ldcg(data + t + 512 * i))
REGION(l2_loop, LOOP(6) { f[0] = f[0] * a + __ldcg(data + t + 512 * trip); })
REGION(l2_behind_work, { float x = __ldcg(data + t); REPEAT(50) f[0] = f[0] * a + b; f[0] += x; REPEAT(30) f[0] = f[0] * a + x; })
REGION(scaled_copy, REPEAT(6) sink[t + 512 * i + 8192] = a * data[t + 512 * i] + f[i])
REGION(chase_l1, { const Link *at = ring; REPEAT(20) at = at->next; u[0] += (size_t)at; })
REGION(chase_l2_loop, { const Link *at = ring; LOOP(12) at = follow_in_l2(at); u[0] += (size_t)at; })
REGION(chase_and_hash, { const Link *at = ring; REPEAT(8) { at = follow_in_l2(at); for (int j = 0; j < 12; j++) u[1] = u[1] * u[1] + (unsigned)(size_t)at; } })
REGION(mma_chain, REPEAT(16) mma(f, u, u[4], u[5]))
REGION(mma_pair, REPEAT(32) mma(f + i % 2 * 4, u, u[4 + i % 2], u[6]))
REGION(mma_from_shared, REPEAT(8) { load_tiles(u, tile + lane * 4 + 128 * i); mma(f, u, u[4], u[5]); mma(f + 4, u, u[6], u[7]); })
REGION(mma_and_scale, REPEAT(8) { mma(f, u, u[4], u[5]); f[4] += __expf(f[0]), f[5] += __expf(f[1]); f[2] *= a; })
REGION(softmax_row, { float top = f[0]; REPEAT(8) top = fmaxf(top, f[i]); REPEAT(5) top = fmaxf(top, __shfl_xor_sync(~0u, top, 1 << i)); float sum = 0; REPEAT(8) sum += f[i] = __expf(f[i] - top); REPEAT(5) sum += __shfl_xor_sync(~0u, sum, 1 << i); REPEAT(8) f[i] = __fdividef(f[i], sum); })
REGION(everything, REPEAT(6) { f[0] += tile[t + 64 * i] * data[t + 512 * i]; d[0] = d[0] * e + f[1]; u[0] = u[0] * k + __shfl_down_sync(~0u, u[1], 1 + i); f[1] = rsqrtf(f[1] + f[0]); })
REGION(eight_chains, REPEAT(128) f[i % 8] = f[i % 8] * a + 0.25f)
REGION(eight_sums, REPEAT(232) f[i % 8] += i & 8 ? a : b)
REGION(eight_products, REPEAT(72) f[i % 8] *= a)
REGION(wide_sums, { unsigned long long z = u[0]; REPEAT(24) z += (unsigned long long)u[1 + i % 4] * (unsigned)z; u[0] = z ^ z >> 32; })
REGION(double_sums, REPEAT(64) d[i % 4] += e)
REGION(reciprocals, REPEAT(40) f[i % 5] = __fdividef(a, f[i % 5] + b))
REGION(shuffled_doubles, REPEAT(10) d[0] += __shfl_down_sync(~0u, d[0], 16 >> i % 5))
REGION(l2_and_shared, REPEAT(4) f[i] += __ldcg(data + t + 640 * i) * tile[t + 32 * i] + tile[lane + i])
