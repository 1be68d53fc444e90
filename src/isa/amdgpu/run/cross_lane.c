/* The instructions and modifiers that move values between lanes. */
#include "emu/memory/transfer.h"
#include "emu/taint.h"
#include "isa/amdgpu/run/translate.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

enum { ROW = 16, NO_LANE = MOST_LANES };

/* The values of DPP_CTRL. The first three ROW_ values and the last two add an amount of lanes. */
enum {
    LAST_QUAD_PERM = 0xff,
    ROW_SHL = 0x100,
    ROW_SHR = 0x110,
    ROW_ROR = 0x120,
    WAVE_SHL = 0x130,
    WAVE_ROL = 0x134,
    WAVE_SHR = 0x138,
    WAVE_ROR = 0x13c,
    ROW_MIRROR = 0x140,
    ROW_HALF_MIRROR = 0x141,
    ROW_BCAST_15 = 0x142,
    ROW_BCAST_31 = 0x143,
    ROW_SHARE = 0x150,
    ROW_XMASK = 0x160,
};

static uint32_t dpp_source(uint32_t control, uint32_t lane, uint32_t lanes)
{
    uint32_t row = lane / ROW * ROW, within = lane % ROW, amount = control % ROW;
    if (control <= LAST_QUAD_PERM)
        return (lane & ~3U) | (control >> 2 * (lane % 4) & 3);

    bool has_amount = control < WAVE_SHL || control >= ROW_SHARE;
    uint32_t pattern = has_amount ? control - amount : control;
    switch (pattern) {
    case ROW_SHL:
        return within + amount < ROW ? lane + amount : NO_LANE;
    case ROW_SHR:
        return within >= amount ? lane - amount : NO_LANE;
    case ROW_ROR:
        return row + (within - amount) % ROW;
    case WAVE_SHL:
        return lane + 1 < lanes ? lane + 1 : NO_LANE;
    case WAVE_ROL:
        return (lane + 1) % lanes;
    case WAVE_SHR:
        return lane ? lane - 1 : NO_LANE;
    case WAVE_ROR:
        return (lane - 1) % lanes;
    case ROW_MIRROR:
        return lane ^ 15;
    case ROW_HALF_MIRROR:
        return lane ^ 7;
    case ROW_BCAST_15:
        return row ? row - 1 : NO_LANE;
    case ROW_BCAST_31:
        return lane >= 32 ? 31 : NO_LANE;
    case ROW_SHARE:
        return row + amount;
    case ROW_XMASK:
        return lane ^ amount;
    default:
        return NO_LANE;
    }
}

static run_value is_active(amd_translation *self, run_value from)
{
    return run_shuffle(self->builder, run_expand(self->builder, amd_exec(self)), from);
}

static run_value fetch(amd_translation *self, run_value value, run_value from, run_value is_valid)
{
    return run_apply(self->builder, value.words == 1 ? LANE_select_32 : LANE_select_64, is_valid,
                     run_shuffle(self->builder, value, from), run_constant(0));
}

static void write_only_where(amd_translation *self, run_value condition)
{
    run_value lanes = run_temporary(self->builder, 2, true);
    run_ballot(self->builder, lanes, condition, self->mask);
    self->mask = lanes.reg;
}

run_value amd_apply_dpp(amd_translation *self, run_value value)
{
    const amd_insn *insn = self->insn;
    uint32_t word = insn->extra[0], from[MOST_LANES], exists[MOST_LANES], enabled[MOST_LANES];
    bool by_eights = insn->extension == AMD_DPP8;
    bool fetches_inactive =
        by_eights ? amd_get(insn, F_SRC0) == AMD_CODE_DPP8_FETCH_INACTIVE
                  : amd_isa_has(insn->isa, FEATURE_DPP_FETCH_INACTIVE) && amd_extract(word, DPP_FI);

    for (uint32_t lane = 0; lane < insn->wave_size; lane++) {
        from[lane] = by_eights ? (lane & ~7U) | amd_extract_nth(word, DPP8_LANE_SEL, lane % 8,
                                                                DPP8_LANE_SEL.width)
                               : dpp_source(amd_extract(word, DPP_CTRL), lane, insn->wave_size);
        exists[lane] = from[lane] != NO_LANE;
        enabled[lane] = amd_extract(word, DPP_ROW_MASK) >> lane / ROW &
                        amd_extract(word, DPP_BANK_MASK) >> lane / 4 % 4 & 1;
    }

    run_value table = run_table(self->builder, from), is_valid = run_table(self->builder, exists);
    if (!fetches_inactive)
        is_valid = DO(and_32, is_valid, is_active(self, table));
    /* With bound_ctrl a lane that has no source reads 0; without, it does not write. */
    if (!by_eights && amd_extract(word, DPP_BOUND_CTRL))
        write_only_where(self, run_table(self->builder, enabled));
    else if (!by_eights)
        write_only_where(self, DO(and_32, is_valid, run_table(self->builder, enabled)));
    return fetch(self, value, table, is_valid);
}

