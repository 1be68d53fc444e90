#include "base/demangle.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* The C++ runtime's demangler, which has no C header. */
char *runtime_demangle(const char *name, char *buffer, size_t *length,
                       int *status) __asm__("__cxa_demangle");

/* With -rdc, a static name in CUDA comes after __nv_static_, a length, and so many characters. */
static const char *without_unit_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(symbol, prefix))
        return symbol;
    char *rest;
    guint64 length = g_ascii_strtoull(symbol + strlen(prefix), &rest, 10);
    return length < strlen(rest) && length + 2 < strlen(rest) ? rest + length + 2 : symbol;
}

const char *demangle(arena *memory, const char *symbol)
{
    int status;
    symbol = without_unit_prefix(symbol);
    char *name =
        strncmp(symbol, "_Z", 2) == 0 ? runtime_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *kept = name ? arena_string(memory, name) : symbol;
    free(name);
    return kept;
}

const char *demangle_briefly(arena *memory, const char *symbol)
{
    static const char unnamed[] = "(anonymous namespace)::";
    const char *name = demangle(memory, symbol);
    name += g_str_has_prefix(name, "void ") ? strlen("void ") : 0;
    for (const char *inner; (inner = strstr(name, unnamed)) && inner <= name + strcspn(name, "<(");)
        name = inner + strlen(unnamed);
    return arena_slice(memory, name, strcspn(name, "<("));
}

bool demangle_is_named(const char *symbol, const char *wanted)
{
    if (strcmp(symbol, wanted) == 0)
        return true;
    arena memory = {0};
    const char *name = demangle(&memory, symbol);
    if (g_str_has_prefix(name, "void ") && !g_str_has_prefix(wanted, "void "))
        name += strlen("void ");
    bool is_named = g_str_has_prefix(name, wanted) && strchr("(<", name[strlen(wanted)]);
    arena_free(&memory);
    return is_named;
}

char **demangle_split_parameters(const char *name, size_t *start)
{
    GPtrArray *types = g_ptr_array_new();
    size_t end = g_str_has_suffix(name, ")") ? strlen(name) - 1 : 0;
    for (size_t at = end, depth = 0; at-- > 0;) {
        if (!depth && strchr("(,", name[at])) {
            g_ptr_array_insert(types, 0, g_strstrip(g_strndup(name + at + 1, end - at - 1)));
            end = at;
            if (name[at] == '(')
                break;
        } else if (strchr(")>]}", name[at])) {
            depth++;
        } else if (depth && strchr("(<[{", name[at])) {
            depth--;
        }
    }
    if (start)
        *start = end;
    g_ptr_array_add(types, NULL);
    return (char **)g_ptr_array_free(types, FALSE);
}
