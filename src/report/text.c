/* Failures, the summary and kernels as text for people. */
#include "base/text.h"
#include "report/kernel.h"

#include "../../tables/rules/caveats.def"

#include <inflight/inflight.h>

static void send(GString *text, ifl_writer writer)
{
    writer.write(writer.context, text->str, text->len);
    g_string_truncate(text, 0);
}

void ifl_write_failures(const ifl_report *report, ifl_writer writer)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const ifl_failure *failure = report->failures;
         failure < report->failures + report->failure_count; failure++) {
        g_string_append(out, "inflight: ");
        text_append_visible(out, failure->file ? failure->file : "");
        g_string_append(out, failure->file ? ": " : "");
        text_append_visible(out, failure->message);
        g_string_append_c(out, '\n');
        send(out, writer);
    }
}

static void append_count(GString *out, const char *before, uint64_t count, const char *noun)
{
    /* g_string_append_printf allocates, which shows in a list of thousands of kernels. */
    char number[24];
    g_snprintf(number, sizeof number, "%" G_GUINT64_FORMAT " ", count);
    g_string_append(out, before);
    g_string_append(out, number);
    g_string_append(out, noun);
    if (count != 1)
        g_string_append_c(out, 's');
}

static void append_share(GString *out, uint64_t count, const char *words)
{
    if (count)
        g_string_append_printf(out, "; %" G_GUINT64_FORMAT " %s", count, words);
}

static void append_assumption(GString *out, const char *before, uint64_t count, const char *noun,
                              const char *after)
{
    if (!count)
        return;
    append_count(out, before, count, noun);
    g_string_append_printf(out, "%s\n", after);
}

static void append_array_limit(GString *out, const ifl_summary *summary)
{
    append_assumption(out, "an overrun from one array into the next may go unseen in ",
                      summary->arrays_partly_checked, "kernel", "");
}

/* Says what the dry runs covered, and what they assumed. */
static void append_dry_runs(GString *out, const ifl_summary *summary)
{
    uint64_t all = summary->shared_accesses, resolved = summary->shared_resolved;
    if (all) {
        g_string_append_printf(out,
                               "the dry run resolved %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                               " shared-memory accesses (%" G_GUINT64_FORMAT "%%)",
                               resolved, all, 100 * resolved / all);
        append_share(out, summary->shared_resolved_early,
                     "of those only in the first trips of a loop");
        append_share(out, all - resolved - summary->shared_unreached,
                     "at addresses that depend on data");
        append_share(out, summary->shared_unreached, "not reached with made-up input");
        g_string_append_c(out, '\n');
    }

    append_assumption(out, "the dry run guessed the workgroup size of ", summary->guessed_sizes,
                      "kernel", "; --block gives it");
    append_assumption(out, "the dry run took ", summary->single_waves, "kernel",
                      " to be written for a single wave or warp");
    append_assumption(out, "the dry run judged global memory only in the first trips of a loop in ",
                      summary->global_judged_early, "kernel", "");
    append_assumption(out, "the dry run skipped the global memory of ", summary->without_pointers,
                      "kernel", " with no metadata");
    append_assumption(out, "LDS addresses and races were not checked in ",
                      summary->shared_fragments, "fragment",
                      " with no kernel descriptor; --shared and --block ask for that");
    append_assumption(out, "the dry run did not judge ", summary->tensor_copies, "transfer",
                      " through a tensor map; `inflight run` does");
    append_assumption(out, "races in global memory, above all between blocks, may go unseen in ",
                      summary->global_partly_checked, "kernel", "; `inflight run` finds them");
    append_assumption(
        out, "the dry run followed the flags and locks of ", summary->flags_partly_checked,
        "kernel",
        " only from zero, and in at most two blocks; `inflight run` checks a real launch");
    append_assumption(out,
                      "faults of mbarrier phases, barrier counts or member masks may go unseen in ",
                      summary->barriers_partly_checked, "kernel", "; `inflight run` finds them");
    append_array_limit(out, summary);
    append_assumption(out, "stall counts were not checked in ", summary->sass_functions,
                      UNIT_WITHOUT_STALL_COUNTS, "");
}

static void append_checked(GString *out, const ifl_summary *summary)
{
    if (summary->without_memory) {
        append_count(out, "note: ", summary->without_memory, "volatile asm statement");
        g_string_append(out, " without a \"memory\" clobber; --pedantic lists and fixes them\n");
    }
    append_assumption(out, "operand widths or address spaces are unchecked in ",
                      summary->untyped_statements, "asm statement",
                      ", where the source does not show the types");
    append_assumption(out, "registers are named by number in ", summary->numbered_statements,
                      "asm statement",
                      ", and their waits and hazards are not followed between statements");
    append_assumption(out, "carry chains are only partly checked in ", summary->unfollowed_carries,
                      "function",
                      ", where the carry passes a branch or a call that is not followed");
    append_assumption(out, "--target was not applied to ", summary->other_targets, "file",
                      " that named another target, which was used instead");
    append_assumption(out, "the use of an unwritten register may go unseen in ",
                      summary->unwritten_partly_checked, "function",
                      "; `inflight run` finds it on the paths that it takes");
    append_dry_runs(out, summary);

    append_count(out, "checked ", summary->files, "file");
    if (summary->instructions || summary->kernels) {
        append_count(out, ", ", summary->kernels, "kernel");
        if (summary->functions)
            append_count(out, ", ", summary->functions, "function");
        append_count(out, ", ", summary->instructions, "instruction");
    }
    if (summary->statements || !(summary->instructions || summary->kernels))
        append_count(out, ", ", summary->statements, "asm statement");
}

