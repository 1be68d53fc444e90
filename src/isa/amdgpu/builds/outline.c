#include "isa/amdgpu/builds/outline.h"

#include "isa/amdgpu/source/statement.h"
#include "isa/amdgpu/target.h"

static const char assembler_conditions[] =
    ".if .ifdef .ifndef .ifnotdef .ifc .ifnc .ifb .ifnb .ifeq .ifeqs .ifne .ifnes .ifgt .ifge "
    ".iflt .ifle";

/* Any other directive is taken to make code, since people name macros with a dot too. */
static const char codeless_directives[] =
    ".error .err .warning .print .endm .endmacro .endr .globl .global .type .size .protected "
    ".hidden .weak .loc .file .altmacro .noaltmacro .amdgcn_target .end_amdhsa_kernel";

typedef struct {
    uint32_t first, latest; /* its #if, and the directive that opens the arm at hand */
    uint32_t macro;
    bool has_code;
} conditional;

typedef struct {
    outline *outline;
    arena *memory;
    LIST(conditional) conditionals; /* that are open, as are the next two */
    LIST(uint32_t) macros, repetitions;
    bool in_metadata;
    uint32_t isas; /* of the targets that are named */
} reader;

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '.' || character == '$';
}

const char *outline_next_name(const char **at, arena *memory)
{
    while (**at) {
        const char *start = *at + (**at == '\\'), *end = start;
        bool is_parameter = start != *at;
        while (is_name_character(*end))
            end++;
        *at = MAX(end, *at + 1);
        size_t length = (size_t)(end - start), digits = strspn(start, "0123456789");
        if (!length || is_parameter)
            continue;
        if (!digits)
            return arena_slice(memory, start, length);
        if (digits + 1 == length && strchr("bf", start[digits]))
            return arena_slice(memory, start, digits);
    }
    return NULL;
}

GHashTable *outline_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
}

void outline_table_add(GHashTable *table, const char *name, uint32_t line)
{
    GArray *lines = g_hash_table_lookup(table, name);
    if (!lines) {
        lines = g_array_new(FALSE, FALSE, sizeof line);
        g_hash_table_insert(table, (char *)name, lines);
    }
    g_array_append_val(lines, line);
}

/* What follows the # of a directive of the preprocessor; or "". */
static const char *after_hash(const char *code)
{
    code += strspn(code, " \t");
    return *code == '#' ? code + 1 : "";
}

static bool opens_conditional(const char *code)
{
    return statement_is(code, assembler_conditions) ||
           statement_is(after_hash(code), "if ifdef ifndef");
}

static bool closes_conditional(const char *code)
{
    return statement_is(code, ".endif") || statement_is(after_hash(code), "endif");
}

static const char *first_word(const char *text, arena *memory)
{
    return arena_slice(memory, text, statement_word_length(text));
}

static void classify(reader *self, outline_line *line)
{
    const char *code = line->code, *start = statement_start(code), *hashed = after_hash(code);
    if (opens_conditional(code) || closes_conditional(code) ||
        statement_is(code, ".else .elseif") || statement_is(hashed, "else elif elifdef elifndef")) {
        line->kind = OUTLINE_CONDITION;
    } else if (statement_is(hashed, "define undef")) {
        line->kind = OUTLINE_DEFINITION;
        line->name = first_word(statement_rest(hashed), self->memory);
    } else if (statement_is(code, ".set .equ .equiv .purgem .macro")) {
        line->kind = statement_is(code, ".macro") ? OUTLINE_MACRO : OUTLINE_DEFINITION;
        line->name = first_word(statement_rest(code), self->memory);
    } else if (*start && *statement_rest(code) == '=') {
        line->kind = OUTLINE_DEFINITION;
        line->name = first_word(start, self->memory);
    } else if (statement_is(code, ".rept .rep .irp .irpc")) {
        line->kind = OUTLINE_REPETITION;
    } else if (statement_is(code, ".include") || statement_is(hashed, "include")) {
        line->kind = OUTLINE_INCLUDE;
    } else if (*start && *start != '#' && !statement_is(code, codeless_directives) &&
               !g_str_has_prefix(start, ".amdhsa_")) {
        line->kind = OUTLINE_CODE;
    }
}

