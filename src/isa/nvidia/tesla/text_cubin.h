/* The cubins of the first CUDA toolkits: nested blocks of `key = value` lines and hex words. */
#pragma once

#include "isa/nvidia/common/cubin.h"

bool is_text_cubin(const char *bytes, size_t size);
bool text_cubin_read(cubin *self, const char *bytes, size_t size, arena *memory, GError **error);
