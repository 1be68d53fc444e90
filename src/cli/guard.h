/* Decides, before any work is done, whether an output may be written where its option says. */
#pragma once

#include "cli/cli.h"

typedef enum { OUTPUT_BINARY, OUTPUT_ARRAY, OUTPUT_BASELINE, OUTPUT_SOURCE } output_kind;

/* These complain if the answer is no. */

/* path is none of the request's inputs or their includes, and holds no source. */
bool guard_output(const cli_request *request, const char *path, output_kind kind);

/* For an input that the request does not list. input may be NULL. */
bool guard_input(const char *path, const char *input);

/* A file that was found in a named folder is repaired only if it really lies in one. */
bool guard_repair(const cli_request *request, const char *path);

/* The repaired text may replace source of its own kind or an earlier copy, but no other file. */
bool guard_repaired_copy(const ifl_change *change, const char *path);
