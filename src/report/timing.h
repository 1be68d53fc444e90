/* The predicted timing of a kernel, as text, as JSON and as a page. */
#pragma once

#include "timing/prediction.h"

#include <jansson.h>

/* Gives the text of a line of source, or NULL. */
typedef struct {
    const char *(*read)(void *context, const source_frame *frame);
    void *context;
} source_reader;

/* The few sentences that come first; each line ends in a line end. */
void timing_append_summary(GString *out, const timing_prediction *prediction);

timing_cause timing_main_cause(const timing_row *row);

/* Why a row waits, as in "the load at 0x00f0"; or "". */
const char *timing_cause_text(const timing_prediction *prediction, const timing_row *row);
void timing_append_timeline(GString *out, const timing_prediction *prediction,
                            source_reader sources);

/* Adds to the document's "kernels" and "timed_regions". */
void timing_add_json(json_t *document, const timing_prediction *prediction, source_reader sources);

/* Takes the document. */
void timing_write_page(json_t *document, ifl_writer writer);
