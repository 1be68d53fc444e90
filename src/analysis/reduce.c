/*
 * Three closures, which ignore the order of instructions, choose the registers to keep: those that
 * an unwritten value can get into, those of them from which it can get to a use, and those that
 * decide the branches round all that is kept. Kept registers whose lives do not overlap then share
 * a number, and a branch whose arms have nothing left becomes a jump to where they meet.
 *
 * A guard becomes a branch round its instruction. So "written under p and read under p" needs no
 * rule of its own: it is a path that contradicts itself.
 */
#include "analysis/reduce.h"

#include "analysis/taint.h"
#include "analysis/unwritten.h"
#include "ir/build.h"

enum { MOST_SEARCH_BYTES = 64 << 20 };

/* Marks of registers. */
enum {
    UNWRITTEN = 1,
    TAINTED = 2,
    REACHES_USE = 4,
    DECIDES = 8,
    UNSEEN = 16,
    KEPT = REACHES_USE | DECIDES
};

/* The uniform registers start with a lane mask that nothing names, and a spare predicate. */
enum { CASE_PREDICATE = 2, FIRST_UNIFORM };

/* The others start with stand-ins for the registers that are not kept. */
enum { ANY_SOURCE, ANY_RESULT, FIRST_VARYING };

typedef LIST(uint32_t) index_list;

typedef struct accessor accessor;

/* One of the instructions that read a register, or that write it. */
struct accessor {
    const ir_insn *insn;
    const accessor *next;
};

typedef struct {
    uint32_t first_block, last_block;
    uint32_t last; /* instruction that names it, counted in the order of the blocks from 1 */
    uint32_t number, next_released;
    bool is_exclusive; /* its first mention may not write it, so its number is its own */
} life;

/* The blocks after one, up to the first that neither it nor any of them jumps past. */
typedef struct {
    uint32_t end;
    uint32_t parent; /* 1 + the nearest block whose region has this block, or 0 */
    bool matters;    /* so the branch at the end of the block is kept */
} region;

typedef struct {
    const ir_function *function;
    arena *memory;
    const accessor **readers, **writers; /* by register */
    uint8_t *marks;                      /* by register */
    index_list open;                     /* registers whose new mark is yet to be passed on */
    bool *is_kept;                       /* by instruction */
    uint32_t *block_of;                  /* likewise */
    region *regions;                     /* by block */
    life *lives;
    uint32_t uniform_count, varying_count;
    bool loses_sight, lacks_paths, has_barrier;
    bool shares_unwritten; /* such a value may go to another thread */

    LIST(ir_insn) insns;
    LIST(const ir_insn *) originals;
    LIST(bool) is_screened;
    bool screens;         /* what is being emitted */
    index_list to_blocks; /* the instructions whose targets are still numbers of blocks */
} reducer;

static bool is_read(const ir_operand *operand)
{
    return operand->count && operand->access & IR_READ && !(operand->roles & IR_UNUSED);
}

/*
 * A store to a thread's own memory is a copy. In compiled code so is one to shared memory, through
 * which libraries pass whole tiles of which only a part is valid.
 */
static uint32_t uses_in(const reducer *self, const ir_insn *insn)
{
    unsigned published = IR_GLOBAL | (self->function->entry->compiled ? 0 : IR_SHARED);
    return insn->memory.spaces & published ? TAINT_SINKS : TAINT_SINKS & ~IR_STORED;
}

static void add_accessor(reducer *self, const accessor **list, const ir_insn *insn)
{
    accessor *added = ARENA_ARRAY(self->memory, accessor, 1);
    *added = (accessor){.insn = insn, .next = *list};
    *list = added;
}

static void list_accessors(reducer *self)
{
    const ir_function *function = self->function;
    self->readers = ARENA_ZEROED(self->memory, const accessor *, function->machine->register_count);
    self->writers = ARENA_ZEROED(self->memory, const accessor *, function->machine->register_count);
    for (uint32_t b = 0; b < function->block_count; b++) {
        IR_EACH_INSN (insn, function, &function->blocks[b]) {
            IR_EACH_OPERAND (operand, insn) {
                if (operand->count && operand->access & IR_READ)
                    add_accessor(self, &self->readers[operand->reg], insn);
                if (operand->access & IR_WRITE)
                    add_accessor(self, &self->writers[operand->reg], insn);
            }
        }
    }
}

