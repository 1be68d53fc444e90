/*
 * Loops that wait for memory to change with a weak load. ptxas takes such a load to give the same
 * value each time, so a loop that does nothing else has no effect, and ptxas removes it. A loop
 * that also stores, fences, sleeps or counts is left alone.
 */
#include "isa/nvidia/ptx/inline/checks.h"

enum { LONGEST_LOOP = 64 }; /* in instructions or in tokens; a loop that only polls is short */

static asm_diagnostic *report(asm_checker *self, const asm_code *code, const asm_step *load)
{
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_WEAK_POLL, ASM_ERROR,
        "the loop waits for %s to give another value, but that is a weak load: ptxas sees neither "
        "volatile nor \"memory\", and removes the loop or loads only once",
        load->name);
    asm_note_at(self, diag, asm_span_range(code, load->span), "a weak load", "this is the load");
    diag->fix = "poll with ld.acquire and a scope, or with ld.relaxed or ld.volatile if no other "
                "data depends on the flag";
    asm_decline(diag, true,
                "the right order and scope depend on who writes the flag, and on what it guards");
    return diag;
}

/* The weak load of a loop body that has no effect and carries nothing to its next pass, or NULL. */
static const asm_step *idle_load(const asm_code *code, const asm_step *first, const asm_step *end)
{
    const asm_step *load = NULL;
    if (end - first > LONGEST_LOOP)
        return NULL;
    for (const asm_step *step = first; step < end; step++) {
        if (!step->name || step->effects & EFFECT_JUMPS)
            continue;
        if (!step->has_no_effect || step->effects & (EFFECT_VARIES | EFFECT_COLLECTIVE) ||
            (step->effects & EFFECT_READS && !step->is_weak_load))
            return NULL;
        for (const asm_step *reader = first; reader <= step; reader++)
            if (asm_step_feeds(code, step, reader))
                return NULL;
        load = step->is_weak_load ? step : load;
    }
    return load;
}

static void check_template(asm_checker *self, const asm_code *code)
{
    ASM_EACH_STEP (jump, code) {
        if (jump->target == ASM_NEVER || code->steps.items + jump->target > jump)
            continue;
        const asm_step *load = idle_load(code, code->steps.items + jump->target, jump);
        if (load) {
            report(self, code, load);
            return;
        }
    }
}

static bool has_name(cxx_range range, const cxx_token *name)
{
    for (const cxx_token *at = range.start; at < range.end; at++)
        if (cxx_same(at, name))
            return true;
    return false;
}

/* Tells whether a token, in the middle of a function, is = or += or ++ or the like. */
static bool modifies(const cxx_token *token)
{
    if (cxx_is_mark(token, '+') || cxx_is_mark(token, '-'))
        return token[1].text == token->text + 1 && cxx_same(token, token + 1);
    if (!cxx_is_mark(token, '=') || cxx_is_mark(token + 1, '='))
        return false;
    bool shifts = cxx_is_among(token - 1, " < > ") && cxx_same(token - 1, token - 2);
    return shifts || !cxx_is_among(token - 1, " = ! < > ");
}

/* Tells whether the loop tests an output of the statement, and no input changes from pass to pass.
 */
static bool tests_output(const asm_statement *statement, cxx_range loop)
{
    bool is_tested = false;
    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (!operand->expression_length)
            return false;
        for (uint32_t n = 0; n + 1 < operand->expression_length; n++)
            if (asm_is_call(&operand->expression[n]) ||
                (cxx_is_among(&operand->expression[n], " + - ") &&
                 cxx_same(&operand->expression[n], &operand->expression[n + 1])))
                return false;
        for (size_t n = 0; !operand->is_output && n < statement->output_count; n++)
            if (statement->operands.items[n].expression_length &&
                asm_operand_names(operand, statement->operands.items[n].expression))
                return false;
        is_tested |= operand->is_output && operand->expression->kind == CXX_WORD &&
                     has_name(loop, operand->expression);
    }
    return is_tested;
}

/* The loop holds one statement and no call, or one call of a helper and no statement. */
static void check_loop(asm_checker *self, asm_codes codes, asm_loop loop)
{
    const cxx_token *tokens = self->file->tokens.items, *call = NULL;
    cxx_range range = {tokens + loop.start, tokens + loop.end + 1};
    const asm_code *code = NULL;
    self->file->effort -= codes.end - codes.first;
    for (const asm_code *next = codes.first; next < codes.end; next++) {
        if (next->statement->position <= loop.start || next->statement->position > loop.end)
            continue;
        if (code)
            return;
        code = next;
    }

    for (const cxx_token *at = range.start; at < range.end; at++) {
        /* The helper's result may be kept, as long as it is not what the helper is given. */
        if (modifies(at) &&
            !(cxx_is_mark(at, '=') && at[-1].kind == CXX_WORD && asm_is_call(at + 1) &&
              !has_name((cxx_range){at, cxx_closing(at + 2, range.end)}, at - 1)))
            return;
        /* A loop over a range advances with no operator to show it. */
        if (cxx_is_mark(at, ':'))
            return;
        if (!asm_is_call(at))
            continue;
        if (code)
            return;
        call = at;
        code = ptx_asm_helper_named(self, call);
        if (!code)
            return;
    }

    if (!code || code->trouble || (!call && !tests_output(code->statement, range)))
        return;
    /* A helper that changes a variable, perhaps through a reference, may be making progress. */
    for (uint32_t i = code->statement->position; call && i < code->statement->function->end; i++)
        if (modifies(&tokens[i]))
            return;

    const asm_step *load =
        idle_load(code, code->steps.items, code->steps.items + code->steps.count);
    if (!load)
        return;
    asm_diagnostic *diag = report(self, code, load);
    if (call)
        asm_move_to_call(diag, cxx_source_range_of(call, self->file->source));
}

static void check_function(asm_checker *self, const asm_function *function)
{
    const cxx_token *tokens = self->file->tokens.items;
    asm_codes codes = asm_codes_of(self, function);
    LIST(uint32_t) open = {0}; /* the ends of the do loops round the token */
    for (uint32_t i = function->body; i < function->end; i++) {
        asm_loop loop;
        if (!asm_loop_at(self->file, function, i, &loop))
            continue;
        if (open.count && cxx_is(&tokens[i], "while") &&
            loop.body - 1 == open.items[open.count - 1]) {
            open.count--;
            continue;
        }
        bool is_do = cxx_is(&tokens[i], "do");
        if (is_do)
            *LIST_ADD(self->scratch, open) = loop.end;
        /* Macros wrap their statements in do ... while (0). */
        bool runs_once = is_do && cxx_is_mark(&tokens[loop.end - 2], '(') &&
                         cxx_is_among(&tokens[loop.end - 1], " 0 false ");
        if (!runs_once && loop.end - loop.start <= LONGEST_LOOP)
            check_loop(self, codes, loop);
    }
}

void ptx_asm_check_polls(asm_checker *self)
{
    bool has_weak_loads = false;
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++) {
        if (code->trouble || !(code->effects & EFFECT_READS))
            continue;
        ASM_EACH_STEP (step, code)
            has_weak_loads |= step->is_weak_load;
        if (has_weak_loads && code->effects & EFFECT_JUMPS)
            check_template(self, code);
    }
    for (size_t i = 0; has_weak_loads && i < self->file->functions.count; i++)
        check_function(self, self->file->functions.items[i]);
}
