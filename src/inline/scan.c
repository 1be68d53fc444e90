#include "inline/scan.h"

#include "base/limits.h"

typedef struct {
    uint32_t depth;       /* of braces, within a function */
    uint32_t parentheses; /* outside functions */
    uint32_t header;      /* the first token of the declaration that is being read */
    asm_function *function;
} nesting;

typedef struct {
    asm_file *file;
    cxx_expander expander;
    asm_operands operands; /* room for reading them */
    nesting now;
    LIST(nesting) at_if;
    int64_t fuel; /* for the whole file, so that many runaway statements cannot add up */
} scanner;

/* Tells a function's body from that of a class, a namespace or an initialiser. */
static asm_function *function_before(const scanner *self, uint32_t brace)
{
    const cxx_token *tokens = self->file->tokens.items;
    asm_function found = {.body = brace};
    bool has_list = brace && self->now.header == brace && cxx_is_mark(&tokens[brace - 1], '}');
    int depth = 0, angles = 0;
    for (uint32_t i = self->now.header; i < brace; i++) {
        const cxx_token *token = &tokens[i];
        if (!depth && cxx_is_mark(token, '(')) {
            has_list = true;
            if (!found.name && !angles && i > self->now.header && token[-1].kind == CXX_WORD &&
                !cxx_is_among(token - 1, " __attribute__ __launch_bounds__ __cluster_dims__ "
                                         "__maxnreg__ __declspec decltype alignas requires "))
                found = (asm_function){.name = i - 1, .parameters = i, .body = brace};
        }

        depth += cxx_nesting(token);
        if (depth)
            continue;
        angles = MAX(0, angles + cxx_is_mark(token, '<') - cxx_is_mark(token, '>'));
        if (!angles && token->length > 3 && cxx_is_among(token, " struct class union namespace ") &&
            !cxx_is_among(&tokens[brace - 1], " ) const noexcept "))
            return NULL;
    }

    if (!has_list || cxx_is_mark(&tokens[brace - 1], '='))
        return NULL;
    return *LIST_ADD(self->file->memory, self->file->functions) =
               arena_copy(self->file->memory, &found, sizeof found);
}

static void pass_token(scanner *self, const cxx_token *token)
{
    nesting *now = &self->now;
    uint32_t index = (uint32_t)self->file->tokens.count;
    *LIST_ADD(self->file->memory, self->file->tokens) = *token;
    char mark = (char)(token->kind == CXX_MARK ? *token->text : '\0');
    if (!now->function)
        now->parentheses =
            mark == ';' ? 0 : now->parentheses + (mark == '(') - (mark == ')' && now->parentheses);
    if (now->parentheses)
        return;
    if (mark == '{') {
        now->function = now->function ? now->function : function_before(self, index);
        now->depth += now->function != NULL;
    } else if (mark == '}' && now->function && now->depth && !--now->depth) {
        now->function->end = index;
        now->function = NULL;
    }
    if (mark == '{' || mark == '}' || mark == ';')
        now->header = index + 1;
}

/* Each branch of an #if starts at the same depth of braces. */
static void pass_directive(scanner *self, cxx_directive_kind kind)
{
    if (kind == CXX_IF) {
        *LIST_ADD(self->file->memory, self->at_if) = self->now;
    } else if (kind == CXX_ELSE && self->at_if.count) {
        uint32_t header = self->now.header;
        self->now = self->at_if.items[self->at_if.count - 1];
        self->now.header = header;
    } else if (kind == CXX_ENDIF && self->at_if.count) {
        self->at_if.count--;
    }
}

/* As in `int f(void) asm("name");` and `register int x asm("r0");`. */
static bool names_a_symbol(const scanner *self, const asm_statement *statement)
{
    const asm_file *file = self->file;
    if (statement->colons || statement->is_volatile || self->now.header == file->tokens.count ||
        strpbrk(statement->joined, " \t\n;"))
        return false;
    const cxx_token *before = &file->tokens.items[file->tokens.count - 1];
    return before->kind == CXX_WORD ? !cxx_is_among(before, " else do ")
                                    : !self->now.function && cxx_nesting(before) < 0;
}

