#include "cli/team.h"

#include <errno.h>

json_t *team_file_read(const char *path)
{
    static const char mark[] = "\xef\xbb\xbf";
    char start[sizeof mark] = "";
    FILE *stream = fopen(path, "re");
    if (!stream) {
        cli_complain("%s: %s", path, g_strerror(errno));
        return NULL;
    }
    /* Peeks, so that a pipe will do too. */
    int first = getc(stream);
    ungetc(first, stream);
    bool is_marked = first == (unsigned char)*mark,
         is_text = !is_marked || (fread(start, strlen(mark), 1, stream) && !strcmp(start, mark));
    json_error_t error = {.line = 1, .text = "not UTF-8"};
    json_t *root = is_text ? json_loadf(stream, JSON_REJECT_DUPLICATES, &error) : NULL;
    fclose(stream);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (first == 0xff || first == 0xfe)
        cli_complain("%s: the file is UTF-16; save it as UTF-8", path);
    else if (!root)
        cli_complain("%s:%d: not valid JSON: %s", path, error.line, error.text);
    else if (version < 1)
        cli_complain("%s: needs \"version\": %d", path, TEAM_FILE_VERSION);
    else if (version > TEAM_FILE_VERSION)
        cli_complain("%s: has format version %lld, and this inflight reads up to %d; upgrade it",
                     path, (long long)version, TEAM_FILE_VERSION);
    else
        return root;
    json_decref(root);
    return NULL;
}

/* Links are followed in the folder alone, so that a linked file keeps its own name. */
char *team_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *real = realpath(folder, NULL);
    return g_canonicalize_filename(real ? real : folder, NULL);
}

char *team_relative_path(const char *folder, const char *path)
{
    g_autofree char *parent = team_folder_of(path), *name = g_path_get_basename(path),
                    *whole = g_canonicalize_filename(name, parent);
    g_auto(GStrv) from = g_strsplit(folder + 1, "/", -1), to = g_strsplit(whole + 1, "/", -1);
    GString *way = g_string_new(NULL);
    size_t shared = 0;
    while (from[shared] && g_strcmp0(from[shared], to[shared]) == 0)
        shared++;
    for (size_t i = shared; from[i]; i++)
        g_string_append(way, "../");
    for (size_t i = shared; to[i]; i++)
        g_string_append(g_string_append(way, to[i]), to[i + 1] ? "/" : "");
    return g_string_free(way, FALSE);
}
