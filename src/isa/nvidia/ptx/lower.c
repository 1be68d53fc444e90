/*
 * Each register is one virtual register of the IR, whatever its width.
 *
 * The ops serve only to tell which paths can be taken, so they describe a small model of the code:
 * every integer has 32 bits, a float is compared like an integer and is never NaN, and a plain load
 * from one address always gives one value. The model lacks some real paths, so a fault that needs a
 * NaN, say, is missed. In return it sees that a test which the compiler repeats has one outcome.
 */
#include "isa/nvidia/ptx/lower.h"

#include "analysis/unwritten.h"
#include "ir/build.h"
#include "isa/nvidia/ptx/async.h"

/* The only class of instructions: those whose results the model cannot give in full. */
enum { APPROXIMATED = 1 };

enum { AND = 8, OR = 14, XOR = 6, NOT = 3 };

/* A symbol stands for its address, with its space above. Other names stand for their hashes. */
enum { SPACE_SHIFT = 28 };
#define SCATTER 0x9e3779b1U

typedef struct {
    const char *bases;
    uint8_t op, detail;
    uint8_t source_count; /* that op needs the instruction to have */
    uint16_t flags;
    bool takes_floats;
    bool cancels; /* equal sources give 0 */
    bool absorbs; /* a source of 0 gives 0 */
} arithmetic;

/* Compilers turn "valid && x > 0" into an and, so with one defined source that is no use of x. */
static const arithmetic followed[] = {
    {"mov", IR_OP_MOVE, .source_count = 1, .takes_floats = true},
    {"cvt cvta", IR_OP_MOVE, .source_count = 1},
    {"add", IR_OP_ADD, .source_count = 2},
    {"sub", IR_OP_SUBTRACT, .source_count = 2, .cancels = true},
    {"mul", IR_OP_MULTIPLY, .source_count = 2, .absorbs = true},
    {"shl", IR_OP_SHIFT_LEFT, .source_count = 2},
    {"shr", IR_OP_SHIFT_RIGHT, .source_count = 2},
    {"min", IR_OP_MINIMUM, .source_count = 2},
    {"max", IR_OP_MAXIMUM, .source_count = 2},
    {"abs", IR_OP_ABSOLUTE, .source_count = 1},
    {"and", IR_OP_BITWISE, AND, 2, IR_MIXES, .absorbs = true},
    {"or", IR_OP_BITWISE, OR, 2, IR_MIXES},
    {"xor", IR_OP_BITWISE, XOR, 2, .cancels = true},
    {"not", IR_OP_BITWISE, NOT, 1},
    {"setp", IR_OP_COMPARE, .source_count = 2, .takes_floats = true},
    {"selp", IR_OP_SELECT, .source_count = 3, .flags = IR_CHOOSES, .takes_floats = true},
    {"slct", .flags = IR_CHOOSES},
    {"prmt bfi lop3 shf", .flags = IR_MIXES},
};

typedef struct {
    ptx_code *code;
    ptx_machine *machine;
    uint8_t *points_into; /* by register of the code: the space of a generic address, or 0 */
    const ptx_insn *from;
    const ptx_opcode *opcode;
    ir_insn *insn;
    ir_operand operands[UINT8_MAX];
    unsigned result_count, source_count;
    uint8_t position;
    bool varies; /* it reads something that its operands do not show */
} lowering;

static const arithmetic *arithmetic_of(const ptx_row *row)
{
    static const arithmetic **by_row;
    if (g_once_init_enter(&by_row)) {
        const arithmetic **made = g_new0(const arithmetic *, ptx_row_count);
        for (size_t i = 0; i < G_N_ELEMENTS(followed); i++) {
            g_auto(GStrv) bases = g_strsplit(followed[i].bases, " ", -1);
            for (size_t r = 0; r < ptx_row_count; r++)
                if (g_strv_contains((const char *const *)bases, ptx_rows[r].base))
                    made[r] = &followed[i];
        }
        g_once_init_leave(&by_row, made);
    }
    return by_row[row - ptx_rows];
}

static void add(lowering *self, ir_operand operand)
{
    /* Only a call can have more, and the last place is kept for its guard. */
    if (self->insn->operand_count == UINT8_MAX - 1 && !(operand.roles & IR_CONDITION)) {
        self->insn->flags |= IR_UNMODELLED;
        return;
    }
    operand.position = self->position;
    operand.halves = IR_BOTH_HALVES;
    self->operands[self->insn->operand_count++] = operand;
    self->insn->roles |= operand.roles;
    self->result_count += (operand.access & IR_WRITE) != 0;
    self->source_count += operand.access != IR_WRITE;
}

