/*
 * Calls. A frame in local memory holds where to return, the caller's frame, the results and the
 * parameters, the local variables, and, if the function may recur, the registers that it found.
 */
#include "isa/nvidia/ptx/run/tags.h"
#include "isa/nvidia/ptx/run/unwritten.h"

enum { CHUNK = 16 };

static nv_address local_at(uint32_t base, uint64_t offset)
{
    return (nv_address){.space = NV_LOCAL, .value = run_register(base, 1), .offset = offset};
}

static nv_address local_symbol(ptx_translation *self, const ptx_value *symbol)
{
    return ptx_read_address(
        self, &(ptx_value){.kind = PTX_IS_ADDRESS, .count = 1, .parts = (ptx_value *)symbol},
        PTX_LOCAL);
}

static uint32_t size_of(const ptx_value *value)
{
    if (value->kind == PTX_IS_SYMBOL)
        return value->count;
    return value->kind == PTX_IS_REGISTER ? 4 * ptx_rows_in(value) : 8;
}

/* A call's results come first, and then its arguments. Gives NULL if the callee is not known. */
static const ptx_variable *parameter_of(const ptx_insn *call, size_t index)
{
    return call->signature ? &call->signature->variables.items[index] : NULL;
}

static uint32_t place_slot(uint64_t *end, const ptx_value *value, const ptx_variable *parameter)
{
    uint32_t declared = parameter ? ptx_size_of(parameter) : 0;
    return ptx_place_parameter(end, MAX(declared, size_of(value)), PTX_FRAME_ALIGNMENT);
}

static void copy_local(ptx_translation *self, nv_address to, nv_address from, uint32_t size)
{
    for (uint32_t mark = nv_mark(self->builder), bytes; size;
         size -= bytes, to.offset += bytes, from.offset += bytes) {
        bytes = CHUNK;
        while (bytes > size || (to.offset | from.offset) % bytes)
            bytes /= 2;
        run_operation operation = {.bytes = (uint8_t)bytes};
        nv_store(ptx_emitter(self), operation, to, nv_load(ptx_emitter(self), operation, from));
        nv_rewind(self->builder, mark);
    }
}

static void pass_scalar(ptx_translation *self, const ptx_value *value, const ptx_type *type,
                        uint32_t bytes, nv_address slot, bool to_slot)
{
    run_operation operation = {.bytes = (uint8_t)bytes};
    if (to_slot)
        nv_store(ptx_emitter(self), operation, slot,
                 value->kind == PTX_IS_REGISTER ? ptx_rows_of(value) : ptx_read(self, value, type));
    else if (value->kind == PTX_IS_REGISTER)
        nv_add_access(ptx_emitter(self), operation, slot, (run_value[2]){{0}}, ptx_rows_of(value));
}

static void pass(ptx_translation *self, const ptx_value *value, const ptx_variable *parameter,
                 nv_address slot, bool to_slot)
{
    const ptx_type *type = parameter ? parameter->type : PTX_TYPE(b64);
    uint32_t mark = nv_mark(self->builder);
    if (value->kind == PTX_IS_SYMBOL) {
        nv_address variable = local_symbol(self, value);
        nv_address to = to_slot ? slot : variable, from = to_slot ? variable : slot;
        copy_local(self, to, from, value->count);
        if (value->holds_tags)
            ptx_copy_tags(self, to, from, value->count);
    } else if (value->kind != PTX_IS_VECTOR) {
        pass_scalar(self, value, type, size_of(value), slot, to_slot);
    } else if (!parameter) {
        ptx_lacking(self);
    } else {
        for (uint32_t i = 0, bytes = type->bits / 8U; i < value->count; i++, slot.offset += bytes)
            pass_scalar(self, &value->parts[i], type, bytes, slot, to_slot);
    }
    nv_rewind(self->builder, mark);
}

/* Copies between a function's own .reg parameters or results and their slots. */
static void pass_registers(ptx_translation *self, size_t first, bool to_slot)
{
    const ptx_statement *head = self->insn->routine->function->head;
    uint64_t end = PTX_FRAME_HEAD;
    for (size_t i = 0; i < first + self->insn->operand_count; i++) {
        uint32_t offset =
            ptx_place_parameter(&end, ptx_size_of(&head->variables.items[i]), PTX_FRAME_ALIGNMENT);
        if (i >= first && self->insn->operands[i - first].kind != PTX_IS_SYMBOL)
            pass(self, &self->insn->operands[i - first], &head->variables.items[i],
                 local_at(PTX_FRAME, offset), to_slot);
    }
}

static void keep_registers(ptx_translation *self, run_access_kind kind)
{
    const ptx_routine *routine = self->insn->routine;
    uint32_t start = routine->frame_bytes - (routine->row_count + 3) / 4 * CHUNK;
    for (uint32_t row = 0, count; routine->is_reentrant && row < routine->row_count; row += count) {
        count = routine->row_count - row >= 4 ? 4 : 1;
        run_value rows = run_register(PTX_FIRST_OWN + routine->first_row + row, count);
        run_operation operation = {.kind = kind, .bytes = (uint8_t)(4 * count)};
        nv_address slot = local_at(PTX_FRAME, start + 4 * row);
        if (kind == RUN_STORE)
            nv_add_access(ptx_emitter(self), operation, slot, (run_value[2]){rows}, RUN_NONE);
        else
            nv_add_access(ptx_emitter(self), operation, slot, (run_value[2]){{0}}, rows);
    }
}

