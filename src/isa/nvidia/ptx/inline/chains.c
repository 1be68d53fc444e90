/*
 * Whether each link of a PTX carry chain passes its carry on. A function's links are walked in the
 * order of the source, through its statements and its calls of helpers that hold one. Whatever may
 * lead elsewhere or set the flag unseen, such as an else or a call, makes the walk forget the flag.
 */
#include "inline/helpers.h"
#include "isa/nvidia/ptx/inline/checks.h"

typedef struct {
    const asm_code *code;
    const asm_step *step;  /* NULL for no link */
    const cxx_token *call; /* of the helper that holds it, or NULL */
    const char *result;    /* as the source spells it, or NULL */
} chain_link;

typedef struct {
    asm_checker *checker;
    chain_link setter; /* the last link to set the flag */
    bool is_taken;
    chain_link
        last_consumer; /* the last to take the flag without setting it, if it has a carry to lose */
    chain_link skipper; /* works on the word after the setter's, and did not take the flag */
    chain_link plain;   /* the link before this one, if it neither takes nor sets the flag */
    const cxx_branch *branch;
    bool has_lost_track; /* some link took a flag whose setter is not known */
} walk;

static bool takes(chain_link link)
{
    return link.step->effects & EFFECT_CARRY_IN;
}

static bool sets(chain_link link)
{
    return link.step->effects & EFFECT_CARRY_OUT;
}

static const char *noun_of(chain_link link)
{
    return link.step->link.kind == ASM_BORROW_LINK ? "borrow" : "carry";
}

static bool are_alike(chain_link left, chain_link right)
{
    return left.step->link.kind == right.step->link.kind && left.step->guard == right.step->guard;
}

/* As r[1] and r[2], r1 and r2, r.y and r.z, or lo and hi. Words may be numbered from either end. */
static bool name_successive_words(const char *left, const char *right)
{
    static const char *const pairs[][2] = {{".x", ".y"}, {".y", ".z"},    {".z", ".w"},
                                           {"lo", "hi"}, {"low", "high"}, {"Lo", "Hi"}};
    for (size_t at = 0; left[at] && right[at]; at++) {
        for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
            if (g_str_has_prefix(left + at, pairs[i][0]) &&
                g_str_has_prefix(right + at, pairs[i][1]) &&
                strcmp(left + at + strlen(pairs[i][0]), right + at + strlen(pairs[i][1])) == 0)
                return true;
        if (g_ascii_isdigit(left[at]) && g_ascii_isdigit(right[at])) {
            char *left_end, *right_end;
            uint64_t own = g_ascii_strtoull(left + at, &left_end, 10);
            uint64_t other = g_ascii_strtoull(right + at, &right_end, 10);
            if ((own + 1 == other || other + 1 == own) && strcmp(left_end, right_end) == 0)
                return true;
        }
        if (left[at] != right[at]) {
            /* As r[i] and r[i + 1]. */
            const char *rest = right + at + strspn(right + at, " ");
            return strcmp(left + at, "]") == 0 &&
                   (strcmp(rest, "+1]") == 0 || strcmp(rest, "+ 1]") == 0);
        }
    }
    return false;
}

static bool is_next_word(chain_link low, chain_link high)
{
    return low.result && high.result && name_successive_words(low.result, high.result);
}

/* As r[0] and r[i]: the order of the two is not known, so this is no ground for a repair. */
static bool are_in_one_array(chain_link left, chain_link right)
{
    const char *own = left.result ? strrchr(left.result, '[') : NULL;
    const char *other = right.result ? strrchr(right.result, '[') : NULL;
    if (!own || !other || own - left.result != other - right.result ||
        strncmp(left.result, right.result, (size_t)(own - left.result)) != 0)
        return false;
    bool is_next_pass = left.step == right.step && left.call == right.call;
    bool has_variable_index = !g_ascii_isdigit(own[1]) || !g_ascii_isdigit(other[1]);
    return has_variable_index && (is_next_pass || strcmp(own, other) != 0);
}

static bool are_in_one_template(chain_link left, chain_link right)
{
    return left.code == right.code && left.call == right.call && left.step < right.step;
}

/* A link that reads the result of the one before it works on the same word, not the next. */
static bool may_be_next_word(chain_link low, chain_link high)
{
    if (!are_alike(low, high))
        return false;
    if (are_in_one_template(low, high))
        return low.step + 1 == high.step && !asm_step_feeds(low.code, low.step, high.step);
    return is_next_word(low, high) || are_in_one_array(low, high);
}

