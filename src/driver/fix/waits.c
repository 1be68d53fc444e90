#include "amdgpu/ordering.h"
#include "amdgpu/source/statement.h"
#include "driver/amdgpu/slack.h"
#include "driver/amdgpu/unproved.h"
#include "driver/fix/round.h"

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
    request->code = has_any(request->waits)
                        ? self->check->machine->spell_wait(self->check->machine, request->waits,
                                                           &self->editor.memory)
                        : "";
}

/* Each pair of places that the dry run names gets a token. */
static void add_found_pairs(fix_round *self, wait_plan *plan)
{
    const ir_insn *insns = self->check->function->insns;
    const check_results *results = self->check->results;
    unsigned token = AMD_FIRST_FREE_TOKEN;
    for (size_t i = 0; i < results->drafts.count && token < PLAN_MOST_TOKENS; i++) {
        const check_draft *draft = &results->drafts.items[i];
        bool at_barrier = draft->rule == rule_name(RULE_PENDING_AT_BARRIER);
        if ((!at_barrier && draft->rule != rule_name(RULE_PENDING_COPY)) ||
            draft->severity == IFL_NOTE || draft->note_count < 1U + at_barrier ||
            ignores_silence(&self->comments, trace_at(&self->module->trace, draft->at.address),
                            draft->rule))
            continue;
        const ir_insn *issuer = fix_insn_at(self, draft->notes->address),
                      *waiter = fix_insn_at(self, at_barrier ? draft->notes[1].address
                                                             : draft->at.address);
        if (issuer && waiter) {
            plan->leaves[issuer - insns] |= BIT(token);
            plan->needs[waiter - insns] |= BIT(token++);
        }
    }
}

static size_t count_lines(const char *code)
{
    size_t count = 1;
    while ((code = strchr(code, '\n')) && code++)
        count++;
    return count;
}

/* The wait on the line above takes the new one in, if that makes for fewer instructions. */
static void merge_with_neighbour(fix_round *self, fix_request *request, const ir_insn *insn)
{
    const ir_insn *before = fix_neighbour_of(self, insn);
    if (!before || !slack_is_counted_wait(before) ||
        request->span.line != fix_origin_of(self, insn)->line->number)
        return;
    fix_request merged = *request;
    strengthen(self, &merged, before->waits);
    merged.replaced = fix_span_of(self, fix_origin_of(self, before));
    if (count_lines(merged.code) <= count_lines(request->code))
        *request = merged;
}

void fix_add_waits(fix_round *self, bool is_resolved)
{
    const ir_function *function = self->check->function;
    wait_plan plan = plan_new(function, self->check->scratch);
    if (self->delegates)
        amd_require_order(&plan, function, &self->module->image.code, !is_resolved,
                          self->has_barrier);
    else
        unproved_require(&plan, self->check, &self->module->image.code, is_resolved);
    add_found_pairs(self, &plan);
    plan_missing_waits(self->check, &plan);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        const trace_origin *origin = has_any(plan.waits[i]) ? fix_origin_of(self, insn) : NULL;
        bool is_silenced = false;
        for (rule_id rule = RULE_EARLY_READ; origin && rule <= RULE_UNPROVED_ORDER; rule++)
            is_silenced |= ignores_silence(&self->comments, origin, rule_name(rule));
        fix_request *request = origin && !is_silenced
                                   ? fix_request_before(self, insn, plan.latest_issuer[i], "wait")
                                   : NULL;
        if (!request)
            continue;
        request->replaced = request->code ? request->replaced : (line_span){0};
        strengthen(self, request, plan.waits[i]);
        merge_with_neighbour(self, request, insn);
    }
}

/* A line stays as it is if any of its expansions has to. */
void fix_weaken_waits(fix_round *self)
{
    const ir_function *function = self->check->function;
    wait_plan plan = slack_plan(self->check, &self->module->image.code);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        const trace_origin *origin = slack_is_counted_wait(insn) ? fix_origin_of(self, insn) : NULL;
        line_span span = fix_span_of(self, origin);
        if (!origin || !span.line)
            continue;
        fix_request *request = fix_request_at(self, span);
        if (self->task == FIX_STRIPS && !plan.orders[i])
            memset(plan.waits[i], IR_NO_WAIT, sizeof plan.waits[i]);
        strengthen(self, request, plan.waits[i]);
        request->is_kept |=
            !statement_is_plain(origin->line->code) ||
            (*request->code && memcmp(request->waits, insn->waits, sizeof insn->waits) == 0) ||
            count_lines(request->code) > 1 || (self->job.options.kernel && origin->call) ||
            ignores_silence(&self->comments, origin, rule_name(RULE_TOO_STRONG));
    }
}
