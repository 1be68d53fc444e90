#include "amdgpu/source/listing.h"

#include "amdgpu/source/statement.h"
#include "base/error.h"
#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    listing *listing;
    const text_file *open[LIMIT_INCLUDE_DEPTH];
    size_t depth, includes, bytes;
    LIST(uint32_t) macros; /* the definitions that are open */
    const char *block_end; /* the directive that ends the block that we are in, or NULL */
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
    ".ascii .asciz .string .fill .zero .space .skip .incbin .org .align .balign .p2align .p2alignl "
    ".balignl .uleb128 .sleb128";

static const char codeless_directives[] =
    ".set .equ .equiv .if .ifdef .ifndef .ifc .ifnc .ifb .ifnb .ifeq .ifne .ifgt .ifge .iflt .ifle "
    ".elseif .else .endif .rept .irp .irpc .endr .text .data .rodata .section .globl .global .type "
    ".size .protected .hidden .weak .error .altmacro .noaltmacro .purgem";

const text_file *listing_file(listing *self, const char *path, GError **error)
{
    g_autofree char *key = g_canonicalize_filename(path, NULL);
    text_file *file = g_hash_table_lookup(self->files_by_path, key);
    if (file || !(file = text_read(&self->memory, path, error)))
        return file;
    g_hash_table_insert(self->files_by_path, arena_string(&self->memory, key), file);
    *LIST_ADD(&self->memory, self->files) = file;
    return file;
}

/* Looks beside the file that asks, in the -I folders, and then as the assembler would. */
static char *find_include(const listing *self, const text_file *from, const char *name)
{
    g_autofree char *beside = g_path_get_dirname(from->path);
    const char *const *more = self->options->include_dirs;
    for (const char *folder = beside; folder && !g_path_is_absolute(name);
         folder = more && *more ? *more++ : NULL) {
        char *path =
            strcmp(folder, ".") == 0 ? g_strdup(name) : g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return path;
        g_free(path);
    }
    return g_file_test(name, G_FILE_TEST_EXISTS) ? g_strdup(name) : NULL;
}

static bool add_file(reader *self, const text_file *file, GError **error);

/*
 * An .include may stand in a branch that is not assembled, so trouble with one becomes an .error
 * in its place. A file that is open twice has no guard that could stop it.
 */
static bool add_include(reader *self, listing_line *line, GError **error)
{
    arena *memory = &self->listing->memory;
    const char *name = statement_quoted(memory, line->code);
    if (!name || strchr(name, '\\'))
        return true; /* the assembler's to work out */
    g_autofree char *path = find_include(self->listing, line->file, name);
    g_autoptr(GError) unreadable = NULL;
    const text_file *file = path ? listing_file(self->listing, path, &unreadable) : NULL;
    size_t times_open = 0;
    for (size_t i = 0; i < self->depth; i++)
        times_open += self->open[i] == file;
    const char *trouble =
        !path            ? "not found; name its folder with -I"
        : !file          ? unreadable->message
        : times_open > 1 ? "it includes itself without end"
        : self->depth == LIMIT_INCLUDE_DEPTH
            ? arena_printf(memory, "includes nest deeper than %d", LIMIT_INCLUDE_DEPTH)
            : NULL;
    if (trouble) {
        line->code = arena_printf(memory, ".error \"cannot include %s: %s\"", name, trouble);
        return true;
    }
    if (++self->includes > LIMIT_INCLUDES)
        return fail(error, "source is limited to %d includes", LIMIT_INCLUDES);
    line->code = arena_slice(memory, line->code, statement_whole(line->code).start);
    return add_file(self, file, error);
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
        bool joined = second && *first && !g_path_is_absolute(second);
        g_hash_table_insert(self->loc_files, GSIZE_TO_POINTER(number),
                            (void *)(joined   ? arena_printf(memory, "%s/%s", first, second)
                                     : second ? second
                                              : first));
    } else {
        listing_loc loc = {g_hash_table_lookup(self->loc_files, GSIZE_TO_POINTER(number)),
                           (uint32_t)strtoul(end, &end, 10), 0};
        loc.column = (uint32_t)strtoul(end, NULL, 10);
        self->loc = loc.file && loc.line ? arena_copy(memory, &loc, sizeof loc) : NULL;
    }
    line->code = "";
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
    if (target)
        *LIST_ADD(memory, self->listing->targets) = target;
    line->code = "";
}

static void read_in_block(reader *self, listing_line *line)
{
    const char *key = strstr(line->code, "amdhsa.target:");
    line->role = self->block_role;
    if (key && strstr(key, "gfx")) {
        const char *name = strstr(key, "gfx");
        *LIST_ADD(&self->listing->memory, self->listing->targets) =
            arena_slice(&self->listing->memory, name, strcspn(name, "'\" \t"));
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
    self->bytes += strlen(line->code) + COST_OF_A_LINE;
    if (self->bytes > MIB(LIMIT_SOURCE_MIB))
        return fail(error, "source is limited to %d MiB with its includes", LIMIT_SOURCE_MIB);

    char first = *statement_start(line->code);
    if (self->block_end) {
        read_in_block(self, line);
    } else if (first == '.' && statement_is(line->code, ".include")) {
        return add_include(self, line, error);
    } else if (first == '.') {
        read_directive(self, line);
    } else if (first == '#' || !first || *statement_rest(line->code) == '=') {
        line->role = LINE_DIRECTIVE;
        line->code = first == '#' ? arena_slice(&self->listing->memory, line->code,
                                                statement_whole(line->code).start)
                                  : line->code;
    }
    return true;
}

static bool add_file(reader *self, const text_file *file, GError **error)
{
    listing_lines lines = listing_clean(self->listing, file);
    bool done = listing_preprocess(self->listing, file, &lines, error);
    self->open[self->depth++] = file;
    for (size_t i = 0; done && i < lines.count; i++)
        done = add_line(self, lines.items[i], error);
    self->depth--;
    return done;
}

bool listing_read(listing *self, const char *path, const char *bytes, size_t size,
                  const ifl_options *options, GError **error)
{
    *self =
        (listing){.options = options, .files_by_path = g_hash_table_new(g_str_hash, g_str_equal)};
    text_file *file = text_split(&self->memory, path, bytes, size, error);
    if (!file)
        return false;
    g_autofree char *key = g_canonicalize_filename(path, NULL);
    g_hash_table_insert(self->files_by_path, arena_string(&self->memory, key), file);
    *LIST_ADD(&self->memory, self->files) = file;
    g_autoptr(GHashTable) loc_files = g_hash_table_new(NULL, NULL);
    reader read = {.listing = self, .loc_files = loc_files};
    return add_file(&read, file, error) && listing_check_expansion(self);
}

void listing_free(listing *self)
{
    g_hash_table_destroy(self->files_by_path);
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
