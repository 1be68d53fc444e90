/* Checks what a kernel's file says of it, as against what its code does. */
#pragma once

#include "driver/load.h"

/* Reports a size that two places give differently. */
void settings_check(checker *check, const module *loaded, const amd_routine *kernel);
