/* Repairs PTX by trial: for each finding, the weakest edit after which the check finds less. */
#include "fix/repair.h"
#include "fix/lines.h"

enum { MOST_TRIALS = 400, MOST_LEFT_IN_FLIGHT = 7, LINES_SEARCHED = 2000 };

typedef struct {
    const char *path;
    ifl_options options;
    GBytes *text;
    ifl_report *report; /* of the text */
    unsigned trials;
    line_editor lines; /* of the text, to read */
} fixer;

static ifl_report *check(const fixer *self, GBytes *text)
{
    gsize size;
    const void *bytes = g_bytes_get_data(text, &size);
    return ifl_check(&(ifl_input){self->path, size ? bytes : "", size}, 1, &self->options);
}

static bool has_rule(const ifl_report *report, const char *rule)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (g_str_equal(report->findings[i].rule, rule))
            return true;
    return false;
}

static bool is_no_worse(const ifl_report *tried, const ifl_report *before)
{
    return !tried->failure_count && tried->summary.unchecked <= before->summary.unchecked &&
           fix_count_faults(tried) <= fix_count_faults(before) &&
           has_rule(tried, "barrier/deadlock") <= has_rule(before, "barrier/deadlock") &&
           has_rule(tried, "barrier/divergent") <= has_rule(before, "barrier/divergent");
}

/* An edit may uncover the next fault, as a wait does its barrier, so long as its own is gone. */
static bool is_better(const ifl_report *tried, const ifl_report *before, const ifl_finding *finding,
                      uint32_t added)
{
    if (!is_no_worse(tried, before))
        return false;
    for (const ifl_finding *left = tried->findings; left < tried->findings + tried->finding_count;
         left++)
        if (strncmp(left->rule, finding->rule, strcspn(finding->rule, "/")) == 0 &&
            left->severity != IFL_NOTE &&
            (left->place.line == finding->place.line ||
             left->place.line == finding->place.line + added) &&
            g_strcmp0(left->place.text, finding->place.text) == 0)
            return false;
    return true;
}

/* Takes the report. */
static void keep(fixer *self, GBytes *text, ifl_report *report)
{
    g_bytes_unref(self->text);
    ifl_report_free(self->report);
    self->text = g_bytes_ref(text);
    self->report = report;
}

static bool try_edit(fixer *self, const ifl_finding *finding, line_span span, const char *code,
                     bool replaces)
{
    line_editor editor;
    uint32_t added = !replaces;
    if (!span.line || self->trials++ >= MOST_TRIALS)
        return false;
    for (const char *at = code; (at = strchr(at, '\n')); at++)
        added++;
    lines_open(&editor, self->text);
    (replaces ? lines_replace : lines_insert)(&editor, span, code);
    g_autoptr(GBytes) text = lines_close(&editor);
    ifl_report *report = check(self, text);
    if (!is_better(report, self->report, finding, added)) {
        ifl_report_free(report);
        return false;
    }
    keep(self, text, report);
    return true;
}

static line_span span_of(const fixer *self, const ifl_place *place)
{
    return place && g_strcmp0(place->file, self->path) == 0
               ? (line_span){place->line, place->column - 1}
               : (line_span){0};
}

/* The nearest line above that has the word, and the place just past the word. */
static line_span find_above(fixer *self, uint32_t line, const char *word)
{
    for (uint32_t at = line; at > 0 && line - at < LINES_SEARCHED; at--) {
        const char *text = lines_text(&self->lines, at), *found = strstr(text, word),
                   *comment = strstr(text, "//");
        if (found && (!comment || found < comment))
            return (line_span){at, (uint32_t)(found - text), (uint32_t)strlen(word)};
    }
    return (line_span){0};
}

static bool try_lower_count(fixer *self, const ifl_finding *finding, uint32_t line,
                            const char *wait)
{
    line_span found = find_above(self, line, wait);
    const char *text = found.line ? lines_text(&self->lines, found.line) : "",
               *count = text + found.column + found.length;
    count += strcspn(count, " \t");
    count += strspn(count, " \t");
    char *end;
    unsigned long left = strtoul(count, &end, 0);
    for (left = MIN(left, MOST_LEFT_IN_FLIGHT + 1); left-- > 0;)
        if (try_edit(self, finding,
                     (line_span){found.line, (uint32_t)(count - text), (uint32_t)(end - count)},
                     arena_printf(&self->lines.memory, "%lu", left), true))
            return true;
    return false;
}

