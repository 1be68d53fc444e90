/*
 * A finding is known by its file, rule, symbol, target and the text of its line. Line numbers and
 * messages are left out, since both change when code moves. Equal ones are counted.
 */
#include "cli/team.h"

enum { FIELDS = 5 };
static const char *const field_names[FIELDS] = {"file", "rule", "symbol", "target", "text"};

typedef struct {
    char *folder;
    json_t *entries; /* by key */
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

/* Gives NULL for what a baseline never hides. */
static json_t *entry_of(baseline *self, const ifl_finding *finding)
{
    const ifl_place *place = &finding->place;
    if (finding->severity == IFL_NOTE || ifl_rule_matches(finding->rule, "unchecked"))
        return NULL;
    g_autofree char *file = place->file ? team_relative_path(self->folder, place->file) : NULL,
                    *text = without_spacing(place->text);
    return entry_for(self,
                     (const char *[]){file, finding->rule, place->symbol, place->target, text});
}

static bool is_new(void *context, const ifl_finding *finding, ifl_severity *severity)
{
    (void)severity;
    json_t *entry = entry_of(context, finding);
    return !entry || add_to_count(entry, -1) < 0;
}

static bool read_entries(baseline *self, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *given = json_array_get(list, i);
        const char *fields[FIELDS];
        for (size_t field = 0; field < FIELDS; field++)
            fields[field] = json_string_value(json_object_get(given, field_names[field]));
        json_int_t count = json_integer_value(json_object_get(given, "count"));
        if (!json_is_string(json_object_get(given, "rule")) || count < 1 || count > INT32_MAX)
            return false;
        add_to_count(entry_for(self, fields), count);
    }
    return json_is_array(list);
}

bool baseline_apply(const char *path, ifl_report *report)
{
    json_auto_t *root = team_file_read(path), *entries = json_object();
    g_autofree char *folder = team_folder_of(path);
    baseline self = {folder, entries};
    if (!root)
        return false;
    if (!read_entries(&self, json_object_get(root, "findings"))) {
        cli_complain("%s: needs \"findings\", each with a \"rule\" and a positive \"count\"", path);
        return false;
    }
    ifl_report_revise(report, is_new, &self);
    return true;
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
    json_auto_t *entries = json_object();
    g_autofree char *folder = team_folder_of(path);
    baseline self = {folder, entries};
    for (size_t i = 0; i < report->finding_count; i++) {
        json_t *entry = entry_of(&self, &report->findings[i]);
        if (entry)
            add_to_count(entry, 1);
    }
    /* Sorted, and one to a line, so that it diffs and merges well. */
    g_autoslist(GString) lines = NULL;
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at)) {
        g_autofree char *line = json_dumps(json_object_iter_value(at), JSON_ENSURE_ASCII);
        lines = g_slist_prepend(lines, g_string_new(line));
    }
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
