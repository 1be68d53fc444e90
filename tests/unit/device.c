/* Modules, devices and streams, through the public header alone. */
#include <fenv.h>
#include <glib.h>
#include <inflight/inflight.h>
#include <malloc.h>
#include <string.h>

#define GIB (UINT64_C(1) << 30)

static const char source[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".global .u32 counter = 5;\n"
    ".global .u64 kept;\n"
    ".extern .func (.param .b64 block) malloc(.param .b64 size);\n"
    ".extern .func free(.param .b64 block);\n"

    ".entry count(.param .u32 step) { .reg .b32 %r<2>;\n"
    "ld.param.u32 %r0, [step]; atom.global.add.u32 %r1, [counter], %r0; ret; }\n"

    /* to[tid] = from[tid] + 1, in every block. */
    ".entry increment(.param .u64 to, .param .u64 from) { .reg .b32 %r<2>; .reg .b64 %d<3>;\n"
    "ld.param.u64 %d0, [to]; ld.param.u64 %d1, [from]; mov.u32 %r0, %tid.x;\n"
    "mul.wide.u32 %d2, %r0, 4; add.u64 %d0, %d0, %d2; add.u64 %d1, %d1, %d2;\n"
    "ld.global.u32 %r1, [%d1]; add.u32 %r1, %r1, 1; st.global.u32 [%d0], %r1; ret; }\n"

    /* *table[tid] += tid + 1 */
    ".entry scatter(.param .u64 table) { .reg .b32 %r<2>; .reg .b64 %d<2>;\n"
    "ld.param.u64 %d0, [table]; mov.u32 %r0, %tid.x; mad.wide.u32 %d0, %r0, 8, %d0;\n"
    "ld.global.u64 %d1, [%d0]; ld.global.u32 %r1, [%d1]; add.u32 %r1, %r1, %r0;\n"
    "add.u32 %r1, %r1, 1; st.global.u32 [%d1], %r1; ret; }\n"

    /* Counts in each node of a list, which is a pointer to the next and then a word. */
    ".entry walk(.param .u64 list) { .reg .b32 %r; .reg .b64 %d; .reg .pred %p;\n"
    "ld.param.u64 %d, [list]; again: ld.global.u32 %r, [%d+8]; add.u32 %r, %r, 1;\n"
    "st.global.u32 [%d+8], %r; ld.global.u64 %d, [%d]; setp.ne.u64 %p, %d, 0;\n"
    "@%p bra again; ret; }\n"

    /* Block number `writer` stores its number in the word. */
    ".entry store_from(.param .u64 word, .param .u32 writer) {\n"
    ".reg .b32 %r<2>; .reg .b64 %d; .reg .pred %p; ld.param.u64 %d, [word];\n"
    "ld.param.u32 %r0, [writer]; mov.u32 %r1, %ctaid.x; setp.eq.u32 %p, %r0, %r1;\n"
    "@%p st.global.u32 [%d], %r1; ret; }\n"

    ".entry divide(.param .u64 out, .param .f32 x) { .reg .f32 %f; .reg .b64 %d;\n"
    "ld.param.u64 %d, [out]; ld.param.f32 %f, [x]; div.rn.f32 %f, %f, 3.0;\n"
    "st.global.f32 [%d], %f; ret; }\n"

    /* Frees the block of the last launch, and keeps a new one. */
    ".entry reallocate(.param .u64 size) { .reg .b64 %d<2>; ld.global.u64 %d0, [kept];\n"
    "{ .param .b64 p; st.param.b64 [p], %d0; call free, (p); } ld.param.u64 %d1, [size];\n"
    "{ .param .b64 p; .param .b64 r; st.param.b64 [p], %d1; call (r), malloc, (p);\n"
    "ld.param.b64 %d0, [r]; } st.global.u64 [kept], %d0; st.u32 [%d0], 1; ret; }\n"

    ".entry identify(.param .u64 out) { .reg .b64 %d<2>; ld.param.u64 %d0, [out];\n"
    "mov.u64 %d1, %gridid; st.global.u64 [%d0], %d1; ret; }\n"

    /* Only a launch with a count above 0 reaches the sine. */
    ".entry sine(.param .u32 count) { .reg .b32 %r; .reg .f32 %f; .reg .pred %p;\n"
    "ld.param.u32 %r, [count]; setp.eq.u32 %p, %r, 0; @%p bra done;\n"
    "sin.approx.f32 %f, 1.0; st.global.f32 [counter], %f; done: ret; }\n"

    ".entry signal(.param .u64 flag) { .reg .b32 %r; .reg .b64 %d; ld.param.u64 %d, [flag];\n"
    "st.global.u32 [%d], 1; mov.u32 %r, 0; again: add.u32 %r, %r, 1; bra again; }\n"
    ".entry endless() { .reg .b32 %r; mov.u32 %r, 0; again: add.u32 %r, %r, 1; bra again; }\n"
    ".entry malformed() { add.u32 %nothing, 1, 2; ret; }\n";

typedef struct {
    ifl_module *module;
    ifl_device *device;
    ifl_stream *stream;
} gpu;

static void open_gpu(gpu *self, const void *unused)
{
    (void)unused;
    /* The module must need neither the text nor the path once it is loaded. */
    g_autofree char *text = g_strdup(source), *path = g_strdup("device.ptx");
    ifl_report *report =
        ifl_module_load(&(ifl_input){path, text, strlen(text)}, 1, NULL, &self->module);
    g_assert_cmpuint(report->failure_count, ==, 0);
    ifl_report_free(report);
    self->device = ifl_device_new(2);
    self->stream = ifl_stream_new(self->device);
}

static void close_gpu(gpu *self, const void *unused)
{
    (void)unused;
    ifl_module_free(self->module);
    ifl_stream_free(self->stream);
    ifl_device_free(self->device);
}

#define AT(device_address) ((ifl_value){.kind = IFL_BUFFER, .address = (device_address)})
#define U32(value) ((ifl_value){IFL_SCALAR, &(uint32_t){value}, sizeof(uint32_t)})
#define LAUNCH(blocks, threads, ...)                                                               \
    (&(ifl_launch){.grid = {blocks},                                                               \
                   .block = {threads},                                                             \
                   .arguments = (ifl_value[]){__VA_ARGS__},                                        \
                   .argument_count = sizeof((ifl_value[]){__VA_ARGS__}) / sizeof(ifl_value)})

/* finding is a pattern for the message of the only finding, or NULL for none. */
static void launch(const gpu *self, const char *kernel, const ifl_launch *asked,
                   const char *finding)
{
    ifl_report *report = ifl_stream_launch(self->stream, self->module, kernel, asked);
    g_assert_cmpstr(report->failure_count ? report->failures->message : NULL, ==, NULL);
    const char *message = report->finding_count ? report->findings->message : NULL;
    if (!finding || !message || !g_pattern_match_simple(finding, message))
        g_assert_cmpstr(message, ==, finding);
    g_assert_cmpuint(report->finding_count, <=, 1);
    ifl_report_free(report);
}

static ifl_status status_of_launch(const gpu *self, const char *kernel, const ifl_launch *asked)
{
    ifl_report *report = ifl_stream_launch(self->stream, self->module, kernel, asked);
    ifl_status status = report->failure_count ? report->failures->status : IFL_STATUS_OK;
    ifl_report_free(report);
    return status;
}

static uint64_t allocate(const gpu *self, uint64_t size)
{
    uint64_t address;
    g_assert_cmpint(ifl_device_allocate(self->device, size, "the array", &address), ==,
                    IFL_STATUS_OK);
    return address;
}

static uint32_t word_at(const gpu *self, uint64_t address)
{
    uint32_t word;
    g_assert_cmpint(ifl_stream_read(self->stream, address, &word, sizeof word), ==, IFL_STATUS_OK);
    return word;
}

static uint64_t address_of_counter(const gpu *self)
{
    uint64_t address, size;
    g_assert_cmpint(ifl_device_find_symbol(self->device, self->module, "counter", &address, &size),
                    ==, IFL_STATUS_OK);
    g_assert_cmpuint(size, ==, sizeof(uint32_t));
    return address;
}

static void test_variables_last(gpu *self, const void *unused)
{
    (void)unused;
    launch(self, "count", LAUNCH(3, 10, U32(1)), NULL);
    launch(self, "count", LAUNCH(1, 2, U32(100)), NULL);
    g_assert_cmpuint(word_at(self, address_of_counter(self)), ==, 5 + 30 + 200);

    ifl_device_unload(self->device, self->module);
    launch(self, "count", LAUNCH(1, 1, U32(2)), NULL);
    g_assert_cmpuint(word_at(self, address_of_counter(self)), ==, 5 + 2);
}

enum { SHARERS = 4, LAUNCHES = 50 };

static void *count_on_own_device(void *module)
{
    gpu own = {.module = module, .device = ifl_device_new(1)};
    own.stream = ifl_stream_new(own.device);
    for (uint32_t i = 1; i <= LAUNCHES; i++)
        launch(&own, "count", LAUNCH(2, 32, U32(i)), NULL);
    uint32_t total = word_at(&own, address_of_counter(&own));
    ifl_stream_free(own.stream);
    ifl_device_free(own.device);
    return GUINT_TO_POINTER(total);
}

static void test_threads_share_a_module(gpu *self, const void *unused)
{
    (void)unused;
    GThread *threads[SHARERS];
    for (size_t i = 0; i < SHARERS; i++)
        threads[i] = g_thread_new("sharer", count_on_own_device, self->module);
    for (size_t i = 0; i < SHARERS; i++)
        g_assert_cmpuint(GPOINTER_TO_UINT(g_thread_join(threads[i])), ==,
                         5 + 64 * LAUNCHES * (LAUNCHES + 1) / 2);
}

static void test_launches_do_not_race(gpu *self, const void *unused)
{
    (void)unused;
    uint64_t word = allocate(self, 4), out = allocate(self, 4);
    for (uint32_t writer = 0; writer < 3; writer++) {
        launch(self, "store_from", LAUNCH(3, 1, AT(word), U32(writer)), NULL);
        launch(self, "increment", LAUNCH(1, 1, AT(out), AT(word)), NULL);
        g_assert_cmpuint(word_at(self, out), ==, writer + 1);
    }
    /* The blocks of one launch still do, on memory that earlier launches have used. */
    ifl_report *report =
        ifl_stream_launch(self->stream, self->module, "increment", LAUNCH(2, 1, AT(out), AT(out)));
    g_assert_cmpuint(report->summary.errors, >, 0);
    ifl_report_free(report);
}

static void test_large_allocation(gpu *self, const void *unused)
{
    (void)unused;
    uint64_t size = 5 * GIB, array = allocate(self, size);
    /* One warp's lanes lie on both sides of the 4 GiB boundary. */
    uint64_t across = array + 4 * GIB - 16 * sizeof(uint32_t);
    launch(self, "increment", LAUNCH(1, 32, AT(across), AT(across)), NULL);
    launch(self, "increment", LAUNCH(1, 32, AT(array + size - 128), AT(across)), NULL);
    for (uint64_t at = 0; at < 128; at += 4)
        g_assert_cmpuint(word_at(self, array + size - 128 + at), ==, 2);
    g_assert_cmpuint(word_at(self, array), ==, 0);
    launch(self, "increment", LAUNCH(1, 2, AT(array + size - 4), AT(array)),
           "this writes 4 bytes at offset 5368709120 of the array, which has 5368709120 bytes*");
}

/* More than fit far apart, so that the lanes of one access go to neighbours in one 4 GiB. */
static void test_many_allocations(gpu *self, const void *unused)
{
    (void)unused;
    enum { COUNT = 6000, LANES = 64, WORDS = 5 };
    g_autofree uint64_t *all = g_new(uint64_t, COUNT);
    g_autofree uint32_t *expected = g_new0(uint32_t, COUNT * WORDS);
    for (size_t i = 0; i < COUNT; i++)
        all[i] = allocate(self, WORDS * sizeof(uint32_t));
    uint64_t table = allocate(self, LANES * sizeof(uint64_t)), pointers[LANES];

    for (unsigned round = 0; round < 40; round++) {
        size_t first = (size_t)g_test_rand_int_range(0, COUNT - LANES);
        for (unsigned lane = 0; lane < LANES; lane++) {
            size_t word = (size_t)g_test_rand_int_range(0, WORDS);
            pointers[lane] = all[first + lane] + word * sizeof(uint32_t);
            expected[(first + lane) * WORDS + word] += lane + 1;
        }
        ifl_stream_write(self->stream, table, pointers, sizeof pointers);
        launch(self, "scatter", LAUNCH(1, LANES, AT(table)), NULL);
    }
    for (size_t i = 0; i < (size_t)COUNT * WORDS; i++)
        g_assert_cmpuint(word_at(self, all[i / WORDS] + i % WORDS * 4), ==, expected[i]);
    launch(self, "increment", LAUNCH(1, 1, AT(all[COUNT - 2] - 4), AT(table)),
           "this writes 4 bytes at offset -4 of the array, which has 20 bytes*");
}

static void test_host_buffers(gpu *self, const void *unused)
{
    (void)unused;
    uint32_t words[96] = {7};
    ifl_value all = {IFL_BUFFER, words, sizeof words}, inside = all;
    inside.offset = 64 * sizeof *words;
    launch(self, "increment", LAUNCH(1, 32, inside, all), NULL);
    g_assert_cmpuint(words[64], ==, 8);

    /* The second warp reads through the array what the first writes through a slice of it. */
    ifl_value slice = {IFL_BUFFER, words + 32, 64 * sizeof *words};
    launch(self, "increment", LAUNCH(1, 64, slice, all), "*byte 128 of argument 1*");

    uint64_t mapped;
    g_assert_cmpint(ifl_device_map(self->device, words, sizeof words, NULL, &mapped), ==,
                    IFL_STATUS_OK);
    launch(self, "increment", LAUNCH(1, 1, AT(mapped + 4), AT(mapped)), NULL);
    g_assert_cmpuint(words[1], ==, 8);
    g_assert_cmpint(ifl_device_release(self->device, mapped), ==, IFL_STATUS_OK);
    launch(self, "increment", LAUNCH(1, 1, AT(mapped), all), "*which is in no buffer*");
}

static void test_heap_lasts(gpu *self, const void *unused)
{
    (void)unused;
    /* Together these take more than the heap's 8 MiB. */
    ifl_value size = {IFL_SCALAR, &(uint64_t){3 << 20}, sizeof(uint64_t)};
    for (unsigned i = 0; i < 5; i++)
        launch(self, "reallocate", LAUNCH(1, 1, size), NULL);
    size.data = &(uint64_t){2};
    launch(self, "reallocate", LAUNCH(1, 1, size), "*of a block from malloc, which has 2 bytes*");
}

static void test_errors_have_codes(gpu *self, const void *unused)
{
    (void)unused;
    uint64_t address, size, array = allocate(self, 8);
    g_assert_cmpint(ifl_device_allocate(self->device, UINT64_C(1) << 60, NULL, &address), ==,
                    IFL_STATUS_NO_MEMORY);
    g_assert_cmpint(ifl_device_find_symbol(self->device, self->module, "none", &address, &size), ==,
                    IFL_STATUS_NOT_FOUND);
    g_assert_cmpint(ifl_stream_read(self->stream, array + 4, &size, 8), ==, IFL_STATUS_INVALID);
    g_assert_cmpint(ifl_device_release(self->device, array + 4), ==, IFL_STATUS_INVALID);
    g_assert_cmpint(ifl_device_release(self->device, array), ==, IFL_STATUS_OK);
    g_assert_cmpint(ifl_device_release(self->device, array), ==, IFL_STATUS_INVALID);

    const ifl_launch bare = {.block = {1}};
    g_assert_cmpint(status_of_launch(self, "none", &bare), ==, IFL_STATUS_NOT_FOUND);
    g_assert_cmpint(status_of_launch(self, "count", &bare), ==, IFL_STATUS_INVALID);
    g_assert_cmpint(status_of_launch(self, "malformed", &bare), ==, IFL_STATUS_INVALID);
    launch(self, "count", LAUNCH(1, 1, U32(1)), NULL);
}

static void test_rounding_mode(gpu *self, const void *unused)
{
    (void)unused;
    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uint64_t out = allocate(self, 4);
    ifl_value one = {IFL_SCALAR, &(float){1}, sizeof(float)};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        fesetround(modes[i]);
        feclearexcept(FE_ALL_EXCEPT);
        launch(self, "divide", LAUNCH(1, 1, AT(out), one), NULL);
        g_assert_cmpint(fegetround(), ==, modes[i]);
        g_assert_cmpint(fetestexcept(FE_ALL_EXCEPT), ==, 0);
        g_assert_cmphex(word_at(self, out), ==, 0x3eaaaaab); /* a third, to the nearest */
    }
    fesetround(FE_TONEAREST);
}

