#include "cli.h"

#include <errno.h>
#include <jansson.h>
#include <locale.h>
#include <malloc.h>

static const struct {
    const char *name;
    int (*run)(char ***arguments);
    const char *summary;
} commands[] = {
    {"check", cli_check, "find faults in inline asm, AMD assembly, PTX and SASS"},
    {"fix", cli_fix, "repair the faults that have a safe repair"},
    {"run", cli_run, "run a kernel on the CPU, and find its races and missing waits"},
    {"explain", cli_explain,
     "say when instructions issue, or what the compiler may do with an asm statement"},
    {"dis", cli_dis, "print machine code as text"},
    {"as", cli_as, "check AMD source, and assemble it"},
    {"info", cli_info, "list kernels with their arguments and resources, or change those"},
    {"rules", cli_rules, "list the rules, or explain one"},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: inflight COMMAND [OPTION...] [PATH...]\n\n"
          "Tells what GPU assembly does, and when, with no GPU needed.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-7s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`inflight COMMAND --help` shows a command's options.\n"
          "The exit status is 0 if clean, 1 with findings, and 2 if the job could not be done.\n",
          stream);
}

static int dispatch(char **words)
{
    if (!*words) {
        print_usage(stderr);
        return EXIT_FAILED;
    }
    if (words[1] && strcmp(*words, "help") == 0)
        return dispatch((char *[]){words[1], "--help", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(*words, commands[i].name) == 0) {
            g_autofree char *name = g_strconcat("inflight ", *words, NULL);
            g_auto(GStrv) arguments = g_strdupv(words);
            g_set_prgname(name);
            return commands[i].run(&arguments);
        }
    }
    if (strcmp(*words, "--version") == 0) {
        printf("inflight %s\n", ifl_version());
    } else if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, *words)) {
        print_usage(stdout);
    } else {
        cli_complain("there is no command %s; try: inflight --help", *words);
        return EXIT_FAILED;
    }
    return EXIT_CLEAN;
}

/* GLib would abort here. Nothing is allocated, since that is what has failed. */
static void give_up(const char *domain, GLogLevelFlags level, const char *message, void *context)
{
    if (!strstr(message, "allocat")) {
        g_log_default_handler(domain, level, message, context);
        return;
    }
    fputs("inflight: out of memory; try a smaller input, --kernel or --threads 1\n", stderr);
    _exit(EXIT_FAILED);
}

int main(int count, char **words)
{
    setlocale(LC_CTYPE, "");
    /* A write past `ulimit -f` then fails as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
    g_log_set_handler(NULL, G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
    /* Jansson would give NULL for want of memory, and a baseline would lose an entry. */
    json_set_alloc_funcs(g_malloc, g_free);
    /* One file's memory serves the next; giving it back and faulting it in again is slow. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    int status = dispatch(words + (count > 0));
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_complain("cannot write the output: %s", g_strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}
