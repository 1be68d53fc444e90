#pragma once

#include <inflight/inflight.h>

static inline const char *severity_name(ifl_severity severity)
{
    if (severity == IFL_ERROR)
        return "error";
    return severity == IFL_WARNING ? "warning" : "note";
}
