#include "inline/explain.h"

#include "inline/dialect.h"

enum {
    ACCESSES = EFFECT_READS | EFFECT_WRITES | EFFECT_ORDERS,
    NOT_PURE = ACCESSES | EFFECT_VARIES | EFFECT_ACTS | EFFECT_CARRY_IN | EFFECT_CARRY_OUT |
               EFFECT_COLLECTIVE | EFFECT_DRIFTS | EFFECT_HINT,
};

void asm_add_phrase(asm_phrases *phrases, const char *phrase, arena *memory)
{
    enum { MOST = 300 };
    for (size_t i = 0; i < phrases->count; i++)
        if (strcmp(phrases->items[i], phrase) == 0)
            return;
    phrase = phrases->count < MOST ? phrase : "...";
    if (phrases->count <= MOST)
        *LIST_ADD(memory, *phrases) = arena_string(memory, phrase);
}

static void add_accessed(asm_explanation *self, unsigned access, const char *phrase, arena *memory)
{
    if (access & ASM_READS)
        asm_add_phrase(&self->reads, phrase, memory);
    if (access & ASM_WRITES)
        asm_add_phrase(&self->writes, phrase, memory);
}

/* The access that a step makes, given the effects that stand for reading and for writing. */
static unsigned access_by(const asm_step *step, uint32_t reading, uint32_t writing)
{
    unsigned access = step->effects & reading ? ASM_READS : 0;
    return step->effects & writing ? access | ASM_WRITES : access;
}

static void add_step(asm_explanation *self, const asm_code *code, const asm_step *step,
                     arena *memory)
{
    uint32_t effects = step->effects;
    ASM_EACH_USE (use, code, step)
        add_accessed(self, use->access, asm_operand_label(code->statement, use->operand, memory),
                     memory);
    for (uint32_t i = 0; i < step->register_count; i++)
        add_accessed(self, code->registers.items[step->first_register + i].access,
                     code->registers.items[step->first_register + i].name, memory);
    add_accessed(self, access_by(step, EFFECT_CARRY_IN, EFFECT_CARRY_OUT), "the carry flag",
                 memory);

    if (effects & (EFFECT_READS | EFFECT_WRITES))
        add_accessed(
            self, access_by(step, EFFECT_READS, EFFECT_WRITES),
            arena_printf(memory, "memory (%s%s)", step->name,
                         effects & EFFECT_ASYNCHRONOUS ? ", after the statement has ended" : ""),
            memory);
    if (effects & (EFFECT_VARIES | EFFECT_DRIFTS))
        asm_add_phrase(&self->reads,
                       arena_printf(memory,
                                    effects & EFFECT_CLOCK ? "a clock (%s)" : "changing state (%s)",
                                    asm_step_label(step)),
                       memory);
    if (effects & EFFECT_ORDERS)
        asm_add_phrase(&self->orders, arena_printf(memory, "memory accesses (%s)", step->name),
                       memory);
}

static const char *crossing_today(const asm_explanation *self)
{
    if (self->has_memory)
        return "nvcc and clang hold ordinary loads and stores in place. Arithmetic still crosses.";
    if (self->is_volatile)
        return "nvcc holds ordinary loads and stores in place. clang moves a load past it, into "
               "the branch that uses the value.";
    return "nvcc and clang do move them, and delete a store that only this statement reads.";
}

static const char *promise_on_crossing(const asm_explanation *self)
{
    if (self->has_memory)
        return "\"memory\" keeps them on their side, except those through a __restrict__ pointer "
               "that the statement is not given.";
    if (self->is_volatile)
        return "It has no \"memory\" clobber, and volatile does not imply one.";
    return "It has no \"memory\" clobber, and a pointer operand does not declare what it points "
           "to.";
}

static void add_freedoms(asm_explanation *self)
{
    static const struct {
        const char *key, *question;
        struct {
            const char *if_volatile, *if_not;
        } promised;
        struct {
            const char *if_volatile, *if_memory, *if_neither;
        } observed;
    } texts[] = {
        [ASM_DELETED] =
            {
                .key = "deleted",
                .question = "May it be deleted?",
                .promised.if_volatile =
                    "A volatile statement is kept even when its outputs are unused.",
                .promised.if_not =
                    "It is not volatile, so it may be deleted when its outputs are unused.",
                .observed.if_volatile = "nvcc and clang keep it.",
                .observed.if_memory = "nvcc and clang keep it, because of \"memory\".",
                .observed.if_neither = "nvcc and clang do delete it, even if it is an atomic.",
            },
        [ASM_MERGED] =
            {
                .key = "merged",
                .question = "May it be merged with an identical statement?",
                .promised.if_volatile =
                    "A volatile statement runs each time that control reaches it.",
                .promised.if_not =
                    "It is not volatile, so the same inputs are taken to give the same outputs.",
                .observed.if_volatile = "nvcc and clang run each one.",
                .observed.if_memory =
                    "nvcc merges it from the two arms of a branch; neither merges it otherwise.",
                .observed.if_neither = "clang merges it even across a store or a barrier, and nvcc "
                                       "from the two arms of a branch.",
            },
        [ASM_HOISTED] =
            {
                .key = "hoisted",
                .question = "May it be moved out of a loop?",
                .promised.if_volatile = "A volatile statement stays in its loop, and in order with "
                                        "other volatile ones.",
                .promised.if_not = "It is not volatile, so it may run once, before a loop that "
                                   "leaves its inputs alone.",
                .observed.if_volatile = "nvcc and clang leave it there.",
                .observed.if_memory = "nvcc and clang leave it there, because of \"memory\".",
                .observed.if_neither =
                    "nvcc does hoist it, even past __syncthreads and past a test that guards it.",
            },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        asm_freedom *freedom = &self->freedoms[i];
        *freedom = (asm_freedom){
            .key = texts[i].key, .question = texts[i].question, .may = !self->is_volatile};
        if (self->is_volatile) {
            freedom->promised = texts[i].promised.if_volatile;
            freedom->observed = texts[i].observed.if_volatile;
        } else {
            freedom->promised = texts[i].promised.if_not;
            freedom->observed =
                self->has_memory ? texts[i].observed.if_memory : texts[i].observed.if_neither;
        }
    }

    self->freedoms[ASM_CROSSED] = (asm_freedom){.key = "crossed",
                                                .question = "May loads and stores cross it?",
                                                .may = !self->has_memory,
                                                .promised = promise_on_crossing(self),
                                                .observed = crossing_today(self)};
}

