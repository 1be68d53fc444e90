/*
 * Says which wait, invalidate, write-back or cache bit is missing between two accesses.
 *
 * A load can only hit an old line if something has put it there. So a missing invalidate is an
 * error where the run has seen the bytes read before they were written, and otherwise a warning:
 * a neighbour's read of the same line would still do it.
 */
#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/memory/precedence.h"
#include "emu/memory/race_parties.h"
#include "isa/amdgpu/run/caches.h"
#include "isa/amdgpu/run/polling.h"
#include "isa/amdgpu/run/translate.h"

typedef struct {
    rule_id rule;
    cause_id cause;
    ifl_severity severity;
} verdict;

static const amd_cache_advice *advice_of(const run_race *race)
{
    return &amd_kernel_of(race->visit->wave)->caches->advice;
}

static bool is_remote(const run_race *race)
{
    return race->distance == RUN_SCOPE_DEVICE;
}

/* Gives NULL if the fault is only to be counted. The message goes on after the two accesses. */
static run_fault *begin_report(const run_race *race, rule_id rule, ifl_severity severity)
{
    run_wave *wave = race->visit->wave;
    if (severity == IFL_NOTE && !wave->launch->pedantic)
        return NULL;
    run_fault *fault =
        run_count_fault(wave, rule, race->visit->access->insn, run_earlier_insn(race), severity);
    if (!fault)
        return NULL;

    run_parties parties = run_parties_of(race);
    run_party first = parties.earlier, second = parties.later;
    diagnostic *diag =
        run_describe(wave, fault, severity, race->lane, run_label_of(second),
                     run_text(wave, "%s %s %s after %s has %s it", second.who, run_verb_of(second),
                              run_place_text(race),
                              race->distance == RUN_SCOPE_LANE ? "the same wave" : first.who,
                              run_participle_of(first)));
    run_note(diag, first.insn, run_label_of(first),
             run_text(wave, "%s %s it here", first.who, run_verb_of(first)));
    fault->names_gap = false;
    return fault;
}

static diagnostic *report(const run_race *race, verdict found)
{
    run_fault *fault = begin_report(race, found.rule, found.severity);
    if (fault)
        fault->diag.cause = cause_name(found.cause);
    return fault ? &fault->diag : NULL;
}

#define ADD_CLAUSE(race, diag, format, ...)                                                        \
    ((diag)->at.message =                                                                          \
         run_text((race)->visit->wave, "%s; " format, (diag)->at.message, __VA_ARGS__))

static const char *cache_text(const run_race *race, unsigned caches)
{
    const amd_cache_advice *advice = advice_of(race);
    const char *first = caches & AMD_SCALAR_CACHE ? "scalar" : advice->inner_name;
    if (caches & AMD_OUTER_CACHE && caches != AMD_OUTER_CACHE)
        return run_text(race->visit->wave, "%s and %s caches", first, advice->outer_name);
    return run_text(race->visit->wave, "%s cache",
                    caches == AMD_OUTER_CACHE ? advice->outer_name : first);
}

/* A missing invalidate */

/* The invalidate that was likeliest meant for this load, and what is wrong with it. */
static cause_id find_invalidate(const run_race *race, unsigned caches, const run_insn **found)
{
    const run_wave *own = race->visit->wave;
    run_question question = {.stamp = race->earlier, .distance = race->distance};
    bool only_own_counts = amd_kernel_of(own)->is_split && caches == AMD_INNER_CACHE;
    cause_id cause = CAUSE_NO_INVALIDATE;
    for (uint32_t i = 0; i < (only_own_counts ? 1 : own->launch->wave_count); i++) {
        amd_invalidate last =
            amd_last_invalidate(&own->group->waves[(own->index + i) % own->launch->wave_count]);
        amd_insn insn;
        if (!last.insn || !amd_kernel_decode(amd_kernel_of(own), last.insn->effects.address, &insn))
            continue;
        bool is_too_narrow = caches & ~amd_caches_invalidated(&insn);
        if (run_lanes_known(race->visit, last.view->layers[RUN_KNOWN], &question)) {
            if (is_too_narrow && !*found) {
                *found = last.insn;
                cause = CAUSE_NARROW_INVALIDATE;
            }
        } else if (run_lanes_known(race->visit,
                                   last.view->layers[run_layer(RUN_OBSERVED, race->distance)],
                                   &question)) {
            *found = last.insn;
            return CAUSE_EARLY_INVALIDATE;
        }
    }
    return cause;
}

