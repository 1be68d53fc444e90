/* The rows follow the text and the code sequences under "Memory Model" in LLVM's AMDGPUUsage. */
#include "isa/amdgpu/run/cache_bits.h"

#include "isa/amdgpu/features.h"
#include "isa/amdgpu/run/translate.h"

/* clang-format off */
#define WEAK(scope) {RUN_WEAK, RUN_SCOPE_##scope}
#define ONE_CU   {RUN_RELAXED,  RUN_SCOPE_LANE}
#define BLOCK    {RUN_RELAXED,  RUN_SCOPE_BLOCK}
#define DEVICE   {RUN_RELAXED,  RUN_SCOPE_DEVICE}
#define SYSTEM   {RUN_RELAXED,  RUN_SCOPE_SYSTEM}
#define VOLATILE {RUN_VOLATILE, RUN_SCOPE_SYSTEM}

enum { INNER = AMD_INNER_CACHE, OUTER = AMD_OUTER_CACHE, BOTH = INNER | OUTER };

/* gfx6 to gfx90a: glc. */
#define ONE_LEVEL(invalidation) {                                                                  \
    .vector_caches = INNER,                                                                        \
    .skipped = {0,            BOTH},                                                               \
    .loads =   {WEAK(LANE),   VOLATILE},                                                           \
    .stores =  {WEAK(DEVICE), VOLATILE},                                                           \
    .atomics = {SYSTEM,       SYSTEM},                                                             \
    .advice = {.inner_name = "L1", .invalidate = {invalidation, invalidation},                     \
               .load_bits = {"glc", "glc"}, .scalar_bits = "glc",                                  \
               .barrier = {"s_waitcnt vmcnt(0)\ns_barrier",                                        \
                           "s_waitcnt vmcnt(0)\ns_barrier\n" invalidation}}}

static const amd_cache_model gfx6 = ONE_LEVEL("buffer_wbinvl1"), gfx7 = ONE_LEVEL("buffer_wbinvl1_vol");

/* sc0 and sc1. In an atomic, sc0 only asks for the old value. */
static const amd_cache_model gfx942 = {
    .vector_caches = BOTH,
    .marks_group_scope = true,
    .skipped = {0,           INNER,  BOTH,   BOTH},
    .loads =   {WEAK(LANE),  BLOCK,  DEVICE, VOLATILE},
    .stores =  {WEAK(BLOCK), BLOCK,  DEVICE, VOLATILE},
    .atomics = {DEVICE,      DEVICE, SYSTEM, SYSTEM},
    .advice = {.inner_name = "L1", .outer_name = "L2",
               .invalidate = {"buffer_inv sc0", "buffer_inv sc1"},
               .load_bits = {"sc0", "sc1"}, .store_bits = {"sc0", "sc1"}, .scalar_bits = "glc",
               .write_back = "buffer_wbl2 sc1\ns_waitcnt vmcnt(0)",
               .barrier = {"s_waitcnt vmcnt(0)\ns_barrier", "s_waitcnt vmcnt(0)\ns_barrier\nbuffer_inv sc0"}}};

#define RDNA_ADVICE(device_bits) {                                                                 \
    .inner_name = "L0", .outer_name = "L1",                                                        \
    .invalidate = {"buffer_gl0_inv", "buffer_gl1_inv\nbuffer_gl0_inv"},                            \
    .load_bits = {"glc", device_bits}, .scalar_bits = (device_bits),                               \
    .barrier = {"s_waitcnt_vscnt null, 0x0\ns_barrier",                                            \
                "s_waitcnt vmcnt(0)\ns_waitcnt_vscnt null, 0x0\ns_barrier\nbuffer_gl0_inv"}}

/* glc and dlc. On gfx10 each takes a load past one cache, and on gfx11 glc takes it past both. */
static const amd_cache_model gfx10 = {
    .vector_caches = BOTH,
    .skipped = {0,            INNER,  OUTER,        BOTH},
    .loads =   {WEAK(LANE),   BLOCK,  WEAK(LANE),   VOLATILE},
    .stores =  {WEAK(DEVICE), DEVICE, WEAK(DEVICE), VOLATILE},
    .atomics = {SYSTEM,       SYSTEM, SYSTEM,       SYSTEM},
    .advice = RDNA_ADVICE("glc dlc")};

static const amd_cache_model gfx11 = {
    .vector_caches = BOTH,
    .skipped = {0,            BOTH,   0,            BOTH},
    .loads =   {WEAK(LANE),   SYSTEM, WEAK(LANE),   VOLATILE},
    .stores =  {WEAK(DEVICE), SYSTEM, WEAK(DEVICE), VOLATILE},
    .atomics = {SYSTEM,       SYSTEM, SYSTEM,       SYSTEM},
    .advice = RDNA_ADVICE("glc")};

