/* What a value is, in terms that hold throughout a thread's life: arguments, ids and numbers. */
#pragma once

#include "base/text.h"

/* Memory that a kernel is launched with. */
typedef struct {
    const char *name;
    GHashTable *fields; /* by offset and size */
} annotate_area;

typedef struct annotate_meaning annotate_meaning;

struct annotate_meaning {
    const char *text;
    const annotate_area *points_to;
    const annotate_area *area; /* it is what lies at offset there */
    uint32_t offset;
    const annotate_meaning *whole; /* it is a half of this */
    bool is_high;
    const char *low_mask, *low; /* its bits under the mask have a name of their own */
};

annotate_meaning *meaning_new(arena *memory, const char *text);
const annotate_meaning *meaning_half(arena *memory, const annotate_meaning *whole, bool is_high);

/* Two words as one value. Either, and the result, may be NULL. */
const annotate_meaning *meaning_pair(arena *memory, const annotate_meaning *low,
                                     const annotate_meaning *high);

annotate_area area_open(const char *name);
void area_close(annotate_area *self);
void area_add(annotate_area *self, uint32_t offset, uint32_t size, const char *name);

/* Returns NULL unless a field has just this place. */
const char *area_field(const annotate_area *self, uint32_t offset, uint32_t size);
const annotate_meaning *area_read(const annotate_area *self, uint32_t offset, uint32_t size,
                                  arena *memory);
