/*
 * A depth-first walk that keeps each path's branches consistent. To stay linear it enters a block
 * a few times, and after that only with an undefined register that the block has not yet seen.
 * Each branch that goes a new way also starts a pass, which may enter every block once more, so
 * that the many paths after one early decision do not crowd out the others.
 */
#include "analysis/witness.h"

#include "analysis/benign_undef.h"
#include "analysis/taint.h"
#include "base/bits.h"

enum { FREE_VISITS = 12, MOST_VISITS = 64, LOOP_TRIPS = 2 };

typedef struct {
    uint32_t reg;
    const ir_insn *reader, *branch;
} origin;

typedef struct {
    uint32_t reg;
    origin old;
} origin_change;

/* A block on the current path, with the state at its end. */
typedef struct {
    const ir_block *block;
    uint32_t edges_left;
    size_t origin_changes;
    path *way;
    const ir_insn *branch;
    uint64_t *undefined;
} frame;

typedef struct {
    uint16_t count, extra; /* extra are those that only a pass allowed */
    uint32_t last_pass;
    uint64_t edges_taken; /* a bit for each successor */
} block_visits;

typedef struct {
    checker *checker;
    const suspicion *suspects;
    witness *witnesses;
    size_t words;
    conditions *conditions;
    path *on_edge, *at_sink;
    origin *origins; /* of each undefined register */
    LIST(origin_change) changes;
    frame *frames;
    size_t depth, room;
    block_visits *visits;
    uint32_t pass;
    bool has_skipped;
    bool has_guessed;   /* a sink was met on a path that is no evidence */
    bool follows_loops; /* to their end, where their count is constant */
    uint32_t open;      /* suspects with no witness */
    uint64_t *seen;     /* for each block, the undefined registers that it was entered with */
} search;

static origin origin_of(const search *self, const ir_operand *operand, const frame *top,
                        const ir_insn *reader)
{
    uint32_t reg = operand->reg;
    while (!set_has(top->undefined, reg))
        reg++;
    return self->origins[reg].reader
               ? self->origins[reg]
               : (origin){.reg = reg, .reader = reader, .branch = top->branch};
}

static bool is_switched_off(search *self, const ir_block *block, const ir_insn *insn)
{
    const ir_operand *descriptor = buffer_descriptor_of(self->checker->machine, insn);
    if (!descriptor)
        return false;
    self->at_sink = path_copy(self->conditions, self->at_sink, self->on_edge);
    path_step_until(self->conditions, self->at_sink, block, insn);
    return buffer_is_switched_off(self->conditions, self->at_sink, descriptor);
}

static void look_for_sink(search *self, const frame *top, const ir_insn *insn)
{
    checker *check = self->checker;
    witness *wanted = &self->witnesses[insn - check->function->insns];
    if (!wanted->suspected || (wanted->found && !wanted->is_switched_off))
        return;
    const ir_operand *sink = taint_sink(check->machine, insn, top->undefined, TAINT_POSSIBLE);
    if (!sink)
        return;
    /* What is unwritten on every path is so on the one that the guesses stand for. */
    if (path_has_guessed(self->on_edge) && !wanted->certain) {
        self->has_guessed = self->has_skipped = true;
        return;
    }

    origin from = origin_of(self, sink, top, NULL);
    *wanted =
        (witness){.suspected = true,
                  .certain = wanted->certain,
                  .sink = sink,
                  .found = true,
                  .origin = from.reg,
                  .reader = from.reader,
                  .branch = from.branch,
                  .block = top->block,
                  .is_switched_off = !wanted->certain && is_switched_off(self, top->block, insn)};
    /* Another path may come here with the buffer on. */
    self->open -= !wanted->is_switched_off;
}

static void step_insn(search *self, frame *top, const ir_insn *insn)
{
    checker *check = self->checker;
    if (taint_step_if_defined(insn, top->undefined))
        return;
    look_for_sink(self, top, insn);
    IR_EACH_OPERAND (result, insn) {
        const ir_operand *source = result->access & IR_WRITE
                                       ? taint_source(insn, result, top->undefined, TAINT_POSSIBLE)
                                       : NULL;
        origin from = source ? origin_of(self, source, top, insn) : (origin){0};
        for (uint32_t reg = result->reg; source && reg < result->reg + result->count; reg++) {
            *LIST_ADD(check->scratch, self->changes) =
                (origin_change){.reg = reg, .old = self->origins[reg]};
            self->origins[reg] = from;
        }
    }
    taint_step(check->machine, insn, top->undefined, TAINT_POSSIBLE);
}

void suspicion_cross(const suspicion *self, const ir_function *function, const ir_block *from,
                     ir_edge edge, uint64_t *undefined)
{
    size_t words = SET_WORDS(function->machine->register_count);
    if (taint_edge_skips_lanes(function, from, edge))
        taint_put_lanes(function->machine, undefined, false);
    /* Paths that differ only in dead registers need not be told apart. */
    for (size_t i = 0; self->live && i < words; i++)
        undefined[i] &= self->live[edge.block * words + i];
}

