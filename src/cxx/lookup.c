#include "cxx/lookup.h"

#include "base/limits.h"

typedef LIST(cxx_definition *) definition_list;

typedef struct {
    definition_list visible, others;
} foreign_definitions;

void cxx_lookup_free(cxx_lookup *self)
{
    g_clear_pointer(&self->foreign, g_hash_table_destroy);
    g_clear_pointer(&self->meanings, g_hash_table_destroy);
}

static const char *read_parameters(cxx_lookup *self, cxx_parsed_macro *meaning, const char *at,
                                   const char *end)
{
    bool is_named = false;
    for (cxx_token token; at = cxx_lex(at, end, &token), token.kind && !cxx_is_mark(&token, ')');) {
        if (token.kind == CXX_WORD)
            *LIST_ADD(self->memory, meaning->parameters) = token;
        if (cxx_is_mark(&token, '.') && !meaning->is_variadic && !is_named)
            *LIST_ADD(self->memory, meaning->parameters) =
                (cxx_token){.text = "__VA_ARGS__", .length = strlen("__VA_ARGS__")};
        meaning->is_variadic = meaning->is_variadic || cxx_is_mark(&token, '.');
        is_named = token.kind == CXX_WORD;
    }
    return at;
}

const cxx_parsed_macro *cxx_parse_definition(cxx_lookup *self, cxx_definition *definition)
{
    if (!self->meanings)
        self->meanings = g_hash_table_new(NULL, NULL);
    cxx_parsed_macro *meaning = g_hash_table_lookup(self->meanings, definition);
    if (meaning)
        return meaning;
    const char *text = definition->source->text, *end = text + definition->end;
    const char *at = text + definition->name + definition->name_length;
    meaning = ARENA_ZEROED(self->memory, cxx_parsed_macro, 1);
    meaning->definition = definition;
    meaning->takes_arguments = *at == '(';
    if (meaning->takes_arguments)
        at = read_parameters(self, meaning, at, end);
    for (cxx_token token; at = cxx_lex(at, end, &token), token.kind;)
        *LIST_ADD(self->memory, meaning->body) = token;
    g_hash_table_insert(self->meanings, definition, meaning);
    return meaning;
}

static void find_reached(cxx_lookup *self)
{
    LIST(const cxx_source *) waiting = {0};
    self->reached = ARENA_ZEROED(self->memory, bool, self->tree->sources.count);
    self->reached[self->tree->command_line->index] = true;
    *LIST_ADD(self->memory, waiting) = self->source;
    while (waiting.count) {
        const cxx_source *source = waiting.items[--waiting.count];
        for (size_t i = 0; i < source->includes.count; i++) {
            const cxx_source *found = source->includes.items[i].found;
            if (found && !self->reached[found->index]) {
                self->reached[found->index] = true;
                *LIST_ADD(self->memory, waiting) = found;
            }
        }
    }
}

/* It comes from a header, or stands where another file includes this one. */
static bool is_visible(cxx_lookup *self, const cxx_definition *definition)
{
    if (definition->source == self->source)
        return false;
    for (size_t i = 0; i < MIN(self->source->includers.count, LIMIT_NESTING); i++) {
        const cxx_includer *includer = &self->source->includers.items[i];
        if (includer->source == definition->source && definition->name < includer->offset &&
            includer->offset < definition->until)
            return true;
    }
    if (definition->until != UINT32_MAX)
        return false;
    if (!self->reached)
        find_reached(self);
    return self->reached[definition->source->index];
}

static const foreign_definitions *foreign_of(cxx_lookup *self, const cxx_macro *macro)
{
    if (!self->foreign)
        self->foreign = g_hash_table_new(NULL, NULL);
    foreign_definitions *found = g_hash_table_lookup(self->foreign, macro);
    if (found)
        return found;
    found = ARENA_ZEROED(self->memory, foreign_definitions, 1);
    for (size_t i = 0; i < macro->definitions.count; i++) {
        cxx_definition *definition = macro->definitions.items[i];
        if (definition->is_undef)
            continue;
        definition_list *list = is_visible(self, definition) ? &found->visible : &found->others;
        *LIST_ADD(self->memory, *list) = definition;
    }
    g_hash_table_insert(self->foreign, (void *)macro, found);
    return found;
}

static size_t count_before(const cxx_macro *macro, const cxx_source *source, uint32_t offset)
{
    size_t low = 0, high = macro->definitions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const cxx_definition *definition = macro->definitions.items[middle];
        if (definition->source->index < source->index ||
            (definition->source == source && definition->name < offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    cxx_definition *items[LIMIT_NESTING]; /* the newest first */
    size_t count;
    bool is_closed; /* the last one is certain, and hides all that are older */
} candidates;

static bool same_text(const cxx_definition *left, const cxx_definition *right)
{
    return left->end - left->name == right->end - right->name &&
           memcmp(left->source->text + left->name, right->source->text + right->name,
                  left->end - left->name) == 0;
}

static void consider(candidates *found, cxx_definition *definition, bool is_local,
                     const cxx_variants *variants)
{
    cxx_chance chance = cxx_chance_of(variants, definition->branch);
    if (chance == CXX_NEVER || found->is_closed)
        return;
    for (size_t i = 0; i < found->count; i++) {
        const cxx_definition *newer = found->items[i];
        if (newer->source == definition->source
                ? cxx_branch_is_within(definition->branch, newer->branch)
                : same_text(newer, definition))
            return;
    }
    found->items[found->count++] = definition;
    found->is_closed = (is_local && chance == CXX_ALWAYS) || found->count == LIMIT_NESTING;
}

static void consider_all(candidates *found, const definition_list *list,
                         const cxx_variants *variants)
{
    for (size_t i = list->count; i-- > 0 && list->count - i <= LIMIT_NESTING;)
        consider(found, list->items[i], false, variants);
}

/* That the name has no definition at all is not a variant: such code would not compile. */
static cxx_definition *choose(const candidates *found, bool any_will_do, cxx_variants *variants)
{
    size_t count = found->count;
    while (count > 1 && found->items[count - 1]->is_undef)
        count--;
    for (size_t i = 0; i < count; i++) {
        cxx_definition *definition = found->items[i];
        if (any_will_do)
            return definition;
        if (i + 1 == count)
            cxx_assume(variants, definition->branch);
        else if (definition->is_undef || cxx_chance_of(variants, definition->branch) == CXX_NEVER)
            continue;
        if (i + 1 == count || cxx_decide_at_once(variants, definition->branch))
            return definition;
    }
    return NULL;
}

const cxx_parsed_macro *cxx_look_up(cxx_lookup *self, const cxx_macro *macro, cxx_question question,
                                    cxx_variants *variants)
{
    candidates found;
    found.count = 0;
    found.is_closed = false;
    size_t before = count_before(macro, self->source, question.offset);
    for (size_t i = before; i-- > 0 && before - i <= LIMIT_NESTING && !found.is_closed;)
        if (macro->definitions.items[i]->source == self->source)
            consider(&found, macro->definitions.items[i], true, variants);
    if (!found.is_closed)
        consider_all(&found, &foreign_of(self, macro)->visible, variants);
    if (!found.count && question.is_needed)
        consider_all(&found, &foreign_of(self, macro)->others, variants);
    cxx_definition *chosen = choose(&found, question.any_will_do, variants);
    return chosen && !chosen->is_undef ? cxx_parse_definition(self, chosen) : NULL;
}
