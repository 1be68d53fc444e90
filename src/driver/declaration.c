/*
 * Plain types are read from the preprocessed text. Only the compiler knows what a typedef stands
 * for, so there it is asked for a kernel with the same parameters and a mangled name.
 */
#include "driver/declaration.h"

#include "cxx/declaration.h"

#define PROBE "inflight_probe"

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

/* Gives NULL unless the text defines just one kernel of that name. */
static char *written_types(const char *text, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\(\\(global\\)\\)[^;{}]*?\\b%s\\s*\\(((?:[^()]++|\\((?1)\\))*)\\)\\s*\\{", escaped);
    g_autoptr(GRegex) definition = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!definition || !g_regex_match(definition, text, 0, &match))
        return NULL;
    g_autofree char *parameters = g_match_info_fetch(match, 1);
    /* An overload, or one in a namespace, may have the name too. */
    return g_match_info_next(match, NULL) ? NULL : types_of(parameters);
}

static bool are_plain(const char *types)
{
    const char *end = types + strlen(types);
    for (cxx_token token; types = cxx_lex(types, end, &token), token.kind;)
        if (token.kind == CXX_WORD && !cxx_type_is_plain((cxx_range){&token, &token + 1}))
            return false;
    return true;
}

/* The namespaces round the kernel's first declaration, as "a::b::". */
static char *scope_of(const char *text, const char *name)
{
    GString *scope = g_string_new(NULL);
    g_autoptr(GArray) outer_lengths = g_array_new(FALSE, FALSE, sizeof(size_t));
    const char *end = text + strlen(text);
    bool is_kernel = false, is_namespace = false;
    size_t length = 0; /* of the scope, less a namespace whose brace is yet to come */
    for (cxx_token token; text = cxx_lex(text, end, &token), token.kind;) {
        if (is_kernel && cxx_is(&token, name))
            break;
        if (is_namespace && token.kind == CXX_WORD && !g_str_has_prefix(token.text, "__attr"))
            g_string_append_printf(scope, "%.*s::", (int)token.length, token.text);
        is_kernel |= cxx_is(&token, "global");
        is_namespace = cxx_is(&token, "namespace") || (is_namespace && !cxx_is_mark(&token, '('));
        if (cxx_is_mark(&token, '{')) {
            g_array_append_val(outer_lengths, length);
            length = scope->len;
        } else if (cxx_is_mark(&token, '}') && outer_lengths->len) {
            length = g_array_index(outer_lengths, size_t, outer_lengths->len - 1);
            g_array_set_size(outer_lengths, outer_lengths->len - 1);
        } else if (!cxx_is_mark(&token, ';')) {
            continue;
        }
        g_string_truncate(scope, length);
        is_kernel = is_namespace = false;
    }
    return g_string_free(scope, FALSE);
}

static const char *ask_compiler(const job *owner, const kernel_source *source, const char *scope,
                                const char *name, arena *memory)
{
    g_autofree char *text =
        g_strdup_printf("%s\n\n"
                        "template <class... Types> __global__ void " PROBE "(Types...) {}\n"
                        "template <class... Types> void *" PROBE "_of(void (*)(Types...))\n"
                        "{ return (void *)" PROBE "<Types...>; }\n"
                        "void *" PROBE "_address = " PROBE "_of(::%s%s);\n",
                        source->text, scope, name);
    g_autoptr(GBytes) ptx =
        compiler_make_ptx(owner, &(kernel_source){.path = source->path, .text = text}, NULL);
    g_autoptr(GRegex) entry = g_regex_new("\\.entry (_Z\\d+" PROBE "I\\w+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!ptx || !g_bytes_get_size(ptx) ||
        !g_regex_match_full(entry, g_bytes_get_data(ptx, NULL), (gssize)g_bytes_get_size(ptx), 0, 0,
                            &match, NULL))
        return NULL;
    g_autofree char *symbol = g_match_info_fetch(match, 1);
    return arena_string(memory, symbol);
}

const char *declaration_of(const job *owner, const kernel_source *source, const char *name,
                           arena *memory)
{
    g_autofree char *text = compiler_preprocess(owner, source);
    g_autofree char *types = text ? written_types(text, name) : NULL;
    if (text && !(types && are_plain(types))) {
        g_autofree char *scope = scope_of(text, name);
        const char *symbol = ask_compiler(owner, source, scope, name, memory);
        if (symbol)
            return symbol;
    }
    return types ? arena_printf(memory, "%s(%s)", name, types) : NULL;
}
