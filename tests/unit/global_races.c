/* What a race on global memory says of its two accesses, and what looking for one costs. */
#include <glib.h>
#include <inflight/inflight.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

enum { LANES = 32, ARRAY_BYTES = 1 << 14 };

/* Thread t does the first to the array at table[t], unless that is -1; the last, the second. */
static const char pattern[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".entry k(.param .u64 array, .param .u64 table, .param .u32 last) {\n"
    ".reg .b32 r, t, n, v; .reg .b64 a, d; .reg .pred p, q;\n"
    "mov.u32 r, %%ctaid.x; mov.u32 n, %%ntid.x; mov.u32 t, %%tid.x; mad.lo.u32 t, r, n, t;\n"
    "ld.param.u64 d, [table]; mad.wide.u32 d, t, 4, d; ld.global.u32 r, [d];\n"
    "ld.param.u64 a, [array]; mad.wide.u32 a, r, 1, a; ld.param.u32 n, [last];\n"
    "setp.eq.u32 q, t, n; setp.ne.and.u32 p, r, -1, !q;\n"
    "@p %s;\n@q %s;\nret; }\n";

typedef struct {
    ifl_module *module;
    ifl_device *device;
    ifl_stream *stream;
    uint64_t array;
} gpu;

static gpu open_gpu(const char *first, const char *second, uint64_t array_bytes)
{
    gpu self = {.device = ifl_device_new(1)};
    g_autofree char *text = g_strdup_printf(pattern, first, second);
    ifl_report *report =
        ifl_module_load(&(ifl_input){"k.ptx", text, strlen(text)}, 1, NULL, &self.module);
    g_assert_cmpuint(report->failure_count, ==, 0);
    ifl_report_free(report);
    self.stream = ifl_stream_new(self.device);
    g_assert_cmpint(ifl_device_allocate(self.device, array_bytes, "the array", &self.array), ==,
                    IFL_STATUS_OK);
    return self;
}

static void close_gpu(const gpu *self)
{
    ifl_module_free(self->module);
    ifl_stream_free(self->stream);
    ifl_device_free(self->device);
}

/* Gives the first failure's or finding's message, or "". */
static char *launch(const gpu *self, uint32_t blocks, uint32_t threads, uint32_t *table)
{
    uint32_t last = blocks * threads - 1;
    ifl_value arguments[] = {{.kind = IFL_BUFFER, .address = self->array},
                             {IFL_BUFFER, table, (last + 1) * sizeof *table},
                             {IFL_SCALAR, &last, sizeof last}};
    ifl_launch asked = {
        .grid = {blocks}, .block = {threads}, .arguments = arguments, .argument_count = 3};
    ifl_report *report = ifl_stream_launch(self->stream, self->module, "k", &asked);
    const char *message = report->finding_count ? report->findings->message : "";
    char *copy = g_strdup(report->failure_count ? report->failures->message : message);
    ifl_report_free(report);
    return copy;
}

static void assert_says(const char *message, const char *part)
{
    if (!strstr(message, part))
        g_assert_cmpstr(message, ==, part);
}

static uint32_t below(uint32_t limit)
{
    return (uint32_t)g_test_rand_int_range(0, (int32_t)limit);
}

static const struct {
    uint32_t size;
    const char *first, *second, *verb;
} races[] = {
    {1, "st.global.u8 [a], t", "ld.global.u8 v, [a]", "writes"},
    {2, "st.global.u16 [a], t", "ld.global.u8 v, [a]", "writes"},
    {4, "st.global.u32 [a], t", "ld.global.u8 v, [a]", "writes"},
    {16, "st.global.v4.u32 [a], {t, t, t, t}", "ld.global.u8 v, [a]", "writes"},
    {4, "red.global.add.u32 [a], t", "ld.global.u8 v, [a]", "writes"},
    {1, "ld.global.u8 v, [a]", "st.global.u8 [a], t", "reads"},
    {8, "ld.global.v2.u32 {v, r}, [a]", "st.global.u8 [a], t", "reads"},
};

/* The lanes of warp 0 lie evenly apart, with gaps or with none; one of warp 1 touches one byte. */
static void test_lane_in_warp(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(races); i++) {
        gpu self = open_gpu(races[i].first, races[i].second, ARRAY_BYTES);
        for (unsigned trial = 0; trial < 200; trial++) {
            uint32_t size = races[i].size, table[2 * LANES], lane = below(LANES);
            uint32_t stride = size * (g_test_rand_bit() ? 1 : 1 + below(6)),
                     start = size * below(40);
            uint32_t absent = g_test_rand_bit() ? 0 : (uint32_t)g_test_rand_int() & ~(1U << lane);
            bool falls = g_test_rand_bit();
            memset(table, 0xff, sizeof table);
            for (uint32_t t = 0; t < LANES; t++)
                if (!(absent >> t & 1))
                    table[t] = start + stride * (falls ? LANES - t : t);
            table[2 * LANES - 1] = table[lane] + below(size);

            g_autofree char *message = launch(&self, 1, 2 * LANES, table);
            g_autofree char *other = g_strdup_printf("warp 0 (lane %u) %s", lane, races[i].verb);
            g_autofree char *place = g_strdup_printf("byte %u of", table[2 * LANES - 1]);
            assert_says(message, other);
            assert_says(message, "warp 1 (lane 31)");
            assert_says(message, place);
        }
        close_gpu(&self);
    }
}