/* One invalidate after the barrier serves all the loads that follow it. */
static code_edit edit_after_barrier(const run_wave *wave, const char *code)
{
    amd_insn insn;
    for (uint32_t at = wave->last_barrier->effects.address;
         amd_kernel_decode(amd_kernel_of(wave), at, &insn) && insn.row->flow == IR_NEXT;
         at += insn.size) {
        const amd_meaning *meaning = amd_meaning_of(insn.row);
        if (meaning->translate == amd_run_barrier && meaning->detail & AMD_AWAITS)
            return edit_insert(at, at + insn.size, code);
    }
    return edit_decline("a branch lies between the barrier's signal and its wait");
}

void amd_report_stale(const run_race *race, unsigned caches)
{
    run_wave *wave = race->visit->wave;
    const run_insn *invalidate = NULL;
    cause_id cause = find_invalidate(race, caches, &invalidate);
    bool has_old_copy =
        race->earlier->old_copies & (is_remote(race) ? RUN_COPY_IN_DEVICE : RUN_COPY_IN_GROUP);
    diagnostic *diag = report(
        race, (verdict){cause == CAUSE_NARROW_INVALIDATE ? RULE_NARROW_SCOPE : RULE_ACQUIRE_FENCE,
                        cause, has_old_copy ? IFL_ERROR : IFL_WARNING});
    if (!diag)
        return;

    run_flag_passing flag = run_find_flag(race);
    const char *order = flag.read || is_remote(race) ? "flag" : "barrier";
    ADD_CLAUSE(race, diag, "a %s orders them, but %snothing after it invalidates the %s%s", order,
               is_remote(race) ? "" : "they may be on different CUs, and ",
               cache_text(race, caches),
               has_old_copy ? ", where an earlier read can have left the old value" : "");
    const char *code = advice_of(race)->invalidate[is_remote(race)];
    const char *bits = race->visit->access->operation->is_collective
                           ? advice_of(race)->scalar_bits
                           : advice_of(race)->load_bits[is_remote(race)];

    if (cause == CAUSE_EARLY_INVALIDATE) {
        run_note(diag, invalidate, "too early", "the load of the flag is still in flight here");
        diag->fix = "wait for the load of the flag before the invalidate";
        if (flag.read)
            diag->fix_code = run_wait_text(wave, first_lane(flag.read->effects.queues), 0);
        return;
    }
    if (invalidate)
        run_note(diag, invalidate, "too narrow",
                 run_text(wave, "this leaves the %s alone", cache_text(race, caches)));
    run_note(diag, flag.read, "flag", "the flag is read here");
    diag->fix = run_text(wave, "give the load %s, or put this after the %s", bits,
                         flag.read || is_remote(race) ? "wait for the flag's load" : "barrier");
    diag->fix_code = code;
    if (!flag.read && !is_remote(race) && wave->last_barrier) {
        run_note(diag, wave->last_barrier, "invalidates nothing", "the barrier is here");
        diag->edit = edit_after_barrier(wave, code);
    }
}

/*
 * LLVM makes a scalar load of a uniform address unless its own thread may have stored there, even
 * after an acquire. That works until the line is in the cache.
 */
static ifl_severity severity_of_scalar_load(const run_race *race, bool is_in_flight)
{
    bool is_own = race->distance == RUN_SCOPE_LANE;
    if (race->earlier->old_copies & RUN_COPY_READ_ONLY || (is_in_flight && is_own))
        return IFL_ERROR;
    if (amd_kernel_of(race->visit->wave)->program->compiled && !is_own)
        return IFL_NOTE;
    return is_in_flight ? IFL_ERROR : IFL_WARNING;
}

