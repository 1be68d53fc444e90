/* Findings as text for people. */
#include "base/text.h"
#include "report/causes.h"
#include "report/excerpt.h"
#include "report/severity.h"

enum { OTHER_PLACES_SHOWN = 8, FINDINGS_FOR_A_TABLE = 10 };

static const palette plain = {
    .bold = "", .frame = "", .help = "", .reset = "", .severity = {"", "", ""}};
static const palette colored = {
    .bold = "\033[1m",
    .frame = "\033[1;34m",
    .help = "\033[1;32m",
    .reset = "\033[0m",
    .severity = {
        [IFL_NOTE] = "\033[1;36m", [IFL_WARNING] = "\033[1;33m", [IFL_ERROR] = "\033[1;31m"}};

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
    return (excerpt_mark){
        .place = &note->place, .label = note->label, .color = colors->frame, .underline = '-'};
}

/* As in "line 12" or "+0x40", with the file only where it is not that of the instance shown. */
static void append_short_place(GString *out, const ifl_place *place, const ifl_place *shown)
{
    bool is_elsewhere = g_strcmp0(place->file, shown->file) != 0;
    if (is_elsewhere) {
        text_append_visible(out, place->file);
        g_string_append_c(out, ':');
    }
    if (place->symbol)
        g_string_append_printf(out, "+0x%" G_GINT64_MODIFIER "x", place->offset);
    else
        g_string_append_printf(out, is_elsewhere ? "%u" : "line %u", place->line);
}

/* Instances may share a place, as do the races of one access or the calls of one macro. */
static void append_other_places(GString *out, const cause_group *group)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const ifl_place *shown = &group->worst->place;
    GString *own = g_string_new(NULL);
    append_short_place(own, shown, shown);
    g_hash_table_add(seen, g_string_free(own, FALSE));

    size_t count = 0;
    for (guint i = 0; i < group->instances->len; i++) {
        const ifl_finding *other = group->instances->pdata[i];
        GString *place = g_string_new(NULL);
        append_short_place(place, &other->place, shown);
        char *text = g_string_free(place, FALSE);
        if (!g_hash_table_add(seen, text))
            continue;
        if (++count > OTHER_PLACES_SHOWN) {
            g_string_append(out, " and more");
            return;
        }
        g_string_append_printf(out, "%s%s", count == 1 ? "; also at " : ", ", text);
    }
}

static void append_cause(GString *out, const cause_group *group, const palette *colors)
{
    const ifl_finding *worst = group->worst;
    bool has_others = group->instances->len > 1;
    if (!has_others && g_str_equal(cause_of(worst), worst->rule))
        return;

    g_string_append_printf(out, "%scause:%s %s", colors->frame, colors->reset, cause_of(worst));
    if (has_others) {
        append_other_places(out, group);
        g_string_append(out, " (--all shows each)");
    }
    g_string_append_c(out, '\n');
}

static void append_group(GString *out, const cause_group *group, const palette *colors)
{
    const ifl_finding *finding = group->worst;
    append_heading(out, &finding->place, finding->severity, colors);
    g_string_append(out, colors->bold);
    text_append_visible(out, finding->message);
    g_string_append(out, colors->reset);
    if (group->instances->len > 1)
        g_string_append_printf(out, " (%u times in this kernel)", group->instances->len);
    g_string_append_printf(out, " [%s]\n", finding->rule);

    g_autofree excerpt_mark *marks = g_new(excerpt_mark, finding->note_count + 1);
    size_t count = 0;
    marks[count++] = (excerpt_mark){.place = &finding->place,
                                    .label = finding->label,
                                    .color = colors->severity[finding->severity],
                                    .underline = '^'};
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
    append_cause(out, group, colors);
    g_string_append_c(out, '\n');
}

static void write_list(const ifl_finding *findings, size_t count, bool is_folded, bool color,
                       ifl_writer writer)
{
    g_autoptr(GArray) groups = causes_group(findings, count, is_folded);
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < groups->len; i++) {
        append_group(out, &g_array_index(groups, cause_group, i), color ? &colored : &plain);
        writer.write(writer.context, out->str, out->len);
        g_string_truncate(out, 0);
    }
}

static void write_report(const ifl_report *report, bool is_folded, bool color, ifl_writer writer)
{
    write_list(report->findings, report->finding_count, is_folded, color, writer);
    write_list(report->unchecked, report->unchecked_count, is_folded, color, writer);
    if (report->finding_count < FINDINGS_FOR_A_TABLE)
        return;

    g_autoptr(GString) out = g_string_new(NULL);
    causes_append_table(out, report);
    writer.write(writer.context, out->str, out->len);
}

void ifl_write_findings(const ifl_report *report, bool color, ifl_writer writer)
{
    write_report(report, true, color, writer);
}

void ifl_write_all_findings(const ifl_report *report, bool color, ifl_writer writer)
{
    write_report(report, false, color, writer);
}
