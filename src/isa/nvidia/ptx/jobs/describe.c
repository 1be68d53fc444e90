/* What dis and info say of PTX. */
#include "analysis/dry/sizes.h"
#include "base/demangle.h"
#include "isa/nvidia/ptx/annotate.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/ptx/run/launch.h"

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
            *LIST_ADD(&self->memory, self->notes) = (ptx_note){
                .line = ptx_place_at(input, statement->span.end - 1, 0).line, .words = *words};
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
    const text_file *file = ptx_file_lines(input->file)->file;
    g_autoptr(GString) out = g_string_new(NULL);
    for (uint32_t line = first; line <= last; line++) {
        g_autofree char *text = g_strdelimit(g_strdup(text_line(file, line)), "\t", ' ');
        size_t start = out->len;
        text_append_visible(out, text);
        append_notes(out, notes, line, (int)(out->len - start));
        g_string_append_c(out, '\n');
    }
    writer->write(writer->context, out->str, out->len);
}

void ptx_disassemble(job *owner, code_unit *base)
{
    ptx_input *input = (ptx_input *)base;
    ptx_notes notes = {0};
    for (size_t i = 0; owner->options.annotates && i < input->module.functions.count; i++)
        if (!owner->options.kernel ||
            job_selects_name(owner, input->module.functions.items[i]->name))
            note_function(&notes, input, input->module.functions.items[i]);
    if (!owner->options.kernel)
        print_lines(owner, input, &notes, input->extent.first_line + 1, input->extent.end_line);
    for (size_t i = 0; owner->options.kernel && i < input->module.functions.count; i++) {
        const ptx_function *function = input->module.functions.items[i];
        if (job_selects_name(owner, function->name))
            print_lines(owner, input, &notes,
                        ptx_place_at(input, function->head->span.start, 0).line,
                        ptx_place_at(input, function->end->span.start, 0).line);
    }
    arena_free(&notes.memory);
}

static void list_kernel(job *owner, const ptx_input *input, const ptx_function *function,
                        ptx_code *code)
{
    run_signature signature = ptx_signature_of(code, &code->memory);
    uint64_t most_threads =
        MAX(volume_of(function->required_block), volume_of(function->largest_block));
    ifl_kernel kernel = {.file = input->unit.path,
                         .name = function->name,
                         .demangled = demangle(&code->memory, function->name),
                         .target = input->module.target,
                         .wave_size = NV_LANES,
                         .lds_bytes = code->shared_bytes,
                         .scratch_bytes = code->stack_bytes - PTX_FRAME_HEAD,
                         .argument_bytes = signature.bytes,
                         .max_workgroup_size = (unsigned)MIN(most_threads, UINT32_MAX),
                         .arguments = signature.arguments,
                         .argument_count = signature.count};
    job_list_kernel(owner, &kernel);
}

void ptx_list_kernels(job *owner, code_unit *base)
{
    ptx_input *input = (ptx_input *)base;
    ptx_error error = {0};
    for (size_t i = 0; i < input->module.functions.count && !error.message; i++) {
        const ptx_function *function = input->module.functions.items[i];
        if (!function->is_kernel || !job_selects_name(owner, function->name))
            continue;

        ptx_code code;
        error = ptx_link(&code, ptx_program_alone(input), function, PTX_LINK_TO_CHECK);
        if (error.message)
            ptx_report_malformed(owner, input, error);
        else
            list_kernel(owner, input, function, &code);
        ptx_code_free(&code);
    }
}
