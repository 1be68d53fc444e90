/*
 * Decoding and the search for the targets of indirect jumps feed each other, so they alternate
 * until no new code turns up. In that graph a call has two successors, the callee and the
 * instruction after it; calls.c then gives each call its own copy of the callee.
 *
 * Compiled code keeps the calling convention, so there the callees stay out of the graph and are
 * checked on their own.
 *
 * A listing needs no decoding and no search. Its blocks are cut and linked in the same way.
 */
#include "ir/build.h"

#include "ir/calls.h"
#include "ir/values.h"

#include <glib.h>

enum { MOST_ROUNDS = 64 };

typedef struct {
    ir_workspace *workspace;
    arena *memory;
    const ir_code *code;
    const ir_listing *listing; /* in place of the workspace and the code */
    uint32_t *near;            /* the instruction of the listing that was last looked up */
    ir_function *function;
    LIST(uint32_t) open;       /* addresses to decode from */
    LIST(uint32_t) leaders;    /* addresses that are known to start a block */
    const ir_values **answers; /* by instruction: the targets of an indirect jump or call */
    LIST(uint32_t) distrusted; /* the addresses of jumps whose targets are not followed */
    bool has_indirect, starts_again;
} builder;

static uint32_t *place_of(const builder *self, uint32_t address)
{
    uint32_t offset = address - self->code->address;
    return &self->workspace->decoded_at[offset / self->function->machine->instruction_alignment];
}

/* Gives the last instruction at or before an address, or else the first. */
static uint32_t search_listing(const ir_listing *listing, uint32_t address, uint32_t *near)
{
    uint32_t low = 0, high = listing->count;
    /* Most addresses are close to the last one that was asked for. */
    for (uint32_t reach = 2; reach < listing->count; reach *= 8) {
        uint32_t from = *near - MIN(*near, reach), to = *near + reach;
        if (listing->insns[from].address <= address &&
            (to >= high || address < listing->insns[to].address)) {
            low = from;
            high = MIN(high, to);
            break;
        }
    }
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(listing->insns[middle].address <= address ? &low : &high) = middle;
    }
    return *near = low;
}

/* The index of the instruction at an address, where there must be one. */
static uint32_t index_at(const builder *self, uint32_t address)
{
    return self->listing ? search_listing(self->listing, address, self->near)
                         : *place_of(self, address) - 1;
}

static bool in_code(const builder *self, uint32_t address)
{
    if (self->listing)
        return self->listing->insns[index_at(self, address)].address == address;
    return address - self->code->address < self->code->size &&
           address % self->function->machine->instruction_alignment == 0;
}

static bool is_indirect(const ir_insn *insn)
{
    return insn->flow == IR_JUMP_INDIRECT || insn->flow == IR_CALL_INDIRECT;
}

/* Tells whether control goes on from insn to target within this graph. */
static bool follows(const builder *self, const ir_insn *insn, uint32_t target)
{
    const ir_entry *entry = self->function->entry;
    if (!in_code(self, target))
        return false;
    if (!entry->compiled || self->listing)
        return true;
    bool inside = !entry->end || (target > entry->address && target < entry->end);
    return !ir_is_call(insn) && (inside || !is_indirect(insn));
}

static bool falls_through(const builder *self, const ir_insn *insn)
{
    uint32_t next = insn->address + insn->size;
    bool goes_on = insn->flow == IR_NEXT || ir_is_conditional(insn) || ir_is_call(insn) ||
                   insn->flags & IR_GUARDED;
    if (self->listing)
        return goes_on && insn + 1 < self->listing->insns + self->listing->count;
    return goes_on && next != self->function->entry->end && in_code(self, next);
}

/* The addresses that an instruction names or is known to compute. */
static uint32_t targets_of(const builder *self, const ir_insn *insn, const uint32_t **targets)
{
    const ir_jump_table *tables = self->listing ? self->listing->tables : NULL;
    if (tables && tables[insn - self->function->insns].count) {
        *targets = tables[insn - self->function->insns].targets;
        return tables[insn - self->function->insns].count;
    }
    if (is_indirect(insn) && !self->listing) {
        const ir_values *answer = self->answers[insn - self->function->insns];
        *targets = answer ? answer->constants : NULL;
        return answer ? answer->count : 0;
    }
    *targets = &insn->value;
    return insn->flow == IR_JUMP || insn->flow == IR_CALL || ir_is_conditional(insn);
}

