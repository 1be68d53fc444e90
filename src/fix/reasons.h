/* Why the repair of one file has left things as they are. Lines are those of the repaired text. */
#pragma once

#include "base/text.h"

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t line; /* 0 for the whole file */
    const char *message;
} fix_remark;

/* A zeroed one is empty. */
typedef struct {
    GHashTable *by_finding;
    const char *for_all;      /* why no finding was repaired, or NULL */
    LIST(fix_remark) remarks; /* about what is no finding, such as a wait that was not weakened */
    text_moves moves;         /* the one kind of edit that the two texts do not show for certain */
    arena memory;
} fix_reasons;

/* These copy the text, and do nothing if self is NULL. A line's first reason for a family holds. */
void reasons_add(fix_reasons *self, uint32_t line, const char *rule, const char *reason);
void reasons_remark(fix_reasons *self, uint32_t line, const char *message);

/* Returns NULL if none was given. */
const char *reasons_find(const fix_reasons *self, uint32_t line, const char *rule);

void reasons_free(fix_reasons *self);
