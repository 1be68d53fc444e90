/* PTX modules on a device: variables that last, functions parsed when needed, and linking. */
#include <glib.h>
#include <inflight/inflight.h>
#include <string.h>
#include <sys/resource.h>

#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"

/* A kernel that stores %r. Its body is on the line after its head. */
#define KERNEL(name, body)                                                                         \
    ".visible .entry " name "(.param .u64 out) { .reg .pred %p; .reg .b32 %r, %s; "                \
    ".reg .b64 %d, %a; mov.u32 %r, 0; ld.param.u64 %d, [out];\n" body                              \
    " st.global.u32 [%d], %r; ret; }\n"
#define FUNCTION(linkage, name, result)                                                            \
    linkage " .func (.reg .b32 r) " name "() { mov.u32 r, " #result "; ret; }\n"
#define CALL_POINTER "proto: .callprototype (.reg .b32 _) _ (); call (%r), %a, (), proto;"

typedef struct {
    ifl_module *module;
    ifl_device *device;
    ifl_stream *stream;
} bench;

static ifl_report *try_to_load(const char *const *texts, ifl_module **module)
{
    static const char *const names[] = {"a.ptx", "b.ptx", "c.ptx"};
    ifl_input inputs[G_N_ELEMENTS(names)];
    size_t count = 0;
    for (; texts[count]; count++)
        inputs[count] =
            (ifl_input){.path = names[count], .data = texts[count], .size = strlen(texts[count])};
    return ifl_module_load(inputs, count, NULL, module);
}

static void assert_clean(ifl_report *report)
{
    if (report->failure_count || report->finding_count)
        g_error("%s",
                report->finding_count ? report->findings->message : report->failures->message);
    ifl_report_free(report);
}

static bench bench_for(ifl_module *module)
{
    ifl_device *device = ifl_device_new(1);
    return (bench){.module = module, .device = device, .stream = ifl_stream_new(device)};
}

static bench open_bench(const char *const *texts)
{
    ifl_module *module;
    assert_clean(try_to_load(texts, &module));
    return bench_for(module);
}

#define TEXTS(...) ((const char *[]){__VA_ARGS__, NULL})

static void close_bench(bench *self)
{
    ifl_stream_free(self->stream);
    ifl_device_free(self->device);
    ifl_module_free(self->module);
}

static ifl_report *launch(const bench *self, const char *kernel, uint32_t *result)
{
    ifl_value buffer = {.kind = IFL_BUFFER, .data = result, .size = sizeof *result};
    return ifl_stream_launch(
        self->stream, self->module, kernel,
        &(ifl_launch){.block = {1}, .arguments = &buffer, .argument_count = 1});
}

static uint32_t result_of(const bench *self, const char *kernel)
{
    uint32_t result = UINT32_MAX;
    assert_clean(launch(self, kernel, &result));
    return result;
}

static uint64_t address_of(const bench *self, const char *name, uint64_t expected_size)
{
    uint64_t address, size;
    g_assert_cmpint(ifl_device_find_symbol(self->device, self->module, name, &address, &size), ==,
                    IFL_STATUS_OK);
    g_assert_cmpuint(size, ==, expected_size);
    return address;
}

static uint64_t value_of(const bench *self, const char *name, size_t size)
{
    uint64_t value = 0;
    ifl_stream_read(self->stream, address_of(self, name, size), &value, size);
    return value;
}

static void assert_has(const char *message, const char *const *parts)
{
    for (; *parts; parts++)
        if (!strstr(message, *parts))
            g_error("'%s' lacks '%s'", message, *parts);
}

