#include "isa/amdgpu/source/listing.h"

#include "base/error.h"
#include "base/limits.h"
#include "isa/amdgpu/source/includes.h"
#include "isa/amdgpu/source/preprocess.h"
#include "isa/amdgpu/source/statement.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    listing *listing;
    const listing_request *request;
    const text_file *open[LIMIT_INCLUDE_DEPTH];
    size_t depth, includes, bytes;
    LIST(uint32_t) macros;          /* the definitions that are open */
    size_t conditions, repetitions; /* likewise */
    const char *block_end;          /* the directive that ends the block that we are in, or NULL */
    listing_role block_role;
    bool block_dropped;
    GHashTable *loc_files; /* .file numbers to names */
    const listing_loc *loc;
} reader;

/* Blocks in which the assembler takes no other directive. LLVM has dropped the last kind. */
static const struct {
    const char *start, *end;
    listing_role role;
    bool dropped;
} blocks[] = {
    {".amdhsa_kernel", ".end_amdhsa_kernel", LINE_DIRECTIVE, false},
    {".amd_kernel_code_t", ".end_amd_kernel_code_t", LINE_DIRECTIVE, false},
    {".amdgpu_metadata", ".end_amdgpu_metadata", LINE_VERBATIM, false},
    {".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata", LINE_VERBATIM, false},
    {".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata", LINE_DIRECTIVE, true},
};

static const char data_directives[] =
    ".long .int .word .short .hword .byte .quad .octa .2byte .4byte .8byte .float .single .double "
    ".ascii .asciz .string .fill .zero .space .skip .org .align .balign .p2align .p2alignl "
    ".balignl .uleb128 .sleb128";

static const char codeless_directives[] =
    ".set .equ .equiv .elseif .else .text .data .rodata .section .globl .global .type .size "
    ".protected .hidden .weak .error .altmacro .noaltmacro .purgem";