static const ifl_place *place_labelled(const ifl_finding *finding, const char *label)
{
    for (size_t i = 0; i < finding->note_count; i++)
        if (g_strcmp0(finding->notes[i].label, label) == 0)
            return &finding->notes[i].place;
    return NULL;
}

static bool repair_wait(fixer *self, const ifl_finding *finding)
{
    const char *code = finding->fix_code,
               *family = g_str_has_prefix(code, "wgmma")           ? "wgmma"
                         : g_str_has_prefix(code, "cp.async.bulk") ? "cp.async.bulk"
                                                                   : "cp.async",
               *ending = *family == 'w'          ? ".sync.aligned"
                         : strstr(code, ".read") ? ".read"
                                                 : "",
               *wait = arena_printf(&self->lines.memory, "%s.wait_group", family);
    const ifl_place *barrier = place_labelled(finding, "does not wait for it");
    line_span place = span_of(self, barrier ? barrier : &finding->place);
    if (!place.line || try_lower_count(self, finding, place.line, wait))
        return place.line;
    /* If a wait for all that is committed is not enough, no weaker one is. */
    for (int left = MOST_LEFT_IN_FLIGHT / 2; left >= 0; left--)
        if (try_edit(self, finding, place,
                     arena_printf(&self->lines.memory, "%s%s %d;", wait, ending, left), false))
            return true;
    return try_edit(self, finding, place, code, false);
}

/* A barrier in the same block shows that all threads come by. step is 1 or -1. */
static bool has_barrier_beside(fixer *self, uint32_t line, int step)
{
    g_autoptr(GRegex) landmark = g_regex_new(
        "^\\s*(?:(bar|barrier)(\\.cta)?\\.sync\\s+0\\s*;|[\\w$%]+:|(@\\S+\\s+)?(bra|ret|exit)\\b)",
        G_REGEX_RAW, 0, NULL);
    for (; line > 0 && line < self->lines.starts.count; line += (uint32_t)step) {
        g_autoptr(GMatchInfo) match = NULL;
        int start = -1;
        if (g_regex_match(landmark, lines_text(&self->lines, line), 0, &match))
            return g_match_info_fetch_pos(match, 1, &start, NULL) && start >= 0;
    }
    return false;
}

static bool has_label(const char *text, const char *label)
{
    text += strspn(text, " \t");
    return g_str_has_prefix(text, label) && text[strlen(label)] == ':';
}

/* All threads skip a stretch together if it holds a barrier, or else that barrier is wrong too. */
static bool skips_barrier(fixer *self, uint32_t branch, const char *target)
{
    g_autoptr(GRegex) barrier =
        g_regex_new("^\\s*(bar|barrier)(\\.cta)?\\.sync\\s+0\\s*;", G_REGEX_RAW, 0, NULL);
    for (uint32_t line = branch + 1;
         line < self->lines.starts.count && line - branch < LINES_SEARCHED; line++) {
        const char *text = lines_text(&self->lines, line);
        if (has_label(text, target) || *text == '}')
            return false;
        if (g_regex_match(barrier, text, 0, NULL))
            return true;
    }
    return false;
}

/* The label of the outermost loop round a line that starts after another line; or zeros. */
static line_span loop_after(fixer *self, uint32_t earlier, uint32_t inside)
{
    g_autoptr(GRegex) branch = g_regex_new("\\bbra(?:\\.uni)?\\s+([\\w$%]+)", G_REGEX_RAW, 0, NULL);
    line_span head = {0};
    for (uint32_t line = inside;
         line < self->lines.starts.count && line - inside < LINES_SEARCHED &&
         *lines_text(&self->lines, line) != '}';
         line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(branch, lines_text(&self->lines, line), 0, &match))
            continue;
        g_autofree char *target = g_match_info_fetch(match, 1);
        line_span label =
            find_above(self, inside, arena_printf(&self->lines.memory, "%s:", target));
        if (label.line > earlier && (!head.line || label.line < head.line))
            head = label;
    }
    return head;
}

