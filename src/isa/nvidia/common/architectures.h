/*
 * What each of NVIDIA's architectures has, by name. Code asks for the feature or the quantity that
 * is its reason, and never compares an architecture with a number. The oldest target of each PTX
 * instruction is in tables/ptx/requirements.txt.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NVIDIA_TESLA_ENCODING,     /* its machine code is that which isa/nvidia/tesla reads */
    NVIDIA_128_BIT_ENCODING,   /* its machine code is that which isa/nvidia/sass reads */
    NVIDIA_DOUBLES,            /* f64 arithmetic is not demoted to f32 */
    NVIDIA_F32_SUBNORMALS,     /* they are kept, unless an instruction says .ftz */
    NVIDIA_LARGE_PARAMETERS,   /* a launch can pass more than 4 KiB */
    NVIDIA_ONLY_LONG_POINTERS, /* a global or generic address cannot have 32 bits */
    NVIDIA_TIMED_AS_BUILT,     /* explain builds PTX for this target, and not for the timed GPU's */
    NVIDIA_INDEPENDENT_LANES,  /* the members of a mask may meet at different instructions */
    NVIDIA_FEATURE_COUNT,
} nvidia_feature;

typedef struct {
    unsigned newest; /* the row is for the numbers after the row before, up to this one */
    bool has[NVIDIA_FEATURE_COUNT];
    uint32_t block_size_offset;            /* of the block's three sizes, in constant bank 0 */
    uint32_t specific_static_shared_bytes; /* that ptxas allows a target such as sm_90a, or 0 */
} nvidia_architecture;

/* number is the 90 of sm_90. Every number has a row. */
const nvidia_architecture *nvidia_architecture_of(unsigned number);

static inline bool nvidia_has(unsigned number, nvidia_feature feature)
{
    return nvidia_architecture_of(number)->has[feature];
}

/* The static shared memory that ptxas allows a kernel. is_specific is the a of sm_90a. */
uint32_t nvidia_most_static_shared_bytes(unsigned number, bool is_specific);

/* The number of the first architecture that has it, for messages. */
unsigned nvidia_oldest_with(nvidia_feature feature);
