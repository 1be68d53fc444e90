/* Reads what a compiler printed, with -v and -H among its options. */
#pragma once

#include "job/compiler.h"

/*
 * Fails if it read a file from outside the project and its own folders. Such a file's text can
 * reach any message, and the code, so neither may then be shown.
 */
bool compiler_kept_in_scope(const job *owner, const kernel_source *source, const char *messages,
                            GError **error);

/* Its first error, as one line to be freed. path is that of the source. */
char *compiler_first_error(const job *owner, const char *path, const char *messages);
