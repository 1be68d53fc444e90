#include "analysis/scalars.h"

/* Numbers of opaque functions, after the IR's ops. A half, a register or an opcode is added. */
enum { EITHER_HALF = 0x100, ARGUMENT, LANES_IF, WRITTEN_TO = 0x200, BY_OPCODE = 0x10000 };

/* A value of 32 or 64 bits, from its low half. A narrow one has NULL as its high half. */
typedef struct {
    term *halves[2];
} wide;

static wide value_of(const path *way, const ir_operand *operand)
{
    term *const *first = &way->registers[operand->reg];
    return (wide){{first[0], operand->count > 1 ? first[1] : NULL}};
}

/* It always has both halves. */
static wide source_of(conditions *self, const path *way, const ir_insn *insn, unsigned number)
{
    enum { SIZE_WITHOUT_LITERAL = 4 };
    terms *algebra = &self->algebra;
    const ir_operand *source = ir_source(insn, number);
    if (source->count > 1)
        return value_of(way, source);
    if (source->count)
        return (wide){{way->registers[source->reg], term_constant(algebra, 0)}};

    term *low = term_constant(algebra, source->reg);
    if ((int32_t)source->reg >= 0)
        return (wide){{low, term_constant(algebra, 0)}};
    /* An inline constant is extended by its sign. For a literal that depends on the instruction. */
    if (insn->size == SIZE_WITHOUT_LITERAL)
        return (wide){{low, term_constant(algebra, UINT32_MAX)}};
    return (wide){{low, term_opaque(algebra, BY_OPCODE + insn->opcode, low, NULL)}};
}

/* The flag of a value that is the whole lane mask if that flag is set, and otherwise 0; or NULL. */
static term *flag_of_lanes(const conditions *self, wide value)
{
    term *flag = term_first_operand(value.halves[0], LANES_IF);
    if (!value.halves[1])
        return self->function->machine->lane_mask_size == 1 ? flag : NULL;
    return term_first_operand(value.halves[1], LANES_IF + 1) == flag ? flag : NULL;
}

/* One term that is nonzero if either half is. Some lane is taken to be on. */
static term *either_half(conditions *self, wide value)
{
    terms *algebra = &self->algebra;
    term *flag = flag_of_lanes(self, value);
    if (flag)
        return flag;
    if (!value.halves[1] || value.halves[1] == value.halves[0])
        return value.halves[0];
    /* Which lanes of a mask are on is not worth the work. */
    if (!term_is_constant(value.halves[0]) && !term_is_constant(value.halves[1]))
        return term_opaque(algebra, EITHER_HALF, value.halves[0], value.halves[1]);
    return term_apply(algebra, IR_OP_BITWISE, OR, value.halves[0], value.halves[1]);
}

static term *comparison(conditions *self, const ir_insn *insn, wide a, wide b)
{
    terms *algebra = &self->algebra;
    term *zero = term_constant(algebra, 0);
    bool is_of_pairs = MAX(ir_source(insn, 0)->count, ir_source(insn, 1)->count) > 1;
    term *flag = flag_of_lanes(self, (wide){{a.halves[0], is_of_pairs ? a.halves[1] : NULL}});
    unsigned outcomes = insn->detail & ~IR_SIGNED;
    if (flag && b.halves[0] == zero && b.halves[1] == zero &&
        (outcomes == IR_EQUAL || outcomes == NONZERO))
        return term_apply(algebra, IR_OP_COMPARE, outcomes, flag, zero);
    if (!is_of_pairs)
        return term_apply(algebra, IR_OP_COMPARE, insn->detail, a.halves[0], b.halves[0]);
    /* Pairs are compared only for equality. */
    wide difference;
    for (unsigned half = 0; half < 2; half++)
        difference.halves[half] =
            term_apply(algebra, IR_OP_BITWISE, XOR, a.halves[half], b.halves[half]);
    term *any = term_apply(algebra, IR_OP_BITWISE, OR, difference.halves[0], difference.halves[1]);
    return term_apply(algebra, IR_OP_COMPARE, insn->detail, any, zero);
}

static wide lanes_if(conditions *self, term *flag, wide lanes, unsigned count)
{
    wide made = {0};
    for (unsigned half = 0; half < count; half++)
        made.halves[half] =
            flag == term_constant(&self->algebra, 0)
                ? flag
                : term_opaque(&self->algebra, LANES_IF + half, flag, lanes.halves[half]);
    return made;
}

/* The flag that a value gives to all of these lanes alike, or NULL. */
static term *flag_in_lanes(conditions *self, wide value, wide lanes, unsigned count)
{
    term *flag = term_first_operand(value.halves[0], LANES_IF);
    wide expected = flag ? lanes_if(self, flag, lanes, count) : value;
    if (!flag && term_is_flag(value.halves[0]))
        flag = expected.halves[1] = value.halves[0];
    bool is_alike = expected.halves[0] == value.halves[0] &&
                    (count == 1 || expected.halves[1] == value.halves[1]);
    return is_alike ? flag : NULL;
}

