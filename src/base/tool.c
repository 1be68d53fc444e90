#include "base/tool.h"

#include "base/error.h"
#include "base/limits.h"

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

bool tool_run(GPtrArray *arguments, bool *succeeded, char **messages, GError **error)
{
    GPid child;
    int descriptor, status = 0;
    bool flooded;
    g_ptr_array_add(arguments, NULL);
    if (!g_spawn_async_with_pipes(NULL, (char **)arguments->pdata, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                  set_limits, NULL, &child, NULL, NULL, &descriptor, error))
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
                "%s stopped (%s); it gets %d MiB of memory, %d MiB of output and %d seconds, "
                "so look for a runaway .rept, .fill or macro",
                (char *)arguments->pdata[0], g_strsignal(WTERMSIG(status)), LIMIT_TOOL_MEMORY_MIB,
                LIMIT_SOURCE_MIB, LIMIT_TOOL_SECONDS);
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
