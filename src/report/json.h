#pragma once

#include <inflight/inflight.h>
#include <jansson.h>

/* Gives null for NULL, and mends what is not UTF-8. */
json_t *report_json_text(const char *text);

/* Takes the value, and writes it with a line end. */
void report_json_write(json_t *value, ifl_writer writer);
