/* Compares the wait analysis with a search of every state that a random program can get into. */
#include "analysis/check.h"
#include "ir/build.h"
#include "isa/amdgpu/machine.h"

enum { PROGRAMS = 4000, LENGTH = 12, REGISTERS = 4, SATURATION = 15, ADDRESS = 0x1000 };

typedef enum { LOAD, LDS_READ, STORE, USE, WAIT_MEMORY, WAIT_LDS, BRANCH, KINDS } step_kind;

typedef struct {
    step_kind kind;
    unsigned number; /* a register, a count or a target */
} step;

/* Each step takes two words of gfx900 code. The branch is on something that nothing tracks. */
static void encode(const step *program, uint32_t words[2 * LENGTH + 1])
{
    const uint32_t nop = 0xbf800000, end = 0xbf810000, zero_offset = 0x80000000, address = 9;
    for (unsigned i = 0; i < LENGTH; i++) {
        uint32_t n = program[i].number;
        const uint32_t encodings[KINDS][2] = {
            [LOAD] = {0xe0500000, zero_offset | n << 8},
            [LDS_READ] = {0xd86c0000, n << 24 | address},
            [STORE] = {0xe0700000, zero_offset | address << 8},
            [USE] = {nop, 0x7e100300 | n},
            [WAIT_MEMORY] = {nop, 0xbf8c0f70 | n},
            [WAIT_LDS] = {nop, 0xbf8cc07f | n << 8},
            [BRANCH] = {nop, 0xbf970000 | (uint16_t)(2 * (n - i - 1))},
        };
        memcpy(words + 2 * i, encodings[program[i].kind], sizeof encodings[0]);
    }
    words[2 * LENGTH] = end;
}

static bool joins_queue_of(step later, step load)
{
    return later.kind == load.kind || (later.kind == STORE && load.kind == LOAD);
}

/* Follows one load, with so many operations behind it in its queue. */
static bool can_be_used_early(const step *program, step load, unsigned at, unsigned behind,
                              bool seen[LENGTH][SATURATION])
{
    if (at == LENGTH || behind == SATURATION || seen[at][behind])
        return false;
    seen[at][behind] = true;
    step next = program[at];
    bool touches = next.number == load.number &&
                   (next.kind == USE || next.kind == LOAD || next.kind == LDS_READ);
    if (touches)
        return next.kind != load.kind;
    if (next.kind == (load.kind == LOAD ? WAIT_MEMORY : WAIT_LDS) && next.number <= behind)
        return false;
    return can_be_used_early(program, load, at + 1, behind + joins_queue_of(next, load), seen) ||
           (next.kind == BRANCH && can_be_used_early(program, load, next.number, behind, seen));
}

/* A conditional branch leaves every step within reach. */
static bool has_fault(const step *program)
{
    for (unsigned at = 0; at < LENGTH; at++) {
        bool seen[LENGTH][SATURATION] = {0};
        if ((program[at].kind == LOAD || program[at].kind == LDS_READ) &&
            can_be_used_early(program, program[at], at + 1, 0, seen))
            return true;
    }
    return false;
}

static bool is_reported(const ir_machine *machine, ir_workspace *workspace, const step *program,
                        bool compiled)
{
    uint32_t words[2 * LENGTH + 1];
    encode(program, words);
    ir_code code = {(const uint8_t *)words, ADDRESS, sizeof words};
    ir_entry entry = {.kind = IR_FRAGMENT, .address = ADDRESS, .compiled = compiled};
    diagnostic_list results = {0};
    checker check = {ir_build(workspace, machine, &code, &entry), machine, &workspace->memory,
                     &results, false};
    g_assert_cmpuint(check.function->gaps.count, ==, 0);
    check_waits(&check);
    arena_free(&results.memory);
    return results.diagnostics.count;
}

static void test_agrees_with_search(void)
{
    amd_mode mode = {.wave_size = 64};
    amd_machine machine;
    ir_workspace workspace = {0};
    unsigned faulty = 0;
    g_assert_true(amd_target_parse("gfx900", &mode.target, NULL));
    amd_machine_init(&machine, mode);
    for (unsigned trial = 0; trial < PROGRAMS; trial++) {
        step program[LENGTH];
        for (step *next = program; next < program + LENGTH; next++) {
            next->kind = (step_kind)g_test_rand_int_range(0, KINDS);
            next->number =
                (unsigned)g_test_rand_int_range(0, next->kind == BRANCH ? LENGTH : REGISTERS);
        }
        bool expected = has_fault(program);
        faulty += expected;
        g_assert_cmpint(is_reported(&machine.ir, &workspace, program, false), ==, expected);
        g_assert_cmpint(is_reported(&machine.ir, &workspace, program, true), ==, expected);
    }
    g_assert_cmpuint(MIN(faulty, PROGRAMS - faulty), >, PROGRAMS / 10);
    ir_workspace_free(&workspace);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/waits/agrees-with-search", test_agrees_with_search);
    return g_test_run();
}
