/*
 * Follows m0, GPR indexing and VSKIP through a function. The scalar registers that they are worked
 * out from each hold a set of values, which a comparison and a branch narrow, so the counter of a
 * loop gets just the values that it takes. A set that outgrows its limit becomes unknown. Of an
 * unknown value some bits may still be known, as when MODE is read, masked and written back.
 */
#include "isa/amdgpu/modes.h"

#include "ir/dataflow.h"

enum { NOT_FOLLOWED = 0xff, AND = 8, OR = 14, EITHER = AMD_MAY_BE_OFF | AMD_MAY_BE_ON };

/* Once so much is spent, a set that still grows becomes unknown at once. */
enum { MOST_WORK = 1 << 23, LONGEST_CHAIN = 16 };

typedef struct {
    uint32_t zeros, ones;
} known_bits;

typedef struct {
    uint8_t indexing, vskip;
    uint16_t skip_group;
    const ir_set *values[]; /* by slot; the known_bits of each slot come after them */
} state;

typedef struct {
    const ir_function *function;
    const ir_code *code;
    ir_sets sets;
    uint8_t slots[AMD_SCC]; /* of the registers that are followed */
    unsigned slot_count;
    size_t state_size;
    state *now, *on_edge;
    const ir_set **unknowns; /* by instruction: the value that it makes, once that is needed */
    GHashTable *skip_groups;
    amd_modes *found;
    bool is_settled; /* so that what is found now is final */
} analysis;

static unsigned kind_of(const ir_insn *insn)
{
    return amd_rows[insn->opcode].kind;
}

static bool sets_modes(const ir_insn *insn)
{
    return insn->classes & (C_SETVSKIP | C_SETREG) || kind_of(insn) == AMD_KIND_INDEX_ON ||
           kind_of(insn) == AMD_KIND_SET_INDEX || kind_of(insn) == AMD_KIND_SET_INDEXED;
}

static bool is_followed(const analysis *self, const ir_operand *operand)
{
    return operand->count && operand->reg < AMD_SCC && self->slots[operand->reg] != NOT_FOLLOWED;
}

static void follow(analysis *self, uint32_t reg)
{
    if (reg < AMD_SCC && self->slots[reg] == NOT_FOLLOWED)
        self->slots[reg] = (uint8_t)self->slot_count++;
}

static void follow_sources(analysis *self, const ir_insn *insn)
{
    bool matters = sets_modes(insn);
    IR_EACH_OPERAND (operand, insn) {
        bool is_decided = operand->access & IR_WRITE || insn->op == IR_OP_COMPARE;
        matters |= insn->op && is_decided && is_followed(self, operand);
    }
    IR_EACH_OPERAND (operand, insn) {
        if (matters && operand->access & IR_READ)
            follow(self, operand->reg);
    }
}

static void choose_registers(analysis *self)
{
    const ir_function *function = self->function;
    memset(self->slots, NOT_FOLLOWED, sizeof self->slots);
    follow(self, AMD_M0);
    for (unsigned round = 0, before = 0; round < LONGEST_CHAIN && before != self->slot_count;
         round++) {
        before = self->slot_count;
        for (uint32_t i = function->insn_count; i-- > 0;)
            follow_sources(self, &function->insns[i]);
    }
}

static const ir_set *value_in(const analysis *self, uint32_t reg)
{
    bool has_slot = reg < AMD_SCC && self->slots[reg] != NOT_FOLLOWED;
    return has_slot ? self->now->values[self->slots[reg]] : NULL;
}

static const ir_set *source_value(analysis *self, const ir_insn *insn, unsigned number)
{
    const ir_operand *source = ir_source(insn, number);
    return source->roles & IR_CONSTANT ? ir_set_of(&self->sets, source->reg)
                                       : value_in(self, source->reg);
}

static const ir_set *operand_value(analysis *self, const amd_operand *operand)
{
    if (operand->kind == AMD_IS_REGISTER)
        return value_in(self, operand->value);
    if (operand->kind != AMD_IS_CODE)
        return ir_set_of(&self->sets, operand->value);
    if (!amd_is_integer_code(operand->value))
        return NULL;
    return ir_set_of(&self->sets, (uint32_t)amd_integer_of_code(operand->value));
}

