#include "driver/timing.h"

#include "amdgpu/timing.h"
#include "base/error.h"
#include "base/limits.h"
#include "driver/amdgpu/input.h"
#include "driver/ptx/input.h"
#include "driver/sass/input.h"
#include "report/timing.h"
#include "sass/timing.h"

static const char *read_source(void *context, const source_frame *frame)
{
    timing_job *self = context;
    const text_file *file = text_read_once(self->sources, &self->memory, frame->file);
    return file ? text_line(file, frame->line) : NULL;
}

static const timing_gpu *table_for(timing_job *self, const char *usual, GError **error)
{
    const char *name = self->job.options.timing.gpu ? self->job.options.timing.gpu : usual;
    const timing_gpu *gpu = g_hash_table_lookup(self->tables, name);
    gpu = gpu ? gpu : timing_gpu_read(name, &self->memory, error);
    g_hash_table_insert(self->tables, (void *)name, (void *)gpu);
    return gpu;
}

static bool explain_code(timing_job *self, const timing_code *code, const char *table,
                         arena *memory, GError **error)
{
    const timing_gpu *gpu = table_for(self, table, error);
    const timing_account *account =
        gpu ? timing_explain(gpu, code, &self->job.options, self->line, memory, error) : NULL;
    if (!account)
        return !*error;
    if (self->kernels++ == LIMIT_EXPLAINED_KERNELS)
        return fail(
            error,
            "it has more than %d kernels: choose one with --kernel; `inflight info` lists them",
            LIMIT_EXPLAINED_KERNELS);
    if (self->document) {
        timing_add_json(self->document, account, (source_reader){read_source, self});
    } else {
        timing_append_summary(g_string_append(self->text, self->text->len ? "\n" : ""), account);
        timing_append_timeline(self->text, account, (source_reader){read_source, self});
    }
    findings_count(self->job.found, &(ifl_summary){.kernels = 1, .instructions = code->count});
    return true;
}

static void explain_or_fail(timing_job *self, const char *path, findings_order order,
                            const timing_code *code, const char *table, arena *memory)
{
    g_autoptr(GError) error = NULL;
    if (!explain_code(self, code, table, memory, &error)) {
        findings_add_failure(self->job.found, order, path, error->message);
        self->job.is_over = true;
    }
}

static void explain_sass(job *owner, sass_input *input)
{
    timing_job *self = (timing_job *)owner;
    timing_code code = sass_timing_code(&input->machine, input->memory);
    for (timing_insn *insn = code.insns; insn < code.insns + code.count; insn++) {
        insn->line = input->listing ? insn->line : 0;
        if (input->ptx && insn->source)
            insn->source =
                arena_copy(input->memory, &(source_frame){input->ptx->path, insn->source->line},
                           sizeof(source_frame));
    }
    if (input->ptx)
        g_hash_table_insert(self->sources, (void *)input->ptx->path, (void *)input->ptx);
    if (input->symbol) {
        code.registers = MAX(input->symbol->registers, code.registers);
        code.shared_bytes = input->symbol->shared_bytes;
    }
    explain_or_fail(self, input->path, input->order, &code, "h100", input->memory);
    if (input->ptx)
        g_hash_table_remove(self->sources, input->ptx->path);
}

static const source_frame *frames_of(const trace_origin *origin, arena *memory)
{
    return origin ? arena_copy(memory,
                               &(source_frame){origin->line->file->path, origin->line->number,
                                               frames_of(origin->call, memory)},
                               sizeof(source_frame))
                  : NULL;
}

static void add_sources(const amd_input *loaded, const line_table *lines, timing_code *code,
                        arena *memory)
{
    for (timing_insn *insn = code->insns; insn < code->insns + code->count; insn++) {
        ptrdiff_t row = lines_find(lines, insn->effects->address);
        if (loaded->source)
            insn->source = frames_of(trace_at(&loaded->trace, insn->effects->address), memory);
        else if (row >= 0 && lines->items[row].line)
            insn->source =
                arena_copy(memory, &(source_frame){lines->items[row].file, lines->items[row].line},
                           sizeof(source_frame));
        if (loaded->source && insn->source)
            insn->label = arena_printf(memory, "line %u", timing_frame_of(insn)->line);
    }
}

/* Of several targets, the first stands for all. */
static void explain_module(job *owner, amd_input *loaded)
{
    timing_job *self = (timing_job *)owner;
    const amd_program *program = &loaded->program;
    const amd_routine *first = program->routines.items, *end = first + program->routines.count;
    line_table lines =
        loaded->source ? (line_table){0} : lines_read(&loaded->image, &loaded->image.memory);
    bool has_kernel = false;
    self->target = self->target ? self->target : arena_string(&self->memory, program->target_name);
    for (const amd_routine *routine = first; routine < end; routine++)
        has_kernel |= routine->kind == IR_KERNEL;
    for (const amd_routine *routine = first;
         routine < end && g_str_equal(self->target, program->target_name); routine++) {
        bool is_usual =
            routine->kind == IR_KERNEL || (!has_kernel && (routine == first || program->compiled));
        if (!job_selects(owner, routine) || (!is_usual && !owner->options.kernel))
            continue;
        arena memory = {0};
        timing_code code = amd_timing_code(program, routine, &memory);
        add_sources(loaded, &lines, &code, &memory);
        explain_or_fail(self, loaded->path, loaded->order, &code,
                        amd_timing_table(routine->mode.target), &memory);
        arena_free(&memory);
    }
}

void timing_job_init(timing_job *self)
{
    self->job.relocation = IMAGE_RELOCATE_BRANCHES;
    self->job.in_order = self->job.wants_sass = true;
    self->job.visit_amd = explain_module;
    self->job.visit_ptx = sass_load_ptx;
    self->job.visit_sass = explain_sass;
    self->text = g_string_new(NULL);
    self->tables = g_hash_table_new(g_str_hash, g_str_equal);
    self->sources = g_hash_table_new(g_str_hash, g_str_equal);
}

void timing_job_free(timing_job *self)
{
    g_string_free(self->text, TRUE);
    g_hash_table_unref(self->tables);
    g_hash_table_unref(self->sources);
    arena_free(&self->memory);
}
