#include "base/demangle.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* The C++ runtime's demangler, which has no C header. */
char *runtime_demangle(const char *name, char *buffer, size_t *length,
                       int *status) __asm__("__cxa_demangle");

const char *demangle(arena *memory, const char *symbol)
{
    int status;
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
