/* PTX's carry flag, where it passes from one statement to another. */
#include "isa/nvidia/ptx/inline/checks.h"
#include "isa/nvidia/ptx/inline/merge.h"

static const asm_step *last_step_with(const asm_code *code, uint32_t effects)
{
    const asm_step *last = NULL;
    ASM_EACH_STEP (step, code)
        last = step->effects & effects ? step : last;
    return last;
}

/* The instruction that takes a carry from before the statement, or NULL. */
static const asm_step *consumer(const asm_code *code)
{
    const asm_step *first = asm_step_with(code, EFFECT_CARRY_IN | EFFECT_CARRY_OUT);
    return first && first->effects & EFFECT_CARRY_IN ? first : NULL;
}

/* The instruction whose carry nothing in the statement takes, or NULL. */
static const asm_step *producer(const asm_code *code)
{
    const asm_step *last = last_step_with(code, EFFECT_CARRY_IN | EFFECT_CARRY_OUT);
    return last && last->effects & EFFECT_CARRY_OUT ? last : NULL;
}

/* The flag stays set after an addc without .cc has taken it, so a later statement can too. */
static const asm_step *setter(const asm_code *code)
{
    return last_step_with(code, EFFECT_CARRY_OUT);
}

typedef LIST(const asm_code *) code_list;

static void show_merged(asm_checker *self, asm_diagnostic *diag, const code_list *chain)
{
    diag->fix_code = ptx_asm_merge(chain->items, chain->count, self->memory);
    diag->fix = diag->fix_code ? "make every statement of the chain volatile, or better, make "
                                 "the chain one statement"
                               : "make every statement of the chain volatile, or make them one";
}

static void note_carry(asm_checker *self, asm_diagnostic *diag, cxx_source_range range, bool takes)
{
    if (takes)
        asm_note_at(self, diag, range, "takes the carry", "the carry is taken here");
    else
        asm_note_at(self, diag, range, "sets the carry", "the carry is set here");
}

static void report_plain(asm_checker *self, const asm_code *code, bool takes,
                         const code_list *chain, const asm_code *partner)
{
    const asm_step *step = takes ? consumer(code) : setter(code);
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_PLAIN_CARRY, ASM_ERROR,
        takes ? "%s takes its carry from another statement, which the compiler cannot see: as this "
                "one is not volatile, it may be moved away from that, or merged with one like it"
              : "%s leaves a carry for another statement, which the compiler cannot see: as this "
                "one is not volatile, it may be moved, or deleted if its result is unused",
        step->name);

    note_carry(self, diag, asm_span_range(code, step->span), takes);
    const asm_step *other = NULL;
    if (partner)
        other = takes ? setter(partner) : consumer(partner);
    if (other)
        note_carry(self, diag, asm_span_range(partner, other->span), !takes);
    show_merged(self, diag, chain);
    asm_add_volatile((asm_repair){diag, code->statement, self->memory});
}

static void check_chain(asm_checker *self, const code_list *chain)
{
    const asm_code *const *links = chain->items;
    bool is_all_volatile = true;
    for (size_t i = 0; i < chain->count; i++) {
        bool takes = consumer(links[i]) != NULL;
        if (asm_is_volatile(links[i]->statement) || (!takes && chain->count == 1))
            continue;
        is_all_volatile = false;
        const asm_code *partner_of_first = takes ? NULL : links[1];
        report_plain(self, links[i], takes, chain, i ? links[i - 1] : partner_of_first);
    }
    if (!is_all_volatile || chain->count == 1)
        return;
    asm_diagnostic *diag = asm_report(
        self, links[0]->statement, RULE_SPLIT_CARRY, ASM_PEDANTIC_NOTE,
        "the carry passes through %zu volatile statements: they keep their order, but the compiler "
        "may put arithmetic of its own between them, and a 128-bit addition overwrites the flag",
        chain->count);
    diag->fix_code = ptx_asm_merge(links, chain->count, self->memory);
    diag->fix = "make the chain one statement";
}

static bool has_carry(const asm_code *code)
{
    return !code->trouble && code->effects & (EFFECT_CARRY_IN | EFFECT_CARRY_OUT);
}

/* Helpers of one instruction each may be defined in any order, and be called in any. */
static const asm_code *find_open_helper(const asm_checker *self)
{
    const asm_code *before = NULL;
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++) {
        if (!has_carry(code))
            continue;
        if (consumer(code) && (!before || before->statement->function != code->statement->function))
            return code;
        before = code;
    }
    return NULL;
}

static void end_chain(asm_checker *self, code_list *chain, const asm_code *next,
                      const asm_code *helper)
{
    const asm_code *last = chain->count ? chain->items[chain->count - 1] : NULL;
    if (chain->count == 1 && helper && !consumer(last) && producer(last) &&
        !asm_is_volatile(last->statement) &&
        (!next || next->statement->function != last->statement->function)) {
        *LIST_ADD(self->scratch, *chain) = helper;
        report_plain(self, last, false, chain, helper);
    } else if (last) {
        check_chain(self, chain);
    }
    chain->count = 0;
}

void ptx_asm_check_carries(asm_checker *self)
{
    const asm_code *helper = find_open_helper(self);
    code_list chain = {0};
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++) {
        if (!has_carry(code))
            continue;
        const asm_code *last = chain.count ? chain.items[chain.count - 1] : NULL;
        bool continues = last && consumer(code) &&
                         (last->statement->function == code->statement->function ||
                          (producer(last) && chain.count < 3));
        if (!continues)
            end_chain(self, &chain, code, helper);
        *LIST_ADD(self->scratch, chain) = code;
    }
    end_chain(self, &chain, NULL, helper);
}
