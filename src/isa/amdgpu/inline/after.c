/*
 * What happens next to the operands of an AMD statement. The C++ is read in the order of its text.
 * At the end of a loop round the statement, a second search takes the way back through that loop.
 */
#include "inline/function.h"
#include "isa/amdgpu/inline/branches.h"
#include "isa/amdgpu/inline/neighbours.h"
#include "isa/amdgpu/inline/paths.h"

enum { FARTHEST = 256 }; /* asm statements to pass */

static const char kernel_words[] = " __global__ __kernel kernel global ";

static bool heading_has(const asm_file *file, const asm_function *function, const char *words)
{
    const cxx_token *tokens = file->tokens.items;
    for (uint32_t i = function->name; i > 0 && !cxx_is_among(&tokens[i - 1], " ; } "); i--)
        if (cxx_is_among(&tokens[i - 1], words))
            return true;
    return false;
}

/* A header may be for another build, and its callers are elsewhere. */
static bool is_compiled_alone(const asm_file *file)
{
    const char *ending = strrchr(file->source->path, '.');
    return !ending || g_strv_contains((const char *[]){".hip", ".cu", ".cl", NULL}, ending);
}

bool asm_is_always_compiled(const asm_checker *self, const asm_statement *statement)
{
    asm_file *file = self->file;
    const asm_function *function = statement->function;
    if (statement->branch || !function || !function->name || !file->tokens.count ||
        !is_compiled_alone(file) || heading_has(file, function, " template "))
        return false;
    bool is_called = heading_has(file, function, kernel_words);
    for (size_t i = function->end; !is_called && i < file->tokens.count && --file->effort > 0; i++)
        is_called = cxx_same(&file->tokens.items[i], &file->tokens.items[function->name]);
    return is_called;
}

/* Prefers an operand with the same subscripts. */
static const asm_operand *reader_of(const asm_statement *statement, cxx_range path)
{
    const asm_operand *found = NULL;
    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        cxx_range own = asm_path_in(asm_expression_of(operand));
        if ((operand->is_output && !operand->is_read) || operand->class != ASM_REGISTER ||
            !asm_paths_overlap(own, path))
            continue;
        if (!asm_subscripts_differ(own, path))
            return operand;
        found = found ? found : operand;
    }
    return found;
}

static bool has_remedy(const asm_code *code, const asm_amd_line *load)
{
    if (!asm_amd_of(code))
        return false;
    ASM_EACH_LINE (line, code)
        if (load ? asm_amd_waits_for(line, load, (unsigned)__builtin_ctz(asm_amd_of(code)->isas))
                 : line->insn.row->kind == AMD_KIND_NOP)
            return true;
    return false;
}

static const cxx_branch *branch_at(const asm_file *file, const cxx_token *token)
{
    const cxx_source *source = file->source;
    cxx_source_range range = cxx_source_range_of(token, source);
    const cxx_branch *branch = NULL;
    for (size_t i = 0; range.source == source && i < source->directives.count &&
                       source->directives.items[i].start < range.offset;
         i++)
        branch = source->directives.items[i].branch;
    return branch;
}

/* Tells whether no build has both, as with the two arms of an #if. */
static bool are_exclusive(const cxx_branch *left, const cxx_branch *right)
{
    for (const cxx_branch *a = left; a; a = a->outer)
        for (const cxx_branch *b = right; b; b = b->outer)
            if (a->condition == b->condition && a->truth != b->truth)
                return true;
    return false;
}

/* A search for what first happens to a value. */
typedef struct {
    const asm_checker *checker;
    const asm_amd_line *load;
    const asm_function *function;
    const cxx_branch *branch; /* of the statement */
    cxx_range path;
    bool is_cast; /* so it may reach into the elements after it */
    unsigned depth;
    asm_branches paths;
    const cxx_token *doubtful_use; /* the first before any remedy, of what may be another element */
} search;

