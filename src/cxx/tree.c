#include "cxx/tree.h"

#include "base/limits.h"
#include "base/text.h"
#include "cxx/kernels.h"

static guint hash_name(const void *key)
{
    const cxx_token *name = key;
    guint hash = 0;
    for (uint32_t i = 0; i < name->length; i++)
        hash = hash * 33 + (uint8_t)name->text[i];
    return hash;
}

static gboolean same_name(const void *left, const void *right)
{
    return cxx_same(left, right);
}

GHashTable *cxx_table_by_name(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_name, same_name, NULL, free_value);
}

const cxx_macro *cxx_tree_macro(const cxx_tree *self, const cxx_token *name)
{
    return g_hash_table_lookup(self->macros, name);
}

cxx_source *cxx_tree_add(cxx_tree *self, const char *path, char *text, size_t size)
{
    cxx_source *source = cxx_source_new(path, text, size);
    source->index = (uint32_t)self->sources.count;
    return *LIST_ADD(&self->memory, self->sources) = source;
}

static void add_command_line(cxx_tree *self, const char *const *defines)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < self->platforms.count; i++)
        if (self->platforms.items[i]->macros)
            g_string_append(text, self->platforms.items[i]->macros);
    for (; defines && *defines; defines++) {
        int length = (int)strcspn(*defines, "=");
        g_string_append_printf(text, "#define %.*s %s\n", length, *defines,
                               (*defines)[length] ? *defines + length + 1 : "1");
    }
    size_t size = text->len;
    self->command_line = cxx_tree_add(self, "<command line>", g_string_free(text, FALSE), size);
}

static void end_definitions(const cxx_macro *macro, const cxx_definition *undef)
{
    size_t count = macro->definitions.count;
    for (size_t i = count; i-- > 0 && count - i < LIMIT_NESTING;) {
        cxx_definition *earlier = macro->definitions.items[i];
        if (earlier->source != undef->source)
            return;
        if (earlier->until == UINT32_MAX && cxx_branch_is_within(earlier->branch, undef->branch))
            earlier->until = undef->name;
    }
}

static void add_definition(cxx_tree *self, cxx_definition *definition)
{
    cxx_token name = {.text = definition->source->text + definition->name,
                      .length = definition->name_length};
    cxx_macro *macro = g_hash_table_lookup(self->macros, &name);
    if (!macro) {
        macro = arena_copy(&self->memory, &(cxx_macro){.name = name}, sizeof *macro);
        /* Most have one definition. */
        macro->definitions.items = ARENA_ARRAY(&self->memory, cxx_definition *, 1);
        macro->definitions.room = 1;
        g_hash_table_add(self->macros, macro);
    }
    if (definition->is_undef)
        end_definitions(macro, definition);
    *LIST_ADD(&self->memory, macro->definitions) = definition;
}

static void enqueue(GPtrArray *queue, cxx_macro *macro)
{
    if (!macro->is_queued)
        g_ptr_array_add(queue, macro);
    macro->is_queued = true;
}

static void read_bodies(cxx_tree *self, cxx_macro *macro, GPtrArray *bearers,
                        GPtrArray *may_make_kernels)
{
    for (size_t i = 0; i < macro->definitions.count; i++) {
        const cxx_definition *definition = macro->definitions.items[i];
        const char *text = definition->source->text;
        const char *at = text + definition->name + definition->name_length;
        for (cxx_token word; at = cxx_lex(at, text + definition->end, &word), word.kind;) {
            cxx_macro *used =
                word.kind == CXX_WORD ? g_hash_table_lookup(self->macros, &word) : NULL;
            if (cxx_is_kernel_word(&word))
                enqueue(may_make_kernels, macro);
            if (cxx_is_asm(&word) && !macro->bears_asm) {
                macro->bears_asm = true;
                g_ptr_array_add(bearers, macro);
            } else if (used) {
                *LIST_ADD(&self->memory, used->users) = macro;
            }
        }
    }
}

enum { RUN = sizeof(uint32_t) };

static size_t run_slot(const char *text)
{
    uint32_t run;
    memcpy(&run, text, sizeof run);
    return (run * 0x9e3779b1U >> 16) % CXX_FILTER_SIZE;
}