/* Tells whether a link that does not take the flag seems meant to. */
static bool should_take(chain_link setter, chain_link link)
{
    /* The only reason to add zero is to add a carry. */
    if (link.step->link.adds_zero && !sets(link) && are_alike(setter, link))
        return true;
    if (!may_be_next_word(setter, link))
        return false;
    /* The last link of a chain often has a .cc that it does not need. The first never does. */
    return !takes(setter) || is_next_word(setter, link) ||
           (are_in_one_template(setter, link) && !sets(link));
}

/* A helper or a macro of one link is not at fault itself: the wrong one has been called. */
static bool find_call(const walk *self, chain_link link, cxx_source_range *call)
{
    const asm_statement *statement = link.code->statement;
    const cxx_expansion *macro = statement->anchor.expansion;
    if (link.call)
        *call = cxx_source_range_of(link.call, self->checker->file->source);
    else if (macro && macro->call.kind && link.code->steps.count == 1)
        *call = cxx_source_range_of(&macro->call, statement->file);
    else
        return false;
    return true;
}

static void note_link(walk *self, asm_diagnostic *diag, chain_link link, const char *label)
{
    cxx_source_range range;
    if (!find_call(self, link, &range))
        range = asm_span_range(link.code, link.step->span);
    asm_note_at(self->checker, diag, range, label, "%s %s", link.step->name, label);
}

static asm_diagnostic *report(walk *self, chain_link link, rule_id rule, const char *message)
{
    asm_diagnostic *diag =
        asm_report(self->checker, link.code->statement, rule, ASM_WARNING, "%s", message);
    cxx_source_range call;
    diag->subject = link.step->span.start;
    if (find_call(self, link, &call)) {
        asm_move_to_call(diag, call);
        asm_decline(diag, true, "the instruction is in a helper or a macro, which others may use");
    }
    return diag;
}

/* Inserts text in a link's opcode, which is safe only if the two links surely make one number. */
static void amend(walk *self, asm_diagnostic *diag, chain_link link, size_t at, const char *text,
                  bool is_sure)
{
    const asm_statement *statement = link.code->statement;
    const char *name = link.step->name;
    const char *mended =
        arena_printf(self->checker->scratch, "%.*s%s%s", (int)at, name, text, name + at);
    diag->fix =
        arena_printf(self->checker->memory,
                     is_sure ? "write %s" : "write %s, if the two work on one number", mended);
    asm_decline(diag, !is_sure,
                "the names do not show that the two instructions work on successive words of one "
                "number");
    asm_decline(diag, !g_str_has_prefix(statement->text + link.step->opcode_start, name),
                "the opcode is written in several pieces");
    asm_insert_in_template((asm_repair){diag, statement, self->checker->memory},
                           link.step->opcode_start + (uint32_t)at, true, text);
}

static void report_unset(walk *self, chain_link link, chain_link consumer)
{
    const char *noun = noun_of(link);
    bool is_next_pass = link.step == consumer.step && link.call == consumer.call;
    const char *reader = is_next_pass ? "the next pass" : consumer.step->name;
    const char *taken = takes(link) ? "the earlier one again" : "whatever the flag held before";
    const char *message =
        arena_printf(self->checker->scratch, "%s has no .cc, so its %s is lost: %s takes %s",
                     link.step->name, noun, reader, taken);

    asm_diagnostic *diag = report(self, link, RULE_DROPPED_CARRY, message);
    diag->cause = cause_name(CAUSE_CARRY_NOT_SET);
    note_link(self, diag, link, "does not set the flag");
    if (!is_next_pass)
        note_link(self, diag, consumer, "takes the flag");
    size_t before_type = (size_t)(strrchr(link.step->name, '.') - link.step->name);
    amend(self, diag, link, before_type, ".cc", is_next_word(link, consumer) || is_next_pass);
}

static void report_untaken(walk *self)
{
    chain_link link = self->skipper, setter = self->setter;
    const char *message = arena_printf(
        self->checker->scratch, "%s does not take the %s that %s has just set, so that %s is lost",
        link.step->name, noun_of(setter), setter.step->name, noun_of(setter));
    asm_diagnostic *diag = report(self, link, RULE_DROPPED_CARRY, message);
    diag->cause = cause_name(CAUSE_CARRY_NOT_TAKEN);
    note_link(self, diag, setter, "sets the flag");
    note_link(self, diag, link, "does not take it");
    amend(self, diag, link, strcspn(link.step->name, "."), "c", is_next_word(setter, link));
    self->skipper.step = NULL;
}

