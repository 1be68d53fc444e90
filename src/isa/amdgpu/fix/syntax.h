/* Applies the advice that check gives on AMD source that does not assemble. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>

/* Gives the text with the slips corrected whose meaning is plain, and adds their number to repairs.
 */
GBytes *fix_syntax(const char *path, GBytes *text, const ifl_options *options, size_t *repairs);
