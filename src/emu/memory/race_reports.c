#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/caches.h"
#include "emu/memory/race_parties.h"

/* For run_is_first_report, each with the distance added. The kinds below the first are marks. */
enum { UNORDERED = IR_MAX_TRACKS, UNAWAITED = 24, REPEAT = 32, READ_ONLY = 40 };

static bool is_between_lanes(const run_race *race)
{
    return race->distance == RUN_SCOPE_LANE && race->visit->keeping.lanes_are_threads;
}

static bool is_signalled(const run_race *race)
{
    unsigned track = race->earlier->track;
    return track && track == run_machine_of(race->visit->wave)->signalled_track;
}

/* Gives NULL for a rule that has only one. */
static const char *cause_of(const run_race *race, rule_id rule)
{
    const run_visit *visit = race->visit;
    unsigned copy_tracks = visit->region ? 0 : run_machine_of(visit->wave)->copy_tracks;
    bool writes = visit->stamp.writes, other_writes = race->earlier->writes;
    bool copies = writes && copy_tracks >> visit->stamp.track & 1,
         other_copies = other_writes && copy_tracks >> race->earlier->track & 1;
    switch (rule) {
    case RULE_SHARED_RACE:
        if (copies || other_copies)
            return cause_name(CAUSE_RACE_COPY);
        return cause_name(writes && other_writes ? CAUSE_RACE_WRITE_WRITE : CAUSE_RACE_READ_WRITE);
    case RULE_PENDING_AT_BARRIER:
        if (other_copies)
            return cause_name(CAUSE_BARRIER_COPY_PENDING);
        return cause_name(other_writes ? CAUSE_BARRIER_WRITE_PENDING : CAUSE_BARRIER_READ_PENDING);
    case RULE_PENDING_COPY:
        if (!other_writes)
            return cause_name(CAUSE_COPY_OVER_READ);
        return cause_name(writes ? CAUSE_COPY_WRITE : CAUSE_COPY_READ);
    case RULE_LANE_RACE:
        if (run_is_strong(race->earlier) && run_is_strong(&visit->stamp))
            return cause_name(CAUSE_LANE_VOLATILE);
        if (visit->access->operation->is_matrix)
            return cause_name(CAUSE_LANE_MATRIX);
        if (!other_writes)
            return cause_name(CAUSE_LANE_OVER_READ);
        return cause_name(writes ? CAUSE_LANE_WRITE_WRITE : CAUSE_LANE_READ);
    case RULE_NARROW_SCOPE:
        return cause_name(CAUSE_SCOPE_ATOMIC);
    default:
        return NULL;
    }
}

/* Gives NULL if the fault is only to be counted. */
static diagnostic *begin_report(const run_race *race, rule_id rule, ifl_severity severity)
{
    run_wave *wave = race->visit->wave;
    run_fault *fault =
        run_count_fault(wave, rule, race->visit->access->insn, run_earlier_insn(race), severity);
    if (!fault)
        return NULL;
    fault->names_gap = false;
    diagnostic *diag = run_describe(wave, fault, severity, race->lane, NULL, NULL);
    diag->cause = cause_of(race, rule);
    return diag;
}

/* A missing wait */

static rule_id rule_of_unawaited(const run_race *race)
{
    if (race->distance == RUN_SCOPE_DEVICE)
        return RULE_PENDING_AT_FLAG;
    return race->distance == RUN_SCOPE_LANE || is_signalled(race) ? RULE_PENDING_COPY
                                                                  : RULE_PENDING_AT_BARRIER;
}

