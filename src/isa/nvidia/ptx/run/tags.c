#include "isa/nvidia/ptx/run/tags.h"

#include "isa/nvidia/ptx/provenance.h"

static run_value tag_row(const ptx_translation *self, const ptx_value *reg)
{
    const ptx_register *owner = &self->kernel->code->registers.items[reg->tag_owner];
    return run_register(PTX_FIRST_OWN + owner->reg + (owner->bits + 31U) / 32, 1);
}

static run_value read_tag(ptx_translation *self, const ptx_value *value)
{
    if (!value)
        return run_constant(RUN_NUMBER_TAG);
    if (value->tag == PTX_TAG_VARIES)
        return tag_row(self, value);
    if (ptx_tag_needs_frame(self->kernel->code, value->tag))
        return APPLY(self->builder, or_32, run_register(PTX_FRAME, 1), run_constant(value->tag));
    return run_constant(value->tag);
}

run_bounds ptx_bounds_of(ptx_translation *self, const ptx_value *base)
{
    const ptx_code *code = self->kernel->code;
    const ptx_insn *insn = self->insn;
    bool is_load = ptx_is(insn, "ld") || ptx_is(insn, "ldu");
    bool is_word = self->opcode->type_count && self->opcode->types[0]->bits == 32;
    run_bounds bounds = {.slack = {.unused_bytes = insn->unused_bytes,
                                   .element_bytes = is_load ? self->opcode->types[0]->bits / 8 : 0,
                                   .may_straddle = code->has_subword_atomics && is_word &&
                                                   (is_load || ptx_is(insn, "atom"))}};
    if (base->tag == PTX_TAG_VARIES) {
        bounds.tags = tag_row(self, base).reg;
    } else if (run_tag_has_variable(base->tag)) {
        bounds.variable = &code->variables.items[run_index_in_tag(base->tag)];
        bounds.tags = bounds.variable->is_of_callee ? PTX_FRAME : 0;
    }
    return bounds;
}

/* The detail is the rule, and the sources are the tags. */
static const run_step *arithmetic_step(run_wave *wave, const run_step *step)
{
    const ptx_tag_rule *rule = step->detail;
    const uint32_t *a = run_locate(wave, step->sources[0]), *b = run_locate(wave, step->sources[1]),
                   *c = run_locate(wave, step->sources[2]);
    _Alignas(64) uint32_t tags[NV_LANES];
    if (rule->operation == PTX_TAG_DIFFERENCE) {
        for (unsigned lane = 0; lane < NV_LANES; lane++)
            tags[lane] = run_tag_of_difference(a[lane], b[lane]);
    } else {
        /* A tag that is scrambled becomes at most RUN_LOST_TAG. */
        uint32_t most[PTX_MOST_TAG_SOURCES];
        for (unsigned i = 0; i < PTX_MOST_TAG_SOURCES; i++)
            most[i] = rule->scrambled >> i & 1 ? RUN_LOST_TAG : UINT32_MAX;
        for (unsigned lane = 0; lane < NV_LANES; lane++)
            tags[lane] =
                run_tag_of_sum(run_tag_of_sum(MIN(a[lane], most[0]), MIN(b[lane], most[1])),
                               MIN(c[lane], most[2]));
    }
    wave->simd->blend(run_locate(wave, step->result), tags, run_lanes_of(wave, step), NV_LANES);
    return step + 1;
}

/* The sources are a tag and the mask that its value meets. */
static const run_step *mask_step(run_wave *wave, const run_step *step)
{
    const uint32_t *tags = run_locate(wave, step->sources[0]),
                   *masks = run_locate(wave, step->sources[1]);
    uint32_t *result = run_locate(wave, step->result);
    EACH_LANE (lane, run_lanes_of(wave, step))
        result[lane] = run_tag_masked(tags[lane], masks[lane]);
    return step + 1;
}

static void set_result(ptx_translation *self, run_step *step, run_value row)
{
    step->result = run_operand_of(self->builder, row, 1);
    run_will_write(self->builder, row.reg, 1);
}

static run_value masked_tag(ptx_translation *self, const ptx_value *value, const ptx_value *mask)
{
    if (!value->tag)
        return run_constant(RUN_NUMBER_TAG);
    run_value tag = read_tag(self, value), result = run_temporary(self->builder, 1, false),
              bits = run_word(ptx_read(self, mask, self->opcode->types[0]), 0);
    run_operand operand = run_operand_of(self->builder, result, 1);
    nv_add_step(ptx_emitter(self), mask_step, NULL, run_rows(self->builder, tag, 1),
                run_rows(self->builder, bits, 1), RUN_NONE)
        ->result = operand;
    return result;
}

