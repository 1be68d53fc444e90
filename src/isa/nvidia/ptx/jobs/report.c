/* Turns diagnostics into findings at lines of PTX, or of the source that it was compiled from. */
#include "base/budgets.h"
#include "base/guest.h"
#include "base/tool.h"
#include "diag/diagnostic.h"
#include "diag/ignore.h"
#include "isa/nvidia/ptx/jobs/advice.h"

enum { MOST_NOTES = 3 * (DIAGNOSTIC_MOST_NOTES + 1) };

ifl_place ptx_place_at(const ptx_input *self, uint32_t offset, uint32_t length)
{
    const text_file *file = ptx_file_lines(self->file)->file;
    uint32_t low = self->extent.first_line, high = MIN(self->extent.end_line, file->line_count);
    if (low >= high)
        return (ifl_place){.file = file->path, .line = 1, .column = 1, .length = 1, .text = ""};

    size_t wanted = (size_t)self->extent.bytes.start + offset;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if ((size_t)(file->lines[middle] - file->lines[0]) <= wanted)
            low = middle;
        else
            high = middle;
    }
    const char *text = file->lines[low];
    uint32_t width = (uint32_t)strlen(text),
             column = (uint32_t)MIN(wanted - (size_t)(text - file->lines[0]), width);
    return (ifl_place){.file = file->path,
                       .line = low + 1,
                       .column = column + 1,
                       .length = MAX(MIN(length, width - column), 1),
                       .text = text};
}

static ifl_place place_of(ptx_site site)
{
    ptx_span span = site.statement->span;
    return ptx_place_at(site.input, span.start, span.end - span.start);
}

static ptx_provenance provenance_of(ptx_site site)
{
    return ptx_provenance_of(&site.input->module, site.statement);
}

/* The first finding splits the whole file into lines. */
static bool can_quote(const ptx_input *self)
{
    bool is_split = g_atomic_pointer_get(&self->file->lines);
    return guest_can_take(is_split ? 0 : (uint64_t)self->file->size * BUDGET_TEXT_BYTE, NULL);
}

void ptx_report_malformed(job *owner, const ptx_input *self, ptx_error error)
{
    if (!can_quote(self))
        return;
    uint32_t length = (uint32_t)strcspn(self->module.text + error.offset, " \t\r\n,;");
    findings_add(owner->found, self->unit.order,
                 &(ifl_finding){.rule = rule_name(RULE_ASSEMBLER),
                                .severity = IFL_ERROR,
                                .message = error.message,
                                .place = ptx_place_at(self, error.offset, length)});
    findings_add_failure(owner->found, self->unit.order, self->unit.path,
                         error.is_of_link ? "the PTX cannot be linked" : "the PTX is malformed");
}

const char *ptx_locate_briefly(const ptx_program *program, uint32_t address, arena *memory)
{
    ptx_site site = ptx_site_at(program, address);
    ptx_source_line source = provenance_of(site).outermost;
    bool is_in_source = site.input->origin == PTX_COMPILED && source.file;
    uint32_t line = is_in_source ? source.line : place_of(site).line;
    if (program->unit_count == 1)
        return arena_printf(memory, "line %u", line);
    return arena_printf(memory, "line %u of %s", line,
                        is_in_source ? site.input->unit.path : site.input->file->path);
}

const char *ptx_text_at(const ptx_program *program, uint32_t address, arena *memory)
{
    ptx_site site = ptx_site_at(program, address);
    ptx_span span = site.statement->span;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *written =
        g_strndup(site.input->module.text + span.start, span.end - span.start);
    text_append_visible(text, g_strdelimit(written, "\t\r\n", ' '));
    return arena_string(memory, text->str);
}

typedef struct {
    const ptx_program *program;
    arena memory;
    GHashTable *inputs;  /* whose comments have been read */
    GHashTable *sources; /* from a path to its text_file, or to NULL */
    const read_scope *scope;
    ignore_list ignores;
    ifl_note notes[MOST_NOTES];
    size_t note_count;
} locator;

static void read_ignores(locator *self, const text_file *file, uint32_t first_line,
                         uint32_t end_line)
{
    size_t waiting = self->ignores.count;
    for (uint32_t i = first_line; i < MIN(end_line, file->line_count); i++) {
        const char *mark = strstr(file->lines[i], IGNORE_MARK);
        if (mark)
            ignore_read(&self->ignores, file, i, mark, &self->memory);
        for (; waiting < self->ignores.count && ignore_is_code(file->lines[i]); waiting++)
            self->ignores.items[waiting]->silenced = file->lines[i];
    }
}

