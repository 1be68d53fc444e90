#include "job/compiler_messages.h"

#include "base/error.h"
#include "base/tool.h"

static bool is_from_project_file(const ifl_options *options, const char *resolved)
{
    for (const char *const *next = options->project_include_dirs; next && *next; next++) {
        g_autofree char *listed = realpath(*next, NULL);
        if (g_strcmp0(listed, resolved) == 0)
            return true;
    }
    return false;
}

/*
 * Only the first list counts, which is printed before any source is read. Each ends with a slash.
 */
static GPtrArray *searched_folders(const ifl_options *options, char **lines)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    while (*lines && !g_str_has_prefix(*lines, "#include <...>"))
        lines++;
    while (*lines && *++lines && **lines == ' ') {
        g_autofree char *resolved = realpath(*lines + 1, NULL);
        if (resolved && !is_from_project_file(options, resolved))
            g_ptr_array_add(folders, g_strconcat(resolved, "/", NULL));
    }
    return folders;
}

static bool is_piped(const char *path)
{
    return g_str_equal(path, TOOL_INPUT) || g_str_equal(path, TOOL_OPTIONS);
}

static bool is_allowed(const job *owner, const GPtrArray *folders, const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    for (guint i = 0; resolved && i < folders->len; i++)
        if (g_str_has_prefix(resolved, folders->pdata[i]))
            return true;
    return is_piped(path) || scope_allows(owner->scope, path);
}

static char **lines_of(const char *messages)
{
    return g_strsplit_set(messages, "\n", -1);
}

/* No list shows the file of an #embed, whose name a macro may make. */
static bool check_no_embed(const char *path, const char *text, GError **error)
{
    bool has_split_word = false;
    for (const char *at = text; !has_split_word && (at = strpbrk(at, "\\?")); at++)
        has_split_word = at > text && strchr("emb", at[-1]);
    if (!has_split_word && !strstr(text, "embed"))
        return true;
    g_autoptr(GRegex) splice =
        g_regex_new("(\\\\|\\?\\?/)[ \\t\\f\\v]*(\\r\\n?|\\n)", G_REGEX_RAW, 0, NULL);
    g_autofree char *joined = g_regex_replace_literal(splice, text, -1, 0, "", 0, NULL);
    return !g_regex_match_simple("(#|%:|\\?\\?=|\\*/)[ \\t\\f\\v]*embed\\b", joined, G_REGEX_RAW,
                                 0) ||
           fail(error,
                "%s has an #embed, which could read a file outside the project; check the "
                "compiled code",
                path);
}

bool compiler_kept_in_scope(const job *owner, const kernel_source *source, const char *messages,
                            GError **error)
{
    g_auto(GStrv) lines = lines_of(messages);
    g_autoptr(GPtrArray) folders = searched_folders(&owner->options, lines);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++) {
        /* A dot for each level of nesting, a blank and the path. */
        size_t depth = strspn(*line, ".");
        if (!depth || (*line)[depth] != ' ' || !g_hash_table_add(seen, *line + depth + 1))
            continue;
        const char *path = *line + depth + 1;
        if (is_piped(path))
            continue;
        if (!is_allowed(owner, folders, path)) {
            g_autofree char *refusal = scope_refusal(path);
            return fail(error, "%s", refusal);
        }
        scope_note_input(owner->scope, path);
        size_t size = 0;
        g_autofree char *text = text_load(path, &size, error);
        if (!text || !check_no_embed(path, text, error))
            return false;
    }
    return check_no_embed(source->path, source->text, error);
}

char *compiler_first_error(const job *owner, const char *path, const char *messages)
{
    enum { LONGEST = 300 };
    /* gcc and clang give "FILE:LINE:COLUMN: error", and nvcc's front end "FILE(LINE): error". */
    g_autoptr(GRegex) sign =
        g_regex_new("^(?:(\\S.*?)(?::(\\d+)(?::\\d+)?|\\((\\d+)\\)): |(?:\\S+:? +(?:.*; )?)?)"
                    "((?:fatal |catastrophic |internal )?(?:error|fatal)\\b[^:/]*:.*)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);

    g_auto(GStrv) lines = lines_of(messages);
    g_autoptr(GPtrArray) folders = searched_folders(&owner->options, lines);
    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(sign, *line, 0, &match))
            continue;

        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *file = parts[1], *number = *parts[2] ? parts[2] : parts[3], *words = parts[4];
        g_autofree char *own = g_canonicalize_filename(path, NULL);
        if (!*file)
            return g_strndup(*line, LONGEST);
        if (g_str_equal(file, TOOL_INPUT) || g_str_equal(file, own))
            return g_strdup_printf("line %s: %.*s", number, LONGEST, words);
        /* The assembler in clang reads files too, which no list shows. */
        if (g_file_test(file, G_FILE_TEST_EXISTS) && !is_allowed(owner, folders, file))
            return scope_refusal(file);
        return g_strdup_printf("%s:%s: %.*s", file, number, LONGEST, words);
    }
    return g_strdup("it failed with no error message");
}
