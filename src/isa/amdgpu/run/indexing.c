/*
 * Instructions whose meaning depends on m0, on GPR indexing or on VSKIP.
 *
 * Code has two translations: the plain one, and one for while either mode is on, in which a guard
 * stands before each vector instruction. A movrel has a guard in both. For each index that it
 * meets, the guard has the instruction translated again, with the registers that are really
 * touched.
 */
#include "emu/steps.h"
#include "emu/taint.h"
#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/run/translate.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

enum { MOST_INDEXED = 6, FAR_INDEX = 256, INDEX_BITS = 9, BUCKETS = 16 };

#define BOTH_MODES (1U << AMD_INDEXING_BIT | 1U << AMD_VSKIP_BIT)

typedef struct variant {
    uint64_t indices; /* INDEX_BITS for each operand */
    const run_step *steps;
    const struct variant *next;
} variant;

typedef struct {
    amd_insn insn;
    amd_index_rule rules[MOST_INDEXED];
    uint32_t m0_bits; /* that the rules look at */
    _Atomic(const variant *) variants[BUCKETS];
} guard;

static void guess_results(run_wave *wave, const run_insn *insn, run_taint cause)
{
    IR_EACH_OPERAND (operand, &insn->effects) {
        for (uint32_t reg = operand->reg;
             operand->access & IR_WRITE && reg < operand->reg + operand->count; reg++) {
            run_taint guess = {.guessed = run_is_uniform(wave->program, reg) ? UINT32_MAX
                                                                             : wave->all_lanes,
                               .inputs = cause.inputs};
            run_taint_set(wave, reg, run_taint_union(run_taint_of(wave, reg), guess), UINT64_MAX);
        }
    }
}

static run_taint taint_of_bits(const run_wave *wave, uint32_t reg, uint32_t bits)
{
    return run_taint_everywhere(run_taint_within(run_taint_of(wave, reg), bits));
}

/* Ends a variant. Its detail is the guard's step, whose number counts the plain steps to pass over.
 */
static const run_step *resume_step(run_wave *wave, const run_step *step)
{
    const run_step *origin = step->detail;
    run_taint index = taint_of_bits(wave, AMD_M0, ((const guard *)origin->detail)->m0_bits);
    if (index.guessed)
        guess_results(wave, step->insn, index);
    return origin + origin->number;
}

/* Past the end of the registers a read gets the first of them. Returns false for such a write. */
static bool displace(amd_insn *insn, uint64_t indices)
{
    for (unsigned i = 0; i < MOST_INDEXED; i++, indices >>= INDEX_BITS) {
        amd_operand *operand = &insn->operands[i];
        uint32_t index = bit_field((uint32_t)indices, 0, INDEX_BITS);
        if (!index ||
            range_fits(operand->value + index, operand->count, amd_end_of_file(operand->value)))
            operand->value += index;
        else if (operand->access & AMD_WRITE)
            return false;
        else
            operand->value = operand->value >= AMD_V0 ? AMD_V0 : 0;
    }
    return true;
}

static const variant *find_variant(const variant *first, uint64_t indices)
{
    while (first && first->indices != indices)
        first = first->next;
    return first;
}

/* The caller holds the program's lock. */
static variant *translate_variant(run_program *program, const run_step *origin, uint64_t indices)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(run_step));
    run_builder builder = {.program = program, .steps = steps, .insn = origin->insn};
    amd_insn insn = ((const guard *)origin->detail)->insn;
    if (displace(&insn, indices))
        amd_translate_displaced(&builder, &insn, origin->insn->effects.address);
    run_add(&builder, resume_step, origin);
    variant made = {.indices = indices,
                    .steps = run_keep(&builder, steps->data, steps->len * sizeof(run_step))};
    return run_keep(&builder, &made, sizeof made);
}

static const run_step *variant_for(run_wave *wave, const run_step *step)
{
    guard *self = (guard *)step->detail;
    uint64_t indices = 0;
    uint32_t sum = 0;
    for (unsigned i = 0; i < MOST_INDEXED; i++) {
        uint32_t index = MIN(amd_index_in(self->rules[i], wave->words[AMD_M0]), FAR_INDEX);
        indices |= (uint64_t)index << i * INDEX_BITS;
        sum += index;
    }
    _Atomic(const variant *) *bucket = &self->variants[sum % BUCKETS];
    const variant *found = find_variant(*bucket, indices);
    if (found)
        return found->steps;

    g_mutex_lock(&wave->program->lock);
    found = find_variant(*bucket, indices);
    if (!found) {
        variant *made = translate_variant(wave->program, step, indices);
        made->next = *bucket;
        *bucket = found = made;
    }
    g_mutex_unlock(&wave->program->lock);
    return found->steps;
}

