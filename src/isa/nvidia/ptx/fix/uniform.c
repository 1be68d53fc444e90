/*
 * A register is uniform if all that writes it is plain arithmetic on constants, kernel parameters,
 * the block's numbers and other uniform registers, at places that all threads come by together.
 * Every register starts as uniform, and the search takes that back until nothing changes.
 *
 * Within a warp, what keeps only the warp's part of %tid.x is uniform too, such as tid < 64. Within
 * a cluster, the block's own number is not.
 */
#include "isa/nvidia/ptx/fix/uniform.h"

typedef struct {
    const ptx_flow *flow;
    edit_scope scope;
    ptx_divergence found;
    GHashTable *varying; /* the names of registers */
    GHashTable *writers; /* from such a name to the one instruction that writes it, or to NULL */
    const ptx_insn *insn;
    bool *is_parted;    /* by position: only some threads may come by */
    bool reads_varying; /* of the instruction at hand */
    bool has_changed;
} search;

static bool is_one_of(const char *name, const char *const *names)
{
    return name && g_strv_contains(names, name);
}

/* Tells whether its results depend on its register operands alone, in one block or cluster. */
static bool is_pure(const ptx_insn *insn, edit_scope scope)
{
    static const char *const arithmetic[] = {"mov", "cvt", "add", "sub", "mul",  "mad",  "div",
                                             "rem", "neg", "min", "max", "shl",  "shr",  "and",
                                             "or",  "xor", "not", "bfe", "setp", "selp", NULL};
    static const char *const of_block[] = {"%ctaid", "%cluster_ctarank", "%cluster_ctaid", NULL};
    static const char *const of_cluster[] = {"%clusterid", "%nclusterid", "%nctaid", "%ntid", NULL};
    if (insn->kind != PTX_PLAIN)
        return false;
    if (ptx_is(insn, "ld") && insn->statement->opcode.spaces[0] == PTX_PARAM) {
        const ptx_value *address = &insn->operands[1];
        return insn->routine->function->is_kernel && address->kind == PTX_IS_ADDRESS &&
               (address->parts->kind == PTX_IS_REGISTER ||
                (address->parts->kind == PTX_IS_SYMBOL &&
                 address->parts->role == PTX_NO_PARAMETER));
    }
    for (uint32_t i = 0; i < insn->operand_count; i++) {
        const ptx_value *operand = &insn->operands[i];
        const ptx_value *first = operand->kind == PTX_IS_VECTOR ? operand->parts : operand;
        const ptx_value *end = first + (operand->kind == PTX_IS_VECTOR ? operand->count : 1);
        for (const ptx_value *value = first; value < end; value++)
            if (value->kind == PTX_IS_SPECIAL && !is_one_of(value->written->name, of_cluster) &&
                (scope == EDIT_SCOPE_CLUSTER || !is_one_of(value->written->name, of_block)))
                return false;
    }
    return is_one_of(insn->statement->opcode.base, arithmetic) ||
           (scope == EDIT_SCOPE_WAVE && ptx_is(insn, "shfl") &&
            ptx_has(&insn->statement->opcode, "idx"));
}

static void note_writer(void *context, ptx_value *reg)
{
    search *self = context;
    void *name = reg->is_written && reg->written ? (void *)reg->written->name : NULL;
    if (name)
        g_hash_table_insert(self->writers, name,
                            g_hash_table_contains(self->writers, name) ? NULL : (void *)self->insn);
}

static bool is_thread_id(const search *self, const ptx_value *value)
{
    const ptx_insn *writer = value->kind == PTX_IS_REGISTER && value->written
                                 ? g_hash_table_lookup(self->writers, value->written->name)
                                 : NULL;
    if (!writer || !ptx_is(writer, "mov") || writer->guard || writer->operand_count != 2)
        return false;
    const ptx_value *source = &writer->operands[1];
    return source->kind == PTX_IS_SPECIAL && g_str_equal(source->written->name, "%tid") &&
           g_strcmp0(source->written->selector, "x") == 0;
}