/* Moves up out of each stretch that a branch may skip for some threads only. */
static line_span uniform_place(fixer *self, line_span place)
{
    if (has_barrier_beside(self, place.line, -1) || has_barrier_beside(self, place.line, 1))
        return place;
    g_autoptr(GRegex) branch = g_regex_new("@!?\\S+\\s+bra\\s+([\\w$%]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t line = place.line; line > 0 && !strstr(lines_text(&self->lines, line), ".entry");
         line--) {
        const char *text = lines_text(&self->lines, line), *start = text + strspn(text, " \t");
        g_autoptr(GMatchInfo) match = NULL;
        int column;
        if (line < place.line && g_regex_match(branch, text, 0, &match)) {
            g_autofree char *target = g_match_info_fetch(match, 1);
            g_match_info_fetch_pos(match, 0, &column, NULL);
            bool is_backward =
                find_above(self, line, arena_printf(&self->lines.memory, "%s:", target)).line;
            if (!g_hash_table_contains(labels, target) && !is_backward &&
                !skips_barrier(self, line, target))
                place = (line_span){line, (uint32_t)column};
        }
        g_hash_table_add(labels, arena_slice(&self->lines.memory, start, strcspn(start, ":")));
    }
    return place;
}

/* One barrier before a loop costs less than one in each round, and suits any count of rounds. */
static bool repair_race(fixer *self, const ifl_finding *finding, line_span place)
{
    bool is_in_warp = strstr(finding->rule, "lane");
    /* The mask names every lane, so a place that none of them branches past comes first. */
    if (is_in_warp &&
        (try_edit(self, finding, uniform_place(self, place), finding->fix_code, false) ||
         try_edit(self, finding, place, finding->fix_code, false)))
        return true;
    const char *barrier = is_in_warp ? "bar.sync 0;" : finding->fix_code;
    uint32_t earlier = finding->note_count ? span_of(self, &finding->notes->place).line : 0;
    line_span head =
        earlier && earlier < place.line ? loop_after(self, earlier, place.line) : (line_span){0};
    if (head.line) {
        const char *text = lines_text(&self->lines, place.line);
        line_span before = uniform_place(self, head);
        /* A label stands at the margin, and the barrier is indented as the access is. */
        int indent = before.column ? 0 : (int)strspn(text, " \t");
        const char *code = arena_printf(&self->lines.memory, "%.*s%s", indent, text, barrier);
        if (try_edit(self, finding, (line_span){before.line, before.column}, code, false))
            return true;
    }
    return !is_in_warp && try_edit(self, finding, uniform_place(self, place), barrier, false);
}

static bool repair(fixer *self, const ifl_finding *finding)
{
    line_span place = span_of(self, &finding->place);
    if (!finding->fix_code || finding->severity == IFL_NOTE || !place.line)
        return false;
    if (ifl_rule_matches(finding->rule, "wait"))
        return repair_wait(self, finding);
    if (ifl_rule_matches(finding->rule, "barrier"))
        return repair_race(self, finding, place);
    /* Every thread that has stored should fence, so before the barrier is the better place. */
    line_span barrier = find_above(self, place.line, "bar.sync"),
              store = span_of(self, place_labelled(finding, "written here"));
    barrier = barrier.line > store.line
                  ? (line_span){barrier.line,
                                (uint32_t)strspn(lines_text(&self->lines, barrier.line), " \t")}
                  : (line_span){0};
    return try_edit(self, finding, barrier, finding->fix_code, false) ||
           try_edit(self, finding, place, finding->fix_code, false);
}

/* Gives NULL for a finding that fix has no edit for. */
static const char *obstacle_to(const fixer *self, const ifl_finding *finding)
{
    if (!finding->fix_code)
        return strstr(finding->message, "mbarrier") || strstr(finding->rule, "mbarrier")
                   ? "fix does not change an mbarrier's phases or byte counts"
                   : NULL;
    if (finding->severity == IFL_NOTE)
        return "in PTX only errors and warnings are repaired";
    if (self->trials > MOST_TRIALS)
        return "fix has tried as many edits as it does in one run; run it again for the rest";
    if (ifl_rule_matches(finding->rule, "barrier"))
        return "a barrier at each place before the access that all threads come by left the race, "
               "or brought a new fault";
    return "each wait or fence that was tried left the fault, or brought a new one";
}

/* Takes the text and its report, and gives the repaired text. reasons may be NULL. */
static GBytes *repair_all(fixer self, size_t *repairs, fix_reasons *reasons)
{
    for (bool has_changed = true; has_changed; *repairs += has_changed) {
        g_autoptr(GBytes) current = g_bytes_ref(self.text);
        lines_open(&self.lines, current);
        has_changed = false;
        for (size_t i = 0; !has_changed && i < self.report->finding_count; i++)
            has_changed = repair(&self, &self.report->findings[i]);
        g_bytes_unref(lines_close(&self.lines));
    }
    for (size_t i = 0; i < self.report->finding_count; i++) {
        const ifl_finding *finding = &self.report->findings[i];
        const char *obstacle = obstacle_to(&self, finding);
        if (obstacle)
            reasons_add(reasons, finding->place.line, finding->rule, obstacle);
    }
    ifl_report_free(self.report);
    return self.text;
}

