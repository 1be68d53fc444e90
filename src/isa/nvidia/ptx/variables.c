#include "isa/nvidia/ptx/variables.h"
#include "isa/nvidia/common/architectures.h"

static bool is_load(const ptx_insn *insn)
{
    return ptx_is(insn, "ld") || ptx_is(insn, "ldu");
}

static bool is_access(const ptx_insn *insn)
{
    return is_load(insn) || ptx_is(insn, "st") || ptx_is(insn, "atom") || ptx_is(insn, "red");
}

static const char *fault_of_access(const ptx_insn *insn, const ptx_value *symbol)
{
    ptx_space space = insn->statement->opcode.spaces[0];
    if (symbol->role != PTX_NO_PARAMETER && space != PTX_PARAM)
        return "is a parameter, which only ld.param and st.param reach";
    if (symbol->role == PTX_NO_PARAMETER && symbol->space == PTX_LOCAL && space == PTX_PARAM)
        return "is in local memory, and is no parameter";
    if (symbol->space == PTX_CONST && space == PTX_GENERIC)
        return "is a constant, which only ld.const reaches";
    if (symbol->role == PTX_OWN_INPUT && !is_load(insn))
        return "is an input of this function, and cannot be written";
    if (symbol->role == PTX_OWN_RESULT && is_load(insn))
        return "is a result of this function, and cannot be read";
    if (symbol->role == PTX_FOR_CALLEE && insn->guard)
        return "belongs to a call, so an access to it cannot have a guard";
    return NULL;
}

static const char *fault_of_operand(const ptx_module *module, const ptx_insn *insn,
                                    const ptx_value *operand)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    ptx_space space = opcode->spaces[0];
    bool is_address = operand->kind == PTX_IS_ADDRESS,
         needs_long_pointers = nvidia_has(module->architecture, NVIDIA_ONLY_LONG_POINTERS);
    const ptx_value *base = is_address ? operand->parts : operand;
    if (is_address && is_access(insn) && needs_long_pointers && base->bits == 32 &&
        (space == PTX_GLOBAL || space == PTX_GENERIC))
        return "has 32 bits, and a global or generic address has 64";
    if (base->kind != PTX_IS_SYMBOL)
        return NULL;
    /* Elsewhere name+4 is a number. */
    if (is_access(insn))
        return is_address || base->written->kind == PTX_FORMULA ? fault_of_access(insn, base)
                                                                : NULL;
    if (is_address && opcode->space_count == 1 && space == PTX_GLOBAL &&
        base->space != PTX_GLOBAL && !ptx_has(opcode, "tensor"))
        return "is not in global memory";
    if (ptx_is(insn, "mov") && base->role == PTX_FOR_CALLEE)
        return "belongs to a call, and has no address";
    if (ptx_is(insn, "mov") && needs_long_pointers && base->space == PTX_GLOBAL &&
        opcode->types[0]->bits == 32 && !base->written->has_offset)
        return "is in global memory, so its address has 64 bits";
    return NULL;
}

static ptx_error refuse(const ptx_value *value, const char *fault, arena *memory)
{
    const ptx_operand *named = (value->kind == PTX_IS_ADDRESS ? value->parts : value)->written;
    return (ptx_error){.message = arena_printf(memory, "%s %s", named->name, fault),
                       .offset = named->span.start};
}

static ptx_error check_passed(const ptx_value *list, arena *memory)
{
    for (const ptx_value *value = list->parts; value < list->parts + list->count; value++)
        if (value->kind == PTX_IS_SYMBOL && value->role != PTX_FOR_CALLEE)
            return refuse(value, "cannot be passed; copy it to a .param variable of the call's own",
                          memory);
    return (ptx_error){0};
}

ptx_error ptx_check_variable_uses(const ptx_module *module, const ptx_insn *insn, arena *memory)
{
    if (insn->kind == PTX_CALLS) {
        ptx_error error = check_passed(insn[1].operands, memory);
        return error.message ? error : check_passed(&insn->operands[1], memory);
    }
    for (uint32_t i = 0; insn->kind == PTX_PLAIN && i < insn->operand_count; i++) {
        const char *fault = fault_of_operand(module, insn, &insn->operands[i]);
        if (fault)
            return refuse(&insn->operands[i], fault, memory);
    }
    return (ptx_error){0};
}
