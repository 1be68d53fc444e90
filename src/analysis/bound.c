/* Finds uses of the setting register (m0) before it is set, or with a bound that is too low. */
#include "analysis/check.h"
#include "base/bits.h"
#include "ir/dataflow.h"
#include "ir/values.h"

/* The detail of an access is how many bits of m0 hold its bound: all for LDS, and 16 for GDS. */
enum { SHARED_BOUND_BITS = 32 };

typedef struct {
    bool may_be_unset, may_be_set;
    const ir_insn *setter; /* of the least constant that it may hold, or NULL */
    uint32_t least;
} state;

typedef struct {
    checker *checker;
    state now;
} analysis;

static void advise_lifting(const checker *check, diagnostic *diag, uint32_t setter)
{
    diag->fix_code = check->machine->unbounded;
    diag->edit = edit_lift_bound(setter, diag->at.address);
}

static void report_unset(analysis *self, const ir_insn *insn, const ir_operand *operand)
{
    checker *check = self->checker;
    const char *name = check_registers_text(check, operand->reg, 1),
               *mnemonic = check_mnemonic(check, insn);
    const char *when = self->now.may_be_set ? "not set on every path here" : "not set";
    bool limits_shared = operand->roles & IR_BOUND && insn->detail == SHARED_BOUND_BITS;
    diagnostic *diag = check_report(
        check, RULE_M0_UNSET, IFL_ERROR, insn, NULL, check_text(check, "depends on %s", name),
        operand->roles & IR_BOUND
            ? check_text(check,
                         "%s is %s, but limits the addresses of %s: past it writes vanish and "
                         "reads give 0",
                         name, when, mnemonic)
            : check_text(check, "%s is %s, but %s depends on it", name, when, mnemonic));
    diag->fix = check_text(check, "set %s before this instruction", name);
    if (limits_shared)
        advise_lifting(check, diag, EDIT_NO_ADDRESS);
}

/* Tells whether the bound is too low. */
static bool check_least(analysis *self, const ir_insn *insn, const ir_operand *operand, bool report)
{
    enum { SMALLEST_ACCESS = 4 };
    checker *check = self->checker;
    uint32_t bound = bit_field(self->now.least, 0, insn->detail),
             declared = check->function->entry->shared_bytes;
    bool limits_shared = insn->detail == SHARED_BOUND_BITS, misses = insn->value >= bound;
    /* People write the last address, 0xffff, as often as the size. */
    if (!misses && (!limits_shared || bound + (uint64_t)SMALLEST_ACCESS > declared))
        return false;
    if (!report)
        return true;

    const char *name = check_registers_text(check, operand->reg, 1);
    const char *message;
    if (misses)
        message =
            check_text(check,
                       "%s limits addresses to %u bytes, so every lane of this access is out of "
                       "range: writes vanish and reads give 0",
                       name, bound);
    else
        message = check_text(check,
                             "%s limits addresses to %u bytes of the %u that the kernel declares: "
                             "past it writes vanish and reads give 0",
                             name, bound, declared);
    diagnostic *diag = check_report(check, RULE_M0_LOW, misses ? IFL_ERROR : IFL_WARNING, insn,
                                    NULL, check_text(check, "limited by %s", name), message);
    check_note(diag, self->now.setter, NULL, "set here",
               check_text(check, "%s is set to 0x%x here", name, self->now.least));
    diag->fix = limits_shared
                    ? "lift the limit"
                    : "put the size in bytes in its low 16 bits, and the base in the high ones";
    if (limits_shared)
        advise_lifting(check, diag, self->now.setter->address);
    return true;
}

static void set(analysis *self, const ir_block *block, const ir_insn *insn)
{
    self->now = (state){.may_be_set = true};
    if (insn->op != IR_OP_MOVE || !(self->checker->function->roles & IR_BOUND))
        return;
    ir_values values = ir_values_nearby(self->checker->function, block, insn, ir_source(insn, 0));
    for (uint32_t i = 0; i < values.count; i++) {
        if (!self->now.setter || values.constants[i] < self->now.least) {
            self->now.setter = insn;
            self->now.least = values.constants[i];
        }
    }
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    uint32_t reg = self->checker->machine->bound;
    IR_EACH_INSN (insn, self->checker->function, block) {
        /* After a finding, go on as if the fault were mended, so that it is reported once. */
        const ir_operand *setting =
            insn->roles & IR_SETTING ? ir_with_role(insn, IR_SETTING) : NULL;
        if (setting && self->now.may_be_unset) {
            if (report)
                report_unset(self, insn, setting);
            self->now = (state){.may_be_set = true};
        }
        if (setting && setting->roles & IR_BOUND && self->now.setter &&
            check_least(self, insn, setting, report))
            self->now.setter = NULL;
        if (ir_writer(insn, reg))
            set(self, block, insn);
    }
    if (block->calls_opaque)
        self->now = (state){.may_be_set = true};
}

static void restore(void *data, const void *stored)
{
    ((analysis *)data)->now = *(const state *)stored;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    state *known = *stored, now = self->now;
    if (!known) {
        *stored = arena_copy(self->checker->scratch, &now, sizeof now);
        return true;
    }
    bool lower = now.setter && (!known->setter || now.least < known->least);
    bool changed = lower || (now.may_be_unset && !known->may_be_unset) ||
                   (now.may_be_set && !known->may_be_set);
    known->may_be_unset |= now.may_be_unset;
    known->may_be_set |= now.may_be_set;
    if (lower) {
        known->setter = now.setter;
        known->least = now.least;
    }
    return changed;
}

void check_bound(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    const ir_function *function = check->function;
    /* The calling convention does not pass it, so a function that returns must set it too. */
    bool starts_unset = function->entry->kind == IR_KERNEL ||
                        (function->entry->kind == IR_FUNCTION && function->returns);
    analysis self = {.checker = check,
                     .now = {.may_be_unset = starts_unset, .may_be_set = !starts_unset}};
    if (function->roles & IR_SETTING)
        ir_solve(function, &problem, &self, check->scratch);
}
