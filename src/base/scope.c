#include "base/scope.h"

#include "base/tool.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* The paths of trees and shallow are absolute, and have no links in them. */
struct read_scope {
    GHashTable *trees;   /* files, and folders with all that is below them */
    GHashTable *shallow; /* folders of which only the files directly inside count, if not hidden */
    GHashTable *names;   /* of the inputs, as the user gave them */
    void (*note_input)(void *context, const char *path);
    void *note_input_context;
};

static void add_tree(read_scope *self, const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        g_hash_table_add(self->trees, resolved);
}

/* Cuts off the last part of an absolute path. Is false for the root, which has none. */
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash[1])
        return false;
    slash[slash == path] = '\0';
    return true;
}

/* The root, the home folder and those between them hold far more than a project. */
static bool is_too_wide(const char *folder, const char *home)
{
    size_t length = strlen(folder);
    return length == 1 ||
           (home && g_str_has_prefix(home, folder) && (!home[length] || home[length] == '/'));
}

static bool has_entry(const char *folder, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, test);
}

/* A submodule, whose .git is a file, is part of the repository around it. May return NULL. */
static char *find_repository(const char *start, const char *home)
{
    char *found = NULL;
    g_autofree char *folder = g_strdup(start);
    for (; !is_too_wide(folder, home); go_up(folder)) {
        if (!has_entry(folder, ".git", G_FILE_TEST_EXISTS))
            continue;
        if (found && !has_entry(folder, ".gitmodules", G_FILE_TEST_EXISTS))
            break;
        g_free(found);
        found = g_strdup(folder);
        if (has_entry(folder, ".git", G_FILE_TEST_IS_DIR))
            break;
    }
    return found;
}

/* For a folder that the user has not asked for by name. */
static void add_surroundings(read_scope *self, const char *folder, const char *home,
                             bool holds_input)
{
    g_autofree char *resolved = realpath(folder, NULL);
    if (!resolved)
        return;
    if (!is_too_wide(resolved, home)) {
        char *repository = find_repository(resolved, home);
        g_hash_table_add(self->trees, repository ? repository : g_steal_pointer(&resolved));
    } else if (holds_input) {
        g_hash_table_add(self->shallow, g_steal_pointer(&resolved));
    }
}

static void add_input(read_scope *self, const ifl_input *input, const char *home)
{
    if (!input->path)
        return;
    bool is_standard_input = !input->data && g_str_equal(input->path, "-");
    g_hash_table_add(self->names, g_strdup(is_standard_input ? "<stdin>" : input->path));
    if (is_standard_input)
        return;
    if (!input->data)
        add_tree(self, input->path);
    if (g_file_test(input->path, G_FILE_TEST_IS_DIR)) {
        add_surroundings(self, input->path, home, false);
        return;
    }
    /* The folder is that of the name: a link does not bring in the folder that it leads to. */
    g_autofree char *folder = g_path_get_dirname(input->path);
    add_surroundings(self, folder, home, true);
}

static void add_matches(read_scope *self, const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_tree(self, found.gl_pathv[i]);
    globfree(&found);
}

/* The places for headers in a system, a CUDA toolkit, ROCm and a conda environment. */
static void add_installation(read_scope *self, const char *prefix)
{
    static const char *const layouts[] = {
        "include",
        "targets/*/include",
        "lib/gcc/*/*/include*",
        "lib/clang/*/include",
        "lib/llvm*/lib/clang/*/include",
        "*/sysroot/usr/include",
    };
    for (size_t i = 0; prefix && *prefix && i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *pattern = g_build_filename(prefix, layouts[i], NULL);
        add_matches(self, pattern);
    }
}

static void add_compilers(read_scope *self)
{
    static const char *const prefixes[] = {"/usr", "/usr/local", "/usr/local/cuda*", "/opt/cuda",
                                           "/opt/rocm*"};
    static const char *const search_paths[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        add_installation(self, prefixes[i]);
    add_installation(self, g_getenv("CUDA_HOME"));
    add_installation(self, g_getenv("ROCM_PATH"));

    g_autofree char *nvcc = tool_find_cuda("nvcc", NULL);
    g_autofree char *toolkit = nvcc ? realpath(nvcc, NULL) : NULL;
    if (toolkit && go_up(toolkit) && go_up(toolkit))
        add_installation(self, toolkit);

    for (size_t i = 0; i < G_N_ELEMENTS(search_paths); i++) {
        const char *value = g_getenv(search_paths[i]);
        g_auto(GStrv) folders = g_strsplit(value ? value : "", ":", -1);
        for (char **folder = folders; *folder; folder++)
            add_tree(self, *folder);
    }
}

read_scope *scope_new(const ifl_input *inputs, size_t count, const ifl_options *options)
{
    read_scope *self = g_atomic_rc_box_new(read_scope);
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    *self = (read_scope){.trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .shallow = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .note_input = options->note_input,
                         .note_input_context = options->note_input_context};
    add_surroundings(self, ".", home, false);
    if (options->project_folder)
        add_surroundings(self, options->project_folder, home, false);
    for (size_t i = 0; i < count; i++)
        add_input(self, &inputs[i], home);
    for (const char *const *folder = options->include_dirs; folder && *folder; folder++)
        add_tree(self, *folder);
    add_compilers(self);
    return self;
}

read_scope *scope_ref(const read_scope *self)
{
    return g_atomic_rc_box_acquire((read_scope *)self);
}

static void clear_scope(void *data)
{
    read_scope *self = data;
    g_hash_table_unref(self->trees);
    g_hash_table_unref(self->shallow);
    g_hash_table_unref(self->names);
}

void scope_unref(read_scope *self)
{
    g_atomic_rc_box_release_full(self, clear_scope);
}

void scope_note_input(const read_scope *self, const char *path)
{
    if (self->note_input)
        self->note_input(self->note_input_context, path);
}

bool scope_allows(const read_scope *self, const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    if (!resolved)
        return false;
    scope_note_input(self, path);
    bool is_hidden = strrchr(resolved, '/')[1] == '.';
    for (unsigned depth = 0;; depth++) {
        if (g_hash_table_contains(self->trees, resolved) ||
            (depth == 1 && !is_hidden && g_hash_table_contains(self->shallow, resolved)))
            return true;
        /* A checkout in CI keeps its access token in .git/config. */
        if (g_str_has_suffix(resolved, "/.git") || !go_up(resolved))
            return false;
    }
}

bool ifl_is_in_project(const char *path, const ifl_input *inputs, size_t count,
                       const ifl_options *options)
{
    ifl_options quiet = options ? *options : (ifl_options){0};
    quiet.note_input = NULL;
    g_autoptr(read_scope) scope = scope_new(inputs, count, &quiet);
    return scope_allows(scope, path);
}

bool scope_names(const read_scope *self, const char *path)
{
    return g_hash_table_contains(self->names, path);
}

bool scope_hides(const read_scope *self, const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && !scope_allows(self, path);
}

char *scope_refusal(const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(resolved ? resolved : path);
    g_autofree char *quoted = g_shell_quote(folder);
    bool is_plain = g_regex_match_simple("^[\\w./+-]+$", folder, G_REGEX_RAW, 0);
    const char *verb = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? "leads" : "is";
    return g_strdup_printf(
        "%s %s outside the project, so it is not read; to have it read, pass -I %s", path, verb,
        is_plain ? folder : quoted);
}
