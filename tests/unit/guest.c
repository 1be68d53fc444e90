/* Every job, inside a program with another floating-point mode or locale, or that cancels it. */
#include <fenv.h>
#include <glib.h>
#include <inflight/inflight.h>
#include <locale.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* The decimal constants round, the product is denormal, and the last quotient is infinite. */
static const char ptx[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".global .f32 tenth = 0.1;\n"
    ".func (.reg .f32 %y) third(.reg .f32 %x) { div.rn.f32 %y, %x, 3.0; ret; }\n"
    ".entry floats(.param .u64 out) { .reg .f32 %f<4>; .reg .b64 %d; .reg .b32 %r;\n"
    "ld.param.u64 %d, [out]; mov.u32 %r, %ctaid.x; mad.wide.u32 %d, %r, 16, %d;\n"
    "ld.global.f32 %f0, [tenth]; call (%f1), third, (%f0); mul.rn.f32 %f2, %f0, 1e-38;\n"
    "div.rn.f32 %f3, 1.7, 0.0; st.global.v4.f32 [%d], {%f0, %f1, %f2, %f3}; ret; }\n"
    ".entry doubtful() { .reg .f64 %x; mov.f64 %x, 0f3FC00000; ret; }\n"
    ".entry early(.param .u64 in) .reqntid 64 { .shared .align 4 .b32 tile[64];\n"
    ".reg .b32 %r<2>; .reg .b64 %d; ld.param.u64 %d, [in]; mov.u32 %r0, %tid.x;\n"
    "mov.u32 %r1, tile; mad.lo.u32 %r0, %r0, 4, %r1;\n"
    "cp.async.ca.shared.global [%r0], [%d], 4;\ncp.async.commit_group;\n"
    "ld.shared.u32 %r1, [%r0];\nst.global.u32 [%d], %r1;\nret;\n}\n";

static const char assembly[] =
    ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n"
    "k:\ns_load_dwordx2 s[2:3], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nv_mul_f32 v2, 0.3, v0\n"
    "ds_write_b32 v1, v2\nds_read_b32 v2, v1\nglobal_store_dword v1, v2, s[2:3]\ns_endpgm\n"
    ".rodata\n.amdhsa_kernel k\n.amdhsa_group_segment_fixed_size 256\n.amdhsa_kernarg_size 8\n"
    ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr 3\n.amdhsa_next_free_sgpr 4\n"
    ".end_amdhsa_kernel\n";

static const char cxx[] = "__device__ unsigned now() { unsigned t;\n"
                          "asm(\"mov.u32 %0, %%clock;\" : \"=r\"(t)); return t; }\n";

#define INPUT(name, text) (&(ifl_input){name, text, sizeof(text) - 1})

static void append(void *out, const char *text, size_t size)
{
    g_string_append_len(out, text, (gssize)size);
}

/* Each job writes all that it makes. */
typedef ifl_report *job(ifl_options *options, ifl_writer writer);

static ifl_report *check_all(ifl_options *options, ifl_writer writer)
{
    (void)writer;
    ifl_input inputs[] = {*INPUT("a.s", assembly), *INPUT("a.cuh", cxx), *INPUT("a.ptx", ptx),
                          *INPUT("b.ptx", ptx), *INPUT("c.ptx", ptx)};
    return ifl_check(inputs, G_N_ELEMENTS(inputs), options);
}

static ifl_report *check_ptx(ifl_options *options, ifl_writer writer)
{
    (void)writer;
    return ifl_check(INPUT("a.ptx", ptx), 1, options);
}

static void write_change(void *context, const ifl_change *change)
{
    const ifl_writer *writer = context;
    ifl_write_diff(change, *writer);
    writer->write(writer->context, (const char *)&change->cycles_after, sizeof(double));
}

static ifl_report *fix_assembly(ifl_options *options, ifl_writer writer)
{
    options->hoists = true;
    return ifl_fix(INPUT("a.s", assembly), 1, options, write_change, &writer);
}

static ifl_report *fix_ptx(ifl_options *options, ifl_writer writer)
{
    return ifl_fix(INPUT("a.ptx", ptx), 1, options, write_change, &writer);
}

static ifl_report *fix_cxx(ifl_options *options, ifl_writer writer)
{
    return ifl_fix(INPUT("a.cuh", cxx), 1, options, write_change, &writer);
}

static ifl_report *explain_text(ifl_options *options, ifl_writer writer)
{
    return ifl_explain(INPUT("a.s", assembly), 0, options, IFL_TEXT, writer);
}

static ifl_report *explain_json(ifl_options *options, ifl_writer writer)
{
    return ifl_explain(INPUT("a.s", assembly), 0, options, IFL_JSON, writer);
}

static ifl_report *disassemble(ifl_options *options, ifl_writer writer)
{
    options->annotates = true;
    return ifl_disassemble(INPUT("a.s", assembly), options, writer);
}

static void write_kernel(void *writer, const ifl_kernel *kernel)
{
    ifl_write_kernel(kernel, *(ifl_writer *)writer);
    ifl_write_kernel_json(kernel, *(ifl_writer *)writer);
}

static ifl_report *list_kernels(ifl_options *options, ifl_writer writer)
{
    return ifl_list_kernels(INPUT("a.ptx", ptx), options, write_kernel, &writer);
}

static ifl_report *assemble(ifl_options *options, ifl_writer writer)
{
    return ifl_assemble(INPUT("a.s", assembly), NULL, options, writer);
}

static ifl_report *run(ifl_options *options, ifl_writer writer)
{
    enum { BLOCKS = 1000 };
    g_autofree uint32_t *out = g_new0(uint32_t, 4 * BLOCKS);
    ifl_value buffer = {.kind = IFL_BUFFER, .data = out, .size = sizeof *out * 4 * BLOCKS};
    ifl_launch launch = {.grid = {BLOCKS}, .block = {1}, .arguments = &buffer, .argument_count = 1};
    options->kernel = "floats";
    ifl_report *report = ifl_run(INPUT("a.ptx", ptx), options, &launch);

    /* As NumPy's float32 gives them. */
    static const uint32_t expected[] = {0x3dcccccd, 0x3d088889, 0x000ae398, 0x7f800000};
    for (size_t i = 0; !report->failure_count && i < 4 * BLOCKS; i++)
        g_assert_cmphex(out[i], ==, expected[i % 4]);
    (void)writer;
    return report;
}

static job *const jobs[] = {check_all,    check_ptx,    fix_assembly, fix_ptx,
                            fix_cxx,      explain_text, explain_json, disassemble,
                            list_kernels, assemble,     run};

/* Gives all that the job and its report write, or NULL if it was cancelled. */
static GString *output_of(job *start, const ifl_cancellation *cancellation)
{
    g_autoptr(GString) out = g_string_new(NULL);
    ifl_writer writer = {append, out};
    ifl_report *report = start(&(ifl_options){.threads = 4, .cancellation = cancellation}, writer);
    bool is_cancelled = report->failure_count;
    if (is_cancelled) {
        g_assert_cmpstr(ifl_status_text(report->failures->status), ==,
                        ifl_status_text(IFL_STATUS_CANCELLED));
        g_assert_cmpuint(report->failure_count, ==, 1);
        g_assert_cmpuint(report->summary.failed, ==, 1);
    }

    ifl_write_all_findings(report, false, writer);
    ifl_write_summary(report, writer);
    ifl_write_caveats(report, writer);
    ifl_write_json(report, writer);
    ifl_write_sarif(report, NULL, 0, writer);
    ifl_report_free(report);
    return is_cancelled ? NULL : g_steal_pointer(&out);
}

static GString *usual_outputs[G_N_ELEMENTS(jobs)];
static gint64 usual_microseconds[G_N_ELEMENTS(jobs)];

static void assert_usual(size_t index, const GString *out)
{
    g_assert_nonnull(out);
    g_assert_cmpstr(out->str, ==, usual_outputs[index]->str);
    g_assert_true(g_string_equal(out, usual_outputs[index]));
}

static void assert_all_usual(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(GString) out = output_of(jobs[i], NULL);
        assert_usual(i, out);
    }
}

