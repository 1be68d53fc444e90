/* An AMD kernel or fragment as the emulator runs it, and the state that its waves start in. */
#pragma once

#include "emu/state.h"
#include "isa/amdgpu/program.h"

/* The hardware registers, and two places among them that no processor uses. */
enum { AMD_MODE = AMD_HWREG0 + 1, AMD_GDS_WINDOW = AMD_HWREG0 + 61, AMD_CLOCK = AMD_HWREG0 + 62 };

typedef struct {
    run_machine run; /* first, so that a program leads back here */
    amd_machine machine;
    const amd_program *program;
    const amd_routine *routine;
    bool ignores_omod[2]; /* for f32, and for the other sizes */
} amd_kernel;

void amd_kernel_init(amd_kernel *self, const amd_program *program, const amd_routine *routine);

/* Returns false outside the code too. */
bool amd_kernel_decode(const amd_kernel *self, uint32_t address, amd_insn *insn);

/* Updates the wave's rounding and denormal modes after a change to the MODE register. */
void amd_heed_mode(run_wave *wave);