/* Counts and conditions are not considered. */
static bool may_call_remedy(const search *self, const cxx_token *name)
{
    const asm_checker *checker = self->checker;
    if (name->kind != CXX_WORD || !cxx_is_among(name + 1, " ( < "))
        return false;
    if (self->load ? asm_is_named_as_wait(name) : asm_word_has(name, "nop"))
        return true;
    checker->file->effort -= (int64_t)checker->code_count / 16;
    for (const asm_code *code = checker->codes; code < checker->codes + checker->code_count;
         code++) {
        const asm_function *owner = code->statement->function;
        if (owner && cxx_same(&checker->file->tokens.items[owner->name], name) &&
            has_remedy(code, self->load))
            return true;
    }
    return false;
}

static bool is_returned(const cxx_token *use, const cxx_token *start)
{
    while (use > start && !cxx_is_among(use, " ; { } return "))
        use--;
    return cxx_is(use, "return");
}

/* Tells whether a function of this file is given the variable, and takes some by reference. */
static bool is_handed_on(const search *self, const cxx_token *use, const cxx_token *start)
{
    const asm_file *file = self->checker->file;
    const cxx_token *tokens = file->tokens.items, *name = use;
    while (name > start && !cxx_is_among(name - 1, " ; { } "))
        name--;
    for (size_t i = 0; cxx_is_among(use - 1, " ( , ") && i < file->functions.count; i++) {
        const asm_function *callee = file->functions.items[i];
        if (!callee->parameters || !cxx_same(tokens + callee->name, name))
            continue;
        for (uint32_t n = callee->parameters; n < callee->body; n++)
            if (cxx_is_among(tokens + n, " & * "))
                return true;
    }
    return false;
}

/* Tells whether an if is the only test before a use, and is of a parameter alone. */
static bool may_go_either_way(const search *self, const cxx_token *keyword, const cxx_token *use)
{
    asm_file *file = self->checker->file;
    const cxx_token *body = file->tokens.items + self->function->body;
    file->effort -= MAX(use - body, 0);
    for (const cxx_token *at = body; at < use; at++)
        if (at != keyword && cxx_is_among(at, " if for while switch ? "))
            return false;
    const cxx_token *tested = keyword + 2 + cxx_is_mark(keyword + 2, '!');
    if (!cxx_is_mark(keyword + 1, '(') || tested >= use)
        return false;
    cxx_declaration declared = asm_declaration_at(file, self->function, keyword, tested);
    return declared.name && declared.parameter >= 0;
}

/* place is in the file's tokens, which a use in an operand is not. */
static asm_fate fate_at_use(const search *self, const cxx_token *use, const cxx_token *place)
{
    if (self->paths.now.cover == ASM_UNCOVERED)
        return (asm_fate){
            .outcome = ASM_USED, .use = use, .short_wait = self->paths.now.tally.short_wait};
    if (self->paths.now.cover == ASM_MAYBE_COVERED && self->paths.uneven_if &&
        may_go_either_way(self, self->paths.uneven_if, place))
        return (asm_fate){.outcome = ASM_USED, .use = use, .condition = self->paths.uneven_if};
    return (asm_fate){.outcome = self->paths.now.held ? ASM_UNCOUNTED : ASM_UNTIED, .use = use};
}

/* Tells whether a use of what may be another element is to be passed over. */
static bool passes_over(search *self, cxx_range use, bool is_cast)
{
    if (self->paths.now.cover)
        return !is_cast && !self->is_cast && asm_are_other_elements(use, self->path);
    if (!asm_subscripts_differ(use, self->path))
        return false;
    self->doubtful_use = self->doubtful_use ? self->doubtful_use : use.start;
    return true;
}

static void add_cover(search *self, asm_cover cover)
{
    self->paths.now.cover = MAX(self->paths.now.cover, cover);
    if (cover)
        self->paths.uneven_if = NULL;
}

