/* Remembers lowered instructions by their bytes, since compiled code repeats itself a great deal.
 */
#pragma once

#include "ir/machine.h"

typedef struct decode_slot decode_slot;

/* A zeroed one is ready for use. */
typedef struct {
    const void *dialect;
    decode_slot *slots;
    arena operands;
    size_t operand_count;
} decode_cache;

/* Starts on a function. The operands of earlier instructions may be gone afterwards. */
void decode_cache_start(decode_cache *self, const ir_machine *machine);

/* As the machine's decode, but equal instructions may share their operands. */
void decode_cached(decode_cache *self, const ir_machine *machine, const uint8_t *bytes, size_t size,
                   uint32_t address, ir_insn *insn);

void decode_cache_free(decode_cache *self);
