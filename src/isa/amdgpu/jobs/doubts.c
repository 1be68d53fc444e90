/*
 * Unknown code may issue anything and may use anything. So doubt spreads from it both ways, on each
 * counter as far as a wait for 0. That wait is kept, and on its other side nothing is in flight in
 * any build. Every part of the state is a set that only grows where paths meet.
 */
#include "isa/amdgpu/jobs/doubts.h"

#include "diag/ignore.h"
#include "isa/amdgpu/builds/builds.h"
#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/ordering.h"
#include "isa/amdgpu/understood.h"

enum { ALL_COUNTERS = (1 << IR_MAX_COUNTERS) - 1 };
enum { MODE_INDEXING = 1, MODE_SKIPPING = 2 };

/* In wait states: the longest hazards are those of matrix instructions and of parameter loads. */
enum { LONG_HAZARD_REACH = 20, HAZARD_REACH = 7 };

typedef struct {
    doubt doubt;
    uint32_t seam_distances; /* bit n is set if a seam is n wait states away */
    uint8_t modes;
} state;

/* What an instruction brings, whatever comes before it. */
typedef struct {
    bool follows_seam, varies, is_unknown, leaves_routine;
    uint8_t sets_modes;
} facts;

typedef struct {
    const ir_function *function;
    const amd_input *module;
    const wait_plan *order;
    facts *facts;
    doubt *found;
    unsigned hazard_reach;
    bool is_forward;
} analysis;

static ir_counter_set counters_of(const ir_machine *machine, ir_queue_set queues)
{
    ir_counter_set counters = 0;
    IR_EACH_MEMBER (queue, queues)
        counters |= BIT(machine->queues[queue].counter);
    return counters;
}

static uint8_t modes_set_by(const ir_insn *insn, const ir_code *code)
{

    uint8_t modes = insn->classes & (C_SETVSKIP | C_SETS_VSKIP) ? MODE_SKIPPING : 0;
    if (amd_rows[insn->opcode].kind == AMD_KIND_INDEX_ON)
        return MODE_INDEXING;
    if (!(insn->classes & C_SETREG))
        return modes;
    const uint8_t *bytes = code->bytes + (insn->address - code->address);
    amd_hardware_field field = amd_hardware_field_in(read_u16(bytes));
    bool enables = field.id == AMD_HWREG_MODE && AMD_INDEXING_BIT - field.start < field.width;
    return modes | (enables ? MODE_INDEXING : 0);
}

/* A comment that silences a wait's finding says that its author knows more than we do. */
static bool is_silenced(const trace_origin *origin)
{
    for (; origin; origin = origin->call)
        for (uint32_t line = MAX(origin->line->number, 2) - 1; line <= origin->line->number;
             line++) {
            const char *text = text_line(origin->line->file, line),
                       *mark = text ? strstr(text, IGNORE_MARK) : NULL;
            if (mark && strstr(mark, "wait") && !strstr(mark, rule_name(RULE_TOO_STRONG)))
                return true;
        }
    return false;
}

static bool leaves_routine(const ir_function *function, const ir_block *block)
{
    const ir_insn *last = ir_last(function, block);
    uint32_t ways_on = ir_is_conditional(last) ? 2 : last->flow != IR_END;
    return block->returns || block->calls_opaque || block->successor_count < ways_on;
}

static facts *read_facts(const ir_function *function, const amd_input *loaded, arena *memory)
{
    facts *all = ARENA_ZEROED(memory, facts, function->insn_count);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        const trace_origin *origin = trace_at(&loaded->trace, insn->address);
        all[i] = (facts){.follows_seam = builds_has_seam(loaded->builds, insn->address),
                         .varies = builds_vary_at(loaded->builds, origin),
                         .is_unknown = !amd_is_understood(insn) || is_silenced(origin),
                         .sets_modes = modes_set_by(insn, &loaded->image.code)};
    }
    for (uint32_t b = 0; b < function->block_count; b++)
        all[ir_last(function, &function->blocks[b]) - function->insns].leaves_routine |=
            leaves_routine(function, &function->blocks[b]);
    return all;
}

static void forget_counts(state *now)
{
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
        now->doubt.issued[c] |= 1;
}

static void cross_seam(const analysis *self, state *now)
{
    now->doubt.counters[DOUBT_BUILDS] = ALL_COUNTERS;
    now->seam_distances |= 1;
    if (!self->is_forward)
        return;
    forget_counts(now);
    now->modes |= self->module->builds->may_set_modes ? MODE_INDEXING | MODE_SKIPPING : 0;
}

