#include "isa/nvidia/ptx/jobs/caveats.h"

#include "analysis/dry/sizes.h"
#include "isa/nvidia/ptx/jobs/dry.h"

static const ptx_operand *find_single(const ptx_operand *initial, const ptx_type *type)
{
    if (ptx_is_single_as_double(initial, type))
        return initial;
    const ptx_operand *found = NULL;
    for (uint32_t i = 0; !found && i < initial->count; i++)
        found = find_single(&initial->parts[i], type);
    return found;
}

void ptx_note_initial_values(const ptx_program *program, diagnostic_list *results)
{
    for (size_t i = 0; i < program->image.variables.count; i++) {
        const ptx_placed *placed = program->image.variables.items[i];
        const ptx_variable *variable = placed->variable;
        const ptx_operand *single = variable->initial && variable->type->bits == 64
                                        ? find_single(variable->initial, variable->type)
                                        : NULL;
        if (single)
            ptx_note_single_as_double(results,
                                      ptx_unit_of(program, placed->module)->base +
                                          ptx_address_of(placed->statement),
                                      single);
    }
}

ifl_summary ptx_caveats_of_run(const run_launch *launch, const ptx_code *code)
{
    ifl_summary summary = {.arrays_partly_checked = launch->checks && code->has_unbounded_arrays};
    bool compares_lanes = launch->checks && volume_of(launch->block) > 1;
    /* A block of instructions is translated only when a warp gets there. */
    for (guint i = 0; i < launch->program->insns->len; i++) {
        const run_insn *reached = launch->program->insns->pdata[i];
        const ptx_insn *insn = ptx_insn_at(code, reached->effects.address);
        summary.approximations += ptx_is_approximate(insn);
        summary.fused_sums += insn->absorbed != 0;
        summary.lanes_partly_checked |= compares_lanes && ptx_lanes_may_race(insn);
    }
    return summary;
}
