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

/* A function of PTX, for a target such as "sm_90a", that has been handed to the checks. */
void coverage_note_ptx(job *owner, findings_order order, const char *target, const char *name);

/* SASS that needs a dry run, which only its PTX can have. That is for ptx_target, or for target. */
void coverage_note_sass(job *owner, findings_order order, const char *target,
                        const char *ptx_target, const char *name);

/* Fails a named file of which nothing was analysed, unless the options allow that. */
void coverage_fail_unanalysed(job *owner, const input_file *file, findings_order order,
                              const char *cause);

typedef enum {
    CODE_ONE_OF_SEVERAL, /* among which --target picks */
    CODE_ALONE,          /* machine code that is all of its file */
    CODE_PTX_ALONE,      /* which newer targets run too */
} code_standing;

/* Tells whether to read code for a target, such as "sm_90a" or "gfx90a:xnack-", under --target. */
bool coverage_admits(job *owner, findings_order order, const char *target, code_standing standing);
