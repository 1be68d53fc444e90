/* Global wave sync (GWS): hardware barriers among the waves of different workgroups. */
#pragma once

#include "emu/state.h"

/* Gives a cooperative launch its barriers. As in ROCm, the first awaits one wave of each group. */
void amd_add_gws(run_launch *launch, uint32_t group_count);
