#include "diag/rules.h"

#include "diag/examples.h"

#include <inflight/inflight.h>
#include <string.h>

#define FUNCTION(target, body)                                                                     \
    TARGET(target) ".type example,@function\nexample:\n" body "    s_setpc_b64 s[30:31]\n"
#define SCATTER(wait)                                                                              \
    KERNEL("gfx1030",                                                                              \
           I("v_lshlrev_b32 v1, 2, v0") I("global_load_ubyte v2, v1, s[0:1]")                      \
               I("s_waitcnt vmcnt(0)") I("ds_write_b8 v2, v0") wait I("s_barrier"),                \
           4)
#define COUNTED(vgprs)                                                                             \
    ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n"                                  \
    "  - {.name: example, .symbol: example.kd, .vgpr_count: " #vgprs ", .sgpr_count: 14,\n"        \
    "     .kernarg_segment_size: 0, .kernarg_segment_align: 8, .wavefront_size: 64,\n"             \
    "     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,\n"                         \
    "     .max_flat_workgroup_size: 64}\n.end_amdgpu_metadata\n"
#define DESCRIPTOR_SOURCE "LLVM's AMDGPUUsage, \"Kernel Descriptor\""
#define LAUNCH_SOURCE "ROCm's clr, rocvirtual.cpp and rockernel.cpp; ROCR's loader, executable.cpp"

