/* The types of the numbers in arguments and buffers. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;
    const char *numpy; /* its dtype, without the byte order */
    char kind;         /* i, u or f */
    uint8_t size;
    ifl_type number;
    uint8_t fraction_bits; /* of a float */
} element_type;

/* Return NULL for a type that we do not have. */
const element_type *element_named(const char *name);
const element_type *element_of_numpy(const char *dtype);
const element_type *element_of_type(ifl_type number);

#define ELEMENT_NAMES "i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64"

/* Fails on what is no number, or does not fit. */
bool element_parse(const element_type *type, const char *text, void *to);
void element_set(const element_type *type, double value, void *to);
double element_get(const element_type *type, const void *from);

/* How far apart two integers are, with no rounding. */
uint64_t element_distance(const element_type *type, const void *one, const void *other);

/* With the fewest digits that give the same number again. */
void element_print(GString *out, const element_type *type, const void *from);