static bool is_number_tag(run_value tag)
{
    return tag.is_constant && tag.constant == RUN_NUMBER_TAG;
}

static void follow_arithmetic(ptx_translation *self, const ptx_tag_rule *rule)
{
    run_builder *builder = self->builder;
    run_value result = tag_row(self, rule->subject), tags[PTX_MOST_TAG_SOURCES];
    for (unsigned i = 0; i < PTX_MOST_TAG_SOURCES; i++)
        tags[i] = read_tag(self, rule->sources[i]);
    if (rule->operation == PTX_TAG_CHOICE) {
        run_assign(builder, result,
                   APPLY(builder, select_32, READ(self, 3, pred), tags[0], tags[1]), self->mask);
        return;
    }
    for (unsigned i = 0; rule->operation == PTX_TAG_MASK && i < 2; i++)
        tags[i] = masked_tag(self, rule->sources[i], rule->sources[!i]);

    /* Most often a number is added to an address, which keeps its tag. */
    unsigned tagged = 0, last = 0;
    for (unsigned i = 0; i < PTX_MOST_TAG_SOURCES; i++) {
        tagged += !is_number_tag(tags[i]);
        last = is_number_tag(tags[i]) ? last : i;
    }
    bool is_changed =
        rule->scrambled >> last & 1 || (rule->operation == PTX_TAG_DIFFERENCE && last);
    if (tagged > 1 || is_changed) {
        for (unsigned i = 0; i < PTX_MOST_TAG_SOURCES; i++)
            tags[i] = run_rows(builder, tags[i], 1);
        set_result(self,
                   nv_add_step(ptx_emitter(self), arithmetic_step, rule, tags[0], tags[1], tags[2]),
                   result);
    } else if (tags[last].is_constant || tags[last].reg != result.reg) {
        run_assign(builder, result, tags[last], self->mask);
    }
}

/* A step that loads or stores a tag has the address, the value and a stored tag as its sources. */
typedef struct {
    uint64_t added; /* to the address, to make it generic */
    bool is_pair;
} tag_access;

static bool is_local(uint64_t address)
{
    return address >> 32 == run_address_of(RUN_PRIVATE_REGION) >> 32;
}

static uint64_t address_in_lane(const run_wave *wave, const run_step *step, unsigned lane)
{
    const tag_access *access = step->detail;
    uint64_t given = nv_lane_value(wave, step->sources[0], lane);
    return given + access->added;
}

/* Gives those of the lanes that have the same value of an operand as the first of them. */
static uint64_t lanes_like_first(const run_wave *wave, run_operand operand, uint64_t lanes)
{
    static const _Alignas(64) uint32_t zeros[NV_LANES];
    const uint32_t *row = run_locate(wave, operand);
    unsigned first = first_lane(lanes), words = operand.span == UINT32_MAX ? 2 : 1;
    for (unsigned word = 0; word < words; word++, row += NV_LANES)
        lanes &= wave->simd->follows(row, zeros, row[first], NV_LANES);
    return lanes;
}

static const run_step *load_step(run_wave *wave, const run_step *step)
{
    const tag_access *access = step->detail;
    uint32_t *tags = run_locate(wave, step->result);
    for (uint64_t left = run_lanes_of(wave, step), done; left; left &= ~done) {
        unsigned lane = first_lane(left);
        uint64_t address = address_in_lane(wave, step, lane);
        done = is_local(address) ? lanes_like_first(wave, step->sources[0], left) : BIT(lane);
        if (is_local(address))
            run_load_private_tags(wave, done, (uint32_t)address, tags);
        else if (access->is_pair)
            tags[lane] =
                run_load_pointer_tag(wave, address, nv_lane_value(wave, step->sources[1], lane));
        else
            tags[lane] = RUN_NUMBER_TAG;
    }
    return step + 1;
}

