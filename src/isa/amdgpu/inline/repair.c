/* Adds instructions to an AMD template. */
#include "inline/repair.h"
#include "isa/amdgpu/inline/code.h"

bool asm_amd_jumps_by_number(const asm_code *code, const asm_amd_line *line)
{
    const amd_text_insn *insn = &line->insn;
    return insn->row->classes & C_BRANCH && insn->words.count &&
           code->steps.items[line->step].target == ASM_NEVER &&
           strchr("-%0123456789", *insn->words.items[insn->words.count - 1].text);
}

static bool counts_bytes(const asm_code *code)
{
    ASM_EACH_LINE (line, code)
        if (asm_amd_jumps_by_number(code, line) || line->insn.row->op == IR_OP_NEXT_ADDRESS)
            return true;
    return false;
}

void asm_amd_insert(asm_checker *self, const asm_code *code, asm_diagnostic *diag,
                    const asm_step *step, const char *lines)
{
    const asm_statement *statement = code->statement;
    const asm_step *last = &code->steps.items[code->steps.count - 1];
    /* The span of a label leaves out its colon. */
    uint32_t offset = step ? step->span.start : last->span.end + !last->name;
    uint32_t within;
    const cxx_token *literal = asm_template_origin(statement, offset - !step, &within);
    const char *line_end = *literal->text == 'R' ? "\n" : "\\n";

    g_auto(GStrv) parts = g_strsplit(lines, "\n", -1);
    g_autofree char *joined = g_strjoinv(line_end, parts);
    asm_decline(diag, counts_bytes(code),
                "the template jumps by a number of bytes, which another instruction would upset");
    const char *text = step ? arena_printf(self->scratch, "%s%s", joined, line_end)
                            : arena_printf(self->scratch, "%s%s", line_end, joined);
    asm_insert_in_template((asm_repair){diag, statement, self->memory}, offset, !step, text);
}
