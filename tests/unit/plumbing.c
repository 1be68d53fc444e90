#include "base/bits.h"
#include "base/parallel.h"

static void test_ranges_of_sets(void)
{
    enum { MEMBERS = 256 };
    uint64_t set[SET_WORDS(MEMBERS)] = {0};
    bool plain[MEMBERS] = {0};
    for (unsigned trial = 0; trial < 10000; trial++) {
        uint32_t first = (uint32_t)g_test_rand_int_range(0, MEMBERS);
        uint32_t count = (uint32_t)g_test_rand_int_range(0, MIN(80, MEMBERS + 1 - (int)first));
        bool present = g_test_rand_bit();
        g_assert_cmpint(set_has_any(set, first, count), ==,
                        memchr(plain + first, true, count) != NULL);
        set_put_range(set, first, count, present);
        memset(plain + first, present, count);
        for (uint32_t member = 0; member < MEMBERS; member++)
            g_assert_cmpint(set_has(set, member), ==, plain[member]);
    }
}

enum { TRIPS = 40, THREADS = 4 };

typedef struct {
    thread_budget *budget;
    atomic_int visits[TRIPS];
} row;

static void visit(void *context, size_t index)
{
    ((row *)context)->visits[index]++;
}

static void visit_row(void *context, size_t index)
{
    row *own = (row *)context + index;
    parallel_for(own->budget, TRIPS, visit, own);
}

static void test_nested_loops(void)
{
    static row rows[TRIPS];
    thread_budget budget;
    thread_budget_init(&budget, THREADS);
    for (size_t i = 0; i < TRIPS; i++)
        rows[i].budget = &budget;
    parallel_for(&budget, TRIPS, visit_row, rows);
    for (size_t i = 0; i < TRIPS * TRIPS; i++)
        g_assert_cmpint(rows[i / TRIPS].visits[i % TRIPS], ==, 1);
    g_assert_cmpint(budget.spare, ==, THREADS - 1);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/sets/ranges", test_ranges_of_sets);
    g_test_add_func("/parallel/nested", test_nested_loops);
    return g_test_run();
}
