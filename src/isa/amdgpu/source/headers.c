/*
 * The C preprocessor opens headers itself. So before it runs, we look for names that it would hang
 * on; and nothing that it says is used unless every file that it has read is in scope.
 */
#include "base/error.h"
#include "base/limits.h"
#include "isa/amdgpu/source/includes.h"
#include "isa/amdgpu/source/preprocess.h"

#include <glib/gstdio.h>

typedef struct {
    listing *source;
    GRegex *names;
    GHashTable *seen; /* real paths */
    LIST(const text_file *) queue;
    arena memory;
} scanner;

/* Returns false for a special file. A mere string may well name a device, but hardly a FIFO. */
static bool scan_path(scanner *self, const char *folder, const char *name, bool is_string)
{
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    GStatBuf status;
    if (g_stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return true;
    if (!S_ISREG(status.st_mode))
        return is_string && !S_ISFIFO(status.st_mode);
    char *real = realpath(path, NULL);
    if (!real || !g_hash_table_add(self->seen, real) ||
        !scope_allows(self->source->options->scope, path))
        return true;
    const text_file *file = text_read(&self->memory, path, NULL);
    if (file)
        *LIST_ADD(&self->memory, self->queue) = file;
    return true;
}

/* Any name counts, whatever the conditions, since #line and __has_include open files too. */
static bool scan_line(scanner *self, const text_file *file, uint32_t number, const char *text)
{
    if (text[strspn(text, " \t")] != '#')
        return true;
    g_autofree char *beside = g_path_get_dirname(file->path);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(self->names, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        bool is_string = strstr(text, "define ");
        bool is_plain = scan_path(self, beside, name, is_string);
        for (const char *const *folder = self->source->options->include_dirs;
             is_plain && folder && *folder; folder++)
            is_plain = scan_path(self, *folder, name, is_string);
        if (is_plain)
            continue;

        listing *source = self->source;
        const text_file *kept = listing_file(source, file->path, NULL);
        source->failed_line = (listing_line){
            .file = kept ? kept : source->files.items[0], .number = number, .code = ""};
        source->failure =
            arena_printf(&source->memory, "cannot include %s: not a file that can be read", name);
        return false;
    }
    return true;
}

bool headers_refuse_special(listing *self, const listing_lines *lines)
{
    g_autoptr(GRegex) names = g_regex_new(
        "(?:include\\w*\\s*\\(?|import|embed\\s*\\(?|dependency|define\\s+\\w+|(?:line|#)\\s+\\d+)"
        "\\s*[\"<]([^\">]+)[\">]",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    scanner state = {.source = self, .names = names, .seen = seen};
    bool is_plain = true;
    for (size_t i = 0; is_plain && i < lines->count; i++)
        is_plain =
            scan_line(&state, lines->items[i].file, lines->items[i].number, lines->items[i].code);
    for (size_t f = 0; is_plain && f < state.queue.count; f++) {
        const text_file *file = state.queue.items[f];
        for (uint32_t i = 0; is_plain && i < file->line_count; i++)
            is_plain = scan_line(&state, file, i + 1, file->lines[i]);
    }
    arena_free(&state.memory);
    return is_plain;
}

const char *headers_shown_path(listing *self, const char *name)
{
    g_autofree char *folder = g_get_current_dir();
    size_t length = strlen(folder);
    if (!g_path_is_absolute(self->files.items[0]->path) && g_str_has_prefix(name, folder))
        name += name[length] == '/' ? length + 1 : 0;
    while (g_str_has_prefix(name, "./") && name[2] != '/')
        name += 2;
    return name;
}

bool headers_use_embed(const text_file *file)
{
    g_autoptr(GString) spliced = g_string_new(NULL);
    for (uint32_t i = 0; i < file->line_count; i++) {
        g_autofree char *line = g_strchomp(g_strdup(file->lines[i]));
        bool goes_on = g_str_has_suffix(line, "\\");
        g_string_append_len(spliced, line, (gssize)(strlen(line) - goes_on));
        g_string_append(spliced, goes_on ? "" : "\n");
    }
    return strstr(spliced->str, "embed") &&
           g_regex_match_simple("(#|%:|\\*/)[^\\w\\n]*embed\\b", spliced->str, G_REGEX_RAW, 0);
}

char *headers_read_listed(listing *self, const char *messages, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    for (char **line = lines; *line; line++) {
        size_t depth = strspn(*line, ".");
        if (!depth || (*line)[depth] != ' ')
            continue;
        const char *name = *line + depth + 1;
        size_t known = self->files.count;
        /* clang's -H escapes some characters, and the name may then be another file's. */
        if (strchr(name, '\\')) {
            (void)fail(error, "a header's path cannot have a backslash or a double quote");
            return g_strdup(name);
        }
        const text_file *file = listing_file(self, headers_shown_path(self, name), error);
        if (file && self->files.count > known && headers_use_embed(file))
            (void)fail(error, EMBED_REFUSAL);
        if (*error)
            return g_strdup(name);
    }
    return NULL;
}
