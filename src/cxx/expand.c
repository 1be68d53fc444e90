#include "cxx/expand.h"

#include "base/limits.h"

static const cxx_token end_token = {.text = ""};

typedef struct {
    cxx_tokens written, expanded;
    bool is_expanded;
} argument;

typedef struct {
    const cxx_parsed_macro *meaning;
    const cxx_expansion *expansion;
    LIST(argument) arguments;
    cxx_tokens output;
} call;

static bool spend(cxx_expander *self, size_t tokens)
{
    self->fuel -= (int64_t)tokens;
    if (self->fuel < 0 && !self->limit)
        self->limit = CXX_TOO_MANY_TOKENS;
    return !self->limit;
}

static void push(cxx_expander *self, const cxx_token *tokens, size_t count, cxx_context context)
{
    context.at = count ? tokens : &end_token;
    context.end = context.at + count;
    *LIST_ADD(self->memory, self->contexts) = context;
    if (self->contexts.count > LIMIT_NESTING)
        self->limit = "its macros are nested too deeply";
}

static cxx_token read_file(cxx_expander *self)
{
    cxx_cursor *cursor = &self->cursor;
    for (cxx_token token;;) {
        if (!self->is_skipping) {
            cursor->at = cxx_lex(cursor->at, cursor->end, &token);
            if (token.kind != CXX_END)
                return token;
        }
        const cxx_directive *crossed = cxx_cursor_cross(cursor);
        if (!crossed || !spend(self, 1))
            return end_token;
        if (crossed->kind != CXX_OTHER_DIRECTIVE) {
            self->crossed_if = true;
            self->is_skipping = !cxx_decide(&self->variants, cursor->branch);
            spend(self, self->variants.facts.count * (cursor->branch ? cursor->branch->depth : 0));
        }
    }
}

static cxx_token read_token(cxx_expander *self)
{
    if (!spend(self, 1))
        return end_token;
    for (; self->contexts.count; self->contexts.count--) {
        cxx_context *top = &self->contexts.items[self->contexts.count - 1];
        if (top->at < top->end)
            return *top->at++;
        if (top->is_argument)
            return end_token;
    }
    return read_file(self);
}

static void unread(cxx_expander *self, const cxx_token *token)
{
    if (token->kind == CXX_END)
        return;
    if (self->contexts.count) {
        self->contexts.items[self->contexts.count - 1].at--;
    } else {
        self->cursor.at = token->text - token->after_space;
        /* The space before it may have been the end of a comment. */
        self->cursor.at += token->after_space && (uint8_t)*self->cursor.at > ' ';
    }
}

static void read_arguments(cxx_expander *self, call *made)
{
    const cxx_parsed_macro *meaning = made->meaning;
    *LIST_ADD(self->memory, made->arguments) = (argument){0};
    for (int depth = 0;;) {
        cxx_token token = read_token(self);
        depth += cxx_is_mark(&token, '(') - cxx_is_mark(&token, ')');
        if (token.kind == CXX_END && !self->limit)
            self->limit = "a macro's arguments have no closing parenthesis";
        if (token.kind == CXX_END || depth < 0)
            break;
        argument *last = &made->arguments.items[made->arguments.count - 1];
        /* Without the other branches' definitions, the count cannot be held against the call. */
        if (!depth && cxx_is_mark(&token, ',') && made->arguments.count < meaning->parameters.count)
            *LIST_ADD(self->memory, made->arguments) = (argument){0};
        else
            *LIST_ADD(self->memory, last->written) = token;
    }
    while (made->arguments.count < meaning->parameters.count && spend(self, 1))
        *LIST_ADD(self->memory, made->arguments) = (argument){0};
}

static argument *argument_named(cxx_expander *self, const call *made, const cxx_token *name)
{
    spend(self, made->meaning->parameters.count / 16);
    for (size_t i = 0; name->kind == CXX_WORD && i < made->meaning->parameters.count; i++)
        if (cxx_same(name, &made->meaning->parameters.items[i]))
            return &made->arguments.items[i];
    return NULL;
}

