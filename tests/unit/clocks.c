/* Clocks and maps of other groups, against plain arrays that have a time for everything. */
#include "emu/order/clock.h"

#include <string.h>

enum { WAVES = 3, TRACKS = 3, HOLDERS = 6, GROUPS = 40 };

static uint32_t below(uint32_t limit)
{
    return (uint32_t)g_test_rand_int_range(0, (int32_t)limit);
}

typedef struct {
    uint32_t times[TRACKS][WAVES][RUN_THREAD_LANES];
} plain_clock;

static void raise_plain(uint32_t *times, const uint32_t *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        times[i] = MAX(times[i], others[i]);
}

static void raise_at_random(run_clock **clock, plain_clock *twin, uint32_t latest)
{
    static const uint32_t masks[] = {RUN_EVERY_LANE, 1, 0xffff, 0xffff0000, 0xfffffffe};
    run_progress progress = {.wave = below(WAVES),
                             .track = below(TRACKS),
                             .lanes = masks[below(G_N_ELEMENTS(masks))],
                             .time = 1 + below(latest)};
    run_clock_raise(clock, WAVES, progress);
    uint32_t *times = twin->times[progress.track][progress.wave];
    EACH_LANE (lane, progress.lanes)
        times[lane] = MAX(times[lane], progress.time);
}

static void compare(const run_clock *clock, const plain_clock *twin, uint32_t time)
{
    for (unsigned track = 0; track < TRACKS; track++) {
        for (unsigned wave = 0; wave < WAVES; wave++) {
            uint32_t lanes = 0;
            for (unsigned lane = 0; lane < RUN_THREAD_LANES; lane++)
                lanes |= (uint32_t)(twin->times[track][wave][lane] >= time) << lane;
            g_assert_cmphex(run_clock_lanes(clock, wave, track, time), ==, lanes);
        }
    }
}

/* Clocks that share memory change one by one, and none of the others may change with them. */
static void test_clocks(void)
{
    run_clock *clocks[HOLDERS] = {0};
    plain_clock twins[HOLDERS] = {0};
    for (uint32_t now = 1; now < 5000; now++) {
        unsigned own = below(HOLDERS), other = below(HOLDERS), to = below(TRACKS);
        unsigned from = below(TRACKS), choice = below(20);
        if (choice < 10) {
            raise_at_random(&clocks[own], &twins[own], now);
        } else if (choice < 17) {
            run_clock_join(&clocks[own], clocks[other]);
            raise_plain((uint32_t *)&twins[own], (uint32_t *)&twins[other], sizeof *twins / 4);
            g_assert_true(run_clock_includes(clocks[own], clocks[other]));
        } else if (choice < 19) {
            run_clock_join_track(&clocks[own], to, clocks[other], from);
            raise_plain((uint32_t *)twins[own].times[to], (uint32_t *)twins[other].times[from],
                        sizeof twins->times[0] / 4);
        } else {
            run_clock_clear(&clocks[own]);
            twins[own] = (plain_clock){0};
        }
        for (unsigned i = 0; i < HOLDERS; i++)
            compare(clocks[i], &twins[i], 1 + below(now));
    }
    for (unsigned i = 0; i < HOLDERS; i++)
        run_clock_unref(clocks[i]);
}

static void test_maps(void)
{
    run_remote *maps[HOLDERS] = {0};
    g_autofree plain_clock(*twins)[GROUPS] = g_malloc0(HOLDERS * sizeof *twins);
    uint32_t numbers[GROUPS];
    for (uint32_t i = 0; i < GROUPS; i++)
        numbers[i] = i < GROUPS / 2 ? i : i << (i % 25);

    for (uint32_t now = 1; now < 3000; now++) {
        unsigned own = below(HOLDERS), other = below(HOLDERS), choice = below(20);
        unsigned group = below(MIN(1 + now / 20, GROUPS));
        if (choice < 10) {
            run_clock *clock = NULL;
            raise_at_random(&clock, &twins[own][group], now);
            run_remote_add(&maps[own], numbers[group], clock);
            run_clock_unref(clock);
        } else if (choice < 19) {
            run_remote_join(&maps[own], maps[other]);
            raise_plain((uint32_t *)twins[own], (uint32_t *)twins[other], sizeof *twins / 4);
        } else {
            run_remote_unref(g_steal_pointer(&maps[own]));
            memset(twins[own], 0, sizeof *twins);
        }
        for (unsigned i = 0; i < HOLDERS; i++) {
            unsigned asked = below(GROUPS);
            compare(run_remote_find(maps[i], numbers[asked]), &twins[i][asked], 1 + below(now));
        }
    }
    for (unsigned i = 0; i < HOLDERS; i++)
        run_remote_unref(maps[i]);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/clocks/clocks", test_clocks);
    g_test_add_func("/clocks/maps", test_maps);
    return g_test_run();
}
