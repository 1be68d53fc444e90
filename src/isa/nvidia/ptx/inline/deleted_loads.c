/*
 * Loads that ptxas deletes because nothing uses their results. A result is followed through the
 * template, local variables and other statements, until it reaches anything that may have an
 * effect. The order of the source is not considered, so a variable that is used anywhere counts as
 * used.
 */
#include "isa/nvidia/ptx/inline/checks.h"

typedef struct {
    asm_checker *checker;
    const asm_function *function;
    bool follows_return;        /* otherwise a result that is returned counts as unused */
    LIST(const void *) visited; /* steps, and the names in declarations */
} search;

static bool variable_is_used(search *self, const cxx_token *name, size_t position);

/* A search that grows too large ends, with the result taken to be used. */
static bool is_too_large(search *self)
{
    enum { MOST_VISITS = 256 };
    return self->visited.count > MOST_VISITS || self->checker->file->effort < 0;
}

static bool visit(search *self, const void *item)
{
    for (size_t i = 0; i < self->visited.count; i++)
        if (self->visited.items[i] == item)
            return false;
    *LIST_ADD(self->checker->scratch, self->visited) = item;
    return true;
}

/* The output may be written as v, v.x or v[i]. For v[i], v has to be an array. */
static bool output_is_used(search *self, const asm_statement *statement, const asm_operand *output)
{
    const cxx_token *name = output->expression;
    if (!output->expression_length || name->kind != CXX_WORD)
        return true;
    if (output->expression_length > 1 && !cxx_is_mark(name + 1, '.')) {
        cxx_declaration declared = cxx_find_declaration(
            asm_place_in(self->checker->file, self->function, statement->position), name, false);
        if (!cxx_is_mark(name + 1, '[') || !declared.is_array || declared.stars)
            return true;
    }
    return variable_is_used(self, name, statement->position);
}

static bool step_is_needed(search *self, const asm_code *code, const asm_step *step)
{
    if (!step->has_no_effect || is_too_large(self))
        return true;
    if (!visit(self, step))
        return false;
    self->checker->file->effort -= (int64_t)(code->steps.count + code->uses.count);
    ASM_EACH_USE (use, code, step)
        if (use->access & ASM_WRITES &&
            output_is_used(self, code->statement, &code->statement->operands.items[use->operand]))
            return true;
    ASM_EACH_LOCAL (local, code, step) {
        const asm_name *declared = asm_declaration_of(code, local->name);
        bool is_private = declared && declared->depth > 0 && !code->braces;
        if (local->access & ASM_WRITES && !is_private)
            return true;
    }
    ASM_EACH_STEP (reader, code)
        if (asm_step_feeds(code, step, reader) && step_is_needed(self, code, reader))
            return true;
    return false;
}

/* Tells whether the C++ statement round a name, or round a call, does anything with its value. */
static bool value_is_used(search *self, const cxx_token *value)
{
    asm_file *file = self->checker->file;
    const cxx_token *start = asm_start_of_statement(file, self->function, value);
    cxx_range rest = {start, file->tokens.items + self->function->end};
    const cxx_token *end = cxx_find_mark(rest, ";");
    const cxx_token *equals = cxx_find_mark((cxx_range){start, end}, "=");
    file->effort -= end - start;
    if (end < value || !cxx_is_mark(end, ';'))
        return true;
    if (cxx_is(start, "return"))
        return self->follows_return;
    for (const cxx_token *at = start; at < end; at++)
        if (at != value && (asm_is_call(at) || (at != equals && cxx_is_mark(at, '='))))
            return true;
    if (equals == end)
        return start != value && !(start + 3 == value && cxx_is(start + 1, "void"));

    /* What is left is an assignment or a declaration, whose target may be unused in turn. */
    const cxx_token *target = equals - 1;
    target -= target > start && cxx_is_among(target, " + - * ^ | & ");
    if (target < start || target->kind != CXX_WORD || value < target ||
        (target > start && target[-1].kind != CXX_WORD))
        return true;
    return variable_is_used(self, target, (size_t)(end - file->tokens.items));
}

/* An empty template is no use: it holds back the compiler, but ptxas never sees it. */
static bool is_used_by_asm(search *self, const cxx_token *name)
{
    const asm_file *file = self->checker->file;
    asm_codes codes = asm_codes_of(self->checker, self->function);
    for (const asm_code *code = codes.first; code < codes.end; code++) {
        const asm_operands *operands = &code->statement->operands;
        self->checker->file->effort -= (int64_t)operands->count;
        for (size_t i = 0; i < operands->count; i++) {
            const asm_operand *operand = &operands->items[i];
            if (!asm_operand_names(operand, name))
                continue;
            if (code->trouble || file->effort < 0 ||
                (operand->is_output && !cxx_same(operand->expression, name)))
                return true;
            ASM_EACH_STEP (step, code)
                ASM_EACH_USE (use, code, step)
                    if (use->operand == i && use->access & ASM_READS &&
                        step_is_needed(self, code, step))
                        return true;
        }
    }
    return false;
}

