/* Failures travel as GError, with a message for the user and an ifl_status as their code. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>

/* These set the error and give false, for `return fail(error, ...)`. */
#define fail_with(error, status, ...)                                                              \
    (g_set_error(error, g_quark_from_static_string("inflight"), status, __VA_ARGS__), false)
#define fail(error, ...) fail_with(error, IFL_STATUS_INVALID, __VA_ARGS__)

/* An error of GLib's own, such as that of a missing file, counts as invalid input. */
static inline ifl_status status_of(const GError *error)
{
    bool is_ours = error->domain == g_quark_from_static_string("inflight");
    return is_ours ? (ifl_status)error->code : IFL_STATUS_INVALID;
}
