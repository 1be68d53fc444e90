#include "isa/amdgpu/run/translate.h"

#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/print.h"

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
    const char *undefined = builder->program->machine->undefined_symbols;
    if (ir_is_external(address))
        return run_refuse(builder, "%s",
                          undefined ? undefined
                                    : "this calls a function that the file does not define");
    return run_refuse(builder, "control leaves the code without reaching s_endpgm");
}

static const amd_kernel *kernel_of(const run_builder *builder)
{
    return (const amd_kernel *)builder->program->machine;
}

static void lower(const amd_kernel *kernel, const amd_insn *insn, uint32_t address,
                  ir_insn *effects, ir_operand *operands)
{
    amd_lower(insn, address, effects, operands);
    amd_amend_for_mode(&kernel->machine, effects, operands);
}

/* Adds the steps of the instruction that the builder has begun. */
static uint32_t add_steps(run_builder *builder, const amd_insn *insn, uint32_t in_mode)
{
    const ir_insn *effects = &builder->insn->effects;
    const amd_routine *routine = kernel_of(builder)->routine;
    amd_translation self = {.builder = builder,
                            .kernel = kernel_of(builder),
                            .insn = insn,
                            .effects = effects,
                            .row = insn->row,
                            .meaning = amd_meaning_of(insn->row),
                            .operands = insn->operands,
                            .operand_count = insn->operand_count,
                            .next = effects->address + insn->size,
                            .mask = AMD_EXEC,
                            .in_mode = in_mode};
    if (!self.meaning->translate || amd_get(insn, F_TFE))
        return amd_refuse(&self);
    if (amd_shared_vgpr_in(&routine->descriptor, routine->mode, effects))
        return run_refuse(builder, "the emulator lacks shared VGPRs, and this uses one");

    guint first_step = builder->steps->len;
    uint32_t next = insn->second_row ? amd_run_pair(&self) : self.meaning->translate(&self);
    if (!self.is_refused)
        return next | in_mode;
    g_array_set_size(builder->steps, first_step);
    return amd_refuse(&self);
}

uint32_t amd_translate(run_builder *builder, uint32_t address)
{
    const amd_kernel *kernel = kernel_of(builder);
    uint32_t in_mode = address & AMD_IN_MODE;
    amd_insn insn;
    ir_insn effects;
    ir_operand operands[IR_MAX_OPERANDS];
    address -= in_mode;
    if (kernel->routine->kind != IR_KERNEL && address == kernel->routine->end) {
        run_begin(builder, &(ir_insn){.address = address});
        return run_end(builder);
    }
    if (!amd_kernel_decode(kernel, address, &insn))
        return refuse_address(builder, address, &kernel->program->image->code);
    lower(kernel, &insn, address, &effects, operands);
    run_begin(builder, &effects);
    if (!amd_is_movrel(insn.row) && !(in_mode && amd_obeys_vskip(effects.classes)))
        return add_steps(builder, &insn, in_mode);

    guint guard = builder->steps->len;
    amd_add_guard(builder, &insn);
    uint32_t next = add_steps(builder, &insn, in_mode);
    /* An instruction that we lack ends the block, so there is nothing to skip to. */
    if (next != RUN_BLOCK_ENDS)
        g_array_index(builder->steps, run_step, guard).number = builder->steps->len - guard;
    return next;
}

void amd_translate_displaced(run_builder *builder, const amd_insn *insn, uint32_t address)
{
    ir_operand *operands = ARENA_ARRAY(&builder->program->memory, ir_operand, IR_MAX_OPERANDS);
    ir_insn effects;
    lower(kernel_of(builder), insn, address, &effects, operands);
    run_begin(builder, &effects);
    /* That found the instruction as its bytes have it. This is the same site with other effects. */
    run_insn displaced = *builder->insn;
    displaced.effects = effects;
    builder->insn = run_keep(builder, &displaced, sizeof displaced);
    add_steps(builder, insn, 0);
}
