#include "team.h"

#include "contents.h"

json_t *team_parse(const char *text, size_t size, json_error_t *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t start = g_str_has_prefix(text, mark) ? strlen(mark) : 0;
    return json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, error);
}

json_t *team_file_read(const char *path)
{
    size_t size;
    g_autofree char *text = cli_read(path, &size);
    if (!text)
        return NULL;

    unsigned char first = (unsigned char)*text;
    json_error_t error;
    json_t *root = team_parse(text, size, &error);
    /* Jansson quotes the text, and a project file can name any file as its baseline. */
    char *quotation = root ? NULL : strstr(error.text, " near '");
    if (quotation)
        *quotation = '\0';

    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (first == 0xff || first == 0xfe)
        cli_complain("%s: the file is UTF-16; save it as UTF-8", path);
    else if (!root)
        cli_complain("%s:%d: not valid JSON: %s at column %d", path, error.line, error.text,
                     error.column);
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
    g_autofree char *folder = g_path_get_dirname(path), *resolved = realpath(folder, NULL);
    return g_canonicalize_filename(resolved ? resolved : folder, NULL);
}

char *team_relative_path(const char *folder, const char *path)
{
    g_autofree char *parent = team_folder_of(path), *name = g_path_get_basename(path),
                    *absolute = g_canonicalize_filename(name, parent);
    g_auto(GStrv) from = g_strsplit(folder + 1, "/", -1), to = g_strsplit(absolute + 1, "/", -1);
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
