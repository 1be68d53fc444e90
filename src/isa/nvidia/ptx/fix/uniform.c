/*
 * A register is uniform if all that writes it is plain arithmetic on constants, kernel parameters,
 * the block's numbers and other uniform registers, at places that all threads come by together.
 * Every register starts as uniform, and the search takes that back until nothing changes.
 */
#include "isa/nvidia/ptx/fix/uniform.h"

typedef struct {
    ptx_flow *flow;
    GHashTable *varying; /* the names of registers */
    bool *is_parted;     /* by position: only some threads may come by */
    bool reads_varying;  /* of the instruction at hand */
    bool has_changed;
} search;

static bool is_one_of(const char *name, const char *const *names)
{
    return name && g_strv_contains(names, name);
}

/* Tells whether its results depend on its register operands alone, in one block. */
static bool is_pure(const ptx_insn *insn)
{
    static const char *const arithmetic[] = {"mov", "cvt", "add", "sub", "mul",  "mad",  "div",
                                             "rem", "neg", "min", "max", "shl",  "shr",  "and",
                                             "or",  "xor", "not", "bfe", "setp", "selp", NULL};
    static const char *const of_block[] = {"%ctaid", "%nctaid", "%ntid", NULL};
    if (insn->kind != PTX_PLAIN)
        return false;
    if (ptx_is(insn, "ld") && insn->statement->opcode.spaces[0] == PTX_PARAM) {
        const ptx_value *address = &insn->operands[1];
        return insn->routine->function->is_kernel && address->kind == PTX_IS_ADDRESS &&
               address->parts->kind == PTX_IS_SYMBOL && address->parts->role == PTX_NO_PARAMETER;
    }
    for (uint32_t i = 0; i < insn->operand_count; i++) {
        const ptx_value *operand = &insn->operands[i];
        const ptx_value *first = operand->kind == PTX_IS_VECTOR ? operand->parts : operand;
        const ptx_value *end = first + (operand->kind == PTX_IS_VECTOR ? operand->count : 1);
        for (const ptx_value *value = first; value < end; value++)
            if (value->kind == PTX_IS_SPECIAL && !is_one_of(value->written->name, of_block))
                return false;
    }
    return is_one_of(insn->statement->opcode.base, arithmetic);
}

/* Those that are read come first. */
static void visit_register(void *context, ptx_value *reg)
{
    search *self = context;
    const char *name = reg->written ? reg->written->name : NULL;
    if (!reg->is_written)
        self->reads_varying |= !name || g_hash_table_contains(self->varying, name);
    else if (self->reads_varying && name)
        self->has_changed |= g_hash_table_add(self->varying, (void *)name);
}

/* Threads part as far as the join, and in every loop that some of them may leave before others. */
static void part_at(search *self, uint32_t branch)
{
    const ptx_flow *flow = self->flow;
    uint32_t first = branch;
    for (uint32_t at = flow->joins[branch]; at-- > first;) {
        self->is_parted[at] = true;
        uint32_t next;
        for (uint32_t n = 0; (next = ptx_flow_successor(flow, at, n)) != PTX_NO_POSITION; n++)
            first = MIN(first, next);
    }
    flow->may_diverge[branch] = self->has_changed = true;
}

static void visit_insn(search *self, uint32_t position)
{
    const ptx_flow *flow = self->flow;
    const ptx_insn *insn = flow->insns[position];
    bool branches = ptx_flow_successor(flow, position, 1) != PTX_NO_POSITION;
    self->reads_varying = !branches && (self->is_parted[position] || !is_pure(insn));
    ptx_each_register(insn, visit_register, self);

    /* With .uni, the code itself promises that the branch does not diverge. */
    if (branches && self->reads_varying && !flow->may_diverge[position] &&
        !ptx_has(&insn->statement->opcode, "uni"))
        part_at(self, position);
}

void ptx_find_divergent_branches(ptx_flow *flow)
{
    g_autoptr(GHashTable) varying = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *is_parted = g_new0(bool, flow->count);
    search self = {.flow = flow, .varying = varying, .is_parted = is_parted};
    do {
        self.has_changed = false;
        for (uint32_t at = 0; at < flow->count; at++)
            visit_insn(&self, at);
    } while (self.has_changed);
}
