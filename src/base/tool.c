#include "base/tool.h"

#include "base/error.h"

#include <sys/mman.h>
#include <sys/prctl.h>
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

static void set_limits(void *data)
{
    unsigned seconds = GPOINTER_TO_UINT(data);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_DATA,
              &(struct rlimit){MIB(LIMIT_TOOL_MEMORY_MIB), MIB(LIMIT_TOOL_MEMORY_MIB)});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB(LIMIT_SOURCE_MIB), MIB(LIMIT_SOURCE_MIB)});
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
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

/* Returns a descriptor, or -1. */
static int nameless_file(const char *bytes, size_t size)
{
    int descriptor = memfd_create("inflight", MFD_CLOEXEC);
    for (size_t done = 0; descriptor >= 0 && done < size;) {
        ssize_t written = pwrite(descriptor, bytes + done, size - done, (off_t)done);
        if (written < 0) {
            close(descriptor);
            return -1;
        }
        done += (size_t)written;
    }
    return descriptor;
}

static bool read_output(int descriptor, tool_result *result, GError **error)
{
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", descriptor);
    return g_file_get_contents(path, &result->output, &result->size, error);
}

static bool run(GPtrArray *arguments, unsigned seconds, int input, int output, tool_result *result,
                GError **error)
{
    GPid child;
    int descriptor, status = 0;
    bool flooded;
    g_ptr_array_add(arguments, NULL);
    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char **)arguments->pdata, NULL,
                                          G_SPAWN_DO_NOT_REAP_CHILD, set_limits,
                                          GUINT_TO_POINTER(seconds), input, output, -1, NULL, NULL,
                                          0, &child, NULL, NULL, &descriptor, error))
        return false;
    result->messages = read_messages(descriptor, &flooded);
    if (flooded)
        kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    result->succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    if (WIFEXITED(status) || flooded)
        return read_output(output, result, error);
    return fail(
        error, "%s stopped (%s); it gets %d MiB of memory, %d MiB of output and %u seconds%s",
        (char *)arguments->pdata[0], g_strsignal(WTERMSIG(status)), LIMIT_TOOL_MEMORY_MIB,
        LIMIT_SOURCE_MIB, seconds,
        strstr(arguments->pdata[0], "llvm-mc") ? ", so look for a runaway .rept, .fill or macro"
                                               : "");
}

bool tool_run(GPtrArray *arguments, unsigned seconds, const void *input, size_t size,
              tool_result *result, GError **error)
{
    int from = nameless_file(input, size), to = from < 0 ? -1 : nameless_file(NULL, 0);
    bool has_run =
        to < 0 ? fail(error, "cannot pass the input to %s: %s", (char *)arguments->pdata[0],
                      g_strerror(errno))
               : run(arguments, seconds + (unsigned)(size / MIB(1)), from, to, result, error);
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    return has_run;
}

bool tool_convert(GPtrArray *arguments, unsigned seconds, const void *input, size_t size,
                  tool_result *result, GError **error)
{
    g_autofree char *name = g_path_get_basename(arguments->pdata[0]);
    return tool_run(arguments, seconds, input, size, result, error) &&
           (result->succeeded || fail(error, "%s failed: %.*s", name,
                                      (int)strcspn(result->messages, "\n"), result->messages));
}

void tool_result_free(tool_result *result)
{
    g_free(result->output);
    g_free(result->messages);
}
