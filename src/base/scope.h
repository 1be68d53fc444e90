/*
 * The files whose text a job may read, and so put into its output. Checked code names other files
 * (.include, #include, .file, a line table), and must not thereby copy a secret into a log.
 *
 * In scope are the named paths, the -I folders, the compilers' own include folders, and the
 * repositories of the working folder and of the named paths, or with no repository those folders
 * themselves. Links are resolved first. docs/limits.md has the rules for users.
 */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>

/* It does not change once it is made, so threads may share it. */
typedef struct read_scope read_scope;

read_scope *scope_new(const ifl_input *inputs, size_t count, const ifl_options *options);
read_scope *scope_ref(const read_scope *self);
void scope_unref(read_scope *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(read_scope, scope_unref)

/*
 * Is false for a path that does not exist. A relative path starts in the working folder.
 * Every reader of a file that code names asks here first, so the file is also noted as an input.
 */
bool scope_allows(const read_scope *self, const char *path);

/* Passes a file that is read without asking to the options' note_input. */
void scope_note_input(const read_scope *self, const char *path);

/* Tells whether the user named this input, even to a job that another has started for one file. */
bool scope_names(const read_scope *self, const char *path);

/* Tells whether there is a file at the path, which would be read if it were in scope. */
bool scope_hides(const read_scope *self, const char *path);

/* A sentence, to be freed, that says why the path is not read and what to pass to have it read. */
char *scope_refusal(const char *path);
