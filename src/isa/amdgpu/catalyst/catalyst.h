/* The kernels of a Catalyst binary, given the descriptors and metadata that others have. */
#pragma once

#include "isa/amdgpu/catalyst/cal.h"
#include "isa/amdgpu/program.h"

/* The classes of user elements, which say what the first SGPRs hold. */
enum { CAL_CONSTANTS = 2, CAL_UAV = 4, CAL_CONSTANTS_TABLE = 20, CAL_UAV_TABLE = 23 };

enum { CAL_DESCRIPTOR_SIZE = 16, CAL_UAV_ENTRY_SIZE = 32 };

/* Offsets in constant buffer 0. */
enum {
    CAL_GLOBAL_SIZE = 0,
    CAL_DIMENSIONS = 12,
    CAL_LOCAL_SIZE = 16,
    CAL_GROUP_COUNT = 32,
    CAL_GLOBAL_OFFSET = 96,
    CAL_GROUP_OFFSET = 112
};

enum { CAL_LDS_LOW = 15, CAL_LDS_WIDTH = 9 }; /* in COMPUTE_PGM_RSRC2 */

#define CAL_STATIC_LDS ";memory:hwlocal:"
#define CAL_REQUIRED_SIZE ";cws:"

/* The descriptor through which a pointer argument is reached. */
typedef struct {
    uint32_t kind, slot; /* kind is 0 for other arguments */
} cal_binding;

typedef struct amd_catalyst {
    cal_kernel kernel;
    const cal_binding *bindings; /* by argument */
    uint32_t constants_address;  /* in the image, or 0 */
    uint32_t static_lds;
    bool has_lds_argument;
} amd_catalyst;

/* The bytes must outlive the image, which needs image_close either way. */
bool cal_program_read(amd_program *program, image *into, const uint8_t *bytes, size_t size,
                      GError **error);

static inline uint32_t cal_lds_granule(amd_target target)
{
    return amd_isas[target.processor->isa].lds.granule;
}

/* part is 0 for the class, 1 for the slot, 2 for the first SGPR and 3 for their number. */
static inline uint32_t cal_user_element(const cal_kernel *kernel, uint32_t element, uint32_t part)
{
    return cal_get(kernel, CAL_USER_ELEMENTS + 1 + 4 * element + part);
}

/* Names and decodes every note. */
void cal_describe(const amd_routine *routine, ifl_kernel *kernel, arena *memory);
