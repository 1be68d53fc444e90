#include "isa/nvidia/ptx/fix/trials.h"

#include "isa/nvidia/ptx/async.h"
#include "isa/nvidia/ptx/fix/flow.h"
#include "isa/nvidia/ptx/respell.h"

/* The largest counts of commit groups that are tried, in a wait that is there and in a new one. */
enum { MOST_LEFT_BY_OLD_WAIT = 7, MOST_LEFT_BY_NEW_WAIT = 3 };

/* Faults come in the order of their lines, so a function that was left is seldom needed again. */
enum { MOST_FLOWS_KEPT = 8 };

typedef enum { GROUPS_OF_COPIES, GROUPS_OF_BULK_COPIES, GROUPS_OF_MMAS, GROUPS_NONE } group_kind;

typedef struct {
    unsigned queue, counter;          /* of the operations, and of the weakest wait for them */
    const char *wait, *wait_for_read; /* without the count */
    const char *commit;               /* NULL where there is an instruction that does both */
} group_spelling;

static const group_spelling group_spellings[] = {
    [GROUPS_OF_COPIES] = {.queue = NV_COPY_QUEUE,
                          .counter = NV_COPY_GROUPS,
                          .wait = "cp.async.wait_group"},
    [GROUPS_OF_BULK_COPIES] = {.queue = NV_BULK_READ_QUEUE,
                               .counter = NV_BULK_READ_GROUPS,
                               .wait = "cp.async.bulk.wait_group",
                               .wait_for_read = "cp.async.bulk.wait_group.read",
                               .commit = "cp.async.bulk.commit_group"},
    [GROUPS_OF_MMAS] = {.queue = NV_WGMMA_QUEUE,
                        .counter = NV_WGMMA_GROUPS,
                        .wait = "wgmma.wait_group.sync.aligned",
                        .commit = "wgmma.commit_group.sync.aligned"},
};

static const char *const barriers[] = {[EDIT_SCOPE_WAVE] = "bar.warp.sync 0xffffffff;",
                                       [EDIT_SCOPE_GROUP] = "bar.sync 0;",
                                       [EDIT_SCOPE_CLUSTER] =
                                           "barrier.cluster.arrive;\nbarrier.cluster.wait;"};

/* fence came with sm_70. */
enum { FIRST_WITH_FENCE = 70 };

static const struct {
    const char *fence, *older;
} fences[] = {[EDIT_SCOPE_GROUP] = {"fence.acq_rel.cta;", "membar.cta;"},
              [EDIT_SCOPE_CLUSTER] = {"fence.acq_rel.cluster;", "membar.gl;"},
              [EDIT_SCOPE_DEVICE] = {"fence.acq_rel.gpu;", "membar.gl;"}};

#define PROXY_FENCE "fence.proxy.async;"

#define LEAVES_MBARRIERS "fix does not change an mbarrier's phases or byte counts"
#define NO_WAIT_HELPS "each wait or fence that was tried left the fault, or brought a new one"
#define NO_FORM_HELPS "the instruction has no form that mends it and brings no new fault"
#define NO_FLAG_PASSES "no barrier of a block orders the two blocks, and fix does not add flags"
#define NO_BARRIER_HELPS                                                                           \
    "a barrier at each place before the access that all threads come by left the race, or "        \
    "brought a new fault"

/* The trials of one edit, and the function that they go into. */
typedef struct {
    const code_edit *edit;
    const ptx_module *module;
    const ptx_flow *flow;
    uint32_t after, before; /* positions */
    ptx_trials trials;
    arena *memory;
} plan;

static void insert(plan *self, const ptx_statement *before, const char *code)
{
    ptx_change change = {.span = {.start = before->span.start, .end = before->span.start},
                         .code = code};
    for (size_t i = 0; i < self->trials.changes.count; i++) {
        const ptx_change *known = &self->trials.changes.items[i];
        if (known->span.start == change.span.start && g_str_equal(known->code, code))
            return;
    }
    *LIST_ADD(self->memory, self->trials.changes) = change;
}

static void insert_at(plan *self, uint32_t position, const char *code)
{
    insert(self, self->flow->insns[position]->statement, code);
}