static void raise_doubts(const facts *known, const ir_insn *insn, state *now)
{
    if (known->varies) {
        now->doubt.counters[DOUBT_BUILDS] = ALL_COUNTERS;
        now->seam_distances |= 1;
    }
    if (known->leaves_routine)
        now->doubt.counters[DOUBT_OUTSIDE] = ALL_COUNTERS;
    /* The checks take a flat access before gfx9 for a global one, but it may go to LDS. */
    if (insn->classes & C_VMEM && !(insn->classes & C_SEGMENT_VMEM) &&
        !(insn->queues >> Q_FLAT_LDS & 1)) {
        now->doubt.counters[DOUBT_INSTRUCTION] |= 1 << AMD_DS_COUNTER;
        now->doubt.cause = insn;
    }
    if (known->is_unknown) {
        now->doubt.counters[DOUBT_INSTRUCTION] = ALL_COUNTERS;
        now->doubt.cause = insn;
    }
}

static bool unite(doubt *into, const doubt *from)
{
    bool grows = from->ordering & ~into->ordering;
    into->ordering |= from->ordering;
    if (!into->counters[DOUBT_INSTRUCTION])
        into->cause = from->cause;
    for (unsigned kind = 0; kind < DOUBT_KINDS; kind++) {
        grows |= (from->counters[kind] & ~into->counters[kind]) != 0;
        into->counters[kind] |= from->counters[kind];
    }
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++) {
        /* Only the lowest bit matters, and keeping to it lets a loop settle at once. */
        uint64_t both = into->issued[c] | from->issued[c], lowest = both & -both;
        grows |= lowest != (into->issued[c] & -into->issued[c]);
        into->issued[c] = lowest;
    }
    return grows;
}

static bool join(state *into, const state *from)
{
    bool grows = from->modes & ~into->modes || from->seam_distances & ~into->seam_distances;
    into->modes |= from->modes;
    into->seam_distances |= from->seam_distances;
    return unite(&into->doubt, &from->doubt) || grows;
}

static void pass_wait(const ir_insn *insn, state *now)
{
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++) {
        if (insn->waits[c])
            continue;
        for (unsigned kind = 0; kind < DOUBT_KINDS; kind++)
            now->doubt.counters[kind] &= ~BIT(c);
        now->doubt.ordering &= ~BIT(c);
    }
}

/*
 * A token stands for the latest operation of its kind, so the plan cannot tell that a wait with a
 * count above 0 covers an earlier one, as with two buffers that are filled in turn.
 */
static void pass_forwards(const analysis *self, const ir_insn *insn, state *now)
{
    const ir_machine *machine = self->function->machine;
    size_t index = (size_t)(insn - self->function->insns);
    if (self->order->leaves[index] & (self->order->pinned | AMD_SHARED_WRITE))
        now->doubt.ordering |= counters_of(machine, insn->queues);
    for (unsigned queues = insn->queues & (1 << Q_LOAD | 1 << Q_STORE | 1 << Q_LDS); queues;
         queues &= queues - 1)
        now->doubt.issued[machine->queues[__builtin_ctz(queues)].counter] <<= 1;
    if (now->modes & MODE_SKIPPING)
        forget_counts(now);
    if (g_str_equal(amd_rows[insn->opcode].mnemonic, "s_set_gpr_idx_off"))
        now->modes &= (uint8_t)~MODE_INDEXING;
    now->modes |= self->facts[index].sets_modes;
}

static void step(analysis *self, const ir_insn *insn, state *now)
{
    size_t index = (size_t)(insn - self->function->insns);
    facts *known = &self->facts[index];
    if (self->is_forward && known->follows_seam)
        cross_seam(self, now);
    known->is_unknown |= now->modes && insn->classes & (C_VALU | C_VMEM | C_DS);
    raise_doubts(known, insn, now);
    unite(&self->found[index], &now->doubt);
    self->found[index].is_opaque = known->is_unknown || known->varies;
    self->found[index].is_near_seam |= now->seam_distances != 0;

    if (insn->flags & IR_WAITS && !self->found[index].is_opaque)
        pass_wait(insn, now);
    now->seam_distances = now->seam_distances << MIN(insn->wait_states, self->hazard_reach) &
                          ((1U << self->hazard_reach) - 1);
    if (self->is_forward)
        pass_forwards(self, insn, now);
    else if (self->order->needs[index] & (AMD_SHARED_READ | AMD_GLOBAL_READ))
        now->doubt.ordering = ALL_COUNTERS;
    if (!self->is_forward && known->follows_seam)
        cross_seam(self, now);
}

