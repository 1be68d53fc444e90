/* Lays out the variables that a kernel uses, and gives them their initial values. */
#include "emu/lanes/numbers.h"
#include "isa/nvidia/ptx/link.h"

enum { MOST_DATA_MIB = 2047, GLOBAL_ALIGNMENT = 1 << 16 };

static void place_named_in(ptx_linker *self, const ptx_operand *initial)
{
    const ptx_module *module = self->code->module;
    const char *name = initial->kind == PTX_NAME ? initial->name : NULL;
    const ptx_function *function =
        name ? g_hash_table_lookup(module->functions_by_name, name) : NULL;
    const ptx_variable *variable =
        name ? g_hash_table_lookup(module->variables_by_name, name) : NULL;
    for (uint32_t i = 0; i < initial->count; i++)
        place_named_in(self, &initial->parts[i]);
    if (variable)
        ptx_place_variable(self, variable);
    else if (function)
        ptx_link_function(self, function, false);
    else if (name)
        ptx_link_fail(self, initial->span, "%s is not declared", name);
}

ptx_placed *ptx_place_variable(ptx_linker *self, const ptx_variable *variable)
{
    ptx_placed *placed = g_hash_table_lookup(self->placed, variable);
    uint32_t size = ptx_size_of(variable), alignment = ptx_alignment_of(variable);
    if (placed)
        return placed;
    placed = arena_copy(&self->code->memory, &(ptx_placed){variable}, sizeof *placed);
    g_hash_table_insert(self->placed, (void *)variable, placed);
    if (variable->space == PTX_SHARED && !size) {
        self->dynamic_alignment = MAX(self->dynamic_alignment, alignment);
    } else if (variable->space == PTX_SHARED) {
        placed->offset = ptx_place_parameter(&self->shared_end, size, alignment);
        *LIST_ADD(&self->code->memory, self->code->shared_ends) = placed->offset + size;
    } else if (variable->space == PTX_CONST || variable->space == PTX_GLOBAL) {
        placed->offset = ptx_place_parameter(variable->space == PTX_CONST ? &self->constant_end
                                                                          : &self->global_end,
                                             size, MAX(alignment, 16));
        *LIST_ADD(&self->code->memory, self->data) = placed;
        if (variable->space == PTX_CONST && !variable->initial)
            *LIST_ADD(&self->code->memory, self->code->unset_constants) =
                (byte_range){.start = placed->offset, .end = placed->offset + size};
    } else {
        ptx_link_fail(self, variable->span,
                      "outside a function, a variable is .global, .const or .shared");
    }
    return placed;
}

void ptx_follow_initial_values(ptx_linker *self, size_t *done)
{
    for (; *done < self->data.count; ++*done)
        if (self->data.items[*done]->variable->initial)
            place_named_in(self, self->data.items[*done]->variable->initial);
}

static uint64_t value_of(ptx_linker *self, const ptx_operand *initial, const ptx_type *type)
{
    const ptx_module *module = self->code->module;
    if (initial->kind == PTX_NAME) {
        const ptx_variable *variable =
            g_hash_table_lookup(module->variables_by_name, initial->name);
        return initial->value +
               (variable
                    ? ptx_start_of(self->code, ptx_place_variable(self, variable))
                    : PTX_FUNCTION_BASE +
                          ptx_link_function(
                              self, g_hash_table_lookup(module->functions_by_name, initial->name),
                              false));
    }
    /* Constants and globals have generic addresses already. A mask picks one byte of an address. */
    if (initial->kind == PTX_FORMULA && initial->count == 1) {
        uint64_t whole = value_of(self, initial->parts, type);
        return initial->name || !initial->value
                   ? whole + initial->value
                   : (whole & initial->value) >> __builtin_ctzll(initial->value);
    }
    return ptx_number_as(initial, type);
}

static void write_values(ptx_linker *self, const ptx_operand *initial, const ptx_type *type,
                         uint8_t **to, const uint8_t *end)
{
    size_t size = MAX(type->bits / 8U, 1);
    for (uint32_t i = 0; initial->kind == PTX_VECTOR && i < initial->count; i++)
        write_values(self, &initial->parts[i], type, to, end);
    if (initial->kind == PTX_VECTOR)
        return;
    if ((size_t)(end - *to) < size) {
        ptx_link_fail(self, initial->span, "there are more values than the variable holds");
        return;
    }
    uint64_t value = value_of(self, initial, type);
    memcpy(*to, &value, MIN(size, sizeof value));
    *to += size;
}

void ptx_finish_data(ptx_linker *self)
{
    ptx_code *code = self->code;
    code->first_writable =
        ptx_place_parameter(&self->constant_end, 0, self->global_end ? GLOBAL_ALIGNMENT : 1);
    code->has_dynamic_shared = self->dynamic_alignment;
    code->shared_bytes = ptx_place_parameter(
        &self->shared_end, 0, self->dynamic_alignment ? MAX(self->dynamic_alignment, 16) : 1);
    for (size_t i = 0; i < self->unfinished.count; i++) {
        ptx_value *symbol = self->unfinished.items[i];
        symbol->value += symbol->space == PTX_GLOBAL ? code->first_writable : code->shared_bytes;
    }
    uint64_t size = self->constant_end + self->global_end;
    code->data = size >> 20 < MOST_DATA_MIB ? g_try_malloc0(size) : NULL;
    code->data_size = (uint32_t)size;
    if (!code->data)
        ptx_link_fail(self, code->routines.items[0]->function->head->span,
                      "the kernel's variables have to fit in memory, and in 2 GiB");
    for (size_t i = 0; i < self->data.count && !self->error.message; i++) {
        const ptx_variable *variable = self->data.items[i]->variable;
        uint8_t *start = code->data + ptx_start_of(code, self->data.items[i]);
        if (variable->initial)
            write_values(self, variable->initial, variable->type, &start,
                         start + ptx_size_of(variable));
    }
}

/* ptxas converts nothing but a double to 32 bits. Any other literal gives its bits. */
uint64_t ptx_number_as(const ptx_operand *number, const ptx_type *type)
{
    if (number->kind == PTX_DECIMAL_FLOAT && type->bits == 32)
        return bits_of_float((float)double_of(number->value));
    return type->class == PTX_PREDICATE ? number->value != 0 : number->value;
}
