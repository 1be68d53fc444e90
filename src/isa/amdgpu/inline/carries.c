/*
 * Chains of additions or subtractions within an AMD template. Each link names the flag that it
 * takes and the one that it gives, so a carry is lost by a wrong name or a wrong instruction.
 */
#include "diag/causes.h"
#include "isa/amdgpu/decode.h"
#include "isa/amdgpu/inline/code.h"

/* How many instructions apart two links may be. */
enum { FARTHEST = 32 };

static bool is_addition(const asm_amd_line *line)
{
    return line->insn.row->traits & T_SUMS;
}

/* The lane mask or scc that the instruction reads or writes, or NULL. */
static const char *flag_of(const asm_amd_line *line, unsigned access)
{
    const amd_text_insn *insn = &line->insn;
    for (size_t i = 0; i < insn->words.count; i++) {
        const amd_word *word = &insn->words.items[i];
        if (word->spec && word->spec->type == AMD_MASK && word->spec->access & access)
            return g_str_has_prefix(word->text, "vcc") ? "vcc" : word->text;
    }

    unsigned vcc = access == AMD_READ ? AMD_READS_VCC : AMD_WRITES_VCC;
    unsigned scc = access == AMD_READ ? AMD_READS_SCC : AMD_WRITES_SCC;
    if (insn->implicit & vcc)
        return "vcc";
    return insn->implicit & scc ? "scc" : NULL;
}

static bool touches(const asm_amd_line *line, const char *flag, unsigned access)
{
    for (size_t i = 0; i < line->insn.words.count; i++) {
        const amd_word *word = &line->insn.words.items[i];
        bool is_vcc = g_str_equal(flag, "vcc") && g_str_has_prefix(word->text, "vcc");
        if (word->spec && word->spec->access & access && (is_vcc || g_str_equal(word->text, flag)))
            return true;
    }
    return g_strcmp0(flag_of(line, access), flag) == 0;
}

/* The first instruction that reads the link's carry, or NULL. */
static const asm_amd_line *consumer_of(const asm_code *code, const asm_amd_line *link)
{
    const asm_amd_line *end = asm_amd_of(code)->lines.items + asm_amd_of(code)->lines.count;
    const char *flag = flag_of(link, AMD_WRITE);
    for (const asm_amd_line *line = link + 1; flag && line < end && line - link < FARTHEST;
         line++) {
        if (touches(line, flag, AMD_READ))
            return line;
        if (touches(line, flag, AMD_WRITE))
            break;
    }
    return NULL;
}

/* The last instruction before line that writes the flag, or NULL. */
static const asm_amd_line *producer_for(const asm_code *code, const asm_amd_line *line,
                                        const char *flag)
{
    for (const asm_amd_line *at = line; at > asm_amd_of(code)->lines.items && line - at < FARTHEST;)
        if (touches(--at, flag, AMD_WRITE))
            return at;
    return NULL;
}

/* As "%4" and "%5", or "v8" and "v9". */
static bool is_numbered_next(const char *lower, const char *higher)
{
    size_t prefix = strcspn(lower, "0123456789");
    return prefix && lower[prefix] && strncmp(lower, higher, prefix) == 0 &&
           g_ascii_strtoull(higher + prefix, NULL, 10) ==
               g_ascii_strtoull(lower + prefix, NULL, 10) + 1;
}

static const char *word_for(const asm_amd_line *line, int source)
{
    for (size_t i = 0; i < line->insn.words.count; i++) {
        const amd_word *word = &line->insn.words.items[i];
        if (word->spec && word->spec->type != AMD_MASK && amd_source_number(word->spec) == source)
            return word->text;
    }
    return "";
}

/* Tells whether the result and both sources of higher are each the next after lower's. */
static bool adds_next_words(const asm_amd_line *lower, const asm_amd_line *higher)
{
    for (int source = -1; source < 2; source++)
        if (!is_numbered_next(word_for(lower, source), word_for(higher, source)))
            return false;
    return true;
}