static void test_rounding(void)
{
    static const int modes[] = {FE_UPWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        fesetround(modes[i]);
        assert_all_usual();
        g_assert_cmpint(fegetround(), ==, modes[i]);
    }
    fesetenv(FE_DFL_ENV);
}

/* A program built with -ffast-math starts with denormals flushed. */
static void test_flushing_and_traps(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
#ifdef __SSE__
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40, INEXACT = 0x20 };
    unsigned control = _mm_getcsr() | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO | INEXACT;
    _mm_setcsr(control);
#endif
    int traps = fegetexcept();

    assert_all_usual();
    g_assert_cmpint(fegetexcept(), ==, traps);
#ifdef __SSE__
    g_assert_cmphex(_mm_getcsr(), ==, control);
#endif
    fesetenv(FE_DFL_ENV);
}

static void test_decimal_comma(void)
{
    g_autofree char *folder = g_dir_make_tmp("inflight-XXXXXX", NULL);
    g_autofree char *make = g_strdup_printf("localedef -i de_DE -f ISO-8859-1 %s/de_DE", folder),
                    *remove = g_strdup_printf("rm -r %s", folder);
    g_spawn_command_line_sync(make, NULL, NULL, NULL, NULL);
    g_setenv("LOCPATH", folder, TRUE);
    if (setlocale(LC_ALL, "de_DE")) {
        assert_all_usual();
        g_assert_cmpstr(localeconv()->decimal_point, ==, ",");
        setlocale(LC_ALL, "C");
    } else {
        g_test_skip("the sources of the locales are not installed");
    }
    g_unsetenv("LOCPATH");
    g_spawn_command_line_sync(remove, NULL, NULL, NULL, NULL);
}

