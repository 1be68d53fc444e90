/* Finds the variables that a kernel uses in the program's image, and lays out its shared memory. */
#include "isa/nvidia/ptx/link.h"

static void link_named_in(ptx_linker *self, const ptx_module *module, const ptx_operand *initial)
{
    for (uint32_t i = 0; i < initial->count; i++)
        link_named_in(self, module, &initial->parts[i]);
    if (initial->kind != PTX_NAME)
        return;
    const ptx_variable *variable = g_hash_table_lookup(module->variables_by_name, initial->name);
    if (variable)
        ptx_place_variable(self, module, variable, initial->span);
    else
        ptx_link_pointer(self, g_hash_table_lookup(module->functions_by_name, initial->name));
}

void ptx_follow_initial_values(ptx_linker *self, size_t *done)
{
    for (; *done < self->data.count; ++*done) {
        const ptx_placed *placed = self->data.items[*done];
        if (placed->variable->initial)
            link_named_in(self, placed->module, placed->variable->initial);
    }
}

static uint32_t place_shared(ptx_linker *self, const ptx_variable *variable)
{
    uint32_t size = ptx_size_of(variable), alignment = ptx_alignment_of(variable);
    if (!size) {
        self->dynamic_alignment = MAX(self->dynamic_alignment, alignment);
        return 0;
    }
    uint32_t offset = ptx_place_parameter(&self->shared_end, size, alignment);
    *LIST_ADD(&self->code->memory, self->code->shared_ends) = offset + size;
    return offset;
}

static void use_image(ptx_linker *self, const ptx_placed *placed)
{
    ptx_code *code = self->code;
    const ptx_variable *variable = placed->variable;
    code->uses_image = true;
    *LIST_ADD(&code->memory, self->data) = placed;
    if (variable->space == PTX_CONST && !variable->initial)
        *LIST_ADD(&code->memory, code->unset_constants) =
            (byte_range){.start = placed->offset, .end = placed->offset + ptx_size_of(variable)};
}

const ptx_placed *ptx_place_variable(ptx_linker *self, const ptx_module *user,
                                     const ptx_variable *declared, ptx_span use)
{
    const ptx_program *program = self->code->program;
    const ptx_variable *variable = ptx_variable_definition(program, user, declared);
    const ptx_placed *placed = g_hash_table_lookup(self->placed, variable);
    if (placed)
        return placed;

    placed = g_hash_table_lookup(program->image.places, variable);
    ptx_placed own = {.variable = variable, .module = user};
    /* On its own, a module needs no other for its shared memory. */
    bool is_undefined =
        ptx_is_import(variable) && (variable->space != PTX_SHARED || program->unit_count > 1);
    ptx_error refusal = {.offset = declared->span.start, .module = user};
    if (is_undefined && ptx_links_to_run(self))
        ptx_link_undefined(self, user, use, variable->name);
    else if (placed)
        use_image(self, placed);
    else if (variable->space == PTX_SHARED)
        own.offset = place_shared(self, variable);
    else if (variable->space == PTX_GLOBAL || variable->space == PTX_CONST)
        refusal.message = "the module's variables have to fit in 4 GiB, and this one does not";
    else
        refusal.message = "outside a function, a variable is .global, .const or .shared";
    ptx_link_refuse(self, refusal);

    placed = placed ? placed : arena_copy(&self->code->memory, &own, sizeof own);
    g_hash_table_insert(self->placed, (void *)variable, (void *)placed);
    return placed;
}

void ptx_finish_shared(ptx_linker *self)
{
    ptx_code *code = self->code;
    code->has_dynamic_shared = self->dynamic_alignment;
    code->shared_bytes = ptx_place_parameter(
        &self->shared_end, 0, self->dynamic_alignment ? MAX(self->dynamic_alignment, 16) : 1);
    for (size_t i = 0; i < self->unfinished.count; i++)
        self->unfinished.items[i]->value += code->shared_bytes;
}