static void open_targets(builder *self, const ir_insn *insn, const uint32_t *targets,
                         uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (follows(self, insn, targets[i]))
            *LIST_ADD(self->memory, self->open) = targets[i];
}

static void add_gap(builder *self, const ir_insn *insn, ir_gap_kind kind)
{
    *LIST_ADD(self->memory, self->function->gaps) =
        (ir_gap){.address = insn->address, .kind = kind};
}

static void take_in(builder *self, const ir_insn *insn)
{
    self->function->classes |= insn->classes;
    self->function->roles |= insn->roles;
    if (insn->flags & IR_UNMODELLED)
        add_gap(self, insn, IR_GAP_UNMODELLED);
}

static const ir_insn *decode_at(builder *self, uint32_t address)
{
    ir_workspace *workspace = self->workspace;
    ir_function *function = self->function;
    if (function->insn_count == workspace->insn_room) {
        workspace->insn_room = MAX(workspace->insn_room * 2, 1024);
        workspace->insns = g_renew(ir_insn, workspace->insns, workspace->insn_room);
        function->insns = workspace->insns;
    }
    ir_insn *insn = &workspace->insns[function->insn_count++];
    uint32_t offset = address - self->code->address;
    decode_cached(&workspace->cache, function->machine, self->code->bytes + offset,
                  self->code->size - offset, address, insn);
    *place_of(self, address) = function->insn_count;
    take_in(self, insn);
    return insn;
}

/* What decides a jump or a branch, as far as its own block tells. */
static ir_values values_in_block(const builder *self, uint32_t block_start, const ir_insn *last)
{
    ir_block block = {.first = block_start,
                      .count = (uint32_t)(last - self->function->insns) + 1 - block_start};
    ir_function alone = {.insns = self->function->insns, .blocks = &block, .block_count = 1};
    return ir_values_nearby(&alone, &block, last, ir_with_role(last, IR_CONDITION));
}

/* A long branch computes its target just before it jumps, which saves a round for each. */
static void open_nearby_targets(builder *self, const ir_insn *insn, uint32_t block_start)
{
    ir_values found = values_in_block(self, block_start, insn);
    open_targets(self, insn, found.constants, found.count);
    self->has_indirect = true;
}

static void decode_from(builder *self, uint32_t address)
{
    uint32_t block_start = self->function->insn_count;
    *LIST_ADD(self->memory, self->leaders) = address;
    while (!*place_of(self, address)) {
        const ir_insn *insn = decode_at(self, address);
        address += insn->size;
        if (insn->flow != IR_NEXT) {
            const uint32_t *targets = NULL;
            if (is_indirect(insn))
                open_nearby_targets(self, insn, block_start);
            else if (targets_of(self, insn, &targets))
                open_targets(self, insn, targets, 1);
            block_start = self->function->insn_count;
        }
        if (!falls_through(self, insn))
            return;
        if (insn->flow != IR_NEXT || *place_of(self, address))
            *LIST_ADD(self->memory, self->leaders) = address;
    }
}

/*
 * Generators write a long branch as two, one forwards and one back, behind a test of a constant.
 * The one that is never taken would compute a wrong target.
 */
static bool can_take(const builder *self, const ir_block *block, ir_edge_kind kind)
{
    const ir_insn *last = ir_last(self->function, block);
    if (!self->has_indirect || self->function->entry->compiled ||
        (last->flow != IR_IF_ZERO && last->flow != IR_IF_NONZERO))
        return true;
    ir_values tested = values_in_block(self, block->first, last);
    if (tested.unknown || tested.from_entry || tested.count != 1)
        return true;
    return (tested.constants[0] == 0) == ((last->flow == IR_IF_ZERO) == (kind == IR_TAKEN));
}

