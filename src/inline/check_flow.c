/*
 * The order in which a template reads and writes its operands. The compiler takes a statement to
 * read all inputs first, and then to write every output.
 */
#include "inline/dialect.h"

typedef struct {
    const asm_step *writer; /* on some path, or NULL */
    int32_t guard;          /* under which all writes so far were made, or 0 */
    bool is_set;            /* on every path */
} written;

typedef struct {
    const asm_step *step, *writer;
    const asm_use *use;
} witness;

/* What is wrong with an operand. */
typedef struct {
    witness overwritten, read_unset, clobbers;
    bool is_read_first;
    bool clobbers_likely; /* and not only with some compilers, or for some values */
} faults;

typedef struct {
    asm_file *file;
    const asm_code *code;
    const asm_operand *operands;
    size_t count, output_count;
    written *now;
    written **at_label;
    faults *found;
    bool is_reached, has_changed;
    arena *scratch;
} flow;

static char file_of(const flow *self, char letter)
{
    const asm_letter *row = asm_letter_of(self->code->dialect, letter);
    if (row)
        return row->file;
    return letter;
}

static bool can_share(const flow *self, const asm_operand *output, const asm_operand *input)
{
    if (output->class != ASM_REGISTER || output->is_early || output->letter == '{')
        return false;
    for (const char *letter = input->constraint; *letter; letter++)
        if (file_of(self, *letter) == file_of(self, output->letter))
            return true;
    return false;
}

static bool is_likely_to_share(const flow *self, size_t output, const asm_operand *input)
{
    enum { MOST_LOOKUPS = 24 };
    if (self->operands[output].is_read && self->found[output].is_read_first)
        return self->count <= MOST_LOOKUPS &&
               asm_operands_are_equal(self->file, self->code->statement, &self->operands[output],
                                      input);
    return !self->code->dialect->shares_only_round_loops ||
           (self->operands[output].letter == input->letter &&
            !asm_operand_is_constant(self->file, self->code->statement, input));
}

static void read_input(flow *self, const asm_step *step, const asm_use *use)
{
    const asm_operand *input = &self->operands[use->operand];
    for (size_t i = 0; i < self->output_count; i++) {
        const written *state = &self->now[i];
        faults *found = &self->found[i];
        if (!state->writer || found->clobbers_likely ||
            (state->guard && state->guard == -step->guard) ||
            !can_share(self, &self->operands[i], input))
            continue;
        found->clobbers_likely = is_likely_to_share(self, i, input);
        if (found->clobbers_likely || !found->clobbers.step)
            found->clobbers = (witness){step, state->writer, use};
    }
}

static void read_operands(flow *self, const asm_step *step)
{
    ASM_EACH_USE (use, self->code, step) {
        const written *state = &self->now[use->operand];
        faults *found = &self->found[use->operand];
        if (!(use->access & ASM_READS) || self->operands[use->operand].class != ASM_REGISTER)
            continue;
        if (use->operand >= self->output_count) {
            read_input(self, step, use);
        } else if (!state->is_set && !(state->guard && state->guard == step->guard)) {
            found->is_read_first = true;
            if (!found->read_unset.step)
                found->read_unset = (witness){step, state->writer, use};
        }
    }
}

static void write_operands(flow *self, const asm_step *step)
{
    ASM_EACH_USE (use, self->code, step) {
        written *state = &self->now[use->operand];
        if (!(use->access & ASM_WRITES))
            continue;
        if (!self->found[use->operand].overwritten.step)
            self->found[use->operand].overwritten = (witness){step, step, use};
        state->is_set |= !step->guard || state->guard == -step->guard;
        state->guard = !state->writer || state->guard == step->guard ? step->guard : 0;
        state->writer = state->writer ? state->writer : step;
    }
}

static void merge_into(flow *self, size_t label)
{
    written *kept = self->at_label[label];
    if (!kept) {
        self->at_label[label] = arena_copy(self->scratch, self->now, self->count * sizeof *kept);
        self->has_changed = true;
        return;
    }
    for (size_t i = 0; i < self->output_count; i++) {
        const written *other = &self->now[i];
        written both = {kept[i].writer ? kept[i].writer : other->writer,
                        kept[i].guard == other->guard ? other->guard : 0,
                        kept[i].is_set && other->is_set};
        self->has_changed |= both.writer != kept[i].writer || both.is_set != kept[i].is_set;
        kept[i] = both;
    }
}

