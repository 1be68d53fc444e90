/*
 * The static checks, the emulator and the timing model must agree on which wait completes which
 * operation. Each is given the same random sequence, made from the rows of a real machine: one
 * operation in it is marked, and the last instruction touches that operation's register.
 */
#include "analysis/check.h"
#include "emu/commit_groups.h"
#include "emu/flight.h"
#include "emu/order/knowledge.h"
#include "ir/build.h"
#include "isa/amdgpu/machine.h"
#include "isa/nvidia/common/queues.h"
#include "isa/nvidia/sass/lower.h"
#include "timing/engine.h"

enum { TRIALS = 1500, LONGEST = 40, KINDS_IN_A_TRIAL = 3, ADDRESS = 0x1000, REGISTER = 300 };

typedef enum { OPERATION, MARKED, COMMIT, WAIT, USE, END } step_kind;

/* These four bytes are also the machine code of the step. */
typedef struct {
    uint8_t kind, queue, counter, count;
} step;

typedef struct {
    step steps[LONGEST + 2];
    unsigned marked, use; /* indices */
} sequence;

static void decode(const ir_machine *machine, const uint8_t *bytes, size_t size, uint32_t address,
                   ir_insn *insn, ir_operand operands[IR_MAX_OPERANDS])
{
    step from;
    memcpy(&from, bytes, MIN(size, sizeof from));
    const ir_queue *row = &machine->queues[from.queue];
    *insn = (ir_insn){.operands = operands,
                      .operand_count = from.kind == MARKED || from.kind == USE,
                      .address = address,
                      .size = sizeof from,
                      .flow = from.kind == END ? IR_END : IR_NEXT};
    *operands = (ir_operand){.reg = REGISTER, .count = 1, .halves = IR_BOTH_HALVES};
    operands->access = (from.kind == MARKED) == row->holds_results ? IR_WRITE : IR_READ;
    insn->roles = operands->roles = from.kind == MARKED && !row->holds_results ? IR_HELD : 0;

    bool is_operation = from.kind == OPERATION || from.kind == MARKED;
    if (is_operation)
        insn->queues = BIT(from.queue);
    if (from.kind == COMMIT || (is_operation && row->completion & IR_BY_SCOREBOARD))
        insn->result_counters = BIT(from.counter);
    if (from.kind == WAIT) {
        insn->flags = IR_WAITS;
        memset(insn->waits, IR_NO_WAIT, sizeof insn->waits);
        insn->waits[from.counter] = from.count;
    }
}

static unsigned below(unsigned limit)
{
    return (unsigned)g_test_rand_int_range(0, (int)limit);
}

/* An operation on a commit group shows in the emulator only by its track. */
static uint8_t random_queue(const ir_machine *machine)
{
    for (;;) {
        const ir_queue *row = &machine->queues[below(machine->queue_count)];
        if (row->completion & IR_BY_COMMIT_GROUP ? row->track : row->completion & IR_BY_COUNT)
            return (uint8_t)(row - machine->queues);
    }
}

/* Some have hardly a wait, so that counters fill up. */
static sequence random_sequence(const ir_machine *machine)
{
    uint8_t queues[KINDS_IN_A_TRIAL];
    for (size_t i = 0; i < KINDS_IN_A_TRIAL; i++)
        queues[i] = i && below(2) ? queues[0] : random_queue(machine);
    unsigned steps_to_a_wait = below(3) ? 4 : LONGEST;

    sequence made = {.use = 2 + below(LONGEST - 1)};
    made.marked = below(made.use);
    for (unsigned i = 0; i < made.use; i++) {
        uint8_t queue = queues[below(KINDS_IN_A_TRIAL)];
        const ir_queue *row = &machine->queues[queue];
        step *next = &made.steps[i];
        *next = (step){.kind = OPERATION, .queue = queue, .counter = row->counter};
        if (row->completion & IR_BY_SCOREBOARD)
            next->counter = (uint8_t)below(2);

        if (i == made.marked) {
            next->kind = MARKED;
        } else if (!below(steps_to_a_wait)) {
            next->kind = WAIT;
            next->count = (uint8_t)below(4);
        } else if (row->completion & IR_BY_COMMIT_GROUP && below(2)) {
            next->kind = COMMIT;
        }
    }
    made.steps[made.use] = (step){.kind = USE, .queue = made.steps[made.marked].queue};
    made.steps[made.use + 1] = (step){.kind = END};
    return made;
}

static bool check_finds_it_complete(const ir_function *function, arena *scratch)
{
    const ir_machine *machine = function->machine;
    diagnostic_list results = {0};
    checker check = {
        .function = function, .machine = machine, .scratch = scratch, .results = &results};
    if (machine->queues->completion & IR_BY_SCOREBOARD)
        check_scoreboards(&check);
    else
        check_waits(&check);
    arena_free(&results.memory);
    return !results.diagnostics.count;
}