static run_value operand_value(amd_translation *self, unsigned index)
{
    return amd_value(self, &self->operands[index], AMD_AS_BITS);
}

static run_value lane_named_by(amd_translation *self, unsigned index)
{
    run_value lane = operand_value(self, index);
    self->is_refused |= !run_value_is_uniform(self->builder, lane);
    return DO(and_32, lane, run_constant(self->insn->wave_size - 1U));
}

uint32_t amd_run_read_lane(amd_translation *self)
{
    run_value exec = amd_exec(self), lane;
    if (self->operand_count > 2)
        lane = lane_named_by(self, 2);
    else
        lane = DO(max_i32, exec.words == 1 ? DO(first_low_32, exec) : DO(first_low_64, exec),
                  run_constant(0));
    amd_write(self, self->operands, run_shuffle(self->builder, operand_value(self, 1), lane),
              AMD_AS_BITS);
    return self->next;
}

uint32_t amd_run_write_lane(amd_translation *self)
{
    run_value lanes = DO(shl_64, run_constant(1), lane_named_by(self, 2));
    run_value mask = run_temporary(self->builder, 2, true);
    if (self->is_refused)
        return self->next;
    run_assign(self->builder, mask, lanes, self->mask);
    run_assign(self->builder, operand_value(self, 0), operand_value(self, 1), mask.reg);
    return self->next;
}

uint32_t amd_run_permlane16(amd_translation *self)
{
    enum { FETCHES_INACTIVE = 1, READS_ZERO = 2 };
    uint32_t options = amd_op_sel(self->insn);
    run_value lane = run_lane_numbers(self->builder), within = operand_value(self, 2);
    if (self->operand_count > 3)
        within = DO(shr_u64, DO(join, within, operand_value(self, 3)),
                    DO(shl_32, lane, run_constant(2)));
    run_value from = DO(insert, run_constant(ROW - 1), within,
                        DO(xor_32, lane, run_constant(self->meaning->detail)));
    run_value is_valid = options & FETCHES_INACTIVE ? run_constant(1) : is_active(self, from);
    if (!(options & READS_ZERO))
        write_only_where(self, is_valid);
    amd_write(self, self->operands, fetch(self, operand_value(self, 1), from, is_valid),
              AMD_AS_BITS);
    return self->next;
}

static run_value from_across(amd_translation *self, run_value value, uint32_t distance)
{
    run_value from = DO(xor_32, run_lane_numbers(self->builder), run_constant(distance));
    return run_shuffle(self->builder, value, from);
}

uint32_t amd_run_permlane64(amd_translation *self)
{
    if (self->insn->wave_size == 64)
        amd_write(self, self->operands, from_across(self, operand_value(self, 1), 32), AMD_AS_BITS);
    return self->next;
}

/* The odd rows, or the upper half, of the first register change places with the second's others. */
uint32_t amd_run_swap_rows(amd_translation *self)
{
    uint32_t distance = self->meaning->detail;
    run_value first = operand_value(self, 0), second = operand_value(self, 1);
    run_value is_upper = DO(and_32, run_lane_numbers(self->builder), run_constant(distance));
    run_value new_first = DO(select_32, is_upper, from_across(self, second, distance), first);
    run_value new_second = DO(select_32, is_upper, second, from_across(self, first, distance));
    amd_write(self, &self->operands[1], new_second, AMD_AS_BITS);
    amd_write(self, &self->operands[0], new_first, AMD_AS_BITS);
    return self->next;
}

uint32_t amd_run_swap(amd_translation *self)
{
    run_value values[2];
    amd_form form = self->meaning->result;
    for (unsigned i = 0; i < 2; i++)
        values[i] = run_copy(
            self->builder, amd_widen(self, operand_value(self, i), form, self->operands[i].marks));
    for (unsigned i = 0; i < 2; i++) {
        run_value to = operand_value(self, i), value = values[!i];
        if (form == AMD_AS_U16)
            value =
                self->operands[i].marks & AMD_HIGH ? DO(pack, to, value) : DO(keep_high, value, to);
        amd_write(self, &self->operands[i], value, AMD_AS_BITS);
    }
    return self->next;
}

