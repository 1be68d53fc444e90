/* Catalyst's convention: arguments and sizes in constant buffers, and pointers as offsets into
 * UAVs. */
#pragma once

#include "isa/amdgpu/run/kernel.h"
#include "runtime/arguments.h"

/* A buffer's address goes in the unused half of its slot, so that the kernel finds an offset of 0.
 */
enum { CAL_ADDRESS_IN_SLOT = 8 };

/* Constant buffer 0 and the tables of descriptors, in place of a dispatch packet. */
run_inputs cal_make_tables(run_launch *launch, const amd_routine *routine, run_inputs *arguments,
                           unsigned dimensions);

void cal_set_user_registers(const amd_routine *routine, run_wave *wave);

/* What keeps the kernel from running here, or NULL. */
const char *cal_obstacle(const amd_routine *routine);