/* opcode may be NULL. */
static void respell(plan *self, const ptx_statement *statement, const char *opcode)
{
    const char *text = self->module->text, *old = statement->opcode.text;
    ptx_span span = statement->span;
    const char *found = g_strstr_len(text + span.start, span.end - span.start, old);
    if (!opcode || !found)
        return;
    uint32_t start = (uint32_t)(found - text);
    *LIST_ADD(self->memory, self->trials.changes) = (ptx_change){
        .span = {.start = start, .end = start + (uint32_t)strlen(old)}, .code = opcode};
}

static bool is_mbarrier(const ptx_statement *statement)
{
    return statement->kind == PTX_INSTRUCTION && g_str_equal(statement->opcode.base, "mbarrier");
}

static ir_queue_set queues_of(const ptx_statement *statement)
{
    ir_insn lowered = {0};
    if (statement->kind == PTX_INSTRUCTION)
        ptx_lower_async(&statement->opcode, 0, &lowered);
    return lowered.queues;
}

static group_kind group_kind_of(ir_queue_set queues)
{
    group_kind kind = GROUPS_OF_COPIES;
    while (kind < GROUPS_NONE && !(queues >> group_spellings[kind].queue & 1))
        kind++;
    return kind;
}

static bool waits_for(const ptx_insn *insn, group_kind kind)
{
    return ir_count_allowed(insn->lowered, group_spellings[kind].counter) != IR_NO_WAIT;
}

/* Gives the count of the last wait of a kind before the place of the edit, or NULL. */
static const ptx_operand *count_of_last_wait(const plan *self, group_kind kind)
{
    for (uint32_t at = self->before; at-- > 0;) {
        const ptx_insn *insn = self->flow->insns[at];
        if (waits_for(insn, kind))
            return insn->statement->operands.count ? insn->statement->operands.items : NULL;
    }
    return NULL;
}

/* The weakest come first: a lower count, a new wait, and a wait that commits what is open too. */
static void plan_wait(plan *self, group_kind kind)
{
    const ptx_operand *count = count_of_last_wait(self, kind);
    uint64_t left = count && count->kind == PTX_INTEGER ? count->value : 0;
    for (left = MIN(left, MOST_LEFT_BY_OLD_WAIT + 1); left-- > 0;)
        *LIST_ADD(self->memory, self->trials.changes) = (ptx_change){
            .span = count->span, .code = arena_printf(self->memory, "%u", (unsigned)left)};

    const group_spelling *spelling = &group_spellings[kind];
    bool read_suffices = self->edit->awaited == EDIT_AWAITS_READ && spelling->wait_for_read;
    const char *wait = read_suffices ? spelling->wait_for_read : spelling->wait;
    for (int n = MOST_LEFT_BY_NEW_WAIT; n >= 0; n--)
        insert_at(self, self->before, arena_printf(self->memory, "%s %d;", wait, n));
    insert_at(self, self->before,
              spelling->commit ? arena_printf(self->memory, "%s;\n%s 0;", spelling->commit, wait)
                               : "cp.async.wait_all;");
}

/* A relaxed wait for an mbarrier does not show a thread what the copies of that phase wrote. */
static void plan_acquiring_wait(plan *self)
{
    for (uint32_t at = self->flow->count; at-- > 0;) {
        const ptx_statement *wait = self->flow->insns[at]->statement;
        if (is_mbarrier(wait) && ptx_has(&wait->opcode, "try_wait|test_wait"))
            respell(self, wait, ptx_with_order(&wait->opcode, EDIT_FENCE_ACQUIRE, self->memory));
    }
}

/* The place is one that all threads of the scope come by, but they must do so equally often. */
static void insert_barrier(plan *self, uint32_t position, edit_scope scope)
{
    if (position != PTX_NO_POSITION && !self->flow->within[scope].is_in_uneven_loop[position])
        insert_at(self, position, barriers[scope]);
}

/* Another thread's copy is complete only once it has waited, so the barrier follows such a wait. */
static void insert_barriers_after_waits(plan *self)
{
    const ptx_flow *flow = self->flow;
    group_kind kind = group_kind_of(flow->insns[self->after]->lowered->queues);
    for (uint32_t at = 0; kind != GROUPS_NONE && at < flow->count; at++)
        if (waits_for(flow->insns[at], kind))
            insert_barrier(self, ptx_flow_reconverged(flow, at, EDIT_SCOPE_GROUP),
                           EDIT_SCOPE_GROUP);
}

