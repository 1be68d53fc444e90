#include "amdgpu/run/translate.h"

#include "amdgpu/print.h"

uint32_t amd_refuse(amd_translation *self)
{
    g_autoptr(GString) text = g_string_new(NULL);
    amd_print(text, self->insn, NULL);
    return run_refuse(self->builder, "the emulator lacks this instruction: %s", text->str);
}

static uint32_t refuse_address(run_builder *builder, uint32_t address, const ir_code *code)
{
    bool in_code = address - code->address < code->size;
    run_begin(builder, &(ir_insn){.address = address, .size = in_code ? 4 : 0});
    if (in_code)
        return run_refuse(builder, "this is no instruction that the target has");
    if (ir_is_external(address))
        return run_refuse(builder, "this calls a function that the file does not define");
    return run_refuse(builder, "control leaves the code without reaching s_endpgm");
}

uint32_t amd_translate_indexed(run_builder *builder, uint32_t address, unsigned indexed)
{
    const amd_kernel *kernel = (const amd_kernel *)builder->program->machine;
    const ir_code *code = &kernel->program->image->code;
    amd_insn insn;
    ir_insn effects;
    ir_operand operands[IR_MAX_OPERANDS];
    if (kernel->routine->kind != IR_KERNEL && address == kernel->routine->end) {
        run_begin(builder, &(ir_insn){.address = address});
        return run_end(builder);
    }
    if (!amd_kernel_decode(kernel, address, &insn))
        return refuse_address(builder, address, code);
    amd_lower(&insn, address, &effects, operands);
    run_begin(builder, &effects);
    amd_translation self = {builder,
                            kernel,
                            &insn,
                            &builder->insn->effects,
                            insn.row,
                            amd_meaning_of(insn.row),
                            insn.operands,
                            insn.operand_count,
                            .next = address + insn.size,
                            .mask = AMD_EXEC,
                            .indexed = insn.row->classes & C_VALU ? (uint8_t)indexed : 0};
    if (!self.meaning->translate || amd_get(&insn, F_TFE))
        return amd_refuse(&self);
    guint first_step = builder->steps->len;
    uint32_t next = insn.second_row ? amd_run_pair(&self) : self.meaning->translate(&self);
    if (!self.is_refused)
        return next;
    g_array_set_size(builder->steps, first_step);
    return amd_refuse(&self);
}

uint32_t amd_translate(run_builder *builder, uint32_t address)
{
    return amd_translate_indexed(builder, address, 0);
}