/* Takes one wave through the steps that a front end would make of the instructions. */
static bool emulator_completes_it(const ir_function *function, const sequence *given, arena *memory)
{
    run_machine machine = {.ir = function->machine};
    run_derive_tracks(&machine);
    run_program program = {.machine = &machine};
    run_worker worker = {0};
    run_group group = {.worker = &worker};
    run_launch launch = {0};
    run_wave wave = {.program = &program,
                     .launch = &launch,
                     .group = &group,
                     .all_lanes = 1,
                     .live_lanes = 1,
                     .words = (uint32_t[]){1, 0},
                     .busy = ARENA_ZEROED(memory, uint16_t, machine.ir->register_count),
                     .queues = ARENA_ZEROED(memory, run_queue, machine.ir->queue_count)};
    run_order_start_wave(&wave);

    run_insn insns[LONGEST];
    run_step steps[LONGEST];
    for (unsigned i = 0; i < given->use; i++) {
        insns[i] = (run_insn){.effects = function->insns[i]};
        steps[i] = (run_step){.insn = &insns[i]};
        group.time = i;
        if (given->steps[i].kind == WAIT)
            run_wait_step(&wave, &steps[i]);
        if (insns[i].effects.queues & machine.counted_queues)
            run_send(&wave, run_prepare(&wave, &steps[i]));
        group.time = i + 1;
        run_commit_groups_step(&wave, &steps[i]);
    }

    unsigned queue = given->steps[given->marked].queue;
    uint32_t complete_until =
        machine.grouped_queues >> queue & 1
            ? run_own_time(&wave, wave.cohorts, machine.ir->queues[queue].track)
            : run_landed_until(&wave, queue);
    arena_free(&worker.memory);
    arena_free(&group.memory);
    return complete_until > given->marked;
}

/* Only the marked operation takes any time, and a commit on its counter lasts as long as it does.
 */
static bool timing_waits_for_it(const ir_function *function, const sequence *given, arena *memory)
{
    static const timing_op quick = {.latency = 1}, slow = {.latency = 1e4, .frees = 1e4};
    static const timing_op commit = {.latency = 1, .drains = 1};
    timing_insn insns[LONGEST + 1];
    timing_step steps[LONGEST + 1];
    for (unsigned i = 0; i <= given->use; i++) {
        const step *from = &given->steps[i];
        insns[i] =
            (timing_insn){.effects = &function->insns[i],
                          .op = from->kind == MARKED ? &slow : &quick,
                          .role = from->kind == MARKED ? TIMING_LOAD : TIMING_PLAIN,
                          .raised = ir_counters_raised(function->machine, &function->insns[i])};
        if (from->kind == COMMIT && from->counter == given->steps[given->marked].counter)
            insns[i].op = &commit;
        steps[i] = (timing_step){.insn = i, .passes = 1};
    }

    timing_gpu gpu = {.schedulers = 1};
    timing_code code = {.insns = insns, .count = given->use + 1, .machine = function->machine};
    timing_path path = {.steps = {.items = steps, .count = code.count}};
    timing_simulate(&(timing_model){.gpu = &gpu, .code = &code}, &path, 1, 1, memory);
    return steps[given->use].issued >= steps[given->marked].done;
}

/* If so, the timing model picks one of the orders that are possible, and the others pick none. */
static bool may_be_overtaken(const ir_machine *machine, const sequence *given)
{
    const step *marked = &given->steps[given->marked];
    const ir_queue *row = &machine->queues[marked->queue];
    for (const step *later = marked + 1; later < given->steps + given->use; later++) {
        if (later->kind == OPERATION && later->counter == marked->counter &&
            !(row->completion & IR_BY_COMMIT_GROUP) && !(row->ordered_with >> later->queue & 1))
            return true;
    }
    return false;
}

static const char *no_mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    (void)machine, (void)insn, (void)memory;
    return "operation";
}

static const char *no_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                arena *memory)
{
    (void)machine, (void)reg, (void)count, (void)memory;
    return "register";
}

static void assert_agreement(ir_machine *machine)
{
    machine->register_count = MAX(machine->register_count, REGISTER + 1);
    machine->instruction_alignment = sizeof(step);
    machine->decode = decode;
    machine->refine = NULL;
    machine->dialect = machine;
    machine->mnemonic = no_mnemonic;
    machine->spell_registers = no_registers;

    ir_workspace workspace = {0};
    unsigned complete_count = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        sequence given = random_sequence(machine);
        ir_code code = {(const uint8_t *)given.steps, ADDRESS, (given.use + 2) * sizeof(step)};
        ir_entry entry = {.kind = IR_FRAGMENT, .address = ADDRESS, .compiled = true};
        const ir_function *function = ir_build(&workspace, machine, &code, &entry);
        bool is_complete = check_finds_it_complete(function, &workspace.memory);
        complete_count += is_complete;

        /* The emulator runs no instruction set that has scoreboards. */
        if (!(machine->queues->completion & IR_BY_SCOREBOARD))
            g_assert_cmpint(emulator_completes_it(function, &given, &workspace.memory), ==,
                            is_complete);
        if (is_complete || !may_be_overtaken(machine, &given))
            g_assert_cmpint(timing_waits_for_it(function, &given, &workspace.memory), ==,
                            is_complete);
    }
    g_assert_cmpuint(MIN(complete_count, TRIALS - complete_count), >, TRIALS / 10);
    ir_workspace_free(&workspace);
}

