#include "isa/nvidia/ptx/fix/trials.h"

#include "isa/nvidia/ptx/fix/flow.h"

/* The largest counts of commit groups that are tried, in a wait that is there and in a new one. */
enum { MOST_LEFT_BY_OLD_WAIT = 7, MOST_LEFT_BY_NEW_WAIT = 3 };

/* Faults come in the order of their lines, so a function that was left is seldom needed again. */
enum { MOST_FLOWS_KEPT = 8 };

typedef enum { GROUPS_OF_COPIES, GROUPS_OF_BULK_COPIES, GROUPS_OF_MMAS, GROUPS_NONE } group_kind;

typedef struct {
    const char *wait, *wait_for_read; /* without the count */
    const char *commit;               /* NULL where there is an instruction that does both */
} group_spelling;

static const group_spelling group_spellings[] = {
    [GROUPS_OF_COPIES] = {.wait = "cp.async.wait_group"},
    [GROUPS_OF_BULK_COPIES] = {.wait = "cp.async.bulk.wait_group",
                               .wait_for_read = "cp.async.bulk.wait_group.read",
                               .commit = "cp.async.bulk.commit_group"},
    [GROUPS_OF_MMAS] = {.wait = "wgmma.wait_group.sync.aligned",
                        .commit = "wgmma.commit_group.sync.aligned"},
};

static const char *const barriers[] = {
    [EDIT_SCOPE_WAVE] = "bar.warp.sync 0xffffffff;", [EDIT_SCOPE_GROUP] = "bar.sync 0;"};

#define PROXY_FENCE "fence.proxy.async;"

#define LEAVES_MBARRIERS "fix does not change an mbarrier's phases or byte counts"
#define NO_WAIT_HELPS "each wait or fence that was tried left the fault, or brought a new one"
#define NO_BARRIER_HELPS                                                                           \
    "a barrier at each place before the access that all threads come by left the race, or "        \
    "brought a new fault"

/* The trials of one edit, and the function that they go into. */
typedef struct {
    const code_edit *edit;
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

static bool is_mbarrier(const ptx_statement *statement)
{
    return statement->kind == PTX_INSTRUCTION && g_str_equal(statement->opcode.base, "mbarrier");
}

static bool signals_mbarrier(const ptx_statement *statement)
{
    return statement->kind == PTX_INSTRUCTION &&
           ptx_has(&statement->opcode, "mbarrier|mbarrier::complete_tx::bytes");
}

/* An operation and the waits for it are of one kind. */
static group_kind group_kind_of(const ptx_statement *statement)
{
    if (statement->kind != PTX_INSTRUCTION || signals_mbarrier(statement))
        return GROUPS_NONE;
    if (g_str_equal(statement->opcode.base, "wgmma"))
        return GROUPS_OF_MMAS;
    if (!g_str_equal(statement->opcode.base, "cp"))
        return GROUPS_NONE;
    return ptx_has(&statement->opcode, "bulk") ? GROUPS_OF_BULK_COPIES : GROUPS_OF_COPIES;
}

/* Gives the count of the last wait of a kind before the place of the edit, or NULL. */
static const ptx_operand *count_of_last_wait(const plan *self, group_kind kind)
{
    for (uint32_t at = self->before; at-- > 0;) {
        const ptx_statement *statement = self->flow->insns[at]->statement;
        if (group_kind_of(statement) == kind && ptx_has(&statement->opcode, "wait_group"))
            return statement->operands.count ? statement->operands.items : NULL;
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

static void plan_barrier(plan *self)
{
    uint32_t convergent = ptx_flow_convergent(self->flow, self->before);
    bool is_in_warp = self->edit->scope == EDIT_SCOPE_WAVE;
    if (is_in_warp) {
        /* The mask names every lane, so a place that none of them branches past comes first. */
        insert_at(self, convergent, barriers[EDIT_SCOPE_WAVE]);
        insert_at(self, self->before, barriers[EDIT_SCOPE_WAVE]);
    }

    /* One barrier before a loop costs less than one in each iteration, and suits any trip count. */
    const ptx_statement *entry = ptx_flow_before_loop(self->flow, self->after, self->before);
    if (entry)
        insert(self, entry, barriers[EDIT_SCOPE_GROUP]);
    if (!is_in_warp)
        insert_at(self, convergent, barriers[EDIT_SCOPE_GROUP]);
}

/* Every thread that has stored should fence, so before the barrier is the better place. */
static void plan_proxy_fence(plan *self)
{
    uint32_t first = self->after == PTX_NO_POSITION ? 0 : self->after;
    for (uint32_t at = self->before; at-- > first;) {
        if (ptx_is_block_barrier(self->flow->insns[at])) {
            insert_at(self, at, PROXY_FENCE);
            break;
        }
    }
    insert_at(self, self->before, PROXY_FENCE);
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
    self->flow = flow_at(planner, self->edit->before);
    self->after = ptx_flow_position(self->flow, self->edit->after);
    self->before = ptx_flow_position(self->flow, self->edit->before);
    return self->before != PTX_NO_POSITION;
}

ptx_trials ptx_plan_trials(ptx_planner *self, const code_edit *edit, uint32_t address)
{
    plan made = {.edit = edit, .memory = self->memory};

    switch (edit->kind) {
    case EDIT_WAIT: {
        const ptx_statement *issuer = ptx_statement_at(self->module, edit->after);
        group_kind kind = group_kind_of(issuer);
        made.trials.obstacle = signals_mbarrier(issuer) ? LEAVES_MBARRIERS : NO_WAIT_HELPS;
        if (kind != GROUPS_NONE && open_plan(self, &made))
            plan_wait(&made, kind);
        break;
    }
    case EDIT_BARRIER:
        made.trials.obstacle = NO_BARRIER_HELPS;
        if (edit->scope != EDIT_SCOPE_DEVICE && open_plan(self, &made))
            plan_barrier(&made);
        break;
    case EDIT_FENCE:
        /* Only a run of several blocks asks for a release, and fix makes only dry runs. */
        made.trials.obstacle = NO_WAIT_HELPS;
        if (edit->fence == EDIT_FENCE_PROXY && open_plan(self, &made))
            plan_proxy_fence(&made);
        break;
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