static diagnostic *report_unawaited(const run_race *race, ifl_severity severity)
{
    rule_id rule = rule_of_unawaited(race);
    diagnostic *diag = begin_report(race, rule, severity);
    if (!diag)
        return NULL;
    run_wave *wave = race->visit->wave;
    const run_machine *machine = run_machine_of(wave);
    run_parties parties = run_parties_of(race);
    run_party first = parties.earlier;
    const char *noun = first.writes ? "write" : "read";
    const char *operation = run_awaited_operation(machine, race->earlier->track);
    bool is_own = race->distance == RUN_SCOPE_LANE;

    diag->at.label = run_label_of(parties.later);
    diag->at.message =
        run_text(wave, "%s is %s while a %s of it by %s may still be in flight",
                 run_place_text(race), run_participle_of(parties.later), noun,
                 is_own ? run_text(wave, "this %s", machine->words.wave) : first.who);
    run_note(diag, first.insn, "issued here",
             run_text(wave, "the %s is issued here", operation ? operation : noun));
    diag->fix_code = run_wait_text(wave, machine->track_queues[race->earlier->track], 0);

    /* Another wave has to wait before the barrier. Where a flag was written is not recorded. */
    const run_insn *waiter = NULL;
    if (rule == RULE_PENDING_AT_BARRIER && race->earlier->time > wave->passed_barrier_at) {
        diag->fix = run_text(wave,
                             "let the %s that issued it wait before the arrival or flag that leads "
                             "here, or wait and then pass a barrier",
                             machine->words.wave);
    } else if (rule == RULE_PENDING_AT_BARRIER) {
        run_note(diag, wave->last_barrier, "does not wait for it",
                 "a barrier does not wait for what is in flight");
        diag->fix = "wait before the barrier";
        waiter = wave->last_barrier;
    } else if (rule == RULE_PENDING_COPY) {
        diag->fix = "wait before this instruction";
        waiter = parties.later.insn;
    } else {
        diag->fix = "wait before the atomic or flag that announces the write";
    }
    if (waiter)
        diag->edit = edit_wait(first.insn->effects.address, waiter->effects.address,
                               first.writes ? EDIT_AWAITS_WRITE : EDIT_AWAITS_READ);
    return diag;
}

/* No order in sight */

/* Which wave runs first is chance, so the later is the one further from the last barrier. */
static bool comes_later(const run_race *race, const run_insn *insn, const run_insn *other)
{
    const run_wave *wave = race->visit->wave;
    const run_insn *barrier =
        race->distance == RUN_SCOPE_CLUSTER ? wave->last_cluster_barrier : wave->last_barrier;
    uint32_t start = barrier ? barrier->effects.address : 0;
    return insn->effects.address - start >= other->effects.address - start;
}

static void describe_pair(const run_race *race, diagnostic *diag, run_parties parties,
                          const char *missing)
{
    run_wave *wave = race->visit->wave;
    run_party first = parties.earlier, second = parties.later;
    const char *also = first.writes && second.writes && first.frees == second.frees ? "also " : "";
    diag->at =
        (diagnostic_place){.address = second.insn->effects.address,
                           .position = IR_IMPLICIT,
                           .label = run_label_of(second),
                           .message = run_text(wave, "%s %s %s, which %s %s%s, with %s", second.who,
                                               run_verb_of(second), run_place_text(race), first.who,
                                               also, run_verb_of(first), missing)};
    if (first.insn != second.insn)
        run_note(diag, first.insn, run_label_of(first),
                 run_text(wave, "%s %s it here", first.who, run_verb_of(first)));
}

/* A barrier between a poll and the store that it waits for would hang. */
static bool may_raise_flag(const run_race *race)
{
    const run_stamp *own = &race->visit->stamp, *earlier = race->earlier;
    const run_stamp *store = own->writes ? own : earlier, *load = own->writes ? earlier : own;
    return run_machine_of(race->visit->wave)->marks_atomics && !run_is_strong(store) &&
           store->track == RUN_AT_ISSUE && !load->writes && load->strength == RUN_SIGNALLING;
}