static void add_constant(lowering *self, uint32_t value)
{
    add(self, (ir_operand){.reg = value, .roles = IR_CONSTANT});
}

static void add_register(lowering *self, const ptx_value *value, unsigned access, uint32_t roles)
{
    ptx_machine *machine = self->machine;
    uint32_t reg = PTX_FIRST_VIRTUAL + value->reg - machine->first_register;
    add(self, (ir_operand){.reg = reg, .roles = roles, .count = 1, .access = (uint8_t)access});
}

/* A number in the small model. Floats keep their order. */
static uint32_t model_of(lowering *self, const ptx_operand *number)
{
    const ptx_opcode *opcode = self->opcode;
    const ptx_type *type = opcode->type_count ? opcode->types[opcode->type_count - 1] : NULL;
    if (number->kind != PTX_INTEGER) {
        uint32_t top = (uint32_t)(number->kind == PTX_SINGLE ? number->value : number->value >> 32);
        return top >> 31 ? -(top & INT32_MAX) : top;
    }
    if (type && type->class == PTX_PREDICATE)
        return number->value != 0;
    if (type && type->bits == 16)
        return (uint32_t)sign_extend((uint32_t)number->value, 16);
    bool fits = !type || type->bits <= 32 || (int64_t)number->value == (int32_t)number->value;
    if (fits)
        return (uint32_t)number->value;
    /* A mask of the low word keeps all that the model has. Other large numbers become its limits.
     */
    if (number->value == UINT32_MAX && !ptx_is(self->from, "setp"))
        return UINT32_MAX;
    return number->value >> 63 ? (uint32_t)INT32_MIN : INT32_MAX;
}

static void add_value(lowering *self, const ptx_value *value, unsigned access, uint32_t roles)
{
    switch (value->kind) {
    case PTX_IS_REGISTER:
        add_register(self, value, access, roles);
        if (roles & IR_ADDRESS)
            add_constant(self, (uint32_t)value->value);
        else
            self->varies |= value->written_parts != PTX_PART_VALUE;
        return;
    case PTX_IS_VECTOR:
        for (uint32_t i = 0; i < value->count; i++)
            add_value(self, &value->parts[i], access, roles);
        return;
    case PTX_IS_ADDRESS:
        for (uint32_t i = 0; i < value->count; i++)
            add_value(self, &value->parts[i], IR_READ, (roles & IR_UNUSED) | IR_ADDRESS);
        return;
    default:
        break;
    }

    if (value->index)
        add_value(self, value->index, IR_READ, (roles & IR_UNUSED) | IR_ADDRESS);
    if (access != IR_READ)
        return;
    if (value->kind == PTX_IS_NUMBER) {
        add_constant(self, model_of(self, value->written));
    } else if (value->kind == PTX_IS_SYMBOL) {
        add_constant(self, (uint32_t)value->value + ((uint32_t)value->space << SPACE_SHIFT));
    } else if (value->kind == PTX_IS_SPECIAL) {
        self->varies |= (ptx_special_effects(value->written->name) & EFFECT_VARIES) != 0;
        add_constant(self, g_str_hash(value->written->name) * SCATTER + value->reg +
                               (uint32_t)value->value);
    } else if (value->kind == PTX_IS_FUNCTION) {
        add_constant(self, (uint32_t)value->value);
    }
}

/* A wgmma adds to its accumulators unless its scale-d operand is false. */
static bool surely_accumulates(const ptx_insn *from)
{
    uint32_t scale = ptx_has(&from->statement->opcode, "sp") ? 5 : 3;
    return scale < from->operand_count && from->operands[scale].kind == PTX_IS_NUMBER &&
           from->operands[scale].value;
}

static uint32_t roles_of_source(const lowering *self, uint32_t index)
{
    enum { ADDEND = 3 };
    uint32_t effects = self->opcode->effects;
    if (effects & EFFECT_JUMPS)
        return IR_CONDITION;
    if (effects & EFFECT_WRITES)
        return IR_STORED;
    /* Which lanes' values a collective takes is more than a path of one thread can tell. */
    bool is_addend = index == ADDEND && (ptx_is(self->from, "mma") || ptx_is(self->from, "wmma"));
    return effects & EFFECT_HINT || (effects & EFFECT_COLLECTIVE && !is_addend) ? IR_UNUSED : 0;
}

