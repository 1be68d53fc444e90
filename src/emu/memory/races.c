#include "emu/memory/races.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/caches.h"
#include "emu/memory/precedence.h"
#include "emu/memory/race_reports.h"
#include "emu/order/evidence.h"
#include "emu/order/flags.h"
#include "emu/order/store_buffering.h"

/* Visits */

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
        return operation->purpose == RUN_PRECEDES_SWAP ? RUN_BEFORE_SWAP : RUN_PLAIN;
    if (operation->purpose == RUN_MOVES_DATA)
        return RUN_VOLATILE_DATA;
    if (operation->purpose == RUN_MAY_BE_PLAIN && access->shape.kind != RUN_UNIFORM)
        return RUN_PLAIN;
    return operation->purpose == RUN_TESTS_ONCE ? RUN_TESTING : RUN_SIGNALLING;
}

/* Of two accesses to the visit's memory. */
static run_scope widest_distance(const run_visit *self)
{
    run_scope in_group = self->wave->launch->extra_blocks ? RUN_SCOPE_CLUSTER : RUN_SCOPE_BLOCK;
    return self->region ? RUN_SCOPE_DEVICE : in_group;
}

static bool is_coherent(const run_visit *self)
{
    const run_machine *machine = run_machine_of(self->wave);
    bool has_scope = machine->marks_atomics || (machine->caches && self->region);
    return self->stamp.strength > RUN_VOLATILE_DATA &&
           (self->stamp.scope >= widest_distance(self) || !has_scope);
}

void run_begin_visit(run_visit *self, run_wave *wave, const run_access *access,
                     const run_region *region)
{
    const run_operation *operation = access->operation;
    const run_machine *machine = run_machine_of(wave);
    uint64_t threads = operation->is_collective ? wave->live_lanes : access->lanes;

    /* Each member is set by itself, since to clear the whole visit first takes a tenth of an
     * access. */
    self->wave = wave;
    self->access = access;
    self->stamp = (run_stamp){.time = wave->group->time,
                              .group = wave->launch->epoch.first_group + wave->group->number,
                              .wave = (uint8_t)wave->index,
                              .site = access->insn->site,
                              .track = region ? operation->global_track : operation->shared_track,
                              .strength = strength_of(access),
                              .scope = operation->ordering.scope,
                              .semantics = operation->ordering.semantics,
                              .writes = operation->kind != RUN_LOAD,
                              .signal = (uint16_t)access->signal,
                              .gives_result = operation->purpose == RUN_GIVES_RESULT,
                              .is_tensor_map = operation->is_tensor_map};
    self->region = region;
    self->origin = self->stale_bytes = self->start = self->ordered_time = self->ordered_group = 0;
    self->threads = run_threads_among(wave, access->issuer ? BIT(access->issuer - 1) : threads);
    self->floor = region ? 0 : wave->floor;
    self->keeping = (run_keeping){.epoch_start = wave->epoch_start,
                                  .lanes_are_threads = machine->lanes_are_threads,
                                  .merges_loads = region && machine->caches};
    self->last_reported = UINT32_MAX;
    self->has_repeated = false;

    if (run_reads_flag(operation) && operation->purpose == RUN_SYNCHRONIZES) {
        wave->last_poll = wave->group->time;
        if (!wave->launch->has_read_flag)
            wave->launch->has_read_flag = true;
    }
    run_note_access(wave, self->threads, RUN_AT_ISSUE);
    run_note_access(wave, self->threads, self->stamp.track);

    if (run_is_strong(&self->stamp)) {
        self->stamp.observes = run_reads_flag(operation);
        self->stamp.is_coherent = is_coherent(self);
        if (machine->has_announcements && wave->launch->checks)
            run_opening_begin_access(self);
    }
    self->may_be_flag = machine->reads_flags && wave->launch->checks && run_may_be_flag(self);
}

void run_finish_visit(run_visit *self, uint64_t address, const uint32_t *offsets)
{
    run_wave *wave = self->wave;
    if (wave->group->openings && run_is_strong(&self->stamp))
        run_opening_finish_access(self, address, offsets);
    if (self->access->operation->exchanges && !wave->first_exchange)
        wave->first_exchange = self->stamp.time;
    if (self->may_be_flag && self->stamp.writes)
        run_note_flag_write(self, address);
}

