/*
 * A use is a keyword, a barrier, or a name that an earlier use has tainted: a shared variable, a
 * pointer that is set from one, or a function that has a use. Names have no scope here.
 */
#include "cxx/sharing.h"

typedef struct {
    const cxx_tree *tree;
    arena *memory;
    bool is_opencl, has_groups; /* the second: sync() may be that of cooperative groups */
    cxx_sharing found;
    GHashTable *tainted;         /* a set of tokens */
    GHashTable *mentions_target; /* by source */
    GRegex *shared_asm, *target_name;

    cxx_cursor cursor;
    const char *counted; /* lines are counted as far as they are needed */
    uint32_t line, stretch_line;
    size_t stretch_uses; /* how many were found before the last directive */
    cxx_conditions conditions;
    LIST(cxx_conditions) outer_conditions;

    cxx_token before;
    cxx_token function, pointer; /* that is being defined, and that this statement sets */
    uint32_t body_line;
    int braces, brackets; /* the braces within a function, and the other brackets anywhere */
    bool is_declaring_shared, is_in_asm;
} scanner;

static uint32_t line_at(scanner *self, const char *at)
{
    for (; self->counted < at; self->counted++)
        self->line +=
            *self->counted == '\n' || (*self->counted == '\r' && self->counted[1] != '\n');
    return self->line;
}

static bool matches(const GRegex *pattern, const cxx_token *token)
{
    return g_regex_match_full(pattern, token->text, token->length, 0, 0, NULL, NULL);
}

static bool is_shared_keyword(const scanner *self, const cxx_token *word, const cxx_token *next)
{
    return self->is_opencl ? cxx_is_among(word, " __local local ") && next->kind == CXX_WORD
                           : cxx_is(word, "__shared__");
}

static bool is_barrier(const scanner *self, const cxx_token *word, const cxx_token *next)
{
    if (!cxx_is_mark(next, '('))
        return false;
    if (self->is_opencl)
        return cxx_is_among(word, " barrier work_group_barrier sub_group_barrier ");
    const cxx_platforms *platforms = &self->tree->platforms;
    for (size_t i = 0; i < platforms->count; i++)
        if (platforms->items[i]->barriers && cxx_is_among(word, platforms->items[i]->barriers))
            return true;
    return (self->has_groups && cxx_is(word, "sync")) ||
           cxx_is_among(word,
                        " __syncthreads __syncthreads_and __syncthreads_or "
                        "__syncthreads_count __syncwarp __barrier_sync __barrier_sync_count ");
}

static bool is_macro_with_use(const scanner *self, const cxx_token *word)
{
    const cxx_macro *macro = cxx_tree_macro(self->tree, word);
    for (size_t i = 0; macro && i < macro->definitions.count; i++) {
        const cxx_definition *definition = macro->definitions.items[i];
        const char *text = definition->source->text, *end = text + definition->end;
        const char *at = text + definition->name + definition->name_length;
        cxx_token token = {0}, next;
        for (; at = cxx_lex(at, end, &next), token.kind || next.kind; token = next)
            if (is_shared_keyword(self, &token, &next) || is_barrier(self, &token, &next))
                return true;
    }
    return false;
}

static void taint(scanner *self, const cxx_token *name)
{
    if (name->kind == CXX_WORD && !g_hash_table_contains(self->tainted, name))
        g_hash_table_add(self->tainted, arena_copy(self->memory, name, sizeof *name));
}

static void add_use(scanner *self, const cxx_token *token)
{
    cxx_sharing *found = &self->found;
    uint32_t line = line_at(self, token->text);
    if (self->body_line && !self->is_in_asm && !self->is_declaring_shared && !found->first_line)
        found->first_line = line;
    if (self->body_line && token->kind == CXX_WORD)
        taint(self, &self->function);
    if (found->uses.count > self->stretch_uses &&
        found->uses.items[found->uses.count - 1].body_line == self->body_line)
        return;
    *LIST_ADD(self->memory, found->uses) = (cxx_shared_use){.line = line,
                                                            .first_line = self->stretch_line,
                                                            .body_line = self->body_line,
                                                            .conditions = self->conditions};
}

static void read_word(scanner *self, const cxx_token *word)
{
    cxx_token next;
    cxx_lex(word->text + word->length, self->cursor.end, &next);
    bool ends_declarator = next.kind == CXX_MARK && strchr("[;,)", *next.text);
    bool is_pointer = cxx_is_mark(&self->before, '*') || cxx_is_mark(&self->before, '&');
    bool is_keyword = is_shared_keyword(self, word, &next);
    self->is_in_asm |= cxx_is_asm(word);
    if (is_pointer && cxx_is_mark(&next, '='))
        self->pointer = *word;
    if (self->is_declaring_shared && ends_declarator && (!self->brackets || is_pointer))
        taint(self, word);
    self->is_declaring_shared |= is_keyword;

    bool is_tainted = g_hash_table_contains(self->tainted, word);
    /* In `*out = tile[0]`, out is not set to shared memory. */
    if (is_tainted && (!cxx_is_mark(&next, '[') || cxx_is_mark(&self->before, '&')))
        taint(self, &self->pointer);
    if (is_keyword || (is_tainted && self->body_line) || is_barrier(self, word, &next) ||
        is_macro_with_use(self, word))
        add_use(self, word);
}

