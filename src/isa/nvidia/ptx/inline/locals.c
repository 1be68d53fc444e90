/* The registers that a PTX template declares for itself, or uses without a declaration. */
#include "isa/nvidia/ptx/inline/checks.h"

/* The compilers' own registers are such as %r7 and %rd7, and the operands become those. */
static void check_shadowing(asm_checker *self, const asm_code *code)
{
    static const struct {
        char letter;
        const char *stem;
    } files[] = {{'h', "%rs"}, {'r', "%r"}, {'l', "%rd"}, {'f', "%f"}, {'d', "%fd"}};

    const asm_statement *statement = code->statement;
    for (size_t i = 0; i < code->names.count; i++) {
        const asm_name *name = &code->names.items[i];
        for (size_t f = 0; name->is_register && f < G_N_ELEMENTS(files); f++) {
            if (!g_str_has_prefix(name->name, files[f].stem))
                continue;
            const char *index = name->name + strlen(files[f].stem);
            if (index[strspn(index, "0123456789")] || (!*index && !name->range))
                continue;

            for (size_t n = 0; n < statement->operands.count; n++) {
                if (statement->operands.items[n].letter != files[f].letter)
                    continue;
                asm_diagnostic *diag = asm_report(
                    self, statement, RULE_SHADOWED_REGISTER, ASM_WARNING,
                    "the template declares %s, and the compiler names its own registers in that "
                    "way: if it gives %s that name, the template uses the wrong register",
                    name->name, asm_operand_label(statement, n, self->scratch));
                asm_note_at(self, diag, asm_span_range(code, name->span), "hides the compiler's",
                            "it is declared here");
                diag->fix = "give the register a name without %, such as t1";
                return;
            }
        }
    }
}

/* Tells whether a statement of the file may declare a name. */
static bool may_be_declared(asm_checker *self, const char *name)
{
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++) {
        if ((self->file->effort -= 1 + (int64_t)code->names.count) < 0 ||
            asm_declaration_of(code, name) ||
            (code->trouble && strstr(code->statement->text, name)))
            return true;
    }
    return false;
}

/*
 * A variable in memory may be declared in C++, but a register that is written may not. Names with
 * a % are left alone, as libraries use those for registers that they declare in another file.
 */
static void check_declared(asm_checker *self, const asm_code *code)
{
    ASM_EACH_STEP (step, code) {
        ASM_EACH_LOCAL (local, code, step) {
            if (!(local->access & ASM_WRITES) || step->effects & EFFECT_CALLS ||
                strchr(local->name, '%') || asm_declaration_of(code, local->name))
                continue;

            bool is_read_here = false;
            for (size_t i = 0; i < code->locals.count; i++)
                is_read_here |= code->locals.items[i].access & ASM_READS &&
                                strcmp(code->locals.items[i].name, local->name) == 0;
            /* Otherwise it is one of several helpers, and a header may hold the declaration. */
            if (!is_read_here || may_be_declared(self, local->name))
                continue;

            asm_diagnostic *diag = asm_report(
                self, code->statement, RULE_INVALID_TEMPLATE, ASM_WARNING,
                "the template works in the register %s, which no statement of the file declares: "
                "ptxas rejects that",
                local->name);
            diag->cause = cause_name(CAUSE_INVALID_NAME);
            diag->subject = CAUSE_INVALID_NAME;
            asm_note_at(self, diag, asm_span_range(code, local->span), "not declared",
                        "it is written here");
            diag->fix = "declare it with .reg, and put { and } round the template";
            return;
        }
    }
}

void ptx_asm_check_locals(asm_checker *self, const asm_graph *graph)
{
    const asm_code *code = graph->code;
    if (!code->locals.count || code->statement->is_partial)
        return;
    int64_t size = (int64_t)(code->locals.count + code->steps.count + code->names.count);
    check_shadowing(self, code);
    if (size > PTX_ASM_MOST_NAMES) {
        asm_report(self, code->statement, RULE_UNMODELLED, ASM_NOTE,
                   "this asm statement is only partly checked: it is too long for the registers "
                   "that it declares to be followed");
        return;
    }
    check_declared(self, code);
}