static void read_target(reader *self, const outline_line *line)
{
    amd_target target;
    const char *name = statement_is(line->code, ".amdgcn_target .amd_amdgpu_isa")
                           ? statement_quoted(self->memory, line->code)
                           : NULL;
    if (name && amd_target_parse(name, &target, NULL))
        self->isas |= 1U << target.processor->isa;

    /* The assembler and the compiler define these for the target. */
    bool asks_for_target = strstr(line->code, ".amdgcn.gfx_generation") ||
                           strstr(line->code, ".option.machine_version") ||
                           strstr(line->code, "__gfx") || strstr(line->code, "__GFX");
    self->outline->has_several_targets |= asks_for_target || self->isas & (self->isas - 1);
}

/* A conditional that only defines things leaves the code round it in one piece. */
static void read_condition(reader *self, uint32_t index)
{
    outline_line *lines = self->outline->lines.items;
    if (opens_conditional(lines[index].code)) {
        *LIST_ADD(self->memory, self->conditionals) =
            (conditional){.first = index, .latest = index, .macro = lines[index].macro};
        return;
    }
    if (!self->conditionals.count)
        return;
    conditional *open = &self->conditionals.items[self->conditionals.count - 1];
    lines[open->latest].end = index;
    open->latest = index;
    if (!closes_conditional(lines[index].code))
        return;

    self->conditionals.count--;
    for (uint32_t at = open->first; open->has_code && at != index; at = lines[at].end)
        lines[at].follows_seam = true;
    lines[index].follows_seam |= open->has_code;
    if (self->conditionals.count && open[-1].macro == open->macro)
        open[-1].has_code |= open->has_code;
}

static void read_line(reader *self, uint32_t index, bool is_guard)
{
    outline_line *lines = self->outline->lines.items, *line = &lines[index];
    line->macro = self->macros.count ? self->macros.items[self->macros.count - 1] + 1 : 0;
    line->is_in_arm = self->conditionals.count;
    if (is_guard)
        return;
    classify(self, line);
    read_target(self, line);
    self->in_metadata |= statement_is(line->code, ".amdgpu_metadata .amdgpu_pal_metadata");
    self->in_metadata &= !strstr(line->code, ".end_amdgpu_");
    if (self->in_metadata && line->kind == OUTLINE_CODE)
        line->kind = OUTLINE_NO_CODE;

    bool has_label = statement_start(line->code) != line->code + strspn(line->code, " \t");
    if (self->conditionals.count) {
        conditional *open = &self->conditionals.items[self->conditionals.count - 1];
        open->has_code |= open->macro == line->macro &&
                          (line->kind == OUTLINE_CODE || line->kind == OUTLINE_INCLUDE ||
                           (has_label && !self->in_metadata));
    }
    if (line->name)
        outline_table_add(self->outline->definitions, line->name, index);
    if (line->kind == OUTLINE_CONDITION)
        read_condition(self, index);
    else if (line->kind == OUTLINE_MACRO)
        *LIST_ADD(self->memory, self->macros) = index;
    else if (line->kind == OUTLINE_REPETITION)
        *LIST_ADD(self->memory, self->repetitions) = index;
    else if (self->macros.count && statement_is(line->code, ".endm .endmacro"))
        lines[self->macros.items[--self->macros.count]].end = index;
    else if (self->repetitions.count && statement_is(line->code, ".endr"))
        lines[self->repetitions.items[--self->repetitions.count]].end = index;
}

