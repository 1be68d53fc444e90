/* Accesses outside every buffer. */
#pragma once

#include "emu/memory/access.h"

/* Reports those, and leaves in the access the lanes that lie in the region. */
void run_clip_to_region(run_wave *wave, run_access *access, uint32_t high, const uint32_t *offsets);