static void add_plain_operands(lowering *self)
{
    const ptx_insn *from = self->from;
    const ptx_row *row = self->opcode->row;
    for (uint32_t i = 0; i < from->operand_count; i++) {
        const ptx_value *value = &from->operands[i];
        unsigned access = row && i < row->role_count ? row->roles[i].access : PTX_READ;
        self->position = (uint8_t)MIN(i, IR_IMPLICIT);
        /* Whatever an unknown instruction names, it may have written. */
        if (access == PTX_WRITE || !row)
            add_value(self, value, IR_WRITE, 0);
        else if (access == PTX_ACCUMULATE)
            add_value(self, value, IR_READ | IR_WRITE, surely_accumulates(from) ? 0 : IR_UNUSED);
        else
            add_value(self, value, IR_READ, roles_of_source(self, i));
    }

    self->position = IR_IMPLICIT;
    if (self->opcode->effects & EFFECT_CARRY_IN)
        add(self, (ir_operand){.reg = PTX_CARRY_FLAG, .count = 1, .access = IR_READ});
    if (self->opcode->effects & EFFECT_CARRY_OUT)
        add(self, (ir_operand){.reg = PTX_CARRY_FLAG, .count = 1, .access = IR_WRITE});
}

/* An entry, a return, a call and its resumption only pass their operands on. */
static void add_passed_operands(lowering *self)
{
    const ptx_insn *from = self->from;
    unsigned access = from->kind == PTX_ENTERS || from->kind == PTX_RESUMES ? IR_WRITE : IR_READ;
    self->position = IR_IMPLICIT;
    for (uint32_t i = 0; i < from->operand_count; i++)
        add_value(self, &from->operands[i], access, from->kind == PTX_CALLS && !i ? IR_ADDRESS : 0);
}

static uint8_t space_in_ir(ptx_space space)
{
    static const uint8_t spaces[] = {
        [PTX_GLOBAL] = IR_GLOBAL, [PTX_SHARED] = IR_SHARED,       [PTX_LOCAL] = IR_PRIVATE,
        [PTX_PARAM] = IR_PRIVATE, [PTX_CONST] = IR_CONSTANT_BANK, [PTX_TEX] = IR_GLOBAL};
    return spaces[space];
}

static uint8_t space_of_base(const lowering *self, const ptx_value *base)
{
    if (base->kind == PTX_IS_SYMBOL)
        return space_in_ir(base->space);
    return base->kind == PTX_IS_REGISTER ? self->points_into[base->reg] : 0;
}

/* Unoptimised code reaches even its stack through generic addresses. */
static void follow_generic_address(lowering *self)
{
    const ptx_insn *from = self->from;
    if (from->operand_count < 2 || !from->operands->is_written)
        return;
    uint8_t space = 0;
    if (self->opcode->space_count && ptx_is(from, "cvta"))
        space = space_in_ir(self->opcode->spaces[0]);
    else if (self->insn->op == IR_OP_MOVE || self->insn->op == IR_OP_ADD ||
             self->insn->op == IR_OP_BITWISE)
        for (uint32_t i = 1; i < from->operand_count; i++)
            space |= space_of_base(self, &from->operands[i]);
    self->points_into[from->operands->reg] |= space;
}

static uint8_t bytes_moved(const lowering *self)
{
    const ptx_opcode *opcode = self->opcode;
    if (!opcode->type_count || opcode->effects & (EFFECT_COLLECTIVE | EFFECT_ASYNCHRONOUS))
        return 0;
    unsigned elements = 1;
    for (uint32_t i = 0; i < self->from->operand_count; i++)
        if (self->from->operands[i].kind == PTX_IS_VECTOR)
            elements = MAX(elements, self->from->operands[i].count);
    return (uint8_t)MIN(elements * opcode->types[0]->bits / 8, UINT8_MAX);
}

