/* Operands that an AMD instruction cannot take, and instructions that the assembler never sees. */
#include "diag/causes.h"
#include "inline/origin.h"
#include "inline/repair.h"
#include "inline/types.h"
#include "isa/amdgpu/inline/neighbours.h"
#include "isa/amdgpu/inline/targets.h"
#include "isa/amdgpu/text_lower.h"

const asm_operand *asm_amd_operand_in(const asm_statement *statement, const amd_word *word)
{
    int number = asm_operand_number(word->text + strspn(word->text, "-|"));
    if (!word->spec || number < 0 || (size_t)number >= statement->operands.count)
        return NULL;
    return &statement->operands.items[number];
}

char asm_amd_file_of(const asm_statement *statement, const asm_operand *operand)
{
    if (operand->tie >= 0)
        operand = &statement->operands.items[operand->tie];
    if (operand->class != ASM_REGISTER || !operand->letter)
        return 0;
    /* To clang "r" is an SGPR, and "VA" is either kind of vector register. */
    if (operand->letter == 'r')
        return 's';
    if (operand->letter == 'V')
        return 'v';
    if (!strchr("vas", operand->letter))
        return 0;
    return operand->letter;
}

static const char *label_of(asm_checker *self, const asm_code *code, const asm_operand *operand)
{
    const asm_statement *statement = code->statement;
    return asm_operand_label(statement, (size_t)(operand - statement->operands.items),
                             self->scratch);
}

static void note_operand(asm_checker *self, const asm_code *code, asm_diagnostic *diag,
                         const asm_amd_line *line, const asm_operand *operand, const char *label)
{
    asm_note_at(self, diag, asm_span_range(code, code->steps.items[line->step].span), "used here",
                "it is used here");
    asm_note_at(self, diag, asm_operand_range(code->statement, operand), label,
                "it is declared here");
}

/* Tells whether it has reported the operand. */
static bool check_address(asm_checker *self, const asm_code *code, const asm_amd_line *line,
                          const amd_word *word, const asm_operand *operand)
{
    unsigned field = word->spec->type;
    if (field < AMD_BUFFER_ADDRESS || field > AMD_FLAT_BASE ||
        g_str_has_prefix(line->insn.mnemonic, "scratch_"))
        return false;
    asm_type type = asm_type_of(self->file, code->statement, operand);
    bool takes_offset = amd_text_width(&line->insn, word) == 1;
    bool is_narrow = type.class == ASM_INTEGER && type.bits <= 32;
    bool is_wide = type.bits == 64;
    self->met_unknown_type |= type.class == ASM_UNKNOWN_TYPE;
    if (takes_offset ? !is_wide : !is_narrow)
        return false;

    const char *given = takes_offset ? "64 bits wide" : "at most 32 bits wide";
    const char *wanted = takes_offset ? "a 32-bit offset" : "a 64-bit address";
    asm_diagnostic *diag =
        asm_report(self, code->statement, RULE_WIDTH, ASM_ERROR,
                   "%s is %s, but this form of %s takes %s there, so this does not assemble",
                   label_of(self, code, operand), given, line->insn.mnemonic, wanted);
    diag->cause = cause_name(CAUSE_WIDTH_OF_ADDRESS);
    note_operand(self, code, diag, line, operand, takes_offset ? "64 bits wide" : "32 bits wide");
    diag->fix = takes_offset ? "pass an offset from the scalar base, or from the buffer's start"
                             : "pass the whole pointer";
    return true;
}

static bool check_file(asm_checker *self, const asm_code *code, const asm_amd_line *line,
                       const amd_word *word, const asm_operand *operand)
{
    if (operand->letter != 'r' || !operand->is_output || word->spec->type != AMD_VGPR ||
        strchr(operand->constraint, 'v'))
        return false;
    asm_diagnostic *diag =
        asm_report(self, code->statement, RULE_WIDTH, ASM_ERROR,
                   "%s has the constraint \"r\", which for AMD is an SGPR, but %s "
                   "takes a VGPR there, so this does not assemble",
                   label_of(self, code, operand), line->insn.mnemonic);
    diag->cause = cause_name(CAUSE_WIDTH_OF_INSTRUCTION);
    note_operand(self, code, diag, line, operand, "an SGPR");
    diag->fix = "write \"v\" for a value that each lane has its own of";
    return true;
}

static bool check_uniform(asm_checker *self, const asm_code *code, const asm_amd_line *line,
                          const amd_word *word, const asm_operand *operand)
{
    /* If the instruction also takes a VGPR there, it does no harm that clang passes one. */
    bool takes_vgpr = line->insn.row->classes & C_VALU && word->spec->type < AMD_SGPR &&
                      !(line->insn.row->classes & (C_READLANE | C_WRITELANE));
    if (takes_vgpr || operand->is_output || operand->letter != 's' ||
        strchr(operand->constraint, 'v'))
        return false;
    const cxx_token *index = asm_lane_index_in(self, code->statement, operand);
    if (!index)
        return false;
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_SCALAR_OPERAND, ASM_WARNING,
        "%s is computed from the lane's index, but %s takes an SGPR there: clang then passes a "
        "VGPR, which does not assemble, or the first lane's value",
        label_of(self, code, operand), line->insn.mnemonic);
    diag->cause = cause_name(CAUSE_ASM_SCALAR_PER_LANE);
    note_operand(self, code, diag, line, operand, "an SGPR");
    asm_note_at(self, diag, cxx_source_range_of(index, code->statement->file),
                "differs between lanes", "it comes from here");
    diag->fix = "if all lanes of a wave have one value, pass __builtin_amdgcn_readfirstlane of it";
    return true;
}

