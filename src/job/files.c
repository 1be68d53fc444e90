#include "job/files.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/limits.h"
#include "job/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <unistd.h>

typedef struct {
    file_list files;
    const code_reader *const *readers;
    const ifl_options *options;
    arena *memory;
    GHashTable *seen; /* from "device:inode" to the index of a file */
} walker;

static const name_ending shared_endings[] = {
    {".hipfb", NAMED_GPU_BINARY},
    {".o", NAMED_ANY_BINARY},
    {".so", NAMED_ANY_BINARY},
    {".inc", NAMED_INCLUDE},
    {".cu", NAMED_CXX},
    {".cuh", NAMED_CXX},
    {".hip", NAMED_CXX},
    {".h", NAMED_CXX},
    {".hh", NAMED_CXX},
    {".hpp", NAMED_CXX},
    {".hxx", NAMED_CXX},
    {".h++", NAMED_CXX},
    {".c", NAMED_CXX},
    {".cc", NAMED_CXX},
    {".cpp", NAMED_CXX},
    {".cxx", NAMED_CXX},
    {".c++", NAMED_CXX},
    {".inl", NAMED_CXX},
    {".ipp", NAMED_CXX},
    {".tpp", NAMED_CXX},
    {".tcc", NAMED_CXX},
    {".txx", NAMED_CXX},
    {".ixx", NAMED_CXX},
    {".cppm", NAMED_CXX},
    {".cl", NAMED_CXX},
    {0},
};

name_kind files_kind_among(const name_ending *endings, const char *path)
{
    const char *ending = strrchr(path, '.');
    for (; ending && endings && endings->ending; endings++)
        if (g_ascii_strcasecmp(ending, endings->ending) == 0)
            return endings->kind;
    return NAMED_OTHER;
}

name_kind files_kind_by_name(const code_reader *const *readers, const char *path)
{
    name_kind kind = files_kind_among(shared_endings, path);
    for (; kind == NAMED_OTHER && *readers; readers++)
        kind = files_kind_among((*readers)->endings, path);
    return kind;
}

static void add_trouble(walker *self, const char *path, const char *trouble)
{
    *LIST_ADD(self->memory, self->files) = (input_file){
        .input.path = path, .named = true, .trouble = arena_string(self->memory, trouble)};
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_path(walker *self, const char *path, bool named);

static void add_folder(walker *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    if (!folder) {
        add_trouble(self, path, error->message);
        return;
    }
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (*name != '.')
            g_ptr_array_add(children, arena_string(self->memory, child));
    }
    g_ptr_array_sort(children, compare_names);
    for (guint i = 0; i < children->len; i++)
        add_path(self, children->pdata[i], false);
}

static void add_path(walker *self, const char *path, bool named)
{
    GStatBuf status;
    const char *target = NULL;
    if (guest_must_stop())
        return;
    if (self->options->admit && !self->options->admit(self->options->admit_context, path, &target))
        return;
    if (g_stat(path, &status) != 0) {
        int cause = errno;
        if (named || files_kind_by_name(self->readers, path) != NAMED_OTHER)
            add_trouble(self, path, g_strerror(cause));
        return;
    }

    bool is_folder = S_ISDIR(status.st_mode);
    if (!named &&
        (is_folder ? g_file_test(path, G_FILE_TEST_IS_SYMLINK) : !S_ISREG(status.st_mode)))
        return;

    char *identity = g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    void *listed;
    if (g_hash_table_lookup_extended(self->seen, identity, NULL, &listed)) {
        /* A file counts as named though its folder came first. */
        if (named && !is_folder && self->files.items)
            self->files.items[GPOINTER_TO_SIZE(listed)].named = true;
        g_free(identity);
        return;
    }

    g_hash_table_insert(self->seen, identity, GSIZE_TO_POINTER(self->files.count));
    if (is_folder)
        add_folder(self, path);
    else
        *LIST_ADD(self->memory, self->files) =
            (input_file){.input.path = path, .size = (uint64_t)status.st_size, .named = named};
}

ifl_options files_options(const ifl_options *options, const char *path)
{
    ifl_options own = *options;
    if (own.admit)
        own.admit(own.admit_context, path, &own.target);
    return own;
}

file_list files_list(const code_reader *const *readers, const ifl_input *inputs, size_t count,
                     const ifl_options *options, arena *memory)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    walker self = {.readers = readers, .options = options, .memory = memory, .seen = seen};
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].data)
            *LIST_ADD(memory, self.files) =
                (input_file){.input = inputs[i], .size = inputs[i].size, .named = true};
        else if (strcmp(inputs[i].path, "-") == 0)
            *LIST_ADD(memory, self.files) =
                (input_file){.input.path = "<stdin>", .named = true, .is_standard_input = true};
        else
            add_path(&self, inputs[i].path, true);
    }
    return self.files;
}

/* A pipe cannot be mapped, and has no size to go by. */
static GBytes *read_stream(const input_file *file, GError **error)
{
    enum { POLL_MS = 50 };
    g_autoptr(GByteArray) all = g_byte_array_new();
    uint8_t buffer[1 << 16];
    int descriptor =
        file->is_standard_input ? dup(STDIN_FILENO) : open(file->input.path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : 1;
    while (size > 0 && all->len <= MIB(LIMIT_SOURCE_MIB) &&
           guest_can_take((uint64_t)all->len * BUDGET_TEXT_BYTE, error)) {
        if (poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, POLL_MS) <= 0)
            continue;
        size = read(descriptor, buffer, sizeof buffer);
        g_byte_array_append(all, buffer, (guint)MAX(size, 0));
    }
    if (size < 0)
        (void)fail(error, "%s", g_strerror(errno));
    else if (all->len > MIB(LIMIT_SOURCE_MIB))
        (void)fail(error, "a pipe is limited to %d MiB", LIMIT_SOURCE_MIB);
    if (descriptor >= 0)
        close(descriptor);
    return size ? NULL : g_byte_array_free_to_bytes(g_steal_pointer(&all));
}

GBytes *files_read(const input_file *file, GError **error)
{
    if (file->trouble) {
        (void)fail(error, "%s", file->trouble);
        return NULL;
    }
    if (file->input.data)
        return g_bytes_new_static(file->input.data, file->input.size);
    if (!file->size)
        return read_stream(file, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(file->input.path, FALSE, &cause);
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        (void)fail_with(error, IFL_STATUS_NO_MEMORY,
                        "the file is too large: its %" G_GUINT64_FORMAT " MiB do not fit in memory",
                        file->size / MIB(1));
    else if (cause)
        (void)fail(error, "%s", cause->message);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
