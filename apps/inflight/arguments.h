/* The values of --arg and --symbol, and what the names on the command line stand for. */
#pragma once

#include "spec.h"

/* One --arg or --symbol. */
typedef struct {
    char *name; /* or NULL */
    spec *spec;
    uint64_t address; /* of a variable */
} named_spec;

typedef struct {
    GArray *arguments, *symbols;             /* of named_spec */
    GArray *argument_values, *symbol_values; /* of ifl_value */
    GPtrArray *by_position;                  /* the arguments' specs, in the kernel's order */
    GStringChunk *names;                     /* that have been looked up */

    ifl_stream *stream;
    const ifl_module *module;
    ifl_launch *launch;
    ifl_report *failure; /* of the last name that the library did not find, or NULL */
} argument_list;

/* These complain on failure, or else leave a report in self->failure. */

/* Needs no code, so a mistake shows before a compiler runs. Needs arguments_free either way. */
bool arguments_parse(argument_list *self, char *const *arguments, char *const *symbols);

/* Resolves the references, and gives the launch its arguments and symbols. */
bool arguments_bind(argument_list *self, ifl_stream *stream, const ifl_module *module,
                    ifl_launch *launch);

/* Numbers of a spec, or a variable, or both if a spec gives its first bytes. */
typedef struct {
    const array *numbers;  /* or NULL */
    ifl_referent variable; /* has no address for anything else */
    const char *variable_name;
} argument_memory;

/* path is such as "1", "out" or "desc.0.1". Pointers are followed. option is for messages. */
bool arguments_find(argument_list *self, const char *path, const char *option,
                    argument_memory *found);

/* Has the launch read a variable back. name and the array's data must outlast it. */
void arguments_read_back(argument_list *self, const char *name, const array *into);

/* Tells whether guard_input allows the path for every file that a spec has read. */
bool arguments_allow_output(const argument_list *self, const char *path);

void arguments_free(argument_list *self);
