/* Branches and exits. */
#include "isa/nvidia/common/paths.h"
#include "isa/nvidia/ptx/run/translate.h"

static nv_label label_of(const ptx_insn *insn)
{
    return (nv_label){.address = insn->address, .rank = insn->rank};
}

void ptx_add_jump(ptx_translation *self, const ptx_insn *to)
{
    if (to)
        nv_add_jump(ptx_emitter(self), label_of(to));
    self->ends_block = true;
}

void ptx_add_branch(ptx_translation *self, const ptx_value *condition, const ptx_insn *taken,
                    const ptx_insn *others)
{
    nv_label target;
    nv_branch branch = {.condition = ptx_rows_of(condition),
                        .is_inverted = condition->written->inverted,
                        .not_taken = label_of(others),
                        .join = self->insn->join};
    if (taken) {
        target = label_of(taken);
        branch.taken = &target;
    }
    nv_add_branch(ptx_emitter(self), &branch);
    self->ends_block = taken;
}

/* A jump can go to the start of any block but the kernel's first. */
static bool find_label(const run_wave *wave, unsigned kind, uint32_t address, nv_label *found)
{
    const ptx_code *code = ptx_kernel_of(wave)->code;
    const ptx_insn *to = ptx_insn_at(code, address);
    if (!to || !to->starts_block || to == code->insns.items ||
        (kind != PTX_PLAIN && to->kind != kind))
        return false;
    *found = label_of(to);
    return true;
}

void ptx_add_indirect_jump(ptx_translation *self, run_value address, ptx_insn_kind kind)
{
    static const char *const failures[] = {
        [PTX_PLAIN] = "the index is past the list of targets",
        [PTX_ENTERS] = "this calls an address that is no function's",
        [PTX_RESUMES] = "a stray store to local memory has overwritten the return address",
    };
    nv_indirect_jump jump = {.find_label = find_label,
                             .kind = kind,
                             .failure = failures[kind],
                             .join = self->insn->join};
    nv_add_indirect_jump(ptx_emitter(self), address, &jump);
    self->ends_block = true;
}

void ptx_run_exit(ptx_translation *self)
{
    nv_add_exit(ptx_emitter(self));
    self->ends_block = true;
}

/* An index that is past the list gives the address 0, which no label has. */
static void branch_by_index(ptx_translation *self, const ptx_value *targets)
{
    run_builder *builder = self->builder;
    run_value index = READ(self, 0, u32), address = run_temporary(builder, 1, false);
    run_assign(builder, address, run_constant(0), NV_ACTIVE);

    uint32_t mark = nv_mark(builder);
    for (uint32_t i = 0; i < targets->count; i++) {
        run_value is_chosen = APPLY(builder, eq_u32, index, run_constant(i));
        run_value target = run_constant(targets->parts[i].value);
        run_assign(builder, address, APPLY(builder, select_32, is_chosen, target, address),
                   NV_ACTIVE);
        nv_rewind(builder, mark);
    }
    ptx_add_indirect_jump(self, address, PTX_PLAIN);
}

void ptx_run_branch(ptx_translation *self)
{
    const ptx_insn *insn = self->insn;
    bool is_indexed = ptx_is(insn, "brx");
    const ptx_value *label = ptx_operand_at(self, is_indexed);
    if (label->kind != PTX_IS_LABEL || (label->parts != NULL) != is_indexed)
        ptx_malformed(self, label,
                      is_indexed ? "a .branchtargets list is wanted here"
                                 : "a label is wanted here");
    if (self->obstacle.insn)
        return;

    ptx_use(self, label, PTX_PART_VALUE);
    if (label->parts)
        branch_by_index(self, label);
    else if (insn->guard)
        ptx_add_branch(self, insn->guard, ptx_insn_at(self->kernel->code, label->value), insn + 1);
    else
        ptx_add_jump(self, ptx_insn_at(self->kernel->code, label->value));
}
