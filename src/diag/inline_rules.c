/* The rules for asm statements in C and C++. The examples are whole files, which the tests check.
 */
#include "diag/rules.h"

#define IN(parameters, body) "__device__ void f(" parameters ")\n{\n" body "}\n"
#define FOR_GFX1030(body)                                                                          \
    "// inflight check FILE --target gfx1030 --no-dry-run\n"                                       \
    "__global__ void f(float *p, float x)\n{\n" body "}\n"
#define S(...) "    " #__VA_ARGS__ "\n"

/* clang-format off */
const ifl_rule inline_rules[RULE_COUNT] = {
    [RULE_VARYING] = {
        "volatile/varying", "A clock, a timer or the mask of active threads is read without volatile.",
        "A statement that has outputs and is not volatile claims to be a pure function of its inputs.\n"
        "The compiler may then run it once for several reads, or before a loop. \"memory\" does not\n"
        "promise otherwise.",
        IN("unsigned &t", S(asm("mov.u32 %0, %%clock;" : "=r"(t));)),
        IN("unsigned &t", S(asm volatile("mov.u32 %0, %%clock;" : "=r"(t));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\""},
    [RULE_SIDE_EFFECT] = {
        "volatile/side-effect", "An atomic, a polling load or a barrier is declared a pure function.",
        "The compiler deletes such a statement when its result is unused, and may run it once where\n"
        "the source runs it many times.",
        IN("int *p, int &n", S(asm("atom.add.s32 %0, [%1], 1;" : "=r"(n) : "l"(p));)),
        IN("int *p, int &n", S(asm volatile("atom.add.s32 %0, [%1], 1;" : "=r"(n) : "l"(p) : "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\""},
    [RULE_HOISTED_LOAD] = {
        "volatile/hoisted-load", "A read-only load may run where its guard is false.",
        "Its data does not change, but a pure function cannot fault, so nvcc moves the load out of\n"
        "loops and ahead of the test that checks its address.",
        IN("int *p, int &v", S(asm("ld.global.nc.s32 %0, [%1];" : "=r"(v) : "l"(p));)),
        IN("int *p, int &v", S(asm volatile("ld.global.nc.s32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\"; seen in the output of nvcc 13.0"},
    [RULE_MEMORY_ONLY] = {
        "volatile/memory-only", "A statement with an effect has \"memory\" but not volatile (pedantic).",
        "Today's compilers do not delete or hoist it, but nothing promises that, and nvcc merges such\n"
        "statements from the two arms of a branch.",
        IN("int *p, int &n", S(asm("atom.add.s32 %0, [%1], 1;" : "=r"(n) : "l"(p) : "memory");)),
        IN("int *p, int &n", S(asm volatile("atom.add.s32 %0, [%1], 1;" : "=r"(n) : "l"(p) : "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\"; seen in the output of nvcc 13.0"},
    [RULE_PLACE_DEPENDENT] = {
        "volatile/place-dependent", "A result depends on where the statement runs (pedantic).",
        "Shuffles, votes and matrix instructions depend on which threads run them, and %smid and\n"
        "%warpid change if a thread is moved. Without volatile the compiler may move or merge them.",
        IN("int &v", S(asm("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(v));)),
        IN("int &v", S(asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(v));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\""},
    [RULE_PLAIN_ACCESS] = {
        "memory/plain-access", "A load or a store has neither volatile nor \"memory\".",
        "A pointer operand declares the address and not what lies there. The compiler may move the\n"
        "statement across stores and barriers, and delete a store that only the statement reads.",
        IN("int *p, int &v", S(asm("ld.s32 %0, [%1];" : "=r"(v) : "l"(p));)),
        IN("int *p, int &v", S(asm volatile("ld.s32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\""},
    [RULE_NO_MEMORY_CLOBBER] = {
        "memory/no-clobber", "A volatile statement touches memory and lacks \"memory\" (pedantic).",
        "Today's compilers keep loads and stores on their side of any volatile statement, but only\n"
        "\"memory\" promises it. Without --pedantic these are counted in one line of the summary.",
        IN("", S(asm volatile("bar.sync 1, 64;");)),
        IN("", S(asm volatile("bar.sync 1, 64;" ::: "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect Optimization\""},
    [RULE_INPUT_WRITTEN] = {
        "constraint/input-written", "The template writes an operand that is declared an input.",
        "The compiler takes the register to be unchanged, and goes on using it for the variable and\n"
        "for any other that has the same value.",
        IN("int x, int &y", S(asm("shl.b32 %1, %1, 1; mov.b32 %0, %1;" : "=r"(y) : "r"(x));)),
        IN("int x, int &y", S(asm("shl.b32 %0, %1, 1;" : "=r"(y) : "r"(x));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Parameters\"; https://github.com/NVIDIA/cutlass/pull/1225"},
    [RULE_OUTPUT_READ] = {
        "constraint/output-read", "The template reads a \"=\" output before it writes it.",
        "\"=\" says that the old value is not needed, so the compiler does not put it in the register.",
        IN("int &n", S(asm("add.s32 %0, %0, 1;" : "=r"(n));)),
        IN("int &n", S(asm("add.s32 %0, %0, 1;" : "+r"(n));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Parameters\"; https://github.com/NVIDIA/cccl/issues/8402"},
    [RULE_OUTPUT_UNSET] = {
        "constraint/output-unset", "A \"=\" output is not written on every path.",
        "The compiler drops the value that the variable had, so on the other paths it holds garbage.",
        IN("int x, int &y", S(asm("{ .reg .pred p; setp.eq.s32 p, %1, 0; @p mov.s32 %0, 1; }" : "=r"(y) : "r"(x));)),
        IN("int x, int &y", S(asm("{ .reg .pred p; setp.eq.s32 p, %1, 0; @p mov.s32 %0, 1; }" : "+r"(y) : "r"(x));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Parameters\""},
    [RULE_NO_SUCH_OPERAND] = {
        "constraint/no-such-operand", "The template names an operand that the statement lacks.",
        "Operands count from %0, outputs first, and a \"+\" operand takes one number. Beside one, clang\n"
        "accepts the next number silently.",
        IN("int x, int &y", S(asm("add.s32 %0, %0, %2;" : "+r"(y) : "r"(x));)),
        IN("int x, int &y", S(asm("add.s32 %0, %0, %1;" : "+r"(y) : "r"(x));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Parameters\"; https://github.com/spectral-compute/scale-validation/issues/21"},
    [RULE_MISPLACED] = {
        "constraint/misplaced", "An output, an input or a clobber stands in the wrong list.",
        "The lists follow the first, second and third colon.",
        IN("", S(asm volatile("membar.gl;" :: "memory");)),
        IN("", S(asm volatile("membar.gl;" ::: "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Parameters\""},
    [RULE_WIDTH] = {
        "constraint/width", "A variable, its constraint and the instruction disagree in width.",
        "In PTX \"h\" is 16 bits, \"r\" and \"f\" are 32, and \"l\" and \"d\" are 64. For AMD the variable's type\n"
        "gives the width, and the letter the kind of register. A pointer, and a global or generic\n"
        "address in PTX, has 64 bits.",
        IN("unsigned &t", S(asm volatile("mov.u64 %0, %%clock64;" : "=r"(t));)),
        IN("long long &t", S(asm volatile("mov.u64 %0, %%clock64;" : "=l"(t));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Constraints\""},
    [RULE_UNUSED_OPERAND] = {
        "constraint/unused", "The template never uses an input.",
        "This is often a wrong number elsewhere in the template. Operands that only tie a wait or a\n"
        "fence to a value are left alone, as are \"+\" and \"m\" operands.",
        IN("int a, int b, int &y", S(asm("add.s32 %0, %1, %1;" : "=r"(y) : "r"(a), "r"(b));)),
        IN("int a, int b, int &y", S(asm("add.s32 %0, %1, %2;" : "=r"(y) : "r"(a), "r"(b));)),
        .source = "https://github.com/NVIDIA/Fuser/pull/2194"},
    [RULE_SINGLE_PERCENT] = {
        "constraint/single-percent", "A register's name has a single % in a statement that has a colon.",
        "nvcc takes %laneid as it takes %%laneid. clang rejects it, also when it is only nvcc's host\n"
        "compiler. Both reject a name of one letter and a digit, such as %p1.",
        IN("int &n", S(asm("mov.u32 %0, %laneid;" : "=r"(n));)),
        IN("int &n", S(asm("mov.u32 %0, %%laneid;" : "=r"(n));)),
        .source = "https://github.com/NVIDIA/cutlass/pull/1264; https://github.com/alpaka-group/alpaka3/pull/650"},
    [RULE_EARLY_CLOBBER] = {
        "early-clobber/output", "An output without \"&\" is written before an input is read.",
        "The compiler takes all inputs to be read first, so it may give an output an input's register.\n"
        "For AMD it does so anywhere. In PTX it happens when the result comes back round a loop. A \"+\"\n"
        "operand shares with an input that holds the same value, which is pedantic unless the source\n"
        "shows that they do.",
        IN("int a, int b, int &y", S(asm("add.s32 %0, %1, 1; mul.lo.s32 %0, %0, %2;" : "=r"(y) : "r"(a), "r"(b));)),
        IN("int a, int b, int &y", S(asm("add.s32 %0, %1, 1; mul.lo.s32 %0, %0, %2;" : "=&r"(y) : "r"(a), "r"(b));)),
        .source = "https://github.com/ROCm/composable_kernel/issues/3763; seen in the output of nvcc 13.0 and clang 22"},
    [RULE_PLAIN_CARRY] = {
        "carry/plain", "PTX's carry flag passes between statements that are not volatile.",
        "The flag is no operand, so the compiler may reorder the statements, or delete the first if\n"
        "its sum is unused.",
        IN("uint2 &a, uint2 b", S(asm("add.cc.u32 %0, %0, %1;" : "+r"(a.x) : "r"(b.x));) S(asm("addc.u32 %0, %0, %1;" : "+r"(a.y) : "r"(b.y));)),
        IN("uint2 &a, uint2 b", S(asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, %3;" : "+&r"(a.x), "+r"(a.y) : "r"(b.x), "r"(b.y));)),
        .source = "https://stackoverflow.com/questions/36237383"},
    [RULE_SPLIT_CARRY] = {
        "carry/split", "PTX's carry flag passes between volatile statements (pedantic).",
        "They keep their order, but the compiler's own arithmetic may come between them, and a 128-bit\n"
        "addition overwrites the flag.",
        IN("uint2 &a, uint2 b", S(asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a.x) : "r"(b.x));) S(asm volatile("addc.u32 %0, %0, %1;" : "+r"(a.y) : "r"(b.y));)),
        IN("uint2 &a, uint2 b", S(asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, %3;" : "+&r"(a.x), "+r"(a.y) : "r"(b.x), "r"(b.y));)),
        .source = "https://forums.developer.nvidia.com/t/ptx-carry-prapagation-issue/42021"},
    [RULE_FLAG_REGISTER] = {
        "carry/register", "An AMD template reads vcc or scc without writing it first.",
        "The compiler uses both between any two statements, volatile or not.",
        IN("int &y, int a", S(asm("v_cndmask_b32 %0, 0, %1, vcc" : "=v"(y) : "v"(a));)),
        IN("int &y, int a, long long m", S(asm("v_cndmask_b32 %0, 0, %1, %2" : "=v"(y) : "v"(a), "s"(m));)),
        "clang 22's code for gfx942"},
    [RULE_UNDECLARED_CLOBBER] = {
        "clobber/undeclared", "An AMD template changes a register that it does not declare.",
        "Most scalar arithmetic writes scc, and \"cc\" does not declare that. m0 and exec may be saved\n"
        "and put back instead.",
        IN("int &n", S(asm("s_add_u32 %0, %0, 1" : "+s"(n));)),
        IN("int &n", S(asm("s_add_u32 %0, %0, 1" : "+s"(n) :: "scc");)),
        "GCC manual, \"Extended Asm\"; clang 22's code for gfx942"},
    [RULE_UNSCOPED_NAME] = {
        "scope/exposed-name", "A label or a register's name collides if the statement is copied.",
        "Inlining and unrolling copy a statement's text. In PTX, braces make names private. For AMD,\n"
        "%= gives each copy its own number.",
        IN("int &y", S(asm(".reg .s32 t; neg.s32 t, %0; max.s32 %0, %0, t;" : "+r"(y));)),
        IN("int &y", S(asm("{ .reg .s32 t; neg.s32 t, %0; max.s32 %0, %0, t; }" : "+r"(y));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Namespace Conflicts\""},
    [RULE_GENERIC_AS_SHARED] = {
        "address-space/generic-as-shared", "A C++ pointer is given where a shared offset is needed.",
        "The compiler does not read the template, so it does not convert the pointer. It is followed\n"
        "through casts, variables and calls within the file.",
        IN("", S(__shared__ int s[1];) S(asm volatile("st.shared.s32 [%0], 0;" :: "l"(s) : "memory");)),
        IN("", S(__shared__ int s[1];) S(asm volatile("st.shared.s32 [%0], 0;" :: "l"(__cvta_generic_to_shared(s)) : "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Memory Space Conflicts\""},
    [RULE_SHARED_AS_GENERIC] = {
        "address-space/shared-as-generic", "A shared offset is given where a generic address is needed.",
        "An instruction that names no state space takes a generic address.",
        IN("int *p", S(asm volatile("st.s32 [%0], 0;" :: "l"(__cvta_generic_to_shared(p)) : "memory");)),
        IN("int *p", S(asm volatile("st.s32 [%0], 0;" :: "l"(p) : "memory");)),
        .source = "https://github.com/antirez/ds4/pull/1079"},
    [RULE_DELETED_LOAD] = {
        "volatile/deleted-load", "ptxas deletes a load whose result is unused, in spite of volatile.",
        "volatile and \"memory\" bind nvcc and clang, and are not in the PTX that ptxas reads. It deletes\n"
        "every load whose result is unused, except ld.volatile and ld.mmio. This is a warning in a\n"
        "function that reads a clock, and otherwise pedantic.",
        IN("int *p, long long *t", S(int v;) S(long long start = clock64();) S(asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");) S(*t = clock64() - start;)),
        IN("int *p, long long *t", S(int v;) S(long long start = clock64();) S(asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");) S(t[1] = v;) S(*t = clock64() - start;)),
        .source = "Seen in the output of ptxas 13.0"},
    [RULE_UNTIMED_LOAD] = {
        "volatile/untimed-load", "Two clock reads time only the issue of the load between them.",
        "A warp waits for a load at the first use of its value, and a clock read is no such use. This\n"
        "is reported only where one PTX load is all that stands between the two reads.",
        IN("int *p, long long *t", S(int v;) S(long long start = clock64();) S(asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");) S(long long end = clock64();) S(t[1] = v;) S(*t = end - start;)),
        IN("int *p, long long *t", S(int v;) S(long long start = clock64();) S(asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");) S(t[1] = v;) S(long long end = clock64();) S(*t = end - start;)),
        .source = "https://etasnadi.com/?p=2564"},
    [RULE_WEAK_POLL] = {
        "volatile/weak-poll", "A loop polls with a weak load, which ptxas does not repeat.",
        "Only .volatile, .relaxed and .acquire on the instruction tell ptxas that another thread may\n"
        "change the value. With any other load, .cg and .cv included, it removes a loop that does\n"
        "nothing else.",
        IN("int *p, int v", S(do asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");) S(while (!v);)),
        IN("int *p, int v", S(do asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");) S(while (!v);)),
        .source = "https://github.com/NVIDIA/cub/issues/345; seen in the output of ptxas 13.0"},
    [RULE_ONE_COMPILER] = {
        "constraint/one-compiler", "nvcc or clang rejects how a PTX statement is written.",
        "The two compilers read asm statements by different rules. A statement under an #if that names\n"
        "a compiler is left alone, as are \"C\" operands and \"m\" operands that only declare memory.",
        IN("int &n", S(asm("add.s32 %0, %0, %1;" : "+r"(n) : "i"(4));)),
        IN("int &n", S(asm("add.s32 %0, %0, %1;" : "+r"(n) : "n"(4));)),
        .source = "nvcc 13.0 or clang 22 rejects it"},
    [RULE_OPERAND_TYPE] = {
        "constraint/type", "A C++ value is of a kind that its PTX constraint does not take.",
        "nvcc takes an integer or a pointer for \"h\", \"r\" and \"l\", a float for \"f\" and \"d\", and a\n"
        "constant expression for \"n\". It takes no struct, and __half is one.",
        IN("float x, int &n", S(asm("mov.b32 %0, %1;" : "=r"(n) : "r"(x));)),
        IN("float x, int &n", S(asm("mov.b32 %0, %1;" : "=r"(n) : "f"(x));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Error Checking\""},
    [RULE_REPEATED_OPERAND] = {
        "constraint/repeated", "An array's element is passed twice, where its neighbour is missing.",
        "Long lists of operands are written by copying, and an index that was not changed still\n"
        "compiles.",
        IN("int *a, int &n", S(asm("mad.lo.s32 %0, %1, %2, %3;" : "=r"(n) : "r"(a[0]), "r"(a[2]), "r"(a[2]));)),
        IN("int *a, int &n", S(asm("mad.lo.s32 %0, %1, %2, %3;" : "=r"(n) : "r"(a[0]), "r"(a[1]), "r"(a[2]));)),
        .source = "https://github.com/NVIDIA/cutlass/pull/2740"},
    [RULE_DROPPED_CARRY] = {
        "carry/dropped", "A link of a carry chain does not pass its carry or borrow on.",
        "Only an instruction with .cc sets the flag, and only addc, subc and madc take it. Every link\n"
        "but the last needs .cc, and every link but the first needs the c. The result is wrong only for\n"
        "the rare values that carry at that word, so tests seldom show it. For AMD, a link may also take\n"
        "another lane mask than the one before it wrote, or an scc that something else has overwritten.",
        IN("uint3 &a", S(asm("add.cc.u32 %0, %0, 1; addc.u32 %1, %1, 0; addc.u32 %2, %2, 0;" : "+r"(a.x), "+r"(a.y), "+r"(a.z));)),
        IN("uint3 &a", S(asm("add.cc.u32 %0, %0, 1; addc.cc.u32 %1, %1, 0; addc.u32 %2, %2, 0;" : "+r"(a.x), "+r"(a.y), "+r"(a.z));)),
        .source = "PTX ISA, \"Extended-Precision Integer Arithmetic Instructions\""},
    [RULE_MIXED_CARRY] = {
        "carry/mixed", "subc takes the carry of an addition, or addc the borrow of a subtraction.",
        "The manual has one flag for both, but the GPU subtracts by adding the complement, so it keeps\n"
        "a borrow as the opposite of a carry. A chain that changes from one to the other sees the flag\n"
        "inverted.",
        IN("unsigned &a, unsigned &over", S(asm("add.cc.u32 %0, %0, 1; subc.u32 %1, 0, 0;" : "+r"(a), "=r"(over));)),
        IN("unsigned &a, unsigned &over", S(asm("add.cc.u32 %0, %0, 1; addc.u32 %1, 0, 0;" : "+r"(a), "=r"(over));)),
        .source = "https://whosebug.com/question/5818713; seen on an H200"},
    [RULE_SHADOWED_REGISTER] = {
        "scope/shadowed-register", "A template's register has a name that the compiler may give an operand.",
        "The compiler replaces %0 by a name such as %r1. If the template declares that name in its\n"
        "braces, both then mean the template's register, and nothing reports it.",
        IN("int &y", S(asm("{ .reg .s32 %%r1; neg.s32 %%r1, %0; max.s32 %0, %0, %%r1; }" : "+r"(y));)),
        IN("int &y", S(asm("{ .reg .s32 t; neg.s32 t, %0; max.s32 %0, %0, t; }" : "+r"(y));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Namespace Conflicts\"; seen in the output of nvcc 13.0"},
    [RULE_SHARED_AS_GLOBAL] = {
        "address-space/shared-as-global", "An address in shared memory is given to a .global instruction.",
        "A C++ pointer to global memory is also its global address, but a pointer to shared memory is\n"
        "not, and the access faults.",
        IN("", S(__shared__ int s[1];) S(asm volatile("st.global.s32 [%0], 0;" :: "l"(s) : "memory");)),
        IN("", S(__shared__ int s[1];) S(asm volatile("st.s32 [%0], 0;" :: "l"(s) : "memory");)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Memory Space Conflicts\""},
    [RULE_INVALID_PTX] = {
        "template/invalid", "ptxas rejects a template.",
        "The compiler does not read a template, so a fault shows only once a kernel uses the function,\n"
        "at a line of a temporary file. Forms are checked up to sm_90a. An unknown modifier is a\n"
        "warning, since a version of PTX after 9.0 may have it.",
        IN("int &n", S(asm("mul.s32 %0, %0, %0;" : "+r"(n));)),
        IN("int &n", S(asm("mul.lo.s32 %0, %0, %0;" : "+r"(n));)),
        .source = "NVIDIA's Inline PTX Assembly guide, \"Incorrect PTX\""},
    [RULE_UNSET_REGISTER] = {
        "template/unset-register", "A template reads a register of its own that may not have been written.",
        "A register that .reg declares starts with no value, and an instruction whose predicate is\n"
        "false does not give it one.",
        IN("int &n", S(asm("{ .reg .s32 t; add.s32 %0, %0, t; }" : "+r"(n));)),
        IN("int &n", S(asm("{ .reg .s32 t; mov.s32 t, 1; add.s32 %0, %0, t; }" : "+r"(n));)),
        .source = "https://github.com/tile-ai/tilelang-metax/pull/130"},
    [RULE_NOT_AWAITED] = {
        "wait/not-awaited", "An AMD template ends with a load to an output still in flight.",
        "The compiler adds no wait for a load that it cannot see, and may use, copy or spill the\n"
        "register at once. What the function and its callers in the file do next decides the level.\n"
        "It is pedantic if a wait comes first and holds the use back: by having the variable as a \"+\"\n"
        "operand, or with __builtin_amdgcn_sched_barrier after it.",
        IN("long long &t", S(asm volatile("s_memtime %0" : "=s"(t));)),
        IN("long long &t", S(asm volatile("s_memtime %0\n s_waitcnt lgkmcnt(0)" : "=s"(t));)),
        "ROCm/hipCUB pull request 183; ROCm/rocm-systems pull request 8721"},
    [RULE_EDGE_HAZARD] = {
        "hazard/statement-edge", "A hazard spans the start or the end of an AMD template.",
        "clang does not see the instructions of a template. It adds no wait states between its own\n"
        "instruction and a DPP or a lane select that reads the result, or between an MFMA, a dot\n"
        "product or a wide store and its own next instruction. This is a warning where the source shows\n"
        "the other half of the pair, and otherwise pedantic.",
        IN("int &v", S(asm volatile("v_add_u32 %0, %0, %0 row_bcast:15" : "+v"(v));)),
        IN("int &v", S(asm volatile("s_nop 1\n v_add_u32 %0, %0, %0 row_bcast:15" : "+v"(v));)),
        "ROCm/composable_kernel pull request 808; ROCm/triton pull request 418"},
    [RULE_SCALAR_OPERAND] = {
        "constraint/scalar", "An operand of an AMD instruction cannot be in an SGPR.",
        "\"s\" and \"r\" ask for an SGPR, which holds one value for the whole wave. A VALU instruction\n"
        "can read one SGPR, or two from gfx10 on.",
        IN("int a, int b, int c, int &y", S(asm("v_add3_u32 %0, %1, %2, %3" : "=v"(y) : "r"(a), "r"(b), "r"(c));)),
        IN("int a, int b, int c, int &y", S(asm("v_add3_u32 %0, %1, %2, %3" : "=v"(y) : "v"(a), "v"(b), "v"(c));)),
        "ROCm/hcc issue 861; LLVM pull request 176330"},
    [RULE_COMMENTED_OUT] = {
        "template/commented-out", "A semicolon turns the next instruction of an AMD template into a comment.",
        "In PTX a semicolon ends an instruction. For AMD it starts a comment, so what follows it on\n"
        "the line is dropped with no message. A semicolon with a space before it is taken to be meant.",
        IN("int &n", S(asm("v_not_b32 %0, %0; v_bfrev_b32 %0, %0" : "+v"(n));)),
        IN("int &n", S(asm("v_not_b32 %0, %0\n v_bfrev_b32 %0, %0" : "+v"(n));)),
        "clang 22's code for gfx942"},
    [RULE_OTHER_TARGET] = {
        "template/other-target", "An AMD template has an instruction that the given target lacks.",
        "This needs --target. A statement within an #if or a C++ template, in a header, or in a function\n"
        "that the file does not use, may never be compiled. It is read for the targets that have its\n"
        "instructions.",
        FOR_GFX1030(S(asm("v_mac_f32 %0, %1, %1" : "+v"(*p) : "v"(x));)),
        FOR_GFX1030(S(asm("v_fmac_f32 %0, %1, %1" : "+v"(*p) : "v"(x));)),
        "ROCm/MIOpen issue 484"},
    [RULE_UNREAD_TEMPLATE] = {
        "unchecked/template", "An asm statement could not be read.",
        "Its template needs a macro that was not found, or has an instruction that the tables lack.\n"
        "-I and -D supply macros.",
        IN("int &n", S(asm("mov.u32 %0, " SOURCE ";" : "=r"(n));)),
        "#define SOURCE \"%%laneid\"\n" IN("int &n", S(asm("mov.u32 %0, " SOURCE ";" : "=r"(n));)),
        .source = "A limit of this checker, and no fault of the code"},
};
/* clang-format on */
