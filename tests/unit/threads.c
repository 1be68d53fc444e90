/* Every job gives the same on several threads at once as alone, from the first call on. */
#include <glib.h>
#include <inflight/inflight.h>

enum { THREADS = 4 };

static const char *const examples[] = {"reduce.bad.s", "neighbour.s", "stage.ptx", "overlap.sass",
                                       "timer.cu"};

static void append(void *out, const char *text, size_t size)
{
    g_string_append_len(out, text, (gssize)size);
}

static void append_change(void *out, const ifl_change *change)
{
    ifl_write_diff(change, (ifl_writer){append, out});
}

static void append_kernel(void *out, const ifl_kernel *kernel)
{
    ifl_write_kernel(kernel, (ifl_writer){append, out});
}

static void append_report(GString *out, ifl_report *report)
{
    ifl_write_json(report, (ifl_writer){append, out});
    ifl_report_free(report);
}

static void do_each_job(GString *out, const ifl_input *input)
{
    const ifl_options options = {.threads = 2, .annotates = true};
    ifl_writer writer = {append, out};
    uint32_t values[64] = {0};
    ifl_value buffer = {IFL_BUFFER, values, sizeof values};
    append_report(out, ifl_check(input, 1, &options));
    append_report(out, ifl_fix(input, 1, &options, append_change, out));
    /* The other jobs would want nvcc for its kernel. */
    if (g_str_has_suffix(input->path, ".cu")) {
        append_report(out, ifl_explain(input, 5, &options, IFL_TEXT, writer));
        return;
    }
    append_report(out,
                  ifl_run(input, &options, &(ifl_launch){.block = {64}, .arguments = &buffer, 1}));
    g_string_append_printf(out, "first value %u\n", values[0]);
    if (!g_str_has_suffix(input->path, ".ptx"))
        append_report(out, ifl_explain(input, 0, &options, IFL_TEXT, writer));
    append_report(out, ifl_disassemble(input, &options, writer));
    append_report(out, ifl_list_kernels(input, &options, append_kernel, out));
}

static void *do_all(void *unused)
{
    (void)unused;
    GString *out = g_string_new(NULL);
    g_autofree char *folder = g_path_get_dirname(__FILE__);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path = g_build_filename(folder, "../../examples", examples[i], NULL);
        do_each_job(out, &(ifl_input){path});
    }
    return g_string_free(out, FALSE);
}

static void test_jobs_side_by_side(void)
{
    GThread *threads[THREADS];
    char *together[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("job", do_all, NULL);
    for (size_t i = 0; i < THREADS; i++)
        together[i] = g_thread_join(threads[i]);
    g_autofree char *alone = do_all(NULL);
    g_assert_nonnull(strstr(alone, "wait/pending-copy"));
    g_assert_nonnull(strstr(alone, "first value 1\n"));
    for (size_t i = 0; i < THREADS; i++) {
        g_assert_cmpstr(together[i], ==, alone);
        g_free(together[i]);
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/threads/jobs-side-by-side", test_jobs_side_by_side);
    return g_test_run();
}
