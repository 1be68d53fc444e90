#include "emu/memory/races.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"

static run_strength strength_of(const run_access *access)
{
    const run_operation *operation = access->operation;
    if (operation->purpose == RUN_SPINS)
        return RUN_SIGNALLING;
    if (operation->kind == RUN_ATOMIC && !operation->exchanges)
        return RUN_COMBINING;
    if (operation->kind == RUN_ATOMIC)
        return access->data[1] ? RUN_COMPARING : RUN_EXCHANGING;
    if (!run_is_strong_ordering(operation->ordering))
        return RUN_PLAIN;
    if (operation->purpose == RUN_MOVES_DATA)
        return RUN_VOLATILE_DATA;
    return operation->purpose == RUN_TESTS_ONCE ? RUN_TESTING : RUN_SIGNALLING;
}

run_visit run_begin_visit(run_wave *wave, const run_access *access, const run_region *region)
{
    const run_operation *operation = access->operation;
    run_stamp stamp = {
        .time = wave->group->time,
        .group = region ? wave->launch->epoch.first_group + wave->group->number : access->signal,
        .site = access->insn->site,
        .lane = access->issuer ? access->issuer - 1 : RUN_NO_LANE,
        .wave = wave->index,
        .bytes = RUN_WHOLE_WORD,
        .track = region ? operation->global_track : operation->shared_track,
        .strength = strength_of(access),
        .scope = operation->ordering.scope,
        .semantics = operation->ordering.semantics,
    };
    return (run_visit){.wave = wave,
                       .access = access,
                       .stamp = stamp,
                       .region = region,
                       .last_reported = UINT32_MAX,
                       .by_lane = !operation->is_collective};
}

void run_finish_visit(const run_visit *visit)
{
    run_wave *wave = visit->wave;
    const run_operation *operation = visit->access->operation;
    if (operation->exchanges && !wave->first_exchange)
        wave->first_exchange = visit->stamp.time;
    if (run_reads_flag(operation) && visit->stamp.strength != RUN_TESTING)
        run_acquire(wave);
    else if (visit->by_lane)
        run_lanes_converge(wave); /* code that is volatile counts on lanes that run in step */
}

static bool is_of_other_group(const run_visit *visit, run_stamp other)
{
    return run_level_of_stamp(visit, other) >= RUN_LEVEL_GROUP;
}

static bool is_signalled(const run_visit *visit, run_stamp stamp)
{
    return stamp.track && stamp.track == run_machine_of(visit->wave)->signalled_track;
}

/*
 * Between groups, order comes only from flags and atomics. We take a group that has read one to
 * have seen whatever any other group finished before it wrote one.
 */
static run_verdict order_between_groups(const run_wave *wave, run_stamp other)
{
    if (!wave->group->has_acquired)
        return RUN_UNORDERED;
    const run_release_times *times = &wave->launch->released[run_group_of(wave->launch, other)];
    if (other.time <= times->finished)
        return RUN_ORDERED;
    if (other.time > times->issued)
        return RUN_UNORDERED;
    return other.strength == RUN_PLAIN ? RUN_UNAWAITED : RUN_ORDERED;
}

run_verdict run_order_of_stamp(const run_visit *visit, run_stamp other)
{
    if (!other.time)
        return RUN_ORDERED;
    switch (run_level_of_stamp(visit, other)) {
    case RUN_LEVEL_STREAM:
        return RUN_UNORDERED;
    case RUN_LEVEL_LAUNCH:
        return RUN_ORDERED;
    case RUN_LEVEL_GROUP:
        return order_between_groups(visit->wave, other);
    default:
        break;
    }

    if (is_signalled(visit, other))
        return other.time <= visit->wave->clock[run_signal_entry(visit->wave->launch, other.group)]
                   ? RUN_ORDERED
                   : RUN_UNAWAITED;
    return run_order_of(visit->wave, visit->stamp.track, other.wave, other.track, other.time);
}

