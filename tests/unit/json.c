/* Reports as JSON and SARIF where the command cannot quickly lead: out of memory, and very long. */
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

/* Whichever of Jansson's allocations fails, the text is whole or the failure is fatal. */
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

static void test_the_most_severe_are_kept(void)
{
    enum { MOST_RESULTS = 25000, NOTES = 10, FINDINGS = MOST_RESULTS + NOTES + 1 };
    g_autofree ifl_finding *findings = g_new(ifl_finding, FINDINGS);
    for (uint32_t i = 0; i < FINDINGS; i++)
        findings[i] = (ifl_finding){.rule = "wait/early-read",
                                    .severity = i < NOTES ? IFL_NOTE : IFL_WARNING,
                                    .message = "{early}",
                                    .place = {.file = "k.s", .line = i + 1}};
    findings[FINDINGS - 1].severity = IFL_ERROR;
    g_autoptr(GString) out = g_string_new(NULL);
    ifl_write_sarif(&(ifl_report){.findings = findings, .finding_count = FINDINGS}, NULL, 0,
                    (ifl_writer){collect, out});

    json_auto_t *log = json_loads(out->str, 0, NULL);
    json_t *run = json_array_get(json_object_get(log, "runs"), 0);
    json_t *results = json_object_get(run, "results");
    g_assert_cmpuint(json_array_size(results), ==, MOST_RESULTS);
    const json_t *first = json_array_get(results, 0),
                 *last = json_array_get(results, MOST_RESULTS - 1);
    g_assert_cmpstr(json_string_value(json_object_get(first, "level")), ==, "warning");
    g_assert_cmpstr(json_string_value(json_object_get(last, "level")), ==, "error");
    g_assert_nonnull(strstr(out->str, "11 of 25011 results are left out"));
    g_assert_nonnull(strstr(out->str, "\"{{early}}\""));
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    json_set_alloc_funcs(allocate, free);
    g_test_add_data_func("/json/report", NULL, test_failed_allocations);
    g_test_add_data_func("/json/sarif", "", test_failed_allocations);
    g_test_add_func("/json/cut", test_the_most_severe_are_kept);
    return g_test_run();
}
