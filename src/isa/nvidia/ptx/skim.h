/* Quick passes over PTX text that find where something ends, and leave the rest to the parser. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* The next brace that is in no comment and no string, or else the end of the text. */
const char *ptx_skim_to_brace(const char *text);

/* The brace that closes the block which text is in, or else the end of the text. */
const char *ptx_skim_block(const char *text);

/* The length of a plain list of parameters with its parentheses, or 0 if there is none. */
size_t ptx_skim_parameters(const char *text);

typedef struct {
    const uint8_t *bytes;
    size_t count;
    size_t length; /* of its text */
} ptx_byte_list;

/* Reads a list such as {1, 0, 255}. Gives a count of 0 for any other text. */
ptx_byte_list ptx_skim_bytes(const char *text, arena *memory);

/* False only if the text surely declares no .global or .const variable. */
bool ptx_may_declare_data(const char *text, size_t size);
