/* The changes to the PTX language that no row of tables/ptx/requirements.txt can express. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each has the version that brought it: 63 is .version 6.3. */
typedef enum {
    PTX_FIRST_VERSION = 10,
    PTX_MINNCTAPERSM = 21,     /* the new name of .maxnctapersm */
    PTX_CALLING_ABI = 30,      /* registers and local memory no longer belong to the module */
    PTX_ALIGNED_WMMA = 63,     /* wmma has to say .aligned */
    PTX_LARGE_PARAMETERS = 81, /* a launch can pass more than 4 KiB */
    PTX_B128 = 83,             /* a variable can have 128 bits */
    PTX_VOLATILE_LOCAL = 91,   /* an access to .local can be .volatile */
} ptx_language_feature;

static inline bool ptx_version_has(uint32_t version, ptx_language_feature feature)
{
    return version >= (uint32_t)feature;
}
