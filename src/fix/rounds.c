#include "fix/rounds.h"

#include "base/guest.h"
#include "diag/rules.h"

ifl_report *fix_check(const fix_file *file, struct job *job, GBytes *text)
{
    size_t size;
    const char *bytes = g_bytes_get_data(text, &size);
    return file->checker(
        job, &(ifl_input){.path = file->change->path, .data = size ? bytes : "", .size = size}, 1,
        &file->options);
}

void fix_version_free(fix_version *self)
{
    g_clear_pointer(&self->text, g_bytes_unref);
    arena_free(&self->memory);
}

void fix_replace(fix_version *kept, fix_version better)
{
    fix_version_free(kept);
    *kept = better;
}

static bool is_of(const ifl_finding *finding, rule_id rule)
{
    return g_str_equal(finding->rule, rule_name(rule));
}

static void count_findings(fix_version *self, const ifl_report *report)
{
    self->is_sound = !report->failure_count;
    self->faults = report->summary.errors + report->summary.warnings;
    self->unchecked = report->summary.unchecked;
    self->findings = report->finding_count;
    for (size_t i = 0; i < report->finding_count; i++) {
        const ifl_finding *finding = &report->findings[i];
        self->races += is_of(finding, RULE_SHARED_RACE) || is_of(finding, RULE_GLOBAL_RACE) ||
                       is_of(finding, RULE_LANE_RACE) || is_of(finding, RULE_GROUP_RACE);
        self->has_deadlock |= is_of(finding, RULE_DEADLOCK) || is_of(finding, RULE_STEP_LIMIT);
        self->has_divergent_barrier |= is_of(finding, RULE_DIVERGENT_BARRIER) ||
                                       is_of(finding, RULE_MEMBER_MASK) ||
                                       is_of(finding, RULE_INCOMPLETE);
    }
}

fix_version fix_settle(fix_file *file, fix_version start)
{
    fix_version sound = {.text = g_bytes_ref(start.text)};
    fix_version next = {.text = g_bytes_ref(start.text), .repairs = start.repairs};
    fix_version_free(&start);

    for (unsigned n = 0; next.text && n < FIX_MOST_ROUNDS; n++) {
        fix_version checked = next;
        next = (fix_version){0};
        ifl_report *report = file->repairer->check(file, &checked, &next);
        count_findings(&checked, report);
        ifl_report_free(report);
        if (!checked.is_sound) {
            fix_version_free(&checked);
            break;
        }
        next.repairs += checked.repairs;
        fix_replace(&sound, checked);
    }
    fix_version_free(&next);
    return sound;
}

/* A kernel that hangs shows none of its later faults, so their number alone would flatter it. */
bool fix_is_no_worse(const fix_version *tried, const fix_version *kept)
{
    return tried->is_sound && tried->faults <= kept->faults &&
           tried->has_deadlock <= kept->has_deadlock &&
           tried->has_divergent_barrier <= kept->has_divergent_barrier;
}

void fix_run_trials(fix_file *file, fix_version *kept)
{
    const fix_repairer *repairer = file->repairer;
    size_t number = 0;
    unsigned left = repairer->most_trials;
    for (; left; left--) {
        fix_version tried = {0};
        if (guest_must_stop() || !repairer->propose(file, kept, number, &tried))
            break;
        tried.repairs += kept->repairs;
        tried = fix_settle(file, tried);
        if (fix_is_no_worse(&tried, kept) && repairer->has_gained(kept, number, &tried)) {
            fix_replace(kept, tried);
            number = 0;
        } else {
            fix_version_free(&tried);
            number++;
        }
    }
    file->is_out_of_trials = !left;
}

/* Corrected syntax is kept even if other errors remain, since it brings the user nearer. */
static fix_version settle_first(fix_file *file, GBytes *text)
{
    fix_version kept = fix_settle(file, (fix_version){.text = g_bytes_ref(text)});
    if (kept.is_sound || !file->repairer->correct_syntax)
        return kept;

    fix_version corrected = file->repairer->correct_syntax(file, text);
    size_t corrections = corrected.repairs;
    fix_replace(&kept, corrections ? fix_settle(file, corrected) : corrected);
    kept.repairs = MAX(kept.repairs, corrections);
    return kept;
}

GBytes *fix_repair(const fix_repairer *repairer, fix_checker *checker, GBytes *text,
                   const ifl_options *options, ifl_change *change, fix_reasons *reasons)
{
    g_autofree void *state = g_malloc0(repairer->state_size);
    fix_file file = {.repairer = repairer,
                     .checker = checker,
                     .options = *options,
                     .change = change,
                     .reasons = reasons,
                     .state = state};
    file.options.progress = NULL;
    change->before = g_bytes_get_data(text, &change->before_size);

    fix_version kept = settle_first(&file, text);
    if (kept.is_sound) {
        fix_each_kernel(&file, &kept);
        fix_run_trials(&file, &kept);
        size_t repaired = kept.repairs;
        if (repairer->tune && !guest_must_stop() && (options->hoists || options->tightens))
            repairer->tune(&file, &kept);
        change->tunings = kept.repairs - repaired;
        repairer->explain(&file, &kept);
    } else {
        reasons->for_all = options->launch
                               ? "the launch fails, so no repair could be checked"
                               : "the file does not assemble, so no repair of it could be checked";
    }

    change->repairs = kept.repairs;
    GBytes *result = g_steal_pointer(&kept.text);
    fix_version_free(&kept);
    change->after = g_bytes_get_data(result, &change->after_size);
    return result;
}