static void walk(flow *self)
{
    const asm_code *code = self->code;
    memset(self->now, 0, self->count * sizeof *self->now);
    self->is_reached = true;
    self->has_changed = false;
    ASM_EACH_STEP (step, code) {
        size_t index = (size_t)(step - code->steps.items);
        if (!step->name && self->is_reached)
            merge_into(self, index);
        if (!step->name && self->at_label[index]) {
            memcpy(self->now, self->at_label[index], self->count * sizeof *self->now);
            self->is_reached = true;
        }
        if (!self->is_reached)
            continue;
        read_operands(self, step);
        write_operands(self, step);
        if (step->target != ASM_NEVER)
            merge_into(self, step->target);
        /* A jump whose labels are not known may lead to what follows. */
        if (!step->guard && (step->effects & EFFECT_ENDS || step->target != ASM_NEVER))
            self->is_reached = false;
    }
}

typedef struct {
    asm_checker *checker;
    const asm_code *code;
    asm_diagnostic *diagnostics[RULE_COUNT]; /* one for all the operands that share a fault */
} reporter;

static const char *label_of(const reporter *self, size_t operand)
{
    return asm_operand_label(self->code->statement, operand, self->checker->scratch);
}

static void note_use(const reporter *self, asm_diagnostic *diag, const asm_use *use,
                     const char *deed)
{
    asm_note_at(self->checker, diag, asm_span_spot(self->code, use->span),
                arena_printf(self->checker->scratch, "%s here", deed), "%s is %s here",
                label_of(self, use->operand), deed);
}

static void change_modifier(reporter *self, rule_id rule, size_t number, const char *modifier)
{
    const asm_statement *statement = self->code->statement;
    const asm_operand *output = &statement->operands.items[number];
    asm_diagnostic *diag = self->diagnostics[rule];
    arena *memory = self->checker->memory;
    const char *now = output->constraint, *rest = now + strspn(now, "=+");
    asm_set_modifier((asm_repair){diag, statement, memory}, output, modifier);
    if (!diag->fix)
        diag->fix =
            arena_printf(memory, "declare %s as \"%s%s\"", label_of(self, number), modifier, rest);
    else if (!strstr(diag->fix, "likewise"))
        diag->fix =
            arena_printf(memory, "%s, and the outputs that share the fault likewise", diag->fix);
}

static void report_input_written(reporter *self, size_t number, witness write)
{
    if (self->diagnostics[RULE_INPUT_WRITTEN])
        return;
    asm_diagnostic *diag = self->diagnostics[RULE_INPUT_WRITTEN] =
        asm_report(self->checker, self->code->statement, RULE_INPUT_WRITTEN, ASM_ERROR,
                   "%s writes %s, which is declared an input: the compiler goes on using that "
                   "register as if it held the old value",
                   write.step->name, label_of(self, number));
    note_use(self, diag, write.use, "written");
    diag->fix = "work in a register of your own, or declare the operand an output with \"+\"";
}

static void report_output_read(reporter *self, size_t number, witness read)
{
    if (!self->diagnostics[RULE_OUTPUT_READ]) {
        asm_diagnostic *diag = self->diagnostics[RULE_OUTPUT_READ] = asm_report(
            self->checker, self->code->statement, RULE_OUTPUT_READ,
            read.writer ? ASM_WARNING : ASM_ERROR,
            "%s reads %s%s, but \"=\" says that its old value is not needed: the compiler may drop "
            "that value, and the template then reads garbage",
            read.step->name, label_of(self, number),
            read.writer ? " where it may be unwritten" : "");
        note_use(self, diag, read.use, "read");
    }
    change_modifier(self, RULE_OUTPUT_READ, number, "+");
}