static const cxx_tokens *expanded(cxx_expander *self, argument *given)
{
    if (!given->is_expanded) {
        size_t depth = self->contexts.count;
        push(self, given->written.items, given->written.count, (cxx_context){.is_argument = true});
        for (cxx_token token; (token = cxx_next(self, CXX_IN_ARGUMENT)).kind != CXX_END;)
            *LIST_ADD(self->memory, given->expanded) = token;
        self->contexts.count = depth;
        given->is_expanded = true;
    }
    return &given->expanded;
}

static cxx_token made_token(cxx_expander *self, const call *made, const char *text)
{
    cxx_token token;
    size_t length = strlen(text);
    if (cxx_lex(text, text + length, &token) != text + length || token.text != text)
        token = (cxx_token){.text = text, .length = (uint32_t)length, .kind = CXX_OTHER};
    token.expansion = made->expansion;
    token.is_made = true;
    spend(self, length / 8);
    return token;
}

static cxx_token stringify(cxx_expander *self, const call *made, const cxx_tokens *tokens)
{
    g_autoptr(GString) text = g_string_new("\"");
    for (const cxx_token *token = tokens->items; token && token < tokens->items + tokens->count;
         token++) {
        if (token > tokens->items && token->after_space)
            g_string_append_c(text, ' ');
        for (const char *at = token->text; at < token->text + token->length; at++) {
            if (token->kind != CXX_MARK && (*at == '"' || *at == '\\'))
                g_string_append_c(text, '\\');
            g_string_append_c(text, *at);
        }
    }
    return made_token(self, made, arena_string(self->memory, g_string_append_c(text, '"')->str));
}

static void emit(cxx_expander *self, call *made, const cxx_token *tokens, size_t count,
                 bool is_pasted, bool after_space)
{
    if (!count || !spend(self, count))
        return;
    size_t first = made->output.count;
    if (is_pasted && first) {
        cxx_token *left = &made->output.items[--first];
        after_space = left->after_space;
        *left = made_token(self, made,
                           arena_printf(self->memory, "%.*s%.*s", (int)left->length, left->text,
                                        (int)tokens->length, tokens->text));
        tokens++;
        count--;
    }
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(self->memory, made->output) = tokens[i];
    made->output.items[first].after_space = after_space;
}

static const cxx_token *closing_parenthesis(const cxx_token *open, const cxx_token *end)
{
    for (int depth = 0; open < end; open++)
        if (!(depth += cxx_is_mark(open, '(') - cxx_is_mark(open, ')')))
            break;
    return open;
}

static void substitute(cxx_expander *self, call *made)
{
    const cxx_parsed_macro *meaning = made->meaning;
    const cxx_token *end = meaning->body.items + meaning->body.count, *optional_end = NULL;
    const argument *rest =
        meaning->is_variadic ? &made->arguments.items[made->arguments.count - 1] : NULL;
    bool pastes = false, left_is_empty = false;

    for (const cxx_token *at = meaning->body.items; at < end && !self->limit; at++) {
        const cxx_token *next = at + 1 < end ? at + 1 : &end_token;
        if (at == optional_end || cxx_is(at, "##")) {
            pastes = pastes || at != optional_end;
            continue;
        }
        if (rest && cxx_is(at, "__VA_OPT__") && cxx_is_mark(next, '(')) {
            optional_end = closing_parenthesis(next, end);
            at = rest->written.count ? next : MIN(optional_end, end - 1);
            continue;
        }

        argument *given = argument_named(self, made, cxx_is_mark(at, '#') ? next : at);
        cxx_token own = *at;
        own.expansion = made->expansion;
        cxx_tokens piece = {&own, 1};
        bool after_space = at->after_space;
        if (given && cxx_is_mark(at, '#')) {
            own = stringify(self, made, &given->written);
            at++;
        } else if (given) {
            piece = pastes || cxx_is(next, "##") ? given->written : *expanded(self, given);
        }

        /* GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows. */
        if (pastes && given && given == rest && made->output.count &&
            cxx_is_mark(&made->output.items[made->output.count - 1], ',')) {
            made->output.count -= !piece.count;
            pastes = false;
        }
        emit(self, made, piece.items, piece.count, pastes && !left_is_empty, after_space);
        left_is_empty = !piece.count && (!pastes || left_is_empty);
        pastes = false;
    }
}