static void test_variables_last(void)
{
    bench self = open_bench(TEXTS(
        HEADER
        ".global .u32 unused[3], count = 5;\n.const .u32 table[2] = {10, 20};\n"
        ".global .u64 pointer = generic(table) + 4;\n" KERNEL("add",
                                                              "atom.global.add.u32 %r, [count], 1;")
            KERNEL("read", "cvta.global.u64 %a, count; ld.u32 %r, [%a];")
                KERNEL("follow",
                       "ld.global.u64 %a, [pointer]; isspacep.const %p, %a; @%p ld.u32 %r, [%a];")
                    KERNEL("narrow", "mov.u32 %s, table; ld.const.u32 %r, [%s+4];") KERNEL(
                        "inner", ".global .u32 own = 8; atom.global.add.u32 %r, [own], 1;")));
    g_assert_cmpuint(result_of(&self, "add"), ==, 5);
    g_assert_cmpuint(result_of(&self, "read"), ==, 6);
    g_assert_cmpuint(result_of(&self, "inner"), ==, 8);
    g_assert_cmpuint(result_of(&self, "inner"), ==, 9);

    uint64_t second = address_of(&self, "table", 8) + 4;
    g_assert_cmpuint(value_of(&self, "pointer", 8), ==, second);
    g_assert_cmpuint(result_of(&self, "follow"), ==, 20);
    ifl_stream_write(self.stream, second, &(uint32_t){77}, 4);
    g_assert_cmpuint(result_of(&self, "narrow"), ==, 77);
    close_bench(&self);
}