static void enter(search *self, const uint64_t *undefined, const ir_block *from, ir_edge edge,
                  const ir_insn *branch)
{
    checker *check = self->checker;
    if (self->depth == self->room) {
        self->frames =
            arena_widen(check->scratch, self->frames, self->depth, &self->room, sizeof(frame));
        for (size_t i = self->depth; i < self->room; i++)
            self->frames[i] =
                (frame){.undefined = ARENA_ARRAY(check->scratch, uint64_t, self->words)};
    }

    frame *top = &self->frames[self->depth];
    memcpy(top->undefined, undefined, self->words * sizeof *undefined);
    suspicion_cross(self->suspects, check->function, from, edge, top->undefined);

    bool is_new = set_unite(self->seen + edge.block * self->words, top->undefined, self->words);
    block_visits *visits = &self->visits[edge.block];
    unsigned for_trips = self->follows_loops ? PATH_TRIPS_IN_FULL : 0;
    if (visits->count < for_trips + (is_new ? MOST_VISITS : FREE_VISITS)) {
        visits->count++;
    } else if (!is_new && visits->last_pass != self->pass && visits->extra < MOST_VISITS) {
        visits->extra++;
    } else {
        self->has_skipped = true;
        return;
    }
    visits->last_pass = self->pass;

    self->depth++;
    top->block = &check->function->blocks[edge.block];
    top->branch = branch;
    IR_EACH_INSN (insn, check->function, top->block)
        step_insn(self, top, insn);
    top->edges_left = top->block->calls_opaque ? 0 : top->block->successor_count;
    top->way = path_copy(self->conditions, top->way, self->on_edge);
    path_step(self->conditions, top->way, top->block);
    path_shorten_loop(self->conditions, top->way, top->block,
                      self->follows_loops ? PATH_TRIPS_IN_FULL : LOOP_TRIPS);
    top->origin_changes = self->changes.count;
}

/* Tries the next way on from the end of the path, or backs up. */
static void advance(search *self)
{
    frame *top = &self->frames[self->depth - 1];
    if (!top->edges_left) {
        self->depth--;
        return;
    }

    while (self->changes.count > top->origin_changes) {
        const origin_change *change = &self->changes.items[--self->changes.count];
        self->origins[change->reg] = change->old;
    }
    /* A branch that skips code is tried first, and the way out of a loop before the way round. */
    const ir_insn *last = ir_last(self->checker->function, top->block);
    uint32_t index = --top->edges_left;
    bool is_forward = last->value > last->address;
    ir_edge edge =
        top->block->successors[is_forward ? index : top->block->successor_count - 1 - index];
    bool skips = edge.kind == IR_TAKEN && ir_is_conditional(last) && is_forward;

    path_copy(self->conditions, self->on_edge, top->way);
    if (!path_take_ordinary(self->conditions, self->on_edge, top->block, edge, &self->has_skipped))
        return;

    uint64_t *taken = &self->visits[top->block - self->checker->function->blocks].edges_taken;
    uint64_t bit = UINT64_C(1) << index % 64;
    self->pass += top->block->successor_count > 1 && !(*taken & bit);
    *taken |= bit;
    enter(self, top->undefined, top->block, edge, skips ? last : top->branch);
}

static search run_search(checker *check, conditions *shared, const suspicion *suspects,
                         bool follows_loops)
{
    witness *witnesses = suspects->witnesses;
    size_t words = SET_WORDS(check->machine->register_count), blocks = check->function->block_count;
    search self = {
        .conditions = shared,
        .on_edge = path_new(shared),
        .checker = check,
        .suspects = suspects,
        .witnesses = witnesses,
        .words = words,
        .follows_loops = follows_loops,
        .origins = ARENA_ZEROED(check->scratch, origin, check->machine->register_count),
        .visits = ARENA_ZEROED(check->scratch, block_visits, blocks),
        .seen = ARENA_ZEROED(check->scratch, uint64_t, blocks * words),
    };
    for (uint32_t i = 0; i < check->function->insn_count; i++)
        self.open +=
            witnesses[i].suspected && (!witnesses[i].found || witnesses[i].is_switched_off);
    enter(&self, suspects->undefined, NULL, (ir_edge){.block = 0, .kind = IR_FALLS}, NULL);
    while (self.depth && self.open && shared->algebra.work < shared->most_work / 2 &&
           !conditions_out_of_budget(shared))
        advance(&self);
    return self;
}

bool find_witnesses(checker *check, conditions *shared, const suspicion *suspects)
{
    search done = run_search(check, shared, suspects, false);
    if (done.has_guessed && done.open)
        done = run_search(check, shared, suspects, true);
    return !done.has_skipped && !done.depth;
}
