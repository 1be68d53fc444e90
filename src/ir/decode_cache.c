#include "ir/decode_cache.h"

#include "base/bits.h"

/* Small enough to stay in the processor's cache. */
enum { SLOT_BITS = 12, MOST_OPERANDS_KEPT = 1 << 16 };

struct decode_slot {
    uint64_t bytes;
    ir_insn insn; /* of size 0 in an empty slot */
};

void decode_cache_start(decode_cache *self, const ir_machine *machine)
{
    if (!self->slots)
        self->slots = g_new0(decode_slot, 1 << SLOT_BITS);
    if (self->dialect == machine->dialect && self->operand_count < MOST_OPERANDS_KEPT)
        return;
    memset(self->slots, 0, sizeof(decode_slot) << SLOT_BITS);
    arena_reset(&self->operands);
    self->operand_count = 0;
    self->dialect = machine->dialect;
}

static decode_slot *slot_of(const decode_cache *self, uint64_t bytes)
{
    return &self->slots[bytes * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
}

static const decode_slot *find(const decode_cache *self, uint64_t bytes, unsigned size)
{
    const decode_slot *slot = slot_of(self, bytes);
    return slot->bytes == bytes && slot->insn.size == size ? slot : NULL;
}

void decode_cached(decode_cache *self, const ir_machine *machine, const uint8_t *bytes, size_t size,
                   uint32_t address, ir_insn *insn)
{
    uint64_t two_words = size >= 8 ? read_u64(bytes) : 0, one_word = (uint32_t)two_words;
    const decode_slot *known = find(self, one_word, 4);
    known = known ? known : find(self, two_words, 8);
    if (known && size >= 8) {
        *insn = known->insn;
        insn->address = address;
        return;
    }
    ir_operand *operands = arena_reserve(&self->operands, sizeof(ir_operand) * IR_MAX_OPERANDS);
    machine->decode(machine, bytes, size, address, insn, operands);
    arena_take(&self->operands, sizeof(ir_operand) * insn->operand_count);
    self->operand_count += insn->operand_count;
    /* Where a branch leads depends on where it is. */
    if (insn->flow == IR_NEXT && size >= 8 && insn->size <= 8 && !(insn->flags & IR_PREFIX)) {
        uint64_t key = insn->size == 4 ? one_word : two_words;
        *slot_of(self, key) = (decode_slot){.bytes = key, .insn = *insn};
    }
}

void decode_cache_free(decode_cache *self)
{
    g_free(self->slots);
    arena_free(&self->operands);
}
