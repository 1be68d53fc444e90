/* Reports as SARIF 2.1.0, for code review systems. docs/ci.md says what goes where. */
#include "report/json.h"
#include "report/sarif_fix.h"
#include "report/severity.h"

#include <glib.h>

static json_t *message_of(const char *text)
{
    return json_pack("{so}", "text", report_json_text(text));
}

/* Review systems match relative names against the checkout. */
static json_t *artifact_of(const char *path)
{
    g_autofree char *here = g_get_current_dir(), *whole = g_canonicalize_filename(path, here);
    bool is_below = g_str_has_prefix(whole, here) && whole[strlen(here)] == '/';
    g_autofree char *escaped =
        g_uri_escape_string(whole + (is_below ? strlen(here) + 1 : 0), "/", FALSE);
    return json_pack("{ss+}", "uri", is_below ? "" : "file://", escaped);
}

/* Our columns count bytes, and SARIF's count characters. */
static json_int_t column_at(const char *text, size_t offset)
{
    json_int_t column = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        column += (text[i] & 0xc0) != 0x80;
    return column;
}

static json_t *region_of(const ifl_place *place)
{
    json_t *region = json_pack("{sI}", "startLine", (json_int_t)place->line);
    if (!place->text || !place->column)
        return region;
    size_t start = place->column - 1;
    json_object_set_new(region, "startColumn", json_integer(column_at(place->text, start)));
    if (place->length)
        json_object_set_new(region, "endColumn",
                            json_integer(column_at(place->text, start + place->length)));
    return region;
}

static json_t *location_of(const ifl_place *place)
{
    if (!place->file)
        return json_object();
    json_t *physical = json_pack("{so}", "artifactLocation", artifact_of(place->file)),
           *location = json_pack("{so}", "physicalLocation", physical);
    if (place->symbol) {
        json_object_set_new(
            location, "logicalLocations",
            json_pack("[{sososs}]", "decoratedName", report_json_text(place->symbol),
                      "fullyQualifiedName",
                      report_json_text(place->demangled ? place->demangled : place->symbol), "kind",
                      "function"));
        json_object_set_new(location, "properties",
                            json_pack("{sIsoso}", "offset", (json_int_t)place->offset, "target",
                                      report_json_text(place->target), "instruction",
                                      report_json_text(place->text)));
    } else if (place->line) {
        json_object_set_new(physical, "region", region_of(place));
    }
    return location;
}

static json_t *result_of(const ifl_finding *finding)
{
    g_autoptr(GString) text = g_string_new(finding->message);
    if (finding->fix)
        g_string_append_printf(text, "\nfix: %s", finding->fix);
    if (finding->fix && finding->fix_code)
        g_string_append_printf(text, "\n%s", finding->fix_code);
    json_t *related = json_array();
    for (size_t i = 0; i < finding->note_count; i++) {
        json_t *location = location_of(&finding->notes[i].place);
        json_object_set_new(location, "id", json_integer((json_int_t)i + 1));
        json_object_set_new(location, "message", message_of(finding->notes[i].message));
        json_array_append_new(related, location);
    }
    return json_pack("{sssssos[o]so}", "ruleId", finding->rule, "level",
                     severity_name(finding->severity), "message", message_of(text->str),
                     "locations", location_of(&finding->place), "relatedLocations", related);
}

static void add_replacement(json_t *result, const char *path, json_t *replacement)
{
    if (!json_object_get(result, "fixes"))
        json_object_set_new(result, "fixes",
                            json_pack("[{sos[{sos[]}]}]", "description",
                                      message_of("Change these lines as `inflight fix` does"),
                                      "artifactChanges", "artifactLocation", artifact_of(path),
                                      "replacements"));
    json_t *fix = json_array_get(json_object_get(result, "fixes"), 0),
           *change = json_array_get(json_object_get(fix, "artifactChanges"), 0);
    json_array_append(json_object_get(change, "replacements"), replacement);
}

