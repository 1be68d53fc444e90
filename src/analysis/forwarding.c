/*
 * Finds an instruction that reads two fresh results, one from before a write to the lane mask and
 * one from after it. The window is a few instructions, so a walk back from the reader is enough.
 */
#include "analysis/check.h"
#include "diag/causes.h"

#include <glib.h>

/* Other units' instructions do not count in the window, so a walk can be long all the same. */
enum { STEPS_FOR_EACH_INSN = 64, STEPS_ANYWAY = 1 << 22 };

/* How far a walk back has come. */
typedef struct {
    unsigned passed;      /* instructions of the unit since the reader, or since the later result */
    const ir_insn *later; /* the nearest instruction to write a source */
    const ir_insn *mask_write;
    uint32_t distance; /* instructions of any unit since the reader */
    uint32_t written;  /* the set of the reader's operands whose writer has been passed */
} walk;

/* A walk that has yet to go through a block, from its end. */
typedef struct {
    const ir_block *block;
    walk state;
} way_back;

typedef struct {
    checker *checker;
    const ir_split_forwarding *rule;
    const ir_insn *reader;
    uint64_t steps; /* for all readers together */
    LIST(way_back) ways;
    GHashTable *entered; /* by this reader's walks: a block with what matters of the state */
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
    diagnostic *diag = check_report(self->checker, RULE_UNCLEARED, IFL_WARNING, self->reader, NULL,
                                    "not cleared before this",
                                    "this reads two fresh results from either side of a write to "
                                    "the lane mask, and can get half of one stale");
    check_note(diag, earlier, ir_result(earlier), "one result",
               "this result is from before the write");
    check_note(diag, state->mask_write, NULL, "the lanes change", "the lane mask is written here");
    check_note(diag, state->later, ir_result(state->later), "the other result",
               "this result is from after it");
    diag->cause = cause_name(CAUSE_PARTIAL_FORWARDING);
    diag->distance = state->distance;
    diag->fix = "clear the hazard before this instruction";
    diag->fix_code = self->rule->remedy;
    diag->edit = edit_insert(earlier->address, self->reader->address, self->rule->remedy);
}

static void go_to_predecessors(search *self, const ir_block *block, walk state)
{
    for (uint32_t e = 0; e < block->predecessor_count; e++) {
        uint32_t from = block->predecessors[e].block;
        uint64_t key = (uint64_t)from << 32 | state.written << 8 | state.passed << 2 |
                       (unsigned)(state.later != NULL) << 1 | (state.mask_write != NULL);
        if (g_hash_table_add(self->entered, GSIZE_TO_POINTER(key)))
            *LIST_ADD(self->checker->scratch, self->ways) =
                (way_back){.block = &self->checker->function->blocks[from], .state = state};
    }
}

/* Goes through one block. Tells whether it found the hazard. */
static bool walk_back(search *self, const ir_block *block, const ir_insn *end, walk state)
{
    const ir_function *function = self->checker->function;
    const ir_split_forwarding *rule = self->rule;
    for (const ir_insn *insn = end; insn-- > function->insns + block->first; self->steps++) {
        if (insn->classes & rule->cleared_by || ir_is_call(insn) ||
            state.passed > (state.later ? rule->apart : rule->recent))
            return false;
        state.distance++;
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
        if (fresh && !state.later) {
            state.later = insn;
            state.passed = 0;
        } else {
            state.passed++;
        }
    }

    go_to_predecessors(self, block, state);
    return false;
}

static void check_reader(search *self, const ir_block *block, const ir_insn *reader)
{
    unsigned sources = 0;
    IR_EACH_OPERAND (operand, reader)
        sources += (operand->roles & self->rule->source_role) != 0;
    if (sources < 2)
        return;
    self->reader = reader;
    bool is_found = walk_back(self, block, reader, (walk){0});
    for (size_t i = 0; !is_found && i < self->ways.count; i++) {
        way_back next = self->ways.items[i];
        is_found = walk_back(self, next.block, ir_last(self->checker->function, next.block) + 1,
                             next.state);
    }
    if (self->ways.count)
        g_hash_table_remove_all(self->entered);
    self->ways.count = 0;
}

void check_split_forwarding(checker *check)
{
    const ir_function *function = check->function;
    const ir_split_forwarding *rule = check->machine->split_forwarding;
    if (!rule || (function->classes & rule->mask_writer) != rule->mask_writer)
        return;
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    search self = {.checker = check, .rule = rule, .entered = entered};
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        if (self.steps > (uint64_t)function->insn_count * STEPS_FOR_EACH_INSN + STEPS_ANYWAY) {
            check_gave_up(check, block, "hazards across writes to the lane mask");
            return;
        }
        IR_EACH_INSN (insn, function, block) {
            if (insn->classes & rule->unit && insn->roles & rule->source_role)
                check_reader(&self, block, insn);
        }
    }
}
