/* The rows follow the code sequences under "Memory Model" in LLVM's AMDGPUUsage. */
#include "isa/amdgpu/run/cache_bits.h"

#include "isa/amdgpu/features.h"

/* clang-format off */
#define WEAK     {RUN_WEAK,     RUN_SCOPE_LANE}
#define BLOCK    {RUN_RELAXED,  RUN_SCOPE_BLOCK}
#define DEVICE   {RUN_RELAXED,  RUN_SCOPE_DEVICE}
#define SYSTEM   {RUN_RELAXED,  RUN_SCOPE_SYSTEM}
#define VOLATILE {RUN_VOLATILE, RUN_SCOPE_SYSTEM}

/* Each list is by the number that a generation's two bits make. */
typedef struct {
    run_ordering loads_and_stores[4], atomics[4];
} orderings;

static const orderings
    by_glc =       {{WEAK, VOLATILE, WEAK,   VOLATILE}, {SYSTEM, SYSTEM, SYSTEM, SYSTEM}},
    /* In an atomic, sc0 only asks for the old value. */
    by_sc_bits =   {{WEAK, BLOCK,    DEVICE, VOLATILE}, {DEVICE, DEVICE, SYSTEM, SYSTEM}},
    /* With glc and dlc, where glc alone takes a load past only the first cache, or past both. */
    glc_skips_l0 = {{WEAK, BLOCK,    WEAK,   VOLATILE}, {SYSTEM, SYSTEM, SYSTEM, SYSTEM}},
    glc_skips_l1 = {{WEAK, SYSTEM,   WEAK,   VOLATILE}, {SYSTEM, SYSTEM, SYSTEM, SYSTEM}},
    /* The scope is the CU, the shader engine, the device or the system. */
    by_scope =     {{WEAK, BLOCK,    DEVICE, VOLATILE}, {BLOCK,  BLOCK,  DEVICE, SYSTEM}};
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

static const orderings *orderings_for(unsigned isa)
{
    if (amd_isa_has(isa, FEATURE_TEMPORAL_HINTS))
        return &by_scope;
    if (amd_isa_has(isa, FEATURE_SC_BITS))
        return &by_sc_bits;
    if (amd_isa_has(isa, FEATURE_DLC_BIT))
        return amd_isa_has(isa, FEATURE_L1_NEEDS_DLC) ? &glc_skips_l0 : &glc_skips_l1;
    return &by_glc;
}

run_ordering amd_data_share_ordering(const amd_insn *insn)
{
    return amd_modifier(insn, F_GDS) ? (run_ordering)DEVICE : (run_ordering)BLOCK;
}

run_ordering amd_ordering_of(const amd_insn *insn, bool is_atomic)
{
    if (insn->format->kind == AMD_DS && is_atomic)
        return amd_data_share_ordering(insn);
    const orderings *row = orderings_for(insn->isa);
    return (is_atomic ? row->atomics : row->loads_and_stores)[cache_bits(insn)];
}
