#include "emu/memory/global_races.h"

#include "emu/faults.h"
#include "emu/flight.h"

static run_level level_of(const run_piece *self, run_stamp other)
{
    return run_level_of_stamp(&self->visit, other);
}

/* Whatever this launch follows counts as never having happened. */
static bool is_bygone(const run_piece *self, run_stamp stamp)
{
    return !run_epoch_has(&self->visit.wave->launch->epoch, stamp) &&
           level_of(self, stamp) == RUN_LEVEL_LAUNCH;
}

static inline void get_line(const run_piece *self, run_side side, run_line *line)
{
    run_shadow_get(&self->cursor, side, line);
    if (line->words && !line->is_split && is_bygone(self, line->stamp))
        *line = (run_line){0};
}

static inline run_stamp stamp_of(const run_piece *self, const run_line *line, unsigned word)
{
    run_stamp stamp = run_stamp_of_word(line, word);
    return stamp.time && is_bygone(self, stamp) ? (run_stamp){0} : stamp;
}

/* The first byte of each word that the piece touches, in whole or in part. */
static uint64_t word_starts(const run_piece *self)
{
    uint64_t any = self->bytes | self->bytes >> 1;
    return (any | any >> 2) & 0x1111111111111111;
}

/* Narrows the visit's stamp to the bytes that the piece has in one word. */
static void turn_to_word(run_piece *self, unsigned word)
{
    self->visit.stamp.bytes = self->bytes >> 4 * word & RUN_WHOLE_WORD;
}

/* The first byte of a word that both accesses touch, and the lane of this one that does. */
typedef struct {
    uint32_t address;
    unsigned lane;
} overlap;

static overlap overlap_with(const run_piece *self, run_stamp other, unsigned word)
{
    uint32_t address =
        (uint32_t)self->start + 4 * word + first_lane(other.bytes & self->visit.stamp.bytes);
    return (overlap){.address = address, .lane = run_lane_of(self->visit.stamp, address)};
}

static bool may_race(const run_piece *self, run_stamp other)
{
    return other.time && (other.and_other_groups || !run_same_wave(other, self->visit.stamp) ||
                          run_machine_of(self->visit.wave)->awaited_tracks >> other.track & 1);
}

/* Flags */

static void raise_to(_Atomic uint32_t *time, uint32_t least)
{
    for (uint32_t now = *time; now < least && !atomic_compare_exchange_weak(time, &now, least);)
        continue;
}

void run_release_to_groups(run_wave *wave)
{
    run_release_times *times = &wave->launch->released[wave->group->number];
    run_release(wave);
    raise_to(&times->issued, wave->group->time);
    unsigned queue = run_machine_of(wave)->store_queue;
    raise_to(&times->finished,
             queue == IR_NO_QUEUE ? wave->group->fence_time : run_landed_until(wave, queue));
}

/* If the access reads a flag, the wave or its group now knows what the flag's writer had done. */
static inline void acquire(run_piece *self, run_stamp writer)
{
    run_wave *wave = self->visit.wave;
    run_group *group = wave->group;
    if (!writer.time || !run_is_strong(self->visit.stamp))
        return;
    run_level level = level_of(self, writer);
    if (level > RUN_LEVEL_GROUP)
        return;

    if (!run_reads_flag(self->visit.access->operation)) {
        group->has_combined |= level == RUN_LEVEL_GROUP && run_is_atomic(self->visit.stamp);
    } else if (level == RUN_LEVEL_GROUP) {
        group->has_acquired = true;
        if (!run_is_strong(writer))
            raise_to(&wave->launch->released[run_group_of(wave->launch, writer)].finished,
                     writer.time);
    } else if (!run_is_atomic(writer)) {
        run_acquire_from(wave, writer.wave, writer.time);
    } else {
        /* The last group to arrive at a counter reads its own atomic, and through it the others. */
        group->has_acquired |= group->has_combined;
        if (self->visit.stamp.strength == RUN_TESTING)
            run_acquire(wave);
    }
}

/*
 * Data that one group stores and another reads after a flag needs more than we model. Atomics do
 * not.
 */
static void doubt_order(const run_piece *self, run_stamp writer)
{
    run_wave *wave = self->visit.wave;
    if (!wave->group->has_acquired || level_of(self, writer) != RUN_LEVEL_GROUP ||
        run_is_atomic(writer) ||
        (writer.strength == RUN_SIGNALLING &&
         run_insn_at_site(wave->program, writer.site)->is_atomic))
        return;
    run_report_unmodelled(
        wave, self->visit.access->insn,
        "this reads what another group stored, and only a flag orders the two. Caches, "
        "and which flag orders which groups, are not modelled, so this is not fully checked");
}

