/* Compiles kernel source: CUDA with nvcc, and HIP and OpenCL with clang. */
#pragma once

#include "job/job.h"

typedef enum { LANGUAGE_CUDA, LANGUAGE_HIP, LANGUAGE_OPENCL } kernel_language;

/* By the file's name, and where that does not tell, by its text. */
kernel_language compiler_language_of(const char *path, const char *text);

/* Tells whether the name is that of a file which builds compile, such as a .cu, and no header. */
bool compiler_is_unit(const char *path);

/* Tells whether the source is compiled for our default, since no option names a target for it. */
bool compiler_guesses_target(const job *owner, const kernel_source *source);

/* An error gives the cause and the remedy, and quotes nothing from outside the project. */
GBytes *compiler_make_ptx(const job *owner, const kernel_source *source, GError **error);
GBytes *compiler_make_amd_object(const job *owner, const kernel_source *source, GError **error);

/* Gives the text as the compiler sees it, to be freed; or NULL. */
char *compiler_preprocess(const job *owner, const kernel_source *source);
