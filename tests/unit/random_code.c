/* Random bytes must never upset the decoder, the printer, an analysis or the emulator. */
#include "analysis/check.h"
#include "analysis/dry/dry.h"
#include "emu/observer.h"
#include "emu/schedule.h"
#include "ir/build.h"
#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/print.h"
#include "isa/amdgpu/run/dispatch.h"
#include "isa/amdgpu/run/translate.h"

enum { WORDS = 256, PROGRAMS = 60, ADDRESS = 0x1000 };

static const char *const targets[] = {"gfx600",  "gfx700",        "gfx803",  "gfx900",
                                      "gfx908",  "gfx90a:xnack+", "gfx950",  "gfx1010",
                                      "gfx1030", "gfx1100",       "gfx1150", "gfx1201"};

static amd_mode random_machine(amd_machine *machine, const char *target)
{
    amd_mode mode = {0};
    g_assert_true(amd_target_parse(target, &mode.target, NULL));
    mode.wave_size =
        amd_processor_has(mode.target.processor, FEATURE_WAVE32) && g_test_rand_bit() ? 32 : 64;
    amd_machine_init(machine, mode);
    return mode;
}

/* Instructions that decode, with few registers, so that they depend on each other. */
static void random_program(const amd_machine *machine, uint32_t words[WORDS])
{
    amd_insn insn;
    for (size_t at = 0; at < WORDS;) {
        for (size_t i = at; i < MIN(at + AMD_MAX_WORDS, WORDS); i++)
            words[i] = (uint32_t)g_test_rand_int() & ((uint32_t)g_test_rand_int() | 0xff800000);
        if (g_test_rand_int_range(0, 8) == 0)
            words[at] =
                0xbf800000 | (words[at] & 0x7f0000) | (uint16_t)g_test_rand_int_range(-16, 16);
        if (amd_decode(machine->decoder, (const uint8_t *)(words + at), 4 * (WORDS - at), &insn))
            at += insn.size / 4U;
    }
}

static void assert_same(const ir_insn *a, const ir_insn *b)
{
    g_assert_true(a->classes == b->classes && a->address == b->address && a->value == b->value &&
                  a->size == b->size && a->opcode == b->opcode && a->queues == b->queues &&
                  a->flags == b->flags);
    g_assert_cmpmem(a->operands, a->operand_count * sizeof(ir_operand), b->operands,
                    b->operand_count * sizeof(ir_operand));
}

static void test_cache_changes_nothing(const void *target)
{
    amd_machine machine;
    decode_cache cache = {0};
    uint32_t words[WORDS];
    random_machine(&machine, target);
    for (unsigned trial = 0; trial < PROGRAMS; trial++) {
        random_program(&machine, words);
        decode_cache_start(&cache, &machine.ir);
        for (uint32_t turn = 0; turn < 2 * WORDS; turn++) {
            ir_insn plain, cached;
            ir_operand operands[IR_MAX_OPERANDS];
            const uint8_t *bytes = (const uint8_t *)(words + turn % WORDS);
            size_t size = 4 * (WORDS - turn % WORDS);
            machine.ir.decode(&machine.ir, bytes, size, 4 * turn, &plain, operands);
            decode_cached(&cache, &machine.ir, bytes, size, 4 * turn, &cached);
            assert_same(&plain, &cached);
            g_assert_cmpuint(plain.size, <=, size);
            IR_EACH_OPERAND (operand, &plain) {
                g_assert_true(!operand->count ||
                              operand->reg + operand->count <= machine.ir.register_count);
            }
        }
    }
    decode_cache_free(&cache);
}

static void assert_printable(const amd_machine *machine, const ir_code *code,
                             const diagnostic *diag)
{
    g_autoptr(GString) text = g_string_new(NULL);
    amd_insn insn;
    uint32_t offset = diag->at.address - code->address;
    g_assert_cmpuint(offset, <, code->size);
    g_assert_nonnull(diag->at.message);
    if (amd_decode(machine->decoder, code->bytes + offset, code->size - offset, &insn)) {
        amd_print(text, &insn, NULL);
        g_assert_cmpuint(text->len, >, 0);
    }
}

static void test_analyses_end(const void *target)
{
    ir_workspace workspace = {0};
    size_t findings = 0;
    for (unsigned trial = 0; trial < PROGRAMS; trial++) {
        amd_machine machine;
        uint32_t words[WORDS];
        random_machine(&machine, target);
        random_program(&machine, words);
        const uint64_t defined[SET_WORDS(AMD_REGISTER_COUNT)] = {0};
        ir_code code = {(const uint8_t *)words, ADDRESS, sizeof words};
        ir_entry entry = {
            .kind = trial % 3, .address = ADDRESS, .compiled = trial % 2, .defined = defined};
        diagnostic_list results = {0};
        checker check = {ir_build(&workspace, &machine.ir, &code, &entry), &machine.ir,
                         &workspace.memory, &results, true};
        check_function(&check);
        for (size_t i = 0; i < results.diagnostics.count; i++)
            assert_printable(&machine, &code, &results.diagnostics.items[i]);
        findings += results.diagnostics.count;
        arena_free(&results.memory);
    }
    g_assert_cmpuint(findings, >, 0);
    ir_workspace_free(&workspace);
}

