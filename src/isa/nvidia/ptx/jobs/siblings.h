/* The modules of one fat binary or dump mostly hold the same kernels, each for another target. */
#pragma once

#include "analysis/check.h"
#include "isa/nvidia/ptx/program.h"
#include "job/job.h"

typedef struct ptx_input ptx_input;
typedef struct ptx_siblings ptx_siblings;

ptx_siblings *ptx_siblings_new(void);
ptx_siblings *ptx_siblings_ref(ptx_siblings *self);
void ptx_siblings_unref(ptx_siblings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ptx_siblings, ptx_siblings_unref)

/* Starts on a module. Returns false if an earlier one differs from it only in its target. */
bool ptx_siblings_add(ptx_siblings *self, const char *text);

/* Counts a finding, and tells whether an earlier module had it too. self may be NULL. */
bool ptx_siblings_had(ptx_siblings *self, const ptx_program *program, const diagnostic *diag);
