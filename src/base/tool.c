#include "base/tool.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/process_tree.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    NEWEST_LLVM = 40,
    OLDEST_LLVM = 11,
    MOST_MESSAGE_BYTES = 1 << 20,
    MOST_VERBOSE_BYTES = 1 << 24
};
enum { POLL_MS = 50, GRACE_MS = 200 };
enum { OPTIONS_DESCRIPTOR = 3, STATUS_UNKNOWN = -1, WAITING_FACTOR = 10, MOST_IDLE_SECONDS = 5 };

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
    /* The compiler's package has its assembler too. */
    const char *package = g_str_equal(name, "nvdisasm") ? name : "nvcc";
    if (!found)
        (void)fail(error,
                   "this needs %s, which is not on the PATH or in $CUDA_HOME/bin; install the CUDA "
                   "toolkit, "
                   "or `conda install -c conda-forge cuda-%s`",
                   name, package);
    return found;
}

/* One run of a tool. Its descriptors are -1 until they are open. */
typedef struct {
    const tool_call *call;
    unsigned seconds;
    GPid child;
    int input, output, options, messages[2];
    bool needs_waiter;
    int *status; /* as waitpid gives it, in memory that is shared with the child */
} process;

/*
 * Where the host program ignores or handles SIGCHLD, the kernel or the handler takes a child's
 * status before we can, and a library must leave the host's signals alone.
 */
static bool host_takes_statuses(void)
{
    struct sigaction action;
    sigaction(SIGCHLD, NULL, &action);
    return action.sa_handler != SIG_DFL || action.sa_flags & SA_NOCLDWAIT;
}

/* The child then stays behind to record the status, and this returns in a child of its own. */
static void leave_waiter(int *status)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t tool = fork();
    if (tool == 0)
        return;
    signal(SIGINT, SIG_DFL);
    closefrom(0);
    while (tool > 0 && waitpid(tool, status, 0) < 0 && errno == EINTR)
        continue;
    _exit(0);
}

static void prepare_child(void *data)
{
    const process *self = data;
    unsigned seconds = self->seconds;
    /* Compilers wait for children of their own. */
    signal(SIGCHLD, SIG_DFL);
    if (self->needs_waiter)
        leave_waiter(self->status);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_DATA,
              &(struct rlimit){MIB(LIMIT_TOOL_MEMORY_MIB), MIB(LIMIT_TOOL_MEMORY_MIB)});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB(LIMIT_SOURCE_MIB), MIB(LIMIT_SOURCE_MIB)});
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* One free descriptor serves in turn for each library, the input and the output. */
    if (self->call->is_sealed)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){OPTIONS_DESCRIPTOR + 2, OPTIONS_DESCRIPTOR + 2});
}

typedef enum { TOOL_ENDED, TOOL_FLOODED, TOOL_STALLED, TOOL_UNWANTED } tool_ending;

/* Gives what poll does after a second, or 0 sooner if the call must stop. */
static int poll_for_a_second(struct pollfd *pipe)
{
    int ready = 0;
    for (unsigned waited = 0; !ready && waited < 1000 && !guest_must_stop(); waited += POLL_MS)
        ready = poll(pipe, 1, POLL_MS);
    return ready;
}

/*
 * Gives what poll does, and 0 only if the call must stop or the tool has stalled. One that waits,
 * as on a FIFO that the source includes, never reaches its limit of processor time.
 */
static int await_message(const process *self)
{
    struct pollfd pipe = {.fd = self->messages[0], .events = POLLIN};
    process_tree_state before = {0};
    for (unsigned idle = 0, silent = 0;
         idle < MOST_IDLE_SECONDS && silent < self->seconds * WAITING_FACTOR; silent++) {
        int ready = poll_for_a_second(&pipe);
        if (ready || guest_must_stop())
            return ready;
        process_tree_state now = process_tree_look_at(self->child);
        idle = now.is_asleep && now.ticks == before.ticks ? idle + 1 : 0;
        before = now;
    }
    return 0;
}

/* Stops early on a flood, such as an error inside a long .rept. */
static tool_ending read_messages(const process *self, tool_result *result)
{
    GString *messages = g_string_new(NULL);
    size_t most = self->call->is_verbose ? MOST_VERBOSE_BYTES : MOST_MESSAGE_BYTES;
    tool_ending ending = TOOL_ENDED;
    char buffer[4096];
    for (ssize_t size = 1; ending == TOOL_ENDED && (size > 0 || (size < 0 && errno == EINTR));) {
        int ready = await_message(self);
        size = ready > 0 ? read(self->messages[0], buffer, sizeof buffer) : ready;
        g_string_append_len(messages, buffer, MAX(size, 0));
        if (guest_must_stop())
            ending = TOOL_UNWANTED;
        else if (!ready)
            ending = TOOL_STALLED;
        else if (messages->len >= most)
            ending = TOOL_FLOODED;
    }
    result->messages = g_string_free(messages, FALSE);
    return ending;
}

/*
 * If our standard input or output is closed, a new descriptor takes a number that the child needs.
 */
