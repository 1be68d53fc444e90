/* The repairs of one file of assembly. Each gives the new text, and fills in what it did and left.
 */
#pragma once

#include "fix/reasons.h"

#include <inflight/inflight.h>

GBytes *fix_amdgpu(GBytes *text, const ifl_options *options, ifl_change *change,
                   fix_reasons *reasons);
GBytes *fix_ptx(GBytes *text, const ifl_options *options, ifl_change *change, fix_reasons *reasons);

static inline uint64_t fix_count_faults(const ifl_report *report)
{
    return report->summary.errors + report->summary.warnings;
}