static void report_output_unset(reporter *self, size_t number, witness write)
{
    const asm_statement *statement = self->code->statement;
    if (!write.step && asm_is_dummy(self->checker, self->code, &statement->operands.items[number]))
        return;
    if (!self->diagnostics[RULE_OUTPUT_UNSET]) {
        asm_diagnostic *diag = self->diagnostics[RULE_OUTPUT_UNSET] =
            asm_report(self->checker, statement, RULE_OUTPUT_UNSET, ASM_WARNING,
                       write.step ? "%s is written only under a condition, but \"=\" lets the "
                                    "compiler drop its old value: otherwise it holds garbage"
                                  : "%s is never written, and \"=\" lets the compiler drop its old "
                                    "value: it holds garbage afterwards",
                       label_of(self, number));
        if (write.step)
            note_use(self, diag, write.use, "written");
        else
            diag->fix = "write it in the template, or remove it";
    }
    if (write.step)
        change_modifier(self, RULE_OUTPUT_UNSET, number, "+");
}

static void report_early_clobber(reporter *self, size_t number, const faults *found)
{
    const asm_statement *statement = self->code->statement;
    const asm_operand *output = &statement->operands.items[number];
    bool shares_freely = !self->code->dialect->shares_only_round_loops;
    bool needs_equal_values = output->is_read && found->is_read_first;
    asm_level level = !found->clobbers_likely ? ASM_PEDANTIC_WARNING
                      : shares_freely         ? ASM_ERROR
                                              : ASM_WARNING;
    asm_diagnostic **diag = &self->diagnostics[RULE_EARLY_CLOBBER];
    if (!*diag) {
        *diag = asm_report(
            self->checker, statement, RULE_EARLY_CLOBBER, level,
            "%s is written before %s is read, and has no \"&\": the compiler may give both one "
            "register%s, and %s then reads the new value",
            label_of(self, number), label_of(self, found->clobbers.use->operand),
            needs_equal_values ? " if they hold the same value"
            : shares_freely    ? ""
                               : ", as when the result comes back round a loop",
            found->clobbers.step->name);
        ASM_EACH_USE (use, self->code, found->clobbers.writer) {
            if (use->operand == number && use->access & ASM_WRITES) {
                note_use(self, *diag, use, "written");
                break;
            }
        }
        note_use(self, *diag, found->clobbers.use, "read");
    }
    change_modifier(self, RULE_EARLY_CLOBBER, number,
                    strchr(output->constraint, '+') ? "+&" : "=&");
}

static void report(reporter *self, const flow *done)
{
    const asm_statement *statement = self->code->statement;
    for (size_t i = 0; i < done->count; i++) {
        const asm_operand *operand = &done->operands[i];
        const faults *found = &done->found[i];
        if (operand->class != ASM_REGISTER || operand->is_output != (i < done->output_count))
            continue;
        if (!operand->is_output && found->overwritten.step)
            report_input_written(self, i, found->overwritten);
        else if (!operand->is_read && found->read_unset.step)
            report_output_read(self, i, found->read_unset);
        else if (!operand->is_read && done->is_reached && !done->now[i].is_set &&
                 operand->letter != '{' && (found->overwritten.step || !statement->is_partial))
            report_output_unset(self, i, found->overwritten);
    }
    /* One finding repairs all outputs, and speaks of the likeliest. */
    for (int likely = 1; likely >= 0; likely--)
        for (size_t i = 0; i < done->output_count; i++)
            if (done->found[i].clobbers.step && done->found[i].clobbers_likely == likely)
                report_early_clobber(self, i, &done->found[i]);
}

void asm_check_flow(asm_checker *self, const asm_code *code)
{
    /* Each pass carries facts round one more loop. */
    enum { MOST_PASSES = 16 };
    const asm_statement *statement = code->statement;
    size_t count = statement->operands.count;
    if (!count || !code->steps.count)
        return;
    flow state = {.file = self->file,
                  .code = code,
                  .operands = statement->operands.items,
                  .count = count,
                  .output_count = statement->output_count,
                  .now = ARENA_ARRAY(self->scratch, written, count),
                  .at_label = ARENA_ZEROED(self->scratch, written *, code->steps.count),
                  .found = ARENA_ZEROED(self->scratch, faults, count),
                  .has_changed = true,
                  .scratch = self->scratch};
    for (int pass = 0; state.has_changed && pass < MOST_PASSES; pass++)
        walk(&state);
    report(&(reporter){self, code}, &state);
}