/* One of the two accesses of a race. */
typedef struct {
    const run_insn *insn;
    const char *who;
    bool writes, frees;
} party;

static const char *place_text(const run_visit *visit, uint32_t address)
{
    run_wave *wave = visit->wave;
    return visit->region
               ? run_text(wave, "byte %" G_GUINT64_FORMAT " of %s", visit->origin + address,
                          visit->region->name)
               : run_text(wave, "%s address %u", run_machine_of(wave)->words.shared, address);
}

static const char *verb_of(party self)
{
    if (self.frees)
        return "frees";
    return self.writes ? "writes" : "reads";
}

static const char *participle_of(party self)
{
    if (self.frees)
        return "freed";
    return self.writes ? "written" : "read";
}

static const char *label_of(party self)
{
    if (self.frees)
        return "freed here";
    return self.writes ? "written here" : "read here";
}

static void describe_unordered(const run_visit *visit, diagnostic *diag, party first, party second,
                               uint32_t address)
{
    run_wave *wave = visit->wave;
    const run_words *words = &run_machine_of(wave)->words;
    bool between_groups = diag->rule == rule_name(RULE_GROUP_RACE);
    const char *also = first.writes && second.writes && first.frees == second.frees ? "also " : "";
    const char *missing = between_groups ? "nothing to order them" : "no barrier between them";
    diag->at = (diagnostic_place){
        .address = second.insn->effects.address,
        .position = IR_IMPLICIT,
        .label = label_of(second),
        .message = run_text(wave, "%s %s %s, which %s %s%s, with %s", second.who, verb_of(second),
                            place_text(visit, address), first.who, also, verb_of(first), missing)};
    if (first.insn != second.insn)
        run_note(diag, first.insn, label_of(first),
                 run_text(wave, "%s %s it here", first.who, verb_of(first)));

    if (between_groups && (first.frees || second.frees)) {
        diag->fix = "free the block in a later launch";
    } else if (between_groups) {
        diag->fix = run_text(wave, "use an atomic, or give each %s its own data", words->group);
    } else if (first.insn == second.insn) {
        diag->fix = run_text(wave, "use an atomic, or give each %s its own data", words->wave);
    } else {
        diag->fix = "wait for the earlier access, and put a barrier before this instruction";
        diag->fix_code = words->barrier[visit->region != NULL];
        diag->edit = edit_barrier(first.insn->effects.address, diag->at.address, EDIT_SCOPE_GROUP);
    }
}

static void describe_unawaited(const run_visit *visit, diagnostic *diag, party first, party second,
                               run_stamp other, uint32_t address)
{
    run_wave *wave = visit->wave;
    const run_machine *machine = run_machine_of(wave);
    bool by_flag = is_of_other_group(visit, other), is_own = !by_flag && other.wave == wave->index;
    const char *noun = first.writes ? "write" : "read";
    const char *operation = run_awaited_operation(machine, other.track);

    diag->at.label = label_of(second);
    diag->at.message =
        run_text(wave, "%s is %s while a %s of it by %s may still be in flight",
                 place_text(visit, address), participle_of(second), noun,
                 is_own ? run_text(wave, "this %s", machine->words.wave) : first.who);
    run_note(diag, first.insn, "issued here",
             run_text(wave, "the %s is issued here", operation ? operation : noun));

    bool by_barrier = !is_own && !by_flag && !is_signalled(visit, other);
    if (by_barrier)
        run_note(diag, wave->last_barrier, "does not wait for it",
                 "a barrier does not wait for what is in flight");

    /* Another wave has to wait before the barrier. Where a flag was written is not recorded. */
    const run_insn *waiter = by_barrier ? wave->last_barrier : second.insn;
    if (waiter && !by_flag)
        diag->edit = edit_wait(first.insn->effects.address, waiter->effects.address,
                               first.writes ? EDIT_AWAITS_WRITE : EDIT_AWAITS_READ);

    if (is_own || is_signalled(visit, other))
        diag->fix = "wait before this instruction";
    else if (by_flag)
        diag->fix = "wait before the atomic or flag that announces the write";
    else
        diag->fix = "wait before the barrier";
    if (by_flag && machine->words.release_fence) {
        diag->at.message = run_text(
            wave,
            "%s is %s after a flag from %s, which has no fence between its write and that flag",
            place_text(visit, address), participle_of(second), first.who);
        diag->fix = "put a fence before the atomic or flag that announces the write";
        diag->fix_code = machine->words.release_fence;
        diag->edit = edit_fence(first.insn->effects.address, diag->at.address, EDIT_FENCE_RELEASE,
                                EDIT_SCOPE_DEVICE);
    } else {
        diag->fix_code = run_wait_text(
            wave, by_flag ? machine->store_queue : machine->track_queues[other.track], 0);
    }
}

