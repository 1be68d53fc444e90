/* Applies the advice that check gives on AMD source that does not assemble. */
#pragma once

#include "fix/rounds.h"

/* Gives the text with the typos corrected whose meaning is plain, and their number. */
fix_version fix_syntax(fix_file *file, GBytes *text);
