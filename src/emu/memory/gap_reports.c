/* Races in which most of the order is there: a fence, a scope or a barrier of one warp is missing.
 */
#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/memory/race_parties.h"

typedef struct {
    const run_race *race;
    const run_gap *gap;
    run_wave *wave;
    const run_words *words;
    run_parties parties;
    diagnostic *diag;
} report;

static uint32_t address_of(const run_insn *insn)
{
    return insn ? insn->effects.address : EDIT_NO_ADDRESS;
}

static edit_scope edit_scope_of(run_scope scope)
{
    if (scope >= RUN_SCOPE_DEVICE)
        return EDIT_SCOPE_DEVICE;
    return scope == RUN_SCOPE_CLUSTER ? EDIT_SCOPE_CLUSTER : EDIT_SCOPE_GROUP;
}

static const char *noun_of(run_party party)
{
    return party.writes ? "write" : "read";
}

/* Says what the two accesses are, and then what order they have. */
static void set_message(const report *self, const char *order)
{
    const run_parties *parties = &self->parties;
    self->diag->at.label = run_label_of(parties->later);
    self->diag->at.message =
        run_text(self->wave, "%s %s %s after %s has %s it; %s", parties->later.who,
                 run_verb_of(parties->later), run_place_text(self->race), parties->earlier.who,
                 run_participle_of(parties->earlier), order);
    run_note(
        self->diag, parties->earlier.insn, run_label_of(parties->earlier),
        run_text(self->wave, "%s %s it here", parties->earlier.who, run_verb_of(parties->earlier)));
}

static void note_flag_write(const report *self)
{
    run_note(self->diag, self->gap->flag_write, self->gap->is_barrier ? "arrives here" : "flag",
             self->gap->is_barrier ? "the arrival is here" : "the flag is written here");
}

static void note_flag_read(const report *self)
{
    run_note(self->diag, self->gap->flag_read, self->gap->is_barrier ? "waits here" : "flag",
             self->gap->is_barrier ? "the wait is here" : "the flag is read here");
}

static void describe_lone_signal(const report *self)
{
    const run_insn *earlier = self->parties.earlier.insn;
    set_message(self, run_text(self->wave,
                               "lane %u made that %s, but another lane signals for it, and the two "
                               "do not synchronise first",
                               self->race->earlier_lane, noun_of(self->parties.earlier)));
    note_flag_write(self);
    self->diag->cause = cause_name(CAUSE_LANE_SIGNALS);
    self->diag->fix = run_text(self->wave,
                               "put this after that %s and before the one lane's arrival, fence or "
                               "flag, where all lanes come by",
                               noun_of(self->parties.earlier));
    self->diag->fix_code = self->words->lane_barrier;
    self->diag->edit =
        edit_barrier(address_of(earlier), address_of(self->gap->flag_write), EDIT_SCOPE_WAVE);
}

static void describe_lone_wait(const report *self)
{
    set_message(self, run_text(self->wave,
                               "lane %u makes this %s, but another lane waits for it, and the two "
                               "do not synchronise afterwards",
                               self->race->lane, noun_of(self->parties.later)));
    note_flag_read(self);
    self->diag->cause = cause_name(CAUSE_LANE_WAITS);
    self->diag->fix = "put this after the one lane's wait, where all lanes come by";
    self->diag->fix_code = self->words->lane_barrier;
    self->diag->edit =
        edit_barrier(address_of(self->gap->flag_read), self->diag->at.address, EDIT_SCOPE_WAVE);
}

static void describe_barrier(const report *self)
{
    const char *wave = self->words->wave;
    bool is_before = self->gap->kind == RUN_GAP_BEFORE_FLAG;
    set_message(self, is_before
                          ? run_text(self->wave,
                                     "another %s writes the flag, with no barrier after that %s",
                                     wave, noun_of(self->parties.earlier))
                          : run_text(self->wave,
                                     "another %s reads the flag, with no barrier before this %s",
                                     wave, noun_of(self->parties.later)));
    (is_before ? note_flag_write : note_flag_read)(self);

    self->diag->fix = is_before ? "put a barrier before the flag is written, and before its fence"
                                : "put a barrier after the flag is read";
    self->diag->fix_code = self->words->barrier[1];
    const run_insn *after = is_before ? self->parties.earlier.insn : self->gap->flag_read;
    const run_insn *before = is_before ? self->gap->flag_write : self->parties.later.insn;
    if (after && before)
        self->diag->edit = edit_barrier(address_of(after), address_of(before), EDIT_SCOPE_GROUP);
}

static const char *fence_text(const report *self)
{
    return self->words->fences[MIN(self->gap->needed_scope, RUN_SCOPE_DEVICE) - RUN_SCOPE_BLOCK];
}

static void describe_release(const report *self)
{
    const run_gap *gap = self->gap;
    set_message(self, run_text(self->wave,
                               gap->is_barrier
                                   ? "the arrival between them is relaxed, so it releases no %s"
                                   : "a flag passes between them, but no fence releases the %s "
                                     "before that flag is written",
                               noun_of(self->parties.earlier)));
    note_flag_write(self);
    self->diag->fix = gap->is_barrier ? "make the arrival a release, or put this before it"
                                      : "put a fence before the atomic or flag that announces it";
    self->diag->fix_code = fence_text(self);
    if (gap->flag_write)
        self->diag->edit =
            edit_fence(address_of(self->parties.earlier.insn), address_of(gap->flag_write),
                       EDIT_FENCE_RELEASE, edit_scope_of(gap->needed_scope));
}