static void pass_statement(search *self, const asm_code *later)
{
    asm_tally *tally = &self->paths.now.tally;
    unsigned younger = tally->younger;
    if (!self->load) {
        add_cover(self, has_remedy(later, NULL) ? ASM_COVERED : ASM_UNCOVERED);
        return;
    }
    add_cover(self, asm_tally_statement(tally, later));
    /* Some builds may lack it. */
    if (!cxx_branch_is_within(self->branch, later->statement->branch)) {
        tally->may_have_more |= tally->younger != younger;
        tally->younger = younger;
    }
}

/* Tells whether the statement decides the fate of the value. */
static bool meets_statement(search *self, const asm_code *later, asm_fate *fate)
{
    const asm_statement *statement = later->statement;
    const asm_operand *reader = reader_of(statement, self->path);
    pass_statement(self, later);
    if (!reader || self->paths.now.held == ASM_COVERED)
        return false;
    cxx_range read = asm_path_in(asm_expression_of(reader));
    if (passes_over(self, read, read.start != reader->expression))
        return false;
    /* Volatile statements keep their order, and MMAs may chain with no wait states. */
    bool chains = !self->load && asm_amd_of(later) && asm_amd_of(later)->lines.count &&
                  asm_amd_of(later)->lines.items[0].insn.row->classes & (C_MFMA | C_DOT);
    if (asm_is_volatile(statement))
        self->paths.now.held = self->paths.now.cover;
    if (chains)
        self->paths.now.held = ASM_COVERED;
    /* A wait that has the value as a "+" operand hands it on, and a later one may do better. */
    bool only_holds = self->load && reader->is_output && !reader->is_mentioned;
    if (only_holds && !self->paths.now.cover && !self->doubtful_use)
        self->doubtful_use = reader->expression;
    if (only_holds || self->paths.now.held == ASM_COVERED)
        return false;
    *fate = fate_at_use(self, reader->expression,
                        self->checker->file->tokens.items + statement->position);
    return true;
}

/* A mask with either of these bits lets the VALU's instructions cross the barrier. */
static bool is_scheduling_barrier(const cxx_token *at, const cxx_token *end)
{
    enum { ANY_ALU = 1, VALU = 2 };
    if (!asm_word_has(at, "sched_barrier"))
        return false;
    return at + 2 >= end || at[2].kind != CXX_NUMBER ||
           !(g_ascii_strtoull(at[2].text, NULL, 0) & (ANY_ALU | VALU));
}

/* Finds the innermost loop round a token, of those that start before the token with index limit. */
static bool find_loop(const search *self, uint32_t position, uint32_t limit, asm_loop *loop)
{
    asm_file *file = self->checker->file;
    const cxx_token *tokens = file->tokens.items;
    file->effort -= (limit - self->function->body) / 16;
    for (uint32_t i = limit; i-- > self->function->body;) {
        if (!asm_loop_at(file, self->function, i, loop) || position > loop->end)
            continue;
        /* Macros wrap their statements in do ... while (0). */
        bool runs_once = cxx_is(&tokens[i], "do") && cxx_is_mark(&tokens[loop->end - 2], '(') &&
                         cxx_is_among(&tokens[loop->end - 1], " 0 false ");
        if (!runs_once)
            return true;
    }
    return false;
}

static asm_fate fate_in_callers(search self, int parameter);

static asm_fate fate_at_end(search self, const cxx_token *from, bool only_closes)
{
    asm_file *file = self.checker->file;
    if (self.paths.now.cover)
        return (asm_fate){self.paths.now.cover == ASM_COVERED ? ASM_SETTLED : ASM_UNCOUNTED};
    cxx_declaration declared = asm_declaration_at(file, self.function, from, self.path.start);
    bool is_own = declared.name && !declared.stars && !cxx_is_mark(declared.name - 1, '&') &&
                  !(declared.is_array && declared.parameter >= 0);
    if (!is_own)
        return declared.name && declared.parameter >= 0 ? fate_in_callers(self, declared.parameter)
                                                        : (asm_fate){ASM_LEFT_TO_CALLER};
    if (self.doubtful_use)
        return fate_at_use(&self, self.doubtful_use, from);
    /* Nothing runs after the end of a kernel. */
    if (only_closes && heading_has(file, self.function, kernel_words))
        return (asm_fate){ASM_SETTLED};
    return (asm_fate){ASM_NEVER_USED};
}

