/* The repairs of one file of assembly. Each gives the new text, and fills in what it has done. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>

GBytes *fix_amdgpu(GBytes *text, const ifl_options *options, ifl_change *change);
GBytes *fix_ptx(GBytes *text, const ifl_options *options, ifl_change *change);

static inline uint64_t fix_count_faults(const ifl_report *report)
{
    return report->summary.errors + report->summary.warnings;
}