static void advise_barrier(const run_race *race, diagnostic *diag, run_parties parties)
{
    run_wave *wave = race->visit->wave;
    const run_words *words = &run_machine_of(wave)->words;
    bool is_between_groups = race->distance == RUN_SCOPE_DEVICE;
    if (is_between_groups)
        diag->edit = edit_barrier(parties.earlier.insn->effects.address, diag->at.address,
                                  EDIT_SCOPE_DEVICE);

    if (is_between_groups && (parties.earlier.frees || parties.later.frees)) {
        diag->fix = "free the block in a later launch";
    } else if (is_between_groups && words->fences[0] &&
               parties.earlier.insn != parties.later.insn) {
        diag->fix = run_text(wave,
                             "give each %s its own data, use two launches, or pass a flag with a "
                             "release and an acquire, and with a barrier on each side of it",
                             words->group);
    } else if (is_between_groups || parties.earlier.insn == parties.later.insn) {
        diag->fix = run_text(wave, "use an atomic, or give each %s its own data",
                             is_between_groups ? words->group : words->wave);
    } else {
        bool spans_blocks = race->distance == RUN_SCOPE_CLUSTER;
        bool needs_wait = !run_machine_of(wave)->lanes_are_threads || race->earlier->track;
        diag->fix = needs_wait
                        ? "wait for the earlier access, and put a barrier before this instruction"
                        : "put a barrier between the two, where all threads come by";
        if (spans_blocks)
            diag->fix = "a block's barrier does not order other blocks; put one of the cluster "
                        "before this instruction";
        diag->fix_code =
            spans_blocks ? words->cluster_barrier : words->barrier[race->visit->region != NULL];
        diag->edit = edit_barrier(parties.earlier.insn->effects.address, diag->at.address,
                                  spans_blocks ? EDIT_SCOPE_CLUSTER : EDIT_SCOPE_GROUP);
    }
}

static bool is_volatile(const run_stamp *stamp)
{
    return stamp->strength == RUN_VOLATILE_DATA || stamp->strength == RUN_TESTING;
}

/* Adds how a party to a race is marked, where its author may have relied on that. */
static void describe_ordering(run_wave *wave, diagnostic *diag, const run_stamp *stamp)
{
    static const char *const semantics[] = {[RUN_RELAXED] = "relaxed",
                                            [RUN_ACQUIRE] = "an acquire",
                                            [RUN_RELEASE] = "a release",
                                            [RUN_ACQ_REL] = "an acquire and a release"};
    const char *message = diag->at.message;
    if (stamp->semantics == RUN_READ_ONLY)
        diag->at.message = run_text(wave, "%s; the read goes through a read-only cache", message);
    else if (stamp->semantics >= RUN_RELAXED && run_machine_of(wave)->marks_atomics)
        diag->at.message = run_text(wave, "%s; the %s is %s at %s scope", message,
                                    stamp->writes ? "write" : "read", semantics[stamp->semantics],
                                    run_scope_name(stamp->scope));
}

static rule_id rule_of_unordered(const run_race *race)
{
    if (race->distance == RUN_SCOPE_DEVICE)
        return RULE_GROUP_RACE;
    return race->visit->region ? RULE_GLOBAL_RACE : RULE_SHARED_RACE;
}

static diagnostic *report_unordered(const run_race *race, ifl_severity severity)
{
    diagnostic *diag = begin_report(race, rule_of_unordered(race), severity);
    if (!diag)
        return NULL;
    const run_visit *visit = race->visit;
    const run_stamp *earlier = race->earlier;
    run_wave *wave = visit->wave;
    bool is_between_groups = race->distance == RUN_SCOPE_DEVICE;
    bool lacks_second_barrier =
        !is_between_groups && run_machine_of(wave)->awaited_tracks >> earlier->track & 1 &&
        earlier->time <= run_clock_time(wave->cohorts->view.layers[RUN_KNOWN], earlier->wave, 0);

    run_parties parties = run_parties_of(race);
    if (!lacks_second_barrier && !parties.later.frees &&
        !comes_later(race, parties.later.insn, parties.earlier.insn))
        parties = (run_parties){.earlier = parties.later, .later = parties.earlier};
    const char *no_barrier = race->distance == RUN_SCOPE_CLUSTER
                                 ? "no barrier of the cluster between them"
                                 : "no barrier between them";
    describe_pair(race, diag, parties, is_between_groups ? "nothing to order them" : no_barrier);
    if (may_raise_flag(race) && !parties.earlier.frees && !parties.later.frees)
        diag->fix =
            "if this store raises a flag, make it volatile or atomic; if it gives the flag its "
            "first value, order it before the polls with a barrier or an earlier launch";
    else
        advise_barrier(race, diag, parties);

    if (lacks_second_barrier)
        run_note(diag, wave->last_barrier, "too early",
                 "this barrier comes before the wait, and so does not count");
    if (is_volatile(earlier) || is_volatile(&visit->stamp))
        diag->at.message = run_text(wave, "%s; volatile does not order them", diag->at.message);
    if (visit->region) {
        describe_ordering(wave, diag, &visit->stamp);
        describe_ordering(wave, diag, earlier);
    }
    if (run_machine_of(wave)->caches)
        run_machine_of(wave)->caches->qualify(race, diag);
    return diag;
}

