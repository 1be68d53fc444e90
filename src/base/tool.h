/* Finds and runs the outside programs that we lean on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the path of an LLVM tool under any version suffix or in ROCm's folder, or NULL. */
char *tool_find_llvm(const char *name);

/* Likewise for a tool of the CUDA toolkit. The error says how to install it. */
char *tool_find_cuda(const char *name, GError **error);

/*
 * Runs a program within the limits of time and memory. Returns false if it could not start or was
 * stopped; otherwise succeeded tells its exit status, and messages holds its standard error.
 */
bool tool_run(GPtrArray *arguments, bool *succeeded, char **messages, GError **error);

/* Runs it likewise, with its standard output in a new file. Fails with its first message if it
 * does. */
bool tool_run_into(GPtrArray *arguments, const char *output, GError **error);

/* A private folder for a tool's input and output. Removing it removes the files in it. */
char *scratch_folder_new(GError **error);
void scratch_folder_remove(char *folder);