/* at_start has the state where each block is entered: going backwards, that is at its end. */
static void solve(analysis *self, state *at_start)
{
    const ir_function *function = self->function;
    g_autoptr(GQueue) open = g_queue_new();
    g_autofree bool *is_open = g_new(bool, function->block_count);
    for (uint32_t i = 0; i < function->block_count; i++) {
        g_queue_push_tail(open,
                          GUINT_TO_POINTER(self->is_forward ? i : function->block_count - 1 - i));
        is_open[i] = true;
    }
    while (open->length) {
        uint32_t number = GPOINTER_TO_UINT(g_queue_pop_head(open));
        const ir_block *block = &function->blocks[number];
        state now = at_start[number];
        is_open[number] = false;
        for (uint32_t i = 0; i < block->count; i++)
            step(self,
                 &function->insns[block->first + (self->is_forward ? i : block->count - 1 - i)],
                 &now);

        const ir_edge *edges = self->is_forward ? block->successors : block->predecessors;
        uint32_t count = self->is_forward ? block->successor_count : block->predecessor_count;
        for (const ir_edge *edge = edges; count--; edge++) {
            if (join(&at_start[edge->block], &now) && !is_open[edge->block]) {
                g_queue_push_tail(open, GUINT_TO_POINTER(edge->block));
                is_open[edge->block] = true;
            }
        }
    }
}

/* A fragment that opens the file and ends the program on every path is a program of its own. */
static bool starts_program(const analysis *self)
{
    const ir_entry *entry = self->function->entry;
    if (entry->kind == IR_KERNEL)
        return true;
    for (uint32_t i = 0; i < self->function->insn_count; i++)
        if (self->facts[i].leaves_routine)
            return false;
    return entry->kind == IR_FUNCTION || entry->address == self->module->image.code.address;
}

/* Even so, a wait before the first operation can only be for code that we were not shown. */
static void doubt_opening_waits(analysis *self)
{
    IR_EACH_INSN (insn, self->function, self->function->blocks) {
        if (insn->queues)
            return;
        self->found[insn - self->function->insns].counters[DOUBT_OUTSIDE] = ALL_COUNTERS;
    }
}

doubt *doubts_find(const checker *check, const amd_input *loaded, const wait_plan *order)
{
    const ir_function *function = check->function;
    bool has_long_hazards = function->classes & (C_MFMA | C_WMMA | C_LDS_DIRECT) ||
                            loaded->builds->may_have_long_hazards;
    analysis self = {.function = function,
                     .hazard_reach = has_long_hazards ? LONG_HAZARD_REACH : HAZARD_REACH,
                     .module = loaded,
                     .order = order,
                     .facts = read_facts(function, loaded, check->scratch),
                     .found = ARENA_ZEROED(check->scratch, doubt, function->insn_count),
                     .is_forward = true};
    if (!function->block_count)
        return self.found;
    g_autofree state *at_start = g_new0(state, function->block_count);
    at_start->doubt.counters[DOUBT_OUTSIDE] = starts_program(&self) ? 0 : ALL_COUNTERS;
    solve(&self, at_start);
    memset(at_start, 0, function->block_count * sizeof *at_start);
    self.is_forward = false;
    solve(&self, at_start);

    if (function->entry->kind != IR_KERNEL)
        doubt_opening_waits(&self);
    for (uint32_t i = 0; function->gaps.count && i < function->insn_count; i++) {
        self.found[i].counters[DOUBT_GAP] = ALL_COUNTERS;
        self.found[i].is_opaque = true;
    }
    return self.found;
}

ir_counter_set doubt_counters(const doubt *self)
{
    ir_counter_set counters = 0;
    for (unsigned kind = 0; kind < DOUBT_KINDS; kind++)
        counters |= self->counters[kind];
    return counters;
}

const char *doubt_reason(const doubt *self, ir_counter_set counters, checker *check)
{
    if (self->counters[DOUBT_GAP] & counters)
        return "part of the routine is unchecked, and may depend on it";
    if (self->counters[DOUBT_INSTRUCTION] & counters)
        return check_text(check, "it may matter to %s, whose effects are not all known here",
                          check_mnemonic(check, self->cause));
    if (self->counters[DOUBT_OUTSIDE] & counters)
        return "the code that runs before or after this routine or fragment may depend on it";
    return "a conditional or a -D symbol lets other builds have other code near it";
}
