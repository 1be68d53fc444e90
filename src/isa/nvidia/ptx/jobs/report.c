/* Turns diagnostics into findings at lines of PTX, or of the source that it was compiled from. */
#include "base/tool.h"
#include "diag/diagnostic.h"
#include "diag/ignore.h"
#include "isa/nvidia/ptx/jobs/input.h"

enum { MOST_NOTES = 3 * (DIAGNOSTIC_MOST_NOTES + 1) };

ifl_place ptx_place_at(const ptx_input *self, uint32_t offset, uint32_t length)
{
    uint32_t low = self->first_line, high = self->lines->line_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(self->line_starts[middle - self->first_line] <= offset ? &low : &high) = middle;
    }
    const char *text = high ? self->lines->lines[low] : "";
    uint32_t start = MIN(self->line_starts[low - self->first_line], offset);
    uint32_t column = MIN(offset - start, (uint32_t)strlen(text));
    return (ifl_place){self->lines->path, low + 1, column + 1,
                       MAX(MIN(length, (uint32_t)strlen(text) - column), 1), text};
}

static ifl_place place_of(const ptx_input *self, uint32_t address)
{
    ptx_span span = ptx_statement_at(&self->module, address)->span;
    return ptx_place_at(self, span.start, span.end - span.start);
}

void ptx_report_malformed(job *owner, const ptx_input *self, ptx_error error)
{
    uint32_t length = (uint32_t)strcspn(self->module.text + error.offset, " \t\n,;");
    findings_add(owner->found, self->unit.order,
                 &(ifl_finding){rule_name(RULE_ASSEMBLER), IFL_ERROR, error.message,
                                ptx_place_at(self, error.offset, length)});
    findings_add_failure(owner->found, self->unit.order, self->unit.path, "the PTX is malformed");
}

const char *ptx_locate_briefly(const ptx_input *self, uint32_t address, arena *memory)
{
    ptx_source_line source =
        ptx_provenance_of(&self->module, ptx_statement_at(&self->module, address)).outermost;
    return arena_printf(memory, "line %u",
                        self->origin == PTX_COMPILED && source.file ? source.line
                                                                    : place_of(self, address).line);
}

const char *ptx_text_at(const ptx_input *self, uint32_t address, arena *memory)
{
    ptx_span span = ptx_statement_at(&self->module, address)->span;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *written = g_strndup(self->module.text + span.start, span.end - span.start);
    text_append_visible(text, g_strdelimit(written, "\t\n", ' '));
    return arena_string(memory, text->str);
}

typedef struct {
    const ptx_input *input;
    arena memory;
    GHashTable *sources; /* from a path to its text_file, or to NULL */
    const read_scope *scope;
    ignore_list ignores;
    ifl_note notes[MOST_NOTES];
    size_t note_count;
} locator;

static void read_ignores(locator *self, const text_file *file, uint32_t first_line)
{
    size_t waiting = self->ignores.count;
    for (uint32_t i = first_line; i < file->line_count; i++) {
        const char *mark = strstr(file->lines[i], IGNORE_MARK);
        if (mark)
            ignore_read(&self->ignores, file, i, mark, &self->memory);
        for (; waiting < self->ignores.count && ignore_is_code(file->lines[i]); waiting++)
            self->ignores.items[waiting]->silenced = file->lines[i];
    }
}

static ifl_place place_in_source(locator *self, ptx_source_line line)
{
    const ptx_input *input = self->input;
    bool is_new = !g_hash_table_contains(self->sources, line.file);
    bool is_piped = input->unit.compiled_from && g_str_equal(line.file, TOOL_INPUT);
    if (is_piped && is_new)
        g_hash_table_insert(self->sources, (void *)line.file,
                            text_split(&self->memory, input->unit.path,
                                       input->unit.compiled_from->text,
                                       strlen(input->unit.compiled_from->text), NULL));
    const text_file *file = text_read_once(self->sources, &self->memory, self->scope, line.file);
    if (file && is_new)
        read_ignores(self, file, 0);
    g_autofree char *own = g_canonicalize_filename(input->unit.path, NULL);
    const char *text = file ? text_line(file, line.line) : NULL;
    uint32_t column = line.column && (!text || line.column <= strlen(text))
                          ? line.column
                          : 1 + (text ? (uint32_t)strspn(text, " \t") : 0);
    return (ifl_place){is_piped || strcmp(own, line.file) == 0 ? input->unit.path : line.file,
                       line.line, column, 1, text};
}

static void add_note(locator *self, ifl_place place, const char *message, const char *label)
{
    if (!place.text && place.line)
        message = text_with_refusal(&self->memory, self->scope, place.file, message);
    self->notes[self->note_count++] = (ifl_note){place, message, label};
}