/* Tells whether the lane mask changes between an instruction and the next branch. */
static bool lanes_change_after(const ir_function *function, const ir_insn *insn)
{
    for (; insn < function->insns + function->insn_count && insn->flow == IR_NEXT; insn++)
        if (ir_writer(insn, function->machine->lane_mask))
            return true;
    return false;
}

/*
 * A uniform flag is tested by masking it with the lanes. A test of the result against 0 is then one
 * of the flag, and to all other uses it is unknown. Returns false for any other instruction.
 */
static bool masks_flag(conditions *self, const ir_insn *insn, const wide sources[2], wide *result)
{
    const ir_machine *machine = self->function->machine;
    unsigned count = ir_result(insn)->count;
    if (insn->op != IR_OP_BITWISE)
        return false;
    for (unsigned n = 0; n < 2; n++) {
        bool inverts = insn->detail == AND_NOT && n == 0;
        if ((insn->detail != AND && !inverts) || !ir_covers(ir_source(insn, n), machine->lane_mask))
            continue;
        term *flag = flag_in_lanes(self, sources[1 - n], sources[n], count);
        /* Where no lane is on the branch hardly matters, unless lanes are switched on before it. */
        if (!flag || lanes_change_after(self->function, insn))
            continue;
        if (inverts)
            flag = term_apply(&self->algebra, IR_OP_BITWISE, AND_NOT,
                              term_constant(&self->algebra, UINT32_MAX), flag);
        *result = lanes_if(self, flag, sources[n], count);
        return true;
    }
    return false;
}

static term *half_of_result(conditions *self, const path *way, const ir_insn *insn,
                            const wide sources[2], unsigned half)
{
    terms *algebra = &self->algebra;
    term *a = sources[0].halves[half], *b = sources[1].halves[half];

    switch (insn->op) {
    case IR_OP_MOVE:
        return a;
    case IR_OP_SELECT:
        return term_select(algebra, source_of(self, way, insn, 2).halves[0], a, b);
    case IR_OP_MOVE_IF:
        return term_select(algebra, source_of(self, way, insn, 2).halves[0], b, a);
    case IR_OP_BITWISE:
        return term_apply(algebra, IR_OP_BITWISE, insn->detail, a, b);
    case IR_OP_COMPARE:
        return comparison(self, insn, sources[0], sources[1]);
    case IR_OP_REPEATABLE:
        a = term_opaque(algebra, BY_OPCODE + insn->opcode, a, sources[0].halves[1]);
        if (ir_source(insn, 2))
            b = term_opaque(algebra, BY_OPCODE + insn->opcode, b,
                            source_of(self, way, insn, 2).halves[0]);
        a = term_opaque(algebra, BY_OPCODE + insn->opcode, a, b);
        if (insn->memory.effects && self->counting.decides[insn - self->function->insns])
            term_mark_count(a);
        return a;
    default:
        return half ? term_input(algebra) : term_apply(algebra, insn->op, insn->detail, a, b);
    }
}

static term *is_less(terms *algebra, unsigned sign, term *a, term *b)
{
    return term_apply(algebra, IR_OP_COMPARE, IR_LESS | sign, a, b);
}

/* A sum is less than its first source if the second is negative, or else if it has wrapped. */
static term *wraps(terms *algebra, unsigned sign, term *first, term *second, term *sum)
{
    term *is_negative = is_less(algebra, sign, second, term_constant(algebra, 0));
    term *has_fallen = is_less(algebra, sign, sum, first);
    return sign ? term_apply(algebra, IR_OP_BITWISE, XOR, has_fallen, is_negative) : has_fallen;
}

/* The condition code that an instruction sets beside its result. */
static term *code_of(conditions *self, const ir_insn *insn, const wide sources[2], wide result)
{
    terms *algebra = &self->algebra;
    term *a = sources[0].halves[0], *b = sources[1].halves[0];
    unsigned sign = insn->detail & IR_SIGNED;

    switch (insn->op) {
    case IR_OP_ADD:
        return wraps(algebra, sign, a, b, result.halves[0]);
    case IR_OP_SUBTRACT:
        return sign ? wraps(algebra, sign, result.halves[0], b, a) : is_less(algebra, 0, a, b);
    case IR_OP_MINIMUM:
        return is_less(algebra, sign, a, b);
    case IR_OP_MAXIMUM:
        /* For equal sources it is left open, so that it holds for every generation. */
        return term_select(algebra, term_apply(algebra, IR_OP_COMPARE, IR_EQUAL, a, b),
                           term_input(algebra), is_less(algebra, sign, b, a));
    case IR_OP_BITWISE:
    case IR_OP_SHIFT_LEFT:
    case IR_OP_SHIFT_RIGHT:
    case IR_OP_SHIFT_SIGNED:
    case IR_OP_FIELD:
    case IR_OP_ABSOLUTE:
        return term_apply(algebra, IR_OP_COMPARE, NONZERO, either_half(self, result),
                          term_constant(algebra, 0));
    default:
        return term_input(algebra);
    }
}