/* Small numbers and addresses near a buffer, so that accesses fall on both sides of each limit. */
static void scramble(void *context, run_wave *wave)
{
    (void)context;
    uint32_t high = (uint32_t)(run_address_of(RUN_FIRST_BUFFER_REGION) >> 32);
    for (uint32_t reg = 0; reg < AMD_V0 + 256; reg = reg + 1 == AMD_VCC ? AMD_V0 : reg + 1) {
        uint32_t kind = (uint32_t)g_test_rand_int_range(0, 4), seed = (uint32_t)g_test_rand_int();
        for (uint32_t lane = 0; lane < (reg < AMD_V0 ? 1 : wave->lanes); lane++)
            run_words_of(wave, reg)[lane] = kind < 2 && reg % 2 ? high
                                            : kind < 3 ? (seed + lane * (seed >> 28)) % 1100
                                                       : seed * lane;
    }
}

static uint64_t run_code(const amd_machine *machine, amd_mode mode, const uint32_t *words,
                         uint32_t size, bool is_dry)
{
    image code = {.code = {(const uint8_t *)words, ADDRESS, size}};
    amd_program program = {&code};
    amd_routine routine = {"random", IR_FUNCTION, ADDRESS, ADDRESS + size, mode};
    amd_kernel kernel;
    run_launch launch = {.grid = {2, 1, 1},
                         .block = {70, 1, 1},
                         .step_limit = 1000,
                         .checks = true,
                         .observers = &(run_observer){.wave_starts = scramble}};
    diagnostic_list results = {0};
    amd_kernel_init(&kernel, &program, &routine);
    run_launch_init(&launch, run_program_new(&kernel.run));
    g_auto(run_flow) flow;
    run_flow_init(&flow);
    run_flow_add(&flow, ADDRESS, RUN_FLOW_SITE);
    run_dry_plan plan = {
        .arguments = run_inputs_new(256, &launch.memory), .flow = &flow, .step_budget = 20000};
    if (is_dry) {
        amd_dispatch_dry(&launch, &(image_mapping){0}, 1024, &plan.arguments, &plan.packet);
        run_set_region(&launch, RUN_FIRST_BUFFER_REGION, (run_region){.name = "buffer"});
        run_dry(&launch, &plan, &results);
    } else {
        launch.space = run_space_new();
        run_space_add(launch.space, (run_region){.name = "buffer",
                                                 .size = 1000,
                                                 .base = run_address_of(RUN_FIRST_BUFFER_REGION)});
        run_space_add(launch.space, (run_region){.name = "GDS",
                                                 .size = AMD_GDS_BYTES,
                                                 .base = run_address_of(RUN_DATA_SHARE_REGION)});
        amd_dispatch(&launch, 1024, &plan.arguments, &plan.packet);
        run_execute(&launch, NULL, &results);
        run_space_free(launch.space);
    }
    for (size_t i = 0; i < results.diagnostics.count; i++)
        assert_printable(machine, &code.code, &results.diagnostics.items[i]);
    arena_free(&results.memory);
    run_launch_free(&launch);
    return launch.instructions;
}

static void test_runs_end(const void *target)
{
    uint64_t executed = 0;
    for (unsigned trial = 0; trial < (g_test_thorough() ? 200 : 2) * PROGRAMS; trial++) {
        amd_machine machine;
        amd_insn insn;
        uint32_t words[WORDS], size = 0;
        amd_mode mode = random_machine(&machine, target);
        random_program(&machine, words);
        /* What has no meaning would end the run at once. */
        for (uint32_t at = 0;
             amd_decode(machine.decoder, (uint8_t *)words + at, sizeof words - at, &insn);
             at += insn.size) {
            if (amd_meaning_of(insn.row)->translate &&
                (trial % 2 || !(insn.row->classes & C_SALU))) {
                memmove((uint8_t *)words + size, (uint8_t *)words + at, insn.size);
                size += insn.size;
            }
        }
        executed += run_code(&machine, mode, words, size, trial % 3 == 0);
    }
    g_assert_cmpuint(executed, >, PROGRAMS * 100);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *cache = g_strconcat("/random/cache/", targets[i], NULL);
        g_autofree char *analyses = g_strconcat("/random/analyses/", targets[i], NULL);
        g_autofree char *runs = g_strconcat("/random/runs/", targets[i], NULL);
        g_test_add_data_func(runs, targets[i], test_runs_end);
        g_test_add_data_func(cache, targets[i], test_cache_changes_nothing);
        g_test_add_data_func(analyses, targets[i], test_analyses_end);
    }
    return g_test_run();
}
