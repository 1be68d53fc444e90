/* Runs the system's C preprocessor, and reads from its line markers where each line came from. */
#include "amdgpu/source/listing.h"
#include "amdgpu/source/statement.h"
#include "base/error.h"
#include "base/tool.h"

#include <stdlib.h>
#include <string.h>

/* What the preprocessor is told to call the file, so that no path needs quoting. */
#define MAIN_FILE "<main>"

bool listing_define_is_number(const char *define)
{
    const char *value = strchr(define, '=');
    return !value || g_regex_match_simple("^=-?(0[xX][[:xdigit:]]+|[0-9]+)$", value, 0, 0);
}

/* In a .s file "# include the offset" is a comment, so there a blank may not follow the #. */
static bool is_directive(const text_file *file, const char *code, bool strictly)
{
    code += strspn(code, " \t");
    if (*code != '#' ||
        (strictly && !g_str_has_suffix(file->path, ".S") && !g_ascii_isalpha(code[1])))
        return false;
    if (statement_is(code + 1, "include"))
        return *statement_rest(code + 1) != '\0' &&
               (strchr(code, '"') || strchr(code, '<') || g_ascii_isalpha(code[1]));
    return statement_is(code + 1, "define undef if ifdef ifndef elif else endif error pragma");
}

static bool needs_preprocessor(const listing *self, const text_file *file,
                               const listing_lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        if (is_directive(file, lines->items[i].code, true))
            return true;
    for (const char *const *define = self->options->defines; define && *define; define++)
        if (file == self->files.items[0] && !listing_define_is_number(*define))
            return true;
    return false;
}

static bool write_input(const char *path, const text_file *file, const listing_lines *lines,
                        GError **error)
{
    g_autoptr(GString) text = g_string_new("#line 1 \"" MAIN_FILE "\"\n");
    for (size_t i = 0; i < lines->count; i++) {
        const char *code = lines->items[i].code;
        bool is_comment = code[strspn(code, " \t")] == '#' && !is_directive(file, code, false);
        g_string_append_printf(text, "%s\n", is_comment ? "" : code);
    }
    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}

static GPtrArray *command_for(const listing *self, const text_file *file, const char *input,
                              const char *output)
{
    static const char *const fixed[] = {"-E",        "-x", "assembler-with-cpp", "-undef",
                                        "-nostdinc", "-w", "-fno-show-column"};
    char *program = g_find_program_in_path("cpp");
    program = program ? program : tool_find_llvm("clang");
    if (!program)
        return NULL;
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_ptr_array_add(command, program);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(command, g_strdup(fixed[i]));
    g_ptr_array_add(command, g_strconcat("-I", folder, NULL));
    for (const char *const *more = self->options->include_dirs; more && *more; more++)
        g_ptr_array_add(command, g_strconcat("-I", *more, NULL));
    for (const char *const *define = self->options->defines; define && *define; define++)
        g_ptr_array_add(command, g_strconcat("-D", *define, NULL));
    g_ptr_array_add(command, g_strdup(input));
    g_ptr_array_add(command, g_strconcat("-o", output, NULL));
    return command;
}

/* Returns NULL for the preprocessor's own "<built-in>" and the like. */
static const text_file *file_named(listing *self, const text_file *main_file, const char *name)
{
    if (strcmp(name, MAIN_FILE) == 0)
        return main_file;
    return *name == '<' ? NULL : listing_file(self, name, NULL);
}

static void read_output(listing *self, const text_file *main_file, const char *input,
                        const text_file *output, listing_lines *lines)
{
    listing_line next = {0};
    lines->count = 0;
    for (uint32_t i = 0; i < output->line_count; i++) {
        const char *text = output->lines[i], *quote = strchr(text, '"');
        if (text[0] == '#' && text[1] == ' ' && g_ascii_isdigit(text[2]) && quote) {
            g_autofree char *escaped = g_strndup(quote + 1, (gsize)(strrchr(text, '"') - quote) -
                                                                (strrchr(text, '"') > quote));
            g_autofree char *name = g_strcompress(escaped);
            next.file = strcmp(name, input) == 0 ? NULL : file_named(self, main_file, name);
            next.number = (uint32_t)strtoul(text + 2, NULL, 10);
            continue;
        }
        bool in_comment = false;
        next.code = statement_strip(&self->memory, text, &in_comment);
        if (next.file)
            *LIST_ADD(&self->memory, *lines) = next;
        next.number++;
    }
}

static bool read_complaint(listing *self, const text_file *main_file, const char *messages,
                           GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new("^(.+?):(\\d+): (?:fatal )?error: (.*)$",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) parts =
        g_regex_match(pattern, messages, 0, &match) ? g_match_info_fetch_all(match) : NULL;
    const text_file *file = parts ? file_named(self, main_file, parts[1]) : NULL;
    if (!file)
        return fail(error, "the C preprocessor failed: %.*s", (int)strcspn(messages, "\n"),
                    messages);
    self->failed_line =
        (listing_line){.file = file, .number = (uint32_t)strtoul(parts[2], NULL, 10), .code = ""};
    self->failure = arena_string(&self->memory, parts[3]);
    return false;
}

static bool run_in(listing *self, const char *folder, const text_file *file, listing_lines *lines,
                   GError **error)
{
    g_autofree char *input = g_build_filename(folder, "in.S", NULL);
    g_autofree char *output = g_build_filename(folder, "out.s", NULL);
    g_autofree char *messages = NULL;
    g_autoptr(GPtrArray) command = command_for(self, file, input, output);
    bool succeeded;
    if (!command)
        return fail(
            error, "#define and #include need a C preprocessor; install one with: apt install cpp");
    if (!write_input(input, file, lines, error) || !tool_run(command, &succeeded, &messages, error))
        return false;
    if (!succeeded)
        return read_complaint(self, file, messages, error);
    const text_file *result = text_read(&self->memory, output, error);
    if (result)
        read_output(self, file, input, result, lines);
    return result != NULL;
}

bool listing_preprocess(listing *self, const text_file *file, listing_lines *lines, GError **error)
{
    if (!needs_preprocessor(self, file, lines))
        return true;
    char *folder = scratch_folder_new(error);
    bool done = folder && run_in(self, folder, file, lines, error);
    if (folder)
        scratch_folder_remove(folder);
    return done;
}
