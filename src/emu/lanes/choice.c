#include "emu/lanes/lanes.h"

#include <glib.h>

const lane_signature lane_signatures[LANE_OP_COUNT] = {
#define OP(name, result, a, b, c, dependence, ...)                                                 \
    {AS_##result, {AS_##a, AS_##b, AS_##c}, LANE_##dependence},
#include "emu/lanes/operations.def"
};

const simd_backend *simd_backend_for_host(void)
{
#ifdef __x86_64__
    const char *most = g_getenv("INFLIGHT_VECTORS");
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2") && g_strcmp0(most, simd_backend_portable.name) != 0;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") &&
                  g_strcmp0(most, simd_backend_avx2.name) != 0;
    if (avx2)
        return avx512 ? &simd_backend_avx512 : &simd_backend_avx2;
#endif
    return &simd_backend_portable;
}
