/* Turns diagnostics into findings at lines of a listing, or at offsets in a cubin's kernel. */
#include "base/demangle.h"
#include "diag/diagnostic.h"
#include "isa/nvidia/tesla/jobs/input.h"

static ifl_place place_of(const tesla_input *input, const tesla_kernel *kernel, uint32_t address,
                          arena *memory)
{
    const tesla_insn *insn = tesla_insn_at(kernel, address);
    const char *text = "";
    if (insn)
        text = input->listing ? text_line(input->listing, insn->line) : tesla_spell(insn, memory);

    uint32_t indent = (uint32_t)strspn(text, " \t");
    ifl_place place = {.file = input->unit.path,
                       .line = insn ? insn->line : 0,
                       .column = 1 + indent,
                       .length = (uint32_t)strlen(text) - indent,
                       .text = text};
    if (!place.line) {
        place.symbol = kernel->facts.name;
        place.demangled = demangle(memory, place.symbol);
        place.target = arena_printf(memory, "sm_%u", kernel->module->target);
        place.offset = address;
    }
    return place;
}

void tesla_report(job *owner, const tesla_input *input, const tesla_kernel *kernel,
                  diagnostic *diagnostics, size_t count)
{
    arena memory = {0};
    diagnostics_sort(diagnostics, count);
    for (size_t i = 0; i < count; i++) {
        const diagnostic *diag = &diagnostics[i];
        ifl_note notes[DIAGNOSTIC_MOST_NOTES];
        if (!diagnostic_is_shown(diag, owner->options.pedantic) ||
            (i && diag->rule == diag[-1].rule && diag->at.address == diag[-1].at.address &&
             diag->partner == diag[-1].partner))
            continue;
        for (size_t n = 0; n < diag->note_count; n++)
            notes[n] = (ifl_note){.place = place_of(input, kernel, diag->notes[n].address, &memory),
                                  .message = diag->notes[n].message,
                                  .label = diag->notes[n].label};
        ifl_finding finding = diagnostic_finding(diag, kernel->facts.name,
                                                 place_of(input, kernel, diag->at.address, &memory),
                                                 notes, diag->note_count);
        findings_add(owner->found, input->unit.order, &finding);
    }
    arena_free(&memory);
}