static void *cancel_soon(void *cancellation)
{
    g_usleep(20000);
    ifl_cancel(cancellation);
    return NULL;
}

static void test_cancellation(gpu *self, const void *unused)
{
    (void)unused;
    ifl_cancellation *cancellation = ifl_cancellation_new();
    GThread *canceller = g_thread_new("canceller", cancel_soon, cancellation);
    ifl_launch endless = {
        .grid = {8}, .block = {64}, .max_steps = UINT64_MAX, .cancellation = cancellation};
    g_assert_cmpint(status_of_launch(self, "endless", &endless), ==, IFL_STATUS_CANCELLED);
    g_thread_join(canceller);
    ifl_cancellation_free(cancellation);
    launch(self, "count", LAUNCH(1, 1, U32(1)), NULL);
}

typedef struct {
    const gpu *on;
    ifl_cancellation *cancellation;
    uint32_t *sign_of_life;
} occupant;

static void *occupy(void *data)
{
    const occupant *self = data;
    ifl_launch *asked = LAUNCH(1, 1, {IFL_BUFFER, self->sign_of_life, sizeof(uint32_t)});
    asked->max_steps = UINT64_MAX;
    asked->cancellation = self->cancellation;
    g_assert_cmpint(status_of_launch(self->on, "signal", asked), ==, IFL_STATUS_CANCELLED);
    return NULL;
}

