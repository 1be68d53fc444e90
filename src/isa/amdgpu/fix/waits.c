#include "isa/amdgpu/fix/round.h"
#include "isa/amdgpu/jobs/slack.h"
#include "isa/amdgpu/jobs/unproved.h"
#include "isa/amdgpu/ordering.h"
#include "isa/amdgpu/source/statement.h"

static bool has_any(const uint8_t waits[IR_MAX_COUNTERS])
{
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
        if (waits[c] != IR_NO_WAIT)
            return true;
    return false;
}

static void strengthen(fix_round *self, fix_request *request, const uint8_t waits[IR_MAX_COUNTERS])
{
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
        request->waits[c] = MIN(request->waits[c], waits[c]);
    const ir_machine *machine = &self->machine.ir;
    request->code = machine->spell_wait(machine, request->waits, &self->editor.memory);
}

/* Each pair of places that the dry run names gets a token. */
static void add_found_pairs(fix_round *self, wait_plan *plan)
{
    const ir_insn *insns = self->check->function->insns;
    const diagnostic_list *results = self->check->results;
    unsigned token = AMD_FIRST_FREE_TOKEN;
    for (size_t i = 0; i < results->diagnostics.count && token < PLAN_MOST_TOKENS; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        const code_edit *edit = &diag->edit;
        bool is_for_memory = edit->kind == EDIT_WAIT && (edit->awaited == EDIT_AWAITS_READ ||
                                                         edit->awaited == EDIT_AWAITS_WRITE);
        if (!is_for_memory || diag->severity == IFL_NOTE || fix_is_silenced(self, diag))
            continue;
        const ir_insn *issuer = fix_insn_at(self, edit->after);
        const ir_insn *waiter = fix_insn_at(self, edit->before);
        if (issuer && waiter) {
            plan->leaves[issuer - insns] |= BIT(token);
            plan->needs[waiter - insns] |= BIT(token++);
        }
    }
}

/* The new wait is merged with one on the line above, if that makes for fewer instructions. */
static void merge_with_neighbour(fix_round *self, fix_request *request, const ir_insn *insn)
{
    const ir_insn *before = fix_neighbour_of(self, insn);
    if (!before || !slack_is_counted_wait(before) ||
        request->span.line != fix_origin_of(self, insn)->line->number)
        return;
    fix_request merged = *request;
    strengthen(self, &merged, before->waits);
    merged.replaced = fix_span_of(self, fix_origin_of(self, before));
    if (lines_count(merged.code) <= lines_count(request->code))
        *request = merged;
}

/* Other builds may issue fewer operations before a seam, so only those after it can be counted. */
static void limit_counts(fix_round *self, wait_plan *plan)
{
    const ir_function *function = self->check->function;
    if (!self->module->builds->seams.count && !(function->classes & (C_SETVSKIP | C_SETS_VSKIP)))
        return;
    const doubt *doubts = doubts_find(self->check, self->module, plan);
    for (uint32_t i = 0; i < function->insn_count; i++)
        for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
            if (plan->waits[i][c] != IR_NO_WAIT && doubts[i].issued[c])
                plan->waits[i][c] =
                    (uint8_t)MIN(plan->waits[i][c], __builtin_ctzll(doubts[i].issued[c]));
}

/* The set of addresses whose missing wait a comment accepts, if only by its cause. */
static GHashTable *silenced_waits(fix_round *self)
{
    GHashTable *addresses = g_hash_table_new(NULL, NULL);
    const diagnostic_list *results = self->check->results;
    for (size_t i = 0; i < results->diagnostics.count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        if (diag->cause && diag->edit.kind == EDIT_WAIT && fix_is_silenced(self, diag))
            g_hash_table_add(addresses, GUINT_TO_POINTER(diag->at.address));
    }
    return addresses;
}

/* Where an unproved order is only a note, a file that passes must stay as it is. */
static void require_reported_order(fix_round *self, wait_plan *plan, bool is_resolved)
{
    if (!unproved_require(plan, self->check, &self->module->image.code, is_resolved) ||
        self->job.options.pedantic)
        return;

    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    const diagnostic_list *results = self->check->results;
    for (size_t i = 0; i < results->diagnostics.count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        if (diag->rule == rule_name(RULE_UNPROVED_ORDER) && diag->severity != IFL_NOTE)
            g_hash_table_add(reported, GUINT_TO_POINTER(diag->at.address));
    }
    const ir_function *function = self->check->function;
    for (uint32_t i = 0; i < function->insn_count; i++)
        if (!g_hash_table_contains(reported, GUINT_TO_POINTER(function->insns[i].address)))
            plan->needs[i] = 0;
}

