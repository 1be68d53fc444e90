/* Whichever of Jansson's allocations fails, a report is written whole or the failure is fatal. */
#include <glib.h>
#include <inflight/inflight.h>
#include <jansson.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WHOLE = 10, FATAL, DAMAGED };

static size_t allocations, failing;

static void *allocate(size_t size)
{
    return ++allocations == failing ? NULL : malloc(size);
}

static void collect(void *out, const char *text, size_t size)
{
    g_string_append_len(out, text, (gssize)size);
}

static char *written(bool as_sarif)
{
    static const ifl_note note = {.place = {.file = "k.co", .symbol = "k\xfe"}, .message = "here"};
    static const ifl_finding finding = {.rule = "wait/early-read",
                                        .severity = IFL_ERROR,
                                        .message = "not UTF-8: \xff",
                                        .place = {.file = "\xc3.s", .line = 1, .text = "\x80"},
                                        .notes = &note,
                                        .note_count = 1,
                                        .fix = "wait"};
    const ifl_report report = {.findings = &finding, .finding_count = 1};
    GString *out = g_string_new(NULL);
    allocations = 0;
    if (as_sarif)
        ifl_write_sarif(&report, NULL, 0, (ifl_writer){collect, out});
    else
        ifl_write_json(&report, (ifl_writer){collect, out});
    return g_string_free(out, FALSE);
}

static void end_fatally(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                        const char *message, void *context G_GNUC_UNUSED)
{
    _exit(strstr(message, "allocate") ? FATAL : DAMAGED);
}

static void test_failed_allocations(const void *as_sarif)
{
    enum { TRIALS = 60 };
    g_autofree char *whole = written(as_sarif);
    size_t total = allocations, fatal = 0;
    g_assert_nonnull(strstr(whole, "not UTF-8: \\uFFFD"));
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t chosen = (size_t)g_test_rand_int_range(1, (gint32)total + 1);
        pid_t child = fork();
        if (!child) {
            g_log_set_default_handler(end_fatally, NULL);
            failing = chosen;
            _exit(g_str_equal(written(as_sarif), whole) ? WHOLE : DAMAGED);
        }
        int status = 0;
        g_assert_cmpint(waitpid(child, &status, 0), ==, child);
        g_assert_true(WIFEXITED(status) &&
                      (WEXITSTATUS(status) == WHOLE || WEXITSTATUS(status) == FATAL));
        fatal += WEXITSTATUS(status) == FATAL;
    }
    g_assert_cmpuint(fatal, >, 0);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    json_set_alloc_funcs(allocate, free);
    g_test_add_data_func("/json/report", NULL, test_failed_allocations);
    g_test_add_data_func("/json/sarif", "", test_failed_allocations);
    return g_test_run();
}
