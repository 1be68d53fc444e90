/* Turns the paths that the user gave into the files to read. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <inflight/inflight.h>

typedef struct {
    ifl_input input;
    uint64_t size;
    bool named; /* by the user, and not merely found in a folder */
    bool is_standard_input;
    const char *trouble; /* why it cannot be read, or NULL */
} input_file;

typedef LIST(input_file) file_list;

typedef struct code_reader code_reader;

/* What the ending of a file's name says of it. */
typedef enum {
    NAMED_OTHER,
    NAMED_ASSEMBLY, /* for one of several machines, and never C++ */
    NAMED_LANGUAGE, /* the ending is that of one language, so the contents are not asked */
    NAMED_LISTING,  /* it may be one, though other programs use the ending too */
    NAMED_CXX,
    NAMED_INCLUDE, /* of C++ or of assembly */
    NAMED_GPU_BINARY,
    NAMED_ANY_BINARY, /* which may as well be for the host */
} name_kind;

typedef struct {
    const char *ending;
    name_kind kind;
} name_ending;

/* endings ends with zeros, or is NULL. */
name_kind files_kind_among(const name_ending *endings, const char *path);

/* By the endings that all share, and those of the readers, which end with NULL. */
name_kind files_kind_by_name(const code_reader *const *readers, const char *path);

/* Folders are walked in the order of their names. A file that two names lead to is listed once. */
file_list files_list(const code_reader *const *readers, const ifl_input *inputs, size_t count,
                     const ifl_options *options, arena *memory);

/* It can be mapped, and read again by its name. */
static inline bool files_is_on_disk(const input_file *file)
{
    return file->size && !file->input.data;
}

GBytes *files_read(const input_file *file, GError **error);

/* The options for one file of source, which may have a target of its own. */
ifl_options files_options(const ifl_options *options, const char *path);