static rule_id rule_for(const run_visit *visit, run_stamp other, run_verdict verdict)
{
    bool between_groups = is_of_other_group(visit, other) || other.and_other_groups;
    if (verdict == RUN_UNAWAITED && between_groups)
        return run_machine_of(visit->wave)->words.release_fence ? RULE_RELEASE_FENCE
                                                                : RULE_PENDING_AT_FLAG;
    if (verdict == RUN_UNAWAITED)
        return other.wave == visit->stamp.wave || is_signalled(visit, other)
                   ? RULE_PENDING_COPY
                   : RULE_PENDING_AT_BARRIER;
    if (between_groups)
        return RULE_GROUP_RACE;
    return visit->region ? RULE_GLOBAL_RACE : RULE_SHARED_RACE;
}

/* Gives NULL for a rule that has only one. */
static const char *cause_of(const run_visit *visit, rule_id rule, run_stamp other,
                            bool other_writes)
{
    unsigned copy_tracks = visit->region ? 0 : run_machine_of(visit->wave)->copy_tracks;
    bool writes = visit->access->operation->kind != RUN_LOAD;
    bool copies = writes && copy_tracks >> visit->stamp.track & 1,
         other_copies = other_writes && copy_tracks >> other.track & 1;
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
    default:
        return NULL;
    }
}

/* Which wave runs first is chance, so the later is the one further from the last barrier. */
static bool comes_later(const run_wave *wave, const run_insn *insn, const run_insn *other)
{
    uint32_t start = wave->last_barrier ? wave->last_barrier->effects.address : 0;
    return insn->effects.address - start >= other->effects.address - start;
}

static bool is_volatile(run_stamp stamp)
{
    return stamp.strength == RUN_VOLATILE_DATA || stamp.strength == RUN_TESTING;
}

/* Names the wave or the group of an access, and in global memory the lane at the address too. */
static const char *who_text(const run_visit *visit, run_stamp stamp, bool names_group,
                            uint32_t address)
{
    run_wave *wave = visit->wave;
    const char *who =
        run_text(wave, "%s %u", run_machine_of(wave)->words.wave, (unsigned)stamp.wave);
    unsigned lane = visit->region ? run_lane_of(stamp, address) : RUN_NO_LANE;
    if (!names_group)
        return lane == RUN_NO_LANE ? who : run_text(wave, "%s (lane %u)", who, lane);

    if (!run_epoch_has(&wave->launch->epoch, stamp))
        return "a launch on another stream";
    const char *group = run_group_text(wave, run_group_of(wave->launch, stamp));
    return lane == RUN_NO_LANE ? run_text(wave, "%s (%s)", group, who)
                               : run_text(wave, "%s (%s, lane %u)", group, who, lane);
}

