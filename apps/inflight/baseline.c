/*
 * A finding is known by its file, rule, cause, symbol, target and the text of its line. Line
 * numbers and messages are left out, since both change when code moves. Equal ones are counted.
 */
#include "team.h"

enum { FILE_NAME, RULE, CAUSE, SYMBOL, TARGET, TEXT, FIELDS };
static const char *const field_names[FIELDS] = {"file",   "rule",   "cause",
                                                "symbol", "target", "text"};

typedef struct {
    char *folder;
    json_t *entries;      /* by key */
    json_t *whole_causes; /* entries with no rule, which accept any number of findings */
} baseline;

static char *without_spacing(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; text && *text; text++)
        if (!g_ascii_isspace(*text))
            g_string_append_c(out, *text);
        else if (out->len && text[1] && !g_ascii_isspace(text[1]))
            g_string_append_c(out, ' ');
    return g_string_free(out, FALSE);
}

/* Finds the entry with these fields, or adds it with a count of 0. */
static json_t *entry_for(baseline *self, const char *const fields[FIELDS])
{
    json_t *entry = json_object();
    for (size_t i = 0; i < FIELDS; i++) {
        g_autofree char *valid = g_utf8_make_valid(fields[i] ? fields[i] : "", -1);
        if (*valid)
            json_object_set_new(entry, field_names[i], json_string(valid));
    }
    g_autofree char *key = json_dumps(entry, JSON_ENSURE_ASCII);
    if (!json_object_get(self->entries, key))
        json_object_set(self->entries, key, entry);
    json_decref(entry);
    return json_object_get(self->entries, key);
}

static json_int_t add_to_count(json_t *entry, json_int_t more)
{
    json_int_t count = json_integer_value(json_object_get(entry, "count")) + more;
    json_object_set_new(entry, "count", json_integer(count));
    return count;
}

static bool can_be_accepted(const ifl_finding *finding)
{
    return finding->severity != IFL_NOTE && !ifl_rule_matches(finding->rule, "unchecked");
}

/* Gives the finding's own entry, or else the one that stands for any cause of the rule given. */
static json_t *entry_of(baseline *self, const ifl_finding *finding, const char *whole_rule)
{
    const ifl_place *place = &finding->place;
    g_autofree char *file = place->file ? team_relative_path(self->folder, place->file) : NULL,
                    *text = without_spacing(place->text);
    bool is_finer = !g_str_equal(finding->cause, finding->rule);
    const char *fields[FIELDS] = {[FILE_NAME] = file,
                                  [RULE] = whole_rule ? whole_rule : finding->rule,
                                  [CAUSE] = !whole_rule && is_finer ? finding->cause : NULL,
                                  [SYMBOL] = place->symbol,
                                  [TARGET] = place->target,
                                  [TEXT] = text};
    return entry_for(self, fields);
}

static bool is_absent_or(const json_t *entry, const char *member, const char *value)
{
    const char *given = json_string_value(json_object_get(entry, member));
    return !given || g_strcmp0(given, value) == 0;
}

static bool accepts_whole_cause(const baseline *self, const ifl_finding *finding)
{
    const ifl_place *place = &finding->place;
    for (size_t i = 0; i < json_array_size(self->whole_causes); i++) {
        const json_t *entry = json_array_get(self->whole_causes, i);
        if (!is_absent_or(entry, "cause", finding->cause) ||
            !is_absent_or(entry, "symbol", finding->kernel) ||
            !is_absent_or(entry, "target", place->target))
            continue;
        g_autofree char *file = place->file ? team_relative_path(self->folder, place->file) : NULL;
        if (is_absent_or(entry, "file", file))
            return true;
    }
    return false;
}

static bool take_one(json_t *entry)
{
    return add_to_count(entry, -1) >= 0;
}

static bool is_new(void *context, const ifl_finding *finding, ifl_severity *severity)
{
    (void)severity;
    if (!can_be_accepted(finding))
        return true;
    if (accepts_whole_cause(context, finding) || take_one(entry_of(context, finding, NULL)) ||
        take_one(entry_of(context, finding, finding->rule)))
        return false;
    for (size_t i = 0; ifl_rule_at(i); i++) {
        const char *former = ifl_rule_at(i)->name;
        if (ifl_cause_replaces(finding->cause, former) &&
            take_one(entry_of(context, finding, former)))
            return false;
    }
    return true;
}

static bool names_a_cause(const char *name)
{
    for (size_t i = 0; ifl_cause_at(i); i++)
        if (g_str_equal(ifl_cause_at(i)->name, name))
            return true;
    for (size_t i = 0; ifl_rule_at(i); i++)
        if (g_str_equal(ifl_rule_at(i)->name, name))
            return true;
    return false;
}