static char *key_of(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

static const text_file *keep_file(listing *self, text_file *file)
{
    if (!file)
        return NULL;
    g_autofree char *key = key_of(file->path);
    g_hash_table_insert(self->files_by_path, arena_string(&self->memory, key), file);
    *LIST_ADD(&self->memory, self->files) = file;
    for (size_t i = 0; self->rewrites && i < self->rewrites->count; i++) {
        const listing_rewrite *each = &self->rewrites->items[i];
        if (g_str_equal(each->path, file->path) && text_line(file, each->line))
            file->lines[each->line - 1] = arena_string(&self->memory, each->text);
    }
    return file;
}

const text_file *listing_known_file(const listing *self, const char *path)
{
    g_autofree char *key = key_of(path);
    return g_hash_table_lookup(self->files_by_path, key);
}

const text_file *listing_file(listing *self, const char *path, GError **error)
{
    const text_file *file = listing_known_file(self, path);
    if (file || !includes_may_read(self, path, error))
        return file;
    return keep_file(self, text_read(&self->memory, path, error));
}

static bool add_file(reader *self, const text_file *file, GError **error);
static bool add_line(reader *self, listing_line from, GError **error);

/* Adds code of our own, which may have several lines, in the name of a line of the source. */
static bool add_code(reader *self, listing_line at, const char *code, GError **error)
{
    bool done = true;
    while (done && *code) {
        size_t length = strcspn(code, "\n");
        at.code = arena_slice(&self->listing->memory, code, length);
        done = add_line(self, at, error);
        code += length + (code[length] != '\0');
    }
    return done;
}

/* An include may stand in a branch that is not assembled, so trouble with one becomes an .error. */
static bool add_trouble(reader *self, listing_line at, const char *name, const char *trouble,
                        GError **error)
{
    g_autofree char *text = g_strdup_printf("cannot include %s: %s", name, trouble);
    g_autofree char *code = g_strdup_printf(".error \"%s\"", g_strdelimit(text, "\"\\\r\n", '?'));
    return add_code(self, at, code, error);
}

/* A file that is open twice has no guard that could stop it. */
static bool may_enter(const reader *self, const text_file *file, GError **error)
{
    size_t times_open = 0;
    for (size_t i = 0; i < self->depth; i++)
        times_open += self->open[i] == file;
    if (times_open > 1)
        return fail(error, "it includes itself without end");
    return self->depth < LIMIT_INCLUDE_DEPTH ||
           fail(error, "includes nest deeper than %d", LIMIT_INCLUDE_DEPTH);
}

static bool add_included(reader *self, listing_line at, const char *name, const char *range,
                         GError **error)
{
    g_autofree char *path = includes_find(self->listing, at.file, name);
    g_autoptr(GError) trouble = NULL;
    if (!path)
        return add_trouble(self, at, name, "not found; name its folder with -I", error);
    if (++self->includes > LIMIT_INCLUDES)
        return fail(error, "source is limited to %d includes", LIMIT_INCLUDES);
    if (statement_is(at.code, ".incbin")) {
        const char *code = includes_spell_binary(self->listing, path, range, &trouble);
        return code ? add_code(self, at, code, error)
                    : add_trouble(self, at, name, trouble->message, error);
    }
    const text_file *file = listing_file(self->listing, path, &trouble);
    return file && may_enter(self, file, &trouble)
               ? add_file(self, file, error)
               : add_trouble(self, at, name, trouble->message, error);
}

static void keep_only_labels(reader *self, listing_line *line)
{
    line->code = arena_slice(&self->listing->memory, line->code, statement_whole(line->code).start);
}

/*
 * A computed name becomes a chain of .ifc, with a branch for each name that has been learnt. The
 * last branch is the directive itself, which fails, and so tells us of any other.
 */
static bool add_include(reader *self, listing_line *line, GError **error)
{
    arena *memory = &self->listing->memory;
    listing_line at = *line;
    include_operands operands = includes_read_operands(at.code, memory);
    GTree *names = operands.name ? NULL : includes_names_at(self->request->include_names, &at);
    line->role = LINE_DIRECTIVE;
    if (!operands.name && !names)
        return true;
    keep_only_labels(self, line);
    if (operands.name)
        return add_included(self, at, operands.name, operands.range, error);

    bool done = true;
    for (GTreeNode *each = g_tree_node_first(names); done && each; each = g_tree_node_next(each)) {
        const char *test = arena_printf(memory, ".ifc %s,%s", operands.spelling,
                                        (const char *)g_tree_node_key(each));
        done = add_code(self, at, test, error) &&
               add_included(self, at, g_tree_node_value(each), operands.range, error) &&
               add_code(self, at, ".else", error);
    }
    at.code = statement_start(at.code);
    at.role = LINE_DIRECTIVE;
    *LIST_ADD(memory, self->listing->lines) = at;
    for (int i = 0; done && i < g_tree_nnodes(names); i++)
        done = add_code(self, at, ".endif", error);
    return done;
}

/* The line table is ours, so the compiler's .file and .loc are read here and taken out. */
static void read_line_directive(reader *self, listing_line *line)
{
    arena *memory = &self->listing->memory;
    char *end;
    const char *rest = statement_rest(line->code);
    unsigned long number = strtoul(rest, &end, 10);
    if (end == rest)
        return;
    if (statement_is(line->code, ".file")) {
        const char *first = statement_quoted(memory, end);
        const char *second =
            first ? statement_quoted(memory, strchr(end, '"') + strlen(first) + 2) : NULL;
        const char *path = second ? second : first;
        if (second && *first && !g_path_is_absolute(second))
            path = arena_printf(memory, "%s/%s", first, second);
        g_hash_table_insert(self->loc_files, GSIZE_TO_POINTER(number), (void *)path);
    } else {
        listing_loc loc = {.file = g_hash_table_lookup(self->loc_files, GSIZE_TO_POINTER(number)),
                           .line = (uint32_t)strtoul(end, &end, 10)};
        loc.column = (uint32_t)strtoul(end, NULL, 10);
        self->loc = loc.file && loc.line ? arena_copy(memory, &loc, sizeof loc) : NULL;
    }
    keep_only_labels(self, line);
}

static void add_target(reader *self, const char *name, listing_target_kind kind)
{
    listing *source = self->listing;
    *LIST_ADD(&source->memory, source->targets) =
        (listing_target){.name = name, .line = source->lines.count - 1, .kind = kind};
}

/* The assembler is told the target on its command line, so these are read here and taken out. */
static void read_target_directive(reader *self, listing_line *line)
{
    arena *memory = &self->listing->memory;
    const char *target = statement_quoted(memory, line->code);
    if (statement_is(line->code, ".hsa_code_object_isa")) {
        g_auto(GStrv) version = g_strsplit(statement_rest(line->code), ",", 4);
        bool named = g_strv_length(version) >= 3 && g_ascii_isdigit(*version[0]);
        target = named ? arena_printf(memory, "gfx%ld%ld%lx", strtol(version[0], NULL, 10),
                                      strtol(version[1], NULL, 10), strtol(version[2], NULL, 10))
                       : NULL;
    }
    /* A name that a macro computes is left for the assembler to check. */
    if (statement_is(line->code, ".amdgcn_target") && strchr(line->code, '\\'))
        return;
    bool is_certain = !self->conditions && !self->repetitions && !self->macros.count;
    if (target)
        add_target(self, target, is_certain ? TARGET_CERTAIN : TARGET_CONDITIONAL);
    keep_only_labels(self, line);
}

static void read_in_block(reader *self, listing_line *line)
{
    const char *key = strstr(line->code, "amdhsa.target:");
    line->role = self->block_role;
    if (key && strstr(key, "gfx") && !strchr(key, '\\')) {
        const char *name = strstr(key, "gfx");
        add_target(self, arena_slice(&self->listing->memory, name, strcspn(name, "'\" \t")),
                   TARGET_METADATA);
    }
    /* In YAML a directive's name can look like a label, so this looks at the start of the line. */
    if (g_str_has_prefix(line->code + strspn(line->code, " \t"), self->block_end) ||
        statement_is(line->code, ".endm")) {
        self->block_end = NULL;
        line->role = LINE_DIRECTIVE;
    }
    line->code = self->block_dropped ? "" : line->code;
}

static void read_directive(reader *self, listing_line *line)
{
    line->role = LINE_DIRECTIVE;
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        if (statement_is(line->code, blocks[i].start)) {
            self->block_end = blocks[i].end;
            self->block_role = blocks[i].role;
            self->block_dropped = blocks[i].dropped;
            line->code = self->block_dropped ? "" : line->code;
            return;
        }
    }

    if (statement_is(line->code, ".loc .file")) {
        read_line_directive(self, line);
    } else if (statement_is(line->code, ".amdgcn_target .amd_amdgpu_isa .hsa_code_object_isa "
                                        ".hsa_code_object_version")) {
        read_target_directive(self, line);
    } else if (statement_is(line->code, ".print")) {
        keep_only_labels(self, line); /* it would write into the object */
    } else if (g_ascii_strncasecmp(statement_start(line->code), ".if", strlen(".if")) == 0) {
        self->conditions++;
    } else if (statement_is(line->code, ".endif")) {
        self->conditions -= self->conditions > 0;
    } else if (statement_is(line->code, ".rept .rep .irp .irpc")) {
        self->repetitions++;
    } else if (statement_is(line->code, ".endr")) {
        self->repetitions -= self->repetitions > 0;
    } else if (statement_is(line->code, ".macro")) {
        line->role = LINE_MACRO;
        *LIST_ADD(&self->listing->memory, self->macros) = (uint32_t)self->listing->lines.count;
    } else if (statement_is(line->code, ".endm .endmacro .exitm") && self->macros.count) {
        line->role = LINE_END_MACRO;
        self->macros.count -= !statement_is(line->code, ".exitm");
    } else if (statement_is(line->code, data_directives)) {
        line->role = LINE_DATA;
    } else if (!statement_is(line->code, codeless_directives)) {
        line->role = LINE_STATEMENT; /* people name macros with a dot too */
    }
}

