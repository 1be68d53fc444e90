#include "isa/amdgpu/jobs/slack.h"

#include "isa/amdgpu/builds/builds.h"
#include "isa/amdgpu/ordering.h"
#include "isa/amdgpu/timing.h"
#include "timing/prediction.h"

/* Each wait takes a simulation of its own, until this many steps are spent. */
enum { STEPS_FOR_COSTS = 1 << 22 };

bool slack_is_counted_wait(const ir_insn *insn)
{
    unsigned kind = amd_rows[insn->opcode].kind;
    return insn->flags & IR_WAITS && !ir_with_role(insn, R_SCALAR_SOURCE) &&
           (kind == AMD_KIND_WAITCNT || kind == AMD_KIND_WAIT_ONE || kind == AMD_KIND_WAIT_WITH_DS);
}

static bool waits_for_any(const uint8_t waits[IR_MAX_COUNTERS])
{
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
        if (waits[c] != IR_NO_WAIT)
            return true;
    return false;
}

static void keep_doubtful(slack *self, const ir_insn *wait, uint32_t index)
{
    const doubt *here = &self->doubts[index];
    uint8_t *needed = self->plan.waits[index];
    ir_counter_set doubted = doubt_counters(here);
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++) {
        bool orders = here->ordering >> c & 1 && wait->waits[c];
        if (wait->waits[c] == IR_NO_WAIT || !(doubted >> c & 1 || orders))
            continue;
        if (!orders && needed[c] != wait->waits[c])
            self->held[index] |= BIT(c);
        needed[c] = wait->waits[c];
        self->plan.orders[index] = UINT64_MAX;
    }

    /* It is a wait state too, perhaps for a hazard that only another build has. */
    if (!here->is_near_seam)
        return;
    self->plan.orders[index] = UINT64_MAX;
    if (!waits_for_any(needed)) {
        memcpy(needed, wait->waits, sizeof wait->waits);
        self->held[index] = BIT(IR_MAX_COUNTERS) - 1;
    }
}

slack slack_find(checker *check, const amd_input *loaded)
{
    const ir_function *function = check->function;
    slack self = {.plan = plan_new(function, check->scratch),
                  .held = ARENA_ZEROED(check->scratch, ir_counter_set, function->insn_count)};
    amd_preserve_order(&self.plan, function, &loaded->image.code);
    plan_needed_waits(check, &self.plan);
    self.doubts = doubts_find(check, loaded, &self.plan);
    for (uint32_t i = 0; i < function->insn_count; i++)
        if (slack_is_counted_wait(&function->insns[i]))
            keep_doubtful(&self, &function->insns[i], i);
    return self;
}

/* One line serves every expansion, so each is given what any of them needs. */
static void unite_expansions(wait_plan *plan, const ir_function *function, const amd_input *loaded)
{
    typedef struct {
        uint8_t waits[IR_MAX_COUNTERS];
        uint32_t count;
    } expansions;
    g_autoptr(GHashTable) by_line = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree const listing_line **lines = g_new0(const listing_line *, function->insn_count);

    for (uint32_t i = 0; i < function->insn_count; i++) {
        const trace_origin *origin = slack_is_counted_wait(&function->insns[i])
                                         ? trace_at(&loaded->trace, function->insns[i].address)
                                         : NULL;
        if (!origin)
            continue;
        expansions *all = g_hash_table_lookup(by_line, lines[i] = origin->line);
        if (!all) {
            g_hash_table_insert(by_line, (void *)origin->line, all = g_new0(expansions, 1));
            memset(all->waits, IR_NO_WAIT, sizeof all->waits);
        }
        all->count++;
        for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
            all->waits[c] = MIN(all->waits[c], plan->waits[i][c]);
    }

    for (uint32_t i = 0; i < function->insn_count; i++) {
        if (!lines[i])
            continue;
        const expansions *all = g_hash_table_lookup(by_line, lines[i]);
        const builds_line *line = builds_line_of(loaded->builds, lines[i]);
        bool is_all_seen = !line->has_more_uses && all->count == line->expansions;
        for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
            plan->waits[i][c] = MAX(is_all_seen ? all->waits[c] : 0, function->insns[i].waits[c]);
    }
}

static const timing_prediction *prediction_of(const amd_input *loaded, const amd_routine *routine,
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

static double total_of(const timing_prediction *prediction)
{
    return prediction
               ? prediction->paths->steps.items[prediction->paths->steps.count - 1].issued + 1
               : 0;
}

double slack_cycles(const amd_input *loaded, const amd_routine *routine, const ifl_options *options)
{
    arena memory = {0};
    const timing_prediction *prediction = prediction_of(loaded, routine, options, &memory);
    double cycles =
        prediction ? prediction->regions.items[prediction->regions.count - 1].cycles : 0;
    arena_free(&memory);
    return cycles;
}

/* Gives -1 for a wait that is in another routine. */
static double cost_of(const timing_prediction *prediction, uint32_t address,
                      const uint8_t waits[IR_MAX_COUNTERS], double total)
{
    const timing_code *code = prediction->model.code;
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
    timing_simulate(&prediction->model, prediction->paths, 1, 0, &memory);
    insn->effects = written;
    arena_free(&memory);
    return total - total_of(prediction);
}

void slack_check(checker *check, const amd_input *loaded, const amd_routine *routine,
                 const ifl_options *options)
{
    const ir_function *function = check->function;
    /* The repair of a fault may need the very wait that nothing needs now. */
    for (size_t i = 0; i < check->results->diagnostics.count; i++)
        if (check->results->diagnostics.items[i].severity != IFL_NOTE)
            return;
    if (!loaded->builds || loaded->builds->has_several_targets)
        return;

    wait_plan plan = slack_find(check, loaded).plan;
    unite_expansions(&plan, function, loaded);
    const timing_prediction *prediction = NULL;
    double total = 0;
    size_t spent = 0;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        if (!slack_is_counted_wait(insn) ||
            memcmp(plan.waits[i], insn->waits, sizeof insn->waits) == 0)
            continue;
        if (!prediction && !spent++)
            total = total_of(prediction = prediction_of(loaded, routine, options, check->scratch));
        spent += prediction ? prediction->paths->steps.count + prediction->model.code->count : 0;
        double cost = prediction && spent < STEPS_FOR_COSTS
                          ? cost_of(prediction, insn->address, plan.waits[i], total)
                          : -1;
        const char *weaker =
            check->machine->spell_wait(check->machine, plan.waits[i], &check->results->memory);
        if (!cost)
            continue;

        const char *message =
            *weaker ? "this wait is stronger than needed" : "nothing needs this wait";
        if (cost > 0)
            message = check_text(check, "%s, and it costs about %.0f cycles", message, cost);
        diagnostic *diag = check_report(check, RULE_TOO_STRONG, IFL_NOTE, insn, NULL,
                                        "waits for too much", message);
        diag->fix = *weaker ? "weaken it, as `inflight fix --tighten` does"
                            : "remove it, as `inflight fix --tighten` does";
        diag->fix_code = *weaker ? weaker : NULL;
    }
}
