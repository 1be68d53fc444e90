/*
 * The order in which a template reads and writes its operands. The compiler takes a statement to
 * read all inputs first, and then to write every output.
 */
#include "inline/dialect.h"
#include "ir/dataflow.h"

/* What has happened to an output on the paths to a place. */
typedef struct {
    const asm_step *writer; /* on some path, or NULL */
    int32_t guard;          /* under which all writes so far were made, or 0 */
} written;

/* An input that is read after an output has been written. */
typedef struct {
    const asm_step *reader, *writer;
    const asm_use *use;
    bool is_likely; /* the two are likely to share a register, whatever the compiler and values */
} clobbering;

typedef struct {
    asm_checker *checker;
    const asm_graph *graph;
    const asm_statement *statement;
    size_t output_count;
    /* These have an item for each output. */
    written *now;
    clobbering *found;
    bool *keeps_value; /* it has "+", and the template reads it before it replaces it */
    bool has_written_input;
} flow;

static char file_of(const flow *self, char letter)
{
    const asm_letter *row = asm_letter_of(self->graph->code->dialect, letter);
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

static bool is_likely_to_share(const flow *self, size_t number, const asm_operand *input)
{
    enum { MOST_LOOKUPS = 24 };
    const asm_statement *statement = self->statement;
    const asm_operand *output = &statement->operands.items[number];
    asm_file *file = self->checker->file;
    if (self->keeps_value[number])
        return statement->operands.count <= MOST_LOOKUPS &&
               asm_operands_are_equal(file, statement, output, input);
    if (!self->graph->code->dialect->shares_only_round_loops)
        return true;
    return output->letter == input->letter && !asm_operand_is_constant(file, statement, input);
}

static void read_input(flow *self, const asm_step *step, const asm_use *use)
{
    const asm_operand *operands = self->statement->operands.items, *input = &operands[use->operand];
    for (size_t i = 0; i < self->output_count; i++) {
        const written *state = &self->now[i];
        bool is_exclusive = state->guard && state->guard == -step->guard;
        if (!state->writer || self->found[i].is_likely || is_exclusive ||
            !can_share(self, &operands[i], input))
            continue;
        bool is_likely = is_likely_to_share(self, i, input);
        if (is_likely || !self->found[i].reader)
            self->found[i] = (clobbering){
                .reader = step, .writer = state->writer, .use = use, .is_likely = is_likely};
    }
}

static void report_input_written(flow *self, const asm_step *step, const asm_use *use)
{
    asm_checker *checker = self->checker;
    asm_diagnostic *diag =
        asm_report(checker, self->statement, RULE_INPUT_WRITTEN, ASM_ERROR,
                   "%s writes %s, which is declared an input: the compiler goes on using that "
                   "register as if it held the old value",
                   step->name, asm_operand_label(self->statement, use->operand, checker->scratch));
    asm_note_operand(checker, diag, self->graph->code, use->operand, use->span, "written");
    diag->fix = "work in a register of your own, or declare the operand an output with \"+\"";
    self->has_written_input = true;
}

static void check_inputs(flow *self, const asm_step *step)
{
    ASM_EACH_USE (use, self->graph->code, step) {
        const asm_operand *operand = &self->statement->operands.items[use->operand];
        if (use->operand < self->output_count || operand->class != ASM_REGISTER)
            continue;
        if (use->access & ASM_READS)
            read_input(self, step, use);
        if (use->access & ASM_WRITES && !operand->is_output && !self->has_written_input)
            report_input_written(self, step, use);
    }
}

static void write_outputs(flow *self, const asm_step *step)
{
    ASM_EACH_USE (use, self->graph->code, step) {
        if (!(use->access & ASM_WRITES) || use->operand >= self->output_count)
            continue;
        written *state = &self->now[use->operand];
        if (!state->writer)
            *state = (written){.writer = step, .guard = step->guard};
        else if (state->guard != step->guard)
            state->guard = 0;
    }
}

static void pass_block(void *data, const ir_block *block, bool report)
{
    flow *self = data;
    IR_EACH_INSN (insn, self->graph->function, block) {
        const asm_part *part = &self->graph->parts[insn->address];
        if (part->kind != ASM_STEP_DONE)
            continue;
        if (report)
            check_inputs(self, part->step);
        write_outputs(self, part->step);
    }
}

static void restore(void *data, const void *stored)
{
    flow *self = data;
    memcpy(self->now, stored, self->output_count * sizeof *self->now);
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    flow *self = data;
    written *known = *stored;
    if (!known) {
        *stored = arena_copy(self->checker->scratch, self->now, self->output_count * sizeof *known);
        return true;
    }

    bool has_changed = false;
    for (size_t i = 0; i < self->output_count; i++) {
        const written *incoming = &self->now[i];
        if (incoming->writer && !known[i].writer) {
            known[i] = *incoming;
            has_changed = true;
        } else if (incoming->writer && known[i].guard && known[i].guard != incoming->guard) {
            known[i].guard = 0;
            has_changed = true;
        }
    }
    return has_changed;
}

static void find_kept_values(flow *self)
{
    const asm_code *code = self->graph->code;
    bool *is_replaced = ARENA_ZEROED(self->checker->scratch, bool, self->output_count);
    ASM_EACH_STEP (step, code) {
        ASM_EACH_USE (use, code, step)
            if (use->operand < self->output_count && use->access & ASM_READS &&
                !is_replaced[use->operand])
                self->keeps_value[use->operand] =
                    self->statement->operands.items[use->operand].is_read;
        ASM_EACH_USE (use, code, step)
            if (use->operand < self->output_count && use->access & ASM_WRITES && !step->guard)
                is_replaced[use->operand] = true;
    }
}

static asm_diagnostic *report_early_clobber(const flow *self, size_t number)
{
    asm_checker *checker = self->checker;
    const asm_code *code = self->graph->code;
    const clobbering *found = &self->found[number];
    asm_level level = ASM_ERROR;
    const char *when = "";
    if (code->dialect->shares_only_round_loops) {
        level = ASM_WARNING;
        when = ", as when the result comes back round a loop";
    }
    if (self->keeps_value[number])
        when = " if they hold the same value";

    asm_diagnostic *diag = asm_report(
        checker, self->statement, RULE_EARLY_CLOBBER,
        found->is_likely ? level : ASM_PEDANTIC_WARNING,
        "%s is written before %s is read, and has no \"&\": the compiler may give both one "
        "register%s, and %s then reads the new value",
        asm_operand_label(self->statement, number, checker->scratch),
        asm_operand_label(self->statement, found->use->operand, checker->scratch), when,
        found->reader->name);
    ASM_EACH_USE (use, code, found->writer) {
        if (use->operand == number && use->access & ASM_WRITES) {
            asm_note_operand(checker, diag, code, number, use->span, "written");
            break;
        }
    }
    asm_note_operand(checker, diag, code, found->use->operand, found->use->span, "read");
    return diag;
}

/* One finding repairs all the outputs. Its message names the one most likely to be clobbered. */
static void report_early_clobbers(const flow *self)
{
    asm_diagnostic *diag = NULL;
    for (int likely = 1; likely >= 0; likely--) {
        for (size_t i = 0; i < self->output_count; i++) {
            if (!self->found[i].reader || self->found[i].is_likely != likely)
                continue;
            diag = diag ? diag : report_early_clobber(self, i);
            bool is_read = strchr(self->statement->operands.items[i].constraint, '+');
            asm_advise_modifier((asm_repair){diag, self->statement, self->checker->memory}, i,
                                is_read ? "+&" : "=&");
        }
    }
}

void asm_check_flow(asm_checker *self, const asm_graph *graph)
{
    static const ir_dataflow problem = {.restore = restore, .step = pass_block, .join = join};
    enum { MOST_STATES = 1 << 22 };
    const asm_statement *statement = graph->code->statement;
    size_t count = statement->output_count;
    if (!graph->code->uses.count)
        return;
    if (count * graph->function->block_count > MOST_STATES) {
        asm_report(self, statement, RULE_UNFOLLOWED, ASM_NOTE,
                   "this asm statement has too many outputs and branches for the order of its "
                   "reads and writes to be followed");
        return;
    }

    flow state = {.checker = self,
                  .graph = graph,
                  .statement = statement,
                  .output_count = count,
                  .now = ARENA_ZEROED(self->scratch, written, count),
                  .found = ARENA_ZEROED(self->scratch, clobbering, count),
                  .keeps_value = ARENA_ZEROED(self->scratch, bool, count)};
    find_kept_values(&state);
    ir_solve(graph->function, &problem, &state, self->scratch);
    report_early_clobbers(&state);
}
