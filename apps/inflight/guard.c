#include "guard.h"

#include "contents.h"
#include "team.h"

#include <glib/gstdio.h>

#define SOURCE_ENDINGS                                                                             \
    "s|asm|amdgcn|inc|ptx|sass|decuda|cu|cuh|hip|cl|c|cc|cpp|cxx|c\\+\\+|h|hh|hpp|hxx|h\\+\\+|"    \
    "inl|ipp|tpp|tcc|ll|py"
#define BINARY_ENDINGS "co|hsaco|o|so|elf|bin|raw|npy"

enum { MOST_LINKS = 40 };

static const char *const kind_names[] = {
    [OUTPUT_BINARY] = "a binary", [OUTPUT_ARRAY] = "an array", [OUTPUT_BASELINE] = "a baseline"};

static bool is_same_file(const char *one, const char *other)
{
    GStatBuf a, b;
    return g_stat(one, &a) == 0 && g_stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Where a write to the path would go. Unlike realpath, it also serves a file yet to be made. */
static char *destination_of(const char *path)
{
    g_autofree char *at = g_strdup(path);
    for (int i = 0;; i++) {
        g_autofree char *folder = team_folder_of(at), *name = g_path_get_basename(at);
        g_autofree char *target = g_file_read_link(at, NULL);
        if (!target || i == MOST_LINKS)
            return g_build_filename(folder, name, NULL);
        g_free(at);
        at = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, NULL);
    }
}

static bool lies_in(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && (path[strlen(folder)] == '/' || !folder[1]);
}

/* NULL for a device or a pipe, which must not be read. */
static GMappedFile *map_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
}

bool guard_input(const char *path, const char *input)
{
    if (!input || !is_same_file(path, g_str_equal(input, "-") ? "/dev/stdin" : input))
        return true;
    cli_complain("%s: not written, since it would overwrite the input %s; name another file", path,
                 input);
    return false;
}

static bool is_named_input(const cli_request *request, const char *path)
{
    for (char **given = request->paths; *given; given++)
        if (is_same_file(path, g_str_equal(*given, "-") ? "/dev/stdin" : *given))
            return true;
    return false;
}

static void note_input(void *context, const char *path)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    g_hash_table_add(context, g_strdup(path));
    g_mutex_unlock(&lock);
}

static void record_inputs(cli_request *request)
{
    if (!request->files_read)
        request->files_read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    request->options.note_input = note_input;
    request->options.note_input_context = request->files_read;
}

