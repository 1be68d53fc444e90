/* Findings, failures, the summary and kernels as text for people. */
#include "base/text.h"
#include "report/excerpt.h"
#include "report/severity.h"

static const palette plain = {"", "", "", "", {"", "", ""}};
static const palette colored = {
    "\033[1m", "\033[1;34m", "\033[1;32m", "\033[0m", {"\033[1;36m", "\033[1;33m", "\033[1;31m"}};

static void send(GString *text, ifl_writer writer)
{
    writer.write(writer.context, text->str, text->len);
    g_string_truncate(text, 0);
}

static void append_heading(GString *out, const ifl_place *place, ifl_severity severity,
                           const palette *colors)
{
    g_string_append(out, colors->bold);
    text_append_visible(out, place->file);
    if (place->symbol) {
        g_string_append_c(out, ':');
        text_append_visible(out, place->symbol);
        g_string_append_printf(out, "+0x%" G_GINT64_MODIFIER "x", place->offset);
    } else if (place->line) {
        g_string_append_printf(out, ":%u:%u", place->line, place->column);
    }
    g_string_append_printf(out, ":%s %s%s:%s ", colors->reset, colors->severity[severity],
                           severity_name(severity), colors->reset);
}

static void append_fix(GString *out, const ifl_finding *finding, const palette *colors)
{
    g_auto(GStrv) lines = g_strsplit(finding->fix_code ? finding->fix_code : "", "\n", -1);
    g_string_append_printf(out, "%shelp:%s ", colors->help, colors->reset);
    text_append_visible(out, finding->fix);
    g_string_append(out, *lines ? ":\n" : "\n");
    for (char **line = lines; *line; line++) {
        g_string_append_printf(out, "    %s", colors->help);
        text_append_visible(out, *line);
        g_string_append_printf(out, "%s\n", colors->reset);
    }
}

static excerpt_mark mark_of(const ifl_note *note, const palette *colors)
{
    return (excerpt_mark){&note->place, note->label, colors->frame, '-'};
}

static void append_finding(GString *out, const ifl_finding *finding, const palette *colors)
{
    append_heading(out, &finding->place, finding->severity, colors);
    g_string_append(out, colors->bold);
    text_append_visible(out, finding->message);
    g_string_append_printf(out, "%s [%s]\n", colors->reset, finding->rule);

    g_autofree excerpt_mark *marks = g_new(excerpt_mark, finding->note_count + 1);
    size_t count = 0;
    marks[count++] =
        (excerpt_mark){&finding->place, finding->label, colors->severity[finding->severity], '^'};
    for (const ifl_note *note = finding->notes; note < finding->notes + finding->note_count; note++)
        if (note->label && excerpt_can_join(&finding->place, &note->place))
            marks[count++] = mark_of(note, colors);
    if (finding->place.text)
        excerpt_draw(out, marks, count, colors);

    for (const ifl_note *note = finding->notes; note < finding->notes + finding->note_count;
         note++) {
        excerpt_mark alone = mark_of(note, colors);
        append_heading(out, &note->place, IFL_NOTE, colors);
        text_append_visible(out, note->message);
        g_string_append_c(out, '\n');
        if (note->place.text && !excerpt_can_join(&finding->place, &note->place))
            excerpt_draw(out, &alone, 1, colors);
    }
    if (finding->fix)
        append_fix(out, finding, colors);
    g_string_append_c(out, '\n');
}

void ifl_write_findings(const ifl_report *report, bool color, ifl_writer writer)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < report->finding_count + report->unchecked_count; i++) {
        append_finding(out,
                       i < report->finding_count ? &report->findings[i]
                                                 : &report->unchecked[i - report->finding_count],
                       color ? &colored : &plain);
        send(out, writer);
    }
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
    g_string_append_printf(out, "%s%" G_GUINT64_FORMAT " %s%s", before, count, noun,
                           count == 1 ? "" : "s");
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

static void append_lane_limit(GString *out, const ifl_summary *summary)
{
    if (summary->lanes_partly_checked)
        g_string_append(out, "within a warp, races were looked for only against earlier writes to "
                             "shared memory, and among the lanes of one store\n");
}

static void append_array_limit(GString *out, const ifl_summary *summary)
{
    append_assumption(out, "an overrun from one array into the next may go unseen in ",
                      summary->arrays_partly_checked, "kernel", "");
}

/* What they covered, and what they assumed. */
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
    append_assumption(out, "it guessed the workgroup size of ", summary->guessed_sizes, "kernel",
                      "; --block gives it");
    append_assumption(out, "it took ", summary->single_waves, "kernel",
                      " to be written for a single wave or warp");
    append_assumption(out, "it judged global memory only in the first trips of a loop in ",
                      summary->global_judged_early, "kernel", "");
    append_assumption(out, "it skipped the global memory of ", summary->without_pointers, "kernel",
                      " with no metadata");
    append_assumption(out, "LDS addresses and races were not checked in ",
                      summary->shared_fragments, "fragment",
                      " with no kernel descriptor; --shared and --block ask for that");
    append_assumption(out, "it did not judge ", summary->tensor_copies, "transfer",
                      " through a tensor map; `inflight run` does");
    append_lane_limit(out, summary);
    append_array_limit(out, summary);
    append_assumption(out, "stall counts were not checked in ", summary->sass_functions,
                      "SASS function", "");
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
    append_assumption(out, "--target was not applied to ", summary->other_targets, "file",
                      " that named another target, which was used instead");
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
                      "; ptxas may choose otherwise, and .rn prevents it");
    append_lane_limit(out, summary);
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

void ifl_write_kernel(const ifl_kernel *kernel, ifl_writer writer)
{
    g_autoptr(GString) out = g_string_new("kernel ");
    text_append_visible(out, kernel->demangled);
    if (strcmp(kernel->name, kernel->demangled) != 0) {
        g_string_append(out, "\n  symbol     ");
        text_append_visible(out, kernel->name);
    }
    bool is_amd = g_str_has_prefix(kernel->target, "gfx");
    g_string_append(out, "\n  target     ");
    text_append_visible(out, kernel->target);
    if (is_amd) {
        g_string_append_printf(out, ", wave%u\n", kernel->wave_size);
        append_count(out, "  registers  ", kernel->vgprs, "VGPR");
        if (kernel->agprs)
            append_count(out, ", ", kernel->agprs, "AGPR");
        append_count(out, ", ", kernel->sgprs, "SGPR");
    }
    if (!is_amd && kernel->vgprs)
        g_string_append_printf(out, "\n  registers  %u", kernel->vgprs);
    append_count(out, is_amd ? "\n  LDS        " : "\n  shared     ", kernel->lds_bytes, "byte");
    append_count(out, is_amd ? "\n  scratch    " : "\n  local      ", kernel->scratch_bytes,
                 "byte");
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