/* Every generation takes s_waitcnt, with counts that fit the narrowest counters. */
static bool suits_every_target(const fix_round *self, const uint8_t waits[IR_MAX_COUNTERS])
{
    enum { NARROWEST_MAXIMUM = 15 };
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
        if (waits[c] != IR_NO_WAIT && (c == AMD_STORE_COUNTER || waits[c] > NARROWEST_MAXIMUM))
            return false;
    return !amd_processor_has(self->routine->mode.target.processor, FEATURE_SPLIT_COUNTERS);
}

/*
 * Gives the outermost call of the macros that an instruction comes from, if a wait means the same
 * there: the call is assembled once, and from it to the instruction there is only arithmetic.
 */
static line_span call_for_wait(fix_round *self, const ir_insn *insn)
{
    const ir_function *function = self->check->function;
    const amd_builds *builds = self->module->builds;
    const trace_origin *call = fix_origin_of(self, insn);
    while (call->call && !builds_line_of(builds, call->line)->has_more_uses)
        call = call->call;
    if (call->call || self->has_several_targets ||
        builds_line_of(builds, call->line)->expansions != 1)
        return (line_span){0};

    for (size_t index = ir_index_at(function, self->by_address, insn->address); index; index--) {
        const ir_insn *next = self->by_address[index], *previous = self->by_address[index - 1];
        if (self->is_start[next - function->insns] || builds_has_seam(builds, next->address))
            break;
        if (!fix_is_within(fix_origin_of(self, previous), call))
            return fix_span_of(self, call);
        if (previous->queues || previous->flags & IR_WAITS)
            break;
    }
    return (line_span){0};
}

static void note_need(fix_round *self, fix_request *request, const ir_insn *insn,
                      const uint8_t waits[IR_MAX_COUNTERS])
{
    fix_need *need = LIST_ADD(&self->editor.memory, request->needs);
    need->call = call_for_wait(self, insn);
    memcpy(need->waits, waits, sizeof need->waits);
    request->expansions =
        builds_line_of(self->module->builds, fix_origin_of(self, insn)->line)->expansions;
}

void fix_add_waits(fix_round *self, bool is_resolved)
{
    const ir_function *function = self->check->function;
    wait_plan plan = plan_new(function, self->check->scratch);
    if (self->orders_memory)
        amd_require_order(&plan, function, &self->module->image.code, !is_resolved,
                          self->has_barrier);
    else
        require_reported_order(self, &plan, is_resolved);
    amd_require_write_backs(&plan, function);
    add_found_pairs(self, &plan);
    plan_missing_waits(self->check, &plan);
    limit_counts(self, &plan);

    g_autoptr(GHashTable) silenced = silenced_waits(self);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        const trace_origin *origin = has_any(plan.waits[i]) ? fix_origin_of(self, insn) : NULL;
        bool is_silenced = g_hash_table_contains(silenced, GUINT_TO_POINTER(insn->address));
        for (rule_id rule = RULE_EARLY_READ; origin && rule <= RULE_UNPROVED_ORDER; rule++)
            is_silenced |= ignores_silence(&self->comments, origin, rule_name(rule));
        if (!origin || is_silenced)
            continue;

        fix_request *request = fix_request_before(self, insn, plan.latest_issuer[i], "wait",
                                                  suits_every_target(self, plan.waits[i]));
        if (!request)
            continue;
        request->replaced = request->code ? request->replaced : (line_span){0};
        strengthen(self, request, plan.waits[i]);
        merge_with_neighbour(self, request, insn);
        if (origin->call && request->span.line == origin->line->number)
            note_need(self, request, insn, plan.waits[i]);
    }
}

static bool needs_differ(const fix_request *request)
{
    for (size_t i = 1; i < request->needs.count; i++)
        if (memcmp(request->needs.items[i].waits, request->needs.items->waits, IR_MAX_COUNTERS) !=
            0)
            return true;
    return request->needs.count < request->expansions;
}

static bool may_move_to_calls(const fix_request *request)
{
    for (size_t i = 0; i < request->needs.count; i++)
        if (!request->needs.items[i].call.line)
            return false;
    return request->needs.count;
}

/* A wait in a macro has to be the strongest that any call needs. At the calls, each has its own. */
void fix_move_waits_to_calls(fix_round *self)
{
    g_autoptr(GList) all = g_hash_table_get_values(self->requests);
    for (const GList *each = all; each; each = each->next) {
        fix_request *request = each->data;
        if (!may_move_to_calls(request) || !needs_differ(request))
            continue;
        for (size_t i = 0; i < request->needs.count; i++) {
            const fix_need *need = &request->needs.items[i];
            fix_request *at_call = fix_request_at(self, need->call);
            at_call->replaced = at_call->code ? at_call->replaced : (line_span){0};
            strengthen(self, at_call, need->waits);
        }
        request->code = request->padding = NULL;
    }
}

/* With --kernel, the kernels that are left out may call the same subroutine. */
static bool may_serve_others(const fix_round *self, const ir_insn *insn)
{
    const amd_routine *around = amd_routine_at(&self->module->program, insn->address);
    return self->job.options.kernel && (!around || around->address != self->routine->address ||
                                        self->routine->kind != IR_KERNEL || self->has_calls);
}