/* clang-format off */
static const ifl_rule rules[RULE_FIRST_RUN] = {
    [RULE_EARLY_READ] = {
        "wait/early-read", "A register is read while a load to it is in flight.",
        "A wave goes on past a load, and the hardware does not hold back an instruction that reads\n"
        "the result. A wait for count N lets the last N operations stay in flight, so it covers a\n"
        "load only if N or more of the same kind came after it. Scalar loads finish in any order,\n"
        "so only a count of 0 covers one.",
        TARGET("gfx900") I("global_load_dword v1, v0, s[0:1]") I("global_load_dword v2, v0, s[2:3]")
        I("s_waitcnt vmcnt(1)") I("v_add_f32 v3, v1, v2"),
        TARGET("gfx900") I("global_load_dword v1, v0, s[0:1]") I("global_load_dword v2, v0, s[2:3]")
        I("s_waitcnt vmcnt(0)") I("v_add_f32 v3, v1, v2"),
        .source = "CDNA ISA manual, 4.4 \"Data dependency resolution\""},
    [RULE_EARLY_WRITE] = {
        "wait/early-write", "A register is overwritten while a load to it is in flight.",
        "The load can land after the write and replace it. Two loads of one kind that land in\n"
        "order need no wait between them, and before gfx11 neither do writes to other lanes.",
        TARGET("gfx900") I("global_load_dword v1, v0, s[0:1]") I("v_mov_b32 v1, 7"),
        TARGET("gfx900") I("global_load_dword v1, v0, s[0:1]") I("s_waitcnt vmcnt(0)") I("v_mov_b32 v1, 7"),
        .source = "CDNA ISA manual, 4.4 \"Data dependency resolution\"; LLVM's SIInsertWaitcnts.cpp"},
    [RULE_SOURCE_OVERWRITTEN] = {
        "wait/source-overwritten", "A source is overwritten before a GDS access, an export or a gfx6 store has read it.",
        "These read their registers some time after they issue, and lower expcnt when they have.\n"
        "GDS accesses and exports read EXEC late too. An LDS write reads its sources at once.",
        TARGET("gfx700") I("ds_write_b32 v0, v1 gds") I("v_mov_b32 v1, 7"),
        TARGET("gfx700") I("ds_write_b32 v0, v1 gds") I("s_waitcnt expcnt(0)") I("v_mov_b32 v1, 7"),
        .source = "CDNA ISA manual, 4.4 \"Data dependency resolution\"; LLVM's SIInsertWaitcnts.cpp"},
    [RULE_LOST_HALF] = {
        "wait/lost-half", "With SRAM ECC, a d16 load clears the half that another one filled.",
        "On gfx906 to gfx950 a d16 load writes its whole register, unless the target says sramecc-\n"
        "(LLVM's d16PreservesUnusedBits). Two such loads cannot fill one register, whatever waits\n"
        "stand between them.",
        TARGET("gfx942") I("ds_read_u16_d16 v1, v0") I("ds_read_u16_d16_hi v1, v0 offset:2"),
        TARGET("gfx942") I("ds_read_u16 v1, v0") I("ds_read_u16_d16_hi v2, v0 offset:2")
        I("s_waitcnt lgkmcnt(0)") I("v_or_b32 v1, v1, v2"),
        .source = "LLVM's d16PreservesUnusedBits"},
    [RULE_CONVENTION] = {
        "wait/calling-convention", "A function does not wait on entry, or returns with a load in flight.",
        "By LLVM's calling convention the callee waits, on entry and before it returns, and the\n"
        "caller does not. This applies to compiled functions and to those that no kernel in the\n"
        "file calls. A subroutine that hand-written code calls is checked in each caller instead.\n"
        "In SASS, the compiler likewise leaves nothing in flight at either end of a collective section.",
        FUNCTION("gfx900", I("v_add_f32 v0, v0, v1")),
        FUNCTION("gfx900", I("s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)") I("v_add_f32 v0, v0, v1")),
        .source = "LLVM's SIInsertWaitcnts.cpp, on calls and returns"},
    [RULE_PENDING_WRITE_BACK] = {
        "wait/pending-write-back", "A flag is set while a write-back of the L2 cache is in flight.",
        "buffer_wbl2 counts in vmcnt, and global_wb in storecnt. An atomic, or a store that goes past\n"
        "the caches, can arrive before the data that it announces. clang 22 leaves this wait out at\n"
        "times, where no load or store is in flight, and the fault is then real in its output too.",
        TARGET("gfx942") I("buffer_wbl2 sc0 sc1") I("global_store_dword v0, v1, s[0:1] sc0 sc1"),
        TARGET("gfx942") I("buffer_wbl2 sc0 sc1") I("s_waitcnt vmcnt(0)") I("global_store_dword v0, v1, s[0:1] sc0 sc1"),
        .source = "LLVM pull requests 178316 and 135340"},
    [RULE_UNPROVED_ORDER] = {
        "wait/unproved-order", "An access is in flight where another wave may depend on it.",
        "Where LDS addresses come from data, the dry run cannot tell who reads what, so an LDS write\n"
        "in flight at a barrier is a warning, unless its wait and another barrier come before any read.\n"
        "In hand-written code whose waits leave LDS writes in flight on purpose, it is a note.\n"
        "--pedantic adds notes for other accesses there, and for a store in flight at an atomic or a\n"
        "fence. `inflight run` decides each with real data.",
        SCATTER(""), SCATTER(I("s_waitcnt lgkmcnt(0)")),
        .source = "The waits that LLVM 22 emits for a fence"},
    [RULE_TOO_STRONG] = {
        "wait/too-strong", "A wait holds the wave for more than anything needs.",
        "It shows only with --pedantic, and with the cycles that one wave is predicted to lose.\n"
        "`inflight fix --tighten` weakens or removes it. Waits that may order memory for other waves\n"
        "or the host are left alone.",
        TARGET("gfx900") I("ds_read_b32 v1, v0") I("global_load_dword v2, v0, s[0:1]") I("s_waitcnt vmcnt(0) lgkmcnt(0)") I("v_sqrt_f32 v1, v1") I("s_waitcnt vmcnt(0)") I("v_add_f32 v1, v1, v2") I("s_endpgm"),
        TARGET("gfx900") I("ds_read_b32 v1, v0") I("global_load_dword v2, v0, s[0:1]") I("s_waitcnt lgkmcnt(0)") I("v_sqrt_f32 v1, v1") I("s_waitcnt vmcnt(0)") I("v_add_f32 v1, v1, v2") I("s_endpgm"),
        .source = "CDNA ISA manual, 4.4 \"Data dependency resolution\""},
    [RULE_WAIT_STATES] = {
        "hazard/wait-states", "Two instructions are closer than the hardware allows.",
        "Up to gfx950 some dependences have no interlock, and the second instruction gets an old\n"
        "value unless enough others come between. Each instruction is one wait state, and s_nop N\n"
        "is N + 1. The last writer of a register decides: once the scalar ALU has replaced an SGPR\n"
        "or EXEC, the VALU's earlier write is no hazard. What only LLVM pads shows in hand-written\n"
        "code only with --pedantic.",
        TARGET("gfx906") I("v_readfirstlane_b32 s4, v1") I("buffer_load_dword v2, v0, s[0:3], s4 offen"),
        TARGET("gfx906") I("v_readfirstlane_b32 s4, v1") I("s_nop 4") I("buffer_load_dword v2, v0, s[0:3], s4 offen"),
        .source = "CDNA3 manual, section 4.5, table 11; LLVM's GCNHazardRecognizer.cpp"},
    [RULE_MATRIX] = {
        "hazard/matrix", "A register of a matrix or dot instruction is used too soon.",
        "An MFMA runs for 2 to 16 passes while the wave goes on. How many wait states must pass\n"
        "depends on the passes, on the target, and on how the other instruction uses the register.\n"
        "An MFMA also waits for the passes of the one before it. A distance that is met only with\n"
        "that time shows only with --pedantic.",
        TARGET("gfx942") I("v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0") I("s_nop 3") I("v_add_f32 v8, v4, v5"),
        TARGET("gfx942") I("v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0") I("s_nop 6") I("v_add_f32 v8, v4, v5"),
        .source = "CDNA3 manual, section 7.5, table 37; CDNA4 manual, section 7.6, table 38"},
    [RULE_UNCLEARED] = {
        "hazard/uncleared", "A hazard that only certain instructions clear is still open.",
        "gfx10 and later interlock most dependences, but have hazards that s_nop does not help\n"
        "with. The finding names an instruction that clears this one.",
        TARGET("gfx1200") I("v_mov_b32 v1, s4") I("s_mov_b32 s4, 1") I("v_mov_b32 v2, s4"),
        TARGET("gfx1200") I("v_mov_b32 v1, s4") I("s_mov_b32 s4, 1") I("s_wait_alu 0xfffe") I("v_mov_b32 v2, s4"),
        .source = "RDNA4 manual, section 5.7; LLVM's GCNHazardRecognizer.cpp; Mesa's README-ISA.md"},
    [RULE_EXPERT_MODE] = {
        "hazard/expert-mode", "In gfx12's expert scheduling mode, an s_wait_alu is missing or too weak.",
        "With SCHED_MODE set to 2, the hardware does not order the VALU's use of a VGPR with a memory\n"
        "instruction's. va_vdst waits for the VALU, and vm_vsrc for memory instructions to read their\n"
        "sources. A count above 0 covers an instruction that so many of its own pipe have followed.",
        TARGET("gfx1200") I("s_setreg_imm32_b32 hwreg(26, 0, 2), 2") I("v_add_f32 v1, v2, v3") I("ds_store_b32 v0, v1"),
        TARGET("gfx1200") I("s_setreg_imm32_b32 hwreg(26, 0, 2), 2") I("v_add_f32 v1, v2, v3")
        I("s_wait_alu depctr_va_vdst(0)") I("ds_store_b32 v0, v1"),
        .source = "LLVM's SIInsertWaitcnts.cpp, and its pull requests 170319, 178711 and 201619"},
    [RULE_FAULTY_FORM] = {
        "hazard/faulty-form", "An instruction has operands that this processor gets wrong.",
        "The assembler accepts it, but compilers avoid it because of a fault in the hardware. No wait\n"
        "helps: the instruction itself has to change.",
        TARGET("gfx1100") I("v_mad_u64_u32 v[0:1], null, v0, v1, v[2:3]"),
        TARGET("gfx1100") I("v_mad_u64_u32 v[4:5], null, v0, v1, v[2:3]"),
        .source = "LLVM's FeatureMADIntraFwdBug; Mesa's README-ISA.md"},
    [RULE_REPLAY] = {
        "hazard/replay", "With XNACK on, a run of memory instructions overwrites its own sources.",
        "After a page fault the hardware issues a whole run of adjacent memory instructions again,\n"
        "which needs their addresses intact. For hand-written code that does not say xnack+, this\n"
        "shows only with --pedantic.",
        TARGET("gfx90a:xnack+") I("s_load_dword s4, s[0:1], 0x0") I("s_load_dwordx2 s[0:1], s[0:1], 0x8"),
        TARGET("gfx90a:xnack+") I("s_load_dword s4, s[0:1], 0x0") I("s_load_dwordx2 s[2:3], s[0:1], 0x8"),
        .source = "LLVM's GCNHazardRecognizer.cpp, checkSoftClauseHazards"},
    [RULE_M0_UNSET] = {
        "m0/unset", "An instruction depends on m0, and nothing has set it.",
        "m0 starts undefined. Up to gfx8 it limits the address of every LDS access. On all targets\n"
        "it steers GDS accesses, loads straight to LDS, addtid and movrel instructions and messages.",
        KERNEL("gfx803", I("ds_write_b32 v0, v0"), 1),
        KERNEL("gfx803", I("s_mov_b32 m0, -1") I("ds_write_b32 v0, v0"), 1),
        .source = "AMD's ISA manuals, \"M0 Memory Descriptor\"; LLVM's AMDGPUUsage, \"Kernel Prolog\""},
    [RULE_M0_LOW] = {
        "m0/too-low", "m0 limits an LDS or GDS access to less than it needs.",
        "Past the limit writes vanish and reads give 0, with no fault. It is an error where the\n"
        "instruction's own offset is past the limit, and a warning where the limit is less than\n"
        "the LDS that the kernel declares.",
        TARGET("gfx803") I("s_mov_b32 m0, 0") I("ds_write_b32 v0, v1"),
        TARGET("gfx803") I("s_mov_b32 m0, -1") I("ds_write_b32 v0, v1"),
        .source = "AMD's ISA manuals, \"M0 Memory Descriptor\"; LLVM's AMDGPUUsage, \"Kernel Prolog\""},
    [RULE_PAST_ALLOCATION] = {
        "registers/past-allocation", "A register lies outside those that the kernel descriptor asks for.",
        "A write there is lost, and a read gives another register. Up to gfx950, VCC and flat\n"
        "scratch take the top SGPRs, and from gfx90a the VGPRs end where the AGPRs start.",
        KERNEL("gfx900", I("v_mov_b32 v4, 0"), 4),
        KERNEL("gfx900", I("v_mov_b32 v4, 0"), 5),
        .source = DESCRIPTOR_SOURCE},
    [RULE_PAST_COUNT] = {
        "registers/past-count", "A register lies past the metadata's count, but inside the allocated block.",
        "This works, since registers are allocated in blocks, but tools that read the metadata are\n"
        "misled. It shows only with --pedantic.",
        KERNEL_WITH("gfx900", I("v_mov_b32 v2, 0"), 2, "") COUNTED(2),
        KERNEL_WITH("gfx900", I("v_mov_b32 v2, 0"), 3, "") COUNTED(3),
        .source = "LLVM's AMDGPUUsage, \"Code Object V3 Metadata\""},
    [RULE_COUNT_DISAGREES] = {
        "registers/disagreement", "Two places give different counts of registers.",
        "The hardware goes by the descriptor. ROCm only reports the metadata's counts and works out\n"
        "occupancy from them, so a wrong one shows only with --pedantic, except in a Catalyst binary.\n"
        "It is an error if the descriptor enables more user SGPRs than it counts.",
        KERNEL_WITH("gfx900", "", 4, "") COUNTED(8), KERNEL_WITH("gfx900", "", 8, "") COUNTED(8),
        .source = DESCRIPTOR_SOURCE " and \"Code Object V3 Metadata\""},
    [RULE_WAVE_SIZE] = {
        "registers/wave-size", "The descriptor, the metadata and the code's lane masks disagree on the wave size.",
        "From gfx10 the descriptor decides. One that leaves out .amdhsa_wavefront_size32 gets waves of\n"
        "32, unless the assembler is given -mwavefrontsize64; say that with --wave-size 64. Masks of\n"
        "32 bits in a wave of 64 leave half of the lanes unmasked, which is an error.",
        KERNEL_WITH("gfx1030", "", 4, "") COUNTED(4),
        KERNEL_WITH("gfx1030", "", 4, I(".amdhsa_wavefront_size32 0")) COUNTED(4),
        .source = DESCRIPTOR_SOURCE},
    [RULE_SHARED_DISAGREES] = {
        "lds-size/disagreement", "Two places give different sizes of LDS.",
        "HIP and OpenCL allocate the metadata's size, and HSA programs the descriptor's, which is 0 if\n"
        "it is left out. It is a warning if the code is seen to use more than the smaller, and otherwise\n"
        "a note. A Catalyst binary has the size in a note, in COMPUTE_PGM_RSRC2 and in the metadata's\n"
        "text. In a binary, `inflight info --set lds=BYTES` changes all of them.",
        KERNEL("gfx900", "", 4) COUNTED(4), KERNEL_WITH("gfx900", "", 4, "") COUNTED(4),
        .source = LAUNCH_SOURCE},
    [RULE_SCRATCH_DISAGREES] = {
        "scratch-size/disagreement", "The descriptor, the metadata and the code disagree on scratch memory.",
        "As with LDS, each runtime allocates by one of the two sizes. A scratch instruction in a kernel\n"
        "that declares no scratch memory is an error.",
        KERNEL_WITH("gfx900", "", 4, I(".amdhsa_private_segment_fixed_size 16")) COUNTED(4),
        KERNEL_WITH("gfx900", "", 4, "") COUNTED(4),
        .source = LAUNCH_SOURCE},
    [RULE_ARGUMENTS_DISAGREE] = {
        "kernarg-size/disagreement", "The descriptor and the metadata give different sizes of the arguments.",
        "HIP and OpenCL go by the metadata, and the descriptor may leave the size at 0. It shows only\n"
        "with --pedantic.",
        KERNEL_WITH("gfx900", "", 4, I(".amdhsa_kernarg_size 8")) COUNTED(4),
        KERNEL_WITH("gfx900", "", 4, "") COUNTED(4),
        .source = DESCRIPTOR_SOURCE},
    [RULE_NEVER_WRITTEN] = {
        "uninitialized/never-written", "A value that nothing wrote reaches a store, an address or a branch.",
        "A wave starts with EXEC, its ids and the SGPRs that the descriptor enables. Every other\n"
        "register holds what an earlier wave left. Reading one is harmless until the value matters.",
        KERNEL("gfx900", I("v_add_u32 v1, v1, v0") I("ds_write_b32 v0, v1"), 2),
        KERNEL("gfx900", I("v_mov_b32 v1, 0") I("v_add_u32 v1, v1, v0") I("ds_write_b32 v0, v1"), 2),
        .source = "LLVM's AMDGPUUsage, \"Initial Kernel Execution State\""},
    [RULE_MAYBE_UNWRITTEN] = {
        "uninitialized/some-paths", "On some path, a value that nothing wrote reaches a store, an address or a branch.",
        "This is reported only with a path whose branches do not contradict each other. Compilers\n"
        "do it on purpose, so for their code it shows only with --pedantic. So do junk that the first\n"
        "turn of a pipelined loop stores, and the address of a buffer that may be switched off.",
        KERNEL("gfx900", I("s_cmp_eq_u32 s2, 0") I("s_cbranch_scc1 store") I("v_mov_b32 v1, 1") "store:\n" I("ds_write_b32 v0, v1"), 2),
        KERNEL("gfx900", I("v_mov_b32 v1, 0") I("s_cmp_eq_u32 s2, 0") I("s_cbranch_scc1 store") I("v_mov_b32 v1, 1") "store:\n" I("ds_write_b32 v0, v1"), 2),
        .source = "LLVM's AMDGPUUsage, \"Initial Kernel Execution State\""},
    [RULE_SINGLE_AS_DOUBLE] = {
        "literal/single-as-double", "In PTX, a 0f literal stands where a double is wanted.",
        "ptxas keeps its 32 bits and does not convert them, so the value is all but 0. This is a\n"
        "note, and leaves the exit status alone.",
        PTX(1, I("st.global.f64 [%g], 0f3F800000;")),
        PTX(1, I("st.global.f64 [%g], 0d3FF0000000000000;"))},
    [RULE_UNUSED_IGNORE] = {
        "ignore/unused", "A comment silences a finding that is not there.",
        "A comment `inflight: ignore[RULE]` silences a rule or a family on its line or, if it stands\n"
        "alone, on the next line of code. One that is left over would hide a new fault.",
        TARGET("gfx900") I("v_mov_b32 v1, 7 ; inflight: ignore[wait]"),
        TARGET("gfx900") I("ds_read_b32 v1, v0") I("v_mov_b32 v1, 7 ; inflight: ignore[wait]")},
    [RULE_ASSEMBLER] = {
        "assembler/error", "The source does not assemble.",
        "Source goes through the C preprocessor where it needs to, and then through llvm-mc.\n"
        "Nothing in a file that does not assemble is checked, and the exit status is 2.",
        TARGET("gfx900") I("s_mov_b32 s0, $FFFF"),
        TARGET("gfx900") I("s_mov_b32 s0, 0xFFFF")},
    [RULE_UNDECODED] = {
        "unchecked/undecoded", "Control reaches bytes that are no instruction of the target.",
        "The path is unchecked from there. Data that control never reaches is not decoded at all.\n"
        "With --strict, anything unchecked makes the exit status 1.",
        TARGET("gfx900") I(".long 0xffffffff") I("s_endpgm"),
        TARGET("gfx900") I("s_endpgm") I(".long 0xffffffff")},
    [RULE_UNFOLLOWED] = {
        "unchecked/unfollowed", "A jump or call leads somewhere that cannot be worked out.",
        "Targets are found by following constants and s_getpc_b64 through moves, selects and\n"
        "arithmetic. Code that only such a jump reaches is checked from its labels, on its own.",
        TARGET("gfx900") I("s_getpc_b64 s[0:1]") I("s_add_u32 s0, s0, s2") I("s_setpc_b64 s[0:1]"),
        TARGET("gfx900") I("s_getpc_b64 s[0:1]") I("s_add_u32 s0, s0, 8") I("s_setpc_b64 s[0:1]") I("s_endpgm")},
    [RULE_UNMODELLED] = {
        "unchecked/unmodelled", "An instruction has effects that the checks do not model.",
        "These are fork and join, subvector loops, dynamic VGPR allocation, block loads and stores,\n"
        "waits whose count is in a register, writes of unknown values to all of MODE, and the quirks of\n"
        "single processors that the message names. A run says so too where workgroups pass data to each\n"
        "other, since it has no caches.",
        TARGET("gfx1010") I("s_waitcnt_vscnt s0, 0"),
        TARGET("gfx1010") I("s_waitcnt_vscnt null, 0")},
    [RULE_UNKNOWN_INDEX] = {
        "unchecked/index", "An index that is not known may select a register that is not ready.",
        "m0 displaces the registers of a movrel, and under GPR indexing those of the vector ALU. Where\n"
        "constants, masks or a loop's test bound it, the registers that it can select are checked.\n"
        "Otherwise any later register may be meant, and one of those is in flight or has a hazard.",
        TARGET("gfx1030") I("global_load_dword v8, v0, s[0:1]") I("s_mov_b32 m0, s2") I("v_movrels_b32 v1, v4"),
        TARGET("gfx1030") I("global_load_dword v8, v0, s[0:1]") I("s_and_b32 m0, s2, 3") I("v_movrels_b32 v1, v4")},
    [RULE_UNCHECKED_KERNEL] = {
        "unchecked/kernel", "A kernel was seen, and was not analysed or not in full.",
        "Its source was not compiled, the compiler made no code of it, it is LLVM IR, a template or a\n"
        "string, or it uses shared memory and got no dry run. The message gives the cause and the way to\n"
        "have it analysed.",
        "__global__ void fill(int *p) { *p = 0; }\n"
        "template <class T> __global__ void clear(T *p) { *p = 0; }\n",
        "template <class T> __global__ void clear(T *p) { *p = 0; }\n"
        "template __global__ void clear(int *);\n"},
    [RULE_DRY_RUN_LIMIT] = {
        "unchecked/dry-run", "The dry run did not get through a kernel.",
        "It ran out of steps or trials, met an instruction that the emulator lacks, waited for ever or\n"
        "trapped on its made-up input, left out trips of a loop that differ from one another, or found\n"
        "no workgroup size that the kernel is written for. Races past that place are unchecked.",
        KERNEL("gfx1030", ".Lagain:\n" I("s_barrier") I("s_branch .Lagain"), 1),
        KERNEL("gfx1030", I("s_barrier"), 1)},
};
/* clang-format on */

const char *rule_name(rule_id rule)
{
    return ifl_rule_at(rule)->name;
}

const ifl_rule *ifl_rule_at(size_t index)
{
    return index < RULE_FIRST_RUN      ? &rules[index]
           : index < RULE_FIRST_INLINE ? &run_rules[index]
           : index < RULE_COUNT        ? &inline_rules[index]
                                       : NULL;
}

bool rule_is_known(const char *name)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (ifl_rule_matches(ifl_rule_at(i)->name, name))
            return true;
    for (size_t i = 0; ifl_cause_at(i); i++)
        if (strcmp(ifl_cause_at(i)->name, name) == 0)
            return true;
    return false;
}

bool rule_depends_on_launch(const char *name)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        if ((i < RULE_FIRST_RUN || i >= RULE_FIRST_INLINE) &&
            (ifl_rule_matches(ifl_rule_at(i)->name, name) ||
             ifl_rule_matches(name, ifl_rule_at(i)->name)))
            return false;
    return true;
}