/* The symbols are those that nvcc 13.0 makes. */
static void test_names_of_variables(void)
{
    bench self = open_bench(TEXTS(
        HEADER
        ".global .u32 _ZN2ns4deepE = 1, _ZN1a4twinE = 2, _ZN1b4twinE = 3, _Z2tvIiE = 4;\n"
        ".global .u32 __nv_static_25__bae0244a_4_a_cu_af4a77ef_own = 5, _ZZ1kPiE3loc = 6;\n" KERNEL(
            "k", "")));
    const char *const names[] = {"deep", "a::twin", "_ZN1b4twinE", "tv<int>", "own", "loc"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpuint(value_of(&self, names[i], 4), ==, i + 1);
    uint64_t address, size;
    for (const char *const *name = TEXTS("eep", "k"); *name; name++)
        g_assert_cmpint(ifl_device_find_symbol(self.device, self.module, *name, &address, &size),
                        ==, IFL_STATUS_NOT_FOUND);
    g_assert_cmpint(ifl_device_find_symbol(self.device, self.module, "twin", &address, &size), ==,
                    IFL_STATUS_INVALID);
    close_bench(&self);
}

static void test_function_pointers(void)
{
    bench self = open_bench(TEXTS(
        HEADER FUNCTION("", "first", 1) FUNCTION(
            "", "second",
            2) ".global .u64 initial = first;\n.visible .global .u64 "
               "slot;\n" KERNEL("copy", "ld.global.u64 %a, [initial]; st.global.u64 [slot], %a;")
                   KERNEL("store", "mov.u64 %a, second /* a comment */; "
                                   "st.global.u64 [slot], %a;")
                       KERNEL("call", "ld.global.u64 %a, [slot];" CALL_POINTER),
        HEADER FUNCTION("", "first", 3) ".extern .global .u64 slot;\n" KERNEL(
            "store_other", "mov.u64 %a, first; st.global.u64 [slot], %a;")));
    const char *const setters[] = {"copy", "store", "store_other"};
    for (size_t i = 0; i < G_N_ELEMENTS(setters); i++) {
        result_of(&self, setters[i]);
        g_assert_cmpuint(result_of(&self, "call"), ==, i + 1);
    }
    close_bench(&self);
}

static void test_malformed_only_if_needed(void)
{
    const char *text =
        HEADER ".func (.reg .b32 r) broken() { mov.u32 r 1; }\n" KERNEL("good", "mov.u32 %r, 3;")
            KERNEL("bad", "call (%r), broken, ();");
    bench self = open_bench(TEXTS(text));
    g_assert_cmpuint(result_of(&self, "good"), ==, 3);
    ifl_report *reports[] = {
        launch(&self, "bad", &(uint32_t){0}),
        ifl_check(&(ifl_input){.path = "a.ptx", .data = text, .size = strlen(text)}, 1, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        g_assert_cmpuint(reports[i]->failure_count, ==, 1);
        g_assert_cmpstr(reports[i]->findings->message, ==, "expected ';'");
        g_assert_cmpuint(reports[i]->findings->place.line, ==, 4);
        ifl_report_free(reports[i]);
    }
    close_bench(&self);
}

enum { THREADS = 4, KERNELS = 40 };

static void *launch_all(void *module)
{
    bench self = bench_for(module);
    for (unsigned i = 0; i < KERNELS; i++) {
        g_autofree char *name = g_strdup_printf("k%u", i);
        g_assert_cmpuint(result_of(&self, name), ==, 7 + i);
    }
    self.module = NULL;
    close_bench(&self);
    return NULL;
}

static void test_threads_share_a_module(void)
{
    g_autoptr(GString) text = g_string_new(HEADER FUNCTION("", "seven", 7));
    for (unsigned i = 0; i < KERNELS; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        g_string_append(text, KERNEL("k#", "call (%r), seven, (); add.u32 %r, %r, #;"));
        g_string_replace(text, "#", number, 0);
    }
    bench self = open_bench(TEXTS(text->str));
    GThread *threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("launches", launch_all, self.module);
    for (size_t i = 0; i < THREADS; i++)
        g_thread_join(threads[i]);
    close_bench(&self);
}

static void test_errors_name_the_files(void)
{
    static const struct {
        const char *first, *second, *fault;
    } cases[] = {
        {HEADER FUNCTION(".visible", "thing", 1), HEADER FUNCTION(".visible", "thing", 1), "both"},
        {HEADER ".extern .global .b32 thing[2];", HEADER ".visible .global .b32 thing;", "8 bytes"},
        {HEADER ".extern .func thing();", HEADER FUNCTION(".visible", "thing", 1), "prototype"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ifl_module *module;
        ifl_report *report = try_to_load(TEXTS(cases[i].first, cases[i].second), &module);
        g_assert_null(module);
        assert_has(report->failures->message, TEXTS("thing", "a.ptx", "b.ptx", cases[i].fault));
        ifl_report_free(report);
    }
}

static void test_findings_name_the_unit(void)
{
    bench self =
        open_bench(TEXTS(HEADER ".extern .func far(.reg .b64 a);\n.extern .func onward();\n" KERNEL(
                             "overrun", "call far, (%d);") KERNEL("undefined", "call onward, ();"),
                         HEADER ".extern .func nowhere();\n"
                                ".visible .func far(.reg .b64 a) { st.global.u32 [a+64], 1; }\n"
                                ".visible .func onward() { call nowhere, (); }\n"));
    const char *const kernels[] = {"overrun", "undefined"};
    for (unsigned i = 0; i < G_N_ELEMENTS(kernels); i++) {
        ifl_report *report = launch(&self, kernels[i], &(uint32_t){0});
        g_assert_cmpuint(report->finding_count, ==, 1);
        g_assert_cmpstr(report->findings->place.file, ==, "b.ptx");
        g_assert_cmpuint(report->findings->place.line, ==, 5 + i);
        if (i)
            assert_has(report->findings->message, TEXTS("nowhere", "a.ptx", "b.ptx"));
        ifl_report_free(report);
    }
    close_bench(&self);
}

static void test_check_takes_no_memory_for_arrays(void)
{
    g_autoptr(GString) text = g_string_new(HEADER ".global .b8 huge[3000000000] = {1};\n");
    for (unsigned i = 0; i < KERNELS; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        g_string_append(text, KERNEL("k#", "ld.global.u32 %r, [huge+2000000000]; bar.sync 0;"));
        g_string_replace(text, "#", number, 0);
    }

    /* The sanitizer's own memory leaves no room for a cap. */
    struct rlimit before, cap;
    getrlimit(RLIMIT_DATA, &before);
    cap = before;
#ifndef INFLIGHT_SANITIZE
    cap.rlim_cur = MIN(cap.rlim_cur, 1U << 30);
#endif
    setrlimit(RLIMIT_DATA, &cap);
    ifl_report *report =
        ifl_check(&(ifl_input){.path = "a.ptx", .data = text->str, .size = text->len}, 1,
                  &(ifl_options){.threads = 1});
    setrlimit(RLIMIT_DATA, &before);
    g_assert_cmpuint(report->summary.kernels, ==, KERNELS);
    assert_clean(report);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/linking/check-takes-no-memory", test_check_takes_no_memory_for_arrays);
    g_test_add_func("/linking/variables-last", test_variables_last);
    g_test_add_func("/linking/names-of-variables", test_names_of_variables);
    g_test_add_func("/linking/function-pointers", test_function_pointers);
    g_test_add_func("/linking/malformed-only-if-needed", test_malformed_only_if_needed);
    g_test_add_func("/linking/threads", test_threads_share_a_module);
    g_test_add_func("/linking/errors", test_errors_name_the_files);
    g_test_add_func("/linking/findings", test_findings_name_the_unit);
    return g_test_run();
}