static bool drops_lane(const search *self, const ptx_insn *insn)
{
    enum { LANES = 32, LANE_BITS = 5 };
    if (self->scope != EDIT_SCOPE_WAVE || insn->kind != PTX_PLAIN || insn->guard ||
        insn->operand_count != 3 || insn->operands[2].kind != PTX_IS_NUMBER ||
        !is_thread_id(self, &insn->operands[1]))
        return false;
    const ptx_opcode *opcode = &insn->statement->opcode;
    uint64_t number = insn->operands[2].value;
    if (ptx_is(insn, "shr"))
        return number >= LANE_BITS;
    if (ptx_is(insn, "setp") && ptx_has(opcode, "le|gt|ls|hi"))
        return number % LANES == LANES - 1;
    bool is_bound = ptx_is(insn, "setp") && ptx_has(opcode, "lt|ge|lo|hs");
    return (is_bound || ptx_is(insn, "div") || ptx_is(insn, "and")) && number % LANES == 0;
}

/* Lanes that go straight to the kernel's end are in nobody's way: a warp's barrier leaves them out.
 */
static bool only_exits(const search *self, uint32_t branch)
{
    const ptx_flow *flow = self->flow;
    uint32_t next, others = 0;
    for (uint32_t n = 0; (next = ptx_flow_successor(flow, branch, n)) != PTX_NO_POSITION; n++) {
        const ptx_insn *target = flow->insns[next];
        others +=
            target->kind != PTX_LEAVES || target->guard || !target->routine->function->is_kernel;
    }
    return self->scope == EDIT_SCOPE_WAVE && others <= 1;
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
    bool has_barrier = false;
    for (uint32_t at = flow->joins[branch]; at-- > first;) {
        self->is_parted[at] = true;
        has_barrier |= ptx_needs_every_thread(flow->insns[at], self->scope);
        uint32_t next;
        for (uint32_t n = 0; (next = ptx_flow_successor(flow, at, n)) != PTX_NO_POSITION; n++)
            first = MIN(first, next);
    }
    for (uint32_t at = first; first < branch && !has_barrier && at < flow->joins[branch]; at++)
        self->found.is_in_uneven_loop[at] = true;
    self->found.may_diverge[branch] = self->has_changed = true;
}

static void visit_insn(search *self, uint32_t position)
{
    const ptx_flow *flow = self->flow;
    const ptx_insn *insn = flow->insns[position];
    bool branches = ptx_flow_successor(flow, position, 1) != PTX_NO_POSITION;
    if (!self->is_parted[position] && drops_lane(self, insn))
        return;
    self->reads_varying = !branches && (self->is_parted[position] || !is_pure(insn, self->scope));
    ptx_each_register(insn, visit_register, self);

    /* With .uni, the code itself promises that the branch does not diverge. */
    bool is_promised =
        self->scope != EDIT_SCOPE_CLUSTER && ptx_has(&insn->statement->opcode, "uni");
    if (branches && self->reads_varying && !self->found.may_diverge[position] && !is_promised &&
        !only_exits(self, position))
        part_at(self, position);
}

void ptx_find_divergent_branches(ptx_flow *flow, edit_scope scope)
{
    g_autoptr(GHashTable) varying = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) writers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *is_parted = g_new0(bool, flow->count);
    flow->within[scope] = (ptx_divergence){
        .may_diverge = ARENA_ZEROED(&flow->code.memory, bool, flow->count + 1),
        .is_in_uneven_loop = ARENA_ZEROED(&flow->code.memory, bool, flow->count + 1)};
    search self = {.flow = flow,
                   .scope = scope,
                   .found = flow->within[scope],
                   .varying = varying,
                   .writers = writers,
                   .is_parted = is_parted};
    for (uint32_t at = 0; scope == EDIT_SCOPE_WAVE && at < flow->count; at++)
        ptx_each_register(self.insn = flow->insns[at], note_writer, &self);
    do {
        self.has_changed = false;
        for (uint32_t at = 0; at < flow->count; at++)
            visit_insn(&self, at);
    } while (self.has_changed);
}
