/* The registers that a PTX template declares for itself, or uses without a declaration. */
#include "isa/nvidia/ptx/inline/checks.h"

/* Instructions, names and their uses in one template, since each is compared with each. */
enum { LARGEST = 8192 };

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
                asm_note_at(self, diag, asm_span_spot(code, name->span), "hides the compiler's",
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
            asm_note_at(self, diag, asm_span_spot(code, local->span), "not declared",
                        "it is written here");
            diag->fix = "declare it with .reg, and put { and } round the template";
            return;
        }
    }
}

static bool writes(const asm_code *code, const asm_step *step, const char *name)
{
    ASM_EACH_LOCAL (local, code, step)
        if (local->access & ASM_WRITES && strcmp(local->name, name) == 0)
            return true;
    return false;
}

/* Tells whether a selp chooses by the predicate that guards a write. */
static bool picks_by_guard_of(const asm_code *code, const asm_step *reader, const asm_step *writer)
{
    if (!reader->picks_by_flag || !writer->local_count)
        return false;
    const char *guard = code->locals.items[writer->first_local].name;
    return strcmp(code->locals.items[reader->first_local + reader->local_count - 1].name, guard) ==
           0;
}

/*
 * Tells whether a read may find no value, and gives the one guarded write before it, if there is
 * one. Two guarded writes may cover all cases, and a jump may bring any write before the read.
 */
static bool may_be_unset(const asm_code *code, const asm_step *reader, const char *name,
                         const asm_step **only)
{
    bool has_jumps = code->effects & EFFECT_JUMPS;
    *only = NULL;
    ASM_EACH_STEP (writer, code) {
        if ((!has_jumps && writer >= reader) || !writes(code, writer, name))
            continue;
        if (has_jumps || !writer->guard || reader->guard || *only ||
            picks_by_guard_of(code, reader, writer))
            return false;
        *only = writer;
    }
    return *only || !reader->picks_parts;
}

static void check_unset(asm_checker *self, const asm_code *code)
{
    ASM_EACH_STEP (step, code) {
        ASM_EACH_LOCAL (local, code, step) {
            const asm_name *declared = asm_declaration_of(code, local->name);
            const asm_step *writer;
            /* Outside braces, another statement may write it before this one runs again. */
            if (local->access != ASM_READS || !declared || !declared->is_register ||
                declared->depth <= 0 || !may_be_unset(code, step, local->name, &writer))
                continue;
            asm_diagnostic *diag = asm_report(
                self, code->statement, RULE_UNSET_REGISTER, ASM_WARNING,
                writer ? "%s reads %s, which is written only under a predicate: where that is "
                         "false, it holds garbage"
                       : "%s reads %s, which the template declares and has not written: it holds "
                         "garbage",
                step->name, local->name);
            asm_note_at(self, diag, asm_span_spot(code, local->span), "read here",
                        "it is read here");
            if (writer)
                asm_note_at(self, diag, asm_span_spot(code, writer->span), "may be skipped",
                            "it is written here");
            diag->fix = "give it a value at the start of the template";
            return;
        }
    }
}

void ptx_asm_check_locals(asm_checker *self, const asm_code *code)
{
    if (!code->locals.count || code->statement->is_partial)
        return;
    int64_t size = (int64_t)(code->locals.count + code->steps.count + code->names.count);
    check_shadowing(self, code);
    if (size > LARGEST) {
        asm_report(self, code->statement, RULE_UNMODELLED, ASM_NOTE,
                   "this asm statement is only partly checked: it is too long for the registers "
                   "that it declares to be followed");
        return;
    }
    check_declared(self, code);
    check_unset(self, code);
}
