/*
 * What the loading needs of a front end: how to know its files, targets and binaries, and how to
 * make units of them. A loader hands each unit to the job's visitor.
 */
#pragma once

#include "container/bundle.h"
#include "job/files.h"
#include "job/unit.h"

/* Some code to load: a whole file of text, or a part of a binary. */
typedef struct {
    const char *path; /* of the file that the user knows */
    findings_order order;
    const uint8_t *bytes; /* which last only as long as the call; see code_unit_hold */
    size_t size;
    const input_file *file; /* if it is a whole file of text */
    size_t number;          /* among the parts of its container, from 0 */
    bool is_embedded;       /* its file has more in it */
    bool is_one_of_several; /* so that --target picks */
    uint64_t progress;   /* its share of the job's; a loader that reports that itself zeroes it */
    const void *details; /* from a loader that hands it on, as the format's header says; or NULL */
} code_part;

typedef struct {
    const part_format *format;
    /* An error becomes a failure of the part. It is NULL for a format that is_unfinished. */
    bool (*load)(job *owner, code_part *part, GError **error);
} part_loader;

typedef struct {
    const input_file *file;
    name_kind kind;
    bool has_own_ending; /* one of those of the reader that is asked */
    const char *bytes;
    size_t size;
    bool is_binary;
    /* The start of the text, with no colour codes; "" where the name leaves no doubt. */
    const char *start;
} text_sample;

/* A file of text goes to the reader with the strongest claim. */
typedef enum {
    CLAIM_NONE,
    CLAIM_FALLBACK, /* unless it looks like C++ */
    CLAIM_POSSIBLE,
    CLAIM_LIKELY,
    CLAIM_CERTAIN, /* even if it has the name of a binary */
} text_claim;

typedef enum {
    CODE_ONE_OF_SEVERAL, /* among which --target picks */
    CODE_ALONE,          /* machine code that is all of its file */
    CODE_PORTABLE_ALONE, /* which newer targets run too */
} code_standing;

/* The targets of one maker. Front ends may share it. */
typedef struct {
    /* May set an error that lists the names which it does know. */
    bool (*knows)(const char *name, GError **error);
    /* Tells whether code for the target own is what --target asks for. It knows both names. */
    bool (*suits)(const char *own, const char *asked, code_standing standing);
} target_scheme;

typedef enum { LANGUAGE_CUDA, LANGUAGE_HIP, LANGUAGE_OPENCL, LANGUAGE_COUNT } kernel_language;

/* Makes a front end's code of kernel source. */
typedef struct {
    bool compiles[LANGUAGE_COUNT];
    const char *builtin_prefix; /* of functions that only this compiler has, or NULL */
    /* One for each step at which source commonly changes by #if. Ends with NULL. */
    const char *const *other_targets;

    /* Tells whether the source is compiled for a default, since no option names a target. */
    bool (*guesses_target)(const job *owner, const kernel_source *source);
    GBytes *(*preprocess)(const job *owner, const kernel_source *source); /* NULL on failure */
    /* An error gives the cause and the remedy, and quotes nothing from outside the project. */
    bool (*load)(job *owner, const kernel_source *source, findings_order order, GError **error);
} source_compiler;

/* How to know its code inside a string, a template or LLVM IR; see job/unread.h. */
typedef struct {
    const char *ending;  /* of the file that such code should be saved in */
    const char *keyword; /* which every kernel has */
    const char *kernel; /* a regular expression for a kernel's definition, which captures nothing */
    const char *triple; /* in LLVM IR, the start of its triple */
    const char *convention; /* and the calling convention of its kernels */
    const char *last_insn;  /* of a kernel, by which a fragment is known; or NULL */
} code_signs;

/* All but the first member may be zero. */
struct code_reader {
    const frontend *frontend;
    const target_scheme *targets;
    const name_ending *endings; /* ends with zeros */
    bool is_portable;           /* its code is not machine code, and a driver compiles it */

    text_claim (*claim)(const job *owner, const text_sample *sample);
    /*
     * Adds a failure itself if it cannot read the file, and tells whether the file counts as read.
     */
    bool (*load_text)(job *owner, code_part *text);
    /* For code that tools print together with another reader's, into one file. */
    bool (*is_in_dump)(const char *bytes, size_t size);

    const part_loader *parts; /* ends with zeros */
    const source_compiler *compiler;
    const code_signs *signs;
};
