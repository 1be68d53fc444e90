/*
 * A mangled name gives the types, but for those that depend on a template's arguments. For an
 * extern "C" kernel, plain types are read from the preprocessed text. Only the compiler knows what
 * the others stand for, so it is asked for a kernel with the same parameters and a simple name.
 */
#include "isa/nvidia/ptx/jobs/declaration.h"

#include "base/demangle.h"
#include "cxx/token.h"
#include "isa/nvidia/ptx/jobs/nvcc.h"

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

/* Tells whether the source's spelling of a type is one that run_check_types reads. */
static bool is_plain(const char *type)
{
    return g_regex_match_simple(
        "^((void|bool|((un)?signed )?char|unsigned|(unsigned )?(short|int|long|long long)|"
        "u?int(8|16|32|64)_t|(__)?half|float|double2?|(float|u?int)[24])\\**|size_t)$",
        type, G_REGEX_RAW, 0);
}

/* In the name of a template's instance, Traits<float>::type looks like any nested class. */
static bool is_independent(const char *type)
{
    return !strstr(type, "::") && !strstr(type, "decltype");
}

/* Tells whether a declared type could contradict the value. Only a vector's members are compared.
 */
static bool is_typed(const ifl_value *value)
{
    if (value->kind != IFL_STRUCT)
        return value->kind <= IFL_BUFFER && value->type != IFL_TYPE_RAW;
    bool has_type = false;
    for (size_t i = 0; i < value->member_count; i++) {
        if (value->members[i].kind != IFL_SCALAR || value->members[i].size != value->members->size)
            return false;
        has_type |= value->members[i].type != IFL_TYPE_RAW;
    }
    return has_type;
}

/* Counts the typed arguments whose parameter in a name such as "k(float*, int)" is not known. */
static size_t count_unknown(const char *name, bool (*is_known)(const char *type),
                            const ifl_launch *given)
{
    g_auto(GStrv) types = demangle_split_parameters(name ? name : "", NULL);
    bool is_in_step = g_strv_length(types) == given->argument_count;
    size_t count = 0;
    for (size_t i = 0; i < given->argument_count; i++)
        count += is_typed(&given->arguments[i]) && !(is_in_step && is_known(types[i]));
    return count;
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

/* function is an expression that has the kernel's type. */
static const char *ask_compiler(const job *owner, const kernel_source *source, const char *function,
                                arena *memory)
{
    g_autofree char *text =
        g_strdup_printf("%s\n\n"
                        "template <class... Types> __global__ void " PROBE "(Types...) {}\n"
                        "template <class... Types> void *" PROBE "_of(void (*)(Types...))\n"
                        "{ return (void *)" PROBE "<Types...>; }\n"
                        "void *" PROBE "_address = " PROBE "_of(%s);\n",
                        source->text, function);
    g_autoptr(GBytes) ptx =
        nvcc_make_ptx(owner, &(kernel_source){.path = source->path, .text = text}, NULL);
    g_autoptr(GRegex) entry = g_regex_new("\\.entry (_Z\\d+" PROBE "I\\w+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!ptx || !g_bytes_get_size(ptx) ||
        !g_regex_match_full(entry, g_bytes_get_data(ptx, NULL), (gssize)g_bytes_get_size(ptx), 0, 0,
                            &match, NULL))
        return NULL;
    g_autofree char *symbol = g_match_info_fetch(match, 1);
    return arena_string(memory, symbol);
}

static declaration of_extern_c(const job *owner, const kernel_source *source, const char *name,
                               const ifl_launch *given, arena *memory)
{
    g_autofree char *text = compiler_preprocess_with(&nvcc_compiler, owner, source);
    g_autofree char *types = text ? written_types(text, name) : NULL;
    declaration written = {.symbol = types ? arena_printf(memory, "%s(%s)", name, types) : NULL};
    written.unknown_count = count_unknown(written.symbol, is_plain, given);
    if (!text || !written.unknown_count)
        return written;
    g_autofree char *scope = scope_of(text, name);
    const char *probe =
        ask_compiler(owner, source, arena_printf(memory, "::%s%s", scope, name), memory);
    return probe ? (declaration){.symbol = probe} : written;
}

static declaration of_mangled(const job *owner, const kernel_source *source, const char *symbol,
                              const ifl_launch *given, arena *memory)
{
    const char *name = demangle(memory, symbol);
    /* Only the name of a template's instance starts with the type of its result. */
    bool is_template = g_str_has_prefix(name, "void ");
    declaration named = {.symbol = symbol};
    if (is_template || name == symbol)
        named.unknown_count = count_unknown(name, is_independent, given);
    if (!is_template || !named.unknown_count)
        return named;

    g_autofree char *spelled = replaced(name + strlen("void "), "\\(anonymous namespace\\)::", "");
    size_t start = 0;
    g_strfreev(demangle_split_parameters(spelled, &start));
    /* The list serves for an overloaded name, and the name for a type that cannot be spelled. */
    const char *by_list = arena_printf(memory, "(void (*)%s)0", spelled + start);
    const char *by_name = arena_printf(memory, "::%.*s", (int)start, spelled);
    const char *probe = ask_compiler(owner, source, by_list, memory);
    probe = probe ? probe : ask_compiler(owner, source, by_name, memory);
    return probe ? (declaration){.symbol = probe} : named;
}

declaration declaration_of(const job *owner, const kernel_source *source, const char *symbol,
                           const ifl_launch *given, arena *memory)
{
    return g_str_has_prefix(symbol, "_Z") ? of_mangled(owner, source, symbol, given, memory)
                                          : of_extern_c(owner, source, symbol, given, memory);
}
