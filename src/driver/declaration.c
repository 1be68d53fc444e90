#include "driver/declaration.h"

static char *replaced(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    return result ? result : g_strdup("");
}

/* Drops the names and the default values, and spells the rest as a demangler does. */
static char *types_of(const char *parameters)
{
    static const struct {
        const char *pattern, *replacement;
    } steps[] = {
        {"^#.*|__attribute__\\s*\\(\\(\\w+\\)\\)|\\b(const|volatile|__restrict(__)?)\\b", " "},
        {"\\s+", " "},
        {"=[^,]*", ""},
        {"(?<=[\\w>]\\s|[*&])\\s*(?!(?:char|short|int|long|double)\\b)\\w+\\s*(?=[,\\[]|$)", ""},
        {"\\[[^]]*\\](\\[[^]]*\\])*", "*"},
    };
    char *text = g_strdup(parameters);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *before = text;
        text = replaced(before, steps[i].pattern, steps[i].replacement);
    }
    g_autofree char *loose = text;
    return replaced(loose, "\\s+(?=[*&,]|$)", "");
}

const char *declaration_of(const job *owner, const kernel_source *source, const char *name,
                           arena *memory)
{
    g_autofree char *text = compiler_preprocess(owner, source);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\(\\(global\\)\\)[^;{}]*?\\b%s\\s*\\(((?:[^()]++|\\((?1)\\))*)\\)\\s*\\{", escaped);
    g_autoptr(GRegex) definition = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !definition || !g_regex_match(definition, text, 0, &match))
        return NULL;
    g_autofree char *parameters = g_match_info_fetch(match, 1);
    g_autofree char *types = types_of(parameters);
    /* An overload, or one in a namespace, may have the name too. */
    return g_match_info_next(match, NULL) ? NULL : arena_printf(memory, "%s(%s)", name, types);
}