/* The launch that has the device is cancelled only after the one that waits has returned. */
static void test_cancellation_while_waiting(gpu *self, const void *unused)
{
    (void)unused;
    uint32_t has_started = 0;
    occupant first = {
        .on = self, .cancellation = ifl_cancellation_new(), .sign_of_life = &has_started};
    GThread *occupier = g_thread_new("occupier", occupy, &first);
    while (!g_atomic_int_get(&has_started))
        g_thread_yield();

    ifl_launch *waiting = LAUNCH(1, 1, U32(1));
    waiting->cancellation = ifl_cancellation_new();
    GThread *canceller = g_thread_new("canceller", cancel_soon, (void *)waiting->cancellation);
    g_assert_cmpint(status_of_launch(self, "count", waiting), ==, IFL_STATUS_CANCELLED);
    ifl_cancel(first.cancellation);
    g_thread_join(canceller);
    g_thread_join(occupier);
    ifl_cancellation_free((ifl_cancellation *)waiting->cancellation);
    ifl_cancellation_free(first.cancellation);
    g_assert_cmpuint(word_at(self, address_of_counter(self)), ==, 5);
}

static void test_copies_stay_in_a_variable(gpu *self, const void *unused)
{
    (void)unused;
    uint64_t counter = address_of_counter(self), wide = 0;
    g_assert_cmpint(ifl_stream_write(self->stream, counter, &wide, 8), ==, IFL_STATUS_INVALID);
    g_assert_cmpint(ifl_stream_read(self->stream, counter + 4, &wide, 1), ==, IFL_STATUS_INVALID);
    g_assert_cmpuint(word_at(self, counter), ==, 5);
}