/* Reads */

static void check_read(run_piece *self, run_stamp writer, unsigned word)
{
    turn_to_word(self, word);
    if (may_race(self, writer) && run_order_of_stamp(&self->visit, writer)) {
        overlap at = overlap_with(self, writer, word);
        run_check_read(&self->visit, writer, at.address, at.lane);
    }
}

static void check_writers(run_piece *self, const run_line *writers, const run_line *readers)
{
    /* Where one stamp stands for the line, its first word does for the others. */
    unsigned words = run_whole_words(word_starts(self) * RUN_WHOLE_WORD) & writers->words;
    EACH_LANE (word, writers->is_split ? words : words & -words) {
        if (readers->is_split && readers->by_word[word].is_store)
            check_read(self, stamp_of(self, readers, word), word);

        run_stamp writer = stamp_of(self, writers, word);
        if (!writer.time)
            continue;
        check_read(self, writer, word);
        acquire(self, writer);
        doubt_order(self, writer);
    }
}

/* The older reader stays if it is unordered: the newer one's own write would not race with it. */
static bool keeps_reader(const run_piece *self, run_stamp reader)
{
    return reader.time && !run_same_wave(reader, self->visit.stamp) &&
           run_order_of_stamp(&self->visit, reader);
}

/* Adds a read of whole words to a line that is not split. Tells whether one stamp can hold it. */
static bool add_reader(const run_piece *self, run_line *readers, unsigned words)
{
    run_stamp reader = readers->stamp, own = self->visit.stamp;
    bool adds_words = words & ~readers->words;
    if (keeps_reader(self, reader)) {
        if (!adds_words && reader.group != own.group)
            readers->by_many |= words;
        return !adds_words;
    }
    if (!(readers->words & ~words)) {
        readers->stamp = own;
        readers->stamp.bytes = RUN_WHOLE_WORD;
        readers->words = (uint16_t)words;
        return true;
    }

    /* Reads of one wave with no barrier between them are alike for every other wave. */
    bool is_alike = reader.time > self->visit.wave->barrier_time && run_same_wave(reader, own) &&
                    reader.site == own.site;
    if (!is_alike || (adds_words && !run_have_same_lanes(reader, own)))
        return false;
    readers->stamp.time = own.time;
    readers->words |= words;
    return true;
}

static bool add_reader_by_word(run_piece *self, const run_line *readers)
{
    run_stamp *stamps =
        readers->is_split ? readers->by_word : run_shadow_split(&self->cursor, RUN_READERS);
    EACH_LANE (byte, stamps ? word_starts(self) : 0) {
        unsigned word = byte / 4;
        turn_to_word(self, word);
        run_stamp reader = stamp_of(self, readers, word), own = self->visit.stamp;
        if (!keeps_reader(self, reader)) {
            own.and_other_groups = reader.and_other_groups && !(own.bytes & ~reader.bytes);
            stamps[word] = own;
        } else if (!reader.is_store && reader.group != own.group && !(reader.bytes & ~own.bytes)) {
            stamps[word].and_other_groups = true;
        }
    }
    return stamps != NULL;
}

bool run_check_line_read(run_piece *self)
{
    run_line writers, readers;
    get_line(self, RUN_WRITERS, &writers);
    get_line(self, RUN_READERS, &readers);
    if (writers.words)
        check_writers(self, &writers, &readers);
    if (!run_leaves_stamp(&self->visit))
        return true;

    unsigned words = readers.is_split ? 0 : run_whole_words(self->bytes);
    if (words && add_reader(self, &readers, words))
        return run_shadow_put(&self->cursor, RUN_READERS, &readers);
    return add_reader_by_word(self, &readers);
}

/* Writes */

static bool changes_word(const run_piece *self, const uint8_t *data, unsigned word)
{
    EACH_LANE (byte, self->visit.stamp.bytes) {
        if (self->memory[4 * word + byte] != data[4 * word + byte])
            return true;
    }
    return false;
}

static bool repeats_write(run_piece *self, run_stamp writer, const uint8_t *data, unsigned word)
{
    run_stamp own = self->visit.stamp;
    if (!may_race(self, writer) || (run_is_atomic(own) && run_is_atomic(writer)))
        return false;
    bool changes = run_is_atomic(own) || changes_word(self, data, word);
    overlap at = overlap_with(self, writer, word);
    return run_check_write(&self->visit, writer, changes, at.address, at.lane);
}

