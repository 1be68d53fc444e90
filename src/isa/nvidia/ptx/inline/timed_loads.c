/*
 * A load between two reads of a clock, whose value nothing needs before the second. A warp stalls
 * only at the first use of a value, so the clocks then time the issue of the load and not its
 * latency. Benchmarks of throughput mean that, so only a load that is all alone is reported.
 */
#include "isa/nvidia/ptx/inline/checks.h"

typedef struct {
    asm_checker *checker;
    bool has_started;     /* a clock has been read, and nothing has happened since but the load */
    const asm_code *load; /* or NULL */
} timing;

static bool is_one_step(const asm_code *code)
{
    return code && !code->trouble && code->dialect == &ptx_asm_dialect && code->steps.count == 1;
}

static bool is_plain_load(const asm_code *code)
{
    return is_one_step(code) && code->statement->output_count && code->effects & EFFECT_READS &&
           !(code->effects & (EFFECT_WRITES | EFFECT_ORDERS | EFFECT_ATOMIC));
}

static bool is_reported_as_deleted(const asm_checker *checker, const asm_code *load)
{
    for (size_t i = checker->diagnostics->count; i-- > 0 && --checker->file->effort > 0;)
        if (checker->diagnostics->items[i]->rule == RULE_DELETED_LOAD &&
            checker->diagnostics->items[i]->statement == load->statement)
            return true;
    return false;
}

/* The compiler stores an output such as p[i] straight after the statement, and that waits. */
static bool loads_into_variables(const asm_checker *checker, const asm_statement *statement)
{
    cxx_place place = asm_place_in(checker->file, statement->function, statement->position);
    for (size_t i = 0; i < statement->output_count; i++) {
        const asm_operand *output = &statement->operands.items[i];
        if (!output->expression_length ||
            (output->expression_length > 1 && !cxx_is_mark(output->expression + 1, '.')))
            return false;
        cxx_declaration declared = cxx_find_declaration(place, output->expression, false);
        if (!declared.name)
            return false;
        for (const cxx_token *word = declared.type.start; word < declared.name; word++)
            if (cxx_is_among(word, " & volatile static extern __shared__ "))
                return false;
    }
    return true;
}

static void pass_clock(timing *self, cxx_source_range clock)
{
    const asm_code *load = self->load;
    if (load && loads_into_variables(self->checker, load->statement) &&
        !is_reported_as_deleted(self->checker, load)) {
        asm_diagnostic *diag = asm_report(
            self->checker, load->statement, RULE_UNTIMED_LOAD, ASM_WARNING,
            "nothing uses the result of %s before the clock is read again, so the warp does not "
            "wait for it: the clocks time only its issue",
            load->steps.items->name);
        asm_note_at(self->checker, diag, clock, "does not wait for it", "the clock is read here");
        diag->fix = "store the result to memory before the clock is read again";
        asm_decline(diag, true, "only you can say where the result should go");
    }
    *self = (timing){.checker = self->checker, .has_started = true};
}

static void pass_statement(timing *self, const asm_code *code)
{
    if (is_one_step(code) && code->effects & EFFECT_CLOCK)
        pass_clock(self, asm_span_range(code, code->steps.items->span));
    else if (self->has_started && !self->load && is_plain_load(code))
        self->load = code;
    else
        *self = (timing){.checker = self->checker};
}

static bool calls_clock(const asm_checker *checker, const cxx_token *token)
{
    const asm_code *helper = ptx_asm_helper_named(checker, token);
    return cxx_is_among(token, " clock clock64 ") ||
           (is_one_step(helper) && helper->effects & EFFECT_CLOCK);
}

/* Tells whether a token may be part of no more than a declaration, or the assignment of a clock. */
static bool does_no_work(const timing *self, const cxx_token *token)
{
    const asm_statement *load = self->load ? self->load->statement : NULL;
    for (size_t i = 0; load && i < load->output_count; i++)
        if (asm_operand_names(&load->operands.items[i], token))
            return false;
    if (token->kind == CXX_WORD)
        return !cxx_is_among(token, " if else for while do switch case goto return ");
    return token->kind == CXX_NUMBER || cxx_is_among(token, " ; , = : ");
}

void ptx_asm_check_timed_loads(asm_checker *self, const asm_function *function)
{
    asm_codes codes = asm_codes_of(self, function);
    timing state = {.checker = self};
    for (uint32_t i = function->body; i < function->end; i++) {
        const cxx_token *token = &self->file->tokens.items[i];
        for (; codes.first < codes.end && codes.first->statement->position <= i; codes.first++)
            if (!codes.first->statement->is_repeat)
                pass_statement(&state, codes.first);
        if (asm_is_call(token) && cxx_is_mark(token + 2, ')') && calls_clock(self, token)) {
            pass_clock(&state, cxx_source_range_of(token, self->file->source));
            i += 2;
        } else if (!does_no_work(&state, token)) {
            state = (timing){.checker = self};
        }
    }
}