static int moved_up(int descriptor)
{
    if (descriptor < 0 || descriptor > OPTIONS_DESCRIPTOR)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, OPTIONS_DESCRIPTOR + 1);
    close(descriptor);
    return moved;
}

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

/* Returns a descriptor, or -1. */
static int nameless_file(const char *bytes, size_t size)
{
    int descriptor = moved_up(memfd_create("inflight", MFD_CLOEXEC));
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

static bool open_channels(process *self)
{
    const tool_call *call = self->call;
    if (!g_unix_open_pipe(self->messages, FD_CLOEXEC, NULL))
        return false;
    self->messages[0] = moved_up(self->messages[0]);
    self->messages[1] = moved_up(self->messages[1]);
    self->input = nameless_file(call->input, call->size);
    self->output = nameless_file(NULL, 0);
    self->options = nameless_file(call->options, call->options ? strlen(call->options) : 0);
    self->status =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return self->messages[0] >= 0 && self->messages[1] >= 0 && self->input >= 0 &&
           self->output >= 0 && self->options >= 0 && self->status != MAP_FAILED;
}

/* On SIGINT a compiler removes its temporary files. The pipe hangs up when all have ended. */
static void ask_to_end(const process *self)
{
    process_tree_signal(self->child, SIGINT);
    poll(&(struct pollfd){.fd = self->messages[0]}, 1, GRACE_MS);
}

/* A tool inherits our cap on addresses. Under a small one it aborts, or its libraries do not load.
 */
static bool has_met_our_cap(int status)
{
    enum { NOT_LOADED = 127 };
    struct rlimit cap = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &cap);
    if (cap.rlim_cur >= MIB(LIMIT_TOOL_MEMORY_MIB))
        return false;
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == NOT_LOADED;
    return WTERMSIG(status) == SIGABRT || WTERMSIG(status) == SIGSEGV;
}

static bool run(process *self, tool_result *result, GError **error)
{
    GPtrArray *arguments = self->call->arguments;
    const char *program = arguments->pdata[0];
    *self->status = STATUS_UNKNOWN;
    g_ptr_array_add(arguments, NULL);
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char **)arguments->pdata, (const char **)self->call->environment,
            G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, self, self->input, self->output,
            self->messages[1], &self->options, &(int){OPTIONS_DESCRIPTOR}, 1, &self->child, NULL,
            NULL, NULL, error))
        return false;
    close_if_open(&self->messages[1]);
    tool_ending ending = read_messages(self, result);
    bool flooded = ending == TOOL_FLOODED;
    if (ending == TOOL_UNWANTED)
        ask_to_end(self);
    if (ending != TOOL_ENDED)
        process_tree_signal(self->child, SIGKILL);
    close_if_open(&self->messages[0]);
    while (waitpid(self->child, self->needs_waiter ? NULL : self->status, 0) < 0 && errno == EINTR)
        continue;

    int status = *self->status;
    struct stat output = {0};
    fstat(self->output, &output);
    if (!guest_can_take((uint64_t)output.st_size * BUDGET_TOOL_OUTPUT_BYTE, error))
        return false;
    if (has_met_our_cap(status))
        return guest_fail_for_memory(error);
    if (ending == TOOL_STALLED)
        return fail(
            error,
            "%s was stopped, since it only waited; look for an include that is a FIFO or a device",
            program);
    if (status == STATUS_UNKNOWN && !flooded)
        return fail(error, "the exit status of %s was lost", program);
    result->succeeded = !flooded && WIFEXITED(status) && WEXITSTATUS(status) == 0;
    if (flooded || WIFEXITED(status))
        return read_output(self->output, result, error);
    return fail(error,
                "%s stopped (%s); it gets %d MiB of memory, %d MiB of output and %u seconds%s",
                program, g_strsignal(WTERMSIG(status)), LIMIT_TOOL_MEMORY_MIB, LIMIT_SOURCE_MIB,
                self->seconds,
                strstr(program, "llvm-mc") ? ", so look for a runaway .rept, .fill or macro" : "");
}

bool tool_make_call(const tool_call *call, tool_result *result, GError **error)
{
    if (!guest_can_take(0, error))
        return false;
    process self = {.call = call,
                    .seconds = call->seconds + (unsigned)(call->size / MIB(1)),
                    .input = -1,
                    .output = -1,
                    .options = -1,
                    .messages = {-1, -1},
                    .needs_waiter = host_takes_statuses(),
                    .status = MAP_FAILED};
    bool has_run = open_channels(&self)
                       ? run(&self, result, error)
                       : fail(error, "cannot pass the input to %s: %s",
                              (char *)call->arguments->pdata[0], g_strerror(errno));
    int *descriptors[] = {&self.input, &self.output, &self.options, &self.messages[0],
                          &self.messages[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        close_if_open(descriptors[i]);
    if (self.status != MAP_FAILED)
        munmap(self.status, sizeof(int));
    return has_run;
}

bool tool_run(GPtrArray *arguments, unsigned seconds, const void *input, size_t size,
              tool_result *result, GError **error)
{
    return tool_make_call(
        &(tool_call){.arguments = arguments, .seconds = seconds, .input = input, .size = size},
        result, error);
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
