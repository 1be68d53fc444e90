/* Compares the hazard analysis with a clock that is run along every path of a random program. */
#include "analysis/check.h"
#include "diag/causes.h"
#include "ir/build.h"
#include "isa/amdgpu/machine.h"

enum { PROGRAMS = 20000, LENGTH = 9, ADDRESS = 0x1000 };

/* From CDNA3's tables 11 and 37, for an MFMA of 4 passes. */
enum { SGPR_TO_VMEM = 5, SGPR_TO_VALU = 2, VGPR_TO_MFMA = 2, MFMA_TO_VALU = 7, PASSES = 4 };

typedef enum {
    VALU_TO_SGPR,
    SALU_TO_SGPR,
    LOAD_BY_PAIR,
    READ_SGPR,
    WRITE_FACTOR,
    MFMA,
    READ_RESULT,
    NOP,
    BRANCH,
    KINDS
} step_kind;

typedef struct {
    step_kind kind;
    unsigned number; /* which of two registers, or a target */
} step;

/* Gives the size in bytes. MFMA n takes v[12 + 4n], and gives v[4n]. */
static size_t encode(const step *program, uint32_t words[2 * LENGTH + 1])
{
    unsigned starts[LENGTH + 1] = {0};
    for (unsigned i = 0; i < LENGTH; i++)
        starts[i + 1] =
            starts[i] + 1 + (program[i].kind == LOAD_BY_PAIR || program[i].kind == MFMA);
    for (unsigned i = 0; i < LENGTH; i++) {
        uint32_t n = program[i].number;
        const uint32_t encodings[KINDS][2] = {
            [VALU_TO_SGPR] = {0x7e000514 | n << 17},
            [SALU_TO_SGPR] = {0xbe800080 | n << 16},
            [LOAD_BY_PAIR] = {0xdc508000, 0x1e00001f},
            [READ_SGPR] = {0x7e2a0200 | n},
            [WRITE_FACTOR] = {0x7e000280 | (12 + 4 * n) << 17},
            [MFMA] = {0xd3cd0000 | 4 * n, 0x02021d00 | (12 + 4 * n)},
            [READ_RESULT] = {0x7e2c0300 | 4 * n},
            [NOP] = {0xbf800000 | n},
            [BRANCH] = {0xbf970000 | (uint16_t)(starts[n] - starts[i + 1])},
        };
        memcpy(words + starts[i], encodings[program[i].kind], 4 * (starts[i + 1] - starts[i]));
    }
    words[starts[LENGTH]] = 0xbf810000;
    return 4 * (starts[LENGTH] + 1);
}

/* The times, in wait states, from which each thing may be used. */
typedef struct {
    unsigned now, pipe;
    unsigned sgpr_for_vmem[2], sgpr_for_valu[2], factor[2], result[2];
} times;

/* A path as long as the longest distance, and its two ends, is long enough. */
static bool goes_wrong(const step *program, unsigned at, times ready, unsigned steps_left)
{
    if (at == LENGTH || !steps_left)
        return false;
    unsigned n = program[at].number;
    step_kind kind = program[at].kind;
    unsigned issue = kind == MFMA ? MAX(ready.now, ready.pipe) : ready.now;
    if ((kind == LOAD_BY_PAIR && issue < MAX(ready.sgpr_for_vmem[0], ready.sgpr_for_vmem[1])) ||
        (kind == READ_SGPR && issue < ready.sgpr_for_valu[n]) ||
        (kind == MFMA && issue < ready.factor[n]) ||
        (kind == READ_RESULT && issue < ready.result[n]))
        return true;

    ready.now = issue + 1 + (kind == NOP ? n : 0);
    if (kind == VALU_TO_SGPR) {
        ready.sgpr_for_vmem[n] = ready.now + SGPR_TO_VMEM;
        ready.sgpr_for_valu[n] = ready.now + SGPR_TO_VALU;
    } else if (kind == SALU_TO_SGPR) {
        ready.sgpr_for_vmem[n] = ready.sgpr_for_valu[n] = 0;
    } else if (kind == WRITE_FACTOR) {
        ready.factor[n] = ready.now + VGPR_TO_MFMA;
    } else if (kind == MFMA) {
        ready.result[n] = ready.now + MFMA_TO_VALU;
        ready.pipe = issue + PASSES;
    }
    return goes_wrong(program, at + 1, ready, steps_left - 1) ||
           (kind == BRANCH && goes_wrong(program, n, ready, steps_left - 1));
}

/* A conditional branch leaves every step within reach. */
static bool has_fault(const step *program)
{
    for (unsigned at = 0; at < LENGTH; at++)
        if (goes_wrong(program, at, (times){0}, MFMA_TO_VALU + 2))
            return true;
    return false;
}

static bool has_error(const ir_machine *machine, ir_workspace *workspace, const step *program)
{
    uint32_t words[2 * LENGTH + 1];
    ir_code code = {(const uint8_t *)words, ADDRESS, encode(program, words)};
    ir_entry entry = {.kind = IR_FRAGMENT, .address = ADDRESS};
    diagnostic_list results = {0};
    checker check = {.function = ir_build(workspace, machine, &code, &entry),
                     .machine = machine,
                     .scratch = &workspace->memory,
                     .results = &results};
    g_assert_cmpuint(check.function->gaps.count, ==, 0);
    check_hazards(&check);
    arena_free(&results.memory);
    return results.diagnostics.count;
}

static void test_agrees_with_clock(void)
{
    amd_mode mode = {.wave_size = 64};
    amd_machine machine;
    ir_workspace workspace = {0};
    unsigned faulty = 0;
    g_assert_true(amd_target_parse("gfx942", &mode.target, NULL));
    amd_machine_init(&machine, mode);
    for (unsigned trial = 0; trial < PROGRAMS; trial++) {
        step program[LENGTH];
        for (step *next = program; next < program + LENGTH; next++) {
            next->kind = (step_kind)g_test_rand_int_range(0, KINDS);
            next->number = (unsigned)g_test_rand_int_range(0, next->kind == BRANCH ? LENGTH : 2);
        }
        bool expected = has_fault(program);
        faulty += expected;
        g_assert_cmpint(has_error(&machine.ir, &workspace, program), ==, expected);
    }
    g_assert_cmpuint(MIN(faulty, PROGRAMS - faulty), >, PROGRAMS / 10);
    ir_workspace_free(&workspace);
}

/* A row that names no cause would get the first one. */
static void test_rows_have_causes(void)
{
    static const char *const targets[] = {"gfx600", "gfx700", "gfx803", "gfx900",        "gfx908",
                                          "gfx90a", "gfx942", "gfx950", "gfx9-4-generic"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        amd_mode mode = {.wave_size = 64};
        amd_machine machine;
        g_assert_true(amd_target_parse(targets[i], &mode.target, NULL));
        amd_machine_init(&machine, mode);
        g_assert_cmpuint(machine.ir.hazard_count, <=, IR_MAX_HAZARDS);
        for (size_t n = 0; n < machine.ir.hazard_count; n++) {
            const ir_hazard *row = machine.ir.hazards[n];
            g_assert_true(row->cause != CAUSE_SETREG_GETREG || row->second.all == C_GETREG);
            g_assert_cmpint(g_str_has_prefix(cause_name(row->cause), rule_name(RULE_UNCLEARED)), ==,
                            row->remedy != NULL);
        }
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/hazards/agrees-with-clock", test_agrees_with_clock);
    g_test_add_func("/hazards/rows-have-causes", test_rows_have_causes);
    return g_test_run();
}
