#include "base/banks.h"

#include "base/bits.h"
#include "base/lanes.h"

enum { MOST_BANKS = 64 };

void banks_find_worst(unsigned banks, const uint32_t *offsets, uint64_t lanes, unsigned words,
                      bank_conflict *worst)
{
    uint64_t in_bank[MOST_BANKS];
    uint8_t ways[MOST_BANKS] = {0};
    memset(in_bank, 0, banks * sizeof *in_bank);
    EACH_LANE (lane, lanes) {
        for (uint32_t word = offsets[lane] / 4; word < offsets[lane] / 4 + words; word++) {
            unsigned bank = word & (banks - 1U);
            bool is_new = true;
            EACH_LANE (other, in_bank[bank])
                is_new &= word - offsets[other] / 4 >= words;
            in_bank[bank] |= is_new ? BIT(lane) : 0;
            ways[bank] += is_new;
            if (is_new && ways[bank] > worst->ways)
                *worst =
                    (bank_conflict){.ways = worst->ways + 1, .bank = bank, .lanes = in_bank[bank]};
        }
    }
}