static void mark(reducer *self, uint32_t reg, uint8_t added)
{
    if (!(self->marks[reg] & added))
        *LIST_ADD(self->memory, self->open) = reg;
    self->marks[reg] |= added;
}

static void mark_results(reducer *self, const ir_insn *insn, uint8_t added)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE)
            mark(self, operand->reg, added);
    }
}

/* Tells whether an unwritten value in this operand may do harm that the searches do not see. */
static bool leads_out_of_sight(const reducer *self, const ir_insn *insn, const ir_operand *operand)
{
    if (operand->roles & IR_UNUSED)
        return insn->flags & IR_MIXES;
    if (operand->roles & uses_in(self, insn))
        return false;
    bool is_passed_on = ir_is_call(insn) || insn->flow == IR_JUMP_INDIRECT;
    return is_passed_on || operand->roles & IR_STORED || insn->flags & (IR_MIXES | IR_CHOOSES);
}

static bool has_barrier(const ir_function *function)
{
    for (uint32_t i = 0; i < function->insn_count; i++)
        if (function->insns[i].memory.effects & EFFECT_ORDERS)
            return true;
    return false;
}

/* Debug code reaches shared memory through generic addresses, and then needs a barrier. */
static bool goes_to_other_threads(const reducer *self, const ir_insn *insn,
                                  const ir_operand *operand)
{
    if (operand->roles & IR_STORED)
        return insn->memory.spaces == IR_SHARED ||
               (insn->memory.spaces & IR_SHARED && self->has_barrier);
    return operand->roles & IR_UNUSED && insn->flags & IR_MIXES;
}

/* Gives the registers that a use reads. */
static index_list range_taint(reducer *self)
{
    index_list used = {0};
    while (self->open.count) {
        uint32_t reg = self->open.items[--self->open.count];
        for (const accessor *next = self->readers[reg]; next; next = next->next) {
            const ir_insn *insn = next->insn;
            bool is_source = false;
            IR_EACH_OPERAND (operand, insn) {
                if (!operand->count || operand->reg != reg || !(operand->access & IR_READ))
                    continue;
                self->loses_sight |= leads_out_of_sight(self, insn, operand);
                self->shares_unwritten |= goes_to_other_threads(self, insn, operand);
                is_source |= is_read(operand);
                if (is_read(operand) && operand->roles & uses_in(self, insn)) {
                    *LIST_ADD(self->memory, used) = reg;
                    self->is_kept[insn - self->function->insns] = true;
                }
            }
            if (is_source && !(insn->roles & IR_ADDRESS))
                mark_results(self, insn, TAINTED);
        }
    }
    return used;
}

static void mark_conditions(reducer *self, const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (is_read(operand) && operand->roles & IR_CONDITION)
            mark(self, operand->reg, DECIDES);
    }
}

/* Keeps the branch of a block, which is given from 1, and all those round it. */
static void keep_branches(reducer *self, uint32_t number)
{
    const ir_function *function = self->function;
    for (; number && !self->regions[number - 1].matters;
         number = self->regions[number - 1].parent) {
        const ir_insn *last = ir_last(function, &function->blocks[number - 1]);
        self->regions[number - 1].matters = true;
        if (last->flow != IR_NEXT)
            mark_conditions(self, last);
    }
}

static void keep_control_of(reducer *self, const ir_insn *insn)
{
    mark_conditions(self, insn);
    keep_branches(self, self->regions[self->block_of[insn - self->function->insns]].parent);
}

/* Tells whether control may go from the block to anywhere but a later one. */
static bool escapes(const ir_function *function, uint32_t index)
{
    const ir_block *block = &function->blocks[index];
    const ir_insn *last = ir_last(function, block);
    bool found = last->flow == IR_END || block->returns || last->flags & IR_ABORTS ||
                 !block->successor_count;
    for (uint32_t e = 0; e < block->successor_count; e++)
        found |= block->successors[e].block <= index;
    return found;
}

static void find_regions(reducer *self)
{
    const ir_function *function = self->function;
    self->regions = ARENA_ZEROED(self->memory, region, function->block_count);
    self->block_of = ARENA_ARRAY(self->memory, uint32_t, function->insn_count);
    for (uint32_t b = function->block_count; b-- > 0;) {
        const ir_block *block = &function->blocks[b];
        uint32_t furthest = 0, end = b + 1;
        for (uint32_t e = 0; e < block->successor_count; e++)
            furthest = MAX(furthest, block->successors[e].block);
        for (; end < furthest; end = self->regions[end].end)
            self->regions[end].parent = b + 1;
        self->regions[b].end = end;
        for (uint32_t i = block->first; i < block->first + block->count; i++)
            self->block_of[i] = b;
    }
}

