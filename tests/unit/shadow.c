/* Shadow memory against a twin that keeps a stamp for every line, and the epochs that expire it. */
#include "emu/memory/shadow.h"
#include "emu/epochs.h"
#include "emu/memory/pieces.h"

#include <string.h>

enum { PAGE = 4096, PAGES = 3, LINES = PAGES * PAGE / RUN_LINE };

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

static run_stamp stamp_of(const sweep *self, uint32_t line)
{
    uint32_t thread = self->first_thread + line * RUN_LINE / self->size;
    uint32_t wave = thread / self->user.lanes % self->user.wave_count;
    return (run_stamp){.bytes = UINT64_MAX,
                       .time = self->first_time + wave * self->time_step,
                       .group = thread / self->user.lanes / self->user.wave_count,
                       .lane = (uint8_t)(thread % self->user.lanes),
                       .stride = (int8_t)self->size,
                       .wave = (uint8_t)wave,
                       .site = self->site};
}

typedef struct {
    run_shadow_cursor cursor;
    uint64_t pages[PAGES]; /* where each of the twin's lies in the shadow */
    run_stamp twin[RUN_SIDES][LINES];
} pair;

static run_stamp get(pair *self, run_side side, uint32_t number)
{
    uint32_t offset = number * RUN_LINE;
    g_assert_true(run_shadow_seek(&self->cursor, self->pages[offset / PAGE] + offset % PAGE));
    run_shadow_lock(&self->cursor);
    run_history room;
    return run_shadow_get(&self->cursor, side, &room)->only;
}

/* One thing about the stamp differs from what its sweep would leave. */
static run_stamp disturbed(run_stamp stamp)
{
    switch (below(5)) {
    case 0:
        stamp.time += 1 + below(3);
        break;
    case 1:
        stamp.group++;
        break;
    case 2:
        stamp.lane = (uint8_t)below(32);
        stamp.stride = (int8_t)((int)below(33) - 16);
        break;
    case 3:
        stamp.mates = below(UINT16_MAX);
        break;
    default:
        stamp.bytes >>= below(RUN_LINE);
    }
    return stamp;
}

static void change_at_random(pair *self, const sweep sweeps[RUN_SIDES], uint32_t rarity)
{
    run_side side = g_test_rand_bit() ? RUN_READS : RUN_WRITES;
    uint32_t number = below(LINES);
    run_stamp stamp = stamp_of(&sweeps[side], number);
    self->twin[side][number] = below(rarity) ? stamp : disturbed(stamp);
    get(self, side, number);
    g_assert_true(
        run_shadow_put(&self->cursor, side, &(run_history){.only = self->twin[side][number]}));
}

static void compare(pair *self)
{
    for (uint32_t number = 0; number < LINES; number++) {
        for (run_side side = RUN_WRITES; side < RUN_SIDES; side++) {
            run_stamp found = get(self, side, number);
            g_assert_cmpmem(&found, sizeof found, &self->twin[side][number], sizeof found);
        }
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
static void write_all(run_shadow *shadow, uint32_t size, const sweep *pass, bool is_uneven)
{
    run_shadow_cursor cursor;
    run_shadow_open(&cursor, shadow, pass->user);
    for (uint32_t number = size / RUN_LINE; number-- > 0;) {
        run_history line = {.only = stamp_of(pass, number)};
        line.only.time += is_uneven ? number * number : 0;
        g_assert_true(run_shadow_seek(&cursor, (uint64_t)number * RUN_LINE));
        g_assert_true(run_shadow_put(&cursor, RUN_WRITES, &line));
    }
    run_shadow_close(&cursor);
}

static void test_memory(void)
{
    enum { SIZE = 1 << 20, SMALLER = SIZE / 2 };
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
    for (; user.number <= 120; user.number++) {
        sweep pass = random_sweep(user);
        write_all(shadow, SMALLER, &pass, true);
        first = first ? first : run_shadow_memory(shadow);
        g_assert_cmpuint(run_shadow_memory(shadow), ==, first);
        run_shadow_expire(pool, user.number);
    }
    g_assert_cmpuint(first, >, SMALLER / 2);

    /* A launch that does not need the memory gives it back. */
    run_shadow_expire(pool, user.number);
    g_assert_cmpuint(run_shadow_memory(shadow), ==, 0);
    run_shadow_free(shadow);
    run_shadow_pool_free(pool);
}

static run_shape random_offsets(uint32_t offsets[32], unsigned size)
{
    int32_t stride = (int32_t)size * ((int32_t)below(9) - 4) + (below(8) ? 0 : (int32_t)below(3));
    uint32_t base = PAGE + (below(8) ? size * below(40) : below(200)), kind = below(3);
    run_shape shape = {.kind = stride ? RUN_AFFINE : RUN_UNIFORM, .base = base, .stride = stride};
    for (unsigned lane = 0; lane < 32; lane++) {
        unsigned place = kind == 1 ? lane / 3 : lane;
        offsets[lane] = base + (kind == 2 ? below(20) : place) * (uint32_t)stride;
        shape.span.any |= offsets[lane];
    }
    shape.kind = kind ? RUN_SCATTERED : shape.kind;
    return shape;
}

/* The stamps of an access's pieces name each lane at each of its bytes, and at no other. */
static void test_lanes(void)
{
    for (unsigned trial = 0; trial < 3000; trial++) {
        uint32_t offsets[32], missing[2 * PAGE] = {0};
        unsigned size = 1U << below(5);
        run_shape shape = random_offsets(offsets, size);
        uint32_t lanes = g_test_rand_bit() ? UINT32_MAX >> below(9) : (uint32_t)g_test_rand_int();
        EACH_LANE (lane, lanes) {
            for (unsigned byte = 0; byte < size; byte++)
                missing[offsets[lane] + byte] |= BIT(lane);
        }

        run_piece pieces[RUN_MOST_PIECES];
        run_footprint footprint = {
            .offsets = offsets, .lanes = lanes, .shape = &shape, .size = (uint8_t)size};
        for (unsigned i = 0, count = run_cut(&footprint, pieces); i < count; i++) {
            run_stamp stamp;
            run_stamp_piece(&stamp, &pieces[i]);
            EACH_LANE (byte, stamp.bytes) {
                uint64_t named = run_lanes_at(&stamp, (unsigned)byte);
                g_assert_cmphex(named & ~(missing[pieces[i].start + byte] & pieces[i].lanes), ==,
                                0);
                missing[pieces[i].start + byte] &= ~named;
            }
        }
        static const uint32_t none[2 * PAGE];
        g_assert_cmpmem(missing, sizeof missing, none, sizeof none);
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

        for (uint64_t earlier = emptied_at + 1; earlier < number; earlier++) {
            uint32_t group = all[earlier].first_group + below(all[earlier].group_count);
            const run_epoch *found = run_epoch_of(&epochs, group);
            g_assert_cmpuint(found ? found->number : 0, ==, earlier > awaited ? earlier : 0);
            bool is_ordered = earlier <= awaited || all[earlier].stream == launch->stream;
            g_assert_cmpint(run_is_bygone(&epochs, launch, group), ==, is_ordered);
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
