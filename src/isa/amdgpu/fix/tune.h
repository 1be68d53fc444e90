#pragma once

#include "fix/rounds.h"

/* Weakens waits and hoists loads, as far as the options ask for that and it is safe. */
void fix_tune(fix_file *file, fix_version *kept);
