/* The linker's --wrap sends the library's calls of GLib here. */
#include "fuzz.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

const char *fuzz_tool_answer;
static char *folder;
static int tool_status;
static char tool_output[32];

static void remove_folder(void)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        remove(path);
    }
    remove(folder);
}

const fuzz_target *fuzz_start(const char *option)
{
    const fuzz_target *targets[] = {&fuzz_amd_code, &fuzz_amd_run,  &fuzz_amd_source,
                                    &fuzz_catalyst, &fuzz_command,  &fuzz_container,
                                    &fuzz_cxx,      &fuzz_launches, &fuzz_ptx,
                                    &fuzz_sass,     &fuzz_tesla};
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (size_t i = 0; option && i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *own = g_strconcat("--target=", targets[i]->name, NULL);
        if (g_str_equal(option, own)) {
            folder = g_dir_make_tmp("inflight-fuzz-XXXXXX", NULL);
            atexit(remove_folder);
            return targets[i];
        }
    }
    fputs("the first argument is --target=NAME; docs/fuzzing.md lists the names\n", stderr);
    exit(2);
}

const char *fuzz_file(const char *name, const void *bytes, size_t size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_assert_true(g_file_set_contents_full(path, size ? bytes : "", (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return g_intern_string(path);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
gboolean __real_g_file_get_contents(const char *path, char **bytes, gsize *size, GError **error);

/* A relative path starts in the folder. */
gboolean __wrap_g_file_get_contents(const char *path, char **bytes, gsize *size, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, folder);
    bool is_ours = g_str_has_prefix(whole, folder) || g_str_equal(whole, tool_output);
    *tool_output = '\0';
    return __real_g_file_get_contents(is_ours ? whole : "", bytes, size, error);
}

char *__wrap_g_find_program_in_path(const char *name)
{
    return fuzz_tool_answer ? g_strdup(name) : NULL;
}

gboolean __wrap_g_spawn_async_with_pipes_and_fds(
    const char *directory G_GNUC_UNUSED, const char *const *words,
    const char *const *environment G_GNUC_UNUSED, GSpawnFlags flags G_GNUC_UNUSED,
    GSpawnChildSetupFunc set_up G_GNUC_UNUSED, void *context G_GNUC_UNUSED, int input G_GNUC_UNUSED,
    int output, int messages, const int *sources G_GNUC_UNUSED, const int *targets G_GNUC_UNUSED,
    gsize count G_GNUC_UNUSED, GPid *child, int *input_pipe G_GNUC_UNUSED,
    int *output_pipe G_GNUC_UNUSED, int *message_pipe G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    size_t size = strlen(fuzz_tool_answer);
    bool succeeds = g_str_equal(*words, "cpp") && !strstr(fuzz_tool_answer, "error");
    /* No process has this number. */
    *child = INT_MAX;
    tool_status = W_EXITCODE(!succeeds, 0);
    /* Nothing reads the pipe yet, and it is sure to hold only so much. */
    g_assert_cmpint(write(messages, fuzz_tool_answer, MIN(size, PIPE_BUF)), ==,
                    MIN(size, PIPE_BUF));
    g_snprintf(tool_output, sizeof tool_output, "/dev/fd/%d", output);
    return !succeeds || pwrite(output, fuzz_tool_answer, size, 0) == (ssize_t)size;
}

pid_t __wrap_waitpid(pid_t child, int *status, int options G_GNUC_UNUSED)
{
    if (status)
        *status = tool_status;
    return child;
}
/* NOLINTEND(bugprone-reserved-identifier) */
