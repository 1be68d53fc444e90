/* Checks the operand lists against the template: numbers, sections, widths and unused operands. */
#include "inline/dialect.h"

static const char *const section_names[] = {"outputs", "inputs", "clobbers", "labels"};

static void report_missing_operand(asm_checker *self, const asm_code *code, const asm_stray *stray)
{
    const asm_statement *statement = code->statement;
    size_t count = statement->operands.count;
    bool has_read_write = false;
    for (size_t i = 0; i < statement->output_count; i++)
        has_read_write |= strchr(statement->operands.items[i].constraint, '+') != NULL;
    asm_diagnostic *diag = asm_report(
        self, statement, RULE_NO_SUCH_OPERAND, ASM_ERROR,
        "%.*s names none of the statement's %zu operand%s: the compiler rejects it, or silently "
        "puts another register there",
        (int)stray->length, statement->text + stray->start, count, count == 1 ? "" : "s");
    asm_note_at(self, diag,
                asm_span_range(code, (asm_span){stray->start, stray->start + stray->length}),
                "no such operand", "it is used here");
    diag->fix = has_read_write ? "number the operands from %0; a \"+\" operand takes one number"
                               : "number the operands from %0, outputs first";
}

static void check_strays(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    for (size_t i = 0; i < statement->strays.count; i++) {
        if (statement->strays.items[i].is_operand) {
            report_missing_operand(self, code, &statement->strays.items[i]);
            return;
        }
    }
}

static void check_sections(asm_checker *self, const asm_statement *statement)
{
    for (size_t i = 0; i < statement->clobbers.count; i++) {
        const asm_operand *clobber = &statement->clobbers.items[i];
        if (clobber->section == ASM_CLOBBERS)
            continue;
        asm_diagnostic *diag = asm_report(
            self, statement, RULE_MISPLACED, ASM_ERROR,
            "\"%s\" stands among the %s, with no value: the compiler does not take it as a clobber",
            clobber->constraint, section_names[clobber->section]);
        asm_note_at(self, diag, asm_operand_range(statement, clobber), "not a clobber here",
                    "it follows %d colon%s", clobber->section + 1, clobber->section ? "s" : "");
        diag->fix = "put clobbers after the third colon";
        asm_decline(diag,
                    clobber->section > ASM_CLOBBERS || strlen(clobber->constraint) < 2 ||
                        clobber->is_output,
                    "it is not clear that a clobber was meant, or where it belongs");
        asm_move_clobber((asm_repair){diag, statement, self->memory}, clobber);
        return;
    }

    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (operand->section == (operand->is_output ? ASM_OUTPUTS : ASM_INPUTS))
            continue;
        asm_diagnostic *diag = asm_report(
            self, statement, RULE_MISPLACED, ASM_ERROR,
            "%s has the constraint \"%s\" of an %s, but stands among the %s, which the compiler "
            "rejects",
            asm_operand_label(statement, i, self->scratch), operand->constraint,
            operand->is_output ? "output" : "input", section_names[operand->section]);
        asm_note_at(self, diag, asm_operand_range(statement, operand), "misplaced",
                    "it is declared here");
        diag->fix = "put outputs, with = or +, after the first colon, and inputs after the second";
        return;
    }
}

static asm_diagnostic *report_width(asm_checker *self, const asm_code *code, const asm_step *step,
                                    const asm_use *use, const char *has, const char *needs)
{
    const asm_statement *statement = code->statement;
    asm_diagnostic *diag = asm_report(self, statement, RULE_WIDTH, ASM_ERROR,
                                      "%s is %s, but %s takes %s there, so this does not assemble",
                                      asm_operand_label(statement, use->operand, self->scratch),
                                      has, step->name, needs);
    asm_note_at(self, diag, asm_span_range(code, use->span), needs, "it is used here");
    asm_note_at(self, diag, asm_operand_range(statement, &statement->operands.items[use->operand]),
                has, "it is declared here");
    diag->cause = cause_name(CAUSE_WIDTH_OF_INSTRUCTION);
    diag->fix = "make the variable, the constraint and the instruction agree";
    return diag;
}

/* Declarations are looked up only for statements of an ordinary size. */
enum { MOST_LOOKUPS = 12 };

/*
 * Gives an operand's width, or 0 if the source does not show it. That is noted as an unknown type,
 * except for a number or a pointer.
 */
static unsigned look_up_bits(asm_checker *self, const asm_statement *statement,
                             const asm_operand *operand)
{
    unsigned bits = asm_operand_bits(self->file, statement, operand);
    bool is_number = operand->expression_length == 1 && operand->expression->kind == CXX_NUMBER;
    if (!bits && !is_number && !self->met_unknown_type)
        self->met_unknown_type = !asm_origin_of(self->file, statement, operand).value;
    return bits;
}

