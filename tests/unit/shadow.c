/* Shadow memory against a twin that keeps a stamp for every word, and the epochs that expire it. */
#include "emu/memory/shadow.h"
#include "emu/epochs.h"

#include <string.h>

enum { PAGE = 4096, PAGES = 3, LINES = PAGES * PAGE / RUN_LINE, WORDS = LINES * RUN_LINE_WORDS };

#define GIB (UINT64_C(1) << 30)

static uint32_t below(uint32_t limit)
{
    return (uint32_t)g_test_rand_int_range(0, (int32_t)limit);
}

/* A pass in which thread t of a launch touches the element at t * size. */
typedef struct {
    run_shadow_user user;
    uint32_t size, first_thread, first_time, time_step, site;
} sweep;

static sweep random_sweep(run_shadow_user user)
{
    return (sweep){.user = user,
                   .size = 1U << below(5),
                   .first_thread = below(100) * RUN_LINE,
                   .first_time = 1 + below(100),
                   .time_step = below(10),
                   .site = below(2)};
}

static run_line line_of(const sweep *self, uint32_t line)
{
    uint32_t thread = self->first_thread + line * RUN_LINE / self->size;
    uint32_t wave = thread / self->user.lanes % self->user.wave_count;
    run_stamp stamp = {.time = self->first_time + wave * self->time_step,
                       .group = thread / self->user.lanes / self->user.wave_count,
                       .site = self->site,
                       .wave = wave,
                       .bytes = RUN_WHOLE_WORD};
    run_set_lanes(&stamp, thread % self->user.lanes, 0, (int)self->size);
    return (run_line){.stamp = stamp, .words = RUN_ALL_WORDS};
}

typedef struct {
    run_shadow_cursor cursor;
    uint64_t pages[PAGES]; /* where each of the twin's lies in the shadow */
    run_stamp twin[2][WORDS];
} pair;

static run_line get(pair *self, run_side side, uint32_t number)
{
    uint32_t offset = number * RUN_LINE;
    g_assert_true(run_shadow_seek(&self->cursor, self->pages[offset / PAGE] + offset % PAGE));
    run_shadow_lock(&self->cursor);
    run_line line;
    run_shadow_get(&self->cursor, side, &line);
    return line;
}

static void put(pair *self, run_side side, uint32_t number, run_line line)
{
    if (get(self, side, number).is_split)
        return;
    g_assert_true(run_shadow_put(&self->cursor, side, &line));
    for (unsigned word = 0; word < RUN_LINE_WORDS; word++) {
        run_stamp *twin = &self->twin[side][number * RUN_LINE_WORDS + word];
        *twin = line.words >> word & 1 ? line.stamp : (run_stamp){0};
        twin->and_other_groups = line.by_many >> word & 1;
    }
}

/* One thing about the line differs from what its sweep would leave. */
static run_line disturbed(run_line line)
{
    switch (below(6)) {
    case 0:
        line.stamp.time += 1 + below(3);
        break;
    case 1:
        line.stamp.group++;
        break;
    case 2:
        run_set_lanes(&line.stamp, below(32), (int)below(RUN_LINE), (int)below(33) - 16);
        break;
    case 3:
        line.words = (uint16_t)(1 + below(RUN_ALL_WORDS));
        break;
    case 4:
        line.by_many = (uint16_t)below(RUN_ALL_WORDS);
        break;
    default:
        line.by_many = RUN_ALL_WORDS;
    }
    return line;
}

static void change_at_random(pair *self, const sweep sweeps[2], uint32_t rarity)
{
    run_side side = g_test_rand_bit() ? RUN_READERS : RUN_WRITERS;
    uint32_t number = below(LINES), word = below(RUN_LINE_WORDS);
    run_line line = line_of(&sweeps[side], number);
    if (below(rarity)) {
        put(self, side, number, line);
    } else if (below(3)) {
        put(self, side, number, disturbed(line));
    } else {
        get(self, side, number);
        run_shadow_split(&self->cursor, side)[word] = line.stamp;
        self->twin[side][number * RUN_LINE_WORDS + word] = line.stamp;
    }
}

static void compare(pair *self)
{
    for (uint32_t number = 0; number < LINES; number++) {
        bool is_widely_read = true;
        for (run_side side = RUN_WRITERS; side <= RUN_READERS; side++) {
            run_line line = get(self, side, number);
            for (unsigned word = 0; word < RUN_LINE_WORDS; word++) {
                run_stamp found = run_stamp_of_word(&line, word);
                run_stamp twin = self->twin[side][number * RUN_LINE_WORDS + word];
                g_assert_cmpmem(&found, sizeof found, &twin, sizeof twin);
                is_widely_read &= side == RUN_WRITERS ? !twin.time : twin.and_other_groups;
            }
        }
        g_assert_true(is_widely_read || !run_shadow_is_widely_read(&self->cursor));
    }
}

static void test_twin(void)
{
    run_shadow_pool *pool = run_shadow_pool_new();
    run_shadow *shadow = run_shadow_new(pool, 64 * GIB);
    g_autofree pair *self = g_new(pair, 1);
    for (uint64_t launch = 1; launch <= 200; launch++) {
        run_shadow_user user = {.number = launch,
                                .lanes = g_test_rand_bit() ? 32 : 64,
                                .wave_count = (uint16_t)(1 + below(9)),
                                .has_threads = g_test_rand_bit()};
        sweep sweeps[2] = {random_sweep(user), random_sweep(user)};
        *self = (pair){.pages = {0, (uint64_t)PAGE << below(24), 64 * GIB - PAGE}};
        run_shadow_open(&self->cursor, shadow, user);
        compare(self);

        for (unsigned round = 0, rarity = 1U << below(10); round < 3; round++) {
            for (uint32_t changes = below(200); changes; changes--)
                change_at_random(self, sweeps, rarity);
            compare(self);
        }
        run_shadow_close(&self->cursor);
        run_shadow_expire(pool, launch);
    }
    run_shadow_free(shadow);
    run_shadow_pool_free(pool);
}