static void read_ignores_of_ptx(locator *self, const ptx_input *input)
{
    if (g_hash_table_add(self->inputs, (void *)input) &&
        memmem(input->file->bytes + input->extent.bytes.start, input->module.size, IGNORE_MARK,
               strlen(IGNORE_MARK)))
        read_ignores(self, ptx_file_lines(input->file)->file, input->extent.first_line,
                     input->extent.end_line);
}

static ifl_place place_in_source(locator *self, const ptx_input *input, ptx_source_line line)
{
    bool is_piped = input->unit.compiled_from && g_str_equal(line.file, TOOL_INPUT);
    const char *path = is_piped ? input->unit.path : line.file;
    bool is_new = !g_hash_table_contains(self->sources, path);
    if (is_piped && is_new)
        g_hash_table_insert(self->sources, (void *)path,
                            text_split(&self->memory, input->unit.path,
                                       input->unit.compiled_from->text,
                                       strlen(input->unit.compiled_from->text), NULL));
    const text_file *file = text_read_once(self->sources, &self->memory, self->scope, path);
    if (file && is_new)
        read_ignores(self, file, 0, file->line_count);

    g_autofree char *own = g_canonicalize_filename(input->unit.path, NULL);
    const char *text = file ? text_line(file, line.line) : NULL;
    uint32_t column = line.column;
    if (!column || (text && column > strlen(text)))
        column = 1 + (text ? (uint32_t)strspn(text, " \t") : 0);
    return (ifl_place){.file =
                           is_piped || strcmp(own, line.file) == 0 ? input->unit.path : line.file,
                       .line = line.line,
                       .column = column,
                       .length = 1,
                       .text = text};
}

static void add_note(locator *self, ifl_place place, const char *message, const char *label)
{
    if (!place.text && place.line)
        message = text_with_refusal(&self->memory, self->scope, place.file, message);
    self->notes[self->note_count++] =
        (ifl_note){.place = place, .message = message, .label = label};
}

/* Whoever gave us CUDA source has never seen the PTX. */
static ifl_place main_place(locator *self, uint32_t address)
{
    ptx_site site = ptx_site_at(self->program, address);
    ptx_source_line line = provenance_of(site).outermost;
    bool is_in_source = site.input->origin == PTX_COMPILED && line.file;
    return is_in_source ? place_in_source(self, site.input, line) : place_of(site);
}

static void add_provenance(locator *self, uint32_t address, bool is_main)
{
    ptx_site site = ptx_site_at(self->program, address);
    ptx_provenance from = provenance_of(site);
    bool is_inlined = from.own.file != from.outermost.file || from.own.line != from.outermost.line;
    if (site.input->origin != PTX_COMPILED && from.outermost.file)
        add_note(self, place_in_source(self, site.input, from.outermost),
                 is_main ? "the instruction comes from this line" : "that comes from this line",
                 NULL);
    if (is_main && is_inlined && from.own.file)
        add_note(self, place_in_source(self, site.input, from.own),
                 "by way of this line, which is inlined there", NULL);
    if (is_main && site.input->origin == PTX_COMPILED && from.outermost.file)
        add_note(self, place_of(site), "this is the instruction", NULL);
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
    ptx_site site = ptx_site_at(self->program, diag->at.address);
    const ptx_function *function = ptx_function_around(&site.input->module, site.statement);
    diagnostic advised = ptx_with_advice(self->program, diag, &self->memory);
    ifl_finding finding =
        diagnostic_finding(&advised, function ? function->name : NULL,
                           main_place(self, diag->at.address), self->notes, self->note_count);
    if (!finding.place.text && finding.place.line)
        finding.message =
            text_with_refusal(&self->memory, self->scope, finding.place.file, finding.message);
    return finding;
}

/*
 * The line of the asm statement that first names an unwritten register. A template need not name
 * an output, so for a register with no write at all this may be the last statement before its use.
 * nvcc marks each with comments.
 */