static const ir_set *result_of(analysis *self, const ir_insn *insn)
{
    if (!ir_is_arithmetic(insn) || insn->flags & IR_SAVES_LANES)
        return NULL;
    const ir_set *first = source_value(self, insn, 0);
    if (insn->op == IR_OP_MOVE)
        return first;
    const ir_set *second = source_value(self, insn, 1);
    if (insn->op == IR_OP_SELECT)
        return ir_set_unite(&self->sets, first, second);
    return ir_set_apply(&self->sets, insn->op, insn->detail, first, second);
}

static known_bits *bits_in(const analysis *self, state *of)
{
    return (known_bits *)(void *)(of->values + self->slot_count);
}

static known_bits common_bits(known_bits one, known_bits other)
{
    return (known_bits){.zeros = one.zeros & other.zeros, .ones = one.ones & other.ones};
}

static known_bits register_bits(const analysis *self, uint32_t reg)
{
    bool has_slot = reg < AMD_SCC && self->slots[reg] != NOT_FOLLOWED;
    return has_slot ? bits_in(self, self->now)[self->slots[reg]] : (known_bits){0};
}

static known_bits source_bits(analysis *self, const ir_insn *insn, unsigned number)
{
    const ir_set *value = source_value(self, insn, number);
    if (!value || !ir_set_is_known(value))
        return register_bits(self, ir_source(insn, number)->reg);
    known_bits bits = {.zeros = UINT32_MAX, .ones = UINT32_MAX};
    for (uint32_t i = 0; i < value->count; i++)
        bits =
            common_bits(bits, (known_bits){.zeros = ~value->members[i], .ones = value->members[i]});
    return bits;
}

static known_bits bitwise_bits(unsigned truth_table, known_bits first, known_bits second)
{
    uint32_t may_be[2] = {0};
    for (unsigned row = 0; row < 4; row++) {
        uint32_t first_may_match = ~(row & 2 ? first.zeros : first.ones);
        uint32_t second_may_match = ~(row & 1 ? second.zeros : second.ones);
        may_be[truth_table >> row & 1] |= first_may_match & second_may_match;
    }
    return (known_bits){.zeros = ~may_be[1], .ones = ~may_be[0]};
}

/* What s_getreg gives of MODE. */
static known_bits mode_bits(const analysis *self, const ir_insn *insn)
{
    amd_insn decoded = amd_decode_again(self->function, self->code, insn);
    amd_hardware_field field = amd_hardware_field_of(&decoded);
    const state *now = self->now;
    uint32_t zeros = (uint32_t)(now->indexing == AMD_MAY_BE_OFF) << AMD_INDEXING_BIT |
                     (uint32_t)(now->vskip == AMD_MAY_BE_OFF) << AMD_VSKIP_BIT;
    uint32_t ones = (uint32_t)(now->indexing == AMD_MAY_BE_ON) << AMD_INDEXING_BIT |
                    (uint32_t)(now->vskip == AMD_MAY_BE_ON) << AMD_VSKIP_BIT;
    uint32_t mask = UINT32_MAX >> (32 - field.width);
    return (known_bits){.zeros = zeros >> field.start | ~mask, .ones = ones >> field.start & mask};
}

static known_bits result_bits(analysis *self, const ir_insn *insn)
{
    if (insn->classes & C_GETS_MODE)
        return mode_bits(self, insn);
    if (insn->flags & IR_SAVES_LANES)
        return (known_bits){0};
    switch (insn->op) {
    case IR_OP_MOVE:
        return source_bits(self, insn, 0);
    case IR_OP_SELECT:
        return common_bits(source_bits(self, insn, 0), source_bits(self, insn, 1));
    case IR_OP_BITWISE:
        return bitwise_bits(insn->detail, source_bits(self, insn, 0), source_bits(self, insn, 1));
    default:
        return (known_bits){0};
    }
}

