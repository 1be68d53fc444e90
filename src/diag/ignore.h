/* Comments of the form `inflight: ignore[RULE, ...]`. */
#pragma once

#include "base/text.h"
#include "diag/findings.h"

#define IGNORE_MARK "inflight:"

typedef struct ignore ignore;

struct ignore {
    const char *rule; /* NULL if the comment is malformed */
    ifl_place place;
    const char *silenced; /* the text of that line, which identifies it; NULL if there is none */
    bool used;
    ignore *next; /* for the same line */
};

typedef LIST(ignore *) ignore_list;

/* Adds one for each rule that the comment at mark names. index counts lines from 0. */
void ignore_read(ignore_list *list, const text_file *file, uint32_t index, const char *mark,
                 arena *memory);

/* Tells whether a line of C++ or assembly is one that the comments above it apply to. */
bool ignore_is_code(const char *line);

/* Tells whether it silences a finding with this cause, and remembers that. */
bool ignore_use(ignore *self, const char *cause);

/* Reports it if it is malformed, or unused though its line is live. */
void ignore_report(const ignore *self, bool is_live, findings *found, findings_order order,
                   arena *memory);
