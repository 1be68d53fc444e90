/* Explanations of asm statements, as text and as JSON. */
#include "report/explanation.h"

#include "base/text.h"
#include "report/json.h"

enum { WIDTH = 96 };

/* Appends a label and words, wrapped under one another. */
static void append_wrapped(GString *out, const char *label, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t indent = strlen(label), column = indent;
    g_string_append(out, label);
    for (char **word = words; *word; word++) {
        if (column > indent && column + strlen(*word) >= WIDTH) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        g_string_append(out, column > indent ? " " : "");
        text_append_visible(out, *word);
        column += strlen(*word) + 1;
    }
    g_string_append_c(out, '\n');
}

static void append_phrases(GString *out, const char *label, const asm_phrases *phrases)
{
    g_autoptr(GString) joined = g_string_new(phrases->count ? "" : "nothing");
    for (size_t i = 0; i < phrases->count; i++)
        g_string_append_printf(joined, "%s%s", i ? ", " : "", phrases->items[i]);
    append_wrapped(out, label, joined->str);
}

static void append_freedom(GString *out, const asm_freedom *freedom)
{
    const asm_tool *only = NULL;
    size_t able = 0;
    for (const asm_tool *tool = freedom->tools; tool < freedom->tools + freedom->tool_count;
         tool++) {
        able += tool->may;
        only = tool->may ? tool : only;
    }
    g_string_append_printf(out, "\n%s ", freedom->question);
    if (able == 1)
        g_string_append_printf(out, "Yes, by %s.\n", only->name);
    else
        g_string_append(out, freedom->may ? "Yes.\n" : "No.\n");
    append_wrapped(out, "  Promised: ", freedom->promised);
    if (!freedom->tool_count)
        append_wrapped(out, "  Today:    ", freedom->observed);
    for (const asm_tool *tool = freedom->tools; tool < freedom->tools + freedom->tool_count;
         tool++) {
        g_autofree char *label =
            g_strdup_printf("  %s:%*s", tool->name, 9 - (int)strlen(tool->name), "");
        append_wrapped(out, label, tool->observed);
    }
}

static void append_example(GString *out, const asm_example *example)
{
    g_auto(GStrv) lines = g_strsplit(example->code, "\n", -1);
    g_string_append_printf(out, "\n%s\n", example->introduction);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "    %s\n", *line);
    append_wrapped(out, "", example->outcome);
}

static const char *volatility_of(const asm_explanation *self)
{
    if (self->is_volatile_implied)
        return "volatile (it has no outputs)";
    return self->is_volatile ? "volatile" : "not volatile";
}

void explanation_append(GString *out, const asm_explanation *self)
{
    g_auto(GStrv) lines = g_strsplit_set(self->template_text, "\r\n", -1);
    text_append_visible(out, self->place.file);
    g_string_append_printf(out, ":%u:%u: asm statement (%s)\n", self->place.line,
                           self->place.column, self->language);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line)) {
            text_append_visible(g_string_append(out, "    "), *line);
            g_string_append_c(out, '\n');
        }
    }

    g_string_append_printf(out, "\nDeclared: %s, %s\n", volatility_of(self),
                           self->has_memory ? "with \"memory\"" : "without \"memory\"");
    if (self->trouble) {
        append_wrapped(out, "Its template is unchecked: ", self->trouble);
    } else {
        append_phrases(out, "Reads:    ", &self->reads);
        append_phrases(out, "Writes:   ", &self->writes);
        append_phrases(out, "Orders:   ", &self->orders);
    }

    for (const asm_freedom *next = self->freedoms; next < self->freedoms + ASM_FREEDOMS; next++) {
        append_freedom(out, next);
    }
    for (size_t i = 0; i < ASM_ALTERNATIVES; i++) {
        g_string_append_printf(out, "\n%s:\n", self->alternatives[i].change);
        append_wrapped(out, "  ", self->alternatives[i].outcome);
    }
    for (size_t i = 0; i < self->remarks.count; i++)
        append_wrapped(g_string_append_c(out, '\n'), "", self->remarks.items[i]);
    if (self->example.code)
        append_example(out, &self->example);

    if (self->findings.count)
        g_string_append(out, "\n`inflight check --pedantic` reports:\n");
    else if (!self->trouble)
        g_string_append(out, "\n`inflight check --pedantic` reports nothing here.\n");
    for (size_t i = 0; i < self->findings.count; i++)
        append_wrapped(out, "  - ", self->findings.items[i]);
}

static json_t *phrases_in_json(const asm_phrases *phrases)
{
    json_t *array = json_array();
    for (size_t i = 0; i < phrases->count; i++)
        report_json_append(array, report_json_text(phrases->items[i]));
    return array;
}

static json_t *tools_in_json(const asm_freedom *freedom)
{
    json_t *tools = json_object();
    for (const asm_tool *tool = freedom->tools; tool < freedom->tools + freedom->tool_count; tool++)
        report_json_set(tools, tool->name,
                        report_json_pack("{sb so}", "may", tool->may, "today",
                                         report_json_text(tool->observed)));
    return tools;
}

static json_t *example_in_json(const asm_example *example)
{
    if (!example->code)
        return json_null();
    return report_json_pack("{ss ss}", "code", example->code, "outcome", example->outcome);
}

json_t *explanation_in_json(const asm_explanation *self)
{
    json_t *freedoms = json_object(), *alternatives = json_array();
    for (const asm_freedom *next = self->freedoms; next < self->freedoms + ASM_FREEDOMS; next++)
        report_json_set(freedoms, next->key,
                        report_json_pack("{sb so so so}", "may", next->may, "promised",
                                         report_json_text(next->promised), "today",
                                         report_json_text(next->observed), "tools",
                                         tools_in_json(next)));
    for (size_t i = 0; i < ASM_ALTERNATIVES; i++)
        report_json_append(
            alternatives,
            report_json_pack("{so so}", "change", report_json_text(self->alternatives[i].change),
                             "outcome", report_json_text(self->alternatives[i].outcome)));
    return report_json_pack(
        "{so sI sI ss so so sb sb so so so so so so so so}", "file",
        report_json_text(self->place.file), "line", (json_int_t)self->place.line, "column",
        (json_int_t)self->place.column, "language", self->language, "template",
        report_json_text(self->template_text), "unchecked", report_json_text(self->trouble),
        "volatile", self->is_volatile, "memory", self->has_memory, "reads",
        phrases_in_json(&self->reads), "writes", phrases_in_json(&self->writes), "orders",
        phrases_in_json(&self->orders), "freedoms", freedoms, "alternatives", alternatives,
        "remarks", phrases_in_json(&self->remarks), "example", example_in_json(&self->example),
        "findings", phrases_in_json(&self->findings));
}
