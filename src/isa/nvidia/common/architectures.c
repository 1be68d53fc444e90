#include "isa/nvidia/common/architectures.h"

#include <limits.h>

#define HAS(name) [NVIDIA_##name] = true
#define FERMI HAS(DOUBLES), HAS(F32_SUBNORMALS)
#define VOLTA FERMI, HAS(128_BIT_ENCODING), HAS(LARGE_PARAMETERS), HAS(INDEPENDENT_LANES)
#define HOPPER VOLTA, HAS(ONLY_LONG_POINTERS), HAS(TIMED_AS_BUILT)
#define BLACKWELL .has = {HOPPER}, .block_size_offset = 0x360

/* The first row is for a target that is not known, and the last also for those yet to come. */
static const nvidia_architecture architectures[] = {
    {.newest = 9},
    {.newest = 12, .has = {HAS(TESLA_ENCODING)}},
    {.newest = 13, .has = {HAS(TESLA_ENCODING), HAS(DOUBLES)}},
    {.newest = 69, .has = {FERMI}},
    {.newest = 89, .has = {VOLTA}},
    {.newest = 99, .has = {HOPPER}, .specific_static_shared_bytes = 227 << 10},
    {.newest = 119, BLACKWELL, .specific_static_shared_bytes = 227 << 10},
    {.newest = 129, BLACKWELL, .specific_static_shared_bytes = 99 << 10},
    {.newest = UINT_MAX, BLACKWELL, .specific_static_shared_bytes = 227 << 10},
};

const nvidia_architecture *nvidia_architecture_of(unsigned number)
{
    const nvidia_architecture *row = architectures;
    while (row->newest < number)
        row++;
    return row;
}

uint32_t nvidia_most_static_shared_bytes(unsigned number, bool is_specific)
{
    enum { PORTABLE = 48 << 10 };
    uint32_t specific = nvidia_architecture_of(number)->specific_static_shared_bytes;
    return is_specific && specific ? specific : PORTABLE;
}

unsigned nvidia_oldest_with(nvidia_feature feature)
{
    unsigned number = 0;
    for (const nvidia_architecture *row = architectures;
         !row->has[feature] && row->newest < UINT_MAX; row++)
        number = row->newest + 1;
    return number;
}
