/* The instructions whose meaning is a formula. */
#include "emu/lanes/numbers.h"
#include "isa/amdgpu/run/translate.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

typedef struct {
    const amd_operand *result, *flag, *condition, *sources[3];
} parts;

static parts parts_of(const amd_translation *self)
{
    parts found = {0};
    size_t count = 0;
    for (const amd_operand *operand = self->operands;
         operand < self->operands + self->operand_count; operand++) {
        bool is_mask = operand->spec->type == AMD_MASK;
        if (operand->access & AMD_WRITE)
            *(is_mask ? &found.flag : &found.result) = operand;
        else
            *(is_mask ? &found.condition : &found.sources[count++]) = operand;
    }
    return found;
}

static bool is_scalar(const amd_translation *self)
{
    return self->row->classes & C_SALU;
}

static void set_modes(amd_translation *self)
{
    const amd_meaning *meaning = self->meaning;
    run_builder *builder = self->builder;
    builder->is_half = meaning->sources[0] == AMD_AS_F16;
    if (meaning->rounds_to_zero) {
        builder->mode = RUN_ROUND_TO_ZERO << RUN_NOT_SINGLE;
        builder->modes_heeded &= (uint8_t) ~(RUN_ROUNDING << RUN_NOT_SINGLE);
    }
}

static void add_constant_inputs(const amd_translation *self, run_value inputs[AMD_INPUTS])
{
    const amd_insn *insn = self->insn;
    uint32_t swapped_byte = amd_modifier(insn, F_SOURCE_BYTE);
    bool is_fnuz = amd_isa_has(insn->isa, FEATURE_FNUZ_FP8);
    inputs[AMD_IN_OP_SEL] = run_constant(amd_op_sel(insn));
    inputs[AMD_IN_NEG] = run_constant(amd_get(insn, F_NEG));
    inputs[AMD_IN_BYTE] =
        run_constant((amd_op_sel(insn) & 3) | swapped_byte >> 1 | (swapped_byte & 1) << 1);
    inputs[AMD_IN_TRUTH_TABLE] = run_constant(amd_get(insn, F_BITOP3) << 6 |
                                              amd_get(insn, F_ABS) << 3 | amd_get(insn, F_NEG));
    inputs[AMD_IN_FP8] = run_constant(is_fnuz ? SMALL_E4M3_FNUZ : SMALL_E4M3);
    inputs[AMD_IN_BF8] = run_constant(is_fnuz ? SMALL_E5M2_FNUZ : SMALL_E5M2);
}

static run_value condition_of(amd_translation *self, const amd_operand *named)
{
    if (is_scalar(self))
        return run_register(AMD_SCC, 1);
    return run_expand(self->builder, named ? amd_value(self, named, AMD_AS_BITS)
                                           : run_register(AMD_VCC, amd_exec(self).words));
}

static void gather_inputs(amd_translation *self, const parts *named, unsigned wanted,
                          run_value inputs[AMD_INPUTS])
{
    const amd_meaning *meaning = self->meaning;
    set_modes(self);
    for (size_t i = 0; i < 3 && named->sources[i]; i++)
        inputs[i] = amd_source(self, named->sources[i], meaning->sources[i]);
    if (wanted & BIT(AMD_IN_OLD_RESULT)) {
        g_assert(named->result);
        bool high = named->result->marks & AMD_HIGH ||
                    (meaning->result == AMD_AS_F16 && amd_op_sel(self->insn) & 8);
        inputs[AMD_IN_OLD_RESULT] = amd_widen(self, amd_value(self, named->result, AMD_AS_BITS),
                                              meaning->result, high ? AMD_HIGH : 0);
    }
    if (wanted & BIT(AMD_IN_CONDITION))
        inputs[AMD_IN_CONDITION] = condition_of(self, named->condition);
    if (wanted & BIT(AMD_IN_LANE))
        inputs[AMD_IN_LANE] = run_lane_numbers(self->builder);
    if (wanted >= BIT(AMD_IN_OP_SEL))
        add_constant_inputs(self, inputs);
}

static amd_formula formula_for_value(const amd_translation *self)
{
    return amd_clamps(self) && self->meaning->clamp.terms ? self->meaning->clamp
                                                          : self->meaning->value;
}

