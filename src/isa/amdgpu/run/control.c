/* Branches, barriers, waits and the wave's hardware registers. */
#include "emu/flight.h"
#include "emu/memory/transfer.h"
#include "emu/order/barrier.h"
#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/run/translate.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

uint32_t amd_run_branch(amd_translation *self)
{
    run_builder *builder = self->builder;
    const ir_insn *effects = self->effects;
    const ir_operand *named = ir_with_role(effects, IR_CONDITION);
    run_value condition = named ? run_register(named->reg, named->count) : RUN_NONE;
    if (effects->flow == IR_CALL_INDIRECT)
        condition = run_copy(builder, condition);

    uint32_t target = effects->value | self->in_mode, next = self->next | self->in_mode;
    uint64_t next_address = builder->program->machine->image_address + self->next;
    if (self->row->op == IR_OP_NEXT_ADDRESS)
        amd_write(self, self->operands, run_constant(next_address), AMD_AS_BITS);

    switch (effects->flow) {
    case IR_NEXT:
        return self->next;
    case IR_JUMP:
    case IR_CALL:
        return run_jump(builder, target);
    case IR_IF_ZERO:
        return run_branch(builder, condition, next, target);
    case IR_IF_NONZERO:
        return run_branch(builder, condition, target, next);
    case IR_JUMP_INDIRECT:
    case IR_CALL_INDIRECT:
        if (self->in_mode)
            condition = DO(or_64, condition, run_constant(AMD_IN_MODE));
        return run_jump_indirect(builder, condition);
    case IR_END:
        return run_end(builder);
    default:
        return amd_refuse(self);
    }
}

uint32_t amd_run_trap(amd_translation *self)
{
    return self->effects->flow == IR_END
               ? run_refuse(self->builder,
                            "the kernel traps here, as an abort or a failed assertion does")
               : self->next;
}

static const run_step *note_if_first(run_wave *wave, const run_step *step)
{
    *run_locate(wave, step->result) = !wave->group->barrier.arrived;
    return step + 1;
}

/* The answer is decided on arrival, and is then in flight to SCC. */
static void add_answer(amd_translation *self)
{
    run_value answer = run_temporary(self->builder, 1, true);
    run_operand place = run_operand_of(self->builder, answer, 1);
    run_add(self->builder, note_if_first, NULL)->result = place;
    run_deliver(self->builder, run_register(AMD_SCC, 1), answer,
                self->builder->program->every_lane);
}

uint32_t amd_run_barrier(amd_translation *self)
{
    /* -1 names the workgroup's barrier; the others are the trap handler's or named ones. */
    if (self->operand_count &&
        (uint16_t)amd_value(self, self->operands, AMD_AS_BITS).constant != UINT16_MAX)
        return amd_refuse(self);
    if (self->row->implicit & AMD_WRITES_SCC)
        add_answer(self);
    if (self->meaning->detail & AMD_ARRIVES)
        run_add(self->builder, run_arrive_step, NULL);
    if (self->effects->drains)
        run_add(self->builder, run_drain_step, NULL);
    if (self->meaning->detail & AMD_AWAITS)
        run_add(self->builder, run_await_step, NULL);
    return self->next;
}

uint32_t amd_run_nothing(amd_translation *self)
{
    if (self->effects->flags & IR_UNMODELLED)
        return amd_refuse(self);
    if (self->effects->flags & IR_WAITS)
        run_add(self->builder, run_wait_step, NULL);
    if (self->effects->queues)
        run_deliver(self->builder, RUN_NONE, RUN_NONE, self->mask);
    return self->next;
}

uint32_t amd_run_message(amd_translation *self)
{
    return self->effects->classes & C_FREES_VGPRS ? amd_run_nothing(self) : amd_refuse(self);
}

static const run_step *elapse_step(run_wave *wave, const run_step *step)
{
    uint32_t *clock = run_words_of(wave, AMD_CLOCK);
    run_set_pair(clock, run_pair(clock) + run_take_elapsed(wave));
    return step + 1;
}

/* Time passes by reads and instructions, so that runs repeat and a loop that waits for it ends. */
static run_value read_clock(amd_translation *self)
{
    enum { TICKS = 100 };
    run_value clock = run_register(AMD_CLOCK, 2);
    run_add(self->builder, elapse_step, NULL);
    run_assign(self->builder, clock, DO(add_64, clock, run_constant(TICKS)), self->mask);
    return clock;
}

uint32_t amd_run_clock(amd_translation *self)
{
    enum { GET_REALTIME = 131 };
    if (self->operands->kind != AMD_IS_REGISTER ||
        (self->operand_count > 1 && self->operands[1].value != GET_REALTIME))
        return amd_refuse(self);
    run_deliver(self->builder, amd_value(self, self->operands, AMD_AS_BITS), read_clock(self),
                self->mask);
    return self->next;
}

uint32_t amd_run_get_hardware_register(amd_translation *self)
{
    enum { SHADER_CYCLES = 29 };
    amd_hardware_field field = amd_hardware_field_of(self->insn);
    run_value hwreg =
        field.id == SHADER_CYCLES ? read_clock(self) : run_register(AMD_HWREG0 + field.id, 1);
    amd_write(self, self->operands,
              DO(field_u32, hwreg, run_constant(field.start), run_constant(field.width)),
              AMD_AS_BITS);
    return self->next;
}

static const run_step *heed_mode(run_wave *wave, const run_step *step)
{
    amd_heed_mode(wave);
    return step + 1;
}

static uint32_t set_field(amd_translation *self, amd_hardware_field field, run_value value)
{
    run_value hwreg = run_register(AMD_HWREG0 + field.id, 1);
    run_value bits = run_constant((uint32_t)((BIT(field.width) - 1) << field.start));
    run_assign(self->builder, hwreg,
               DO(insert, bits, DO(shl_32, value, run_constant(field.start)), hwreg), self->mask);
    if (hwreg.reg != AMD_MODE)
        return self->next;
    run_add(self->builder, heed_mode, NULL);
    bool reaches_modes =
        field.start + field.width > AMD_INDEXING_BIT && amd_isa_has(self->insn->isa, FEATURE_VSKIP);
    return reaches_modes ? amd_end_block_by_modes(self) : self->next;
}

uint32_t amd_run_set_hardware_register(amd_translation *self)
{
    return set_field(self, amd_hardware_field_of(self->insn),
                     amd_value(self, &self->operands[1], AMD_AS_BITS));
}

uint32_t amd_run_set_mode(amd_translation *self)
{
    return set_field(self,
                     (amd_hardware_field){
                         .id = AMD_MODE - AMD_HWREG0, .start = self->meaning->detail, .width = 4},
                     run_constant(amd_get(self->insn, F_SIMM)));
}
