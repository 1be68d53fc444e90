/* The edits of ifl_fix, and its reasons for what it left, as text for people. */
#include "report/repairs.h"

#include "base/text.h"

const char *edit_kind_name(ifl_edit_kind kind)
{
    static const char *const names[] = {[IFL_INSERTED] = "inserted",
                                        [IFL_REMOVED] = "removed",
                                        [IFL_REPLACED] = "replaced",
                                        [IFL_MOVED] = "moved"};
    return names[kind];
}

static void append_place(GString *out, const ifl_place *place)
{
    text_append_visible(out, place->file);
    if (place->symbol) {
        g_string_append_c(out, ':');
        text_append_visible(out, place->symbol);
        g_string_append_printf(out, "+0x%" G_GINT64_MODIFIER "x", place->offset);
    } else if (place->line) {
        g_string_append_printf(out, ":%u", place->line);
    }
    g_string_append(out, ": ");
}

static void append_code(GString *out, const char *words, const char *code)
{
    g_autofree char *spaced = g_strdelimit(g_strdup(code), "\t", ' ');
    g_string_append_printf(out, "%s `", words);
    text_append_visible(out, spaced);
    g_string_append_c(out, '`');
}

void ifl_write_repairs(const ifl_report *report, ifl_writer writer)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < report->edit_count; i++) {
        const ifl_edit *edit = &report->edits[i];
        append_place(out, &(ifl_place){.file = edit->file, .line = edit->line});
        append_code(out, edit_kind_name(edit->kind), edit->before ? edit->before : edit->after);
        if (edit->kind == IFL_REPLACED)
            append_code(out, " with", edit->after);
        else if (edit->kind == IFL_MOVED)
            g_string_append_printf(out, " to line %u", edit->new_line);
        g_string_append_c(out, '\n');
    }
    for (size_t i = 0; i < report->refusal_count; i++) {
        const ifl_refusal *refusal = &report->refusals[i];
        append_place(out, &refusal->place);
        if (refusal->rule)
            g_string_append_printf(out, "%s is not repaired, because ", refusal->rule);
        text_append_visible(out, refusal->message);
        g_string_append_c(out, '\n');
    }
    writer.write(writer.context, out->str, out->len);
}
