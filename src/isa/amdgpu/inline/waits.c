#include "isa/amdgpu/inline/waits.h"

#include "inline/function.h"
#include "isa/amdgpu/inline/function.h"
#include "isa/amdgpu/inline/paths.h"
#include "isa/amdgpu/waitcnt.h"

enum { NO_WAIT = -1, UNKNOWN_COUNT = -2 };

static int number_in(cxx_range range)
{
    if (range.end - range.start != 1 || range.start->kind != CXX_NUMBER)
        return UNKNOWN_COUNT;
    return (int)MIN(g_ascii_strtoull(range.start->text, NULL, 0), UINT16_MAX);
}

static unsigned counter_of(const asm_tally *self)
{
    return self->load->queue->counter;
}

static asm_cover judge_count(asm_tally *self, int count, cxx_source_range range)
{
    if (count == NO_WAIT)
        return ASM_UNCOVERED;
    if (count == UNKNOWN_COUNT)
        return ASM_MAYBE_COVERED;
    /* Some loads finish in any order, and the greatest count never waits. */
    bool can_cover = self->load->queue->ordered_with &&
                     count < self->machine->counters[counter_of(self)].maximum;
    if (!count ||
        (can_cover && ir_count_completes(self->load->queue, (unsigned)count, self->younger)))
        return ASM_COVERED;
    if (can_cover && self->may_have_more)
        return ASM_MAYBE_COVERED;
    self->short_wait = range;
    return ASM_UNCOVERED;
}

static int count_in_immediate(const asm_tally *self, int immediate)
{
    if (immediate == UNKNOWN_COUNT || amd_isa_has(self->isa, FEATURE_SPLIT_COUNTERS))
        return immediate ? UNKNOWN_COUNT : 0;
    return (int)amd_waitcnt_field(self->isa, (uint32_t)immediate, counter_of(self));
}

/* argument is the one number that a call of the statement's function gives, if there is a call. */
static int count_in_line(const asm_tally *self, const asm_code *code, const asm_amd_line *line,
                         int argument)
{
    const amd_text_insn *insn = &line->insn;
    int counts[AMD_COUNTER_COUNT];
    amd_text_waits(insn, self->isa, counts);
    int count = counts[counter_of(self)];
    if (count || !insn->words.count)
        return count;

    const char *named = amd_text_modifier(insn, amd_counter_name(self->isa, counter_of(self)));
    const char *text =
        named ? named + strcspn(named, "( ") : insn->words.items[insn->words.count - 1].text;
    text += strspn(text, "( ");
    if (!text[strspn(text, "0x) ")] || (g_ascii_isdigit(*text) && !strpbrk(text, "%+*|<")))
        return 0;
    int number = asm_operand_number(text);
    if (number < 0 || (size_t)number >= code->statement->operands.count ||
        text[1 + strspn(text + 1, "0123456789) ")])
        return UNKNOWN_COUNT;

    cxx_range given = asm_expression_of(&code->statement->operands.items[number]);
    int value = number_in(given);
    if (value == UNKNOWN_COUNT && given.end - given.start == 1)
        value = argument;
    if (named || insn->row->kind == AMD_KIND_WAIT_ONE)
        return value;
    if (insn->row->kind == AMD_KIND_WAITCNT)
        return count_in_immediate(self, value);
    return value ? UNKNOWN_COUNT : 0;
}

static asm_cover pass_lines(asm_tally *self, const asm_code *code, const asm_amd_line *after,
                            int argument)
{
    asm_cover cover = ASM_UNCOVERED;
    self->may_have_more |= code->trouble || code->effects & EFFECT_JUMPS;
    if (!asm_amd_of(code))
        return cover;
    self->may_have_more |= !asm_amd_of(code)->first_function;
    ASM_EACH_LINE (line, code) {
        if (after && line <= after)
            continue;
        if (line->lowered)
            self->younger += ir_is_younger(self->load->queue, line->lowered, line->lowered->queues);
        int count = count_in_line(self, code, line, argument);
        if (count == NO_WAIT)
            continue;
        asm_cover own =
            judge_count(self, count, asm_span_range(code, code->steps.items[line->step].span));
        cover = MAX(cover, own);
    }
    return cover;
}

asm_tally asm_tally_after(const asm_code *code, const asm_amd_line *load)
{
    asm_tally tally = {.load = load, .isa = (unsigned)__builtin_ctz(asm_amd_of(code)->isas)};
    if (load->queue) {
        tally.machine = &asm_amd_of(code)->first_function->machine.ir;
        pass_lines(&tally, code, load, UNKNOWN_COUNT);
    }
    return tally;
}