/* Returns false if the statement did not end where it should. */
static bool read_statement(scanner *self, const cxx_token *keyword, bool is_repeat)
{
    asm_file *file = self->file;
    asm_statement statement = {.file = file->source,
                               .is_repeat = is_repeat,
                               .position = (uint32_t)file->tokens.count,
                               .function = self->now.function,
                               .branch = self->expander.cursor.branch};
    if (!asm_statement_read(&statement, keyword, &self->expander, &self->operands))
        return false;
    if (!names_a_symbol(self, &statement))
        *LIST_ADD(file->memory, file->statements) =
            arena_copy(file->memory, &statement, sizeof statement);
    return statement.close.kind != CXX_END;
}

static void add_trouble(scanner *self, const cxx_token *token, const char *trouble)
{
    asm_statement statement = {.file = self->file->source,
                               .keyword = *token,
                               .anchor = *token,
                               .joined = "",
                               .text = "",
                               .trouble = trouble};
    *LIST_ADD(self->file->memory, self->file->statements) =
        arena_copy(self->file->memory, &statement, sizeof statement);
}

static void refuel(scanner *self)
{
    self->expander.fuel = MIN(self->fuel, LIMIT_EXPANSION_TOKENS);
    self->fuel -= self->expander.fuel;
}

/* Reads all that the expander has been given. Returns false if a statement did not end. */
static bool read_expansion(scanner *self, const cxx_token *trigger, bool is_repeat)
{
    bool is_complete = true;
    size_t before = self->file->statements.count;
    while (!cxx_is_drained(&self->expander)) {
        cxx_token token = cxx_next(&self->expander, CXX_AROUND_ASM);
        if (cxx_is_asm(&token))
            is_complete &= read_statement(self, &token, is_repeat);
        else if (!is_repeat && token.kind != CXX_END)
            pass_token(self, &token);
    }
    const char *limit = self->expander.limit;
    size_t after = self->file->statements.count;
    if (limit && (after == before || self->file->statements.items[after - 1]->trouble != limit))
        add_trouble(self, trigger, limit);
    return is_complete && !limit;
}

static bool has_more_variants(scanner *self, const cxx_token *trigger, unsigned count)
{
    if (!self->expander.limit && !cxx_variant_next(&self->expander.variants))
        return false;
    if (!self->expander.limit && count < LIMIT_VARIANTS)
        return true;
    if (!self->expander.limit)
        add_trouble(self, trigger, "#if and macros give it too many variants");
    self->expander.variants.answers.count = 0;
    return false;
}

/* A macro that bears asm may be an argument, as in FOR_EACH_TYPE(DEFINE_LOAD). */
static bool find_enclosing_call(const scanner *self, cxx_cursor *start)
{
    enum { FARTHEST = 64 };
    const cxx_tokens *tokens = &self->file->tokens;
    int depth = 0;
    for (size_t i = tokens->count; i-- > 1 && tokens->count - i < FARTHEST;) {
        const cxx_token *name = &tokens->items[i - 1];
        if ((depth += cxx_nesting(name + 1)) <= 0)
            continue;
        size_t directive = start->directive;
        if (name->expansion || name->kind != CXX_WORD ||
            (directive &&
             name->text < start->source->text + start->source->directives.items[directive - 1].end))
            return false;
        start->at = name->text;
        return cxx_tree_macro(self->expander.lookup.tree, name) != NULL;
    }
    return false;
}

