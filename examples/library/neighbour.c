/* Checks examples/neighbour.s, runs it, and prints what its first and last lanes fetched. */
#include <inflight/inflight.h>

#include <stdio.h>

static void print(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

/* Prints and frees a report, and tells whether it was clean. */
static bool passes(ifl_report *report)
{
    ifl_writer writer = {print, stderr};
    ifl_write_findings(report, false, writer);
    ifl_write_failures(report, writer);
    bool is_clean = report->summary.errors == 0 && report->failure_count == 0;
    ifl_report_free(report);
    return is_clean;
}

int main(int count, char **words)
{
    if (count != 2) {
        fputs("usage: neighbour FILE\n", stderr);
        return 2;
    }
    uint32_t out[64] = {0};
    ifl_input input = {.path = words[1]};
    ifl_value buffer = {.kind = IFL_BUFFER, .data = out, .size = sizeof out};
    ifl_launch launch = {.block = {64}, .arguments = &buffer, .argument_count = 1};
    if (!passes(ifl_check(&input, 1, NULL)) || !passes(ifl_run(&input, NULL, &launch)))
        return 1;
    printf("first %u, last %u\n", out[0], out[63]);
    return 0;
}