static void plan_barrier(plan *self)
{
    const ptx_flow *flow = self->flow;
    edit_scope scope = self->edit->scope;
    uint32_t after_first = self->after == PTX_NO_POSITION
                               ? PTX_NO_POSITION
                               : ptx_flow_reconverged(flow, self->after, scope);
    if (self->before == PTX_NO_POSITION) {
        insert_barrier(self, after_first, scope);
        return;
    }

    /* A warp's mask names every lane, so a place that none of them branches past comes first. */
    uint32_t for_block = ptx_flow_convergent(flow, self->before, EDIT_SCOPE_GROUP);
    if (scope == EDIT_SCOPE_WAVE)
        insert_barrier(self, for_block, scope);
    if (scope != EDIT_SCOPE_GROUP) {
        insert_barrier(self, ptx_flow_convergent(flow, self->before, scope), scope);
        insert_barrier(self, after_first, scope);
    }
    if (scope == EDIT_SCOPE_CLUSTER)
        return;

    /* One barrier before a loop costs less than one in each iteration, and suits any trip count. */
    const ptx_statement *entry = ptx_flow_before_loop(flow, self->after, self->before);
    if (entry)
        insert(self, entry, barriers[EDIT_SCOPE_GROUP]);
    if (scope == EDIT_SCOPE_WAVE)
        return;
    insert_at(self, for_block, barriers[scope]);
    if (self->after != PTX_NO_POSITION)
        insert_barriers_after_waits(self);
    insert_barrier(self, after_first, scope);

    /* Lanes that ran ahead of the one that waits for them look like any race between warps. */
    insert_barrier(self, ptx_flow_convergent(flow, self->before, EDIT_SCOPE_WAVE), EDIT_SCOPE_WAVE);
}

/*
 * No barrier spans blocks. But one thread of each may pass a flag, and then the others lack only a
 * barrier with it. Which access came first in the run was chance.
 */
static void plan_barrier_at_flag(plan *self)
{
    const edit_scope scope = EDIT_SCOPE_GROUP;
    const uint32_t accesses[] = {self->after, self->before};
    for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++) {
        if (accesses[i] == PTX_NO_POSITION)
            continue;
        insert_barrier(self, ptx_flow_reconverged(self->flow, accesses[i], scope), scope);
        insert_barrier(self, ptx_flow_convergent(self->flow, accesses[i], scope), scope);
    }
}

static bool signals(const ptx_insn *insn)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    return ptx_is_block_barrier(insn) ||
           (insn->kind == PTX_PLAIN && opcode->effects & (EFFECT_BARRIER | EFFECT_MBARRIER) &&
            ptx_has(opcode, "arrive"));
}

/* Each thread that made an access should fence, so before a barrier or an arrival is best. */
static void plan_proxy_fence(plan *self)
{
    const ptx_flow *flow = self->flow;
    uint32_t first = self->after == PTX_NO_POSITION ? 0 : self->after;
    for (uint32_t at = self->before; at-- > first;) {
        if (ptx_is_block_barrier(flow->insns[at])) {
            insert_at(self, at, PROXY_FENCE);
            break;
        }
    }
    for (uint32_t at = self->after; at < flow->count && at != self->before; at++) {
        if (signals(flow->insns[at])) {
            insert_at(self, at, PROXY_FENCE);
            break;
        }
    }
    insert_at(self, self->before, PROXY_FENCE);
}

static const char *fence_of(const plan *self)
{
    edit_scope scope = MAX(self->edit->scope, EDIT_SCOPE_GROUP);
    return self->module->architecture >= FIRST_WITH_FENCE ? fences[scope].fence
                                                          : fences[scope].older;
}

/* The run may have left a poll by another copy of its read than other runs will. */
static uint32_t last_copy_of_read(const plan *self)
{
    ptx_insn *const *insns = self->flow->insns;
    uint32_t last = self->after;
    for (uint32_t at = last + 1; at < self->before && !signals(insns[at]); at++)
        if (g_strcmp0(insns[at]->statement->opcode.text, insns[last]->statement->opcode.text) == 0)
            last = at;
    return last;
}