/* Where a search has got to in the tokens of its function. */
typedef struct {
    const cxx_token *from, *at;
    const asm_code *later;        /* the first statement that may lie at `at` or after it */
    const cxx_token *remedy_call; /* in the C++ statement that is being read, or NULL */
    int depth;                    /* of the braces that have opened since from */
    unsigned statements;
    bool only_closes; /* nothing has come since from but the ends of statements and blocks */
} cursor;

static const cxx_token *end_of_function(const search *self)
{
    return self->checker->file->tokens.items + self->function->end;
}

/* This and the next few return true once they have decided the fate. */
static bool pass_asm_statements(search *self, cursor *place, asm_fate *fate)
{
    const cxx_token *tokens = self->checker->file->tokens.items;
    const asm_code *end = self->checker->codes + self->checker->code_count;
    for (; place->later < end && tokens + place->later->statement->position <= place->at;
         place->later++) {
        const asm_statement *statement = place->later->statement;
        if (tokens + statement->position < place->at || statement->is_repeat ||
            are_exclusive(self->branch, statement->branch))
            continue;
        place->only_closes = false;
        if (meets_statement(self, place->later, fate))
            return true;
    }
    *fate = (asm_fate){.outcome = ASM_SETTLED};
    return self->paths.now.held == ASM_COVERED && !self->paths.arm_count;
}

/* The tokens leave asm statements out, so "} ;" may also be a block and then such a statement. */
static bool ends_lambda(const search *self, const cursor *place)
{
    const asm_checker *checker = self->checker;
    bool asm_follows =
        place->later < checker->codes + checker->code_count &&
        checker->file->tokens.items + place->later->statement->position == place->at + 1;
    return place->depth <= 0 && cxx_is_mark(place->at, '}') && cxx_is_mark(place->at + 1, ';') &&
           !asm_follows;
}

static bool pass_punctuation(search *self, cursor *place, asm_fate *fate)
{
    const cxx_token *at = place->at;
    *fate = (asm_fate){.outcome = ASM_LEFT_TO_CALLER};
    /* After the end of a lambda, the order of the text is not that of the program. */
    if (--self->checker->file->effort < 0 || (ends_lambda(self, place) && !self->paths.now.cover))
        return true;
    place->depth = MAX(place->depth + cxx_is_mark(at, '{') - cxx_is_mark(at, '}'), 0);
    place->only_closes &= cxx_is_among(at, " ; } ");
    if (!cxx_is_mark(at, ';'))
        return false;
    place->remedy_call = NULL;
    /* A hazard lasts for a few instructions, so a distant use does not show a fault. */
    return !self->load && !self->paths.now.cover && ++place->statements > ASM_NEARBY;
}

static void pass_remedy(search *self, cursor *place)
{
    const cxx_token *at = place->at, *end = end_of_function(self);
    if (is_scheduling_barrier(at, end))
        self->paths.now.held = MAX(self->paths.now.held, self->paths.now.cover);
    asm_cover by_call = ASM_UNCOVERED;
    if (self->load)
        by_call = asm_tally_token(&self->paths.now.tally, self->checker, at, end);
    else if (may_call_remedy(self, at))
        by_call = ASM_COVERED;
    add_cover(self, by_call);
    if (by_call)
        place->remedy_call = at;
}