/* In a dry run, where made-up data decides whether the instruction is skipped. */
static const run_step *skip_by_guess(run_wave *wave, const run_step *step, run_taint cause)
{
    if (step->insn->effects.classes & (C_DS | C_M0_INDEX))
        return run_fail(wave, step->insn,
                        "VSKIP depends on data, and decides whether this reaches LDS");
    guess_results(wave, step->insn, cause);
    return step + step->number;
}

static const run_step *guard_step(run_wave *wave, const run_step *step)
{
    const guard *self = step->detail;
    uint32_t mode = wave->words[AMD_MODE];
    if (amd_obeys_vskip(step->insn->effects.classes) &&
        amd_isa_has(self->insn.isa, FEATURE_VSKIP)) {
        run_taint vskip = taint_of_bits(wave, AMD_MODE, 1U << AMD_VSKIP_BIT);
        run_taint_use(wave, step->insn, vskip, UINT64_MAX, "decides whether this is skipped");
        if (vskip.guessed)
            return skip_by_guess(wave, step, vskip);
        if (mode >> AMD_VSKIP_BIT & 1)
            return step + step->number;
    }
    bool has_indexing =
        amd_isa_has(self->insn.isa, FEATURE_GPR_INDEXING) && mode >> AMD_INDEXING_BIT & 1;
    if (!self->m0_bits || !(has_indexing || amd_is_movrel(self->insn.row)))
        return step + 1;
    run_taint_use(wave, step->insn, taint_of_bits(wave, AMD_M0, self->m0_bits), UINT64_MAX,
                  "chooses a register");
    return variant_for(wave, step);
}

void amd_add_guard(run_builder *builder, const amd_insn *insn)
{
    guard *made = ARENA_ZEROED(&builder->program->memory, guard, 1);
    made->insn = *insn;
    for (unsigned i = 0; i < MIN(insn->operand_count, MOST_INDEXED); i++) {
        made->rules[i] = amd_index_rule_of(insn, i);
        made->m0_bits |= made->rules[i].enable | made->rules[i].mask << made->rules[i].shift;
    }
    run_add(builder, guard_step, made)->number = 1;
}

static const run_step *choose_translation(run_wave *wave, const run_step *step)
{
    run_target *const *targets = step->detail;
    bool is_in_mode = wave->words[AMD_MODE] & BOTH_MODES ||
                      run_is_tainted(taint_of_bits(wave, AMD_MODE, BOTH_MODES));
    return run_go_to(wave, step, targets[is_in_mode]);
}

uint32_t amd_end_block_by_modes(amd_translation *self)
{
    run_builder *builder = self->builder;
    run_target *targets[] = {run_target_in(builder, self->next),
                             run_target_in(builder, self->next | AMD_IN_MODE)};
    run_add_last(builder, choose_translation, run_keep(builder, targets, sizeof targets));
    return RUN_BLOCK_ENDS;
}

/* Masks keep the taint of each bit apart. */
static void set_bits(amd_translation *self, uint32_t reg, uint32_t bits, run_value value)
{
    run_value target = run_register(reg, 1), kept = DO(and_32, target, run_constant(~bits));
    run_assign(self->builder, target, DO(or_32, kept, DO(and_32, value, run_constant(bits))),
               self->mask);
}

uint32_t amd_run_set_index(amd_translation *self)
{
    unsigned kind = self->row->kind;
    if (kind == AMD_KIND_INDEX_ON || kind == AMD_KIND_SET_INDEX)
        set_bits(self, AMD_M0, AMD_INDEX_MASK, amd_value(self, self->operands, AMD_AS_BITS));
    if (kind == AMD_KIND_INDEX_ON || kind == AMD_KIND_SET_INDEXED) {
        uint32_t indexed = self->operands[self->operand_count - 1].value;
        set_bits(self, AMD_M0, AMD_INDEXED_MASK, run_constant(indexed << AMD_INDEXED_SHIFT));
    }
    if (kind == AMD_KIND_SET_INDEX || kind == AMD_KIND_SET_INDEXED)
        return self->next;
    set_bits(self, AMD_MODE, 1U << AMD_INDEXING_BIT,
             run_constant(kind == AMD_KIND_INDEX_ON ? UINT32_MAX : 0));
    return amd_end_block_by_modes(self);
}

uint32_t amd_run_set_vskip(amd_translation *self)
{
    run_value bit =
        DO(shr_u32, amd_value(self, &self->operands[0], AMD_AS_BITS),
           DO(and_32, amd_value(self, &self->operands[1], AMD_AS_BITS), run_constant(31)));
    set_bits(self, AMD_MODE, 1U << AMD_VSKIP_BIT, DO(shl_32, bit, run_constant(AMD_VSKIP_BIT)));
    return amd_end_block_by_modes(self);
}
