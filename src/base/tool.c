#include "base/tool.h"

#include "base/error.h"
#include "base/limits.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { NEWEST_LLVM = 40, OLDEST_LLVM = 11, MOST_MESSAGE_BYTES = 1 << 20 };

char *tool_find_llvm(const char *name)
{
    /* The newest knows the most targets, and a distribution's plain name is often its oldest. */
    for (int version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
        g_autofree char *versioned = g_strdup_printf("%s-%d", name, version);
        char *path = g_find_program_in_path(versioned);
        if (path)
            return path;
    }
    char *path = g_find_program_in_path(name);
    if (path)
        return path;
    const char *rocm = g_getenv("ROCM_PATH");
    g_autofree char *in_rocm = g_build_filename(rocm ? rocm : "/opt/rocm", "llvm/bin", name, NULL);
    return g_find_program_in_path(in_rocm);
}

char *tool_find_cuda(const char *name, GError **error)
{
    const char *home = g_getenv("CUDA_HOME");
    g_autofree char *usual = g_build_filename(home ? home : "/usr/local/cuda", "bin", name, NULL);
    char *found = g_find_program_in_path(name);
    found = found ? found : g_find_program_in_path(usual);
    const char *package = g_str_equal(name, "ptxas") ? "nvcc" : name;
    if (!found)
        (void)fail(error,
                   "this needs %s, which is not on the PATH or in $CUDA_HOME/bin; install the CUDA "
                   "toolkit, "
                   "or `conda install -c conda-forge cuda-%s`",
                   name, package);
    return found;
}

static void set_limits(void *unused)
{
    (void)unused;
    setrlimit(RLIMIT_DATA,
              &(struct rlimit){MIB(LIMIT_TOOL_MEMORY_MIB), MIB(LIMIT_TOOL_MEMORY_MIB)});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB(LIMIT_SOURCE_MIB), MIB(LIMIT_SOURCE_MIB)});
    setrlimit(RLIMIT_CPU, &(struct rlimit){LIMIT_TOOL_SECONDS, LIMIT_TOOL_SECONDS});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* Stops early on a flood, such as an error inside a long .rept. */
static char *read_messages(int descriptor, bool *flooded)
{
    GString *messages = g_string_new(NULL);
    char buffer[4096];
    ssize_t size;
    while (messages->len < MOST_MESSAGE_BYTES &&
           (size = read(descriptor, buffer, sizeof buffer)) > 0)
        g_string_append_len(messages, buffer, size);
    *flooded = messages->len >= MOST_MESSAGE_BYTES;
    close(descriptor);
    return g_string_free(messages, FALSE);
}

/* output is a descriptor, or -1. */
static bool run(GPtrArray *arguments, int output, bool *succeeded, char **messages, GError **error)
{
    GPid child;
    int descriptor, status = 0;
    bool flooded;
    g_ptr_array_add(arguments, NULL);
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char **)arguments->pdata, NULL,
            G_SPAWN_DO_NOT_REAP_CHILD | (output < 0 ? G_SPAWN_STDOUT_TO_DEV_NULL : 0), set_limits,
            NULL, -1, output, -1, NULL, NULL, 0, &child, NULL, NULL, &descriptor, error))
        return false;
    *messages = read_messages(descriptor, &flooded);
    if (flooded)
        kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    if (WIFEXITED(status) || flooded)
        return true;
    return fail(error,
                "%s stopped (%s); it gets %d MiB of memory, %d MiB of output and %d seconds%s",
                (char *)arguments->pdata[0], g_strsignal(WTERMSIG(status)), LIMIT_TOOL_MEMORY_MIB,
                LIMIT_SOURCE_MIB, LIMIT_TOOL_SECONDS,
                output < 0 ? ", so look for a runaway .rept, .fill or macro" : "");
}

bool tool_run(GPtrArray *arguments, bool *succeeded, char **messages, GError **error)
{
    return run(arguments, -1, succeeded, messages, error);
}

bool tool_run_into(GPtrArray *arguments, const char *output, GError **error)
{
    g_autofree char *messages = NULL, *name = g_path_get_basename(arguments->pdata[0]);
    int descriptor = g_open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return fail(error, "cannot write %s: %s", output, g_strerror(errno));
    bool succeeded, has_run = run(arguments, descriptor, &succeeded, &messages, error);
    close(descriptor);
    return has_run && (succeeded || fail(error, "%s failed: %.*s", name,
                                         (int)strcspn(messages, "\n"), messages));
}

char *scratch_folder_new(GError **error)
{
    return g_dir_make_tmp("inflight-XXXXXX", error);
}

void scratch_folder_remove(char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_free(folder);
}