run_footprint run_footprint_of(const run_visit *self, const uint32_t *offsets, uint64_t lanes)
{
    const run_access *access = self->access;
    run_naming naming =
        self->keeping.lanes_are_threads ? RUN_NAMES_EACH_LANE : RUN_NAMES_EVEN_LANES;
    return (run_footprint){
        .offsets = offsets,
        .lanes = lanes,
        .shape = &access->shape,
        .size = access->operation->bytes,
        .naming = access->operation->is_collective ? RUN_NAMES_ONE_LANE : naming,
        .only_lane = access->issuer ? access->issuer - 1 : RUN_NO_LANE,
        .data = access->operation->kind == RUN_STORE ? access->data[0] : NULL,
        .wave_lanes = self->wave->lanes,
    };
}

/* One earlier access */

static run_race race_at(const run_visit *self, const run_question *question, unsigned byte,
                        run_lane_sets lanes)
{
    /* In one wave, the pair has to be of two lanes. */
    unsigned lane = first_lane(lanes.own);
    uint64_t others = question->distance == RUN_SCOPE_LANE ? lanes.earlier & ~BIT(lane) : 0;
    return (run_race){
        .visit = self,
        .earlier = question->stamp,
        .distance = question->distance,
        .address = self->start + byte,
        .lane = self->stamp.lane == RUN_NO_LANE ? RUN_NO_LANE : lane,
        .earlier_lane = question->stamp->lane == RUN_NO_LANE
                            ? RUN_NO_LANE
                            : first_lane(others ? others : lanes.earlier),
    };
}

/* For an earlier access that is ordered: there may still be a cache or a proxy in the way. */
static void check_visibility(run_visit *self, run_question question, uint64_t bytes)
{
    const run_machine *machine = run_machine_of(self->wave);
    const run_stamp *earlier = question.stamp;
    if (self->stamp.semantics == RUN_READ_ONLY && machine->marks_atomics) {
        unsigned byte = first_lane(bytes);
        run_lane_sets lanes = {run_lanes_at(&self->stamp, byte), run_lanes_at(earlier, byte)};
        run_race race = race_at(self, &question, byte, lanes);
        run_report_read_only(self, &race);
    }
    bool is_forgotten = !self->region && earlier->time <= self->wave->group->shared_forgotten_until;
    if (!self->access->operation->needs_marks || is_forgotten)
        return;

    IR_EACH_MEMBER (mark, machine->marks_needed(self, earlier, question.distance)) {
        question.mark = mark;
        uint64_t unmarked = run_unordered_bytes(self, &question, bytes);
        if (!unmarked)
            continue;
        unsigned byte = first_lane(unmarked);
        run_race race = race_at(self, &question, byte, run_unordered_lanes(self, &question, byte));
        if (run_is_first_report(self, earlier, mark))
            machine->report_unmarked(&race, mark);
        return;
    }
}

static void check_caches(run_visit *self, const run_question *question, uint64_t bytes)
{
    unsigned byte = first_lane(bytes);
    run_lane_sets lanes = {run_lanes_at(&self->stamp, byte), run_lanes_at(question->stamp, byte)};
    run_race race = race_at(self, question, byte, lanes);
    run_machine_of(self->wave)->caches->check_ordered(&race);
}

static bool doubts_caches(const run_visit *self)
{
    const run_machine *machine = run_machine_of(self->wave);
    return machine->caches && self->region &&
           (machine->doubts_caches || self->stamp.semantics == RUN_READ_ONLY);
}

/* Tells whether ordered accesses have to be looked at too. */
static bool doubts_visibility(const run_visit *self)
{
    return self->access->operation->needs_marks ||
           (self->region && self->stamp.semantics == RUN_READ_ONLY);
}

/*
 * A write need not be ordered before the visit if something after it in the history is, and stands
 * in for it: a read that observed it, through any chain of atomics; or, for a visit that only
 * reads, a store of the same value. This gives the lanes that have no such thing at one byte.
 */