/* Keeps the writers of the open registers, and passes the mark on to the sources that matter. */
static void range_back(reducer *self, uint8_t passed)
{
    while (self->open.count) {
        uint32_t reg = self->open.items[--self->open.count];
        for (const accessor *next = self->writers[reg]; next; next = next->next) {
            const ir_insn *insn = next->insn;
            self->is_kept[insn - self->function->insns] = true;
            if (passed == DECIDES) {
                keep_control_of(self, insn);
                self->lacks_paths |= (insn->classes & self->function->machine->approximated) != 0;
            }
            IR_EACH_OPERAND (operand, insn) {
                if (!is_read(operand))
                    continue;
                bool matters = passed == DECIDES ? ir_is_arithmetic(insn)
                                                 : self->marks[operand->reg] & TAINTED;
                if (matters)
                    mark(self, operand->reg, passed);
            }
        }
    }
}

/* Returns false if no unwritten value can reach a use. */
static bool choose_registers(reducer *self, const uint64_t *unwritten)
{
    const ir_function *function = self->function;
    for (uint32_t reg = 0; reg < function->machine->register_count; reg++)
        if (set_has(unwritten, reg))
            mark(self, reg, UNWRITTEN | TAINTED);
    index_list used = range_taint(self);
    if (!used.count)
        return false;

    for (size_t i = 0; i < used.count; i++)
        mark(self, used.items[i], REACHES_USE);
    range_back(self, REACHES_USE);

    find_regions(self);
    for (uint32_t b = 0; b < function->block_count; b++) {
        const ir_block *block = &function->blocks[b];
        const ir_insn *last = ir_last(function, block);
        if (escapes(function, b) ||
            (self->is_kept[last - function->insns] && last->flow != IR_NEXT))
            keep_branches(self, b + 1);
        IR_EACH_INSN (insn, function, block) {
            if (self->is_kept[insn - function->insns])
                keep_control_of(self, insn);
        }
    }
    range_back(self, DECIDES);
    return true;
}

/* Tells whether its result comes from other threads, from a callee or from the stack. */
static bool brings_unseen(const ir_insn *insn)
{
    ir_memory access = insn->memory;
    bool is_local =
        access.effects & EFFECT_READS && !(access.spaces & (IR_GLOBAL | IR_CONSTANT_BANK));
    return is_local || access.effects & EFFECT_ATOMIC || insn->roles & IR_UNUSED;
}

static void mark_unseen(reducer *self)
{
    for (uint32_t i = 0; i < self->function->insn_count; i++)
        if (brings_unseen(&self->function->insns[i]))
            mark_results(self, &self->function->insns[i], UNSEEN);
    while (self->open.count) {
        uint32_t reg = self->open.items[--self->open.count];
        for (const accessor *next = self->readers[reg]; next; next = next->next)
            mark_results(self, next->insn, UNSEEN);
    }
}

static bool tests_unseen(const reducer *self, const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->count && operand->roles & IR_CONDITION && self->marks[operand->reg] & UNSEEN)
            return true;
    }
    return false;
}

/* Gives, for each block, the number of the instructions up to its end. */
static uint32_t *find_lives(reducer *self)
{
    const ir_function *function = self->function;
    uint32_t *ends = ARENA_ARRAY(self->memory, uint32_t, function->block_count), now = 0;
    for (uint32_t b = 0; b < function->block_count; b++) {
        IR_EACH_INSN (insn, function, &function->blocks[b]) {
            now++;
            IR_EACH_OPERAND (operand, insn) {
                if (!operand->count)
                    continue;
                life *own = &self->lives[operand->reg];
                if (!own->last) {
                    own->first_block = b;
                    own->is_exclusive = operand->access != IR_WRITE || insn->flags & IR_GUARDED ||
                                        self->marks[operand->reg] & UNWRITTEN;
                }
                own->last_block = b;
                own->last = now;
            }
        }
        ends[b] = now;
    }
    return ends;
}

