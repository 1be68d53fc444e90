/* Decides which dry runs a kernel gets in a check, and which of their findings stand. */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/amdgpu/mapping.h"
#include "job/launches.h"

typedef struct {
    const ifl_options *options;
    const amd_input *module;
    const image_mapping *image;
    const amd_routine *routine;
    const ir_function *graph;
    const cxx_launches *launches; /* in the HIP source, if there is any */
} dry_subject;

/* Tells whether the kernel asks for LDS, in its descriptor or through an argument. */
bool dry_declares_lds(const amd_routine *kernel);

/* Tells whether a kernel may use LDS or barriers. This needs no image. */
bool dry_has_work(const dry_subject *subject);

/* Gives NULL if no instruction plainly accesses LDS. */
const ir_insn *dry_first_access(const ir_function *graph);

/*
 * These add to the results, and to the summary's counts of the dry run. The first gives how many
 * bytes of LDS the kernel was seen to use.
 */
uint32_t dry_check(const dry_subject *subject, diagnostic_list *results, ifl_summary *summary);

/* Runs the code as `run` would, with the lane number in v0, to tell how much LDS it needs. */
void dry_check_fragment(const dry_subject *subject, diagnostic_list *results, ifl_summary *summary);
