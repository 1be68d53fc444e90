/*
 * Finds an instruction that reads two fresh results, one from before a write to the lane mask and
 * one from after it. The window is a few instructions, so a walk back from the reader is enough.
 */
#include "check/check.h"

#include <glib.h>

enum { MOST_STEPS = 512, DEEPEST = 32 };

/* How far a walk back has come. */
typedef struct {
    unsigned passed;      /* instructions of the unit since the reader, or since the later result */
    const ir_insn *later; /* the nearest instruction to write a source */
    const ir_insn *mask_write;
    uint32_t written; /* the set of the reader's operands whose writer has been passed */
} walk;

typedef struct {
    checker *checker;
    const ir_split_forwarding *rule;
    const ir_insn *reader;
    unsigned steps;
} search;

static uint32_t sources_written(const search *self, const ir_insn *insn)
{
    uint32_t written = 0;
    IR_EACH_OPERAND (source, self->reader) {
        IR_EACH_OPERAND (result, insn) {
            if (source->roles & self->rule->source_role && result->access & IR_WRITE &&
                !((source->roles | result->roles) & IR_UNBOUNDED) &&
                ir_overlaps(result, source->reg, source->count))
                written |= 1U << (source - self->reader->operands);
        }
    }
    return written;
}

static void report(search *self, const ir_insn *earlier, const walk *state)
{
    check_draft *draft = check_report(self->checker, RULE_UNCLEARED, IFL_ERROR, self->reader, NULL,
                                      "not cleared before this",
                                      "this reads two fresh results from either side of a write to "
                                      "the lane mask, and can get half of one stale");
    check_note(draft, earlier, ir_result(earlier), "one result",
               "this result is from before the write");
    check_note(draft, state->mask_write, NULL, "the lanes change", "the lane mask is written here");
    check_note(draft, state->later, ir_result(state->later), "the other result",
               "this result is from after it");
    draft->fix = "clear the hazard before this instruction";
    draft->fix_code = self->rule->remedy;
}

/* Tells whether it found the hazard. */
static bool walk_back(search *self, const ir_block *block, const ir_insn *end, walk state,
                      unsigned depth)
{
    const ir_function *function = self->checker->function;
    const ir_split_forwarding *rule = self->rule;
    for (const ir_insn *insn = end; insn-- > function->insns + block->first;) {
        if (self->steps++ > MOST_STEPS || insn->classes & rule->cleared_by || ir_is_call(insn) ||
            state.passed > (state.later ? rule->apart : rule->recent))
            return false;
        if ((insn->classes & rule->mask_writer) == rule->mask_writer && state.later &&
            !state.mask_write)
            state.mask_write = insn;
        if (!(insn->classes & rule->unit))
            continue;
        uint32_t fresh = sources_written(self, insn) & ~state.written;
        if (fresh && state.mask_write) {
            report(self, insn, &state);
            return true;
        }
        state.written |= fresh;
        state.passed = fresh && !state.later ? 0 : state.passed + 1;
        state.later = fresh && !state.later ? insn : state.later;
    }
    for (uint32_t e = 0; e < block->predecessor_count && depth < DEEPEST; e++) {
        const ir_block *from = &function->blocks[block->predecessors[e].block];
        if (walk_back(self, from, ir_last(function, from) + 1, state, depth + 1))
            return true;
    }
    return false;
}

void check_split_forwarding(checker *check)
{
    const ir_function *function = check->function;
    const ir_split_forwarding *rule = check->machine->split_forwarding;
    if (!rule || (function->classes & rule->mask_writer) != rule->mask_writer)
        return;
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        IR_EACH_INSN (insn, function, block) {
            search self = {check, rule, insn, 0};
            if (insn->classes & rule->unit && insn->roles & rule->source_role)
                walk_back(&self, block, insn, (walk){0}, 0);
        }
    }
}
