#pragma once

#include "fix/rounds.h"

extern const fix_repairer amd_repairer;