static uint32_t swizzle_source(uint32_t pattern, uint32_t lane, unsigned isa)
{
    uint32_t mask = amd_extract(pattern, SWIZZLE_AND_MASK);
    uint32_t within = lane % 32, from = 0;
    if (pattern >= SWIZZLE_FFT_MODE && amd_isa_has(isa, FEATURE_SWIZZLE_ROTATE_FFT)) {
        for (unsigned bit = 0; bit < 5; bit++)
            from |= (within >> bit & 1) << (4 - bit);
        from = from >> __builtin_popcount(mask) | (within & mask);
    } else if (pattern >= SWIZZLE_ROTATE_MODE && amd_isa_has(isa, FEATURE_SWIZZLE_ROTATE_FFT)) {
        uint32_t size = amd_extract(pattern, SWIZZLE_ROTATE_SIZE);
        uint32_t step = amd_extract(pattern, SWIZZLE_ROTATE_DIRECTION) ? -size : size;
        from = (within & mask) | ((within + step) & ~mask);
    } else if (pattern >= SWIZZLE_QUAD_MODE) {
        from = dpp_source(pattern & 0xff, within, 32);
    } else {
        from = ((within & mask) | amd_extract(pattern, SWIZZLE_OR_MASK)) ^
               amd_extract(pattern, SWIZZLE_XOR_MASK);
    }
    return lane - within + from % 32;
}

uint32_t amd_run_swizzle(amd_translation *self)
{
    uint32_t from[MOST_LANES];
    for (uint32_t lane = 0; lane < MOST_LANES; lane++)
        from[lane] = swizzle_source(amd_get(self->insn, F_SWIZZLE), lane, self->insn->isa);
    run_value table = run_table(self->builder, from);
    run_deliver(self->builder, operand_value(self, 0),
                fetch(self, operand_value(self, 1), table, is_active(self, table)), self->mask);
    return self->next;
}

static run_value addressed_lane(amd_translation *self)
{
    const amd_insn *insn = self->insn;
    run_value address = DO(add_32, operand_value(self, 1), run_constant(amd_get(insn, F_OFFSET)));
    run_value lane = DO(shr_u32, address, run_constant(2));

    if (insn->wave_size == 64 && amd_isa_has(insn->isa, FEATURE_PERMUTE_WITHIN_HALVES))
        return DO(insert, run_constant(31), lane, run_lane_numbers(self->builder));
    return lane;
}

uint32_t amd_run_bpermute(amd_translation *self)
{
    run_value from = addressed_lane(self);
    run_value is_valid = self->meaning->detail ? run_constant(1) : is_active(self, from);
    run_deliver(self->builder, operand_value(self, 0),
                fetch(self, operand_value(self, 2), from, is_valid), self->mask);
    return self->next;
}

/* Gives each lane the last active lane that names it, or NO_LANE. */
static const run_step *find_senders(run_wave *wave, const run_step *step)
{
    const uint32_t *to = run_locate(wave, step->sources[0]);
    uint32_t *from = run_locate(wave, step->result);
    run_taint taint =
        run_taint_within(run_taint_of(wave, step->sources[0].reg), run_lanes_of(wave, step));
    run_taint_set(wave, step->result.reg, run_taint_everywhere(taint), UINT64_MAX);
    wave->simd->fill(from, NO_LANE, wave->lanes);
    EACH_LANE (lane, run_lanes_of(wave, step))
        from[to[lane] % wave->lanes] = (uint32_t)lane;
    return step + 1;
}

uint32_t amd_run_permute(amd_translation *self)
{
    run_builder *builder = self->builder;
    run_value to = addressed_lane(self), from = run_temporary(builder, 1, false);
    run_step *step = run_add(builder, find_senders, NULL);
    step->sources[0] = run_operand_of(builder, to, 1);
    step->result = run_operand_of(builder, from, 1);
    step->mask = AMD_EXEC;
    run_value is_valid = DO(ne_u32, from, run_constant(NO_LANE));
    run_deliver(builder, operand_value(self, 0),
                fetch(self, operand_value(self, 2), from, is_valid), self->mask);
    return self->next;
}
