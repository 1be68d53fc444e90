/* Reads the sources of ALU instructions and writes their results, with every modifier. */
#include "emu/lanes/numbers.h"
#include "emu/state.h"
#include "isa/amdgpu/run/translate.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

enum { SDWA_WORD_0 = 4, SDWA_EXTENDS = 1, SDWA_PRESERVES = 2 };

static uint64_t inline_float(const amd_translation *self, const amd_operand *operand, amd_form form)
{
    static const double values[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
    double value = values[operand->value - AMD_CODE_FIRST_FLOAT];
    unsigned type = operand->spec->type;
    bool is_pair = type == AMD_F16X2 || type == AMD_BF16X2;
    /* A dot product with no op_sel to copy the constant with gets it in both halves. */
    uint32_t halves =
        is_pair && self->row->classes & C_DOT && !amd_isa_has(self->insn->isa, FEATURE_DOT_OP_SEL)
            ? 0x10001
            : 1;
    if (type == AMD_I64 || type == AMD_F64)
        return bits_of_double(value);
    if (type == AMD_BF16 || type == AMD_BF16X2)
        return (uint64_t)(bits_of_float((float)value) >> 16) * halves;
    if (form == AMD_AS_F16 || (form != AMD_AS_FLOAT && (type == AMD_F16 || is_pair)))
        return (uint64_t)narrow(value, 5, 10) * halves;
    return bits_of_float((float)value);
}

static run_value value_of_code(amd_translation *self, const amd_operand *operand, amd_form form)
{
    uint32_t code = operand->value;
    if (amd_is_integer_code(code))
        return run_constant((uint64_t)(int64_t)amd_integer_of_code(code));
    if (code >= AMD_CODE_FIRST_FLOAT && code <= AMD_CODE_INVERSE_TWO_PI)
        return run_constant(inline_float(self, operand, form));

    /* The base and the limit of the shared aperture, and then those of the private one. */
    uint32_t aperture = code - AMD_CODE_SHARED_BASE;
    if (aperture < 4) {
        uint64_t base = run_address_of(aperture < 2 ? RUN_SHARED_REGION : RUN_PRIVATE_REGION);
        return run_constant(aperture % 2 ? base | UINT32_MAX : base);
    }

    run_value flag = run_register(AMD_SCC, 1);
    run_value lanes =
        run_register(code == AMD_CODE_VCCZ ? AMD_VCC : AMD_EXEC, amd_exec(self).words);
    if (code == AMD_CODE_VCCZ || code == AMD_CODE_EXECZ)
        flag = lanes.words == 1 ? DO(is_zero_32, lanes) : DO(is_zero_64, lanes);
    else
        self->is_refused |= code != AMD_CODE_SCC;
    return DO(join, flag, run_constant(0));
}

run_value amd_value(amd_translation *self, const amd_operand *operand, amd_form form)
{
    uint64_t value = operand->value;
    switch (operand->kind) {
    case AMD_IS_REGISTER:
        return run_register(operand->value, MIN(operand->count, 2));
    case AMD_IS_CODE:
        return value_of_code(self, operand, form);
    case AMD_IS_LITERAL:
        if (operand->spec->type == AMD_F64)
            return run_constant(value << 32);
        return run_constant(form == AMD_AS_SIGNED ? (uint64_t)(int32_t)value : value);
    case AMD_IS_NUMBER:
        if (operand->spec->field == F_SIMM && !(self->row->traits & T_UNSIGNED_IMMEDIATE))
            value = (uint32_t)sign_extend(operand->value, 16);
        return run_constant(value);
    default:
        return run_constant(0);
    }
}

static run_value change_sign(amd_translation *self, run_value value, unsigned marks, unsigned bit)
{
    run_value sign = run_constant(BIT(bit)), rest = run_constant(~BIT(bit));
    switch (marks & (AMD_NEG | AMD_ABS)) {
    case AMD_NEG:
        return bit < 32 ? DO(xor_32, value, sign) : DO(xor_64, value, sign);
    case AMD_ABS:
        return bit < 32 ? DO(and_32, value, rest) : DO(and_64, value, rest);
    case AMD_NEG | AMD_ABS:
        return bit < 32 ? DO(or_32, value, sign) : DO(or_64, value, sign);
    default:
        return value;
    }
}

run_value amd_widen(amd_translation *self, run_value value, amd_form form, unsigned marks)
{
    bool high = marks & AMD_HIGH;
    switch (form) {
    case AMD_AS_U16:
        return change_sign(self, high ? DO(high_u16, value) : DO(low_u16, value), marks, 15);
    case AMD_AS_I16:
        return high ? DO(high_i16, value) : DO(low_i16, value);
    case AMD_AS_F16:
        value = DO(f32_of_f16, high ? DO(high_u16, value) : value);
        break;
    case AMD_AS_BF16:
        value = high ? DO(keep_high, run_constant(0), value) : DO(pack, run_constant(0), value);
        break;
    default:
        value = high ? DO(high_u16, value) : value;
    }
    return change_sign(self, value, marks, 31);
}

static run_value select_part(amd_translation *self, run_value value, uint32_t select, bool extends)
{
    if (select == AMD_SDWA_DWORD)
        return value;
    if (select >= SDWA_WORD_0) {
        amd_form form = extends ? AMD_AS_I16 : AMD_AS_U16;
        return amd_widen(self, value, form, select > SDWA_WORD_0 ? AMD_HIGH : 0);
    }

    /* The byte's half is taken first, so that nothing undefined in the other half taints it. */
    value = amd_widen(self, value, AMD_AS_U16, select / 2 ? AMD_HIGH : 0);
    return run_apply(self->builder, extends ? LANE_extract_i32 : LANE_extract_u32, value,
                     run_constant(select % 2 * UINT64_C(8)), run_constant(8));
}

/* A dot product's source, whose modifiers are laid out as those of packed instructions are. */
static run_value dot_source(amd_translation *self, run_value value, unsigned type, int source)
{
    const amd_insn *insn = self->insn;
    uint32_t low = amd_get(insn, F_NEG) >> source & 1, high = amd_get(insn, F_ABS) >> source & 1;
    if (type == AMD_F32)
        return change_sign(self, value, low * AMD_NEG | high * AMD_ABS, 31);
    if (type != AMD_F16X2 && type != AMD_BF16X2 && type != AMD_I16X2)
        return value;
    unsigned first = amd_op_sel(insn) >> source & 1, second = amd_op_sel_hi(insn) >> source & 1;
    if (amd_isa_has(insn->isa, FEATURE_DOT_OP_SEL) && insn->row->modifiers & BIT(F_OP_SEL_HI) &&
        (first || !second)) {
        run_value for_low = first ? DO(high_u16, value) : value;
        run_value for_high = second ? DO(high_u16, value) : value;
        value = DO(pack, for_low, for_high);
    }
    return low | high ? DO(xor_32, value, run_constant(low << 15 | high << 31)) : value;
}

run_value amd_source(amd_translation *self, const amd_operand *operand, amd_form form)
{
    const amd_insn *insn = self->insn;
    int source = amd_source_number(operand->spec);
    unsigned marks = operand->marks;
    run_value value = amd_value(self, operand, form);
    if (source == 0 && (insn->extension == AMD_DPP || insn->extension == AMD_DPP8))
        value = amd_apply_dpp(self, value);
    if (source >= 0 && insn->format->kind == AMD_VOP3P)
        return dot_source(self, value, operand->spec->type, source);
    if (source >= 0 && source < 2 && insn->extension == AMD_SDWA)
        value = select_part(self, value, amd_sdwa_source_select(insn, source), marks & AMD_SEXT);
    else if (source >= 0 && operand->spec->flags & AMD_IS_16_BIT && amd_op_sel(insn) >> source & 1)
        marks |= AMD_HIGH;
    if (operand->spec->count == 2)
        return change_sign(self, value, marks, 63);
    if (operand->spec->type == AMD_F16X2 || operand->spec->type == AMD_BF16X2)
        return change_sign(self, change_sign(self, value, marks, 15), marks, 31);
    return amd_widen(self, value, form, marks);
}

bool amd_clamps(const amd_translation *self)
{
    const amd_insn *insn = self->insn;
    /* In the oldest encoding a scalar result takes the place of the clamp bit. */
    if (!amd_isa_has(insn->isa, FEATURE_CLAMP_WITH_CARRY) && amd_operand_in(self, F_SDST))
        return false;
    return insn->extension == AMD_SDWA ? amd_extract(insn->extra[0], SDWA_CLAMP)
                                       : amd_modifier(insn, F_CLAMP);
}

static run_value scale_output(amd_translation *self, run_value value, bool is_single,
                              unsigned words)
{
    static const double scales[] = {1, 2, 4, 0.5};
    const amd_insn *insn = self->insn;
    bool in_extension = insn->extension == AMD_SDWA && amd_isa_has(insn->isa, FEATURE_SDWA_OMOD);
    uint32_t omod =
        in_extension ? amd_extract(insn->extra[0], SDWA_OMOD) : amd_modifier(insn, F_OMOD);
    if (!omod || self->kernel->ignores_omod[!is_single])
        return value;
    return words == 2 ? DO(mul_f64, value, run_constant(bits_of_double(scales[omod])))
                      : DO(mul_f32, value, run_constant(bits_of_float((float)scales[omod])));
}

run_value amd_finish(amd_translation *self, run_value value, amd_form form, unsigned words)
{
    if (form == AMD_AS_FLOAT || form == AMD_AS_F16) {
        value = scale_output(self, value, form == AMD_AS_FLOAT && words == 1, words);
        if (amd_clamps(self))
            value = words == 2 ? DO(saturate_f64, value) : DO(saturate_f32, value);
        return form == AMD_AS_F16 ? DO(f16_of_f32, value) : value;
    }
    if (form < AMD_AS_U16 || !amd_clamps(self) || self->meaning->clamp.terms ||
        self->meaning->sources[0] > AMD_AS_I16 || self->meaning->sources[0] < AMD_AS_U16)
        return value;
    value = DO(max_i32, value, run_constant(form == AMD_AS_I16 ? (uint64_t)INT16_MIN : 0));
    return DO(min_i32, value, run_constant(form == AMD_AS_I16 ? INT16_MAX : UINT16_MAX));
}

static run_value place_by_sdwa(amd_translation *self, run_value value, run_value old)
{
    uint32_t select = amd_sdwa_result_select(self->insn),
             rest = amd_extract(self->insn->extra[0], SDWA_DST_UNUSED);
    uint32_t width = select >= SDWA_WORD_0 ? 16 : 8, start = select % SDWA_WORD_0 * width;
    if (rest == SDWA_EXTENDS)
        return DO(shl_32, DO(signed_bits, value, run_constant(width)), run_constant(start));
    old = rest == SDWA_PRESERVES ? old : run_constant(0);
    if (width == 16)
        return start ? DO(pack, old, value) : DO(keep_high, value, old);
    return DO(insert, run_constant(0xffU << start),
              DO(shl_32, DO(low_u16, value), run_constant(start)), old);
}

static run_value place_half(amd_translation *self, run_value value, run_value old, amd_form form)
{
    const ir_operand *written = ir_writer(self->effects, old.reg);
    unsigned halves = old.reg >= AMD_V0 ? written->halves : IR_BOTH_HALVES;
    if (halves == IR_BOTH_HALVES && self->row->traits & T_KEEPS_RESULT)
        halves = amd_op_sel(self->insn) & 8 ? IR_HIGH_HALF : IR_LOW_HALF;
    if (halves == IR_BOTH_HALVES)
        return form == AMD_AS_F16 ? value : DO(low_u16, value);
    return halves == IR_HIGH_HALF ? DO(pack, old, value) : DO(keep_high, value, old);
}

void amd_write(amd_translation *self, const amd_operand *operand, run_value value, amd_form form)
{
    if (operand->kind != AMD_IS_REGISTER)
        return;
    run_value to = run_register(operand->value, operand->count);
    if (self->insn->extension == AMD_SDWA && amd_sdwa_result_select(self->insn) != AMD_SDWA_DWORD)
        value = place_by_sdwa(self, value, to);
    else if (form >= AMD_AS_U16)
        value = place_half(self, value, to, form);
    /* An instruction with a scalar result reads scalar sources; with others it has no meaning. */
    if (to.reg < AMD_V0 && !run_value_is_uniform(self->builder, value))
        self->is_refused = true;
    else
        run_assign(self->builder, to, value, self->mask);
}
