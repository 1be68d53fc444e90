/* Corrected code is shown only after a trial in which the whole source is assembled with it. */
#include "isa/amdgpu/source/build.h"
#include "isa/amdgpu/source/hints.h"
#include "isa/amdgpu/source/statement.h"

static char *key_of(const ifl_place *place, arena *memory)
{
    return arena_printf(memory, "%u:%s", place->line, place->file);
}

static listing_rewrite rewrite_of(const source_error *error, arena *memory)
{
    const ifl_place *whole = &error->statement;
    const char *code = error->finding.fix_code;
    return (listing_rewrite){.path = whole->file,
                             .line = whole->line,
                             .text = arena_printf(memory, "%.*s%s%s", (int)whole->column - 1,
                                                  whole->text, code ? code : "",
                                                  whole->text + whole->column - 1 + whole->length)};
}

/* Statements with no advice are left out, so that the trial gets as far as undefined symbols. */
static listing_rewrites rewrites_for(const error_list *errors, arena *memory)
{
    listing_rewrites all = {0};
    for (int has_code = 0; has_code <= 1; has_code++) {
        for (size_t i = 0; i < errors->count; i++) {
            const source_error *error = &errors->items[i];
            if (error->is_statement && (error->finding.fix_code != NULL) == has_code)
                *LIST_ADD(memory, all) = rewrite_of(error, memory);
        }
    }
    return all;
}

static void withdraw(source_error *error)
{
    error->finding.fix = error->plain_fix;
    error->finding.fix_code = NULL;
    error->correction = NULL;
}

static void try_advice(source_build *self, const build_request *request)
{
    arena *memory = &self->source.memory;
    listing_rewrites rewrites = rewrites_for(&self->errors, memory);
    build_request changed = *request;
    source_build trial;
    image object = {0};
    changed.rewrites = &rewrites;
    changed.is_named = true;
    bool is_built = build_source(&trial, &changed, &object, NULL);
    bool has_verdict = is_built || (trial.errors.count && !trial.source.failure);

    g_autoptr(GHashTable) refused = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < trial.errors.count; i++)
        g_hash_table_add(refused, key_of(&trial.errors.items[i].statement, memory));
    for (size_t i = 0; i < self->errors.count; i++) {
        source_error *error = &self->errors.items[i];
        if (error->finding.fix_code &&
            (!has_verdict || g_hash_table_contains(refused, key_of(&error->statement, memory))))
            withdraw(error);
    }
    image_close(&object);
    build_free(&trial);
}

void build_advise(source_build *self, const build_request *request)
{
    if (!self->errors.count || self->source.failure)
        return;
    arena *memory = &self->source.memory;
    g_autoptr(GHashTable) defined = hints_defined_names(&self->source);
    bool has_code = false;
    for (size_t i = 0; i < self->errors.count; i++) {
        source_error *error = &self->errors.items[i];
        if (error->is_statement)
            hints_add(error, defined, memory);
        has_code |= error->finding.fix_code != NULL;
    }
    if (has_code)
        try_advice(self, request);
}
