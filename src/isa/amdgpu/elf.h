/* What AMD's code objects add to ELF. */
#pragma once

#include "container/bundle.h"
#include "container/image.h"

enum { ELF_MACHINE_AMDGPU = 224 };

extern const image_abi amd_image_abi;

/* Code objects, and Catalyst binaries. */
extern const part_format amd_object_format;

bool is_amd_elf(const uint8_t *bytes, size_t size);
