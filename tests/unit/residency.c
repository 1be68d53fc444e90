/* Blocks that wait for each other: how many are resident, and what is said if none can go on. */
#include <glib.h>
#include <inflight/inflight.h>
#include <string.h>

/* Each block adds one to the counter, and its first thread waits until that has reached goal. */
#define BARRIER(name, before, each_trip, after)                                                    \
    ".entry " name "(.param .u64 counter, .param .u32 goal) {\n"                                   \
    ".reg .b32 %r<6>; .reg .b64 %d; .reg .pred %p<2>; .local .u32 spill;\n"                        \
    "ld.param.u64 %d, [counter]; ld.param.u32 %r0, [goal]; mov.u32 %r1, %tid.x;\n"                 \
    "mov.u32 %r3, 0; setp.ne.u32 %p0, %r1, 0; @%p0 bra done;\n" before                             \
    "red.release.gpu.add.u32 [%d], 1;\n"                                                           \
    "again: ld.acquire.gpu.u32 %r2, [%d];\n" each_trip "setp.lt.u32 %p1, %r2, %r0;\n" after        \
    "@%p1 bra again;\ndone: bar.sync 0; ret; }\n"

/* clang-format off */
static const char source[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    BARRIER("plain", "", "", "")
    BARRIER("sleeps", "", "nanosleep.u32 100;\n", "")
    BARRIER("spills", "", "st.local.u32 [spill], %r2; ld.local.u32 %r2, [spill];\n", "")
    BARRIER("counts", "", "add.u32 %r3, %r3, 1;\n", "")
    BARRIER("gives_up", "", "add.u32 %r3, %r3, 1;\n", "setp.lt.and.u32 %p1, %r3, 3000, %p1;\n")
    BARRIER("gives_up_late", "", "add.u32 %r3, %r3, 1;\n", "setp.lt.and.u32 %p1, %r3, 60000, %p1;\n")
    BARRIER("tallies", "", "red.add.u32 [%d+4], 1;\n", "")
    BARRIER("toggles", "", "atom.xor.b32 %r4, [%d+4], 1;\n", "")
    BARRIER("logs", "", "st.relaxed.gpu.u32 [%d+4], %r2;\n", "");
/* clang-format on */

/* An H100 has 132 SMs, and each has the shared memory for two such blocks. */
enum { SHARED_BYTES = 100 << 10, RESIDENT = 2 * 132 };

enum { MAX_STEPS = 400000 };

typedef struct {
    const char *kernel;
    uint32_t blocks, goal;
    bool is_cooperative;
    const char *says;  /* a pattern for the finding or the failure, or NULL */
    const char *label; /* of the finding */
} scenario;

#define FULL                                                                                       \
    "every resident thread spins or waits: 264 blocks fill the GPU, and the other 1 cannot*"
#define NO_WRITER "this loop waits for a value that nothing is left to write (block 0, warp 0)"
#define NOT_ENDED "th* has not ended after 400000 instructions, *"

static const scenario scenarios[] = {
    {"plain", RESIDENT, RESIDENT, true},
    {"spills", RESIDENT, RESIDENT, true},
    {"counts", RESIDENT, RESIDENT, false},
    {"plain", RESIDENT + 1, RESIDENT + 1, true, "*all of its 265 blocks resident*at most 264*"},
    {"plain", RESIDENT + 1, RESIDENT + 1, false, FULL, "spins for ever"},
    {"plain", 5, 6, false, NO_WRITER, "spins for ever"},
    {"sleeps", 5, 6, false, NO_WRITER, "spins for ever"},
    {"spills", 5, 6, false, NO_WRITER, "spins for ever"},
    {"counts", 5, 6, false, NOT_ENDED, "still spinning here"},
    {"gives_up_late", 2, 3, false},
    {"tallies", RESIDENT, RESIDENT, false},
    {"tallies", RESIDENT, RESIDENT + 1, false, NOT_ENDED, "still * here"},
    {"toggles", 5, 6, false, NO_WRITER, "spins for ever"},
    {"logs", 5, 6, false, NO_WRITER, "spins for ever"},
    {"gives_up", 5, 6, false},
};

static void check_scenario(const scenario *wanted, unsigned threads)
{
    uint32_t counter[2] = {0}, goal = wanted->goal;
    ifl_value arguments[] = {{IFL_BUFFER, counter, sizeof counter},
                             {IFL_SCALAR, &goal, sizeof goal}};
    /* A stall that is proved must not need the limit of steps. */
    bool is_proved = g_strcmp0(wanted->label, "spins for ever") == 0;
    ifl_launch launch = {.grid = {wanted->blocks},
                         .block = {64},
                         .shared_bytes = SHARED_BYTES,
                         .arguments = arguments,
                         .argument_count = G_N_ELEMENTS(arguments),
                         .max_steps = is_proved ? UINT64_MAX : MAX_STEPS,
                         .is_cooperative = wanted->is_cooperative};
    ifl_options options = {.kernel = wanted->kernel, .threads = threads};
    ifl_report *report =
        ifl_run(&(ifl_input){"wait.ptx", source, strlen(source)}, &options, &launch);

    const char *said = report->failure_count ? report->failures->message : NULL;
    said = report->finding_count ? report->findings->message : said;
    if (!said || !wanted->says || !g_pattern_match_simple(wanted->says, said))
        g_assert_cmpstr(said, ==, wanted->says);
    const char *label = report->finding_count ? report->findings->label : NULL;
    if (!label || !wanted->label || !g_pattern_match_simple(wanted->label, label))
        g_assert_cmpstr(label, ==, wanted->label);
    /* However many blocks spin, the launch costs only a few times the limit of one. */
    g_assert_cmpuint(report->summary.executed, <, 8 * MAX_STEPS);
    if (!report->failure_count)
        g_assert_cmpuint(counter[0], ==, MIN(wanted->blocks, RESIDENT));
    ifl_report_free(report);
}

static void test_scenario(const void *wanted)
{
    check_scenario(wanted, 1);
    check_scenario(wanted, 2);
    check_scenario(wanted, 7);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strdup_printf("/residency/%zu-%s", i, scenarios[i].kernel);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    return g_test_run();
}