typedef struct {
    ifl_cancellation *cancellation;
    gulong microseconds;
} timer;

static void *cancel_later(void *data)
{
    const timer *self = data;
    g_usleep(self->microseconds);
    ifl_cancel(self->cancellation);
    return NULL;
}

/* At whatever moment it comes, the job either fails for that one reason or is complete. */
static void test_cancellation(void)
{
    unsigned trials = g_test_thorough() ? 100 : 6;
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        for (unsigned trial = 0; trial < trials; trial++) {
            gint32 delay = g_test_rand_int_range(0, (gint32)usual_microseconds[i] + 1);
            timer alarm = {.cancellation = ifl_cancellation_new(), .microseconds = (gulong)delay};
            GThread *canceller = g_thread_new("canceller", cancel_later, &alarm);
            g_autoptr(GString) out = output_of(jobs[i], alarm.cancellation);
            g_thread_join(canceller);
            if (out)
                assert_usual(i, out);
            g_assert_null(output_of(jobs[i], alarm.cancellation));
            ifl_cancellation_free(alarm.cancellation);
        }
    }
}

/* The module keeps what launches prepare, and must not keep what a stop has left unfinished. */
static void test_module_after_cancellation(void)
{
    ifl_cancellation *cancelled = ifl_cancellation_new();
    ifl_cancel(cancelled);
    ifl_module *module;
    ifl_report_free(ifl_module_load(INPUT("a.ptx", ptx), 1,
                                    &(ifl_options){.cancellation = cancelled}, &module));
    g_assert_null(module);

    ifl_report_free(ifl_module_load(INPUT("a.ptx", ptx), 1, NULL, &module));
    ifl_device *device = ifl_device_new(1);
    ifl_stream *stream = ifl_stream_new(device);
    uint32_t out[4] = {0};
    ifl_value buffer = {.kind = IFL_BUFFER, .data = out, .size = sizeof out};
    ifl_launch launch = {
        .block = {1}, .arguments = &buffer, .argument_count = 1, .cancellation = cancelled};
    ifl_report *report = ifl_stream_launch(stream, module, "floats", &launch);
    g_assert_cmpint(report->failures->status, ==, IFL_STATUS_CANCELLED);
    g_assert_cmphex(out[0], ==, 0);
    ifl_report_free(report);

    launch.cancellation = NULL;
    ifl_report_free(ifl_stream_launch(stream, module, "floats", &launch));
    g_assert_cmphex(out[0], ==, 0x3dcccccd);
    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);
    ifl_cancellation_free(cancelled);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        gint64 start = g_get_monotonic_time();
        usual_outputs[i] = output_of(jobs[i], NULL);
        usual_microseconds[i] = g_get_monotonic_time() - start;
    }
    g_test_add_func("/guest/rounding", test_rounding);
    g_test_add_func("/guest/flushing_and_traps", test_flushing_and_traps);
    g_test_add_func("/guest/decimal_comma", test_decimal_comma);
    g_test_add_func("/guest/cancellation", test_cancellation);
    g_test_add_func("/guest/module_after_cancellation", test_module_after_cancellation);
    return g_test_run();
}