static bool pass_use(search *self, const cursor *place, asm_fate *fate)
{
    const cxx_token *at = place->at;
    cxx_range rest = {at, end_of_function(self)};
    asm_progress *now = &self->paths.now;
    if (now->held == ASM_COVERED || cxx_is_mark(at - 1, '.') ||
        !asm_paths_overlap(rest, self->path) ||
        (self->branch && are_exclusive(self->branch, branch_at(self->checker->file, at))) ||
        passes_over(self, rest, cxx_is_mark(at - 1, '&')))
        return false;
    if (place->remedy_call) {
        now->held = now->cover;
        return false;
    }

    if (!now->cover && is_handed_on(self, at, place->from)) {
        *fate = (asm_fate){.outcome = ASM_LEFT_TO_CALLER};
        return true;
    }
    *fate = fate_at_use(self, at, at);
    if (!now->cover && !fate->short_wait.source && is_returned(at, place->from))
        fate->outcome = ASM_RETURNED;
    return true;
}

/* Takes in the token at the cursor, and the asm statements that stand just before it. */
static bool pass_token(search *self, cursor *place, asm_fate *fate)
{
    const cxx_token *end = end_of_function(self);
    if (self->load && !asm_follow_branches(&self->paths, self->checker->file, place->at, end)) {
        *fate = (asm_fate){.outcome = ASM_LEFT_TO_CALLER};
        return true;
    }
    if (place->depth <= 0 && !self->paths.arm_count)
        place->at = asm_after_other_arms(place->at, end);
    if (pass_asm_statements(self, place, fate))
        return true;
    if (place->at + 1 >= end)
        return false;
    if (pass_punctuation(self, place, fate))
        return true;
    pass_remedy(self, place);
    return pass_use(self, place, fate);
}

/* Tells whether a subscript of the variable may be another in the next pass, as in a[i]. */
static bool has_variable_subscript(const search *self)
{
    int depth = 0;
    for (const cxx_token *at = self->path.start; at < self->path.end; at++) {
        depth += cxx_is_mark(at, '[') - cxx_is_mark(at, ']');
        if (depth > 0 && at->kind == CXX_WORD)
            return true;
    }
    return false;
}

/*
 * What the next pass of a loop does with the variable. That search ends where the load is issued
 * again, unless an if may skip it. from is the token after the statement or the call that issues
 * it, and declared is the variable's name in its declaration, or NULL.
 */
static asm_fate fate_in_next_pass(search self, const asm_loop *loop, const cxx_token *from,
                                  const cxx_token *declared)
{
    asm_file *file = self.checker->file;
    const cxx_token *tokens = file->tokens.items, *start = tokens + loop->start;
    const cxx_token *issuer = asm_start_of_statement(file, self.function, from);
    if (declared && declared >= tokens + loop->body)
        return (asm_fate){.outcome = ASM_SETTLED}; /* each pass has a variable of its own */
    if (cxx_is(start, "for"))
        start = cxx_find_mark((cxx_range){start + 2, tokens + loop->body - 1}, ";");

    cursor place = {.from = start, .later = asm_codes_of(self.checker, self.function).first};
    asm_fate fate = {.outcome = ASM_SETTLED};
    asm_close_arms(&self.paths);
    for (place.at = start; place.at <= tokens + loop->end; place.at++) {
        if (place.at == issuer) {
            if (!asm_follow_branches(&self.paths, file, issuer, end_of_function(&self)) ||
                !self.paths.arm_count)
                break;
            /* The first search has seen the rest of this arm. Others go on without the load. */
            asm_open_arm *arm = &self.paths.arms[self.paths.arm_count - 1];
            arm->ends_search = true;
            place.at = arm->last;
            continue;
        }
        if (!pass_token(&self, &place, &fate))
            continue;
        if (fate.outcome > ASM_LEFT_TO_CALLER && has_variable_subscript(&self))
            return (asm_fate){.outcome = ASM_UNCOUNTED};
        fate.is_in_next_pass = true;
        return fate;
    }
    return (asm_fate){.outcome = ASM_SETTLED};
}

static asm_fate worse_of(asm_fate left, asm_fate right)
{
    return right.outcome > left.outcome ? right : left;
}

