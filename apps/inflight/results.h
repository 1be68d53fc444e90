/* What a run shows of its memory afterwards: --print, --expect and --save. */
#pragma once

#include "arguments.h"
#include "cli.h"

typedef struct {
    char **prints, **expects, **saves; /* as the options give them */
    tolerance allowed;

    GPtrArray *printed, *compared, *saved;
    GString *registers;        /* the rest of --print, for the launch */
    ifl_report *unknown_names; /* why those are no parameters or variables; or NULL */
} result_list;

/* Reads the expected files, and decides that each file may be written. Complains on failure. */
bool results_parse(result_list *self, cli_request *request, const argument_list *arguments);

/* Finds the memory of each. Fails as arguments_find does. */
bool results_bind(result_list *self, argument_list *arguments);

/* After the run. Returns the exit status that they give. */
int results_write(const result_list *self, const cli_request *request, FILE *stream);

void results_free(result_list *self);
