/* Repairs asm statements in rounds, and checks the sources again after each. */
#pragma once

#include "fix/reasons.h"
#include "inline/survey.h"

/* Leaves the survey of the repaired sources. The arrays have an item for each listed source. */
void fix_inline(asm_survey *survey, size_t *repairs, fix_reasons *reasons);