/* A register that comes into a loop with a value lives to the end of that loop. */
static void extend_lives(reducer *self, const uint32_t *ends)
{
    const ir_function *function = self->function;
    /* By block: the last block that jumps back to it; and the head of the innermost open loop. */
    uint32_t *latch = ARENA_ZEROED(self->memory, uint32_t, function->block_count);
    uint32_t *around = ARENA_ARRAY(self->memory, uint32_t, function->block_count);
    index_list heads = {0};
    for (uint32_t b = 0; b < function->block_count; b++) {
        for (uint32_t e = 0; e < function->blocks[b].predecessor_count; e++)
            latch[b] = MAX(latch[b], function->blocks[b].predecessors[e].block);
        *LIST_ADD(self->memory, heads) = b;
        while (heads.count && latch[heads.items[heads.count - 1]] <= b)
            heads.count--;
        around[b] = heads.count ? heads.items[heads.count - 1] : 0;
    }

    for (uint32_t reg = 0; reg < function->machine->register_count; reg++) {
        life *own = &self->lives[reg];
        if (!(self->marks[reg] & KEPT) || own->first_block == own->last_block)
            continue;
        while (around[own->last_block] > own->first_block)
            own->last_block = latch[around[own->last_block]];
        own->last = ends[own->last_block];
    }
}

static void number_registers(reducer *self)
{
    const ir_function *function = self->function;
    extend_lives(self, find_lives(self));
    uint32_t *released_at = ARENA_ZEROED(self->memory, uint32_t, function->insn_count + 1), now = 0;
    uint32_t counts[2] = {FIRST_VARYING, FIRST_UNIFORM};
    index_list spare[2] = {0};

    for (uint32_t b = 0; b < function->block_count; b++) {
        IR_EACH_INSN (insn, function, &function->blocks[b]) {
            IR_EACH_OPERAND (operand, insn) {
                life *own = operand->count ? &self->lives[operand->reg] : NULL;
                if (!own || own->number || !(self->marks[operand->reg] & KEPT))
                    continue;
                bool decides = self->marks[operand->reg] & DECIDES;
                bool reuses = spare[decides].count && !own->is_exclusive;
                own->number =
                    reuses ? spare[decides].items[--spare[decides].count] : counts[decides]++;
                if (!own->is_exclusive) {
                    own->next_released = released_at[own->last];
                    released_at[own->last] = operand->reg + 1;
                }
            }

            for (uint32_t next = released_at[++now]; next;
                 next = self->lives[next - 1].next_released)
                *LIST_ADD(self->memory, spare[(self->marks[next - 1] & DECIDES) != 0]) =
                    self->lives[next - 1].number;
        }
    }

    self->varying_count = counts[0];
    self->uniform_count = counts[1];
}

static uint32_t new_number(const reducer *self, uint32_t reg)
{
    return self->lives[reg].number + (self->marks[reg] & DECIDES ? 0 : self->uniform_count);
}

static ir_operand renumbered(const reducer *self, ir_operand operand)
{
    if (!operand.count)
        return operand;
    if (self->marks[operand.reg] & KEPT)
        operand.reg = new_number(self, operand.reg);
    else
        operand.reg = self->uniform_count + (operand.access & IR_WRITE ? ANY_RESULT : ANY_SOURCE);
    operand.count = 1;
    return operand;
}

/* The address of an instruction is its index. Its operands are followed by their originals. */
static ir_operand *emit(reducer *self, ir_insn insn, const ir_insn *original,
                        const ir_operand *operands)
{
    ir_operand *both = ARENA_ARRAY(self->memory, ir_operand, 2 * (size_t)insn.operand_count);
    for (unsigned i = 0; i < insn.operand_count; i++) {
        both[i] = renumbered(self, operands[i]);
        both[i].roles &= ~TAINT_SINKS | uses_in(self, original);
        both[insn.operand_count + i] = operands[i];
    }
    insn.operands = both;
    insn.address = (uint32_t)self->insns.count;
    insn.size = 1;
    *LIST_ADD(self->memory, self->insns) = insn;
    *LIST_ADD(self->memory, self->originals) = original;
    bool has_partial_tile = self->shares_unwritten && self->function->entry->compiled;
    *LIST_ADD(self->memory, self->is_screened) =
        has_partial_tile || self->screens || tests_unseen(self, original);
    return both;
}

/* condition is NULL for a jump that tests nothing. */
static ir_operand *emit_branch(reducer *self, const ir_insn *original, ir_flow flow,
                               const ir_operand *condition, uint32_t target)
{
    ir_insn branch = {.flow = (uint8_t)flow,
                      .value = target,
                      .roles = condition ? IR_CONDITION : 0,
                      .operand_count = condition != NULL};
    return emit(self, branch, original, condition);
}

