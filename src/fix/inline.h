/* Repairs asm statements in rounds, and checks the sources again after each. */
#pragma once

#include "inline/survey.h"

/* Leaves the survey of the repaired sources. repairs gets a count for each listed source. */
void fix_inline(asm_survey *survey, size_t *repairs);
