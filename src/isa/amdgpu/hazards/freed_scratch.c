/*
 * The message that frees a wave's VGPRs frees its scratch memory too, and does not wait for stores.
 * One that is still in flight can then land in the memory of another wave.
 *
 * Stores complete in order, so the state is the last one that may be to scratch.
 */
#include "diag/causes.h"
#include "ir/dataflow.h"
#include "isa/amdgpu/hazards/errata.h"
#include "isa/amdgpu/machine.h"

/* A flat store, or a callee, may or may not write to scratch. */
enum { CERTAIN, POSSIBLE, KINDS };

typedef struct {
    const ir_insn *insn; /* NULL if none is in flight */
    uint32_t distance;
    uint8_t younger;
} pending_store;

typedef struct {
    checker *checker;
    pending_store now[KINDS];
} analysis;

static void report_store(checker *check, const ir_insn *insn, const pending_store *store,
                         bool is_certain)
{
    const char *what = is_certain ? "a store to it is still in flight"
                                  : "a store that may be to it can still be in flight";
    diagnostic *diag = check_report(
        check, RULE_UNCLEARED, is_certain ? IFL_ERROR : IFL_NOTE, insn, NULL, "freed here",
        check_text(check, "this frees the wave's scratch memory with its VGPRs, while %s", what));
    check_note(diag, store->insn, NULL, "the store starts here",
               "this can land in memory that another wave has been given");
    diag->cause = cause_name(is_certain ? CAUSE_FREED_SCRATCH : CAUSE_FREED_MAYBE_SCRATCH);
    diag->distance = store->distance;
    diag->fix = "wait for the store before this instruction, or leave the message out";
    diag->fix_code =
        ir_spell_wait_for(check->machine, Q_STORE, store->younger, &check->results->memory);
    diag->edit = edit_insert(store->insn->address, insn->address, diag->fix_code);
}

static void advance(const ir_machine *machine, pending_store *store, const ir_insn *insn)
{
    const ir_queue *queue = &machine->queues[Q_STORE];
    bool is_waited_for = ir_insn_completes(machine->queues, Q_STORE, insn, store->younger);
    store->younger += insn->queues >> Q_STORE & 1;
    store->distance++;
    if (is_waited_for || store->younger >= ir_younger_when_full(&machine->counters[queue->counter]))
        *store = (pending_store){0};
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    checker *check = self->checker;
    IR_EACH_INSN (insn, check->function, block) {
        if (report && insn->classes & C_FREES_VGPRS) {
            if (self->now[CERTAIN].insn)
                report_store(check, insn, &self->now[CERTAIN], true);
            else if (self->now[POSSIBLE].insn && check->pedantic)
                report_store(check, insn, &self->now[POSSIBLE], false);
        }
        for (size_t kind = 0; kind < KINDS; kind++)
            if (self->now[kind].insn)
                advance(check->machine, &self->now[kind], insn);

        if (insn->classes & C_SCRATCH_STORE)
            self->now[CERTAIN] = (pending_store){.insn = insn, .distance = 1};
        else if (insn->queues >> Q_STORE & 1 && !(insn->classes & C_SEGMENT_VMEM))
            self->now[POSSIBLE] = (pending_store){.insn = insn, .distance = 1};
    }
    /* The calling convention lets a function return with stores in flight. */
    if (block->calls_opaque)
        self->now[POSSIBLE] =
            (pending_store){.insn = ir_last(check->function, block), .distance = 1};
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    memcpy(self->now, stored, sizeof self->now);
}

static bool merge(pending_store *known, const pending_store *other)
{
    if (!other->insn ||
        (known->insn && known->younger <= other->younger && known->distance <= other->distance))
        return false;
    uint8_t younger = known->insn ? MIN(known->younger, other->younger) : other->younger;
    if (!known->insn || other->distance < known->distance)
        *known = *other;
    known->younger = younger;
    return true;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    pending_store *known = *stored;
    if (!known) {
        *stored = arena_copy(self->checker->scratch, self->now, sizeof self->now);
        return true;
    }
    bool changed = false;
    for (size_t kind = 0; kind < KINDS; kind++)
        changed |= merge(&known[kind], &self->now[kind]);
    return changed;
}

void amd_check_freed_scratch(checker *check)
{
    static const ir_dataflow problem = {.restore = restore, .step = step, .join = join};
    ir_class_set classes = check->function->classes;
    if (!(classes & C_FREES_VGPRS) || !(classes & C_SCRATCH_STORE || check->pedantic))
        return;
    analysis self = {.checker = check};
    ir_solve(check->function, &problem, &self, check->scratch);
}