static void report_mixed(walk *self, chain_link consumer)
{
    const char *message = arena_printf(
        self->checker->scratch,
        "%s takes a %s, but %s has set the flag to a %s: the GPU keeps a borrow as the opposite of "
        "a carry, so the result is off by one from what the PTX manual gives",
        consumer.step->name, noun_of(consumer), self->setter.step->name, noun_of(self->setter));
    asm_diagnostic *diag = report(self, consumer, RULE_MIXED_CARRY, message);
    note_link(self, diag, self->setter, "sets the flag");
    note_link(self, diag, consumer, "takes it in the other sense");
    diag->fix = "take a carry with addc or madc and a borrow with subc; `addc d, 0, 0` gives 0 or "
                "1, and `subc d, 0, 0` gives 0 or -1";
}

static void forget(walk *self)
{
    if (self->skipper.step)
        report_untaken(self);
    *self = (walk){
        .checker = self->checker, .branch = self->branch, .has_lost_track = self->has_lost_track};
}

static void take_flag(walk *self, chain_link link)
{
    bool follows_plain = self->plain.step && may_be_next_word(self->plain, link);
    if (self->skipper.step && is_next_word(self->skipper, link))
        report_untaken(self);
    else if (follows_plain && (!self->setter.step || self->is_taken))
        report_unset(self, self->plain, link);
    else if (self->last_consumer.step && are_alike(self->last_consumer, link))
        report_unset(self, self->last_consumer, link);
    else if (self->setter.step && self->setter.step->link.kind != link.step->link.kind)
        report_mixed(self, link);
    else if (!self->setter.step)
        self->has_lost_track = true;
    self->is_taken = true;
    self->skipper.step = NULL;
    if (!link.step->link.only_reads_flag)
        self->last_consumer = link;
}

static void pass_link(walk *self, chain_link link)
{
    chain_link setter = self->setter;
    if (takes(link)) {
        take_flag(self, link);
    } else if (setter.step && !self->is_taken && !self->plain.step && should_take(setter, link)) {
        self->skipper = link;
    }
    self->plain = takes(link) || sets(link) ? (chain_link){0} : link;
    if (!sets(link))
        return;
    if (self->skipper.step)
        report_untaken(self);
    self->setter = link;
    self->is_taken = false;
    self->last_consumer.step = NULL;
}

static const char *result_of(walk *self, const asm_code *code, const asm_step *step)
{
    ASM_EACH_USE (use, code, step) {
        const asm_operand *operand = &code->statement->operands.items[use->operand];
        if (use->access & ASM_WRITES)
            return cxx_spell(operand->expression, operand->expression_length,
                             self->checker->scratch);
    }
    ASM_EACH_LOCAL (local, code, step)
        if (local->access & ASM_WRITES)
            return local->name;
    return NULL;
}

/* Tells whether macros or #if give the statement another template. Often they change only volatile.
 */
static bool has_other_template(const asm_checker *checker, const asm_code *code)
{
    const asm_code *first = code, *end = checker->codes + checker->code_count;
    while (first > checker->codes && first->statement->is_repeat)
        first--;
    for (const asm_code *other = first + 1; other < end && other->statement->is_repeat; other++)
        if (strcmp(other->statement->text, first->statement->text) != 0)
            return true;
    return false;
}

static void pass_statement(walk *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    bool has_variants = has_other_template(self->checker, code);
    if (statement->is_repeat && !has_variants)
        return;
    bool is_in_other_arm = !cxx_branch_is_within(statement->branch, self->branch) &&
                           !cxx_branch_is_within(self->branch, statement->branch);
    if (has_variants || is_in_other_arm || code->trouble)
        forget(self);
    self->branch = statement->branch;
    if (code->trouble)
        return;
    ASM_EACH_STEP (step, code) {
        if (step->link.kind)
            pass_link(self, (chain_link){
                                .code = code, .step = step, .result = result_of(self, code, step)});
        else if (!step->name || step->effects & (EFFECT_JUMPS | EFFECT_CALLS | EFFECT_CARRY_OUT))
            forget(self);
    }
    if (has_variants)
        forget(self);
}

static bool may_define_links(const cxx_source *source)
{
    return source->mentions_asm && (strstr(source->text, ".cc") || strstr(source->text, "addc") ||
                                    strstr(source->text, "subc") || strstr(source->text, "madc"));
}

static bool may_call_links(const cxx_source *source)
{
    return strstr(source->text, "_cc(");
}

static bool is_one_link(const asm_code *code)
{
    return code->steps.count == 1 && code->steps.items->link.kind;
}

const asm_helper_kind ptx_asm_link_helpers = {
    .may_define = may_define_links, .may_call = may_call_links, .is_followed = is_one_link};

static bool use_flag_alike(const asm_step *left, const asm_step *right)
{
    return left->link.kind == right->link.kind && left->link.adds_zero == right->link.adds_zero &&
           left->link.only_reads_flag == right->link.only_reads_flag &&
           left->guard == right->guard && left->effects == right->effects;
}