static run_value compute(amd_translation *self, const parts *named, const run_value *inputs)
{
    g_assert(named->result);
    run_value value = run_formula(self->builder, formula_for_value(self).terms, inputs);
    return amd_finish(self, value, self->meaning->result, named->result->spec->count);
}

static void write_lanes(amd_translation *self, const amd_operand *to, run_value condition)
{
    if (to && to->kind == AMD_IS_REGISTER)
        run_ballot(self->builder, run_register(to->value, to->count), condition, self->mask);
}

uint32_t amd_run_alu(amd_translation *self)
{
    parts named = parts_of(self);
    amd_formula flag = self->meaning->flag;
    run_value inputs[AMD_INPUTS] = {{0}}, condition = RUN_NONE;
    bool sets_scc = self->row->implicit & AMD_WRITES_SCC;
    if (!sets_scc && !(named.flag && named.flag->kind == AMD_IS_REGISTER))
        flag = (amd_formula){0};
    gather_inputs(self, &named, formula_for_value(self).inputs | flag.inputs, inputs);

    /* The result may overwrite a source, so a flag is of the sources or else of the result. */
    bool is_of_result = flag.inputs & BIT(AMD_IN_RESULT);
    if (flag.terms && !is_of_result)
        condition = run_formula(self->builder, flag.terms, inputs);
    /* Where the value does not read SCC, the flag can go there at once. */
    if (sets_scc && condition.words && !(flag.inputs & BIT(AMD_IN_CONDITION))) {
        run_assign(self->builder, run_register(AMD_SCC, 1), condition, self->mask);
        flag.terms = NULL;
    }

    if (named.result) {
        inputs[AMD_IN_RESULT] = compute(self, &named, inputs);
        amd_write(self, named.result, inputs[AMD_IN_RESULT], self->meaning->result);
        if (named.result->kind == AMD_IS_REGISTER)
            inputs[AMD_IN_RESULT] = amd_value(self, named.result, AMD_AS_BITS);
    }

    if (is_of_result)
        condition = run_formula(self->builder, flag.terms, inputs);
    if (flag.terms && sets_scc)
        run_assign(self->builder, run_register(AMD_SCC, 1), condition, self->mask);
    else if (flag.terms)
        write_lanes(self, named.flag, condition);
    return self->next;
}

/* Both halves read their sources before either writes. */
uint32_t amd_run_pair(amd_translation *self)
{
    const amd_insn *insn = self->insn;
    amd_translation halves[2] = {*self, *self};
    run_value values[2];
    halves[0].operand_count = insn->first_of_second;
    halves[1].row = insn->second_row;
    halves[1].meaning = amd_meaning_of(insn->second_row);
    halves[1].operands += insn->first_of_second;
    halves[1].operand_count -= insn->first_of_second;
    for (size_t i = 0; i < 2; i++) {
        parts named = parts_of(&halves[i]);
        run_value inputs[AMD_INPUTS] = {{0}};
        gather_inputs(&halves[i], &named, halves[i].meaning->value.inputs, inputs);
        values[i] = compute(&halves[i], &named, inputs);
        if (i == 0 && values[0].reg == halves[1].operands->value && !values[0].is_constant)
            values[0] = run_copy(self->builder, values[0]);
    }
    for (size_t i = 2; i-- > 0;) {
        amd_write(&halves[i], halves[i].operands, values[i], AMD_AS_BITS);
        self->is_refused |= halves[i].is_refused;
    }
    return self->next;
}

uint32_t amd_run_compare(amd_translation *self)
{
    parts named = parts_of(self);
    run_value inputs[AMD_INPUTS] = {{0}};
    gather_inputs(self, &named, 0, inputs);
    run_value condition = run_formula(self->builder, self->meaning->value.terms, inputs);
    write_lanes(self, named.flag, condition);
    if (self->row->classes & C_CMPX)
        run_ballot(self->builder, amd_exec(self), condition, self->mask);
    return self->next;
}

static run_value packed_source(amd_translation *self, const amd_operand *operand, amd_form form)
{
    g_assert(operand);
    run_value value = amd_value(self, operand, form);
    bool is_moved = self->insn->extension == AMD_DPP || self->insn->extension == AMD_DPP8;
    self->is_refused |= self->insn->extension == AMD_SDWA;
    return is_moved && amd_source_number(operand->spec) == 0 ? amd_apply_dpp(self, value) : value;
}

