/* What observers see of small kernels, against figures that are worked out by hand. */
#include "emu/observer.h"
#include "base/cancellation.h"
#include "emu/schedule.h"
#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/run/dispatch.h"
#include "isa/amdgpu/run/translate.h"

/* Two groups, each with a wave of 64 lanes and one of 36. */
enum { GROUPS = 2, THREADS_IN_GROUP = 100, WAVES = 4, THREADS = GROUPS * THREADS_IN_GROUP };
enum { ADDRESS = 0x1000, BUFFER_BYTES = 1000, BUFFER_HIGH_WORD = 0x50 };

/* The words are llvm-mc's, for gfx942. */
static const uint32_t copy_kernel[] = {
    0x24020083,             /* v_lshlrev_b32 v1, 3, v0 */
    0xbe940083,             /* s_mov_b32 s20, 3 */
    0xd89a0000, 0x00000201, /* loop: ds_write_b64 v1, v[2:3] */
    0x80948114,             /* s_sub_u32 s20, s20, 1 */
    0xbf078014,             /* s_cmp_lg_u32 s20, 0 */
    0xbf85fffb,             /* s_cbranch_scc1 loop */
    0xbf8cc07f,             /* s_waitcnt lgkmcnt(0) */
    0xbf8a0000,             /* s_barrier */
    0xbe940080,             /* s_mov_b32 s20, 0 */
    0xb0150050,             /* s_movk_i32 s21, 0x50 */
    0xc006058a, 0x00000000, /* s_load_dwordx2 s[22:23], s[20:21], 0 */
    0xdc488000, 0x02140001, /* global_load_ushort v2, v1, s[20:21] */
    0x7e060302,             /* v_mov_b32 v3, v2, which is too early */
    0xbf810000,             /* s_endpgm */
};

static const uint32_t mma_kernel[] = {
    0xd3cc8000, 0x04020500, /* loop: v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15] */
    0xbf82fffd,             /* s_branch loop */
};

typedef struct {
    uint64_t starts, ends, instructions;
    uint64_t bytes[RUN_IN_SCRATCH + 1], address_sums[RUN_IN_SCRATCH + 1];
    uint64_t branches[2], arrivals, early_reads;
    ifl_cancellation cancellation;
    uint64_t cancels_at; /* this many instructions, or 0 */
} tally;

static void count_start(void *context, run_wave *wave)
{
    (void)wave;
    ((tally *)context)->starts++;
}

static void count_end(void *context, run_wave *wave)
{
    (void)wave;
    ((tally *)context)->ends++;
}

static void count_instruction(void *context, run_wave *wave, const run_insn *insn)
{
    tally *self = context;
    (void)wave, (void)insn;
    if (++self->instructions == self->cancels_at)
        self->cancellation.is_requested = true;
}

static void count_access(void *context, run_wave *wave, const run_access *access, run_addresses at)
{
    tally *self = context;
    (void)wave;
    g_assert_cmphex(at.high, ==, at.memory == RUN_IN_GLOBAL ? BUFFER_HIGH_WORD : 0);
    EACH_LANE (lane, access->lanes) {
        self->bytes[at.memory] += access->operation->bytes;
        self->address_sums[at.memory] += at.low[lane];
    }
}

static void count_branch(void *context, run_wave *wave, const run_fork *fork)
{
    (void)wave;
    bool goes_back = fork->targets[first_lane(fork->ways)] < fork->insn->effects.address;
    ((tally *)context)->branches[goes_back]++;
}

static void count_barrier(void *context, run_wave *wave, run_barrier_event event)
{
    (void)wave;
    ((tally *)context)->arrivals += event.kind == RUN_BARRIER_ARRIVAL;
}

static void count_fault(void *context, run_wave *wave, rule_id rule, const run_insn *insn,
                        const run_insn *other)
{
    (void)wave, (void)insn, (void)other;
    ((tally *)context)->early_reads += rule == RULE_EARLY_READ;
}