static uint64_t unexcused_lanes(const run_visit *self, const run_stamp *write, const run_stamp *end,
                                unsigned byte, uint64_t lanes)
{
    for (const run_stamp *later = write + 1; later < end && lanes; later++) {
        if (!(later->bytes >> byte & 1))
            continue;
        run_question question = {.stamp = later, .needs_one_lane = true};
        bool stands_in = later->observes || (later->repeats && !self->stamp.writes);
        if (stands_in && run_find_distance(self->wave, later, &question.distance))
            lanes &= run_unordered_lanes(self, &question, byte).own;
        bool is_same = later->repeats || (later->keeps_value && !self->stamp.writes);
        if (later->writes && !run_is_atomic(later) && !is_same)
            break;
    }
    return lanes;
}

/* end is that of the writes' history, or NULL for a read. */
static void report_unless_excused(run_visit *self, const run_question *question, uint64_t bytes,
                                  const run_stamp *end, run_conflict conflict)
{
    EACH_LANE (byte, bytes) {
        run_lane_sets lanes = run_unordered_lanes(self, question, (unsigned)byte);
        if (end)
            lanes.own = unexcused_lanes(self, question->stamp, end, (unsigned)byte, lanes.own);
        if (!lanes.own)
            continue;

        run_race race = race_at(self, question, (unsigned)byte, lanes);
        bool are_strong = run_is_strong(&self->stamp) && run_is_strong(question->stamp);
        if (!are_strong && run_may_lack_order(&race)) {
            run_report_unmodelled(
                self->wave, self->access->insn,
                "so many lanes release for themselves that the checks have stopped "
                "following them, and this access may race unless they order it");
            return;
        }
        if (end && !self->stamp.writes && run_is_unawaited(&race))
            self->stale_bytes |= bytes;
        run_report_race(self, &race, conflict);
        return;
    }
}

/* Histories */

/* Tells whether the history surely has nothing to report at these bytes. */
static bool is_quiet(const run_visit *self, const run_history *history)
{
    const run_stamp *own = &self->stamp;
    if (!(history->bytes & own->bytes))
        return true;
    if (!own->is_coherent || doubts_visibility(self) || self->access->operation->may_be_data)
        return false;
    const run_stamp_list *list = run_list_of(history);
    if (!list)
        return history->only.is_coherent;
    return !(list->incoherent_bytes & own->bytes) || list->incoherent_time <= self->floor;
}

static void doubt_forgotten(const run_visit *self, const run_history *history)
{
    const run_stamp_list *list = run_list_of(history);
    if (list && list->forgotten_bytes & self->stamp.bytes)
        run_report_unmodelled(self->wave, self->access->insn,
                              "more threads have accessed this memory than the checks can keep "
                              "apart, so a race with one of them may go unseen");
}

/* The bytes of the words that a store leaves as they are. */
static uint64_t unchanged_bytes(const run_visit *self, const run_line *line)
{
    const uint64_t whole_word = 15;
    uint64_t changed = 0;
    if (!line->after)
        return 0;
    EACH_LANE (byte, self->stamp.bytes) {
        if (line->before[byte] != line->after[byte])
            changed |= whole_word << (byte & ~3U);
    }
    return self->stamp.bytes & ~changed;
}

/* How far a walk back through the writes has got. Each member is a set of bytes. */
typedef struct {
    uint64_t unsettled; /* at which older writes are still to be looked at */
    uint64_t current;   /* whose value now is that of the next older write */
    uint64_t observed;  /* at which all of the visit follows a read of the next older write */
    uint64_t repeated;  /* at which the visit stores what an unordered write has stored */
    uint64_t has_twin;  /* at which a later store has the same value as the next older write */
    bool has_met_unordered;
} walk;

static void pass_observer(run_visit *self, walk *state, const run_stamp *observer, uint64_t bytes)
{
    run_question question = {.stamp = observer, .needs_one_lane = true};
    bytes &= ~state->observed;
    if (bytes && run_find_distance(self->wave, observer, &question.distance))
        state->observed |= bytes & ~run_unordered_bytes(self, &question, bytes);
}

