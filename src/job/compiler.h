/* Compiles CUDA, HIP and OpenCL, each with the compiler of the front end that takes it. */
#pragma once

#include "job/job.h"

/* By the file's name, and where that does not tell, by its text. */
kernel_language compiler_language_of(const job *owner, const char *path, const char *text);

/* Tells whether the name is that of a file which builds compile, such as a .cu, and no header. */
bool compiler_is_unit(const char *path);

/* Gives NULL if no front end compiles the source's language. */
const source_compiler *compiler_for(const job *owner, const kernel_source *source);

/* Hands the job what the source compiles to. An error gives the cause and the remedy. */
bool compiler_load(job *owner, const kernel_source *source, findings_order order, GError **error);

/* Gives the text as the compiler sees it, to be freed; or NULL. */
char *compiler_preprocess(const job *owner, const kernel_source *source);

/* Likewise for a job that loads nothing, such as a launch, and so has no list of front ends. */
char *compiler_preprocess_with(const source_compiler *compiler, const job *owner,
                               const kernel_source *source);

/* The rest is for front ends, to run a compiler that takes the options of gcc. */

/* command frees its words. words ends with NULL. */
void compiler_add_words(GPtrArray *command, const char *const *words);

/* The words for the preprocessor. The user's other flags go to others. */
GPtrArray *compiler_preprocessor_words(const ifl_options *options, const kernel_source *source,
                                       GPtrArray *others);

/* Tells whether one of the user's flags matches a regular expression. */
bool compiler_has_flag(const ifl_options *options, const char *pattern);

/* One way to compile a source. */
typedef struct {
    const job *job;
    const kernel_source *source;
    const char *name; /* of the compiler, for messages */
    const GPtrArray *command;
    const char *options; /* the text of the file TOOL_OPTIONS */
    char **environment;
} compilation;

/* more ends with NULL, and goes before the flags that are there, which may thus override it. */
GBytes *compiler_run(const compilation *self, const char *const *more, GError **error);

/* Tries again with a newer standard of C++ where that may help. */
GBytes *compiler_run_in_any_standard(const compilation *self, GError **error);