void amd_report_scalar_load(const run_race *race, unsigned caches, bool is_in_flight)
{
    run_wave *wave = race->visit->wave;
    diagnostic *diag = report(race, (verdict){RULE_READ_ONLY, CAUSE_SCALAR_LOAD,
                                              severity_of_scalar_load(race, is_in_flight)});
    if (!diag)
        return;

    if (is_in_flight) {
        bool is_own = race->distance == RUN_SCOPE_LANE;
        const run_insn *store = run_earlier_insn(race);
        const run_insn *waiter = is_own ? race->visit->access->insn : wave->last_barrier;
        ADD_CLAUSE(race, diag, "%s",
                   "that store may still be in flight, and a scalar load can "
                   "overtake it");
        diag->fix = is_own ? "wait before this instruction"
                           : "wait for the store before the barrier or flag";
        diag->fix_code = run_wait_text(wave, first_lane(store->effects.queues), 0);
        if (waiter)
            diag->edit =
                edit_wait(store->effects.address, waiter->effects.address, EDIT_AWAITS_WRITE);
        return;
    }

    ADD_CLAUSE(race, diag, "this is a scalar load, and nothing has invalidated the %s since%s",
               cache_text(race, caches),
               race->earlier->old_copies & RUN_COPY_READ_ONLY
                   ? ", where an earlier read can have left the old value"
                   : "");
    const char *code = run_text(wave, "s_dcache_inv\n%s", run_wait_text(wave, Q_SMEM, 0));
    diag->fix = "use a vector load, or put this before the scalar one";
    diag->fix_code = caches & AMD_OUTER_CACHE
                         ? run_text(wave, "%s\n%s\n%s", advice_of(race)->invalidate[true],
                                    run_wait_text(wave, Q_LOAD, 0), code)
                         : code;
    if (!is_remote(race))
        diag->edit = edit_insert(run_earlier_insn(race)->effects.address, diag->at.address,
                                 run_text(wave, "%s\n%s", run_wait_text(wave, Q_STORE, 0), code));
}

/* A missing write-back */

void amd_report_unwritten(const run_race *race, unsigned caches)
{
    run_wave *wave = race->visit->wave;
    if (caches & AMD_SCALAR_CACHE) {
        diagnostic *diag =
            report(race, (verdict){RULE_RELEASE_FENCE, CAUSE_NO_SCALAR_WRITE_BACK, IFL_ERROR});
        if (!diag)
            return;
        ADD_CLAUSE(race, diag, "%s",
                   "that scalar store stays in the scalar cache, and no "
                   "write-back has finished since");
        diag->fix = "put this after the scalar store";
        diag->fix_code = run_text(wave, "s_dcache_wb\n%s", run_wait_text(wave, Q_SMEM, 0));
        return;
    }

    run_flag_passing flag = run_find_flag(race);
    diagnostic *diag = report(race, (verdict){RULE_RELEASE_FENCE, CAUSE_NO_WRITE_BACK, IFL_ERROR});
    if (!diag)
        return;
    ADD_CLAUSE(race, diag,
               "a flag orders them, but the two may have different %ss, and no write-back of that "
               "store has finished when the flag is written",
               cache_text(race, caches));
    if (flag.fence_scope < RUN_SCOPE_DEVICE)
        run_note(diag, flag.fence, "too narrow", "this writes nothing back for other workgroups");
    else
        run_note(diag, flag.fence, "does not cover it",
                 "this write-back has to follow the store, and be waited for before the flag");
    run_note(diag, flag.write, "flag", "the flag is written here");
    diag->fix = run_text(wave, "give the store %s, or put this before the flag is written",
                         advice_of(race)->store_bits[true]);
    diag->fix_code = advice_of(race)->write_back;
}

/* Accesses that nothing orders */

/* An exchange that spins may be one too. */
static bool may_compare(const run_stamp *stamp)
{
    bool spins = stamp->writes && stamp->observes && stamp->strength == RUN_SIGNALLING;
    return spins || stamp->strength == RUN_COMPARING;
}

/* A compare-and-swap allows for a stale value, so only a load that waits has to see it. */
static bool lacks_bits(const run_visit *visit, const run_stamp *earlier, run_scope distance)
{
    const run_stamp *own = &visit->stamp;
    if (!own->writes && may_compare(earlier) && visit->access->operation->purpose != RUN_SPINS)
        return earlier->scope < distance;
    if (!earlier->writes && may_compare(own))
        return own->scope < distance;
    return MIN(own->scope, earlier->scope) < distance;
}

/* The other kinds are about fences and lanes, which this code does not have. */
static bool is_named_gap(run_gap_kind kind)
{
    return kind == RUN_GAP_NO_ACQUIRE || kind == RUN_GAP_BEFORE_FLAG || kind == RUN_GAP_AFTER_FLAG;
}

