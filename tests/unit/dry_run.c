/* The dry run's loops against reachability, and constant expressions against C's own arithmetic. */
#include "analysis/dry/flow.h"
#include "cxx/constants.h"

enum { NODES = 12 };

static int random_below(int end)
{
    return g_test_rand_int_range(0, end);
}

/* Nested ranges with an edge back to their start, and edges forward that enter no range's middle.
 */
static void add_structure(run_flow *flow, uint32_t first, uint32_t end, unsigned depth,
                          unsigned *depths)
{
    for (uint32_t at = first; at < end;) {
        uint32_t last = at + (uint32_t)random_below((int)(end - at));
        bool is_loop = g_test_rand_bit();
        depths[at] = depth + is_loop;
        if (is_loop) {
            run_flow_link(flow, last, at);
            add_structure(flow, at + 1, last + 1, depth + 1, depths);
            run_flow_link(flow, at, last + 1);
        }
        at = is_loop ? last + 1 : at + 1;
    }
}

static void test_nesting_of_loops(void)
{
    for (unsigned trial = 0; trial < 2000; trial++) {
        g_auto(run_flow) flow;
        unsigned depths[NODES];
        run_flow_init(&flow);
        for (uint32_t node = 0; node < NODES; node++)
            run_flow_add(&flow, node, 0);
        for (uint32_t node = 1; node < NODES; node++)
            run_flow_link(&flow, node - 1, node);
        add_structure(&flow, 0, NODES, 0, depths);
        run_flow_find_loops(&flow);
        for (uint32_t node = 0; node < NODES; node++) {
            unsigned depth = 0;
            for (uint32_t loop = 0; loop < flow.loops->len; loop++)
                depth += run_flow_is_within(&flow, run_flow_at(&flow, node), loop);
            g_assert_cmpuint(depth, ==, depths[node]);
        }
    }
}

/* In any graph, a node that is in a loop reaches itself, and work follows where it is reachable. */
static void test_any_graph(void)
{
    for (unsigned trial = 0; trial < 2000; trial++) {
        g_auto(run_flow) flow;
        bool reaches[NODES][NODES] = {{false}};
        uint32_t site = (uint32_t)random_below(NODES);
        run_flow_init(&flow);
        for (uint32_t node = 0; node < NODES; node++)
            run_flow_add(&flow, node, node == site ? RUN_FLOW_SITE : 0);
        for (int edges = random_below(2 * NODES); edges > 0; edges--) {
            uint32_t from = (uint32_t)random_below(NODES), to = (uint32_t)random_below(NODES);
            reaches[from][to] = true;
            run_flow_link(&flow, from, to);
        }
        for (size_t by = 0; by < NODES; by++)
            for (size_t from = 0; from < NODES; from++)
                for (size_t to = 0; to < NODES; to++)
                    reaches[from][to] |= reaches[from][by] && reaches[by][to];
        run_flow_find_loops(&flow);
        for (uint32_t node = 0; node < NODES; node++) {
            g_assert_true(run_flow_at(&flow, node)->loop == RUN_NO_LOOP || reaches[node][node]);
            g_assert_cmpint(run_flow_at(&flow, node)->precedes_work, ==, reaches[node][site]);
        }
    }
}

static void check_value(int a, int b, int c, const char *expression, int expected)
{
    g_autofree char *text =
        g_strdup_printf("const int a = %d; int b(%#x), c{%du}; %s", a, b, c, expression);
    cxx_unit unit;
    cxx_unit_init(&unit, text);
    uint32_t end = 1, first = 0;
    for (; unit.tokens.items[end].kind != CXX_END; end++)
        first = cxx_is_mark(&unit.tokens.items[end], ';') ? end + 1 : first;
    cxx_number found = cxx_evaluate(&unit, (cxx_range){first, end});
    g_assert_true(found.is_known);
    g_assert_cmpint(found.value, ==, expected);
    cxx_unit_free(&unit);
}

#define CHECK(expression) check_value(a, b, c, #expression, (int)(expression))

static void test_expressions(void)
{
    for (unsigned trial = 0; trial < 200; trial++) {
        int a = 100 + random_below(900), b = 1 + random_below(40), c = 1 + random_below(5);
        CHECK(a - b - c);
        CHECK(a + b * c);
        CHECK(a / b / c);
        CHECK(a / b * c);
        CHECK((a + b - 1) / b % c);
        CHECK(a << c >> 1);
        CHECK((b + 1) * sizeof(float) + (unsigned int)c);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dry-run/nesting", test_nesting_of_loops);
    g_test_add_func("/dry-run/any-graph", test_any_graph);
    g_test_add_func("/dry-run/expressions", test_expressions);
    return g_test_run();
}
