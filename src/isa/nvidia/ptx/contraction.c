/*
 * ptxas may fuse a mul and an add that state no rounding. We fuse where it does: when nothing
 * but such sums reads the product.
 */
#include "isa/nvidia/ptx/code.h"

typedef struct {
    ptx_insn *maker;
    bool has_other_use;
} product;

typedef struct {
    product *products; /* by register */
    ptx_insn *insn;
} survey;

static bool may_fuse(const ptx_insn *insn, const char *base)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    return ptx_is(insn, base) && insn->operand_count == 3 && opcode->type_count == 1 &&
           opcode->types[0]->class == PTX_FLOAT && !ptx_has(opcode, "rn|rz|rm|rp") &&
           (*base != 'm' || (!ptx_has(opcode, "sat") && !insn->guard));
}

static bool is_sum(const ptx_insn *insn)
{
    return may_fuse(insn, "add") || may_fuse(insn, "sub");
}

static void see(void *context, ptx_value *reg)
{
    const survey *self = context;
    product *own = &self->products[reg->reg];
    const ptx_opcode *opcode = &self->insn->statement->opcode;
    if (reg->is_written) {
        own->has_other_use |= own->maker || !may_fuse(self->insn, "mul");
        own->maker = self->insn;
    } else {
        const ptx_opcode *made = own->maker ? &own->maker->statement->opcode : NULL;
        own->has_other_use |= !made || !is_sum(self->insn) || made->types[0] != opcode->types[0] ||
                              ptx_has(made, "ftz") != ptx_has(opcode, "ftz");
    }
}

static void absorb(ptx_code *self, ptx_insn *sum, ptx_insn *maker, uint8_t operand)
{
    uint8_t bits = maker->statement->opcode.types[0]->bits;
    if (!maker->factors) {
        maker->factors = ARENA_ARRAY(&self->memory, ptx_value, 2);
        for (size_t i = 0; i < 2; i++) {
            maker->factors[i] = (ptx_value){.kind = PTX_IS_REGISTER,
                                            .bits = bits,
                                            .is_written = true,
                                            .reg = (uint32_t)self->registers.count,
                                            .written = maker->operands->written};
            *LIST_ADD(&self->memory, self->registers) = (ptx_register){.name = "", .bits = bits};
        }
    }
    sum->factors = arena_copy(&self->memory, maker->factors, 2 * sizeof(ptx_value));
    sum->factors[0].is_written = sum->factors[1].is_written = false;
    sum->absorbed = operand;
}

void ptx_contract_products(ptx_code *self)
{
    g_autofree product *products = g_new0(product, self->registers.count);
    ptx_insn *end = self->insns.items + self->insns.count;
    for (ptx_insn *insn = self->insns.items; insn < end; insn++)
        ptx_each_register(insn, see, &(survey){.products = products, .insn = insn});
    for (ptx_insn *insn = self->insns.items; insn < end; insn++) {
        for (uint8_t i = 1; i <= 2 && !insn->factors && is_sum(insn); i++) {
            const ptx_value *source = &insn->operands[i];
            if (source->kind == PTX_IS_REGISTER && source->written_parts == PTX_PART_VALUE &&
                !products[source->reg].has_other_use)
                absorb(self, insn, products[source->reg].maker, i);
        }
    }
}
