#include "diag/ignore.h"

#include "diag/rules.h"

#include <string.h>

static void add(ignore_list *list, const text_file *file, uint32_t index, const char *rule,
                const char *start, size_t length, arena *memory)
{
    const char *text = file->lines[index];
    ignore added = {.rule = rule,
                    .place = {.file = file->path,
                              .line = index + 1,
                              .column = (uint32_t)(start - text) + 1,
                              .length = (uint32_t)length,
                              .text = text}};
    *LIST_ADD(memory, *list) = arena_copy(memory, &added, sizeof added);
}

void ignore_read(ignore_list *list, const text_file *file, uint32_t index, const char *mark,
                 arena *memory)
{
    const char *word = mark + strlen(IGNORE_MARK) + strspn(mark + strlen(IGNORE_MARK), " \t");
    if (g_ascii_strncasecmp(word, "ignore", strlen("ignore")) != 0)
        return;
    const char *at = word + strlen("ignore");
    at += strspn(at, " \t");
    if (*at != '[' || !strchr(at, ']') || at[1 + strspn(at + 1, ", \t")] == ']') {
        add(list, file, index, NULL, mark, strlen(mark), memory);
        return;
    }
    for (at++; *(at += strspn(at, ", \t")) != ']'; at += strcspn(at, ", \t]")) {
        g_autofree char *rule = g_ascii_strdown(at, (gssize)strcspn(at, ", \t]"));
        add(list, file, index, arena_string(memory, rule), at, strlen(rule), memory);
    }
}

bool ignore_is_code(const char *line)
{
    line += strspn(line, " \t");
    return *line && !g_str_has_prefix(line, "//") && !g_str_has_prefix(line, "/*");
}

bool ignore_use(ignore *self, const char *cause)
{
    bool applies = self->rule &&
                   (ifl_rule_matches(cause, self->rule) || ifl_cause_replaces(cause, self->rule));
    self->used |= applies;
    return applies;
}

void ignore_report(const ignore *self, bool is_live, findings *found, findings_order order,
                   arena *memory)
{
    ifl_finding finding = {
        .rule = rule_name(RULE_UNUSED_IGNORE), .severity = IFL_WARNING, .place = self->place};
    if (!self->rule) {
        finding.message = "this comment names no rule, so it silences nothing";
        finding.fix = "name a rule or a family, as in: inflight: ignore[wait]";
    } else if (!rule_is_known(self->rule)) {
        finding.message = arena_printf(
            memory, "there is no cause, rule or family named %s, so this comment is unused",
            self->rule);
        finding.fix = "`inflight rules` lists the names";
    } else if (!self->used && is_live && !rule_depends_on_launch(self->rule)) {
        finding.message = arena_printf(
            memory, "this ignore comment is unused: its line has no %s finding", self->rule);
        finding.fix = "remove it";
    }
    if (finding.message)
        findings_add(found, order, &finding);
}
