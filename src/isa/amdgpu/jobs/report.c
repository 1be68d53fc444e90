/* Turns a module's diagnostics into findings that name lines or symbols. */
#include "base/demangle.h"
#include "base/tool.h"
#include "diag/diagnostic.h"
#include "isa/amdgpu/jobs/ignore.h"
#include "isa/amdgpu/print.h"
#include "isa/amdgpu/source/statement.h"

enum { MOST_NOTES = 64 };

typedef struct {
    const amd_input *module;
    const read_scope *scope;
    arena memory;
    line_table lines;    /* of a binary */
    GHashTable *sources; /* path to text_file, or to NULL where it cannot be read */
    ifl_note notes[MOST_NOTES];
    size_t note_count;
} locator;

static void narrow_to_operand(ifl_place *place, const char *code, unsigned position)
{
    statement_span span =
        position == IR_IMPLICIT ? (statement_span){0} : statement_operand(code, position);
    if (span.length) {
        place->column = span.start + 1;
        place->length = span.length;
    }
}

const char *amd_text_at(const amd_input *loaded, uint32_t address, arena *memory)
{
    const ir_code *code = &loaded->image.code;
    const amd_routine *routine = amd_routine_at(&loaded->program, address);
    amd_mode mode = routine ? routine->mode : loaded->program.mode;
    uint32_t offset = address - code->address;
    g_autoptr(GString) text = g_string_new(NULL);
    amd_insn insn;
    if (amd_decode(amd_decoder_for(mode.target.processor->isa, mode.wave_size),
                   code->bytes + offset, code->size - offset, &insn))
        amd_print(text, &insn, NULL);
    else if (code->size - offset >= 4)
        g_string_printf(text, ".long 0x%08x", read_u32(code->bytes + offset));
    return arena_string(memory, text->str);
}

const char *amd_locate_briefly(const amd_input *loaded, uint32_t address, arena *memory)
{
    const trace_origin *origin = loaded->source ? trace_at(&loaded->trace, address) : NULL;
    const amd_routine *routine = amd_routine_at(&loaded->program, address);
    if (!origin && !routine)
        return arena_printf(memory, "+0x%x", address);
    if (!origin)
        return arena_printf(memory, "%s+0x%x", routine->name, address - routine->address);
    ifl_place place = listing_place(origin->line, memory);
    return strcmp(place.file, loaded->unit.path) == 0
               ? arena_printf(memory, "line %u", place.line)
               : arena_printf(memory, "%s:%u", place.file, place.line);
}

static const char *symbol_at(const amd_input *loaded, uint32_t address)
{
    const amd_routine *routine = amd_routine_at(&loaded->program, address);
    return routine ? routine->name : loaded->image.code_sections.items[0].name;
}

static ifl_place place_in_binary(locator *self, diagnostic_place at)
{
    const amd_input *loaded = self->module;
    const amd_routine *routine = amd_routine_at(&loaded->program, at.address);
    const char *symbol = symbol_at(loaded, at.address);
    const char *text = amd_text_at(loaded, at.address, &self->memory);
    ifl_place place = {.file = loaded->unit.path,
                       .column = 1,
                       .length = (uint32_t)strlen(text),
                       .text = text,
                       .symbol = symbol,
                       .demangled = demangle(&self->memory, symbol),
                       .target = loaded->program.target_name,
                       .offset =
                           at.address - (routine ? routine->address : loaded->image.code.address)};
    narrow_to_operand(&place, text, at.position);
    return place;
}

static const trace_origin *origin_of(const locator *self, diagnostic_place at)
{
    return self->module->source ? trace_at(&self->module->trace, at.address) : NULL;
}

static ifl_place place_in_source(locator *self, const char *path, uint32_t line, uint32_t column)
{
    const kernel_source *compiled = self->module->unit.compiled_from;
    bool is_piped = compiled && g_str_equal(path, TOOL_INPUT);
    if (is_piped && !g_hash_table_contains(self->sources, path))
        g_hash_table_insert(self->sources, (void *)path,
                            text_split(&self->memory, compiled->path, compiled->text,
                                       strlen(compiled->text), NULL));
    const text_file *file = text_read_once(self->sources, &self->memory, self->scope, path);
    const char *text = file ? text_line(file, line) : NULL;
    if (!column || (text && column > strlen(text)))
        column = 1 + (text ? (uint32_t)strspn(text, " \t") : 0);
    g_autofree char *own = compiled ? g_canonicalize_filename(compiled->path, NULL) : NULL;
    return (ifl_place){.file = is_piped || g_strcmp0(own, path) == 0 ? compiled->path : path,
                       .line = line,
                       .column = column,
                       .length = 1,
                       .text = text};
}

