/*
 * Variables lie next to each other, so an address alone does not show that it has left its array.
 * This pass finds the variable that each address is derived from: by moves, and by sums with plain
 * numbers. A register has one origin for the whole kernel, and any doubt makes that "mixed". An
 * origin changes at most twice, so the search ends.
 */
#include "isa/nvidia/ptx/code.h"

typedef enum { UNSEEN, NUMBER, ADDRESS, MIXED } origin_kind;

typedef struct {
    origin_kind kind;
    const ptx_placed *placed; /* of an address */
} origin;

typedef struct {
    origin *origins; /* by register */
    origin made;     /* by the instruction in hand */
    bool changed;
} tracer;

static origin origin_of(const tracer *self, const ptx_value *value)
{
    if (value->kind == PTX_IS_REGISTER)
        return self->origins[value->reg];
    if (value->kind == PTX_IS_SYMBOL && value->placed)
        return (origin){.kind = ADDRESS, .placed = value->placed};
    for (uint32_t i = 0; value->kind == PTX_IS_VECTOR && i < value->count; i++)
        if (origin_of(self, &value->parts[i]).kind >= ADDRESS)
            return (origin){MIXED};
    return (origin){NUMBER};
}

static origin either(origin a, origin b)
{
    if (a.kind == UNSEEN || b.kind == UNSEEN)
        return a.kind == UNSEEN ? b : a;
    return a.kind == b.kind && a.placed == b.placed ? a : (origin){MIXED};
}

static origin sum_of(origin a, origin b)
{
    if (a.kind == UNSEEN || b.kind == UNSEEN)
        return (origin){UNSEEN};
    if (a.kind == NUMBER || b.kind == NUMBER)
        return a.kind == NUMBER ? b : a;
    return (origin){MIXED};
}

/* Gives the origin of what is worked out from a value in a way that does not keep an address. */
static origin scrambled(origin value)
{
    return value.kind == ADDRESS ? (origin){MIXED} : value;
}

static origin origin_of_result(const tracer *self, const ptx_insn *insn)
{
    enum { MOST_SOURCES = 3 };
    origin sources[MOST_SOURCES] = {{NUMBER}, {NUMBER}, {NUMBER}}, all = {NUMBER};
    if (insn->kind != PTX_PLAIN || insn->statement->opcode.effects & EFFECT_READS)
        return all;

    for (uint32_t i = 1; i < insn->operand_count; i++) {
        origin source = origin_of(self, &insn->operands[i]);
        all = sum_of(all, scrambled(source));
        if (i <= MOST_SOURCES)
            sources[i - 1] = source;
    }

    if (all.kind == NUMBER || ptx_is(insn, "setp"))
        return (origin){NUMBER};
    if (ptx_is(insn, "selp"))
        return either(sources[0], sources[1]);
    if (insn->operands->kind != PTX_IS_REGISTER)
        return all;
    if (ptx_is(insn, "mov") || ptx_is(insn, "cvta") || ptx_is(insn, "cvt") || ptx_is(insn, "mapa"))
        return sources[0];
    if (ptx_is(insn, "add"))
        return sum_of(sources[0], sources[1]);
    if (ptx_is(insn, "sub"))
        return sum_of(sources[0], scrambled(sources[1]));
    if (ptx_is(insn, "mad"))
        return sum_of(scrambled(sum_of(sources[0], sources[1])), sources[2]);
    return all;
}

static void assign(void *context, ptx_value *reg)
{
    tracer *self = context;
    if (!reg->is_written)
        return;
    origin *own = &self->origins[reg->reg], merged = either(*own, self->made);
    self->changed |= merged.kind != own->kind;
    *own = merged;
}

/* The others, such as bulk copies and mbarriers, reach memory by ways that have no bounds. */
static bool has_bounds(const ptx_insn *insn)
{
    static const char *const bases[] = {"ld", "ldu",      "st",       "atom", "red",
                                        "cp", "ldmatrix", "stmatrix", "wmma"};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++)
        if (ptx_is(insn, bases[i]))
            return !ptx_has(&insn->statement->opcode, "bulk|mbarrier|mbarrier::complete_tx::bytes");
    return false;
}

/* Gives each address its variable. Returns false if one goes where we cannot follow it. */
static bool bind_addresses(const tracer *self, const ptx_insn *insn)
{
    bool keeps_sight = true;
    bool passes_on = insn->kind == PTX_PLAIN && insn->operand_count &&
                     (ptx_is(insn, "setp") || (insn->operands->is_written &&
                                               origin_of(self, insn->operands).kind == ADDRESS));
    for (uint32_t i = 0; i < insn->operand_count; i++) {
        ptx_value *operand = &insn->operands[i];
        if (operand->kind != PTX_IS_ADDRESS || !operand->count) {
            keeps_sight &= passes_on || origin_of(self, operand).kind < ADDRESS;
            continue;
        }
        origin base = origin_of(self, operand->parts);
        operand->parts->placed = base.placed;
        keeps_sight &= base.kind < ADDRESS || (base.kind == ADDRESS && has_bounds(insn));
    }
    return keeps_sight;
}

typedef struct {
    const ptx_placed *first[2]; /* in shared memory, and elsewhere */
    bool has_neighbours;        /* in one of those */
    bool has_local_array;
} census;

static void count_variables(census *self, const ptx_value *value, bool is_address)
{
    for (uint32_t i = 0; value->kind == PTX_IS_ADDRESS && i < value->count; i++)
        count_variables(self, &value->parts[i], true);
    if (value->kind != PTX_IS_SYMBOL)
        return;
    self->has_local_array |=
        value->space == PTX_LOCAL && value->role == PTX_NO_PARAMETER && !is_address;
    if (!value->placed)
        return;
    const ptx_placed **first = &self->first[value->space != PTX_SHARED];
    self->has_neighbours |= *first && *first != value->placed;
    *first = value->placed;
}

void ptx_trace_addresses(ptx_code *code)
{
    const ptx_insn *first = code->insns.items, *end = first + code->insns.count;
    census variables = {0};
    for (const ptx_insn *insn = first; insn < end; insn++)
        for (uint32_t i = 0; i < insn->operand_count; i++)
            count_variables(&variables, &insn->operands[i], false);
    /* Compilers merge a function's local arrays, and kernels carve up dynamic shared memory. */
    code->has_unbounded_arrays = variables.has_local_array || code->has_dynamic_shared;
    /* The image also has the variables that only other kernels use. */
    variables.has_neighbours |= code->uses_image && code->program->image.variables.count > 1;
    if (!variables.has_neighbours)
        return;

    g_autofree origin *origins = g_new0(origin, code->registers.count + 1);
    tracer self = {.origins = origins, .changed = true};
    while (self.changed) {
        self.changed = false;
        for (const ptx_insn *insn = first; insn < end; insn++) {
            self.made = origin_of_result(&self, insn);
            ptx_each_register(insn, assign, &self);
        }
    }
    for (const ptx_insn *insn = first; insn < end; insn++)
        code->has_unbounded_arrays |= !bind_addresses(&self, insn);
}