static bool add_line(reader *self, listing_line from, GError **error)
{
    enum { COST_OF_A_LINE = 16 };
    listing_line *line = LIST_ADD(&self->listing->memory, self->listing->lines);
    *line = from;
    line->macro = self->macros.count ? self->macros.items[self->macros.count - 1] : 0;
    line->loc = self->loc;
    /* Each shield adds three characters to a backslash. */
    size_t growth = line->shielded && strchr(line->code, '\\') ? 1 + 3 * (size_t)line->shielded : 1;
    self->bytes += strlen(line->code) * growth + COST_OF_A_LINE;
    if (self->bytes > MIB(LIMIT_SOURCE_MIB))
        return fail(error, "source is limited to %d MiB with its includes", LIMIT_SOURCE_MIB);

    char first = *statement_start(line->code);
    if (self->block_end) {
        read_in_block(self, line);
    } else if (first == '.' && statement_is(line->code, ".include .incbin")) {
        return add_include(self, line, error);
    } else if (first == '.') {
        read_directive(self, line);
    } else if (first == '#' || !first || *statement_rest(line->code) == '=') {
        line->role = LINE_DIRECTIVE;
        if (first == '#')
            keep_only_labels(self, line);
    }
    return true;
}

/* As with clang, only the main file is preprocessed, and not what .include brings in. */
static bool add_file(reader *self, const text_file *file, GError **error)
{
    listing *source = self->listing;
    const char **texts = listing_unpaste(source, file);
    uint32_t shielded = (uint32_t)(self->macros.count + self->repetitions);
    listing_lines lines = {ARENA_ARRAY(&source->memory, listing_line, file->line_count + 1),
                           file->line_count, file->line_count + 1};
    for (uint32_t i = 0; i < file->line_count; i++)
        lines.items[i] =
            (listing_line){.file = file, .number = i + 1, .code = texts[i], .shielded = shielded};
    /* After an #error the lines still count, since they may name the target that it lacks. */
    bool done = self->depth || source->failure ||
                preprocess_if_needed(source, self->request->target, &lines, error) ||
                source->failure;
    if (done)
        listing_strip_comments(source, &lines);
    self->open[self->depth++] = file;
    for (size_t i = 0; done && i < lines.count; i++)
        done = add_line(self, lines.items[i], error);
    self->depth--;
    return done;
}