void ifl_write_caveats(const ifl_report *report, ifl_writer writer)
{
    const ifl_summary *summary = &report->summary;
    g_autoptr(GString) out = g_string_new(NULL);
    if (!summary->workgroups)
        return;
    append_assumption(out, "the declared type could not be learned for ",
                      summary->uncompared_arguments, "argument",
                      ", so a wrong type would be misread unnoticed");
    append_assumption(out, "a GPU's last bits may differ for ", summary->approximations,
                      "approximate instruction", ", correctly rounded here");
    append_assumption(out, "a mul was fused into ", summary->fused_sums, "sum",
                      ADVICE_ON_FUSED_SUMS);
    append_assumption(
        out, "the use of an unwritten value may go unseen in ", summary->unwritten_partly_checked,
        "kernel",
        ": local memory counts as written, and so does the difference of two unwritten integers");
    append_assumption(
        out, "flags and atomics were judged in the one order that they took in ",
        summary->flags_partly_checked, "kernel",
        "; a fault that needs another order, or has only atomic accesses, may go unseen");
    append_assumption(out,
                      "a fault of mbarrier phases between the lanes of one warp may go unseen in ",
                      summary->barriers_partly_checked, "kernel", "");
    append_array_limit(out, summary);
    send(out, writer);
}

void ifl_write_summary(const ifl_report *report, ifl_writer writer)
{
    const ifl_summary *summary = &report->summary;
    g_autoptr(GString) out = g_string_new(NULL);
    if (summary->workgroups) {
        append_count(out, "ran ", summary->workgroups, "workgroup");
        append_count(out, ", ", summary->executed, "instruction");
    } else {
        append_checked(out, summary);
    }
    append_count(out, ": ", summary->errors, "error");
    append_count(out, ", ", summary->warnings, "warning");
    if (summary->notes)
        append_count(out, ", ", summary->notes, "note");
    if (!summary->workgroups || summary->unchecked)
        g_string_append_printf(out, ", %" G_GUINT64_FORMAT " unchecked", summary->unchecked);
    if (summary->failed)
        append_count(out, ", ", summary->failed, "failure");
    g_string_append_c(out, '\n');
    send(out, writer);
}

static void append_argument(GString *out, size_t index, const ifl_argument *argument)
{
    const char *words[] = {argument->name, argument->type, argument->kind, argument->address_space};
    g_string_append_printf(out, "    %2zu  offset %4" G_GUINT64_FORMAT "  size %3" G_GUINT64_FORMAT,
                           index, argument->offset, argument->size);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_string_append(out, words[i] ? "  " : "");
        text_append_visible(out, words[i] ? words[i] : "");
    }
    g_string_append_c(out, '\n');
}

static void append_setting(GString *out, const ifl_setting *setting)
{
    if (!setting->meaning)
        return;
    bool is_bits = strstr(setting->name, "mask") || strstr(setting->name, "rsrc") ||
                   strstr(setting->name, "float_mode");
    g_autofree char *value =
                        g_strdup_printf(is_bits ? "%#" G_GINT64_MODIFIER "x" : "%" G_GUINT64_FORMAT,
                                        setting->value),
                    *line = g_strdup_printf("  0x%-8" G_GINT64_MODIFIER "x %-#10x %-26s %-10s %s",
                                            setting->offset, setting->key, setting->name, value,
                                            setting->meaning);
    g_string_append_printf(out, "%s\n", g_strchomp(line));
}

static void append_memory(GString *out, const char *name, uint64_t bytes)
{
    char label[32];
    g_snprintf(label, sizeof label, "\n  %-11s", name);
    append_count(out, label, bytes, "byte");
}

void report_kernel(const ifl_kernel *kernel, const kernel_terms *terms, ifl_writer writer)
{
    static const kernel_terms of_cuda = {.shared_memory = "shared", .private_memory = "local"};
    terms = terms ? terms : &of_cuda;
    g_autoptr(GString) out = g_string_new("kernel ");
    text_append_visible(out, kernel->demangled);
    if (strcmp(kernel->name, kernel->demangled) != 0) {
        g_string_append(out, "\n  symbol     ");
        text_append_visible(out, kernel->name);
    }

    g_string_append(out, "\n  target     ");
    text_append_visible(out, kernel->target);
    if (terms->has_register_files) {
        g_string_append_printf(out, ", wave%u\n", kernel->wave_size);
        append_count(out, "  registers  ", kernel->vgprs, "VGPR");
        if (kernel->agprs)
            append_count(out, ", ", kernel->agprs, "AGPR");
        append_count(out, ", ", kernel->sgprs, "SGPR");
    } else if (kernel->vgprs) {
        g_string_append_printf(out, "\n  registers  %u", kernel->vgprs);
    }
    append_memory(out, terms->shared_memory, kernel->lds_bytes);
    append_memory(out, terms->private_memory, kernel->scratch_bytes);
    if (kernel->max_workgroup_size)
        append_count(out, "\n  workgroup  up to ", kernel->max_workgroup_size, "thread");
    append_count(out, "\n  arguments  ", kernel->argument_bytes, "byte");
    g_string_append_c(out, '\n');

    for (size_t i = 0; i < kernel->argument_count; i++)
        append_argument(out, i, &kernel->arguments[i]);

    if (kernel->setting_count)
        g_string_append_printf(out, "  %-10s %-10s %-26s %s\n", "offset", "key", "name", "value");
    for (size_t i = 0; i < kernel->setting_count; i++)
        append_setting(out, &kernel->settings[i]);
    g_string_append_c(out, '\n');
    send(out, writer);
}
