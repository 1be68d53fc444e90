/* The rules that need the emulator. Each example starts with the command that shows it. */
#include "diag/examples.h"
#include "diag/rules.h"

#define CHECKED(block) "; inflight check FILE --block " #block "\n"
#define RUN(grid, block)                                                                           \
    "; inflight run FILE --grid " #grid " --block " #block " --arg u32[256]=0\n"
#define OFFSET I("v_lshlrev_b32 v1, 2, v0")
#define BUFFER I("s_load_dwordx2 s[4:5], s[0:1], 0x0") OFFSET I("s_waitcnt lgkmcnt(0)")
#define WITH_BUFFER(target, body, settings)                                                        \
    KERNEL_WITH(target, BUFFER body, 4, I(".amdhsa_kernarg_size 8") settings)
#define READ_MIRRORED I("v_xor_b32 v2, 0x1fc, v1") I("ds_read_b32 v3, v2")
#define LOAD_MIRRORED I("v_xor_b32 v2, 0x1fc, v1") I("global_load_dword v3, v2, s[4:5]")
#define STORE I("global_store_dword v1, v0, s[4:5]")
#define ANNOUNCE_AND_READ                                                                          \
    I("v_mov_b32 v2, 0")                                                                           \
    I("global_atomic_add v3, v2, v0, s[4:5] offset:512 glc")                                       \
    I("s_waitcnt vmcnt(0)") I("global_load_dword v3, v2, s[4:5]")