/* Two strong accesses would need no order, if only each lay in the other's scope. */
static void report_scope(const run_race *race)
{
    diagnostic *diag = begin_report(race, RULE_NARROW_SCOPE, IFL_ERROR);
    if (!diag)
        return;
    run_wave *wave = race->visit->wave;
    run_parties parties = run_parties_of(race);
    bool is_own = race->visit->stamp.scope < race->distance;
    run_party narrow = is_own ? parties.later : parties.earlier;
    const char *scope = run_scope_name(is_own ? race->visit->stamp.scope : race->earlier->scope);

    describe_pair(race, diag, parties, "nothing to order them");
    diag->at.message = run_text(wave, "%s; the %s has %s scope, but the two are in different %ss",
                                diag->at.message, narrow.writes ? "write" : "read", scope, scope);
    diag->fix = run_text(wave, "give the %s %s scope", run_mnemonic(wave, narrow.insn),
                         run_scope_name(race->distance));
    diag->edit = edit_widen_scope(narrow.insn->effects.address, race->distance == RUN_SCOPE_CLUSTER
                                                                    ? EDIT_SCOPE_CLUSTER
                                                                    : EDIT_SCOPE_DEVICE);
}

/* Tells whether two lanes both load one word and store it again, as in `*sum += x`. */
static bool has_lost_update(const run_race *race)
{
    const run_visit *visit = race->visit;
    const run_access *access = visit->access;
    if (!access->operation->modifies || race->earlier->writes)
        return false;
    bool both_read = run_lanes_at(race->earlier, race->address % RUN_LINE) >> race->lane & 1;
    return visit->stamp.mates || (both_read && access->lanes >> race->earlier_lane & 1 &&
                                  access->shape.kind != RUN_AFFINE);
}

/* Converged lanes get away with it, so it is a warning unless a copy is involved. */
static void report_lanes(const run_race *race, run_conflict conflict)
{
    const run_visit *visit = race->visit;
    const run_stamp *earlier = race->earlier;
    run_wave *wave = visit->wave;
    bool is_one_store = earlier->time == visit->stamp.time;
    bool loses_update =
        race->lane != RUN_NO_LANE && race->earlier_lane != RUN_NO_LANE && has_lost_update(race);
    bool shares_word =
        loses_update || (visit->stamp.mates && visit->stamp.writes && !earlier->writes);
    /*
     * After a guessed branch, more lanes may be here than any real input would send. In global
     * memory the guide decides that.
     */
    if (shares_word && !visit->region &&
        (run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH) || visit->access->doubtful))
        return;

    ifl_severity severity =
        run_severity_of(MIN(conflict, earlier->track ? RUN_FAULTY : RUN_SUSPECT));
    diagnostic *diag = begin_report(race, RULE_LANE_RACE, severity);
    if (!diag)
        return;
    const run_words *words = &run_machine_of(wave)->words;
    run_parties parties = run_parties_of(race);
    describe_pair(race, diag, parties, "no barrier between them");

    unsigned lower = MIN(race->lane, race->earlier_lane),
             upper = MAX(race->lane, race->earlier_lane);
    if (loses_update)
        diag->at.message =
            run_text(wave, "lanes %u and %u both read, change and write %s, so one update is lost",
                     lower, upper, run_place_text(race));
    else if (is_one_store)
        diag->at.message = run_text(
            wave, "lanes %u and %u write different values to %s, and only one of them stays", lower,
            upper, run_place_text(race));

    if (loses_update || is_one_store) {
        diag->fix = "use an atomic, or let one lane write";
        return;
    }
    diag->fix =
        run_text(wave, "synchronise the lanes of the %s before this instruction", words->wave);
    diag->fix_code = words->lane_barrier;
    diag->edit =
        edit_barrier(parties.earlier.insn->effects.address, diag->at.address, EDIT_SCOPE_WAVE);
}

