/*
 * The .const and .global variables of a program have one layout for all its kernels, so that they
 * last from one launch to the next. The image holds no bytes; each device has its own copy.
 *
 *     0    PTX_FIRST_DATA    first_writable    size
 *     | gap | constants      | global variables |
 *
 * Padding follows each variable, so that an overrun through any pointer lands in no other.
 */
#pragma once

#include "isa/nvidia/ptx/module.h"

typedef struct ptx_program ptx_program;

/* The gap keeps null pointers out of an image at address 0. */
enum { PTX_FIRST_DATA = 1 << 12 };

/* A pointer to a function is this plus the function's address in its program. */
#define PTX_FUNCTION_BASE (UINT64_C(1) << 47)

/* A shared, constant or global variable that has its place. */
typedef struct {
    const ptx_variable *variable;
    uint32_t offset; /* in shared memory, or in the image */
    const ptx_module *module;
    const ptx_statement *statement; /* that declares it; only for those of the image */
} ptx_placed;

typedef struct {
    uint32_t size, first_writable;
    LIST(const ptx_placed *) variables; /* by offset; without any that would end past 4 GiB */
    GHashTable *places;                 /* of those, by variable */
    uint32_t known_size;                /* of the constants, as far as a dry run reads them */
    uint8_t *constants;                 /* made by ptx_image_constants */
} ptx_image;

/* ptx_program_link calls this once the symbols are resolved. */
void ptx_image_lay_out(ptx_program *program);
void ptx_image_free(ptx_image *self);

/*
 * Writes the initial values into image.size bytes that are zero, and touches no others. The image
 * lies at address, which is a multiple of 4 GiB.
 */
void ptx_image_write(const ptx_program *program, uint8_t *bytes, uint64_t address);

/* The first known_size bytes of an image at address 0, which all dry runs share. */
const uint8_t *ptx_image_constants(const ptx_program *program);