/* A release goes just before its flag. An acquire goes past its poll, on every path to the access.
 */
static void plan_fence(plan *self)
{
    edit_fence_kind kind = self->edit->fence;
    const ptx_statement *flag = ptx_statement_at(
        self->module, kind == EDIT_FENCE_RELEASE ? self->edit->before : self->edit->after);
    respell(self, flag, ptx_with_order(&flag->opcode, kind, self->memory));

    if (kind == EDIT_FENCE_ACQUIRE && self->after < self->before)
        insert_at(self, ptx_flow_on_way_to(self->flow, last_copy_of_read(self), self->before),
                  fence_of(self));
    insert_at(self, self->before, fence_of(self));
}

static const ptx_flow *flow_at(ptx_planner *self, uint32_t address)
{
    const ptx_function *function =
        ptx_function_around(self->module, ptx_statement_at(self->module, address));
    ptx_flow *flow = g_hash_table_lookup(self->flows, function);
    if (!flow) {
        if (g_hash_table_size(self->flows) == MOST_FLOWS_KEPT)
            g_hash_table_remove_all(self->flows);
        flow = ptx_flow_new(self->program, function);
        g_hash_table_insert(self->flows, (void *)function, flow);
    }
    return flow;
}

/* Works in the function that the edit goes into. Fails if its place there cannot run. */
static bool open_plan(ptx_planner *planner, plan *self)
{
    const code_edit *edit = self->edit;
    uint32_t place = edit->before == EDIT_NO_ADDRESS ? edit->after : edit->before;
    self->flow = flow_at(planner, place);
    self->after = ptx_flow_position(self->flow, edit->after);
    self->before = ptx_flow_position(self->flow, edit->before);
    return ptx_flow_position(self->flow, place) != PTX_NO_POSITION;
}

ptx_trials ptx_plan_trials(ptx_planner *self, const code_edit *edit, uint32_t address)
{
    plan made = {.edit = edit, .module = self->module, .memory = self->memory};

    switch (edit->kind) {
    case EDIT_WAIT: {
        ir_queue_set queues = queues_of(ptx_statement_at(self->module, edit->after));
        group_kind kind = group_kind_of(queues);
        made.trials.obstacle = queues >> NV_SIGNALLED_QUEUE & 1 ? LEAVES_MBARRIERS : NO_WAIT_HELPS;
        if (!open_plan(self, &made))
            break;
        plan_acquiring_wait(&made);
        if (kind != GROUPS_NONE)
            plan_wait(&made, kind);
        break;
    }
    case EDIT_BARRIER:
        made.trials.obstacle = edit->scope == EDIT_SCOPE_DEVICE ? NO_FLAG_PASSES : NO_BARRIER_HELPS;
        if (open_plan(self, &made))
            (edit->scope == EDIT_SCOPE_DEVICE ? plan_barrier_at_flag : plan_barrier)(&made);
        break;
    case EDIT_FENCE:
        made.trials.obstacle = NO_WAIT_HELPS;
        if (open_plan(self, &made))
            (edit->fence == EDIT_FENCE_PROXY ? plan_proxy_fence : plan_fence)(&made);
        break;
    case EDIT_WIDEN_SCOPE:
    case EDIT_COHERENT_LOAD: {
        const ptx_statement *old = ptx_statement_at(self->module, edit->before);
        made.trials.obstacle = NO_FORM_HELPS;
        respell(&made, old,
                edit->kind == EDIT_WIDEN_SCOPE
                    ? ptx_with_scope(&old->opcode, edit->scope, self->memory)
                    : ptx_as_coherent_load(&old->opcode, self->memory));
        break;
    }
    case EDIT_DECLINE:
        made.trials.obstacle = edit->reason;
        break;
    default:
        if (is_mbarrier(ptx_statement_at(self->module, address)))
            made.trials.obstacle = LEAVES_MBARRIERS;
    }
    return made.trials;
}

ptx_planner ptx_planner_new(const ptx_program *program, arena *memory)
{
    return (ptx_planner){.program = program,
                         .module = program->units->module,
                         .flows = g_hash_table_new_full(NULL, NULL, NULL, ptx_flow_free),
                         .memory = memory};
}

void ptx_planner_free(ptx_planner *self)
{
    g_hash_table_destroy(self->flows);
}