static void step_arithmetic(conditions *self, path *way, const ir_insn *insn)
{
    uint32_t lane_mask = self->function->machine->lane_mask;
    const ir_operand *first = ir_result(insn);
    wide lanes = {{way->registers[lane_mask], way->registers[lane_mask + 1]}};
    wide sources[2] = {source_of(self, way, insn, 0)}, result = {0};
    if (insn->op != IR_OP_MOVE)
        sources[1] = source_of(self, way, insn, 1);
    if (!masks_flag(self, insn, sources, &result))
        for (unsigned half = 0; half < first->count; half++)
            result.halves[half] = half_of_result(self, way, insn, sources, half);
    if (insn->op == IR_OP_SUBTRACT && term_is_count_input(sources[0].halves[0]) &&
        term_is_count_input(sources[1].halves[0])) {
        way->lengths[1] = way->lengths[0];
        way->lengths[0] = result.halves[0];
    }

    IR_EACH_OPERAND (operand, insn) {
        if (!(operand->access & IR_WRITE))
            continue;
        wide value = operand == first && insn->flags & IR_SAVES_LANES ? lanes : result;
        if (operand != first && operand->reg != lane_mask)
            value.halves[0] = code_of(self, insn, sources, result);
        for (unsigned half = 0; half < operand->count; half++)
            way->registers[operand->reg + half] = value.halves[half];
    }
}

/*
 * Paths that name an unknown result alike share the diagrams that are made from it. An argument is
 * the same whenever it is loaded.
 */
static term *unknown_result(conditions *self, const path *way, const ir_insn *insn, uint32_t reg)
{
    terms *algebra = &self->algebra;
    const ir_function *function = self->function;
    uint32_t offset;
    term *result;
    if (self->keeps_arguments && function->machine->loads_arguments(function, insn, &offset)) {
        offset += 4 * (reg - ir_result(insn)->reg);
        result = term_opaque(algebra, ARGUMENT, term_constant(algebra, offset), NULL);
    } else {
        result = term_opaque(algebra, WRITTEN_TO + reg, term_constant(algebra, insn->address),
                             term_constant(algebra, way->epoch));
    }
    if (self->counting.decides[insn - self->function->insns])
        term_mark_count(result);
    return result;
}

static void step_other(conditions *self, path *way, const ir_insn *insn)
{
    const ir_machine *machine = self->function->machine;
    terms *algebra = &self->algebra;
    uint32_t reg = ir_result(insn)->reg, largest;
    /* A counter is taken to start within its range, and so stays there. */
    term *wraps_at = insn->op == IR_OP_WRAPPING_COUNT ? way->registers[reg] : NULL;
    IR_EACH_OPERAND (operand, insn) {
        uint32_t end = MIN(operand->reg + operand->count, machine->uniform_count);
        for (uint32_t next = operand->reg; operand->access & IR_WRITE && next < end; next++)
            way->registers[next] = unknown_result(self, way, insn, next);
    }

    if (insn->op == IR_OP_NEXT_ADDRESS)
        way->registers[reg] = term_constant(algebra, insn->address + insn->size);
    else if (wraps_at)
        way->registers[reg] = term_apply(algebra, IR_OP_MINIMUM, 0, way->registers[reg], wraps_at);
    else if (reg < machine->uniform_count && machine->bounds_result &&
             machine->bounds_result(self->function, insn, &largest))
        way->registers[reg] = term_apply(algebra, IR_OP_MINIMUM, 0, way->registers[reg],
                                         term_constant(algebra, largest));
}

bool scalar_is_followed(const conditions *self, const ir_insn *insn)
{
    if (!ir_is_arithmetic(insn))
        return false;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->count > 2 ||
            (operand->count && operand->reg + operand->count > register_count(self)))
            return false;
    }
    return true;
}

void scalar_step(conditions *self, path *way, const ir_insn *insn)
{
    (scalar_is_followed(self, insn) ? step_arithmetic : step_other)(self, way, insn);
}

term *scalar_comparison(conditions *self, const path *way, const ir_insn *insn)
{
    return comparison(self, insn, source_of(self, way, insn, 0), source_of(self, way, insn, 1));
}

term *scalar_any_bit(conditions *self, const path *way, const ir_operand *operand)
{
    return either_half(self, value_of(way, operand));
}