/* A line that ends in a backslash takes the next ones, which are left blank. */
static void add_lines(reader *self, const text_file *file)
{
    outline *made = self->outline;
    size_t first = made->lines.count, head = first;
    bool in_comment = false, has_endif = false;
    g_autoptr(GString) joined = g_string_new(NULL);
    g_hash_table_insert(made->first_lines, (void *)file, GSIZE_TO_POINTER(first));
    for (uint32_t i = 0; i <= file->line_count; i++) {
        const char *text = i < file->line_count ? file->lines[i] : "";
        const char *code = statement_strip(self->memory, text, &in_comment);
        *LIST_ADD(self->memory, made->lines) = (outline_line){.code = ""};
        has_endif |= statement_is(after_hash(code), "endif");
        if (g_str_has_suffix(code, "\\")) {
            g_string_append_len(joined, code, (gssize)strlen(code) - 1);
            continue;
        }
        made->lines.items[head].code =
            joined->len ? arena_printf(self->memory, "%s%s", joined->str, code) : code;
        g_string_truncate(joined, 0);
        head = made->lines.count;
    }

    /* With no #endif in the file, "# if the sum is 0" is a comment. */
    for (size_t i = first; !has_endif && i < made->lines.count; i++)
        if (statement_is(after_hash(made->lines.items[i].code), "if else"))
            made->lines.items[i].code = "";
}

static size_t count_mentions(const outline *self, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < self->lines.count; i++)
        count += strstr(self->lines.items[i].code, name) != NULL;
    return count;
}

/* Finds an include guard: a conditional round a whole file, whose name has no other use. */
static bool find_guard(const reader *self, uint32_t *first, uint32_t *last)
{
    const outline_line *lines = self->outline->lines.items;
    while (*first < *last && !*lines[*first].code)
        ++*first;
    while (*first < *last && !*lines[*last].code)
        --*last;
    const char *code = lines[*first].code, *head = *after_hash(code) ? after_hash(code) : code;
    if (!statement_is(head, "ifndef .ifndef"))
        return false;
    const char *name = first_word(statement_rest(head), self->memory);
    uint32_t second = *first + 1;
    while (second < *last && !*lines[second].code)
        second++;

    int depth = 1;
    for (uint32_t i = second; i < *last; i++) {
        depth += opens_conditional(lines[i].code) - closes_conditional(lines[i].code);
        bool is_other_arm = statement_is(lines[i].code, ".else .elseif") ||
                            statement_is(after_hash(lines[i].code), "else elif");
        if (!depth || (depth == 1 && is_other_arm))
            return false;
    }
    return second < *last && strstr(lines[second].code, name) &&
           count_mentions(self->outline, name) == 2;
}

outline outline_read(const listing *source, arena *memory)
{
    enum { MOST_GUARDS = 64 }; /* each costs a search of the whole text */
    outline self = {.first_lines = g_hash_table_new(NULL, NULL),
                    .definitions = outline_table_new()};
    reader read = {.outline = &self, .memory = memory};
    self.first_included = source->files.items[0]->line_count + 1;
    for (size_t f = 0; f < source->files.count; f++)
        add_lines(&read, source->files.items[f]);

    for (uint32_t f = 0, start = 0; f < source->files.count; f++) {
        uint32_t end = start + source->files.items[f]->line_count + 1, first = start,
                 last = end - 1;
        bool is_guarded = f < MOST_GUARDS && find_guard(&read, &first, &last);
        read.conditionals.count = read.macros.count = read.repetitions.count = 0;
        for (; start < end; start++)
            read_line(&read, start, is_guarded && (start == first || start == last));
    }
    return self;
}

void outline_free(outline *self)
{
    g_hash_table_destroy(self->first_lines);
    g_hash_table_unref(self->definitions);
}

uint32_t outline_index(const outline *self, const listing_line *line)
{
    uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(self->first_lines, line->file));
    return first + CLAMP(line->number, 1, line->file->line_count + 1) - 1;
}
