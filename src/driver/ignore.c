#include "driver/ignore.h"

#include "amdgpu/source/statement.h"
#include "check/rules.h"

#define MARK "inflight:"

struct ignore {
    const char *rule; /* NULL if the comment is malformed */
    ifl_place place;
    const char *silenced; /* the text of that line, which identifies it; NULL if there is none */
    bool used;
    ignore *next; /* for the same line */
};

bool ignores_are_in(const listing *source)
{
    for (size_t f = 0; source && f < source->files.count; f++)
        for (uint32_t i = 0; i < source->files.items[f]->line_count; i++)
            if (strstr(source->files.items[f]->lines[i], MARK))
                return true;
    return false;
}

static void add(ignores *self, const text_file *file, uint32_t index, const char *rule,
                const char *start, size_t length, arena *memory)
{
    const char *text = file->lines[index];
    ignore added = {.rule = rule,
                    .place = {.file = file->path,
                              .line = index + 1,
                              .column = (uint32_t)(start - text) + 1,
                              .length = (uint32_t)length,
                              .text = text}};
    *LIST_ADD(memory, self->all) = arena_copy(memory, &added, sizeof added);
}

static void read_comment(ignores *self, const text_file *file, uint32_t index, const char *mark,
                         arena *memory)
{
    const char *word = mark + strlen(MARK) + strspn(mark + strlen(MARK), " \t");
    if (g_ascii_strncasecmp(word, "ignore", strlen("ignore")) != 0)
        return;
    const char *at = word + strlen("ignore");
    at += strspn(at, " \t");
    if (*at != '[' || !strchr(at, ']') || at[1 + strspn(at + 1, ", \t")] == ']') {
        add(self, file, index, NULL, mark, strlen(mark), memory);
        return;
    }
    for (at++; *(at += strspn(at, ", \t")) != ']'; at += strcspn(at, ", \t]")) {
        g_autofree char *rule = g_ascii_strdown(at, (gssize)strcspn(at, ", \t]"));
        add(self, file, index, arena_string(memory, rule), at, strlen(rule), memory);
    }
}

static void read_file(ignores *self, const text_file *file, arena *memory)
{
    size_t waiting = self->all.count; /* the first that has no line yet */
    bool in_comment = false;
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *text = file->lines[i], *mark = strstr(text, MARK);
        const char *code = statement_strip(memory, text, &in_comment);
        bool has_code = *statement_start(code) && *statement_start(code) != '#';
        if (mark && (!strstr(code, MARK) || !has_code))
            read_comment(self, file, i, mark, memory);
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
             next = next->next) {
            bool applies = next->rule && ifl_rule_matches(rule, next->rule);
            next->used |= applies;
            silenced |= applies;
        }
    }
    return silenced;
}

/* The statements that conditional assembly left out, or that are in macros which nothing calls. */
static GHashTable *lines_not_assembled(const module *loaded)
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

void ignores_report_unused(const ignores *self, const module *loaded, findings *found,
                           arena *memory)
{
    if (!self->all.count)
        return;
    g_autoptr(GHashTable) left_out = lines_not_assembled(loaded);
    g_autoptr(GHashTable) listed = lines_listed(loaded->source);
    for (size_t i = 0; i < self->all.count; i++) {
        const ignore *next = self->all.items[i];
        ifl_finding finding = {
            .rule = rule_name(RULE_UNUSED_IGNORE), .severity = IFL_WARNING, .place = next->place};
        bool is_live = !next->silenced || (g_hash_table_contains(listed, next->silenced) &&
                                           !g_hash_table_contains(left_out, next->silenced));
        if (!next->rule) {
            finding.message = "this comment names no rule, so it silences nothing";
            finding.fix = "name a rule or a family, as in: inflight: ignore[wait]";
        } else if (!rule_is_known(next->rule)) {
            finding.message = arena_printf(
                memory, "there is no rule or family named %s, so this comment is unused",
                next->rule);
            finding.fix = "`inflight rules` lists the names";
        } else if (!next->used && is_live) {
            finding.message = arena_printf(
                memory, "this ignore comment is unused: its line has no %s finding", next->rule);
            finding.fix = "remove it";
        }
        if (finding.message)
            findings_add(found, loaded->order, &finding);
    }
}