#define OWN_WORD I("v_lshl_add_u32 v1, s2, 2, v1")
#define STORE_LOADED I("s_waitcnt lgkmcnt(0)") I("global_store_dword v1, v2, s[4:5]")
#define SCRATCH(bytes)                                                                             \
    I(".amdhsa_private_segment_fixed_size " #bytes) I(".amdhsa_enable_private_segment 1")

#define RUN_PTX(grid) "// inflight run FILE --grid " #grid " --arg u32[256]=0\n"
#define STORE_SHARED I("st.shared.u32 [%s], %t;")
#define READ_NEIGHBOUR I("xor.b32 %s, %s, 4;") I("ld.shared.u32 %v, [%s];")
#define START_BULK_STORE                                                                           \
    I("cp.async.bulk.global.shared::cta.bulk_group [%g], [tile], 16;")                             \
    I("cp.async.bulk.commit_group;")
#define BULK_STORE START_BULK_STORE I("cp.async.bulk.wait_group 0;")
#define FILL_TILE I("st.shared.v4.u32 [tile], {1, 2, 3, 4};")
#define FIRST_WRITES                                                                               \
    I("mov.u32 %v, %ctaid.x;") I("setp.eq.u32 %p, %v, 0;") I("@%p st.global.u32 [%g], 7;")
#define SECOND_READS I("atom.global.add.u32 %v, [%g+4], 1;") I("@!%p ld.global.u32 %v, [%g];")
#define SHUFFLE_AND_STORE I("shfl.sync.idx.b32 %v, %t, 31, 31, -1;") I("st.global.u32 [%g], %v;")
#define ARRIVE I("mbarrier.arrive.shared.b64 _, [tile];")

#define IN_PTX(section) "the PTX ISA, \"" section "\""
#define MEMORY_MODELS "LLVM's AMDGPUUsage, \"Memory Model\"; " IN_PTX("Memory Consistency Model")
#define PTX_SOURCE(section) "The PTX ISA, \"" section "\""

/* clang-format off */
const ifl_rule run_rules[RULE_FIRST_INLINE] = {
    [RULE_PENDING_AT_BARRIER] = {
        "wait/pending-at-barrier", "An access is still in flight at the barrier that should order it.",
        "A barrier waits for waves, and not for their memory accesses. Sharing LDS takes write, wait,\n"
        "barrier, read. From gfx10 a global store needs a wait too, on the store counter.",
        CHECKED(128) KERNEL("gfx1030", OFFSET I("ds_write_b32 v1, v0") I("s_barrier") READ_MIRRORED, 4),
        CHECKED(128) KERNEL("gfx1030", OFFSET I("ds_write_b32 v1, v0") I("s_waitcnt lgkmcnt(0)") I("s_barrier") READ_MIRRORED, 4),
        .source = MEMORY_MODELS},
    [RULE_PENDING_COPY] = {
        "wait/pending-copy", "An access overlaps a copy that is still in flight.",
        "A load to LDS counts in vmcnt, and keeps no order with DS instructions. In PTX, cp.async, bulk\n"
        "copies and wgmma have their wait_group or mbarrier. Wait before reading what one writes, or\n"
        "overwriting what it reads. On AMD, also wait for earlier reads before a copy overwrites them.",
        CHECKED(64) WITH_BUFFER("gfx900", I("s_mov_b32 m0, 0") I("s_nop 0") I("global_load_dword v1, s[4:5] lds") I("ds_read_b32 v2, v1"), LDS(256)),
        CHECKED(64) WITH_BUFFER("gfx900", I("s_mov_b32 m0, 0") I("s_nop 0") I("global_load_dword v1, s[4:5] lds") I("s_waitcnt vmcnt(0)") I("ds_read_b32 v2, v1"), LDS(256)),
        .source = "LLVM's SIInsertWaitcnts, on LDS DMA; " IN_PTX("cp.async")},
    [RULE_PENDING_AT_FLAG] = {
        "wait/pending-at-flag", "A store is still in flight at the atomic that tells other workgroups of it.",
        "Accesses to different addresses reach memory in any order, so another workgroup can see the\n"
        "flag and still read the old data. A release fence has the wait that this needs.",
        RUN(2, 1) WITH_BUFFER("gfx900", OWN_WORD STORE ANNOUNCE_AND_READ, ),
        RUN(2, 1) WITH_BUFFER("gfx900", OWN_WORD STORE I("s_waitcnt vmcnt(0)") ANNOUNCE_AND_READ, ),
        .source = MEMORY_MODELS},
    [RULE_PENDING_AT_EXIT] = {
        "wait/pending-at-exit", "A thread ends while its bulk store may still be reading shared memory.",
        "Shared memory is given to another block when this one ends. Only the thread that made the\n"
        "copy can wait for it, and a wait with .read is enough.",
        PTX(1, FILL_TILE I("fence.proxy.async;") START_BULK_STORE),
        PTX(1, FILL_TILE I("fence.proxy.async;") BULK_STORE),
        .source = PTX_SOURCE("cp.async.bulk.wait_group")},
    [RULE_SHARED_RACE] = {
        "barrier/lds-race", "Two waves access the same LDS, one writes, and no barrier lies between.",
        "Waves run in any order, so the result depends on which gets there first. One wave's own\n"
        "accesses stay in order. Atomics do not race with each other, and stores of equal values\n"
        "show only with --pedantic. One volatile or atomic side excuses nothing. Between two volatile\n"
        "accesses it is a warning, unless the load polls a flag. In AMD code, check also leaves to\n"
        "--pedantic a prefetch whose value is dropped, as in the last trip of a pipelined loop.",
        CHECKED(128) KERNEL("gfx900", OFFSET I("ds_write_b32 v1, v0") I("s_waitcnt lgkmcnt(0)") READ_MIRRORED, 4),
        CHECKED(128) KERNEL("gfx900", OFFSET I("ds_write_b32 v1, v0") I("s_waitcnt lgkmcnt(0)") I("s_barrier") READ_MIRRORED, 4),
        .source = MEMORY_MODELS},
    [RULE_GLOBAL_RACE] = {
        "barrier/global-race", "Two waves of a workgroup access the same global memory with no barrier between.",
        "As for LDS, at least one of them writes, and the result depends on which gets there first.",
        RUN(1, 128) WITH_BUFFER("gfx900", STORE I("s_waitcnt vmcnt(0)") LOAD_MIRRORED, ),
        RUN(1, 128) WITH_BUFFER("gfx900", STORE I("s_waitcnt vmcnt(0)") I("s_barrier") LOAD_MIRRORED, ),
        .source = MEMORY_MODELS},
    [RULE_LANE_RACE] = {
        "barrier/lane-race", "Two threads of a warp share memory, and do not meet in between.",
        "Since sm_70 the threads of a warp need not run in step, and the compiler may reorder their\n"
        "accesses. A wait for cp.async covers the thread's own copies alone, so there it is an error.\n"
        "Lanes of one store also race if they write different values to one address, or each add to it.",
        PTX(32, STORE_SHARED READ_NEIGHBOUR),
        PTX(32, STORE_SHARED I("bar.warp.sync -1;") READ_NEIGHBOUR),
        .source = PTX_SOURCE("Independent Thread Scheduling")},
    [RULE_DIVERGENT_BARRIER] = {
        "barrier/divergent", "Only some threads reach a barrier, or another instruction that all must.",
        "The others wait at a different one, or go past it and on with their work. Threads that have\n"
        "exited do not count.",
        PTX(32, I("setp.lt.u32 %p, %t, 7;") I("@%p bar.sync 0;") I("bar.sync 0;")),
        PTX(32, I("setp.lt.u32 %p, %t, 7;") I("bar.sync 0;")),
        .source = PTX_SOURCE("bar, barrier")},
    [RULE_PROXY_FENCE] = {
        "fence/proxy", "A bulk store or wgmma reads what ordinary stores wrote, with no proxy fence between.",
        "These read shared memory by another path, which a barrier alone does not order. The fence\n"
        "may stand on either side of the barrier. Data from cp.async or a bulk load needs none.",
        PTX(1, FILL_TILE BULK_STORE),
        PTX(1, FILL_TILE I("fence.proxy.async;") BULK_STORE),
        .source = PTX_SOURCE("Async proxy")},
    [RULE_RELEASE_FENCE] = {
        "fence/release", "A block tells others of a store, with no fence before the atomic or flag.",
        "Another block can then see the flag and still read the old data. Use __threadfence(), or\n"
        "an atomic or a store with .release.",
        RUN_PTX(2) PTX(1, FIRST_WRITES SECOND_READS),
        RUN_PTX(2) PTX(1, FIRST_WRITES I("fence.acq_rel.gpu;") SECOND_READS),
        .source = PTX_SOURCE("Release and Acquire Patterns")},
    [RULE_MBARRIER_UNSET] = {
        "uninitialized/mbarrier", "An mbarrier is used before mbarrier.init is known to have run.",
        "One thread sets it up, and a barrier has to follow before other threads use it.",
        PTX(1, ARRIVE),
        PTX(1, I("mbarrier.init.shared.b64 [tile], 1;") ARRIVE),
        .source = PTX_SOURCE("mbarrier")},
    [RULE_ABSENT_LANE] = {
        "uninitialized/lane", "A shuffle's value from a lane that takes no part reaches a store, an address or a branch.",
        "That lane lies past the end of the block, has exited, or is not in the mask, and so the value is\n"
        "undefined. Reading it is harmless until the value matters.",
        RUN_PTX(1) PTX(31, SHUFFLE_AND_STORE),
        RUN_PTX(1) PTX(32, SHUFFLE_AND_STORE),
        .source = PTX_SOURCE("shfl.sync")},
    [RULE_MISALIGNED] = {
        "bounds/misaligned", "An address is no multiple of the size of its access.",
        "On an NVIDIA GPU this ends the kernel. A vector counts as a whole, and a bulk copy needs 16 bytes.",
        PTX(1, I("st.shared.v2.u32 [%s+4], {%t, %t};")),
        PTX(1, I("st.shared.v2.u32 [%s+8], {%t, %t};")),
        .source = PTX_SOURCE("Addresses as Operands")},
    [RULE_TRAP] = {
        "assert/failed", "An assert fails, or the kernel executes trap.",
        "The run stops here, as it does on a GPU.",
        RUN_PTX(1) PTX(32, I("setp.ge.u32 %p, %t, 31;") I("@%p trap;")),
        RUN_PTX(1) PTX(32, I("setp.ge.u32 %p, %t, 32;") I("@%p trap;")),
        .source = PTX_SOURCE("trap")},
    [RULE_GROUP_RACE] = {
        "barrier/workgroup-race", "Two workgroups access the same memory, and one writes.",
        "No barrier spans workgroups. Only an atomic or a flag that one writes and the other then\n"
        "reads can order them.",
        RUN(2, 1) WITH_BUFFER("gfx900", I("v_mov_b32 v0, s2") STORE, ),
        RUN(2, 1) WITH_BUFFER("gfx900", I("v_mov_b32 v0, s2") OWN_WORD STORE, ),
        .source = MEMORY_MODELS},
    [RULE_DEADLOCK] = {
        "barrier/deadlock", "Every wave of a workgroup waits at a barrier that cannot open.",
        "A split barrier opens when each wave that has not ended has signalled it. The run stops here.",
        CHECKED(64) KERNEL("gfx1200", I("s_barrier_wait -1") I("ds_store_b32 v0, v0"), 1) ,
        CHECKED(64) KERNEL("gfx1200", I("s_barrier_signal -1") I("s_barrier_wait -1"), 1),
        .source = "AMD's RDNA4 manual, on barriers; " IN_PTX("bar, barrier")},
    [RULE_SHARED_SIZE] = {
        "lds-size/past-end", "An access lies past the LDS that the workgroup has.",
        "There is no fault: writes vanish and reads give 0. A launch can add LDS that no file\n"
        "mentions, so without --shared this is a warning in source and a note in compiled code.\n"
        "A read past the end counts only if its value is used. In PTX every such access counts, and so\n"
        "does one that leaves its own array for a neighbour. On AMD, lanes that share one address far\n"
        "past any LDS are taken to want the zeros or the lost write; that shows only with --pedantic.",
        CHECKED(64) KERNEL_WITH("gfx900", OFFSET I("ds_write_b32 v1, v0"), 2, LDS(0)),
        CHECKED(64) KERNEL_WITH("gfx900", OFFSET I("ds_write_b32 v1, v0"), 2, LDS(256)),
        .source = "AMD's ISA manuals, on out-of-range LDS addresses; LLVM's AMDGPUUsage, \"Kernel Descriptor\""},
    [RULE_SHARED_UNWRITTEN] = {
        "uninitialized/lds", "A value from LDS that nothing wrote reaches a store, an address or a branch.",
        "LDS starts with what an earlier workgroup left. Reading it is harmless until the value matters.",
        RUN(1, 64) WITH_BUFFER("gfx900", I("ds_read_b32 v2, v1") STORE_LOADED, LDS(256)),
        RUN(1, 64) WITH_BUFFER("gfx900", I("ds_write_b32 v1, v0") I("ds_read_b32 v2, v1") STORE_LOADED, LDS(256)),
        .source = "LLVM's test CodeGen/AMDGPU/lds-zero-initializer.ll, by which LDS can have no initial value; " IN_PTX("Initializers")},
    [RULE_OUTSIDE_BUFFER] = {
        "bounds/buffer", "An access lies outside every buffer, or writes to one that is read-only.",
        "In the run such a write is dropped and such a read gives 0. An access that a buffer\n"
        "descriptor's own size cuts off is no fault: kernels rely on that. In PTX, an access that leaves\n"
        "its __device__ or __constant__ variable for a neighbour counts too, and takes effect.",
        RUN(1, 257) WITH_BUFFER("gfx900", STORE, ),
        RUN(1, 256) WITH_BUFFER("gfx900", STORE, ),
        .source = "The sizes of the buffers that the run is given"},
    [RULE_OUTSIDE_SCRATCH] = {
        "bounds/scratch", "An access lies outside the lane's private memory.",
        "The size is the descriptor's private segment size. A kernel with a dynamic stack gets 64 KiB more.",
        RUN(1, 32) KERNEL_WITH("gfx1100", I("scratch_store_b32 off, v0, off offset:16"), 1, I(".amdhsa_kernarg_size 8") SCRATCH(16)),
        RUN(1, 32) KERNEL_WITH("gfx1100", I("scratch_store_b32 off, v0, off offset:12"), 1, I(".amdhsa_kernarg_size 8") SCRATCH(16)),
        .source = "LLVM's AMDGPUUsage, \"Kernel Descriptor\""},
    [RULE_STEP_LIMIT] = {
        "bounds/step-limit", "A workgroup does not end.",
        "The run stops when the waves of one workgroup have executed --max-steps instructions, or\n"
        "when all that is left is loops that wait for each other.",
        "; inflight run FILE --grid 1 --block 64 --max-steps 100000\n"
        KERNEL("gfx900", I("s_mov_b32 s4, 9") "again:\n" I("s_sub_u32 s4, s4, 2") I("s_cmp_lg_u32 s4, 0") I("s_cbranch_scc1 again"), 1),
        "; inflight run FILE --grid 1 --block 64 --max-steps 100000\n"
        KERNEL("gfx900", I("s_mov_b32 s4, 8") "again:\n" I("s_sub_u32 s4, s4, 2") I("s_cmp_lg_u32 s4, 0") I("s_cbranch_scc1 again"), 1),
        .source = "The limit that the run is given"},
    [RULE_BANK_CONFLICT] = {
        "bank-conflict/lds", "Lanes that are served together want different words of one LDS bank.",
        "An N-way conflict makes the access take N times as long. Lanes that read the same word\n"
        "share it, and do not conflict. This is a note, and leaves the exit status alone. In a binary of\n"
        "hand-written code, check shows it only with --pedantic.",
        CHECKED(32) KERNEL("gfx900", I("v_lshlrev_b32 v1, 4, v0") I("ds_write_b32 v1, v0"), 2),
        CHECKED(32) KERNEL("gfx900", I("v_mul_u32_u24 v1, 20, v0") I("ds_write_b32 v1, v0"), 2),
        .source = "AMD's ISA manuals, on the LDS; NVIDIA's CUDA programming guide, on shared memory"},
};
/* clang-format on */