/* The ways back that a search has passed, and the loop whose end comes next. */
typedef struct {
    asm_fate worst;
    asm_loop loop;
    const cxx_token *declared; /* the variable's name in its declaration, or NULL */
    bool is_in_loop;
    bool has_broken, has_returned; /* on every path, so that the loop's end is not reached */
} ways_back;

/* Call this after the token at the cursor has been taken in. */
static void take_ways_back(const search *self, const cursor *place, ways_back *ways)
{
    const cxx_token *tokens = self->checker->file->tokens.items, *at = place->at;
    uint32_t position = (uint32_t)(place->from - tokens), now = (uint32_t)(at - tokens);
    if (!self->load || at >= end_of_function(self) || ways->has_returned)
        return;
    /* Labels are not followed, and one may stand before a use. */
    if (cxx_is(at, "goto"))
        ways->worst = worse_of(ways->worst, (asm_fate){.outcome = ASM_UNCOUNTED});
    if (place->depth <= 0 && !self->paths.arm_count) {
        ways->has_broken |= cxx_is(at, "break");
        ways->has_returned = cxx_is(at, "return");
    }

    asm_loop continued;
    if (ways->is_in_loop && cxx_is(at, "continue") && find_loop(self, now, now, &continued) &&
        continued.start == ways->loop.start) {
        search in_arm = *self;
        in_arm.paths.arm_count = 0;
        ways->worst = worse_of(ways->worst,
                               fate_in_next_pass(in_arm, &ways->loop, place->from, ways->declared));
    }
    while (ways->is_in_loop && now >= ways->loop.end) {
        if (!ways->has_broken)
            ways->worst = worse_of(
                ways->worst, fate_in_next_pass(*self, &ways->loop, place->from, ways->declared));
        ways->is_in_loop = find_loop(self, position, ways->loop.start, &ways->loop);
        ways->has_broken = false;
    }
}

/* later is the first statement that may lie at from or after it. */
static asm_fate follow(search self, const cxx_token *from, const asm_code *later)
{
    asm_file *file = self.checker->file;
    const cxx_token *end = end_of_function(&self);
    uint32_t position = (uint32_t)(from - file->tokens.items);
    ways_back ways = {.worst = {.outcome = ASM_SETTLED}};
    ways.is_in_loop = self.load && find_loop(&self, position, position, &ways.loop);
    if (ways.is_in_loop)
        ways.declared = asm_declaration_at(file, self.function, from, self.path.start).name;
    /* Later passes of a loop issue operations that the text shows only before the place. */
    self.paths.now.tally.may_have_more |= ways.is_in_loop;

    cursor place = {.from = from, .later = later, .only_closes = true};
    for (place.at = from; place.at < end; place.at++) {
        asm_fate fate;
        if (pass_token(&self, &place, &fate))
            return worse_of(fate, ways.worst);
        take_ways_back(&self, &place, &ways);
    }

    if (self.load)
        asm_follow_branches(&self.paths, file, end, end + 1);
    if (self.paths.now.held == ASM_COVERED)
        return ways.worst;
    return worse_of(fate_at_end(self, from, place.only_closes), ways.worst);
}

static cxx_range argument_in(const cxx_token *open, const cxx_token *close, int number)
{
    cxx_range argument = {open + 1, cxx_find_mark((cxx_range){open + 1, close}, ",")};
    for (; number && argument.end < close; number--)
        argument =
            (cxx_range){argument.end + 1, cxx_find_mark((cxx_range){argument.end + 1, close}, ",")};
    return number ? (cxx_range){close, close} : argument;
}

/* A source file that is compiled by itself has all the callers, and so must have the remedy. */
static bool lacks_remedy_for_good(const search *self)
{
    const asm_file *file = self->checker->file;
    if (!self->load || !is_compiled_alone(file))
        return false;
    for (size_t i = 0; i < self->checker->code_count; i++)
        if (has_remedy(&self->checker->codes[i], self->load))
            return false;
    for (size_t i = 0; i + 1 < file->tokens.count; i++)
        if (may_call_remedy(self, &file->tokens.items[i]))
            return false;
    return true;
}

