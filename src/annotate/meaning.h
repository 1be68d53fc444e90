/* What a value is, in terms that hold throughout a thread's life: arguments, ids and numbers. */
#pragma once

#include "base/text.h"

enum { MEANING_DESCRIPTOR_WORDS = 4 };

/* Memory that a kernel is launched with. */
typedef struct {
    const char *name;
    GHashTable *fields; /* by offset and size */
} annotate_area;

typedef struct annotate_meaning annotate_meaning;

struct annotate_meaning {
    const char *text; /* two with the same text have the same value */
    const annotate_area *points_to;
    const annotate_area *area; /* it is what lies at offset there */
    uint32_t offset;
    bool is_wide_field;           /* and so most likely a pointer */
    bool is_descriptor;           /* each of its registers has all of the meaning */
    const annotate_meaning *wide; /* the 64-bit value of which it is a half */
    const char *partner;          /* of a high half: the text of the word that goes with it */
    const annotate_meaning *low_word, *high_word; /* where one says more than low() or high() */
    const annotate_meaning *addends[2];           /* of a carry, whose text is that of their sum */
    const char *low_mask, *low; /* its bits under the mask have a name of their own */
};

annotate_meaning *meaning_new(arena *memory, const char *text);
annotate_meaning *meaning_number(arena *memory, int64_t value);
bool meaning_is_number(const annotate_meaning *self, int64_t *value);
const annotate_meaning *meaning_half(arena *memory, const annotate_meaning *wide, bool is_high);

/* The high half of a value whose low word is known by that text. */
annotate_meaning *meaning_high(arena *memory, const annotate_meaning *wide, const char *partner);
const annotate_meaning *meaning_widened(arena *memory, const annotate_meaning *word,
                                        bool is_signed);

/* Two words as one value. Either, and the result, may be NULL. */
const annotate_meaning *meaning_pair(arena *memory, const annotate_meaning *low,
                                     const annotate_meaning *high);

annotate_area area_open(const char *name);
void area_close(annotate_area *self);
annotate_meaning *area_add(annotate_area *self, uint32_t offset, uint32_t size, const char *name);

/* Three fields in a row: name.x, name.y and name.z. */
void area_add_axes(annotate_area *self, uint32_t offset, uint32_t size, const char *name,
                   arena *memory);

/* Returns NULL unless a field has just this place. */
const annotate_meaning *area_field(const annotate_area *self, uint32_t offset, uint32_t size);
const annotate_meaning *area_read(const annotate_area *self, uint32_t offset, uint32_t size,
                                  arena *memory);
