/* What all the nv_add_ functions share as they add steps for one instruction. */
#pragma once

#include "emu/build.h"
#include "isa/nvidia/common/warp.h"

typedef struct {
    run_builder *builder;
    uint32_t mask; /* the register that holds the instruction's lanes: NV_ACTIVE or NV_GUARDED */
    uint32_t rank; /* of the instruction, as paths.h explains */
} nv_emitter;

/* Adds a step that acts on the instruction's lanes. Its sources go in rows; any may be RUN_NONE. */
run_step *nv_add_step(nv_emitter out, run_function *execute, const void *detail, run_value a,
                      run_value b, run_value c);

/* For such a step: reports sources that are in flight or undefined, and gives their taint. */
run_taint nv_examine(run_wave *wave, const run_step *step);

/* A long instruction frees the temporaries that it has taken since a mark by rewinding to it. */
static inline uint32_t nv_mark(const run_builder *builder)
{
    return builder->next_row << 8 |
           (builder->next_uniform - builder->program->first_uniform_temporary);
}

static inline void nv_rewind(run_builder *builder, uint32_t mark)
{
    builder->next_row = mark >> 8;
    builder->next_uniform = builder->program->first_uniform_temporary + (mark & 0xff);
}