static void report(asm_checker *self, const asm_code *code, cause_id cause,
                   const asm_amd_line *loser, const asm_amd_line *next, const char *why,
                   const char *advice)
{
    asm_diagnostic *diag =
        asm_report(self, code->statement, RULE_DROPPED_CARRY, ASM_WARNING,
                   "the carry of %s does not reach the next word: %s", loser->insn.mnemonic, why);
    diag->cause = cause_name(cause);
    asm_note_at(self, diag, asm_span_range(code, code->steps.items[loser->step].span),
                "its carry is lost", "this carry is lost");
    asm_note_at(self, diag, asm_span_range(code, code->steps.items[next->step].span),
                "the next word", "this computes the next word");
    diag->fix = advice;
}

/* Checks a link that takes a carry. Returns true if it has reported the link. */
static bool check_consumer(asm_checker *self, const asm_code *code, const asm_amd_line *link)
{
    const char *flag = flag_of(link, AMD_READ);
    const asm_amd_line *producer = producer_for(code, link, flag);
    if (!producer)
        return false;

    const amd_row *row = producer->insn.row;
    if (is_addition(producer)) {
        const asm_amd_line *first = consumer_of(code, producer);
        if (!first || first == link || !is_addition(first) || consumer_of(code, first) ||
            !is_numbered_next(word_for(first, -1), word_for(link, -1)))
            return false;
        report(self, code, CAUSE_ASM_CARRY_TAKEN_TWICE, first, link,
               arena_printf(self->scratch, "it goes to %s, and %s takes the older one in %s again",
                            flag_of(first, AMD_WRITE), link->insn.mnemonic, flag),
               "let each link take the flag that the one before it writes");
        return true;
    }

    if (row->op == IR_OP_ADD || row->op == IR_OP_SUBTRACT) {
        report(self, code, CAUSE_ASM_CARRY_SIGNED, producer, link,
               "it sets scc for a signed overflow, which is not the carry",
               "use the instruction whose name ends in u32");
        return true;
    }

    const asm_amd_line *lower = producer;
    while (lower && !is_addition(lower))
        lower = producer_for(code, lower, flag);
    /* To add the outcome of a comparison is an idiom. */
    bool is_comparison = row->op == IR_OP_COMPARE || row->classes & C_VALU;
    if (!lower || consumer_of(code, lower) || !(adds_next_words(lower, link) || !is_comparison))
        return false;
    report(
        self, code, CAUSE_ASM_CARRY_OVERWRITTEN, lower, link,
        arena_printf(self->scratch, "%s overwrites %s in between", producer->insn.mnemonic, flag),
        "move that instruction out of the chain");
    return true;
}

/*
 * Checks a link that takes no carry. Two chains may lie side by side, so it is reported only if
 * the link before it starts a chain.
 */
static bool check_starter(asm_checker *self, const asm_code *code, const asm_amd_line *link)
{
    if (link == asm_amd_of(code)->lines.items)
        return false;
    const asm_amd_line *lower = link - 1, *higher = consumer_of(code, link);
    if (!is_addition(lower) || flag_of(lower, AMD_READ) || !flag_of(lower, AMD_WRITE) ||
        consumer_of(code, lower) || !adds_next_words(lower, link))
        return false;
    bool chain_goes_on = higher && is_addition(higher) && adds_next_words(link, higher);
    /* The first could have been written with no carry, as this one is. */
    bool asks_for_carry =
        !flag_of(link, AMD_WRITE) && g_str_equal(flag_of(lower, AMD_WRITE), "vcc");
    if (!chain_goes_on && !asks_for_carry)
        return false;
    report(self, code, CAUSE_ASM_CARRY_NOT_TAKEN, lower, link,
           arena_printf(self->scratch, "%s takes none", link->insn.mnemonic),
           "use the form that takes a carry for every word but the lowest");
    return true;
}

void asm_check_amd_carries(asm_checker *self, const asm_code *code)
{
    /* A chain is followed only as far as control runs straight. */
    ASM_EACH_LINE (line, code) {
        if (line->insn.row->classes & C_BRANCH ||
            (line->step && !code->steps.items[line->step - 1].name))
            return;
        if (is_addition(line) &&
            (flag_of(line, AMD_READ) ? check_consumer : check_starter)(self, code, line))
            return;
    }
}
