/* Finds and runs the outside programs that we lean on. */
#pragma once

#include "base/limits.h"

#include <glib.h>
#include <stdbool.h>

/* Returns the path of an LLVM tool under any version suffix or in ROCm's folder, or NULL. */
char *tool_find_llvm(const char *name);

/* Likewise for a tool of the CUDA toolkit. The error says how to install it. */
char *tool_find_cuda(const char *name, GError **error);

/*
 * A tool's input and output are files with no name, so however we are stopped, none is left behind.
 * Its arguments can name them thus.
 */
#define TOOL_INPUT "/dev/fd/0"
#define TOOL_OUTPUT "/dev/fd/1"
#define TOOL_OPTIONS "/dev/fd/3"

typedef struct {
    bool succeeded;
    char *output; /* with a NUL after it */
    size_t size;
    char *messages; /* its standard error */
} tool_result;

typedef struct {
    GPtrArray *arguments;
    unsigned seconds;
    const void *input;
    size_t size;
    const char *options; /* what TOOL_OPTIONS holds, or NULL */
    char **environment;  /* NULL for our own */
    bool is_verbose;     /* so that many messages are no sign of a runaway */
    bool is_sealed;      /* it can open TOOL_OUTPUT and hold it, and then no other file */
} tool_call;

/* Runs a program within the limits of time and memory. Fails if it cannot start or is stopped. */
bool tool_make_call(const tool_call *call, tool_result *result, GError **error);

/* The same, for a call with no file of options. */
bool tool_run(GPtrArray *arguments, unsigned seconds, const void *input, size_t size,
              tool_result *result, GError **error);

/* Likewise, and fails with the program's first message if the program does. */
bool tool_convert(GPtrArray *arguments, unsigned seconds, const void *input, size_t size,
                  tool_result *result, GError **error);

void tool_result_free(tool_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tool_result, tool_result_free)