/* Returns false if the name stays as it is. */
static bool expand(cxx_expander *self, cxx_token *name, cxx_mode mode)
{
    const cxx_macro *macro = name->kind == CXX_WORD && mode != CXX_AS_WRITTEN && !name->is_spent
                                 ? cxx_tree_macro(self->lookup.tree, name)
                                 : NULL;
    for (size_t i = 0; macro && i < self->contexts.count; i++)
        name->is_spent = name->is_spent || self->contexts.items[i].macro == macro;
    if (!macro || name->is_spent)
        return false;

    cxx_question question = {.offset = self->offset,
                             .is_needed = mode == CXX_IN_ASM &&
                                          !cxx_is_among(name, " volatile __volatile__ inline "),
                             .any_will_do = mode == CXX_AROUND_ASM && !macro->bears_asm};
    call made = {.meaning = cxx_look_up(&self->lookup, macro, question, &self->variants)};
    if (!made.meaning)
        return false;
    if (made.meaning->takes_arguments) {
        cxx_token open = read_token(self);
        if (!cxx_is_mark(&open, '(')) {
            unread(self, &open);
            return false;
        }
        read_arguments(self, &made);
    }

    cxx_expansion expansion = {.definition = made.meaning->definition, .call = *name};
    made.expansion = arena_copy(self->memory, &expansion, sizeof expansion);
    if (!self->is_speculative)
        made.meaning->definition->is_expanded = true;
    if (made.meaning->body.count && !self->limit)
        substitute(self, &made);
    if (made.output.count)
        made.output.items->after_space = name->after_space;
    push(self, made.output.items, made.output.count, (cxx_context){.macro = macro});
    return true;
}

cxx_token cxx_next(cxx_expander *self, cxx_mode mode)
{
    for (;;) {
        cxx_token token = read_token(self);
        if (token.kind != CXX_WORD || !expand(self, &token, mode))
            return token;
    }
}

bool cxx_expand_once(cxx_expander *self, cxx_mode mode)
{
    cxx_token token = read_token(self);
    if (expand(self, &token, mode))
        return true;
    push(self, arena_copy(self->memory, &token, sizeof token), 1, (cxx_context){0});
    return false;
}

bool cxx_is_drained(const cxx_expander *self)
{
    for (size_t i = 0; i < self->contexts.count && !self->limit; i++)
        if (self->contexts.items[i].at < self->contexts.items[i].end)
            return false;
    return true;
}

static void restart(cxx_expander *self, const cxx_branch *branch, uint32_t offset)
{
    self->contexts.count = 0;
    self->offset = offset;
    self->crossed_if = self->is_skipping = false;
    self->limit = NULL;
    cxx_variant_begin(&self->variants, branch);
}

void cxx_expand_from(cxx_expander *self, cxx_cursor start)
{
    self->cursor = start;
    restart(self, start.branch, (uint32_t)(start.at - start.source->text));
}

void cxx_expand_body(cxx_expander *self, cxx_definition *definition)
{
    const cxx_tokens *body = &cxx_parse_definition(&self->lookup, definition)->body;
    cxx_expansion *expansion = ARENA_ZEROED(self->memory, cxx_expansion, 1);
    cxx_token *tokens = arena_copy(self->memory, body->items, body->count * sizeof *tokens);
    expansion->definition = definition;
    for (size_t i = 0; i < body->count; i++)
        tokens[i].expansion = expansion;
    restart(self, definition->branch, definition->name);
    push(self, tokens, body->count, (cxx_context){.is_argument = true});
}

cxx_source_range cxx_source_range_of(const cxx_token *token, const cxx_source *file)
{
    while (token->is_made)
        token = &token->expansion->call;
    const cxx_source *source = token->expansion ? token->expansion->definition->source : file;
    return (cxx_source_range){.source = source,
                              .offset = (uint32_t)(token->text - source->text),
                              .length = token->length};
}

bool cxx_expansion_is_within(const cxx_expansion *inner, const cxx_expansion *outer)
{
    while (inner && inner != outer)
        inner = inner->call.expansion;
    return inner == outer;
}