/* The VALU reads SGPRs over the constant bus, which carries one value, or from gfx10 on two. */
static bool check_constant_bus(asm_checker *self, const asm_code *code, const asm_amd_line *line)
{
    const amd_text_insn *insn = &line->insn;
    const asm_operand *scalars[AMD_MAX_OPERANDS];
    size_t count = 0;
    if (!(insn->row->classes & C_VALU) || insn->row->classes & C_WRITELANE)
        return false;

    for (size_t i = 0; i < insn->words.count && count < G_N_ELEMENTS(scalars); i++) {
        const asm_operand *operand = asm_amd_operand_in(code->statement, &insn->words.items[i]);
        if (!operand || insn->words.items[i].spec->access != AMD_READ ||
            asm_amd_file_of(code->statement, operand) != 's' || strchr(operand->constraint, 'v'))
            continue;
        bool is_new = true;
        for (size_t n = 0; n < count; n++)
            is_new &= scalars[n] != operand &&
                      !asm_operands_are_equal(self->file, code->statement, scalars[n], operand);
        if (is_new)
            scalars[count++] = operand;
    }

    uint32_t all = asm_amd_of(code)->isas,
             narrow = all & ~amd_isas_with(FEATURE_TWO_SCALAR_SOURCES);
    if (count < 2 || (count == 2 && !narrow))
        return false;
    bool is_everywhere = count > 2 || narrow == all;
    const char *where = is_everywhere ? ""
                                      : arena_printf(self->scratch, " for %s",
                                                     asm_spell_isas(narrow, self->scratch));
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_SCALAR_OPERAND, is_everywhere ? ASM_ERROR : ASM_WARNING,
        "%s reads %zu operands from SGPRs, which is more than the constant bus carries, so this "
        "does not assemble%s",
        insn->mnemonic, count, where);
    diag->cause = cause_name(CAUSE_ASM_CONSTANT_BUS);
    note_operand(self, code, diag, line, scalars[count - 1], "one SGPR too many");
    diag->fix = "write \"v\" for all but one of them; \"r\" is an SGPR too";
    return true;
}

static void check_silenced(asm_checker *self, const asm_code *code)
{
    asm_span span = asm_amd_of(code)->silenced;
    if (span.start == span.end)
        return;
    const char *text = code->statement->text + span.start;
    asm_diagnostic *diag =
        asm_report(self, code->statement, RULE_COMMENTED_OUT, ASM_WARNING,
                   "%.*s is never assembled: for AMD a semicolon starts a comment, "
                   "and only a new line ends an instruction",
                   (int)strcspn(text, " \t;\r\n"), text);
    asm_note_at(self, diag, asm_span_range(code, span), "a comment", "this is a comment");
    diag->fix = "write \\n before it, or a space before the semicolon if it is meant as a comment";
}

/* LLVM takes older names, which the tables lack, from gfx11 on. */
static bool lacks(unsigned isa, const amd_text_insn *insn)
{
    bool is_newer = (unsigned)__builtin_ctz(insn->isas) > isa;
    bool may_be_alias = !is_newer && amd_isa_has(isa, FEATURE_RENAMED_MNEMONICS);
    return !amd_isa_in(isa, insn->isas) && !may_be_alias;
}

static void check_target(asm_checker *self, const asm_code *code)
{
    const amd_processor *asked = asm_amd_of(code)->asked.processor;
    if (!asked)
        return;
    ASM_EACH_LINE (line, code) {
        if (!lacks(asked->isa, &line->insn))
            continue;
        if (!asm_is_always_compiled(self, code->statement))
            return;
        asm_diagnostic *diag =
            asm_report(self, code->statement, RULE_OTHER_TARGET, ASM_WARNING,
                       "%s with these operands is an instruction of %s, so this does "
                       "not assemble for the target given",
                       line->insn.mnemonic, asm_spell_isas(line->insn.isas, self->scratch));
        asm_note_at(self, diag, asm_span_range(code, code->steps.items[line->step].span),
                    "not on this target", "this is the instruction");
        diag->fix = "choose the instruction with #if, by a macro such as __gfx942__";
        return;
    }
}

void asm_check_amd_operands(asm_checker *self, const asm_code *code)
{
    enum { MOST_LINES = 64 };
    check_silenced(self, code);
    check_target(self, code);
    self->met_unknown_type |= asm_amd_of(code)->lines.count > MOST_LINES && code->uses.count;
    ASM_EACH_LINE (line, code) {
        if (line - asm_amd_of(code)->lines.items == MOST_LINES ||
            check_constant_bus(self, code, line))
            return;
        for (size_t i = 0; i < line->insn.words.count; i++) {
            const amd_word *word = &line->insn.words.items[i];
            const asm_operand *operand = asm_amd_operand_in(code->statement, word);
            if (operand && operand->class == ASM_REGISTER &&
                (check_file(self, code, line, word, operand) ||
                 check_address(self, code, line, word, operand) ||
                 check_uniform(self, code, line, word, operand)))
                return;
        }
    }
}