static void check_reader(run_piece *self, run_stamp reader, unsigned word)
{
    if (may_race(self, reader)) {
        overlap at = overlap_with(self, reader, word);
        run_check_write_after_read(&self->visit, reader, at.address, at.lane);
    }
}

/*
 * Other waves' atomics race with a plain store, and not with the atomic that follows it. So the
 * store moves to the reader's place, unless a later read of its group is there.
 */
static bool keep_plain_store(run_piece *self, run_stamp store, run_stamp reader, unsigned word)
{
    bool is_read_since = reader.group == store.group && reader.time > store.time;
    if (!store.time || run_is_strong(store) || !run_is_strong(self->visit.stamp) || is_read_since)
        return true;
    run_stamp *readers = run_shadow_split(&self->cursor, RUN_READERS);
    if (!readers)
        return false;
    readers[word] = store;
    readers[word].is_store = true;
    return true;
}

/* Stores of one wave to parts of a word, with no barrier between them, share a stamp. */
static void take_in_bytes(run_stamp *own, run_stamp earlier, unsigned word)
{
    EACH_LANE (byte, earlier.bytes & ~own->bytes) {
        if (run_lane_of(*own, 4 * word + byte) != run_lane_of(earlier, 4 * word + byte)) {
            own->lane = RUN_NO_LANE;
            own->stride = own->phase = 0;
        }
    }
    own->bytes |= earlier.bytes;
}

static bool write_word(run_piece *self, run_stamp *stamp, run_stamp reader, const uint8_t *data,
                       unsigned word)
{
    run_stamp writer = stamp->time && !is_bygone(self, *stamp) ? *stamp : (run_stamp){0};
    bool repeats = repeats_write(self, writer, data, word);
    if (reader.is_store)
        repeats_write(self, reader, data, word);
    acquire(self, writer);
    if (!repeats && !reader.is_store)
        check_reader(self, reader, word);
    if (!keep_plain_store(self, writer, reader, word))
        return false;

    *stamp = self->visit.stamp;
    if (repeats && !run_is_strong(*stamp))
        stamp->strength = RUN_REPEAT;
    if (run_same_wave(*stamp, writer) && writer.time > self->visit.wave->barrier_time)
        take_in_bytes(stamp, writer, word);
    return true;
}

/* Tells whether there is no writer, or one whose whole word an atomic takes over from an atomic. */
static bool follows_freely(const run_stamp *own, const run_stamp *writer)
{
    return !writer->time ||
           (run_is_atomic(*own) && run_is_atomic(*writer) && own->bytes == RUN_WHOLE_WORD);
}

static bool write_by_word(run_piece *self, const run_line *writers, const run_line *readers,
                          const uint8_t *data)
{
    run_stamp *stamps =
        writers->is_split ? writers->by_word : run_shadow_split(&self->cursor, RUN_WRITERS);
    EACH_LANE (byte, stamps ? word_starts(self) : 0) {
        unsigned word = byte / 4;
        turn_to_word(self, word);
        if (!readers->words && follows_freely(&self->visit.stamp, &stamps[word])) {
            acquire(self, stamps[word]);
            stamps[word] = self->visit.stamp;
        } else if (!write_word(self, &stamps[word], stamp_of(self, readers, word), data, word)) {
            return false;
        }
    }
    return stamps != NULL;
}

/* The usual plain store is of whole words, and ordered after a writer of no other words. */
static bool replaces_writer(const run_piece *self, const run_line *writers, unsigned words)
{
    return words && !writers->is_split && !(writers->words & ~words) &&
           !(may_race(self, writers->stamp) && run_order_of_stamp(&self->visit, writers->stamp));
}

bool run_check_line_write(run_piece *self, const uint8_t *data)
{
    run_line writers, readers;
    get_line(self, RUN_WRITERS, &writers);
    get_line(self, RUN_READERS, &readers);
    unsigned words = self->visit.stamp.strength == RUN_PLAIN ? run_whole_words(self->bytes) : 0;
    if (!replaces_writer(self, &writers, words))
        return write_by_word(self, &writers, &readers, data);

    /* Where one stamp stands for the readers, one word does: if any, one that many have read. */
    unsigned read = readers.by_many & words ? readers.by_many & words : readers.words & words;
    self->visit.stamp.bytes = RUN_WHOLE_WORD;
    EACH_LANE (word, readers.is_split ? read : read & -read)
        check_reader(self, stamp_of(self, &readers, word), word);
    return run_shadow_put(&self->cursor, RUN_WRITERS,
                          &(run_line){.stamp = self->visit.stamp, .words = (uint16_t)words});
}
