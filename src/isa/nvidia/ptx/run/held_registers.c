/* Names the registers of an instruction to what keeps track of those that a wgmma holds. */
#include "isa/nvidia/ptx/run/translate.h"

static nv_register describe(const ptx_value *reg)
{
    run_value rows = ptx_rows_of(reg);
    return (nv_register){.first_row = rows.reg,
                         .row_count = rows.words,
                         .name = reg->written ? reg->written->name : NULL};
}

nv_registers ptx_list_registers(ptx_translation *self, const ptx_value *operand)
{
    bool is_vector = operand->kind == PTX_IS_VECTOR;
    const ptx_value *values = is_vector ? operand->parts : operand;
    uint32_t value_count = is_vector ? operand->count : 1;

    nv_register *items = ARENA_ARRAY(&self->builder->program->memory, nv_register, value_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < value_count; i++)
        if (values[i].kind == PTX_IS_REGISTER)
            items[count++] = describe(&values[i]);
    return (nv_registers){.items = items, .count = count};
}

typedef struct {
    nv_registers lists[2];
    const char *found;
} write_search;

static void note_write(void *context, ptx_value *reg)
{
    write_search *self = context;
    for (size_t list = 0; reg->is_written && list < G_N_ELEMENTS(self->lists); list++)
        for (uint32_t i = 0; i < self->lists[list].count; i++)
            if (self->lists[list].items[i].first_row == ptx_rows_of(reg).reg)
                self->found = self->lists[list].items[i].name;
}

/* ptxas makes one register of both sides of such a move, so it writes nothing. */
static bool only_renames(const ptx_insn *insn)
{
    return ptx_is(insn, "mov") && insn->operands[1].kind == PTX_IS_REGISTER;
}

/* The search goes back to the last label, and so holds on every path. */
const char *ptx_find_unfenced(const ptx_translation *self, nv_registers accumulators,
                              nv_registers sources)
{
    enum { FARTHEST = 512 };
    write_search search = {.lists = {accumulators, sources}};
    const ptx_insn *first = &self->kernel->code->insns.items[self->insn->routine->first];
    for (const ptx_insn *insn = self->insn;
         !search.found && insn > first && !insn->is_target && self->insn - insn < FARTHEST;) {
        insn--;
        bool is_wgmma = ptx_is(insn, "wgmma");
        if (insn->kind != PTX_PLAIN || (is_wgmma && ptx_has(&insn->statement->opcode, "fence")))
            break;
        if (!is_wgmma && insn->operand_count > 1 && !only_renames(insn))
            ptx_each_register(insn, note_write, &search);
    }
    return search.found;
}

typedef struct {
    run_wave *wave;
    const run_insn *insn;
} toucher;

static void touch(void *context, ptx_value *reg)
{
    const toucher *by = context;
    nv_register described = describe(reg);
    nv_touch_register(by->wave, by->insn, &described, reg->is_written);
}

/*
 * Compilers copy a wgmma's registers freely, and ptxas makes the copies one register, so a mov
 * passes the state on. A wgmma checks its own registers as it is issued.
 */
void ptx_touch_in_flight(run_wave *wave, const run_step *step)
{
    const ptx_insn *insn = ptx_insn_at(ptx_kernel_of(wave)->code, step->insn->effects.address);
    if (insn->kind == PTX_PLAIN && !ptx_is(insn, "mov") && !ptx_is(insn, "wgmma") &&
        run_lanes_of(wave, step))
        ptx_each_register(insn, touch, &(toucher){.wave = wave, .insn = step->insn});
}
