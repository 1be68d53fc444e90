/* Uses the library as release 0.1 described it, with initialisers that go by position. */
#undef NDEBUG
#include <assert.h>
#include <inflight/inflight.h>
#include <stdio.h>
#include <string.h>

static void print(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

static bool admit(void *asked, const char *path, const char **target)
{
    (void)path, (void)target;
    return *(bool *)asked = true;
}

static void print_change(void *context, const ifl_change *change)
{
    ifl_write_diff(change, *(ifl_writer *)context);
}

static void print_kernel(void *context, const ifl_kernel *kernel)
{
    ifl_write_kernel(kernel, *(ifl_writer *)context);
}

static void expect_clean(ifl_report *report)
{
    assert(!report->failure_count && !report->summary.errors);
    ifl_report_free(report);
}

/* The argument is the path of examples/neighbour.s. */
int main(int count, char **words)
{
    assert(count == 2);
    ifl_writer writer = {print, stdout};
    bool was_asked = false;
    ifl_timing timing = {"gcn", 1, IFL_MEMORY_L2, 0, NULL, false};
    ifl_options options = {"gfx900", 64,    NULL,  NULL,       NULL,  false,     1,
                           NULL,     NULL,  false, {64, 1, 1}, false, 0,         {0},
                           timing,   false, false, false,      admit, &was_asked};

    const char early[] = "ds_read_b32 v1, v0\nv_add_f32 v2, v1, v1\n";
    ifl_input text = {"early.s", early, strlen(early)}, file = {words[1], NULL, 0};
    ifl_report *report = ifl_check(&text, 1, &options);
    assert(report->finding_count == 1 && report->findings->severity == IFL_ERROR);
    assert(ifl_rule_matches(report->findings->rule, "wait") && report->findings->place.line == 2);
    ifl_write_findings(report, false, writer);
    ifl_report_free(report);
    expect_clean(ifl_fix(&text, 1, &options, print_change, &writer));

    uint32_t out[64] = {0};
    ifl_value buffer = {IFL_BUFFER, out, sizeof out, NULL, 0};
    ifl_launch launch = {{1, 1, 1}, {64, 1, 1}, 0, &buffer, 1,      false, 0, NULL,
                         NULL,      "v2",       0, 0,       writer, false, 0};
    expect_clean(ifl_run(&file, &options, &launch));
    assert(was_asked && out[0] == 1 && out[62] == 63 && out[63] == 0);

    expect_clean(ifl_list_kernels(&file, &options, print_kernel, &writer));
    expect_clean(ifl_disassemble(&file, &options, writer));
    expect_clean(ifl_explain(&file, 0, &options, IFL_TEXT, writer));
    return 0;
}
