/* Hands the routines to the timing, with the lines that they come from. */
#include "isa/amdgpu/timing.h"
#include "base/guest.h"

#include "diag/diagnostic.h"
#include "ir/build.h"
#include "isa/amdgpu/jobs/input.h"
#include "job/timing.h"
#include "timing/prediction.h"

static bool lacks_waits(const amd_input *loaded, const amd_routine *routine)
{
    ir_workspace workspace = {0};
    diagnostic_list results = {0};
    amd_launch launch;
    amd_launch_init(&launch, &loaded->program, routine);
    check_waits(&(checker){
        .function = ir_build(&workspace, &launch.machine.ir, &loaded->image.code, &launch.entry),
        .machine = &launch.machine.ir,
        .scratch = &workspace.memory,
        .results = &results});
    bool is_lacking = diagnostics_have_error(&results);
    arena_free(&results.memory);
    ir_workspace_free(&workspace);
    return is_lacking;
}

static const source_frame *frames_of(const trace_origin *origin, arena *memory)
{
    return origin ? arena_copy(memory,
                               &(source_frame){.file = origin->line->file->path,
                                               .line = origin->line->number,
                                               .caller = frames_of(origin->call, memory)},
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
            insn->source = arena_copy(
                memory,
                &(source_frame){.file = lines->items[row].file, .line = lines->items[row].line},
                sizeof(source_frame));
        if (loaded->source && insn->source)
            insn->label = arena_printf(memory, "line %u", timing_frame_of(insn)->line);
    }
}

/* Of several targets, the first stands for all. */
void amd_explain(job *owner, code_unit *base)
{
    amd_input *loaded = (amd_input *)base;
    timing_job *self = (timing_job *)owner;
    const amd_program *program = &loaded->program;
    const amd_routine *first = program->routines.items, *end = first + program->routines.count;
    arena line_memory = {0};
    line_table lines = loaded->source ? (line_table){0} : lines_read(&loaded->image, &line_memory);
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
        if (!guest_can_take(amd_graph_budget(routine, &loaded->image.code), NULL))
            break;

        arena memory = {0};
        timing_code code = amd_timing_code(program, routine, &memory);
        add_sources(loaded, &lines, &code, &memory);
        code.lacks_waits = !program->compiled && lacks_waits(loaded, routine);
        timing_job_explain(self, loaded->unit.path, loaded->unit.order, &code,
                           amd_timing_table(routine->mode.target), &memory);
        arena_free(&memory);
    }
    arena_free(&line_memory);
}
