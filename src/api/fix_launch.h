/* The check that ifl_fix makes of each version of a text when it is given a launch. */
#pragma once

#include "fix/rounds.h"

/* Runs options->launch on a new device, and leaves the host's memory as it found it. */
fix_checker fix_run_launch;