static void describe_memory(lowering *self)
{
    const ptx_opcode *opcode = self->opcode;
    ir_memory *memory = &self->insn->memory;
    memory->effects = opcode->effects & EFFECTS_ON_MEMORY;
    if (!(memory->effects & (EFFECT_READS | EFFECT_WRITES)))
        return;
    memory->bytes = bytes_moved(self);
    for (unsigned i = 0; i < opcode->space_count; i++)
        memory->spaces |= space_in_ir(opcode->spaces[i]);
    if (opcode->effects & EFFECT_IN_SHARED)
        memory->spaces |= IR_SHARED;

    for (uint32_t i = 0; i < self->from->operand_count; i++) {
        const ptx_value *address = &self->from->operands[i];
        if (address->kind != PTX_IS_ADDRESS || !address->count)
            continue;
        if (address->parts->kind == PTX_IS_SYMBOL && address->parts->space == PTX_PARAM)
            memory->spaces = IR_CONSTANT_BANK; /* a kernel's argument */
        else if (!memory->spaces)
            memory->spaces = space_of_base(self, address->parts);
    }
    if (!memory->spaces)
        memory->spaces = opcode->effects & EFFECT_GENERIC ? IR_GENERIC : IR_GLOBAL;
}

static bool has_only_integers(const ptx_opcode *opcode)
{
    for (unsigned i = 0; i < opcode->type_count; i++)
        if (opcode->types[i]->class == PTX_FLOAT || strchr(opcode->types[i]->name, 'x'))
            return false;
    return opcode->type_count;
}

static bool is_zero(const ir_operand *source)
{
    return source->roles & IR_CONSTANT && !source->reg;
}

/* Gives the instruction the op of its row, and tells whether that describes it. */
static bool take_op(lowering *self, const arithmetic *row)
{
    const ptx_opcode *opcode = self->opcode;
    const ir_operand *sources = self->operands + 1;
    bool is_integer = has_only_integers(opcode);
    if (!row->op || self->source_count != row->source_count || !(is_integer || row->takes_floats) ||
        self->from->operands->kind != PTX_IS_REGISTER ||
        self->from->operands[1].kind == PTX_IS_SPECIAL)
        return false;

    unsigned op = row->op, detail = row->detail;
    ptx_class class = opcode->type_count ? opcode->types[0]->class : PTX_BITS;
    if (op == IR_OP_COMPARE) {
        detail = ptx_outcomes_of(opcode);
        if (!detail)
            return false;
    } else if (opcode->modifiers.count > opcode->type_count && ptx_has(opcode, "hi|sat|relu")) {
        return false;
    }
    bool shifts = op == IR_OP_SHIFT_LEFT || op == IR_OP_SHIFT_RIGHT;
    if (shifts && !sources[1].count && sources[1].reg >= 32)
        return false;

    bool is_signed = class == PTX_SIGNED || class == PTX_FLOAT;
    if (is_signed && op == IR_OP_SHIFT_RIGHT)
        op = IR_OP_SHIFT_SIGNED;
    if (is_signed && (op == IR_OP_COMPARE || op == IR_OP_MINIMUM || op == IR_OP_MAXIMUM))
        detail |= IR_SIGNED;
    /* A predicate is 0 or 1. */
    if (op == IR_OP_BITWISE && detail == NOT && class == PTX_PREDICATE) {
        detail = XOR;
        add_constant(self, 1);
    }
    if ((row->cancels && sources->count && sources[1].count && sources->reg == sources[1].reg) ||
        (row->absorbs && (is_zero(&sources[0]) || is_zero(&sources[1]))))
        self->insn->flags |= IR_CANCELS;
    self->insn->op = (uint8_t)op;
    self->insn->detail = (uint8_t)detail;
    return true;
}

/* Several values go into one register, or into an MMA, and any of them may be padding. */
static void describe_packing(lowering *self, const arithmetic *row)
{
    bool packs = row ? row->op == IR_OP_MOVE && self->source_count > 1
                     : self->opcode->effects & EFFECT_COLLECTIVE;
    if (!packs)
        return;
    self->insn->flags |= IR_MIXES;
    if (!row || !(self->insn->roles & IR_CONSTANT))
        return;
    for (unsigned i = self->result_count; i < self->insn->operand_count; i++)
        self->operands[i].roles |= IR_UNUSED;
}

/* Only a comparison turns a NaN or the high bits of an integer into a path. */
static bool is_approximated(const lowering *self)
{
    const ir_insn *insn = self->insn;
    if (insn->op == IR_OP_COMPARE)
        return !has_only_integers(self->opcode) || self->opcode->types[0]->bits != 32;
    return insn->op == IR_OP_REPEATABLE && insn->memory.spaces & ~IR_CONSTANT_BANK;
}