static bool check_width(asm_checker *self, const asm_code *code, const asm_step *step,
                        const asm_use *use)
{
    const asm_statement *statement = code->statement;
    const asm_operand *operand = &statement->operands.items[use->operand];
    const asm_dialect *dialect = code->dialect;
    if (operand->class != ASM_REGISTER)
        return false;
    const asm_letter *given = asm_letter_of(dialect, operand->letter);
    if (use->file && given && !strchr(operand->constraint, use->file))
        return report_width(self, code, step, use, given->noun,
                            asm_letter_of(dialect, use->file)->noun);

    unsigned bits = given ? given->bits : 0;
    if (dialect->least_bits_by_type && use->bits) {
        if (code->uses.count <= 4 * MOST_LOOKUPS)
            bits = look_up_bits(self, statement, operand);
        else
            self->met_unknown_type = true;
        bits = bits ? MAX(bits, dialect->least_bits_by_type) : 0;
    }
    if (!bits || !use->bits || bits == use->bits || (bits > use->bits && use->may_be_wider))
        return false;
    return report_width(self, code, step, use, arena_printf(self->scratch, "%u bits wide", bits),
                        use->bits == 1 ? "a predicate"
                                       : arena_printf(self->scratch, "%u bits", use->bits));
}

static void check_widths(asm_checker *self, const asm_code *code)
{
    ASM_EACH_STEP (step, code)
        ASM_EACH_USE (use, code, step)
            if (check_width(self, code, step, use))
                return;
}

/* An operand that the template leaves out is a common way to tie a wait or a fence to a value. */
static void check_unused(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    if (statement->is_partial || !code->uses.count)
        return;
    for (size_t i = 0; i < statement->strays.count; i++)
        if (statement->strays.items[i].is_operand)
            return;
    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (operand->is_mentioned || operand->is_output || operand->class == ASM_MEMORY ||
            operand->tie >= 0 || operand->letter == '{' || asm_is_dummy(self, code, operand))
            continue;
        asm_diagnostic *diag = asm_report(
            self, statement, RULE_UNUSED_OPERAND, ASM_WARNING,
            "the template never uses %s, so the value has no effect; another number may stand in "
            "its place",
            asm_operand_label(statement, i, self->scratch));
        asm_note_at(self, diag, asm_operand_range(statement, operand), "unused",
                    "it is declared here");
        diag->fix = "use it in the template, or remove it";
        return;
    }
}

/* Gives the index of an operand that is written NAME[NUMBER], or -1. */
static long index_of(const asm_operand *operand)
{
    const cxx_token *end = operand->expression + operand->expression_length;
    bool is_element = operand->expression_length > 3 && cxx_is_mark(end - 3, '[') &&
                      end[-2].kind == CXX_NUMBER && cxx_is_mark(end - 1, ']');
    return is_element ? (long)(strtoul(end[-2].text, NULL, 10) & INT32_MAX) : -1;
}

static bool are_of_one_array(const asm_operand *left, const asm_operand *right)
{
    if (index_of(left) < 0 || index_of(right) < 0 || left->section != right->section ||
        left->expression_length != right->expression_length)
        return false;
    for (uint32_t i = 0; i + 2 < left->expression_length; i++)
        if (!cxx_same(&left->expression[i], &right->expression[i]))
            return false;
    return true;
}

/* As in a[0], a[2], a[2], a[3]: an element is given twice, just where its neighbour is missing. */
static void check_repeated(asm_checker *self, const asm_statement *statement)
{
    const asm_operand *operands = statement->operands.items;
    size_t count = statement->operands.count;
    for (size_t i = 1; i + 1 < count; i++) {
        const asm_operand *middle = &operands[i];
        if (!are_of_one_array(middle - 1, middle) || !are_of_one_array(middle, middle + 1))
            continue;
        long before = index_of(middle - 1), own = index_of(middle), after = index_of(middle + 1);
        if (after != before + 2 || (own != before && own != after))
            continue;

        bool is_given_elsewhere = false;
        for (size_t n = 0; n < count; n++)
            is_given_elsewhere |=
                are_of_one_array(middle, &operands[n]) && index_of(&operands[n]) == before + 1;
        if (is_given_elsewhere)
            continue;

        asm_diagnostic *diag = asm_report(
            self, statement, RULE_REPEATED_OPERAND, ASM_WARNING,
            "%s is the same element as the operand beside it, and element %ld is missing between "
            "its neighbours",
            asm_operand_label(statement, i, self->scratch), before + 1);
        asm_note_at(self, diag, asm_operand_range(statement, middle), "repeated",
                    "it is declared here");
        diag->fix = arena_printf(self->memory, "pass element %ld, if that was meant", before + 1);
        return;
    }
}

void asm_check_operands(asm_checker *self, const asm_code *code)
{
    check_strays(self, code);
    check_sections(self, code->statement);
    if (code->trouble)
        return;
    check_widths(self, code);
    check_unused(self, code);
    check_repeated(self, code->statement);
}