/* Writes every line, from the last to the first. */
static void write_all(run_shadow *shadow, uint32_t size, const sweep *pass, bool splits)
{
    run_shadow_cursor cursor;
    run_shadow_open(&cursor, shadow, pass->user);
    for (uint32_t number = size / RUN_LINE; number-- > 0;) {
        run_line line = line_of(pass, number);
        g_assert_true(run_shadow_seek(&cursor, (uint64_t)number * RUN_LINE));
        g_assert_true(run_shadow_put(&cursor, RUN_WRITERS, &line));
        g_assert_true(!splits || run_shadow_split(&cursor, RUN_WRITERS));
    }
    run_shadow_close(&cursor);
}

static void test_memory(void)
{
    enum { SIZE = 1 << 20, SMALLER = SIZE / 16 };
    run_shadow_pool *pool = run_shadow_pool_new();
    run_shadow *shadow = run_shadow_new(pool, SIZE);
    run_shadow_user user = {.lanes = 32, .wave_count = 6};

    /* Consecutive threads leave ranges, whatever the size of their elements. */
    for (user.number = 1; user.number <= 20; user.number++) {
        sweep pass = random_sweep(user);
        pass.size = MAX(pass.size, 2);
        write_all(shadow, SIZE, &pass, false);
        g_assert_cmpuint(run_shadow_memory(shadow), <, SIZE / 8);
        run_shadow_expire(pool, user.number);
    }

    size_t first = 0;
    for (; user.number <= 1020; user.number++) {
        sweep pass = random_sweep(user);
        write_all(shadow, SMALLER, &pass, true);
        first = first ? first : run_shadow_memory(shadow);
        g_assert_cmpuint(run_shadow_memory(shadow), ==, first);
        run_shadow_expire(pool, user.number);
    }
    g_assert_cmpuint(first, >, 4 * SMALLER);

    /* A launch that does not need the memory gives it back. */
    run_shadow_expire(pool, user.number);
    g_assert_cmpuint(run_shadow_memory(shadow), ==, 0);
    run_shadow_free(shadow);
    run_shadow_pool_free(pool);
}

static void test_lanes(void)
{
    for (unsigned trial = 0; trial < 2000; trial++) {
        int size = 1 + (int)below(16), stride = size + (int)below(RUN_LINE - (uint32_t)size);
        int start = (int)below(RUN_LINE + (uint32_t)size - 1) - size + 1, first = (int)below(64);
        stride = g_test_rand_bit() ? stride : -stride;
        run_stamp stamp = {0};
        run_set_lanes(&stamp, (unsigned)first, start, stride);
        for (int lane = 0; lane < MOST_LANES; lane++) {
            int at = start + (lane - first) * stride;
            for (int byte = MAX(at, 0); byte < MIN(at + size, RUN_LINE); byte++)
                g_assert_cmpint(run_lane_of(stamp, (uint64_t)byte + RUN_LINE), ==, lane);
        }
    }
}

/* Large grids make the groups' numbers wrap many times, and small ones fill the table. */
static void test_epochs(void)
{
    enum { LAUNCHES = 3000 };
    static const char streams[2];
    run_epochs epochs = {0};
    g_autofree run_epoch *all = g_new(run_epoch, LAUNCHES + 1);
    uint64_t awaited = 0, refusals = 0;
    for (uint64_t number = 1; number <= LAUNCHES; number++) {
        run_epoch *launch = &all[number];
        *launch = (run_epoch){.stream = &streams[below(2)],
                              .group_count = 1 + below(number % 1000 < 500 ? INT32_MAX / 4 : 9)};
        if (!run_epochs_add(&epochs, launch)) {
            refusals++;
            run_epochs_await(&epochs, awaited = number - 1);
            g_assert_true(run_epochs_add(&epochs, launch));
        }
        g_assert_cmpuint(launch->number, ==, number);
        uint64_t emptied_at = awaited;
        if (!below(20))
            run_epochs_await(&epochs, awaited += below((uint32_t)(number - awaited)));

        run_stamp own = {.group = launch->first_group + launch->group_count - 1};
        for (uint64_t earlier = emptied_at + 1; earlier < number; earlier++) {
            run_stamp stamp = {.group = all[earlier].first_group + below(all[earlier].group_count)};
            const run_epoch *found = run_epoch_of(&epochs, stamp);
            g_assert_cmpuint(found ? found->number : 0, ==, earlier > awaited ? earlier : 0);
            bool is_ordered = earlier <= awaited || all[earlier].stream == launch->stream;
            g_assert_cmpint(run_level_between(&epochs, launch, own, stamp), ==,
                            is_ordered ? RUN_LEVEL_LAUNCH : RUN_LEVEL_STREAM);
        }
    }
    g_assert_cmpuint(refusals, >, 100);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/shadow/twin", test_twin);
    g_test_add_func("/shadow/memory", test_memory);
    g_test_add_func("/shadow/lanes", test_lanes);
    g_test_add_func("/shadow/epochs", test_epochs);
    return g_test_run();
}
