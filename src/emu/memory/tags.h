/*
 * Variables lie next to each other, so an address alone does not show that it has left its own.
 * A tag says which variable a value is an address in. A front end works out most tags as it
 * translates, and keeps the others in rows beside the values.
 *
 *     31                    20 19                                  0
 *     | the variable's number | the frame, if it is a local variable |
 */
#pragma once

#include "emu/state.h"

enum {
    RUN_TAG_FRAME_BITS = 20,
    RUN_MOST_TAGGED = 4000,
    RUN_NUMBER_TAG = 0, /* the value comes from no variable's address */
    RUN_LOST_TAG = 1,   /* it comes from an address, in a way that leaves no single variable */
};

static inline uint32_t run_tag_of_variable(uint32_t index)
{
    return (index + 1) << RUN_TAG_FRAME_BITS;
}

static inline bool run_tag_has_variable(uint32_t tag)
{
    return tag > RUN_LOST_TAG;
}

static inline uint32_t run_index_in_tag(uint32_t tag)
{
    return (tag >> RUN_TAG_FRAME_BITS) - 1;
}

static inline uint32_t run_frame_in_tag(uint32_t tag)
{
    return tag & ((1U << RUN_TAG_FRAME_BITS) - 1);
}

/* Also of an or and an exclusive or, which compilers use for sums, and swizzles for low bits. */
static inline uint32_t run_tag_of_sum(uint32_t a, uint32_t b)
{
    return a && b ? RUN_LOST_TAG : a | b;
}

/* A distance between two variables is no plain number: added to one, it leads into the other. */
static inline uint32_t run_tag_of_difference(uint32_t a, uint32_t b)
{
    if (!b)
        return a;
    return a == b && run_tag_has_variable(a) ? RUN_NUMBER_TAG : RUN_LOST_TAG;
}

/* Of a product, a shift and the like. */
static inline uint32_t run_tag_scrambled(uint32_t tag)
{
    return tag ? RUN_LOST_TAG : RUN_NUMBER_TAG;
}

/* A mask that keeps the high bits aligns an address, and one with only low bits gives an offset. */
static inline uint32_t run_tag_masked(uint32_t tag, uint32_t mask)
{
    enum { FROM_1_KIB = 0x3c00, FROM_16_KIB = 0x3c000, LOW_BITS = 0xfff };
    if ((mask & FROM_1_KIB) == FROM_1_KIB || (mask & FROM_16_KIB) == FROM_16_KIB)
        return tag;
    return mask <= LOW_BITS ? RUN_NUMBER_TAG : run_tag_scrambled(tag);
}

/*
 * Tags in memory. These follow the access that has moved the value. Private memory has a tag for
 * each word, which any store clears. The lanes share one offset, and the tags are a row.
 */
void run_store_private_tags(run_wave *wave, uint64_t lanes, uint32_t offset, const uint32_t *tags);
void run_load_private_tags(const run_wave *wave, uint64_t lanes, uint32_t offset, uint32_t *tags);

/*
 * Elsewhere a group remembers the pointers of 64 bits that it has stored lately, and a load gets
 * the tag only if it has read the same pointer. The addresses are generic.
 */
void run_store_pointer_tag(run_wave *wave, uint64_t address, uint64_t pointer, uint32_t tag);
uint32_t run_load_pointer_tag(const run_wave *wave, uint64_t address, uint64_t pointer);
