/* Turns one instruction into steps: its join, its guard, its work and its exit, in that order. */
#include "isa/nvidia/tesla/run/translate.h"
#include "emu/order/barrier.h"
#include "emu/steps.h"

const char *tesla_obstacle(const tesla_insn *insn, arena *memory)
{
    const char *unknown = tesla_why_unknown(insn, memory);
    if (unknown)
        return unknown;
    if (insn->op == TESLA_TEXTURE)
        return "the emulator lacks textures";
    for (size_t i = 0; i <= 3; i++) {
        tesla_operand operand = i < 3 ? insn->sources[i] : insn->result;
        if (operand.kind == TESLA_GLOBAL && operand.bank != TESLA_GLOBAL_SEGMENT)
            return arena_printf(memory, "the emulator lacks global segment %u", operand.bank);
    }
    return NULL;
}

static const char *missing_bank(const tesla_translation *self, arena *memory)
{
    for (const tesla_operand *source = self->insn->sources; source < self->insn->sources + 3;
         source++)
        if (source->kind == TESLA_CONSTANT && !(self->machine->banks >> source->bank & 1))
            return arena_printf(
                memory, "this reads constant bank %u, which the file does not hold%s", source->bank,
                self->machine->kernel->is_listed
                    ? arena_printf(memory,
                                   "; add it after the code, as `// segment: const (%u:0000)` and "
                                   "rows like `0000: 00000001 000003ff`",
                                   source->bank)
                    : "");
    return NULL;
}

/* The emulator's register for an operand, or 0 if the operand is not in one. */
static uint32_t register_of(tesla_operand operand)
{
    switch (operand.kind) {
    case TESLA_ADDRESS:
        return TESLA_FIRST_ADDRESS + operand.value;
    case TESLA_FLAGS:
        return TESLA_FIRST_FLAGS + operand.value;
    case TESLA_HALF:
        return TESLA_FIRST_ROW + operand.value / 2;
    case TESLA_REGISTER:
        return TESLA_FIRST_ROW + operand.value;
    default:
        return 0;
    }
}

/* Only a trace needs to know what is written. */
static void begin(run_builder *builder, const tesla_insn *insn)
{
    ir_operand written[2];
    tesla_operand result = insn->result;
    uint8_t count = 0;
    uint32_t reg = register_of(result);
    if (reg)
        written[count++] =
            (ir_operand){.reg = reg, .count = (uint8_t)tesla_words_in(result), .access = IR_WRITE};
    if (insn->sets_flags)
        written[count++] =
            (ir_operand){.reg = TESLA_FIRST_FLAGS + insn->flags, .count = 1, .access = IR_WRITE};
    run_begin(builder, &(ir_insn){.operands = written,
                                  .operand_count = count,
                                  .address = insn->address,
                                  .size = insn->size});
    builder->modes_heeded = 0;
}

static void apply_guard(tesla_translation *self)
{
    run_builder *builder = self->builder;
    if (self->insn->condition == TESLA_ALWAYS)
        return;
    run_ballot(builder, run_register(TESLA_GUARDED, 1),
               APPLY(builder, extract_u32,
                     run_constant(tesla_conditions[self->insn->condition].holds),
                     run_register(TESLA_FIRST_FLAGS + self->insn->guard, 1), run_constant(1)),
               TESLA_ACTIVE);
    self->mask = TESLA_GUARDED;
}

uint32_t tesla_translate(run_builder *builder, uint32_t address)
{
    const tesla_machine *machine = (const tesla_machine *)builder->program->machine;
    const tesla_insn *insn = tesla_insn_at(machine->kernel, address),
                     *last = &machine->kernel->insns.items[machine->kernel->insns.count - 1];
    tesla_translation self = {
        .builder = builder, .machine = machine, .insn = insn, .mask = TESLA_ACTIVE};
    if (!insn) {
        run_begin(builder, &(ir_insn){.address = address});
        if (!machine->kernel->hides_exits || address != last->address + last->size)
            return run_refuse(builder, "the kernel goes on to 0x%x, where it has no instruction",
                              address);
        run_add_last(builder, tesla_exit_step, last);
        return RUN_BLOCK_ENDS;
    }

    begin(builder, insn);
    const char *obstacle = tesla_obstacle(insn, &builder->program->memory);
    if (obstacle) {
        run_add(builder, run_obstacle_step, obstacle);
        return RUN_BLOCK_ENDS;
    }
    const char *missing = missing_bank(&self, &builder->program->memory);
    if (missing)
        return run_refuse(builder, "%s", missing);

    if (insn->joins)
        run_add(builder, tesla_join_step, insn)->number = builder->insn_count - 1;
    apply_guard(&self);
    if (insn->op == TESLA_BARRIER) {
        run_add(builder, tesla_barrier_step, insn);
        run_add(builder, run_arrive_step, NULL);
        run_add(builder, run_await_step, NULL);
    } else if (insn->op > TESLA_NOP) {
        run_add_last(builder, tesla_control_step, insn);
        return RUN_BLOCK_ENDS;
    } else if (insn->op == TESLA_VOTE) {
        tesla_vote(&self);
    } else if (insn->locks) {
        tesla_load_and_lock(&self);
    } else if (insn->unlocks) {
        tesla_store_and_unlock(&self);
    } else if (insn->op != TESLA_NOP) {
        tesla_compute(&self);
    }

    if (!insn->exits)
        return address + insn->size;
    run_add_last(builder, tesla_exit_step, insn);
    return RUN_BLOCK_ENDS;
}
