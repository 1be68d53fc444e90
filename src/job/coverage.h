/*
 * What became of each file's GPU code. Loaders tell it what they analysed, passed over or could not
 * read, from any thread. At the end, each file that falls short gets a line for each cause.
 */
#pragma once

#include "job/job.h"

coverage *coverage_new(const file_list *files);

/* Reports what is unchecked, and frees the job's coverage. */
void coverage_conclude(job *owner);

/* Some of the file's GPU code has been analysed. */
void coverage_note_analysed(job *owner, findings_order order);

/* Some could not be. The cause is a whole message, which also gives the remedy. */
void coverage_note_unread(job *owner, findings_order order, const char *cause);

/* The file was read for the target that it names, which is not that of the options. */
void coverage_note_own_target(job *owner, findings_order order);

/* A function of portable code, for a target, that has been handed to the checks. */
void coverage_note_portable(job *owner, findings_order order, const char *target, const char *name);

/*
 * Machine code that needs a dry run, which only the portable code that it was made from can have.
 */
typedef struct {
    const char *name;
    const char *target, *portable_target; /* the portable code may be for either */
    const char
        *message; /* a constant, which follows "2 kernels (a, b) " if there is no such code */
} portable_need;

void coverage_note_portable_need(job *owner, findings_order order, portable_need need);

/* Fails a named file of which nothing was analysed, unless the options allow that. */
void coverage_fail_unanalysed(job *owner, const input_file *file, findings_order order,
                              const char *cause);

/* Tells whether to read code for a target under --target. */
bool coverage_admits(job *owner, findings_order order, const char *target, code_standing standing);