/* Adds how a party to a race is marked, where its author may have relied on that. */
static void describe_ordering(run_wave *wave, diagnostic *diag, run_stamp stamp, bool writes)
{
    static const char *const semantics[] = {[RUN_RELAXED] = "relaxed",
                                            [RUN_ACQUIRE] = "an acquire",
                                            [RUN_RELEASE] = "a release",
                                            [RUN_ACQ_REL] = "an acquire and a release"};
    static const char *const scopes[] = {[RUN_SCOPE_LANE] = "lane",
                                         [RUN_SCOPE_BLOCK] = "block",
                                         [RUN_SCOPE_CLUSTER] = "cluster",
                                         [RUN_SCOPE_DEVICE] = "device",
                                         [RUN_SCOPE_SYSTEM] = "system"};
    const char *message = diag->at.message;
    if (stamp.semantics == RUN_READ_ONLY)
        diag->at.message = run_text(wave, "%s; the read goes through a read-only cache", message);
    else if (stamp.semantics >= RUN_RELAXED && run_machine_of(wave)->marks_atomics)
        diag->at.message =
            run_text(wave, "%s; the %s is %s at %s scope", message, writes ? "write" : "read",
                     semantics[stamp.semantics], scopes[stamp.scope]);
}

/* A site of another kernel means nothing in this one, so the visit's own stands in for it. */
static const run_insn *insn_of(const run_visit *visit, run_stamp other)
{
    run_wave *wave = visit->wave;
    if (run_level_of_stamp(visit, other) == RUN_LEVEL_STREAM &&
        run_epoch_of(wave->launch->epochs, other)->kernel != wave->program)
        return visit->access->insn;
    return run_insn_at_site(wave->program, other.site);
}

static void report(run_visit *visit, run_stamp other, bool other_writes, run_verdict verdict,
                   ifl_severity severity, uint32_t address, unsigned lane)
{
    run_wave *wave = visit->wave;
    const run_words *words = &run_machine_of(wave)->words;
    uint32_t key = (uint32_t)other.site << 4 | verdict << 2 | severity;
    if (visit->last_reported == key)
        return;
    visit->last_reported = key;
    rule_id rule = rule_for(visit, other, verdict);
    party own = {.insn = visit->access->insn,
                 .writes = visit->access->operation->kind != RUN_LOAD,
                 .frees = visit->access->operation->frees};
    party earlier = {.insn = insn_of(visit, other), .writes = other_writes};
    if (!visit->region && !own.writes)
        RUN_NOTIFY(read_races, wave, own.insn, visit->stamp.time, earlier.insn);
    else if (!visit->region && !earlier.writes)
        RUN_NOTIFY(read_races, wave, earlier.insn, other.time, own.insn);
    run_fault *fault = run_count_fault(wave, rule, own.insn, earlier.insn, severity);
    if (!fault)
        return;
    bool between_groups =
        rule == RULE_GROUP_RACE || rule == RULE_PENDING_AT_FLAG || rule == RULE_RELEASE_FENCE;
    bool is_group_known = !between_groups || is_of_other_group(visit, other);
    own.who = who_text(visit, visit->stamp, between_groups, address);
    earlier.who = is_group_known ? who_text(visit, other, between_groups, address)
                                 : run_text(wave, "another %s", words->group);

    diagnostic *diag = run_describe(wave, fault, severity, lane, NULL, NULL);
    diag->cause = cause_of(visit, rule, other, other_writes);
    bool lacks_second_barrier = !between_groups && verdict == RUN_UNORDERED &&
                                run_machine_of(wave)->awaited_tracks >> other.track & 1 &&
                                other.time <= *run_seen(wave, other.wave, RUN_AT_ISSUE);
    if (verdict == RUN_UNAWAITED)
        describe_unawaited(visit, diag, earlier, own, other, address);
    else if (lacks_second_barrier || own.frees || comes_later(wave, own.insn, earlier.insn))
        describe_unordered(visit, diag, earlier, own, address);
    else
        describe_unordered(visit, diag, own, earlier, address);
    if (lacks_second_barrier)
        run_note(diag, wave->last_barrier, "too early",
                 "this barrier comes before the wait, and so does not count");
    if (verdict == RUN_UNORDERED && (is_volatile(other) || is_volatile(visit->stamp)))
        diag->at.message = run_text(wave, "%s; volatile does not order them", diag->at.message);
    if (verdict == RUN_UNORDERED && visit->region) {
        describe_ordering(wave, diag, visit->stamp, own.writes);
        if (is_group_known)
            describe_ordering(wave, diag, other, earlier.writes);
    }
    if (severity == IFL_NOTE)
        diag->at.message = run_text(wave, "%s; the values are equal", diag->at.message);
}

