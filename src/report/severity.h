#pragma once

#include <inflight/inflight.h>

static inline const char *severity_name(ifl_severity severity)
{
    return severity == IFL_ERROR ? "error" : severity == IFL_WARNING ? "warning" : "note";
}
