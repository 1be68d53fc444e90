/* Gives a survey's diagnostics their lines, drops those that comments silence, and reports the
 * rest. */
#include "inline/survey.h"

static bool is_code(const char *line)
{
    line += strspn(line, " \t");
    return *line && *line != '\\' && !g_str_has_prefix(line, "//") &&
           !(g_str_has_prefix(line, "/*") &&
             (!strstr(line, "*/") || !is_code(strstr(line, "*/") + 2)));
}

static bool is_in_comment(const char *line, const char *mark)
{
    size_t quotes = 0, length = (size_t)(mark - line);
    for (size_t i = 0; i < length; i++)
        quotes += line[i] == '"' && (!i || line[i - 1] != '\\');
    return quotes % 2 == 0 && (memmem(line, length, "//", 2) || memmem(line, length, "/*", 2));
}

static void read_ignores(asm_file_survey *file)
{
    size_t waiting = 0;
    for (uint32_t i = 0; i < file->lines->line_count; i++) {
        const char *line = file->lines->lines[i], *mark = strstr(line, IGNORE_MARK);
        if (mark && is_in_comment(line, mark))
            ignore_read(&file->ignores, file->lines, i, mark, &file->memory);
        for (; waiting < file->ignores.count && is_code(line); waiting++)
            file->ignores.items[waiting]->silenced = line;
    }
}

static asm_file_survey *with_lines(asm_survey *self, const cxx_source *source)
{
    asm_file_survey *file = &self->files[source->index];
    if (!file->lines) {
        file->lines = text_split(&file->memory, source->path, source->raw,
                                 (size_t)(source->text - source->raw) + source->size, NULL);
        if (strstr(source->text, IGNORE_MARK))
            read_ignores(file);
    }
    return file;
}

/* The lines lie in one copy of the text, at their own offsets. */
ifl_place asm_survey_place(asm_survey *self, cxx_source_range range)
{
    const text_file *file = with_lines(self, range.source)->lines;
    const char *at = file->lines[0] + range.offset;
    uint32_t low = 0, high = file->line_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(file->lines[middle] <= at ? &low : &high) = middle;
    }
    return (ifl_place){.file = file->path,
                       .line = low + 1,
                       .column = (uint32_t)(at - file->lines[low]) + 1,
                       .length = range.length,
                       .text = file->lines[low]};
}

static bool silences(asm_survey *self, cxx_source_range range, uint32_t end, const char *rule)
{
    const ignore_list *all = &with_lines(self, range.source)->ignores;
    if (!all->count)
        return false;
    const char *first = asm_survey_place(self, range).text;
    const char *last = asm_survey_place(self, (cxx_source_range){range.source, end}).text;
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const char *line = all->items[middle]->silenced;
        if (line && line < first)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_silenced = false;
    for (; low < all->count && all->items[low]->silenced && all->items[low]->silenced <= last;
         low++)
        is_silenced |= ignore_use(all->items[low], rule);
    return is_silenced;
}

void asm_survey_apply_ignores(asm_survey *self)
{
    for (size_t f = 0; f < self->tree->listed_count; f++) {
        for (size_t i = 0; i < self->files[f].diagnostics.count; i++) {
            asm_diagnostic *diag = self->files[f].diagnostics.items[i];
            const char *cause = diag->cause ? diag->cause : rule_name(diag->rule);
            diag->is_ignored |= silences(self, diag->range, diag->end, cause);
            for (size_t n = 0; n < diag->calls.count; n++)
                diag->is_ignored |=
                    silences(self, diag->calls.items[n], diag->calls.items[n].offset, cause);
        }
    }
}

static bool is_wanted(const asm_survey *self, const asm_diagnostic *diag)
{
    return !diag->is_ignored && (self->options->pedantic || (diag->level != ASM_PEDANTIC_NOTE &&
                                                             diag->level != ASM_PEDANTIC_WARNING));
}

bool asm_survey_shows(const asm_survey *self, const asm_diagnostic *diag)
{
    for (const asm_diagnostic *greater = diag->greater; greater; greater = greater->greater)
        if (is_wanted(self, greater))
            return false;
    return is_wanted(self, diag);
}

guint asm_diagnostic_hash(const void *diag)
{
    const asm_diagnostic *self = diag;
    return (self->range.source->index * 131071U + self->range.offset) * 31U + self->rule;
}

gboolean asm_diagnostic_equal(const void *left, const void *right)
{
    const asm_diagnostic *a = left, *b = right;
    return a->range.source->index == b->range.source->index && a->range.offset == b->range.offset &&
           a->rule == b->rule && a->subject == b->subject && a->level == b->level;
}