bool listing_read(listing *self, const listing_request *request, GError **error)
{
    *self = (listing){.options = request->options,
                      .rewrites = request->rewrites,
                      .files_by_path = g_hash_table_new(g_str_hash, g_str_equal)};
    const text_file *file = keep_file(
        self, text_split(&self->memory, request->path, request->bytes, request->size, error));
    if (!file)
        return false;
    g_autoptr(GHashTable) loc_files = g_hash_table_new(NULL, NULL);
    reader read = {.listing = self, .request = request, .loc_files = loc_files};
    if (add_file(&read, file, error))
        return !self->failure && listing_check_expansion(self);
    self->failure = NULL;
    return false;
}

void listing_free(listing *self)
{
    g_clear_pointer(&self->files_by_path, g_hash_table_destroy);
    arena_free(&self->memory);
}

const listing_line *listing_find(const listing *self, const char *words)
{
    for (size_t i = 0; i < self->lines.count; i++)
        if (statement_is(self->lines.items[i].code, words))
            return &self->lines.items[i];
    return NULL;
}

ifl_place listing_place(const listing_line *line, arena *memory)
{
    const char *text = text_line(line->file, line->number);
    bool in_comment = false;
    statement_span span = statement_whole(statement_strip(memory, text ? text : "", &in_comment));
    return (ifl_place){.file = line->file->path,
                       .line = line->number,
                       .column = span.start + 1,
                       .length = span.length,
                       .text = text};
}

const char *listing_macro_name(const listing_line *line, arena *memory)
{
    const char *name = statement_rest(line->code);
    return arena_slice(memory, name, statement_word_length(name));
}