/* A misspelt member must not widen what the entry accepts. Complains on failure. */
static bool read_whole_cause(baseline *self, const char *path, json_t *given)
{
    static const char *const members[] = {"cause", "file", "symbol", "target", NULL};
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        if (!g_strv_contains(members, json_object_iter_key(at)) ||
            !json_is_string(json_object_iter_value(at))) {
            cli_complain("%s: an entry with a \"cause\" and no \"rule\" takes only the strings "
                         "file, symbol and target, and not this \"%s\"",
                         path, json_object_iter_key(at));
            return false;
        }
    }

    const char *cause = json_string_value(json_object_get(given, "cause"));
    if (!names_a_cause(cause)) {
        cli_complain("%s: \"%s\" is no cause; `inflight rules RULE` lists those of a rule", path,
                     cause);
        return false;
    }
    json_array_append(self->whole_causes, given);
    return true;
}

static bool read_counted(baseline *self, const json_t *given)
{
    const char *fields[FIELDS];
    for (size_t field = 0; field < FIELDS; field++)
        fields[field] = json_string_value(json_object_get(given, field_names[field]));
    json_int_t count = json_integer_value(json_object_get(given, "count"));
    if (!fields[RULE] || count < 1 || count > INT32_MAX)
        return false;
    if (g_strcmp0(fields[CAUSE], fields[RULE]) == 0)
        fields[CAUSE] = NULL;
    add_to_count(entry_for(self, fields), count);
    return true;
}

static bool is_whole_cause(const json_t *entry)
{
    return json_object_get(entry, "cause") && !json_object_get(entry, "rule");
}

/* Complains on failure. */
static bool read_entries(baseline *self, const char *path, const json_t *list)
{
    bool is_valid = json_is_array(list);
    for (size_t i = 0; is_valid && i < json_array_size(list); i++) {
        json_t *given = json_array_get(list, i);
        if (!is_whole_cause(given))
            is_valid = read_counted(self, given);
        else if (!read_whole_cause(self, path, given))
            return false;
    }
    if (!is_valid)
        cli_complain("%s: needs \"findings\", each with a \"rule\" and a positive \"count\", or "
                     "with a \"cause\"",
                     path);
    return is_valid;
}

bool baseline_apply(const char *path, ifl_report *report)
{
    json_auto_t *root = team_file_read(path), *entries = json_object(),
                *whole_causes = json_array();
    g_autofree char *folder = team_folder_of(path);
    baseline self = {.folder = folder, .entries = entries, .whole_causes = whole_causes};
    if (!root || !read_entries(&self, path, json_object_get(root, "findings")))
        return false;
    ifl_report_revise(report, is_new, &self);
    return true;
}

/*
 * People write these entries, so a new baseline takes them over from the one that it replaces. One
 * that a merge has broken is replaced whole. Complains on failure.
 */
static bool carry_whole_causes(baseline *self, const char *path)
{
    g_autofree char *text = NULL;
    size_t size;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, &size, NULL))
        return true;

    json_auto_t *root = team_parse(text, size, NULL);
    const json_t *list = json_object_get(root, "findings");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (is_whole_cause(json_array_get(list, i)) &&
            !read_whole_cause(self, path, json_array_get(list, i)))
            return false;
    return true;
}

static GString *line_of(const json_t *entry)
{
    g_autofree char *line = json_dumps(entry, JSON_ENSURE_ASCII);
    return g_string_new(line);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(((const GString *)left)->str, ((const GString *)right)->str);
}

bool baseline_write(const char *path, ifl_report *report)
{
    if (report->summary.failed) {
        cli_complain("%s: not written, since not everything could be checked", path);
        return false;
    }
    json_auto_t *entries = json_object(), *whole_causes = json_array();
    g_autofree char *folder = team_folder_of(path);
    baseline self = {.folder = folder, .entries = entries, .whole_causes = whole_causes};
    if (!carry_whole_causes(&self, path))
        return false;
    for (size_t i = 0; i < report->finding_count; i++)
        for (const ifl_finding *finding = &report->findings[i]; finding; finding = finding->lesser)
            if (can_be_accepted(finding) && !accepts_whole_cause(&self, finding))
                add_to_count(entry_of(&self, finding, NULL), 1);

    /* Sorted, and one to a line, so that it diffs and merges well. */
    g_autoslist(GString) lines = NULL;
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        lines = g_slist_prepend(lines, line_of(json_object_iter_value(at)));
    for (size_t i = 0; i < json_array_size(whole_causes); i++)
        lines = g_slist_prepend(lines, line_of(json_array_get(whole_causes, i)));
    lines = g_slist_sort(lines, compare_lines);
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "{\"version\": %d, \"findings\": [\n", TEAM_FILE_VERSION);
    for (const GSList *at = lines; at; at = at->next)
        g_string_append_printf(out, "  %s%s\n", ((GString *)at->data)->str, at->next ? "," : "");
    g_string_append(out, "]}\n");
    if (!cli_save(path, out->str, out->len))
        return false;
    ifl_report_revise(report, is_new, &self);
    return true;
}