static void tell_observers(const run_race *race, bool is_unawaited)
{
    const run_visit *visit = race->visit;
    const run_stamp *own = &visit->stamp, *earlier = race->earlier;
    run_wave *wave = visit->wave;
    if (visit->region || !wave->launch->observers || (is_between_lanes(race) && !is_unawaited))
        return;
    if (!own->writes)
        RUN_NOTIFY(read_races, wave, visit->access->insn, own->time, run_earlier_insn(race));
    else if (!earlier->writes)
        RUN_NOTIFY(read_races, wave, run_earlier_insn(race), earlier->time, visit->access->insn);
}

/* Blocks of a cluster may wait for each other through global memory, which a guide makes up. */
static bool may_follow_guessed_flag(const run_race *race)
{
    const run_wave *wave = race->visit->wave;
    return race->distance == RUN_SCOPE_CLUSTER &&
           (run_doubts_path(wave, RUN_AFTER_GUESSED_FLAG) ||
            run_doubts_path(&wave->group->waves[race->earlier->wave], RUN_AFTER_GUESSED_FLAG));
}

void run_report_race(run_visit *visit, const run_race *race, run_conflict conflict)
{
    bool is_unawaited = run_is_unawaited(race);
    unsigned kind = is_unawaited ? UNAWAITED : UNORDERED;
    if (may_follow_guessed_flag(race) ||
        !run_is_first_report(visit, race->earlier, kind + race->distance))
        return;
    tell_observers(race, is_unawaited);
    const run_machine *machine = run_machine_of(visit->wave);
    if (machine->caches && machine->caches->explain(race, conflict))
        return;
    if (is_unawaited) {
        diagnostic *diag = report_unawaited(race, run_severity_of(conflict));
        if (is_signalled(race) && race->distance < RUN_SCOPE_DEVICE)
            run_machine_of(visit->wave)->explain_unawaited(race, diag);
        return;
    }

    const run_stamp *own = &visit->stamp, *earlier = race->earlier;
    if (run_is_strong(own) && run_is_strong(earlier) &&
        !run_are_coherent(machine, own, earlier, race->distance)) {
        report_scope(race);
        return;
    }

    run_gap gap = machine->words.fences[0] ? run_find_gap(race) : (run_gap){0};
    bool are_stores_of_waves = own->writes && earlier->writes && !is_between_lanes(race);
    if (gap.kind == RUN_GAP_UNKNOWN && are_stores_of_waves && !visit->region)
        RUN_NOTIFY(stores_collide, visit->wave);

    if (gap.kind != RUN_GAP_UNKNOWN)
        run_report_gap(race, &gap, conflict);
    else if (is_between_lanes(race))
        report_lanes(race, conflict);
    else
        report_unordered(race, run_severity_of(conflict));
}

void run_report_repeat(run_visit *visit, const run_race *race)
{
    if (!run_is_first_report(visit, race->earlier, REPEAT + race->distance))
        return;
    diagnostic *diag = report_unordered(race, IFL_NOTE);
    if (diag)
        diag->at.message = run_text(visit->wave, "%s; the values are equal", diag->at.message);
}

/* A block's own stores usually reach its read-only cache, so within one this is a warning. */
void run_report_read_only(run_visit *visit, const run_race *race)
{
    ifl_severity severity = race->distance > RUN_SCOPE_BLOCK ? IFL_ERROR : IFL_WARNING;
    diagnostic *diag = run_is_first_report(visit, race->earlier, READ_ONLY + race->distance)
                           ? begin_report(race, RULE_READ_ONLY, severity)
                           : NULL;
    if (!diag)
        return;
    run_wave *wave = visit->wave;
    run_parties parties = run_parties_of(race);
    diag->at.label = "read here";
    diag->at.message = run_text(wave,
                                "this read-only load reads %s, which %s has written in the same "
                                "launch; no barrier or fence updates the cache that it uses",
                                run_place_text(race), parties.earlier.who);
    run_note(diag, parties.earlier.insn, "written here", "it is written here");
    diag->fix = run_machine_of(wave)->words.read_only_advice;
    diag->edit = edit_coherent_load(diag->at.address);
}
