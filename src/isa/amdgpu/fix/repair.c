/* What the rounds of fix/rounds.h do in AMD source. Barriers are the only edits that are tried. */
#include "isa/amdgpu/fix/repair.h"

#include "isa/amdgpu/fix/round.h"
#include "isa/amdgpu/fix/syntax.h"
#include "isa/amdgpu/fix/tune.h"

enum { MOST_BARRIERS = 64 };

static ifl_report *check(fix_file *file, fix_version *version, fix_version *next)
{
    fix_state *state = file->state;
    fix_round round = {.task = FIX_REPAIRS,
                       .orders_memory = state->orders_memory,
                       .is_first = !state->has_been_checked,
                       .scores = state->scores ? g_array_set_size(state->scores, 0) : NULL};
    ifl_report *report;
    g_autoptr(GBytes) edited = fix_run_round(&round, file, version->text, &report);
    if (round.repairs)
        *next = (fix_version){.text = g_bytes_ref(edited), .repairs = round.repairs};

    state->has_been_checked |= !report->failure_count;
    state->orders_memory = round.orders_memory;
    state->has_several_targets |= round.has_several_targets;
    state->has_lost_jump |= round.has_lost_jump;
    state->sets_sched_mode |= round.sets_sched_mode;
    state->has_unseen_code |= round.has_unseen_code;
    return report;
}

/* A version has one trial, with a new barrier in each routine that has a race. */
static bool propose(fix_file *file, const fix_version *kept, size_t number, fix_version *next)
{
    if (number || !kept->races)
        return false;
    fix_round round = {.task = FIX_BARRIERS};
    next->text = fix_run_round(&round, file, kept->text, NULL);
    next->repairs = round.repairs;
    return true;
}

static bool has_gained(const fix_version *kept, size_t number, const fix_version *tried)
{
    (void)number;
    return tried->races < kept->races;
}

static void explain(fix_file *file, const fix_version *kept)
{
    const fix_state *state = file->state;
    if (state->has_unseen_code && kept->repairs > file->change->tunings)
        reasons_remark(file->reasons, 0,
                       "the conditional arms that this build leaves out are not repaired, because "
                       "they were not assembled; run fix again with the -D options that choose "
                       "them");
    if (kept->races)
        fix_explain(file, FIX_BARRIERS, kept->text);
    if (kept->findings)
        fix_explain(file, FIX_REPAIRS, kept->text);
}

const fix_repairer amd_repairer = {.state_size = sizeof(fix_state),
                                   .most_trials = MOST_BARRIERS,
                                   .check = check,
                                   .propose = propose,
                                   .has_gained = has_gained,
                                   .explain = explain,
                                   .correct_syntax = fix_syntax,
                                   .tune = fix_tune};
