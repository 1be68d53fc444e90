#pragma once

#include <inflight/inflight.h>

/* "inserted", "removed", "replaced" or "moved". */
const char *edit_kind_name(ifl_edit_kind kind);
