/* Sets up the dry runs of a PTX kernel. */
#pragma once

#include "cxx/launches.h"
#include "isa/nvidia/ptx/jobs/input.h"

bool ptx_accesses_shared(const ptx_insn *insn);

/* Whether it may be one side of a race within a warp, not all of which are looked for. */
bool ptx_lanes_may_race(const ptx_insn *insn);

/* Tells whether the code uses shared memory, or an instruction that lanes execute together. */
bool ptx_has_dry_work(const ptx_code *code);

/* The code is linked with its callees. launches are those in the CUDA source, if there is any. */
void ptx_dry_check(const ifl_options *options, const ptx_code *code, const cxx_launches *launches,
                   diagnostic_list *results, ifl_summary *summary);