/* The scope is the CU, the shader engine, the device or the system. */
#define SCOPES {"scope:SCOPE_SE", "scope:SCOPE_DEV"}
#define SPLIT_BARRIER "s_wait_storecnt 0x0\ns_barrier_signal -1\ns_barrier_wait -1"
static const amd_cache_model gfx12 = {
    .vector_caches = BOTH,
    .skipped = {0,          INNER, BOTH,   BOTH},
    .loads =   {WEAK(LANE), BLOCK, DEVICE, VOLATILE},
    .stores =  {WEAK(LANE), BLOCK, DEVICE, VOLATILE},
    .atomics = {ONE_CU,     BLOCK, DEVICE, SYSTEM},
    .advice = {.inner_name = "L0", .outer_name = "L1",
               .invalidate = {"global_inv scope:SCOPE_SE", "global_inv scope:SCOPE_DEV"},
               .load_bits = SCOPES, .store_bits = SCOPES, .atomic_bits = SCOPES,
               .scalar_bits = "scope:SCOPE_DEV",
               .barrier = {SPLIT_BARRIER, "s_wait_loadcnt 0x0\n" SPLIT_BARRIER "\nglobal_inv scope:SCOPE_SE"}}};
/* clang-format on */

const amd_cache_model *amd_cache_model_of(unsigned isa)
{
    if (amd_isa_has(isa, FEATURE_TEMPORAL_HINTS))
        return &gfx12;
    if (amd_isa_has(isa, FEATURE_SC_BITS))
        return &gfx942;
    if (amd_isa_has(isa, FEATURE_DLC_BIT))
        return amd_isa_has(isa, FEATURE_L1_NEEDS_DLC) ? &gfx10 : &gfx11;
    return amd_isa_has(isa, FEATURE_VOLATILE_LINES) ? &gfx7 : &gfx6;
}

/* A format has the fields of only one generation, and the others read as 0. */
static unsigned cache_bits(const amd_insn *insn)
{
    unsigned low = amd_get(insn, F_GLC) | amd_get(insn, F_SC0);
    unsigned high = amd_get(insn, F_DLC) | amd_get(insn, F_SC1);
    return low | high << 1 | amd_get(insn, F_SCOPE);
}

/* The scalar instructions of gfx942 still have glc, with which Tensile passes its flags. */
static const amd_cache_model *model_for_bits(const amd_insn *insn)
{
    const amd_cache_model *model = amd_cache_model_of(insn->isa);
    return model == &gfx942 && insn->format->kind == AMD_SMEM ? &gfx7 : model;
}

run_ordering amd_data_share_ordering(const amd_insn *insn)
{
    return amd_modifier(insn, F_GDS) ? (run_ordering)DEVICE : (run_ordering)BLOCK;
}

run_ordering amd_ordering_of(const amd_insn *insn, run_access_kind kind, bool is_split)
{
    if (insn->format->kind == AMD_DS) {
        run_ordering ordering = amd_data_share_ordering(insn);
        return (run_ordering){kind == RUN_ATOMIC ? ordering.semantics : RUN_WEAK, ordering.scope};
    }

    const amd_cache_model *model = model_for_bits(insn);
    const run_ordering *const lists[] = {
        [RUN_LOAD] = model->loads, [RUN_STORE] = model->stores, [RUN_ATOMIC] = model->atomics};
    run_ordering ordering = lists[kind][cache_bits(insn)];

    /* No other cache sees into the scalar one, and nothing else updates it. */
    if (insn->format->kind == AMD_SMEM && ordering.semantics == RUN_WEAK)
        return (run_ordering){kind == RUN_LOAD ? RUN_READ_ONLY : RUN_WEAK, RUN_SCOPE_LANE};
    /* Together with slc, glc marks a non-temporal access. */
    if (kind != RUN_ATOMIC && amd_get(insn, F_SLC))
        ordering.semantics = RUN_WEAK;
    if (!is_split)
        ordering.scope = MAX(ordering.scope, RUN_SCOPE_BLOCK);
    return ordering;
}

unsigned amd_caches_of_load(const amd_insn *insn)
{
    if (insn->format->kind == AMD_DS)
        return 0;
    unsigned skipped = model_for_bits(insn)->skipped[cache_bits(insn)];
    unsigned caches = amd_cache_model_of(insn->isa)->vector_caches & ~skipped;
    bool is_scalar = insn->format->kind == AMD_SMEM;
    return is_scalar && caches & INNER ? caches ^ INNER ^ AMD_SCALAR_CACHE : caches;
}

static unsigned caches_controlled(const amd_insn *insn, bool writes_back)
{
    const amd_meaning *meaning = amd_meaning_of(insn->row);
    if (meaning->translate != amd_run_cache_control ||
        writes_back != !!(meaning->detail & AMD_WRITES_BACK))
        return 0;
    if (meaning->detail & AMD_BY_SCOPE)
        return amd_cache_model_of(insn->isa)->skipped[cache_bits(insn)];
    return meaning->detail & ~AMD_WRITES_BACK;
}

unsigned amd_caches_invalidated(const amd_insn *insn)
{
    return caches_controlled(insn, false);
}

unsigned amd_caches_written_back(const amd_insn *insn)
{
    return caches_controlled(insn, true) & ~AMD_INNER_CACHE;
}