static void write_results(analysis *self, const ir_insn *insn)
{
    const ir_set **unknown = &self->unknowns[insn - self->function->insns];
    IR_EACH_OPERAND (operand, insn) {
        if (!(operand->access & IR_WRITE) || operand->reg >= AMD_SCC)
            continue;
        bool is_plain = operand == ir_result(insn) && is_followed(self, operand) &&
                        !(operand->roles & IR_INDEXED);
        const ir_set *result = is_plain ? result_of(self, insn) : NULL;
        known_bits bits = is_plain ? result_bits(self, insn) : (known_bits){0};
        if (is_plain && !result)
            result = *unknown = *unknown ? *unknown : ir_set_of_unknown(&self->sets);

        uint32_t end = operand->reg + operand->count;
        if (operand->roles & IR_INDEXED)
            end = amd_end_of_file(operand->reg);
        for (uint32_t reg = operand->reg; reg < MIN(end, AMD_SCC); reg++) {
            if (self->slots[reg] == NOT_FOLLOWED)
                continue;
            bool is_first = reg == operand->reg;
            self->now->values[self->slots[reg]] = is_first ? result : NULL;
            bits_in(self, self->now)[self->slots[reg]] = is_first ? bits : (known_bits){0};
        }
    }
}

static const ir_set *masked(analysis *self, const ir_set *set, uint32_t mask)
{
    return ir_set_apply(&self->sets, IR_OP_BITWISE, AND, set, ir_set_of(&self->sets, mask));
}

static void set_index(analysis *self, const amd_insn *insn)
{
    const ir_set **m0 = &self->now->values[self->slots[AMD_M0]], *index, *indexed;
    const amd_operand *last = &insn->operands[insn->operand_count - 1];
    index = insn->row->kind == AMD_KIND_SET_INDEXED ? *m0 : operand_value(self, insn->operands);
    if (self->function->entry->compiled && !ir_set_is_known(index))
        index = ir_set_up_to(&self->sets, AMD_LARGEST_COMPILED_ARRAY - 1);
    else
        index = masked(self, index, AMD_INDEX_MASK);
    if (insn->row->kind == AMD_KIND_SET_INDEX)
        indexed = masked(self, *m0, AMD_INDEXED_MASK);
    else
        indexed = ir_set_of(&self->sets, last->value << AMD_INDEXED_SHIFT & AMD_INDEXED_MASK);
    *m0 = ir_set_apply(&self->sets, IR_OP_BITWISE, OR, index, indexed);
    bits_in(self, self->now)[self->slots[AMD_M0]] = (known_bits){0};
    if (insn->row->kind == AMD_KIND_INDEX_ON)
        self->now->indexing = AMD_MAY_BE_ON;
}

/* Instructions are skipped together where one bit of one value decides it. */
static uint16_t skip_group_for(analysis *self, const void *value, uint32_t bit)
{
    uint64_t key = (uint64_t)(uintptr_t)value * 32 + bit % 32;
    unsigned group = GPOINTER_TO_UINT(g_hash_table_lookup(self->skip_groups, &key));
    if (!group) {
        group = MIN(g_hash_table_size(self->skip_groups) + 1, IR_SKIPPED_ALONE);
        g_hash_table_insert(self->skip_groups, arena_copy(self->sets.memory, &key, sizeof key),
                            GUINT_TO_POINTER(group));
    }
    return (uint16_t)group;
}

static uint8_t states_of_bit(const ir_set *value, uint32_t bit)
{
    uint8_t states = ir_set_is_known(value) ? 0 : EITHER;
    for (uint32_t i = 0; value && i < value->count; i++)
        states |= value->members[i] >> bit % 32 & 1 ? AMD_MAY_BE_ON : AMD_MAY_BE_OFF;
    return states;
}

static void set_vskip(analysis *self, const ir_insn *insn, const ir_set *value, const ir_set *bits)
{
    bool is_one_bit = ir_set_is_known(bits) && bits->count == 1;
    self->now->vskip = ir_set_is_known(bits) ? 0 : EITHER;
    for (uint32_t i = 0; bits && i < bits->count; i++)
        self->now->vskip |= states_of_bit(value, bits->members[i]);
    if (self->now->vskip != EITHER)
        self->now->skip_group = 0;
    else if (value && is_one_bit)
        self->now->skip_group = skip_group_for(self, value, bits->members[0]);
    else
        self->now->skip_group = skip_group_for(self, insn, 0);
}

