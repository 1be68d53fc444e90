#include "driver/amdgpu/slack.h"

#include "amdgpu/ordering.h"
#include "amdgpu/timing.h"
#include "timing/account.h"

/* Each wait takes a simulation of its own, until this many steps are spent. */
enum { STEPS_FOR_COSTS = 1 << 22 };

bool slack_is_counted_wait(const ir_insn *insn)
{
    unsigned kind = amd_rows[insn->opcode].kind;
    return insn->flags & IR_WAITS && !ir_with_role(insn, R_SCALAR_SOURCE) &&
           (kind == AMD_KIND_WAITCNT || kind == AMD_KIND_WAIT_ONE || kind == AMD_KIND_WAIT_WITH_DS);
}

wait_plan slack_plan(checker *check, const ir_code *code)
{
    const ir_function *function = check->function;
    wait_plan plan = plan_new(function, check->scratch);
    amd_preserve_order(&plan, function, code);
    plan_needed_waits(check, &plan);
    /* What could not be followed may need any of them. */
    for (uint32_t i = 0; function->gaps.count && i < function->insn_count; i++) {
        memcpy(plan.waits[i], function->insns[i].waits, sizeof plan.waits[i]);
        plan.orders[i] = UINT64_MAX;
    }
    return plan;
}

static const timing_account *account_of(const amd_input *loaded, const amd_routine *routine,
                                        const ifl_options *options, arena *memory)
{
    g_autoptr(GError) error = NULL;
    const timing_gpu *gpu = timing_gpu_read(amd_timing_table(routine->mode.target), memory, &error);
    const amd_routine *listed = amd_routine_at(&loaded->program, routine->address);
    if (!listed || listed->address != routine->address)
        return NULL;
    timing_code code = amd_timing_code(&loaded->program, listed, memory);
    ifl_options alone = {.timing = options->timing};
    return timing_explain(gpu, arena_copy(memory, &code, sizeof code), &alone, 0, memory, &error);
}

static double total_of(const timing_account *account)
{
    return account ? account->paths->steps.items[account->paths->steps.count - 1].issued + 1 : 0;
}

double slack_cycles(const amd_input *loaded, const amd_routine *routine, const ifl_options *options)
{
    arena memory = {0};
    const timing_account *account = account_of(loaded, routine, options, &memory);
    double cycles = account ? account->stretches.items[account->stretches.count - 1].cycles : 0;
    arena_free(&memory);
    return cycles;
}

/* Gives -1 for a wait that is in another routine. */
static double cost_of(const timing_account *account, uint32_t address,
                      const uint8_t waits[IR_MAX_COUNTERS], double total)
{
    const timing_code *code = account->model.code;
    timing_insn *insn = code->insns;
    while (insn < code->insns + code->count && insn->effects->address != address)
        insn++;
    if (insn == code->insns + code->count)
        return -1;
    arena memory = {0};
    const ir_insn *written = insn->effects;
    ir_insn weaker = *written;
    memcpy(weaker.waits, waits, sizeof weaker.waits);
    insn->effects = &weaker;
    timing_simulate(&account->model, account->paths, 1, 0, &memory);
    insn->effects = written;
    arena_free(&memory);
    return total - total_of(account);
}

void slack_check(checker *check, const amd_input *loaded, const amd_routine *routine,
                 const ifl_options *options)
{
    const ir_function *function = check->function;
    /* The repair of a fault may need the very wait that nothing needs now. */
    for (size_t i = 0; i < check->results->drafts.count; i++)
        if (check->results->drafts.items[i].severity != IFL_NOTE)
            return;
    wait_plan plan = slack_plan(check, &loaded->image.code);
    const timing_account *account = NULL;
    double total = 0;
    size_t spent = 0;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        if (!slack_is_counted_wait(insn) ||
            memcmp(plan.waits[i], insn->waits, sizeof insn->waits) == 0)
            continue;
        if (!account && !spent++)
            total = total_of(account = account_of(loaded, routine, options, check->scratch));
        spent += account ? account->paths->steps.count + account->model.code->count : 0;
        double cost = account && spent < STEPS_FOR_COSTS
                          ? cost_of(account, insn->address, plan.waits[i], total)
                          : -1;
        const char *weaker =
            check->machine->spell_wait(check->machine, plan.waits[i], &check->results->memory);
        if (!cost)
            continue;
        check_draft *draft = check_report(
            check, RULE_TOO_STRONG, IFL_NOTE, insn, NULL, "waits for too much",
            check_text(check, "%s%s",
                       *weaker ? "this wait is stronger than needed" : "nothing needs this wait",
                       cost > 0 ? check_text(check, ", and it costs about %.0f cycles", cost)
                                : ""));
        draft->fix = *weaker ? "weaken it, as `inflight fix --tighten` does"
                             : "remove it, as `inflight fix --tighten` does";
        draft->fix_code = *weaker ? weaker : NULL;
    }
}
