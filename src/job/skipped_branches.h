/* The #if branches that a compilation left out, since the user did not choose their target. */
#pragma once

#include "cxx/sharing.h"
#include "job/compiler.h"

/*
 * Counts the file at path as unchecked if one of the uses is in such a branch. unit has been
 * compiled, and is that file or includes it.
 */
void skipped_branches_report(job *owner, const kernel_source *unit, const char *path,
                             findings_order order, const cxx_shared_use *uses, size_t count);
