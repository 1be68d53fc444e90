/* The files that a team commits: the project file and the baseline. docs/ci.md describes both. */
#pragma once

#include "cli.h"

#include <jansson.h>

enum { TEAM_FILE_VERSION = 1 };

/* Gives NULL if the text is not JSON. error may be NULL. */
json_t *team_parse(const char *text, size_t size, json_error_t *error);

/* Reads a JSON object whose version we know. Complains and gives NULL on failure. */
json_t *team_file_read(const char *path);

/* The absolute path of the folder that holds a file. */
char *team_folder_of(const char *path);

/* The way from an absolute folder to a path, with ".." where needed. */
char *team_relative_path(const char *folder, const char *path);

/* Finds and reads the project file, and fills in what the options left open. Complains. */
bool project_apply(cli_request *request, bool excludes);
void project_revise(cli_project *self, ifl_report *report);
/* NULL if there is no project. */
const char *project_path(const cli_project *self);
void project_free(cli_project *self);

/* These take the errors and warnings of the baseline out of the report. They complain. */
bool baseline_apply(const char *path, ifl_report *report);
bool baseline_write(const char *path, ifl_report *report);

/* Writes SARIF, with the repairs of `inflight fix` if the request asks for them. */
void cli_write_sarif(const ifl_report *report, const cli_request *request, FILE *stream);
