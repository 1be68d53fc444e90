/* A step that is swept over several waves must leave what it leaves when each wave runs it alone.
 */
#include "emu/sweep.h"
#include "emu/build.h"
#include "emu/group.h"
#include "emu/lanes/numbers.h"
#include "emu/schedule.h"
#include "emu/taint.h"

/* The registers of a small machine. Each is a pair. */
enum { MASK = 0, UNIFORM = 2, FIRST_ROW = 8, ROW_PAIRS = 4, REGISTERS = FIRST_ROW + 2 * ROW_PAIRS };
enum { MOST_WAVES = 9 };

typedef struct {
    ir_machine ir;
    run_machine machine;
    run_launch launch;
    run_worker worker;
    run_group *group;
    GArray *steps;
} fixture;

static void start(run_wave *wave)
{
    run_set_pair(run_words_of(wave, MASK), UINT64_MAX);
}

static void set_up(fixture *self, unsigned lanes, uint32_t waves)
{
    *self = (fixture){
        .ir = {.register_count = REGISTERS},
        .machine = {.ir = &self->ir, .first_row = FIRST_ROW, .lanes = lanes, .start = start},
        .launch = {.grid = {1, 1, 1},
                   .block = {lanes * waves, 1, 1},
                   .wave_count = waves,
                   .waves_in_block = waves},
        .worker = {.launch = &self->launch},
        .steps = g_array_new(FALSE, FALSE, sizeof(run_step))};
    run_launch_init(&self->launch, run_program_new(&self->machine));
    self->group = run_group_new(&self->worker);
    run_group_start(self->group, 0, NULL);
}

static void tear_down(fixture *self)
{
    g_array_unref(self->steps);
    run_group_free(self->group);
    run_launch_free(&self->launch);
}

static run_builder begin_instruction(fixture *self)
{
    run_builder builder = {.program = self->launch.program, .steps = self->steps};
    g_array_set_size(self->steps, 0);
    run_begin(&builder, &(ir_insn){.size = 4});
    return builder;
}

static run_value random_row(unsigned words)
{
    return run_register(FIRST_ROW + 2 * (uint32_t)g_test_rand_int_range(0, ROW_PAIRS), words);
}

/*
 * As an f16, an f32 or half of an f64, it is no NaN: which of two NaNs a result takes may differ
 * between two loops that the host's compiler has made of one expression.
 */
static uint32_t random_word(void)
{
    return (uint32_t)g_test_rand_int() & ~0x04000400U;
}

static run_value random_source(run_builder *builder, unsigned words)
{
    switch (words ? g_test_rand_int_range(0, 6) : -1) {
    case -1:
        return RUN_NONE;
    case 0:
        return run_constant(random_word() | (uint64_t)random_word() << 32);
    case 1:
        return run_register(UNIFORM, words);
    case 2:
        return words == 1 ? run_lane_numbers(builder) : random_row(words);
    default:
        return random_row(words);
    }
}

static void scramble(run_wave *wave)
{
    run_set_pair(run_words_of(wave, UNIFORM), random_word() | (uint64_t)random_word() << 32);
    for (uint32_t reg = FIRST_ROW; reg < REGISTERS; reg++)
        for (unsigned lane = 0; lane < wave->lanes; lane++)
            run_words_of(wave, reg)[lane] = random_word();
}

