/* The kernels and functions of a code object. */
#pragma once

#include "base/budgets.h"
#include "container/image.h"
#include "isa/amdgpu/descriptor.h"

/* The type of a kernel's symbol in a code object of version 2. */
enum { SYMBOL_OLD_KERNEL = 10 };

typedef struct {
    const char *name;
    ir_entry_kind kind;
    uint32_t address, end; /* end is 0 if not known */
    amd_mode mode;
    amd_descriptor descriptor;           /* of a kernel */
    const amd_kernel_metadata *metadata; /* or NULL */
    const struct amd_catalyst *catalyst; /* or NULL */
} amd_routine;

/* About how much memory the routine's graph and its analyses take. */
static inline uint64_t amd_graph_budget(const amd_routine *routine, const ir_code *code)
{
    uint64_t bytes = routine->end > routine->address ? routine->end - routine->address : code->size;
    return bytes * BUDGET_CODE_BYTE;
}

typedef struct {
    image *image;
    amd_mode mode; /* of code that is not a kernel */
    const char *target_name;
    bool compiled;
    LIST(amd_routine) routines; /* by address */
} amd_program;

/* wave_size is for gfx10 and later code with no kernel to go by, or 0. Uses image's memory. */
bool amd_program_read(amd_program *program, image *from, amd_target target, unsigned wave_size,
                      GError **error);

/* Returns the routine that starts last at or before address, or NULL. */
const amd_routine *amd_routine_at(const amd_program *program, uint32_t address);

/* What the analyses need to check one routine. */
typedef struct {
    amd_machine machine;
    ir_entry entry;
    uint64_t defined[SET_WORDS(AMD_REGISTER_COUNT)];
} amd_launch;

void amd_launch_init(amd_launch *launch, const amd_program *program, const amd_routine *routine);