static ir_operand *emit_branch_to_block(reducer *self, const ir_insn *original, ir_flow flow,
                                        const ir_operand *condition, uint32_t block)
{
    *LIST_ADD(self->memory, self->to_blocks) = (uint32_t)self->insns.count;
    return emit_branch(self, original, flow, condition, block);
}

/* The branch that is taken where a guarded instruction acts, or where it does not. */
static ir_flow flow_where(const ir_insn *insn, bool acts)
{
    if (!ir_guard(insn))
        return IR_IF_OTHER;
    return acts == !(insn->flags & IR_UNLESS) ? IR_IF_NONZERO : IR_IF_ZERO;
}

static void emit_work(reducer *self, const ir_insn *insn)
{
    ir_insn plain = *insn;
    plain.flow = insn->flags & IR_ABORTS ? IR_END : IR_NEXT;
    plain.flags &= ~(IR_GUARDED | IR_UNLESS | IR_UNMODELLED);
    plain.operand_count -= ir_guard(insn) != NULL;
    if (insn->flags & IR_GUARDED)
        emit_branch(self, insn, flow_where(insn, false), ir_guard(insn),
                    (uint32_t)self->insns.count + 2);
    emit(self, plain, insn, insn->operands);
}

/* A jump through a table becomes a test of its index for each case but the last. */
static void emit_case(reducer *self, const ir_insn *jump, uint32_t number, uint32_t block)
{
    const ir_operand *index = ir_with_role(jump, IR_CONDITION);
    if (!index || index == ir_guard(jump)) {
        emit_branch_to_block(self, jump, IR_IF_OTHER, NULL, block);
        return;
    }
    ir_operand operands[] = {*index, *index, {.reg = number, .roles = IR_CONSTANT}};
    operands[0].access = IR_WRITE;
    operands[0].roles = 0;
    ir_insn test = {.op = IR_OP_COMPARE, .detail = IR_EQUAL, .operand_count = 3};
    ir_operand *result = emit(self, test, jump, operands);
    ir_operand *tested = emit_branch_to_block(self, jump, IR_IF_NONZERO, index, block);
    result->reg = tested->reg = CASE_PREDICATE;
    result->count = tested->count = 1;
}

static void emit_exits(reducer *self, const ir_block *block)
{
    const ir_insn *last = ir_last(self->function, block);
    const ir_edge *edges = block->successors;
    bool falls = block->successor_count && edges->kind == IR_FALLS;
    uint32_t taken = block->successor_count - falls;
    bool may_leave = last->flow != IR_NEXT && !ir_is_call(last);

    const region *own = &self->regions[block - self->function->blocks];
    if (!own->matters && block->successor_count > 1) {
        emit_branch_to_block(self, last, IR_JUMP, NULL, own->end);
        return;
    }
    if (falls && taken == 1 && ir_is_conditional(last)) {
        emit_branch_to_block(self, last, last->flow, ir_with_role(last, IR_CONDITION),
                             edges[1].block);
    } else if (falls && taken == 1) {
        emit_branch_to_block(self, last, flow_where(last, true), ir_guard(last), edges[1].block);
    } else if (!falls || may_leave) {
        if (falls)
            emit_branch_to_block(self, last, flow_where(last, false), ir_guard(last), edges->block);
        for (uint32_t i = 0; i + 1 < taken; i++)
            emit_case(self, last, i, edges[falls + i].block);
        if (taken)
            emit_branch_to_block(self, last, IR_JUMP, NULL, edges[falls + taken - 1].block);
        else
            emit_branch(self, last, IR_END, NULL, IR_NO_TARGET);
        return;
    }
    if (&self->function->blocks[edges->block] != block + 1)
        emit_branch_to_block(self, last, IR_JUMP, NULL, edges->block);
}

static void emit_blocks(reducer *self)
{
    const ir_function *function = self->function;
    uint32_t *starts = ARENA_ARRAY(self->memory, uint32_t, function->block_count);
    uint32_t screened_until = 0;
    for (uint32_t b = 0; b < function->block_count; b++) {
        starts[b] = (uint32_t)self->insns.count;
        self->screens = b < screened_until;
        IR_EACH_INSN (insn, function, &function->blocks[b]) {
            bool is_work = self->is_kept[insn - function->insns] &&
                           (insn->flow == IR_NEXT || ir_is_call(insn));
            if (is_work || insn->flags & IR_ABORTS)
                emit_work(self, insn);
        }
        const ir_block *block = &function->blocks[b];
        emit_exits(self, block);

        /* The arms of a branch have met again at the first block that none of them jumps past. */
        const ir_insn *last = ir_last(function, block);
        bool opens = last->flow != IR_NEXT && tests_unseen(self, last);
        for (uint32_t e = 0; (opens || self->screens) && e < block->successor_count; e++)
            screened_until = MAX(screened_until, block->successors[e].block);
        if (opens && block->successor_count == 1 && !ir_is_call(last))
            screened_until = function->block_count;
    }
    for (size_t i = 0; i < self->to_blocks.count; i++) {
        ir_insn *branch = &self->insns.items[self->to_blocks.items[i]];
        branch->value = starts[branch->value];
    }
}