static void link_block(builder *self, ir_block *block, const uint32_t *block_at)
{
    const ir_insn *last = ir_last(self->function, block);
    const uint32_t *targets;
    uint32_t target_count = targets_of(self, last, &targets);
    block->successors = ARENA_ARRAY(self->memory, ir_edge, target_count + 1);
    if (falls_through(self, last) && can_take(self, block, IR_FALLS)) {
        uint32_t next = self->listing ? block->first + block->count
                                      : index_at(self, last->address + last->size);
        block->successors[block->successor_count++] =
            (ir_edge){.block = block_at[next] - 1, .kind = IR_FALLS};
    }
    for (uint32_t i = 0; i < target_count; i++) {
        if (follows(self, last, targets[i]) && can_take(self, block, IR_TAKEN)) {
            uint32_t to = block_at[index_at(self, targets[i])] - 1;
            block->successors[block->successor_count++] =
                (ir_edge){.block = to, .kind = ir_is_call(last) ? IR_ENTERS : IR_TAKEN};
        }
    }
}

static void form_blocks(builder *self)
{
    ir_function *function = self->function;
    uint32_t *block_at = ARENA_ZEROED(self->memory, uint32_t, function->insn_count);
    for (size_t i = 0; i < self->leaders.count; i++)
        block_at[index_at(self, self->leaders.items[i])] = 1;
    function->blocks = ARENA_ZEROED(self->memory, ir_block, self->leaders.count);
    function->block_count = 0;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        if (block_at[i]) {
            function->blocks[function->block_count++].first = i;
            block_at[i] = function->block_count;
        }
        function->blocks[function->block_count - 1].count++;
    }
    for (uint32_t b = 0; b < function->block_count; b++)
        link_block(self, &function->blocks[b], block_at);
}

/*
 * A jump back to one of several places that left their address is a return with no call to match
 * it to. Following it would mix up the callers, and add up addresses and offsets of different ones.
 */
static bool trusts(builder *self, const ir_insn *jump, const ir_values *targets, bool give_up)
{
    for (size_t i = 0; i < self->distrusted.count; i++)
        if (self->distrusted.items[i] == jump->address)
            return false;
    if (!targets->several_anchors || ir_is_call(jump) || self->function->entry->compiled)
        return true;
    *LIST_ADD(self->memory, self->distrusted) = jump->address;
    self->starts_again = !give_up;
    return false;
}

/* Asks again where each indirect jump goes. Tells whether any has new targets. */
static bool resolve_targets(builder *self, bool give_up)
{
    ir_function *function = self->function;
    const ir_values **fresh = ARENA_ZEROED(self->memory, const ir_values *, function->insn_count);
    bool grew = false;
    ir_link_predecessors(function, self->memory);

    for (uint32_t b = 0; b < function->block_count; b++) {
        const ir_block *block = &function->blocks[b];
        const ir_insn *last = ir_last(function, block);
        if (!is_indirect(last))
            continue;
        const ir_values *before = self->answers[last - function->insns];
        ir_values found =
            ir_values_of(function, block, last, ir_with_role(last, IR_CONDITION), fresh);
        if (!trusts(self, last, &found, give_up))
            found = (ir_values){.unknown = true};

        if (found.count > (before ? before->count : 0) && !give_up) {
            open_targets(self, last, found.constants, found.count);
            grew = true;
        } else {
            /* The edges stay as they are, so whatever else was found cannot be followed. */
            ir_values kept = before ? *before : (ir_values){0};
            found.unknown |= found.count != kept.count;
            found.count = kept.count;
            memcpy(found.constants, kept.constants, sizeof found.constants);
        }
        fresh[last - function->insns] = arena_copy(self->memory, &found, sizeof found);
    }

    self->answers = fresh;
    return grew || self->starts_again;
}

