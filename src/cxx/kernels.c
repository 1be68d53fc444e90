#include "cxx/kernels.h"

/* What has been read of one declaration. */
typedef struct {
    bool is_kernel, is_template;
    bool is_named; /* so that later words belong to a constraint or a type */
    const char *start;
    cxx_token word, name; /* the last word outside brackets, and the last that a list follows */
    int depth, angles;
} declaration;

typedef struct {
    const cxx_tree *tree;
    const cxx_source *source;
    cxx_kernels kernels;
    arena *memory;
    const char *counted; /* lines are counted as far as they are needed */
    uint32_t line;
    GHashTable *own_shares; /* of the macros that the source defines itself */
} finder;

bool cxx_is_kernel_word(const cxx_token *word)
{
    return cxx_is(word, "__global__") || cxx_is(word, "__kernel") || cxx_is(word, "global") ||
           cxx_is(word, "kernel");
}

/* Programs use the other words as names too, so their neighbours have to agree. */
static bool is_keyword(const cxx_token *word, const cxx_token *before, const char *end)
{
    cxx_token next;
    if (!cxx_is_kernel_word(word))
        return false;
    cxx_lex(word->text + word->length, end, &next);
    if (cxx_is(word, "global"))
        return cxx_is_mark(&before[0], '(') && cxx_is_mark(&before[1], '(') &&
               cxx_is(&before[2], "__attribute__");
    if (cxx_is(word, "kernel"))
        return cxx_is_among(&next, " void __attribute__ ") && !cxx_is_mark(before, '*');
    return cxx_is(word, "__global__") ||
           (next.kind == CXX_WORD && before->kind != CXX_OTHER && !cxx_is_mark(before, ':')) ||
           next.kind == CXX_END;
}

static void remember(cxx_token before[3], const cxx_token *token)
{
    before[2] = before[1];
    before[1] = before[0];
    before[0] = *token;
}

cxx_kernel_share cxx_kernel_share_of(const cxx_tree *tree, const cxx_definition *definition)
{
    const char *text = definition->source->text, *end = text + definition->end;
    const char *at = text + definition->name + definition->name_length;
    cxx_token before[3] = {0};
    bool is_open = false;
    for (cxx_token token; at = cxx_lex(at, end, &token), token.kind; remember(before, &token)) {
        const cxx_macro *used = token.kind == CXX_WORD ? cxx_tree_macro(tree, &token) : NULL;
        cxx_kernel_share share = used ? used->kernel_share : CXX_NO_KERNEL;
        if (share == CXX_WHOLE_KERNEL || (is_open && cxx_is_mark(&token, '{')))
            return CXX_WHOLE_KERNEL;
        if (share == CXX_KERNEL_HEAD || is_keyword(&token, before, end))
            is_open = true;
        else if (cxx_is_mark(&token, ';'))
            is_open = false;
    }
    return is_open ? CXX_KERNEL_HEAD : CXX_NO_KERNEL;
}

/* Another file may give the same name another meaning, so a source's own definitions come first. */
static void read_own_macros(finder *self)
{
    for (size_t i = 0; i < self->source->definitions.count; i++) {
        const cxx_definition *definition = &self->source->definitions.items[i];
        cxx_token name = {.text = self->source->text + definition->name,
                          .length = definition->name_length};
        const cxx_macro *macro = cxx_tree_macro(self->tree, &name);
        if (definition->is_undef || !macro || !macro->kernel_share)
            continue;
        unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(self->own_shares, macro));
        unsigned share = cxx_kernel_share_of(self->tree, definition);
        g_hash_table_insert(self->own_shares, (void *)macro, GUINT_TO_POINTER(MAX(known, share)));
    }
}

static cxx_kernel_share share_of_word(const finder *self, const cxx_token *word)
{
    void *own;
    const cxx_macro *macro = cxx_filter_find(self->tree, &self->tree->kernel_names, word);
    if (!macro)
        return CXX_NO_KERNEL;
    return g_hash_table_lookup_extended(self->own_shares, macro, NULL, &own) ? GPOINTER_TO_UINT(own)
                                                                             : macro->kernel_share;
}

static uint32_t line_at(finder *self, const char *at)
{
    for (; self->counted < at; self->counted++)
        self->line +=
            *self->counted == '\n' || (*self->counted == '\r' && self->counted[1] != '\n');
    return self->line;
}