static ptx_provenance provenance_at(const locator *self, uint32_t address)
{
    return ptx_provenance_of(&self->input->module, ptx_statement_at(&self->input->module, address));
}

/* Whoever gave us CUDA source has never seen the PTX. */
static ifl_place main_place(locator *self, uint32_t address)
{
    ptx_source_line line = provenance_at(self, address).outermost;
    return self->input->origin == PTX_COMPILED && line.file ? place_in_source(self, line)
                                                            : place_of(self->input, address);
}

static void add_provenance(locator *self, uint32_t address, bool is_main)
{
    ptx_provenance from = provenance_at(self, address);
    bool is_inlined = from.own.file != from.outermost.file || from.own.line != from.outermost.line;
    if (self->input->origin != PTX_COMPILED && from.outermost.file)
        add_note(self, place_in_source(self, from.outermost),
                 is_main ? "the instruction comes from this line" : "that comes from this line",
                 NULL);
    if (is_main && is_inlined && from.own.file)
        add_note(self, place_in_source(self, from.own),
                 "by way of this line, which is inlined there", NULL);
    if (is_main && self->input->origin == PTX_COMPILED && from.outermost.file)
        add_note(self, place_of(self->input, address), "this is the instruction", NULL);
}

static ifl_finding finding_of(locator *self, const diagnostic *diag)
{
    self->note_count = 0;
    for (size_t i = 0; i < diag->note_count; i++)
        add_note(self, main_place(self, diag->notes[i].address), diag->notes[i].message,
                 diag->notes[i].label);
    add_provenance(self, diag->at.address, true);
    for (size_t i = 0; i < diag->note_count; i++)
        add_provenance(self, diag->notes[i].address, false);
    const ptx_module *module = &self->input->module;
    const ptx_function *function =
        ptx_function_around(module, ptx_statement_at(module, diag->at.address));
    ifl_finding finding =
        diagnostic_finding(diag, function ? function->name : NULL,
                           main_place(self, diag->at.address), self->notes, self->note_count);
    if (!finding.place.text && finding.place.line)
        finding.message =
            text_with_refusal(&self->memory, self->scope, finding.place.file, finding.message);
    return finding;
}

static bool is_silenced(locator *self, const diagnostic *diag)
{
    ptx_provenance from = provenance_at(self, diag->at.address);
    const char *lines[] = {place_of(self->input, diag->at.address).text,
                           from.own.file ? place_in_source(self, from.own).text : NULL,
                           from.outermost.file ? place_in_source(self, from.outermost).text : NULL};
    bool silenced = false;
    for (size_t i = 0; i < self->ignores.count; i++)
        for (size_t n = 0; n < G_N_ELEMENTS(lines); n++)
            silenced |= lines[n] && self->ignores.items[i]->silenced == lines[n] &&
                        ignore_use(self->ignores.items[i], diagnostic_cause(diag));
    return silenced;
}

/* One finding stands for all that unrolling has made of one line of source, and for each register.
 */
static char *identity_of(const locator *self, const diagnostic *diag)
{
    GString *identity = g_string_new(diagnostic_cause(diag));
    const uint32_t addresses[] = {diag->at.address, diag->partner};
    for (size_t i = 0; i < 2 && addresses[i]; i++) {
        ptx_source_line line = provenance_at(self, addresses[i]).outermost;
        g_string_append_printf(identity, " %p %u", (const void *)line.file,
                               line.file ? line.line : addresses[i]);
    }
    return g_string_free(identity, FALSE);
}

void ptx_report(job *owner, const ptx_input *input, diagnostic *diagnostics, size_t count)
{
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal),
                          reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    locator self = {.input = input, .sources = sources, .scope = owner->scope};
    read_ignores(&self, input->lines, input->first_line);
    size_t own_ignores =
        input->origin == PTX_AS_WRITTEN && !owner->options.kernel && !owner->needs.is_partial
            ? self.ignores.count
            : 0;
    diagnostics_sort(diagnostics, count);
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        const diagnostic *diag = &diagnostics[i];
        if (is_silenced(&self, diag) || !diagnostic_is_shown(diag, owner->options.pedantic) ||
            !g_hash_table_add(reported, identity_of(&self, diag)) || ptx_siblings_had(input, diag))
            continue;
        ifl_finding finding = finding_of(&self, diag);
        findings_add(owner->found, input->unit.order, &finding);
        diagnostics[shown++] = *diag;
    }
    if (owner->visit_reported)
        owner->visit_reported(owner, &input->unit, diagnostics, shown);
    for (size_t i = 0; i < own_ignores; i++)
        ignore_report(self.ignores.items[i], false, owner->found, input->unit.order, &self.memory);
    arena_free(&self.memory);
}