/* Each tally gets an observer of its own, and the first may cancel the launch. */
static ifl_status observe(const uint32_t *words, uint32_t size, bool reports_instructions,
                          tally tallies[2])
{
    amd_mode mode = {.wave_size = 64};
    g_assert_true(amd_target_parse("gfx942", &mode.target, NULL));
    image code = {.code = {(const uint8_t *)words, ADDRESS, size}};
    amd_program program = {&code};
    amd_routine routine = {"observed", IR_FUNCTION, ADDRESS, ADDRESS + size, mode};
    amd_kernel kernel;
    amd_kernel_init(&kernel, &program, &routine);

    run_launch launch = {.grid = {GROUPS, 1, 1},
                         .block = {THREADS_IN_GROUP, 1, 1},
                         .step_limit = 1000,
                         .checks = true,
                         .space = run_space_new(),
                         .cancellation = &tallies->cancellation};
    run_launch_init(&launch, run_program_new(&kernel.run));
    launch.program->reports_instructions = reports_instructions;
    run_space_add(launch.space, (run_region){.name = "a read-only buffer",
                                             .size = BUFFER_BYTES,
                                             .first_writable = BUFFER_BYTES,
                                             .base = (uint64_t)BUFFER_HIGH_WORD << 32});
    run_inputs arguments = run_inputs_for_arguments(0, &launch.memory), packet = {0};
    amd_dispatch(&launch, 1024, &arguments, &packet);

    run_observer observers[2];
    for (size_t i = 0; i < 2; i++) {
        observers[i] = (run_observer){.context = &tallies[i],
                                      .wave_starts = count_start,
                                      .wave_ends = count_end,
                                      .executed = count_instruction,
                                      .accesses = count_access,
                                      .branches = count_branch,
                                      .uses_barrier = count_barrier,
                                      .faults = count_fault};
        run_add_observer(&launch, &observers[i]);
    }

    diagnostic_list results = {0};
    run_execute(&launch, NULL, &results);
    arena_free(&results.memory);
    run_space_free(launch.space);
    run_launch_free(&launch);
    return launch.status;
}

static void test_counts(const void *reports_instructions)
{
    enum { TRIPS = 3, SUM_OF_THREAD_IDS = GROUPS * 4950 };
    tally tallies[2] = {{0}};
    ifl_status status = observe(copy_kernel, sizeof copy_kernel, reports_instructions, tallies);
    g_assert_cmpint(status, ==, IFL_STATUS_OK);

    for (const tally *seen = tallies; seen < tallies + 2; seen++) {
        g_assert_cmpuint(seen->starts, ==, WAVES);
        g_assert_cmpuint(seen->ends, ==, WAVES);
        g_assert_cmpuint(seen->instructions, ==,
                         reports_instructions ? WAVES * (2 + TRIPS * 4 + 8) : 0);
        g_assert_cmpuint(seen->branches[true], ==, WAVES * (TRIPS - 1));
        g_assert_cmpuint(seen->branches[false], ==, WAVES);
        g_assert_cmpuint(seen->arrivals, ==, WAVES);
        g_assert_cmpuint(seen->early_reads, ==, WAVES);

        g_assert_cmpuint(seen->bytes[RUN_IN_SHARED], ==, TRIPS * THREADS * 8);
        g_assert_cmpuint(seen->address_sums[RUN_IN_SHARED], ==, TRIPS * SUM_OF_THREAD_IDS * 8);
        /* Each wave's scalar load reads the words at 0 and 4. */
        g_assert_cmpuint(seen->bytes[RUN_IN_GLOBAL], ==, THREADS * 2 + WAVES * 8);
        g_assert_cmpuint(seen->address_sums[RUN_IN_GLOBAL], ==, SUM_OF_THREAD_IDS * 8 + WAVES * 4);
    }
}

/* The request comes with the third MMA. Its branch is still made, and no further MMA. */
static void test_cancellation(void)
{
    tally tallies[2] = {{.cancels_at = 5}};
    g_assert_cmpint(observe(mma_kernel, sizeof mma_kernel, true, tallies), ==,
                    IFL_STATUS_CANCELLED);
    g_assert_cmpuint(tallies->instructions, ==, 6);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_data_func("/observer/with-instructions", GINT_TO_POINTER(true), test_counts);
    g_test_add_data_func("/observer/without-instructions", NULL, test_counts);
    g_test_add_func("/observer/cancellation", test_cancellation);
    return g_test_run();
}
