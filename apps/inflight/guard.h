/* Decides whether an output may be written where its option says. */
#pragma once

#include "cli.h"

typedef enum { OUTPUT_BINARY, OUTPUT_ARRAY, OUTPUT_BASELINE, OUTPUT_SOURCE } output_kind;

/* These complain if the answer is no. */

/*
 * To be asked before the job: path is none of the inputs that the request names, and holds no
 * source. From then on, the request records the files that its jobs read.
 */
bool guard_output(cli_request *request, const char *path, output_kind kind);

/* To be asked just before writing: path is none of those files, whose names macros may make. */
bool guard_files_read(const cli_request *request, const char *path);

/* For an input that the request does not list. input may be NULL. */
bool guard_input(const char *path, const char *input);

/* A file that was found in a named folder is repaired only if it really lies in one. */
bool guard_repair(const cli_request *request, const char *path);

/* In place of guard_files_read for fix -o, which replaces only source of its own kind. */
bool guard_repaired_copy(const cli_request *request, const ifl_change *change, const char *path);