/* Gives the bytes that are left to report. */
static uint64_t take_repeats(run_visit *self, walk *state, const run_line *line,
                             const run_question *question, uint64_t unordered)
{
    run_wave *wave = self->wave;
    bool is_in_wave = question->distance == RUN_SCOPE_LANE && self->keeping.lanes_are_threads;
    /* Two values that are made up may well be equal. */
    if (is_in_wave && run_has_guesses(wave->launch) && self->access->is_tainted)
        return 0;
    if (self->access->operation->kind != RUN_STORE || run_is_atomic(question->stamp))
        return unordered;
    /* A copy and an ordinary store agree only by chance. */
    if (run_machine_of(wave)->marks_atomics &&
        (self->stamp.track == RUN_AT_ISSUE) != (question->stamp->track == RUN_AT_ISSUE))
        return unordered;

    uint64_t repeated = unordered & state->current & unchanged_bytes(self, line);
    state->repeated |= repeated;
    state->unsettled &= ~repeated;
    if (repeated && !is_in_wave && wave->launch->pedantic) {
        unsigned byte = first_lane(repeated);
        run_race race = race_at(self, question, byte, run_unordered_lanes(self, question, byte));
        if (run_conflict_with(self, question->stamp, question->distance))
            run_report_repeat(self, &race);
    }
    return unordered & ~repeated;
}

static void check_write(run_visit *self, walk *state, const run_line *line, const run_stamp *write,
                        const run_stamp *end)
{
    const run_stamp *own = &self->stamp;
    uint64_t bytes = write->bytes & state->unsettled, unordered = 0;
    /* Lanes that store to one address store the same, so a read needs only one of them. */
    run_question question = {.stamp = write,
                             .needs_one_lane = !own->writes && !run_is_atomic(write)};
    if (!run_find_distance(self->wave, write, &question.distance))
        return;

    if (write->time > self->floor && bytes & ~state->observed)
        unordered = run_unordered_bytes(self, &question, bytes & ~state->observed);
    if (bytes & ~unordered && doubts_visibility(self))
        check_visibility(self, question, bytes & ~unordered);

    /* A cache does no harm where the old value and the new are the same. */
    state->has_twin |= write->repeats ? bytes : 0;
    uint64_t exposed = doubts_caches(self) ? bytes & ~unordered & ~state->has_twin : 0;
    if (exposed && (exposed &= ~unchanged_bytes(self, line)))
        check_caches(self, &question, exposed);
    if (!unordered || (write->repeats && !own->writes))
        return;

    state->has_met_unordered = true;
    if (own->writes)
        unordered = take_repeats(self, state, line, &question, unordered);
    run_conflict conflict = run_conflict_with(self, write, question.distance);
    if (conflict)
        report_unless_excused(self, &question, unordered, end, conflict);
}

static walk check_writes(run_visit *self, const run_line *line)
{
    walk state = {.unsettled = self->stamp.bytes, .current = self->stamp.bytes};
    run_stamps stamps = run_stamps_of(line->sides[RUN_WRITES]);
    for (const run_stamp *stamp = stamps.end; stamp-- > stamps.first && state.unsettled;) {
        uint64_t bytes = stamp->bytes & state.unsettled;
        if (!bytes)
            continue;
        if (stamp->writes)
            check_write(self, &state, line, stamp, stamps.end);

        if (stamp->writes && !stamp->repeats) {
            state.current &= ~bytes;
            state.observed &= run_is_atomic(stamp) ? UINT64_MAX : ~bytes;
        }
        if (stamp->observes && stamp > stamps.first)
            pass_observer(self, &state, stamp, bytes);
    }
    doubt_forgotten(self, line->sides[RUN_WRITES]);
    return state;
}

/* Where a read has left a copy that the visit's write does not update. */
static unsigned copies_left_by(const run_stamp *read, run_scope distance)
{
    if (read->semantics == RUN_READ_ONLY)
        return RUN_COPY_READ_ONLY | (distance == RUN_SCOPE_DEVICE ? RUN_COPY_IN_DEVICE : 0);
    if (read->scope >= distance)
        return 0;
    return distance == RUN_SCOPE_DEVICE ? RUN_COPY_IN_DEVICE : RUN_COPY_IN_GROUP;
}

