/* Scalar loads, and the scalar stores and atomics of gfx8 to gfx10. */
#include "emu/flight.h"
#include "emu/taint.h"
#include "isa/amdgpu/run/memory.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)

static uint64_t buffer_base(const uint32_t *resource)
{
    return run_pair(resource) & (BIT(48) - 1);
}

static uint64_t buffer_size(const uint32_t *resource, unsigned isa)
{
    uint32_t stride = amd_extract(resource[1], BUFFER1_STRIDE);
    return (uint64_t)resource[2] *
           (stride && !amd_isa_has(isa, FEATURE_BUFFER_SIZE_IN_BYTES) ? stride : 1);
}

static const run_step *load_step(run_wave *wave, const run_step *step)
{
    const amd_transfer *self = step->detail;
    const run_transfer *transfer = &self->transfer;
    const uint32_t *base = wave->words + self->resource;
    run_taint taint =
        run_check_operands(wave, step) ? run_taint_of_address(wave, step->insn) : (run_taint){0};
    run_pending *operation = run_prepare_transfer(wave, step);
    uint64_t offset = *run_locate(wave, transfer->base) + transfer->offsets[0];
    unsigned valid = transfer->result_count, bytes = transfer->operation.bytes;
    if (!run_start_access(wave, step->insn))
        return NULL;
    if (self->has_offset) {
        uint64_t size = buffer_size(base, self->isa);
        valid = offset < size ? (unsigned)MIN(valid, (size - offset) / bytes) : 0;
    }
    uint64_t address = (self->has_offset ? buffer_base(base) : run_pair(base)) + offset;
    run_load_uniform(wave, operation, &transfer->operation, address & -(uint64_t)bytes, valid,
                     taint);
    run_send(wave, operation);
    return step + 1;
}

/* A scalar store or atomic is emulated as a vector access by one lane. */
static uint32_t add_update(amd_translation *self, amd_transfer *made, run_value offset)
{
    run_builder *builder = self->builder;
    run_transfer *transfer = &made->transfer;
    run_value data = run_temporary(builder, self->operands->count, false),
              lane = run_temporary(builder, 2, true);
    run_value base = run_register(made->resource, 2);
    for (unsigned word = 0; word < data.words; word++)
        run_assign(builder, run_word(data, word), run_register(self->operands->value + word, 1),
                   builder->program->every_lane);
    run_assign(builder, lane, run_constant(1), self->mask);
    transfer->data[0] = data.reg;
    transfer->data[1] = self->row->traits & T_COMPARE_SWAP ? data.reg + data.words / 2U : 0;
    transfer->reach = made->has_offset ? amd_reach_buffer : run_reach_anywhere;
    if (made->has_offset)
        run_set_address(builder, transfer, RUN_NONE, offset);
    else
        run_set_address(builder, transfer, RUN_NONE,
                        DO(add_64, base, DO(join, offset, run_constant(0))));
    run_add_transfer(builder, transfer, sizeof *made, lane.reg);
    return self->next;
}

static uint64_t scalar_offset_in_bytes(unsigned isa, uint32_t offset)
{
    bool is_signed = amd_isa_has(isa, FEATURE_SMEM_SIGNED_OFFSET);
    uint64_t steps = is_signed ? (uint64_t)(int32_t)offset : offset;
    return steps * amd_isas[isa].encoding.smem_offset_unit;
}

uint32_t amd_run_scalar_access(amd_translation *self, amd_transfer *made)
{
    run_transfer *transfer = &made->transfer;
    run_value offset = run_constant(0);
    if (self->operands[0].kind != AMD_IS_REGISTER || self->operands[1].kind != AMD_IS_REGISTER)
        return amd_refuse(self);
    made->resource = self->operands[1].value;
    made->has_offset = self->row->classes & C_SCALAR_BUFFER;
    for (const amd_operand *part = self->operands + 2; part < self->operands + self->operand_count;
         part++) {
        if (part->kind == AMD_IS_REGISTER)
            offset = run_register(part->value, 1);
        else if (part->kind == AMD_IS_NUMBER)
            transfer->offsets[0] = scalar_offset_in_bytes(made->isa, part->value);
    }
    transfer->operation.is_collective = true;
    if (transfer->operation.kind != RUN_LOAD)
        return add_update(self, made, offset);

    transfer->operation.bytes = self->meaning->bytes ? self->meaning->bytes : 4;
    transfer->base = run_operand_of(self->builder, offset, 1);
    run_add_transfer(self->builder, transfer, sizeof *made, self->mask)->execute = load_step;
    return self->next;
}
