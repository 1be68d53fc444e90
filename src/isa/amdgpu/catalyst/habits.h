/* AMD's own compiler shipped code that LLVM's rules forbid. In its binaries these are notes. */
#pragma once

#include "analysis/check.h"

void cal_excuse_habits(checker *check);