static void describe_arithmetic(lowering *self)
{
    enum {
        UNREPEATABLE = EFFECT_WRITES | EFFECT_STRONG | EFFECT_ORDERS | EFFECT_ACTS | EFFECT_VARIES |
                       EFFECT_COLLECTIVE | EFFECT_CARRY_IN | EFFECT_CARRY_OUT
    };
    const arithmetic *row = arithmetic_of(self->opcode->row);
    self->insn->flags |= row ? row->flags : 0;
    /* The predicate that a comparison is combined with may decide it alone. */
    if (self->source_count == 3 && ptx_has(self->opcode, "and|or") &&
        (ptx_is(self->from, "setp") || ptx_is(self->from, "set")))
        self->insn->flags |= IR_MIXES;
    describe_packing(self, row);
    if (self->result_count != 1 || self->operands->access != IR_WRITE || !self->source_count ||
        self->source_count > 3 || self->varies || self->opcode->effects & UNREPEATABLE)
        return;

    if (!row || !take_op(self, row)) {
        self->insn->op = IR_OP_REPEATABLE;
        self->insn->opcode = (uint16_t)(g_str_hash(self->opcode->text) * SCATTER >> 16);
        /* Of p|q and of {a, b}, the only result may be either. */
        if (self->from->operands->kind != PTX_IS_REGISTER)
            self->insn->op = IR_OP_OTHER;
    }
    if (self->source_count == 1 && self->insn->op != IR_OP_MOVE)
        add_constant(self, 0);
    self->insn->classes = is_approximated(self) ? APPROXIMATED : 0;
}

static uint32_t address_of_label(const lowering *self, const ptx_value *label)
{
    return ptx_insn_at(self->code, label->value)->address;
}

static void describe_jump(lowering *self, ir_jump_table *table)
{
    const ptx_insn *from = self->from;
    const ptx_value *label = from->operand_count ? &from->operands[from->operand_count - 1] : NULL;
    self->insn->flow = IR_JUMP;
    if (!label || label->kind != PTX_IS_LABEL)
        return;
    if (!label->parts) {
        self->insn->value = address_of_label(self, label);
        return;
    }
    uint32_t *targets = ARENA_ARRAY(&self->code->memory, uint32_t, label->count);
    for (uint32_t i = 0; i < label->count; i++)
        targets[i] = address_of_label(self, &label->parts[i]);
    *table = (ir_jump_table){.targets = targets, .count = label->count};
}

static void describe_call(lowering *self)
{
    static const char *const aborting[] = {"__assertfail", "__assert_fail", "__trap", "abort",
                                           NULL};
    const ptx_value *callee = self->from->operands;
    bool is_direct = callee->kind == PTX_IS_FUNCTION;
    self->insn->flow = is_direct ? IR_CALL : IR_CALL_INDIRECT;
    self->insn->memory = (ir_memory){.effects = EFFECT_READS | EFFECT_WRITES, .spaces = IR_GENERIC};
    if (is_direct && g_strv_contains(aborting, callee->written->name))
        self->insn->flags |= IR_ABORTS;
}

static void lower_plain(lowering *self, ir_jump_table *table)
{
    add_plain_operands(self);
    if (!self->opcode->row) {
        self->insn->flags |= IR_UNMODELLED;
        return;
    }
    describe_memory(self);
    if (self->opcode->effects & (EFFECT_ASYNCHRONOUS | EFFECT_PIPELINE))
        ptx_lower_async(self->opcode, self->from->operand_count ? self->from->operands->value : 0,
                        self->insn);
    describe_arithmetic(self);
    follow_generic_address(self);
    if (self->opcode->effects & EFFECT_JUMPS)
        describe_jump(self, table);
    else if (self->opcode->effects & EFFECT_ENDS)
        self->insn->flow = IR_END;
}

static void lower_insn(lowering *self, const ptx_insn *from, ir_insn *insn, ir_jump_table *table)
{
    /* Only what the text has as an instruction takes a step. */
    *insn =
        (ir_insn){.address = from->address,
                  .value = IR_NO_TARGET,
                  .size = from->statement->kind == PTX_INSTRUCTION && from->kind != PTX_RESUMES};
    self->from = from;
    self->opcode = &from->statement->opcode;
    self->insn = insn;
    self->result_count = self->source_count = 0;
    self->varies = false;

    if (from->kind == PTX_PLAIN)
        lower_plain(self, table);
    else
        add_passed_operands(self);
    if (from->kind == PTX_CALLS)
        describe_call(self);
    else if (from->kind == PTX_LEAVES)
        insn->flow = from->routine->function->head->is_kernel ? IR_END : IR_JUMP_INDIRECT;

    const ptx_value *guard = from->kind == PTX_RESUMES ? from[-1].guard : from->guard;
    if (guard && insn->operand_count < UINT8_MAX) {
        self->position = IR_IMPLICIT;
        add_register(self, guard, IR_READ, IR_CONDITION);
        insn->flags |= IR_GUARDED | (guard->written_parts & PTX_PART_INVERSION ? IR_UNLESS : 0);
    }
    insn->operands =
        arena_copy(&self->code->memory, self->operands, insn->operand_count * sizeof(ir_operand));
    IR_EACH_OPERAND (operand, insn) {
        if (operand->count)
            self->machine->ir.register_count =
                MAX(self->machine->ir.register_count, operand->reg + 1);
    }
}

