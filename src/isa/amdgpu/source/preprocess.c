/* Runs the system's C preprocessor, and reads from its line markers where each line came from. */
#include "isa/amdgpu/source/preprocess.h"

#include "base/error.h"
#include "base/tool.h"
#include "isa/amdgpu/source/statement.h"

#include <stdlib.h>
#include <string.h>

bool preprocess_is_implied(const char *path)
{
    return g_str_has_suffix(path, ".S") || g_str_has_suffix(path, ".sx");
}

bool preprocess_define_is_number(const char *define)
{
    const char *value = strchr(define, '=');
    return !value ||
           g_regex_match_simple("^=-?(0[xX][[:xdigit:]]+|0[bB][01]+|[0-9]+)$", value, 0, 0);
}

/* What follows the # that a line starts with, or NULL. */
static const char *after_hash(const char *text)
{
    text += strspn(text, " \t");
    return *text == '#' ? text + 1 : NULL;
}

/* In a .s file "# include the offset" is a comment. */
static bool is_prose(const char *directive)
{
    return statement_is(directive, "include") && !strpbrk(directive, "\"<") &&
           (!g_ascii_isalpha(*directive) || !*statement_rest(directive));
}

static bool is_needed(listing *self, const listing_lines *lines)
{
    if (preprocess_is_implied(self->files.items[0]->path))
        return true;
    for (const char *const *define = self->options->defines; define && *define; define++)
        if (!preprocess_define_is_number(*define))
            return true;
    bool in_comment = false, is_found = false;
    arena scratch = {0};
    for (size_t i = 0; !is_found && i < lines->count; i++) {
        const char *text = lines->items[i].code;
        if (!strpbrk(text, "#*"))
            continue;
        /* With a blank after the #, it is a comment. */
        const char *directive = after_hash(statement_strip(&scratch, text, &in_comment));
        is_found = directive && g_ascii_isalpha(*directive) && statement_is_for_cpp(directive) &&
                   !is_prose(directive);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return is_found;
}

typedef struct {
    GString *text;
    char *folder;      /* of the main file, absolute */
    bool needs_folder; /* to be searched first, for a name that could not be made absolute */
} cpp_input;

/* The preprocessor reads a copy with no folder, so it would miss the headers beside the file. */
static void append_include(cpp_input *self, const char *text, const char *directive)
{
    const char *quote = statement_rest(directive);
    const char *end = *quote == '"' ? strchr(quote + 1, '"') : NULL;
    g_autofree char *name = end ? g_strndup(quote + 1, (gsize)(end - quote - 1)) : NULL;
    g_autofree char *path = name ? g_build_filename(self->folder, name, NULL) : NULL;
    bool is_beside = name && !g_path_is_absolute(name) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (is_beside && !strpbrk(path, "\"\\\n")) {
        g_string_append_printf(self->text, "%.*s\"%s%s", (int)(quote - text), text, path, end);
        return;
    }
    self->needs_folder |= is_beside || (!name && *quote != '<');
    g_string_append(self->text, text);
}

/* Comments stay, since to the preprocessor ; starts none: a macro's text may end in one. */
static void write_input(cpp_input *self, const text_file *file, const listing_lines *lines)
{
    g_autofree char *name = g_strescape(file->path, NULL);
    bool is_continued = false;
    g_string_printf(self->text, "#line 1 \"%s\"\n", name);
    for (size_t i = 0; i < lines->count; i++) {
        const char *text = lines->items[i].code;
        const char *directive = is_continued ? NULL : after_hash(text);
        /* Findings name the lines that the file really has. */
        bool is_marker = directive && (g_ascii_isdigit(directive[strspn(directive, " \t")]) ||
                                       statement_is(directive, "line"));
        if (is_marker || (directive && !preprocess_is_implied(file->path) && is_prose(directive)))
            g_string_append(self->text, strstr(text, "*/") && !strstr(text, "/*") ? "*/" : "");
        else if (directive && statement_is(directive, "include include_next import"))
            append_include(self, text, directive);
        else
            g_string_append(self->text, text);
        g_string_append_c(self->text, '\n');
        is_continued = g_str_has_suffix(text, "\\");
    }
}

static void add_pair(GPtrArray *command, const char *option, const char *value)
{
    g_ptr_array_add(command, g_strdup(option));
    g_ptr_array_add(command, g_strdup(value));
}

static GPtrArray *command_for(const listing *self, amd_target target, const cpp_input *input)
{
    /* No macros or folders of the host; and -H lists each header that is read. */
    static const char *const fixed[] = {"-E",        "-x", "assembler-with-cpp", "-undef",
                                        "-nostdinc", "-w", "-fno-show-column",   "-H"};
    char *program = g_find_program_in_path("cpp");
    program = program ? program : tool_find_llvm("clang");
    if (!program)
        return NULL;
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, program);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(command, g_strdup(fixed[i]));

    if (input->needs_folder)
        add_pair(command, "-iquote", input->folder);
    /* A line break in a path would garble the list of headers. */
    for (const char *const *more = self->options->include_dirs; more && *more; more++)
        if (**more && !strchr(*more, '\n'))
            g_ptr_array_add(command, g_strconcat("-I", *more, NULL));
    /* Where clang would find nothing of the project's, the file's own folder is tried too. */
    add_pair(command, "-I", input->folder);
    add_pair(command, "-idirafter", "/usr/local/include");
    add_pair(command, "-idirafter", "/usr/include");

    macros_add_predefined(command, target);
    for (const char *const *define = self->options->defines; define && *define; define++)
        if (strcspn(*define, ".$") >= strcspn(*define, "="))
            g_ptr_array_add(command, g_strconcat("-D", *define, NULL));
    g_ptr_array_add(command, g_strdup(TOOL_INPUT));
    return command;
}