static void add_kernel(finder *self, const declaration *read, const char *end)
{
    const cxx_token *name = read->name.kind ? &read->name : &read->word;
    uint32_t first_line = line_at(self, read->start);
    *LIST_ADD(self->memory, self->kernels) =
        (cxx_kernel){.name = name->kind ? arena_slice(self->memory, name->text, name->length) : "?",
                     .first_line = first_line,
                     .last_line = line_at(self, end),
                     .is_template = read->is_template,
                     .is_macro_call = !read->is_kernel};
}

static void read_head(declaration *self, const cxx_token *token)
{
    if (!self->depth && !self->is_named) {
        self->angles = MAX(0, self->angles + cxx_is_mark(token, '<') - cxx_is_mark(token, '>'));
        if (token->kind == CXX_WORD && !self->angles)
            self->word = *token;
        if (cxx_is_mark(token, '(') && !self->angles && self->word.kind &&
            !cxx_is_among(&self->word, " __attribute__ __launch_bounds__ __cluster_dims__ "
                                       "__maxnreg__ noexcept decltype "))
            self->name = self->word;
        self->is_named = self->name.kind && (cxx_is(token, "requires") || cxx_is(token, "->"));
    }
    self->depth = MAX(0, self->depth + cxx_nesting(token));
}

/* Returns where the arguments end, or at itself if there are none. */
static const char *past_arguments(const char *at, const char *end)
{
    cxx_token token;
    const char *next = cxx_lex(at, end, &token);
    if (!cxx_is_mark(&token, '('))
        return at;
    for (int depth = 1; depth && token.kind; depth += cxx_nesting(&token))
        next = cxx_lex(next, end, &token);
    return next;
}

static void read_tokens(finder *self)
{
    cxx_cursor cursor = cxx_cursor_start(self->source);
    cxx_token before[3] = {0}, token;
    declaration now = {0};
    for (;;) {
        cursor.at = cxx_lex(cursor.at, cursor.end, &token);
        if (token.kind == CXX_END) {
            if (!cxx_cursor_cross(&cursor))
                return;
            continue;
        }

        bool is_word = token.kind == CXX_WORD;
        cxx_kernel_share share = is_word ? share_of_word(self, &token) : CXX_NO_KERNEL;
        if (share == CXX_WHOLE_KERNEL) {
            cursor.at = past_arguments(cursor.at, cursor.end);
            add_kernel(self, &(declaration){.start = token.text, .name = token}, cursor.at);
            now = (declaration){0};
        } else if (is_word && (share || is_keyword(&token, before, cursor.end))) {
            now = (declaration){.is_kernel = true,
                                .is_template = now.is_template,
                                .start = now.is_kernel ? now.start : token.text,
                                .word = token};
        } else if (cxx_is_mark(&token, ';') ||
                   (!now.depth && !now.angles &&
                    (cxx_is_mark(&token, '{') || cxx_is_mark(&token, '}')))) {
            if (now.is_kernel && cxx_is_mark(&token, '{'))
                add_kernel(self, &now, token.text);
            now = (declaration){0};
        } else if (now.is_kernel) {
            read_head(&now, &token);
        } else if (is_word) {
            now.is_template |= cxx_is(&token, "template");
        }
        remember(before, &token);
    }
}

static bool mentions_keyword(const char *text)
{
    if (strstr(text, "__global__") || strstr(text, "((global"))
        return true;
    for (const char *at = text; (at = strstr(at, "kernel")); at++) {
        const char *end = at + strlen("kernel"), *next = end + strspn(end, " \t\r\n");
        bool is_reserved = at - text >= 2 && at[-1] == '_' && at[-2] == '_';
        if (next > end &&
            (is_reserved || g_str_has_prefix(next, "void") || g_str_has_prefix(next, "__attr")))
            return true;
    }
    return false;
}

cxx_kernels cxx_find_kernels(const cxx_tree *tree, const cxx_source *source, arena *memory)
{
    if (!mentions_keyword(source->text) && !cxx_filter_occurs(tree, &tree->kernel_names, source))
        return (cxx_kernels){0};
    g_autoptr(GHashTable) own_shares = g_hash_table_new(NULL, NULL);
    finder self = {.tree = tree,
                   .source = source,
                   .memory = memory,
                   .counted = source->text,
                   .line = 1,
                   .own_shares = own_shares};
    read_own_macros(&self);
    read_tokens(&self);
    return self.kernels;
}
