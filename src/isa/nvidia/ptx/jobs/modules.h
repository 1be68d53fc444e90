/*
 * Finds the PTX in text as people keep it: one module, several in a dump of cuobjdump, or blocks of
 * Markdown with prose and prompts round them.
 */
#pragma once

#include "isa/nvidia/ptx/syntax.h"
#include "job/unit.h"

/* A copy of such a text, which its modules share. */
typedef struct {
    char *path;  /* the name to show */
    char *bytes; /* with no byte-order mark, and each line ends with LF or CRLF */
    uint32_t size;
    shared_text *lines; /* made by ptx_file_lines */
} ptx_file;

/* Fails on what is not text. */
ptx_file *ptx_file_new(const char *path, const char *bytes, size_t size, GError **error);
ptx_file *ptx_file_ref(ptx_file *self);
void ptx_file_unref(ptx_file *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ptx_file, ptx_file_unref)

/* The text is split only when a line has to be shown. The lines keep their distances in bytes. */
shared_text *ptx_file_lines(const ptx_file *self);

/* The part of a file that one module has. */
typedef struct {
    ptx_span bytes;
    uint32_t first_line, end_line; /* from 0 */
} ptx_extent;

typedef struct {
    ptx_extent extent;
    bool is_whole_program; /* cuobjdump's heading shows that it was compiled without -rdc */
    LIST(ptx_span) prose;  /* the lines that are no code, and that the parser would stumble on */
} ptx_found_module;

/* A file has at least one module, and each of its lines belongs to one of them. */
typedef LIST(ptx_found_module) ptx_found_modules;

ptx_found_modules ptx_find_modules(const ptx_file *file, arena *memory);

/* Gives the text with blanks in place of any prose. That may be the file's own bytes. */
const char *ptx_module_text(const ptx_file *file, const ptx_found_module *found, arena *memory);