static char *unquoted(const char *quote)
{
    const char *end = quote + 1;
    while (*end && *end != '"' && (*end != '\\' || end[1]))
        end += 1 + (*end == '\\');
    g_autofree char *escaped = g_strndup(quote + 1, (gsize)(end - quote - 1));
    return g_strcompress(escaped);
}

/* Gives NULL for the preprocessor's own "<built-in>", and for whatever a #line makes up. */
static const text_file *file_named(listing *self, const char *name)
{
    if (g_str_equal(name, self->files.items[0]->path))
        return self->files.items[0];
    return g_str_equal(name, TOOL_INPUT) ? NULL : listing_known_file(self, name);
}

/* Stops where the header named last is entered, unless that is NULL, and gives the place. */
static listing_line read_output(listing *self, const text_file *output, const char *last,
                                listing_lines *lines)
{
    listing_line next = {.file = self->files.items[0], .number = 1, .code = ""};
    lines->count = 0;
    for (uint32_t i = 0; i < output->line_count; i++) {
        const char *text = output->lines[i], *quote = strchr(text, '"');
        if (text[0] != '#' || text[1] != ' ' || !g_ascii_isdigit(text[2]) || !quote) {
            *LIST_ADD(&self->memory, *lines) =
                (listing_line){.file = next.file, .number = next.number++, .code = text};
            continue;
        }
        g_autofree char *name = unquoted(quote);
        if (g_strcmp0(name, last) == 0)
            break;
        const text_file *file = file_named(self, name);
        if (file) {
            next.file = file;
            next.number = (uint32_t)strtoul(text + 2, NULL, 10);
        } else if (*name != '<' && !g_str_equal(name, TOOL_INPUT)) {
            next.number++; /* past the #line */
        }
    }
    return next;
}

static bool read_complaint(listing *self, const char *messages, GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new("^(\\S.*?)(?::(\\d+))?: (?:fatal )?error: (.*)$",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) parts =
        g_regex_match(pattern, messages, 0, &match) ? g_match_info_fetch_all(match) : NULL;
    /* Only the first error is taken. Its other lines may quote a file that a #line names. */
    if (!parts)
        return fail(error, "the C preprocessor failed, perhaps on a runaway macro or #include");
    const text_file *file = *parts[2] ? file_named(self, parts[1]) : NULL;
    if (!file)
        return fail(error, "the C preprocessor failed: %s", parts[3]);
    self->failed_line =
        (listing_line){.file = file, .number = (uint32_t)strtoul(parts[2], NULL, 10), .code = ""};
    self->failure = arena_string(&self->memory, parts[3]);
    return false;
}

static bool read_result(listing *self, const tool_result *result, listing_lines *lines,
                        GError **error)
{
    g_autoptr(GError) trouble = NULL;
    g_autofree char *refused = headers_read_listed(self, result->messages, &trouble);
    const text_file *output = text_split(&self->memory, "", result->output, result->size,
                                         refused || !result->succeeded ? NULL : error);
    listing_line end = read_output(self, output ? output : &(text_file){0}, refused, lines);
    if (refused) {
        lines->count = 0;
        self->failed_line = end;
        self->failure = arena_printf(&self->memory, "cannot include %s: %s",
                                     headers_shown_path(self, refused), trouble->message);
        return false;
    }
    return result->succeeded ? output != NULL : read_complaint(self, result->messages, error);
}

static bool run(listing *self, amd_target target, cpp_input *input, listing_lines *lines,
                GError **error)
{
    if (strchr(input->folder, '\n'))
        return fail(error,
                    "the C preprocessor cannot work in a folder with a line break in its name");
    write_input(input, self->files.items[0], lines);
    g_autoptr(GPtrArray) command = command_for(self, target, input);
    if (!command)
        return fail(error, "a .S file, #define and #include need a C preprocessor; install one "
                           "with: apt install cpp");
    g_auto(tool_result) result = {0};
    return tool_run(command, LIMIT_PREPROCESSOR_SECONDS, input->text->str, input->text->len,
                    &result, error) &&
           read_result(self, &result, lines, error);
}

bool preprocess_if_needed(listing *self, amd_target target, listing_lines *lines, GError **error)
{
    const text_file *file = self->files.items[0];
    if (!is_needed(self, lines))
        return true;
    if (headers_use_embed(file))
        return fail(error, EMBED_REFUSAL);
    if (!headers_refuse_special(self, lines))
        return false;
    g_autofree char *current = g_get_current_dir(), *beside = g_path_get_dirname(file->path);
    g_autofree char *folder =
        g_path_is_absolute(beside) ? g_strdup(beside) : g_build_filename(current, beside, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    self->is_preprocessed = true;
    return run(self, target, &(cpp_input){.text = text, .folder = folder}, lines, error);
}
