/* mbarriers, as copies see them. Their state is kept beside shared memory, and not in it. */
#pragma once

#include "isa/nvidia/ptx/run/translate.h"
#include "isa/nvidia/ptx/run/warp.h"

/* Reports one that is not set up. Gives NULL if there is none at this shared address. */
ptx_mbarrier *ptx_mbarrier_at(run_wave *wave, const run_insn *insn, unsigned lane,
                              uint32_t address);

uint32_t ptx_signal_of(const ptx_mbarrier *self);

/* The accesses so far with its signal are part of its phase. */
void ptx_complete_bytes(run_wave *wave, ptx_mbarrier *self, uint32_t bytes);

/* In a dry run, for a copy of unknown size: it is taken to bring all that the phase still expects.
 */
void ptx_complete_unknown(run_wave *wave, ptx_mbarrier *self);

/* The shared address that an operand names, in whatever space the instruction gives it. */
run_value ptx_read_shared_address(ptx_translation *self, uint32_t index);
