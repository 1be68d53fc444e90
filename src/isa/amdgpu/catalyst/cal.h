/* Catalyst's OpenCL binaries: an ELF file that holds, for each kernel, another one and a text. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CAL_USER_ELEMENTS 0x80001000U /* their number; four keys follow for each */
#define CAL_VGPRS 0x80001041U
#define CAL_SGPRS 0x80001042U
#define CAL_FLOAT_MODE 0x80001043U
#define CAL_IEEE_MODE 0x80001044U
#define CAL_SCRATCH_WORDS 0x80001045U
#define CAL_GROUP_SIZE 0x8000001cU /* and the next two */
#define CAL_LDS_BYTES 0x80000082U
enum { CAL_RSRC2 = 0x2e13, CAL_SETTINGS_NOTE = 1, CAL_MOST_USER_ELEMENTS = 16 };

/* Offsets count from the start of the outer file. */
typedef struct {
    uint32_t offset, size;
} cal_range;

typedef struct {
    uint32_t type;
    cal_range payload;
} cal_note;

typedef struct {
    const uint8_t *file;
    const char *name;
    cal_range inner, dictionary, code, metadata, settings;
    LIST(cal_note) notes; /* of the encoding that is machine code */
} cal_kernel;

typedef struct {
    const char *target;
    cal_range constants; /* of the whole program */
    LIST(cal_kernel) kernels;
} cal_binary;

bool is_cal(const uint8_t *bytes, size_t size);
bool cal_read(cal_binary *self, const uint8_t *bytes, size_t size, arena *memory, GError **error);

/* Where the value of a key stands, or 0. */
uint32_t cal_offset_of(const cal_kernel *kernel, uint32_t key);
uint32_t cal_get(const cal_kernel *kernel, uint32_t key);

/* What follows a prefix such as ";memory:hwlocal:" on its line of the metadata; or zeros. */
cal_range cal_find_text(const cal_kernel *kernel, const char *prefix);

/* Replaces a part of a kernel, of the file that it was read from, and moves all that follows. */
void cal_replace(GByteArray *file, const cal_kernel *kernel, cal_range old, const void *bytes,
                 uint32_t size);
