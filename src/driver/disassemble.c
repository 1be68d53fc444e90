/* Prints each kind of code as text. */
#include "annotate/ptx.h"
#include "driver/amd_source.h"
#include "driver/ptx/input.h"
#include "driver/sass/input.h"
#include "driver/tesla/input.h"
#include "sass/print.h"

enum { COMMENT_COLUMN = 56 };

typedef struct {
    uint32_t line;
    const char *words;
} ptx_note;

typedef struct {
    LIST(ptx_note) notes; /* by line */
    size_t next;
    arena memory;
} ptx_notes;

static void note_function(ptx_notes *self, const ptx_input *input, const ptx_function *function)
{
    const char **words = annotate_ptx(&input->module, function, &self->memory);
    for (const ptx_statement *statement = function->body; statement <= function->end;
         statement++, words++)
        if (*words)
            *LIST_ADD(&self->memory, self->notes) =
                (ptx_note){ptx_place_at(input, statement->span.end - 1, 0).line, *words};
}

static void append_notes(GString *out, ptx_notes *self, uint32_t line, int width)
{
    for (; self->next < self->notes.count && self->notes.items[self->next].line <= line;
         self->next++, width = COMMENT_COLUMN)
        g_string_append_printf(out, "%*s // %s", MAX(COMMENT_COLUMN - width, 0), "",
                               self->notes.items[self->next].words);
}

static void print_lines(const job *owner, const ptx_input *input, ptx_notes *notes, uint32_t first,
                        uint32_t last)
{
    const ifl_writer *writer = owner->context;
    g_autoptr(GString) out = g_string_new(NULL);
    for (uint32_t line = first; line <= last; line++) {
        g_autofree char *text = g_strdelimit(g_strdup(text_line(input->lines, line)), "\t", ' ');
        size_t start = out->len;
        text_append_visible(out, text);
        append_notes(out, notes, line, (int)(out->len - start));
        g_string_append_c(out, '\n');
    }
    writer->write(writer->context, out->str, out->len);
}

static void print_ptx(job *owner, ptx_input *input)
{
    ptx_notes notes = {0};
    for (size_t i = 0; owner->options.annotates && i < input->module.functions.count; i++)
        if (!owner->options.kernel ||
            job_selects_name(owner, input->module.functions.items[i]->name))
            note_function(&notes, input, input->module.functions.items[i]);
    if (!owner->options.kernel)
        print_lines(owner, input, &notes, 1, input->lines->line_count);
    for (size_t i = 0; owner->options.kernel && i < input->module.functions.count; i++) {
        const ptx_function *function = input->module.functions.items[i];
        if (job_selects_name(owner, function->name))
            print_lines(owner, input, &notes,
                        ptx_place_at(input, function->head->span.start, 0).line,
                        ptx_place_at(input, function->end->span.start, 0).line);
    }
    arena_free(&notes.memory);
}

static void print_sass(job *owner, sass_input *input)
{
    const ifl_writer *writer = owner->context;
    g_autoptr(GString) out = g_string_new(NULL);
    sass_print(out, &input->machine, owner->options.annotates);
    writer->write(writer->context, out->str, out->len);
}

ifl_report *ifl_disassemble(const ifl_input *input, const ifl_options *options, ifl_writer writer)
{
    return job_run(&(job){.relocation = IMAGE_RELOCATE_BRANCHES,
                          .in_order = true,
                          .visit = amd_source_print,
                          .visit_ptx = print_ptx,
                          .visit_sass = print_sass,
                          .visit_tesla = tesla_disassemble,
                          .context = &writer},
                   input, 1, options);
}
