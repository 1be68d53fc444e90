/* Sets of small numbers, and little-endian words at any alignment. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BIT(n) (UINT64_C(1) << (n))
#define SET_WORDS(members) (((members) + 63) / 64)

static inline bool set_has(const uint64_t *set, uint32_t member)
{
    return set[member / 64] >> (member % 64) & 1;
}

static inline void set_put(uint64_t *set, uint32_t member, bool present)
{
    set[member / 64] = (set[member / 64] & ~BIT(member % 64)) | (uint64_t)present << (member % 64);
}

/* The members of a range within their word, or 0 if they are in several. */
static inline uint64_t set_range_in_word(uint32_t first, uint32_t count)
{
    return first % 64 + count < 64 ? (BIT(count) - 1) << first % 64 : 0;
}

static inline void set_put_range(uint64_t *set, uint32_t first, uint32_t count, bool present)
{
    uint64_t members = set_range_in_word(first, count);
    if (members) {
        set[first / 64] = (set[first / 64] & ~members) | (present ? members : 0);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        set_put(set, first + i, present);
}

static inline uint32_t set_count_range(const uint64_t *set, uint32_t first, uint32_t count)
{
    uint32_t present = 0;
    for (uint32_t i = 0; i < count; i++)
        present += set_has(set, first + i);
    return present;
}

static inline bool set_has_any(const uint64_t *set, uint32_t first, uint32_t count)
{
    uint64_t members = set_range_in_word(first, count);
    return members ? set[first / 64] & members : set_count_range(set, first, count);
}

/* Adds the members of more, and tells whether any was new. */
static inline bool set_unite(uint64_t *set, const uint64_t *more, size_t words)
{
    uint64_t added = 0;
    for (size_t i = 0; i < words; i++) {
        added |= more[i] & ~set[i];
        set[i] |= more[i];
    }
    return added != 0;
}

static inline uint32_t bit_field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & (uint32_t)(BIT(width) - 1);
}

static inline int32_t sign_extend(uint32_t value, unsigned width)
{
    return (int32_t)(value << (32 - width)) >> (32 - width);
}

static inline uint16_t read_u16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t read_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_LE(value);
}

static inline uint64_t read_u64(const uint8_t *bytes)
{
    return read_u32(bytes) | (uint64_t)read_u32(bytes + 4) << 32;
}

/* Tells whether size bytes at offset lie within total bytes, without overflow. */
static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total)
{
    return offset <= total && size <= total - offset;
}

typedef struct {
    uint32_t start, end;
} byte_range;

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}