static void add_runs(cxx_filter *self, const cxx_token *name)
{
    for (size_t i = 0; i + RUN <= name->length; i++)
        self->has_run[run_slot(name->text + i)] = true;
    if (!self->shortest || name->length < self->shortest)
        self->shortest = name->length;
}

/* Samples the text at steps that cannot miss the shortest name. */
bool cxx_filter_occurs(const cxx_tree *self, const cxx_filter *filter, const cxx_source *source)
{
    if (filter->shortest < RUN)
        return filter->shortest != 0;
    const char *text = source->text;
    for (size_t i = 0; i + RUN <= source->size; i += filter->shortest - RUN + 1) {
        if (!filter->has_run[run_slot(text + i)] || !cxx_in_word(text[i]))
            continue;
        size_t start = i;
        while (start && cxx_in_word(text[start - 1]) &&
               (start < 2 || !text_clutter_at(text + start - 2)))
            start--;
        while (cxx_in_word(text[i + 1]) && !text_clutter_at(text + i + 1))
            i++;
        if (cxx_filter_find(
                self, filter,
                &(cxx_token){.text = text + start, .length = (uint32_t)(i + 1 - start)}))
            return true;
    }
    return false;
}

/* A macro's share only grows, and its users are then read again. */
static void find_kernel_makers(cxx_tree *self, GPtrArray *queue)
{
    for (guint i = 0; i < queue->len; i++) {
        cxx_macro *macro = queue->pdata[i];
        cxx_kernel_share share = macro->kernel_share;
        macro->is_queued = false;
        for (size_t d = 0; d < macro->definitions.count; d++) {
            cxx_kernel_share own = cxx_kernel_share_of(self, macro->definitions.items[d]);
            share = MAX(share, own);
        }
        if (share == macro->kernel_share)
            continue;
        macro->kernel_share = share;
        self->kernel_names.has_name[cxx_filter_slot(macro->name.text, macro->name.length)] = true;
        add_runs(&self->kernel_names, &macro->name);
        for (size_t u = 0; u < macro->users.count; u++)
            enqueue(queue, macro->users.items[u]);
    }
}

static void find_bearers(cxx_tree *self)
{
    g_autoptr(GPtrArray) bearers = g_ptr_array_new(), may_make_kernels = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, self->macros);
    for (void *macro; g_hash_table_iter_next(&all, &macro, NULL);)
        read_bodies(self, macro, bearers, may_make_kernels);
    find_kernel_makers(self, may_make_kernels);
    for (guint i = 0; i < bearers->len; i++) {
        const cxx_macro *macro = bearers->pdata[i];
        self->asm_names.has_name[cxx_filter_slot(macro->name.text, macro->name.length)] = true;
        if (!cxx_is_asm(&macro->name))
            add_runs(&self->asm_names, &macro->name);
        for (size_t u = 0; u < macro->users.count; u++) {
            cxx_macro *user = macro->users.items[u];
            if (!user->bears_asm)
                g_ptr_array_add(bearers, user);
            user->bears_asm = true;
        }
    }
}

cxx_tree *cxx_tree_new(cxx_source **sources, size_t count, cxx_platforms platforms,
                       const ifl_options *options)
{
    cxx_tree *self = g_new0(cxx_tree, 1);
    self->macros = cxx_table_by_name(NULL);
    self->platforms = platforms;
    self->listed_count = count;
    for (size_t i = 0; i < count; i++) {
        sources[i]->index = (uint32_t)i;
        *LIST_ADD(&self->memory, self->sources) = sources[i];
    }
    cxx_tree_follow_includes(self, options);
    add_command_line(self, options->defines);
    for (size_t i = 0; i < self->sources.count; i++)
        for (size_t d = 0; d < self->sources.items[i]->definitions.count; d++)
            add_definition(self, &self->sources.items[i]->definitions.items[d]);
    find_bearers(self);
    return self;
}

void cxx_tree_free(cxx_tree *self)
{
    for (size_t i = 0; i < self->sources.count; i++)
        cxx_source_free(self->sources.items[i]);
    g_hash_table_destroy(self->macros);
    arena_free(&self->memory);
    g_free(self);
}
