/* The orderings of AMD's cache bits, and the order between launches that nobody has awaited. */
#include "emu/schedule.h"
#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/run/cache_bits.h"
#include "isa/amdgpu/run/dispatch.h"
#include "isa/amdgpu/run/translate.h"

static amd_mode mode_of(const char *target)
{
    amd_mode mode = {.wave_size = 64};
    g_assert_true(amd_target_parse(target, &mode.target, NULL));
    return mode;
}

/*
 * The words are what llc 22 makes of a monotonic load or exchange at each scope, and of a volatile
 * and a non-temporal load. Where several have the same words, the widest is to be found.
 */
static void test_cache_bits(void)
{
    enum { LOAD = RUN_LOAD, ATOMIC = RUN_ATOMIC };
    static const struct {
        const char *target;
        int kind;
        uint32_t words[3];
        run_ordering ordering;
    } compiled[] = {
        {"gfx900", LOAD, {0xdc518000, 0x007f0000}, {RUN_VOLATILE, RUN_SCOPE_SYSTEM}},
        {"gfx900", LOAD, {0xdc538000, 0x007f0000}, {RUN_WEAK}},
        {"gfx900", ATOMIC, {0xdd018000, 0x007f0200}, {RUN_RELAXED, RUN_SCOPE_SYSTEM}},
        {"gfx942", LOAD, {0xdc518000, 0x007f0000}, {RUN_RELAXED, RUN_SCOPE_BLOCK}},
        {"gfx942", LOAD, {0xde508000, 0x007f0000}, {RUN_RELAXED, RUN_SCOPE_DEVICE}},
        {"gfx942", LOAD, {0xde518000, 0x007f0000}, {RUN_VOLATILE, RUN_SCOPE_SYSTEM}},
        {"gfx942", LOAD, {0xdc528000, 0x007f0000}, {RUN_WEAK}},
        {"gfx942", ATOMIC, {0xdd018000, 0x007f0200}, {RUN_RELAXED, RUN_SCOPE_DEVICE}},
        {"gfx942", ATOMIC, {0xdf018000, 0x007f0200}, {RUN_RELAXED, RUN_SCOPE_SYSTEM}},
        {"gfx1030", LOAD, {0xdc318000, 0x007d0000}, {RUN_RELAXED, RUN_SCOPE_BLOCK}},
        {"gfx1030", LOAD, {0xdc319000, 0x007d0000}, {RUN_VOLATILE, RUN_SCOPE_SYSTEM}},
        {"gfx1030", LOAD, {0xdc328000, 0x007d0000}, {RUN_WEAK}},
        {"gfx1100", LOAD, {0xdc524000, 0x007c0000}, {RUN_RELAXED, RUN_SCOPE_SYSTEM}},
        {"gfx1100", LOAD, {0xdc526000, 0x007c0000}, {RUN_VOLATILE, RUN_SCOPE_SYSTEM}},
        {"gfx1100", LOAD, {0xdc52a000, 0x007c0000}, {RUN_WEAK}},
        {"gfx1200", LOAD, {0xee05007c, 0x00040000}, {RUN_RELAXED, RUN_SCOPE_BLOCK}},
        {"gfx1200", LOAD, {0xee05007c, 0x00080000}, {RUN_RELAXED, RUN_SCOPE_DEVICE}},
        {"gfx1200", LOAD, {0xee05007c, 0x000c0000}, {RUN_VOLATILE, RUN_SCOPE_SYSTEM}},
        {"gfx1200", LOAD, {0xee05007c, 0x00100000}, {RUN_WEAK}},
        {"gfx1200", ATOMIC, {0xee0cc07c, 0x01140000}, {RUN_RELAXED, RUN_SCOPE_BLOCK}},
        {"gfx1200", ATOMIC, {0xee0cc07c, 0x01180000}, {RUN_RELAXED, RUN_SCOPE_DEVICE}},
        {"gfx1200", ATOMIC, {0xee0cc07c, 0x011c0000}, {RUN_RELAXED, RUN_SCOPE_SYSTEM}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(compiled); i++) {
        amd_machine machine;
        amd_insn insn;
        amd_machine_init(&machine, mode_of(compiled[i].target));
        g_assert_true(amd_decode(machine.decoder, (const uint8_t *)compiled[i].words,
                                 sizeof compiled[i].words, &insn));
        run_ordering found = amd_ordering_of(&insn, compiled[i].kind, false);
        g_assert_cmpint(found.semantics, ==, compiled[i].ordering.semantics);
        if (found.semantics != RUN_WEAK)
            g_assert_cmpint(found.scope, ==, compiled[i].ordering.scope);
    }
}

/* Runs a kernel that loads or stores one word, and tells whether it races. */
static bool races(run_address_space *space, const void *stream, bool stores)
{
    enum { ADDRESS = 0x1000 };
    /* clang-format off */
    const uint32_t words[] = {
        0xbe800080,             /* s_mov_b32 s0, 0 */
        0xbe8100ff, 0x00000050, /* s_mov_b32 s1, 0x50 */
        0x7e020280,             /* v_mov_b32 v1, 0 */
        /* global_store_dword v1, v1, s[0:1], or global_load_dword v2, v1, s[0:1] */
        stores ? 0xdc708000 : 0xdc508000, stores ? 0x00000101 : 0x02000001,
        0xbf810000,             /* s_endpgm */
    };
    /* clang-format on */
    image code = {.code = {(const uint8_t *)words, ADDRESS, sizeof words}};
    amd_program program = {&code};
    amd_routine routine = {"k", IR_FUNCTION, ADDRESS, ADDRESS + sizeof words, mode_of("gfx900")};
    amd_kernel kernel;
    amd_kernel_init(&kernel, &program, &routine);

    run_launch launch = {.grid = {1, 1, 1},
                         .block = {1, 1, 1},
                         .space = space,
                         .stream = stream,
                         .step_limit = 100,
                         .checks = true};
    run_launch_init(&launch, run_program_new(&kernel.run));
    run_inputs arguments = run_inputs_new(0, &launch.memory), packet;
    amd_dispatch(&launch, 0, &arguments, &packet);
    diagnostic_list results = {0};
    run_execute(&launch, NULL, &results);
    g_assert_cmpstr(launch.failure, ==, NULL);

    bool found = results.diagnostics.count;
    g_assert_true(!found || strstr(results.diagnostics.items->at.message, "on another stream"));
    arena_free(&results.memory);
    run_launch_free(&launch);
    return found;
}

static void test_streams(void)
{
    static const char one, other;
    run_address_space *space = run_space_new();
    run_space_add(space, (run_region){.name = "word", .size = 4, .base = UINT64_C(0x50) << 32});

    g_assert_false(races(space, &one, true));
    g_assert_false(races(space, &one, false));
    g_assert_true(races(space, &other, false));

    /* The store's stamp is still there, but lies behind the horizon. */
    run_space_await(space, 1);
    g_assert_false(races(space, &other, false));
    g_assert_true(races(space, &other, true));

    run_space_await(space, run_space_epochs(space)->latest);
    g_assert_false(races(space, &one, false));
    run_space_free(space);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/orderings/cache_bits", test_cache_bits);
    g_test_add_func("/orderings/streams", test_streams);
    return g_test_run();
}
