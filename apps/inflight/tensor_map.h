/* The settings of tensormap{BUFFER; dims=512x256; box=64x64; swizzle=128}. */
#pragma once

#include "arrays.h"

#include <inflight/inflight.h>

/* buffer may be NULL. Complains on failure. */
bool tensor_map_parse(ifl_tensor_map *map, const char *settings, const array *buffer,
                      const char *label);
