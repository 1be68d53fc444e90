/*
 * A slow and obvious race detector for PTX, to judge the fast one by. It is built from chapter 8 of
 * the PTX manual and from the departures in docs/ordering.md, and uses nothing of src/emu/order or
 * of the checks in src/emu/memory. It knows no severities.
 *
 * Usage: reference_races ARGUMENT..., as for `inflight run`
 *
 * It prints a line for each pair of instructions that race. The status is 1 if there is one, 0 if
 * there is none before the launch ends, hangs or stops, and 2 if the launch cannot start.
 */
#include "cli.h"
#include "runtime/device.h"
#include "threads.h"

#include <stdlib.h>

static ref_detector detector;
static const executable_kernel *kernel;
static GHashTable *seen; /* by a pair of instructions, and what they lack */
static GPtrArray *lines;

static const char *role_of(const ref_access *access)
{
    if (access->operation.kind == RUN_ATOMIC)
        return access->compares ? "compare-and-swap" : "atomic";
    return access->operation.kind == RUN_LOAD ? "load" : "store";
}

static char *describe(const ref_access *access)
{
    const char *place =
        kernel->executable->ops->locate(kernel, access->insn->effects.address, &detector.memory);
    bool is_strong = run_is_strong_ordering(access->operation.ordering);
    return g_strdup_printf("%s (%s %s %s)", place, is_strong ? "strong" : "weak",
                           access->is_shared ? "shared" : "global", role_of(access));
}

/* The line does not depend on which of the two came first. */
static void report(const ref_access *a, const ref_access *b, const char *lack)
{
    if (a->insn->effects.address > b->insn->effects.address) {
        report(b, a, lack);
        return;
    }
    uint64_t sites = (uint64_t)a->insn->site << 32 | b->insn->site;
    bool *is_known = ref_find(&detector, seen, (uintptr_t)lack, sites, sizeof *is_known);
    if (*is_known)
        return;

    *is_known = true;
    g_autofree char *first = describe(a), *second = describe(b);
    g_ptr_array_add(lines, g_strdup_printf("%s, %s: no %s", first, second, lack));
}

static void start_wave(void *context, run_wave *wave)
{
    if (!detector.launch)
        ref_start(context, wave->launch);
}

static void attend(run_launch *launch, const executable_kernel *launched)
{
    static run_observer observer = {.context = &detector,
                                    .wave_starts = start_wave,
                                    .accesses = ref_accesses,
                                    .synchronises = ref_synchronises};
    if (!launch->program->machine->lanes_are_threads || !launch->checks) {
        fputs("reference_races needs PTX, and does not take --no-checks\n", stderr);
        exit(EXIT_FAILED);
    }
    kernel = launched;
    run_add_observer(launch, &observer);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The linker sends the command's call here, so the command never gets to print its own findings. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
__typeof__(ifl_stream_launch) __real_ifl_stream_launch, __wrap_ifl_stream_launch;

ifl_report *__wrap_ifl_stream_launch(ifl_stream *stream, const ifl_module *module, const char *name,
                                     const ifl_launch *launch)
/* NOLINTEND(bugprone-reserved-identifier) */
{
    stream->device->attend = attend;
    ifl_report *refusal = __real_ifl_stream_launch(stream, module, name, launch);
    if (!detector.launch)
        return refusal;

    g_ptr_array_sort(lines, compare_lines);
    for (guint i = 0; i < lines->len; i++)
        puts(lines->pdata[i]);
    fflush(stdout);
    _Exit(lines->len ? EXIT_FINDINGS : EXIT_CLEAN);
}

int main(int count, char **words)
{
    detector.report = report;
    seen = ref_new_table();
    lines = g_ptr_array_new();

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0; i < count; i++)
        g_strv_builder_add(builder, words[i]);
    g_strv_builder_add(builder, "--threads=1");
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    cli_run(&arguments);
    return EXIT_FAILED;
}