static const char *effect_of_volatile(const asm_explanation *self, const asm_code *code)
{
    if (self->is_volatile_implied)
        return "Nothing: a statement with no outputs is volatile already.";
    const asm_step *step = asm_step_with(code, NOT_PURE);
    if (self->is_volatile)
        return step || code->trouble
                   ? "It could then be deleted, merged or moved out of a loop, though its result "
                     "is "
                     "not a function of its inputs alone."
                   : "It could then be deleted, merged or moved out of a loop. That is safe, since "
                     "its result depends only on its inputs.";
    return step || code->trouble
               ? "It would run each time that control reaches it, and keep its order with other "
                 "volatile statements."
               : "It could no longer be deleted, merged or moved out of a loop. It needs none of "
                 "that, "
                 "since its result depends only on its inputs.";
}

/* What would change if the clobber were taken away, or were added. */
static const char *effect_of_memory(const asm_explanation *self, const asm_code *code)
{
    if (code->effects & EFFECT_CLOCK)
        return self->has_memory
                   ? "Nothing would promise that the timed loads and stores stay on their side."
                   : "The timed loads and stores would be promised to stay on their side.";
    if (code->effects & ACCESSES || code->trouble)
        return self->has_memory
                   ? "Nothing would promise that loads and stores stay on their side, or that "
                     "values from memory are read again after it."
                   : "Earlier stores would be promised to come before it, and later loads after. "
                     "It "
                     "would not make the statement volatile.";
    return self->has_memory
               ? "Loads and stores could cross it. The template touches no memory, so that "
                 "matters only if it is meant as a barrier to the compiler."
               : "Loads and stores could no longer cross it. The template touches no memory, so "
                 "it does not need that.";
}

static void add_clock_remarks(asm_explanation *self, const asm_step *clock, arena *memory)
{
    asm_add_phrase(
        &self->remarks,
        arena_printf(memory,
                     "A clock read needs volatile: %s differs each time though no input does, "
                     "so otherwise two reads may become one and the interval be zero.",
                     asm_step_label(clock)),
        memory);
    asm_add_phrase(
        &self->remarks,
        "\"memory\" is what promises to keep the timed loads and stores on their side of the "
        "read. It does not replace volatile, and neither holds arithmetic on registers: pass "
        "that through a volatile statement as a \"+\" operand.",
        memory);
}

static const char *language_of(const asm_code *code)
{
    if (code->dialect)
        return code->dialect->name;
    if (code->trouble)
        return "unread";
    return asm_is_empty(code->statement) ? "empty" : "not GPU code";
}

asm_explanation asm_explain(const asm_code *code, arena *memory)
{
    const asm_statement *statement = code->statement;
    asm_code known = *code;
    if (!code->trouble && !code->dialect && !asm_is_empty(statement))
        known.trouble = "it is not assembly for a GPU that we know";
    asm_explanation self = {.range = cxx_source_range_of(&statement->anchor, statement->file),
                            .language = language_of(code),
                            .template_text = arena_string(memory, statement->joined),
                            .trouble = arena_string(memory, known.trouble),
                            .is_volatile = asm_is_volatile(statement),
                            .is_volatile_implied = !statement->output_count || statement->is_goto,
                            .has_memory = statement->has_memory};

    ASM_EACH_STEP (step, code)
        add_step(&self, code, step, memory);
    add_freedoms(&self);
    self.alternatives[0] =
        (asm_alternative){statement->is_volatile ? "Removing volatile" : "Adding volatile",
                          effect_of_volatile(&self, &known)};
    self.alternatives[1] =
        (asm_alternative){self.has_memory ? "Removing \"memory\"" : "Adding \"memory\"",
                          effect_of_memory(&self, &known)};

    const asm_step *clock = asm_step_with(code, EFFECT_CLOCK);
    if (clock)
        add_clock_remarks(&self, clock, memory);
    if (code->dialect)
        code->dialect->explain(&self, code, memory);
    return self;
}
