/* Spellings in a PTX statement that nvcc or clang rejects, and templates that ptxas rejects. */
#include "inline/types.h"
#include "isa/nvidia/ptx/inline/checks.h"

/* A statement that is kept for one compiler need not suit the other. */
static bool is_for_one_compiler(asm_checker *self, const asm_statement *statement)
{
    static const char *const words[] = {"clang", "CLANG", "NVCC", "nvcc", NULL};
    return g_str_has_suffix(statement->file->path, ".cl") ||
           asm_is_conditional_on(self->file, statement, words);
}

static asm_diagnostic *report(asm_checker *self, const asm_code *code, cause_id cause,
                              cxx_source_range range, const char *message)
{
    asm_diagnostic *diag =
        asm_report(self, code->statement, RULE_ONE_COMPILER, ASM_WARNING, "%s", message);
    diag->cause = cause_name(cause);
    diag->subject = cause;
    asm_note_at(self, diag, range, "rejected", "it is written here");
    return diag;
}

static int name_length(const char *name)
{
    int length = 1;
    while (cxx_in_word(name[length]))
        length++;
    return length;
}

static void check_single_percents(asm_checker *self, const asm_code *code)
{
    enum { MOST_EDITS = 1000 };
    const asm_statement *statement = code->statement;
    asm_diagnostic *diag = NULL;
    for (size_t i = 0; i < MIN(statement->strays.count, MOST_EDITS); i++) {
        const asm_stray *stray = &statement->strays.items[i];
        const char *name = statement->text + stray->start;
        if (stray->is_operand)
            continue;
        if (!diag) {
            /* Both compilers take %p1 for operand 1, with a letter that says how to print it. */
            bool fails_in_both = statement->operands.count && g_ascii_isdigit(name[2]);
            if (!fails_in_both && is_for_one_compiler(self, statement))
                return;

            const char *harm = fails_in_both
                                   ? "nvcc and clang take it for an operand, and reject it"
                                   : "nvcc takes that, but clang rejects it";
            diag = asm_report(self, statement, RULE_SINGLE_PERCENT,
                              fails_in_both ? ASM_ERROR : ASM_WARNING, "%.*s has a single %%: %s",
                              name_length(name), name, harm);
            uint32_t end = stray->start + (uint32_t)name_length(name);
            if (!statement->anchor.expansion)
                diag->fault = asm_span_range(code, (asm_span){stray->start, end});
            diag->fix = statement->operands.count
                            ? "write %% before a register's name"
                            : "write %% before a register's name, and add an input such as "
                              "\"n\"(0), without which nvcc leaves %% as it is";
            asm_decline(diag, !statement->operands.count,
                        "the statement has no operands, so nvcc would reject %%");
        }
        asm_insert_in_template((asm_repair){diag, statement, self->memory}, stray->start, false,
                               "%");
    }
}

/* nvcc copies the template of a statement with no operands as it is; clang does without a colon. */
static void check_unexpanded(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    const char *escape = strstr(statement->joined, "%%");
    escape = escape ? escape : strstr(statement->joined, "%=");
    if (statement->operands.count || !escape)
        return;
    bool fails_in_both = !statement->colons;
    if (fails_in_both ? !ptx_asm_refusal(code)->is_syntax : is_for_one_compiler(self, statement))
        return;
    asm_diagnostic *diag = report(
        self, code, CAUSE_UNEXPANDED_PERCENT,
        cxx_source_range_of(&statement->pieces.items->literal, statement->file),
        arena_printf(self->scratch,
                     "the statement has no operands, so %s %.2s as it is, and ptxas rejects it",
                     fails_in_both ? "nvcc and clang leave" : "nvcc leaves", escape));
    diag->level = fails_in_both ? ASM_ERROR : ASM_WARNING;
    diag->fix = "add an input such as \"n\"(0), so that both compilers expand the template";
}

static void check_commas(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    asm_diagnostic *diag = NULL;
    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (!operand->lacks_comma || (!diag && is_for_one_compiler(self, statement)))
            continue;
        if (!diag) {
            diag = report(self, code, CAUSE_MISSING_COMMA, asm_operand_range(statement, operand),
                          arena_printf(self->scratch,
                                       "no comma stands before %s: nvcc takes that, but clang "
                                       "rejects it",
                                       asm_operand_label(statement, i, self->scratch)));
            diag->fix = "put a comma between the operands";
        }
        asm_add_comma((asm_repair){diag, statement, self->memory}, operand);
    }
}

/* "C", and an "m" that only declares memory, are each one compiler's way to say what the other
 * cannot. */
static bool suits_nvcc(const asm_operand *operand)
{
    if (operand->class == ASM_MEMORY && !operand->is_mentioned)
        return true;
    const char *letters = operand->constraint + strspn(operand->constraint, "=+&");
    return !*letters || (strchr("hrlqfdnC", *letters) && !letters[1]);
}