bool guard_files_read(const cli_request *request, const char *path)
{
    /* guard_output has let a named input pass only for a repair, which may replace its source. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || is_named_input(request, path))
        return true;
    GHashTableIter each;
    g_hash_table_iter_init(&each, request->files_read);
    for (void *input; g_hash_table_iter_next(&each, &input, NULL);)
        if (!guard_input(path, input))
            return false;
    return true;
}

static bool spares_named_inputs(const cli_request *request, const char *path, output_kind kind)
{
    if (!guard_input(path, project_path(request->project)) ||
        (kind != OUTPUT_BASELINE && !guard_input(path, request->baseline)))
        return false;
    for (char **given = request->paths; kind != OUTPUT_SOURCE && *given; given++)
        if (!guard_input(path, *given))
            return false;
    return true;
}

/* An ending tells nothing if the file has a second name, which may be that of source. */
static bool is_only_named(const char *path, const char *endings)
{
    GStatBuf status;
    return cli_has_ending(path, endings) && g_stat(path, &status) == 0 && status.st_nlink == 1;
}

/* A baseline that a merge or an edit has broken may be written anew, but no other JSON. */
static bool holds_other_than_baseline(const char *path, const char *bytes, size_t size)
{
    json_auto_t *root = json_loadb(bytes, size, 0, NULL);
    if (root)
        return json_array_size(root) ||
               (json_object_size(root) && !json_object_get(root, "findings"));
    if (g_strstr_len(bytes, (gssize)size, "\"findings\""))
        return !g_strstr_len(bytes, (gssize)size, "\"version\"");
    return !is_only_named(path, "json");
}

static bool spares_source(const char *path, output_kind kind)
{
    g_autofree char *destination = destination_of(path);
    g_autoptr(GMappedFile) file = map_file(path);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    const char *bytes = size ? g_mapped_file_get_contents(file) : NULL;
    const char *cause = NULL;
    if (cli_has_ending(path, SOURCE_ENDINGS) || cli_has_ending(destination, SOURCE_ENDINGS))
        cause = "is named as source is";
    else if (size && kind == OUTPUT_BASELINE && holds_other_than_baseline(destination, bytes, size))
        cause = "holds something else";
    else if (size && kind != OUTPUT_BASELINE && !is_only_named(destination, BINARY_ENDINGS) &&
             cli_is_text(bytes, size))
        cause = "holds text";
    if (cause)
        cli_complain("%s: not written, since %s would take the place of a file that %s; name "
                     "another file",
                     path, kind_names[kind], cause);
    return !cause;
}

/* A checkout can hold a link to any file of the machine, under the name that its CI writes. */
static bool stays_in_folder(const char *path)
{
    g_autofree char *here = team_folder_of("."), *named = g_canonicalize_filename(path, here);
    g_autofree char *own = team_folder_of(path), *destination = destination_of(path);
    const char *folder = lies_in(named, here) && here[1] ? here : own;
    /* /dev/stdout is a link too. */
    if (lies_in(destination, folder) || g_str_equal(own, "/dev") || lies_in(own, "/proc"))
        return true;
    cli_complain("%s: not written, since a link leads out of %s; if %s is meant, name that", path,
                 folder, destination);
    return false;
}

bool guard_output(cli_request *request, const char *path, output_kind kind)
{
    record_inputs(request);
    return spares_named_inputs(request, path, kind) &&
           (kind != OUTPUT_BASELINE || stays_in_folder(path)) &&
           (kind == OUTPUT_SOURCE || spares_source(path, kind));
}

/* The set of lines that have words in them, without the blanks round them. */
static GHashTable *lines_in(const char *bytes, size_t size)
{
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_word = false;
    for (size_t start = 0, at = 0; at <= size; at++) {
        if (at < size && bytes[at] != '\n' && bytes[at] != '\r') {
            has_word |= g_ascii_isalnum(bytes[at]);
            continue;
        }
        if (has_word)
            g_hash_table_add(lines, g_strstrip(g_strndup(bytes + start, at - start)));
        has_word = false;
        start = at + 1;
    }
    return lines;
}

/*
 * The source may have been edited since, so it is enough that each has most lines of the other.
 * But sibling kernels have much in common too, so a line that names a kernel has to be in both.
 */
static bool is_earlier_copy(const ifl_change *change, const char *bytes, size_t size)
{
    if (!cli_is_text(bytes, size))
        return false;
    g_autoptr(GHashTable) old = lines_in(bytes, size);
    g_autoptr(GHashTable) repaired = lines_in(change->after, change->after_size);
    g_autoptr(GRegex) kernel_name = g_regex_new(
        "(\\.amdhsa_kernel|\\.globl|\\.entry|__global__\\s+void)\\s+[\\w$]+", G_REGEX_RAW, 0, NULL);
    guint shared = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, old);
    for (void *line; g_hash_table_iter_next(&each, &line, NULL);) {
        if (g_hash_table_contains(repaired, line))
            shared++;
        else if (g_regex_match(kernel_name, line, 0, NULL))
            return false;
    }
    return 2 * shared > MAX(g_hash_table_size(old), g_hash_table_size(repaired));
}

static bool have_one_ending(const char *one, const char *other)
{
    const char *first = strrchr(one, '.'), *second = strrchr(other, '.');
    return first && second && !strchr(first, '/') && g_ascii_strcasecmp(first, second) == 0;
}

bool guard_repaired_copy(const cli_request *request, const ifl_change *change, const char *path)
{
    GStatBuf status;
    if (is_named_input(request, path))
        return true;
    if (!guard_files_read(request, path))
        return false;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    /* A generator repairs one kernel after another into the same file. */
    g_autofree char *destination = destination_of(path);
    if (have_one_ending(change->path, destination))
        return true;
    g_autoptr(GMappedFile) file = map_file(path);
    if (file &&
        is_earlier_copy(change, g_mapped_file_get_contents(file), g_mapped_file_get_length(file)))
        return true;
    cli_complain("%s: not written, since it is a file of another kind than %s, and no earlier "
                 "repair of it; name another file, or remove this one first",
                 path, change->path);
    return false;
}

bool guard_repair(const cli_request *request, const char *path)
{
    /* The walk of a folder follows no link to a folder. */
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        g_strv_contains((const char *const *)request->paths, path))
        return true;
    g_autofree char *destination = destination_of(path);
    for (char **given = request->paths; *given; given++) {
        g_autofree char *resolved = realpath(*given, NULL);
        if (resolved && (lies_in(destination, resolved) || g_str_equal(destination, resolved)))
            return true;
    }
    cli_complain("%s: not repaired, since it is a link that leads out of the named folder; to "
                 "repair %s, name it",
                 path, destination);
    return false;
}
