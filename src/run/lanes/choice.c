#include "run/lanes/lanes.h"

#include <glib.h>

const lane_signature lane_signatures[LANE_OP_COUNT] = {
#define OP(name, result, a, b, c, dependence, ...)                                                 \
    {AS_##result, {AS_##a, AS_##b, AS_##c}, LANE_##dependence},
#include "run/lanes/operations.def"
};

const lane_kit *lane_kit_for_host(void)
{
#ifdef __x86_64__
    const char *most = g_getenv("INFLIGHT_VECTORS");
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2") && g_strcmp0(most, lane_kit_portable.name) != 0;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") && g_strcmp0(most, lane_kit_avx2.name) != 0;
    if (avx2)
        return avx512 ? &lane_kit_avx512 : &lane_kit_avx2;
#endif
    return &lane_kit_portable;
}