/* Gives NULL if neither the diagnostic nor a lesser one is wanted. */
static const ifl_finding *finding_of(asm_survey *self, const asm_diagnostic *diag, arena *memory)
{
    static const ifl_severity severities[] = {[ASM_ERROR] = IFL_ERROR,
                                              [ASM_WARNING] = IFL_WARNING,
                                              [ASM_PEDANTIC_WARNING] = IFL_WARNING,
                                              [ASM_PEDANTIC_NOTE] = IFL_NOTE,
                                              [ASM_NOTE] = IFL_NOTE};
    while (diag && !is_wanted(self, diag))
        diag = diag->lesser;
    if (!diag)
        return NULL;

    ifl_note *notes = ARENA_ARRAY(memory, ifl_note, diag->notes.count + 1);
    size_t count = 0;
    for (; count < diag->notes.count; count++) {
        const asm_note *note = &diag->notes.items[count];
        notes[count] = (ifl_note){.place = asm_survey_place(self, note->range),
                                  .message = note->message,
                                  .label = note->label};
    }
    if (diag->calls.count)
        notes[count++] =
            (ifl_note){.place = asm_survey_place(self, diag->calls.items[diag->calls.count - 1]),
                       .message = "the macro is called here",
                       .label = "called here"};

    ifl_finding made = {.rule = rule_name(diag->rule),
                        .severity = severities[diag->level],
                        .message = diag->message,
                        .place = asm_survey_place(self, asm_shown_range(diag)),
                        .notes = notes,
                        .note_count = count,
                        .fix = diag->fix,
                        .fix_code = diag->fix_code,
                        .cause = diag->cause,
                        .lesser = finding_of(self, diag->lesser, memory)};
    return arena_copy(memory, &made, sizeof made);
}

static void report_diagnostic(asm_survey *self, const asm_diagnostic *diag, findings_order order,
                              findings *found)
{
    const cxx_source *source = diag->range.source;
    ifl_place end =
        asm_survey_place(self, (cxx_source_range){.source = source, .offset = diag->end});
    findings_add_of_statement(found, order,
                              finding_of(self, diag, &self->files[source->index].memory), end.line);
}

/* A comment in a directive, or in code that #if 0 turns off, may be for another build. */
static void report_unused_ignores(asm_survey *self, const cxx_source *source, findings_order order,
                                  findings *found)
{
    if (!self->files[source->index].statements || !strstr(source->text, IGNORE_MARK))
        return;
    asm_file_survey *file = with_lines(self, source);
    size_t directive = 0;
    for (size_t i = 0; i < file->ignores.count; i++) {
        const ignore *next = file->ignores.items[i];
        size_t offset = (size_t)(next->place.text - file->lines->lines[0]);
        while (directive < source->directives.count &&
               source->directives.items[directive].end < offset)
            directive++;
        bool is_live = directive == source->directives.count ||
                       source->directives.items[directive].start > offset + next->place.column;
        order.part = offset;
        ignore_report(next, is_live, found, order, &file->memory);
    }
}

/* A header that was left out may have macros that hold asm statements, so it is reported. */
static void report_hidden_headers(asm_survey *self, const findings_order *orders, findings *found)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t f = 0; f < self->tree->sources.count; f++) {
        const cxx_source *source = self->tree->sources.items[f];
        for (size_t i = 0; i < source->includes.count; i++) {
            const cxx_include *include = &source->includes.items[i];
            if (!include->hidden || !g_hash_table_add(seen, (void *)include->hidden))
                continue;
            g_autofree char *refusal = scope_refusal(include->hidden);
            cxx_source_range range = {.source = source, .offset = include->offset, .length = 1};
            findings_add(found, orders[MIN(f, self->tree->listed_count - 1)],
                         &(ifl_finding){.rule = rule_name(RULE_UNMODELLED),
                                        .message = refusal,
                                        .place = asm_survey_place(self, range)});
        }
    }
}

void asm_survey_report(asm_survey *self, const findings_order *orders, findings *found)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(asm_diagnostic_hash, asm_diagnostic_equal);
    ifl_summary counts = {.files = self->tree->listed_count};
    for (size_t f = 0; f < self->tree->listed_count; f++) {
        const cxx_source *source = self->tree->sources.items[f];
        counts.statements += self->files[f].statements;
        counts.untyped_statements += self->files[f].untyped_statements;
        counts.numbered_statements += self->files[f].numbered_statements;
        counts.unfollowed_carries += self->files[f].unfollowed_carries;
        for (size_t i = 0; i < self->files[f].diagnostics.count; i++) {
            asm_diagnostic *diag = self->files[f].diagnostics.items[i];
            if (diag->is_ignored || !g_hash_table_add(seen, diag))
                continue;
            cxx_source_range own = diag->range.source == source || !diag->calls.count
                                       ? diag->range
                                       : diag->calls.items[diag->calls.count - 1];
            if (asm_survey_shows(self, diag))
                report_diagnostic(self, diag, (findings_order){orders[f].file, own.offset}, found);
            else
                counts.without_memory += diag->rule == RULE_NO_MEMORY_CLOBBER;
        }
        report_unused_ignores(self, source, orders[f], found);
    }
    report_hidden_headers(self, orders, found);
    findings_count(found, &counts);
}
