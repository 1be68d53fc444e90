/* An AMD kernel or fragment as the emulator runs it, and the state that its waves start in. */
#pragma once

#include "emu/state.h"
#include "isa/amdgpu/program.h"
#include "isa/amdgpu/run/cache_bits.h"

/* The hardware registers, and two places among them that no processor uses. */
enum { AMD_MODE = AMD_HWREG0 + 1, AMD_GDS_WINDOW = AMD_HWREG0 + 61, AMD_CLOCK = AMD_HWREG0 + 62 };

/* Only a kernel in which other waves could tell has these. They are for global memory. */
enum { AMD_LOAD_TRACK = AMD_TRACK_COUNT, AMD_FLAT_MEMORY_TRACK, AMD_SCALAR_STORE_TRACK };

typedef struct {
    run_machine run; /* first, so that a program leads back here */
    amd_machine machine;
    const amd_program *program;
    const amd_routine *routine;
    const amd_cache_model *caches;
    bool is_split;        /* the waves of a workgroup may be on different CUs */
    bool ignores_omod[2]; /* for f32, and for the other sizes */
} amd_kernel;

void amd_kernel_init(amd_kernel *self, const amd_program *program, const amd_routine *routine);

static inline const amd_kernel *amd_kernel_of(const run_wave *wave)
{
    return (const amd_kernel *)run_machine_of(wave);
}

/* Returns false outside the code too. */
bool amd_kernel_decode(const amd_kernel *self, uint32_t address, amd_insn *insn);

/* Updates the wave's rounding and denormal modes after a change to the MODE register. */
void amd_heed_mode(run_wave *wave);
