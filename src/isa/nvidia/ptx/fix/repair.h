#pragma once

#include "fix/rounds.h"

extern const fix_repairer ptx_repairer;
