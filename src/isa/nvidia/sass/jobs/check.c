/* Checks one function, and gives findings at lines of the listing, or at offsets. */
#include "analysis/check.h"
#include "base/demangle.h"
#include "diag/diagnostic.h"
#include "isa/nvidia/sass/jobs/input.h"

static const sass_insn *insn_at(const sass_input *input, uint32_t address)
{
    char text[16];
    const sass_function *function = input->machine.function;
    return &function->insns.items[sass_find_target(
        function, text, (size_t)g_snprintf(text, sizeof text, "0x%x", address))];
}

static ifl_place place_of(sass_input *input, diagnostic_place at)
{
    const sass_function *function = input->machine.function;
    const sass_insn *insn = insn_at(input, at.address);
    const sass_operand *operand =
        at.position < insn->operand_count ? &insn->operands[at.position] : NULL;
    ifl_place place = {.file = input->unit.path,
                       .column = 1,
                       .length = (uint32_t)strlen(insn->text),
                       .text = insn->text};
    if (operand) {
        place.column += (uint32_t)(operand->text - insn->text);
        place.length = operand->length;
    }

    if (input->listing) {
        place.line = insn->line;
        place.column += insn->column - 1;
        place.text = text_line(input->listing->file, insn->line);
    } else {
        place.symbol = function->name;
        place.demangled = demangle(&input->unit.memory, function->name);
        place.target = arena_printf(&input->unit.memory, "sm_%u", function->target);
        place.offset = insn->address;
    }
    return place;
}

static void report(job *owner, sass_input *input, const diagnostic *diag)
{
    ifl_note notes[DIAGNOSTIC_MOST_NOTES + 1];
    const source_frame *source = insn_at(input, diag->at.address)->source;
    size_t count = 0;
    for (; count < diag->note_count; count++)
        notes[count] = (ifl_note){.place = place_of(input, diag->notes[count]),
                                  .message = diag->notes[count].message,
                                  .label = diag->notes[count].label};
    if (source)
        notes[count++] =
            (ifl_note){.place = {.file = source->file, .line = source->line, .column = 1},
                       .message = "the instruction comes from this line"};
    ifl_finding finding = diagnostic_finding(diag, input->machine.function->name,
                                             place_of(input, diag->at), notes, count);
    findings_add(owner->found, input->unit.order, &finding);
}

void sass_check(job *owner, code_unit *base)
{
    sass_input *input = (sass_input *)base;
    diagnostic_list results = {0};
    checker check = {.function = sass_build_graph(&input->machine, &input->unit.memory),
                     .machine = &input->machine.ir,
                     .scratch = &input->unit.memory,
                     .results = &results};
    bool is_kernel = input->symbol.is_kernel;
    check_gaps(&check);
    check_scoreboards(&check);
    diagnostics_sort(results.diagnostics.items, results.diagnostics.count);
    for (size_t i = 0; i < results.diagnostics.count; i++)
        report(owner, input, &results.diagnostics.items[i]);
    findings_count(owner->found, &(ifl_summary){.kernels = is_kernel,
                                                .functions = !is_kernel,
                                                .sass_functions = 1,
                                                .instructions = check.function->insn_count});
    job_advance(owner, 0, is_kernel);
    arena_free(&results.memory);
}