/* Whoever gave us HIP or OpenCL has never seen the instructions. Has no text if it is not known. */
static ifl_place place_in_kernel_source(locator *self, diagnostic_place at)
{
    ptrdiff_t index = self->module->unit.compiled_from ? lines_find(&self->lines, at.address) : -1;
    const line_row *row = index < 0 ? NULL : &self->lines.items[index];
    if (!row || !row->line || g_str_equal(row->file, TOOL_OPTIONS))
        return (ifl_place){0};
    return place_in_source(self, row->file, row->line, row->column);
}

static ifl_place place_of(locator *self, diagnostic_place at)
{
    const trace_origin *origin = origin_of(self, at);
    if (!origin) {
        ifl_place written = place_in_kernel_source(self, at);
        return written.text ? written : place_in_binary(self, at);
    }
    ifl_place place = listing_place(origin->line, &self->memory);
    if (origin->line->role == LINE_DATA)
        place.instruction = amd_text_at(self->module, at.address, &self->memory);
    if (origin->line->role != LINE_STATEMENT || !place.text)
        return place;
    /* Operands are where we expect them only if the line is the instruction, not a name for it. */
    const char *code = arena_slice(&self->memory, place.text, place.column - 1 + place.length);
    const char *printed = amd_text_at(self->module, at.address, &self->memory);
    if (g_ascii_strncasecmp(statement_start(code), printed, strcspn(printed, "_") + 1) == 0)
        narrow_to_operand(&place, code, at.position);
    return place;
}

static void add_note(locator *self, ifl_note note)
{
    if (self->note_count < MOST_NOTES)
        self->notes[self->note_count++] = note;
}

static void add_compiled_from(locator *self, const char *path, uint32_t line, uint32_t column)
{
    ifl_place place = place_in_source(self, path, line, column);
    const char *message = "the instruction comes from this line";
    if (!place.text)
        message = text_with_refusal(&self->memory, self->scope, path, message);
    add_note(self, (ifl_note){.place = place, .message = message});
}

static void add_call_notes(locator *self, const trace_origin *origin)
{
    self->note_count +=
        trace_call_notes(self->module->source, origin, self->notes + self->note_count,
                         MOST_NOTES - self->note_count, &self->memory);
}

static ifl_finding finding_of(locator *self, const diagnostic *diag)
{
    const trace_origin *origin = origin_of(self, diag->at);
    self->note_count = 0;
    if (origin)
        add_call_notes(self, origin);
    for (size_t i = 0; i < diag->note_count; i++) {
        diagnostic_place at = diag->notes[i];
        const trace_origin *other = origin_of(self, at);
        add_note(self,
                 (ifl_note){.place = place_of(self, at), .message = at.message, .label = at.label});
        if (other && (!origin || other->call != origin->call))
            add_call_notes(self, other);
    }

    ptrdiff_t row = lines_find(&self->lines, diag->at.address);
    if (origin && origin->line->loc)
        add_compiled_from(self, origin->line->loc->file, origin->line->loc->line,
                          origin->line->loc->column);
    else if (place_in_kernel_source(self, diag->at).text)
        add_note(self, (ifl_note){.place = place_in_binary(self, diag->at),
                                  .message = "this is the instruction"});
    else if (row >= 0 && self->lines.items[row].line)
        add_compiled_from(self, self->lines.items[row].file, self->lines.items[row].line,
                          self->lines.items[row].column);
    return diagnostic_finding(diag, symbol_at(self->module, diag->at.address),
                              place_of(self, diag->at), self->notes, self->note_count);
}

static const ifl_finding *lesser_finding_of(locator *self, const diagnostic *diag)
{
    if (!diag->lesser)
        return NULL;
    ifl_finding made = finding_of(self, diag->lesser);
    made.notes = arena_copy(&self->memory, made.notes, made.note_count * sizeof *made.notes);
    made.lesser = lesser_finding_of(self, diag->lesser);
    return arena_copy(&self->memory, &made, sizeof made);
}

/*
 * One finding stands for each call of a subroutine, for each repeat of a .rept, and for all that
 * unrolling has made of one line of HIP or OpenCL.
 */
