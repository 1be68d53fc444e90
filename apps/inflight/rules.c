#include "cli.h"

static void print_example(const char *heading, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    printf("\n%s:\n\n", heading);
    for (char **line = lines; line[0] && line[1]; line++)
        printf("    %s\n", *line);
}

static void print_cause(const ifl_cause *cause)
{
    printf("%s\n    %s\n    Source: %s\n", cause->name, cause->summary, cause->source);
}

static void print_causes(const ifl_rule *rule)
{
    const ifl_cause *cause;
    const char *heading = "\nCauses:\n\n";
    for (size_t i = 0; (cause = ifl_cause_at(i)); i++) {
        if (!ifl_rule_matches(cause->name, rule->name))
            continue;
        fputs(heading, stdout);
        heading = "";
        print_cause(cause);
    }
}

static int explain(const char *name)
{
    const ifl_cause *cause;
    for (size_t i = 0; (cause = ifl_cause_at(i)); i++) {
        if (g_str_equal(cause->name, name)) {
            print_cause(cause);
            printf("\n`inflight rules %.*s` explains its rule.\n", (int)(strrchr(name, '/') - name),
                   name);
            return EXIT_CLEAN;
        }
    }

    const ifl_rule *rule;
    size_t found = 0;
    for (size_t i = 0; (rule = ifl_rule_at(i)); i++) {
        if (!ifl_rule_matches(rule->name, name) && strcmp(strchr(rule->name, '/') + 1, name) != 0)
            continue;
        printf("%s%s\n\n%s\n\n%s\n", found++ ? "\n" : "", rule->name, rule->summary,
               rule->explanation);
        if (rule->source)
            printf("\nSource: %s\n", rule->source);
        print_causes(rule);
        print_example("Faulty", rule->faulty);
        print_example("Correct", rule->correct);
    }
    if (!found)
        cli_complain("there is no cause, rule or family named %s; `inflight rules` lists them",
                     name);
    return found ? EXIT_CLEAN : EXIT_FAILED;
}

int cli_rules(char ***arguments)
{
    g_autoptr(GOptionContext) parser = g_option_context_new("[NAME]");
    g_autoptr(GError) error = NULL;
    g_option_context_set_summary(parser, "Lists the rules, or explains a cause, a rule or a "
                                         "family, with a faulty and a correct example.");
    if (!g_option_context_parse_strv(parser, arguments, &error) || g_strv_length(*arguments) > 2) {
        cli_complain("%s", error ? error->message : "rules takes one name at most");
        return EXIT_FAILED;
    }
    if ((*arguments)[1])
        return explain((*arguments)[1]);
    const ifl_rule *rule;
    for (size_t i = 0; (rule = ifl_rule_at(i)); i++)
        printf("%-28s %s\n", rule->name, rule->summary);
    return EXIT_CLEAN;
}