/* Decides what an indirect jump or call does where its target is not a constant. */
static void judge_unresolved(builder *self, ir_block *block, const ir_insn *last)
{
    const ir_entry *entry = self->function->entry;
    const ir_values *answer = self->answers[last - self->function->insns];
    uint32_t link = self->function->machine->return_address;
    bool lost = answer->unknown || answer->from_entry;
    if (ir_is_call(last)) {
        block->calls_opaque |= lost || answer->return_address;
        bool by_pointer = answer->from_entry && !answer->unknown && entry->kind != IR_KERNEL;
        if (block->calls_opaque && !entry->compiled && !by_pointer)
            add_gap(self, last, IR_GAP_CALL);
        return;
    }
    /* A return address that was saved to memory and restored is unknown, but in its usual place. */
    bool restored = answer->unknown && ir_with_role(last, IR_CONDITION)->reg == link;
    bool inherited = answer->from_entry && entry->kind != IR_KERNEL;
    block->returns = answer->return_address || restored ||
                     (inherited && (answer->entry_register == link || !entry->compiled));
    bool tail_call = entry->compiled && entry->kind != IR_KERNEL;
    self->function->returns |= tail_call && !block->successor_count;
    if (lost && !restored && !tail_call && (answer->unknown || !inherited))
        add_gap(self, last, IR_GAP_JUMP);
}

static void judge_exit(builder *self, ir_block *block)
{
    ir_function *function = self->function;
    const ir_insn *last = ir_last(function, block);
    const uint32_t *targets;
    uint32_t target_count = targets_of(self, last, &targets);
    for (uint32_t i = 0; i < target_count; i++) {
        if (follows(self, last, targets[i]))
            continue;
        block->calls_opaque = ir_is_call(last);
        if (in_code(self, targets[i]))
            *LIST_ADD(self->memory, function->callees) = targets[i];
        else if (function->entry->kind != IR_FRAGMENT && !ir_is_external(targets[i]))
            add_gap(self, last, IR_GAP_OUTSIDE);
    }
    if (is_indirect(last))
        judge_unresolved(self, block, last);
    if (last->flow == IR_UNDECODED)
        add_gap(self, last, IR_GAP_UNDECODED);

    /* A compiler ends a function early where it knows that control cannot get there. */
    bool goes_on = last->flow == IR_NEXT || ir_is_conditional(last);
    if (goes_on && !falls_through(self, last) && function->entry->kind == IR_KERNEL &&
        !function->entry->compiled)
        add_gap(self, last, IR_GAP_RUNS_OFF);
}

static void prepare(ir_workspace *workspace, size_t places)
{
    arena_reset(&workspace->memory);
    if (places > workspace->place_room) {
        g_free(workspace->decoded_at);
        workspace->decoded_at = g_new0(uint32_t, places);
        workspace->place_room = places;
    }
}

static void forget_places(builder *self)
{
    for (uint32_t i = 0; i < self->function->insn_count; i++)
        *place_of(self, self->function->insns[i].address) = 0;
}

static void start(builder *self)
{
    ir_function *function = self->function;
    forget_places(self);
    *function = (ir_function){.machine = function->machine,
                              .entry = function->entry,
                              .code = self->code,
                              .insns = self->workspace->insns};
    self->open.count = self->leaders.count = 0;
    self->starts_again = false;
    *LIST_ADD(self->memory, self->open) = function->entry->address;
}

ir_function *ir_build(ir_workspace *workspace, const ir_machine *machine, const ir_code *code,
                      const ir_entry *entry)
{
    prepare(workspace, code->size / machine->instruction_alignment + 1);
    decode_cache_start(&workspace->cache, machine);
    arena *memory = &workspace->memory;
    ir_function *function = ARENA_ZEROED(memory, ir_function, 1);
    *function = (ir_function){.machine = machine, .entry = entry};
    builder self = {.workspace = workspace, .memory = memory, .code = code, .function = function};

    for (unsigned round = 1;; round++) {
        if (round == 1 || self.starts_again)
            start(&self);
        uint32_t known = function->insn_count;
        while (self.open.count)
            decode_from(&self, self.open.items[--self.open.count]);
        if (self.has_indirect) {
            const ir_values **answers =
                ARENA_ZEROED(memory, const ir_values *, function->insn_count);
            for (uint32_t i = 0; self.answers && i < known; i++)
                answers[i] = self.answers[i];
            self.answers = answers;
        }
        form_blocks(&self);
        if (!self.has_indirect || !resolve_targets(&self, round == MOST_ROUNDS))
            break;
    }
    for (uint32_t b = 0; b < function->block_count; b++)
        judge_exit(&self, &function->blocks[b]);
    forget_places(&self);

    if (self.has_indirect || !entry->compiled)
        ir_copy_callees(function, memory);
    ir_order_blocks(function, 0, memory);
    if (machine->refine)
        machine->refine(function, workspace->insns, code, memory);
    return function;
}

