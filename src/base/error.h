/* Failures travel as GError, with a message for the user. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets the error and gives false, for `return fail(error, ...)`. */
#define fail(error, ...)                                                                           \
    (g_set_error(error, g_quark_from_static_string("inflight"), 0, __VA_ARGS__), false)
