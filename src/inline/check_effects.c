/* Checks that volatile and the "memory" clobber declare what the template does. */
#include "inline/dialect.h"

enum {
    ACCESSES = EFFECT_READS | EFFECT_WRITES | EFFECT_ORDERS,
    UNREPEATABLE = EFFECT_ATOMIC | EFFECT_STRONG | EFFECT_ORDERS | EFFECT_ACTS,
};

/* The memory accesses of a step that no "m" operand declares. */
static uint32_t undeclared(const asm_statement *statement, const asm_step *step)
{
    uint32_t effects = step->effects & (EFFECT_FENCED | EFFECT_CONSTANT) ? 0 : step->effects;
    for (size_t i = 0; i < statement->operands.count && effects & ACCESSES; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (operand->class == ASM_MEMORY && operand->is_read)
            effects &= ~(uint32_t)EFFECT_READS;
        if (operand->class == ASM_MEMORY && operand->is_output)
            effects &= ~(uint32_t)EFFECT_WRITES;
    }
    return effects & ACCESSES;
}

/* The first choice is a step that orders memory, then one that writes it, then one that reads. */
static const asm_step *hidden_access(const asm_code *code)
{
    const asm_step *worst = NULL;
    uint32_t most = 0;
    bool waits_for_itself = false;
    ASM_EACH_STEP (step, code) {
        uint32_t effects = undeclared(code->statement, step);
        /* A wait for a load of the same statement orders nothing else. */
        if (waits_for_itself)
            effects &= ~(uint32_t)EFFECT_ORDERS;
        waits_for_itself |= step->awaited_at && step->awaited_at != ASM_NEVER;
        if (effects > most || (effects && worst && worst->effects & EFFECT_READ_ONLY)) {
            worst = step;
            most = effects;
        }
    }
    return worst;
}

static const char *verb_for(uint32_t effects)
{
    if (effects & EFFECT_ORDERS)
        return "orders";
    if (!(effects & EFFECT_WRITES))
        return "reads";
    return effects & EFFECT_READS ? "reads and writes" : "writes";
}

static const char *deed_of(const asm_step *step, arena *memory)
{
    if (step->effects & EFFECT_VARIES)
        return "differs from one time to the next";
    if (step->effects & ACCESSES)
        return arena_printf(memory, "%s memory", verb_for(step->effects));
    return step->effects & EFFECT_ACTS ? "has a side effect" : "depends on more than its inputs";
}

static void finish(asm_checker *self, const asm_code *code, asm_diagnostic *diag,
                   const asm_step *step, bool adds_memory)
{
    const asm_statement *statement = code->statement;
    asm_repair repair = {diag, statement, self->memory};
    bool adds_volatile = !asm_is_volatile(statement);
    const char *action = deed_of(step, self->scratch);
    asm_note_at(self, diag, asm_span_range(code, step->span), action, "%s %s", asm_step_label(step),
                action);
    adds_memory = adds_memory && !statement->has_memory;
    if (adds_volatile)
        asm_add_volatile(repair);
    if (adds_memory)
        asm_add_clobbers(repair, "\"memory\"");

    if (!adds_memory)
        diag->fix = "write asm volatile";
    else if (adds_volatile)
        diag->fix = "write asm volatile, and add the \"memory\" clobber";
    else
        diag->fix = "add the \"memory\" clobber";
}

static void report_varying(asm_checker *self, const asm_code *code, const asm_step *step)
{
    const char *harm =
        step->effects & EFFECT_CLOCK
            ? "the compiler may read it once and reuse that time, or move the read out of a loop"
            : "the compiler may reuse one result, or merge the reads in the two arms of a branch";
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_VARYING, ASM_ERROR,
        "%s differs each time it is read, but the statement is not volatile: %s%s",
        asm_step_label(step), harm,
        code->statement->has_memory ? "; \"memory\" does not promise that it runs each time" : "");
    finish(self, code, diag, step, hidden_access(code) != NULL);
}

