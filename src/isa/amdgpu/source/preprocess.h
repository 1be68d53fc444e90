/* The C preprocessor, run as clang runs it on a .S file. */
#pragma once

#include "isa/amdgpu/source/listing.h"

/* Tells by its name whether clang preprocesses a file. It then takes -D for macros alone. */
bool preprocess_is_implied(const char *path);

/* Tells whether -D gives a number, which the assembler can take as a symbol. */
bool preprocess_define_is_number(const char *define);

/* lines are those of the main file, with their comments. Fails as listing_read, but gives lines. */
bool preprocess_if_needed(listing *self, amd_target target, listing_lines *lines, GError **error);

/* From macros.c: adds -D options. The target may be zeros. */
void macros_add_predefined(GPtrArray *command, amd_target target);

/* From headers.c. */

/* Sets failure if a directive names a FIFO or a device, which the preprocessor would hang on. */
bool headers_refuse_special(listing *self, const listing_lines *lines);

/*
 * Reads each file that the preprocessor's -H has listed among its messages. Returns the name of the
 * first that must not be read, with error set; or NULL.
 */
char *headers_read_listed(listing *self, const char *messages, GError **error);

/* #embed gives a file's bytes as numbers, and -H does not list that file. */
bool headers_use_embed(const text_file *file);
#define EMBED_REFUSAL "#embed is not supported; use .incbin"

/* A header's path as findings give it. */
const char *headers_shown_path(listing *self, const char *name);