static void test_caveats_are_of_one_launch(gpu *self, const void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < 4; i++) {
        ifl_report *report =
            ifl_stream_launch(self->stream, self->module, "sine", LAUNCH(1, 1, U32(i % 2)));
        g_assert_cmpuint(report->summary.approximations, ==, i % 2);
        ifl_report_free(report);
    }
}

/* Each reload has a new address, and so a new translation. Another device keeps its own. */
static void test_reloads_take_no_memory(gpu *self, const void *unused)
{
    (void)unused;
    enum { ROUNDS = 500, MOST_BYTES_IN_A_ROUND = 500 };
    gpu other = {.module = self->module, .device = ifl_device_new(1)};
    other.stream = ifl_stream_new(other.device);
    launch(&other, "count", LAUNCH(1, 1, U32(1)), NULL);

    size_t before = mallinfo2().uordblks;
    for (unsigned i = 0; i < ROUNDS; i++) {
        launch(self, "count", LAUNCH(1, 1, U32(1)), NULL);
        ifl_device_unload(self->device, self->module);
    }
    g_assert_cmpuint(mallinfo2().uordblks, <, before + ROUNDS * MOST_BYTES_IN_A_ROUND);

    launch(&other, "count", LAUNCH(1, 1, U32(1)), NULL);
    g_assert_cmpuint(word_at(&other, address_of_counter(&other)), ==, 7);
    ifl_stream_free(other.stream);
    ifl_device_free(other.device);
}

