/* A kernel's instructions, and what they show of its arguments. */
#include "base/error.h"
#include "isa/nvidia/tesla/insn.h"

bool tesla_decode_kernel(tesla_kernel *self, arena *memory, GError **error)
{
    const uint8_t *code = self->facts.code;
    for (uint32_t at = 0, size; at < self->facts.bytes; at += size) {
        size = code && code[at] & 1 ? 8 : 4;
        if (!code || !range_fits(at, size, self->facts.bytes))
            return fail(error, "the code of %s ends within an instruction", self->facts.name);
        *LIST_ADD(memory, self->insns) =
            tesla_decode(size == 8 ? read_u64(code + at) : read_u32(code + at), at);
    }
    return self->insns.count || fail(error, "%s has no code", self->facts.name);
}

static int compare_address(const void *address, const void *insn)
{
    uint32_t wanted = *(const uint32_t *)address, own = ((const tesla_insn *)insn)->address;
    return (wanted > own) - (wanted < own);
}

const tesla_insn *tesla_insn_at(const tesla_kernel *self, uint32_t address)
{
    return bsearch(&address, self->insns.items, self->insns.count, sizeof(tesla_insn),
                   compare_address);
}

/* Shared variables follow the arguments, so the lowest store bounds them. */
uint32_t tesla_arguments_end(const tesla_kernel *self)
{
    uint32_t declared = self->facts.argument_bytes,
             end = declared ? TESLA_HEADER_BYTES + declared : TESLA_ARGUMENTS_END;
    TESLA_EACH_INSN (insn, self) {
        if (insn->result.kind == TESLA_SHARED && insn->result.value >= TESLA_HEADER_BYTES)
            end = MIN(end, insn->result.value);
    }
    return end;
}
