/* Recognises the typos that people make in their first AMD assembly, and shows the right form. */
#pragma once

#include "isa/amdgpu/source/errors.h"

/* The set of names that the source or -D gives a meaning, and that are therefore no typos. */
GHashTable *hints_defined_names(listing *source);

/* Corrects the statement as it is written. Nothing here knows that the result assembles. */
void hints_add(source_error *error, GHashTable *defined, arena *memory);