static void test_long_list(gpu *self, const void *unused)
{
    (void)unused;
    enum { NODES = 1000 };
    g_autofree ifl_value *members = g_new0(ifl_value, 2 * NODES);
    uint32_t words[NODES];
    ifl_value next = {.kind = IFL_SCALAR, .data = &(uint64_t){0}, .size = sizeof(uint64_t)};
    for (size_t i = 0; i < NODES; i++) {
        words[i] = (uint32_t)i;
        members[2 * i] = next;
        members[2 * i + 1] = (ifl_value){.kind = IFL_SCALAR, .data = &words[i], .size = 4};
        next = (ifl_value){.kind = IFL_BUFFER, .members = &members[2 * i], .member_count = 2};
    }
    next.name = "list";
    launch(self, "walk", LAUNCH(1, 1, next), NULL);
    for (size_t i = 0; i < NODES; i++)
        g_assert_cmpuint(words[i], ==, i + 1);
}

static void test_symbols(gpu *self, const void *unused)
{
    (void)unused;
    uint32_t set = 40, read = 0;
    ifl_value symbols[] = {{.kind = IFL_SCALAR, .data = &set, .size = 4, .name = "counter"},
                           {.kind = IFL_READBACK, .data = &read, .size = 4, .name = "counter"},
                           {.kind = IFL_READBACK, .data = &read, .size = 4, .name = "none"}};
    ifl_launch *asked = LAUNCH(1, 2, U32(1));
    asked->symbols = symbols;
    asked->symbol_count = 3;
    g_assert_cmpint(status_of_launch(self, "count", asked), ==, IFL_STATUS_NOT_FOUND);
    g_assert_cmpuint(word_at(self, address_of_counter(self)), ==, 5);

    asked->symbol_count = 2;
    launch(self, "count", asked, NULL);
    g_assert_cmpuint(set, ==, 42);
    g_assert_cmpuint(read, ==, 42);
    g_assert_cmpuint(word_at(self, address_of_counter(self)), ==, 42);
}

static void test_grid_ids_differ(gpu *self, const void *unused)
{
    (void)unused;
    uint64_t out = allocate(self, sizeof(uint64_t));
    launch(self, "identify", LAUNCH(1, 1, AT(out)), NULL);
    uint32_t first = word_at(self, out);
    launch(self, "identify", LAUNCH(1, 1, AT(out)), NULL);
    g_assert_cmpuint(word_at(self, out), >, first);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
#define ADD(name) g_test_add("/device/" #name, gpu, NULL, open_gpu, test_##name, close_gpu)
    ADD(variables_last);
    ADD(threads_share_a_module);
    ADD(launches_do_not_race);
    ADD(large_allocation);
    ADD(many_allocations);
    ADD(host_buffers);
    ADD(long_list);
    ADD(symbols);
    ADD(grid_ids_differ);
    ADD(heap_lasts);
    ADD(errors_have_codes);
    ADD(rounding_mode);
    ADD(cancellation);
    ADD(cancellation_while_waiting);
    ADD(copies_stay_in_a_variable);
    ADD(caveats_are_of_one_launch);
    ADD(reloads_take_no_memory);
    return g_test_run();
}