static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    (void)count;
    return arena_string(memory, ptx_register_name(machine, reg));
}

/*
 * A register that nothing writes has no value in any lane, so a shuffle of it is a copy. That does
 * not hold of the predicate that a shuffle may also give, so nothing must read that.
 */
static void follow_shuffles(const ptx_code *code, const ptx_routine *routine)
{
    enum { SOURCE_POSITION = 1 };
    const ptx_insn *first = &code->insns.items[routine->first], *end = first + routine->count;
    g_autofree uint8_t *accesses = g_new0(uint8_t, routine->graph->machine->register_count);
    for (const ptx_insn *insn = first; insn < end; insn++) {
        IR_EACH_OPERAND (operand, insn->lowered) {
            if (operand->count)
                accesses[operand->reg] |= operand->access;
        }
    }

    for (const ptx_insn *insn = first; insn < end; insn++) {
        if (!ptx_is(insn, "shfl"))
            continue;
        bool gives_test = false;
        IR_EACH_OPERAND (operand, insn->lowered) {
            if (operand->access & IR_WRITE && operand != insn->lowered->operands)
                gives_test |= accesses[operand->reg] & IR_READ;
            if (operand->count && operand->position == SOURCE_POSITION && !gives_test &&
                !(accesses[operand->reg] & IR_WRITE))
                ((ir_operand *)operand)->roles &= ~(uint32_t)IR_UNUSED;
        }
    }
}

static void list_unwritten(ptx_code *code, ptx_routine *routine)
{
    const ir_function *graph = routine->graph;
    uint64_t *open = find_unwritten_registers(graph, &code->memory);
    if (!open)
        return;
    follow_shuffles(code, routine);
    for (const ir_insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
        for (const ir_operand *operand = insn->operands + insn->operand_count;
             operand-- > insn->operands;) {
            if (!operand->count || !set_has(open, operand->reg))
                continue;
            set_put(open, operand->reg, false);
            *LIST_ADD(&code->memory, routine->unwritten) =
                (ptx_unwritten){.reg = operand->reg,
                                .number = code->unwritten_count++,
                                .is_read_first = operand->access & IR_READ};
        }
    }
}

static void lower_routine(lowering *self, ptx_routine *routine)
{
    ptx_code *code = self->code;
    ir_insn *insns = ARENA_ARRAY(&code->memory, ir_insn, routine->count);
    g_autofree ir_jump_table *tables = g_new0(ir_jump_table, routine->count);
    ptx_machine *machine = self->machine = ARENA_ARRAY(&code->memory, ptx_machine, 1);
    *machine = (ptx_machine){
        .ir = {.register_count = PTX_FIRST_VIRTUAL,
               .has_virtual_registers = true,
               .approximated = APPROXIMATED,
               .spell_registers = spell_registers},
        .entry = {.kind = routine->function->head->is_kernel ? IR_KERNEL : IR_FUNCTION},
        .code = code,
        .first_register = routine->first_register};

    for (uint32_t i = 0; i < routine->count; i++) {
        ptx_insn *from = &code->insns.items[routine->first + i];
        lower_insn(self, from, &insns[i], &tables[i]);
        from->lowered = &insns[i];
    }
    ir_listing listing = {.insns = insns, .count = routine->count, .tables = tables};
    routine->graph = ir_build_listing(&listing, &machine->ir, &machine->entry, &code->memory);
    list_unwritten(code, routine);
}

void ptx_lower(ptx_code *code)
{
    g_autofree uint8_t *points_into = g_new0(uint8_t, code->registers.count + 1);
    lowering self = {.code = code, .points_into = points_into};
    for (size_t i = 0; i < code->routines.count; i++)
        lower_routine(&self, code->routines.items[i]);
}