static const run_step *store_step(run_wave *wave, const run_step *step)
{
    const tag_access *access = step->detail;
    const uint32_t *tags = run_locate(wave, step->sources[2]);
    for (uint64_t left = run_lanes_of(wave, step), done; left; left &= ~done) {
        unsigned lane = first_lane(left);
        uint64_t address = address_in_lane(wave, step, lane);
        done = is_local(address) ? lanes_like_first(wave, step->sources[0], left) : BIT(lane);
        if (is_local(address))
            run_store_private_tags(wave, done, (uint32_t)address, tags);
        else if (access->is_pair)
            run_store_pointer_tag(wave, address, nv_lane_value(wave, step->sources[1], lane),
                                  tags[lane]);
    }
    return step + 1;
}

static void follow_access(ptx_translation *self, const ptx_tag_rule *rule, nv_address address)
{
    run_builder *builder = self->builder;
    const ptx_type *type = self->opcode->types[0];
    bool loads = rule->operation == PTX_TAG_LOAD;
    if (!loads && !rule->subject->tag)
        return;

    tag_access access = {.added = rule->offset, .is_pair = type->bits == 64};
    bool is_offset = address.space == NV_LOCAL || address.space == NV_SHARED;
    if (is_offset)
        access.added +=
            run_address_of(address.space == NV_LOCAL ? RUN_PRIVATE_REGION : RUN_SHARED_REGION);
    run_value place = run_rows(builder, address.value, is_offset ? 1 : 2);
    run_value value = access.is_pair ? ptx_read_loosely(self, rule->subject, type) : RUN_NONE;
    run_value tag = loads ? RUN_NONE : run_rows(builder, read_tag(self, rule->subject), 1);
    run_step *step = nv_add_step(ptx_emitter(self), loads ? load_step : store_step,
                                 run_keep(builder, &access, sizeof access), place, value, tag);
    if (loads)
        set_result(self, step, tag_row(self, rule->subject));
}

static bool is_access(const ptx_tag_rule *rule)
{
    return rule->operation == PTX_TAG_LOAD || rule->operation == PTX_TAG_STORE;
}

/* The instruction may overwrite its mask or its address, so those are read before it. */
nv_address ptx_begin_tags(ptx_translation *self)
{
    nv_address address = {0};
    for (const ptx_tag_rule *rule = self->insn->tag_rules; rule; rule = rule->next) {
        if (rule->operation == PTX_TAG_MASK)
            follow_arithmetic(self, rule);
        if (!is_access(rule) || address.value.words)
            continue;
        address = ptx_read_address(self, rule->sources[0], ptx_space_at(self, 0));
        address.value = nv_address_value(self->builder, address);
        bool is_temporary = address.offset || address.value.is_constant;
        if (rule->operation == PTX_TAG_LOAD && !is_temporary)
            address.value = run_copy(self->builder, address.value);
    }
    return address;
}

void ptx_end_tags(ptx_translation *self, nv_address address)
{
    uint32_t mark = nv_mark(self->builder);
    for (const ptx_tag_rule *rule = self->insn->tag_rules; rule && !self->obstacle.insn;
         rule = rule->next) {
        if (is_access(rule))
            follow_access(self, rule, address);
        else if (rule->operation == PTX_TAG_NUMBER)
            run_assign(self->builder, tag_row(self, rule->subject), run_constant(RUN_NUMBER_TAG),
                       self->mask);
        else if (rule->operation != PTX_TAG_MASK)
            follow_arithmetic(self, rule);
        nv_rewind(self->builder, mark);
    }
}

/* The number is the size in bytes. */
static const run_step *copy_step(run_wave *wave, const run_step *step)
{
    const uint32_t *to = run_locate(wave, step->sources[0]),
                   *from = run_locate(wave, step->sources[1]);
    _Alignas(64) uint32_t tags[NV_LANES] = {0};
    for (uint64_t left = run_lanes_of(wave, step), done; left; left &= ~done) {
        unsigned lane = first_lane(left);
        done = lanes_like_first(wave, step->sources[1],
                                lanes_like_first(wave, step->sources[0], left));
        for (uint32_t at = 0; at < step->number; at += sizeof(uint32_t)) {
            run_load_private_tags(wave, done, from[lane] + at, tags);
            run_store_private_tags(wave, done, to[lane] + at, tags);
        }
    }
    return step + 1;
}

void ptx_copy_tags(ptx_translation *self, nv_address to, nv_address from, uint32_t size)
{
    run_builder *builder = self->builder;
    run_value destination = run_rows(builder, nv_address_value(builder, to), 1),
              source = run_rows(builder, nv_address_value(builder, from), 1);
    nv_add_step(ptx_emitter(self), copy_step, NULL, destination, source, RUN_NONE)->number = size;
}