/* Gives a value that agrees with the written one at a bit of MODE, or false to leave the bit. */
static bool find_written_bit(analysis *self, const ir_insn *insn, const amd_insn *decoded,
                             unsigned bit, const ir_set **value)
{
    enum { WIDEST_OF_THESE_BITS = 4 };
    amd_hardware_field field = amd_hardware_field_of(decoded);
    const amd_operand *written = &decoded->operands[1];
    if (field.id != AMD_HWREG_MODE || bit - field.start >= field.width)
        return false;
    *value = operand_value(self, written);
    if (ir_set_is_known(*value))
        return true;
    known_bits bits =
        written->kind == AMD_IS_REGISTER ? register_bits(self, written->value) : (known_bits){0};
    if ((bits.zeros | bits.ones) >> (bit - field.start) & 1) {
        *value = ir_set_of(&self->sets, bits.ones);
        return true;
    }
    /* A wide write is for the float modes. To take these bits to be on would give false alarms. */
    bool is_wide = field.width > WIDEST_OF_THESE_BITS;
    self->found[insn - self->function->insns].writes_unknown_mode |= is_wide && self->is_settled;
    return !is_wide;
}

static void set_hardware_register(analysis *self, const ir_insn *insn, const amd_insn *decoded)
{
    unsigned start = amd_hardware_field_of(decoded).start;
    const ir_set *value;
    if (amd_isa_has(decoded->isa, FEATURE_GPR_INDEXING) &&
        find_written_bit(self, insn, decoded, AMD_INDEXING_BIT, &value))
        self->now->indexing = states_of_bit(value, AMD_INDEXING_BIT - start);
    if (amd_isa_has(decoded->isa, FEATURE_VSKIP) &&
        find_written_bit(self, insn, decoded, AMD_VSKIP_BIT, &value))
        set_vskip(self, insn, value, ir_set_of(&self->sets, AMD_VSKIP_BIT - start));
}

static void step_insn(analysis *self, const ir_insn *insn)
{
    if (kind_of(insn) == AMD_KIND_INDEX_OFF)
        self->now->indexing = AMD_MAY_BE_OFF;
    if (!sets_modes(insn)) {
        write_results(self, insn);
        return;
    }
    amd_insn decoded = amd_decode_again(self->function, self->code, insn);
    if (insn->classes & C_SETVSKIP)
        set_vskip(self, insn, operand_value(self, &decoded.operands[0]),
                  operand_value(self, &decoded.operands[1]));
    else if (insn->classes & C_SETREG)
        set_hardware_register(self, insn, &decoded);
    else
        set_index(self, &decoded);
}

/* An instruction of a subroutine is met once for each call. */
static void record(analysis *self, const ir_insn *insn)
{
    amd_modes *found = &self->found[insn - self->function->insns];
    const state *now = self->now;
    const ir_set *m0 = value_in(self, AMD_M0);
    if (!found->indexing) {
        *found = (amd_modes){.m0 = m0,
                             .indexing = now->indexing,
                             .vskip = now->vskip,
                             .skip_group = now->skip_group};
        return;
    }
    const ir_set *both = ir_set_unite(&self->sets, found->m0, m0);
    found->differs_by_caller |= found->indexing != now->indexing ||
                                (both && (both != found->m0 || both->count != m0->count));
    found->m0 = both;
    found->indexing |= now->indexing;
    if (found->vskip != now->vskip || found->skip_group != now->skip_group)
        found->skip_group = skip_group_for(self, self, 0);
    found->vskip |= now->vskip;
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    self->sets.work += block->count;
    self->is_settled = report;
    IR_EACH_INSN (insn, self->function, block) {
        if (report)
            record(self, insn);
        if (insn->flow != IR_UNDECODED)
            step_insn(self, insn);
    }
    for (unsigned slot = 0; block->calls_opaque && slot < self->slot_count; slot++) {
        self->now->values[slot] = NULL;
        bits_in(self, self->now)[slot] = (known_bits){0};
    }
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    memcpy(self->now, stored, self->state_size);
}

/* The comparison that decides the block's branch, if its sources still hold what it saw. */
static const ir_insn *deciding_comparison(const ir_function *function, const ir_block *block)
{
    const ir_insn *branch = ir_last(function, block), *test = branch;
    if ((branch->flow != IR_IF_ZERO && branch->flow != IR_IF_NONZERO) ||
        ir_with_role(branch, IR_CONDITION)->reg != AMD_SCC)
        return NULL;
    while (test > function->insns + block->first && !ir_writer(test, AMD_SCC))
        test--;
    if (test->op != IR_OP_COMPARE)
        return NULL;
    for (unsigned number = 0; number < 2; number++) {
        const ir_operand *source = ir_source(test, number);
        if (source->count > 1)
            return NULL;
        for (const ir_insn *later = test + 1; source->count && later < branch; later++)
            if (ir_writer(later, source->reg))
                return NULL;
    }
    return test;
}