/* Gives why the line of a wait cannot be edited, or NULL. */
static const char *obstacle_to(fix_round *self, const ir_insn *insn, const trace_origin *origin)
{
    if (!fix_is_plain(self, origin->line))
        return "it is written with a symbol, a macro or an expression";
    if (builds_line_of(self->module->builds, origin->line)->has_more_uses)
        return "its macro may also be called from code that this build leaves out, or with other "
               "arguments";
    if (may_serve_others(self, insn))
        return "kernels that --kernel leaves out may run it too";
    return NULL;
}

/* A line stays as it is if any of its expansions has to. */
static void weaken(fix_round *self, const ir_insn *insn, const uint8_t needed[IR_MAX_COUNTERS],
                   const char *doubt_about_it)
{
    const trace_origin *origin = fix_origin_of(self, insn);
    line_span span = fix_span_of(self, origin);
    bool is_weaker = memcmp(needed, insn->waits, sizeof insn->waits) != 0;
    self->leaves_included |=
        is_weaker && origin && origin->line->file != self->module->source->files.items[0];
    if (!origin || !span.line)
        return;
    fix_request *request = fix_request_at(self, span);
    if (!request->code)
        request->unvisited = builds_line_of(self->module->builds, origin->line)->expansions;
    if (g_hash_table_add(self->visited, GUINT_TO_POINTER(insn->address)))
        request->unvisited--;
    strengthen(self, request, needed);

    const char *obstacle = obstacle_to(self, insn, origin);
    bool is_silenced = ignores_silence(&self->comments, origin, rule_name(RULE_TOO_STRONG));
    request->is_kept |=
        obstacle || is_silenced || lines_count(request->code) > 1 ||
        (*request->code && memcmp(request->waits, insn->waits, sizeof insn->waits) == 0);
    const char *reason = obstacle && is_weaker ? obstacle : doubt_about_it;
    if (!request->doubt && !is_silenced)
        request->doubt = arena_string(&self->editor.memory, reason);
}

void fix_weaken_waits(fix_round *self)
{
    const ir_function *function = self->check->function;
    slack found = slack_find(self->check, self->module);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        if (!slack_is_counted_wait(&function->insns[i]))
            continue;
        if (self->task == FIX_STRIPS && !found.plan.orders[i])
            memset(found.plan.waits[i], IR_NO_WAIT, IR_MAX_COUNTERS);
        weaken(self, &function->insns[i], found.plan.waits[i],
               found.held[i] ? doubt_reason(&found.doubts[i], found.held[i], self->check) : NULL);
    }
}

/* Plans the waits that would be missing without those that only registers need. */
static wait_plan plan_without_waits(fix_round *self, const wait_plan *needed)
{
    ir_function bare = *self->check->function;
    ir_insn *insns = arena_copy(self->check->scratch, bare.insns, bare.insn_count * sizeof *insns);
    for (uint32_t i = 0; i < bare.insn_count; i++)
        if (slack_is_counted_wait(&insns[i]) && !needed->orders[i])
            memset(insns[i].waits, IR_NO_WAIT, sizeof insns[i].waits);
    bare.insns = insns;
    checker check = *self->check;
    check.function = &bare;
    wait_plan plan = plan_new(&bare, check.scratch);
    plan_missing_waits(&check, &plan);
    return plan;
}

/* Sets each counter of a wait to what the first instruction that needs it can do with. */
static void split(const ir_function *function, const ir_insn *wait, const ir_insn *end,
                  const wait_plan *late, uint8_t waits[IR_MAX_COUNTERS])
{
    unsigned settled = 0;
    for (const ir_insn *user = wait + 1; user < end && !(user->flags & IR_WAITS); user++) {
        const uint8_t *wanted = late->waits[user - function->insns];
        for (unsigned c = 0; c < IR_MAX_COUNTERS; c++) {
            if (wanted[c] == IR_NO_WAIT || settled >> c & 1)
                continue;
            waits[c] = MAX(waits[c], wanted[c]);
            settled |= 1U << c;
        }
        /* From here on, counts would include an operation that the wait comes before. */
        if (user->queues)
            return;
    }
}

void fix_split_waits(fix_round *self)
{
    const ir_function *function = self->check->function;
    slack found = slack_find(self->check, self->module);
    wait_plan late = plan_without_waits(self, &found.plan);
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        IR_EACH_INSN (insn, function, block) {
            if (!slack_is_counted_wait(insn))
                continue;
            uint8_t waits[IR_MAX_COUNTERS];
            memcpy(waits, insn->waits, sizeof waits);
            if (!found.plan.orders[insn - function->insns])
                split(function, insn, ir_last(function, block) + 1, &late, waits);
            weaken(self, insn, waits, NULL);
        }
    }
}