/* Tells whether the reader has spun on a flag that was written after the store. */
static bool has_awaited_flag(const run_race *race)
{
    const run_insn *read = run_find_flag(race).read;
    amd_poll poll;
    return read && amd_find_poll(amd_kernel_of(race->visit->wave), &read->effects, &poll);
}

run_conflict amd_judge_strong(const run_visit *visit, const run_stamp *earlier, run_scope distance)
{
    if (lacks_bits(visit, earlier, distance))
        return RUN_FAULTY;

    /* Volatile data that is read in no order is old or new by chance, but so is a relaxed atomic.
     */
    const run_stamp *read = visit->stamp.writes ? earlier : &visit->stamp;
    bool is_data = !read->writes && read->strength == RUN_VOLATILE_DATA;
    run_conflict least = is_data && visit->wave->launch->pedantic ? RUN_PEDANTIC : RUN_HARMLESS;

    const amd_kernel *kernel = amd_kernel_of(visit->wave);
    if (visit->stamp.writes || run_is_atomic(earlier) ||
        visit->access->operation->purpose == RUN_SPINS)
        return least;
    run_race race = {.visit = visit, .earlier = earlier, .distance = distance};
    bool follows_flag = run_is_unawaited(&race) || is_named_gap(run_find_gap(&race).kind);
    if (!follows_flag || amd_use_of(kernel, &visit->access->insn->effects) == AMD_IS_TESTED)
        return least;

    /* The bits may be those of relaxed atomics, which need not be in any order. */
    bool may_be_atomic = kernel->program->compiled || earlier->is_coherent;
    return !may_be_atomic || has_awaited_flag(&race) ? RUN_SUSPECT : least;
}

/* These break the rule, but get through: see docs/ordering.md. */
static bool gets_through(const run_race *race, const run_stamp *narrow, const run_insn *insn)
{
    const amd_kernel *kernel = amd_kernel_of(race->visit->wave);
    if (narrow->writes)
        return !(insn->effects.classes & C_SMEM || advice_of(race)->write_back);
    amd_poll poll;
    unsigned caches = race->visit->access->operation->caches;
    return narrow == &race->visit->stamp && amd_find_poll(kernel, &insn->effects, &poll) &&
           !(caches & ~poll.invalidated & ~(is_remote(race) ? 0 : AMD_OUTER_CACHE));
}

static void report_bits(const run_race *race)
{
    run_wave *wave = race->visit->wave;
    const run_stamp *own = &race->visit->stamp, *narrow = race->earlier;
    if (own->scope < race->distance && (narrow->scope >= race->distance || !own->writes))
        narrow = own;
    const run_insn *insn = narrow == own ? race->visit->access->insn : run_earlier_insn(race);
    run_fault *fault = begin_report(race, RULE_NARROW_SCOPE,
                                    gets_through(race, narrow, insn) ? IFL_WARNING : IFL_ERROR);
    if (!fault)
        return;

    const amd_cache_advice *advice = advice_of(race);
    const char *const *choices = narrow->writes ? advice->store_bits : advice->load_bits;
    const char *bits = (insn->is_atomic ? advice->atomic_bits : choices)[is_remote(race)];
    const char *name = run_mnemonic(wave, insn);
    if (insn->effects.classes & C_SMEM)
        bits = advice->scalar_bits;
    diagnostic *diag = &fault->diag;
    fault->names_gap = true;
    diag->cause = cause_name(CAUSE_NARROW_CACHE_BITS);
    ADD_CLAUSE(race, diag,
               "nothing orders them, and the bits of the %s let it stay in a cache that the other "
               "%s may not share",
               name, is_remote(race) ? "workgroup" : "wave");
    diag->fix = run_text(wave, "give the %s %s", name, bits);
}

static void report_flag_in_flight(const run_race *race, const run_gap *gap, run_conflict conflict)
{
    diagnostic *diag = report(
        race, (verdict){RULE_ACQUIRE_FENCE, CAUSE_FLAG_IN_FLIGHT, run_severity_of(conflict)});
    if (!diag)
        return;
    ADD_CLAUSE(race, diag, "%s",
               "a flag passes between them, but its load is still in flight, and "
               "this access can overtake it");
    run_note(diag, gap->flag_read, "flag", "the flag is read here");
    diag->fix = "wait for the load of the flag first";
    if (gap->flag_read)
        diag->fix_code =
            run_wait_text(race->visit->wave, first_lane(gap->flag_read->effects.queues), 0);
}