static void check_reads(run_visit *self, run_history *history, uint64_t bytes)
{
    run_stamps stamps = run_stamps_of(history);
    bool needs_marks = self->access->operation->needs_marks;
    for (const run_stamp *read = stamps.end; read-- > stamps.first;) {
        run_question question = {.stamp = read};
        uint64_t common = read->bytes & bytes, unordered = 0;
        if (!common || !run_find_distance(self->wave, read, &question.distance))
            continue;

        if (self->region && run_machine_of(self->wave)->caches)
            self->stamp.old_copies |= copies_left_by(read, question.distance);
        if (read->time > self->floor)
            unordered = run_unordered_bytes(self, &question, common);
        if (needs_marks && common & ~unordered)
            check_visibility(self, question, common & ~unordered);
        run_conflict conflict =
            unordered ? run_conflict_with(self, read, question.distance) : RUN_HARMLESS;
        if (conflict)
            report_unless_excused(self, &question, unordered, NULL, conflict);
    }
    doubt_forgotten(self, history);
}

/* Leaving a stamp */

/* Tells whether a final stamp races with all that this one would. */
static bool is_redundant(const run_visit *self, const run_history *history)
{
    const run_stamp *own = &self->stamp, *only = &history->only;
    if (!self->region || own->bytes & ~history->bytes ||
        (own->writes && (!own->is_coherent || own->observes)))
        return false;

    const run_stamp_list *list = run_list_of(history);
    if (list)
        return !(own->bytes & ~history->many.final_bytes) && !list->flags &&
               !(own->writes && list->has_observers);
    bool is_as_weak = own->writes
                          ? only->is_coherent && !only->observes
                          : only->strength == RUN_PLAIN ||
                                (only->strength == own->strength && only->scope == own->scope);
    return is_as_weak && only->group != own->group && run_is_final(self->wave->launch, only);
}

static unsigned keep(run_visit *self, const run_line *line, run_side side, const run_stamp *stamp)
{
    return run_history_add(line->sides[side], stamp, &self->keeping) ? BIT(side) : RUN_LACKS_MEMORY;
}

/* Tells whether a read has seen a write that may not be ordered before it, for the first time. */
static bool observes_anew(const run_visit *self, run_history *writes, bool has_met_unordered)
{
    const run_stamp *own = &self->stamp;
    run_stamps stamps = run_stamps_of(writes);
    uint64_t bytes = own->bytes & writes->bytes;
    for (const run_stamp *stamp = stamps.end; bytes && stamp-- > stamps.first;) {
        if (stamp->writes && stamp->bytes & bytes && (has_met_unordered || run_is_strong(stamp)))
            return true;
        if (stamp->writes || (stamp->wave == own->wave && stamp->group == own->group &&
                              run_have_same_lanes(stamp, own)))
            bytes &= ~stamp->bytes;
    }
    return false;
}

static unsigned keep_read(run_visit *self, const run_line *line, bool has_met_unordered)
{
    unsigned kept = 0;
    if (self->stamp.observes && observes_anew(self, line->sides[RUN_WRITES], has_met_unordered)) {
        /* Among the writes it only excuses them, so it has to keep its own time and place. */
        run_stamp observer = self->stamp;
        uint32_t epoch_start = self->keeping.epoch_start;
        observer.is_coherent = true;
        self->keeping.epoch_start = UINT32_MAX;
        kept = keep(self, line, RUN_WRITES, &observer);
        self->keeping.epoch_start = epoch_start;
    }
    if (line->is_logged || !run_leaves_stamp(self) || is_redundant(self, line->sides[RUN_READS]))
        return kept;
    return kept | keep(self, line, RUN_READS, &self->stamp);
}

/*
 * Whatever follows an atomic whose result is used follows the atomics that made that result. What
 * does not follow it races with it, unless both are strong and close together. So if the kernel has
 * narrow scopes, only an atomic from further away can stand for those before it.
 */
