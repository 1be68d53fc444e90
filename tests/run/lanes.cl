/* Values that move between lanes. The host does the same through shared memory. */
#include "kernel.h"

#ifdef __AMDGCN__
#define ON_GPU(gpu, host) (gpu)
#else
#define ON_GPU(gpu, host) (host)

static uint from_thread(uint value, uint thread)
{
    SHARED uint all[THREADS];
    uint own = THREAD;
    all[own] = value;
    BARRIER();
    value = all[thread % THREADS];
    BARRIER();
    return value;
}

static ulong ballot(uint condition)
{
    ulong lanes = 0;
    for (uint lane = 0; lane < WAVE; lane++)
        lanes |= (ulong)from_thread(condition, THREAD / WAVE * WAVE + lane) << lane;
    return lanes;
}
#endif

#define LANE (THREAD % WAVE)
#define FROM(value, lane) from_thread(value, THREAD - LANE + (lane) % WAVE)
#define GPU(name, ...) __builtin_amdgcn_##name(__VA_ARGS__)

KERNEL(ballots)
{
    ulong lanes = ON_GPU(WAVE == 64 ? GPU(ballot_w64, IN(0) & 4) : (uint)GPU(ballot_w64, IN(0) & 4), ballot(IN(0) >> 2 & 1));
    OUT_WIDE(0) = lanes;
    OUT(2) = ON_GPU(GPU(mbcnt_hi, lanes >> 32, GPU(mbcnt_lo, lanes, 0)), __builtin_popcountl(lanes & ((1UL << LANE) - 1)));
    OUT(3) = ON_GPU(GPU(readfirstlane, IN(1)), FROM(IN(1), 0));
    OUT(4) = ON_GPU(GPU(readlane, IN(1), GROUP * 7), FROM(IN(1), GROUP * 7));
}

KERNEL(swizzles)
{
    uint value = IN(0);
    OUT(0) = ON_GPU(GPU(ds_swizzle, value, 0x101f), FROM(value, LANE ^ 4));
    OUT(1) = ON_GPU(GPU(ds_swizzle, value, 0x801b), FROM(value, LANE ^ 3));
    OUT(2) = ON_GPU(GPU(ds_swizzle, value, 0x0078), FROM(value, (LANE & ~7) | 3));
}

#if GENERATION >= 8
KERNEL(permutes)
{
    uint value = IN(0), other = (LANE & 32) | IN(1) % 32, next = (LANE & 32) | (LANE + 5) % 32;
    OUT(0) = ON_GPU(GPU(ds_bpermute, 4 * other, value), FROM(value, other));
    OUT(1) = ON_GPU(GPU(ds_permute, 4 * next, value), FROM(value, (LANE & 32) | (LANE - 5) % 32));
}

KERNEL(row_shifts)
{
    uint value = IN(0), within = LANE % 16;
    uint left = ON_GPU(0, FROM(value, LANE + 3)), right = ON_GPU(0, FROM(value, LANE - 2));
    uint mirrored = ON_GPU(0, FROM(value, LANE ^ 15));
    OUT(0) = ON_GPU(GPU(update_dpp, 7U, value, 0x103, 15, 15, 0), within < 13 ? left : 7);
    OUT(1) = IN(1) + ON_GPU(GPU(update_dpp, 0U, value, 0x112, 15, 15, 1), within >= 2 ? right : 0);
    OUT(2) = ON_GPU(GPU(update_dpp, 9U, value, 0x140, 5, 6, 0), 5 >> LANE / 16 & 6 >> within / 4 & 1 ? mirrored : 9);
    OUT(3) = ON_GPU(GPU(update_dpp, 0U, value, 0x125, 15, 15, 0), FROM(value, LANE - within + (within - 5) % 16));
}

/* The compiler turns this into a scan with DPP, permlane and readlane, in a way of its own for each target. */
KERNEL(scan_by_the_compiler)
{
    SHARED uint sums[THREADS];
    sums[THREAD] = 0;
    BARRIER();
    if (IN(1) % 4)
        OUT(0) = ATOMIC(add, &sums[ON_GPU(GPU(readfirstlane, THREAD / WAVE), THREAD / WAVE)], IN(0));
}
#endif

#if GENERATION >= 10
KERNEL(row_permutes)
{
    uint value = IN(0), chosen = 0x3c5a0f1e87d2b496UL >> LANE % 16 * 4 & 15;
    OUT(0) = ON_GPU(GPU(permlane16, 0, value, 0x87d2b496, 0x3c5a0f1e, 0, 0), FROM(value, (LANE & ~15) + chosen));
    OUT(1) = ON_GPU(GPU(permlanex16, 0, value, 0x87d2b496, 0x3c5a0f1e, 0, 0), FROM(value, (LANE & ~15 ^ 16) + chosen));
    OUT(2) = ON_GPU(GPU(mov_dpp8, value, 0x053977), FROM(value, LANE ^ 7));
}
#endif
