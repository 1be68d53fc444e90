/* Reads the files that options name, and tells what kind they are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* So long may the other end of a named pipe take to be opened. */
enum { CLI_PIPE_WAIT_MS = 3000 };

/* Gives all of a file or a pipe with a NUL after it, to be freed. Complains on failure. */
char *cli_read(const char *path, size_t *size);

/* endings are choices such as "s|ptx". Letter case does not matter. */
bool cli_has_ending(const char *path, const char *endings);

/* Tells words and lines from binary numbers, in UTF-8, UTF-16 or a code page. */
bool cli_is_text(const char *bytes, size_t size);
