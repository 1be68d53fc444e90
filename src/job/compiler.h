/* Compiles kernel source: CUDA with nvcc, and HIP and OpenCL with clang. */
#pragma once

#include "job/job.h"

typedef enum { LANGUAGE_CUDA, LANGUAGE_HIP, LANGUAGE_OPENCL } kernel_language;

/* Is told of each kernel that the compiler made, and of the line that declares it, if known. */
typedef struct {
    void (*hear)(void *context, const char *symbol, const char *file, uint32_t line);
    void *context;
} kernel_listener;

typedef struct {
    const char *path, *text;
    bool is_on_disk;
    const kernel_listener *listener; /* or NULL */
    const char *target;              /* in place of the options', or NULL */
} kernel_source;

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