static void remove_observed(run_visit *self, run_history *writes)
{
    run_stamp *own = &self->stamp;
    run_stamps stamps = run_stamps_of(writes);
    uint64_t chain = own->bytes & writes->bytes;
    run_scope widest = widest_distance(self), distance;
    bool has_removed = false;
    bool may_be_narrow = run_machine_of(self->wave)->has_narrow_scopes && widest > RUN_SCOPE_BLOCK;
    uint64_t removable = may_be_narrow ? 0 : chain;
    for (run_stamp *stamp = stamps.end; chain && stamp-- > stamps.first;) {
        uint64_t in_chain = stamp->bytes & chain, bytes = in_chain & removable;
        if (stamp->writes && !run_is_atomic(stamp))
            chain &= ~in_chain;
        if (may_be_narrow && stamp->observes && stamp->writes &&
            run_find_distance(self->wave, stamp, &distance) && distance == widest)
            removable |= in_chain;
        if (bytes && (stamp->is_coherent || (run_is_strong(stamp) && stamp->scope >= own->scope))) {
            stamp->bytes &= ~bytes;
            has_removed = true;
        }
    }
    if (has_removed)
        run_history_tidy(writes, self->keeping.pool);

    /* Of the lanes at one address, the last has observed the others. */
    if (own->mates)
        own->lane = (uint8_t)(RUN_THREAD_LANES - 1 - __builtin_clz(own->mates));
    own->mates = 0;
}

static unsigned keep_write(run_visit *self, const run_line *line, uint64_t repeated)
{
    run_history *writes = line->sides[RUN_WRITES];
    run_stamp *own = &self->stamp;
    unsigned kept = 0;
    if (repeated) {
        run_stamp repeat = *own;
        repeat.bytes = repeated;
        repeat.repeats = self->has_repeated = true;
        kept = keep(self, line, RUN_WRITES, &repeat);
        own->bytes &= ~repeated;
    }
    /* A strong store does not replace the one before it, which a repeat may have to stand for. */
    uint64_t unchanged = run_is_strong(own) ? unchanged_bytes(self, line) & writes->bytes : 0;
    if (unchanged) {
        run_stamp again = *own;
        again.bytes = unchanged;
        again.keeps_value = true;
        kept |= keep(self, line, RUN_WRITES, &again);
        own->bytes &= ~unchanged;
    }
    if (!own->bytes || is_redundant(self, writes))
        return kept;

    if (own->observes) {
        remove_observed(self, writes);
    } else if (!run_is_strong(own)) {
        if (writes->only.time && !(writes->bytes & ~own->bytes))
            *writes = (run_history){0};
        for (run_side side = RUN_WRITES; side < RUN_SIDES; side++)
            if (line->sides[side]->bytes & own->bytes)
                run_history_remove(line->sides[side], own->bytes, self->keeping.pool);
    }
    return kept | keep(self, line, RUN_WRITES, own);
}

unsigned run_check_piece(run_visit *self, const run_piece *piece, const run_line *line)
{
    run_history *writes = line->sides[RUN_WRITES], *reads = line->sides[RUN_READS];
    const run_stamp_list *list = run_list_of(writes);
    unsigned kept = 0;
    run_stamp_piece(&self->stamp, piece);
    self->start = piece->start;
    self->stale_bytes = 0;
    self->stamp.old_copies = 0;

    /* A store that races with nothing may still repeat a value, which matters to later reads. */
    walk state = {0};
    if (!is_quiet(self, writes) ||
        (self->stamp.is_coherent && unchanged_bytes(self, line) & writes->bytes))
        state = check_writes(self, line);
    if (self->stamp.writes && !is_quiet(self, reads))
        check_reads(self, reads, self->stamp.bytes & ~state.repeated);

    /* What an access acquires does not count for itself: it could as well have come too early. */
    if (self->may_be_flag || (self->stamp.writes && list && list->flags)) {
        if (!run_pass_flags(self, piece, writes))
            return RUN_LACKS_MEMORY;
        kept = run_list_of(writes) != list ? BIT(RUN_WRITES) : 0;
    }
    if (self->stamp.writes)
        return kept | keep_write(self, line, state.repeated);
    return kept | keep_read(self, line, state.has_met_unordered);
}

unsigned run_keep_reads(run_visit *self, const run_piece *pieces, unsigned count,
                        run_history *reads)
{
    unsigned kept = 0;
    for (const run_piece *piece = pieces; piece < pieces + count; piece++) {
        run_stamp_piece(&self->stamp, piece);
        if (!is_redundant(self, reads))
            kept |= run_history_add(reads, &self->stamp, &self->keeping) ? BIT(RUN_READS)
                                                                         : RUN_LACKS_MEMORY;
    }
    return kept;
}