/* The two accesses are of one wave. Converged lanes would get away with it, so it is a warning. */
static void check_lanes(run_visit *visit, run_stamp writer, uint32_t address, unsigned lane)
{
    run_wave *wave = visit->wave;
    run_stamp own = visit->stamp;
    if (visit->region || !run_machine_of(wave)->lanes_are_threads)
        return;
    own.lane = visit->by_lane ? lane : own.lane;
    if (run_level_in_group(own, writer) != RUN_LEVEL_LANE || is_signalled(visit, writer) ||
        run_lanes_have_converged(wave, writer) || writer.strength != RUN_PLAIN ||
        own.strength != RUN_PLAIN || visit->last_reported == (uint32_t)writer.site << 4)
        return;

    visit->last_reported = (uint32_t)writer.site << 4;
    const run_words *words = &run_machine_of(wave)->words;
    const run_insn *other = run_insn_at_site(wave->program, writer.site);
    run_fault *fault = run_count_fault(wave, RULE_LANE_RACE, visit->access->insn, other, 0);
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, writer.track ? IFL_ERROR : IFL_WARNING, own.lane, NULL, NULL);
    describe_unordered(visit, diag,
                       (party){.insn = other,
                               .who = run_text(wave, "lane %u", (unsigned)writer.lane),
                               .writes = true},
                       (party){.insn = visit->access->insn,
                               .who = run_text(wave, "lane %u", (unsigned)own.lane),
                               .writes = visit->access->operation->kind != RUN_LOAD},
                       address);
    bool is_one_store = writer.time == visit->stamp.time;
    diag->fix = is_one_store
                    ? "use an atomic, or let one lane write"
                    : run_text(wave, "let the lanes of the %s converge before this instruction",
                               words->wave);
    diag->fix_code = is_one_store ? NULL : words->lane_barrier;
    diag->edit = is_one_store
                     ? (code_edit){0}
                     : edit_barrier(other->effects.address, diag->at.address, EDIT_SCOPE_WAVE);
}

static bool addresses_rise(const uint32_t *offsets, uint64_t lanes)
{
    int64_t last = -1;
    EACH_LANE (lane, lanes) {
        if (offsets[lane] <= last)
            return false;
        last = offsets[lane];
    }
    return true;
}

/* Tells whether it matters that the two lanes store to one address, and if so reports it. */
static bool check_lane_pair(const run_visit *visit, unsigned first, unsigned second,
                            uint32_t address, const uint8_t *old)
{
    run_wave *wave = visit->wave;
    const run_access *access = visit->access;
    uint8_t data[2][4 * RUN_MOST_ROWS];
    run_lane_data(wave, access, first, data[0]);
    run_lane_data(wave, access, second, data[1]);
    bool loses_update =
        access->operation->modifies && memcmp(data[0], old, access->operation->bytes) != 0;
    if (!loses_update && memcmp(data[0], data[1], access->operation->bytes) == 0)
        return false;
    run_fault *fault = run_count_fault(wave, RULE_LANE_RACE, access->insn, NULL, 0);
    if (!fault)
        return true;
    const char *message = run_text(
        wave,
        loses_update ? "lanes %u and %u both read, change and write %s, so one update is lost"
                     : "lanes %u and %u write different values to %s, and only one of them stays",
        first, second, place_text(visit, address));
    run_describe(wave, fault, IFL_WARNING, second, "written here", message)->fix =
        "use an atomic, or let one lane write";
    return true;
}

