#include "cxx/source.h"

#include "base/limits.h"

#include <glib.h>

typedef struct {
    const cxx_branch *outer; /* of the whole #if */
    const cxx_branch *rest;  /* where none of its conditions so far holds */
} open_if;

typedef struct {
    cxx_source *source;
    LIST(open_if) open;
    const cxx_branch *branch;
    size_t dead_depth; /* of #ifs since an #if 0, that one included */
} skimmer;

typedef struct {
    uint64_t hash;
    bool truth, is_never;
} condition;

/* `#ifdef X`, `#if X` and `#if defined(X)` get one name, and their negations share it. */
static condition read_condition(const char *at, const char *end)
{
    condition read = {.truth = true};
    bool is_negated = false, is_zero = false;
    size_t count = 0;
    for (cxx_token token; at = cxx_lex(at, end, &token), token.kind != CXX_END;) {
        if (cxx_is(&token, "defined") || cxx_nesting(&token))
            continue;
        if (!count && !is_negated && cxx_is_mark(&token, '!')) {
            is_negated = true;
            continue;
        }
        is_zero = cxx_is(&token, "0") || cxx_is(&token, "false");
        count++;
        for (uint32_t i = 0; i < token.length; i++)
            read.hash = (read.hash + (uint8_t)token.text[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    read.is_never = is_zero && count == 1 && !is_negated;
    read.truth = !(is_negated && count == 1);
    read.hash += is_negated && count > 1;
    return read;
}

uint64_t cxx_condition_named(const char *name)
{
    return read_condition(name, name + strlen(name)).hash;
}

/* Past the limit, branches are no longer told apart. */
static const cxx_branch *narrow(skimmer *self, const cxx_branch *outer, uint64_t hash, bool truth)
{
    cxx_branch inner = {
        .outer = outer, .condition = hash, .truth = truth, .depth = outer ? outer->depth + 1 : 1};
    return inner.depth > LIMIT_NESTING ? outer
                                       : arena_copy(&self->source->memory, &inner, sizeof inner);
}

static void enter_branch(skimmer *self, const cxx_token *name, const char *end)
{
    open_if *current = &self->open.items[self->open.count - 1];
    self->branch = current->rest;
    self->dead_depth = 0;
    if (cxx_is(name, "else"))
        return;
    condition read = read_condition(name->text + name->length, end);
    bool truth = read.truth != (cxx_is(name, "ifndef") || cxx_is(name, "elifndef"));
    if (read.is_never) {
        self->dead_depth = 1;
        return;
    }
    self->branch = narrow(self, current->rest, read.hash, truth);
    current->rest = narrow(self, current->rest, read.hash, !truth);
}

static void read_definition(skimmer *self, const cxx_token *directive, const char *end)
{
    cxx_source *source = self->source;
    cxx_token name;
    cxx_lex(directive->text + directive->length, end, &name);
    if (name.kind != CXX_WORD)
        return;
    *LIST_ADD(&source->memory, source->definitions) =
        (cxx_definition){.source = source,
                         .branch = self->branch,
                         .name = (uint32_t)(name.text - source->text),
                         .name_length = name.length,
                         .end = (uint32_t)(end - source->text),
                         .until = UINT32_MAX,
                         .is_undef = *directive->text == 'u'};
}

static void read_include(cxx_source *source, const char *at)
{
    at += strspn(at, " \t");
    size_t length = *at == '"' || *at == '<' ? strcspn(at + 1, "\">\r\n") : 0;
    if (length)
        *LIST_ADD(&source->memory, source->includes) =
            (cxx_include){.name = arena_slice(&source->memory, at + 1, length),
                          .offset = (uint32_t)(at - source->text),
                          .is_quoted = *at == '"'};
}

static cxx_directive_kind kind_of(const cxx_token *name)
{
    if (cxx_is(name, "endif"))
        return CXX_ENDIF;
    if (cxx_is(name, "if") || cxx_is(name, "ifdef") || cxx_is(name, "ifndef"))
        return CXX_IF;
    return name->length > 2 && memcmp(name->text, "el", 2) == 0 ? CXX_ELSE : CXX_OTHER_DIRECTIVE;
}

static void read_directive(skimmer *self, const char *start, const char *end)
{
    cxx_source *source = self->source;
    cxx_token name;
    const char *rest = cxx_lex(start + 1, end, &name);
    cxx_directive_kind kind = kind_of(&name);
    kind = kind == CXX_IF || self->open.count ? kind : CXX_OTHER_DIRECTIVE;
    if (self->dead_depth > 1 || (self->dead_depth && kind < CXX_ELSE)) {
        self->dead_depth += (size_t)((kind == CXX_IF) - (kind == CXX_ENDIF));
        return;
    }
    if (self->dead_depth)
        source->directives.items[source->directives.count - 1].end =
            (uint32_t)(start - source->text);

    if (kind == CXX_IF)
        *LIST_ADD(&source->memory, self->open) =
            (open_if){.outer = self->branch, .rest = self->branch};
    if (kind == CXX_IF || kind == CXX_ELSE) {
        enter_branch(self, &name, end);
    } else if (kind == CXX_ENDIF) {
        self->branch = self->open.items[--self->open.count].outer;
        self->dead_depth = 0;
    } else if (cxx_is(&name, "define") || cxx_is(&name, "undef")) {
        read_definition(self, &name, end);
    } else if (cxx_is(&name, "include")) {
        read_include(source, rest);
    }

    *LIST_ADD(&source->memory, source->directives) =
        (cxx_directive){.start = (uint32_t)(start - source->text),
                        .end = self->dead_depth ? source->size : (uint32_t)(end - source->text),
                        .kind = kind,
                        .branch = self->branch};
}

static bool mentions_asm(const char *text)
{
    for (const char *at = text; (at = strstr(at, "asm")); at += strlen("asm"))
        if ((at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen("asm")]))
            return true;
    return false;
}

cxx_source *cxx_source_new(const char *path, char *raw, size_t size)
{
    cxx_source *self = g_new0(cxx_source, 1);
    static const char order_mark[] = "\xef\xbb\xbf";
    size_t skipped = strncmp(raw, order_mark, strlen(order_mark)) == 0 ? strlen(order_mark) : 0;
    self->path = arena_string(&self->memory, path);
    self->raw = raw;
    self->text = raw + skipped;
    self->size = (uint32_t)(size - skipped);
    self->mentions_asm = mentions_asm(self->text);
    skimmer state = {.source = self};
    for (const char *at = self->text; *(at = cxx_find_directive(self->text, at));) {
        const char *end = cxx_directive_end(self->text, at);
        read_directive(&state, at, end);
        at = end;
    }
    return self;
}

void cxx_source_free(cxx_source *self)
{
    g_free(self->raw);
    arena_free(&self->memory);
    g_free(self);
}

bool cxx_branch_is_within(const cxx_branch *inner, const cxx_branch *outer)
{
    while (inner && outer && inner->depth > outer->depth)
        inner = inner->outer;
    return !outer || inner == outer;
}

static const char *next_stop(const cxx_cursor *self)
{
    const cxx_source *source = self->source;
    return source->text + (self->directive < source->directives.count
                               ? source->directives.items[self->directive].start
                               : source->size);
}

cxx_cursor cxx_cursor_start(const cxx_source *source)
{
    cxx_cursor self = {.source = source, .at = source->text};
    self.end = next_stop(&self);
    return self;
}

const cxx_directive *cxx_cursor_cross(cxx_cursor *self)
{
    if (self->directive == self->source->directives.count)
        return NULL;
    const cxx_directive *crossed = &self->source->directives.items[self->directive++];
    self->at = self->source->text + crossed->end;
    self->end = next_stop(self);
    self->branch = crossed->branch;
    return crossed;
}
