/* What the subcommands share. The command line uses only the public header. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>
#include <stdio.h>

enum { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_FAILED = 2 };

int cli_check(char ***arguments);
int cli_fix(char ***arguments);
int cli_run(char ***arguments);
int cli_explain(char ***arguments);
int cli_dis(char ***arguments);
int cli_as(char ***arguments);
int cli_info(char ***arguments);
int cli_rules(char ***arguments);

typedef struct cli_project cli_project;

/* The inputs of a subcommand that reads files, and the options for reading them. */
typedef struct {
    ifl_options options;
    ifl_input *inputs;
    size_t input_count;
    bool json; /* or SARIF: standard output holds one JSON value */
    bool sarif, offers_fixes;
    cli_project *project; /* or NULL */
    bool is_all_excluded;
    /* What the parser filled in. */
    char *target, *kernel, *format, *block, *shared, *cluster;
    char **include_dirs, **defines, **compiler_flags, **paths;
    int wave_size, threads;
    gboolean pedantic, all, strict, deep, no_dry_run, allow_unchecked, no_project, no_baseline;
    char *project_path, *baseline, *new_baseline;
    GHashTable *files_read; /* the set of their paths, once an output is guarded; or NULL */
} cli_request;

typedef struct {
    const char *operands, *summary;
    const GOptionEntry *options; /* its own, or NULL */
    bool many_paths, has_formats;
    bool checks; /* takes the options of check */
    bool runs;   /* but not those for what is left unchecked */
} cli_syntax;

/* Prints what is wrong and returns false. Needs cli_request_free either way. */
bool cli_parse(cli_request *request, const cli_syntax *syntax, char ***arguments);
void cli_request_free(cli_request *request);

/* Reads X[,Y,Z], or nothing if text is NULL. Complains on failure. */
bool cli_parse_sizes(const char *option, const char *text, uint32_t sizes[3]);

/* Prints "inflight: " and the message, with nothing in it that acts on a terminal. */
void cli_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

ifl_writer cli_writer(FILE *stream);
bool cli_wants_color(FILE *stream);

/* For check, fix and run: prints the report, frees it, and gives the exit status. */
int cli_conclude(ifl_report *report, const cli_request *request, FILE *stream);

/* Replaces a file all at once, with its mode, owner, links and attributes. Complains on failure. */
bool cli_save(const char *path, const char *bytes, size_t size);

/* Likewise, but not over what someone else has written since the change was worked out. */
bool cli_save_change(const ifl_change *change, const char *path);

typedef struct {
    const cli_request *request;
    const char *path; /* or "-" */
    bool is_written;
} cli_output;

/* For a job that gives a whole file in one call. */
ifl_writer cli_file_writer(cli_output *out);

/* For dis and info: prints the report's errors and failures, frees it, and gives the exit status.
 */
int cli_finish(ifl_report *report);