/* The statement of the helper with this name, or NULL if its overloads treat the flag differently.
 */
static const asm_code *link_named(const asm_helpers *helpers, const cxx_token *name)
{
    const asm_code *found = NULL;
    for (size_t i = 0; i < helpers->count; i++) {
        const asm_helper *helper = &helpers->items[i];
        if (!cxx_same(helper->name, name))
            continue;
        if (!helper->code ||
            (found && !use_flag_alike(found->steps.items, helper->code->steps.items)))
            return NULL;
        found = found ? found : helper->code;
    }
    return found;
}

/* Libraries name their helpers after the instructions, as in addc and madc_lo_cc. */
static bool is_named_as_consumer(const cxx_token *name)
{
    cxx_token stem = *name;
    const char *joint = memchr(name->text, '_', name->length);
    stem.length = joint ? (uint32_t)(joint - name->text) : name->length;
    return stem.length && cxx_is_among(&stem, " addc subc madc ");
}

/* Takes a call that is a whole statement, or all that is assigned: r = f(...) or f(r, ...). */
static void pass_call(walk *self, const asm_function *function, const cxx_token *name)
{
    const asm_file *file = self->checker->file;
    const cxx_token *limit = file->tokens.items + function->end;
    const asm_helpers *helpers = &self->checker->helpers;
    self->checker->file->effort -= (int64_t)helpers->count / 16;
    const asm_code *helper = file->effort > 0 ? link_named(helpers, name) : NULL;
    if (!helper) {
        self->has_lost_track |= is_named_as_consumer(name);
        forget(self);
        return;
    }

    const cxx_token *close = cxx_closing(name + 1, limit);
    bool is_alone = close < limit && cxx_is_mark(close + 1, ';');
    for (const cxx_token *at = name + 1; at < close && is_alone; at++)
        is_alone = !asm_is_call(at);
    const cxx_token *start = asm_start_of_statement(file, function, name);
    cxx_range result = {start, cxx_find_mark((cxx_range){start, name}, "=")};
    if (result.end == name)
        result = (cxx_range){name + 2, cxx_find_mark((cxx_range){name + 2, close}, ",")};
    if (!is_alone) {
        self->has_lost_track |= (helper->effects & EFFECT_CARRY_IN) != 0;
        forget(self);
        return;
    }

    pass_link(self,
              (chain_link){.code = helper,
                           .step = helper->steps.items,
                           .call = name,
                           .result = cxx_spell(result.start, (size_t)(result.end - result.start),
                                               self->checker->scratch)});
}

/* A loop with no other inside it is walked twice, so that its last link meets its first. */
static void walk_function(walk *self, const asm_function *function)
{
    asm_file *file = self->checker->file;
    asm_codes codes = asm_codes_of(self->checker, function);
    const asm_code *next = codes.first;
    asm_loop loop = {0}, inner;
    for (uint32_t i = function->body + 1; i <= function->end && i < file->tokens.count; i++) {
        const cxx_token *token = &file->tokens.items[i];
        for (; next < codes.end && next->statement->position <= i; next++)
            pass_statement(self, next);
        if (i == function->end)
            break;

        if (token->kind == CXX_WORD &&
            cxx_is_among(token, " if else case default return break continue goto while "))
            forget(self);
        else if (asm_is_call(token))
            pass_call(self, function, token);
        else if (cxx_is(token, "for") && asm_loop_at(file, function, i, &inner))
            loop = inner;

        if (loop.end && i == loop.end) {
            i = loop.body - 1;
            loop.end = 0;
            while (next > codes.first && next[-1].statement->position > i)
                next--;
        }
    }
    forget(self);
}

void ptx_asm_check_chains(asm_checker *self)
{
    bool has_chains = self->file->may_call_helpers;
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++) {
        if (!(code->effects & (EFFECT_CARRY_IN | EFFECT_CARRY_OUT)))
            continue;
        has_chains = true;
        /* The statement of a macro that nothing calls has no function round it. */
        if (code->statement->function && code->statement->function->end)
            continue;
        walk alone = {.checker = self};
        pass_statement(&alone, code);
        forget(&alone);
    }
    if (!has_chains)
        return;

    asm_find_helpers(self, &ptx_asm_dialect, &self->helpers);
    for (size_t i = 0; i < self->file->functions.count; i++) {
        const asm_function *function = self->file->functions.items[i];
        walk state = {.checker = self};
        walk_function(&state, function);
        /* A helper of one link is followed where it is called. */
        const asm_code *own =
            state.has_lost_track ? asm_helper_in(self, function, &ptx_asm_dialect) : NULL;
        self->unfollowed_carries += state.has_lost_track && !(own && own->steps.count == 1);
        arena_reset(self->scratch);
    }
}