static char *identity_of(locator *self, const diagnostic *diag)
{
    const char *line = place_in_kernel_source(self, diag->at).text;
    const char *partner_line =
        diag->partner
            ? place_in_kernel_source(self, (diagnostic_place){.address = diag->partner}).text
            : NULL;
    if (line && partner_line)
        return g_strdup_printf("%s %d %p %p", diagnostic_cause(diag), diag->severity,
                               (const void *)line, (const void *)partner_line);

    const trace_origin *origin = origin_of(self, diag->at);
    GString *identity = g_string_new(diagnostic_cause(diag));
    if (!origin || origin->line->role != LINE_STATEMENT)
        g_string_append_printf(identity, " at %u", diag->at.address);
    g_string_append(identity, diag->severity == IFL_NOTE ? " note" : "");
    g_string_append(identity, g_str_has_prefix(diag->rule, "registers/") ? diag->fix : "");
    const trace_origin *partner =
        diag->partner ? origin_of(self, (diagnostic_place){.address = diag->partner}) : NULL;
    if (partner)
        g_string_append_printf(identity, " with %p", (const void *)partner->line);
    else if (diag->partner)
        g_string_append_printf(identity, " with %u", diag->partner);
    for (; origin; origin = origin->call)
        g_string_append_printf(identity, " %p", (const void *)origin->line);
    return g_string_free(identity, FALSE);
}

/* A comment silences its own line of HIP or OpenCL, or the next if it stands alone. */
static bool is_silenced_in_kernel_source(locator *self, const diagnostic *diag)
{
    ifl_place place = place_in_kernel_source(self, diag->at);
    if (!place.text)
        return false;
    const line_row *row = &self->lines.items[lines_find(&self->lines, diag->at.address)];
    const text_file *file = g_hash_table_lookup(self->sources, row->file);
    ignore_list comments = {0};
    for (uint32_t line = place.line; line; line--) {
        const char *text = text_line(file, line), *mark = strstr(text, IGNORE_MARK);
        if (line < place.line && ignore_is_code(text))
            break;
        if (mark)
            ignore_read(&comments, file, line - 1, mark, &self->memory);
    }
    bool is_silenced = false;
    for (size_t i = 0; i < comments.count; i++)
        is_silenced |= ignore_use(comments.items[i], diagnostic_cause(diag));
    return is_silenced;
}

/* Of a diagnostic and its lesser ones, gives those that are to be shown, or NULL. */
static const diagnostic *without_silenced(locator *self, ignores *comments, bool pedantic,
                                          const diagnostic *diag)
{
    if (!diag)
        return NULL;
    const diagnostic *lesser = without_silenced(self, comments, pedantic, diag->lesser);
    if (ignores_silence(comments, origin_of(self, diag->at), diagnostic_cause(diag)) ||
        is_silenced_in_kernel_source(self, diag) || !diagnostic_is_shown(diag, pedantic))
        return lesser;
    return diagnostic_with_lesser(diag, lesser, &self->memory);
}

/* Keeps the diagnostics that are to be shown, in order, and returns how many. */
static size_t sift(locator *self, ignores *comments, bool pedantic, diagnostic *diagnostics,
                   size_t count)
{
    g_autoptr(GHashTable) reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t kept = 0;
    diagnostics_sort(diagnostics, count);
    for (size_t i = 0; i < count; i++) {
        const diagnostic *diag = without_silenced(self, comments, pedantic, &diagnostics[i]);
        if (!diag)
            continue;

        g_autofree char *identity = identity_of(self, diag);
        diagnostic *known = g_hash_table_lookup(reported, identity);
        if (!known) {
            diagnostics[kept] = *diag;
            g_hash_table_insert(reported, g_steal_pointer(&identity), &diagnostics[kept++]);
            continue;
        }
        const diagnostic *lesser = diagnostics_unite(known->lesser, diag->lesser, &self->memory);
        if (finding_is_more_dangerous(diag->severity, diag->distance, known->severity,
                                      known->distance))
            *known = *diag;
        known->lesser = lesser;
    }
    return kept;
}

void amd_report(job *owner, const amd_input *loaded, diagnostic *diagnostics, size_t count)
{
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    locator self = {.module = loaded, .scope = owner->scope, .sources = sources};
    ignores comments = ignores_read(loaded->source, &self.memory);
    if (count && loaded->unit.compiled_from)
        self.lines = lines_read(&loaded->image, &self.memory);
    count = count ? sift(&self, &comments, owner->options.pedantic, diagnostics, count) : 0;
    if (count && !loaded->source && !loaded->unit.compiled_from)
        self.lines = lines_read(&loaded->image, &self.memory);
    for (size_t i = 0; i < count; i++) {
        const ifl_finding *lesser = lesser_finding_of(&self, &diagnostics[i]);
        ifl_finding finding = finding_of(&self, &diagnostics[i]);
        finding.lesser = lesser;
        findings_add(owner->found, loaded->unit.order, &finding);
    }
    if (!owner->options.kernel && !owner->needs.is_partial)
        ignores_report_unused(&comments, loaded, owner->found, &self.memory);
    ignores_free(&comments);
    arena_free(&self.memory);
}