/* by_line leads from a line to the result of its first finding. */
static json_t *result_near(GHashTable *by_line, const json_t *replacement)
{
    enum { NEAR_LINES = 4 };
    json_int_t line = json_integer_value(
        json_object_get(json_object_get(replacement, "deletedRegion"), "startLine"));
    json_t *result = NULL;
    for (int distance = 0; !result && distance <= NEAR_LINES; distance++) {
        result = g_hash_table_lookup(by_line, GUINT_TO_POINTER((guint)(line + distance)));
        result = result ? result
                        : g_hash_table_lookup(by_line, GUINT_TO_POINTER((guint)(line - distance)));
    }
    return result;
}

/* An edit that is near no finding, as in a descriptor, goes to the first that has none near. */
static void attach_fixes(json_t *results, const ifl_report *report, const ifl_change *change)
{
    json_auto_t *replacements = sarif_replacements(change);
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL),
                          served = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (size_t i = 0; i < report->finding_count; i++) {
        const ifl_finding *finding = &report->findings[i];
        void *line = GUINT_TO_POINTER(finding->place.line);
        if (finding->fix && g_strcmp0(finding->place.file, change->path) == 0 &&
            !g_hash_table_contains(by_line, line)) {
            g_hash_table_insert(by_line, line, json_array_get(results, i));
            g_ptr_array_add(own, json_array_get(results, i));
        }
    }
    for (size_t i = 0; i < json_array_size(replacements); i++)
        g_hash_table_add(served, result_near(by_line, json_array_get(replacements, i)));
    guint spare = 0;
    while (spare + 1 < own->len && g_hash_table_contains(served, own->pdata[spare]))
        spare++;
    for (size_t i = 0; own->len && i < json_array_size(replacements); i++) {
        json_t *replacement = json_array_get(replacements, i),
               *near = result_near(by_line, replacement);
        add_replacement(near ? near : own->pdata[spare], change->path, replacement);
    }
}

static json_t *tool_of(void)
{
    json_t *rules = json_array();
    const ifl_rule *rule;
    for (size_t i = 0; (rule = ifl_rule_at(i)); i++)
        json_array_append_new(rules, json_pack("{sssoso}", "id", rule->name, "shortDescription",
                                               message_of(rule->summary), "help",
                                               message_of(rule->explanation)));
    return json_pack("{s{ssssso}}", "driver", "name", "inflight", "version", ifl_version(), "rules",
                     rules);
}

static json_t *invocation_of(const ifl_report *report)
{
    json_t *notifications = json_array();
    for (size_t i = 0; i < report->failure_count; i++) {
        const ifl_failure *failure = &report->failures[i];
        json_t *notification =
            json_pack("{ssso}", "level", "error", "message", message_of(failure->message));
        if (failure->file)
            json_object_set_new(notification, "locations",
                                json_pack("[o]", location_of(&(ifl_place){.file = failure->file})));
        json_array_append_new(notifications, notification);
    }
    return json_pack("{sbso}", "executionSuccessful", !report->summary.failed,
                     "toolExecutionNotifications", notifications);
}

void ifl_write_sarif(const ifl_report *report, const ifl_change *changes, size_t change_count,
                     ifl_writer writer)
{
    json_t *results = json_array();
    for (size_t i = 0; i < report->finding_count; i++)
        json_array_append_new(results, result_of(&report->findings[i]));
    for (size_t i = 0; i < report->unchecked_count; i++)
        json_array_append_new(results, result_of(&report->unchecked[i]));
    for (size_t i = 0; i < change_count; i++)
        attach_fixes(results, report, &changes[i]);
    report_json_write(json_pack("{sss[{sos[o]ssso}]}", "version", "2.1.0", "runs", "tool",
                                tool_of(), "invocations", invocation_of(report), "columnKind",
                                "unicodeCodePoints", "results", results),
                      writer);
}