/* A load has only to be served before the other wave's store, which takes a whole flag longer. */
static void report_pending_at_flag(const run_race *race, run_flag_passing flag,
                                   run_conflict conflict)
{
    run_wave *wave = race->visit->wave;
    const run_stamp *earlier = race->earlier;
    run_fault *fault =
        begin_report(race, RULE_PENDING_AT_FLAG,
                     run_severity_of(earlier->writes ? conflict : MIN(conflict, RUN_SUSPECT)));
    if (!fault)
        return;
    diagnostic *diag = &fault->diag;
    ADD_CLAUSE(race, diag,
               "a flag passes between them, but that %s may still be in flight when "
               "the flag is written",
               earlier->writes ? "write" : "read");
    run_note(diag, flag.write, "does not wait for it", "the flag is written here");
    diag->fix = flag.is_of_other_wave
                    ? "another wave writes the flag, so wait before the barrier that leads to it"
                    : "wait before the atomic or flag that announces it";
    diag->fix_code = run_wait_text(wave, run_machine_of(wave)->track_queues[earlier->track], 0);
    if (flag.write && !flag.is_of_other_wave)
        diag->edit = edit_wait(run_earlier_insn(race)->effects.address, flag.write->effects.address,
                               earlier->writes ? EDIT_AWAITS_WRITE : EDIT_AWAITS_READ);
}

/* Tells whether the two would need no order, if only their bits took them far enough. */
static bool is_meant_as_flag(const run_race *race)
{
    const run_stamp *own = &race->visit->stamp, *earlier = race->earlier;
    if (!race->visit->region || !lacks_bits(race->visit, earlier, race->distance))
        return false;
    if (run_is_strong(own) && run_is_strong(earlier))
        return true;
    const run_stamp *weak = run_is_strong(own) ? earlier : own,
                    *other = weak == own ? earlier : own;
    return weak->writes && other->strength > RUN_VOLATILE_DATA && other->strength != RUN_COMBINING;
}

bool amd_explain_race(const run_race *race, run_conflict conflict)
{
    const run_visit *visit = race->visit;
    bool is_unawaited = run_is_unawaited(race),
         spins = visit->access->operation->purpose == RUN_SPINS;
    if (is_meant_as_flag(race) && (!is_unawaited || spins)) {
        report_bits(race);
        return true;
    }
    if (race->distance == RUN_SCOPE_LANE || !run_machine_of(visit->wave)->reads_flags)
        return false;

    if (is_unawaited) {
        run_flag_passing flag = run_find_flag(race);
        if (!is_remote(race) && (!flag.write || flag.is_of_other_wave))
            return false;
        report_pending_at_flag(race, flag, conflict);
        return true;
    }

    run_gap gap = run_find_gap(race);
    if (gap.kind == RUN_GAP_NO_ACQUIRE)
        report_flag_in_flight(race, &gap, conflict);
    else if (is_named_gap(gap.kind))
        run_report_gap(race, &gap, conflict);
    return is_named_gap(gap.kind);
}

/* Only a test of one address looks enough like a flag. */
void amd_qualify_race(const run_race *race, diagnostic *diag)
{
    const run_visit *visit = race->visit;
    const amd_kernel *kernel = amd_kernel_of(visit->wave);
    const run_stamp *read = visit->stamp.writes ? race->earlier : &visit->stamp;
    const run_insn *load = visit->stamp.writes ? run_earlier_insn(race) : visit->access->insn;
    bool would_have_bits = visit->region && (kernel->is_split || kernel->caches->marks_group_scope);
    if (race->distance == RUN_SCOPE_BLOCK && !would_have_bits && !read->writes &&
        !run_is_strong(read) && !read->stride && read->lane != RUN_NO_LANE &&
        amd_may_test_flag(kernel, &load->effects))
        run_note(diag, load, "read here",
                 "an atomic load at workgroup scope looks the same as this one; if it is one, "
                 "this race and those on the data behind it may be false");
}
