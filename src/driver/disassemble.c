/* Prints each kind of code as text. */
#include "driver/amd_source.h"
#include "driver/ptx/input.h"
#include "driver/sass/input.h"
#include "sass/print.h"

static void print_lines(const job *owner, const ptx_input *input, uint32_t first, uint32_t last)
{
    const ifl_writer *writer = owner->context;
    g_autoptr(GString) out = g_string_new(NULL);
    for (uint32_t line = first; line <= last; line++) {
        g_autofree char *text = g_strdelimit(g_strdup(text_line(input->lines, line)), "\t", ' ');
        text_append_visible(out, text);
        g_string_append_c(out, '\n');
    }
    writer->write(writer->context, out->str, out->len);
}

static void print_ptx(job *owner, ptx_input *input)
{
    if (!owner->options.kernel)
        print_lines(owner, input, 1, input->lines->line_count);
    for (size_t i = 0; owner->options.kernel && i < input->module.functions.count; i++) {
        const ptx_function *function = input->module.functions.items[i];
        if (job_selects_name(owner, function->name))
            print_lines(owner, input, ptx_place_at(input, function->head->span.start, 0).line,
                        ptx_place_at(input, function->end->span.start, 0).line);
    }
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
                          .context = &writer},
                   input, 1, options);
}