/* The first and the last wave are left out, and must not change. */
static void compare_operation(fixture *self, lane_op op)
{
    const lane_signature *signature = &lane_signatures[op];
    run_builder builder = begin_instruction(self);
    run_value sources[3];
    for (size_t i = 0; i < 3; i++)
        sources[i] = random_source(&builder, lane_words(signature->sources[i]));
    /* These two index a table with their second source, which is always a format's number. */
    if (op == LANE_f32_of_small || op == LANE_small_of_f64)
        sources[1] = run_constant(SMALL_E5M2_FNUZ);
    run_value result = run_apply(&builder, op, sources[0], sources[1], sources[2]);
    run_assign(&builder, random_row(lane_words(signature->result)), result, MASK);

    run_wave *waves = self->group->waves;
    uint32_t count = self->launch.wave_count;
    for (uint32_t i = 0; i < count; i++)
        scramble(&waves[i]);
    size_t size = count * self->launch.program->wave_stride * sizeof(uint32_t);
    g_autofree void *before = g_memdup2(waves->words, size);
    const run_step *first = &g_array_index(self->steps, run_step, 0),
                   *end = first + self->steps->len;

    for (run_wave *wave = waves + 1; wave < waves + count - 1; wave++)
        for (const run_step *step = first; step < end; step++)
            step->execute(wave, step);
    g_autofree void *one_by_one = g_memdup2(waves->words, size);

    memcpy(waves->words, before, size);
    for (const run_step *step = first; step < end; step++) {
        g_assert_true(run_can_sweep(waves + 1, count - 2, step));
        run_sweep(waves + 1, count - 2, step);
    }
    g_assert_cmpmem(waves->words, size, one_by_one, size);
}

static void test_every_operation(void)
{
    for (unsigned lanes = 32; lanes <= 64; lanes *= 2) {
        for (uint32_t waves = 3; waves <= MOST_WAVES; waves += 3) {
            fixture self;
            set_up(&self, lanes, waves);
            for (lane_op op = 0; op < LANE_OP_COUNT; op++)
                compare_operation(&self, op);
            tear_down(&self);
        }
    }
}

static void test_refusals(void)
{
    enum { WAVES = 4, LANES = 32 };
    fixture self;
    set_up(&self, LANES, WAVES);
    run_builder builder = begin_instruction(&self);
    run_value row = run_register(FIRST_ROW, 1);
    run_assign(&builder, row, APPLY(&builder, add_f32, row, row), MASK);
    run_ballot(&builder, run_register(UNIFORM, 1), row, MASK);
    const run_step *sum = &g_array_index(self.steps, run_step, 0), *ballot = sum + 1;
    run_wave *waves = self.group->waves, *last = &waves[WAVES - 1];
    g_assert_true(run_can_sweep(waves, WAVES, sum));
    g_assert_false(run_can_sweep(waves, WAVES, ballot));

    last->words[MASK] = UINT32_MAX - 1;
    g_assert_false(run_can_sweep(waves, WAVES, sum));
    g_assert_true(run_can_sweep(waves, WAVES - 1, sum));
    last->words[MASK] = UINT32_MAX;

    last->mode = RUN_ROUND_UP;
    g_assert_false(run_can_sweep(waves, WAVES, sum));
    last->mode = 0;

    run_taint_set(last, FIRST_ROW, (run_taint){.undefined = {1, 1}}, UINT64_MAX);
    g_assert_false(run_can_sweep(waves, WAVES, sum));
    tear_down(&self);
}

/* A first-level cache has 64 sets of 64 bytes, so what lies 4 KiB apart competes for one. */
static void test_cache_sets(void)
{
    for (unsigned lanes = 32; lanes <= 64; lanes *= 2) {
        fixture self;
        uint32_t rows_in_page = 4096 / (lanes * sizeof(uint32_t));
        uint64_t sets = 0;
        set_up(&self, lanes, rows_in_page);
        for (uint32_t wave = 0; wave < rows_in_page; wave++)
            for (unsigned lane = 0; lane < lanes; lane++)
                sets |= BIT((uintptr_t)&run_words_of(&self.group->waves[wave], FIRST_ROW)[lane] /
                            64 % 64);
        g_assert_cmphex(sets, ==, UINT64_MAX);
        tear_down(&self);
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/sweep/every-operation", test_every_operation);
    g_test_add_func("/sweep/refusals", test_refusals);
    g_test_add_func("/sweep/cache-sets", test_cache_sets);
    return g_test_run();
}