void run_check_store_of_lanes(const run_visit *visit, const uint32_t *offsets, uint64_t lanes,
                              const uint8_t *bytes)
{
    enum { SLOT_BITS = 7, SLOTS = 1 << SLOT_BITS };
    if (!run_machine_of(visit->wave)->lanes_are_threads || visit->stamp.strength != RUN_PLAIN ||
        visit->stamp.track || !visit->by_lane || visit->access->shape.kind == RUN_AFFINE ||
        addresses_rise(offsets, lanes))
        return;
    uint8_t owners[SLOTS] = {0}; /* a hash table, by address, of 1 + the first lane there */
    EACH_LANE (lane, lanes) {
        uint32_t address = offsets[lane], slot = address * 0x9e3779b1U >> (32 - SLOT_BITS);
        while (owners[slot] && offsets[owners[slot] - 1] != address)
            slot = (slot + 1) % SLOTS;
        if (!owners[slot])
            owners[slot] = (uint8_t)(lane + 1);
        else if (check_lane_pair(visit, owners[slot] - 1U, lane, address, bytes + address))
            return;
    }
}

void run_check_fence(run_visit *visit, run_stamp writer, uint32_t address)
{
    run_wave *wave = visit->wave;
    const run_machine *machine = run_machine_of(wave);
    uint32_t key = (uint32_t)writer.site << 4 | 1;
    if (visit->last_reported == key || run_order_of_stamp(visit, writer))
        return;
    visit->last_reported = key;
    const run_insn *store = run_insn_at_site(wave->program, writer.site);
    run_fault *fault = run_count_fault(wave, RULE_PROXY_FENCE, visit->access->insn, NULL, 0);
    if (!fault)
        return;
    diagnostic *diag = run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "read here",
                                    run_text(wave,
                                             "the %s reads %s, which an ordinary store of %s %u "
                                             "wrote, with no proxy fence between them",
                                             run_awaited_operation(machine, visit->stamp.track),
                                             place_text(visit, address), machine->words.wave,
                                             (unsigned)writer.wave));
    run_note(diag, store, "written here", "the store is here");
    diag->fix = "put this after the stores, in the threads that make them";
    diag->fix_code = machine->words.proxy_fence;
    diag->edit =
        edit_fence(store->effects.address, diag->at.address, EDIT_FENCE_PROXY, EDIT_SCOPE_GROUP);
}

/* How bad it is that two accesses are unordered. */
typedef enum { HARMLESS, SUSPECT, FAULTY } conflict;

static ifl_severity severity_of(conflict found)
{
    return found == FAULTY ? IFL_ERROR : IFL_WARNING;
}

static bool are_of_one_group(const run_visit *visit, run_stamp a, run_stamp b)
{
    return !visit->region || (a.group == b.group && !a.and_other_groups && !b.and_other_groups);
}

static conflict conflict_of_read(const run_visit *visit, run_stamp reader, run_stamp writer)
{
    if (!run_is_strong(reader) && !run_is_strong(writer))
        return FAULTY;
    /* The read before a compare-and-swap may be stale: the comparison allows for that. */
    if (writer.strength == RUN_COMPARING)
        return HARMLESS;
    if (!run_is_strong(reader) && run_is_atomic(writer))
        return SUSPECT;
    if (!run_machine_of(visit->wave)->marks_atomics) {
        /* Between groups, the same marks serve atomic loads and stores, and cache policies. */
        bool move_data =
            reader.strength <= RUN_VOLATILE_DATA && writer.strength <= RUN_VOLATILE_DATA;
        return move_data && are_of_one_group(visit, reader, writer) ? SUSPECT : HARMLESS;
    }
    if (!run_is_strong(reader) || !run_is_strong(writer))
        return reader.strength == RUN_SIGNALLING ? SUSPECT : FAULTY;
    /* Two strong accesses are no data race, but data that is read so is old or new by chance. */
    if (reader.strength == RUN_VOLATILE_DATA)
        return SUSPECT;
    /* One look at a bound that atomics move, or at a global flag to stop, only saves work. */
    bool lacks_barrier =
        reader.strength == RUN_TESTING && writer.strength == RUN_VOLATILE_DATA && !visit->region;
    return lacks_barrier ? SUSPECT : HARMLESS;
}

