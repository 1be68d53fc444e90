/* Work on lanes that the emulator shares with the analyses. It avoids GLib, as the SIMD
 * back ends do. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define EACH_LANE(lane, lanes)                                                                     \
    for (uint64_t lane##s_left = (lanes), lane;                                                    \
         lane##s_left && (lane = (uint64_t)__builtin_ctzll(lane##s_left), true);                   \
         lane##s_left &= lane##s_left - 1)

/* Bit 4a + 2b + c of the table is the result for source bits a, b and c. */
static inline uint32_t by_truth_table(uint32_t table, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t result = 0;
    for (uint32_t row = 0; row < 8; row++) {
        uint32_t matches = row & 4 ? a : ~a;
        matches &= row & 2 ? b : ~b;
        matches &= row & 1 ? c : ~c;
        result |= -(table >> row & 1) & matches;
    }
    return result;
}
