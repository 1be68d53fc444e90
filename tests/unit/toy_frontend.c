/*
 * A whole front end, for a made-up instruction set, which the loader is given in place of the
 * library's. It gets the check of waits from the description of its one kind of load.
 *
 * A program has one instruction on each line: "load rN", "use rN", "wait N" or "end".
 */
#include "analysis/check.h"
#include "api/load.h"

typedef enum { LOAD, USE, WAIT, END, OPCODE_COUNT } toy_opcode;

static const char *const mnemonics[OPCODE_COUNT] = {"load", "use", "wait", "end"};

enum { REGISTER_COUNT = 10 };

typedef struct {
    code_unit unit;
    const text_file *text;
    ir_insn *insns; /* the address of each is the number of its line */
} toy_unit;

static const frontend toy_frontend;

/* The machine */

static const char *mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    (void)machine;
    (void)memory;
    return mnemonics[insn->opcode];
}

static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    (void)machine;
    (void)count;
    return arena_printf(memory, "r%u", reg);
}

static const char *spell_wait(const ir_machine *machine, const uint8_t waits[IR_MAX_COUNTERS],
                              arena *memory)
{
    (void)machine;
    return arena_printf(memory, "wait %u", waits[0]);
}

static const ir_machine toy_machine = {
    .register_count = REGISTER_COUNT,
    .uniform_count = REGISTER_COUNT,
    .counters = {{.name = "loads", .maximum = 9}},
    .queues = {{.operation = "load",
                .completion = IR_BY_COUNTER,
                .ordered_with = 1,
                .lands_before = 1,
                .holds_results = true}},
    .queue_count = 1,
    .mnemonic = mnemonic,
    .spell_registers = spell_registers,
    .spell_wait = spell_wait,
};

/* Loading */

static bool lower(ir_insn *insn, const char *line, arena *memory)
{
    while (insn->opcode < OPCODE_COUNT && !g_str_has_prefix(line, mnemonics[insn->opcode]))
        insn->opcode++;
    unsigned number = text_first_number(line);
    if (insn->opcode == OPCODE_COUNT || number >= REGISTER_COUNT)
        return false;

    if (insn->opcode == END) {
        insn->flow = IR_END;
    } else if (insn->opcode == WAIT) {
        insn->flags = IR_WAITS;
        memset(insn->waits, IR_NO_WAIT, sizeof insn->waits);
        insn->waits[0] = (uint8_t)number;
    } else {
        ir_operand operand = {.reg = number,
                              .count = 1,
                              .access = insn->opcode == LOAD ? IR_WRITE : IR_READ,
                              .halves = IR_BOTH_HALVES};
        insn->operands = arena_copy(memory, &operand, sizeof operand);
        insn->operand_count = 1;
        insn->queues = insn->opcode == LOAD;
    }
    return true;
}

static bool load_text(job *owner, code_part *code)
{
    static const code_unit_type type = {.frontend = &toy_frontend, .size = sizeof(toy_unit)};
    toy_unit *self = code_unit_new(&type, code->path, code->order, NULL);
    arena *memory = &self->unit.memory;
    self->text = text_split(memory, code->path, (const char *)code->bytes, code->size, NULL);
    bool is_read = self->text && self->text->line_count;
    self->insns = is_read ? ARENA_ZEROED(memory, ir_insn, self->text->line_count) : NULL;
    for (uint32_t i = 0; is_read && i < self->text->line_count; i++) {
        self->insns[i] = (ir_insn){.address = i + 1, .size = 1};
        is_read = lower(&self->insns[i], self->text->lines[i], memory);
    }

    owner->has_code |= is_read;
    if (is_read)
        owner->visit(owner, &self->unit);
    else
        findings_add_failure(owner->found, code->order, code->path, "this is no toy program");
    code_unit_unref(&self->unit);
    return is_read;
}

static text_claim claim(const job *owner, const text_sample *sample)
{
    (void)owner;
    return sample->has_own_ending ? CLAIM_LIKELY : CLAIM_NONE;
}

static const code_reader toy_reader = {
    .frontend = &toy_frontend,
    .endings = (const name_ending[]){{".toy", NAMED_LANGUAGE}, {0}},
    .claim = claim,
    .load_text = load_text,
};

/* Checking */

static void check(job *owner, code_unit *unit)
{
    const toy_unit *self = (const toy_unit *)unit;
    arena memory = {0};
    diagnostic_list results = {0};
    ir_listing listing = {.insns = self->insns, .count = self->text->line_count};
    ir_entry entry = {.kind = IR_FRAGMENT, .address = 1};
    check_waits(&(checker){.function = ir_build_listing(&listing, &toy_machine, &entry, &memory),
                           .machine = &toy_machine,
                           .scratch = &memory,
                           .results = &results});

    for (size_t i = 0; i < results.diagnostics.count; i++) {
        const diagnostic *diag = &results.diagnostics.items[i];
        ifl_place place = {.file = unit->path, .line = diag->at.address, .column = 1};
        ifl_finding finding = diagnostic_finding(diag, NULL, place, NULL, 0);
        findings_add(owner->found, unit->order, &finding);
    }
    arena_free(&results.memory);
    arena_free(&memory);
}

static const frontend toy_frontend = {.reader = &toy_reader, .check = check};

/* The tests */

static void check_unit(job *owner, code_unit *unit)
{
    unit->frontend->check(owner, unit);
}

static ifl_report *check_with_toy(const char *path, const char *text)
{
    static const frontend *const only_toy[] = {&toy_frontend, NULL};
    ifl_input input = {.path = path, .data = text, .size = strlen(text)};
    return job_run_with(&(job){.visit = check_unit}, only_toy, &input, 1, NULL);
}

static void test_weak_wait_is_found(void)
{
    ifl_report *report =
        check_with_toy("k.toy", "load r0\nload r1\nload r2\nwait 2\nuse r1\nend\n");
    g_assert_cmpuint(report->failure_count, ==, 0);
    g_assert_cmpuint(report->finding_count, ==, 1);
    g_assert_cmpstr(report->findings->rule, ==, "wait/early-read");
    g_assert_cmpuint(report->findings->place.line, ==, 5);
    g_assert_nonnull(strstr(report->findings->message, "r1"));
    g_assert_cmpstr(report->findings->fix_code, ==, "wait 1");
    ifl_report_free(report);
}

static void test_right_wait_is_clean(void)
{
    ifl_report *report =
        check_with_toy("k.toy", "load r0\nload r1\nload r2\nwait 1\nuse r1\nend\n");
    g_assert_cmpuint(report->summary.files, ==, 1);
    g_assert_cmpuint(report->failure_count + report->finding_count, ==, 0);
    ifl_report_free(report);
}

static void test_no_other_set_is_known(void)
{
    ifl_report *report =
        check_with_toy("k.ptx", ".version 8.0\n.target sm_90\n.entry k() { ret; }\n");
    g_assert_cmpuint(report->failure_count, ==, 1);
    g_assert_cmpstr(report->failures->message, ==, "found no GPU code");
    ifl_report_free(report);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/toy/weak-wait-is-found", test_weak_wait_is_found);
    g_test_add_func("/toy/right-wait-is-clean", test_right_wait_is_clean);
    g_test_add_func("/toy/no-other-set-is-known", test_no_other_set_is_known);
    return g_test_run();
}
