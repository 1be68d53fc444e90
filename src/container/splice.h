/* Keeps the offsets and sizes in an ELF file right when a range of it changes its length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t offset, old_size, new_size;
} splice;

/*
 * Adjusts an offset field and a size field of that width. What lies after the range moves, and what
 * holds the range grows. size may be NULL.
 */
void splice_adjust(const splice *self, uint8_t *offset, uint8_t *size, size_t width);

/* Changes the tables in place, before any byte is moved. */
void splice_adjust_elf(const splice *self, uint8_t *bytes, size_t size, bool with_symbols);