static const uint64_t *find_live_sets(const ir_function *function, arena *memory)
{
    size_t words = SET_WORDS(function->machine->register_count);
    uint64_t *sets = ARENA_ZEROED(memory, uint64_t, words * function->block_count);
    uint64_t *live = ARENA_ARRAY(memory, uint64_t, words);
    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = function->block_count; b-- > 0;) {
            const ir_block *block = &function->blocks[b];
            memset(live, 0, words * sizeof *live);
            for (uint32_t e = 0; e < block->successor_count; e++)
                set_unite(live, sets + words * block->successors[e].block, words);
            for (uint32_t i = block->first + block->count; i-- > block->first;) {
                IR_EACH_OPERAND (operand, &function->insns[i]) {
                    if (operand->access & IR_WRITE)
                        set_put(live, operand->reg, false);
                }
                IR_EACH_OPERAND (operand, &function->insns[i]) {
                    if (operand->access & IR_READ)
                        set_put(live, operand->reg, true);
                }
            }
            again |= set_unite(sets + words * b, live, words);
        }
    }
    return sets;
}

static reduction build(reducer *self)
{
    arena *memory = self->memory;
    ir_machine *machine = ARENA_ZEROED(memory, ir_machine, 1);
    machine->uniform_count = self->uniform_count;
    machine->register_count = self->uniform_count + self->varying_count;
    machine->lane_mask_size = 1;
    machine->has_virtual_registers = true;

    uint64_t *defined = ARENA_ZEROED(memory, uint64_t, SET_WORDS(machine->register_count));
    uint32_t *origins = ARENA_ZEROED(memory, uint32_t, machine->register_count);
    set_put_range(defined, 0, machine->register_count, true);
    for (uint32_t reg = 0; reg < self->function->machine->register_count; reg++) {
        if (self->marks[reg] & UNWRITTEN && self->marks[reg] & KEPT) {
            set_put(defined, new_number(self, reg), false);
            origins[new_number(self, reg)] = reg;
        }
    }

    ir_entry *entry = ARENA_ARRAY(memory, ir_entry, 1);
    *entry = (ir_entry){.kind = IR_KERNEL, .defined = defined};
    ir_listing listing = {.insns = self->insns.items, .count = (uint32_t)self->insns.count};
    const ir_function *function = ir_build_listing(&listing, machine, entry, memory);

    /* For each block, the searches keep the values of the uniform registers and several sets. */
    uint64_t block_bytes = machine->uniform_count * sizeof(void *) + machine->register_count;
    if (block_bytes * function->block_count > MOST_SEARCH_BYTES)
        return (reduction){.is_too_large = true};
    return (reduction){.function = function,
                       .originals = self->originals.items,
                       .is_screened = self->is_screened.items,
                       .origins = origins,
                       .loses_sight = self->loses_sight,
                       .lacks_paths = self->lacks_paths,
                       .live = find_live_sets(function, memory)};
}

reduction reduce_function(const ir_function *function, arena *memory)
{
    const uint64_t *unwritten = find_unwritten_registers(function, memory);
    uint32_t register_count = function->machine->register_count;
    if (!unwritten)
        return (reduction){0};
    reducer self = {.function = function,
                    .memory = memory,
                    .marks = ARENA_ZEROED(memory, uint8_t, register_count),
                    .is_kept = ARENA_ZEROED(memory, bool, function->insn_count)};
    self.has_barrier = has_barrier(function);
    list_accessors(&self);
    if (!choose_registers(&self, unwritten))
        return (reduction){.loses_sight = self.loses_sight};

    if (function->entry->compiled)
        mark_unseen(&self);
    self.lives = ARENA_ZEROED(memory, life, register_count);
    number_registers(&self);
    emit_blocks(&self);
    return build(&self);
}