/* Outside functions, a brace opens one if a name and a list have come since the last statement. */
static void read_mark(scanner *self, char mark)
{
    if (mark == '(' && !self->brackets && !self->body_line && self->before.kind == CXX_WORD &&
        !cxx_is_among(&self->before, " __attribute__ __align__ alignas noexcept decltype "))
        self->function = self->before;
    if (strchr("([", mark))
        self->brackets++;
    else if (strchr(")]", mark) && self->brackets)
        self->brackets--;
    /* A parameter's address space ends with the parameter. */
    if (mark == ',' && self->brackets)
        self->is_declaring_shared = false;
    if (!strchr(";{}", mark))
        return;

    if (mark == '{' && !self->body_line && self->function.kind)
        self->body_line = line_at(self, self->cursor.at - 1);
    if (self->body_line)
        self->braces += (mark == '{') - (mark == '}');
    if (!self->braces) {
        self->body_line = 0;
        self->function = (cxx_token){0};
    }
    self->pointer = (cxx_token){0};
    self->brackets = 0;
    self->is_declaring_shared = self->is_in_asm = false;
}

static bool mentions_target(scanner *self, const cxx_source *source)
{
    void *known;
    if (g_hash_table_lookup_extended(self->mentions_target, source, NULL, &known))
        return known;
    bool mentions =
        matches(self->target_name, &(cxx_token){.text = source->text, .length = source->size});
    g_hash_table_insert(self->mentions_target, (void *)source, GINT_TO_POINTER(mentions));
    return mentions;
}

static void read_condition(scanner *self, const cxx_directive *directive)
{
    const char *text = self->cursor.source->text, *at = text + directive->start;
    const char *end = cxx_directive_end(text, at);
    for (cxx_token word; at = cxx_lex(at, end, &word), word.kind;) {
        if (word.kind != CXX_WORD)
            continue;
        const cxx_macro *macro = cxx_tree_macro(self->tree, &word);
        for (size_t i = 0; macro && i < macro->definitions.count; i++)
            self->conditions.asks_target |=
                mentions_target(self, macro->definitions.items[i]->source);
        if (!matches(self->target_name, &word))
            continue;
        self->conditions.asks_target = true;
        if (!macro && *word.text != '_')
            self->conditions.build_macro = arena_slice(self->memory, word.text, word.length);
    }
}

/* Returns false at the end of the file. An #else depends on all the conditions before it. */
static bool cross_directive(scanner *self)
{
    uint32_t last_line = line_at(self, self->cursor.end);
    for (; self->stretch_uses < self->found.uses.count; self->stretch_uses++)
        self->found.uses.items[self->stretch_uses].last_line = last_line;
    const cxx_directive *crossed = cxx_cursor_cross(&self->cursor);
    if (!crossed)
        return false;
    if (crossed->kind == CXX_IF)
        *LIST_ADD(self->memory, self->outer_conditions) = self->conditions;
    if (crossed->kind == CXX_IF || crossed->kind == CXX_ELSE)
        read_condition(self, crossed);
    if (crossed->kind == CXX_ENDIF && self->outer_conditions.count)
        self->conditions = self->outer_conditions.items[--self->outer_conditions.count];
    self->stretch_line = line_at(self, self->cursor.at);
    return true;
}

static void add_alternative(GString *pattern, const char *alternative)
{
    if (alternative)
        g_string_append_printf(pattern, "|%s", alternative);
}

cxx_sharing cxx_find_sharing(const cxx_tree *tree, const cxx_source *source, bool is_opencl,
                             arena *memory)
{
    g_autoptr(GHashTable) tainted = cxx_table_by_name(NULL);
    g_autoptr(GHashTable) mentions = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) asm_pattern = g_string_new("(?!)");
    g_autoptr(GString) name_pattern = g_string_new("(?<![A-Za-z0-9])ARCH(?![A-Z])|__has_builtin");
    for (size_t i = 0; i < tree->platforms.count; i++) {
        add_alternative(asm_pattern, tree->platforms.items[i]->shared_asm);
        add_alternative(name_pattern, tree->platforms.items[i]->target_macro);
    }
    g_autoptr(GRegex) shared_asm = g_regex_new(asm_pattern->str, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) target_name = g_regex_new(name_pattern->str, G_REGEX_RAW, 0, NULL);

    scanner self = {.tree = tree,
                    .memory = memory,
                    .is_opencl = is_opencl,
                    .has_groups = strstr(source->text, "cooperative_groups"),
                    .tainted = tainted,
                    .mentions_target = mentions,
                    .shared_asm = shared_asm,
                    .target_name = target_name,
                    .cursor = cxx_cursor_start(source),
                    .counted = source->text,
                    .line = 1,
                    .stretch_line = 1};
    do {
        for (cxx_token token;
             self.cursor.at = cxx_lex(self.cursor.at, self.cursor.end, &token), token.kind;
             self.before = token) {
            if (token.kind == CXX_WORD)
                read_word(&self, &token);
            else if (token.kind == CXX_MARK)
                read_mark(&self, *token.text);
            else if (token.kind == CXX_STRING && self.is_in_asm && matches(shared_asm, &token))
                add_use(&self, &token);
        }
    } while (cross_directive(&self));
    return self.found;
}
