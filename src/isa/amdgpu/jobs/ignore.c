#include "isa/amdgpu/jobs/ignore.h"

#include "isa/amdgpu/source/statement.h"

bool ignores_are_in(const listing *source)
{
    for (size_t f = 0; source && f < source->files.count; f++)
        for (uint32_t i = 0; i < source->files.items[f]->line_count; i++)
            if (strstr(source->files.items[f]->lines[i], IGNORE_MARK))
                return true;
    return false;
}

static void read_file(ignores *self, const text_file *file, arena *memory)
{
    size_t waiting = self->all.count; /* the first that has no line yet */
    bool in_comment = false;
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *text = file->lines[i], *mark = strstr(text, IGNORE_MARK);
        const char *code = statement_strip(memory, text, &in_comment);
        bool has_code = *statement_start(code) && *statement_start(code) != '#';
        if (mark && (!strstr(code, IGNORE_MARK) || !has_code))
            ignore_read(&self->all, file, i, mark, memory);
        for (; has_code && waiting < self->all.count; waiting++) {
            ignore *next = self->all.items[waiting];
            next->silenced = text;
            next->next = g_hash_table_lookup(self->by_line, text);
            g_hash_table_insert(self->by_line, (void *)text, next);
        }
    }
}

ignores ignores_read(const listing *source, arena *memory)
{
    ignores self = {0};
    if (!ignores_are_in(source))
        return self;
    self.by_line = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < source->files.count; i++)
        read_file(&self, source->files.items[i], memory);
    return self;
}

void ignores_free(ignores *self)
{
    g_clear_pointer(&self->by_line, g_hash_table_destroy);
}

static const char *text_of(const listing_line *line)
{
    return text_line(line->file, line->number);
}

bool ignores_silence(ignores *self, const trace_origin *origin, const char *rule)
{
    bool silenced = false;
    for (; origin && self->by_line; origin = origin->call) {
        for (ignore *next = g_hash_table_lookup(self->by_line, text_of(origin->line)); next;
             next = next->next)
            silenced |= ignore_use(next, rule);
    }
    return silenced;
}

/* The statements that conditional assembly left out, or that are in macros which nothing calls. */
static GHashTable *lines_not_assembled(const amd_input *loaded)
{
    GHashTable *lines = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < loaded->source->lines.count; i++)
        if (loaded->source->lines.items[i].role == LINE_STATEMENT)
            g_hash_table_add(lines, (void *)text_of(&loaded->source->lines.items[i]));
    for (size_t i = 0; i < loaded->trace.rows.count; i++)
        if (loaded->trace.origins[i])
            g_hash_table_remove(lines, text_of(loaded->trace.origins[i]->line));
    return lines;
}

/* The lines that the C preprocessor let through. */
static GHashTable *lines_listed(const listing *source)
{
    GHashTable *lines = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < source->lines.count; i++)
        if (*source->lines.items[i].code)
            g_hash_table_add(lines, (void *)text_of(&source->lines.items[i]));
    return lines;
}

void ignores_report_unused(const ignores *self, const amd_input *loaded, findings *found,
                           arena *memory)
{
    if (!self->all.count)
        return;
    g_autoptr(GHashTable) left_out = lines_not_assembled(loaded);
    g_autoptr(GHashTable) listed = lines_listed(loaded->source);
    for (size_t i = 0; i < self->all.count; i++) {
        const ignore *next = self->all.items[i];
        bool is_live = !next->silenced || (g_hash_table_contains(listed, next->silenced) &&
                                           !g_hash_table_contains(left_out, next->silenced));
        ignore_report(next, is_live, found, loaded->unit.order, memory);
    }
}