/* Where the lanes are shuffled, the message may leave the lane out, but never gives a wrong one. */
static void test_shuffled_lanes(void)
{
    gpu self = open_gpu(races[2].first, races[2].second, ARRAY_BYTES);
    for (unsigned trial = 0; trial < 300; trial++) {
        uint32_t table[2 * LANES], lane = below(LANES);
        memset(table, 0xff, sizeof table);
        for (uint32_t t = 0; t < LANES; t++)
            table[t] = 4 * t;
        for (uint32_t swaps = below(20); swaps; swaps--) {
            uint32_t *a = &table[below(LANES)], *b = &table[below(LANES)], kept = *a;
            *a = *b;
            *b = kept;
        }
        table[2 * LANES - 1] = table[lane];

        g_autofree char *message = launch(&self, 1, 2 * LANES, table);
        g_autofree char *other = g_strdup_printf("warp 0 (lane %u) writes", lane);
        if (!strstr(message, "warp 0 writes"))
            assert_says(message, other);
    }
    close_gpu(&self);
}

/* Consecutive threads fill whole pages, for which the shadow keeps one stamp each. */
static void test_thread_in_grid(void)
{
    enum { BLOCKS = 12 };
    gpu self = open_gpu(races[2].first, races[2].second, ARRAY_BYTES);
    for (unsigned trial = 0; trial < 40; trial++) {
        uint32_t table[BLOCKS * 8 * LANES], threads = LANES * (1 + below(8));
        uint32_t writer = below((BLOCKS - 1) * threads);
        for (uint32_t t = 0; t < BLOCKS * threads; t++)
            table[t] = 4 * t;
        table[BLOCKS * threads - 1] = 4 * writer;

        g_autofree char *message = launch(&self, BLOCKS, threads, table);
        g_autofree char *other =
            g_strdup_printf("block %u (warp %u, lane %u) writes", writer / threads,
                            writer % threads / LANES, writer % LANES);
        assert_says(message, other);
    }
    close_gpu(&self);
}

/* The defaults are those of the PTX manual's sections on ld, st and atom. */
static void test_orderings(void)
{
    static const char *const cases[][2] = {
        {"ld.global.nc.u32 v, [a]", "the read goes through a read-only cache"},
        {"ld.relaxed.cta.global.u32 v, [a]", "the read is relaxed at block scope"},
        {"ld.acquire.sys.global.u32 v, [a]", "the read is an acquire at system scope"},
        {"st.release.cluster.global.u32 [a], n", "the write is a release at cluster scope"},
        {"red.global.add.u32 [a], n", "the write is relaxed at device scope"},
        {"atom.acq_rel.global.add.u32 v, [a], n", "is an acquire and a release at device scope"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        gpu self = open_gpu(cases[i][0], "st.global.u32 [a], 7", ARRAY_BYTES);
        g_autofree char *message = launch(&self, 2, 1, (uint32_t[]){0, 0});
        assert_says(message, cases[i][1]);
        close_gpu(&self);
    }
}

/* Lets the process map only so much more. */
static void limit_addresses(uint64_t more)
{
    g_autofree char *sizes = NULL;
    g_assert_true(g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL));
    rlim_t limit = g_ascii_strtoull(sizes, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) + more;
    g_assert_cmpint(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), ==, 0);
}

static void test_address_limit(void)
{
#ifdef INFLIGHT_SANITIZE
    g_test_skip("the sanitizer's allocator reserves its addresses beforehand");
    return;
#endif
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    enum { BLOCKS = 512, THREADS = 256 };
    g_autofree uint32_t *table = g_new(uint32_t, BLOCKS * THREADS);
    limit_addresses(64 * GIB + 48 * MIB);
    gpu self = open_gpu("ld.global.u8 v, [a]", "st.global.u8 [a], t", 64 * GIB);
    self.array += 64 * GIB - 16 * MIB;
    uint32_t at_the_end[] = {16 * MIB - 1, 16 * MIB - 1};
    g_autofree char *race = launch(&self, 2, 1, at_the_end);
    assert_says(race, "byte 68719476735 of the array");

    /* Two unlike lines in a page need a stamp for each line, which is more than the limit leaves.
     */
    self.array -= 256 * MIB;
    for (uint32_t t = 0; t < BLOCKS * THREADS; t++)
        table[t] = 2048 * t + t % 2;
    g_autofree char *failure = launch(&self, BLOCKS, THREADS, table);
    assert_says(failure, "there is not enough memory to check the array for races");

    self.array += 256 * MIB;
    g_autofree char *again = launch(&self, 2, 1, at_the_end);
    g_assert_cmpstr(again, ==, race);
    close_gpu(&self);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/global_races/lane_in_warp", test_lane_in_warp);
    g_test_add_func("/global_races/shuffled_lanes", test_shuffled_lanes);
    g_test_add_func("/global_races/thread_in_grid", test_thread_in_grid);
    g_test_add_func("/global_races/orderings", test_orderings);
    g_test_add_func("/global_races/address_limit", test_address_limit);
    return g_test_run();
}
