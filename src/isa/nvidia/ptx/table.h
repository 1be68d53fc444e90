/* The shapes of the tables that are compiled from tables/ptx. */
#pragma once

#include "ir/effects.h"

#include <stddef.h>
#include <stdint.h>

/* More effects, which only PTX has. */
enum {
    EFFECT_IN_SHARED = 1 << 26, /* it accesses shared memory, whatever space it names */
    EFFECT_BARRIER = 1 << 27,   /* of a block or a cluster */
    EFFECT_MBARRIER = 1 << 28,  /* it uses one, or signals one when it is done */
    EFFECT_PIPELINE = 1 << 29,  /* it starts, commits or awaits asynchronous copies or MMAs */
};

/* An accumulator is written, and read unless the instruction's scale is zero. */
enum { PTX_READ, PTX_WRITE, PTX_ACCUMULATE };
enum { PTX_EXACT, PTX_OR_WIDER, PTX_SPLIT /* among the elements of a vector */ };
enum { PTX_AS_TYPE = 253, PTX_AS_SECOND_TYPE, PTX_AS_DOUBLE_TYPE };

typedef struct {
    uint8_t access, fit;
    uint8_t bits; /* 0 for any */
} ptx_role;

enum { PTX_MAX_NEEDS = 3, PTX_MAX_ROLES = 6 };

typedef struct {
    const char *base;
    const char *needs[PTX_MAX_NEEDS]; /* modifiers, each as "this|that" */
    uint32_t effects;
    uint8_t role_count; /* further operands are read */
    ptx_role roles[PTX_MAX_ROLES];
} ptx_row;

typedef struct {
    const char *name;
    uint32_t effects;
} ptx_word;

extern const ptx_row ptx_rows[]; /* sorted by base */
extern const ptx_word ptx_modifiers[], ptx_specials[];
extern const size_t ptx_row_count, ptx_modifier_count, ptx_special_count;
