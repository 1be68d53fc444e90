#include "isa/nvidia/ptx/fix/flow.h"

#include "isa/nvidia/ptx/fix/uniform.h"

static uint32_t position_of(const ptx_flow *self, const ptx_insn *insn)
{
    return insn && insn->rank ? insn->rank - self->first_rank : PTX_NO_POSITION;
}

uint32_t ptx_flow_successor(const ptx_flow *self, uint32_t position, uint32_t number)
{
    return position_of(self, ptx_successor(&self->code, self->insns[position], number));
}

/*
 * A join is the first position that nothing since the branch has jumped past. A thread that ends
 * counts as arrived at every barrier, so unlike the emulator's joins these do not wait for it.
 */
static void find_joins(ptx_flow *self)
{
    for (uint32_t at = self->count; at-- > 0;) {
        uint32_t furthest = at + 1, join = at + 1, next;
        for (uint32_t n = 0; (next = ptx_flow_successor(self, at, n)) != PTX_NO_POSITION; n++)
            furthest = MAX(furthest, next);
        while (join < furthest)
            join = self->joins[join];
        self->joins[at] = join;
    }
}

ptx_flow *ptx_flow_new(const ptx_program *program, const ptx_function *function)
{
    ptx_flow *self = g_new0(ptx_flow, 1);
    ptx_code *code = &self->code;
    if (ptx_link(code, program, function, PTX_LINK_ALONE).message)
        return self;

    self->insns = ARENA_ZEROED(&code->memory, ptx_insn *, code->insns.count);
    self->joins = ARENA_ZEROED(&code->memory, uint32_t, code->insns.count);
    self->first_rank = code->insns.items[0].rank;
    for (size_t i = 0; i < code->insns.count; i++) {
        uint32_t position = position_of(self, &code->insns.items[i]);
        if (position == PTX_NO_POSITION)
            continue;
        self->insns[position] = &code->insns.items[i];
        self->count++;
    }
    find_joins(self);
    for (edit_scope scope = EDIT_SCOPE_WAVE; scope < EDIT_SCOPE_DEVICE; scope++)
        ptx_find_divergent_branches(self, scope);
    return self;
}

void ptx_flow_free(void *flow)
{
    ptx_code_free(&((ptx_flow *)flow)->code);
    g_free(flow);
}

uint32_t ptx_flow_position(const ptx_flow *self, uint32_t address)
{
    if (!self->count || address == EDIT_NO_ADDRESS)
        return PTX_NO_POSITION;
    return position_of(self, ptx_insn_at(&self->code, address));
}

bool ptx_is_block_barrier(const ptx_insn *insn)
{
    return (ptx_is(insn, "bar") || ptx_is(insn, "barrier")) &&
           ptx_has(&insn->statement->opcode, "sync") && !ptx_has(&insn->statement->opcode, "warp");
}

bool ptx_needs_every_thread(const ptx_insn *insn, edit_scope scope)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    if (insn->kind != PTX_PLAIN || insn->guard)
        return false;
    if (ptx_is(insn, "barrier") && ptx_has(opcode, "cluster"))
        return true;
    /* A second operand would be a number of threads. */
    if (ptx_is_block_barrier(insn) && insn->operand_count == 1)
        return scope <= EDIT_SCOPE_GROUP;
    bool names_all_lanes = ptx_is(insn, "bar") && ptx_has(opcode, "warp") && insn->operand_count &&
                           insn->operands->kind == PTX_IS_NUMBER &&
                           (uint32_t)insn->operands->value == UINT32_MAX;
    return scope == EDIT_SCOPE_WAVE && (names_all_lanes || ptx_has(opcode, "aligned"));
}

/* All threads skip a stretch together if it holds a barrier, or else that barrier is wrong too. */
uint32_t ptx_flow_convergent(const ptx_flow *self, uint32_t position, edit_scope scope)
{
    uint32_t barrier = position; /* the first one after the branch at hand */
    while (barrier < self->count && !ptx_needs_every_thread(self->insns[barrier], scope))
        barrier++;
    for (uint32_t at = position; at-- > 0;) {
        uint32_t join = self->joins[at];
        if (ptx_needs_every_thread(self->insns[at], scope))
            barrier = at;
        else if (position < join && join <= barrier && self->within[scope].may_diverge[at])
            position = at;
    }
    return position;
}

uint32_t ptx_flow_reconverged(const ptx_flow *self, uint32_t position, edit_scope scope)
{
    for (uint32_t at = position + 1; at < self->count;) {
        uint32_t branch = ptx_flow_convergent(self, at, scope);
        if (branch == at && !self->within[scope].is_in_uneven_loop[at])
            return at;
        at = MAX(at + 1, self->joins[branch]);
    }
    return PTX_NO_POSITION;
}

uint32_t ptx_flow_on_way_to(const ptx_flow *self, uint32_t position, uint32_t later)
{
    uint32_t found = position + 1, next;
    for (uint32_t at = 0; at < later; at++) {
        for (uint32_t n = 0; (next = ptx_flow_successor(self, at, n)) != PTX_NO_POSITION; n++) {
            if (at < found && found < next && next <= later)
                found = next;
            else if (next < found && found <= at)
                found = at + 1;
        }
    }
    return found;
}

/* Gives NULL unless it is a branch to one label, which stands at the target. */
static const char *label_towards(const ptx_flow *self, uint32_t branch, uint32_t target)
{
    const ptx_insn *insn = self->insns[branch];
    bool leads_there = ptx_is(insn, "bra") && insn->operands->kind == PTX_IS_LABEL &&
                       ptx_flow_position(self, (uint32_t)insn->operands->value) == target;
    return leads_there ? insn->operands->written->name : NULL;
}

/* Code before a loop's label runs once, in the threads that fall into the loop. */
static const ptx_statement *entry_of_loop(const ptx_flow *self, uint32_t header, const char *label)
{
    for (uint32_t at = 0; at < header; at++)
        if (g_strcmp0(label_towards(self, at, header), label) == 0)
            return self->insns[ptx_flow_convergent(self, at, EDIT_SCOPE_GROUP)]->statement;

    uint32_t convergent = ptx_flow_convergent(self, header, EDIT_SCOPE_GROUP);
    const ptx_statement *entry = self->insns[convergent]->statement;
    if (convergent == header)
        while (entry->kind != PTX_LABEL || !g_str_equal(entry->name, label))
            entry--;
    return entry;
}

const ptx_statement *ptx_flow_before_loop(const ptx_flow *self, uint32_t earlier, uint32_t later)
{
    uint32_t outermost = PTX_NO_POSITION;
    const char *label = NULL;
    for (uint32_t at = later; at < self->count; at++) {
        uint32_t header;
        for (uint32_t n = 0; (header = ptx_flow_successor(self, at, n)) != PTX_NO_POSITION; n++) {
            bool is_outer = earlier < header && header <= later && header < outermost;
            if (is_outer && label_towards(self, at, header)) {
                outermost = header;
                label = label_towards(self, at, header);
            }
        }
    }
    return label ? entry_of_loop(self, outermost, label) : NULL;
}
