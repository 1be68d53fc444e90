/*
 * Does `inflight run --device cuda` for each line of standard input, whose arguments are separated
 * by tabs. All share one CUDA context, since under compute-sanitizer a new one takes far longer
 * than a launch. It stops at the first launch that fails, or that takes more than SECONDS.
 *
 * Usage: run_many SECONDS
 */
#include "cli.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void give_up(int signal_number)
{
    (void)signal_number;
    static const char message[] = "launch ended: hang\n";
    ssize_t written = write(STDOUT_FILENO, message, sizeof message - 1);
    _exit(written < 0 ? EXIT_FAILED : EXIT_CLEAN);
}

/* Each launch retains and releases the primary context, which lasts while anyone holds it. */
static bool hold_context(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
    if (!driver)
        return false;
    int (*initialise)(unsigned) = dlsym(driver, "cuInit");
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    return initialise && retain && initialise(0) == 0 && retain(&context, 0) == 0;
}

static bool launch(char *line, unsigned seconds)
{
    g_autofree char *command = g_strconcat("run\t--device=cuda\t", g_strchomp(line), NULL);
    g_auto(GStrv) arguments = g_strsplit(command, "\t", 0);
    puts("launch started");
    fflush(stdout);

    alarm(seconds);
    bool has_finished = cli_run(&arguments) == EXIT_CLEAN;
    alarm(0);

    printf("launch ended: %s\n", has_finished ? "finish" : "crash");
    fflush(stdout);
    return has_finished;
}

int main(int count, char **words)
{
    if (count != 2 || !hold_context()) {
        fputs("run_many needs a number of seconds, and NVIDIA's driver with a GPU\n", stderr);
        return EXIT_FAILED;
    }
    signal(SIGALRM, give_up);

    unsigned seconds = (unsigned)strtoul(words[1], NULL, 10);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0 && launch(line, seconds))
        continue;
    free(line);
    return EXIT_CLEAN;
}