static const run_step *stack_step(run_wave *wave, const run_step *step)
{
    uint32_t size = wave->launch->scratch_bytes;
    if (wave->simd->span(run_locate(wave, step->sources[0]), run_lanes_of(wave, step), NV_LANES)
            .most > size)
        return run_fail(wave, step->insn, "the stack overflows the %u bytes that each thread has",
                        size);
    return step + 1;
}

static void check_stack(ptx_translation *self, run_value end)
{
    nv_add_step(ptx_emitter(self), stack_step, NULL, end, RUN_NONE, RUN_NONE);
}

static void set(ptx_translation *self, uint32_t reg, run_value value)
{
    run_assign(self->builder, run_register(reg, 1), value, self->mask);
}

void ptx_run_entry(ptx_translation *self)
{
    const ptx_routine *routine = self->insn->routine;
    if (routine->function->head->is_kernel) {
        set(self, PTX_TOP, run_constant(routine->frame_bytes));
        return;
    }
    set(self, PTX_TOP,
        APPLY(self->builder, add_32, run_register(PTX_FRAME, 1),
              run_constant(routine->frame_bytes)));
    check_stack(self, run_register(PTX_TOP, 1));
    keep_registers(self, RUN_STORE);
    ptx_add_unwritten_step(self);
    pass_registers(self, routine->function->head->result_count, false);
}

void ptx_run_return(ptx_translation *self)
{
    if (self->insn->routine->function->head->is_kernel) {
        ptx_run_exit(self);
        return;
    }
    pass_registers(self, 0, true);
    keep_registers(self, RUN_LOAD);
    run_value head =
        nv_load(ptx_emitter(self), (run_operation){.bytes = 8}, local_at(PTX_FRAME, 0));
    set(self, PTX_TOP, run_register(PTX_FRAME, 1));
    set(self, PTX_FRAME, run_word(head, 1));
    ptx_add_indirect_jump(self, run_word(head, 0), PTX_RESUMES);
}

static bool is_library_call(const ptx_insn *call)
{
    return call->operands->kind == PTX_IS_FUNCTION && !call->operands->value;
}

void ptx_run_call(ptx_translation *self)
{
    const ptx_insn *insn = self->insn;
    run_builder *builder = self->builder;
    const ptx_value *callee = insn->operands, *arguments = &insn->operands[1],
                    *results = insn[1].operands;
    uint64_t end = PTX_FRAME_HEAD;
    if (is_library_call(insn)) {
        ptx_run_library_call(self);
        return;
    }

    for (uint32_t i = 0; i < results->count; i++)
        place_slot(&end, &results->parts[i], parameter_of(insn, i));
    uint64_t arguments_end = end;
    for (uint32_t i = 0; i < arguments->count; i++)
        place_slot(&arguments_end, &arguments->parts[i], parameter_of(insn, results->count + i));
    check_stack(self,
                APPLY(builder, add_32, run_register(PTX_TOP, 1), run_constant(arguments_end)));

    for (uint32_t i = 0; i < arguments->count; i++) {
        const ptx_value *argument = &arguments->parts[i];
        const ptx_variable *parameter = parameter_of(insn, results->count + i);
        pass(self, argument, parameter, local_at(PTX_TOP, place_slot(&end, argument, parameter)),
             true);
    }

    nv_store(ptx_emitter(self), (run_operation){.bytes = 8}, local_at(PTX_TOP, 0),
             APPLY(builder, join, run_constant(insn[1].address), run_register(PTX_FRAME, 1)));
    set(self, PTX_FRAME, run_register(PTX_TOP, 1));
    if (callee->kind == PTX_IS_FUNCTION)
        ptx_add_jump(self, ptx_insn_at(self->kernel->code, callee->value));
    else
        ptx_add_indirect_jump(self, run_word(ptx_read(self, callee, PTX_TYPE(u64)), 0), PTX_ENTERS);
}

void ptx_run_resumption(ptx_translation *self)
{
    const ptx_value *results = self->insn->operands;
    uint64_t end = PTX_FRAME_HEAD;
    for (uint32_t i = 0; i < results->count && !is_library_call(self->insn - 1); i++) {
        const ptx_value *result = &results->parts[i];
        const ptx_variable *parameter = parameter_of(self->insn - 1, i);
        pass(self, result, parameter, local_at(PTX_TOP, place_slot(&end, result, parameter)),
             false);
    }
}

static run_value rounded_up(run_builder *builder, run_value value, uint64_t alignment)
{
    return APPLY(builder, and_32, APPLY(builder, add_32, value, run_constant(alignment - 1)),
                 run_constant(-alignment));
}

void ptx_run_stack(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_type *type = ptx_type_at(self, 0);
    const ptx_value *first = ptx_operand_at(self, 0);
    run_value top = run_register(PTX_TOP, 1);
    if (ptx_is(self->insn, "stackrestore")) {
        set(self, PTX_TOP, run_word(ptx_read(self, first, type), 0));
    } else if (ptx_is(self->insn, "stacksave")) {
        ptx_write(self, first, top, type);
    } else {
        uint64_t alignment =
            self->insn->operand_count > 2 ? ptx_immediate(self, &self->insn->operands[2]) : 0;
        run_value size = run_word(ptx_read(self, ptx_operand_at(self, 1), type), 0),
                  start = rounded_up(builder, top, MAX(alignment, PTX_FRAME_ALIGNMENT));
        set(self, PTX_TOP,
            rounded_up(builder, APPLY(builder, add_32, start, size), PTX_FRAME_ALIGNMENT));
        check_stack(self, top);
        ptx_write(self, first, start, type);
    }
}