void ir_workspace_free(ir_workspace *workspace)
{
    arena_free(&workspace->memory);
    decode_cache_free(&workspace->cache);
    g_free(workspace->insns);
    g_free(workspace->decoded_at);
}

static void find_leaders(builder *self)
{
    const ir_listing *listing = self->listing;
    for (uint32_t i = 0; i < listing->count; i++) {
        const ir_insn *insn = &listing->insns[i];
        take_in(self, insn);
        if (!i || insn[-1].flow != IR_NEXT || (listing->starts_block && listing->starts_block[i]))
            *LIST_ADD(self->memory, self->leaders) = insn->address;
        if (insn->flow == IR_NEXT)
            continue;

        const uint32_t *targets;
        for (uint32_t t = targets_of(self, insn, &targets); t-- > 0;)
            if (in_code(self, targets[t]))
                *LIST_ADD(self->memory, self->leaders) = targets[t];
    }
}

static void judge_listed_exit(builder *self, ir_block *block)
{
    const ir_insn *last = ir_last(self->function, block);
    const uint32_t *targets;
    bool is_lost = false;
    for (uint32_t t = targets_of(self, last, &targets); t-- > 0;)
        is_lost |= !in_code(self, targets[t]);

    block->returns = last->flow == IR_JUMP_INDIRECT;
    block->calls_opaque = last->flow == IR_CALL_INDIRECT || (last->flow == IR_CALL && is_lost);
    if (is_lost && !ir_is_call(last)) {
        bool is_computed = last->flow == IR_JUMP && last->operand_count > (ir_guard(last) != NULL);
        add_gap(self, last, is_computed ? IR_GAP_JUMP : IR_GAP_OUTSIDE);
    }
    if (last->flow == IR_UNDECODED)
        add_gap(self, last, IR_GAP_UNDECODED);
}

/* Adds an empty block that leads to the entry and to all that is not reached yet, and gives it. */
static uint32_t add_root(builder *self)
{
    ir_function *function = self->function;
    bool *is_reached = ARENA_ZEROED(self->memory, bool, function->block_count);
    uint32_t *stack = ARENA_ARRAY(self->memory, uint32_t, function->block_count);
    LIST(ir_edge) entries = {0};
    for (uint32_t start = 0; start < function->block_count; start++) {
        if (is_reached[start])
            continue;
        *LIST_ADD(self->memory, entries) = (ir_edge){.block = start, .kind = IR_FALLS};
        is_reached[start] = true;
        stack[0] = start;
        for (uint32_t depth = 1; depth;) {
            const ir_block *block = &function->blocks[stack[--depth]];
            for (uint32_t e = 0; e < block->successor_count; e++) {
                uint32_t next = block->successors[e].block;
                if (!is_reached[next])
                    stack[depth++] = next;
                is_reached[next] = true;
            }
        }
    }

    ir_block *blocks = ARENA_ARRAY(self->memory, ir_block, function->block_count + 1);
    function->blocks = memcpy(blocks, function->blocks, function->block_count * sizeof *blocks);
    blocks[function->block_count] =
        (ir_block){.successors = entries.items, .successor_count = (uint32_t)entries.count};
    return function->block_count++;
}

ir_function *ir_build_listing(const ir_listing *listing, const ir_machine *machine,
                              const ir_entry *entry, arena *memory)
{
    ir_function *function = ARENA_ARRAY(memory, ir_function, 1);
    *function = (ir_function){
        .machine = machine, .entry = entry, .insns = listing->insns, .insn_count = listing->count};
    uint32_t near = 0;
    builder self = {.memory = memory, .listing = listing, .near = &near, .function = function};
    find_leaders(&self);
    form_blocks(&self);
    for (uint32_t b = 0; b < function->block_count; b++)
        judge_listed_exit(&self, &function->blocks[b]);

    if (listing->copies_callees || !ir_share_callees(function, memory))
        ir_copy_callees(function, memory);
    ir_order_blocks(function, listing->keeps_unreached ? add_root(&self) : 0, memory);
    return function;
}
