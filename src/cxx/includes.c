/* With no build to ask, an #include is matched with the nearest file whose path ends that way. */
#include "base/text.h"
#include "cxx/tree.h"

typedef struct known_file known_file;

struct known_file {
    const char *path; /* absolute */
    cxx_source *source;
    known_file *namesake;
};

typedef struct {
    cxx_tree *tree;
    const ifl_options *options;
    char *current_folder;
    GHashTable *by_path;      /* to a source, or to NULL if there is no such file */
    GHashTable *by_name;      /* of the listed files, to a known_file */
    GHashTable *hidden;       /* the paths of files that are outside the project */
    const char *first_hidden; /* that the present search has met */
    arena memory;
} finder;

static const char *absolute(finder *self, const char *path)
{
    g_autofree char *full_path = g_canonicalize_filename(path, self->current_folder);
    return arena_string(&self->memory, full_path);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static cxx_source *add_header(finder *self, const char *path)
{
    if (scope_hides(self->options->scope, path)) {
        g_hash_table_add(self->hidden, arena_string(&self->tree->memory, path));
        return NULL;
    }
    size_t size, common = strlen(self->current_folder);
    char *text = text_load(path, &size, NULL);
    if (!text)
        return NULL;
    bool is_below = strncmp(path, self->current_folder, common) == 0 && path[common] == '/';
    return cxx_tree_add(self->tree, is_below ? path + common + 1 : path, text, size);
}

static cxx_source *look_in(finder *self, const char *folder, size_t length, const char *name,
                           bool on_disk)
{
    g_autofree char *joined = g_malloc(length + strlen(name) + 2);
    g_stpcpy(g_stpcpy(mempcpy(joined, folder, length), length ? "/" : "./"), name);
    g_autofree char *path = *joined == '/' && !strstr(joined, "./")
                                ? g_strdup(joined)
                                : g_canonicalize_filename(joined, self->current_folder);
    void *found = NULL;
    if (!g_hash_table_lookup_extended(self->by_path, path, NULL, &found) && on_disk) {
        found = add_header(self, path);
        g_hash_table_insert(self->by_path, arena_string(&self->memory, path), found);
    }
    if (!found && on_disk && !self->first_hidden)
        self->first_hidden = g_hash_table_lookup(self->hidden, path);
    return found;
}

static cxx_source *nearest_listed(const finder *self, const char *from, const char *name)
{
    enum { MOST_NAMESAKES = 256 };
    cxx_source *nearest = NULL;
    size_t best = 0, tried = 0, length = strlen(name);
    for (const known_file *file = g_hash_table_lookup(self->by_name, last_part(name));
         file && tried++ < MOST_NAMESAKES; file = file->namesake) {
        size_t size = strlen(file->path), common = 0;
        if (size <= length || file->path[size - length - 1] != '/' ||
            strcmp(file->path + size - length, name) != 0)
            continue;
        while (from[common] && from[common] == file->path[common])
            common++;
        nearest = common >= best ? file->source : nearest;
        best = MAX(best, common);
    }
    return nearest;
}

static cxx_source *find(finder *self, const char *from, const cxx_include *include)
{
    const char *name = include->name, *slash = strrchr(from, '/');
    size_t folder = (size_t)(slash - from);
    cxx_source *found = include->is_quoted ? look_in(self, from, folder, name, false) : NULL;
    for (const char *const *dir = self->options->include_dirs; dir && *dir && !found; dir++)
        found = look_in(self, *dir, strlen(*dir), name, true);
    found = found ? found : nearest_listed(self, from, name);
    if (!include->is_quoted && !strchr(name, '/'))
        return found;
    for (; !found && slash > from; slash = memrchr(from, '/', (size_t)(slash - from)))
        found = look_in(self, from, (size_t)(slash - from), name, true);
    return found;
}

void cxx_tree_follow_includes(cxx_tree *self, const ifl_options *options)
{
    g_autofree char *current_folder = g_get_current_dir();
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) hidden = g_hash_table_new(g_str_hash, g_str_equal);
    finder state = {.tree = self,
                    .options = options,
                    .current_folder = current_folder,
                    .by_path = by_path,
                    .by_name = by_name,
                    .hidden = hidden};

    known_file *listed = ARENA_ARRAY(&state.memory, known_file, self->listed_count);
    for (size_t i = 0; i < self->listed_count; i++) {
        const char *path = absolute(&state, self->sources.items[i]->path);
        listed[i] = (known_file){.path = path,
                                 .source = self->sources.items[i],
                                 .namesake = g_hash_table_lookup(by_name, last_part(path))};
        g_hash_table_insert(by_name, (void *)last_part(path), &listed[i]);
        g_hash_table_insert(by_path, (void *)path, listed[i].source);
    }

    for (size_t i = 0; i < self->sources.count; i++) {
        cxx_source *source = self->sources.items[i];
        const char *from = i < self->listed_count ? listed[i].path : absolute(&state, source->path);
        for (size_t n = 0; n < source->includes.count; n++) {
            cxx_include *include = &source->includes.items[n];
            cxx_source *found = include->found = find(&state, from, include);
            include->hidden = g_steal_pointer(&state.first_hidden);
            if (found)
                *LIST_ADD(&found->memory, found->includers) =
                    (cxx_includer){.source = source, .offset = include->offset};
        }
    }

    arena_free(&state.memory);
}