/* Narrows on_edge to what takes the edge. Returns false if nothing does. */
static bool narrow(analysis *self, const ir_block *from, ir_edge_kind kind)
{
    enum { ORDER = IR_LESS | IR_EQUAL | IR_GREATER };
    const ir_insn *test = deciding_comparison(self->function, from);
    if (!test)
        return true;
    bool holds = (ir_last(self->function, from)->flow == IR_IF_NONZERO) == (kind == IR_TAKEN);
    unsigned outcomes = holds ? test->detail : test->detail ^ ORDER;
    for (unsigned number = 0; number < 2; number++) {
        const ir_operand *source = ir_source(test, number);
        if (is_followed(self, source) &&
            !ir_set_filter(&self->sets, &self->on_edge->values[self->slots[source->reg]], outcomes,
                           source_value(self, test, !number)))
            return false;
        /* As the second source sees it, less and greater change places. */
        if (!(outcomes & IR_LESS) != !(outcomes & IR_GREATER))
            outcomes ^= IR_LESS | IR_GREATER;
    }
    return true;
}

static bool join_modes(analysis *self, state *known, const ir_block *block)
{
    const state *incoming = self->on_edge;
    state before = *known;
    known->indexing |= incoming->indexing;
    known->vskip |= incoming->vskip;
    if (before.vskip != incoming->vskip || before.skip_group != incoming->skip_group)
        known->skip_group = skip_group_for(self, block, 0);
    return known->indexing != before.indexing || known->vskip != before.vskip ||
           known->skip_group != before.skip_group;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    analysis *self = data;
    const ir_block *to = &self->function->blocks[edge.block];
    state *known = *stored;
    memcpy(self->on_edge, self->now, self->state_size);
    if (from && !narrow(self, from, edge.kind))
        return false;
    if (!known) {
        *stored = arena_copy(self->sets.memory, self->on_edge, self->state_size);
        return true;
    }

    /* A compiler waits for a whole array, so the values of its counters would tell nothing. */
    bool gives_up = self->sets.work > MOST_WORK || (self->function->entry->compiled && to <= from);
    bool changed = join_modes(self, known, to);
    for (unsigned slot = 0; slot < self->slot_count; slot++) {
        const ir_set *both =
            ir_set_unite(&self->sets, known->values[slot], self->on_edge->values[slot]);
        if (both != known->values[slot]) {
            known->values[slot] = gives_up ? NULL : both;
            changed = true;
        }
        known_bits *bits = &bits_in(self, known)[slot], before = *bits;
        *bits = common_bits(before, bits_in(self, self->on_edge)[slot]);
        changed |= bits->zeros != before.zeros || bits->ones != before.ones;
    }
    return changed;
}

const amd_modes *amd_find_modes(const ir_function *function, const ir_code *code, arena *memory)
{
    static const ir_dataflow problem = {.restore = restore, .step = step, .join = join};
    g_autoptr(GHashTable) skip_groups = g_hash_table_new(g_int64_hash, g_int64_equal);
    analysis self = {.function = function,
                     .code = code,
                     .sets = {.memory = memory},
                     .unknowns = ARENA_ZEROED(memory, const ir_set *, function->insn_count),
                     .skip_groups = skip_groups,
                     .found = ARENA_ZEROED(memory, amd_modes, function->insn_count)};
    choose_registers(&self);
    self.state_size =
        sizeof(state) + self.slot_count * (sizeof(const ir_set *) + sizeof(known_bits));
    self.now = arena_zeroed(memory, self.state_size);
    self.on_edge = arena_zeroed(memory, self.state_size);
    self.now->indexing = self.now->vskip = AMD_MAY_BE_OFF;
    for (unsigned slot = 0; slot < self.slot_count; slot++)
        self.now->values[slot] = ir_set_of_unknown(&self.sets);
    ir_solve(function, &problem, &self, memory);
    return self.found;
}