asm_cover asm_tally_statement(asm_tally *self, const asm_code *code)
{
    return self->load->queue ? pass_lines(self, code, NULL, UNKNOWN_COUNT) : ASM_UNCOVERED;
}

bool asm_is_named_as_wait(const cxx_token *name)
{
    bool is_sync = asm_word_has(name, "sync") && !asm_word_has(name, "async") &&
                   !cxx_is(name, "__syncthreads");
    return is_sync || asm_word_has(name, "wait") || asm_word_has(name, "fence");
}

/* The number in f(2), f<2>() or f<2>(x), where the call has no other. */
static int sole_number_in_call(const cxx_token *name, const cxx_token *end)
{
    const cxx_token *open = cxx_find_mark((cxx_range){name, end}, "(;");
    const cxx_token *close = open < end && cxx_is_mark(open, '(') ? cxx_closing(open, end) : open;
    if (cxx_is_mark(name + 1, '<'))
        return open == name + 4 ? number_in((cxx_range){name + 2, name + 3}) : UNKNOWN_COUNT;
    return number_in((cxx_range){open + 1, close});
}

static asm_cover pass_token(asm_tally *self, const asm_checker *checker, const cxx_token *token,
                            const cxx_token *end, unsigned depth);

/* A function with branches or loops may skip or repeat what it holds. */
static asm_cover pass_function(asm_tally *self, const asm_checker *checker,
                               const asm_function *function, int argument, unsigned depth)
{
    const cxx_token *tokens = checker->file->tokens.items;
    asm_codes codes = asm_codes_of(checker, function);
    asm_tally inside = *self;
    asm_cover cover = ASM_UNCOVERED;
    bool is_straight = true;
    checker->file->effort -= function->end - function->body;
    for (uint32_t i = function->body; i < function->end; i++) {
        for (; codes.first < codes.end && codes.first->statement->position <= i + 1;
             codes.first++) {
            if (codes.first->statement->is_repeat)
                continue;
            asm_cover own = pass_lines(&inside, codes.first, NULL, argument);
            cover = MAX(cover, own);
        }
        asm_cover own = pass_token(&inside, checker, tokens + i, tokens + function->end, depth + 1);
        cover = MAX(cover, own);
        is_straight &= !cxx_is_among(tokens + i, " if for while switch ");
    }
    if (is_straight) {
        *self = inside;
        return cover;
    }
    self->may_have_more = true;
    return MIN(cover, ASM_MAYBE_COVERED);
}

/* Overloads cannot be told apart, so only what holds for all of them is sure. */
static asm_cover pass_call(asm_tally *self, const asm_checker *checker, const cxx_token *name,
                           const cxx_token *end, unsigned depth)
{
    asm_file *file = checker->file;
    const asm_tally before = *self;
    asm_cover least = ASM_COVERED, most = ASM_UNCOVERED;
    unsigned found = 0;
    file->effort -= (int64_t)file->functions.count / 16;
    for (size_t i = 0; depth < ASM_DEEPEST && file->effort > 0 && i < file->functions.count; i++) {
        const asm_function *function = file->functions.items[i];
        if (!function->name || !function->end ||
            !cxx_same(file->tokens.items + function->name, name))
            continue;
        *self = before;
        asm_cover own =
            pass_function(self, checker, function, sole_number_in_call(name, end), depth);
        least = MIN(least, own);
        most = MAX(most, own);
        found++;
    }
    if (found != 1) {
        *self = before;
        self->may_have_more = true;
    }
    if (!found)
        return asm_is_named_as_wait(name) ? ASM_MAYBE_COVERED : ASM_UNCOVERED;
    return least == most ? least : ASM_MAYBE_COVERED;
}

static asm_cover pass_token(asm_tally *self, const asm_checker *checker, const cxx_token *token,
                            const cxx_token *end, unsigned depth)
{
    /* The compiler's own loads and stores raise the counters too. */
    self->may_have_more |= cxx_is_among(token, " [ * -> = for while do goto ");
    if (token->kind != CXX_WORD || token + 1 >= end || !cxx_is_among(token + 1, " ( < ") ||
        cxx_is_among(token, " if constexpr return __builtin_amdgcn_sched_barrier "))
        return ASM_UNCOVERED;
    if (!cxx_is(token, "__builtin_amdgcn_s_waitcnt"))
        return pass_call(self, checker, token, end, depth);
    return judge_count(self, count_in_immediate(self, sole_number_in_call(token, end)),
                       cxx_source_range_of(token, checker->file->source));
}

asm_cover asm_tally_token(asm_tally *self, const asm_checker *checker, const cxx_token *token,
                          const cxx_token *end)
{
    return self->load->queue ? pass_token(self, checker, token, end, 0) : ASM_UNCOVERED;
}