static void describe_acquire(const report *self)
{
    const run_gap *gap = self->gap;
    set_message(self, run_text(self->wave, "that %s is released, but %s and no fence follows it",
                               noun_of(self->parties.earlier),
                               gap->is_barrier ? "the wait is relaxed"
                                               : "the read of the flag is no acquire"));
    note_flag_read(self);
    self->diag->fix = gap->is_barrier
                          ? "make the wait an acquire, or put this after it"
                          : "read the flag with an acquire, or put this after that read";
    self->diag->fix_code = fence_text(self);
    if (gap->flag_read)
        self->diag->edit = edit_fence(address_of(gap->flag_read), self->diag->at.address,
                                      EDIT_FENCE_ACQUIRE, edit_scope_of(gap->needed_scope));
}

static void describe_scope(const report *self)
{
    const run_gap *gap = self->gap;
    bool is_release = gap->kind == RUN_GAP_NARROW_RELEASE;
    const char *scope = run_scope_name(gap->narrow_scope);
    set_message(self,
                run_text(self->wave, "that %s is %s at %s scope, but the two are in different %ss",
                         noun_of(self->parties.earlier), is_release ? "released" : "acquired",
                         scope, scope));
    run_note(self->diag, gap->narrow, "too narrow",
             run_text(self->wave, "this has %s scope", scope));
    self->diag->cause = cause_name(is_release ? CAUSE_SCOPE_RELEASE : CAUSE_SCOPE_ACQUIRE);
    self->diag->fix =
        run_text(self->wave, "give the %s %s scope", run_mnemonic(self->wave, gap->narrow),
                 run_scope_name(gap->needed_scope));
    self->diag->edit = edit_widen_scope(address_of(gap->narrow), edit_scope_of(gap->needed_scope));
}

/*
 * An error can give a wrong result on today's GPUs. The others break the same rules, but working
 * code is full of them: it relies on converged lanes, or on a cache that the threads share or that
 * holds no old copy.
 */
static run_conflict worst_conflict(const run_race *race, const run_gap *gap)
{
    bool are_strong = run_is_strong(race->earlier) && run_is_strong(&race->visit->stamp);
    bool is_far = race->distance > RUN_SCOPE_BLOCK;
    switch (gap->kind) {
    case RUN_GAP_BEFORE_FLAG:
    case RUN_GAP_AFTER_FLAG:
        return RUN_FAULTY;
    case RUN_GAP_NO_RELEASE:
    case RUN_GAP_NARROW_RELEASE:
        if (is_far && race->earlier->writes)
            return RUN_FAULTY;
        break;
    default:
        break;
    }
    /* Cooperative groups let one lane acquire, and tell the others with a shuffle. */
    return are_strong || gap->is_exchanged ? RUN_PEDANTIC : RUN_SUSPECT;
}

void run_report_gap(const run_race *race, const run_gap *gap, run_conflict conflict)
{
    static const struct {
        rule_id rule;
        void (*describe)(const report *self);
    } kinds[] = {
        [RUN_GAP_EARLIER_LANES] = {RULE_LANE_RACE, describe_lone_signal},
        [RUN_GAP_LATER_LANES] = {RULE_LANE_RACE, describe_lone_wait},
        [RUN_GAP_BEFORE_FLAG] = {RULE_GROUP_RACE, describe_barrier},
        [RUN_GAP_AFTER_FLAG] = {RULE_GROUP_RACE, describe_barrier},
        [RUN_GAP_NO_RELEASE] = {RULE_RELEASE_FENCE, describe_release},
        [RUN_GAP_NO_ACQUIRE] = {RULE_ACQUIRE_FENCE, describe_acquire},
        [RUN_GAP_NARROW_RELEASE] = {RULE_NARROW_SCOPE, describe_scope},
        [RUN_GAP_NARROW_ACQUIRE] = {RULE_NARROW_SCOPE, describe_scope},
    };
    g_assert(kinds[gap->kind].describe);
    run_wave *wave = race->visit->wave;
    conflict = MIN(conflict, worst_conflict(race, gap));
    if (conflict == RUN_PEDANTIC && !wave->launch->pedantic)
        return;

    ifl_severity severity = run_severity_of(conflict);
    run_fault *fault = run_count_fault(wave, kinds[gap->kind].rule, race->visit->access->insn,
                                       run_earlier_insn(race), severity);
    if (!fault)
        return;
    fault->names_gap = true;
    fault->flag_write = gap->flag_write;
    fault->flag_read = gap->flag_read;
    kinds[gap->kind].describe(&(report){
        .race = race,
        .gap = gap,
        .wave = wave,
        .words = &run_machine_of(wave)->words,
        .parties = run_parties_of(race),
        .diag = run_describe(wave, fault, severity, race->lane, NULL, NULL),
    });
}