static void report_side_effect(asm_checker *self, const asm_code *code, const asm_step *step)
{
    bool only_polls =
        !(step->effects & (EFFECT_WRITES | EFFECT_ACTS)) && step->effects & EFFECT_READS;
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_SIDE_EFFECT, ASM_ERROR,
        only_polls ? "%s is meant to see what other threads write, but the statement is not "
                     "volatile: the compiler may load once, so that a loop round it never ends"
                   : "%s has a side effect, but the statement is not volatile: the compiler may "
                     "delete it if its result is unused, or run it once in place of twice",
        step->name);
    finish(self, code, diag, step, hidden_access(code) != NULL);
}

static void report_plain_access(asm_checker *self, const asm_code *code, const asm_step *step)
{
    const asm_statement *statement = code->statement;
    asm_diagnostic *diag;
    if (step->effects & EFFECT_READ_ONLY)
        diag = asm_report(self, statement, RULE_HOISTED_LOAD, ASM_WARNING,
                          "%s is declared a pure function of its address: the compiler may run it "
                          "ahead of the test that guards it, where the address may be bad",
                          step->name);
    else if (step->effects & EFFECT_WRITES)
        diag = asm_report(self, statement, RULE_PLAIN_ACCESS, ASM_ERROR,
                          "%s writes memory that the statement does not declare: the compiler may "
                          "delete it if its result is unused, and keep using what was there before",
                          step->name);
    else
        diag = asm_report(self, statement, RULE_PLAIN_ACCESS, ASM_WARNING,
                          "%s reads memory that the statement does not declare: the compiler may "
                          "move it across stores and barriers, or reuse an earlier result",
                          step->name);
    finish(self, code, diag, step, true);
}

static const asm_step *unrepeatable_step(const asm_code *code, const asm_step *access)
{
    ASM_EACH_STEP (step, code) {
        uint32_t effects = step->effects & UNREPEATABLE;
        /* A wait for the statement's own load can be repeated with that load. */
        if (code->dialect->needs_waits && step != access)
            effects &= ~(uint32_t)EFFECT_ORDERS;
        /* An "m" output keeps an atomic or a store from being dropped. */
        if (step->effects & EFFECT_WRITES && !undeclared(code->statement, step))
            effects &= EFFECT_ACTS;
        if (effects)
            return step;
    }
    return NULL;
}

static void check_not_volatile(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    const asm_step *access = hidden_access(code), *varying = asm_step_with(code, EFFECT_VARIES);
    const asm_step *acting = unrepeatable_step(code, access);
    const asm_step *placed = asm_step_with(code, EFFECT_COLLECTIVE | EFFECT_DRIFTS);

    if (varying) {
        report_varying(self, code, varying);
    } else if (statement->has_memory && (acting || access)) {
        const asm_step *step = acting ? acting : access;
        finish(self, code,
               asm_report(self, statement, RULE_MEMORY_ONLY, ASM_PEDANTIC_WARNING,
                          "the statement has \"memory\" but is not volatile: nothing promises that "
                          "%s runs each time, and nvcc merges it from the two arms of a branch",
                          step->name),
               step, false);
    } else if (acting) {
        report_side_effect(self, code, acting);
    } else if (access) {
        report_plain_access(self, code, access);
    } else if (placed) {
        finish(self, code,
               asm_report(self, statement, RULE_PLACE_DEPENDENT, ASM_PEDANTIC_WARNING,
                          placed->effects & EFFECT_DRIFTS
                              ? "%s can change while a thread runs, but the statement is not "
                                "volatile: the compiler may reuse an earlier result"
                              : "%s depends on which threads run it, but the statement is not "
                                "volatile: the compiler may move it to where other threads do",
                          asm_step_label(placed)),
               placed, false);
    }
}

void asm_check_effects(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    if (!asm_is_volatile(statement)) {
        check_not_volatile(self, code);
        return;
    }
    const asm_step *access = statement->has_memory ? NULL : hidden_access(code);
    if (!access || access->effects & EFFECT_READ_ONLY)
        return;
    finish(
        self, code,
        asm_report(self, statement, RULE_NO_MEMORY_CLOBBER, ASM_PEDANTIC_NOTE,
                   "%s %s memory, but the statement has no \"memory\" clobber: volatile does not "
                   "promise that loads and stores stay on their side of it",
                   access->name, verb_for(access->effects)),
        access, true);
}
