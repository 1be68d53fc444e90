/* Registers that are chosen by an index in m0. */
#include "amdgpu/run/translate.h"
#include "run/taint.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

/*
 * Runs the move that follows this step with one of its operands displaced. number is 1 if that is
 * the result. Past the end of the registers a read gets the first of them, and a write is dropped.
 */
static const run_step *displace_move(run_wave *wave, const run_step *step)
{
    run_step move = step[1];
    run_operand *moved = step->number ? &move.result : &move.sources[0];
    uint32_t index = *run_locate(wave, step->sources[0]), words = moved->span == UINT32_MAX ? 2 : 1;
    uint32_t first = moved->reg / RUN_BANK_OF_ROWS * RUN_BANK_OF_ROWS;
    uint32_t end = first ? first + RUN_BANK_OF_ROWS : AMD_SCC;
    run_taint taint = run_taint_by_lane(wave, step->sources[0].reg, step->sources[0].span != 0);
    run_taint_use(wave, step->insn, taint, UINT64_MAX, "chooses a register");
    bool is_inside = range_fits((uint64_t)moved->reg + index, words, end);
    if (!is_inside && step->number)
        return step + 2;
    moved->reg = is_inside ? moved->reg + index : first;
    moved->at = run_offset_of(wave->program, moved->reg) * sizeof(uint32_t);

    /* So that a missing wait is judged by the register that is really touched. */
    run_insn insn = *step->insn;
    ir_operand touched = {moved->reg,     0,
                          (uint8_t)words, step->number ? IR_WRITE : IR_READ,
                          IR_BOTH_HALVES, IR_IMPLICIT};
    insn.effects.operands = &touched;
    insn.effects.operand_count = 1;
    move.insn = &insn;
    move.execute(wave, &move);
    wave->last_examined = NULL;
    for (uint32_t reg = move.result.reg; taint.guessed && reg < move.result.reg + words; reg++)
        run_taint_set(wave, reg, run_taint_union(run_taint_of(wave, reg), taint), UINT64_MAX);
    return step + 2;
}

static void add_displaced_move(amd_translation *self, run_value to, run_value from, run_value index,
                               bool of_result)
{
    run_builder *builder = self->builder;
    run_operand operand = run_operand_of(builder, index, 1);
    run_step *step = run_add(builder, displace_move, NULL);
    step->sources[0] = operand;
    step->number = of_result;
    run_assign(builder, to, from, of_result ? self->mask : builder->program->every_lane);
}

run_value amd_read_indexed(amd_translation *self, run_value first, run_value index)
{
    run_value value = run_temporary(self->builder, first.words, first.reg < AMD_V0);
    add_displaced_move(self, value, first, index, false);
    /* The move has to stay as it is, so the value is not its result. */
    return run_copy(self->builder, value);
}

void amd_write_indexed(amd_translation *self, run_value first, run_value index, run_value value)
{
    if (first.reg >= AMD_V0)
        value = run_rows(self->builder, value, first.words);
    run_will_write(self->builder, first.reg, RUN_BANK_OF_ROWS - first.reg % RUN_BANK_OF_ROWS);
    add_displaced_move(self, first, value, index, true);
}

uint32_t amd_run_move_indexed(amd_translation *self)
{
    run_value from = run_register(AMD_M0, 1), to = from;
    run_value value = amd_value(self, &self->operands[1], AMD_AS_BITS);
    bool reads_indexed = self->row->traits & T_INDEXED_SOURCE;
    if (self->insn->extension != AMD_PLAIN || self->operands[0].kind != AMD_IS_REGISTER ||
        (reads_indexed && self->operands[1].kind != AMD_IS_REGISTER))
        return amd_refuse(self);
    if (self->meaning->detail) {
        to = DO(extract_u32, from, run_constant(self->meaning->detail), run_constant(10));
        from = DO(and_32, from, run_constant(0x3ff));
    }
    if (reads_indexed)
        value = amd_read_indexed(self, value, from);
    if (self->row->traits & T_INDEXED_RESULT)
        amd_write_indexed(self, amd_value(self, self->operands, AMD_AS_BITS), to, value);
    else
        amd_write(self, self->operands, value, AMD_AS_BITS);
    return self->next;
}

/* The mode changes what the next instructions mean, so they are translated along with it. */
uint32_t amd_run_set_index(amd_translation *self)
{
    uint32_t mode = self->operands[1].value & 15, address = self->next;
    run_value index = DO(and_32, amd_value(self, self->operands, AMD_AS_BITS), run_constant(0xff));
    run_assign(self->builder, run_register(AMD_M0, 1), DO(or_32, index, run_constant(mode << 12)),
               self->mask);
    amd_insn insn;
    while (address != RUN_BLOCK_ENDS && amd_kernel_decode(self->kernel, address, &insn) &&
           !g_str_has_prefix(insn.row->mnemonic, "s_set_gpr_idx_o")) {
        if (insn.row->flow != IR_NEXT)
            return run_refuse(self->builder,
                              "the emulator lacks branches while register indexing is on");
        address = amd_translate_indexed(self->builder, address, mode);
    }
    return address;
}
