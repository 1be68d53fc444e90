#include "isa/nvidia/ptx/jobs/caveats.h"

#include "analysis/dry/sizes.h"

static const ptx_operand *find_single(const ptx_operand *initial, const ptx_type *type)
{
    if (ptx_is_single_as_double(initial, type))
        return initial;
    const ptx_operand *found = NULL;
    for (uint32_t i = 0; !found && i < initial->count; i++)
        found = find_single(&initial->parts[i], type);
    return found;
}

void ptx_note_initial_values(const ptx_program *program, const ptx_module *module,
                             diagnostic_list *results)
{
    for (size_t i = 0; i < program->image.variables.count; i++) {
        const ptx_placed *placed = program->image.variables.items[i];
        const ptx_variable *variable = placed->variable;
        const ptx_operand *single = variable->initial && variable->type->bits == 64
                                        ? find_single(variable->initial, variable->type)
                                        : NULL;
        if (single && (!module || placed->module == module))
            ptx_note_single_as_double(results,
                                      ptx_unit_of(program, placed->module)->base +
                                          ptx_address_of(placed->statement),
                                      single);
    }
}

/* A copy of an element that nothing wrote looks the same as a copy of a struct's padding. */
static bool reads_local_variable(const ptx_insn *insn)
{
    ir_memory access = insn->lowered->memory;
    return access.effects & EFFECT_READS && access.spaces == IR_PRIVATE &&
           insn->statement->opcode.spaces[0] != PTX_PARAM;
}

void ptx_count_caveats(const ptx_insn *insn, ifl_summary *caveats)
{
    caveats->approximations += ptx_is_approximate(insn);
    caveats->fused_sums += insn->absorbed != 0;
    caveats->unwritten_partly_checked |= reads_local_variable(insn);
}