static ptx_source_line find_asm_statement(const diagnostic *diag, ptx_site origin, bool *is_within)
{
    const ptx_module *module = &origin.input->module;
    const ptx_statement *at = origin.statement;
    const char *start = module->text + ptx_function_around(module, at)->span.start,
               *end = module->text + at->span.start,
               *begin = g_strrstr_len(start, end - start, "// begin inline asm");
    *is_within = begin && !g_strstr_len(begin, end - begin, "// end inline asm");
    if (!begin || (!*is_within && diag->rule != rule_name(RULE_NEVER_WRITTEN)))
        return (ptx_source_line){0};

    while (at->kind != PTX_FUNCTION && module->text + at->span.start > begin)
        at--;
    return ptx_provenance_of(module, at).own;
}

static void add_finding(locator *self, const diagnostic *diag, findings *found,
                        findings_order order)
{
    ifl_finding finding = finding_of(self, diag);
    if (diag->origin) {
        ptx_site origin = ptx_site_at(self->program, diag->origin);
        bool is_within;
        ptx_source_line line = find_asm_statement(diag, origin, &is_within);
        if (line.file && origin.input->origin == PTX_COMPILED) {
            findings_add_unwritten(found, order, &finding,
                                   place_in_source(self, origin.input, line), is_within);
            return;
        }
    }
    findings_add(found, order, &finding);
}

static bool is_silenced(locator *self, const diagnostic *diag)
{
    ptx_site site = ptx_site_at(self->program, diag->at.address);
    ptx_provenance from = provenance_of(site);
    read_ignores_of_ptx(self, site.input);
    const char *lines[3] = {place_of(site).text};
    if (from.own.file)
        lines[1] = place_in_source(self, site.input, from.own).text;
    if (from.outermost.file)
        lines[2] = place_in_source(self, site.input, from.outermost).text;

    bool silenced = false;
    for (size_t i = 0; i < self->ignores.count; i++)
        for (size_t n = 0; n < G_N_ELEMENTS(lines); n++)
            silenced |= lines[n] && self->ignores.items[i]->silenced == lines[n] &&
                        ignore_use(self->ignores.items[i], diagnostic_cause(diag));
    return silenced;
}

/*
 * One finding stands for all that unrolling has made of one line of source, and for each register.
 * A line may also call a whole inlined function, whose own lines then tell its faults apart.
 */
static char *identity_of(const locator *self, const diagnostic *diag)
{
    GString *identity = g_string_new(diagnostic_cause(diag));
    g_string_append_printf(identity, " %d", diag->severity);
    const uint32_t addresses[] = {diag->at.address, diag->partner};
    for (size_t i = 0; i < 2 && addresses[i]; i++) {
        ptx_provenance from = provenance_of(ptx_site_at(self->program, addresses[i]));
        g_string_append_printf(identity, " %p %u %p %u", (const void *)from.outermost.file,
                               from.outermost.line, (const void *)from.own.file,
                               from.own.file ? from.own.line : addresses[i]);
    }
    return g_string_free(identity, FALSE);
}

void ptx_report(job *owner, const ptx_program *program, const ptx_input *subject,
                diagnostic *diagnostics, size_t count)
{
    if (count ? !can_quote(subject) : guest_must_stop())
        return;
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal),
                          inputs = g_hash_table_new(NULL, NULL),
                          reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    locator self = {
        .program = program, .inputs = inputs, .sources = sources, .scope = owner->scope};

    /* Only a job that looks at all of a program can tell that a comment in it is unused. */
    if (subject->origin == PTX_AS_WRITTEN && program->unit_count == 1 && !owner->options.kernel &&
        !owner->needs.is_partial)
        read_ignores_of_ptx(&self, subject);
    size_t own_ignores = self.ignores.count;

    diagnostics_sort(diagnostics, count);
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        const diagnostic *diag = &diagnostics[i];
        if (is_silenced(&self, diag) || !diagnostic_is_shown(diag, owner->options.pedantic) ||
            !g_hash_table_add(reported, identity_of(&self, diag)) ||
            ptx_siblings_had(subject->siblings, program, diag))
            continue;
        add_finding(&self, diag, owner->found, subject->unit.order);
        diagnostics[shown++] = *diag;
    }
    if (owner->visit_reported)
        owner->visit_reported(owner, &subject->unit, diagnostics, shown);
    for (size_t i = 0; i < own_ignores; i++)
        ignore_report(self.ignores.items[i], false, owner->found, subject->unit.order,
                      &self.memory);
    arena_free(&self.memory);
}
