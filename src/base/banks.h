/* Lanes conflict if they are served together and want different words of one bank. */
#pragma once

#include <stdint.h>

typedef struct {
    unsigned ways, bank;
    uint64_t lanes; /* one for each word that the worst bank has to serve */
} bank_conflict;

/*
 * Finds the conflict among lanes that each access so many words, and stores it in worst if it has
 * more ways. banks is a power of 2, up to 64.
 */
void banks_find_worst(unsigned banks, const uint32_t *offsets, uint64_t lanes, unsigned words,
                      bank_conflict *worst);
