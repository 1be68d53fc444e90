/* Hands a function to the timing, with the lines that it comes from. */
#include "isa/nvidia/sass/timing.h"

#include "analysis/check.h"
#include "isa/nvidia/common/targets.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "job/timing.h"

static bool lacks_waits(sass_input *input)
{
    diagnostic_list results = {0};
    checker check = {.function = sass_build_graph(&input->machine, &input->unit.memory),
                     .machine = &input->machine.ir,
                     .scratch = &input->unit.memory,
                     .results = &results};
    check_scoreboards(&check);
    bool is_lacking = diagnostics_have_error(&results);
    arena_free(&results.memory);
    return is_lacking;
}

void sass_explain(job *owner, code_unit *base)
{
    sass_input *input = (sass_input *)base;
    timing_job *self = (timing_job *)owner;
    g_autoptr(GError) error = NULL;
    if (!nvidia_check_block(owner->options.block, &error)) {
        findings_add_failure(owner->found, input->unit.order, input->unit.path, error->message);
        owner->is_over = true;
        return;
    }

    timing_code code = sass_timing_code(&input->machine, &input->unit.memory);
    for (timing_insn *insn = code.insns; insn < code.insns + code.count; insn++) {
        insn->line = input->listing ? insn->line : 0;
        if (input->ptx && insn->source)
            insn->source = arena_copy(&input->unit.memory,
                                      &(source_frame){input->ptx->file->path, insn->source->line},
                                      sizeof(source_frame));
    }
    if (input->ptx)
        g_hash_table_insert(self->sources, (void *)input->ptx->file->path, input->ptx->file);
    if (input->is_from_cubin) {
        code.registers = MAX(input->symbol.registers, code.registers);
        code.shared_bytes = input->symbol.shared_bytes;
    }
    code.lacks_waits = input->listing && lacks_waits(input);

    timing_job_explain(self, input->unit.path, input->unit.order, &code, "h100",
                       &input->unit.memory);
    if (input->ptx)
        g_hash_table_remove(self->sources, input->ptx->file->path);
}