static bool variable_is_used(search *self, const cxx_token *name, size_t position)
{
    asm_file *file = self->checker->file;
    cxx_declaration declared =
        cxx_find_declaration(asm_place_in(file, self->function, position), name, false);
    if (!declared.name || is_too_large(self) || (declared.is_array && declared.parameter >= 0))
        return true;
    for (const cxx_token *word = declared.type.start; word < declared.name; word++)
        if (cxx_is_among(word, " & volatile static extern __shared__ "))
            return true;
    if (!visit(self, declared.name))
        return false;
    const cxx_token *end = file->tokens.items + self->function->end;
    file->effort -= end - declared.name;
    for (const cxx_token *at = MAX(declared.name, file->tokens.items + self->function->body) + 1;
         at < end; at++)
        if (cxx_same(at, name) && !cxx_is_among(at - 1, " . -> ") && value_is_used(self, at))
            return true;
    return is_used_by_asm(self, name);
}

static bool reads_clock(asm_checker *self, const asm_function *function)
{
    asm_codes codes = asm_codes_of(self, function);
    for (const asm_code *code = codes.first; code < codes.end; code++)
        if (code->effects & EFFECT_CLOCK)
            return true;
    for (uint32_t i = function->body; i < function->end; i++) {
        const cxx_token *token = &self->file->tokens.items[i];
        if (!asm_is_call(token))
            continue;
        const asm_code *helper = ptx_asm_helper_named(self, token);
        if (cxx_is_among(token, " clock clock64 ") || (helper && helper->effects & EFFECT_CLOCK))
            return true;
    }
    return false;
}

static bool is_deletable_load(const asm_step *step)
{
    return step->has_no_effect && step->effects & EFFECT_READS;
}

static asm_diagnostic *report(asm_checker *self, const asm_code *code, const asm_step *load,
                              bool is_timed)
{
    asm_level level = is_timed ? ASM_WARNING : ASM_PEDANTIC_WARNING;
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_DELETED_LOAD, level,
        "nothing uses the result of %s, so ptxas deletes the load, as it sees neither volatile nor "
        "\"memory\"%s",
        load->name, is_timed ? ": it is not in what the function times" : "");
    asm_note_at(self, diag, asm_span_range(code, load->span), "deleted", "this is the load");
    diag->fix = is_timed ? "store the result to memory before the clock is read again, which keeps "
                           "the load and waits for it"
                         : "use the result, or write ld.volatile; to warm a cache, use prefetch";
    asm_decline(diag, true, "only you can say where the result should go");
    return diag;
}

static void check_statements(asm_checker *self, const asm_function *function, bool is_timed)
{
    asm_codes codes = asm_codes_of(self, function);
    for (const asm_code *code = codes.first; code < codes.end; code++) {
        if (code->trouble || ptx_asm_refusal(code)->message ||
            (!is_timed && !code->statement->is_volatile))
            continue;
        ASM_EACH_STEP (step, code) {
            /* An untimed ld.acquire may be there for its fence, which stays. */
            if (!is_deletable_load(step) || (!is_timed && step->effects & EFFECT_ORDERS))
                continue;
            search state = {.checker = self, .function = function, .follows_return = true};
            if (!step_is_needed(&state, code, step)) {
                report(self, code, step, is_timed);
                break;
            }
        }
    }
}

/* Calls of a helper that does nothing with its load but return it. */
static void check_calls(asm_checker *self, const asm_function *function)
{
    for (uint32_t i = function->body; i < function->end; i++) {
        const cxx_token *name = &self->file->tokens.items[i];
        const asm_code *helper = asm_is_call(name) ? ptx_asm_helper_named(self, name) : NULL;
        if (!helper || helper->steps.count != 1 || !is_deletable_load(helper->steps.items))
            continue;
        search inside = {.checker = self, .function = helper->statement->function};
        search outside = {.checker = self, .function = function, .follows_return = true};
        if (!step_is_needed(&inside, helper, helper->steps.items) && !value_is_used(&outside, name))
            asm_move_to_call(report(self, helper, helper->steps.items, true),
                             cxx_source_range_of(name, self->file->source));
    }
}

void ptx_asm_check_deleted_loads(asm_checker *self)
{
    bool has_loads = false;
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++)
        has_loads |= code->dialect == &ptx_asm_dialect && code->effects & EFFECT_READS;
    bool may_be_timed = has_loads && (strstr(self->file->source->text, "clock") ||
                                      strstr(self->file->source->text, "globaltimer"));
    for (size_t i = 0; has_loads && i < self->file->functions.count; i++) {
        const asm_function *function = self->file->functions.items[i];
        if (!function->end)
            continue;
        bool is_timed = may_be_timed && reads_clock(self, function);
        check_statements(self, function, is_timed);
        if (is_timed) {
            check_calls(self, function);
            ptx_asm_check_timed_loads(self, function);
        }
        arena_reset(self->scratch);
    }
}