static void check_letters(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    asm_diagnostic *diag = NULL;
    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (suits_nvcc(operand) || (!diag && is_for_one_compiler(self, statement)))
            continue;
        bool is_constant = strcmp(operand->constraint, "i") == 0;
        if (!diag) {
            diag = report(
                self, code, CAUSE_FOREIGN_CONSTRAINT, asm_operand_range(statement, operand),
                arena_printf(self->scratch, "nvcc rejects the constraint \"%s\" of %s",
                             operand->constraint, asm_operand_label(statement, i, self->scratch)));
            diag->fix = "use one of the letters h, r, l, q, f, d and n";
            if (is_constant)
                diag->fix = "write \"n\" for a constant";
            else if (operand->tie >= 0)
                diag->fix = "give the output \"+\" in place of the tied input";
        }
        asm_decline(diag, !is_constant, "no constraint that nvcc takes has the same meaning");
        asm_set_letter((asm_repair){diag, statement, self->memory}, operand, 'n');
    }
}

static void check_clobbers(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    for (size_t i = 0; i < statement->clobbers.count; i++) {
        const asm_operand *clobber = &statement->clobbers.items[i];
        if (clobber->section != ASM_CLOBBERS || strcmp(clobber->constraint, "memory") == 0 ||
            is_for_one_compiler(self, statement))
            continue;
        report(self, code, CAUSE_FOREIGN_CLOBBER, asm_operand_range(statement, clobber),
               arena_printf(self->scratch,
                            "nvcc rejects the clobber \"%s\", as it does all but \"memory\"",
                            clobber->constraint))
            ->fix = "remove it; PTX's carry flag and its registers cannot be declared as clobbers";
        return;
    }
}

static void check_references(asm_checker *self, const asm_code *code)
{
    const asm_stray *first = &code->statement->gnu_only;
    if (!first->length || is_for_one_compiler(self, code->statement))
        return;
    report(self, code, CAUSE_FOREIGN_REFERENCE,
           asm_span_range(code, (asm_span){first->start, first->start + first->length}),
           "the template refers to an operand by its name, or with a letter: clang takes that, but "
           "nvcc rejects it")
        ->fix = "refer to each operand by its number alone, as in %0";
}

void ptx_asm_check_spellings(asm_checker *self, const asm_code *code)
{
    check_single_percents(self, code);
    check_unexpanded(self, code);
    check_commas(self, code);
    check_letters(self, code);
    check_clobbers(self, code);
    check_references(self, code);
}

/* Tells whether a semicolon at its end is all that the template lacks. */
static bool lacks_last_semicolon(asm_checker *self, const asm_code *code, uint32_t *end)
{
    const char *text = code->statement->text;
    *end = ptx_asm_refusal(code)->offset;
    if (!ptx_asm_refusal(code)->is_syntax || text[*end + strspn(text + *end, " \t\r\n}")])
        return false;
    while (*end && g_ascii_isspace(text[*end - 1]))
        --*end;
    const char *mended = arena_printf(self->scratch, "%.*s;%s", (int)*end, text, text + *end);
    return *end && !ptx_parse(mended, self->scratch).error;
}

void ptx_asm_check_assembly(asm_checker *self, const asm_code *code, size_t first)
{
    const asm_statement *statement = code->statement;
    const ptx_refusal *refusal = ptx_asm_refusal(code);
    if (!refusal->message)
        return;
    for (size_t i = first; i < self->diagnostics->count; i++)
        if (self->diagnostics->items[i]->level == ASM_ERROR)
            return;

    /* A table cannot tell a wrong modifier from one that a later version of PTX has added. */
    asm_level level = refusal->is_opcode ? ASM_WARNING : ASM_ERROR;
    asm_diagnostic *diag =
        asm_report(self, statement, RULE_INVALID_TEMPLATE, level,
                   refusal->is_opcode ? "the template is not valid in PTX ISA 9.0: %s"
                                      : "ptxas rejects the template: %s",
                   refusal->message);
    uint32_t length = (uint32_t)strlen(statement->text);
    uint32_t start = MIN(refusal->offset, length - 1);
    uint32_t end = start + (uint32_t)strcspn(statement->text + start, " \t\r\n,;");
    asm_note_at(self, diag, asm_span_range(code, (asm_span){start, end}), "rejected",
                "the fault is here");

    diag->cause = cause_name(CAUSE_INVALID_OPERAND);
    diag->fix = "write the instruction in a form that the PTX manual gives for it";
    if (refusal->is_opcode)
        diag->cause = cause_name(CAUSE_INVALID_OPCODE);
    if (refusal->is_syntax)
        diag->cause = cause_name(CAUSE_INVALID_SYNTAX);
    if (lacks_last_semicolon(self, code, &end)) {
        diag->fix = "end the instruction with a semicolon";
        asm_insert_in_template((asm_repair){diag, statement, self->memory}, end, true, ";");
    }
}
