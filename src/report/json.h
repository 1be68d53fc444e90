/*
 * Jansson's calls, checked. Jansson gives NULL for text that is not UTF-8 and for want of memory,
 * and then leaves the member out. Here text is mended, and a want of memory is fatal as it is in
 * GLib. Each function takes over the values that it is given.
 */
#pragma once

#include <inflight/inflight.h>
#include <jansson.h>

/*
 * Gives null for NULL, and mends what is not UTF-8. All text that is not our own goes through it.
 */
json_t *report_json_text(const char *text);

/* The nearest integer, or null for NaN and what is too large. */
json_t *report_json_rounded(double number);

json_t *report_json_pack(const char *format, ...);
void report_json_set(json_t *object, const char *key, json_t *value);
void report_json_merge(json_t *object, json_t *more);
void report_json_append(json_t *array, json_t *value);

/* Gives text for g_free. */
char *report_json_dump(json_t *value, size_t flags);

/* Writes ASCII only, so that nothing in it can act on a terminal; and a line end. */
void report_json_write(json_t *value, ifl_writer writer);