/* The worst that any call in the file does with its argument. */
static asm_fate fate_in_callers(search self, int parameter)
{
    asm_file *file = self.checker->file;
    const cxx_token *tokens = file->tokens.items, *callee = tokens + self.function->name;
    asm_fate worst = {ASM_SETTLED};
    bool is_called = false;

    /* The calls of overloads cannot be told apart. */
    for (size_t i = 0; i < file->functions.count && --file->effort > 0; i++)
        if (file->functions.items[i] != self.function &&
            cxx_same(tokens + file->functions.items[i]->name, callee))
            return (asm_fate){lacks_remedy_for_good(&self) ? ASM_USED : ASM_LEFT_TO_CALLER};

    for (size_t i = 0; self.depth < ASM_DEEPEST && i < file->functions.count && file->effort > 0;
         i++) {
        search call = {.checker = self.checker,
                       .load = self.load,
                       .function = file->functions.items[i],
                       .branch = self.branch,
                       .depth = self.depth + 1,
                       .paths = {.now = self.paths.now}};
        const cxx_token *end = tokens + call.function->end;
        file->effort -= call.function->end - call.function->body;
        for (const cxx_token *at = tokens + call.function->body; at + 1 < end; at++) {
            if (call.function == self.function || !cxx_same(at, callee) ||
                !cxx_is_among(at + 1, " ( < "))
                continue;
            const cxx_token *open = cxx_find_mark((cxx_range){at, end}, "(");
            const cxx_token *close = open < end ? cxx_closing(open, end) : end;
            if (close >= end)
                break;

            cxx_range argument = argument_in(open, close, parameter);
            call.path = asm_path_in(argument);
            call.is_cast = self.is_cast || call.path.start != argument.start;
            if (call.path.start >= call.path.end)
                continue;
            asm_fate fate = follow(call, close + 1, self.checker->codes);
            worst = worse_of(worst, fate);
            is_called = true;
        }
    }

    if (is_called)
        return worst;
    return (asm_fate){lacks_remedy_for_good(&self) ? ASM_USED : ASM_LEFT_TO_CALLER};
}

asm_fate asm_fate_of(const asm_checker *self, const asm_code *code, const asm_operand *operand,
                     const asm_amd_line *load)
{
    const asm_statement *statement = code->statement;
    cxx_range path = asm_path_in(asm_expression_of(operand));
    if (!statement->function || !self->file->tokens.count || path.start >= path.end)
        return (asm_fate){ASM_LEFT_TO_CALLER};
    search start = {.checker = self,
                    .load = load,
                    .function = statement->function,
                    .branch = statement->branch,
                    .path = path,
                    .is_cast = path.start != operand->expression};
    if (load)
        start.paths.now.tally = asm_tally_after(code, load);
    return follow(start, self->file->tokens.items + statement->position, code + 1);
}

bool asm_is_unused_afterwards(const asm_checker *self, const asm_code *code,
                              const asm_operand *operand)
{
    const asm_statement *statement = code->statement;
    if (!statement->function || !self->file->tokens.count || operand->expression_length != 1)
        return false;
    const cxx_token *tokens = self->file->tokens.items, *end = tokens + statement->function->end;
    cxx_declaration declared = asm_declaration_at(
        self->file, statement->function, tokens + statement->position, operand->expression);
    if (!declared.name || cxx_is_mark(declared.name - 1, '&'))
        return false;
    self->file->effort -= statement->function->end - statement->position;
    for (const cxx_token *at = tokens + statement->position; at < end; at++)
        if (self->file->effort < 0 || cxx_same(at, operand->expression))
            return false;
    for (const asm_code *later = code + 1;
         later < self->codes + self->code_count && later - code < FARTHEST; later++)
        if (later->statement->function == statement->function &&
            reader_of(later->statement, asm_expression_of(operand)))
            return false;
    return true;
}
