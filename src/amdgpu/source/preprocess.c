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

static GString *input_for(const text_file *file, const listing_lines *lines)
{
    GString *text = g_string_new("#line 1 \"" MAIN_FILE "\"\n");
    for (size_t i = 0; i < lines->count; i++) {
        const char *code = lines->items[i].code;
        bool is_comment = code[strspn(code, " \t")] == '#' && !is_directive(file, code, false);
        g_string_append_printf(text, "%s\n", is_comment ? "" : code);
    }
    return text;
}

static GPtrArray *command_for(const listing *self, const text_file *file)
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
    g_ptr_array_add(command, g_strdup(TOOL_INPUT));
    return command;
}

/* Returns NULL for the preprocessor's own "<built-in>" and the like. */
static const text_file *file_named(listing *self, const text_file *main_file, const char *name)
{
    if (strcmp(name, MAIN_FILE) == 0)
        return main_file;
    return *name == '<' ? NULL : listing_file(self, name, NULL);
}

static char *unquoted(const char *quote)
{
    const char *end = quote + 1;
    while (*end && *end != '"' && (*end != '\\' || end[1]))
        end += 1 + (*end == '\\');
    g_autofree char *escaped = g_strndup(quote + 1, (gsize)(end - quote - 1));
    return g_strcompress(escaped);
}

static void read_output(listing *self, const text_file *main_file, const text_file *output,
                        listing_lines *lines)
{
    listing_line next = {0};
    lines->count = 0;
    for (uint32_t i = 0; i < output->line_count; i++) {
        const char *text = output->lines[i], *quote = strchr(text, '"');
        if (text[0] == '#' && text[1] == ' ' && g_ascii_isdigit(text[2]) && quote) {
            g_autofree char *name = unquoted(quote);
            next.file = strcmp(name, TOOL_INPUT) == 0 ? NULL : file_named(self, main_file, name);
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
    messages += strspn(messages, "\n");
    if (!file)
        return fail(error,
                    "the C preprocessor failed, perhaps on a runaway macro or #include: %.*s",
                    (int)strcspn(messages, "\n"), messages);
    self->failed_line =
        (listing_line){.file = file, .number = (uint32_t)strtoul(parts[2], NULL, 10), .code = ""};
    self->failure = arena_string(&self->memory, parts[3]);
    return false;
}

bool listing_preprocess(listing *self, const text_file *file, listing_lines *lines, GError **error)
{
    if (!needs_preprocessor(self, file, lines))
        return true;
    g_autoptr(GPtrArray) command = command_for(self, file);
    if (!command)
        return fail(
            error, "#define and #include need a C preprocessor; install one with: apt install cpp");
    g_autoptr(GString) input = input_for(file, lines);
    g_auto(tool_result) result = {0};
    if (!tool_run(command, LIMIT_PREPROCESSOR_SECONDS, input->str, input->len, &result, error))
        return false;
    if (!result.succeeded)
        return read_complaint(self, file, result.messages, error);
    const text_file *output = text_split(&self->memory, "", result.output, result.size, error);
    if (output)
        read_output(self, file, output, lines);
    return output != NULL;
}