static bool may_release_lock(const run_visit *visit, run_stamp store)
{
    uint32_t since = visit->wave->group->waves[store.wave].first_exchange;
    return since && since < store.time;
}

static conflict conflict_of_writes(const run_visit *visit, run_stamp a, run_stamp b)
{
    bool marks_atomics = run_machine_of(visit->wave)->marks_atomics;
    run_stamp weaker = a.strength < b.strength ? a : b;
    run_stamp stronger = a.strength < b.strength ? b : a;
    if (run_is_strong(weaker))
        return marks_atomics && stronger.strength == RUN_VOLATILE_DATA ? SUSPECT : HARMLESS;
    if (!run_is_strong(stronger) || stronger.strength == RUN_COMBINING)
        return FAULTY;
    /* A plain store that releases a lock is a race by the letter, or else an unmarked atomic. */
    bool may_unlock = !are_of_one_group(visit, a, b) || may_release_lock(visit, weaker);
    if (marks_atomics)
        return run_is_atomic(stronger) && may_unlock ? SUSPECT : FAULTY;
    return may_unlock || stronger.strength == RUN_SIGNALLING ? HARMLESS : SUSPECT;
}

run_verdict run_check_read(run_visit *visit, run_stamp writer, uint32_t address, unsigned lane)
{
    if (!(writer.bytes & visit->stamp.bytes) || writer.strength == RUN_REPEAT)
        return RUN_ORDERED;
    run_verdict verdict = run_order_of_stamp(visit, writer);
    if (!verdict)
        check_lanes(visit, writer, address, lane);
    conflict found = verdict ? conflict_of_read(visit, visit->stamp, writer) : HARMLESS;
    if (!found)
        return RUN_ORDERED;
    report(visit, writer, true, verdict, severity_of(found), address, lane);
    return verdict;
}

void run_check_write_after_read(run_visit *visit, run_stamp reader, uint32_t address, unsigned lane)
{
    if (!(reader.bytes & visit->stamp.bytes))
        return;
    run_verdict verdict = run_order_of_stamp(visit, reader);
    /* A read that was in flight when a flag was written is not a matter for the store counter. */
    if (verdict == RUN_UNAWAITED && is_of_other_group(visit, reader))
        return;
    if (!verdict && reader.and_other_groups && !visit->wave->group->has_acquired)
        verdict = RUN_UNORDERED;
    else
        reader.and_other_groups = false;
    conflict found = verdict ? conflict_of_read(visit, reader, visit->stamp) : HARMLESS;
    if (found)
        report(visit, reader, false, verdict, severity_of(found), address, lane);
}

bool run_check_write(run_visit *visit, run_stamp writer, bool changes, uint32_t address,
                     unsigned lane)
{
    bool is_store = visit->access->operation->kind == RUN_STORE;
    if (!(writer.bytes & visit->stamp.bytes))
        return false;
    bool is_same_access = !visit->region && writer.time == visit->stamp.time;
    run_verdict verdict = is_same_access ? RUN_ORDERED : run_order_of_stamp(visit, writer);
    bool repeats = is_store && !changes && !run_is_atomic(writer);
    if (!verdict && !repeats &&
        !(run_has_guesses(visit->wave->launch) && visit->access->is_tainted))
        check_lanes(visit, writer, address, lane);
    conflict found = verdict ? conflict_of_writes(visit, writer, visit->stamp) : HARMLESS;
    if (found && verdict == RUN_UNORDERED && !repeats && !visit->region)
        RUN_NOTIFY(stores_collide, visit->wave);
    if (found && (!repeats || visit->wave->launch->pedantic))
        report(visit, writer, true, verdict, repeats ? IFL_NOTE : severity_of(found), address,
               lane);
    return repeats && (verdict || writer.strength == RUN_REPEAT);
}
