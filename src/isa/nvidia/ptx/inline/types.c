/* Checks the C++ type of each PTX operand against its constraint, and the width of addresses. */
#include "inline/types.h"
#include "isa/nvidia/ptx/inline/checks.h"

/* Declarations are looked up only for statements of an ordinary size. */
enum { MOST_LOOKUPS = 12 };

/* Older code keeps a form for 32-bit pointers under such a test. */
static bool is_for_one_pointer_size(asm_checker *self, const asm_statement *statement)
{
    static const char *const words[] = {"LP64",  "WIN64", "WIN32",   "x86_64", "X64", "i386",
                                        "64BIT", "32BIT", "POINTER", "PTR_",   NULL};
    return asm_is_conditional_on(self->file, statement, words);
}

/* A constraint that a macro gives may go with a type that #if chooses. */
static bool is_written_in_place(const asm_statement *statement, const asm_operand *operand)
{
    bool has_macro_letter = operand->literal.length < strlen(operand->constraint) + strlen("\"\"");
    return operand->literal.expansion == statement->anchor.expansion && !has_macro_letter;
}

static void note_constraint(asm_checker *self, asm_diagnostic *diag, const asm_operand *operand)
{
    asm_note_at(self, diag, asm_operand_range(diag->statement, operand), "does not fit its value",
                "it is declared here");
}

static bool is_long_address(const asm_use *use)
{
    return use->purpose == ASM_GLOBAL_ADDRESS || use->purpose == ASM_GENERIC_ADDRESS;
}

static void report_pointer(asm_checker *self, const asm_code *code, size_t number)
{
    const asm_statement *statement = code->statement;
    const asm_operand *operand = &statement->operands.items[number];
    asm_diagnostic *diag = asm_report(
        self, statement, RULE_WIDTH, ASM_ERROR,
        "%s is a 64-bit pointer, but \"%s\" is a register of %u bits: nvcc rejects this, and clang "
        "silently cuts the address",
        asm_operand_label(statement, number, self->scratch), operand->constraint,
        ptx_asm_register_bits(operand));
    diag->cause = cause_name(CAUSE_WIDTH_OF_ADDRESS);
    diag->subject = (unsigned)number + 1;
    note_constraint(self, diag, operand);
    bool is_shared = false, has_other_use = false;
    for (size_t i = 0; i < code->uses.count; i++) {
        const asm_use *use = &code->uses.items[i];
        is_shared |= use->operand == number && use->purpose == ASM_SHARED_ADDRESS;
        has_other_use |= use->operand == number && !is_long_address(use);
    }
    diag->fix = is_shared ? "pass (unsigned)__cvta_generic_to_shared(pointer)"
                          : "give a pointer the constraint \"l\"";
    asm_decline(
        diag, has_other_use || code->trouble,
        "the template uses the operand as something other than a global or generic address");
    asm_set_letter((asm_repair){diag, statement, self->memory}, operand, 'l');
}

static void report_size(asm_checker *self, const asm_statement *statement, size_t number,
                        asm_type type)
{
    const asm_operand *operand = &statement->operands.items[number];
    asm_diagnostic *diag = asm_report(
        self, statement, RULE_WIDTH, ASM_ERROR,
        "%s has %u bits, but \"%s\" is a register of %u: nvcc rejects this, and clang silently "
        "cuts or widens the value",
        asm_operand_label(statement, number, self->scratch), type.bits, operand->constraint,
        ptx_asm_register_bits(operand));
    diag->cause = cause_name(CAUSE_WIDTH_OF_VALUE);
    note_constraint(self, diag, operand);
    diag->fix = type.bits == 8
                    ? "pass it through a variable of 16 or 32 bits, as no constraint has 8"
                    : "use \"h\" for 16 bits, \"r\" or \"f\" for 32, and \"l\" or \"d\" for 64";
}

static void report_class(asm_checker *self, const asm_statement *statement, size_t number,
                         asm_type type)
{
    const asm_operand *operand = &statement->operands.items[number];
    const char *what = "an integer or a pointer";
    const char *fix = "use \"r\" or \"l\" for it, or convert it to a float";
    cause_id cause = CAUSE_TYPE_OF_REGISTER;
    if (type.class == ASM_FLOAT) {
        what = "a float";
        fix = "use \"f\" or \"d\" for it, or pass its bits, as __float_as_uint gives them";
    } else if (type.class == ASM_STRUCT) {
        what = "a struct";
        fix = "pass its members, or its bits as an integer";
        cause = CAUSE_TYPE_NOT_SCALAR;
    }
    asm_diagnostic *diag =
        asm_report(self, statement, RULE_OPERAND_TYPE, ASM_ERROR,
                   "%s is %s, which nvcc rejects for the constraint \"%s\"",
                   asm_operand_label(statement, number, self->scratch), what, operand->constraint);
    diag->cause = cause_name(cause);
    diag->fix = fix;
    note_constraint(self, diag, operand);
}

