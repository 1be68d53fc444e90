#include "base/demangle.h"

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
