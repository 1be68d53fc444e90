/*
 * The analysis of unwritten registers reports a value only where it is used: as an address, for
 * instance. A template promises more than that, so each read of a register that starts without a
 * value gets a probe, which is an instruction that uses that register and does nothing else.
 */
#include "inline/graph.h"

#include "ir/build.h"

/* Results of one instruction. A step with more becomes several instructions. */
enum { MOST_RESULTS = 64 };

typedef struct {
    uint32_t reg;
    int32_t sense; /* positive if it must be true, negative if false; 0 for no guard */
} guard;

typedef struct {
    const asm_code *code;
    arena *memory;
    LIST(ir_insn) insns;
    LIST(asm_part) parts;
    ir_operand results[MOST_RESULTS];
    uint8_t result_count;
} builder;

static bool starts_unwritten(const asm_code *code, uint32_t reg)
{
    const asm_operands *operands = &code->statement->operands;
    if (reg >= operands->count)
        return asm_variable_of(code, reg)->is_private;
    const asm_operand *operand = &operands->items[reg];
    return reg < code->statement->output_count && operand->class == ASM_REGISTER &&
           !operand->is_read;
}

static void emit(builder *self, ir_insn insn, guard under, asm_part part)
{
    ir_operand *operands = ARENA_ARRAY(self->memory, ir_operand, insn.operand_count + 1U);
    for (unsigned i = 0; i < insn.operand_count; i++)
        operands[i] = insn.operands[i];
    if (under.sense) {
        ir_operand *condition = &operands[insn.operand_count++];
        *condition = asm_virtual_operand(under.reg, IR_READ);
        condition->roles = IR_CONDITION;
        insn.flags |= IR_GUARDED | (under.sense < 0 ? IR_UNLESS : 0);
    }
    insn.operands = operands;
    IR_EACH_OPERAND (operand, &insn)
        insn.roles |= operand->roles;

    insn.address = (uint32_t)self->insns.count;
    insn.size = 1;
    *LIST_ADD(self->memory, self->insns) = insn;
    *LIST_ADD(self->memory, self->parts) = part;
}

static void probe(builder *self, guard under, asm_part part)
{
    ir_operand used = asm_virtual_operand(part.reg, IR_READ);
    used.roles = IR_ADDRESS;
    if (starts_unwritten(self->code, part.reg))
        emit(self, (ir_insn){.operands = &used, .operand_count = 1}, under, part);
}

static void flush_results(builder *self, guard under, asm_part part)
{
    emit(self, (ir_insn){.operands = self->results, .operand_count = self->result_count}, under,
         part);
    self->result_count = 0;
}

static void add_result(builder *self, guard under, uint32_t reg)
{
    if (self->result_count == MOST_RESULTS)
        flush_results(self, under, (asm_part){.kind = ASM_GLUE});
    self->results[self->result_count++] = asm_virtual_operand(reg, IR_WRITE);
}

static void add_probes(builder *self, const asm_step *step, guard under)
{
    const asm_code *code = self->code;
    asm_part part = {.kind = ASM_PROBE, .step = step};
    ASM_EACH_USE (use, code, step) {
        part.reg = use->operand;
        part.span = use->span;
        if (use->access & ASM_READS)
            probe(self, under, part);
    }
    ASM_EACH_LOCAL (local, code, step) {
        part.reg = local->reg;
        part.span = local->span;
        /* A register that nothing writes is the usual way to fill a part that does not matter. */
        bool is_filler = step->picks_parts && !asm_variable_of(code, local->reg)->is_written;
        if (!(local->access & ASM_READS) || is_filler || (local->selected_if && under.sense))
            continue;
        if (local->selected_if)
            probe(self, (guard){.reg = step->selector, .sense = local->selected_if}, part);
        else if (under.sense && local->reg == under.reg)
            probe(self, (guard){0}, part);
        else
            probe(self, under, part);
    }
}

static void add_step(builder *self, const asm_step *step)
{
    const asm_code *code = self->code;
    guard under = {.reg = step->predicate, .sense = step->guard};
    add_probes(self, step, under);
    for (uint32_t i = 0; i < step->lowered_count; i++)
        emit(self, step->lowered[i], under, (asm_part){.kind = ASM_GLUE});
    if (!step->lowered_count) {
        ASM_EACH_USE (use, code, step)
            if (use->access & ASM_WRITES)
                add_result(self, under, use->operand);
        ASM_EACH_LOCAL (local, code, step)
            if (local->access & ASM_WRITES)
                add_result(self, under, local->reg);
    }

    /* A jump or a call whose label is not in the template may lead to what follows. */
    bool leaves = step->flow == IR_END || step->flow == IR_JUMP_INDIRECT;
    bool has_flow = leaves || step->target != ASM_NEVER;
    if (self->result_count && has_flow)
        flush_results(self, under, (asm_part){.kind = ASM_GLUE});
    asm_part done = {.kind = ASM_STEP_DONE, .step = step};
    if (has_flow)
        emit(self, (ir_insn){.flow = step->flow, .value = step->target}, under, done);
    else
        flush_results(self, under, done);
}

/* The checks word their own messages, and find the register by the instruction's part. */
static const char *spell_register(const ir_machine *machine, uint32_t reg, uint32_t count,
                                  arena *memory)
{
    (void)machine;
    (void)count;
    return arena_printf(memory, "%%%u", reg);
}

asm_graph asm_build_graph(const asm_code *code, arena *memory)
{
    const asm_statement *statement = code->statement;
    builder self = {.code = code, .memory = memory};
    asm_graph made = {.code = code};
    uint32_t register_count = (uint32_t)(statement->operands.count + code->variables.count);
    for (uint32_t reg = 0; reg < register_count; reg++) {
        if (starts_unwritten(code, reg))
            made.has_unwritten = true;
        else
            add_result(&self, (guard){0}, reg);
    }
    flush_results(&self, (guard){0}, (asm_part){.kind = ASM_GLUE});

    uint32_t *starts = ARENA_ARRAY(memory, uint32_t, code->steps.count);
    ASM_EACH_STEP (step, code) {
        starts[step - code->steps.items] = (uint32_t)self.insns.count;
        if (step->name)
            add_step(&self, step);
    }
    for (size_t i = 0; i < self.insns.count; i++) {
        ir_insn *insn = &self.insns.items[i];
        if (insn->flow != IR_NEXT && insn->value != ASM_NEVER)
            insn->value = starts[insn->value];
    }

    /* An output that names its register may be there only to declare that register. */
    for (uint32_t reg = 0; reg < statement->output_count; reg++)
        if (statement->operands.items[reg].letter != '{')
            probe(&self, (guard){0}, (asm_part){.kind = ASM_HAND_BACK, .reg = reg});
    emit(&self, (ir_insn){.flow = IR_END}, (guard){0}, (asm_part){.kind = ASM_EXIT});

    static const ir_entry entry = {.kind = IR_FRAGMENT};
    ir_machine *machine = ARENA_ZEROED(memory, ir_machine, 1);
    machine->register_count = register_count;
    machine->has_virtual_registers = true;
    machine->spell_registers = spell_register;
    ir_listing listing = {.insns = self.insns.items, .count = (uint32_t)self.insns.count};
    made.function = ir_build_listing(&listing, machine, &entry, memory);
    made.parts = self.parts.items;
    return made;
}