static run_value packed_half(amd_translation *self, const parts *named, const run_value *packed,
                             unsigned half)
{
    const amd_insn *insn = self->insn;
    g_assert(named->result);
    bool has_selects = insn->format->kind == AMD_VOP3P, is_wide = named->result->count == 2;
    uint32_t selects = -half, negates = 0;
    if (has_selects) {
        selects = half ? amd_op_sel_hi(insn) : amd_op_sel(insn);
        /* The bits of abs serve as neg_hi. */
        negates = amd_get(insn, half ? F_ABS : F_NEG);
    }
    run_value inputs[AMD_INPUTS] = {{0}};
    if (self->row->traits & T_ONE_PART_EACH)
        return run_copy(self->builder, run_word(packed[half], amd_op_sel(insn) >> half & 1));
    for (unsigned i = 0; i <= AMD_IN_OLD_RESULT; i++) {
        unsigned high = selects >> i & 1, marks = negates >> i & 1 ? AMD_NEG : 0;
        if (packed[i].words)
            inputs[i] = is_wide ? amd_widen(self, run_word(packed[i], high), AMD_AS_FLOAT, marks)
                                : amd_widen(self, packed[i], self->meaning->result,
                                            marks | high * AMD_HIGH);
    }
    run_value value = run_formula(self->builder, formula_for_value(self).terms, inputs);
    return amd_finish(self, value, self->meaning->result, 1);
}

uint32_t amd_run_packed(amd_translation *self)
{
    parts named = parts_of(self);
    run_value packed[AMD_IN_OLD_RESULT + 1] = {{0}};
    run_value to = amd_value(self, named.result, AMD_AS_BITS);
    set_modes(self);
    for (size_t i = 0; i < 3 && named.sources[i]; i++)
        packed[i] = packed_source(self, named.sources[i], self->meaning->result);
    if (self->meaning->value.inputs & BIT(AMD_IN_OLD_RESULT))
        packed[AMD_IN_OLD_RESULT] = to;
    run_value low = packed_half(self, &named, packed, 0);
    run_value high = packed_half(self, &named, packed, 1);
    if (to.words == 2)
        run_assign(self->builder, run_word(to, 1), high, self->mask);
    run_assign(self->builder, run_word(to, 0), to.words == 2 ? low : DO(pack, low, high),
               self->mask);
    return self->next;
}

uint32_t amd_run_mixed(amd_translation *self)
{
    const amd_insn *insn = self->insn;
    parts named = parts_of(self);
    run_value inputs[AMD_INPUTS] = {{0}};
    for (unsigned i = 0; i < 3; i++) {
        amd_form form = amd_op_sel_hi(insn) >> i & 1 ? AMD_AS_F16 : AMD_AS_FLOAT;
        unsigned marks = (amd_get(insn, F_NEG) >> i & 1) * AMD_NEG |
                         (amd_get(insn, F_ABS) >> i & 1) * AMD_ABS |
                         (form == AMD_AS_F16 && amd_op_sel(insn) >> i & 1 ? AMD_HIGH : 0);
        inputs[i] = amd_widen(self, packed_source(self, named.sources[i], form), form, marks);
    }
    amd_write(self, named.result, compute(self, &named, inputs), self->meaning->result);
    return self->next;
}

uint32_t amd_run_exec(amd_translation *self)
{
    run_value exec = run_register(AMD_EXEC, self->operands->spec->count);
    run_value inputs[AMD_INPUTS] = {amd_value(self, &self->operands[1], AMD_AS_BITS), exec};
    run_value old = run_copy(self->builder, exec);
    run_assign(self->builder, exec, run_formula(self->builder, self->meaning->value.terms, inputs),
               self->mask);
    run_assign(self->builder, run_register(AMD_SCC, 1),
               exec.words == 1 ? DO(nonzero_32, exec) : DO(nonzero_64, exec), self->mask);
    amd_write(self, self->operands, self->row->flags & IR_SAVES_LANES ? old : exec, AMD_AS_BITS);
    return self->next;
}
