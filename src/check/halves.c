/*
 * With SRAM ECC a load into half a register clears the other half. That is a fault where the other
 * half holds what another such load brought, and nothing has read it yet.
 */
#include "base/bits.h"
#include "check/check.h"
#include "check/lanes.h"
#include "ir/dataflow.h"

enum { FILLS = IR_FILLS_LOW | IR_FILLS_HIGH };

typedef struct {
    checker *checker;
    size_t words;
    uint64_t *unread; /* two places for each register: its low half, and its high one */
} analysis;

static void report_lost(checker *check, const ir_insn *insn, const ir_operand *result)
{
    check_draft *draft = check_report(
        check, RULE_LOST_HALF, IFL_ERROR, insn, result, "clears the other half",
        check_text(check, CHECK_LOST_HALF, check_registers_text(check, result->reg, 1)));
    draft->fix = CHECK_LOST_HALF_FIX;
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    IR_EACH_INSN (insn, self->checker->function, block) {
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access && !(operand->roles & FILLS))
                set_put_range(self->unread, 2 * operand->reg, 2U * operand->count, false);
        }
        const ir_operand *result = insn->roles & FILLS ? ir_with_role(insn, FILLS) : NULL;
        if (result) {
            uint32_t filled = 2 * result->reg + (result->roles & IR_FILLS_HIGH ? 1 : 0);
            if (report && set_has(self->unread, filled ^ 1))
                report_lost(self->checker, insn, result);
            set_put(self->unread, filled ^ 1, false);
            set_put(self->unread, filled, true);
        }
        /* With lanes that were off before, the next load may be for those alone. */
        if (ir_writer(insn, self->checker->machine->lane_mask) &&
            !lanes_only_narrow(self->checker->function, insn))
            memset(self->unread, 0, self->words * sizeof *self->unread);
    }
    if (block->calls_opaque)
        memset(self->unread, 0, self->words * sizeof *self->unread);
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    memcpy(self->unread, stored, self->words * sizeof *self->unread);
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    if (*stored)
        return set_unite(*stored, self->unread, self->words);
    *stored = arena_copy(self->checker->scratch, self->unread, self->words * sizeof *self->unread);
    return true;
}

void check_halves(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    size_t words = SET_WORDS(2 * (size_t)check->machine->register_count);
    if ((check->function->roles & FILLS) != FILLS)
        return;
    analysis self = {
        .checker = check, .words = words, .unread = ARENA_ZEROED(check->scratch, uint64_t, words)};
    ir_solve(check->function, &problem, &self, check->scratch);
}