typedef struct {
    uint32_t first, end; /* lines */
    size_t place;        /* in the text with no kernels */
} kernel_lines;

/* Goes by the layout that compilers use. The rest of the text is put in others. */
static GArray *find_kernels(line_editor *lines, GString *others)
{
    g_autoptr(GRegex) head = g_regex_new("^(\\.\\w+\\s+)?\\.entry\\b", G_REGEX_RAW, 0, NULL);
    GArray *kernels = g_array_new(FALSE, FALSE, sizeof(kernel_lines));
    const uint32_t *starts = lines->starts.items;
    uint32_t first = 0, done = 0;
    for (uint32_t line = 1; line < lines->starts.count && starts[line - 1] < lines->size; line++) {
        char letter = lines->text[starts[line - 1]];
        if (letter == '.' && g_regex_match(head, lines_text(lines, line), 0, NULL)) {
            first = line;
        } else if (letter == '}' && first) {
            g_string_append_len(others, lines->text + done, starts[first - 1] - done);
            g_array_append_vals(kernels, &(kernel_lines){first, line + 1, others->len}, 1);
            done = starts[line];
            first = 0;
        }
    }
    g_string_append_len(others, lines->text + done, (gssize)(lines->size - done));
    return kernels;
}

/* Repairs a text that lacks the other kernels, and adds the kernel's new lines as an edit. */
static size_t repair_alone(fixer self, line_editor *lines, kernel_lines kernel,
                           const GString *others)
{
    uint32_t start = lines->starts.items[kernel.first - 1],
             length = lines->starts.items[kernel.end - 1] - start;
    size_t repairs = 0, size, after = others->len - kernel.place;
    self.text = g_string_free_to_bytes(
        g_string_insert_len(g_string_new_len(others->str, (gssize)others->len),
                            (gssize)kernel.place, lines->text + start, length));
    self.report = check(&self, self.text);
    g_autoptr(GBytes) repaired = repair_all(self, &repairs, NULL);
    const char *text = g_bytes_get_data(repaired, &size);
    /* A function that it calls may have other callers. */
    if (size < others->len || memcmp(text, others->str, kernel.place) != 0 ||
        memcmp(text + size - after, others->str + kernel.place, after) != 0)
        return 0;
    edits_add(&lines->made,
              (edit){start, length,
                     arena_slice(&lines->memory, text + kernel.place, size - others->len)});
    return repairs;
}

/* A trial then costs the check of one kernel, and not of all. */
static size_t repair_each_kernel(fixer *self)
{
    line_editor lines;
    lines_open(&lines, self->text);
    g_autoptr(GString) others = g_string_new(NULL);
    g_autoptr(GArray) kernels = find_kernels(&lines, others);
    g_autofree bool *is_faulty = g_new0(bool, lines.starts.count + 1);
    size_t repairs = 0;
    for (size_t i = 0; i < self->report->finding_count; i++)
        if (self->report->findings[i].fix_code && self->report->findings[i].severity != IFL_NOTE)
            is_faulty[MIN(span_of(self, &self->report->findings[i].place).line,
                          lines.starts.count)] = true;
    for (guint i = 0; kernels->len > 1 && i < kernels->len; i++) {
        kernel_lines kernel = g_array_index(kernels, kernel_lines, i);
        if (memchr(is_faulty + kernel.first, true, kernel.end - kernel.first))
            repairs += repair_alone(*self, &lines, kernel, others);
    }
    g_autoptr(GBytes) text = lines_close(&lines);
    ifl_report *report = repairs ? check(self, text) : NULL;
    if (!report || !is_no_worse(report, self->report)) {
        g_clear_pointer(&report, ifl_report_free);
        return 0;
    }
    keep(self, text, report);
    return repairs;
}

GBytes *fix_ptx(GBytes *text, const ifl_options *options, ifl_change *change, fix_reasons *reasons)
{
    fixer self = {change->path, *options, g_bytes_ref(text)};
    self.options.progress = NULL;
    self.report = check(&self, text);
    change->repairs += repair_each_kernel(&self);
    return repair_all(self, &change->repairs, reasons);
}
