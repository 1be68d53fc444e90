/* Takes one source from its text to an object, or to the errors that stand in the way. */
#pragma once

#include "isa/amdgpu/source/errors.h"

typedef struct {
    const char *path, *bytes;
    size_t size;
    const ifl_options *options;
    image_relocation relocation;
    bool is_named; /* by the user; what is only found in a folder may be for the host */
    const listing_rewrites *rewrites; /* or NULL */
} build_request;

typedef struct {
    listing source;
    assembly assembled;
    trace trace;
    error_list errors; /* in the memory of the listing */
} source_build;

/*
 * Opens object, which starts as zeros. Returns false with error set or with errors in the list; or
 * with neither, for the host's assembly. Needs build_free and image_close either way.
 */
bool build_source(source_build *self, const build_request *request, image *object, GError **error);
void build_free(source_build *self);

/* From advice.c: gives the errors their advice, with only such code as has been seen to assemble.
 */
void build_advise(source_build *self, const build_request *request);
