#include "isa/amdgpu/aperture.h"

#include "diag/causes.h"
#include "isa/amdgpu/modes.h"

bool amd_may_load_aperture(const ir_function *function, const amd_routine *kernel)
{
    enum { SCRATCH_DESCRIPTOR = 1, DISPATCH_POINTER = 2, QUEUE_POINTER = 4 };
    const amd_kernel_metadata *metadata = kernel->metadata;
    unsigned settings = kernel->descriptor.user_settings;

    /* The queue's address follows these two, where they are enabled. */
    uint32_t queue = settings & SCRATCH_DESCRIPTOR ? 4 : 0;
    queue += settings & DISPATCH_POINTER ? 2 : 0;
    for (size_t i = 0; metadata && i < metadata->argument_count; i++)
        if (g_strcmp0(metadata->arguments[i].kind, "hidden_shared_base") == 0)
            return true;
    for (uint32_t i = 0; settings & QUEUE_POINTER && i < function->insn_count; i++) {
        IR_EACH_OPERAND (operand, &function->insns[i]) {
            if (operand->access && ir_covers(operand, queue))
                return operand->access & IR_READ;
        }
    }
    return false;
}

static bool names_aperture(const ir_function *function, const ir_code *code)
{
    enum { SHARED_LIMIT = AMD_CODE_SHARED_BASE + 1 };
    for (uint32_t i = 0; i < function->insn_count; i++) {
        if (function->insns[i].flow == IR_UNDECODED)
            continue;
        amd_insn decoded = amd_decode_again(function, code, &function->insns[i]);
        for (unsigned n = 0; n < decoded.operand_count; n++) {
            const amd_operand *operand = &decoded.operands[n];
            if (operand->kind == AMD_IS_CODE &&
                (operand->value == AMD_CODE_SHARED_BASE || operand->value == SHARED_LIMIT))
                return true;
        }
    }
    return false;
}

static bool is_about_flat_lds(const diagnostic *diag)
{
    return !g_strcmp0(diag->cause, cause_name(CAUSE_READ_OF_FLAT_LDS)) ||
           !g_strcmp0(diag->cause, cause_name(CAUSE_WRITE_UNDER_FLAT_LDS));
}

void amd_excuse_flat_loads(checker *check, const ir_code *code, const amd_routine *routine,
                           bool may_have_lds)
{
    const ir_function *function = check->function;
    /* A function's caller may pass it any address. */
    if (function->entry->compiled || routine->kind == IR_FUNCTION)
        return;
    diagnostic *diagnostics = check->results->diagnostics.items;
    size_t first = 0, count = check->results->diagnostics.count;
    while (first < count && !is_about_flat_lds(&diagnostics[first]))
        first++;
    if (first == count)
        return;
    if (may_have_lds &&
        (names_aperture(function, code) || amd_may_load_aperture(function, routine)))
        return;
    for (size_t i = first; i < count; i++)
        if (is_about_flat_lds(&diagnostics[i]))
            diagnostics[i].severity = IFL_NOTE;
}
