/*
 * Memory that stands in for a device's. A back end serves all accesses to global memory. Shared and
 * private memory stay the emulator's, but what is read there may depend on what the back end has
 * made up, so it gets to mark those accesses. It has to give every callback.
 */
#pragma once

#include "emu/memory/access.h"

struct run_memory_backend {
    void (*access_global)(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low);
    /* Of the word at an address, for a load that puts it in a uniform register. */
    run_taint (*taint_at)(const run_wave *wave, uint32_t high, uint32_t low);
    /* For malloc in a kernel. Gives 0 if there is no room. */
    uint64_t (*allocate)(run_wave *wave, uint64_t size);
    /* For run_check_detached: the RUN_LINE bytes of a line, zeroed at first, to store in. */
    uint8_t *(*line_at)(run_wave *wave, uint64_t address);

    /* May mark lanes as unresolved, so that they store nothing and are not checked. */
    void (*before_shared)(run_wave *wave, run_access *access, const uint32_t *offsets);
    /* lanes are those that lay within the memory. It is not called if there are none. */
    void (*after_shared)(run_wave *wave, run_access *access, const uint32_t *offsets,
                         uint64_t lanes);
    void (*after_private)(run_wave *wave, run_access *access);
};
