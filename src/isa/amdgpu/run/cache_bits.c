/* The rows follow the code sequences under "Memory Model" in LLVM's AMDGPUUsage. */
#include "isa/amdgpu/run/cache_bits.h"

/* clang-format off */
#define WEAK     {RUN_WEAK,     RUN_SCOPE_LANE}
#define BLOCK    {RUN_RELAXED,  RUN_SCOPE_BLOCK}
#define DEVICE   {RUN_RELAXED,  RUN_SCOPE_DEVICE}
#define SYSTEM   {RUN_RELAXED,  RUN_SCOPE_SYSTEM}
#define VOLATILE {RUN_VOLATILE, RUN_SCOPE_SYSTEM}

/* Each list is by the number that the generation's two bits make. */
static const struct {
    uint32_t isas;
    run_ordering loads_and_stores[4], atomics[4];
} generations[] = {
    /* glc */
    {ISAS(600, 90A),   {WEAK, VOLATILE, WEAK,   VOLATILE}, {SYSTEM, SYSTEM, SYSTEM, SYSTEM}},
    /* sc0 and sc1. In an atomic, sc0 only asks for the old value. */
    {ISAS(942, 950),   {WEAK, BLOCK,    DEVICE, VOLATILE}, {DEVICE, DEVICE, SYSTEM, SYSTEM}},
    /* glc and dlc */
    {ISAS(1010, 1030), {WEAK, BLOCK,    WEAK,   VOLATILE}, {SYSTEM, SYSTEM, SYSTEM, SYSTEM}},
    {ISAS(1100, 1150), {WEAK, SYSTEM,   WEAK,   VOLATILE}, {SYSTEM, SYSTEM, SYSTEM, SYSTEM}},
    /* scope: the CU, the shader engine, the device or the system */
    {ISAS(1200, 1200), {WEAK, BLOCK,    DEVICE, VOLATILE}, {BLOCK,  BLOCK,  DEVICE, SYSTEM}},
};
/* clang-format on */

/* A format has the fields of only one generation, and the others read as 0. */
static unsigned cache_bits(const amd_insn *insn)
{
    /* Together with slc, glc marks a non-temporal access. */
    bool has_glc = amd_get(insn, F_GLC) && !amd_get(insn, F_SLC);
    unsigned low = has_glc | amd_get(insn, F_SC0);
    unsigned high = amd_get(insn, F_DLC) | amd_get(insn, F_SC1);
    return low | high << 1 | amd_get(insn, F_SCOPE);
}

static run_ordering ordering_by_bits(const amd_insn *insn, bool is_atomic)
{
    unsigned bits = cache_bits(insn);
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++)
        if (amd_isa_in(insn->isa, generations[i].isas))
            return (is_atomic ? generations[i].atomics : generations[i].loads_and_stores)[bits];
    g_assert_not_reached();
}

run_ordering amd_data_share_ordering(const amd_insn *insn)
{
    return amd_modifier(insn, F_GDS) ? (run_ordering)DEVICE : (run_ordering)BLOCK;
}

run_ordering amd_ordering_of(const amd_insn *insn, bool is_atomic)
{
    if (insn->format->kind == AMD_DS && is_atomic)
        return amd_data_share_ordering(insn);
    return ordering_by_bits(insn, is_atomic);
}