static void test_counters(const void *target)
{
    amd_mode mode = {.wave_size = 64};
    amd_machine machine;
    g_assert_true(amd_target_parse(target, &mode.target, NULL));
    amd_machine_init(&machine, mode);
    assert_agreement(&machine.ir);
}

static void test_scoreboards(void)
{
    arena memory = {0};
    sass_function empty = {0};
    sass_machine machine;
    sass_lower(&machine, &empty, &memory);
    assert_agreement(&machine.ir);
    arena_free(&memory);
}

/* The wait check follows registers, so here each copy has a result. */
static void test_commit_groups(void)
{
    ir_machine machine = {0};
    nv_add_queues(&machine);
    for (unsigned queue = 0; queue < machine.queue_count; queue++)
        machine.queues[queue].holds_results = !machine.queues[queue].holds_sources;
    assert_agreement(&machine);
}

/* From the PTX manual: after three commits, wait_group 1 completes the first two groups. */
static void test_which_wait(void)
{
    arena memory = {0};
    ir_machine machine = {0};
    nv_add_queues(&machine);
    const ir_queue *copy = &machine.queues[NV_COPY_QUEUE];
    g_assert_true(ir_count_completes(copy, 1, 3) && ir_count_completes(copy, 1, 2));
    g_assert_false(ir_count_completes(copy, 1, 1) || ir_count_completes(copy, 0, 0));
    g_assert_false(ir_count_completes(&machine.queues[NV_SIGNALLED_QUEUE], 0, 3));

    g_assert_cmpstr(ir_spell_wait_for(&machine, NV_COPY_QUEUE, 2, &memory), ==,
                    "cp.async.wait_group 1;");
    g_assert_cmpstr(ir_spell_wait_for(&machine, NV_COPY_QUEUE, 0, &memory), ==,
                    "cp.async.wait_all;");
    g_assert_null(ir_spell_wait_for(&machine, NV_SIGNALLED_QUEUE, 1, &memory));
    arena_free(&memory);
}

/* Tensor memory needs rows and nothing else. These follow section 9.7.16.6 of PTX 9.1. */
static void test_tensor_memory_is_rows(void)
{
    enum { MMA, COPY, LOAD, STORE, QUEUES };
    enum { MMA_TRACK = 1, COPY_TRACK, LOAD_TRACK, STORE_TRACK };
    enum { LOAD_COUNTER = IR_MAX_COUNTERS - 2, STORE_COUNTER };
    static const ir_queue rows[QUEUES] = {
        [MMA] = {"tcgen05.mma", .completion = IR_BY_MBARRIER_ARRIVAL, .track = MMA_TRACK,
                 .proxy = IR_ASYNC_PROXY, .is_copy = true},
        [COPY] = {"tcgen05.cp", .completion = IR_BY_MBARRIER_ARRIVAL, .ordered_with = BIT(MMA),
                  .track = COPY_TRACK, .proxy = IR_ASYNC_PROXY, .is_copy = true},
        [LOAD] = {"tcgen05.ld", .completion = IR_BY_COUNTER, .counter = LOAD_COUNTER,
                  .track = LOAD_TRACK, .is_copy = true},
        [STORE] = {"tcgen05.st", .completion = IR_BY_COUNTER, .counter = STORE_COUNTER,
                   .track = STORE_TRACK, .is_copy = true}};

    ir_insn wait_for_loads = {.flags = IR_WAITS};
    memset(wait_for_loads.waits, IR_NO_WAIT, sizeof wait_for_loads.waits);
    wait_for_loads.waits[LOAD_COUNTER] = 0;
    for (unsigned queue = 0; queue < QUEUES; queue++)
        g_assert_cmpint(ir_insn_completes(rows, queue, &wait_for_loads, 0), ==, queue == LOAD);
    g_assert_false(ir_holds(&rows[LOAD], &(ir_operand){.access = IR_WRITE}));

    ir_machine described = {0};
    ir_set_queues(&described, rows, QUEUES);
    run_machine machine = {.ir = &described};
    run_derive_tracks(&machine);
    g_assert_cmpuint(machine.proxy_tracks, ==, BIT(MMA_TRACK) | BIT(COPY_TRACK));
    g_assert_cmpuint(machine.followers[COPY_TRACK], ==, BIT(MMA_TRACK));
    g_assert_cmpuint(machine.followers[MMA_TRACK], ==, 0);
    g_assert_false(machine.followers[LOAD_TRACK] & BIT(STORE_TRACK));
}

int main(int count, char **words)
{
    static const char *const targets[] = {"gfx600", "gfx900", "gfx1030", "gfx1201"};
    g_test_init(&count, &words, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *name = g_strconcat("/async/counters/", targets[i], NULL);
        g_test_add_data_func(name, targets[i], test_counters);
    }
    g_test_add_func("/async/scoreboards", test_scoreboards);
    g_test_add_func("/async/commit-groups", test_commit_groups);
    g_test_add_func("/async/which-wait", test_which_wait);
    g_test_add_func("/async/tensor-memory-is-rows", test_tensor_memory_is_rows);
    return g_test_run();
}