/* Reads every variant of what starts at the trigger, and moves the cursor past it if it can. */
static void read_trigger(scanner *self, const cxx_token *trigger, cxx_cursor *cursor)
{
    cxx_expander *expander = &self->expander;
    cxx_cursor start = *cursor, after = *cursor;
    cxx_token next;
    start.at = trigger->text;
    cxx_lex(cursor->at, cursor->end, &next);
    if (!cxx_is_asm(trigger) && (cxx_is_mark(&next, ')') || cxx_is_mark(&next, ',')) &&
        !find_enclosing_call(self, &start))
        start.at = trigger->text;

    unsigned count = 0;
    refuel(self);
    do {
        cxx_expand_from(expander, start);
        if (!cxx_expand_once(expander, CXX_AROUND_ASM) && !cxx_is_asm(trigger) &&
            !expander->limit) {
            if (!count)
                pass_token(self, trigger);
            continue;
        }
        /* The branches that this variant skipped may hold keywords of their own. */
        if (read_expansion(self, trigger, count > 0) && !count && !expander->crossed_if &&
            expander->cursor.at > after.at)
            after = expander->cursor;
    } while (has_more_variants(self, trigger, ++count));

    self->fuel += MAX(expander->fuel, 0);
    *cursor = after;
}

/* HIP's pass for the host often gets macros with dummy instructions, which never run. */
static scanner new_scanner(asm_file *file, const cxx_tree *tree)
{
    enum { TOKENS_PER_BYTE = 16 };
    int64_t fuel = 4 * LIMIT_EXPANSION_TOKENS + (int64_t)file->source->size * TOKENS_PER_BYTE;
    file->effort = 4 * fuel;
    return (scanner){.file = file,
                     .fuel = fuel,
                     .expander = {.lookup = {tree, file->source, file->memory},
                                  .variants = {.likely = {.condition = cxx_condition_named(
                                                              "__HIP_DEVICE_COMPILE__"),
                                                          .truth = true},
                                               .memory = file->memory},
                                  .cursor = cxx_cursor_start(file->source),
                                  .memory = file->memory}};
}

void asm_scan_file(asm_file *self, const cxx_tree *tree)
{
    if (!self->source->mentions_asm && !self->may_call_helpers &&
        !cxx_tree_may_call_asm(tree, self->source))
        return;
    scanner state = new_scanner(self, tree);
    state.expander.is_speculative = self->is_speculative;
    cxx_cursor cursor = cxx_cursor_start(self->source);
    for (cxx_token token;;) {
        cursor.at = cxx_lex(cursor.at, cursor.end, &token);
        if (token.kind == CXX_WORD && (cxx_is_asm(&token) || cxx_tree_bears_asm(tree, &token))) {
            read_trigger(&state, &token, &cursor);
        } else if (token.kind != CXX_END) {
            pass_token(&state, &token);
        } else {
            const cxx_directive *crossed = cxx_cursor_cross(&cursor);
            if (!crossed)
                break;
            pass_directive(&state, crossed->kind);
        }
    }
    cxx_lookup_free(&state.expander.lookup);
}

static cxx_token name_of(const cxx_definition *definition)
{
    return (cxx_token){.text = definition->source->text + definition->name,
                       .length = definition->name_length,
                       .kind = CXX_WORD};
}

/* A body with no string only wraps the keyword or another macro, and is no statement. */
static bool is_uncalled(const cxx_definition *definition, const cxx_tree *tree)
{
    cxx_token name = name_of(definition);
    return !definition->is_undef && !definition->is_expanded && cxx_tree_bears_asm(tree, &name) &&
           memchr(name.text, '"', definition->end - definition->name);
}

void asm_scan_uncalled_macros(asm_file *self, const cxx_tree *tree)
{
    scanner state = new_scanner(self, tree);
    state.expander.is_speculative = true;
    for (size_t i = 0; i < self->source->definitions.count; i++) {
        cxx_definition *definition = &self->source->definitions.items[i];
        if (!is_uncalled(definition, tree))
            continue;
        cxx_token name = name_of(definition);
        uint32_t start = (uint32_t)self->tokens.count;
        asm_function *body = ARENA_ZEROED(self->memory, asm_function, 1);
        unsigned count = 0;
        body->body = start;
        state.now = (nesting){.depth = 1, .header = start, .function = body};
        refuel(&state);
        do {
            cxx_expand_body(&state.expander, definition);
            read_expansion(&state, &name, count > 0);
        } while (has_more_variants(&state, &name, ++count));
        state.fuel += MAX(state.expander.fuel, 0);
    }
    cxx_lookup_free(&state.expander.lookup);
}