/* Returns true if it has made a finding. */
static bool check_register(asm_checker *self, const asm_code *code, size_t number)
{
    static const char *const clang[] = {"clang", "CLANG", NULL};
    const asm_statement *statement = code->statement;
    const asm_operand *operand = &statement->operands.items[number];
    unsigned bits = ptx_asm_register_bits(operand);
    asm_type type = asm_type_of(self->file, statement, operand);
    if (!type.class) {
        if (!self->met_unknown_type && operand->expression_length &&
            operand->expression->kind != CXX_NUMBER)
            self->met_unknown_type = !asm_origin_of(self->file, statement, operand).value;
        return false;
    }

    bool has_size = type.class == ASM_STRUCT || type.bits == bits;
    bool has_class = type.class != ASM_STRUCT &&
                     (type.class == ASM_FLOAT) == (strchr("fd", operand->letter) != NULL);
    if (has_size && has_class)
        return false;
    /* In OpenCL the size of a pointer depends on its address space, and clang is the compiler. */
    bool is_opencl = g_str_has_suffix(statement->file->path, ".cl");
    if (is_for_one_pointer_size(self, statement) || (is_opencl && type.class == ASM_POINTER) ||
        (has_size && (is_opencl || asm_is_conditional_on(self->file, statement, clang))))
        return false;

    if (has_size)
        report_class(self, statement, number, type);
    else if (type.class == ASM_POINTER && type.bits > bits)
        report_pointer(self, code, number);
    else
        report_size(self, statement, number, type);
    return true;
}

/* A parameter is never a constant expression, even once the function is inlined. */
static bool check_constant(asm_checker *self, const asm_statement *statement, size_t number)
{
    const asm_operand *operand = &statement->operands.items[number];
    if (!statement->function || operand->expression_length != 1 || !self->file->tokens.count)
        return false;
    cxx_declaration declared =
        cxx_find_declaration(asm_place_in(self->file, statement->function, statement->position),
                             operand->expression, false);
    /* A parameter of a class type may convert to a constant. */
    if (!declared.name || !cxx_type_bits(declared.type) ||
        g_str_has_suffix(statement->file->path, ".cl"))
        return false;
    for (const cxx_token *word = declared.type.start; word < declared.type.end; word++)
        if (declared.parameter < 0 && cxx_is_among(word, " const constexpr "))
            return false;
    asm_diagnostic *diag = asm_report(
        self, statement, RULE_OPERAND_TYPE, ASM_ERROR,
        "%s is a %s, but \"%s\" takes a constant expression: nvcc rejects this, and clang does "
        "unless it has optimised the variable away",
        asm_operand_label(statement, number, self->scratch),
        declared.parameter < 0 ? "variable" : "parameter of the function", operand->constraint);
    diag->cause = cause_name(CAUSE_TYPE_NOT_CONSTANT);
    diag->fix = "make it constexpr or a template parameter, or use \"r\" where the instruction "
                "takes a register";
    note_constraint(self, diag, operand);
    return true;
}

/* Whatever the C++ type, the address has been cut by the time that it is in such a register. */
static void check_short_addresses(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    ASM_EACH_STEP (step, code) {
        ASM_EACH_USE (use, code, step) {
            const asm_operand *operand = &statement->operands.items[use->operand];
            if (!is_long_address(use) || ptx_asm_register_bits(operand) != 32 ||
                !is_written_in_place(statement, operand) || step->effects & EFFECT_TRUNCATES)
                continue;
            /* An offset in shared memory has a rule of its own, with better advice. */
            if (asm_origin_of(self->file, statement, operand).value == ASM_SHARED_OFFSET ||
                is_for_one_pointer_size(self, statement))
                return;

            bool is_global = use->purpose == ASM_GLOBAL_ADDRESS;
            asm_diagnostic *diag = asm_report(
                self, statement, RULE_WIDTH, ASM_ERROR,
                "%s has 32 bits, but %s takes a %s address there, which has 64: ptxas rejects "
                "this, or uses an address without its upper half",
                asm_operand_label(statement, use->operand, self->scratch), step->name,
                is_global ? "global" : "generic");
            diag->cause = cause_name(CAUSE_WIDTH_OF_ADDRESS);
            asm_note_at(self, diag, asm_span_range(code, use->span), "a 64-bit address",
                        "it is used here");
            diag->fix = is_global ? "pass the pointer itself, with the constraint \"l\""
                                  : "pass the pointer itself with \"l\", or add .shared to the "
                                    "instruction if this is an offset in shared memory";
            return;
        }
    }
}

void ptx_asm_check_types(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    size_t count = statement->operands.count;
    self->met_unknown_type |= count > MOST_LOOKUPS;
    for (size_t i = 0; i < count && count <= MOST_LOOKUPS; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (!is_written_in_place(statement, operand))
            continue;
        if (ptx_asm_register_bits(operand) && check_register(self, code, i))
            return;
        if (operand->letter == 'n' && check_constant(self, statement, i))
            return;
    }
    check_short_addresses(self, code);
}
