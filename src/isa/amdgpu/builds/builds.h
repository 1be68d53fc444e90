/*
 * How other builds of a source may differ from the one that was assembled, by way of conditionals
 * and -D. An edit has to be right in all of them.
 */
#pragma once

#include "isa/amdgpu/source/trace.h"

typedef struct {
    uint32_t expansions; /* how many times this build assembled it */
    bool is_in_arm;      /* of a conditional */
    bool varies;         /* it names a symbol whose value depends on the build */
    bool has_more_uses;  /* it is in a macro that code outside this build may call */
} builds_line;

typedef struct amd_builds {
    const listing *source;
    builds_line *lines;                  /* as in the listing */
    LIST(uint32_t) seams;                /* addresses, in order; see builds_has_seam */
    LIST(const char *) unseen;           /* the statements that only other builds have */
    GHashTable *assigned;                /* the names of symbols that are not labels */
    bool may_set_modes;                  /* unseen code may turn on GPR indexing or VSKIP */
    bool may_have_long_hazards;          /* it may have matrix instructions or parameter loads */
    bool may_wait, may_use_m0, may_jump; /* likewise */
    bool has_several_targets;            /* with different instruction sets */
} amd_builds;

amd_builds builds_read(const listing *source, const trace *assembled, arena *memory);
void builds_free(amd_builds *self);

static inline const builds_line *builds_line_of(const amd_builds *self, const listing_line *line)
{
    return &self->lines[line - self->source->lines.items];
}

/* Tells whether other builds may have other code just before an address, or may jump to it. */
bool builds_has_seam(const amd_builds *self, uint32_t address);

/* Tells whether the operands there depend on the build, perhaps through a macro's arguments. */
bool builds_vary_at(const amd_builds *self, const trace_origin *origin);
